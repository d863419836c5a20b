//! The compiler's intrinsics on memory. Atomic ones are as on a single thread.

use keq_ir::{Action, Fault, Op, Operand, Overlap, POINTER_BITS, Stop};

use super::arithmetic::is_zero;
use super::value::{Address, Typed, Value};
use super::{Lowering, word};
use crate::layout::Shape;
use crate::syntax::ty::Ty;
use crate::{Result, refuse};

/// So many bytes are compared without a loop.
const MAX_UNROLLED_BYTES: u128 = 256;

impl Lowering<'_> {
    pub(super) fn memory_intrinsic(
        &mut self,
        name: &str,
        arguments: &[Typed],
        result: &Ty,
    ) -> Result<Option<Value>> {
        if let Some(operation) = name.strip_prefix("atomic_") {
            return self.atomic(operation, arguments, result);
        }
        Ok(Some(match (name, arguments) {
            ("copy" | "copy_nonoverlapping", _) => {
                let overlap = if name == "copy" {
                    Overlap::Any
                } else {
                    Overlap::None
                };
                self.copy_elements(arguments, overlap)?;
                Value::EMPTY
            }
            ("write_bytes", [destination, byte, count]) => {
                let length = self.length_of_elements(destination, count)?;
                let (destination, byte) = (self.aligned(destination)?, self.scalar(byte)?);
                self.code.push(Action::FillBytes {
                    destination,
                    byte,
                    length,
                });
                Value::EMPTY
            }
            ("volatile_load", [pointer]) => {
                let loaded = self.load_through(pointer)?;
                self.volatile(pointer, loaded, false)?
            }
            ("volatile_store", [pointer, value]) => {
                self.store_through(pointer, value.value.clone())?;
                self.volatile(pointer, value.clone(), true)?;
                Value::EMPTY
            }
            ("typed_swap_nonoverlapping", [left, right]) => {
                let held = self.load_through(left)?;
                let layout = self.layout(&held.ty)?;
                let held = match held.value {
                    Value::Parts(_) => held.value,
                    Value::Memory(_) => {
                        let copy = self.temporary(&layout);
                        self.store(copy, held.value, &layout);
                        Value::Memory(copy)
                    }
                };
                let other = self.load_through(right)?;
                self.store_through(left, other.value)?;
                self.store_through(right, held)?;
                Value::EMPTY
            }
            ("arith_offset", [pointer, count]) => {
                let (stride, count) = (self.stride(pointer)?, self.scalar(count)?);
                let (pointer, bytes) = (self.scalar(pointer)?, self.scaled(count, stride));
                Value::scalar(self.code.offset(pointer, bytes, false))
            }
            ("ptr_offset_from" | "ptr_offset_from_unsigned", [pointer, origin]) => {
                Value::scalar(self.distance(pointer, origin, result.is_signed())?)
            }
            ("compare_bytes", [left, right, length]) => {
                let [left, right, length] = [
                    self.scalar(left)?,
                    self.scalar(right)?,
                    self.scalar(length)?,
                ];
                Value::scalar(self.compare_bytes(left, right, length))
            }
            ("raw_eq", [left, right]) => {
                let length = word(self.stride(left)?);
                let (left, right) = (self.scalar(left)?, self.scalar(right)?);
                Value::scalar(self.are_bytes_equal(left, right, length))
            }
            _ => return Ok(None),
        }))
    }

    /// Marks the access just made as volatile, and gives its value.
    fn volatile(&mut self, pointer: &Typed, accessed: Typed, is_write: bool) -> Result<Value> {
        let (address, layout) = (self.scalar(pointer)?, self.layout(&accessed.ty)?);
        let mut value = self.loaded(accessed.value, &layout);
        let is_scalar = matches!(layout.shape, Shape::Scalar(_));
        match &mut value {
            Value::Parts(parts) if is_scalar && parts.len() == 1 => {
                parts[0].bits = self.code.volatile(address, Some(parts[0].bits), is_write);
            }
            _ => _ = self.code.volatile(address, None, is_write),
        }
        Ok(value)
    }

    /// The size of what the pointer points to.
    fn stride(&self, pointer: &Typed) -> Result<u64> {
        match pointer.ty.pointee() {
            Some(pointee) => Ok(self.layout(pointee)?.size),
            None => refuse(format_args!("a `{}` in the place of a pointer", pointer.ty)),
        }
    }

    fn length_of_elements(&mut self, pointer: &Typed, count: &Typed) -> Result<Operand> {
        let count = self.scalar(count)?;
        Ok(self.byte_count(count, self.stride(pointer)?))
    }

    /// The pointer, which must be aligned even if it is null and nothing is accessed.
    fn aligned(&mut self, pointer: &Typed) -> Result<Operand> {
        let align = self
            .layout(pointer.ty.pointee().unwrap_or(&Ty::BYTE))?
            .align;
        let pointer = self.scalar(pointer)?;
        if align > 1 {
            self.undefined_unless(Fault::Misaligned, |code| {
                let low_bits = code.extract(pointer, 0, align.trailing_zeros());
                is_zero(code, low_bits)
            });
        }
        Ok(pointer)
    }

    /// The arguments are the source, the destination and the number of elements.
    pub(super) fn copy_elements(&mut self, arguments: &[Typed], overlap: Overlap) -> Result<()> {
        let [source, destination, count] = arguments else {
            return refuse("the arguments of a copy");
        };
        let action = Action::CopyBytes {
            length: self.length_of_elements(source, count)?,
            source: self.aligned(source)?,
            destination: self.aligned(destination)?,
            overlap: if self.site.is_trusted {
                Overlap::Any
            } else {
                overlap
            },
        };
        self.code.push(action);
        Ok(())
    }

    fn load_through(&mut self, pointer: &Typed) -> Result<Typed> {
        let found = self.pointee(pointer)?;
        self.read_found(found)
    }

    fn store_through(&mut self, pointer: &Typed, value: Value) -> Result<()> {
        let found = self.pointee(pointer)?;
        if let Value::Memory(address) = found.value {
            self.store(address, value, &*self.layout(&found.ty)?);
        }
        Ok(())
    }

    /// How many elements `pointer` lies after `origin`, in the same object.
    fn distance(&mut self, pointer: &Typed, origin: &Typed, signed: bool) -> Result<Operand> {
        let stride = self.stride(pointer)?;
        let (pointer, origin) = (self.scalar(pointer)?, self.scalar(origin)?);
        let bytes = self.code.compute(Op::Sub, &[pointer, origin]);
        if !self.site.is_trusted {
            self.code.require_one_object([pointer, origin]);
        }
        if !signed {
            self.undefined_unless(Fault::Precondition, |code| {
                let is_negative = code.compute(Op::SignedLess, &[bytes, word(0)]);
                code.not(is_negative)
            });
        }
        if stride == 1 {
            return Ok(bytes);
        }
        let (rest, quotient) = if stride.is_power_of_two() {
            let shift = if signed {
                Op::SignedShiftRight
            } else {
                Op::UnsignedShiftRight
            };
            (
                (Op::And, stride - 1),
                (shift, stride.trailing_zeros().into()),
            )
        } else {
            ((Op::SignedRem, stride), (Op::SignedDiv, stride))
        };
        self.undefined_unless(Fault::Precondition, |code| {
            let rest = code.compute(rest.0, &[bytes, word(rest.1)]);
            is_zero(code, rest)
        });
        Ok(self.code.compute(quotient.0, &[bytes, word(quotient.1)]))
    }

    fn bytes_at(&mut self, pointers: [Operand; 2], index: Operand) -> [Operand; 2] {
        pointers.map(|start| {
            let pointer = self.code.offset(start, index, false);
            self.code.load(pointer, 8, 1)
        })
    }

    fn are_bytes_equal(&mut self, left: Operand, right: Operand, length: Operand) -> Operand {
        let Operand::Constant {
            bits: count @ 0..=MAX_UNROLLED_BYTES,
            ..
        } = length
        else {
            let order = self.compare_bytes(left, right, length);
            return is_zero(&mut self.code, order);
        };
        (0..count as u64).fold(super::TRUE, |all, index| {
            let bytes = self.bytes_at([left, right], word(index));
            let is_equal = self.code.compute(Op::Equal, &bytes);
            self.code.compute(Op::And, &[all, is_equal])
        })
    }

    /// -1, 0 or 1, as `memcmp` has it. All the bytes must be there, wherever the first difference is.
    fn compare_bytes(&mut self, left: Operand, right: Operand, length: Operand) -> Operand {
        let [below, same, above] = [u128::MAX, 0, 1].map(|bits| Operand::constant(bits, 32));
        if let Operand::Constant {
            bits: count @ 0..=MAX_UNROLLED_BYTES,
            ..
        } = length
        {
            return (0..count as u64).rev().fold(same, |later, index| {
                let bytes = self.bytes_at([left, right], word(index));
                let [is_less, is_equal] =
                    [Op::UnsignedLess, Op::Equal].map(|op| self.code.compute(op, &bytes));
                let order = self.code.compute(Op::Select, &[is_less, below, above]);
                self.code.compute(Op::Select, &[is_equal, later, order])
            });
        }
        if !self.site.is_trusted {
            for pointer in [left, right] {
                self.require_accessible(Address::new(pointer, 1), length);
            }
        }
        let (index, order) = (self.code.register(POINTER_BITS), self.code.register(32));
        let [head, next, differ, done] = [(); 4].map(|()| self.code.block());
        self.code.copy(index, word(0));
        self.code.copy(order, same);
        self.code.jump(head);

        self.code.switch_to(head);
        let is_within = self.code.compute(Op::UnsignedLess, &[index.into(), length]);
        self.code.branch(is_within, next, done);

        self.code.switch_to(next);
        let bytes = self.bytes_at([left, right], index.into());
        let following = self.code.compute(Op::Add, &[index.into(), word(1)]);
        self.code.copy(index, following);
        let is_equal = self.code.compute(Op::Equal, &bytes);
        self.code.branch(is_equal, head, differ);

        self.code.switch_to(differ);
        let is_less = self.code.compute(Op::UnsignedLess, &bytes);
        let sign = self.code.compute(Op::Select, &[is_less, below, above]);
        self.code.copy(order, sign);
        self.code.jump(done);

        self.code.switch_to(done);
        order.into()
    }

    fn atomic(
        &mut self,
        operation: &str,
        arguments: &[Typed],
        result: &Ty,
    ) -> Result<Option<Value>> {
        let [pointer, rest @ ..] = arguments else {
            return Ok(None);
        };
        if let ("store", [value]) = (operation, rest) {
            self.store_through(pointer, value.value.clone())?;
            return Ok(Some(Value::EMPTY));
        }
        let held = self.load_through(pointer)?;
        let old = self.scalar(&held)?;
        let operands: Vec<Operand> = rest
            .iter()
            .map(|it| self.scalar(it))
            .collect::<Result<_>>()?;
        let code = &mut self.code;
        let mut value = held.value;
        let new = match (operation, &operands[..]) {
            ("load", []) => return Ok(Some(value)),
            ("xchg", &[new]) => new,
            ("cxchg" | "cxchgweak", &[expected, new]) => {
                if operation == "cxchgweak" {
                    let what = "`compare_exchange_weak`, which may fail for no reason";
                    code.stop(Stop::Unsupported(what.into()));
                }
                let is_expected = code.compute(Op::Equal, &[old, expected]);
                let flag_offset = self.program.compilation.layout(result)?.size / 2;
                value = Value::pair(old, flag_offset, is_expected);
                code.compute(Op::Select, &[is_expected, new, old])
            }
            (_, &[other]) if matches!(held.ty, Ty::Int(_)) => {
                let mut pick = |less, [low, high]: [Operand; 2]| {
                    let is_ascending = code.compute(less, &[old, other]);
                    code.compute(Op::Select, &[is_ascending, low, high])
                };
                match operation {
                    "min" => pick(Op::SignedLess, [old, other]),
                    "max" => pick(Op::SignedLess, [other, old]),
                    "umin" => pick(Op::UnsignedLess, [old, other]),
                    "umax" => pick(Op::UnsignedLess, [other, old]),
                    "xadd" => code.compute(Op::Add, &[old, other]),
                    "xsub" => code.compute(Op::Sub, &[old, other]),
                    "and" => code.compute(Op::And, &[old, other]),
                    "or" => code.compute(Op::Or, &[old, other]),
                    "xor" => code.compute(Op::Xor, &[old, other]),
                    "nand" => {
                        let both = code.compute(Op::And, &[old, other]);
                        code.not(both)
                    }
                    _ => return Ok(None),
                }
            }
            _ => return Ok(None),
        };
        self.store_through(pointer, Value::scalar(new))?;
        Ok(Some(value))
    }
}
