//! Decides whether truth values can hold together, going from cheap methods to dear ones.
//!
//! This crate is internal to `cargo keq`, and its interface may change in any release.
//!
//! ```
//! use keq_solver::{Answer, Effort, Session, Solver};
//! use keq_terms::Reading;
//!
//! let terms = Session::default();
//! let [x, y] = ["x", "y"].map(|name| terms.variable(name, 32, Reading::Unsigned));
//! let wraps = terms.less(terms.add(x, y), x);
//! let Answer::Satisfiable(model) = Solver::new(&terms).solve(&[wraps], Effort::Brief) else {
//!     panic!("a sum can wrap");
//! };
//! assert!(model.value(&terms, x) + model.value(&terms, y) > u32::MAX.into());
//! ```

#![deny(clippy::disallowed_methods, clippy::disallowed_types)]

mod circuit;
mod context;
mod cut;
mod external;
mod integers;
mod ladder;
mod linear;
mod samples;
mod session;
mod shrink;
mod skeleton;
mod slice;
mod split;
mod statistics;
mod sweep;
#[cfg(test)]
mod tests;
mod unbounded;
mod z3;

use std::ops::ControlFlow::{Break, Continue};

use keq_budget::{Budget, Cost, Work, charge, measure};
use keq_terms::model::Model;
use keq_terms::store::{FunctionSymbol, Term};

use self::context::Context;
pub use self::external::{ExternalSolver, Review};
use self::ladder::{Attempts, Decision, Ladder};
use self::samples::Pool;
pub use self::session::Session;
pub use self::statistics::{Method, Statistics};
pub use self::z3::solver_version;

/// Each method of a brief query has a bound of its own. This one is on them all.
const BRIEF_WORK: Work = Work::seconds(2);

/// Whether some input makes all assertions hold.
#[derive(Clone, Debug)]
pub enum Answer {
    /// This one does, as the evaluator has confirmed.
    Satisfiable(Model),
    /// None does.
    Unsatisfiable,
    /// It was not decided, for this reason.
    Unknown(String),
}

/// What one method says of a goal.
enum Reply {
    /// A value for each leaf, oldest first. The caller must check it.
    Satisfiable(Vec<(Term, u128)>),
    Unsatisfiable,
    Unknown,
}

/// How much a query may cost.
#[derive(Clone, Copy, Debug)]
pub enum Effort {
    /// Constants, bounds, and evaluation on a pool of inputs.
    Samples,
    /// Also a short search.
    Brief,
    /// Every method, until this is spent.
    Within(Budget),
}

/// Answers queries about the terms of one store, and learns from each.
pub struct Solver<'a> {
    session: &'a Session,
    pool: Pool,
    attempts: Attempts,
    classes: linear::Classes,
    skeleton: Option<skeleton::Skeleton>,
    statistics: Statistics,
}

impl<'a> Solver<'a> {
    /// A solver for the session's terms.
    pub fn new(session: &'a Session) -> Self {
        Self {
            session,
            pool: Pool::new(),
            attempts: Attempts::default(),
            classes: linear::Classes::default(),
            skeleton: None,
            statistics: Statistics::default(),
        }
    }

    /// Whether all of `assertions`, which are truth values, can hold at once.
    pub fn solve(&mut self, assertions: &[Term], effort: Effort) -> Answer {
        let (decision, work) = measure(|| self.decide(assertions, effort));
        (self.session.solving).update(|before| before + work);
        self.statistics
            .count(decision.as_ref().ok().map(|&(_, method)| method));
        match decision {
            Ok((Some(model), _)) => Answer::Satisfiable(model),
            Ok((None, method)) => {
                let is_ours = !matches!(method, Method::NormalForm | Method::External);
                if is_ours && self.session.external.is_some() {
                    (self.session.refuted.borrow_mut()).insert(assertions.to_vec());
                }
                Answer::Unsatisfiable
            }
            Err(reason) => Answer::Unknown(reason.to_owned()),
        }
    }

