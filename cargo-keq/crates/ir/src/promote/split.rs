//! Rewrites the accesses to slots that [`super::layout`] has cut into registers.

use std::ops::Range;

use super::layout::{Layout, safe_bytes};
use super::rename::{keep_marked, visit_operands};
use crate::{
    Action, BlockId, Function, FunctionBuilder, Instruction, Op, Operand, Register, SlotId,
};

/// A register that stands for some bytes of a slot.
#[derive(Clone)]
struct Cell {
    bytes: Range<u64>,
    register: Register,
}

fn width(bytes: &Range<u64>) -> u32 {
    (bytes.end - bytes.start) as u32 * 8
}

fn overlap(a: &Range<u64>, b: &Range<u64>) -> Range<u64> {
    a.start.max(b.start)..a.end.min(b.end)
}

pub fn split_slots(function: Function, layouts: &[Layout]) -> Function {
    let mut code = FunctionBuilder::new("");
    *code.function_mut() = function;
    let cells = (layouts.iter().enumerate())
        .map(|(id, layout)| Some(declare(&mut code, SlotId(id), layout.cells.as_ref()?)))
        .collect();
    let mut splitter = Splitter {
        code,
        layouts,
        cells,
    };
    for id in 0..splitter.code.function().blocks.len() {
        splitter.code.switch_to(BlockId(id));
        let block = &mut splitter.code.function_mut().blocks[id];
        for Instruction { action, span } in std::mem::take(&mut block.instructions) {
            splitter.code.set_span(span);
            if splitter.rewrite(&action).is_none() {
                splitter.code.push(action);
            }
        }
    }
    let mut function = splitter.code.finish();
    drop_split_slots(&mut function, layouts);
    function
}

fn declare(code: &mut FunctionBuilder, slot: SlotId, pieces: &[Range<u64>]) -> Vec<Cell> {
    let name = code.function().slots[slot.0].name.clone();
    let cells = pieces.iter().map(|bytes| {
        let name = name.clone().map(|name| match pieces.len() {
            1 => name,
            _ => format!("{name}+{}", bytes.start).into(),
        });
        Cell {
            bytes: bytes.clone(),
            register: code.named_register(width(bytes), name),
        }
    });
    cells.collect()
}

fn drop_split_slots(function: &mut Function, layouts: &[Layout]) {
    let remains: Vec<bool> = layouts.iter().map(|one| one.cells.is_none()).collect();
    let renumbered = keep_marked(&mut function.slots, &remains);
    visit_operands(function, |operand| {
        if let Operand::Slot(id, _) = operand {
            id.0 = renumbered[id.0];
        }
    });
    for instruction in (function.blocks.iter_mut()).flat_map(|block| &mut block.instructions) {
        if let Action::BeginLifetime(id) | Action::Redeclare(id) | Action::EndLifetime(id) =
            &mut instruction.action
        {
            id.0 = renumbered[id.0];
        }
    }
}

struct Splitter<'a> {
    code: FunctionBuilder,
    layouts: &'a [Layout],
    /// For each slot that is split.
    cells: Vec<Option<Vec<Cell>>>,
}

/// Bytes of a split slot, with the cells that hold any of them.
struct Place {
    bytes: Range<u64>,
    cells: Vec<Cell>,
}

