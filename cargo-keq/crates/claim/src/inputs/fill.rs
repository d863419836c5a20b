//! Constant contents for sequences of any length.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use keq_ir::{mask, signed};
use keq_terms::Reading;
use rustc_hash::FxBuildHasher;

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
    /// Its sequence's [`label`].
    pub label: u64,
    /// How many of its own numbers were made before the one in hand.
    pub field: u64,
}

/// A number for the sequence with this name, which is the same before and after its length is known.
pub fn label(name: &str) -> u64 {
    FxBuildHasher.hash_one(name)
}

/// Short sequences of a few words, each sequence with a length of its own.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Phrases {
    /// There is at least one.
    pub words: Vec<Vec<i128>>,
    pub seed: u64,
    /// They are cut off after so many elements.
    pub longest: u64,
    pub is_sorted: bool,
    /// Those that are not picked by the seed, by their labels.
    pub edited: BTreeMap<u64, Vec<i128>>,
}

impl Phrases {
    /// The one whose length has this name.
    pub fn edit(&mut self, length: &str) -> &mut Vec<i128> {
        let label = label(length.strip_suffix(".len()").unwrap_or(length));
        let phrase = self.phrase(label);
        self.edited.entry(label).or_insert(phrase)
    }

    fn phrase(&self, label: u64) -> Vec<i128> {
        let mut phrase = (self.edited.get(&label).cloned()).unwrap_or_else(|| self.picked(label));
        phrase.truncate(self.longest as usize);
        if self.is_sorted {
            phrase.sort_unstable();
        }
        phrase
    }

    fn picked(&self, label: u64) -> Vec<i128> {
        // A third of them are one and the same, so that a search finds what it looks for.
        let is_common = generator(!self.seed ^ label).u8(..3) == 0;
        let own = if is_common { 0 } else { label };
        let (mut random, mut phrase) = (generator(self.seed ^ own), Vec::new());
        // Some are a long run of one word, as of padding, with little beside it.
        let (count, run) = match random.u8(..3) {
            0 => (random.usize(1..=3), Some(random.usize(..3) / 2)),
            _ => (random.usize(..=6).min(random.usize(1..=8)), None),
        };
        for at in 0..count {
            let word = &self.words[random.usize(..self.words.len())];
            let times = run.filter(|&it| it == at).map(|_| random.usize(2..24));
            phrase.extend(word.repeat(times.unwrap_or(1)));
        }
        phrase
    }
}

/// A rule that gives each element of each sequence.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Fill {
    /// These, over and over.
    Cycle(Vec<Number>),
    /// The first, but the second at the very end of the first sequence.
    Needle(Number, Number),
    /// The first in the first half, and the second in the other.
    Halves(Number, Number),
    /// 1, 2, 3, …
    Rising,
    /// …, 3, 2, 1.
    Falling,
    /// Any values, picked by this seed.
    Random(u64),
    /// Some of these, picked by the seed.
    Mixed(Vec<Number>, u64),
    Phrases(Phrases),
}

impl Fill {
    pub fn uniform(number: Number) -> Self {
        Self::Cycle(vec![number])
    }

    /// The value that it asks for of the length with this name.
    pub fn length(&self, name: &str) -> Option<u64> {
        let Self::Phrases(phrases) = self else {
            return None;
        };
        Some(phrases.phrase(label(name.strip_suffix(".len()")?)).len() as u64)
    }

    pub fn at(&self, position: Position) -> Number {
        let Position {
            index,
            count,
            sequence,
            label,
            field,
        } = position;
        let place = index ^ sequence.rotate_right(16) ^ field.rotate_right(24);
        let own = |seed: u64| seed ^ generator(place).u64(..);
        match self {
            Self::Cycle(numbers) => numbers[index as usize % numbers.len()],
            Self::Needle(_, last) if sequence == 0 && index + 1 == count => *last,
            Self::Needle(rest, _) => *rest,
            Self::Halves(first, second) => *if index < count / 2 { first } else { second },
            Self::Rising => Number::Exactly((index + 1).into()),
            Self::Falling => Number::Exactly((count - index).into()),
            Self::Random(seed) => Number::Random(own(*seed)),
            Self::Mixed(numbers, seed) => numbers[generator(own(*seed)).usize(..numbers.len())],
            Self::Phrases(phrases) => {
                let phrase = phrases.phrase(label.wrapping_add(field));
                let at = (index as usize).checked_rem(phrase.len());
                Number::Exactly(at.map_or(0, |at| phrase[at]))
            }
        }
    }
}
