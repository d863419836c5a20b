//! The kinds of relation that are guessed.

use keq_explore::{Provenance, Value};
use keq_ir::{Op, POINTER_BITS, mask};
use keq_terms::Term;

use crate::Role;
use crate::induction::invariant::{Buffer, Position, Probe};
use crate::induction::search::learner::{Changing, Guess, Learner};

/// With more changing slots than this, only those that start equal are guessed to be related.
const MOST_SLOTS_FREELY_PAIRED: usize = 16;
/// With more slots than this that are no counters, no bounds are guessed for them.
const MOST_BOUNDED_DATA: usize = 8;
/// A range above this comes from a value's width, and says nothing about the loop.
const HIGHEST_RANGE: u128 = (1 << 31) - 1;
const MOST_CONSTANTS: usize = 12;
/// After this many rounds a bound that keeps rising is given up.
const ROUNDS_OF_NEW_RANGES: u32 = 8;

impl Learner<'_, '_> {
    /// Adds guesses about the slots from `known` on. Earlier equations make better definitions.
    pub(super) fn guess(&mut self, known: usize, arrival: &Position) {
        let terms = self.world().terms;
        let all: Vec<_> = self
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
                    self.resized(self.scope.counter, width, false),
                    terms.constant(step, width),
                );
                self.equate(changing.variable, terms.add(changing.first.bits, counted));
            }
        }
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
        if !new.is_empty() {
            self.guess_bounds(&bounded);
            self.guess_hinted();
            if self.plan.is_thorough && data <= MOST_BOUNDED_DATA {
                self.guess_constant_bounds(&bounded);
                self.guess_loaded(&bounded);
            }
        }
        if self.rounds <= ROUNDS_OF_NEW_RANGES {
            self.guess_ranges(&bounded, arrival);
        }
    }

    pub(super) fn add(&mut self, fact: Term, equation: Option<(Term, Term)>) {
        if self.world().terms.as_constant(fact).is_none() && self.tried.insert(fact) {
            self.guesses.push(Guess { fact, equation });
        }
    }

    fn equate(&mut self, variable: Term, term: Term) {
        self.add(
            self.world().terms.equal(variable, term),
            Some((variable, term)),
        );
    }

    pub(super) fn resized(&self, term: Term, width: u32, is_signed: bool) -> Term {
        let terms = self.world().terms;
        match is_signed {
            _ if width <= terms.width(term) => terms.extract(term, 0, width),
            true => terms.sign_extend(term, width),
            false => terms.zero_extend(term, width),
        }
    }

    fn guess_equal(&mut self, wide: &Changing, narrow: &Changing, is_free: bool) {
        let terms = self.world().terms;
        let (wide_width, narrow_width) = (terms.width(wide.variable), terms.width(narrow.variable));
        for is_signed in [false, true] {
            let [now, first] = [narrow.variable, narrow.first.bits]
                .map(|term| self.resized(term, wide_width, is_signed));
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
                    .map(|term| self.resized(term, width, is_signed));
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

    /// Values that stay as they are in the loop, and that a counter may run up to.
    fn limits(&self) -> Vec<Value> {
        let (world, terms) = (self.world(), self.world().terms);
        let mut limits: Vec<_> = self
            .harness
            .open_lengths(world)
            .map(|length| Value::number(length.term))
            .collect();
        for state in Role::BOTH.iter().filter_map(|&role| self.entry.state(role)) {
            limits.extend(
                state
                    .variables(world)
                    .into_iter()
                    .map(|variable| variable.value),
            );
        }
        for changing in &self.changing {
            if let Provenance::Object(id) = changing.first.provenance {
                let sizes = Role::BOTH
                    .into_iter()
                    .filter_map(|role| self.entry.object(world, role, id));
                limits.extend(sizes.map(|object| Value::pointer(id, object.size)));
            }
        }
        // What is the result of a long computation is data.
        limits.retain(|limit| {
            limit.uninitialised.is_none()
                && terms.width(limit.bits) > 1
                && terms.size_at_most(&[limit.bits], 40)
        });
        limits
    }

    fn guess_bounds(&mut self, bounded: &[&Changing]) {
        let (world, terms) = (self.world(), self.world().terms);
        let limits = self.limits();
        let counter = self.scope.counter;
        // A loop with a small constant count is unrolled, and a huge constant is a mask.
        let is_limit = |term| {
            terms
                .as_constant(term)
                .is_none_or(|value| (65..HIGHEST_RANGE).contains(&value))
        };
        for limit in limits
            .iter()
            .filter(|limit| limit.provenance == Provenance::None && is_limit(limit.bits))
        {
            self.guess_below(counter, limit.bits, false);
        }
        for changing in bounded {
            let (own, first) = (changing.variable, changing.first.bits);
            let width = terms.width(own);
            let is_rising = changing.step.map(|step| keq_ir::signed(step, width) > 0);
            let may_be_signed = changing.first.provenance == Provenance::None;
            // That a counter never wraps round: it has room for this many steps.
            if let Some(step) = changing
                .step
                .map(|step| keq_ir::signed(step, width))
                .filter(|step| step.unsigned_abs() > 1)
            {
                let sizes = limits.iter().filter(|limit| {
                    !may_be_signed && limit.provenance == changing.first.provenance
                });
                let rooms = if step < 0 {
                    vec![first]
                } else {
                    sizes.map(|size| terms.sub(size.bits, first)).collect()
                };
                for room in rooms {
                    self.guess_below(
                        counter,
                        terms.apply(
                            Op::UnsignedDiv,
                            &[room, terms.constant(step.unsigned_abs(), width)],
                        ),
                        false,
                    );
                }
            }
            let others = bounded.iter().map(|other| Value {
                bits: other.variable,
                ..other.first
            });
            let fixed = limits
                .iter()
                .copied()
                .filter(|limit| is_limit(limit.bits) || !may_be_signed);
            for limit in fixed
                .chain(others)
                .filter(|limit| limit.provenance == changing.first.provenance && limit.bits != own)
            {
                if is_rising == Some(false) {
                    self.guess_below(limit.bits, own, may_be_signed);
                }
                self.guess_below(own, limit.bits, may_be_signed);
            }
            self.add(terms.less_or_equal(own, first), None);
            self.add(terms.less_or_equal(first, own), None);
            self.add(terms.not(world.is_zero(own)), None);
            if may_be_signed && (width == 32 || self.plan.is_thorough) {
                let zero = terms.constant(0, width);
                for [low, high] in [
                    [zero, own],
                    [first, own],
                    [own, first],
                    [terms.not(zero), own],
                ] {
                    self.add(terms.not(terms.apply(Op::SignedLess, &[high, low])), None);
                }
            }
            if changing.step.is_none() {
                // A count of some of the iterations, or a pointer that moves in whole elements.
                self.guess_below(terms.sub(own, first), counter, false);
                self.guess_gentle_growth(changing);
                if let Provenance::Object(id) = changing.first.provenance {
                    let zeros = world.alignment(id).trailing_zeros();
                    (1..=zeros).for_each(|zeros| {
                        self.add(
                            world.is_zero(terms.extract(terms.sub(own, first), 0, zeros)),
                            None,
                        )
                    });
                }
            }
        }
    }

    /// That a wide sum of narrow values has not moved far enough to overflow.
    fn guess_gentle_growth(&mut self, sum: &Changing) {
        let terms = self.world().terms;
        let width = terms.width(sum.variable);
        let moved = terms.sub(sum.variable, sum.first.bits);
        let room = width.saturating_sub(terms.width(self.scope.counter));
        let reach = |bits: u32| {
            terms.mul(
                self.resized(self.scope.counter, width, false),
                terms.constant(1 << bits, width),
            )
        };
        let mut facts = Vec::new();
        for bits in [8, 16, 32]
            .into_iter()
            .filter(|&bits| bits <= room && sum.first.provenance == Provenance::None)
        {
            facts.push(terms.less_or_equal(moved, reach(bits)));
            facts.push(terms.less_or_equal(terms.add(moved, reach(bits - 1)), reach(bits)));
        }
        facts.into_iter().for_each(|fact| self.add(fact, None));
    }

    /// `low <= high` and `low < high`.
    fn guess_below(&mut self, low: Term, high: Term, may_be_signed: bool) {
        let terms = self.world().terms;
        let width = terms.width(low).max(terms.width(high));
        let is_signed_too = may_be_signed
            && terms.width(low) == terms.width(high)
            && (width == 32 || self.plan.is_thorough);
        let [low, high] = [low, high].map(|term| terms.zero_extend(term, width));
        for op in [Op::UnsignedLess]
            .into_iter()
            .chain(is_signed_too.then_some(Op::SignedLess))
        {
            self.add(terms.not(terms.apply(op, &[high, low])), None);
            self.add(terms.apply(op, &[low, high]), None);
        }
    }

    /// The bound that a new value has by its form, as a remainder does.
    fn guess_ranges(&mut self, bounded: &[&Changing], arrival: &Position) {
        let terms = self.world().terms;
        let data = bounded;
        for (changing, now) in data.iter().zip(
            arrival
                .values(self.world(), data.iter().map(|changing| changing.slot))
                .unwrap_or_default(),
        ) {
            let width = terms.width(now.bits);
            let highest = terms
                .range(now.bits)
                .1
                .max(terms.range(changing.first.bits).1);
            let is_counter = self.guesses.iter().any(|guess| {
                guess.equation.is_some_and(|(own, term)| {
                    own == changing.variable && terms.leaves(&[term]).contains(&self.scope.counter)
                })
            });
            if highest < mask(width).min(HIGHEST_RANGE) && !is_counter {
                self.add(
                    terms.less_or_equal(changing.variable, terms.constant(highest, width)),
                    None,
                );
            }
        }
    }

    fn guess_constant_bounds(&mut self, bounded: &[&Changing]) {
        let terms = self.world().terms;
        let mut constants: Vec<_> = Role::BOTH
            .iter()
            .filter_map(|&role| self.entry.state(role))
            .flat_map(|state| state.constants_in_loop())
            .collect();
        constants.sort_unstable();
        constants.dedup();
        constants.retain(|&constant| constant > 0);
        constants.truncate(MOST_CONSTANTS);
        // Values that are about to be squared or summed in a wider type.
        constants.extend([1 << 16, 1 << 32]);
        for changing in bounded
            .iter()
            .filter(|changing| changing.first.provenance == Provenance::None)
        {
            let width = terms.width(changing.variable);
            for &constant in constants
                .iter()
                .filter(|&&constant| constant <= mask(width))
            {
                self.guess_below(changing.variable, terms.constant(constant, width), false);
            }
        }
    }

    /// That a variable holds what is in a buffer at or beside a position, which the other side rereads.
    fn guess_loaded(&mut self, bounded: &[&Changing]) {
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
                changing.step.is_none() && changing.first.provenance == Provenance::None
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
                            self.resized(position.variable, POINTER_BITS, false),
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
                                    self.resized(variable, terms.width(holder.variable), is_signed),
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
