//! What the untrusted search tells the trusted checker.

use keq_explore::Limits;
use keq_terms::Model;

use crate::Role;
use crate::both::Both;
use crate::induction::invariant::{Invariant, Position, Scope};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Move {
    Advance(Role),
    /// Opens a loop in which these sides move, with a counter of this width.
    Open(Both<bool>, u32),
    /// Closes at the open loop with this index, counted from the outermost.
    Close(usize),
}

/// The untrusted search.
pub(crate) trait Advisor {
    /// What it wants to remember along one branch of the proof.
    type Memo: Clone;

    fn limits(&self, role: Role) -> Limits;
    /// Alternatives, of which one must lead to a proof.
    fn moves(&mut self, position: &Position, memo: &Self::Memo) -> Vec<(Move, Self::Memo)>;
    /// Announces the open loop at `depth`, whose invariant will be asked for.
    fn open(&mut self, depth: usize, scope: Scope, entry: &Position, memo: &Self::Memo);
    fn invariant(&mut self, depth: usize) -> Invariant;
    /// The invariant at `depth` was not shown to cover `arrival`. Says if there is another to try.
    fn weaken(&mut self, depth: usize, arrival: &Position, model: Option<Model>) -> bool;
    /// Hears that all of the open loop at `depth` is justified.
    fn proven(&mut self, depth: usize);
}
