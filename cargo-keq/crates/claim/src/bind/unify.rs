//! Finding the [`Link`] between two types.

use std::sync::Arc;

use keq_ir::{Extent, Field, PointerType, Type, TypeKind, Variant};

use crate::Role;
use crate::bind::callbacks::unify_callbacks;
use crate::bind::link::{Elements, Link, Member, PointerLink, Tag, VariantLink};
use crate::bind::members::{unify_by_name, unify_fields};
use crate::bind::overlay::unify_by_offset;
use crate::bind::owners::{
    Optional, unify_optional, unify_owner, unify_with_block, unify_with_value,
};
use crate::bind::pointers::unify_pointers;
use crate::bind::represents::unify_represented;
use crate::bind::types::{
    as_field, bytes_of, is_empty, is_sequence, maybe_uninitialised, with_data,
};
use crate::bind::{Scalar, ScalarKind};
use crate::both::Both;

/// Where a value stands, which decides how it binds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    Value,
    /// An element of `c_args`.
    Forwarded,
    BehindPointer,
}

/// Why two types do not bind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unbound {
    /// As a sentence.
    pub why: String,
    /// What to do, if that is particular to the cause.
    pub help: Option<String>,
}

pub type Unified<T = Link> = Result<T, Unbound>;

impl From<String> for Unbound {
    fn from(why: String) -> Self {
        Self { why, help: None }
    }
}

impl Unbound {
    /// With the words that say where.
    pub fn after(mut self, place: &str) -> Self {
        self.why.insert_str(0, place);
        self
    }
}

pub fn unify(types: Both<&Type>, setting: Setting) -> Unified {
    unify_bits(types, Both::twice(None), setting)
}

pub fn mismatch<T>(types: Both<&Type>) -> Unified<T> {
    Err(format!(
        "`{}` does not bind to `{}`",
        types.candidate.name, types.reference.name
    )
    .into())
}

