//! Products, quotients and remainders.

use keq_ir::Op;

use super::Rule;
use crate::store::{Kind, Operands, Store, Term};

const MAX_FACTORS: usize = 6;

impl Store {
    pub(super) fn rewrite_product(&mut self, a: Term, b: Term) -> Option<Term> {
        let width = self.width(a);
        if width == 1 {
            self.fired(Rule::ArithmeticOnBit);
            return Some(self.and(a, b));
        }
        if let Some(factor) = self.as_constant(b) {
            return Some(self.sum(&[(a, factor)], 0, width));
        }
        for (x, choice) in [(a, b), (b, a)] {
            if let Some((condition, set, clear)) = self.as_choice(choice) {
                let [set, clear] = [set, clear].map(|factor| self.sum(&[(x, factor)], 0, width));
                self.fired(Rule::ProductChoice);
                return Some(self.select(condition, set, clear));
            }
        }
        let (mut factors, mut scale) = (Operands::new(), 1u128);
        for operand in [a, b] {
            let expansion = self.expand(operand);
            let (term, weight) = match expansion.terms[..] {
                [only] if expansion.constant == 0 => only,
                // A sum that was extended meets the same sum computed wide.
                _ if self.op(operand) == Some(Op::Concat) && self.operands(operand).len() == 2 => {
                    (self.sum(&[(operand, 1)], 0, width), 1)
                }
                _ => (operand, 1),
            };
            scale = scale.wrapping_mul(weight);
            match self.op(term) {
                Some(Op::Mul) => factors.extend_from_slice(self.operands(term)),
                _ => factors.push(term),
            }
        }
        if factors.len() > MAX_FACTORS {
            return None;
        }
        factors.sort_unstable();
        let product = self.intern(Kind::Op(Op::Mul), &factors, width);
        self.fired(Rule::ProductCollect);
        Some(self.sum(&[(product, scale)], 0, width))
    }

    pub(super) fn rewrite_unsigned_division(&mut self, op: Op, a: Term, b: Term) -> Option<Term> {
        let (width, is_quotient) = (self.width(a), op == Op::UnsignedDiv);
        if self.facts(a).max < self.facts(b).min {
            self.fired(Rule::DivideSmall);
            return Some(if is_quotient {
                self.constant(0, width)
            } else {
                a
            });
        }
        if let Some(divisor) = self
            .as_constant(b)
            .filter(|divisor| divisor.is_power_of_two())
        {
            self.fired(Rule::DivideByPowerOfTwo);
            return Some(match is_quotient {
                true => {
                    self.with_constant(Op::UnsignedShiftRight, a, divisor.trailing_zeros().into())
                }
                false => self.with_constant(Op::And, a, divisor - 1),
            });
        }
        if let Some((quotient, remainder)) = self.exact_quotient(a, b) {
            self.fired(Rule::DivideExactly);
            return Some(if is_quotient {
                quotient
            } else {
                self.constant(remainder, width)
            });
        }
        let narrow = self.unextended_width(a).max(self.unextended_width(b));
        if narrow == width || self.facts(b).min == 0 {
            return None;
        }
        let operands = [self.extract(a, 0, narrow), self.extract(b, 0, narrow)];
        let result = self.apply(op, &operands);
        self.fired(Rule::DivideNarrow);
        Some(self.zero_extend(result, width))
    }

    /// With the remainder.
    fn exact_quotient(&mut self, a: Term, b: Term) -> Option<(Term, u128)> {
        let divisor = i128::try_from(self.as_constant(b)?)
            .ok()
            .filter(|&divisor| divisor > 0)?;
        let (terms, constant) = self.exact_sum(a)?;
        let divide =
            |value: i128| (value % divisor == 0).then(|| (value / divisor).cast_unsigned());
        let parts: Option<Vec<_>> = terms
            .iter()
            .map(|&(term, weight)| Some((term, divide(weight)?)))
            .collect();
        let remainder = constant.rem_euclid(divisor);
        let quotient = self.sum(&parts?, divide(constant - remainder)?, self.width(a));
        Some((quotient, remainder.cast_unsigned()))
    }

    pub(super) fn rewrite_signed_division(&mut self, op: Op, a: Term, b: Term) -> Option<Term> {
        let is_quotient = op == Op::SignedDiv;
        if self.facts(a).signed_min >= 0 && self.facts(b).signed_min >= 0 {
            self.fired(Rule::DivideNonNegative);
            return Some(self.apply(
                if is_quotient {
                    Op::UnsignedDiv
                } else {
                    Op::UnsignedRem
                },
                &[a, b],
            ));
        }
        if self.as_constant(b) != Some(1) {
            return None;
        }
        self.fired(Rule::DivideByOne);
        Some(if is_quotient {
            a
        } else {
            self.constant(0, self.width(a))
        })
    }
}
