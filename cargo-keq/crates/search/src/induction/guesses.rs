//! Which guesses are made about the slots that change, and the equations among them.

use keq_claim::Role;
use keq_claim::bind::resize;
use keq_claim::invariant::{Buffer, Position, Probe};
use keq_explore::Provenance;
use keq_ir::{Op, POINTER_BITS};
use keq_terms::Term;

use crate::induction::learner::{Changing, Guess, Learner};

/// With more changing slots than this, only those that start equal are guessed to be related.
const MOST_SLOTS_FREELY_PAIRED: usize = 16;
/// With more slots than this that are no counters, no bounds are guessed for them.
const MOST_BOUNDED_DATA: usize = 8;
const LARGEST_CHUNK: u64 = 1 << 16;
/// After this many rounds a bound that keeps rising is given up.
const ROUNDS_OF_NEW_RANGES: u32 = 8;

impl Learner<'_, '_> {
    /// Adds guesses about the slots from `known` on. Earlier equations make better definitions.
    pub(super) fn guess(&mut self, known: usize, arrival: &Position) {
        let terms = self.world().terms;
        let mut all: Vec<_> = self
            .changing
            .iter()
            .cloned()
            .enumerate()
            .filter(|(_, changing)| !changing.is_anything)
            .collect();
        let new: Vec<_> = all
            .iter()
            .filter(|&&(index, _)| index >= known)
            .map(|(_, changing)| changing)
            .collect();
        for changing in &new {
            self.equate(changing.variable, changing.first.bits);
            if let Some(step) = changing.step {
                let width = terms.width(changing.variable);
                let counted = terms.mul(
                    resize(terms, self.scope.counter, width, false),
                    terms.constant(step, width),
                );
                let moved = terms.add(changing.first.bits, counted);
                self.equate(changing.variable, moved);
                self.guess_last_chunk(changing, moved);
            }
        }
        let has_new = !new.is_empty();
        if has_new {
            self.guess_houses(&Vec::from_iter(all.iter().map(|it| it.1.clone())));
        }
        let is_root = |slot| self.houses.iter().any(|it| it.pointers[0] == slot);
        all.retain(|(_, it)| !it.is_of_a_house() && !is_root(it.slot));
        let mut pairs = Vec::new();
        for (position, (first_index, first)) in all.iter().enumerate() {
            for (second_index, second) in &all[..position] {
                if known <= *first_index.max(second_index) {
                    let is_wider = terms.width(first.variable) >= terms.width(second.variable);
                    pairs.push(if is_wider {
                        (first, second)
                    } else {
                        (second, first)
                    });
                }
            }
        }
        pairs.iter().for_each(|(wide, narrow)| {
            self.guess_equal(wide, narrow, all.len() <= MOST_SLOTS_FREELY_PAIRED)
        });
        if all.len() <= MOST_SLOTS_FREELY_PAIRED {
            pairs
                .iter()
                .for_each(|(wide, narrow)| self.guess_affine(wide, narrow));
        }
        let data = all
            .iter()
            .filter(|(_, changing)| changing.step.is_none())
            .count();
        let bounded: Vec<_> = all
            .iter()
            .map(|(_, changing)| changing)
            .filter(|changing| changing.step.is_some() || data <= MOST_BOUNDED_DATA)
            .collect();
        if has_new {
            self.guess_bounds(&bounded);
            self.guess_hinted();
            self.guess_boundaries(&bounded);
            if self.moving().count() == 1 {
                self.guess_folds(&bounded, arrival);
            }
            if self.plan.is_thorough && data <= MOST_BOUNDED_DATA {
                self.guess_constant_bounds(&bounded);
            }
            if data <= MOST_BOUNDED_DATA {
                self.guess_loaded(&bounded);
            }
        }
        if self.rounds <= ROUNDS_OF_NEW_RANGES {
            self.guess_ranges(&bounded, arrival);
        }
    }

    /// That a length which falls by whole chunks is `moved`, until a shorter one leaves nothing.
    fn guess_last_chunk(&mut self, left: &Changing, moved: Term) {
        let (world, terms, first) = (self.world(), self.world().terms, left.first.bits);
        let size = left
            .step
            .and_then(|it| u64::try_from(it).ok())
            .map(u64::wrapping_neg);
        let is_length = left.first.is_plain() && terms.width(first) == POINTER_BITS;
        if let Some(size) = size.filter(|it| is_length && (2..=LARGEST_CHUNK).contains(it)) {
            let rounds = resize(terms, self.scope.counter, POINTER_BITS, false);
            let chunks = |bytes| terms.apply(Op::UnsignedDiv, &[bytes, world.word(size)]);
            let is_whole = terms.less_or_equal(rounds, chunks(first));
            self.equate(left.variable, terms.select(is_whole, moved, world.word(0)));
            self.add(
                terms.less_or_equal(rounds, chunks(terms.add(first, world.word(size - 1)))),
                None,
            );
        }
    }

