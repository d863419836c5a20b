//! Which registers a function may still read.

use keq_ir::{BlockId, Function, Operand, Register};

use crate::flow::BlockFlow;

pub(crate) struct Liveness {
    /// For each block, in order of register.
    at_start: Vec<Vec<Register>>,
}

impl Liveness {
    pub fn new(function: &Function, flow: &[BlockFlow]) -> Self {
        let count = function.registers.len();
        let (mut readers, mut writers) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        for block in (0..flow.len()).map(BlockId) {
            let (read, written) = uses_from(function, block, 0);
            read.into_iter()
                .for_each(|register| readers[register.0].push(block));
            written
                .into_iter()
                .for_each(|register| writers[register.0].push(block));
        }
        let mut at_start: Vec<Vec<Register>> = vec![Vec::new(); flow.len()];
        for (register, mut pending) in (0..).map(Register).zip(readers) {
            while let Some(block) = pending.pop() {
                if at_start[block.0].last() != Some(&register) {
                    at_start[block.0].push(register);
                    let passes_through =
                        |before: &&BlockId| writers[register.0].binary_search(before).is_err();
                    pending.extend(flow[block.0].predecessors.iter().filter(passes_through));
                }
            }
        }
        Self { at_start }
    }

    pub fn at_start(&self, block: BlockId) -> &[Register] {
        &self.at_start[block.0]
    }

    /// The registers that are live just before this instruction, in order.
    pub fn before(&self, function: &Function, block: BlockId, index: usize) -> Vec<Register> {
        if index == 0 {
            return self.at_start(block).to_vec();
        }
        let (mut live, written) = uses_from(function, block, index);
        for next in function.blocks[block.0].terminator.successors() {
            live.extend(
                self.at_start(next)
                    .iter()
                    .filter(|register| written.binary_search(register).is_err()),
            );
        }
        live.sort_unstable();
        live.dedup();
        live
    }
}

/// The registers that the rest of a block reads before it writes them, and those that it writes.
fn uses_from(function: &Function, block: BlockId, index: usize) -> (Vec<Register>, Vec<Register>) {
    let block = &function.blocks[block.0];
    let mut read = Vec::new();
    let mut written = std::collections::BTreeSet::new();
    let last = block.terminator.operands().to_vec();
    let actions = block
        .instructions
        .iter()
        .skip(index)
        .map(|instruction| &instruction.action);
    for (operands, results) in actions
        .map(|action| (action.operands(), action.results()))
        .chain([(last, &[][..])])
    {
        for operand in operands {
            if let Operand::Register(register) = operand
                && !written.contains(&register)
            {
                read.push(register);
            }
        }
        written.extend(results);
    }
    (read, written.into_iter().collect())
}
