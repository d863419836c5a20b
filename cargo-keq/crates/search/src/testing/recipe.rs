//! Which inputs to try, and in what order.

use std::ops::Range;

use keq_claim::inputs::{Fill, Number, Phrases};

use crate::testing::words::Constants;

/// Each is past a size at which some narrow counter or sum gives out.
const LADDER: [u64; 7] = [20, 70, 300, 1100, 6000, 70_000, 140_000];
const MOST_CONSTANTS: usize = 10;
const RECIPES: usize = 96;
/// What setting up one trial costs, in elements.
const TRIAL_COST: u64 = 100;
/// A size that is tried for its exact value gets this many times fewer recipes.
const EXACT_SIZE_PENALTY: u64 = 4;
/// That is spared the sizes just past so many of the first constants.
const FIRST_CONSTANTS: usize = 3;
/// Trials of [`Phrases`] have this size at most, and follow each other at this cost.
pub(super) const PHRASES: (u64, u64) = (48, 12);

/// One input of each size.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Recipe {
    pub fill: Fill,
    /// For the scalars, over and over. `None` stands for the size.
    pub scalars: Vec<Option<Number>>,
    /// Set when one sequence alone has the size: its number, modulo how many there are.
    pub only_long: Option<usize>,
}

impl Recipe {
    fn new(fill: Fill, scalar: Option<Number>) -> Self {
        Self {
            fill,
            scalars: vec![scalar],
            only_long: None,
        }
    }

    /// The same number everywhere, so that a search for it matches every element.
    fn uniform(number: Number) -> Self {
        Self::new(Fill::uniform(number), Some(number))
    }

    pub fn random(numbers: &[Number], random: &mut fastrand::Rng) -> Self {
        let mut pick = || numbers[random.usize(..numbers.len())];
        let [first, second, third] = [pick(), pick(), pick()];
        let seed = random.u64(..);
        let fill = match random.u8(..9) {
            0 => Fill::uniform(first),
            1 => Fill::Cycle(vec![first, second]),
            2 => Fill::Needle(second, first),
            3 => Fill::Mixed(vec![first, second, third], seed),
            4 => Fill::Mixed(numbers.to_vec(), seed),
            5 => Fill::Rising,
            6 => Fill::Halves(first, second),
            _ => Fill::Random(seed),
        };
        let scalars = (0..5).map(|_| match random.u8(..6) {
            0 | 1 => None,
            2 => Some(first),
            3 => Some(Number::Random(random.u64(..))),
            4 => Some(Number::Exactly(random.i128(1..8))),
            _ => Some(numbers[random.usize(..numbers.len())]),
        });
        Self {
            fill,
            scalars: scalars.collect(),
            only_long: random.bool().then(|| random.usize(..12)),
        }
    }

    /// Short inputs of a few words, with scalars that are among those or could be indices.
    pub fn phrases(constants: &Constants, random: &mut fastrand::Rng) -> Self {
        let words = constants.vocabulary(random);
        let scalars = (0..5).map(|_| match random.u8(..8) {
            0 => Number::Largest,
            1..4 => Number::Exactly(words[random.usize(..words.len())][0]),
            _ => Number::Exactly(random.i128(0..6)),
        });
        Self {
            scalars: scalars.map(Some).collect(),
            fill: Fill::Phrases(Phrases {
                words,
                seed: random.u64(..),
                longest: u64::MAX,
                edited: Default::default(),
                is_sorted: random.u8(..8) == 0,
            }),
            only_long: None,
        }
    }

    /// Its fill, for sequences of at most this size.
    pub fn fill_up_to(&self, size: u64) -> Fill {
        let mut fill = self.fill.clone();
        if let Fill::Phrases(phrases) = &mut fill {
            phrases.longest = size;
        }
        fill
    }

    /// Recipes like it whose inputs are easier to read, the easiest first.
    pub fn simpler(&self, scalars: usize) -> Vec<Self> {
        let plain = [0, 1].map(Number::Exactly);
        let fills = plain.map(Fill::uniform).into_iter().chain([Fill::Rising]);
        let mut simpler: Vec<_> = fills
            .take_while(|fill| *fill != self.fill)
            .map(|fill| Self {
                fill,
                ..self.clone()
            })
            .collect();
        let spelled_out: Vec<_> = self.scalars.iter().copied().cycle().take(scalars).collect();
        for (index, &own) in spelled_out.iter().enumerate() {
            for number in plain.into_iter().take_while(|&plain| Some(plain) != own) {
                let mut scalars = spelled_out.clone();
                scalars[index] = Some(number);
                simpler.push(Self {
                    scalars,
                    ..self.clone()
                });
            }
        }
        simpler
    }
}

