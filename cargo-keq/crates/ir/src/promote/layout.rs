//! Decides which slots become registers, and where to cut them.
//!
//! A slot is cut at the ends of its accesses, and of those of the slots that it is copied to or
//! from. Joining and slicing registers keeps uninitialised bits but loses provenance, so every 8
//! bytes that may hold a pointer must stay one piece. Where they cannot, the slot stays in memory.

use std::ops::Range;

use super::flow::{Event, Events, Flow};
use crate::{Action, BlockId, Function, MAX_BITS, Operand, POINTER_BYTES, SlotId};

/// A set of byte positions in a slot. Larger slots stay in memory.
type Positions = u128;
const MAX_SIZE: u64 = Positions::BITS as u64;

/// What is known of one slot.
pub struct Layout {
    /// No access to it at a constant offset is outside its lifetime.
    pub is_live_when_accessed: bool,
    /// The bytes of each register that replaces it, in order.
    pub cells: Option<Vec<Range<u64>>>,
}

/// A copy between a slot's `bytes` and other memory.
#[derive(Clone)]
struct Transfer {
    bytes: Range<u64>,
    is_outgoing: bool,
    /// The other end, if that is a constant offset in a slot.
    other: Option<(SlotId, u64)>,
}

/// Where a slot is cut. Position `i` is the boundary before byte `i`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Cuts {
    /// The ends of copies and of pointer-sized accesses.
    needed: Positions,
    /// The ends of other accesses, which can also take part of a register.
    wanted: Positions,
    /// The insides of pointer-sized accesses.
    forbidden: Positions,
}

#[derive(Clone, Default)]
struct Usage {
    stays_in_memory: bool,
    cuts: Cuts,
    transfers: Vec<Transfer>,
    /// The bytes that may have been copied from memory, and so may hold a pointer anywhere.
    foreign: Positions,
    lifetime: Events,
}

fn positions(range: Range<u64>) -> Positions {
    let below = |end: u64| crate::mask(end.min(MAX_SIZE) as u32);
    below(range.end) & !below(range.start)
}

fn ends(bytes: &Range<u64>) -> Positions {
    positions(bytes.start..bytes.start + 1) | positions(bytes.end..bytes.end + 1)
}

fn inside(bytes: &Range<u64>) -> Positions {
    positions(bytes.start + 1..bytes.end)
}

/// The bytes that an access covers, if it is within its slot and aligned wherever the slot lies.
pub fn safe_bytes(
    function: &Function,
    address: Operand,
    length: Operand,
    align: u64,
) -> Option<(SlotId, Range<u64>)> {
    let (Operand::Slot(id, start), Operand::Constant { bits, .. }) = (address, length) else {
        return None;
    };
    let (slot, end) = (&function.slots[id.0], start.checked_add(bits as u64)?);
    (end <= slot.size && align <= slot.align && start.is_multiple_of(align))
        .then_some((id, start..end))
}

/// A [`Layout`] for each slot.
pub fn plan(function: &Function) -> Vec<Layout> {
    let mut survey = Survey {
        function,
        usages: vec![Usage::default(); function.slots.len()],
        block: BlockId(0),
    };
    for (id, block) in function.blocks.iter().enumerate() {
        survey.block = BlockId(id);
        (block.instructions.iter()).for_each(|instruction| survey.note(&instruction.action));
        (block.terminator.operands().iter()).for_each(|&operand| survey.escape(operand));
    }
    let mut usages = survey.usages;
    let mut flow = Flow::new(function);
    let mut live = Vec::new();
    for (usage, slot) in usages.iter_mut().zip(&function.slots) {
        let is_live = flow.is_set_at_every_use(&usage.lifetime, true);
        usage.stays_in_memory |= !is_live || slot.size > MAX_SIZE;
        live.push(is_live);
    }
    share_cuts(&mut usages);
    keep_foreign_pointers_whole(&mut usages);
    (usages.iter().zip(&function.slots).zip(live))
        .map(|((usage, slot), is_live_when_accessed)| Layout {
            is_live_when_accessed,
            cells: (!usage.stays_in_memory).then(|| cells(usage.cuts, slot.size)),
        })
        .collect()
}

struct Survey<'a> {
    function: &'a Function,
    usages: Vec<Usage>,
    block: BlockId,
}

