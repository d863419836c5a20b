//! Replaces registers by what they are known to hold: a constant or a pointer to a slot anywhere in
//! the function, and another register within a block.

use super::flow::{Event, Events, Flow};
use super::rename::registers;
use crate::{
    Action, BlockId, Function, Instruction, Op, Operand, POINTER_BITS, Register, Slot, Terminator,
};

pub fn forward_values(function: &mut Function) {
    let fixed = fixed_values(function);
    let mut copies = Copies::new(function);
    for block in &mut function.blocks {
        copies.start_block();
        let substitute = |copies: &Copies, operand: &mut Operand| {
            if let Operand::Register(register) = *operand {
                *operand = (fixed[register.0].or(copies.source(register))).unwrap_or(*operand);
            }
        };
        for Instruction { mut action, span } in std::mem::take(&mut block.instructions) {
            action.visit(|_| {}, |operand| substitute(&copies, operand));
            if let Some((from, check)) = fold(&action, &function.slots) {
                let checks = check.map(|action| Instruction {
                    action,
                    span: span.clone(),
                });
                block.instructions.extend(checks);
                let to = action.results()[0];
                action = Action::Copy { to, from };
            }
            if !does_nothing(&action) {
                copies.record(&action);
                block.instructions.push(Instruction { action, span });
            }
        }
        for operand in block.terminator.operands_mut() {
            substitute(&copies, operand);
        }
        if let Terminator::Switch {
            value: Operand::Constant { bits, .. },
            ref cases,
            otherwise,
        } = block.terminator
        {
            let case = cases.iter().find(|&&(case, _)| case == bits);
            block.terminator = Terminator::Jump(case.map_or(otherwise, |&(_, target)| target));
        }
    }
}

/// Whether the operand is initialised, and the same throughout a call.
fn is_fixed(operand: Operand) -> bool {
    !matches!(operand, Operand::Register(_) | Operand::Uninitialised(_))
}

fn does_nothing(action: &Action) -> bool {
    match *action {
        Action::Copy { to, from } => from == to.into(),
        Action::Require { condition, .. } => condition == Operand::constant(1, 1),
        Action::RequireInitialised(value) => is_fixed(value),
        Action::CopyBytes { length, .. } | Action::FillBytes { length, .. } => {
            length == Operand::constant(0, POINTER_BITS)
        }
        _ => false,
    }
}

/// The operand that equals the action's result, and the check that must remain of the action.
fn fold(action: &Action, slots: &[Slot]) -> Option<(Operand, Option<Action>)> {
    let value = match *action {
        Action::Copy { from, .. } => from,
        Action::Freeze { from, .. } if is_fixed(from) => from,
        Action::FromAddress {
            address: address @ Operand::Slot(..),
            ..
        } => address,
        Action::Compute {
            op, ref operands, ..
        } => fold_operator(op, operands, slots)?,
        Action::Offset {
            pointer,
            bytes: Operand::Constant { bits, .. },
            in_bounds,
            ..
        } => return fold_offset(pointer, bits as u64, in_bounds && bits != 0, slots),
        _ => return None,
    };
    Some((value, None))
}

fn fold_offset(
    pointer: Operand,
    bytes: u64,
    checked: bool,
    slots: &[Slot],
) -> Option<(Operand, Option<Action>)> {
    match pointer {
        Operand::Global(id, at) if !checked => {
            Some((Operand::Global(id, at.wrapping_add(bytes)), None))
        }
        Operand::Slot(id, at) => {
            let end = at.wrapping_add(bytes);
            if checked && at.max(end) > slots[id.0].size {
                return None;
            }
            let is_live = Action::RequireAccessible {
                address: Operand::Slot(id, 0),
                length: Operand::constant(1, POINTER_BITS),
                align: 1,
            };
            Some((Operand::Slot(id, end), checked.then_some(is_live)))
        }
        _ => None,
    }
}

fn fold_operator(op: Op, operands: &[Operand], slots: &[Slot]) -> Option<Operand> {
    match (op, operands) {
        (Op::Select, &[Operand::Constant { bits, .. }, a, b]) => {
            Some(if bits == 1 { a } else { b })
        }
        // Debug builds test pointers for null and for alignment, which must not pin their slots.
        (Op::Equal, &[Operand::Slot(id, at), Operand::Constant { bits: 0, .. }]) => {
            (at <= slots[id.0].size).then_some(Operand::constant(0, 1))
        }
        (Op::And, &[Operand::Slot(id, at), Operand::Constant { bits, width }]) => {
            (bits < slots[id.0].align.into()).then_some(Operand::constant(bits & at as u128, width))
        }
        _ => {
            let constants = operands.iter().map(|operand| match *operand {
                Operand::Constant { bits, width } => Some((bits, width)),
                _ => None,
            });
            op.fold(&constants.collect::<Option<Vec<_>>>()?)
        }
    }
}

