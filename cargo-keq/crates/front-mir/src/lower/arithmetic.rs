//! Unary and binary operators.

use keq_ir::{Fault, FunctionBuilder, Op, Operand, POINTER_BYTES};

use super::value::{Typed, Value};
use super::{Lowering, TRUE, word};
use crate::syntax::ty::Ty;
use crate::{Result, refuse};

/// The number whose only set bit is the highest: the least signed integer, or a float's sign.
pub fn sign_bit(width: u32) -> Operand {
    Operand::constant(1 << (width - 1), width)
}

pub fn is_zero(code: &mut FunctionBuilder, value: Operand) -> Operand {
    code.compute(Op::Equal, &[value, Operand::constant(0, code.width(value))])
}

pub fn is_not_zero(code: &mut FunctionBuilder, value: Operand) -> Operand {
    let is_zero = is_zero(code, value);
    code.not(is_zero)
}

/// Unsigned `left <= right`.
pub fn at_most(code: &mut FunctionBuilder, left: Operand, right: Operand) -> Operand {
    let is_above = code.compute(Op::UnsignedLess, &[right, left]);
    code.not(is_above)
}

/// The wrapping operator for `name`, and whether its result would not fit.
pub fn overflowing(name: &str, signed: bool) -> Option<(Op, Op)> {
    Some(match (name, signed) {
        ("Add", true) => (Op::Add, Op::SignedAddOverflows),
        ("Add", false) => (Op::Add, Op::UnsignedAddOverflows),
        ("Sub", true) => (Op::Sub, Op::SignedSubOverflows),
        ("Sub", false) => (Op::Sub, Op::UnsignedLess),
        ("Mul", true) => (Op::Mul, Op::SignedMulOverflows),
        ("Mul", false) => (Op::Mul, Op::UnsignedMulOverflows),
        _ => return None,
    })
}

