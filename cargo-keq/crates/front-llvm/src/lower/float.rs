//! Floating-point instructions and intrinsics.

use keq_ir::{Fault, Math, Op, Operand, Provider, Stop, mask};

use super::{Lowered, Lowerer, constant_bits, unsupported};
use crate::api::{Shape, Type};
use crate::{Dialect, Opcode, Value};

/// Fails on a float that is neither `float` nor `double`.
pub(super) fn refuse_exotic(ty: Type<'_>) -> Lowered<()> {
    match ty.lane().shape() {
        Shape::ExoticFloat(_) => Err(unsupported(ty.lane().unsupported_phrase())),
        _ => Ok(()),
    }
}

/// The float of this width that is nearest to `value`.
fn float(value: f64, width: u32) -> Operand {
    let bits = match width {
        32 => (value as f32).to_bits().into(),
        _ => value.to_bits().into(),
    };
    Operand::constant(bits, width)
}

impl<'p> Lowerer<'p> {
    pub(super) fn refuse_fast_math(&self, instruction: Value<'p>) -> Lowered<()> {
        const NO_SIGNED_ZEROS: u32 = 1 << 3;
        const CONTRACT: u32 = 1 << 5;
        let flags = instruction.fast_math_flags();
        // On these the flag only leaves open which of two zeros is taken, as we do anyway.
        let is_extremum = || {
            let name = instruction.callee().map(Value::name).unwrap_or_default();
            [
                "llvm.minnum.",
                "llvm.maxnum.",
                "llvm.minimumnum.",
                "llvm.maximumnum.",
            ]
            .iter()
            .any(|is| name.starts_with(is))
        };
        if flags == 0 || flags == NO_SIGNED_ZEROS && is_extremum() {
            return Ok(());
        }
        if flags != CONTRACT {
            return Err(unsupported("fast-math arithmetic"));
        }
        // A division by a power of two becomes a product.
        let is_product = matches!(instruction.opcode(), Some(Opcode::FMul | Opcode::FDiv));
        match is_product && instruction.function().and_then(Value::fuses) != Some(false) {
            true => Err(unsupported(
                "a product that the optimiser may or may not fuse with a sum (`-ffp-contract=fast`)",
            )),
            false => Ok(()),
        }
    }

