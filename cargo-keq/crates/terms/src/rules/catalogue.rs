//! Every rewrite rule, by name.
//!
//! `x`, `y` and `z` are terms, `c`, `d` and `p` are truth values, `K` and `L` are constants,
//! `x[a..b]` is a run of bits, `x ++ y` has `x` above `y`, and `fill(c)` is `c` in every bit.

macro_rules! rules {
    ($($(#[$doc:meta])+ $name:ident,)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Rule {
            $($(#[$doc])+ $name,)+
        }

        impl Rule {
            pub const ALL: &[Self] = &[$(Self::$name),+];
        }
    };
}

rules! {
    /// `x` → `K`, if the known bits and bounds of its operands leave it no other value.
    KnownValue,

    /// Sums, differences and multiples with the same linear combination are one term.
    SumCollect,
    /// `-x - 1` ↔ `!x`.
    SumComplement,
    /// `x * 2^n + K` ↔ `x[..w-n] ++ K`, if `K < 2^n`.
    SumShift,
    /// `zext(c) * K + L` ↔ `c ? K + L : L`.
    SumChoice,
    /// Within a sum, `zext(x + y)` → `zext(x) + zext(y)`, if bounds show that it does not wrap.
    SumWiden,
    /// Within a sum, `0 ++ x ++ y` → `zext(x) * 2^n + zext(y)`, if neither is a slice.
    SumPieces,
    /// On one bit, `c + d` → `c ^ d` and `c * d` → `c & d`.
    ArithmeticOnBit,
    /// `(x * K) * (y * z)` → `K * (x * y * z)`, with the factors sorted.
    ProductCollect,
    /// `x * (c ? K : L)` → `c ? x * K : x * L`.
    ProductChoice,

    /// `x / 2^n` → `x >> n`, and `x % 2^n` → `x & (2^n - 1)`; unsigned.
    DivideByPowerOfTwo,
    /// `x / y` → `0`, and `x % y` → `x`, if bounds show `x < y`; unsigned.
    DivideSmall,
    /// `(x * K * L + C) / K` → `x * L + C / K`, and `(x * K * L + C) % K` → `C % K`, if the sum does not wrap.
    DivideExactly,
    /// `zext(x) / zext(y)` → `zext(x / y)`, if `y` is not zero; likewise `%`.
    DivideNarrow,
    /// Signed `/` and `%` → unsigned, if neither operand is negative.
    DivideNonNegative,
    /// `x / 1` → `x`, and `x % 1` → `0`; signed.
    DivideByOne,

    /// A shift or rotation by a constant → a concatenation of slices.
    ShiftByConstant,
    /// A signed shift right → an unsigned one, if the operand is not negative.
    ShiftNonNegative,
    /// A reversal of bytes or bits → a concatenation of slices.
    Reverse,
    /// `zext(x)` → `0 ++ x`, and `sext(x)` → `fill(sign of x) ++ x`.
    Extend,
    /// `x[a..b][c..d]` → `x[a+c..a+d]`.
    ExtractExtract,
    /// `(x ++ y)[a..b]` → the slices of `x` and `y` that it covers; likewise of a fill.
    ExtractConcat,
    /// `(!x)[a..b]` → `!x[a..b]`.
    ExtractNot,
    /// `(c ? x : y)[a..b]` → `c ? x[a..b] : y[a..b]`, if all arms are concatenations or constants.
    ExtractSelect,
    /// `(x * 2^n + K)[n..b]` → `(x + (K >> n))[..b-n]`.
    ExtractScaled,
    /// `(x op y)[..n]` → `x[..n] op y[..n]` for sums, products, bitwise operators and selects of
    /// extended operands, if `n` is the width of a type.
    Truncate,
    /// `x[b..c] ++ x[a..b]` → `x[a..c]`, whatever either slice was rewritten to.
    JoinSlices,
    /// `K ++ L` → one constant, and `fill(c) ++ fill(c)` → one fill.
    JoinAlike,
    /// `(c ? x : y) ++ (c ? z : u)` → `c ? x ++ z : y ++ u`.
    JoinSelects,
    /// `!x ++ y` → `!(x ++ !y)`, if no piece is constant and the lowest is a complement.
    JoinComplements,

    /// `!!x` → `x`.
    NotNot,
    /// `!(K ++ x)` → `!K ++ !x`.
    NotConcat,
    /// Bitwise functions with the same algebraic normal form are one term.
    BitwiseCollect,
    /// `x & K` and `x | K` → a concatenation of slices and constants, if `K` has few runs.
    BitwiseMask,
    /// `x | y` and `x ^ y` → a concatenation of slices, if each bit is zero in one of them.
    BitwiseDisjoint,
    /// `(K ++ x) op (L ++ y)` → `(K op L) ++ (x op y)`, if `x` and `y` have the width of a type.
    BitwiseNarrow,
    /// `x & fill(c)` → `c ? x : 0`, and `x ^ (c ? y : 0)` → `c ? x ^ y : x`; likewise `|`.
    BitwiseChoice,
    /// `x | y` → `!(!x & !y)`, on one bit or where the normal form would be large.
    DeMorgan,

    /// `p && true` → `p`.
    AndTrue,
    /// `p && c` → `p`, if `c` is a conjunct of `p`.
    AndRepeated,
    /// `p && !c` → `false`, if `c` is a conjunct of `p`.
    AndContradiction,
    /// `c && !(c && d)` → `c && !d`, and `c && !(!c && d)` → `c`.
    AndAbsorb,
    /// `(p && c) || (p && d)` → `p && (c || d)`.
    OrFactor,

    /// `true ? x : y` → `x`, `false ? x : y` → `y`, and `c ? x : x` → `x`.
    SelectDecided,
    /// `!c ? x : y` → `c ? y : x`.
    SelectNot,
    /// `c ? (c ? x : y) : z` → `c ? x : z`, and `c ? (d ? x : y) : y` → `c && d ? x : y`.
    SelectNested,
    /// `c ? true : d` → `c || d`, and the like, on one bit.
    SelectBit,
    /// `c ? 1 : 0` → `zext(c)`, and `c ? -1 : 0` → `fill(c)`.
    SelectExtension,
    /// `f(c ? K : L)` → `c ? f(K) : f(L)`, for small trees, if other operands are constants.
    LiftChoices,
    /// `table[x ++ K]` → `every_nth[x]`, `table[x + K]` → `rest[x]` if it does not wrap, and
    /// `table[0 ++ x]` → `table[x]`, cut to the entries that `x` can reach.
    LookupIndex,
    /// One bit of `table[x]` → `x - K < N`, if the entries that have it set are the N from K on.
    LookupRun,

    /// `x == x` → `true`, and `x < x` → `false`.
    CompareSame,
    /// On one bit, `c == d` → `!(c ^ d)` and `c < d` → `!c && d`.
    CompareBits,
    /// `x + z == y + z` → `x == y`, and `x * K + L == M` → `x == N` for odd `K`.
    EqualCancel,
    /// `(x ^ y) + 2 * (x & y) == x + y` → `true`, and any other sums of bitwise functions of up to
    /// three words that are the same sum of conjunctions.
    EqualMixed,
    /// `(c ? x + y : x + z) == x + (c ? y : z)` → `true`, and any other chains of selects and sums
    /// that add the same under each condition.
    EqualGuarded,
    /// `x ^ z == y ^ z` → `x == y`.
    EqualUnderXor,
    /// `x ^ y == 0` → `x == y`, `x ^ K == L` → `x == K ^ L`, and `x | y == 0` → both are zero.
    EqualBitwise,
    /// `x ++ y == K ++ L` → `x == K && y == L`, and `fill(c) == -1` → `c`.
    EqualPieces,
    /// `(c ? K : x) == L` → `c ? K == L : x == L`.
    EqualSelect,
    /// A comparison of two extended terms → one at their own width.
    CompareNarrow,
    /// `K < x` → `!(x < K + 1)`.
    LessConstantFirst,
    /// `x < 1` → `x == 0`, and `x < MAX` → `x != MAX`; unsigned.
    LessAtEdge,
    /// `x < 0` → the sign bit of `x`, and unsigned `x < 2^(w-1)` → its complement.
    LessSign,
    /// Signed `<` → unsigned, if neither operand is negative.
    LessNonNegative,
    /// `x < x + K` → `true`, and `x + K < x` → `false`, if bounds show that it does not wrap.
    LessByOffset,
    /// Whether `x + K`, `x - K` or `x * K` overflows → comparisons of `x` with constants.
    OverflowByConstant,
    /// `MAX / y < x` → `x * y` overflows, and `x * y / y == x` → it does not, if `y` is not zero;
    /// unsigned.
    OverflowByDivision,

    /// `float(zext(x))` and `float(sext(x))` → `float(x)`, as unsigned if it is not negative.
    FloatOfInteger,
    /// `x / 2.0^n` → `x * 2.0^-n`.
    FloatDivideByPowerOfTwo,
    /// `single(double(x) op double(y))` → `x op y`, for singles and one arithmetic operator,
    /// square root or rounding; likewise comparisons.
    FloatNarrow,
}