impl Lowering<'_> {
    pub(super) fn operator(&mut self, name: &str, operands: &[Typed]) -> Result<Value> {
        let result = match operands {
            [pointer] if name == "PtrMetadata" => {
                let is_wide = self.layout(&pointer.ty)?.size > POINTER_BYTES;
                let metadata =
                    is_wide.then(|| self.bits_at(&pointer.value, POINTER_BYTES, POINTER_BYTES));
                return Ok(metadata.map_or(Value::EMPTY, Value::scalar));
            }
            [operand] => self.unary(name, operand)?.map(Value::scalar),
            [left, right] => self.binary(name, left, right)?,
            _ => None,
        };
        match result {
            Some(value) => Ok(value),
            None => refuse(format_args!("the operator `{name}`")),
        }
    }

    fn unary(&mut self, name: &str, operand: &Typed) -> Result<Option<Operand>> {
        let bits = self.scalar(operand)?;
        let code = &mut self.code;
        Ok(Some(match (name, &operand.ty) {
            ("Not", Ty::Int(_) | Ty::Bool) => code.not(bits),
            ("Neg", Ty::Int(int)) => code.compute(Op::Sub, &[Operand::constant(0, int.bits), bits]),
            ("Neg", Ty::Float(width)) => code.compute(Op::Xor, &[bits, sign_bit(*width)]),
            _ => return Ok(None),
        }))
    }

    fn binary(&mut self, name: &str, left: &Typed, right: &Typed) -> Result<Option<Value>> {
        let size = self.layout(&left.ty)?.size;
        if let Ty::Pointer(_, pointee) = &left.ty
            && size > POINTER_BYTES
        {
            // Whether two tables of methods are the same is left open.
            let is_known = matches!(name, "Eq" | "Ne") && **pointee != Ty::Dyn;
            return Ok(is_known.then(|| Value::scalar(self.compare_wide(name, left, right))));
        }
        let (a, b) = (self.scalar(left)?, self.scalar(right)?);
        if let Some(result) = self.comparison(name, &left.ty, a, b) {
            return Ok(Some(Value::scalar(result)));
        }
        let signed = left.ty.is_signed();
        if let Some((op, overflows)) = name
            .strip_suffix("WithOverflow")
            .filter(|_| matches!(left.ty, Ty::Int(_)))
            .and_then(|it| overflowing(it, signed))
        {
            let [result, overflows] = [op, overflows].map(|op| self.code.compute(op, &[a, b]));
            return Ok(Some(Value::pair(result, size, overflows)));
        }
        let result = match &left.ty {
            Ty::Float(_) => self.float_operator(name, a, b),
            Ty::Int(_) | Ty::Bool => self.integer_operator(name, signed, a, b),
            Ty::Pointer(_, pointee) if name == "Offset" => {
                let stride = self.layout(pointee)?.size;
                Some(self.offset(a, b, right.ty.is_signed(), stride))
            }
            _ => None,
        };
        Ok(result.map(Value::scalar))
    }

    fn compare_wide(&mut self, name: &str, left: &Typed, right: &Typed) -> Operand {
        let words = [0, POINTER_BYTES].map(|offset| {
            let words = [left, right].map(|side| self.bits_at(&side.value, offset, POINTER_BYTES));
            self.code.compute(Op::Equal, &words)
        });
        let is_equal = self.code.compute(Op::And, &words);
        if name == "Eq" {
            is_equal
        } else {
            self.code.not(is_equal)
        }
    }

    fn comparison(&mut self, name: &str, ty: &Ty, a: Operand, b: Operand) -> Option<Operand> {
        let (equal, less) = match ty {
            Ty::Float(_) => (Op::FloatEqual, Op::FloatLess),
            _ if ty.is_signed() => (Op::Equal, Op::SignedLess),
            _ => (Op::Equal, Op::UnsignedLess),
        };
        let code = &mut self.code;
        let (a, b) = if matches!(name, "Gt" | "Ge") {
            (b, a)
        } else {
            (a, b)
        };
        Some(match name {
            "Eq" => code.compute(equal, &[a, b]),
            "Ne" => {
                let is_equal = code.compute(equal, &[a, b]);
                code.not(is_equal)
            }
            "Lt" | "Gt" => code.compute(less, &[a, b]),
            "Le" | "Ge" if less == Op::FloatLess => {
                let either = [less, equal].map(|op| code.compute(op, &[a, b]));
                code.compute(Op::Or, &either)
            }
            "Le" | "Ge" => {
                let is_above = code.compute(less, &[b, a]);
                code.not(is_above)
            }
            "Cmp" => {
                let [below, zero, above] = [u128::MAX, 0, 1].map(|bits| Operand::constant(bits, 8));
                let [is_less, is_equal] = [less, equal].map(|op| code.compute(op, &[a, b]));
                let rest = code.compute(Op::Select, &[is_equal, zero, above]);
                code.compute(Op::Select, &[is_less, below, rest])
            }
            _ => return None,
        })
    }

    fn float_operator(&mut self, name: &str, a: Operand, b: Operand) -> Option<Operand> {
        let op = match name {
            "Add" => Op::FloatAdd,
            "Sub" => Op::FloatSub,
            "Mul" => Op::FloatMul,
            "Div" => Op::FloatDiv,
            "Rem" => return self.float_function("fmod", &[a, b]),
            _ => return None,
        };
        Some(self.code.compute(op, &[a, b]))
    }

    pub(super) fn integer_operator(
        &mut self,
        name: &str,
        signed: bool,
        a: Operand,
        b: Operand,
    ) -> Option<Operand> {
        let (name, is_unchecked) = match name.strip_suffix("Unchecked") {
            Some(name @ ("Add" | "Sub" | "Mul" | "Shl" | "Shr")) => (name, true),
            _ => (name, false),
        };
        if let Some((op, overflows)) = overflowing(name, signed) {
            if is_unchecked {
                self.undefined_unless(Fault::Overflow, |code| {
                    let overflows = code.compute(overflows, &[a, b]);
                    code.not(overflows)
                });
            }
            return Some(self.code.compute(op, &[a, b]));
        }
        let op = match (name, signed) {
            ("BitAnd", _) => Op::And,
            ("BitOr", _) => Op::Or,
            ("BitXor", _) => Op::Xor,
            ("Div", true) => Op::SignedDiv,
            ("Div", false) => Op::UnsignedDiv,
            ("Rem", true) => Op::SignedRem,
            ("Rem", false) => Op::UnsignedRem,
            ("Shl", _) => return Some(self.shift(Op::ShiftLeft, a, b, is_unchecked)),
            ("Shr", true) => return Some(self.shift(Op::SignedShiftRight, a, b, is_unchecked)),
            ("Shr", false) => return Some(self.shift(Op::UnsignedShiftRight, a, b, is_unchecked)),
            _ => return None,
        };
        if matches!(name, "Div" | "Rem") {
            self.check_division(signed, a, b);
        }
        Some(self.code.compute(op, &[a, b]))
    }

    /// `/` and `%` panic before this. Only `unsafe` code can come here without those checks.
    fn check_division(&mut self, signed: bool, a: Operand, b: Operand) {
        self.undefined_unless(Fault::DivisionByZero, |code| is_not_zero(code, b));
        let width = self.code.width(a);
        let minus_one = Operand::constant(u128::MAX, width);
        if signed && (b == minus_one || !matches!(b, Operand::Constant { .. })) {
            self.undefined_unless(Fault::Overflow, |code| {
                let both =
                    [[a, sign_bit(width)], [b, minus_one]].map(|it| code.compute(Op::Equal, &it));
                let overflows = code.compute(Op::And, &both);
                code.not(overflows)
            });
        }
    }

    /// A shift that is not unchecked takes its amount modulo the width.
    fn shift(&mut self, op: Op, value: Operand, amount: Operand, is_unchecked: bool) -> Operand {
        let width = self.code.width(value);
        if is_unchecked {
            self.undefined_unless(Fault::Shift, |code| {
                let limit = Operand::constant(width.into(), code.width(amount));
                code.compute(Op::UnsignedLess, &[amount, limit])
            });
        }
        let mut amount = self.code.resize(amount, width, false);
        if !is_unchecked {
            amount = self.code.compute(
                Op::And,
                &[amount, Operand::constant((width - 1).into(), width)],
            );
        }
        self.code.compute(op, &[value, amount])
    }

    /// `pointer.offset(count)`, or `pointer.add(count)` for a count without a sign.
    fn offset(&mut self, pointer: Operand, count: Operand, signed: bool, stride: u64) -> Operand {
        let Some(limit) = i64::MAX.cast_unsigned().checked_div(stride) else {
            return pointer;
        };
        self.undefined_unless(Fault::OutOfBounds, |code| match (signed, stride) {
            (true, 1) => TRUE,
            (true, _) => {
                let shifted = code.compute(Op::Add, &[count, word(limit)]);
                at_most(code, shifted, word(2 * limit))
            }
            (false, _) => at_most(code, count, word(limit)),
        });
        let bytes = self.scaled(count, stride);
        self.code.offset(pointer, bytes, !self.site.is_trusted)
    }
}