impl Splitter<'_> {
    fn place(&self, address: Operand, length: u64) -> Option<Place> {
        let Operand::Slot(id, start) = address else {
            return None;
        };
        let all = self.cells[id.0].as_ref()?;
        let bytes = start..start + length;
        let touched = (all.iter()).filter(|cell| !overlap(&cell.bytes, &bytes).is_empty());
        Some(Place {
            cells: touched.cloned().collect(),
            bytes,
        })
    }

    fn place_of(&self, address: Operand, value: Operand) -> Option<Place> {
        self.place(address, (self.code.width(value) / 8).into())
    }

    /// Emits what replaces the action, or gives `None` if it stays.
    fn rewrite(&mut self, action: &Action) -> Option<()> {
        match *action {
            Action::Load { to, address, .. } => {
                let value = self.read(&self.place_of(address, to.into())?);
                self.code.copy(to, value);
            }
            Action::Store { address, value, .. } => {
                let place = self.place_of(address, value)?;
                self.write(&place, |code, part| slice(code, value, &place.bytes, part));
            }
            Action::FillBytes {
                destination,
                byte,
                length: Operand::Constant { bits: length, .. },
            } => {
                let place = self.place(destination, length as u64)?;
                self.write(&place, |code, part| match byte {
                    Operand::Uninitialised(_) => Operand::Uninitialised(width(part)),
                    _ => join(code, part.clone().map(|_| byte).collect()),
                });
            }
            Action::CopyBytes {
                destination,
                source,
                length: Operand::Constant { bits: length, .. },
                ..
            } => self.copy(destination, source, length as u64)?,
            Action::BeginLifetime(id) | Action::Redeclare(id) => {
                for cell in self.cells[id.0].as_ref()? {
                    let nothing = Operand::Uninitialised(width(&cell.bytes));
                    self.code.copy(cell.register, nothing);
                }
            }
            Action::EndLifetime(id) => _ = self.cells[id.0].as_ref()?,
            Action::RequireAccessible {
                address,
                length,
                align,
            } => {
                let (id, _) = safe_bytes(self.code.function(), address, length, align)?;
                return self.layouts[id.0].is_live_when_accessed.then_some(());
            }
            _ => return None,
        }
        Some(())
    }

    /// A copy starts and ends where cells do.
    fn copy(&mut self, destination: Operand, source: Operand, length: u64) -> Option<()> {
        if let Some(to) = self.place(destination, length) {
            for Cell { bytes, register } in to.cells {
                let address = self.code.offset_by(source, bytes.start - to.bytes.start);
                let value = match self.place_of(address, register.into()) {
                    Some(from) => self.read(&from),
                    None => self.code.load(address, width(&bytes), 1),
                };
                self.code.copy(register, value);
            }
            return Some(());
        }
        let from = self.place(source, length)?;
        if from.cells.len() > 1 {
            // The whole range is checked first, as a copy does it, so that the fault is the same.
            self.code.push(Action::RequireAccessible {
                address: destination,
                length: Operand::constant(length.into(), 64),
                align: 1,
            });
        }
        for Cell { bytes, register } in from.cells {
            let address = (self.code).offset_by(destination, bytes.start - from.bytes.start);
            self.code.store(address, register.into(), 1);
        }
        Some(())
    }

    fn read(&mut self, place: &Place) -> Operand {
        let parts = place.cells.iter().map(|cell| {
            let part = overlap(&cell.bytes, &place.bytes);
            slice(&mut self.code, cell.register.into(), &cell.bytes, &part)
        });
        let parts = parts.collect();
        join(&mut self.code, parts)
    }

    /// Writes what `value` gives for each part of `place` that lies in one cell.
    fn write(
        &mut self,
        place: &Place,
        value: impl Fn(&mut FunctionBuilder, &Range<u64>) -> Operand,
    ) {
        let code = &mut self.code;
        for Cell { bytes, register } in &place.cells {
            let part = overlap(bytes, &place.bytes);
            let mut parts = vec![value(code, &part)];
            for (index, kept) in [(1, part.end..bytes.end), (0, bytes.start..part.start)] {
                if !kept.is_empty() {
                    parts.insert(index, slice(code, (*register).into(), bytes, &kept));
                }
            }
            let whole = join(code, parts);
            code.copy(*register, whole);
        }
    }
}

/// The bytes `part` of a value that covers the bytes `whole`.
fn slice(
    code: &mut FunctionBuilder,
    value: Operand,
    whole: &Range<u64>,
    part: &Range<u64>,
) -> Operand {
    code.extract(value, width(&(whole.start..part.start)), width(part))
}

/// One value from its parts, the lowest first.
fn join(code: &mut FunctionBuilder, parts: Vec<Operand>) -> Operand {
    let whole = (parts.into_iter()).reduce(|low, high| code.compute(Op::Concat, &[high, low]));
    whole.expect("an access covers at least one byte")
}
