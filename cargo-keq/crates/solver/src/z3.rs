//! The only code that calls Z3.

use std::cell::OnceCell;

use keq_budget::{Budget, Cost, charge};
use keq_ir::IntegerOp;
use keq_terms::smt;
use keq_terms::store::{Store, Term};
use num_bigint::BigInt;
use rustc_hash::FxHashMap;
use z3::ast::{BV, Int};
use z3::{Context, Model, Params, SatResult, Solver, StatisticsValue, Tactic};

use super::Reply;

/// Z3's heuristics depend on all that its context has seen, so each store has one of its own.
#[derive(Default)]
pub(crate) struct Z3(OnceCell<Context>);

/// How much Z3 may work.
#[derive(Clone, Copy)]
pub(super) struct Limit {
    /// In Z3's own units.
    pub resources: u32,
    pub budget: Budget,
}

/// How a script is solved.
#[derive(Clone, Copy)]
struct Logic {
    tactics: &'static [&'static str],
    /// Of one of Z3's units.
    cost: Cost,
    /// `smt.arith.solver`.
    arithmetic: u32,
}

/// Z3's older solver for arithmetic. It charges a pivot by the size of its numbers, where the newer
/// one can spend seconds on a few thousand units.
const SIMPLEX: u32 = 2;
/// The newer one, which knows more of products.
const NONLINEAR: u32 = 6;
/// How many units it may have for squares, and for higher powers. Its numbers grow as it goes, and
/// beyond these counts a unit has been seen to take any time.
const MOST_FOR_SQUARES: u32 = 1_000_000;
const MOST_FOR_CUBES: u32 = 10_000;

const BITS: Logic = Logic {
    tactics: &["qfbv"],
    cost: Cost::Z3_BITS,
    arithmetic: SIMPLEX,
};
const FLOATS: Logic = Logic {
    tactics: &["qffpbv"],
    cost: Cost::Z3_FLOATS,
    arithmetic: SIMPLEX,
};
const LINEAR: Logic = Logic {
    tactics: &["simplify", "solve-eqs", "smt"],
    cost: Cost::Z3_LINEAR,
    arithmetic: SIMPLEX,
};
const PRODUCTS: Logic = Logic {
    cost: Cost::Z3_NONLINEAR,
    arithmetic: NONLINEAR,
    ..LINEAR
};

/// How a script declares a leaf.
#[derive(Clone, Copy)]
enum Sort {
    Bits(u32),
    /// An integer that stands for so many bits.
    Wrapped(u32),
    Integer,
}

impl Z3 {
    /// Decides `assertions` as bit-vectors and floats.
    pub fn solve(&self, store: &Store, assertions: &[Term], limit: Limit) -> Reply {
        let has_floats = (store.cone(assertions).iter()).any(|&term| smt::is_float(store, term));
        let logic = if has_floats { FLOATS } else { BITS };
        let script = smt::declarations_and_assertion(store, assertions);
        let sort = |leaf| Sort::Bits(store.width(leaf));
        self.check(store, logic, script, &store.leaves(assertions), sort, limit)
    }

    /// Decides a script in linear integer arithmetic that names `leaves`.
    pub fn solve_integers(
        &self,
        store: &Store,
        script: String,
        leaves: &[Term],
        limit: Limit,
    ) -> Reply {
        let sort = |leaf| Sort::Wrapped(store.width(leaf));
        self.check(store, LINEAR, script, leaves, sort, limit)
    }

    /// Decides `assertions` that hold mathematical integers. Their arithmetic need not be linear.
    pub fn solve_unbounded(&self, store: &Store, assertions: &[Term], limit: Limit) -> Reply {
        let script = smt::declarations_and_assertion(store, assertions);
        let cone = store.cone(assertions);
        let integers = store.integer_variables(&cone);
        let sort = |leaf| match integers.contains(&leaf) {
            true => Sort::Integer,
            false => Sort::Bits(store.width(leaf)),
        };
        let leaves = store.leaves(assertions);
        let degree = degree(store, &cone);
        if degree > 1 {
            let most = if degree == 2 {
                MOST_FOR_SQUARES
            } else {
                MOST_FOR_CUBES
            };
            let resources = most.min(limit.resources);
            match self.check(
                store,
                PRODUCTS,
                script.clone(),
                &leaves,
                sort,
                Limit { resources, ..limit },
            ) {
                Reply::Unknown => {}
                decided => return decided,
            }
        }
        self.check(store, LINEAR, script, &leaves, sort, limit)
    }

