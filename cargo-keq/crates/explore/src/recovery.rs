//! Faults after which compiled code goes on, with what the processor gives.

use keq_ir::{Fault, Span};
use keq_terms::{Term, Terms};

use crate::State;
use crate::explorer::{Explorer, Step};

/// One execution of an instruction whose fault is recovered from.
#[derive(Clone)]
pub struct Recovery {
    /// The inputs that get there and fault.
    pub condition: Term,
    /// What is wrong.
    pub fault: Fault,
    /// Where, in the user's code.
    pub span: Option<Span>,
}

impl State {
    /// Lets a run that is about to start go on after the faults that its functions recover from.
    pub fn allow_recovery(&mut self, terms: &Terms) {
        self.condition = (self.condition).with_recovered(terms, Some(terms.truth(false)));
    }

    /// Notes that the inputs which meet `faults` go on after one.
    pub(crate) fn recover(&mut self, terms: &Terms, faults: Term) {
        let so_far = self.condition.has_recovered();
        self.condition =
            (self.condition).with_recovered(terms, so_far.map(|it| terms.or(it, faults)));
    }
}

impl Explorer<'_, '_> {
    /// [`Explorer::require`], unless the fault is one to recover from. Then the whole path goes on.
    pub fn require_or_recover(&mut self, state: &mut State, holds: Term, fault: Fault) -> Step {
        let (world, terms) = (self.world, self.world.terms);
        let is_allowed = state.condition.has_recovered().is_some();
        if !(is_allowed && state.frame.code.function.recovers_from(fault)) {
            return self.require(state, holds, fault);
        }
        let faults = terms.not(holds);
        let condition = terms.and(state.condition(), faults);
        if !world.is_false(condition) {
            state.recover(terms, faults);
            self.recoveries.push(Recovery {
                condition,
                fault,
                span: state.span(),
            });
        }
        Ok(())
    }
}