    /// The intrinsic that a call of `llvm.fmuladd` comes to on its function's processor.
    pub(super) fn contracted(call: Value<'p>) -> Lowered<&'static str> {
        match call.function().and_then(Value::fuses) {
            Some(true) => Ok("fma"),
            Some(false) => Ok("fmuladd"),
            None => Err(unsupported(
                "`a * b + c` in a function that may or may not be compiled for a processor with FMA",
            )),
        }
    }

    pub(super) fn float_operation(&mut self, value: Value<'p>, opcode: Opcode) -> Lowered {
        let operands = value.operands();
        refuse_exotic(value.ty())?;
        refuse_exotic(operands[0].ty())?;
        let width = Self::lane_width(value.ty())?;
        self.each_lane(&operands, |this, lane| {
            let op = match opcode {
                Opcode::FAdd => Op::FloatAdd,
                Opcode::FSub => Op::FloatSub,
                Opcode::FMul => Op::FloatMul,
                Opcode::FDiv => Op::FloatDiv,
                Opcode::UiToFp => Op::UnsignedToFloat(width),
                Opcode::SiToFp => Op::SignedToFloat(width),
                Opcode::FpTrunc | Opcode::FpExt => Op::FloatToFloat(width),
                Opcode::FpToUi => {
                    this.require_convertible(lane[0], width, false);
                    Op::FloatToUnsigned(width)
                }
                Opcode::FpToSi => {
                    this.require_convertible(lane[0], width, true);
                    Op::FloatToSigned(width)
                }
                Opcode::FRem => return this.math_function("fmod", lane),
                Opcode::FNeg => return Ok(this.binary(Op::Xor, lane[0], this.sign_bit(lane[0]))),
                _ => return Ok(this.float_comparison(value.float_predicate(), lane[0], lane[1])),
            };
            Ok(this.out.compute(op, lane))
        })
    }

    /// A NaN, and what does not fit, give the least integer (Intel's manual, `CVTSS2SI`).
    pub(super) fn convert_as_x86(
        &mut self,
        value: Operand,
        rounding: keq_ir::Rounding,
        integer_width: u32,
    ) -> Operand {
        let whole = self.out.compute(Op::FloatRound(rounding), &[value]);
        let limit = float(
            2f64.powi(integer_width.cast_signed() - 1),
            self.out.width(value),
        );
        let is_below = self.binary(Op::FloatLess, whole, limit);
        // That saturates, so what is too small gives the least already.
        let converted = self.out.compute(Op::FloatToSigned(integer_width), &[whole]);
        self.select(
            is_below,
            converted,
            self.like(converted, 1 << (integer_width - 1)),
        )
    }

    fn require_convertible(&mut self, value: Operand, integer_width: u32, signed: bool) {
        if !self.checks_promises() {
            return;
        }
        let width = self.out.width(value);
        let limit = 2f64.powi((integer_width - u32::from(signed)).cast_signed());
        let least = if signed { -limit } else { 0.0 };
        // Where `least - 1` rounds to `least`, no float lies between them.
        let (below, least) = (float(least - 1.0, width), float(least, width));
        let is_above = self.binary(Op::FloatLess, below, value);
        let is_least = self.binary(Op::FloatEqual, least, value);
        let fits_below = self.binary(Op::Or, is_above, is_least);
        let fits_above = self.binary(Op::FloatLess, value, float(limit, width));
        let fits = self.binary(Op::And, fits_below, fits_above);
        self.promise(fits, Fault::FloatToInteger);
    }

    fn float_comparison(&mut self, predicate: i32, a: Operand, b: Operand) -> Operand {
        const UNORDERED: i32 = 8;
        if predicate & UNORDERED != 0 {
            let opposite = self.float_comparison(predicate ^ 0b1111, a, b);
            return self.out.not(opposite);
        }
        if predicate == 0b111 {
            let a_is_number = self.binary(Op::FloatEqual, a, a);
            let b_is_number = self.binary(Op::FloatEqual, b, b);
            return self.binary(Op::And, a_is_number, b_is_number);
        }
        let relations = [
            (Op::FloatEqual, a, b),
            (Op::FloatLess, b, a),
            (Op::FloatLess, a, b),
        ];
        let holds: Vec<Operand> = ((0..).zip(relations))
            .filter(|(bit, _)| predicate >> bit & 1 != 0)
            .map(|(_, (op, left, right))| self.binary(op, left, right))
            .collect();
        self.any(holds)
    }

    fn any(&mut self, conditions: Vec<Operand>) -> Operand {
        (conditions.into_iter())
            .reduce(|a, b| self.binary(Op::Or, a, b))
            .unwrap_or(Operand::constant(0, 1))
    }

    fn sign_bit(&self, value: Operand) -> Operand {
        self.like(value, 1 << (self.out.width(value) - 1))
    }

    fn magnitude(&mut self, value: Operand) -> Operand {
        let rest = self.like(value, mask(self.out.width(value) - 1));
        self.binary(Op::And, value, rest)
    }

    /// IEEE 754-2019 `minimum` or `maximum`: a NaN wins, and -0 is less than +0.
    fn ordered_extremum(&mut self, minimum: bool, a: Operand, b: Operand) -> Operand {
        let (lower, higher, merge) = if minimum {
            (b, a, Op::Or)
        } else {
            (a, b, Op::And)
        };
        let b_wins = self.binary(Op::FloatLess, lower, higher);
        let unequal = self.select(b_wins, b, a);
        let is_equal = self.binary(Op::FloatEqual, a, b);
        let equal = self.binary(merge, a, b);
        let ordered = self.select(is_equal, equal, unequal);
        let is_ordered = self.float_comparison(0b111, a, b);
        self.select(is_ordered, ordered, float(f64::NAN, self.out.width(a)))
    }

    /// `llvm.is.fpclass`: bits 0 and 1 of `classes` are the signalling and the quiet NaNs, and bits
    /// 2 to 9 run from negative infinity through normal, subnormal and zero to positive infinity.
    fn is_in_class(&mut self, value: Operand, classes: u128) -> Operand {
        let width = self.out.width(value);
        let least_normal: u128 = if width == 32 { 1 << 23 } else { 1 << 52 };
        let sign = 1 << (width - 1);
        let infinity = sign - least_normal;
        let quiet = infinity + least_normal / 2;
        let magnitudes = [
            (0, 1),
            (1, least_normal),
            (least_normal, infinity),
            (infinity, infinity + 1),
        ];
        let magnitude = self.magnitude(value);
        let mut ranges = vec![
            (0, magnitude, infinity + 1, quiet),
            (1, magnitude, quiet, sign),
        ];
        for (index, (start, end)) in (0..).zip(magnitudes) {
            ranges.push((5 - index, value, sign + start, sign + end));
            ranges.push((6 + index, value, start, end));
        }
        let holds = (ranges.into_iter())
            .filter(|(bit, ..)| classes >> bit & 1 != 0)
            .map(|(_, bits, start, end)| {
                let above = self.binary(Op::Sub, bits, self.like(bits, start));
                self.binary(Op::UnsignedLess, above, self.like(bits, end - start))
            })
            .collect();
        self.any(holds)
    }

    /// The function of `<math.h>` with this name for `double`, at the width of its first operand.
    fn math_function(&mut self, name: &str, lane: &[Operand]) -> Lowered<Operand> {
        let function = Math::new(name, self.out.width(lane[0]))
            .ok_or_else(|| unsupported(format!("the intrinsic `llvm.{name}`")))?;
        let value = self.math(function, lane, Provider::default());
        // These are always instructions. Another may become a call, and reach the program's own.
        let own = (self.program.own_definition(&function.symbol())).filter(|_| {
            self.dialect == Dialect::Instrumented && !matches!(name, "fabs" | "copysign" | "sqrt")
        });
        if let Some(own) = own {
            let (callee, width) = (self.constant(own)?[0], self.out.width(value));
            let other = self.out.call(callee, lane, &[width])[0];
            let [is_number, other_is] =
                [value, other].map(|it| self.binary(Op::FloatEqual, it, it));
            let either_is = self.binary(Op::Or, is_number, other_is);
            let is_same = self.binary(Op::Equal, value, other);
            let differs = self.out.not(is_same);
            let differs = self.binary(Op::And, either_is, differs);
            let what = format!(
                "a call to `{}` on which the program's own and clang's differ",
                function.symbol()
            );
            self.out.forbid(differs, Stop::Unsupported(what.into()));
        }
        Ok(value)
    }

    /// `fmin` or `fmax` in the compiler's own code, which is another if an operand is a constant.
    fn inline_extremum(&mut self, name: &'static str, lane: &[Operand], width: u32) -> Operand {
        let owner = match self.dialect {
            Dialect::Strict | Dialect::Optimised => "rustc",
            _ if lane.iter().any(|&it| constant_bits(it).is_some()) => "clang, for a constant",
            _ => "clang",
        };
        self.math(Math { name, width }, lane, Provider::of(owner))
    }

    /// One lane of an intrinsic on floats, with a result of `width` bits.
    pub(super) fn float_intrinsic(
        &mut self,
        name: &str,
        lane: &[Operand],
        width: u32,
    ) -> Lowered<Operand> {
        Ok(match (name, lane) {
            ("fmuladd", &[a, b, c]) => {
                let product = self.binary(Op::FloatMul, a, b);
                self.binary(Op::FloatAdd, product, c)
            }
            ("minnum" | "minimumnum", _) => self.inline_extremum("fmin", lane, width),
            ("maxnum" | "maximumnum", _) => self.inline_extremum("fmax", lane, width),
            ("minimum" | "maximum", &[a, b]) => self.ordered_extremum(name == "minimum", a, b),
            ("fptosi.sat", _) => self.out.compute(Op::FloatToSigned(width), lane),
            ("fptoui.sat", _) => self.out.compute(Op::FloatToUnsigned(width), lane),
            ("is.fpclass", &[value, classes]) => {
                self.is_in_class(value, constant_bits(classes).unwrap_or(0))
            }
            ("powi", _) => {
                let name = if width == 32 { "powif" } else { "powi" };
                (self.out).uninterpreted(name, lane, width, Provider::default())
            }
            _ => self.math_function(name, lane)?,
        })
    }
}