    fn check(
        &self,
        store: &Store,
        logic: Logic,
        script: String,
        leaves: &[Term],
        sort: impl Fn(Term) -> Sort,
        limit: Limit,
    ) -> Reply {
        if limit.budget.is_spent() {
            return Reply::Unknown;
        }
        // To Z3, 0 is no limit.
        let affordable = limit.budget.left().over(logic.cost.times(1)).max(1);
        let resources = limit.resources.min(affordable);
        let context = self.0.get_or_init(new_context);
        charge(Cost::SCRIPT, 1);
        charge(Cost::TEXT, script.len());
        let sorts = Vec::from_iter(leaves.iter().map(|&leaf| (leaf, sort(leaf))));
        let (result, values) = z3::with_z3_context(context, || {
            let tactics = logic.tactics.iter().map(|name| Tactic::new(name));
            let tactic = tactics.reduce(|first, next| first.and_then(&next));
            let solver = tactic.expect("a logic has a tactic").solver();
            let mut params = Params::new();
            params.set_u32("rlimit", resources);
            params.set_u32("arith.solver", logic.arithmetic);
            solver.set_params(&params);
            solver.from_string(script);
            let (before, result) = (resources_used(&solver), solver.check());
            let used = resources_used(&solver).wrapping_sub(before);
            charge(logic.cost, used as usize);
            let model = (result == SatResult::Sat).then(|| solver.get_model());
            let values = model.flatten().and_then(|model| {
                let values = sorts.iter().map(|&(leaf, sort)| value(&model, leaf, sort));
                values.collect::<Option<Vec<_>>>()
            });
            (result, values)
        });
        if result == SatResult::Unsat {
            return Reply::Unsatisfiable;
        }
        let assignment = |((leaf, sort), value)| match sort {
            Sort::Integer => Some((leaf, store.integers.handle(value)?)),
            Sort::Bits(_) | Sort::Wrapped(_) => Some((leaf, u128::try_from(value).ok()?)),
        };
        let model = values.and_then(|all| sorts.into_iter().zip(all).map(assignment).collect());
        model.map_or(Reply::Unknown, Reply::Satisfiable)
    }
}

/// The most unknown integers that a term of `cone` multiplies. To divide by one counts as two.
pub(super) fn degree(store: &Store, cone: &[Term]) -> u32 {
    let (mut degrees, mut highest) = (FxHashMap::<Term, u32>::default(), 0);
    for &term in cone {
        let operands = store.operands(term).iter().map(|operand| degrees[operand]);
        let own = match store.integer_op(term) {
            _ if store.as_integer(term).is_some() => 0,
            Some(IntegerOp::Mul) => operands.fold(0, u32::saturating_add),
            Some(IntegerOp::Div | IntegerOp::Mod) if degrees[&store.operands(term)[1]] > 0 => {
                highest = highest.max(2);
                1
            }
            _ if store.is_integer(term) => operands.fold(1, u32::max),
            _ => 1,
        };
        degrees.insert(term, own);
        highest = highest.max(own);
    }
    highest
}

fn new_context() -> Context {
    charge(Cost::Z3, 1);
    // SAFETY: the context counts references and has no other owner, as `from_raw` asks. It keeps
    // nothing of the configuration.
    unsafe {
        let config = z3_sys::Z3_mk_config().expect("Z3 has memory");
        let context = z3_sys::Z3_mk_context_rc(config).expect("Z3 has memory");
        z3_sys::Z3_del_config(config);
        z3_sys::Z3_set_error_handler(context, None);
        Context::from_raw(context)
    }
}

/// The context's count so far, modulo 2^32.
fn resources_used(solver: &Solver) -> u32 {
    match solver.get_statistics().value("rlimit count") {
        Some(StatisticsValue::UInt(count)) => count,
        Some(StatisticsValue::Double(count)) => count as u64 as u32,
        None => 0,
    }
}

fn value(model: &Model, leaf: Term, sort: Sort) -> Option<BigInt> {
    let name = smt::name(leaf);
    let integer = match sort {
        Sort::Bits(width) => BV::new_const(name, width).to_int(false),
        Sort::Wrapped(width) => BV::from_int(&Int::new_const(name), width).to_int(false),
        Sort::Integer => Int::new_const(name),
    };
    // `5`, or `(- 5)`.
    let numeral = model.eval(&integer, true)?.to_string();
    numeral.replace(['(', ')', ' ', '\n'], "").parse().ok()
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
