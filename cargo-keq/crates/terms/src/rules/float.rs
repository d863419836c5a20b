//! Float operators. Every NaN that they compute is the same one, so NaNs need no care here.

use keq_ir::Op;

use super::Rule;
use crate::background::{float_bits, float_value};
use crate::store::{Operands, Store, Term};

impl Store {
    pub(super) fn rewrite_float(&mut self, op: Op, operands: &[Term]) -> Option<Term> {
        match (op, operands) {
            (Op::SignedToFloat(to), &[a]) if self.facts(a).signed_min >= 0 => {
                self.fired(Rule::FloatOfInteger);
                Some(self.apply(Op::UnsignedToFloat(to), &[a]))
            }
            (Op::SignedToFloat(_), &[a]) => self.convert_narrow(op, a, self.signed_width(a)),
            (Op::UnsignedToFloat(_), &[a]) => self.convert_narrow(op, a, self.unextended_width(a)),
            (Op::FloatDiv, &[a, b]) => self.divide_by_power_of_two(a, b),
            (Op::FloatEqual | Op::FloatLess, _) => self.in_single_precision(op, operands),
            (Op::FloatToFloat(32), &[double]) => match self.op(double)? {
                op @ (Op::FloatAdd
                | Op::FloatSub
                | Op::FloatMul
                | Op::FloatDiv
                | Op::FloatSqrt
                | Op::FloatRound(_)) => {
                    self.in_single_precision(op, &Operands::from_slice(self.operands(double)))
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn convert_narrow(&mut self, op: Op, a: Term, narrow: u32) -> Option<Term> {
        if narrow >= self.width(a) {
            return None;
        }
        let a = self.extract(a, 0, narrow);
        self.fired(Rule::FloatOfInteger);
        Some(self.apply(op, &[a]))
    }

    fn divide_by_power_of_two(&mut self, a: Term, b: Term) -> Option<Term> {
        let width = self.width(a);
        let divisor = float_value(self.as_constant(b)?, width);
        let is_power_of_two = divisor.to_bits().trailing_zeros() >= f64::MANTISSA_DIGITS - 1;
        // Within these bounds the reciprocal is exact at both widths.
        if !is_power_of_two || !(1e-30..1e30).contains(&divisor.abs()) {
            return None;
        }
        self.fired(Rule::FloatDivideByPowerOfTwo);
        Some(self.with_constant(Op::FloatMul, a, float_bits(divisor.recip(), width)))
    }

    /// `op` of the singles that `doubles` were widened from. A double has more than twice the
    /// digits of a single and two more, so rounding to it first never changes the single result.
    fn in_single_precision(&mut self, op: Op, doubles: &[Term]) -> Option<Term> {
        let mut single = |&double: &Term| match self.as_constant(double) {
            Some(bits) if self.width(double) == 64 => {
                let single = float_bits(float_value(bits, 64), 32);
                (float_bits(float_value(single, 32), 64) == bits).then(|| self.constant(single, 32))
            }
            _ => self
                .as_op(double, Op::FloatToFloat(64))
                .map(|[single]| single)
                .filter(|&single| self.width(single) == 32),
        };
        let singles: Operands = doubles.iter().map(&mut single).collect::<Option<_>>()?;
        self.fired(Rule::FloatNarrow);
        Some(self.apply(op, &singles))
    }
}
