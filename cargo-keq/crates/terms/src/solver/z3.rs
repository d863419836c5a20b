//! The only code that calls Z3.

use std::time::Instant;

use num_bigint::BigInt;
use z3::ast::{BV, Int};
use z3::{Model, Params, SatResult, Solver, Tactic};

use super::Reply;
use crate::smt;
use crate::store::{Store, Term};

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
    let value = |model: &Model, leaf| bits_of(model, &bit_vector(store, leaf));
    check(&solver, script, &store.leaves(assertions), value, limit)
}

/// Decides a script in linear integer arithmetic that names `leaves`.
pub(super) fn solve_integers(
    store: &Store,
    script: String,
    leaves: &[Term],
    limit: Limit,
) -> Reply {
    let value = |model: &Model, leaf: Term| {
        let integer = Int::new_const(smt::name(leaf));
        bits_of(model, &BV::from_int(&integer, store.width(leaf)))
    };
    check(&arithmetic_solver(), script, leaves, value, limit)
}

/// Decides `assertions` that hold mathematical integers. Their arithmetic need not be linear.
pub(super) fn solve_unbounded(store: &Store, assertions: &[Term], limit: Limit) -> Reply {
    let script = smt::declarations_and_assertion(store, assertions);
    let integers = store.integer_variables(&store.cone(assertions));
    let value = |model: &Model, leaf: Term| {
        if !integers.contains(&leaf) {
            return bits_of(model, &bit_vector(store, leaf));
        }
        // `5`, or `(- 5)`.
        let numeral = model.eval(&Int::new_const(smt::name(leaf)), true)?;
        let value: BigInt = numeral
            .to_string()
            .replace(['(', ')', ' ', '\n'], "")
            .parse()
            .ok()?;
        store.integers.handle(value)
    };
    check(
        &arithmetic_solver(),
        script,
        &store.leaves(assertions),
        value,
        limit,
    )
}

fn arithmetic_solver() -> Solver {
    Tactic::new("simplify")
        .and_then(&Tactic::new("solve-eqs"))
        .and_then(&Tactic::new("smt"))
        .solver()
}

fn bit_vector(store: &Store, leaf: Term) -> BV {
    BV::new_const(smt::name(leaf), store.width(leaf))
}

fn bits_of(model: &Model, bits: &BV) -> Option<u128> {
    let wide = bits.zero_ext(128);
    let half = |low: u32| model.eval(&wide.extract(low + 63, low), true)?.as_u64();
    Some(u128::from(half(64)?) << 64 | u128::from(half(0)?))
}

fn check(
    solver: &Solver,
    script: String,
    leaves: &[Term],
    value: impl Fn(&Model, Term) -> Option<u128>,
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
        let assignment = |&leaf: &Term| Some((leaf, value(&model, leaf)?));
        leaves.iter().map(assignment).collect::<Option<Vec<_>>>()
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
