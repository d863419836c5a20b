//! Counts of how queries were decided.

use std::collections::BTreeMap;
use std::fmt;

/// A way to decide a query, cheapest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Method {
    /// An assertion was rewritten to `false`.
    NormalForm,
    /// An input that was guessed, or found for an earlier query, satisfies it.
    Samples,
    /// Its comparisons with constants contradict each other or the rest.
    Bounds,
    /// As linear arithmetic with functions.
    Linear,
    /// As a circuit: by trying every input, or by SAT.
    Bits,
    /// By merging inner terms that are proved equal.
    Sweeping,
    /// As arithmetic on the integers.
    Integers,
    /// By Z3, as bit-vectors and floats.
    Z3,
    /// By the user's solver.
    External,
}

/// How many queries each method decided.
#[derive(Clone, Debug, Default)]
pub struct Statistics {
    decided: BTreeMap<Method, usize>,
    undecided: usize,
    /// How many of those had a budget, and spent it.
    pub ran_out: usize,
    last: Option<Method>,
}

impl Statistics {
    /// The number of queries for which `method` was the dearest one needed.
    pub fn decided_by(&self, method: Method) -> usize {
        self.decided.get(&method).copied().unwrap_or(0)
    }

    /// What decided the latest query, if anything did.
    pub fn last(&self) -> Option<Method> {
        self.last
    }

    pub(super) fn count(&mut self, method: Option<Method>) {
        self.last = method;
        *method.map_or(&mut self.undecided, |method| {
            self.decided.entry(method).or_default()
        }) += 1;
    }
}

impl fmt::Display for Statistics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (method, count) in &self.decided {
            let name = match method {
                Method::NormalForm => "normal form",
                Method::Samples => "samples",
                Method::Bounds => "bounds",
                Method::Linear => "linear arithmetic",
                Method::Bits => "circuits",
                Method::Sweeping => "sweeping",
                Method::Integers => "integer arithmetic",
                Method::Z3 => "Z3",
                Method::External => "the second solver",
            };
            write!(f, "{count} by {name}, ")?;
        }
        write!(f, "{} undecided", self.undecided)
    }
}
