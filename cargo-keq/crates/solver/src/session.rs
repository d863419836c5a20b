//! What all the solvers on one store share.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::ops::Deref;

use keq_budget::{Budget, Work};
use keq_terms::{Term, Terms};

use crate::z3::Z3;
use crate::{ExternalSolver, Review};

/// A store of terms, with the means to solve them and a record of that.
#[derive(Default)]
pub struct Session {
    terms: Terms,
    pub(crate) z3: Z3,
    pub(crate) never_sweeps: bool,
    pub(crate) solving: Cell<Work>,
    pub(crate) external: Option<ExternalSolver>,
    /// The queries that we found unsatisfiable, if there is an external solver to review them.
    pub(crate) refuted: RefCell<BTreeSet<Vec<Term>>>,
}

impl Session {
    /// One that uses every method of our own.
    pub fn new(terms: Terms) -> Self {
        Self {
            terms,
            ..Self::default()
        }
    }

    /// The same, whose solvers never merge inner terms.
    pub fn without_sweeping(self) -> Self {
        Self {
            never_sweeps: true,
            ..self
        }
    }

    /// The same, whose solvers give to `external` what they cannot decide.
    pub fn with_external(self, external: Option<ExternalSolver>) -> Self {
        Self { external, ..self }
    }

    /// What the external solver, if there is one, makes of each query that we found unsatisfiable.
    /// It gets `each` for one, and `budget` for all.
    pub fn review(&self, each: Work, budget: Budget) -> Option<Review> {
        let (store, refuted) = (self.store.borrow(), self.refuted.borrow());
        let external = self.external.as_ref()?;
        Some(external.review(&store, refuted.iter(), each, budget))
    }

    /// An equal condition, each conjunct of which is simplified by the others.
    pub fn simplified(&self, condition: Term) -> Term {
        let conjuncts = self.conjuncts(condition);
        let simpler = crate::context::simplify(&mut self.store.borrow_mut(), &conjuncts);
        self.all(simpler)
    }

    /// The work that all solvers together have done on this store.
    pub fn solving(&self) -> Work {
        self.solving.get()
    }
}

impl Deref for Session {
    type Target = Terms;

    fn deref(&self) -> &Terms {
        &self.terms
    }
}
