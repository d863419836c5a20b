//! Guesses that tie a loop's variables to what it reads: to the last round's elements, to the edges of
//! characters, and to what a summarised loop had come to at the same element.

use keq_claim::Role;
use keq_claim::bind::resize;
use keq_claim::inputs::Text;
use keq_claim::invariant::Position;
use keq_explore::{Provenance, Summarised, Value};
use keq_ir::{Op, POINTER_BITS, signed};
use keq_terms::Term;

use crate::induction::learner::{Changing, Learner};

const LARGEST_DELAYED: usize = 80;
const MOST_PLACES: usize = 4;

/// Where a summarised loop was when it read what this one is about to.
#[derive(PartialEq, Eq)]
struct Place {
    /// Its number of rounds, over this loop's variables and at this loop's entry.
    now: Term,
    first: Term,
    is_reversed: bool,
}

impl Learner<'_, '_> {
    /// That a variable is what the last round made of its elements alone. The arrival must be from an
    /// arbitrary round. Says whether there is any such.
    pub(super) fn guess_delayed(&mut self, arrival: &Position) -> bool {
        let (world, terms, counter) = (self.world(), self.world().terms, self.scope.counter);
        let (before, defined) = (self.guesses.len(), self.definitions());
        let variables = Vec::from_iter(self.changing.iter().map(|it| it.variable));
        for own in self.changing.clone().iter().filter(|it| !it.is_anything) {
            let Some(next) = arrival
                .values(world, [own.slot].into_iter())
                .map(|it| it[0].bits)
            else {
                continue;
            };
            let next = terms.decided(next, arrival.condition);
            let is_small = terms.size_at_most(&[next], LARGEST_DELAYED);
            let read = if is_small {
                terms.leaves(&[next])
            } else {
                Vec::new()
            };
            let is_element = |it: &Term| !terms.structure(*it).1.is_empty();
            let is_counted = |it: &(Term, Term)| {
                it.0 == own.variable && terms.leaves(&[it.1]).contains(&counter)
            };
            if read.contains(&counter)
                && read.iter().any(is_element)
                && !read.iter().any(|it| variables.contains(it))
                && !defined.iter().any(is_counted)
            {
                // In a whole word, the index of the round before is seen to be one less.
                let wide = resize(terms, counter, POINTER_BITS, false);
                let earlier = [wide, counter]
                    .map(|it| (it, terms.sub(it, terms.constant(1, terms.width(it)))));
                let last = terms.substitute(&[next], &earlier)[0];
                let is_alike = terms.substitute(&[last], &[(counter, self.counters()[0])])[0]
                    == own.first.bits;
                let is_first = terms.and(world.is_zero(counter), terms.truth(!is_alike));
                let value = terms.select(is_first, own.first.bits, last);
                self.equate(own.variable, value);
            }
        }
        self.guesses.len() > before
    }

    /// [`Self::guess_delayed`] needs a second arrival. Where a variable holds what was read and equals
    /// nothing, a guess that the second round breaks brings one.
    pub(super) fn ask_for_another_round(&mut self, arrival: &Position) {
        let (world, terms, defined) = (self.world(), self.world().terms, self.definitions());
        let is_free =
            |it: &&Changing| !it.is_anything && defined.iter().all(|other| other.0 != it.variable);
        let free = self.changing.iter().filter(is_free).map(|it| it.slot);
        let is_read = |it: &Value| {
            terms.size_at_most(&[it.bits], LARGEST_DELAYED)
                && (terms.leaves(&[it.bits]).iter()).any(|&it| !terms.structure(it).1.is_empty())
        };
        let values = arrival.values(world, free).unwrap_or_default();
        if self.moving().count() == 2 && values.iter().any(is_read) {
            let counter = self.scope.counter;
            let one = terms.constant(1, terms.width(counter));
            self.add(terms.less_or_equal(counter, one), None);
        }
    }

