//! Decides a circuit by building its binary decision diagram.
//!
//! Sums, comparisons, counts of bits and remainders by small constants have small diagrams however
//! they are associated, which is just what SAT finds hard. Products do not, so there is a limit.

use std::hash::BuildHasher;

use keq_budget::{Cost, charge};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Circuit, Gate, Outcome, Wire};

/// Operations recurse once for each input.
const MAX_INPUTS: usize = 2000;

/// A test of one input. Its [`Wire`]s lead to nodes, and `clear` is never inverted.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Node {
    /// Greater than that of any node below it. Only the constant has 0.
    level: u32,
    set: Wire,
    clear: Wire,
}

struct Diagram {
    nodes: Vec<Node>,
    known: FxHashMap<Node, Wire>,
    /// Recent choices and their results, each in the slot that its hash picks.
    results: Vec<([Wire; 3], Wire)>,
    steps: usize,
}

/// Gives up after `steps` operations on nodes.
pub(super) fn solve(circuit: &Circuit, support: &[usize], roots: &[Wire], steps: usize) -> Outcome {
    charge(Cost::WINDOW, support.len());
    let (schedule, inputs) = schedule(circuit, support, roots);
    if inputs.len() > MAX_INPUTS {
        return Outcome::Unknown;
    }
    let constant = Node {
        level: 0,
        set: Wire::FALSE,
        clear: Wire::FALSE,
    };
    let mut diagram = Diagram {
        nodes: vec![constant],
        known: FxHashMap::with_capacity_and_hasher(2 * support.len(), FxBuildHasher),
        results: vec![([Wire::FALSE; 3], Wire::FALSE); (steps / 4).next_power_of_two()],
        steps,
    };
    let mut images = vec![Wire::FALSE; circuit.gates.len()];
    for (level, &input) in (1..).zip(&inputs) {
        images[input] = diagram.node(level, Wire::TRUE, Wire::FALSE);
    }
    match diagram.conjunction(circuit, &schedule, images) {
        None => Outcome::Unknown,
        Some(Wire::FALSE) => Outcome::Unsatisfiable,
        Some(mut rest) => {
            let mut values = vec![false; circuit.gates.len()];
            while !rest.is_constant() {
                let level = diagram.nodes[rest.gate()].level;
                let [set, clear] = diagram.arms(rest, level);
                values[inputs[level as usize - 1]] = clear == Wire::FALSE;
                rest = if clear == Wire::FALSE { set } else { clear };
            }
            Outcome::Satisfiable(values)
        }
    }
}

/// For each root, last first, the gates that it adds; and the inputs from the lowest level up.
///
/// A walk that takes deep operands first meets the bits of a carry chain in order. Each new input
/// goes just above the one last met, which interleaves it with the words that it is combined with.
fn schedule(
    circuit: &Circuit,
    support: &[usize],
    roots: &[Wire],
) -> (Vec<(Wire, Vec<usize>)>, Vec<usize>) {
    let mut depths = vec![0u32; circuit.gates.len()];
    for &gate in support {
        let operands = circuit.gates[gate].operands().iter();
        depths[gate] = operands.map(|it| depths[it.gate()] + 1).max().unwrap_or(0);
    }
    // The inputs are a linked list, which starts and ends at the constant gate.
    let mut above = vec![0; circuit.gates.len()];
    let mut last_under = vec![None; circuit.gates.len()];
    let mut schedule = Vec::new();
    for &root in roots.iter().rev() {
        let (mut last, mut gates, mut stack) = (0, Vec::new(), vec![(root.gate(), false)]);
        while let Some((gate, is_finished)) = stack.pop() {
            if let Some(input) = last_under[gate] {
                last = input;
            } else if circuit.gates[gate] == Gate::Input {
                (above[gate], above[last]) = (above[last], gate);
                (last, last_under[gate]) = (gate, Some(gate));
            } else if is_finished {
                last_under[gate] = Some(last);
                gates.push(gate);
            } else {
                stack.push((gate, true));
                let (start, operands) = (stack.len(), circuit.gates[gate].operands());
                stack.extend(operands.iter().map(|wire| (wire.gate(), false)));
                stack[start..].sort_by_key(|&(operand, _)| depths[operand]);
            }
        }
        schedule.push((root, gates));
    }
    let list = std::iter::successors(Some(above[0]), |&input| Some(above[input]));
    (schedule, list.take_while(|&input| input != 0).collect())
}

impl Diagram {
    fn conjunction(
        &mut self,
        circuit: &Circuit,
        schedule: &[(Wire, Vec<usize>)],
        mut images: Vec<Wire>,
    ) -> Option<Wire> {
        let mut all = Wire::TRUE;
        for (root, gates) in schedule {
            for &gate in gates {
                images[gate] = match circuit.gates[gate].mapped(&images) {
                    Gate::False | Gate::Input => images[gate],
                    Gate::And([a, b]) => self.choose(a, b, Wire::FALSE)?,
                    Gate::Xor([a, b]) => self.choose(a, !b, b)?,
                    Gate::Choose([c, a, b]) => self.choose(c, a, b)?,
                    Gate::Majority([a, b, c]) => {
                        let differ = self.choose(a, !b, b)?;
                        self.choose(differ, c, a)?
                    }
                };
            }
            all = self.choose(all, root.mapped(&images), Wire::FALSE)?;
            if all == Wire::FALSE {
                break;
            }
        }
        Some(all)
    }

    fn node(&mut self, level: u32, set: Wire, clear: Wire) -> Wire {
        if set == clear {
            return set;
        }
        let node = Node {
            level,
            set: set.inverted_if(clear.is_inverted()),
            clear: clear.plain(),
        };
        let plain = self.known.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            Wire::of(self.nodes.len() - 1)
        });
        plain.inverted_if(clear.is_inverted())
    }

    /// `wire` when the input at `level`, which none of its own exceeds, is set and when it is clear.
    fn arms(&self, wire: Wire, level: u32) -> [Wire; 2] {
        match self.nodes[wire.gate()] {
            node if node.level < level => [wire; 2],
            node => [node.set, node.clear].map(|arm| arm.inverted_if(wire.is_inverted())),
        }
    }

    fn choose(&mut self, condition: Wire, a: Wire, b: Wire) -> Option<Wire> {
        match (a, b) {
            _ if condition.is_inverted() => return self.choose(!condition, b, a),
            _ if condition == Wire::FALSE || a == b => return Some(b),
            _ if b.is_inverted() => return self.choose(condition, !a, !b).map(|wire| !wire),
            (Wire::TRUE, Wire::FALSE) => return Some(condition),
            _ if a.plain() == condition => {
                return self.choose(condition, Wire::constant(a == condition), b);
            }
            _ if b == condition => return self.choose(condition, a, Wire::FALSE),
            _ => {}
        }
        let key = [condition, a, b];
        let slot = FxBuildHasher.hash_one((condition, a, b)) as usize & (self.results.len() - 1);
        if self.results[slot].0 == key {
            return Some(self.results[slot].1);
        }
        self.steps = self.steps.checked_sub(1)?;
        charge(Cost::DIAGRAM, 1);
        let [first, second, third] = key.map(|wire| self.nodes[wire.gate()].level);
        let level = first.max(second).max(third);
        let [condition, a, b] = key.map(|wire| self.arms(wire, level));
        let set = self.choose(condition[0], a[0], b[0])?;
        let clear = self.choose(condition[1], a[1], b[1])?;
        let result = self.node(level, set, clear);
        self.results[slot] = (key, result);
        Some(result)
    }
}
