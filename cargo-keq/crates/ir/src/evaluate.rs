//! The typing rule and the value of every operator.

use crate::{MAX_BITS, Op, Operand, Rounding, mask, signed};

/// The positive quiet NaN of 32 or 64 bits. Every quiet NaN has its bits set.
pub const fn quiet_nan(width: u32) -> u128 {
    match width {
        32 => 0x7fc0_0000,
        _ => 0x7ff8_0000_0000_0000,
    }
}

impl Op {
    /// The width of the result for operands of these widths, or `None` if they do not fit the
    /// operator. An extension to the operand's own width is allowed.
    pub fn result_width(self, widths: &[u32]) -> Option<u32> {
        let is_width = |width: u32| (1..=MAX_BITS).contains(&width);
        let is_float = |width: u32| width == 32 || width == 64;
        if !widths.iter().copied().all(is_width) {
            return None;
        }
        let (fits, result) = match (self, widths) {
            (
                Self::Add
                | Self::Sub
                | Self::Mul
                | Self::UnsignedDiv
                | Self::SignedDiv
                | Self::UnsignedRem
                | Self::SignedRem
                | Self::And
                | Self::Or
                | Self::Xor
                | Self::ShiftLeft
                | Self::UnsignedShiftRight
                | Self::SignedShiftRight
                | Self::RotateLeft,
                &[a, b],
            ) => (a == b, a),
            (
                Self::Equal
                | Self::UnsignedLess
                | Self::SignedLess
                | Self::UnsignedAddOverflows
                | Self::SignedAddOverflows
                | Self::SignedSubOverflows
                | Self::UnsignedMulOverflows
                | Self::SignedMulOverflows,
                &[a, b],
            ) => (a == b, 1),
            (
                Self::Not
                | Self::CountOnes
                | Self::LeadingZeros
                | Self::TrailingZeros
                | Self::ReverseBits,
                &[a],
            ) => (true, a),
            (Self::SwapBytes, &[a]) => (a.is_multiple_of(8), a),
            (Self::ZeroExtend(to) | Self::SignExtend(to), &[a]) => (to >= a, to),
            (Self::Extract { low, width }, &[a]) => (low.checked_add(width)? <= a, width),
            (Self::Concat, &[a, b]) => (true, a + b),
            (Self::Select, &[condition, a, b]) => (condition == 1 && a == b, a),
            (Self::FloatAdd | Self::FloatSub | Self::FloatMul | Self::FloatDiv, &[a, b]) => {
                (is_float(a) && a == b, a)
            }
            (Self::FloatMulAdd, &[a, b, c]) => (is_float(a) && a == b && a == c, a),
            (Self::FloatSqrt | Self::FloatRound(_), &[a]) => (is_float(a), a),
            (Self::FloatEqual | Self::FloatLess, &[a, b]) => (is_float(a) && a == b, 1),
            (Self::FloatToFloat(to), &[a]) => (is_float(a) && is_float(to), to),
            (Self::SignedToFloat(to) | Self::UnsignedToFloat(to), &[_]) => (is_float(to), to),
            (Self::FloatToSigned(to) | Self::FloatToUnsigned(to), &[a]) => (is_float(a), to),
            (Self::Integer(op), _) => (true, op.result_width(widths)?),
            _ => return None,
        };
        (fits && is_width(result)).then_some(result)
    }

    /// Whether it computes a float from floats.
    pub fn may_give_nan(self) -> bool {
        match self {
            Self::FloatAdd | Self::FloatSub | Self::FloatMul | Self::FloatDiv => true,
            Self::FloatMulAdd | Self::FloatSqrt => true,
            _ => matches!(self, Self::FloatRound(_) | Self::FloatToFloat(_)),
        }
    }

    /// The constant that may stand for it on these constants. None does for a mathematical
    /// integer, or for a NaN, whose bits are open.
    pub fn fold(self, operands: &[(u128, u32)]) -> Option<Operand> {
        let widths: Vec<u32> = operands.iter().map(|&(_, width)| width).collect();
        let width = (self.result_width(&widths)).filter(|_| !matches!(self, Self::Integer(_)))?;
        let bits = self.evaluate(operands);
        (!self.may_give_nan() || bits != quiet_nan(width)).then_some(Operand::constant(bits, width))
    }

