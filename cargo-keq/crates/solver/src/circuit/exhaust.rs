//! Decides a circuit with few inputs by evaluating it on all of them.

use keq_budget::{Budget, Cost, charge};

use super::{Circuit, Gate, Outcome, Wire, combine};

/// Each gate is evaluated on 2^this inputs at a time.
const BLOCK_BITS: usize = 10;
type Block = [u64; 1 << (BLOCK_BITS - 6)];

/// Evaluating a gate on a block takes about this many times less than one conflict of SAT.
const BLOCKS_PER_CONFLICT: u64 = 4000;

fn inputs(circuit: &Circuit, support: &[usize]) -> Vec<usize> {
    support
        .iter()
        .copied()
        .filter(|&gate| circuit.gates[gate] == Gate::Input)
        .collect()
}

fn blocks(inputs: &[usize]) -> u64 {
    1 << inputs.len().saturating_sub(BLOCK_BITS).min(63)
}

/// About how many conflicts of SAT take as long as trying every input.
pub(super) fn cost(circuit: &Circuit, support: &[usize]) -> u64 {
    blocks(&inputs(circuit, support)).saturating_mul(support.len() as u64) / BLOCKS_PER_CONFLICT
}

/// Only for a circuit whose [`cost`] fits a budget.
pub(super) fn try_all(
    circuit: &Circuit,
    support: &[usize],
    roots: &[Wire],
    budget: Budget,
) -> Outcome {
    let inputs = inputs(circuit, support);
    let mut slots = vec![0; circuit.gates.len()];
    for (slot, &gate) in support.iter().enumerate() {
        slots[gate] = slot;
    }
    let mut values = vec![Block::default(); support.len()];
    for (bit, &input) in inputs.iter().enumerate().take(BLOCK_BITS) {
        values[slots[input]] = std::array::from_fn(|word| match bit.checked_sub(6) {
            // Runs of 2^bit clear lanes and as many set ones.
            None => !(u64::MAX / ((1 << (1 << bit)) + 1)),
            Some(bit) => (word as u64 >> bit & 1).wrapping_neg(),
        });
    }
    for block in 0..blocks(&inputs) {
        if block % 256 == 255 && budget.is_spent() {
            return Outcome::Unknown;
        }
        charge(Cost::BLOCK, support.len());
        for (bit, &input) in inputs.iter().skip(BLOCK_BITS).enumerate() {
            values[slots[input]].fill((block >> bit & 1).wrapping_neg());
        }
        for (slot, &gate) in support.iter().enumerate() {
            let gate = circuit.gates[gate];
            if gate != Gate::Input {
                values[slot] = gate.evaluate(|operand| &values[slots[operand]]);
            }
        }
        let all = roots
            .iter()
            .fold(Block::default().map(|_| u64::MAX), |all: Block, &root| {
                let root = combine(|gate| &values[slots[gate]], [root], |[a]| a);
                std::array::from_fn(|word| all[word] & root[word])
            });
        if let Some(word) = all.iter().position(|&lanes| lanes != 0) {
            let mut found = vec![false; circuit.gates.len()];
            for &input in &inputs {
                found[input] = values[slots[input]][word] >> all[word].trailing_zeros() & 1 == 1;
            }
            return Outcome::Satisfiable(found);
        }
    }
    Outcome::Unsatisfiable
}
