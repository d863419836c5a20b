//! Finding the layout of a type that MIR names.
//!
//! A layout is taken from the debug info only when the type is surely among those that have it.

use std::cmp::Reverse;
use std::rc::Rc;

use keq_ir::{POINTER_BYTES, mask};

use super::info::{DebugType, DebugVariant, Kind, Member, TUPLE, TypeId};
use super::sizes::{ListedField, Outline};
use crate::compilation::Compilation;
use crate::layout::{Field, Layout, Scalar, Shape, Tag, Variant};
use crate::names::{Sameness, possible};
use crate::syntax::ty::{Path, Ty, plain_name};
use crate::{Result, refuse};

/// The layout that all of `layouts` are, if there are any.
fn agreed(ty: &Ty, layouts: Vec<Rc<Layout>>) -> Result<Option<Rc<Layout>>> {
    if layouts.windows(2).any(|pair| pair[0] != pair[1]) {
        return refuse(format_args!("`{ty}`, a name that several types share"));
    }
    Ok(layouts.into_iter().next())
}

impl Compilation {
    /// The layout of `ty`; for a slice, that of an empty one.
    pub fn layout(&self, ty: &Ty) -> Result<Rc<Layout>> {
        if let Some(known) = self.layouts.borrow().get(ty) {
            return known.clone();
        }
        let layout = self.find_layout(ty);
        self.layouts.borrow_mut().insert(ty.clone(), layout.clone());
        layout
    }

    fn find_layout(&self, ty: &Ty) -> Result<Rc<Layout>> {
        Ok(match ty {
            Ty::Bool => Layout::scalar(1, Scalar::Bool),
            Ty::Char => Layout::scalar(4, Scalar::Char),
            Ty::Int(int) => Layout::scalar((int.bits / 8).into(), Scalar::Number),
            Ty::Float(bits) => Layout::scalar((bits / 8).into(), Scalar::Number),
            Ty::Never => Layout::never(),
            Ty::FnItem(..) => Layout::unit(),
            Ty::FnPointer(_) => Layout::scalar(POINTER_BYTES, Scalar::NonNull),
            Ty::Pointer(kind, pointee) if kind.is_raw() => {
                self.pointer(pointee, Scalar::Pointer)?
            }
            Ty::Pointer(_, pointee) => self.pointer(pointee, Scalar::NonNull)?,
            Ty::Str => Layout::array(self.layout(&Ty::BYTE)?, 0)?,
            Ty::Slice(element) => Layout::array(self.layout(element)?, 0)?,
            Ty::Array(element, length) => match **length {
                Ty::Value(count) => Layout::array(self.layout(element)?, count as u64)?,
                _ => return refuse(format_args!("the length of `{ty}`")),
            },
            Ty::Tuple(fields) => self.anonymous(ty, TUPLE, fields)?,
            Ty::Closure(path, captures) => {
                let name = path.name().replace("closure", "closure_env");
                self.anonymous(ty, &name, captures)?
            }
            Ty::Named(path) => match ty.boxed() {
                Some(_) if !self.is_standard(path) => {
                    return refuse(format_args!("`{ty}`, a name that several types share"));
                }
                Some(content) => self.pointer(content, Scalar::NonNull)?,
                None => self.named(ty, path)?,
            },
            Ty::Dyn => return refuse("a trait object"),
            Ty::Lifetime | Ty::Value(_) | Ty::TypedValue(..) | Ty::Parameter(_) | Ty::Other(_) => {
                return refuse(format_args!("the type `{ty}`"));
            }
        })
    }

    fn pointer(&self, pointee: &Ty, address: Scalar) -> Result<Rc<Layout>> {
        Ok(if self.is_unsized(pointee)? {
            Layout::wide_pointer(address, Scalar::Number)
        } else {
            Layout::scalar(POINTER_BYTES, address)
        })
    }

    /// Whether a pointer to `ty` has a second word.
    pub fn is_unsized(&self, ty: &Ty) -> Result<bool> {
        Ok(match ty {
            Ty::Str | Ty::Slice(_) | Ty::Dyn => true,
            Ty::Named(_) if ty.boxed().is_none() => {
                let debug = self.debug()?;
                let is_like = |&id: &TypeId| {
                    let other = debug.get(id);
                    other.is_ok_and(|other| self.sameness(ty, other.ty()) != Sameness::Different)
                };
                let is_wide = |id: &TypeId| debug.unsized_types.contains(id);
                if !debug.unsized_types.iter().any(is_like) {
                    return Ok(false);
                }
                match self.matching(ty)? {
                    found if !found.types.iter().any(is_wide) => false,
                    found if found.is_among && found.types.iter().all(is_wide) => true,
                    _ => return refuse(format_args!("`{ty}`, a name that several types share")),
                }
            }
            Ty::Parameter(_) | Ty::Other(_) => return refuse(format_args!("the type `{ty}`")),
            _ => false,
        })
    }

