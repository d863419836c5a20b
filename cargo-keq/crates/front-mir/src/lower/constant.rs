//! Operands, and the values of constants.

use keq_ir::{Bytes, GlobalId, Mutability, Operand, POINTER_BYTES, Program, Symbol, mask};

use super::value::{Address, Part, Typed, Value, bit_width};
use super::{Lowering, TRUE, word};
use crate::layout::{Chunk, Layout};
use crate::syntax::body::{self, AllocationId, Constant};
use crate::syntax::index::segments;
use crate::syntax::ty::{Path, Segment, Ty, is_standard_crate};
use crate::{Result, refuse};

fn pointer(target: Symbol, offset: u64) -> Result<Operand> {
    match target {
        Symbol::Global(id) => Ok(Operand::Global(id, offset)),
        Symbol::Function(id) if offset == 0 => Ok(Operand::Function(id)),
        Symbol::Function(_) => refuse("a pointer into a function"),
    }
}

/// The parts of a chunk that starts at `start`, unless it splits a pointer or a byte.
fn chunk_parts(bytes: &Bytes<Symbol>, start: u64, chunk: Chunk) -> Option<Vec<Part>> {
    let end = start + chunk.size;
    if let Some(found) = bytes
        .pointers
        .iter()
        .find(|it| it.at < end && start < it.at + POINTER_BYTES)
    {
        let is_whole = found.at == start && chunk.size == POINTER_BYTES;
        let bits = pointer(found.target, found.offset)
            .ok()
            .filter(|_| is_whole)?;
        return Some(vec![Part {
            offset: chunk.offset,
            bits,
        }]);
    }
    let (mut parts, mut at) = (Vec::new(), start as usize);
    for run in bytes
        .uninitialised
        .get(at..end as usize)?
        .chunk_by(|left, right| left == right)
    {
        match run[0] {
            0 => {
                let values = bytes.values[at..][..run.len()].iter().rev();
                let bits = values.fold(0, |high, &byte| high << 8 | u128::from(byte));
                parts.push(Part {
                    offset: chunk.offset + (at as u64 - start),
                    bits: Operand::constant(bits, bit_width(run.len() as u64)),
                });
            }
            u8::MAX => {}
            _ => return None,
        }
        at += run.len();
    }
    Some(parts)
}

/// `MIN`, `MAX` and `BITS` of an integer type, which the compiler evaluates in functions but not in
/// the code of constants.
fn integer_limit(path: &Path) -> Option<Typed> {
    let [first, .., Segment::Impl(ty @ Ty::Int(int), None), _] = &path.segments[..] else {
        return None;
    };
    let magnitude = mask(int.bits - u32::from(int.signed));
    let (bits, ty) = match path.name() {
        _ if !is_standard_crate(first.name()) => return None,
        "MAX" => (Operand::constant(magnitude, int.bits), ty.clone()),
        "MIN" => (Operand::constant(!magnitude, int.bits), ty.clone()),
        "BITS" => (Operand::constant(int.bits.into(), 32), Ty::unsigned(32)),
        _ => return None,
    };
    let value = Value::scalar(bits);
    Some(Typed { value, ty })
}

