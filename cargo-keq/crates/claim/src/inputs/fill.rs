//! Constant contents for sequences of any length.

use keq_ir::{mask, signed};
use keq_terms::Reading;

/// A number that has a meaning in every scalar type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Number {
    /// This one, wrapped to fit.
    Exactly(i128),
    Largest,
    /// For an unsigned type, the value with only the top bit set.
    Lowest,
    /// The one that this seed picks.
    Random(u64),
}

impl Number {
    pub fn bits(self, width: u32, reading: Reading) -> u128 {
        if reading == Reading::Integer {
            // A small integer is its own handle.
            return signed(self.bits(u64::BITS, Reading::Signed), u64::BITS).cast_unsigned();
        }
        let top = 1 << (width - 1);
        let float = |value: f64| match width {
            32 => (value as f32).to_bits().into(),
            _ => value.to_bits().into(),
        };
        let bits = match (self, reading) {
            (Self::Exactly(value), Reading::Float) => float(value as f64),
            (Self::Largest, Reading::Float) => float(f32::MAX.into()),
            (Self::Lowest, Reading::Float) => float(f32::MIN.into()),
            (Self::Random(seed), Reading::Float) => float(generator(seed).f64() * 200.0 - 100.0),
            (Self::Exactly(value), _) => value.cast_unsigned(),
            (Self::Largest, Reading::Signed) => top - 1,
            (Self::Largest, _) => u128::MAX,
            (Self::Lowest, _) => top,
            (Self::Random(seed), _) => generator(seed).u128(..),
        };
        bits & mask(width)
    }
}

fn generator(seed: u64) -> fastrand::Rng {
    fastrand::Rng::with_seed(seed)
}

/// Where an element stands.
#[derive(Clone, Copy)]
pub struct Position {
    pub index: u64,
    pub count: u64,
    /// How many sequences were made before its own.
    pub sequence: u64,
}

/// A rule that gives each element of each sequence.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Fill {
    /// These, over and over.
    Cycle(Vec<Number>),
    /// The first, but the second at the very end of the first sequence.
    Needle(Number, Number),
    /// 1, 2, 3, …
    Rising,
    /// …, 3, 2, 1.
    Falling,
    /// Any values, picked by this seed.
    Random(u64),
    /// Some of these, picked by the seed.
    Mixed(Vec<Number>, u64),
}

impl Fill {
    pub fn uniform(number: Number) -> Self {
        Self::Cycle(vec![number])
    }

    pub fn at(&self, position: Position) -> Number {
        let Position {
            index,
            count,
            sequence,
        } = position;
        let own = |seed: u64| seed ^ generator(index ^ sequence.rotate_right(16)).u64(..);
        match self {
            Self::Cycle(numbers) => numbers[index as usize % numbers.len()],
            Self::Needle(_, last) if sequence == 0 && index + 1 == count => *last,
            Self::Needle(rest, _) => *rest,
            Self::Rising => Number::Exactly((index + 1).into()),
            Self::Falling => Number::Exactly((count - index).into()),
            Self::Random(seed) => Number::Random(own(*seed)),
            Self::Mixed(numbers, seed) => numbers[generator(own(*seed)).usize(..numbers.len())],
        }
    }
}