/// The likeliest first: extremes overflow sums, and a program's own constants steer its branches.
fn recipes(constants: &[i128], has_sequences: bool) -> Vec<Recipe> {
    let [zero, one] = [0, 1].map(Number::Exactly);
    let own = constants.iter().map(|&value| Number::Exactly(value));
    let mut recipes = vec![Recipe::new(Fill::Random(0), None)];
    if has_sequences {
        recipes.extend([
            Recipe::uniform(Number::Largest),
            Recipe::new(
                Fill::Needle(one, Number::Exactly(2)),
                Some(Number::Exactly(2)),
            ),
            Recipe::new(Fill::Needle(Number::Exactly(2), one), Some(one)),
            Recipe::new(Fill::uniform(one), None),
            Recipe::uniform(Number::Lowest),
            Recipe::new(Fill::Rising, None),
        ]);
        let mut uniform = own.map(Recipe::uniform);
        recipes.splice(4..4, uniform.by_ref().take(2));
        // What opens and closes, as brackets do.
        if let [first, second, ..] = constants[..] {
            let [low, high] = [first.min(second), first.max(second)].map(Number::Exactly);
            recipes.push(Recipe::new(Fill::Halves(low, high), None));
        }
        // Padding, and then the least that is none.
        let padded =
            |&it: &i128| Fill::Needle(Number::Exactly(it), Number::Exactly(it.wrapping_add(1)));
        recipes.extend((constants.iter().take(4)).map(|it| Recipe::new(padded(it), None)));
        recipes.extend(uniform);
        recipes
            .extend([Fill::uniform(zero), Fill::Falling].map(|fill| Recipe::new(fill, Some(one))));
    } else {
        for other in [one, Number::Largest, Number::Random(1)] {
            recipes.extend((0..3).map(|index| {
                let mut scalars = vec![Some(other); 3];
                scalars[index] = None;
                Recipe {
                    scalars,
                    ..Recipe::new(Fill::Random(0), None)
                }
            }));
        }
    }
    let (numbers, mut random) = (numbers(constants), fastrand::Rng::with_seed(0));
    recipes.resize_with(RECIPES, || Recipe::random(&numbers, &mut random));
    recipes
}

/// What random recipes are made of. The program's own constants count twice.
pub(super) fn numbers(constants: &[i128]) -> Vec<Number> {
    let constants = &constants[..constants.len().min(2 * MOST_CONSTANTS)];
    let beside = constants.iter().map(|value| value.wrapping_sub(1));
    let exact = (constants.iter().chain(constants).copied()).chain(beside);
    let exact = exact.chain([0, 1]).map(Number::Exactly);
    exact.chain([Number::Largest, Number::Lowest]).collect()
}

/// Each size of the ladder, as the value of every scalar.
pub(super) fn counts() -> [(u64, Recipe); LADDER.len()] {
    LADDER.map(|size| (size, Recipe::new(Fill::Random(0), None)))
}

/// Sizes with recipes, by rising cost within `wanted`: a cheap size gets many recipes.
pub(super) fn schedule(
    found: &Constants,
    hints: &[u128],
    has_sequences: bool,
    wanted: &Range<u64>,
) -> Vec<(u64, Recipe)> {
    let hints = hints.iter().take(MOST_CONSTANTS);
    let mut constants = Vec::from_iter(found.numbers.iter().take(MOST_CONSTANTS).copied());
    constants.extend(hints.map(|hint| hint.cast_signed()));
    let named = constants
        .iter()
        .filter_map(|&value| u64::try_from(value).ok());
    let mut exact: Vec<_> = named
        .chain([8, 16, 32, 64, 128, 256])
        .filter(|size| (5..LADDER[LADDER.len() - 1]).contains(size))
        .flat_map(|size| size - 1..=size + 1)
        .collect();
    exact.sort_unstable();
    exact.dedup();
    let sizes = LADDER.map(|size| (size, 1)).into_iter();
    let first = &constants[..constants.len().min(FIRST_CONSTANTS)];
    let sizes = sizes.chain(exact.into_iter().map(|size| {
        let is_likely = first.contains(&(i128::from(size) - 1));
        (size, if is_likely { 1 } else { EXACT_SIZE_PENALTY })
    }));
    let recipes = recipes(&constants, has_sequences);
    let mut trials = Vec::new();
    for (size, penalty) in sizes {
        let own = recipes.iter().take(RECIPES / penalty as usize);
        let costs = (1..).map(|rank| rank * penalty * (size + TRIAL_COST));
        let affordable = costs.zip(own).filter(|(cost, _)| wanted.contains(cost));
        trials.extend(affordable.map(|(cost, recipe)| (cost, size, recipe.clone())));
    }
    let (size, step) = PHRASES;
    let costs = (wanted.start..wanted.end.min(wanted.start + 2000 * step)).step_by(step as usize);
    let mut random = fastrand::Rng::with_seed(wanted.start);
    for cost in costs.filter(|_| has_sequences) {
        trials.push((cost, size, Recipe::phrases(found, &mut random)));
    }
    trials.sort_by_key(|&(cost, ..)| cost);
    let trials = trials.into_iter();
    trials.map(|(_, size, recipe)| (size, recipe)).collect()
}
