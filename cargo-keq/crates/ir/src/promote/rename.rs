//! Changing the operands, results and targets of code in place.

use crate::{Action, BlockId, Function, Operand, Register, Terminator};

impl Action {
    /// Visits the registers that it assigns with `result`, and its operands with `operand`.
    pub(crate) fn visit(
        &mut self,
        mut result: impl FnMut(&mut Register),
        mut operand: impl FnMut(&mut Operand),
    ) {
        let mut both = |to: Option<&mut Register>, operands: &mut [&mut Operand]| {
            operands.iter_mut().for_each(|one| operand(one));
            to.into_iter().for_each(&mut result);
        };
        match self {
            Self::Copy { to, from: one }
            | Self::Freeze { to, from: one }
            | Self::FromAddress { to, address: one }
            | Self::Load {
                to, address: one, ..
            }
            | Self::StringLength { to, string: one }
            | Self::Allocate { to, size: one, .. }
            | Self::AllocationSize { to, pointer: one }
            | Self::AllocationAlignment { to, pointer: one } => both(Some(to), &mut [one]),
            Self::Compute { to, operands, .. } | Self::Uninterpreted { to, operands, .. } => {
                operands.iter_mut().for_each(operand);
                result(to);
            }
            Self::Offset {
                to, pointer, bytes, ..
            } => both(Some(to), &mut [pointer, bytes]),
            Self::Volatile {
                to, address, value, ..
            } => both(Some(to), &mut [address, value]),
            Self::Store { address, value, .. } => both(None, &mut [address, value]),
            Self::CopyBytes {
                destination,
                source: from,
                length,
                ..
            }
            | Self::FillBytes {
                destination,
                byte: from,
                length,
            } => both(None, &mut [destination, from, length]),
            Self::BeginLifetime(_) | Self::Redeclare(_) | Self::EndLifetime(_) => {}
            Self::Free { pointer: one }
            | Self::ReleaseStack { first: one }
            | Self::Claim { condition: one, .. }
            | Self::RequireInitialised(one) => operand(one),
            Self::Require {
                condition, element, ..
            } => {
                operand(condition);
                element.iter_mut().for_each(operand);
            }
            Self::RequireAccessible {
                address, length, ..
            } => both(None, &mut [address, length]),
            Self::Call {
                results,
                callee,
                arguments,
                ..
            } => {
                [callee].into_iter().chain(arguments).for_each(operand);
                results.iter_mut().for_each(result);
            }
        }
    }
}

impl Terminator {
    /// The operands that it reads.
    pub fn operands(&self) -> &[Operand] {
        match self {
            Self::Switch { value, .. } => std::slice::from_ref(value),
            Self::Return(values) => values,
            Self::Jump(_) | Self::Stop(_) => &[],
        }
    }

    pub(crate) fn operands_mut(&mut self) -> &mut [Operand] {
        match self {
            Self::Switch { value, .. } => std::slice::from_mut(value),
            Self::Return(values) => values,
            Self::Jump(_) | Self::Stop(_) => &mut [],
        }
    }

    pub(crate) fn retarget(&mut self, new_target: impl Fn(BlockId) -> BlockId) {
        match self {
            Self::Jump(target) => *target = new_target(*target),
            Self::Switch {
                cases, otherwise, ..
            } => {
                for target in cases.iter_mut().map(|(_, to)| to).chain([otherwise]) {
                    *target = new_target(*target);
                }
            }
            Self::Return(_) | Self::Stop(_) => {}
        }
    }
}

/// The registers among `operands`.
pub fn registers(operands: &[Operand]) -> impl Iterator<Item = Register> {
    operands.iter().filter_map(|operand| match *operand {
        Operand::Register(register) => Some(register),
        _ => None,
    })
}

/// Keeps the items that are marked, and gives the new index of each of those by its old one.
pub fn keep_marked<T>(items: &mut Vec<T>, marked: &[bool]) -> Vec<usize> {
    let mut marks = marked.iter();
    items.retain(|_| marks.next() == Some(&true));
    let mut kept = 0;
    let indices = marked.iter().map(|&is_marked| {
        kept += usize::from(is_marked);
        kept.saturating_sub(1)
    });
    indices.collect()
}

/// Numbers the registers anew, without those that nothing mentions.
pub fn drop_unused_registers(function: &mut Function) {
    let mut used = vec![false; function.registers.len()];
    visit_registers(function, |register| used[register.0] = true);
    let renumbered = keep_marked(&mut function.registers, &used);
    visit_registers(function, |register| register.0 = renumbered[register.0]);
}

fn visit_registers(function: &mut Function, mut visit: impl FnMut(&mut Register)) {
    function.parameters.iter_mut().for_each(&mut visit);
    for block in &mut function.blocks {
        for instruction in &mut block.instructions {
            instruction.action.visit(&mut visit, |_| {});
        }
    }
    visit_operands(function, |operand| {
        if let Operand::Register(register) = operand {
            visit(register);
        }
    });
}

/// Lets `visit` change each operand of the function.
pub fn visit_operands(function: &mut Function, mut visit: impl FnMut(&mut Operand)) {
    for block in &mut function.blocks {
        for instruction in &mut block.instructions {
            instruction.action.visit(|_| {}, &mut visit);
        }
        (block.terminator.operands_mut().iter_mut()).for_each(&mut visit);
    }
    function.cleanups.iter_mut().for_each(visit);
}
