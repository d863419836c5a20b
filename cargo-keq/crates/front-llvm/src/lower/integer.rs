//! Integer instructions and intrinsics.

use keq_ir::{Action, Fault, Op, Operand, POINTER_BITS, mask};

use super::{Lowered, Lowerer, constant_bits, unsupported};
use crate::api::Flags;
use crate::{Dialect, Opcode, Predicate, Value};

fn less(signed: bool) -> Op {
    if signed {
        Op::SignedLess
    } else {
        Op::UnsignedLess
    }
}

/// The sum, difference or product that an intrinsic such as `sadd` or `umul` names, and whether it
/// is the signed one.
pub(super) fn named_arithmetic(name: &str) -> Option<(Op, bool)> {
    let op = match name.get(1..)? {
        "add" => Op::Add,
        "sub" => Op::Sub,
        "mul" => Op::Mul,
        _ => return None,
    };
    Some((op, name.starts_with('s')))
}

/// clang names the steps of an access to a bit-field `bf.clear` and the like.
fn is_bitwise_in_source(value: Value<'_>) -> bool {
    use Opcode as O;
    matches!(
        value.opcode(),
        Some(O::And | O::Or | O::Xor | O::Shl | O::LShr | O::AShr)
    ) && !value.name().is_empty()
        && !value.name().starts_with("bf.")
}

impl<'p> Lowerer<'p> {
    fn checked_flags(&self, value: Value<'p>) -> Flags {
        // clang 14 writes `__builtin_abs` as a negation that its sanitizer does not check.
        let is_negation =
            || value.opcode() == Some(Opcode::Sub) && value.operands()[0].as_integer() == Some(0);
        if self.checks_promises() || self.dialect == Dialect::Instrumented && is_negation() {
            value.flags()
        } else {
            Flags::default()
        }
    }

    pub(super) fn arithmetic(&mut self, value: Value<'p>, opcode: Opcode) -> Lowered {
        let flags = self.checked_flags(value);
        let operands = value.operands();
        if matches!(opcode, Opcode::LShr | Opcode::AShr) {
            self.require_whole_shift_amount(operands[1])?;
        }
        self.require_initialised_operands(value)?;
        if flags.exact && matches!(opcode, Opcode::UDiv | Opcode::SDiv) {
            self.require_one_object(operands[0])?;
        }
        self.each_lane(&operands, |this, lane| {
            let (a, b) = match opcode {
                Opcode::Shl | Opcode::LShr | Opcode::AShr => {
                    (lane[0], this.masked_amount(value, lane[1]))
                }
                _ => (lane[0], lane[1]),
            };
            Ok(match opcode {
                Opcode::Add => this.wrapping(Op::Add, a, b, flags),
                Opcode::Sub => this.wrapping(Op::Sub, a, b, flags),
                Opcode::Mul => this.wrapping(Op::Mul, a, b, flags),
                Opcode::UDiv => this.division(Op::UnsignedDiv, a, b, flags),
                Opcode::SDiv => this.division(Op::SignedDiv, a, b, flags),
                Opcode::URem => this.division(Op::UnsignedRem, a, b, flags),
                Opcode::SRem => this.division(Op::SignedRem, a, b, flags),
                Opcode::Shl => this.shift(Op::ShiftLeft, a, b, flags),
                Opcode::LShr => this.shift(Op::UnsignedShiftRight, a, b, flags),
                Opcode::AShr => this.shift(Op::SignedShiftRight, a, b, flags),
                Opcode::And => this.binary(Op::And, a, b),
                Opcode::Or => {
                    if flags.disjoint {
                        let shared = this.binary(Op::And, a, b);
                        let is_disjoint = this.equals(shared, 0);
                        this.promise(is_disjoint, Fault::Precondition);
                    }
                    this.binary(Op::Or, a, b)
                }
                // LLVM has no `not`, and ours keeps track of uninitialised bits.
                _ if b == this.like(b, u128::MAX) => this.out.not(a),
                _ => this.binary(Op::Xor, a, b),
            })
        })
    }

