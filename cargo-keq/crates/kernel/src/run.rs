//! Running both sides to their ends, or as far as some limits allow.
//!
//! Each side's outcomes cover every input of the goal, so every input takes some pair of them. A
//! path that was cut off or refused is an outcome too, and agrees with nothing.

use keq_budget::Budget;
use keq_claim::pairing::Question;
use keq_claim::run::Outcome;
use keq_claim::{Both, Checked};
use keq_explore::Limits;

use crate::goal::{Goal, Theorem};

/// The outcomes of both sides, and what must be impossible for them to agree.
pub struct Run<'r, 'w> {
    goal: &'r Goal<'r, 'w>,
    outcomes: Both<Vec<Outcome>>,
    questions: Vec<Question>,
    compares_errno: bool,
}

impl<'w> Goal<'_, 'w> {
    /// Explores both sides.
    pub fn run(&self, limits: &Limits) -> Checked<Run<'_, 'w>> {
        let (context, harness) = (self.context(), self.harness());
        let outcomes = context.both_outcomes(harness, limits)?;
        Ok(Run {
            goal: self,
            compares_errno: context.compares_errno(),
            questions: context.questions(harness, &outcomes),
            outcomes,
        })
    }
}

impl Run<'_, '_> {
    /// What each side does.
    pub fn outcomes(&self) -> &Both<Vec<Outcome>> {
        &self.outcomes
    }

    /// With the answers that they have so far.
    pub fn questions(&self) -> &[Question] {
        &self.questions
    }

    /// Asks the open questions that are `wanted` until one has a model, and gives its index.
    pub fn answer(&mut self, wanted: impl Fn(&Question) -> bool, budget: Budget) -> Option<usize> {
        (self.goal.context()).answer(&mut self.questions, wanted, budget)
    }

    /// As [`Goal::find_input`], among these paths.
    pub fn find_input(&self) -> Option<bool> {
        self.goal.find_input_among(&self.outcomes.reference)
    }

    /// The theorem, if no input takes any pair of paths and breaks it.
    pub fn agree(&self) -> Option<Theorem> {
        let is_settled = self.questions.iter().all(Question::is_settled)
            && self.goal.context().world.aim().is_none();
        is_settled.then(|| self.goal.compared(self.compares_errno))?
    }
}
