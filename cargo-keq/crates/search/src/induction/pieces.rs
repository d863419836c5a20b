//! A flat loop against the inner one of two that cut a sequence into pieces, as `split` does. The flat
//! side has already counted the present piece, which the other does only at its end.

use keq_claim::bind::resize;
use keq_claim::{Both, Role};
use keq_explore::Provenance;
use keq_ir::{Op, POINTER_BITS};
use keq_terms::Term;

use crate::induction::learner::{Changing, Learner};

const MOST_STARTS: usize = 3;
const MOST_TOTALS: usize = 4;

impl Learner<'_, '_> {
    /// Guesses about the present piece, once the slots from `known` on are seen to change between pieces.
    pub(super) fn guess_pieces(&mut self, known: usize) {
        let (world, terms) = (self.world(), self.world().terms);
        let depths = Both::from_fn(|role| self.entry.state(role).map_or(0, |it| it.loops().len()));
        let nested = (Role::BOTH.into_iter()).find(|&role| depths[role] > depths[role.other()]);
        let is_due = self.moving().count() == 2 && (1..self.changing.len()).contains(&known);
        let Some(nested) = nested.filter(|_| is_due) else {
            return;
        };
        let is_number = |it: &&Changing| {
            !it.is_anything && !it.is_of_a_house() && it.first.provenance == Provenance::None
        };
        let numbers = Vec::from_iter(self.changing.iter().filter(is_number).cloned());
        let totals = |role| {
            let own = numbers.iter().filter(move |it| it.slot.role() == role);
            own.rev().take(MOST_TOTALS)
        };
        for length in self.piece_lengths(nested) {
            let is_begun = terms.not(world.is_zero(length));
            for own in &numbers {
                let width = terms.width(own.variable);
                for value in [length, is_begun, terms.not(is_begun)] {
                    self.equate(own.variable, resize(terms, value, width, false));
                }
            }
            for flat in totals(nested.other()) {
                let width = terms.width(flat.variable);
                for late in totals(nested).filter(|it| it.step.is_none()) {
                    let [late, length, begun] =
                        [late.variable, length, is_begun].map(|it| resize(terms, it, width, false));
                    let longest = terms.select(terms.less(late, length), length, late);
                    self.equate(flat.variable, terms.add(late, begun));
                    self.equate(flat.variable, longest);
                }
            }
        }
    }

    /// The elements between a cursor and each later slot that starts where it does.
    fn piece_lengths(&self, role: Role) -> Vec<Term> {
        let (world, terms) = (self.world(), self.world().terms);
        let is_position = |it: &&Changing| {
            it.slot.role() == role && !it.is_anything && terms.width(it.variable) == POINTER_BITS
        };
        let positions = Vec::from_iter(self.changing.iter().filter(is_position));
        let length = |(index, start): (usize, &&Changing)| {
            let first = start.first;
            let cursor = positions[..index].iter().find(|it| {
                it.first.provenance == first.provenance
                    && self.is_certain(&self.entry, terms.equal(it.first.bits, first.bits))
            })?;
            let size = match first.provenance {
                Provenance::Object(id) => self.harness.region(id)?.element.size.max(1),
                _ => 1,
            };
            let bytes = terms.sub(cursor.variable, start.variable);
            Some(terms.apply(Op::UnsignedDiv, &[bytes, world.word(size)]))
        };
        let starts = (positions.iter().enumerate()).filter(|it| it.1.step.is_none());
        starts.filter_map(length).take(MOST_STARTS).collect()
    }
}
