//! How many iterations of one loop go with how many of the other.

use std::collections::BTreeSet;

use keq_claim::inputs::Region;
use keq_claim::invariant::Position;
use keq_claim::{Both, Role};
use keq_explore::{
    End, ObjectId, Origin, Path, Provenance, State, Summaries, Value, World, explore,
};
use keq_ir::{POINTER_BYTES, TypeKind};
use keq_terms::Term;

use crate::induction::advisor::Search;
use crate::induction::counter_for;

/// The most iterations of one side that go with one of the other.
const LARGEST_RATIO: u32 = 64;
/// In bytes.
const LARGEST_ITERATOR: u64 = 128;

/// How far one iteration gets, by two measures. Zero where that is not evident.
#[derive(Clone, Copy, Default)]
struct Pace {
    /// The input elements that it reads.
    reads: u32,
    /// The elements by which it moves its counters.
    step: u32,
    /// What such a counter points into.
    input: Option<ObjectId>,
}

impl Search<'_, '_> {
    /// At least one, the likeliest first.
    pub(super) fn ratios(&self, position: &Position) -> Vec<Both<u32>> {
        let paces = Both::from_fn(|role| self.pace(position, role).unwrap_or_default());
        let mut ratios = Vec::new();
        for pace in [
            paces.map(|pace| pace.reads),
            paces.map(|pace| pace.step),
            Both::twice(1),
        ] {
            let divides_both =
                |unit: &u32| pace.reference % unit == 0 && pace.candidate % unit == 0;
            let unit = (1..=pace.reference.min(pace.candidate))
                .rev()
                .find(divides_both);
            let ratio = unit.map(|unit| Both::new(pace.candidate / unit, pace.reference / unit));
            ratios.extend(ratio.filter(|ratio| {
                !ratios.contains(ratio) && ratio.reference.max(ratio.candidate) <= LARGEST_RATIO
            }));
        }
        // One side may read again what the other keeps in a variable.
        let reads_little = paces.reference.reads.max(paces.candidate.reads) < 4;
        // What it reads behind an element, or in a summarised loop, says nothing of its pace.
        let reads_more = !self.context.world.families().is_empty()
            || (Role::BOTH.iter()).any(|&role| self.limits[role].summaries != Summaries::None);
        let steps = paces.map(|pace| pace.step);
        let takes_characters = self.reads_text() && steps.reference.min(steps.candidate) == 0;
        if steps.is_same() && (reads_little || reads_more) || takes_characters {
            ratios.sort_by_key(|ratio| !ratio.is_same());
        }
        let is_likely = |it: &Both<u32>| it.reference.min(it.candidate) == 1;
        ratios.retain(|it| {
            is_likely(it) || !steps.is_same() && steps.reference.min(steps.candidate) > 0
        });
        ratios
    }

    /// A loop over elements whose size is no power of two gets a counter as narrow as their number,
    /// so that its offsets evidently do not wrap.
    pub(super) fn counter_width_at(&self, position: &Position) -> u32 {
        let (harness, terms) = (self.harness, self.context.world.terms);
        let narrowed = |index: usize| {
            let (ids, width) = (
                harness.objects_of(index),
                counter_for(terms, harness.regions[index].count),
            );
            let is_odd = |role| !self.stride(role, ids[role]).is_power_of_two();
            let walks = |role| {
                self.pace(position, role)
                    .is_some_and(|it| it.input == Some(ids[role]))
            };
            (harness.regions[index].length.is_some()
                && width < self.counter_width
                && Role::BOTH.into_iter().any(is_odd)
                && Role::BOTH.into_iter().any(walks))
            .then_some(width)
        };
        let narrowed = (0..harness.regions.len()).find_map(narrowed);
        (narrowed.or_else(|| self.width_of_tested_lengths(position))).unwrap_or(self.counter_width)
    }