impl Survey<'_> {
    fn note(&mut self, action: &Action) {
        match *action {
            Action::Load { to, address, align } => self.scalar(address, to.into(), align),
            Action::Store {
                address,
                value,
                align,
            } => {
                self.escape(value);
                self.scalar(address, value, align);
            }
            Action::CopyBytes {
                destination,
                source,
                length,
                ..
            } => {
                self.escape(length);
                let (to, from) = (
                    self.access(destination, length, 1),
                    self.access(source, length, 1),
                );
                if let (Some((first, a)), Some((second, b))) = (&to, &from)
                    && (first == second && a.start < b.end && b.start < a.end)
                {
                    self.escape(source);
                }
                self.transfer(&to, &from, false);
                self.transfer(&from, &to, true);
            }
            Action::FillBytes {
                destination,
                length,
                ..
            } => {
                self.escape(length);
                if let Some((id, bytes)) = self.access(destination, length, 1) {
                    self.usages[id.0].cuts.wanted |= ends(&bytes);
                }
            }
            Action::RequireAccessible {
                address,
                length,
                align,
            } => {
                self.escape(length);
                self.access(address, length, align);
            }
            Action::BeginLifetime(id) | Action::Redeclare(id) => self.event(id, Event::Set),
            Action::EndLifetime(id) => self.event(id, Event::Clear),
            _ => (action.operands().into_iter()).for_each(|operand| self.escape(operand)),
        }
    }

    fn event(&mut self, id: SlotId, event: Event) {
        self.usages[id.0].lifetime.push((self.block, event));
    }

    fn escape(&mut self, operand: Operand) {
        if let Operand::Slot(id, _) = operand {
            self.usages[id.0].stays_in_memory = true;
        }
    }

    fn access(&mut self, at: Operand, length: Operand, align: u64) -> Option<(SlotId, Range<u64>)> {
        let access = safe_bytes(self.function, at, length, align);
        match access {
            Some((id, _)) => self.event(id, Event::Use),
            None => self.escape(at),
        }
        access.filter(|(id, _)| self.function.slots[id.0].size <= MAX_SIZE)
    }

    fn scalar(&mut self, address: Operand, value: Operand, align: u64) {
        let length = u64::from(self.function.operand_width(value) / 8);
        if let Some((id, bytes)) = self.access(address, Operand::constant(length.into(), 64), align)
        {
            let cuts = &mut self.usages[id.0].cuts;
            if length == POINTER_BYTES {
                cuts.needed |= ends(&bytes);
                cuts.forbidden |= inside(&bytes);
            } else {
                cuts.wanted |= ends(&bytes);
            }
        }
    }

    fn transfer(
        &mut self,
        here: &Option<(SlotId, Range<u64>)>,
        there: &Option<(SlotId, Range<u64>)>,
        is_outgoing: bool,
    ) {
        if let Some((id, bytes)) = here {
            let usage = &mut self.usages[id.0];
            usage.cuts.needed |= ends(bytes);
            usage.transfers.push(Transfer {
                bytes: bytes.clone(),
                is_outgoing,
                other: there.as_ref().map(|(other, bytes)| (*other, bytes.start)),
            });
        }
    }
}

/// Makes both ends of each copy between slots be cut alike.
fn share_cuts(usages: &mut [Usage]) {
    let mut pending: Vec<usize> = (0..usages.len()).collect();
    while let Some(id) = pending.pop() {
        for Transfer { bytes, other, .. } in usages[id].transfers.clone() {
            let Some((SlotId(other), start)) = other else {
                continue;
            };
            if usages[id].stays_in_memory || usages[other].stays_in_memory {
                continue;
            }
            let moved = |set: Positions| (set & inside(&bytes)) >> bytes.start << start;
            let (ours, theirs) = (usages[id].cuts, usages[other].cuts);
            usages[other].cuts = Cuts {
                needed: theirs.needed | moved(ours.needed),
                wanted: theirs.wanted | moved(ours.wanted),
                forbidden: theirs.forbidden | moved(ours.forbidden),
            };
            if usages[other].cuts != theirs {
                pending.push(other);
            }
        }
    }
    for usage in usages {
        usage.stays_in_memory |= usage.cuts.needed & usage.cuts.forbidden != 0;
    }
}

/// Leaves in memory the slots through which a pointer could pass from memory to memory in pieces.
fn keep_foreign_pointers_whole(usages: &mut [Usage]) {
    let mut pending: Vec<usize> = (0..usages.len()).collect();
    while let Some(id) = pending.pop() {
        let usage = &usages[id];
        if usage.stays_in_memory {
            continue;
        }
        let in_registers = |transfer: &Transfer| {
            (transfer.other).filter(|(other, _)| !usages[other.0].stays_in_memory)
        };
        let mut foreign = usage.foreign;
        for transfer in usage.transfers.iter().filter(|one| !one.is_outgoing) {
            let arriving = in_registers(transfer).map_or(Positions::MAX, |(other, start)| {
                usages[other.0].foreign >> start << transfer.bytes.start
            });
            foreign |= arriving & positions(transfer.bytes.clone());
        }
        let breaks_pointer = |transfer: &Transfer| {
            let leaving = foreign & positions(transfer.bytes.clone());
            let mut words = transfer.bytes.clone().map(|at| at..at + POINTER_BYTES);
            words.any(|word| {
                (leaving & positions(word.clone())).count_ones() == POINTER_BYTES as u32
                    && inside(&word) & !usage.cuts.forbidden != 0
            })
        };
        let stays_in_memory = (usage.transfers.iter())
            .any(|one| one.is_outgoing && in_registers(one).is_none() && breaks_pointer(one));
        if stays_in_memory || foreign != usage.foreign {
            let others = usage.transfers.iter().filter_map(|one| one.other);
            pending.extend(others.map(|(other, _)| other.0));
            (usages[id].foreign, usages[id].stays_in_memory) = (foreign, stays_in_memory);
        }
    }
}

fn cells(cuts: Cuts, size: u64) -> Vec<Range<u64>> {
    let cuts = cuts.needed | (cuts.wanted & !cuts.forbidden);
    let mut cells = Vec::new();
    let mut start = 0;
    for end in 1..=size {
        if end == size || (cuts >> end) & 1 == 1 || end - start == u64::from(MAX_BITS / 8) {
            cells.push(start..end);
            start = end;
        }
    }
    cells
}