    /// That a position in a string is not within a character.
    pub(super) fn guess_boundaries(&mut self, all: &[&Changing]) {
        let (world, terms) = (self.world(), self.world().terms);
        let texts = self
            .harness
            .regions
            .iter()
            .filter(|it| matches!(it.text, Some(Text::Utf8 { .. })));
        for region in texts.filter(|it| world.as_word(it.count).is_none()) {
            let text = self
                .context
                .object(&self.harness.memory.candidate, region.object);
            for own in all
                .iter()
                .filter(|it| terms.width(it.variable) == POINTER_BITS)
            {
                let is_cursor = match own.first.provenance {
                    Provenance::None => own.step.is_none_or(|it| it > 1),
                    pointer => pointer == Provenance::Object(region.object),
                };
                if is_cursor {
                    let top = terms.extract(text.read(world, own.variable, 1).bits, 6, 2);
                    let is_tail = terms.equal(top, terms.constant(0b10, 2));
                    self.add(
                        terms.not(terms.and(terms.less(own.variable, region.count), is_tail)),
                        None,
                    );
                }
            }
        }
    }

    /// That the variables follow the values of the other side's summarised loops.
    pub(super) fn guess_folds(&mut self, all: &[&Changing], arrival: &Position) {
        let (world, terms) = (self.world(), self.world().terms);
        let is_inner = self.entry.head().is_some_and(|it| it.loops().len() > 1);
        let mut numbers = Vec::new();
        for own in all {
            numbers.extend(match own.first.provenance {
                Provenance::None => Some([own.variable, own.first.bits]),
                _ => self.pointee(own),
            });
        }
        for summarised in world.summarised_under(&[self.entry.condition]) {
            for Place {
                now,
                first,
                is_reversed,
            } in self.places(&summarised, all, arrival)
            {
                self.add(terms.less_or_equal(now, summarised.rounds), None);
                let second = terms.add(first, world.word(1));
                let [values, firsts, seconds] =
                    [now, first, second].map(|it| summarised.after(world, it));
                for (index, (&value, &start)) in values.iter().zip(&firsts).enumerate() {
                    let width = terms.width(value);
                    self.add(terms.equal(value, start), None);
                    if is_inner {
                        let once = terms.select(terms.equal(now, first), start, seconds[index]);
                        self.add(terms.equal(value, once), None);
                    }
                    for &[own, own_first] in numbers
                        .iter()
                        .filter(|it| terms.width(it[0]).min(width) > 1)
                    {
                        let [value, start] =
                            [value, start].map(|it| resize(terms, it, terms.width(own), false));
                        let moved = if is_reversed {
                            terms.sub(start, value)
                        } else {
                            terms.sub(value, start)
                        };
                        self.add(terms.equal(own, terms.add(own_first, moved)), None);
                    }
                    for &other in values[..index]
                        .iter()
                        .filter(|&&it| terms.width(it) == width && width > 1)
                    {
                        for op in [Op::UnsignedLess, Op::SignedLess] {
                            self.add(terms.not(terms.apply(op, &[value, other])), None);
                            self.add(terms.not(terms.apply(op, &[other, value])), None);
                        }
                    }
                }
            }
        }
    }

    /// The number that a pointer into a sequence leads to, now and at the entry, such as the least so far.
    fn pointee(&self, own: &Changing) -> Option<[Term; 2]> {
        let (world, Provenance::Object(id)) = (self.world(), own.first.provenance) else {
            return None;
        };
        let size =
            Some(self.harness.region(id)?.element.size).filter(|it| matches!(it, 1 | 2 | 4 | 8))?;
        let object = self.entry.object(world, own.slot.role(), id)?;
        let aligned = |offset| world.terms.and(offset, world.word(size.wrapping_neg()));
        Some([own.variable, own.first.bits].map(|it| object.read(world, aligned(it), size).bits))
    }

