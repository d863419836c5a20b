//! Values as their bytes, and moving them to and from memory.

use keq_ir::{Action, Fault, Op, Operand, Overlap, Stop};

use super::{Lowering, word};
use crate::layout::{Layout, align_at};
use crate::syntax::ty::Ty;
use crate::{Result, refuse};

/// Some bytes of a value. An operand of one bit is a `bool`, and stands for a whole byte.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub offset: u64,
    pub bits: Operand,
}

#[derive(Clone, Debug)]
pub enum Value {
    /// In order. Bytes that no part covers are uninitialised.
    Parts(Vec<Part>),
    /// What is there now: it must be used before memory changes.
    Memory(Address),
}

/// A value and its type.
#[derive(Clone, Debug)]
pub struct Typed {
    pub value: Value,
    pub ty: Ty,
}

/// `offset` bytes after `base`, which is a multiple of `align`.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub base: Operand,
    pub offset: u64,
    pub align: u64,
}

impl Address {
    pub fn new(base: Operand, align: u64) -> Self {
        Self {
            base,
            offset: 0,
            align,
        }
    }

    pub fn plus(self, offset: u64) -> Self {
        Self {
            offset: self.offset.wrapping_add(offset),
            ..self
        }
    }

    pub fn alignment(self) -> u64 {
        align_at(self.align, self.offset)
    }
}

impl Value {
    pub const EMPTY: Self = Self::Parts(Vec::new());

    pub fn scalar(bits: Operand) -> Self {
        Self::Parts(vec![Part { offset: 0, bits }])
    }

    /// Two scalars, of which the second lies at `offset`.
    pub fn pair(first: Operand, offset: u64, second: Operand) -> Self {
        let parts = [(0, first), (offset, second)];
        Self::Parts(parts.map(|(offset, bits)| Part { offset, bits }).into())
    }
}

pub fn bit_width(size: u64) -> u32 {
    size as u32 * 8
}

impl Lowering<'_> {
    fn size_of_part(&self, part: &Part) -> u64 {
        self.code.width(part.bits).div_ceil(8).into()
    }

    pub(super) fn pointer_to(&mut self, address: Address) -> Operand {
        self.code.offset_by(address.base, address.offset)
    }

    /// The parts of the `size` bytes at `offset`.
    pub(super) fn cut(&mut self, parts: &[Part], offset: u64, size: u64) -> Vec<Part> {
        let mut kept = Vec::new();
        for part in parts {
            let part_size = self.size_of_part(part);
            let start = part.offset.max(offset);
            let end = (part.offset + part_size).min(offset.saturating_add(size));
            if start < end {
                let (low, width) = (bit_width(start - part.offset), bit_width(end - start));
                let is_whole = end - start == part_size;
                kept.push(Part {
                    offset: start - offset,
                    bits: if is_whole {
                        part.bits
                    } else {
                        self.code.extract(part.bits, low, width)
                    },
                });
            }
        }
        kept
    }

    /// The `size` bytes at `offset`, as one number.
    pub(super) fn bits_at(&mut self, value: &Value, offset: u64, size: u64) -> Operand {
        let parts = match value {
            Value::Parts(parts) => self.cut(parts, offset, size),
            Value::Memory(address) => {
                let address = address.plus(offset);
                let pointer = self.pointer_to(address);
                return self
                    .code
                    .load(pointer, bit_width(size), address.alignment());
            }
        };
        let (mut pieces, mut end) = (Vec::new(), 0);
        for part in parts {
            if part.offset > end {
                pieces.push(Operand::Uninitialised(bit_width(part.offset - end)));
            }
            let part_size = self.size_of_part(&part);
            pieces.push(self.code.resize(part.bits, bit_width(part_size), false));
            end = part.offset + part_size;
        }
        if size > end {
            pieces.push(Operand::Uninitialised(bit_width(size - end)));
        }
        let joined = pieces
            .into_iter()
            .reduce(|low, high| self.code.compute(Op::Concat, &[high, low]));
        joined.unwrap_or(Operand::Uninitialised(0))
    }

    /// The value of a number or thin pointer; one bit for a `bool`.
    pub(super) fn scalar(&mut self, typed: &Typed) -> Result<Operand> {
        let size = self.layout(&typed.ty)?.size;
        if size == 0 || size > 16 {
            return refuse(format_args!("an operation on a `{}`", typed.ty));
        }
        if let (Ty::Bool, Value::Parts(parts)) = (&typed.ty, &typed.value)
            && let [part] = parts[..]
            && self.code.width(part.bits) == 1
        {
            return Ok(part.bits);
        }
        let bits = self.bits_at(&typed.value, 0, size);
        if typed.ty != Ty::Bool {
            return Ok(bits);
        }
        let is_valid = self
            .code
            .compute(Op::UnsignedLess, &[bits, Operand::constant(2, 8)]);
        self.code
            .require(is_valid, Stop::Undefined(Fault::InvalidValue));
        Ok(self.code.extract(bits, 0, 1))
    }

    /// Loads a value that is small and still in memory.
    pub(super) fn loaded(&mut self, value: Value, layout: &Layout) -> Value {
        let (Value::Memory(_), Some(chunks)) = (&value, &layout.chunks) else {
            return value;
        };
        let parts = chunks.iter().map(|chunk| Part {
            offset: chunk.offset,
            bits: self.bits_at(&value, chunk.offset, chunk.size),
        });
        Value::Parts(parts.collect())
    }

    fn store_bits(&mut self, address: Address, bits: Operand) {
        let pointer = self.pointer_to(address);
        let bits = self.code.resize(bits, self.code.width(bits).max(8), false);
        self.code.store(pointer, bits, address.alignment());
    }

    pub(super) fn fill(&mut self, address: Address, byte: Operand, size: u64) {
        let destination = self.pointer_to(address);
        self.code.push(Action::FillBytes {
            destination,
            byte,
            length: word(size),
        });
    }

    pub(super) fn store(&mut self, address: Address, value: Value, layout: &Layout) {
        let value = self.loaded(value, layout);
        match (&value, &layout.chunks) {
            (Value::Parts(_), Some(chunks)) => {
                for chunk in chunks {
                    let bits = self.bits_at(&value, chunk.offset, chunk.size);
                    self.store_bits(address.plus(chunk.offset), bits);
                }
            }
            (Value::Parts(parts), None) => {
                if parts
                    .iter()
                    .map(|part| self.size_of_part(part))
                    .sum::<u64>()
                    < layout.size
                {
                    self.fill(address, Operand::Uninitialised(8), layout.size);
                }
                for part in parts {
                    self.store_bits(address.plus(part.offset), part.bits);
                }
            }
            (Value::Memory(source), _) => self.copy(address, *source, layout.size),
        }
    }

    pub(super) fn copy(&mut self, destination: Address, source: Address, size: u64) {
        let (destination, source) = (self.pointer_to(destination), self.pointer_to(source));
        self.code.push(Action::CopyBytes {
            destination,
            source,
            length: word(size),
            overlap: Overlap::Any,
        });
    }

    /// New memory for a value that MIR gives no place.
    pub(super) fn temporary(&mut self, layout: &Layout) -> Address {
        let slot = self.code.slot(layout.size, layout.align, None);
        Address::new(Operand::Slot(slot, 0), layout.align)
    }
}
