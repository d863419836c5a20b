//! The bounds that are guessed.

use keq_claim::Role;
use keq_claim::bind::resize;
use keq_claim::invariant::Position;
use keq_explore::{Provenance, Value};
use keq_ir::{Op, mask};
use keq_terms::Term;

use crate::induction::learner::{Changing, Learner, MOST_ALIGNED_BITS};

/// A range above this comes from a value's width, and says nothing about the loop.
const HIGHEST_RANGE: u128 = (1 << 31) - 1;
/// A value that may move further in one round is no position.
const LONGEST_STEP: u128 = 16;
const MOST_CONSTANTS: usize = 12;

impl Learner<'_, '_> {
    pub(super) fn guess_bounds(&mut self, bounded: &[&Changing]) {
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
            if !may_be_signed && (self.moving().count() == 1 || changing.step.is_none()) {
                self.guess_below(counter, terms.sub(own, first), false);
            }
            // On one path of several, a count looks like a counter.
            if changing.step.is_none_or(|it| it <= 2) {
                // A count of some of the iterations, or a pointer that moves in whole elements.
                self.guess_below(terms.sub(own, first), counter, false);
                // Or of some of the bytes that a pointer passes.
                let pointers = bounded
                    .iter()
                    .filter(|it| may_be_signed && it.first.provenance != Provenance::None);
                for pointer in pointers.filter(|it| {
                    width == terms.width(it.variable) && it.step.is_none_or(|it| it > 1)
                }) {
                    let passed = terms.sub(pointer.variable, pointer.first.bits);
                    self.add(terms.less_or_equal(terms.sub(own, first), passed), None);
                }
                self.guess_gentle_growth(changing);
            }
            if let Provenance::Object(id) = changing.first.provenance {
                let zeros = world.alignment(id).trailing_zeros().min(MOST_ALIGNED_BITS);
                (1..=zeros).for_each(|zeros| self.add(self.is_multiple(changing, zeros), None));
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

    /// That a wide sum of narrow values has not moved far enough to overflow.
    fn guess_gentle_growth(&mut self, sum: &Changing) {
        let terms = self.world().terms;
        let width = terms.width(sum.variable);
        let moved = terms.sub(sum.variable, sum.first.bits);
        let room = width.saturating_sub(terms.width(self.scope.counter));
        let reach = |bits: u32| {
            terms.mul(
                resize(terms, self.scope.counter, width, false),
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

    /// The bound that a new value has by its form, as a remainder does, or a position that moves by one or two.
    pub(super) fn guess_ranges(&mut self, bounded: &[&Changing], arrival: &Position) {
        let terms = self.world().terms;
        let values = arrival.values(self.world(), bounded.iter().map(|changing| changing.slot));
        for (changing, now) in bounded.iter().zip(values.unwrap_or_default()) {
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
            let first = changing.first.bits;
            let longest = terms.range(terms.sub(now.bits, first)).1;
            if self.rounds == 1 && changing.step.is_none() && (2..=LONGEST_STEP).contains(&longest)
            {
                let rounds = resize(terms, self.scope.counter, width, false);
                let reach = terms.mul(rounds, terms.constant(longest, width));
                let moved = terms.sub(changing.variable, first);
                if width >= terms.width(self.scope.counter) {
                    self.add(terms.less_or_equal(moved, reach), None);
                }
            }
            if highest < mask(width).min(HIGHEST_RANGE) && !is_counter {
                self.add(
                    terms.less_or_equal(changing.variable, terms.constant(highest, width)),
                    None,
                );
            }
        }
    }

    pub(super) fn guess_constant_bounds(&mut self, bounded: &[&Changing]) {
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
}