    /// Our bitwise operators let uninitialised bits through, as bit-fields need. C's own use the
    /// whole of each operand.
    fn require_initialised_operands(&mut self, value: Value<'p>) -> Lowered<()> {
        if self.dialect != Dialect::Instrumented || !is_bitwise_in_source(value) {
            return Ok(());
        }
        for operand in value.operands() {
            if !is_bitwise_in_source(operand)
                && let [bits @ Operand::Register(_)] = self.operands(operand)?[..]
            {
                self.out.push(Action::RequireInitialised(bits));
            }
        }
        Ok(())
    }

    /// Rust's `offset_from` is an exact division of a difference of addresses. Its copies within the
    /// standard library are trusted, since they would burden the invariant of every iterator.
    fn require_one_object(&mut self, difference: Value<'p>) -> Lowered<()> {
        let ends = difference.operands();
        if self.is_strict()
            && difference.opcode() == Some(Opcode::Sub)
            && ends
                .iter()
                .all(|end| end.opcode() == Some(Opcode::PtrToInt))
            && self.out.function().name.contains(">::offset_from")
        {
            let (pointer, origin) = (self.scalar(ends[0])?, self.scalar(ends[1])?);
            self.out.require_one_object([pointer, origin]);
        }
        Ok(())
    }

    /// clang 14 narrows the amount of a right shift before its sanitizer looks at it.
    fn require_whole_shift_amount(&mut self, amount: Value<'p>) -> Lowered<()> {
        if self.dialect == Dialect::Instrumented
            && amount.opcode() == Some(Opcode::Trunc)
            && amount.name().starts_with("sh_prom")
        {
            let width = Self::lane_width(amount.ty())?;
            for whole in self.operands(amount.operands()[0])? {
                let fits = self.binary(Op::UnsignedLess, whole, self.like(whole, width.into()));
                self.require(fits, Fault::Shift);
            }
        }
        Ok(())
    }

    /// Whether the exact result of `Add`, `Sub` or `Mul` does not fit.
    pub(super) fn overflows(&mut self, op: Op, signed: bool, a: Operand, b: Operand) -> Operand {
        let test = match (op, signed) {
            (Op::Add, false) => Op::UnsignedAddOverflows,
            (Op::Add, true) => Op::SignedAddOverflows,
            (Op::Sub, false) => Op::UnsignedLess,
            (Op::Sub, true) => Op::SignedSubOverflows,
            (_, false) => Op::UnsignedMulOverflows,
            (_, true) => Op::SignedMulOverflows,
        };
        self.binary(test, a, b)
    }

    fn wrapping(&mut self, op: Op, a: Operand, b: Operand, flags: Flags) -> Operand {
        for (is_promised, signed) in [
            (flags.no_signed_wrap, true),
            (flags.no_unsigned_wrap, false),
        ] {
            if is_promised {
                let overflows = self.overflows(op, signed, a, b);
                self.promise_not(overflows, Fault::Overflow);
            }
        }
        self.binary(op, a, b)
    }

    /// A bad division is undefined at once in every dialect, so no pass moves one.
    fn division(&mut self, op: Op, a: Operand, b: Operand, flags: Flags) -> Operand {
        let by_zero = self.equals(b, 0);
        self.forbid(by_zero, Fault::DivisionByZero);
        let signed = matches!(op, Op::SignedDiv | Op::SignedRem);
        if signed {
            let by_minus_one = self.equals(b, u128::MAX);
            if constant_bits(by_minus_one) != Some(0) {
                let is_least = self.equals(a, 1 << (self.out.width(a) - 1));
                let overflows = self.binary(Op::And, by_minus_one, is_least);
                self.forbid(overflows, Fault::DivisionOverflow);
            }
        }
        if flags.exact {
            let op = if signed {
                Op::SignedRem
            } else {
                Op::UnsignedRem
            };
            let remainder = self.binary(op, a, b);
            let is_exact = self.equals(remainder, 0);
            self.promise(is_exact, Fault::Precondition);
        }
        self.binary(op, a, b)
    }

