//! Finding, reading, writing and borrowing places.

use keq_ir::{Action, Fault, Op, Operand, POINTER_BYTES};

use super::call::{Word, table_word};
use super::locals::{Need, Storage};
use super::value::{Address, Typed, Value};
use super::{Lowering, word};
use crate::layout::{Layout, Shape, align_at};
use crate::syntax::body::{Place, Projection};
use crate::syntax::ty::{Ty, plain_name};
use crate::{Result, refuse};

/// What stands between a place and the guarantee that it holds a value of its type.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Local,
    Reference,
    Union,
    RawPointer,
}

/// A place that has been found.
pub struct Found {
    pub ty: Ty,
    pub value: Value,
    /// The second word of a pointer to it.
    metadata: Option<Operand>,
    pub access: Access,
    /// Where the last pointer on the way to it points.
    origin: Option<Address>,
}

fn element_type(ty: &Ty) -> Result<&Ty> {
    match ty {
        Ty::Array(element, _) | Ty::Slice(element) => Ok(element),
        _ => refuse(format_args!("an index into a `{ty}`")),
    }
}

impl Found {
    fn address(&self) -> Result<Address> {
        match self.value {
            Value::Memory(address) => Ok(address),
            Value::Parts(_) => refuse(format_args!("the address of a `{}`", self.ty)),
        }
    }

    fn length(&self) -> Result<Operand> {
        if let Ty::Array(_, length) = &self.ty
            && let Ty::Value(count) = **length
        {
            return Ok(word(count as u64));
        }
        match (&self.ty, self.metadata) {
            (Ty::Slice(_) | Ty::Str | Ty::Named(_) | Ty::Dyn, Some(length)) => Ok(length),
            _ => refuse(format_args!("the length of a `{}`", self.ty)),
        }
    }
}

