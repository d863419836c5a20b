//! Proofs that an exclusive or of wires is zero, by cancelling its terms.

use std::collections::BinaryHeap;

use keq_budget::{Cost, charge};

use super::{Signature, Sweeper};
use crate::circuit::{Gate, Wire};

/// The most gates that are replaced by their terms in one proof.
const MAX_EXPANDED: usize = 4000;
/// The most terms among which parts are sought. With many more, signatures would cancel by chance.
const MAX_TERMS: usize = 128;

/// An exclusive or of gates, in which those that occur twice cancel when they come to the top.
#[derive(Default)]
struct Sum {
    gates: BinaryHeap<usize>,
    constant: bool,
}

impl Sum {
    fn add(&mut self, wires: &[Wire]) {
        for wire in wires {
            self.constant ^= wire.is_inverted();
            self.gates
                .extend((!wire.is_constant()).then(|| wire.gate()));
        }
    }

    fn take_youngest(&mut self) -> Option<usize> {
        loop {
            let gate = self.gates.pop()?;
            if self.gates.peek() != Some(&gate) {
                return Some(gate);
            }
            self.gates.pop();
        }
    }
}

/// The values of an exclusive or of terms, and which terms those are.
#[derive(Clone, Copy)]
struct Row {
    values: Signature,
    terms: u128,
}

impl Sweeper {
    /// `wires` as an exclusive or of gates that are none themselves, youngest first, and a constant.
    /// `None` if there are more than `most`.
    fn terms(&mut self, wires: &[Wire], most: usize) -> Option<(Vec<usize>, bool)> {
        let (mut sum, mut terms, limit) = (Sum::default(), Vec::new(), self.visits + MAX_EXPANDED);
        sum.add(wires);
        while let Some(gate) = sum.take_youngest() {
            self.visits += 1;
            charge(Cost::WINDOW, 1);
            match &self.circuit.gates[gate] {
                _ if self.visits > limit => return None,
                Gate::Xor(operands) => sum.add(operands),
                _ if self.sums.contains_key(&gate) => sum.add(&self.sums[&gate]),
                _ if terms.len() == most => return None,
                _ => terms.push(gate),
            }
        }
        Some((terms, sum.constant))
    }

    /// Whether every term of the exclusive or of `wires` cancels.
    pub(super) fn cancels(&mut self, wires: &[Wire]) -> bool {
        matches!(self.terms(wires, 0), Some((_, false)))
    }

    /// Like [`Self::cancels`], after proving that groups of its terms cancel among themselves, such
    /// as those that come from each of several S-boxes. Elimination on the signatures finds them.
    pub(super) fn cancels_in_parts(&mut self, wires: &[Wire]) -> bool {
        let Some((mut terms, _)) = self.terms(wires, MAX_TERMS) else {
            return false;
        };
        terms.reverse();
        // Each term is inverted so that its first value is clear, and so constants drop out.
        let is_flipped = |gate: usize| self.signatures[gate][0] & 1 == 1;
        let normal = |&gate: &usize| Wire::of(gate).inverted_if(is_flipped(gate));
        let terms: Vec<_> = terms.iter().map(normal).collect();
        self.visits += terms.len() * terms.len() / 8;
        charge(Cost::WINDOW, terms.len() * terms.len() / 8);
        let mut basis = Vec::<(usize, u64, Row)>::new();
        for (position, &term) in terms.iter().enumerate() {
            let inversion = u64::from(term.is_inverted()).wrapping_neg();
            let mut row = Row {
                values: self.signatures[term.gate()].map(|lanes| lanes ^ inversion),
                terms: 1 << position,
            };
            for &(word, pivot, other) in &basis {
                if row.values[word] & pivot != 0 {
                    row.values = std::array::from_fn(|at| row.values[at] ^ other.values[at]);
                    row.terms ^= other.terms;
                }
            }
            if let Some(word) = row.values.iter().position(|&lanes| lanes != 0) {
                basis.push((word, 1 << row.values[word].trailing_zeros(), row));
                continue;
            }
            let members = (0..=position).filter(|at| row.terms >> at & 1 == 1);
            let mut group: Vec<_> = members.map(|at| terms[at]).collect();
            if self.vanishes_in_narrow_window(&group, self.narrow_window) {
                // The last is the term itself, of which this leaves the inversion.
                group.pop();
                group.push(Wire::constant(term.is_inverted()));
                self.sums.insert(term.gate(), group);
            } else if group.len() > 2 {
                return false;
            }
        }
        self.cancels(wires)
    }
}
