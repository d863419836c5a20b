//! Makes the inputs of a model small.

use keq_budget::Budget;
use keq_terms::background::{Background, float_bits, float_value};
use keq_terms::bits::{length, mask, signed};
use keq_terms::model::{Model, Point};
use keq_terms::store::{Reading, Store, Term};
use num_bigint::{BigInt, BigUint};
use rustc_hash::FxHashSet;

/// Shrinking one input may free another, so all are visited this many times at most.
const PASSES: usize = 3;
/// Each number below this is tried.
const SMALL: u128 = 17;

/// The inputs that `leaves` read in `model`, with their values.
fn inputs(store: &Store, leaves: &[Term], model: &Model) -> Vec<(Point, u128)> {
    let mut seen = FxHashSet::default();
    let read = leaves
        .iter()
        .map(|&leaf| (model.point(store, leaf), model.evaluate(store, leaf)));
    read.filter(|(point, _)| seen.insert(point.clone()))
        .collect()
}

struct Shrinker<'a> {
    store: &'a Store,
    assertions: &'a [Term],
    model: Model,
    budget: Budget,
}

/// A model of `assertions` that is zero wherever it can be, and otherwise small.
pub(super) fn by_evaluation(
    store: &Store,
    assertions: &[Term],
    model: &Model,
    budget: Budget,
) -> Model {
    let leaves = store.leaves(assertions);
    let restricted =
        |model: &Model| Model::new(Background::Uniform(0)).with(inputs(store, &leaves, model));
    let mut shrinker = Shrinker {
        store,
        assertions,
        model: restricted(model),
        budget,
    };
    for _ in 0..PASSES {
        let before = inputs(store, &leaves, &shrinker.model);
        shrinker.clear(&before);
        for (point, value) in inputs(store, &leaves, &shrinker.model) {
            shrinker.reduce(&point, value);
        }
        if inputs(store, &leaves, &shrinker.model) == before {
            break;
        }
    }
    restricted(&shrinker.model)
}

impl Shrinker<'_> {
    fn accepts(&mut self, changes: impl IntoIterator<Item = (Point, u128)>) -> bool {
        if self.budget.is_spent() {
            return false;
        }
        let changed = self.model.with(changes);
        let accepted = changed.satisfies(self.store, self.assertions);
        if accepted {
            self.model = changed;
        }
        accepted
    }

    /// Zeroes as many of `inputs` as it can, by halves.
    fn clear(&mut self, inputs: &[(Point, u128)]) {
        if !self.accepts(inputs.iter().map(|(point, _)| (point.clone(), 0))) && inputs.len() > 1 {
            let (first, second) = inputs.split_at(inputs.len() / 2);
            self.clear(first);
            self.clear(second);
        }
    }

    fn reduce_integer(&mut self, point: &Point, handle: u128) {
        let (integers, budget) = (&self.store.integers, self.budget);
        let Some((sign, mut size)) = integers.value(handle).map(BigInt::into_parts) else {
            return;
        };
        let mut accepts = |value: BigInt| {
            (integers.handle(value)).is_some_and(|handle| self.accepts([(point.clone(), handle)]))
        };
        let mut smaller = (1..SMALL).take_while(|&small| size > small.into());
        if smaller.any(|small| accepts(small.into()) || accepts(-BigInt::from(small))) {
            return;
        }
        for bit in (0..size.bits()).rev().take_while(|_| !budget.is_spent()) {
            let step = BigUint::from(1u8) << bit;
            if size > step && accepts(BigInt::from_biguint(sign, &size - &step)) {
                size -= step;
            }
        }
    }

    fn reduce(&mut self, point: &Point, value: u128) {
        let symbol = self.store.symbol(point.0);
        let (width, reading) = (symbol.width, symbol.reading);
        let mut accepts = |bits: u128| self.accepts([(point.clone(), bits & mask(width))]);
        if value == 0 {
            return;
        }
        if reading == Reading::Integer {
            return self.reduce_integer(point, value);
        }
        if reading == Reading::Float {
            let float = float_value(value, width);
            let rounded = (0..8).filter_map(|digits| format!("{float:.digits$e}").parse().ok());
            let simpler = [1.0, -1.0, 0.5, -0.5, 2.0, f64::NAN]
                .into_iter()
                .chain(rounded);
            simpler
                .map(|float| float_bits(float, width))
                .any(|bits| bits == value || accepts(bits));
            return;
        }
        let is_negative = reading == Reading::Signed && signed(value, width) < 0;
        let with_sign = |size: u128| {
            if is_negative {
                size.wrapping_neg() & mask(width)
            } else {
                size
            }
        };
        let mut size = with_sign(value);
        if (1..size.min(SMALL)).any(|small| {
            accepts(small) || (reading == Reading::Signed && accepts(small.wrapping_neg()))
        }) {
            return;
        }
        // Subtracting falling powers of two finds the least value above a threshold, and clears
        // the bits that do not matter.
        for bit in (0..length(size)).rev() {
            if size > 1 << bit && accepts(with_sign(size - (1 << bit))) {
                size -= 1 << bit;
            }
        }
    }
}