/// What the function does with one register.
#[derive(Clone, Default)]
struct Usage<'a> {
    /// Its assignments, apart from those that make it uninitialised.
    assignments: Vec<&'a Action>,
    /// The registers whose assignments read it.
    dependants: Vec<Register>,
    events: Vec<Placed>,
}

/// An event, with its block and its index there.
type Placed = ((BlockId, usize), Event);

/// For each register, the fixed operand that every read of it gives, if there is one.
fn fixed_values(function: &Function) -> Vec<Option<Operand>> {
    let (mut usages, redeclarations) = usages(function);
    for parameter in &function.parameters {
        usages[parameter.0].assignments.clear();
    }
    let mut flow = Flow::new(function);
    let mut fixed = vec![None; usages.len()];
    let mut pending: Vec<Register> = (0..usages.len()).rev().map(Register).collect();
    while let Some(register) = pending.pop() {
        let usage = &mut usages[register.0];
        let [
            assignment @ (Action::Copy { .. }
            | Action::Freeze { .. }
            | Action::FromAddress { .. }
            | Action::Compute { .. }
            | Action::Offset { .. }),
        ] = usage.assignments[..]
        else {
            continue;
        };
        let mut assignment = assignment.clone();
        assignment.visit(
            |_| {},
            |operand| {
                if let Operand::Register(read) = *operand {
                    *operand = fixed[read.0].unwrap_or(*operand);
                }
            },
        );
        if let Some((value, _)) = fold(&assignment, &function.slots)
            && is_fixed(value)
        {
            usage.assignments.clear();
            if let Operand::Slot(slot, _) = value {
                usage.events.extend(&redeclarations[slot.0]);
                usage.events.sort_by_key(|&(place, _)| place);
            }
            let events = usage.events.iter().map(|&(place, event)| (place.0, event));
            if flow.is_set_at_every_use(&Events::from_iter(events), false) {
                fixed[register.0] = Some(value);
                pending.append(&mut usage.dependants);
            }
        }
    }
    fixed
}

/// Those of each register; and for each slot, where pointers to it stop being good.
fn usages(function: &Function) -> (Vec<Usage<'_>>, Vec<Vec<Placed>>) {
    let mut redeclarations = vec![Vec::new(); function.slots.len()];
    let mut usages = vec![Usage::default(); function.registers.len()];
    for (id, block) in function.blocks.iter().enumerate() {
        for (index, Instruction { action, .. }) in block.instructions.iter().enumerate() {
            let place = (BlockId(id), index);
            if let Action::Redeclare(slot) = action {
                redeclarations[slot.0].push((place, Event::Clear));
            }
            for read in registers(&action.operands()) {
                usages[read.0].events.push((place, Event::Use));
                usages[read.0].dependants.extend(action.results().first());
            }
            for to in action.results() {
                let usage = &mut usages[to.0];
                if let Action::Copy {
                    from: Operand::Uninitialised(_),
                    ..
                } = action
                {
                    usage.events.push((place, Event::Clear));
                } else {
                    usage.events.push((place, Event::Set));
                    usage.assignments.push(action);
                }
            }
        }
        let end = (BlockId(id), block.instructions.len());
        for read in registers(block.terminator.operands()) {
            usages[read.0].events.push((end, Event::Use));
        }
    }
    (usages, redeclarations)
}

/// The copies made so far in one block. Time counts assignments.
struct Copies {
    now: usize,
    block_start: usize,
    /// When each register was last assigned, and from what if that was by a copy.
    assigned: Vec<(usize, Option<Operand>)>,
    /// When each slot was last declared again.
    redeclared: Vec<usize>,
}

impl Copies {
    fn new(function: &Function) -> Self {
        Self {
            now: 0,
            block_start: 0,
            assigned: vec![(0, None); function.registers.len()],
            redeclared: vec![0; function.slots.len()],
        }
    }

    fn start_block(&mut self) {
        self.block_start = self.now;
    }

    fn record(&mut self, action: &Action) {
        if let Action::Redeclare(slot) = action {
            self.redeclared[slot.0] = self.now;
        }
        let source = match *action {
            Action::Copy { from, .. } => Some(from),
            _ => None,
        };
        for to in action.results() {
            self.now += 1;
            self.assigned[to.0] = (self.now, source);
        }
    }

    /// An operand that still holds what was copied to `register`.
    fn source(&self, register: Register) -> Option<Operand> {
        let (time, source) = self.assigned[register.0];
        match source? {
            _ if time <= self.block_start => None,
            Operand::Register(from) if self.assigned[from.0].0 > time => None,
            Operand::Slot(slot, _) if self.redeclared[slot.0] >= time => None,
            source => Some(source),
        }
    }
}
