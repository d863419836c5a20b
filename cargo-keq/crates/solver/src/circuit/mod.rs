//! Terms as Boolean circuits, and the ways to decide one.

mod blast;
mod decide;
mod diagram;
mod exhaust;
mod sat;
mod sweep;
mod tables;
#[cfg(test)]
mod tests;
mod words;

use std::collections::BTreeMap;
use std::ops::Not;

use keq_budget::{Cost, charge};
use rustc_hash::FxHashMap;

pub(crate) use self::blast::{Blasted, Region, blast};
use self::decide::Outcome;
pub(crate) use self::decide::{Limits, MAX_GATES, Sweeping};
pub(crate) use self::sat::Meter;

/// How many gates one search for cancelling exclusive ors may visit.
const CANCEL_LIMIT: usize = 1 << 20;

/// A gate's output or its complement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Wire(u32);

impl Wire {
    const FALSE: Self = Self(0);
    const TRUE: Self = Self(1);

    fn constant(value: bool) -> Self {
        Self(value.into())
    }

    fn of(gate: usize) -> Self {
        Self(u32::try_from(2 * gate).expect("circuits are kept far smaller"))
    }

    /// What stands for it, given what stands for each gate.
    fn mapped(self, images: &[Self]) -> Self {
        images[self.gate()].inverted_if(self.is_inverted())
    }

    fn gate(self) -> usize {
        (self.0 >> 1) as usize
    }

    fn is_inverted(self) -> bool {
        self.0 & 1 == 1
    }

    fn is_constant(self) -> bool {
        self.gate() == 0
    }

    fn inverted_if(self, invert: bool) -> Self {
        Self(self.0 ^ u32::from(invert))
    }

    fn plain(self) -> Self {
        Self(self.0 & !1)
    }
}

impl Not for Wire {
    type Output = Self;

    fn not(self) -> Self {
        self.inverted_if(true)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Gate {
    False,
    Input,
    And([Wire; 2]),
    Xor([Wire; 2]),
    /// The second if the first is set, else the third.
    Choose([Wire; 3]),
    Majority([Wire; 3]),
}

impl Gate {
    fn operands(&self) -> &[Wire] {
        match self {
            Self::False | Self::Input => &[],
            Self::And(wires) | Self::Xor(wires) => wires,
            Self::Choose(wires) | Self::Majority(wires) => wires,
        }
    }

    fn map(self, image: impl FnMut(Wire) -> Wire) -> Self {
        match self {
            Self::False | Self::Input => self,
            Self::And(wires) => Self::And(wires.map(image)),
            Self::Xor(wires) => Self::Xor(wires.map(image)),
            Self::Choose(wires) => Self::Choose(wires.map(image)),
            Self::Majority(wires) => Self::Majority(wires.map(image)),
        }
    }

    fn mapped(self, images: &[Wire]) -> Self {
        self.map(|wire| wire.mapped(images))
    }

    /// Its values on many inputs at once, given those of older gates. An input is left clear.
    #[inline(always)]
    fn evaluate<'a, const N: usize>(self, values: impl Fn(usize) -> &'a [u64; N]) -> [u64; N] {
        match self {
            Self::False | Self::Input => [0; N],
            Self::And(wires) => combine(values, wires, |[a, b]| a & b),
            Self::Xor(wires) => combine(values, wires, |[a, b]| a ^ b),
            Self::Choose(wires) => combine(values, wires, |[c, a, b]| b ^ (c & (a ^ b))),
            Self::Majority(wires) => combine(values, wires, |[a, b, c]| (a & b) | (c & (a | b))),
        }
    }
}

#[inline(always)]
fn combine<'a, const N: usize, const OPERANDS: usize>(
    values: impl Fn(usize) -> &'a [u64; N],
    wires: [Wire; OPERANDS],
    function: impl Fn([u64; OPERANDS]) -> u64,
) -> [u64; N] {
    let inversion = |wire: Wire| u64::from(wire.is_inverted()).wrapping_neg();
    let sources = wires.map(|wire| (values(wire.gate()), inversion(wire)));
    std::array::from_fn(|word| function(sources.map(|(block, inversion)| block[word] ^ inversion)))
}

/// Hash-consed gates, operands first.
struct Circuit {
    gates: Vec<Gate>,
    known: FxHashMap<Gate, Wire>,
}

impl Circuit {
    fn new() -> Self {
        Self {
            gates: vec![Gate::False],
            known: FxHashMap::default(),
        }
    }

    fn push(gates: &mut Vec<Gate>, gate: Gate) -> Wire {
        gates.push(gate);
        Wire::of(gates.len() - 1)
    }

    fn input(&mut self) -> Wire {
        Self::push(&mut self.gates, Gate::Input)
    }

    fn gate(&mut self, gate: Gate) -> Wire {
        charge(Cost::GATE, 1);
        *self
            .known
            .entry(gate)
            .or_insert_with(|| Self::push(&mut self.gates, gate))
    }

