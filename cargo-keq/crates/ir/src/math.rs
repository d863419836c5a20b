//! The functions of `<math.h>` that take and give only numbers, as every front end spells them.

use crate::{Action, FunctionBuilder, Op, Operand, Rounding, mask};

/// Those that [`FunctionBuilder::math`] spells out, by their names for `double`.
const SPELLED_OUT: &str =
    "sqrt fma floor ceil trunc round rint nearbyint roundeven fabs copysign fmin fmax";
/// Those that every library computes alike, but that we have no operator for.
const EXACT: &str = "fdim fmod ilogb ldexp logb nextafter remainder scalbln scalbn";
/// Those whose last digits are up to the library.
const INEXACT: &str = "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp10 \
    exp2 expm1 hypot j0 j1 jn log log10 log1p log2 pow sin sinh tan tanh tgamma y0 y1 yn";

/// Whose code computes an [`Action::Uninterpreted`]. Two calls are of one function only if both
/// run the same code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Provider {
    /// Who has code of its own for it, in place of the C library's.
    pub owner: Option<&'static str>,
    /// An optimiser sees the call, and may put other code in its place.
    pub is_optimised: bool,
}

impl Provider {
    /// The name of the bit that says whether an optimiser has replaced the call in hand, as it may
    /// if the operand is a constant.
    pub const IS_REPLACED: &str = "whether a call is replaced";
    /// The name of the bit that says whether an optimiser has found the operand to be a constant.
    pub const IS_CONSTANT: &str = "__builtin_constant_p";
    /// The owner of the functions that Rust links in place of the C library's.
    pub const RUNTIME: &str = "Rust's runtime";
    /// The names of the bits that say whether `fmin` and `fmax` take the second of two zeros.
    pub const ZEROS: [&str; 2] = ["fmin of zeros", "fmax of zeros"];

    /// Code that `owner` has, and that no optimiser sees.
    pub fn of(owner: &'static str) -> Self {
        Self {
            owner: Some(owner),
            is_optimised: false,
        }
    }
}

/// The type of a parameter or a result, with its width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Number {
    Integer(u32),
    Float(u32),
}

/// One of the functions, at one width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Math {
    /// Its name for `double`.
    pub name: &'static str,
    /// The width of its floats.
    pub width: u32,
}

impl Math {
    /// The function that has this name for `double`.
    pub fn new(name: &str, width: u32) -> Option<Self> {
        let mut all = ([SPELLED_OUT, EXACT, INEXACT].into_iter()).flat_map(str::split_whitespace);
        all.find(|&own| own == name)
            .map(|name| Self { name, width })
    }

    /// The function with this symbol.
    pub fn of(symbol: &str) -> Option<Self> {
        Self::new(symbol, 64).or_else(|| Self::new(symbol.strip_suffix('f')?, 32))
    }

    /// Its linker symbol.
    pub fn symbol(self) -> String {
        format!("{}{}", self.name, if self.width == 32 { "f" } else { "" })
    }

    fn is_among(self, names: &str) -> bool {
        names.split_whitespace().any(|name| name == self.name)
    }

    /// Whose code Rust's call of it reaches, as far as a front end must know: the `fmin` and `fmax`
    /// of its runtime let any NaN lose.
    pub fn in_rust(self) -> Provider {
        match self.name {
            "fmin" | "fmax" => Provider::of(Provider::RUNTIME),
            _ => Provider::default(),
        }
    }

    /// Whether two libraries may give other results.
    pub fn is_inexact(self) -> bool {
        self.is_among(INEXACT)
    }

    /// Whether the C library's may set `errno`, which [`FunctionBuilder::math`] does not.
    pub fn sets_errno(self) -> bool {
        self.name == "sqrt" || !self.is_among(SPELLED_OUT)
    }

    /// Its parameters and its result.
    pub fn prototype(self) -> (Vec<Number>, Number) {
        let (float, int) = (Number::Float(self.width), Number::Integer(32));
        let parameters = match self.name {
            "atan2" | "copysign" | "fdim" | "fmax" | "fmin" | "fmod" | "hypot" | "nextafter"
            | "pow" | "remainder" => vec![float; 2],
            "fma" => vec![float; 3],
            "ldexp" | "scalbn" => vec![float, int],
            "scalbln" => vec![float, Number::Integer(64)],
            "jn" | "yn" => vec![int, float],
            _ => vec![float],
        };
        (parameters, if self.name == "ilogb" { int } else { float })
    }
}

impl FunctionBuilder {
    /// A pure function that is known only by its name.
    pub fn uninterpreted(
        &mut self,
        name: &str,
        operands: &[Operand],
        width: u32,
        provider: Provider,
    ) -> Operand {
        self.define(width, |to| Action::Uninterpreted {
            to,
            name: name.into(),
            operands: operands.to_vec(),
            provider,
        })
    }

