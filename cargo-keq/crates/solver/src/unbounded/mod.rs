//! Decides goals that hold mathematical integers. The ladder is never given one.
//!
//! Z3 is good at integers alone, and poor at integers that meet bit-vectors. But where they meet,
//! the goal nearly always bounds the integer variables by the other side's types. Then each term has
//! a range, a bit-vector that is wide enough for it is exact, and the ladder can decide.

mod narrow;

use std::ops::ControlFlow::Continue;

use keq_ir::IntegerOp;
use keq_terms::store::{Kind, Reading, Store, Term};
use keq_terms::unbounded::Limits;
use rustc_hash::FxHashMap;

use self::narrow::{Range, narrowed};
use super::Effort;
use super::ladder::{BRIEF_RESOURCES, Ladder, Step};
use super::statistics::Method;
use super::z3::{self, Limit};

impl Ladder<'_> {
    pub fn unbounded(&mut self, goal: &[Term], effort: Effort) -> Step {
        if !keeps_handles_apart(self.store, goal) {
            return Continue(());
        }
        let variables = bounded_variables(self.store, goal);
        if !converts(self.store, goal) {
            let parts = if variables.is_empty() { 1 } else { 2 };
            self.with_z3(goal, self.limit(effort, parts))?;
            if variables.is_empty() {
                return Continue(());
            }
        }
        let bounded = self.store.substitute(goal, variables.clone());
        self.bounded(&bounded, effort).map_break(|(model, method)| {
            let store = &*self.store;
            let model = model.map(|model| {
                let values = variables.iter().filter_map(|(&variable, &value)| {
                    Some((store.integer_name(variable)?, model.evaluate(store, value)))
                });
                model.with_leaves(store, &values.collect::<Vec<_>>())
            });
            (model, method)
        })
    }

    /// Decides a goal whose bounded variables have become the values of bit-vectors.
    fn bounded(&mut self, goal: &[Term], effort: Effort) -> Step {
        let context = self.context(goal)?;
        let Some(narrow) = narrowed(self.store, goal) else {
            self.integers(goal, &context, self.limit(effort, 2))?;
            return self.with_z3(goal, self.limit(effort, 1));
        };
        let narrow = self.store.conjuncts_in_order(&narrow);
        self.context(&narrow)?;
        // Polynomials say more of products and quotients before they wrap and round as bits do.
        if z3::degree(self.store, &self.store.cone(goal)) > 1 {
            self.integers(goal, &context, self.limit(Effort::Brief, 2))?;
            if let Effort::Within(_) = effort {
                self.brief(&narrow)?;
                self.integers(goal, &context, self.limit(effort, 4))?;
            }
        }
        self.bit_vectors(&narrow, effort)
    }

    fn with_z3(&self, goal: &[Term], limit: Limit) -> Step {
        let reply = self.z3.solve_unbounded(self.store, goal, limit);
        self.reply(goal, reply, Method::Integers)
    }

    /// One of so many equal parts of the work that is left.
    fn limit(&self, effort: Effort, parts: u32) -> Limit {
        Limit {
            resources: match effort {
                Effort::Within(_) => u32::MAX,
                Effort::Samples | Effort::Brief => BRIEF_RESOURCES,
            },
            budget: self.budget.share(parts),
        }
    }
}

/// Whether an integer is made from a bit-vector, or the other way round.
fn converts(store: &Store, goal: &[Term]) -> bool {
    use IntegerOp::{FromSigned, FromUnsigned, ToBits};
    let mut operators = (store.cone(goal).into_iter()).filter_map(|term| store.integer_op(term));
    operators.any(|op| matches!(op, FromSigned | FromUnsigned | ToBits(_)))
}

/// Whether nothing reads a handle as bits, or computes one. No solver knows what those bits are.
fn keeps_handles_apart(store: &Store, goal: &[Term]) -> bool {
    let cone = store.cone(goal);
    let variables = store.integer_variables(&cone);
    cone.iter().all(|&term| {
        if store.as_integer(term).is_some() {
            return true;
        }
        if let Some(name) = store.integer_name(term) {
            return store.is_leaf(name) && store.operands(name).is_empty();
        }
        (store.operands(term).iter().enumerate()).all(|(position, operand)| {
            let is_handle = store.is_integer(*operand) || variables.contains(operand);
            is_handle == (store.integer_op(term)).is_some_and(|op| op.takes_integer(position))
        })
    })
}

/// For each variable that `goal` bounds on both sides, the value of a bit-vector that covers those
/// bounds. The conjuncts that state them are still needed.
fn bounded_variables(store: &mut Store, goal: &[Term]) -> FxHashMap<Term, Term> {
    let limits = store.integer_limits(goal);
    let replacement = |(variable, limits): (Term, Limits)| {
        let Kind::Call(symbol) = store.node(store.integer_name(variable)?).kind else {
            return None;
        };
        let range = Range::of([limits.lower?.0, limits.upper?.0]);
        let format = range.format()?;
        let reading = if format.is_signed {
            Reading::Signed
        } else {
            Reading::Unsigned
        };
        let name = format!("{} as {reading:?}", store.symbol(symbol).name);
        let symbol = store.declare(&name, format.width, reading);
        let bits = store.call(symbol, &[]);
        Some((
            variable,
            store.apply(IntegerOp::from_bits(format.is_signed).into(), &[bits]),
        ))
    };
    limits.into_iter().filter_map(replacement).collect()
}
