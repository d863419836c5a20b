//! Floats beside a shared memory. Both sides round alike, so nothing more is needed of one than that it is
//! the same.
//!
//! C computes in double precision much that a port computes in single. A double has more than twice a
//! single's digits, so rounding one operation on singles twice gives what rounding it once does.

use keq_ir::{Op, mask};
use keq_terms::Term;

use super::applications::Operator;
use crate::{State, World};

pub(super) fn is_on_floats(op: Op) -> bool {
    use Op::{
        FloatEqual, FloatLess, FloatToSigned, FloatToUnsigned, SignedToFloat, UnsignedToFloat,
    };
    op.may_give_nan()
        || matches!(
            op,
            FloatEqual
                | FloatLess
                | FloatToSigned(_)
                | FloatToUnsigned(_)
                | SignedToFloat(_)
                | UnsignedToFloat(_)
        )
}

/// What can be done to a float by way of its bits.
#[derive(Clone, Copy)]
enum Sign {
    Keep,
    Clear,
    Flip,
}

impl Sign {
    fn apply(self, world: &World, float: Term) -> Term {
        let (terms, width) = (world.terms, world.terms.width(float));
        match self {
            Self::Keep => float,
            Self::Clear => terms.and(float, terms.constant(mask(width - 1), width)),
            Self::Flip => terms.xor(float, terms.constant(1 << (width - 1), width)),
        }
    }

    /// The variable that the float is but for its sign.
    fn split(world: &World, float: Term) -> Option<(Self, Term)> {
        let terms = world.terms;
        let leaves = Some(float)
            .filter(|&it| terms.size_at_most(&[it], 8))
            .map(|it| terms.leaves(&[it]))?;
        let own = leaves
            .into_iter()
            .find(|&it| terms.width(it) == terms.width(float))?;
        let sign = [Self::Keep, Self::Clear, Self::Flip]
            .into_iter()
            .find(|it| it.apply(world, own) == float)?;
        Some((sign, own))
    }
}

/// The single that has just the value of this double.
fn exactly_single(world: &World, double: Term) -> Option<Term> {
    let terms = world.terms;
    if terms.as_constant(double).is_some() {
        let single = terms.apply(Op::FloatToFloat(32), &[double]);
        return (terms.apply(Op::FloatToFloat(64), &[single]) == double).then_some(single);
    }
    let (sign, own) = Sign::split(world, double)?;
    let widening = (world.application_of(own))
        .filter(|it| it.operator == Operator::Float(Op::FloatToFloat(64)))?;
    Some(sign.apply(world, widening.operands[0]))
}

impl State {
    /// `op` of the operands, in one form for all the ways to write it.
    pub(super) fn compute_float(&self, world: &World, op: Op, operands: &[Term]) -> Term {
        let terms = world.terms;
        world.reliances.borrow_mut().shares_floats = true;
        let singles = |all: &[Term]| {
            Option::<Vec<_>>::from_iter(all.iter().map(|&it| exactly_single(world, it)))
        };
        let simpler = match (op, terms.width(operands[0])) {
            (
                Op::FloatLess | Op::FloatEqual | Op::FloatToSigned(_) | Op::FloatToUnsigned(_),
                64,
            ) => singles(operands).map(|it| self.compute_float(world, op, &it)),
            (Op::FloatRound(_), 64) => singles(operands).map(|it| {
                self.compute_float(
                    world,
                    Op::FloatToFloat(64),
                    &[self.compute_float(world, op, &it)],
                )
            }),
            (Op::FloatToFloat(32), 64) => exactly_single(world, operands[0]).or_else(|| {
                let inner = world.application_of(operands[0])?;
                let Operator::Float(
                    op
                    @ (Op::FloatAdd | Op::FloatSub | Op::FloatMul | Op::FloatDiv | Op::FloatSqrt),
                ) = inner.operator
                else {
                    return None;
                };
                Some(self.compute_float(world, op, &singles(&inner.operands)?))
            }),
            (Op::FloatToFloat(64), 32) => (Sign::split(world, operands[0])
                .filter(|it| it.1 != operands[0]))
            .map(|(sign, own)| sign.apply(world, self.compute_float(world, op, &[own]))),
            _ => None,
        };
        simpler.unwrap_or_else(|| self.opaque(world, terms.apply(op, operands)))
    }

    /// Rewriting may have put the operator under a negation.
    fn opaque(&self, world: &World, term: Term) -> Term {
        let terms = world.terms;
        match terms.structure(term) {
            (Some(op), mut operands) if is_on_floats(op) => {
                if matches!(op, Op::FloatAdd | Op::FloatMul | Op::FloatEqual) {
                    operands.sort_unstable();
                }
                self.apply(world, Operator::Float(op), &operands, terms.width(term))
            }
            (Some(Op::Not), operands) => terms.not(self.opaque(world, operands[0])),
            _ => term,
        }
    }
}
