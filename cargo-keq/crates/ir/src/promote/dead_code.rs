//! Removes instructions that cannot fault and whose results nothing needs.

use super::rename::registers;
use crate::{Action, Function, Op, Operand, Register};

pub fn remove(function: &mut Function) {
    remove_overwritten(function);
    let needed = needed_registers(function);
    for block in &mut function.blocks {
        (block.instructions).retain(|one| pure_result(&one.action).is_none_or(|to| needed[to.0]));
    }
}

/// The register that `action` assigns, if it does nothing else even to uninitialised bits.
fn pure_result(action: &Action) -> Option<Register> {
    let is_constant = |operand: &Operand| matches!(operand, Operand::Constant { .. });
    match action {
        Action::Copy { to, .. } | Action::Freeze { to, .. } => Some(*to),
        Action::Compute { to, op, operands } => match op {
            Op::And | Op::Or | Op::Not | Op::Concat => Some(*to),
            Op::ZeroExtend(_) | Op::SignExtend(_) | Op::Extract { .. } => Some(*to),
            Op::ShiftLeft | Op::UnsignedShiftRight | Op::SignedShiftRight => {
                is_constant(&operands[1]).then_some(*to)
            }
            _ => None,
        },
        _ => None,
    }
}

/// Removes assignments that their own block repeats before anything reads them.
fn remove_overwritten(function: &mut Function) {
    let mut overwritten_in = vec![None; function.registers.len()];
    for (id, block) in function.blocks.iter_mut().enumerate() {
        block.instructions.reverse();
        block.instructions.retain(|instruction| {
            let action = &instruction.action;
            if pure_result(action).is_some_and(|to| overwritten_in[to.0] == Some(id)) {
                return false;
            }
            (action.results().iter()).for_each(|to| overwritten_in[to.0] = Some(id));
            registers(&action.operands()).for_each(|read| overwritten_in[read.0] = None);
            true
        });
        block.instructions.reverse();
    }
}

fn needed_registers(function: &Function) -> Vec<bool> {
    let mut sources = vec![Vec::new(); function.registers.len()];
    let mut pending = Vec::new();
    for block in &function.blocks {
        for instruction in &block.instructions {
            let operands = instruction.action.operands();
            match pure_result(&instruction.action) {
                Some(to) => sources[to.0].extend(registers(&operands)),
                None => pending.extend(registers(&operands)),
            }
        }
        pending.extend(registers(block.terminator.operands()));
    }
    let mut needed = vec![false; function.registers.len()];
    while let Some(register) = pending.pop() {
        needed[register.0] = true;
        pending.append(&mut sources[register.0]);
    }
    needed
}