    fn named(&self, ty: &Ty, path: &Path) -> Result<Rc<Layout>> {
        let layouts = self.candidates(ty)?.into_iter();
        let layouts = layouts.map(|id| self.debug_layout(id));
        if let Some(layout) = agreed(ty, layouts.collect::<Result<_>>()?)? {
            return Ok(layout);
        }
        let Some(listed) = self.listed(ty)? else {
            return refuse(format_args!("`{ty}`, a type without debug info of its own"));
        };
        let Outline {
            size,
            align,
            fields,
        } = &listed.outline;
        let shape = self.standard_shape(path, listed);
        let shape = shape.unwrap_or_else(|| Shape::Outline(fields.clone()));
        Ok(Layout::new(*size, *align, shape).into())
    }

    /// A tuple or closure. Temporaries have no debug info, so we may have to lay it out ourselves.
    fn anonymous(&self, ty: &Ty, name: &str, fields: &[Ty]) -> Result<Rc<Layout>> {
        let layouts: Result<Vec<_>> = fields.iter().map(|field| self.layout(field)).collect();
        let layouts = layouts?;
        let mut order: Vec<usize> = (0..fields.len()).collect();
        let is_checked_result = matches!((ty, fields), (Ty::Tuple(_), [Ty::Int(_), Ty::Bool]));
        if fields.len() <= 1 || is_checked_result {
            return Ok(Layout::sequence(&layouts, &order).into());
        }
        let mut found = Vec::new();
        // The layouts of its fields decide its own, so any that has those will do.
        let types = self.debug()?.types_named(name);
        for id in possible(types.map(|(id, other)| (id, self.sameness(ty, other.ty())))).0 {
            let layout = self.debug_layout(id)?;
            if matches!(&layout.shape, Shape::Struct(known)
                if known.iter().map(|field| &field.layout).eq(&layouts))
            {
                found.push(layout);
            }
        }
        if let Some(layout) = agreed(ty, found)? {
            return Ok(layout);
        }
        if name == TUPLE && fields.len() == 2 && self.pairs_keep_their_order()? {
            return Ok(Layout::sequence(&layouts, &order).into());
        }
        // Like the compiler's order, this one leaves no padding but at the end.
        order.sort_by_key(|&index| Reverse(layouts[index].align));
        let mut layout = Layout::sequence(&layouts, &order);
        layout.is_guessed |= layouts.iter().filter(|field| field.size > 0).count() > 1;
        Ok(layout.into())
    }

    /// The compiler leaves a tuple's last field last. Nothing promises that, so we look.
    fn pairs_keep_their_order(&self) -> Result<bool> {
        Ok(self
            .debug()?
            .types_named(TUPLE)
            .all(|(_, tuple)| match tuple.members() {
                [first, second] => first.offset <= second.offset,
                _ => true,
            }))
    }

    pub(super) fn outline(&self, id: TypeId) -> Result<Outline> {
        let debug = self.debug()?;
        let ty = debug.get(id)?;
        let layout = self.debug_layout(id)?;
        let mut fields = Vec::new();
        let mut add = |variant: &str, members: &[Member], placed: &[Field]| {
            for (member, field) in members
                .iter()
                .zip(placed)
                .filter(|(_, f)| f.layout.size > 0)
            {
                let position = member.name.strip_prefix("__");
                let position = position.filter(|digits| digits.parse::<u32>().is_ok());
                fields.push(ListedField {
                    variant: variant.into(),
                    name: position.unwrap_or(&member.name).into(),
                    offset: field.offset,
                    size: field.layout.size,
                });
            }
        };
        match (&ty.kind, &layout.shape, ty.ty()) {
            (Kind::Struct(members), Shape::Struct(placed), _) => {
                let tail = usize::from(debug.unsized_types.contains(&id));
                add("", &members[..members.len().saturating_sub(tail)], placed);
            }
            (Kind::Union(members), Shape::Union(placed), Ty::Named(path)) => {
                add(path.name(), members, placed);
            }
            (Kind::Enum { variants, .. }, Shape::Enum(tag, placed), _) => {
                for (variant, placed) in variants.iter().zip(placed) {
                    if tag.is_some() || placed.is_inhabited() {
                        add(
                            &variant.name,
                            debug.variant_members(variant)?,
                            &placed.fields,
                        );
                    }
                }
            }
            _ => {}
        }
        fields.sort();
        Ok(Outline {
            size: layout.size,
            align: layout.align,
            fields,
        })
    }

