//! The search for a proof about loops. It only advises: a mistake here loses a proof, and no more.

mod alignment;
mod bounds;
mod changes;
mod guesses;
mod hints;
mod learner;
mod pace;
mod wording;

use keq_explore::Limits;
use keq_terms::Model;

pub(crate) use alignment::Memo;
pub(crate) use hints::Hint;

use crate::Role;
use crate::both::Both;
use crate::context::Context;
use crate::induction::Diligence;
use crate::induction::advice::{Advisor, Move};
use crate::induction::invariant::{Invariant, Position, Scope};
use crate::induction::search::learner::Learner;
use crate::inputs::Harness;

pub(crate) struct Search<'s, 'w> {
    pub context: &'s Context<'w>,
    pub harness: &'s Harness,
    pub hints: &'s [Hint],
    pub limits: Both<Limits>,
    /// Enough bits to count to the longest length.
    pub counter_width: u32,
    /// For a loop that one side runs alone.
    pub diligence: Diligence,
    /// One for each open loop.
    pub learners: Vec<Learner<'s, 'w>>,
    /// Each proven loop's alignment and invariant, in words, by the place of its heads.
    pub proven: Vec<(String, String)>,
}

impl Advisor for Search<'_, '_> {
    type Memo = Memo;

    fn limits(&self, role: Role) -> Limits {
        self.limits[role].clone()
    }

    fn moves(&mut self, position: &Position, memo: &Memo) -> Vec<(Move, Memo)> {
        self.align(position, memo)
    }

    fn open(&mut self, depth: usize, scope: Scope, entry: &Position, memo: &Memo) {
        self.learners.truncate(depth);
        self.learners
            .push(Learner::new(self, scope, entry, memo.plan(depth)));
    }

    fn invariant(&mut self, depth: usize) -> Invariant {
        self.learners[depth].invariant()
    }

    fn weaken(&mut self, depth: usize, arrival: &Position, model: Option<Model>) -> bool {
        self.learners[depth].learn(arrival, model)
    }

    fn proven(&mut self, depth: usize) {
        if let Some((heads, text)) = self.learners[depth].in_words(&self.learners[..depth]) {
            self.proven.retain(|(seen, _)| *seen != heads);
            self.proven.push((heads, text));
        }
    }
}
