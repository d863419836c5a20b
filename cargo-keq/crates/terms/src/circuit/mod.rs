//! Terms as Boolean circuits, and two ways to decide one: trying every input, and SAT.

mod blast;
mod exhaust;
mod sat;
mod tables;
mod words;

use std::collections::BTreeMap;
use std::ops::Not;
use std::time::Instant;

use rustc_hash::FxHashMap;

pub(crate) use self::blast::{Blasted, Region, blast};

/// How many gates one search for cancelling exclusive ors may visit.
const CANCEL_LIMIT: usize = 1 << 20;
/// Setting the SAT solver up takes about as long as this many conflicts.
const SETUP_CONFLICTS: u32 = 20;
const LONG_SEARCH: u32 = 10_000;

/// A gate's output or its complement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Wire(u32);

impl Wire {
    const FALSE: Self = Self(0);
    const TRUE: Self = Self(1);

    fn constant(value: bool) -> Self {
        Self(value.into())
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
}

/// What deciding a circuit may cost.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    /// The most gates that a circuit may have.
    pub gates: usize,
    /// The most conflicts that the SAT solver may meet.
    pub conflicts: u32,
    pub deadline: Instant,
}

enum Outcome {
    /// The value of each gate that is an input.
    Satisfiable(Vec<bool>),
    Unsatisfiable,
    Unknown,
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
        Wire(u32::try_from(2 * (gates.len() - 1)).expect("circuits are kept far smaller"))
    }

    fn input(&mut self) -> Wire {
        Self::push(&mut self.gates, Gate::Input)
    }

    fn gate(&mut self, gate: Gate) -> Wire {
        *self
            .known
            .entry(gate)
            .or_insert_with(|| Self::push(&mut self.gates, gate))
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
        let difference = |position: usize| match varying >> position & 1 {
            0 => Wire::constant(inverted >> position & 1 == 1),
            _ => self.xor(a[position], b[position]),
        };
        (0..a.len()).map(difference).collect()
    }

    /// The gates that `roots` depend on, in order, after the constant one.
    fn support(&self, roots: &[Wire]) -> Vec<usize> {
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

    /// Whether all of `roots` can be set at once.
    fn decide(&self, roots: &[Wire], budget: Budget) -> Outcome {
        if roots.contains(&Wire::FALSE) {
            return Outcome::Unsatisfiable;
        }
        let support = self.support(roots);
        let cost = u32::try_from(exhaust::cost(self, &support)).ok();
        // Trying every input is sure to end, so it gets more time once SAT has proved slow.
        let favour = if budget.conflicts >= LONG_SEARCH {
            8
        } else {
            1
        };
        let Some(cost) = cost.filter(|&cost| cost / favour <= budget.conflicts) else {
            return sat::solve(self, &support, roots, budget);
        };
        if cost > SETUP_CONFLICTS {
            let outcome = sat::solve(
                self,
                &support,
                roots,
                Budget {
                    conflicts: (cost / 4).min(LONG_SEARCH),
                    ..budget
                },
            );
            if !matches!(outcome, Outcome::Unknown) {
                return outcome;
            }
        }
        exhaust::try_all(self, &support, roots, budget.deadline)
    }
}