    pub(super) fn add(&mut self, fact: Term, equation: Option<(Term, Term)>) {
        if self.world().terms.as_constant(fact).is_none() && self.tried.insert(fact) {
            self.guesses.push(Guess { fact, equation });
        }
    }

    pub(super) fn equate(&mut self, variable: Term, term: Term) {
        self.add(
            self.world().terms.equal(variable, term),
            Some((variable, term)),
        );
    }

    fn guess_equal(&mut self, wide: &Changing, narrow: &Changing, is_free: bool) {
        let terms = self.world().terms;
        let (wide_width, narrow_width) = (terms.width(wide.variable), terms.width(narrow.variable));
        for is_signed in [false, true] {
            let [now, first] = [narrow.variable, narrow.first.bits]
                .map(|term| resize(terms, term, wide_width, is_signed));
            if is_free || first == wide.first.bits {
                self.equate(wide.variable, now);
            }
            if terms.not(first) == wide.first.bits {
                self.equate(wide.variable, terms.not(now));
            }
        }
        if is_free || terms.extract(wide.first.bits, 0, narrow_width) == narrow.first.bits {
            self.equate(
                narrow.variable,
                terms.extract(wide.variable, 0, narrow_width),
            );
        }
    }

    /// `x - x₀ == scale * (y - y₀)`, as between an index and a pointer that move by the data.
    fn guess_affine(&mut self, wide: &Changing, narrow: &Changing) {
        let terms = self.world().terms;
        let (wide, narrow) = if narrow.first.provenance != Provenance::None
            && wide.first.provenance == Provenance::None
        {
            (narrow, wide)
        } else {
            (wide, narrow)
        };
        let width = terms.width(wide.variable);
        let mut scales = vec![1];
        if let Provenance::Object(id) = wide.first.provenance {
            let region = self.harness.region(id);
            scales.extend(region.map_or(vec![2, 4, 8], |region| {
                vec![region.element.size.into(), region.element.align.into()]
            }));
        }
        for scale in scales
            .into_iter()
            .flat_map(|scale: u128| [scale, scale.wrapping_neg()])
        {
            for is_signed in [false, true] {
                let [now, first] = [narrow.variable, narrow.first.bits]
                    .map(|term| resize(terms, term, width, is_signed));
                self.equate(
                    wide.variable,
                    terms.add(
                        wide.first.bits,
                        terms.mul(terms.sub(now, first), terms.constant(scale, width)),
                    ),
                );
            }
        }
    }

    /// That a variable holds what is in a buffer at or beside a position, which the other side rereads.
    fn guess_loaded(&mut self, bounded: &[&Changing]) {
        let is_thorough = self.plan.is_thorough;
        let (world, terms) = (self.world(), self.world().terms);
        for region in self
            .harness
            .regions
            .iter()
            .filter(|region| !region.is_single && matches!(region.element.size, 1 | 2 | 4 | 8))
        {
            let (object, size) = (region.object, region.element.size);
            let is_described = |buffer: &Buffer| matches!(buffer, Buffer::Forgotten { object: own, .. } if *own == object);
            let data = bounded.iter().filter(|changing| {
                changing.step.is_none()
                    && changing.first.provenance == Provenance::None
                    && (is_thorough
                        || terms.callee(changing.first.bits).is_some()
                            && !terms.structure(changing.first.bits).1.is_empty())
            });
            for holder in
                data.filter(|changing| u64::from(terms.width(changing.variable)) >= size * 8)
            {
                for position in bounded
                    .iter()
                    .filter(|changing| changing.variable != holder.variable)
                {
                    let offset = match position.first.provenance {
                        Provenance::Object(id) if id == object => position.variable,
                        Provenance::None if terms.width(position.variable) >= 32 => terms.mul(
                            resize(terms, position.variable, POINTER_BITS, false),
                            world.word(size),
                        ),
                        _ => continue,
                    };
                    for offset in [offset, terms.sub(offset, world.word(size))]
                        .into_iter()
                        .filter(|_| !self.buffers.iter().any(is_described))
                        .collect::<Vec<_>>()
                    {
                        let variable =
                            self.scope
                                .variable(world, (object, offset), size as u32 * 8);
                        let probe = Probe {
                            variable,
                            role: Role::Candidate,
                            object,
                            offset,
                        };
                        if !self.probes.contains(&probe) {
                            self.probes.push(probe);
                        }
                        for is_signed in [false, true] {
                            self.add(
                                terms.equal(
                                    holder.variable,
                                    resize(
                                        terms,
                                        variable,
                                        terms.width(holder.variable),
                                        is_signed,
                                    ),
                                ),
                                None,
                            );
                        }
                    }
                }
            }
        }
    }
}
