//! Which registers are wholly initialised on every path to a point.

use rustc_hash::FxHashSet;

use crate::{Action, BlockId, Function, FunctionId, Op, Operand, Register, Terminator};

pub struct Initialised {
    /// At the start of each block that can be reached.
    starts: Vec<Option<Known>>,
    are_results: bool,
}

/// The registers that are initialised at one point.
#[derive(Clone, PartialEq)]
pub struct Known {
    registers: FxHashSet<Register>,
    /// Pairs of registers that hold the same.
    copies: FxHashSet<[Register; 2]>,
    /// Its results are taken to be initialised, by induction on the depth of calls.
    function: FunctionId,
}

impl Initialised {
    pub fn new(function: &Function, id: FunctionId) -> Self {
        let mut starts = vec![None; function.blocks.len()];
        starts[0] = Some(Known {
            registers: FxHashSet::default(),
            copies: FxHashSet::default(),
            function: id,
        });
        let mut found = Self {
            starts,
            are_results: true,
        };
        let mut pending = vec![BlockId(0)];
        while let Some(id) = pending.pop() {
            let block = &function.blocks[id.0];
            let mut known = found.walk(function, id, block.instructions.len());
            match &block.terminator {
                Terminator::Switch { value, .. } => known.learn(*value),
                Terminator::Return(values) => {
                    found.are_results &= values.iter().all(|&value| known.has(value));
                }
                Terminator::Jump(_) | Terminator::Stop(_) => {}
            }
            for next in block.terminator.successors() {
                let mut met = known.clone();
                if let Some(earlier) = &found.starts[next.0] {
                    met.registers.retain(|one| earlier.registers.contains(one));
                    met.copies.retain(|both| earlier.copies.contains(both));
                }
                if found.starts[next.0].as_ref() != Some(&met) {
                    found.starts[next.0] = Some(met);
                    pending.push(next);
                }
            }
        }
        found
    }

    /// Whether all that the function returns is initialised.
    pub fn are_results(&self) -> bool {
        self.are_results
    }

    /// What is known before an instruction: nothing, if the induction failed.
    pub fn before(&self, function: &Function, block: BlockId, index: usize) -> Known {
        let mut known = self.walk(function, block, index);
        known.registers.retain(|_| self.are_results);
        known
    }

    fn walk(&self, function: &Function, block: BlockId, index: usize) -> Known {
        let start = self.starts[block.0].as_ref().or(self.starts[0].as_ref());
        let mut known = start.expect("the first block is reached").clone();
        for instruction in &function.blocks[block.0].instructions[..index] {
            known.step(&instruction.action);
        }
        known
    }
}

impl Known {
    pub fn has(&self, operand: Operand) -> bool {
        match operand {
            Operand::Register(register) => self.registers.contains(&register),
            Operand::Uninitialised(_) => false,
            _ => true,
        }
    }

    fn learn(&mut self, operand: Operand) {
        if let Operand::Register(register) = operand {
            let copies = self.copies.iter().filter(|both| both.contains(&register));
            self.registers.extend(copies.flatten().chain([&register]));
        }
    }

    /// Moves past an action that did not fault.
    pub fn step(&mut self, action: &Action) {
        let operands = action.operands();
        let (is_strict, is_pure) = match action {
            Action::RequireInitialised(_) | Action::Offset { .. } => (true, true),
            Action::Compute { op, .. } => (is_strict(*op), true),
            Action::Copy { .. } => (false, true),
            _ => (false, false),
        };
        if is_strict {
            operands.iter().for_each(|&operand| self.learn(operand));
        }
        let is_own_call = matches!(action, Action::Call { callee, .. } if *callee == Operand::Function(self.function));
        let is_initialised = is_own_call || is_pure && operands.iter().all(|&one| self.has(one));
        for result in action.results() {
            self.copies.retain(|both| !both.contains(result));
            if is_initialised {
                self.registers.insert(*result);
            } else {
                self.registers.remove(result);
            }
        }
        if let Action::Copy {
            to,
            from: Operand::Register(from),
        } = *action
        {
            self.copies.insert([to, from]);
        }
    }
}

/// Some of the operators that fault on any uninitialised bit.
pub fn is_strict(op: Op) -> bool {
    matches!(
        op,
        Op::Add
            | Op::Sub
            | Op::Mul
            | Op::Xor
            | Op::UnsignedDiv
            | Op::UnsignedRem
            | Op::Equal
            | Op::UnsignedLess
            | Op::SignedLess
    )
}