    /// A wire that computes `gate`, simplified.
    fn build(&mut self, gate: Gate) -> Wire {
        match gate {
            Gate::False => Wire::FALSE,
            Gate::Input => self.input(),
            Gate::And([a, b]) => self.and(a, b),
            Gate::Xor([a, b]) => self.xor(a, b),
            Gate::Choose([condition, a, b]) => self.choose(condition, a, b),
            Gate::Majority(wires) => self.majority(wires),
        }
    }

    fn and(&mut self, a: Wire, b: Wire) -> Wire {
        match (a.min(b), a.max(b)) {
            (a, b) if a == Wire::FALSE || a == !b => Wire::FALSE,
            (a, b) if a == Wire::TRUE || a == b => b,
            (a, b) => self.gate(Gate::And([a, b])),
        }
    }

    fn or(&mut self, a: Wire, b: Wire) -> Wire {
        !self.and(!a, !b)
    }

    fn any(&mut self, wires: &[Wire]) -> Wire {
        wires
            .iter()
            .fold(Wire::FALSE, |any, &wire| self.or(any, wire))
    }

    fn xor(&mut self, a: Wire, b: Wire) -> Wire {
        let plain = match (a.min(b).plain(), a.max(b).plain()) {
            (a, b) if a == b => Wire::FALSE,
            (Wire::FALSE, b) => b,
            (a, b) => match self.gates[b.gate()] {
                Gate::Xor([x, y]) if x == a => y,
                Gate::Xor([x, y]) if y == a => x,
                _ => self.gate(Gate::Xor([a, b])),
            },
        };
        plain.inverted_if(a.is_inverted() != b.is_inverted())
    }

    fn choose(&mut self, condition: Wire, a: Wire, b: Wire) -> Wire {
        match (condition, a, b) {
            _ if condition.is_inverted() => self.choose(!condition, b, a),
            _ if condition == Wire::FALSE || a == b => b,
            _ if a == !b => self.xor(condition, b),
            _ if a == Wire::TRUE || a == condition => self.or(condition, b),
            _ if a == Wire::FALSE || a == !condition => self.and(!condition, b),
            _ if b == Wire::FALSE || b == condition => self.and(condition, a),
            _ if b == Wire::TRUE || b == !condition => self.or(!condition, a),
            _ if a.is_inverted() => !self.choose(condition, !a, !b),
            _ => self.gate(Gate::Choose([condition, a, b])),
        }
    }

    fn majority(&mut self, mut wires: [Wire; 3]) -> Wire {
        wires.sort_unstable();
        match wires {
            [a, b, c] if a == b || b == c => b,
            [a, b, c] if a == !b => c,
            [a, b, c] if b == !c => a,
            [Wire::FALSE, b, c] => self.and(b, c),
            [a, b, c] if a.is_inverted() => !self.majority([!a, !b, !c]),
            _ => self.gate(Gate::Majority(wires)),
        }
    }

    /// The exclusive or of each of at most 128 pairs. It is a constant wherever the two are
    /// exclusive ors of the same gates, in whatever order and grouping.
    fn differences(&mut self, a: &[Wire], b: &[Wire]) -> Vec<Wire> {
        // For each gate, the pairs that contain it an odd number of times.
        let mut odd_in = BTreeMap::<usize, u128>::new();
        let (mut inverted, mut varying) = (0u128, 0u128);
        for (position, &wire) in a.iter().enumerate().chain(b.iter().enumerate()) {
            *odd_in.entry(wire.gate()).or_default() ^= 1 << position;
            inverted ^= u128::from(wire.is_inverted()) << position;
        }
        let mut visits = 0;
        while let Some((gate, pairs)) = odd_in.pop_last() {
            visits += 1;
            match self.gates[gate] {
                _ if pairs & !varying == 0 => {}
                Gate::False => {}
                Gate::Xor(wires) if visits < CANCEL_LIMIT => {
                    wires
                        .iter()
                        .for_each(|wire| *odd_in.entry(wire.gate()).or_default() ^= pairs);
                }
                _ => varying |= pairs,
            }
        }
        charge(Cost::GATE, visits);
        let difference = |position: usize| match varying >> position & 1 {
            0 => Wire::constant(inverted >> position & 1 == 1),
            _ => self.xor(a[position], b[position]),
        };
        (0..a.len()).map(difference).collect()
    }

    /// The gates that `roots` depend on, in order, after the constant one.
    fn support(&self, roots: &[Wire]) -> Vec<usize> {
        charge(Cost::SCAN, self.gates.len());
        let mut needed = vec![false; self.gates.len()];
        for root in roots.iter().chain([&Wire::FALSE]) {
            needed[root.gate()] = true;
        }
        for (index, gate) in self.gates.iter().enumerate().rev() {
            if needed[index] {
                gate.operands()
                    .iter()
                    .for_each(|wire| needed[wire.gate()] = true);
            }
        }
        (0..self.gates.len())
            .filter(|&index| needed[index])
            .collect()
    }
}
