//! What a failed induction could not relate, for the report.

use keq_claim::invariant::Buffer;
use keq_claim::{Both, Role};
use keq_explain::Stall;
use keq_explore::Origin;

use crate::induction::learner::{Changing, Learner};

impl Learner<'_, '_> {
    /// `None` if the loops never came round.
    pub(super) fn stall(&self) -> Option<Stall> {
        let (world, terms) = (self.world(), self.world().terms);
        let equations = self.guesses.iter().filter(|it| it.equation.is_some());
        let related = terms.leaves(&Vec::from_iter(equations.map(|it| it.fact)));
        let folded = Vec::from_iter(self.folds.iter().flat_map(|it| it.slots()).map(|it| it.0));
        let is_loose = |it: &&Changing| {
            !(related.contains(&it.variable) || it.is_of_a_house() || folded.contains(&it.slot))
        };
        let unrelated = |role: Role| {
            let variables = self.changing.iter().filter(|it| it.slot.role() == role);
            let variables = variables
                .filter(is_loose)
                .filter_map(|it| self.source_name(it.slot));
            let buffers = self.buffers.iter().filter_map(|it| match *it {
                Buffer::Forgotten {
                    role: own,
                    object,
                    may_be_dead: false,
                } if own == role => Some(match world.origin(object) {
                    Origin::Allocated { .. } => {
                        format!("a block that {} fills", self.context.title(role))
                    }
                    _ => format!("`{}.{}`", self.prefix(role), world.name(object)),
                }),
                _ => None,
            });
            let mut all = Vec::from_iter(variables.map(|it| format!("`{it}`")).chain(buffers));
            all.sort();
            all.dedup();
            all
        };
        (self.rounds > 0).then(|| Stall {
            loops: Both::from_fn(|role| {
                let state = self.entry.state(role).filter(|_| self.plan.ratio[role] > 0);
                state.and_then(|it| it.span())
            }),
            unrelated: Both::from_fn(unrelated),
        })
    }
}