    /// The result for operands given as value and width. The widths must pass
    /// [`Op::result_width`], and no value may have a bit set at or above its width.
    /// [`Op::Integer`] has its own [`evaluate`](crate::IntegerOp::evaluate).
    #[inline]
    pub fn evaluate(self, operands: &[(u128, u32)]) -> u128 {
        let (a, width) = operands[0];
        let b = operands.get(1).map_or(0, |&(value, _)| value);
        let ones = mask(width);
        let shift = u32::try_from(b).ok().filter(|&amount| amount < width);
        let is_negative = |value: u128| value >> (width - 1) == 1;
        let negate_if = |negate: bool, value: u128| {
            if negate {
                value.wrapping_neg() & ones
            } else {
                value
            }
        };
        let magnitude = |value: u128| negate_if(is_negative(value), value);
        let signed_overflow = |operation: fn(i128, i128) -> Option<i128>| {
            let exact = operation(signed(a, width), signed(b, width));
            u128::from(exact.is_none_or(|exact| signed(exact.cast_unsigned(), width) != exact))
        };
        match self {
            Self::Add => a.wrapping_add(b) & ones,
            Self::Sub => a.wrapping_sub(b) & ones,
            Self::Mul => a.wrapping_mul(b) & ones,
            Self::UnsignedDiv => a.checked_div(b).unwrap_or(ones),
            Self::SignedDiv => negate_if(
                is_negative(a) != is_negative(b),
                magnitude(a).checked_div(magnitude(b)).unwrap_or(ones),
            ),
            Self::UnsignedRem => a.checked_rem(b).unwrap_or(a),
            Self::SignedRem => magnitude(a)
                .checked_rem(magnitude(b))
                .map_or(a, |remainder| negate_if(is_negative(a), remainder)),
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Not => a ^ ones,
            Self::ShiftLeft => shift.map_or(0, |amount| (a << amount) & ones),
            Self::UnsignedShiftRight => shift.map_or(0, |amount| a >> amount),
            Self::SignedShiftRight => {
                (signed(a, width) >> shift.unwrap_or(width - 1)).cast_unsigned() & ones
            }
            Self::RotateLeft => match b % u128::from(width) {
                0 => a,
                amount => (a << amount | a >> (u128::from(width) - amount)) & ones,
            },
            Self::Equal => u128::from(a == b),
            Self::UnsignedLess => u128::from(a < b),
            Self::SignedLess => u128::from(signed(a, width) < signed(b, width)),
            Self::UnsignedAddOverflows => u128::from(a > ones - b),
            Self::SignedAddOverflows => signed_overflow(i128::checked_add),
            Self::SignedSubOverflows => signed_overflow(i128::checked_sub),
            Self::UnsignedMulOverflows => {
                u128::from(a.checked_mul(b).is_none_or(|product| product > ones))
            }
            Self::SignedMulOverflows => signed_overflow(i128::checked_mul),
            Self::CountOnes => a.count_ones().into(),
            Self::LeadingZeros => (a.leading_zeros() - (MAX_BITS - width)).into(),
            Self::TrailingZeros => a.trailing_zeros().min(width).into(),
            Self::SwapBytes => a.swap_bytes() >> (MAX_BITS - width),
            Self::ReverseBits => a.reverse_bits() >> (MAX_BITS - width),
            Self::ZeroExtend(_) => a,
            Self::SignExtend(to) => signed(a, width).cast_unsigned() & mask(to),
            Self::Extract { low, width } => (a >> low) & mask(width),
            Self::Concat => a << operands[1].1 | b,
            Self::Select => operands[if a == 1 { 1 } else { 2 }].0,
            _ => self.evaluate_float(operands),
        }
    }

    /// The operators that take or give a float.
    fn evaluate_float(self, operands: &[(u128, u32)]) -> u128 {
        let (bits, width) = operands[0];
        // Widening is exact. For `+ - * /` and `sqrt`, rounding first to 64 bits and then to 32 is
        // the same as rounding once, because 53 >= 2 * 24 + 2.
        let float = |index: usize| match operands[index] {
            (bits, 32) => f64::from(f32::from_bits(bits as u32)),
            (bits, _) => f64::from_bits(bits as u64),
        };
        let narrow = |index: usize| float(index) as f32;
        let (value, to) = match self {
            Self::FloatAdd => (float(0) + float(1), width),
            Self::FloatSub => (float(0) - float(1), width),
            Self::FloatMul => (float(0) * float(1), width),
            Self::FloatDiv => (float(0) / float(1), width),
            Self::FloatMulAdd if width == 32 => {
                (narrow(0).mul_add(narrow(1), narrow(2)).into(), 32)
            }
            Self::FloatMulAdd => (float(0).mul_add(float(1), float(2)), 64),
            Self::FloatSqrt => (float(0).sqrt(), width),
            Self::FloatRound(rounding) => (rounding.apply(float(0)), width),
            Self::FloatToFloat(to) => (float(0), to),
            Self::SignedToFloat(32) => ((signed(bits, width) as f32).into(), 32),
            Self::SignedToFloat(to) => (signed(bits, width) as f64, to),
            Self::UnsignedToFloat(32) => ((bits as f32).into(), 32),
            Self::UnsignedToFloat(to) => (bits as f64, to),
            Self::FloatEqual => return u128::from(float(0) == float(1)),
            Self::FloatLess => return u128::from(float(0) < float(1)),
            Self::FloatToSigned(to) => {
                let max = mask(to - 1).cast_signed();
                return (float(0) as i128).clamp(!max, max).cast_unsigned() & mask(to);
            }
            Self::FloatToUnsigned(to) => return (float(0) as u128).min(mask(to)),
            _ => unreachable!("{self:?} is no operator on floats"),
        };
        match (to, value.is_nan()) {
            (_, true) => quiet_nan(to),
            (32, false) => (value as f32).to_bits().into(),
            (_, false) => value.to_bits().into(),
        }
    }
}

impl Rounding {
    fn apply(self, value: f64) -> f64 {
        match self {
            Self::Down => value.floor(),
            Self::Up => value.ceil(),
            Self::TowardZero => value.trunc(),
            Self::NearestAway => value.round(),
            Self::NearestEven => value.round_ties_even(),
        }
    }
}