pub(crate) fn unify_bits(
    types: Both<&Type>,
    bit_widths: Both<Option<u32>>,
    setting: Setting,
) -> Unified {
    if types.candidate.declaration.address.is_some() {
        let is_pointer = matches!(
            types.reference.kind,
            TypeKind::Pointer(_) | TypeKind::Callback(_)
        ) && types.reference.size == types.candidate.size;
        let number = Scalar::of(types.candidate, None)
            .filter(|_| is_pointer || types.reference.declaration.address.is_some());
        let link = number.map(|it| Link::Scalar {
            sides: Both::twice(it),
            by_bits: true,
        });
        return link.map_or_else(|| mismatch(types), Ok);
    }
    let is_record = |ty: &Type| !matches!(ty.kind, TypeKind::Pointer(_));
    if types.candidate.is_repeated() && is_record(types.reference) {
        return Ok(Link::Recursive(types.map(|ty| Arc::new(ty.clone()))));
    }
    // One that is repeated stays as it is until it meets its counterpart.
    let own = Some(types.candidate).filter(|ty| !ty.is_repeated());
    let unfolded = Both::new(Some(types.reference), own).map(|ty| ty?.unfolded());
    let types = Both::from_fn(|role| unfolded[role].as_ref().unwrap_or(types[role]));
    if let Some(link) = unify_represented(types, setting) {
        return link;
    }
    if let Both {
        reference: Some(reference),
        candidate: Some(candidate),
    } = Both::from_fn(|role| Scalar::of(types[role], bit_widths[role]))
    {
        return unify_scalars(Both::new(reference, candidate), setting)
            .map_or_else(|| mismatch(types), Ok);
    }
    if let Some(link) = unify_callbacks(types, setting) {
        return link;
    }
    let held = types.map(maybe_uninitialised);
    match (&types.reference.kind, &types.candidate.kind) {
        (TypeKind::Opaque(what), _) | (_, TypeKind::Opaque(what)) => {
            let opaque = if matches!(types.reference.kind, TypeKind::Opaque(_)) {
                types.reference
            } else {
                types.candidate
            };
            Err(format!("`{}` is {what}, which cannot be bound", opaque.name).into())
        }
        _ if is_empty(types.reference) && is_empty(types.candidate) => Ok(Link::NOTHING),
        (
            TypeKind::Array {
                element: reference,
                count,
            },
            TypeKind::Array {
                element: candidate,
                count: other,
            },
        ) if count == other => {
            let elements = Box::new(unify_elements(Both::new(reference, candidate), setting)?);
            elements.link.require_whole()?;
            let count = *count;
            Ok(Link::Array { count, elements })
        }
        (
            TypeKind::Struct {
                fields: reference, ..
            },
            TypeKind::Struct {
                fields: candidate,
                by_position,
            },
        ) => {
            let fields = Both::new(&reference[..], &candidate[..]);
            let members = unify_fields(fields, *by_position, setting);
            let link = members.map(Link::Record).map_err(|why| within(types, why));
            let is_whole = link.as_ref().is_ok_and(|it| it.require_whole().is_ok());
            let overlaid =
                (*by_position && !is_whole).then(|| unify_by_offset(types, fields, setting));
            overlaid.flatten().map_or(link, Ok)
        }
        (TypeKind::Union { .. }, TypeKind::Union { .. })
            if types.reference.size == types.candidate.size
                && held.reference.and(held.candidate).is_none() =>
        {
            let bytes = bytes_of(types.candidate)
                .ok_or_else(|| format!("`{}` is a union with pointers", types.candidate.name))?;
            unify(Both::twice(&bytes), Setting::BehindPointer)
        }
        _ if held.reference.or(held.candidate).is_some() => {
            let link = unify(
                Both::from_fn(|role| held[role].unwrap_or(types[role])),
                setting,
            )?;
            // What may be no value at all cannot be converted.
            if link.keeps_bytes() {
                Ok(link)
            } else {
                mismatch(types)
            }
        }
        (TypeKind::Variants { .. }, TypeKind::Variants { .. }) => unify_variants(types, setting),
        (_, TypeKind::Pointer(candidate)) if candidate.owned => {
            if let Some(own) = Optional::of(types.candidate) {
                return unify_optional(types, &own, setting);
            }
            let wrapped = || match &types.reference.kind {
                TypeKind::Pointer(theirs) => unify_with_block(types, theirs),
                TypeKind::Struct { fields, .. } if is_sequence(candidate) => {
                    unify_with_whole_struct(types, fields, setting)
                }
                _ => unify_unwrapped(types, setting),
            };
            unify_owner(types, candidate).or_else(|why| match types.reference.kind {
                TypeKind::Struct { .. } if is_sequence(candidate) => wrapped(),
                _ => wrapped().map_err(|_| why),
            })
        }
        (TypeKind::Pointer(reference), TypeKind::Pointer(candidate)) => {
            unify_pointers(types, Both::new(reference, candidate), setting)
                .map(|pointer| Link::Pointer(Box::new(pointer)))
        }
        (TypeKind::Pointer(reference), TypeKind::Array { .. })
            if setting != Setting::BehindPointer =>
        {
            let target = Arc::new(types.candidate.clone());
            let candidate = PointerType::new(target, Extent::One);
            let pointer = unify_pointers(types, Both::new(reference, &candidate), setting)?;
            Ok(Link::Pointer(Box::new(PointerLink {
                is_by_value: true,
                ..pointer
            })))
        }
        (TypeKind::Struct { fields, .. }, TypeKind::Pointer(candidate))
            if is_sequence(candidate) && with_data(fields).len() > 1 =>
        {
            unify_with_whole_struct(types, fields, setting)
        }
        (TypeKind::Struct { fields, .. }, TypeKind::Callback(_)) if with_data(fields).len() > 1 => {
            unify_with_whole_struct(types, fields, setting)
        }
        (TypeKind::Struct { .. }, TypeKind::Pointer(candidate))
            if setting != Setting::BehindPointer && !candidate.writable =>
        {
            unify_unwrapped(types, setting).or_else(|_| unify_with_value(types, candidate))
        }
        (_, TypeKind::Pointer(candidate))
            if setting != Setting::BehindPointer
                && !candidate.writable
                && Scalar::of(types.reference, None).is_some() =>
        {
            unify_with_value(types, candidate)
        }
        (theirs, own) => {
            if let Some(number) = zero_for_none(types.candidate) {
                return unify_bits(Both::new(types.reference, &number), bit_widths, setting);
            }
            let is_record = matches!(own, TypeKind::Struct { .. } | TypeKind::Variants { .. });
            match (theirs, Optional::of(types.candidate)) {
                (TypeKind::Pointer(_) | TypeKind::Struct { .. }, Some(own)) if is_record => {
                    unify_unwrapped(types, setting)
                        .or_else(|_| unify_optional(types, &own, setting))
                }
                (TypeKind::Pointer(theirs), _) if is_record => {
                    let is_represented = types.candidate.declaration.representation.is_some();
                    let unwrapped = (!is_represented).then(|| unify_unwrapped(types, setting).ok());
                    (unwrapped.flatten()).map_or_else(|| unify_with_block(types, theirs), Ok)
                }
                _ => unify_unwrapped(types, setting),
            }
        }
    }
}