impl Lowering<'_> {
    pub(super) fn operand(&mut self, operand: &body::Operand) -> Result<Typed> {
        let flag = |bits| Typed {
            value: Value::scalar(bits),
            ty: Ty::Bool,
        };
        Ok(match operand {
            body::Operand::Place(place) => self.read(place)?,
            body::Operand::Constant(constant, ty) => Typed {
                value: self.constant(constant, ty)?,
                ty: ty.clone(),
            },
            body::Operand::Named(path) => self.named_constant(path)?,
            // We want the preconditions, in every profile.
            body::Operand::UbChecks => flag(TRUE),
            body::Operand::OverflowChecks => match self.overflow_checks() {
                Some(checks) => flag(Operand::constant(checks.into(), 1)),
                None => return refuse(super::control::MIXED_OVERFLOW_CHECKS),
            },
        })
    }

    pub(super) fn operands(&mut self, operands: &[body::Operand]) -> Result<Vec<Typed>> {
        operands
            .iter()
            .map(|operand| self.operand(operand))
            .collect()
    }

    pub(super) fn scalar_operand(&mut self, operand: &body::Operand) -> Result<Operand> {
        let typed = self.operand(operand)?;
        self.scalar(&typed)
    }

    pub(super) fn allocation(&self, id: AllocationId) -> Symbol {
        let name = self
            .program
            .compilation
            .item_name(self.instance)
            .unwrap_or_default();
        let user = segments(name).pop().unwrap_or_default();
        self.program.allocation(self.instance.home, id, user)
    }

    fn constant(&mut self, constant: &Constant, ty: &Ty) -> Result<Value> {
        if let Constant::ZeroSized = constant {
            return Ok(Value::EMPTY);
        }
        let layout = self.layout(ty)?;
        if self.has_guessed_layout(ty) {
            return refuse(format_args!("a constant `{ty}`, a type without debug info"));
        }
        let (value, size) = match *constant {
            Constant::ZeroSized => (Value::EMPTY, 0),
            Constant::Bits(bits) if *ty == Ty::Bool && bits < 2 => {
                (Value::scalar(Operand::constant(bits, 1)), 1)
            }
            Constant::Bits(bits)
                if (1..=16).contains(&layout.size) && bits <= mask(bit_width(layout.size)) =>
            {
                let value = Value::scalar(Operand::constant(bits, bit_width(layout.size)));
                // The compiler folds a `transmute` whether or not its result is valid.
                if !matches!(ty, Ty::Int(_)) {
                    self.require_valid(&value, &layout);
                }
                (value, layout.size)
            }
            Constant::Bits(_) => (Value::EMPTY, u64::MAX),
            Constant::Pointer(id, offset) => (
                Value::scalar(pointer(self.allocation(id), offset)?),
                POINTER_BYTES,
            ),
            Constant::Slice(id, length) => {
                let start = pointer(self.allocation(id), 0)?;
                (
                    Value::pair(start, POINTER_BYTES, word(length)),
                    2 * POINTER_BYTES,
                )
            }
            Constant::Stored(id, offset) => match self.allocation(id) {
                Symbol::Global(global) => (self.stored(global, offset, ty, &layout)?, layout.size),
                Symbol::Function(_) => return refuse("a function as data"),
            },
            Constant::Text(ref bytes) => {
                let start = Operand::Global(self.program.text(bytes), 0);
                match ty.pointee() {
                    Some(Ty::Str | Ty::Slice(_)) => {
                        let length = word(bytes.len() as u64);
                        (Value::pair(start, POINTER_BYTES, length), 2 * POINTER_BYTES)
                    }
                    Some(Ty::Array(..)) => (Value::scalar(start), POINTER_BYTES),
                    _ => return refuse(format_args!("a `{ty}` in a pattern")),
                }
            }
        };
        if size != layout.size {
            return refuse(format_args!("the form of a constant `{ty}`"));
        }
        Ok(value)
    }

    /// Whether the compiler's own bytes for a `ty`, or behind it, would be misread.
    pub(super) fn has_guessed_layout(&self, ty: &Ty) -> bool {
        match ty {
            Ty::Pointer(_, inner) | Ty::Array(inner, _) | Ty::Slice(inner) => {
                self.has_guessed_layout(inner)
            }
            Ty::Tuple(fields) | Ty::Closure(_, fields) => {
                self.layout(ty).is_ok_and(|layout| layout.is_guessed)
                    || fields.iter().any(|field| self.has_guessed_layout(field))
            }
            _ => false,
        }
    }

    fn named_constant(&mut self, path: &Path) -> Result<Typed> {
        if let Some(limit) = integer_limit(path) {
            return Ok(limit);
        }
        let compilation = &self.program.compilation;
        let user = (!self.site.is_inlined).then_some(self.instance);
        let constant = compilation.constant(path, user, self.site.span.as_ref())?;
        let ty = compilation.signature(&constant)?.result;
        let layout = self.layout(&ty)?;
        let value = match layout.size {
            0 => Value::EMPTY,
            _ => self.stored(self.program.evaluate(&constant), 0, &ty, &layout)?,
        };
        Ok(Typed { value, ty })
    }

    /// The value at `offset` in a constant global.
    fn stored(&self, id: GlobalId, offset: u64, ty: &Ty, layout: &Layout) -> Result<Value> {
        let global = self.program.global(id)?;
        let chunks = layout
            .chunks
            .as_ref()
            .filter(|_| !matches!(ty, Ty::Array(..)));
        let parts = chunks.and_then(|chunks| {
            let read = |chunk: &Chunk| chunk_parts(&global.contents, offset + chunk.offset, *chunk);
            chunks.iter().map(read).collect::<Option<Vec<_>>>()
        });
        Ok(match parts {
            Some(parts) => Value::Parts(parts.concat()),
            None => Value::Memory(Address::new(Operand::Global(id, 0), global.align).plus(offset)),
        })
    }

    /// Whether the memory there never changes.
    pub(super) fn is_constant(&self, address: Address) -> bool {
        matches!(address.base, Operand::Global(id, _)
            if self.program.global(id).is_ok_and(|global| global.mutability == Mutability::Constant))
    }
}