    /// The function of operands that fit its prototype.
    pub fn math(&mut self, function: Math, operands: &[Operand], provider: Provider) -> Operand {
        let width = function.width;
        let magnitude = Operand::constant(mask(width - 1), width);
        let unknown = |this: &mut Self| {
            let (_, Number::Integer(width) | Number::Float(width)) = function.prototype();
            this.uninterpreted(&function.symbol(), operands, width, provider)
        };
        let op = match (function.name, operands) {
            ("sqrt", _) => Op::FloatSqrt,
            ("fma", _) => Op::FloatMulAdd,
            ("floor", _) => Op::FloatRound(Rounding::Down),
            ("ceil", _) => Op::FloatRound(Rounding::Up),
            ("trunc", _) => Op::FloatRound(Rounding::TowardZero),
            ("round", _) => Op::FloatRound(Rounding::NearestAway),
            ("rint" | "nearbyint" | "roundeven", _) => Op::FloatRound(Rounding::NearestEven),
            ("fabs", &[value]) => return self.compute(Op::And, &[value, magnitude]),
            ("copysign", &[value, signed]) => {
                let sign = Operand::constant(1 << (width - 1), width);
                let parts = [[value, magnitude], [signed, sign]];
                let parts = parts.map(|masked| self.compute(Op::And, &masked));
                return self.compute(Op::Or, &parts);
            }
            ("fmin" | "fmax", &[a, b]) => {
                return self.extremum(function.name == "fmin", [a, b], provider);
            }
            ("ldexp" | "scalbn" | "scalbln", &[value, exponent]) => {
                return self.scale(value, exponent, unknown);
            }
            _ => return unknown(self),
        };
        self.compute(op, operands)
    }

    /// `usual`, unless `condition` holds. `rare` is then on a path of its own, so that what it
    /// leaves unknown matters only where it can happen.
    fn unless(
        &mut self,
        usual: Operand,
        condition: Operand,
        rare: impl FnOnce(&mut Self) -> Operand,
    ) -> Operand {
        let result = self.register(self.width(usual));
        self.copy(result, usual);
        let (open, join) = (self.block(), self.block());
        self.branch(condition, open, join);
        self.switch_to(open);
        let value = rare(self);
        self.copy(result, value);
        self.jump(join);
        self.switch_to(join);
        result.into()
    }

    /// A NaN loses, except that a signalling one wins in the C library. Which of +0 and -0 wins
    /// is open.
    fn extremum(&mut self, minimum: bool, [a, b]: [Operand; 2], provider: Provider) -> Operand {
        let b_wins = self.compute(Op::FloatLess, &if minimum { [b, a] } else { [a, b] });
        let a_is_number = self.compute(Op::FloatEqual, &[a, a]);
        let a_is_nan = self.not(a_is_number);
        let usually = self.compute(Op::Or, &[b_wins, a_is_nan]);
        let [is_equal, is_same] = [Op::FloatEqual, Op::Equal].map(|op| self.compute(op, &[a, b]));
        let differs = self.not(is_same);
        let are_opposite_zeros = self.compute(Op::And, &[is_equal, differs]);
        let takes_b = self.unless(usually, are_opposite_zeros, |this| {
            let name = Provider::ZEROS[usize::from(!minimum)];
            this.uninterpreted(name, &[a, b], 1, provider)
        });
        let chosen = self.compute(Op::Select, &[takes_b, b, a]);
        if provider.owner.is_some() {
            return chosen;
        }
        let signals = [a, b].map(|operand| self.is_signalling(operand));
        let signals = self.compute(Op::Or, &signals);
        self.unless(chosen, signals, |this| this.compute(Op::FloatAdd, &[a, b]))
    }

    fn is_signalling(&mut self, value: Operand) -> Operand {
        let is_number = self.compute(Op::FloatEqual, &[value, value]);
        let is_quiet = self.extract(value, fraction_bits(self.width(value)) - 1, 1);
        let is_harmless = self.compute(Op::Or, &[is_number, is_quiet]);
        self.not(is_harmless)
    }

    /// `value` times a power of two, which is one product if that power is a normal float.
    fn scale(
        &mut self,
        value: Operand,
        exponent: Operand,
        otherwise: impl FnOnce(&mut Self) -> Operand,
    ) -> Operand {
        let (width, own) = (self.width(value), self.width(exponent));
        let bias = mask(width - fraction_bits(width) - 2);
        let above_least = self.compute(Op::Add, &[exponent, Operand::constant(bias - 1, own)]);
        let greatest = Operand::constant(2 * bias - 1, own);
        let is_beyond = self.compute(Op::UnsignedLess, &[greatest, above_least]);
        let field = self.compute(Op::Add, &[exponent, Operand::constant(bias, own)]);
        let field = self.resize(field, width, false);
        let shift = Operand::constant(fraction_bits(width).into(), width);
        let power = self.compute(Op::ShiftLeft, &[field, shift]);
        let product = self.compute(Op::FloatMul, &[value, power]);
        self.unless(product, is_beyond, otherwise)
    }
}

fn fraction_bits(width: u32) -> u32 {
    if width == 32 { 23 } else { 52 }
}
