//! The only code that calls Z3.

use std::time::Instant;

use z3::ast::BV;
use z3::{Params, SatResult, Solver};

use super::Answer;
use crate::model::Model;
use crate::smt;
use crate::store::{Store, Term};

/// Decides `assertions` within `resources` of Z3's own units (0 for any) and by `deadline`.
/// A model takes what the assertions do not read from `base`.
pub(super) fn solve(
    store: &Store,
    assertions: &[Term],
    base: &Model,
    resources: u32,
    deadline: Instant,
) -> Answer {
    let left = deadline
        .saturating_duration_since(Instant::now())
        .as_millis();
    if left == 0 {
        return Answer::out_of_time();
    }
    let cone = store.cone(assertions);
    let has_floats = cone.iter().any(|&term| smt::is_float(store, term));
    let solver = z3::Tactic::new(if has_floats { "qffpbv" } else { "qfbv" }).solver();
    let mut params = Params::new();
    params.set_u32("timeout", u32::try_from(left).unwrap_or(u32::MAX));
    params.set_u32("rlimit", resources);
    solver.set_params(&params);
    solver.from_string(smt::declarations_and_assertion(store, assertions));
    match solver.check() {
        SatResult::Unsat => Answer::Unsatisfiable,
        SatResult::Unknown if Instant::now() >= deadline => Answer::out_of_time(),
        SatResult::Unknown => Answer::Unknown(format!(
            "Z3 gave up: {}",
            solver.get_reason_unknown().unwrap_or_default()
        )),
        SatResult::Sat => match read_model(store, &cone, &solver, base) {
            Some(model) if model.satisfies(store, assertions) => Answer::Satisfiable(model),
            _ => Answer::Unknown("Z3's model does not satisfy the query".to_owned()),
        },
    }
}

fn read_model(store: &Store, cone: &[Term], solver: &Solver, base: &Model) -> Option<Model> {
    let found = solver.get_model()?;
    let mut values = Vec::new();
    for &leaf in cone.iter().filter(|&&term| store.is_leaf(term)) {
        let wide = BV::new_const(smt::name(leaf), store.width(leaf)).zero_ext(128);
        let half = |low: u32| {
            found
                .eval(&wide.extract(low + 63, low), true)?
                .as_u64()
                .map(u128::from)
        };
        values.push((leaf, half(64)? << 64 | half(0)?));
    }
    Some(base.with_leaves(store, &values))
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
