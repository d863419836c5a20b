//! Values for all inputs at once, as a function of a seed: boundary, small and random ones.

use fastrand::Rng;

use crate::bits::{mask, sign_bit, signed};
use crate::model::Point;
use crate::store::{Reading, Store};

/// Floats at which rounding, comparison and conversion change their behaviour.
const SPECIAL_FLOATS: [f64; 14] = [
    0.0,
    1.0,
    0.5,
    1.5,
    2.5,
    0.1,
    255.5,
    16_777_217.0,
    2_147_483_648.0,
    1e19,
    1e-40,
    f64::MAX,
    f64::INFINITY,
    f64::NAN,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Background {
    /// Every input has the low bits of this.
    Uniform(i8),
    /// Every bit is random.
    Random(u64),
    /// Variables are small and functions random, like a short buffer with any contents.
    Small(u64),
    /// Each input is small, near a boundary or random.
    Mixed(u64),
}

impl Background {
    /// The `index`th of an endless sequence that starts with the plainest.
    pub fn nth(index: u64) -> Self {
        match (index, index % 4) {
            (0, _) => Self::Uniform(0),
            (4, _) => Self::Uniform(1),
            (5, _) => Self::Uniform(-1),
            (_, 1) => Self::Random(index),
            (_, 2) => Self::Small(index),
            _ => Self::Mixed(index),
        }
    }

    pub fn input(self, store: &Store, (function, arguments): &Point) -> u128 {
        let symbol = store.symbol(*function);
        let rng = |seed: u64| {
            let parts = arguments
                .iter()
                .map(|&argument| argument as u64)
                .chain([function.0.into()]);
            parts.fold(Rng::with_seed(seed), |mut rng, part| {
                Rng::with_seed(rng.u64(..) ^ part)
            })
        };
        let bits = match self {
            Self::Uniform(value) => i128::from(value).cast_unsigned(),
            Self::Small(seed) if arguments.is_empty() && symbol.reading != Reading::Float => {
                let mut rng = rng(seed);
                let length = rng.u32(2..=6);
                rng.u128(..) & mask(length)
            }
            Self::Random(seed) => rng(seed).u128(..),
            Self::Small(seed) if !arguments.is_empty() => rng(seed).u128(..),
            Self::Small(seed) | Self::Mixed(seed) => match symbol.reading {
                Reading::Float => interesting_float(&mut rng(seed), symbol.width),
                _ => interesting_integer(&mut rng(seed), symbol.width),
            },
        };
        match symbol.reading {
            // Not every bit pattern is a handle, but every small integer is its own.
            Reading::Integer => signed(bits, u64::BITS).cast_unsigned(),
            _ => bits & mask(symbol.width),
        }
    }
}

pub fn interesting_integer(rng: &mut Rng, width: u32) -> u128 {
    let nearby = rng.i128(-2..=1).cast_unsigned();
    let bits = match rng.u8(..8) {
        0 => rng.u128(..3),
        1 => rng.u128(..40),
        2 => rng.u128(1..4).wrapping_neg(),
        3 => sign_bit(width).wrapping_add(nearby),
        4 => (1u128 << rng.u32(..width)).wrapping_add(nearby),
        5 => rng.u128(..) & mask(rng.u32(1..=width)),
        6 => rng.u128(..) | !mask(rng.u32(1..=width)),
        _ => rng.u128(..),
    };
    bits & mask(width)
}

fn interesting_float(rng: &mut Rng, width: u32) -> u128 {
    let magnitude = match rng.u8(..4) {
        0 | 1 => SPECIAL_FLOATS[rng.usize(..SPECIAL_FLOATS.len())],
        2 => f64::from(rng.u8(..)) / 4.0,
        _ => rng.f64() * 10f64.powi(rng.i32(-2..8)),
    };
    float_bits(if rng.bool() { magnitude } else { -magnitude }, width)
}

/// The bits of the float of this width that is nearest to `value`.
pub fn float_bits(value: f64, width: u32) -> u128 {
    if width == 32 {
        (value as f32).to_bits().into()
    } else {
        value.to_bits().into()
    }
}

/// The float of this width that has these bits.
pub fn float_value(bits: u128, width: u32) -> f64 {
    if width == 32 {
        f32::from_bits(bits as u32).into()
    } else {
        f64::from_bits(bits as u64)
    }
}