    fn places(&self, summarised: &Summarised, all: &[&Changing], arrival: &Position) -> Vec<Place> {
        let (world, terms) = (self.world(), self.world().terms);
        let values = arrival
            .values(world, all.iter().map(|it| it.slot))
            .unwrap_or_default();
        let seen = Vec::from_iter(values.iter().map(|it| it.bits).chain([arrival.condition]));
        let (older, mut reads) = (terms.leaves(&[self.entry.condition]), terms.leaves(&seen));
        reads.retain(|it| older.binary_search(it).is_err());
        let is_inner = |it: &Term| *it >= self.scope.counter && terms.structure(*it).1.is_empty();
        let inner = Vec::from_iter(reads.iter().copied().filter(is_inner));
        let has_pointer = all
            .iter()
            .any(|it| it.first.provenance != Provenance::None && it.step.is_some());
        let cursors = all
            .iter()
            .filter(|it| !has_pointer || it.first.provenance != Provenance::None);
        let mut places = Vec::new();
        for (moved, is_rising) in cursors
            .flat_map(|it| self.distances(it, inner.iter().any(|&it| it > self.scope.counter)))
        {
            for (first, step) in reads.iter().flat_map(|&it| summarised.rounds_at(world, it)) {
                let zeros = Vec::from_iter(
                    inner
                        .iter()
                        .map(|&it| (it, terms.constant(0, terms.width(it)))),
                );
                let is_reversed = is_rising != (step > 0);
                let first = terms.add(
                    terms.substitute(&[first], &zeros)[0],
                    world.word(is_reversed.into()),
                );
                let rounds = terms.apply(
                    Op::UnsignedDiv,
                    &[moved, world.word(step.unsigned_abs().into())],
                );
                let now = if is_reversed {
                    terms.sub(first, rounds)
                } else {
                    terms.add(first, rounds)
                };
                let place = Place {
                    now,
                    first,
                    is_reversed,
                };
                if !places.contains(&place) && terms.range(first).0 >> (POINTER_BITS - 1) == 0 {
                    places.push(place);
                }
            }
        }
        places.truncate(MOST_PLACES);
        places
    }

    /// By how many elements the variable may have moved the loop's reading, and whether upwards. With
    /// a loop within, it may count rows.
    fn distances(&self, own: &Changing, has_inner: bool) -> Vec<(Term, bool)> {
        let (world, terms) = (self.world(), self.world().terms);
        let rounds = resize(terms, self.scope.counter, POINTER_BITS, false);
        let step = own.step.map(|it| signed(it, terms.width(own.variable)));
        let size = match own.first.provenance {
            Provenance::Object(id) => self.harness.region(id).map(|it| it.element.size.max(1)),
            _ => None,
        };
        match (step, size) {
            (Some(..=-1), Some(1)) => vec![(terms.sub(own.first.bits, own.variable), false)],
            (_, Some(1)) => vec![(terms.sub(own.variable, own.first.bits), true)],
            (Some(step), Some(size)) if step.abs() > 0 => {
                vec![(
                    terms.mul(
                        rounds,
                        world.word((step.unsigned_abs() as u64).div_ceil(size)),
                    ),
                    step > 0,
                )]
            }
            (Some(step @ (1 | -1)), None) => {
                let states = Role::BOTH
                    .into_iter()
                    .filter_map(|it| self.entry.state(it).filter(|_| has_inner));
                let words = states.flat_map(|it| it.variables(world)).map(|it| it.value);
                let widths = words.filter(|it| {
                    it.is_plain()
                        && terms.width(it.bits) == POINTER_BITS
                        && terms.as_constant(it.bits).is_none()
                });
                let rows = widths.map(|it| terms.mul(rounds, it.bits));
                [rounds]
                    .into_iter()
                    .chain(rows)
                    .map(|it| (it, step > 0))
                    .collect()
            }
            _ => Vec::new(),
        }
    }
}
