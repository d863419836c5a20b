//! Turns stack memory into registers, so that loop counters and the fields of iterators become
//! values that can be merged and related.
//!
//! Unlike a compiler's pass, it takes no advantage of undefined behaviour. Uninitialised bits and
//! provenance move with the values, and a slot stays in memory unless every access to it is known
//! not to fault. Only the addresses of slots may change, and nothing specifies those.

mod blocks;
mod dead_code;
mod flow;
mod forward;
mod layout;
pub(crate) mod rename;
mod split;

use keq_budget::{Cost, charge};

use crate::{Action, Function, Operand};

/// Each round sees through one more level of pointers to slots that are themselves kept in slots.
const MAX_ROUNDS: usize = 8;

/// A function of the same meaning, in which small slots that are only accessed at constant offsets
/// are registers. It takes linear time. A malformed function is returned as it is.
pub fn promote_slots(function: &Function) -> Function {
    charge(
        Cost::PREPARATION,
        function.blocks.len() + function.actions().count(),
    );
    let mut function = function.clone();
    if function.validate().is_err() {
        return function;
    }
    name_parameters(&mut function);
    simplify(&mut function);
    for _ in 0..MAX_ROUNDS {
        let layouts = layout::plan(&function);
        let is_last = layouts.iter().all(|layout| layout.cells.is_none());
        function = split::split_slots(function, &layouts);
        if is_last {
            break;
        }
        simplify(&mut function);
    }
    rename::drop_unused_registers(&mut function);
    function
}

/// Unoptimised code names only the slot that it keeps a parameter in.
fn name_parameters(function: &mut Function) {
    for instruction in &function.blocks[0].instructions {
        if let Action::Store {
            address: Operand::Slot(slot, 0),
            value: Operand::Register(register),
            ..
        } = instruction.action
            && function.parameters.contains(&register)
        {
            let name = &mut function.registers[register.0].name;
            *name = name.take().or_else(|| function.slots[slot.0].name.clone());
        }
    }
}

fn simplify(function: &mut Function) {
    blocks::tidy(function);
    forward::forward_values(function);
    blocks::tidy(function);
    dead_code::remove(function);
}
