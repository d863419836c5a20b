//! Mathematical integers that are computed from bit-vectors. They are read exactly.

use keq_ir::IntegerOp;
use keq_terms::store::Term;
use num_bigint::{BigInt, Sign};

use super::Reader;
use super::algebra::Value;

impl Reader<'_> {
    /// `term`, which applies `op` to these `values`. `None` for a variable, which has no bounds.
    pub(super) fn unbounded(
        &mut self,
        op: IntegerOp,
        term: Term,
        values: &[Value],
    ) -> Option<Value> {
        let first = self.store.operands(term)[0];
        let (a, b) = (&values[0], values.get(1).unwrap_or(&values[0]));
        Some(match op {
            IntegerOp::Named => Value::constant(self.store.as_integer(term)?),
            IntegerOp::FromSigned => self.signed(first),
            IntegerOp::FromUnsigned => self.unsigned(first),
            IntegerOp::ToBits(_) => a.clone(),
            IntegerOp::Negate => Value::constant(0).plus(a, -1),
            IntegerOp::Add => a.clone().plus(b, 1),
            IntegerOp::Sub => a.clone().plus(b, -1),
            IntegerOp::Mul => self.algebra.product(a, b)?,
            IntegerOp::Div => self.euclidean_quotient(a, b)?,
            IntegerOp::Mod => {
                let quotient = self.euclidean_quotient(a, b)?;
                a.clone().plus(&self.algebra.product(&quotient, b)?, -1)
            }
            IntegerOp::Equal => self.is_between(&a.clone().plus(b, -1), 0.into(), 0.into()),
            IntegerOp::Less => {
                let gap = b.clone().plus(a, -1);
                self.is_between(&gap, 1.into(), gap.max.clone().max(1.into()))
            }
            IntegerOp::Select => {
                let operands = self.store.operands(term);
                self.select(first, operands[1], operands[2])
            }
        })
    }

    fn euclidean_quotient(&mut self, dividend: &Value, divisor: &Value) -> Option<Value> {
        if let Some(divisor) = divisor.polynomial.as_constant() {
            return Some(match divisor.sign() {
                Sign::NoSign => Value::constant(0),
                Sign::Plus => self.algebra.floor(dividend, &divisor),
                Sign::Minus => {
                    Value::constant(0).plus(&self.algebra.floor(dividend, &-divisor), -1)
                }
            });
        }
        let most: BigInt = dividend.max.clone().max(-&dividend.min);
        let quotient = self.algebra.atom(-&most, most);
        let remainder = (dividend.clone()).plus(&self.algebra.product(&quotient, divisor)?, -1);
        // Products are compared with one another, and the other side may divide the opposite number.
        self.algebra
            .product(&Value::constant(0).plus(&quotient, -1), divisor)?;
        let [b, q, r] = [divisor, &quotient, &remainder].map(|value| self.algebra.text(value));
        self.algebra.assert(&format!(
            "(ite (= {b} 0) (= {q} 0) (and (<= 0 {r}) (< {r} (abs {b}))))"
        ));
        Some(quotient)
    }
}
