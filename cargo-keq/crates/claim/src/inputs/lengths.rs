//! Pinning a length, and with it the inputs that it fixes.

use keq_solver::{Answer, Effort};

use crate::Duty;
use crate::context::Context;
use crate::inputs::{Case, Harness, Length};

impl Context<'_> {
    /// The case in which the length has this value, and so have the inputs that it fixes.
    pub fn narrow(&self, case: &Case, harness: &Harness, length: &Length, value: u64) -> Case {
        let (world, terms) = (&self.world, self.world.terms);
        let mut narrowed = case.with_length(length, value);
        let known = [
            harness.perhaps_before_fits,
            terms.equal(length.term, world.word(value)),
        ];
        let mut others = terms.leaves(&[length.term]);
        others.retain(|&leaf| leaf != length.key);
        if !others.is_empty()
            && let Answer::Satisfiable(model) = world.solve(&known, Effort::Brief)
        {
            for leaf in others {
                let value = model.value(terms, leaf);
                let is_other =
                    terms.not(terms.equal(leaf, terms.constant(value, terms.width(leaf))));
                let heading = || self.heading(Duty::Fixes(&length.name));
                let answer = self.try_to_prove(&known, is_other, Effort::Brief, heading);
                if matches!(answer, Answer::Unsatisfiable) {
                    narrowed.pin(leaf, value);
                }
            }
        }
        narrowed
    }
}
