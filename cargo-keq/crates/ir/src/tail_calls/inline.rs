//! Puts the code of callees in place of their calls, so that a cycle of calls becomes a call to itself.

use std::rc::Rc;

use crate::{
    Action, Block, BlockId, Floats, Function, FunctionId, Instruction, Operand, Region, Register,
    SlotId, Terminator,
};

/// A cycle of more calls than this is left as it is.
const MOST_INLINED: usize = 8;

/// `function`, without its calls of those functions for which `callee` gives the code, and without
/// theirs. `None` if it has no such call, or too many.
pub fn inline_calls(
    function: &Function,
    callee: impl Fn(FunctionId) -> Option<Rc<Function>>,
) -> Option<Function> {
    let (mut function, mut inlined, mut block) = (function.clone(), 0, 0);
    while let Some(code) = function.blocks.get(block) {
        let found = code
            .instructions
            .iter()
            .enumerate()
            .find_map(|(index, it)| match it.action {
                Action::Call {
                    callee: Operand::Function(id),
                    ..
                } => Some((
                    index,
                    callee(id).filter(|own| can_replace(&function, &it.action, own))?,
                )),
                _ => None,
            });
        if let Some((index, own)) = found {
            inlined = Some(inlined + 1).filter(|&it| it <= MOST_INLINED)?;
            replace(&mut function, (BlockId(block), index), &own);
        }
        block += 1;
    }
    (inlined > 0).then_some(function)
}

/// Whether the callee's code means the same within the caller as the call does.
fn can_replace(caller: &Function, call: &Action, callee: &Function) -> bool {
    let Action::Call {
        results,
        arguments,
        floats,
        ..
    } = call
    else {
        return false;
    };
    let widths = |own: &Function, all: &[Register]| {
        Vec::from_iter(all.iter().map(|it| own.registers[it.0].width))
    };
    let needs_a_frame = |action: &Action| {
        matches!(
            action,
            Action::Allocate {
                region: Region::Stack | Region::Argument,
                ..
            } | Action::Claim { .. }
        )
    };
    (caller.speculates, caller.is_recoverable) == (callee.speculates, callee.is_recoverable)
        && callee.validate().is_ok()
        && !Floats::conflict(*floats, callee.floats)
        && (arguments.iter().map(|&it| caller.operand_width(it)))
            .eq(widths(callee, &callee.parameters))
        && callee.result_widths() == Some(widths(caller, results))
        && !callee.actions().any(needs_a_frame)
}

/// The callee's blocks, and then the rest of the call's own, go to the end.
fn replace(caller: &mut Function, (at, index): (BlockId, usize), callee: &Function) {
    let (registers, slots, blocks) = (
        caller.registers.len(),
        caller.slots.len(),
        caller.blocks.len(),
    );
    let own = &mut caller.blocks[at.0];
    let rest = Block {
        instructions: own.instructions.split_off(index + 1),
        terminator: std::mem::replace(&mut own.terminator, Terminator::Jump(BlockId(blocks))),
        span: own.span.clone(),
    };
    let Some(Instruction {
        action: Action::Call {
            results, arguments, ..
        },
        span,
    }) = own.instructions.pop()
    else {
        unreachable!("it was found there")
    };
    let placed = |action| Instruction {
        action,
        span: span.clone(),
    };
    let new_slots = || (0..callee.slots.len()).map(|index| SlotId(slots + index));
    let start = callee
        .registers
        .iter()
        .enumerate()
        .map(|(index, register)| {
            let position = callee.parameters.iter().position(|it| it.0 == index);
            Action::Copy {
                to: Register(registers + index),
                from: position.map_or(Operand::Uninitialised(register.width), |it| arguments[it]),
            }
        });
    (own.instructions).extend(start.chain(new_slots().map(Action::Redeclare)).map(placed));

    let rename = |operand: &mut Operand| match operand {
        Operand::Register(register) => register.0 += registers,
        Operand::Slot(slot, _) => slot.0 += slots,
        _ => {}
    };
    for mut block in callee.blocks.iter().cloned() {
        for Instruction { action, span: own } in &mut block.instructions {
            action.visit(|register| register.0 += registers, rename);
            if let Action::BeginLifetime(slot)
            | Action::Redeclare(slot)
            | Action::EndLifetime(slot) = action
            {
                slot.0 += slots;
            }
            // Reports point at the caller of a library's function.
            if callee.is_library {
                own.clone_from(&span);
            }
        }
        if callee.is_library {
            block.span.clone_from(&span);
        }
        block.terminator.operands_mut().iter_mut().for_each(rename);
        block.terminator.retarget(|it| BlockId(it.0 + blocks));
        if let Terminator::Return(values) = &block.terminator {
            let copies = results
                .iter()
                .zip(values)
                .map(|(&to, &from)| Action::Copy { to, from });
            (block.instructions).extend(
                copies
                    .chain(new_slots().map(Action::EndLifetime))
                    .map(placed),
            );
            block.terminator = Terminator::Jump(BlockId(blocks + callee.blocks.len()));
        }
        caller.blocks.push(block);
    }
    caller.blocks.push(rest);
    caller.registers.extend_from_slice(&callee.registers);
    caller.slots.extend_from_slice(&callee.slots);
    let cleanups = callee.cleanups.iter().copied();
    caller.cleanups.extend(cleanups.map(|mut it| {
        rename(&mut it);
        it
    }));
}
