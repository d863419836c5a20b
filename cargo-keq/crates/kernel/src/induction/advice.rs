//! What the search tells the kernel about loops.

use keq_claim::invariant::{Invariant, Position, Scope};
use keq_claim::{Both, Role};
use keq_explore::Limits;
use keq_terms::{Model, Term};

/// One step of a proof about loops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    /// Runs this side to its next cut, or its end.
    Advance(Role),
    /// Takes the inputs on which this holds, and then the others.
    Split(Term),
    /// Opens a loop in which these sides move, with a counter of this width.
    Open(Both<bool>, u32),
    /// Closes at the open loop with this index, counted from the outermost.
    Close(usize),
}

/// The untrusted search.
pub trait Advisor {
    /// What it wants to remember along one branch of the proof.
    type Memo: Clone;

    /// Which loops are cut, and how far the others are unrolled.
    fn limits(&self, role: Role) -> Limits;
    /// What the next question to the solver may cost.
    fn question_budget(&self) -> keq_budget::Budget;
    /// Alternatives, of which one must lead to a proof.
    fn moves(&mut self, position: &Position, memo: &Self::Memo) -> Vec<(Move, Self::Memo)>;
    /// Announces the open loop at `depth`, whose invariant will be asked for.
    fn open(&mut self, depth: usize, scope: Scope, entry: &Position, memo: &Self::Memo);
    /// What to try for the open loop at `depth`.
    fn invariant(&mut self, depth: usize) -> Invariant;
    /// The invariant at `depth` was not shown to cover `arrival`. Says if there is another to try.
    fn weaken(&mut self, depth: usize, arrival: &Position, model: Option<Model>) -> bool;
    /// Hears that a move has led to no proof.
    fn go_back(&mut self) {}
    /// Hears that all of the open loop at `depth` is justified.
    fn proven(&mut self, depth: usize);
}