impl Lowering<'_> {
    /// The type of the value at `place`.
    pub(super) fn place_type(&self, place: &Place) -> Result<Ty> {
        let mut ty = self.local_type(place.local)?.clone();
        for projection in &place.projections {
            ty = projected_type(&ty, projection)?;
        }
        Ok(ty)
    }

    /// A place that is not borrowed is accessed, and that checks its bounds.
    pub(super) fn find(&mut self, place: &Place, is_borrowed: bool) -> Result<Found> {
        let value = match self.storage(place.local)? {
            Storage::Value(value, _) => value,
            Storage::Register(register) => Value::scalar(register.into()),
            Storage::Memory(address) => Value::Memory(address),
            Storage::Unknown(why) => return Err(why),
        };
        let mut found = Found {
            ty: self.local_type(place.local)?.clone(),
            value,
            metadata: None,
            access: Access::Local,
            origin: None,
        };
        let mut variant = None;
        for projection in &place.projections {
            let ty = projected_type(&found.ty, projection)?;
            let position = match projection {
                Projection::Deref => {
                    self.check_origin_is_aligned(&found);
                    found = self.dereference(found)?;
                    continue;
                }
                Projection::Downcast(name) => {
                    variant = Some(plain_name(name));
                    continue;
                }
                Projection::Field(index, _) => {
                    self.field(&mut found, variant.take(), *index, ty)?;
                    continue;
                }
                _ => self.position(&mut found, projection)?,
            };
            let stride = self.layout(element_type(&found.ty)?)?.size;
            match (position, &found.value) {
                (Operand::Constant { bits, .. }, _) => {
                    self.advance(&mut found, (bits as u64).wrapping_mul(stride), ty)?;
                }
                (_, Value::Parts(_)) => {
                    self.need(place.local, Need::Memory);
                    return self.find(place, is_borrowed);
                }
                (_, &Value::Memory(address)) => {
                    let start = self.pointer_to(address);
                    let bytes = self.scaled(position, stride);
                    let is_checked = is_borrowed && self.is_unchecked(&found);
                    let base = self.code.offset(start, bytes, is_checked);
                    found.value =
                        Value::Memory(Address::new(base, align_at(address.alignment(), stride)));
                    found.ty = ty;
                }
            }
        }
        if !is_borrowed {
            self.check_origin_is_aligned(&found);
        }
        Ok(found)
    }

    /// To access even a byte of a struct, the pointer must be aligned for all of it.
    fn check_origin_is_aligned(&mut self, found: &Found) {
        if let (Some(origin), Value::Memory(address)) = (found.origin, &found.value)
            && address.alignment() < origin.align
            && self.is_unchecked(found)
        {
            self.require_accessible(origin, word(0));
        }
    }

    /// Whether the place lies behind a raw pointer that nobody vouches for.
    fn is_unchecked(&self, found: &Found) -> bool {
        found.access == Access::RawPointer && !self.site.is_trusted
    }

    pub(super) fn scaled(&mut self, count: Operand, size: u64) -> Operand {
        if size == 1 {
            return count;
        }
        self.code.compute(Op::Mul, &[count, word(size)])
    }

    /// The index of the first element that an indexing step selects.
    fn position(&mut self, found: &mut Found, projection: &Projection) -> Result<Operand> {
        Ok(match *projection {
            Projection::Index(local) => {
                let index = self.read(&Place::local(local))?;
                self.scalar(&index)?
            }
            Projection::ConstantIndex {
                offset,
                from_end: true,
            } => self.code.compute(Op::Sub, &[found.length()?, word(offset)]),
            Projection::Subslice { front, back } => {
                let length = self
                    .code
                    .compute(Op::Sub, &[found.length()?, word(front + back)]);
                found.metadata = Some(length);
                word(front)
            }
            Projection::ConstantIndex { offset, .. }
            | Projection::Subarray { from: offset, .. } => word(offset),
            Projection::Deref | Projection::Field(..) | Projection::Downcast(_) => word(0),
        })
    }

    fn dereference(&mut self, pointer: Found) -> Result<Found> {
        let Ty::Pointer(kind, pointee) = &pointer.ty else {
            return refuse(format_args!("dereferencing a `{}`", pointer.ty));
        };
        let base = self.bits_at(&pointer.value, 0, POINTER_BYTES);
        let is_wide = self.program.compilation.is_unsized(pointee)?;
        // Without a layout it can only be borrowed again, which needs no alignment.
        let align = self.layout(pointee).map_or(1, |layout| layout.align);
        Ok(Found {
            ty: (**pointee).clone(),
            value: Value::Memory(Address::new(base, align)),
            metadata: is_wide.then(|| self.bits_at(&pointer.value, POINTER_BYTES, POINTER_BYTES)),
            access: if kind.is_raw() {
                Access::RawPointer
            } else {
                Access::Reference
            },
            origin: Some(Address::new(base, align)),
        })
    }

    fn field(
        &mut self,
        found: &mut Found,
        variant: Option<&str>,
        index: usize,
        ty: Ty,
    ) -> Result<()> {
        let (outer, inner) = (self.layout(&found.ty)?, self.layout(&ty)?);
        let offset = if self.program.compilation.is_unsized(&ty)? {
            outer.tail_offset(index, &inner)
        } else if found.ty.boxed().is_some() {
            // A pointer, and the allocator, which takes no space.
            [outer.size, 0].contains(&inner.size).then_some(0)
        } else {
            outer.field_offset(variant, index, &inner)
        };
        let Some(offset) = offset else {
            return refuse(format_args!(
                "the layout of field {index} of `{}`",
                found.ty
            ));
        };
        if matches!(outer.shape, Shape::Union(_)) {
            found.access = found.access.max(Access::Union);
        }
        self.advance(found, offset, ty)
    }

    fn advance(&mut self, found: &mut Found, offset: u64, ty: Ty) -> Result<()> {
        found.value = match &found.value {
            Value::Parts(parts) => Value::Parts(self.cut(parts, offset, self.layout(&ty)?.size)),
            Value::Memory(address) => Value::Memory(address.plus(offset)),
        };
        found.ty = ty;
        Ok(())
    }

    pub(super) fn read(&mut self, place: &Place) -> Result<Typed> {
        let found = self.find(place, false)?;
        self.read_found(found)
    }

    pub(super) fn read_found(&mut self, found: Found) -> Result<Typed> {
        if self.program.compilation.is_unsized(&found.ty)? {
            return refuse(format_args!("a value of the unsized type `{}`", found.ty));
        }
        let layout = self.layout(&found.ty)?;
        self.check_copy_is_aligned(&found, &layout);
        let value = match found.value {
            Value::Memory(address)
                if self.is_constant(address) && matches!(found.ty, Ty::Array(..)) =>
            {
                found.value
            }
            value => self.loaded(value, &layout),
        };
        let is_number = match &layout.shape {
            Shape::Scalar(_) => !matches!(found.ty, Ty::Pointer(..)),
            Shape::Enum(_, variants) => variants.iter().all(|it| it.fields.is_empty()),
            _ => false,
        };
        if found.access >= Access::Union || found.access == Access::Reference && is_number {
            self.require_valid(&value, &layout);
        }
        Ok(Typed {
            value,
            ty: found.ty,
        })
    }

    /// Loads and stores check their own alignment, but a large value is copied as bytes.
    fn check_copy_is_aligned(&mut self, found: &Found, layout: &Layout) {
        if let Value::Memory(address) = found.value
            && layout.chunks.is_none()
            && self.is_unchecked(found)
        {
            self.require_accessible(address, word(layout.size));
        }
    }

    pub(super) fn require_accessible(&mut self, address: Address, length: Operand) {
        let action = Action::RequireAccessible {
            address: self.pointer_to(address),
            length,
            align: address.alignment(),
        };
        self.code.push(action);
    }

    /// The place behind a pointer that a built-in function is given.
    pub(super) fn pointee(&mut self, pointer: &Typed) -> Result<Found> {
        self.dereference(Found {
            ty: pointer.ty.clone(),
            value: pointer.value.clone(),
            metadata: None,
            access: Access::Local,
            origin: None,
        })
    }

    /// The address at which to write the value of `place`.
    pub(super) fn destination(&mut self, place: &Place) -> Result<Address> {
        if !place.is_indirect() {
            self.need(place.local, Need::Memory);
        }
        let found = self.find(place, false)?;
        self.check_copy_is_aligned(&found, &*self.layout(&found.ty)?);
        found.address()
    }

    pub(super) fn write(&mut self, place: &Place, value: Value) -> Result<()> {
        if place.projections.is_empty() {
            return self.assign_local(place.local, value);
        }
        let address = self.destination(place)?;
        self.store(address, value, &*self.layout(&self.place_type(place)?)?);
        Ok(())
    }

    pub(super) fn borrow(&mut self, place: &Place, raw: bool) -> Result<Value> {
        if !place.is_indirect() {
            self.need(place.local, Need::Address);
            self.check_lifetime_is_known(place.local)?;
        }
        let found = self.find(place, true)?;
        let mut address = found.address()?;
        if self.is_unchecked(&found) && address.offset != 0 {
            let base = self.code.offset(address.base, word(address.offset), true);
            address = Address::new(base, address.alignment());
        }
        if self.is_unchecked(&found) && !raw {
            // The reference needs the alignment of its own type, whatever it was found in.
            let pointer = self.pointer_to(address);
            let align = match found.ty {
                Ty::Dyn => 1,
                _ => self.layout(&found.ty)?.align,
            };
            address = Address::new(pointer, align);
            let size = self.size_of_value(&found, false)?;
            self.require_accessible(address, size);
        }
        let pointer = self.pointer_to(address);
        Ok(if self.program.compilation.is_unsized(&found.ty)? {
            Value::pair(pointer, POINTER_BYTES, found.length()?)
        } else {
            Value::scalar(pointer)
        })
    }

    /// How many bytes the value there takes. Unless `exact`, a struct's slice may be left out.
    pub(super) fn size_of_value(&mut self, found: &Found, exact: bool) -> Result<Operand> {
        let stride = match &found.ty {
            Ty::Dyn => return Ok(table_word(&mut self.code, found.length()?, Word::Size)),
            Ty::Str => 1,
            Ty::Slice(element) => self.layout(element)?.size,
            ty if exact && self.program.compilation.is_unsized(ty)? => {
                return refuse(format_args!("the size of a `{ty}`"));
            }
            ty => return Ok(word(self.layout(ty)?.size)),
        };
        Ok(self.byte_count(found.length()?, stride))
    }

    /// `count * size`. No object is so large that this overflows.
    pub(super) fn byte_count(&mut self, count: Operand, size: u64) -> Operand {
        if size > 1 {
            let limit = word(i64::MAX.cast_unsigned() / size + 1);
            self.undefined_unless(Fault::OutOfBounds, |code| {
                code.compute(Op::UnsignedLess, &[count, limit])
            });
        }
        self.scaled(count, size)
    }
}

fn projected_type(ty: &Ty, projection: &Projection) -> Result<Ty> {
    Ok(match projection {
        Projection::Deref => match ty.pointee() {
            Some(pointee) => pointee.clone(),
            None => return refuse(format_args!("dereferencing a `{ty}`")),
        },
        Projection::Field(_, field) => field.clone(),
        Projection::Downcast(_) | Projection::Subslice { .. } => ty.clone(),
        Projection::Index(_) | Projection::ConstantIndex { .. } => element_type(ty)?.clone(),
        Projection::Subarray { from, to } => {
            let length = Ty::Value(to.saturating_sub(*from).into());
            Ty::Array(element_type(ty)?.clone().into(), length.into())
        }
    })
}