    fn shift(&mut self, op: Op, value: Operand, amount: Operand, flags: Flags) -> Operand {
        if self.checks_promises() {
            let width = self.like(amount, self.out.width(amount).into());
            let fits = self.binary(Op::UnsignedLess, amount, width);
            self.promise(fits, Fault::Shift);
        }
        let shifted = self.binary(op, value, amount);
        let inverses = [
            (flags.no_unsigned_wrap, Op::UnsignedShiftRight),
            (flags.no_signed_wrap, Op::SignedShiftRight),
            (flags.exact, Op::ShiftLeft),
        ];
        for (_, inverse) in inverses.into_iter().filter(|&(is_promised, _)| is_promised) {
            let restored = self.binary(inverse, shifted, amount);
            let is_lossless = self.binary(Op::Equal, restored, value);
            self.promise(is_lossless, Fault::Shift);
        }
        shifted
    }

    pub(super) fn integer_comparison(&mut self, value: Value<'p>) -> Lowered {
        let predicate = (value.predicate()).ok_or_else(|| unsupported("an `icmp` predicate"))?;
        self.each_lane(&value.operands(), |this, lane| {
            let (a, b) = (lane[0], lane[1]);
            let (op, a, b, negated) = match predicate {
                Predicate::Equal => (Op::Equal, a, b, false),
                Predicate::NotEqual => (Op::Equal, a, b, true),
                Predicate::Less { signed } => (less(signed), a, b, false),
                Predicate::GreaterOrEqual { signed } => (less(signed), a, b, true),
                Predicate::Greater { signed } => (less(signed), b, a, false),
                Predicate::LessOrEqual { signed } => (less(signed), b, a, true),
            };
            this.refuse_wrap_test(value, [a, b]);
            let holds = this.binary(op, a, b);
            Ok(if negated { this.out.not(holds) } else { holds })
        })
    }

    pub(super) fn integer_cast(&mut self, value: Value<'p>, opcode: Opcode) -> Lowered {
        let width = Self::lane_width(value.ty())?;
        let flags = self.checked_flags(value);
        self.each_lane(&value.operands(), |this, lane| {
            let resized = this.out.resize(lane[0], width, opcode == Opcode::SExt);
            // rustc narrows a `bool` from its byte with this promise.
            for (is_promised, signed) in [
                (flags.no_signed_wrap, true),
                (flags.no_unsigned_wrap, false),
            ] {
                if is_promised {
                    let restored = this.out.resize(resized, this.out.width(lane[0]), signed);
                    let is_lossless = this.binary(Op::Equal, restored, lane[0]);
                    this.promise(is_lossless, Fault::InvalidValue);
                }
            }
            Ok(match (opcode, resized) {
                (Opcode::IntToPtr, address @ Operand::Register(_)) => {
                    (this.out).define(POINTER_BITS, |to| Action::FromAddress { to, address })
                }
                _ => resized,
            })
        })
    }

    /// `smin`, `smax`, `umin` or `umax`.
    pub(super) fn extremum(&mut self, name: &str, a: Operand, b: Operand) -> Operand {
        let is_less = self.binary(less(name.starts_with('s')), a, b);
        if name.ends_with("min") {
            self.select(is_less, a, b)
        } else {
            self.select(is_less, b, a)
        }
    }

    fn is_negative(&mut self, value: Operand) -> Operand {
        self.binary(Op::SignedLess, value, self.like(value, 0))
    }

    fn saturating(&mut self, op: Op, signed: bool, a: Operand, b: Operand) -> Operand {
        let bound = if signed {
            let greatest = mask(self.out.width(a) - 1);
            let is_negative = self.is_negative(a);
            self.select(is_negative, self.like(a, !greatest), self.like(a, greatest))
        } else {
            self.like(a, if op == Op::Add { u128::MAX } else { 0 })
        };
        let overflows = self.overflows(op, signed, a, b);
        let wrapped = self.binary(op, a, b);
        self.select(overflows, bound, wrapped)
    }

