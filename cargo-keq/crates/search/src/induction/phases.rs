//! Loops in which a variable gets its first value at some round, as the best element so far does.
//!
//! No one invariant says when it has one. So the loop is opened again from that round on.

use keq_claim::Role;
use keq_claim::invariant::Position;
use keq_explore::{Provenance, Value};
use keq_terms::Term;

use crate::induction::cursors;
use crate::induction::learner::Learner;

/// Whether an arrival belongs to a later phase.
pub(super) enum Phase {
    Same,
    Next,
    /// It does on the inputs for which this holds.
    Either(Term),
}

impl Learner<'_, '_> {
    /// Once a phase has been split off, only its condition says where its values have gaps.
    pub(super) fn has_same_gaps(&self, values: [Value; 2], arrival: &Position) -> bool {
        let [first, now] = values.map(|it| self.world().gaps(it));
        self.is_certain(arrival, self.world().terms.equal(first, now))
    }

    pub(super) fn phase(&self, arrival: &Position) -> Phase {
        let (world, terms) = (self.world(), self.world().terms);
        let variables = |role: Role| {
            let [first, now] =
                [&self.start, arrival].map(|it| it.state(role).map(|it| it.variables(world)));
            (first.into_iter().flatten().zip(now.into_iter().flatten()))
                .map(|it| (it.0.value, it.1.value))
        };
        let follows_null = !cursors::edges(self.context).is_empty();
        let is_set = |(first, now): (Value, Value)| {
            let is_null = first.is_plain() && world.as_word(first.bits) == Some(0);
            if world.is_blank(first) {
                world.is_initialised(now)
            } else if is_null && follows_null && now.provenance != Provenance::None {
                let targets = world.targets(now.provenance).into_iter();
                terms.any(targets.filter(|it| it.1.is_some()).map(|it| it.0))
            } else {
                terms.truth(false)
            }
        };
        let is_next = terms.any(self.moving().flat_map(variables).map(is_set));
        if self.context.is_alone() || self.is_certain(arrival, terms.not(is_next)) {
            Phase::Same
        } else if self.is_certain(arrival, is_next) {
            Phase::Next
        } else {
            Phase::Either(is_next)
        }
    }
}
