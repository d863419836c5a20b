//! The compiler's intrinsics on numbers and types, as `core::intrinsics` specifies them.

use keq_ir::{Fault, Math, Op, Operand, Provider, Rounding, Stop, mask};

use super::arithmetic::{is_not_zero, is_zero, overflowing, sign_bit};
use super::value::{Typed, Value, bit_width};
use super::{Lowering, word};
use crate::layout::Layout;
use crate::syntax::ty::{Int, Ty};
use crate::{Result, refuse};

impl Lowering<'_> {
    pub(super) fn intrinsic(
        &mut self,
        name: &str,
        generics: &[Ty],
        arguments: &[Typed],
        result: &Ty,
    ) -> Result<Value> {
        if let Some(value) = self.hint_or_property(name, generics, arguments, result)? {
            return Ok(value);
        }
        if let Some(value) = self.memory_intrinsic(name, arguments, result)? {
            return Ok(value);
        }
        let operands: Vec<Operand> = arguments
            .iter()
            .map(|it| self.scalar(it))
            .collect::<Result<_>>()?;
        let value = match (arguments.first().map(|argument| &argument.ty), result) {
            (Some(Ty::Float(_)), Ty::Int(int)) if name == "float_to_int_unchecked" => {
                Some(Value::scalar(self.truncate_unchecked(operands[0], *int)))
            }
            (Some(Ty::Float(width)), _) => {
                // One release has `fabsf32` where the next has a generic `fabs`.
                let name = name.strip_suffix(&format!("f{width}")).unwrap_or(name);
                self.float_function(name.trim_end_matches('_'), &operands)
                    .map(Value::scalar)
            }
            (Some(Ty::Int(int)), _) if name == "carrying_mul_add" => {
                self.carrying_mul_add(*int, &operands)
            }
            (Some(Ty::Int(int)), _) => {
                let width = bit_width(self.layout(result)?.size);
                let bits = self.integer_intrinsic(name, *int, &operands);
                bits.map(|bits| Value::scalar(self.code.resize(bits, width, false)))
            }
            _ => None,
        };
        match value {
            Some(value) => Ok(value),
            None => refuse(format_args!("the intrinsic `{name}`")),
        }
    }

    fn hint_or_property(
        &mut self,
        name: &str,
        generics: &[Ty],
        arguments: &[Typed],
        result: &Ty,
    ) -> Result<Option<Value>> {
        let flag = |is_set: bool| Value::scalar(Operand::constant(is_set.into(), 1));
        Ok(Some(match (name, generics, arguments) {
            ("cold_path" | "atomic_fence" | "atomic_singlethreadfence" | "forget", ..) => {
                Value::EMPTY
            }
            ("black_box" | "likely" | "unlikely", _, [argument]) => argument.value.clone(),
            // Callers must do the same for either answer.
            ("is_val_statically_known", ..) => flag(false),
            ("select_unpredictable", _, [condition, if_set, if_clear]) => {
                let condition = self.scalar(condition)?;
                let (Some(left), Some(right)) =
                    (self.passed_parts(if_set)?, self.passed_parts(if_clear)?)
                else {
                    return Ok(None);
                };
                let pairs = left.into_iter().zip(right);
                let chosen = pairs
                    .map(|(left, right)| self.code.compute(Op::Select, &[condition, left, right]));
                let chosen = chosen.collect();
                self.passed_value(result, chosen)?
            }
            ("size_of", [ty], []) => Value::scalar(word(self.layout(ty)?.size)),
            ("align_of", [ty], []) | ("align_of_val", [ty], _) => {
                Value::scalar(word(self.layout(ty)?.align))
            }
            ("size_of_val", _, [pointer]) => {
                let found = self.pointee(pointer)?;
                Value::scalar(self.size_of_value(&found, true)?)
            }
            ("needs_drop", [ty], []) => flag(self.program.compilation.has_drop_glue(ty)?),
            // Where these panic, the value that is made next would be invalid.
            ("assert_inhabited" | "assert_zero_valid", [ty], []) => {
                let layout: &Layout = &*self.layout(ty)?;
                if !layout.is_inhabited {
                    self.code.stop(Stop::Undefined(Fault::InvalidValue));
                }
                Value::EMPTY
            }
            _ => return Ok(None),
        }))
    }

    fn integer_intrinsic(&mut self, name: &str, int: Int, operands: &[Operand]) -> Option<Operand> {
        if let (Some(name), &[value]) = (name.strip_suffix("_nonzero"), operands) {
            self.undefined_unless(Fault::Precondition, |code| is_not_zero(code, value));
            return self.integer_intrinsic(name, int, operands);
        }
        let code = &mut self.code;
        Some(match (name, operands) {
            ("ctpop", [_]) => code.compute(Op::CountOnes, operands),
            ("ctlz", [_]) => code.compute(Op::LeadingZeros, operands),
            ("cttz", [_]) => code.compute(Op::TrailingZeros, operands),
            ("bswap", &[byte]) if int.bits == 8 => byte,
            ("bswap", [_]) => code.compute(Op::SwapBytes, operands),
            ("bitreverse", [_]) => code.compute(Op::ReverseBits, operands),
            ("rotate_left" | "rotate_right", &[value, amount]) => {
                let mut amount = code.resize(amount, int.bits, false);
                if name == "rotate_right" {
                    amount = code.compute(Op::Sub, &[Operand::constant(0, int.bits), amount]);
                }
                code.compute(Op::RotateLeft, &[value, amount])
            }
            ("saturating_add" | "saturating_sub", &[a, _]) => {
                let is_sum = name == "saturating_add";
                let (op, overflows) = overflowing(if is_sum { "Add" } else { "Sub" }, int.signed)?;
                let limit = if int.signed {
                    let is_negative =
                        code.compute(Op::SignedLess, &[a, Operand::constant(0, int.bits)]);
                    let greatest = Operand::constant(mask(int.bits - 1), int.bits);
                    code.compute(Op::Select, &[is_negative, sign_bit(int.bits), greatest])
                } else {
                    Operand::constant(if is_sum { u128::MAX } else { 0 }, int.bits)
                };
                let [overflows, wrapped] = [overflows, op].map(|op| code.compute(op, operands));
                code.compute(Op::Select, &[overflows, limit, wrapped])
            }
            ("exact_div", &[a, b]) => {
                let rest = self.integer_operator("Rem", int.signed, a, b)?;
                self.undefined_unless(Fault::Precondition, |code| is_zero(code, rest));
                self.integer_operator("Div", int.signed, a, b)?
            }
            ("disjoint_bitor", [_, _]) => {
                self.undefined_unless(Fault::Precondition, |code| {
                    let shared = code.compute(Op::And, operands);
                    is_zero(code, shared)
                });
                self.code.compute(Op::Or, operands)
            }
            _ => return None,
        })
    }

    /// `a * b + c + d` as its low and high halves.
    fn carrying_mul_add(&mut self, int: Int, operands: &[Operand]) -> Option<Value> {
        let operands = <[Operand; 4]>::try_from(operands)
            .ok()
            .filter(|_| int.bits <= 64)?;
        let code = &mut self.code;
        let [a, b, c, d] = operands.map(|operand| code.resize(operand, 2 * int.bits, int.signed));
        let product = code.compute(Op::Mul, &[a, b]);
        let sum = [c, d]
            .into_iter()
            .fold(product, |sum, term| code.compute(Op::Add, &[sum, term]));
        let [low, high] = [0, int.bits].map(|low| code.extract(sum, low, int.bits));
        Some(Value::pair(low, (int.bits / 8).into(), high))
    }

    /// A float's whole part, which the integer type must hold.
    fn truncate_unchecked(&mut self, float: Operand, int: Int) -> Operand {
        let code = &mut self.code;
        let width = code.width(float);
        let constant = |value: f64| match width {
            32 => Operand::constant((value as f32).to_bits().into(), width),
            _ => Operand::constant(value.to_bits().into(), width),
        };
        // Both bounds are powers of two, so they are exact or, for 2^128 as an `f32`, infinite.
        let beyond = 2_f64.powi((int.bits - u32::from(int.signed)).cast_signed());
        let least = constant(if int.signed { -beyond } else { 0.0 });
        let whole = code.compute(Op::FloatRound(Rounding::TowardZero), &[float]);
        let is_below_limit = code.compute(Op::FloatLess, &[whole, constant(beyond)]);
        let is_too_low = code.compute(Op::FloatLess, &[whole, least]);
        code.require(is_below_limit, Stop::Undefined(Fault::FloatToInteger));
        code.forbid(is_too_low, Stop::Undefined(Fault::FloatToInteger));
        let op = if int.signed {
            Op::FloatToSigned
        } else {
            Op::FloatToUnsigned
        };
        code.compute(op(int.bits), &[float])
    }

    /// A function of floats, by the name of its intrinsic.
    pub(super) fn float_function(&mut self, name: &str, operands: &[Operand]) -> Option<Operand> {
        let (name, provider) = match name {
            "minnum" | "minimum_number_nsz" => ("fmin", Provider::of("rustc")),
            "maxnum" | "maximum_number_nsz" => ("fmax", Provider::of("rustc")),
            "round_ties_even" => ("roundeven", Provider::default()),
            _ => (name, Provider::default()),
        };
        let function = Math::new(name, self.code.width(*operands.first()?))?;
        (function.prototype().0.len() == operands.len())
            .then(|| self.code.math(function, operands, provider))
    }
}
