//! Decides whether truth values can hold together, going from cheap methods to dear ones.

mod shrink;
mod z3;

use std::fmt;
use std::time::{Duration, Instant};

pub use self::z3::solver_version;
use crate::background::Background;
use crate::model::Model;
use crate::store::Term;
use crate::terms::Terms;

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

impl Answer {
    fn out_of_time() -> Self {
        Self::Unknown("the solver ran out of time".to_owned())
    }
}

/// How much a query may cost.
#[derive(Clone, Copy, Debug)]
pub enum Effort {
    /// Constants, bounds, and evaluation on a pool of inputs.
    Samples,
    /// Also a short search.
    Brief,
    /// Every method, until this time.
    Until(Instant),
}

/// How many queries each method decided.
#[derive(Clone, Debug, Default)]
pub struct Statistics {
    /// Decided by normal forms.
    pub normal_form: usize,
    /// Decided by samples.
    pub samples: usize,
    /// Decided by Z3.
    pub z3: usize,
}

impl fmt::Display for Statistics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} by normal form, {} by samples, {} by Z3",
            self.normal_form, self.samples, self.z3
        )
    }
}

/// Answers queries about the terms of one store, and learns from each.
pub struct Solver<'a> {
    terms: &'a Terms,
    pool: Vec<Model>,
    statistics: Statistics,
}

impl<'a> Solver<'a> {
    /// A solver for `terms`.
    pub fn new(terms: &'a Terms) -> Self {
        let pool = (0..24)
            .map(|index| Model::new(Background::nth(index)))
            .collect();
        Self {
            terms,
            pool,
            statistics: Statistics::default(),
        }
    }

    /// Whether all of `assertions`, which are truth values, can hold at once.
    pub fn solve(&mut self, assertions: &[Term], effort: Effort) -> Answer {
        let store = &self.terms.store.borrow();
        if assertions
            .iter()
            .any(|&assertion| store.as_constant(assertion) == Some(0))
        {
            self.statistics.normal_form += 1;
            return Answer::Unsatisfiable;
        }
        if let Some(model) = self
            .pool
            .iter()
            .rev()
            .find(|model| model.satisfies(store, assertions))
        {
            self.statistics.samples += 1;
            model.trim_cache(1 << 18);
            return Answer::Satisfiable(model.clone());
        }
        let (resources, deadline) = match effort {
            Effort::Samples => return Answer::Unknown("no sample satisfies it".to_owned()),
            Effort::Brief => (200_000, Instant::now() + Duration::from_secs(1)),
            Effort::Until(deadline) => (0, deadline),
        };
        self.statistics.z3 += 1;
        let answer = z3::solve(store, assertions, &self.pool[1], resources, deadline);
        if let Answer::Satisfiable(model) = &answer {
            self.pool.push(model.clone());
        }
        answer
    }

    /// A model of `assertions` like `model`, with inputs as small as can be found by `deadline`.
    /// Inputs that the assertions do not read are zero.
    pub fn shrink(
        &mut self,
        assertions: &[Term],
        model: impl std::borrow::Borrow<Model>,
        deadline: Instant,
    ) -> Model {
        shrink::by_evaluation(
            &self.terms.store.borrow(),
            assertions,
            model.borrow(),
            deadline,
        )
    }

    /// How the queries so far were decided.
    pub fn statistics(&self) -> &Statistics {
        &self.statistics
    }
}
