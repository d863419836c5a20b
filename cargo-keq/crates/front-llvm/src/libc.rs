//! The C library functions that compilers emit calls to, whatever the source language.

use keq_ir::{Op, Rounding};

use crate::Model;
use crate::namesake::Scalar;

/// The `double` functions of `<math.h>` that take and give only numbers, and whose results the
/// standard leaves to the library, or that we have no operator for.
const INEXACT_MATH: &[&str] = &[
    "acos",
    "acosh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "cbrt",
    "cos",
    "cosh",
    "erf",
    "erfc",
    "exp",
    "exp10",
    "exp2",
    "expm1",
    "fdim",
    "fmod",
    "hypot",
    "ilogb",
    "j0",
    "j1",
    "jn",
    "ldexp",
    "log",
    "log10",
    "log1p",
    "log2",
    "logb",
    "nextafter",
    "pow",
    "remainder",
    "scalbn",
    "sin",
    "sinh",
    "tan",
    "tanh",
    "tgamma",
    "y0",
    "y1",
    "yn",
];

/// The model of `memcpy`, `memmove`, `memset`, `strlen`, `memcmp`, `bcmp` or a function of
/// `<math.h>`. `memcmp` gives only its sign, and no model sets `errno`.
pub fn libc_model(symbol: &str) -> Option<Model> {
    Some(match symbol {
        "memcpy" => Model::CopyBytes { may_overlap: false },
        "memmove" => Model::CopyBytes { may_overlap: true },
        "memset" => Model::FillBytes,
        "strlen" => Model::StringLength,
        "memcmp" | "bcmp" => Model::CompareBytes,
        _ => {
            let names = [Some(symbol), symbol.strip_suffix('f')];
            return names.into_iter().flatten().find_map(|name| {
                exact_math(name).or_else(|| {
                    (INEXACT_MATH.contains(&name)).then(|| Model::Uninterpreted(symbol.into()))
                })
            });
        }
    })
}

/// The function through which code reaches `errno`.
pub const ERRNO_ACCESSOR: &str = "__errno_location";

/// Whether the real function may set `errno`, which its [`libc_model`] does not.
pub fn sets_errno(symbol: &str) -> bool {
    matches!(symbol, "sqrt" | "sqrtf")
        || matches!(libc_model(symbol), Some(Model::Uninterpreted(_)))
}

/// The parameters and the result of a function of `<math.h>` that has a model.
pub(crate) fn math_prototype(symbol: &str) -> Option<(Vec<Scalar>, Scalar)> {
    let names = [(Some(symbol), 64), (symbol.strip_suffix('f'), 32)];
    let is_math = |name: &&str| exact_math(name).is_some() || INEXACT_MATH.contains(name);
    let (name, float) = (names.into_iter())
        .find_map(|(name, width)| Some((name.filter(is_math)?, Scalar::Float(width))))?;
    let int = Scalar::Integer(32);
    let parameters = match name {
        "atan2" | "copysign" | "fdim" | "fmax" | "fmin" | "fmod" | "hypot" | "nextafter"
        | "pow" | "remainder" => vec![float; 2],
        "fma" => vec![float; 3],
        "ldexp" | "scalbn" => vec![float, int],
        "jn" | "yn" => vec![int, float],
        _ => vec![float],
    };
    Some((parameters, if name == "ilogb" { int } else { float }))
}

fn exact_math(name: &str) -> Option<Model> {
    let round = |rounding| Model::Compute(Op::FloatRound(rounding));
    Some(match name {
        "sqrt" => Model::Compute(Op::FloatSqrt),
        "fma" => Model::Compute(Op::FloatMulAdd),
        "floor" => round(Rounding::Down),
        "ceil" => round(Rounding::Up),
        "trunc" => round(Rounding::TowardZero),
        "round" => round(Rounding::NearestAway),
        "rint" | "nearbyint" | "roundeven" => round(Rounding::NearestEven),
        "fabs" => Model::FloatMagnitude,
        "copysign" => Model::FloatCopySign,
        "fmin" => Model::FloatMinimum,
        "fmax" => Model::FloatMaximum,
        _ => return None,
    })
}