    fn decide(&mut self, assertions: &[Term], effort: Effort) -> Result<Decision, &'static str> {
        charge(Cost::QUERY, 1);
        let store = &mut *self.session.store.borrow_mut();
        assert!(
            assertions
                .iter()
                .all(|&assertion| store.width(assertion) == 1),
            "an assertion is no truth value"
        );
        if assertions
            .iter()
            .any(|&assertion| store.as_constant(assertion) == Some(0))
        {
            return Ok((None, Method::NormalForm));
        }
        if let Some(model) = self.pool.find(store, assertions) {
            return Ok((Some(model), Method::Samples));
        }
        let conjuncts = store.conjuncts(assertions);
        if Context::stated(store, &conjuncts).is_none() {
            return Ok((None, Method::Bounds));
        }
        let budget = match effort {
            Effort::Samples => return Err("no sample satisfies it"),
            Effort::Brief => Budget::new(BRIEF_WORK),
            Effort::Within(budget) => budget,
        };
        let base = self.pool.closest(store, &conjuncts);
        let goal = slice::relevant(store, &conjuncts, base);
        let mut ladder = Ladder {
            store,
            base: base.clone(),
            attempts: &mut self.attempts,
            classes: &mut self.classes,
            budget,
            may_sweep: !self.session.never_sweeps,
            z3: &self.session.z3,
            external: self.session.external.as_ref(),
        };
        let step = if ladder.store.involves_integers(&goal) {
            ladder.unbounded(&goal, effort)
        } else {
            ladder.bit_vectors(&goal, effort)
        };
        let (found, method) = match (step, effort) {
            (Break((Some(found), method)), _) => (found, method),
            (Break(unsatisfiable), _) => return Ok(unsatisfiable),
            (Continue(()), Effort::Brief) => return Err("a brief search did not decide it"),
            (Continue(()), _) if !budget.is_spent() => return Err("the solver gave up"),
            (Continue(()), _) => {
                self.statistics.ran_out += 1;
                return Err("the solver ran out of time");
            }
        };
        let values = store
            .leaves(&goal)
            .into_iter()
            .map(|leaf| (leaf, found.evaluate(store, leaf)));
        let model = base.with_leaves(store, &values.collect::<Vec<_>>());
        if !model.satisfies(store, assertions) {
            return Err(match model.is_inexact() {
                true => "an integer is too large to compute",
                false => {
                    "the solver's model does not satisfy the query; this is a bug in cargo keq"
                }
            });
        }
        let answer = model.clone();
        self.pool.learn(model);
        Ok((Some(answer), method))
    }

    /// Whether the connectives of the assertions contradict each other, whatever the comparisons give.
    pub fn refutes_by_logic(&mut self, assertions: &[Term], budget: Budget) -> bool {
        let skeleton = self.skeleton.get_or_insert_default();
        skeleton.refutes(&self.session.store.borrow(), assertions, budget)
    }

    /// Small consequences of the assertions that bear on `focus`. `None` if they cannot hold.
    pub fn premises(
        &mut self,
        assertions: &[Term],
        focus: Term,
        budget: Budget,
    ) -> Option<Vec<Term>> {
        let (skeleton, store) = (self.skeleton.get_or_insert_default(), &self.session.store);
        skeleton.premises(&mut store.borrow_mut(), assertions, focus, budget)
    }

    /// Says that those two will be asked about other conditions from now on.
    pub fn forget_logic(&mut self) {
        self.skeleton = None;
    }

    /// A model of `assertions` like `model`, with inputs as small as can be found within `budget`.
    /// Inputs that the assertions do not read are zero.
    pub fn shrink(&mut self, assertions: &[Term], model: &Model, budget: Budget) -> Model {
        shrink::by_evaluation(&self.session.store.borrow(), assertions, model, budget)
    }

    /// Models of `assertions` like `model`, as random inputs give them, in which each function has
    /// the value that `known` gives it, if it gives one.
    pub fn sample(
        &self,
        assertions: &[Term],
        model: &Model,
        known: impl Fn(FunctionSymbol, &[(u128, u32)]) -> Option<u128>,
    ) -> Vec<Model> {
        samples::with_known_functions(&self.session.store.borrow(), assertions, model, known)
    }

    /// How the queries so far were decided.
    pub fn statistics(&self) -> &Statistics {
        &self.statistics
    }
}
