//! The only code that calls Z3.

use std::time::Instant;

use z3::ast::{BV, Int};
use z3::{Params, SatResult, Solver, Tactic};

use crate::smt;
use crate::store::{Store, Term};

pub(super) enum Reply {
    /// A value for each leaf, oldest first. The caller must check it.
    Satisfiable(Vec<(Term, u128)>),
    Unsatisfiable,
    Unknown,
}

/// How long Z3 may work.
#[derive(Clone, Copy)]
pub(super) struct Limit {
    /// In Z3's own units, which do not depend on the machine; 0 for no limit.
    pub resources: u32,
    pub deadline: Instant,
}

/// Decides `assertions` as bit-vectors and floats.
pub(super) fn solve(store: &Store, assertions: &[Term], limit: Limit) -> Reply {
    let has_floats = store
        .cone(assertions)
        .iter()
        .any(|&term| smt::is_float(store, term));
    let solver = Tactic::new(if has_floats { "qffpbv" } else { "qfbv" }).solver();
    let script = smt::declarations_and_assertion(store, assertions);
    let bits = |leaf: Term| BV::new_const(smt::name(leaf), store.width(leaf));
    check(&solver, script, &store.leaves(assertions), bits, limit)
}

/// Decides a script in linear integer arithmetic that names `leaves`.
pub(super) fn solve_integers(
    store: &Store,
    script: String,
    leaves: &[Term],
    limit: Limit,
) -> Reply {
    let bits = |leaf: Term| BV::from_int(&Int::new_const(smt::name(leaf)), store.width(leaf));
    let solver = Tactic::new("simplify")
        .and_then(&Tactic::new("solve-eqs"))
        .and_then(&Tactic::new("smt"))
        .solver();
    check(&solver, script, leaves, bits, limit)
}

fn check(
    solver: &Solver,
    script: String,
    leaves: &[Term],
    bits: impl Fn(Term) -> BV,
    limit: Limit,
) -> Reply {
    let left = limit
        .deadline
        .saturating_duration_since(Instant::now())
        .as_millis();
    if left == 0 {
        return Reply::Unknown;
    }
    let mut params = Params::new();
    params.set_u32("timeout", u32::try_from(left).unwrap_or(u32::MAX));
    params.set_u32("rlimit", limit.resources);
    solver.set_params(&params);
    solver.from_string(script);
    let read_model = || {
        let model = solver.get_model()?;
        let value = |&leaf: &Term| {
            let wide = bits(leaf).zero_ext(128);
            let half = |low: u32| {
                model
                    .eval(&wide.extract(low + 63, low), true)?
                    .as_u64()
                    .map(u128::from)
            };
            Some((leaf, half(64)? << 64 | half(0)?))
        };
        leaves.iter().map(value).collect::<Option<Vec<_>>>()
    };
    match solver.check() {
        SatResult::Unsat => Reply::Unsatisfiable,
        SatResult::Unknown => Reply::Unknown,
        SatResult::Sat => read_model().map_or(Reply::Unknown, Reply::Satisfiable),
    }
}

/// The version of the Z3 library in use, such as `4.8.12`.
pub fn solver_version() -> String {
    z3::full_version()
        .split('.')
        .take(3)
        .collect::<Vec<_>>()
        .join(".")
        .replace("Z3 ", "")
}