    /// The layout of a type in the debug info.
    pub fn debug_layout(&self, id: TypeId) -> Result<Rc<Layout>> {
        if let Some(known) = self.debug_layouts.borrow().get(&id) {
            return Ok(known.clone());
        }
        let layout = self.convert(self.debug()?.get(id)?)?;
        self.debug_layouts.borrow_mut().insert(id, layout.clone());
        Ok(layout)
    }

    fn convert(&self, ty: &DebugType) -> Result<Rc<Layout>> {
        let is_raw = ty.name.is_empty() || ty.name.starts_with('*');
        let address = if is_raw {
            Scalar::Pointer
        } else {
            Scalar::NonNull
        };
        let is_pointer = ty.name.starts_with(['&', '*']) || is_global_box(&ty.name);
        let shape = match &ty.kind {
            Kind::Primitive => return self.layout(ty.ty()),
            Kind::Pointer(_) => return Ok(Layout::scalar(POINTER_BYTES, address)),
            Kind::Struct(_) if is_pointer => {
                return Ok(Layout::wide_pointer(address, Scalar::Number));
            }
            Kind::Array(element, count) => {
                return Layout::array(self.debug_layout(*element)?, *count);
            }
            Kind::Function => return refuse("a function as a value"),
            _ if ty.is_hollow() => Shape::Outline(Vec::new()),
            Kind::Struct(members) => Shape::Struct(self.restricted(ty, self.fields(members)?)),
            Kind::Union(members) => Shape::Union(self.fields(members)?),
            Kind::Enum { tag, variants } => self.enumeration(tag.as_ref(), variants)?,
        };
        let mut layout = Layout::new(ty.size, ty.align, shape);
        layout.has_cell |= ty.is_core("UnsafeCell");
        Ok(layout.into())
    }

    /// The standard library's types that rule out zero say so in a way that debug info drops.
    fn restricted(&self, ty: &DebugType, mut fields: Vec<Field>) -> Vec<Field> {
        if let [Field { layout, .. }] = &mut fields[..] {
            if ty.name.starts_with("core::num::niche_types::NonZero")
                && layout.shape == Shape::Scalar(Scalar::Number)
            {
                *layout = Layout::scalar(layout.size, Scalar::NonZero);
            } else if ty.is_core("NonNull") {
                *layout = match layout.size {
                    POINTER_BYTES => Layout::scalar(POINTER_BYTES, Scalar::NonNull),
                    _ => Layout::wide_pointer(Scalar::NonNull, Scalar::Number),
                };
            }
        }
        fields
    }

    fn fields(&self, members: &[Member]) -> Result<Vec<Field>> {
        let debug = self.debug()?;
        let field = |member: &Member| {
            // Only its alignment tells a function's own type from a pointer to it.
            let is_function_item = member.align == Some(1)
                && matches!(debug.get(member.ty)?.kind, Kind::Pointer(target)
                    if matches!(debug.get(target)?.kind, Kind::Function));
            Ok(Field {
                offset: member.offset,
                layout: if is_function_item {
                    Layout::unit()
                } else {
                    self.debug_layout(member.ty)?
                },
            })
        };
        members.iter().map(field).collect()
    }

    fn enumeration(&self, tag: Option<&Member>, variants: &[DebugVariant]) -> Result<Shape> {
        let debug = self.debug()?;
        let tag = match tag {
            Some(member) => Some(Tag {
                offset: member.offset,
                size: self.debug_layout(member.ty)?.size,
                signed: debug.get(member.ty)?.ty().is_signed(),
                is_niche: variants.iter().any(|variant| variant.tag.is_none()),
            }),
            None => None,
        };
        let variant = |variant: &DebugVariant| {
            Ok(Variant {
                name: plain_name(&variant.name).into(),
                tag: tag.zip(variant.tag).map(|(tag, value)| {
                    let bits = if tag.signed {
                        value.if_signed.cast_unsigned()
                    } else {
                        value.if_unsigned
                    };
                    bits & mask(tag.size as u32 * 8)
                }),
                fields: self.fields(debug.variant_members(variant)?)?,
            })
        };
        Ok(Shape::Enum(
            tag,
            variants.iter().map(variant).collect::<Result<_>>()?,
        ))
    }
}

/// Whether the debug info's `name` is that of a `Box` with the global allocator.
pub fn is_global_box(name: &str) -> bool {
    name.starts_with("alloc::boxed::Box<") && uses_global_allocator(name)
}

/// Whether the last argument in the debug info's `name` is the global allocator.
pub fn uses_global_allocator(name: &str) -> bool {
    name.ends_with(", alloc::alloc::Global>")
}