    /// The high or the low half of `high:low` after a shift by `amount` modulo their width.
    fn funnel_shift(
        &mut self,
        left: bool,
        high: Operand,
        low: Operand,
        amount: Operand,
    ) -> Operand {
        let width = self.like(amount, self.out.width(amount).into());
        if high == low && self.out.width(amount).is_power_of_two() {
            let amount = if left {
                amount
            } else {
                self.binary(Op::Sub, width, amount)
            };
            return self.binary(Op::RotateLeft, high, amount);
        }
        let amount = self.binary(Op::UnsignedRem, amount, width);
        let rest = self.binary(Op::Sub, width, amount);
        let (up, down) = if left { (amount, rest) } else { (rest, amount) };
        let high = self.binary(Op::ShiftLeft, high, up);
        let low = self.binary(Op::UnsignedShiftRight, low, down);
        self.binary(Op::Or, high, low)
    }

    /// One lane of an intrinsic on integers, with a result of `width` bits.
    pub(super) fn integer_intrinsic(
        &mut self,
        name: &str,
        lane: &[Operand],
        width: u32,
    ) -> Option<Operand> {
        // clang sets this promise on `abs` only where C leaves the overflow undefined.
        let may_check = self.dialect != Dialect::Optimised;
        let is_promised = |flag: Operand| may_check && constant_bits(flag) == Some(1);
        Some(match (name, lane) {
            ("ctpop", &[a]) => self.out.compute(Op::CountOnes, &[a]),
            ("bswap", &[a]) => self.out.compute(Op::SwapBytes, &[a]),
            ("bitreverse", &[a]) => self.out.compute(Op::ReverseBits, &[a]),
            ("ctlz" | "cttz", &[a, not_zero]) => {
                // clang's `ffs` counts first and discards the count for zero afterwards.
                if self.checks_promises() && is_promised(not_zero) {
                    let is_zero = self.equals(a, 0);
                    self.promise_not(is_zero, Fault::Precondition);
                }
                let op = match name {
                    "ctlz" => Op::LeadingZeros,
                    _ => Op::TrailingZeros,
                };
                self.out.compute(op, &[a])
            }
            ("abs", &[a, not_least]) => {
                if is_promised(not_least) {
                    let is_least = self.equals(a, 1 << (width - 1));
                    self.promise_not(is_least, Fault::Overflow);
                }
                let is_negative = self.is_negative(a);
                let negated = self.binary(Op::Sub, self.like(a, 0), a);
                self.select(is_negative, negated, a)
            }
            ("smin" | "smax" | "umin" | "umax", &[a, b]) => self.extremum(name, a, b),
            ("scmp" | "ucmp", &[a, b]) => self.three_way(name == "scmp", a, b, width),
            ("fshl" | "fshr", &[high, low, amount]) => {
                self.funnel_shift(name == "fshl", high, low, amount)
            }
            ("uadd.sat" | "usub.sat" | "sadd.sat" | "ssub.sat", &[a, b]) => {
                let (op, signed) = named_arithmetic(name.strip_suffix(".sat")?)?;
                self.saturating(op, signed, a, b)
            }
            ("ptrmask", &[pointer, bits]) => {
                let masked = self.binary(Op::And, pointer, bits);
                let distance = self.binary(Op::Sub, masked, pointer);
                self.out.offset(pointer, distance, false)
            }
            _ => return None,
        })
    }

    /// -1, 0 or 1 in `width` bits.
    fn three_way(&mut self, signed: bool, a: Operand, b: Operand, width: u32) -> Operand {
        let is_less = self.binary(less(signed), a, b);
        let is_greater = self.binary(less(signed), b, a);
        let otherwise = self.out.resize(is_greater, width, false);
        self.select(is_less, Operand::constant(u128::MAX, width), otherwise)
    }
}
