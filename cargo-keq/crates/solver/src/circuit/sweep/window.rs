//! The youngest gates under some wires, with whatever feeds them taken as free inputs.
//!
//! That only adds behaviours, so what cannot happen in a window cannot happen in the circuit.

use std::collections::BinaryHeap;

use keq_budget::{Cost, charge};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::circuit::{Circuit, Gate, Limits, Outcome, Wire};

/// The most inputs of a narrow window. An S-box has up to eight.
const NARROW: usize = 10;

pub(super) struct Window<'a> {
    circuit: &'a Circuit,
    wires: &'a [Wire],
    /// Youngest first.
    inside: Vec<usize>,
    /// What feeds it: the gates that it could take in, and the circuit's own inputs.
    edge: BinaryHeap<usize>,
    inputs: Vec<usize>,
    seen: FxHashSet<usize>,
}

impl<'a> Window<'a> {
    pub fn at(circuit: &'a Circuit, wires: &'a [Wire]) -> Self {
        let mut window = Self {
            circuit,
            wires,
            inside: Vec::new(),
            edge: BinaryHeap::new(),
            inputs: Vec::new(),
            seen: FxHashSet::default(),
        };
        window.reach(wires);
        window
    }

    pub fn len(&self) -> usize {
        self.inside.len()
    }

    fn reach(&mut self, wires: &[Wire]) {
        for gate in wires.iter().map(|wire| wire.gate()) {
            match self.circuit.gates[gate] {
                Gate::False => {}
                _ if !self.seen.insert(gate) => {}
                Gate::Input => self.inputs.push(gate),
                _ => self.edge.push(gate),
            }
        }
    }

    fn grow(&mut self) -> bool {
        let Some(gate) = self.edge.pop() else {
            return false;
        };
        charge(Cost::WINDOW, 1);
        self.inside.push(gate);
        self.reach(self.circuit.gates[gate].operands());
        true
    }

    pub fn grow_to(&mut self, size: usize) {
        while self.len() < size && self.grow() {}
    }

    /// Grows to the next place where few wires feed it, and they are about to become more. Says
    /// whether there is one within `limit` gates.
    pub fn grow_until_narrow(&mut self, limit: usize) -> bool {
        let mut has_narrowed = false;
        while self.len() < limit && self.inputs.len() <= NARROW {
            let width = self.edge.len() + self.inputs.len();
            if !self.grow() {
                return false;
            }
            let narrower = self.edge.len() + self.inputs.len();
            has_narrowed |= narrower <= width;
            let next = self.edge.peek().map(|&gate| self.circuit.gates[gate]);
            let is_new = |wire: &&Wire| !self.seen.contains(&wire.gate());
            let widens = |next: Gate| next.operands().iter().filter(is_new).count() > 1;
            if narrower <= NARROW && next.is_none_or(|next| has_narrowed && widens(next)) {
                return true;
            }
        }
        false
    }

    /// Whether the exclusive or of its wires can be set.
    pub fn decide(&self, limits: Limits) -> Outcome {
        charge(Cost::GATE, self.seen.len());
        let mut copy = Circuit::new();
        let mut images = FxHashMap::from_iter([(0, Wire::FALSE)]);
        images.reserve(self.seen.len());
        let feeding = self.edge.iter().chain(&self.inputs);
        images.extend(feeding.map(|&gate| (gate, copy.input())));
        let image = |images: &FxHashMap<usize, Wire>, wire: Wire| {
            images[&wire.gate()].inverted_if(wire.is_inverted())
        };
        for &gate in self.inside.iter().rev() {
            let copied = self.circuit.gates[gate].map(|wire| image(&images, wire));
            images.insert(gate, Circuit::push(&mut copy.gates, copied));
        }
        let mut sum = Wire::FALSE;
        for &wire in self.wires {
            sum = Circuit::push(&mut copy.gates, Gate::Xor([sum, image(&images, wire)]));
        }
        copy.glance(&copy.support(&[sum]), &[sum], limits)
    }
}