    /// Enough bits to count to the lengths that a round tests, where others may be longer.
    fn width_of_tested_lengths(&self, position: &Position) -> Option<u32> {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let lengths = || self.harness.open_lengths(world);
        lengths().find(|it| counter_for(terms, it.term) < self.counter_width)?;
        let (known, mut tested) = (terms.conjuncts(position.condition), Vec::new());
        for (_, paths) in Role::BOTH
            .into_iter()
            .filter_map(|it| self.look_ahead(position, it))
        {
            let rounds = paths.iter().filter(|it| matches!(it.end, End::AtCut(_)));
            tested.extend(rounds.flat_map(|it| terms.conjuncts(it.condition)));
        }
        tested.retain(|it| known.binary_search(it).is_err());
        let tested = terms.leaves(&tested);
        let own = lengths().filter(|it| tested.contains(&it.key));
        own.map(|it| counter_for(terms, it.term)).max()
    }

    /// The side's state, and its paths from there to the next cuts.
    fn look_ahead(&self, position: &Position, role: Role) -> Option<(State, Vec<Path>)> {
        let mut state = position.state(role)?.clone();
        state.assume_only(&self.context.world, position.condition);
        let paths = explore(&self.context.world, state.clone(), &self.limits[role]).ok()?;
        Some((state, paths))
    }

    pub(super) fn has_inner_loop(&self, position: &Position, role: Role) -> bool {
        let ahead = (self.limits[role].cuts.len() > 1).then(|| self.look_ahead(position, role));
        ahead.flatten().is_some_and(|(state, paths)| {
            let depth = state.loops().len();
            (paths.iter())
                .any(|it| matches!(&it.end, End::AtCut(next) if next.loops().len() > depth))
        })
    }

    /// Whether the side reads no element on the way to its inner loop, where the other reads a few in a round.
    pub(super) fn leaves_reading_to_inner(&self, position: &Position, role: Role) -> bool {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let reads = |role| {
            let (state, paths) = self.look_ahead(position, role)?;
            let seen = |state: &State| {
                let values = state.variables(world).into_iter().map(|it| it.value.bits);
                terms.leaves(&Vec::from_iter(values.chain([state.condition()])))
            };
            let mut all = Vec::new();
            for path in &paths {
                if let End::AtCut(next) = &path.end {
                    all.extend(seen(next));
                }
            }
            let known = seen(&state);
            all.retain(|it| !known.contains(it) && !terms.structure(*it).1.is_empty());
            Some(all)
        };
        reads(role).is_some_and(|it| it.is_empty())
            && reads(role.other()).is_some_and(|it| !it.is_empty())
            && self.limits[role.other()].summaries == Summaries::None
    }

    /// Whether the side may make a whole round more of the loop that it is at.
    pub(super) fn comes_round(&self, position: &Position, role: Role) -> bool {
        self.look_ahead(position, role)
            .is_some_and(|(state, paths)| {
                (paths.iter()).any(
                    |it| matches!(&it.end, End::AtCut(next) if next.location() == state.location()),
                )
            })
    }

    /// What the reference needs for another round, whatever the elements are.
    pub(super) fn test_at_head(&self, position: &Position) -> Option<Term> {
        let terms = self.context.world.terms;
        let (_, paths) = self.look_ahead(position, Role::Reference)?;
        let rounds = paths.iter().filter(|it| matches!(it.end, End::AtCut(_)));
        let mut needs = rounds.map(|it| terms.conjuncts(it.condition));
        let Some(mut tests) = needs.next() else {
            return Some(terms.truth(false));
        };
        needs.for_each(|own| tests.retain(|it| own.contains(it)));
        let known = terms.conjuncts(position.condition);
        let is_element = |it: &Term| !terms.structure(*it).1.is_empty();
        let older = terms.leaves(&[position.condition]);
        let is_new = |it: &Term| is_element(it) && older.binary_search(it).is_err();
        tests.retain(|it| !known.contains(it) && !terms.leaves(&[*it]).iter().any(is_new));
        (!tests.is_empty()).then(|| terms.all(tests))
    }

