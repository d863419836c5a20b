//! Pure operators on bit-vectors.

use serde::{Deserialize, Serialize};

use crate::IntegerOp;

/// A total function of one to three values. Operands have equal widths unless stated.
///
/// Division by zero and over-long shifts are as in SMT-LIB. Floats have 32 or 64 bits and round to
/// nearest, ties to even; the sign and payload of a NaN that one computes are open.
/// [`Op::evaluate`] gives the positive quiet one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Op {
    /// Wrapping sum.
    Add,
    /// Wrapping difference.
    Sub,
    /// Wrapping product.
    Mul,
    /// Unsigned quotient; all ones for a divisor of zero.
    UnsignedDiv,
    /// Signed quotient, rounded towards zero.
    SignedDiv,
    /// Unsigned remainder; the dividend for a divisor of zero.
    UnsignedRem,
    /// Signed remainder, with the dividend's sign.
    SignedRem,
    /// Bitwise and.
    And,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive or.
    Xor,
    /// Bitwise complement of one operand.
    Not,
    /// Shift left; zero when the amount is the width or more.
    ShiftLeft,
    /// Shift right, filling with zeros.
    UnsignedShiftRight,
    /// Shift right, filling with the sign.
    SignedShiftRight,
    /// Rotate left by the amount modulo the width.
    RotateLeft,
    /// One bit: the operands are equal.
    Equal,
    /// One bit: unsigned `<`.
    UnsignedLess,
    /// One bit: signed `<`.
    SignedLess,
    /// One bit: the unsigned sum does not fit.
    UnsignedAddOverflows,
    /// One bit: the signed sum does not fit.
    SignedAddOverflows,
    /// One bit: the signed difference does not fit.
    SignedSubOverflows,
    /// One bit: the unsigned product does not fit.
    UnsignedMulOverflows,
    /// One bit: the signed product does not fit.
    SignedMulOverflows,
    /// The number of set bits, at the operand's width.
    CountOnes,
    /// The number of leading zeros, at the operand's width; the width for zero.
    LeadingZeros,
    /// The number of trailing zeros, at the operand's width; the width for zero.
    TrailingZeros,
    /// The bytes in reverse order.
    SwapBytes,
    /// The bits in reverse order.
    ReverseBits,
    /// Widens to this width with zeros.
    ZeroExtend(u32),
    /// Widens to this width with the sign.
    SignExtend(u32),
    /// A run of bits.
    Extract {
        /// The lowest bit taken.
        low: u32,
        /// How many are taken.
        width: u32,
    },
    /// The first operand above the second; their widths may differ.
    Concat,
    /// The second operand if the first, of one bit, is set; else the third.
    Select,
    /// Float sum.
    FloatAdd,
    /// Float difference.
    FloatSub,
    /// Float product.
    FloatMul,
    /// Float quotient.
    FloatDiv,
    /// `a * b + c` with one rounding.
    FloatMulAdd,
    /// Square root.
    FloatSqrt,
    /// Rounds to a whole number, which stays a float.
    FloatRound(Rounding),
    /// One bit: IEEE `==`.
    FloatEqual,
    /// One bit: IEEE `<`.
    FloatLess,
    /// Converts to the float of this width.
    FloatToFloat(u32),
    /// Converts a signed integer to the float of this width.
    SignedToFloat(u32),
    /// Converts an unsigned integer to the float of this width.
    UnsignedToFloat(u32),
    /// Truncates to the signed integer of this width; saturates, and gives 0 for a NaN.
    FloatToSigned(u32),
    /// Truncates to the unsigned integer of this width; saturates, and gives 0 for a NaN.
    FloatToUnsigned(u32),
    /// An operator on mathematical integers.
    Integer(IntegerOp),
}

/// How [`Op::FloatRound`] picks a whole number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Rounding {
    /// `floor`.
    Down,
    /// `ceil`.
    Up,
    /// `trunc`.
    TowardZero,
    /// `round`: ties go away from zero.
    NearestAway,
    /// `rint`: ties go to the even neighbour.
    NearestEven,
}
