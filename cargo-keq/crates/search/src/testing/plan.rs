//! From a recipe and a size to the nearest case that the preconditions allow.

use keq_claim::bind::has_pointers;
use keq_claim::inputs::{Case, Fill, Harness, Number};
use keq_claim::{Context, Role};
use keq_explore::World;
use keq_ir::mask;
use keq_solver::{Answer, Effort};
use keq_terms::{Model, Term};

use crate::testing::recipe::Recipe;

/// The length of a sequence that is not meant to be long. It divides no power of two.
const SHORT: u64 = 3;
/// A size may be exceeded by this much, to reach a multiple of a block's length.
const SLACK: u64 = 64;
/// A precondition may make another sequence this many times longer.
const MOST_EXPANSION: u64 = 8;

/// A linked structure is made, compared and dropped by recursion.
const LONGEST_CHAIN: u64 = 300;
/// Elements that point to memory of their own are looked up one by one.
const MOST_POINTERS: u64 = 1100;

pub(super) fn has_stubs(world: &World, harness: &Harness) -> bool {
    (harness.regions.iter()).any(|it| {
        world
            .stub_type(it.object, Role::Candidate.program())
            .is_some()
    })
}

/// Wishes granted so far, in the order in which they were made.
struct Wishes<'w, 'p> {
    world: &'w World<'p>,
    granted: Term,
    model: Model,
}

impl<'w, 'p> Wishes<'w, 'p> {
    fn new(world: &'w World<'p>, granted: Term) -> Option<Self> {
        match world.solve(&[granted], Effort::Brief) {
            Answer::Satisfiable(model) => Some(Self {
                world,
                granted,
                model,
            }),
            _ => None,
        }
    }

    fn wish_within(&mut self, term: Term, low: u128, high: u128) -> bool {
        let terms = self.world.terms;
        let constant = |value| terms.constant(value, terms.width(term));
        let wish = terms.less_or_equal(terms.sub(term, constant(low)), constant(high - low));
        let granted = Self::new(self.world, terms.and(self.granted, wish));
        granted.map(|granted| *self = granted).is_some()
    }

    fn value(&self, term: Term) -> u128 {
        self.model.value(self.world.terms, term)
    }

    /// Fixes the term at `size`, or else a little above it, or else as far up as it goes below.
    fn approach(&mut self, term: Term, size: u64) {
        let most = mask(self.world.terms.width(term));
        let [size, beyond] = [size, size + SLACK].map(|size| most.min(size.into()));
        if !self.wish_within(term, size, size) && !self.wish_within(term, size, beyond) {
            let (mut low, mut high) = (0, size);
            while high - low > 1 {
                let middle = low.midpoint(high);
                if self.wish_within(term, middle, size) {
                    low = self.value(term);
                } else {
                    high = middle;
                }
                high = high.max(low);
            }
        }
        self.wish_within(term, self.value(term), self.value(term));
    }
}

fn wishes_for_lengths<'w, 'p>(
    context: &'w Context<'p>,
    harness: &Harness,
    size: u64,
    (fill, only_long): (Option<&Fill>, Option<usize>),
) -> Option<Wishes<'w, 'p>> {
    let (world, terms) = (&context.world, context.world.terms);
    let mut lengths = Vec::from_iter(harness.open_lengths(world));
    let most = world.word((size + SLACK) * MOST_EXPANSION);
    let are_bounded = terms.all(lengths.iter().map(|length| terms.less(length.term, most)));
    let mut wishes = Wishes::new(world, terms.and(harness.assumed, are_bounded))?;
    if let Some(first) = only_long.and_then(|index| index.checked_rem(lengths.len())) {
        lengths.swap(0, first);
    }
    for (index, length) in lengths.iter().enumerate() {
        let is_long = index == 0 || only_long.is_none();
        let own = fill.and_then(|fill| fill.length(&length.name));
        let usual = if is_long { size } else { SHORT };
        wishes.approach(length.term, own.unwrap_or(usual));
    }
    Some(wishes)
}

/// The case in which every input is a constant.
pub(super) fn constant_case(
    context: &Context,
    case: &Case,
    harness: &Harness,
    size: u64,
    recipe: &Recipe,
) -> Option<Case> {
    let (world, terms) = (&context.world, context.world.terms);
    let mut long = (harness.regions.iter()).filter(|it| world.as_word(it.count).is_none());
    if size > MOST_POINTERS && long.any(|it| has_pointers(&it.element)) {
        return None;
    }
    let fill = recipe.fill_up_to(size);
    let mut wishes = wishes_for_lengths(context, harness, size, (Some(&fill), recipe.only_long))?;
    let constrained = terms.leaves(&[wishes.granted]);
    let mut case = case.filled_with(fill);
    if has_stubs(world, harness) {
        (case.chain, case.depth) = (Some((size <= LONGEST_CHAIN).then_some(size)?), 1);
    }
    for (&(scalar, reading), wish) in harness.scalars.iter().zip(recipe.scalars.iter().cycle()) {
        let width = terms.width(scalar);
        let largest = Number::Largest.bits(width, reading);
        let bits = match wish {
            Some(number) => number.bits(width, reading),
            None if u128::from(size) > largest => largest,
            None => Number::Exactly(size.into()).bits(width, reading),
        };
        if !constrained.contains(&scalar) {
            case.pin(scalar, bits);
        } else if !wishes.wish_within(scalar, bits, bits) {
            wishes.approach(
                scalar,
                u64::try_from(bits).map_or(size, |bits| bits.min(size)),
            );
        }
    }
    for leaf in constrained {
        case.pin(leaf, wishes.value(leaf));
    }
    for length in harness.open_lengths(world) {
        case = case.with_length(length, wishes.value(length.term) as u64);
    }
    Some(case)
}

/// The case in which the lengths are near `size`, and all else is open.
pub(super) fn sized_case(
    context: &Context,
    case: &Case,
    harness: &Harness,
    size: u64,
) -> Option<Case> {
    let wishes = wishes_for_lengths(context, harness, size, (None, None))?;
    let narrow =
        |case, length| context.narrow(&case, harness, length, wishes.value(length.term) as u64);
    Some(
        harness
            .open_lengths(&context.world)
            .fold(case.clone(), narrow),
    )
}