    /// Whether the reference walks a sequence in uneven steps, which may take it past the end.
    pub(super) fn may_overshoot(&self, position: &Position) -> bool {
        let pace = self.pace(position, Role::Reference);
        pace.is_some_and(|it| it.step == 0 && it.reads > 0) && self.test_at_head(position).is_some()
    }

    /// The size of an input's elements on this side.
    fn stride(&self, role: Role, id: ObjectId) -> u64 {
        let mirror = self.harness.mirrors.iter().find(|it| it.object == id);
        let own = || Some(self.harness.region(id)?.element.size);
        (mirror.map(|it| it.elements.strides[role]).or_else(own)).unwrap_or(1)
    }

    fn pace(&self, position: &Position, role: Role) -> Option<Pace> {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let (state, paths) = self.look_ahead(position, role)?;
        let next = paths.iter().find_map(|path| match &path.end {
            End::AtCut(next) if next.location() == state.location() => Some(next),
            _ => None,
        })?;
        let variables = state
            .variables(world)
            .into_iter()
            .zip(next.variables(world));
        let variables = variables.map(|(before, after)| (before.value, after.value));
        let steps = variables
            .chain(changed_words(world, &state, next))
            .filter_map(|(before, after)| {
                let width = terms.width(before.bits);
                let step = terms
                    .as_constant(terms.sub(after.bits, before.bits))
                    .filter(|_| width >= 32 && before.uninitialised.is_none())?;
                let step = keq_ir::signed(step, width).unsigned_abs();
                let (input, unit) = match before.provenance {
                    Provenance::Object(id) if matches!(world.origin(id), Origin::Given { .. }) => {
                        (Some(id), self.stride(role, id).max(1))
                    }
                    _ => (None, 1),
                };
                // Pointers come first: a number that moves evenly may be data.
                Some((input.is_none(), step / u128::from(unit), input))
                    .filter(|&(_, step, _)| (1..=LARGEST_RATIO.into()).contains(&step))
            });
        let inputs = |state: &State| {
            let values = state
                .variables(world)
                .into_iter()
                .map(|variable| variable.value.bits);
            terms.leaves(&values.chain([state.condition()]).collect::<Vec<_>>())
        };
        let known = inputs(&state);
        let mut fresh = inputs(next);
        fresh.retain(|&leaf| !known.contains(&leaf) && !world.mentions_quantifiers(&[leaf]));
        // An element's fields count as one, and as one with the same element of another input.
        let index = |&leaf: &Term| terms.structure(leaf).1.pop().unwrap_or(leaf);
        let is_record = |it: &Region| {
            matches!(
                it.element.kind,
                TypeKind::Struct { .. } | TypeKind::Variants { .. }
            )
        };
        let reads = match self
            .harness
            .regions
            .iter()
            .any(|it| !it.is_single && is_record(it))
        {
            true => BTreeSet::from_iter(fresh.iter().map(index)).len(),
            false => fresh.len(),
        } as u32;
        let (_, step, input) = steps.min().unwrap_or_default();
        Some(Pace {
            reads: if input.is_some() { step as u32 } else { reads },
            step: step as u32,
            input,
        })
    }
}

/// The words of the iterators that are kept in memory, before and after a round.
pub(super) fn changed_words(world: &World, before: &State, after: &State) -> Vec<(Value, Value)> {
    let mut words = Vec::new();
    for (id, first) in before.memory.iter() {
        let size = world
            .as_word(first.size)
            .filter(|&it| it <= LARGEST_ITERATOR);
        if let (Origin::Slot { .. }, Some(size)) = (world.origin(id), size)
            && let Ok(Some(now)) = after.memory.get(world, id)
        {
            let word = |at| [first, &now].map(|it| it.contents.read_at(world, at, POINTER_BYTES));
            let all = (0..size / POINTER_BYTES).map(|it| word(it * POINTER_BYTES));
            words.extend(all.filter(|it| it[0] != it[1]).map(<(Value, Value)>::from));
        }
    }
    words
}