/// A sequence against a struct of its memory and its counts, or a callback against one with its user data.
fn unify_with_whole_struct(types: Both<&Type>, fields: &[Field], setting: Setting) -> Unified {
    let whole = [as_field(&Arc::new(types.candidate.clone()))];
    let members = unify_fields(Both::new(fields, &whole), true, setting);
    let link = members.map(Link::Record);
    (link.and_then(|link| link.require_whole().map(|()| link))).map_err(|why| within(types, why))
}

fn within(types: Both<&Type>, why: Unbound) -> Unbound {
    let (own, other) = (&types.candidate.name, &types.reference.name);
    why.after(&format!("in `{own}` and `{other}`, "))
}

/// An enum that is a number other than zero, or else nothing, as the integer that its bytes are.
fn zero_for_none(ty: &Type) -> Option<Type> {
    let TypeKind::Variants { variants, .. } = &ty.kind else {
        return None;
    };
    let [
        none @ Variant { tag: Some(0), .. },
        some @ Variant { tag: None, .. },
    ] = &variants[..]
    else {
        return None;
    };
    let ([], [field]) = (&none.fields[..], &some.fields[..]) else {
        return None;
    };
    let TypeKind::NonZero { signed } = field.ty.kind else {
        return None;
    };
    let kind = TypeKind::Integer { signed };
    (field.ty.size == ty.size).then(|| Type { kind, ..ty.clone() })
}

/// A struct of one field stands for that field.
fn unify_unwrapped(types: Both<&Type>, setting: Setting) -> Unified {
    for role in [Role::Candidate, Role::Reference] {
        if let TypeKind::Struct { fields, .. } = &types[role].kind
            && types[role].declaration.representation.is_none()
            && let [field] = with_data(fields)[..]
        {
            let (mut inner, mut widths, mut at) = (types, Both::twice(None), Both::twice(0));
            (inner[role], widths[role], at[role]) = (&field.ty, field.bit_width, field.bit_offset);
            if let Ok(link) = unify_bits(inner, widths, setting) {
                return Ok(Link::Record(vec![Member {
                    at,
                    ..Member::whole(link)
                }]));
            }
        }
    }
    mismatch(types)
}

fn unify_scalars(sides: Both<Scalar>, setting: Setting) -> Option<Link> {
    let Both {
        reference,
        candidate,
    } = &sides;
    let is_float = sides.as_ref().map(|side| side.kind == ScalarKind::Float);
    if !is_float.is_same() || (is_float.candidate && reference.width != candidate.width) {
        return None;
    }
    let by_bits = binds_by_bits(&sides, setting == Setting::BehindPointer);
    Some(Link::Scalar { sides, by_bits })
}

pub(crate) fn binds_by_bits(sides: &Both<Scalar>, is_behind_pointer: bool) -> bool {
    let (reference, candidate) = (&sides.reference, &sides.candidate);
    let is_byte = reference.kind == ScalarKind::Byte || candidate.kind == ScalarKind::Byte;
    reference.is_integer()
        && candidate.is_integer()
        && reference.width == candidate.width
        && (is_byte || is_behind_pointer)
}

pub(crate) fn unify_elements(types: Both<&Type>, setting: Setting) -> Unified<Elements> {
    Ok(Elements {
        strides: types.map(|ty| ty.size),
        link: unify(types, setting)?,
    })
}

fn unify_variants(types: Both<&Type>, setting: Setting) -> Unified {
    let parts = Both::try_from_fn(|role| match &types[role].kind {
        TypeKind::Variants {
            tag_offset,
            tag_size,
            variants,
        } => Ok((
            Tag {
                at: tag_offset * 8,
                width: *tag_size as u32 * 8,
            },
            variants,
        )),
        _ => mismatch(types),
    })?;
    if parts.reference.1.len() != parts.candidate.1.len() {
        return mismatch(types);
    }
    let link_variant = |candidate: &Variant| {
        let Some(reference) = parts
            .reference
            .1
            .iter()
            .find(|variant| variant.name == candidate.name)
        else {
            return mismatch(types);
        };
        let members = unify_by_name(Both::new(&reference.fields, &candidate.fields), setting)?;
        let link = Link::Record(members);
        link.require_whole()?;
        Ok(VariantLink {
            name: candidate.name.clone(),
            tags: Both::new(reference.tag, candidate.tag),
            link,
        })
    };
    Ok(Link::Variants {
        tags: parts.map(|(tag, _)| tag),
        variants: parts
            .candidate
            .1
            .iter()
            .map(link_variant)
            .collect::<Unified<_>>()?,
    })
}
