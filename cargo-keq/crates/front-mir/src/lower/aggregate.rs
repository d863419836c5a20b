//! Building arrays, tuples, structs and enums, and reading an enum's discriminant.

use keq_ir::{Op, Operand};

use super::Lowering;
use super::place::Access;
use super::value::{Part, Typed, Value, bit_width};
use crate::layout::{Layout, Shape, Tag, Variant};
use crate::syntax::body::Place;
use crate::syntax::ty::{Path, Ty};
use crate::{Result, refuse, unsupported};

/// A value of more parts is built in memory.
const MAX_PARTS: usize = 32;

/// A value, and where it goes in a larger one.
type Placed = (u64, Typed);

fn tag_field(tag: Option<Tag>, variant: &Variant) -> Option<Placed> {
    let (tag, bits) = tag.zip(variant.tag)?;
    let ty = Ty::unsigned(bit_width(tag.size));
    let value = Value::scalar(Operand::constant(bits, bit_width(tag.size)));
    Some((tag.offset, Typed { value, ty }))
}

impl Lowering<'_> {
    /// `name` is that of the struct, union or variant, if it is one.
    pub(super) fn aggregate(
        &mut self,
        place: &Place,
        name: Option<&Path>,
        fields: Vec<Typed>,
    ) -> Result<()> {
        let ty = self.place_type(place)?;
        // MIR prints one operand for each variable that the closure names, and drops the rest.
        if matches!(&ty, Ty::Closure(_, captures) if captures.len() != fields.len()) {
            return refuse("a closure that captures several parts of one variable");
        }
        let layout = self.layout(&ty)?;
        let is_struct = matches!((&ty, name), (Ty::Named(own), Some(name))
            if own.names() == name.names());
        let variant = name.filter(|_| !is_struct).map(Path::name);
        let unknown = || unsupported(format_args!("the layout of `{ty}`"));
        let mut placed = Vec::new();
        match (&layout.shape, variant) {
            _ if layout.size == 0 => return self.write(place, Value::EMPTY),
            (Shape::Enum(tag, variants), Some(name)) => {
                let index = layout.variant_named(name).ok_or_else(unknown)?;
                placed.extend(tag_field(*tag, &variants[index]));
            }
            (_, Some(_)) => return Err(unknown()),
            _ => {}
        }
        for (index, field) in fields.into_iter().enumerate() {
            let inner = self.layout(&field.ty)?;
            let position = index as u64 * inner.size;
            let offset = match &layout.shape {
                _ if inner.size == 0 => continue,
                Shape::Array(element, _) => element.agrees_with(&inner).then_some(position),
                // MIR prints the wrong name for a union's field.
                Shape::Union(fields) => fields.iter().all(|it| it.offset == 0).then_some(0),
                _ if matches!(ty, Ty::Pointer(..)) || ty.boxed().is_some() => Some(position),
                _ => layout.field_offset(variant, index, &inner),
            };
            let offset = offset.filter(|offset| offset + inner.size <= layout.size);
            placed.push((offset.ok_or_else(unknown)?, field));
        }
        self.assemble(place, &layout, placed)
    }

    fn assemble(&mut self, place: &Place, layout: &Layout, mut fields: Vec<Placed>) -> Result<()> {
        fields.sort_by_key(|&(offset, _)| offset);
        let mut whole = Some(Vec::new());
        for (offset, field) in &mut fields {
            field.value = self.loaded(field.value.clone(), &*self.layout(&field.ty)?);
            match (&mut whole, &field.value) {
                (Some(whole), Value::Parts(parts)) => whole.extend(parts.iter().map(|part| Part {
                    offset: *offset + part.offset,
                    ..*part
                })),
                _ => whole = None,
            }
        }
        if let Some(parts) = whole.filter(|parts| parts.len() <= MAX_PARTS) {
            return self.write(place, Value::Parts(parts));
        }
        let address = self.destination(place)?;
        if matches!(layout.shape, Shape::Union(_) | Shape::Enum(..)) {
            self.fill(address, Operand::Uninitialised(8), layout.size);
        }
        for (offset, field) in fields {
            self.store(address.plus(offset), field.value, &*self.layout(&field.ty)?);
        }
        Ok(())
    }

    pub(super) fn repeat(&mut self, place: &Place, element: Typed) -> Result<()> {
        let layout = self.layout(&self.place_type(place)?)?;
        let inner = self.layout(&element.ty)?;
        if layout.size == 0 {
            return self.write(place, Value::EMPTY);
        }
        let element = Typed {
            value: self.loaded(element.value, &inner),
            ty: element.ty,
        };
        if let (Shape::Array(_, count), Some(_)) = (&layout.shape, &layout.chunks) {
            return self.aggregate(place, None, vec![element; *count as usize]);
        }
        let address = self.destination(place)?;
        if let Some(byte) = self.repeated_byte(&element.value, inner.size) {
            self.fill(address, byte, layout.size);
            return Ok(());
        }
        self.store(address, element.value, &inner);
        let mut done = inner.size;
        while done < layout.size {
            let next = done.min(layout.size - done);
            self.copy(address.plus(done), address, next);
            done += next;
        }
        Ok(())
    }

    /// The byte that all `size` bytes of a value are, if that is plain to see.
    fn repeated_byte(&mut self, value: &Value, size: u64) -> Option<Operand> {
        let Value::Parts(parts) = value else {
            return None;
        };
        let is_zero = matches!(parts[..], [Part { bits: Operand::Constant { bits: 0, width }, .. }]
            if u64::from(width) == size * 8);
        (parts.is_empty() || size == 1 || is_zero).then(|| self.bits_at(value, 0, 1))
    }

    pub(super) fn set_discriminant(&mut self, place: &Place, variant: usize) -> Result<()> {
        let ty = self.place_type(place)?;
        let layout = self.layout(&ty)?;
        let Shape::Enum(tag, variants) = &layout.shape else {
            return refuse(format_args!("the layout of `{ty}`"));
        };
        if let Some((offset, tag)) = variants.get(variant).and_then(|it| tag_field(*tag, it)) {
            let address = self.destination(place)?;
            self.store(address.plus(offset), tag.value, &*self.layout(&tag.ty)?);
        }
        Ok(())
    }

    /// The discriminant of the enum at `place`, as a number of `width` bits.
    pub(super) fn discriminant(&mut self, place: &Place, width: u32) -> Result<Operand> {
        let found = self.find(place, false)?;
        let layout = self.layout(&found.ty)?;
        let unknown = || unsupported(format_args!("the discriminants of `{}`", found.ty));
        let Shape::Enum(tag, variants) = &layout.shape else {
            return Err(unknown());
        };
        let inhabited = variants
            .iter()
            .enumerate()
            .filter(|(_, it)| it.is_inhabited());
        let number = |index: usize| Operand::constant(index as u128, width);
        let untagged = inhabited.clone().find(|(_, variant)| variant.tag.is_none());
        let untagged = untagged.map(|(index, _)| number(index));
        let Some(tag) = tag else {
            // Only an enum without fields can set its discriminants and yet have no tag.
            let has_fields = variants.iter().any(|variant| !variant.fields.is_empty());
            return untagged.filter(|_| has_fields).ok_or_else(unknown);
        };
        let bits = self.bits_at(&found.value, tag.offset, tag.size);
        if !tag.is_niche {
            if found.access > Access::Local {
                self.require_known_tag(bits, variants);
            }
            return Ok(self.code.resize(bits, width, tag.signed));
        }
        // An enum with a niche numbers its variants from zero.
        let mut result = untagged.unwrap_or(Operand::Uninitialised(width));
        for (index, variant) in inhabited {
            if let Some(value) = variant.tag {
                let value = Operand::constant(value, bit_width(tag.size));
                let is_it = self.code.compute(Op::Equal, &[bits, value]);
                result = self
                    .code
                    .compute(Op::Select, &[is_it, number(index), result]);
            }
        }
        Ok(result)
    }
}
