//! What the kernel is advised to do about loops.

use keq_claim::inputs::Harness;
use keq_claim::invariant::{Invariant, Position, Scope};
use keq_claim::{Both, Context, Role};
use keq_explore::{Limits, Summaries};
use keq_kernel::{Advisor, Move};
use keq_terms::Model;

use crate::induction::Diligence;
use crate::induction::alignment::Memo;
use crate::induction::hints::Hint;
use crate::induction::learner::{Learner, question_budget};

/// A question of the kernel's gets at most one in this many parts of the work that is left.
const QUESTION_PARTS: u32 = 3;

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
    /// Once it has gone back, it gives up when this is spent.
    pub patience: keq_budget::Budget,
    pub has_gone_back: bool,
    pub has_given_up: bool,
    /// The first loop that it had to go back from.
    pub stall: Option<keq_explain::Stall>,
}

impl Advisor for Search<'_, '_> {
    type Memo = Memo;

    fn limits(&self, role: Role) -> Limits {
        self.limits[role].clone()
    }

    fn question_budget(&self) -> keq_budget::Budget {
        question_budget(&self.context.world, QUESTION_PARTS)
    }

    fn moves(&mut self, position: &Position, memo: &Memo) -> Vec<(Move, Memo)> {
        self.has_given_up |=
            (self.has_gone_back || memo.is_far_behind()) && self.patience.is_spent();
        if self.has_given_up {
            return Vec::new();
        }
        let mut moves = self.align(position, memo);
        // A side that has ended by summaries has made all its rounds, so the other's are no remainder.
        let has_skipped =
            |role| self.limits[role].summaries != Summaries::None && position.state(role).is_none();
        if Role::BOTH.into_iter().any(has_skipped)
            && self.learners.iter().all(|it| it.moving().count() == 1)
        {
            moves.sort_by_key(|it| !matches!(it.0, Move::Open(..)));
        }
        moves
    }

    fn open(&mut self, depth: usize, scope: Scope, entry: &Position, memo: &Memo) {
        self.learners.truncate(depth);
        let (entry, plan) = (entry.clone(), memo.plan(depth));
        let mut learner = Learner::new(self.context, self.harness, self.hints, scope, entry, plan);
        (self.learners.last()).inspect(|outer| learner.inherit_folds(outer));
        self.learners.push(learner);
    }

    fn invariant(&mut self, depth: usize) -> Invariant {
        self.learners[depth].invariant()
    }

    fn weaken(&mut self, depth: usize, arrival: &Position, model: Option<Model>) -> bool {
        self.learners[depth].learn(arrival, model)
    }

    fn go_back(&mut self) {
        self.has_gone_back = true;
        // Without work, every guess is dropped.
        if self.stall.is_none() && !self.context.world.is_spent() {
            self.stall = self.learners.iter().rev().find_map(Learner::stall);
        }
    }

    fn proven(&mut self, depth: usize) {
        if let Some((heads, text)) = self.learners[depth].in_words(&self.learners[..depth]) {
            self.proven.retain(|(seen, _)| *seen != heads);
            self.proven.push((heads, text));
        }
    }
}
