//! Questions about one type.

use std::sync::Arc;

use keq_ir::{Dispatch, Extent, Field, PointerType, Type, TypeKind};

use crate::bind::{Count, Scalar};

/// Whether the type has one value, which takes no memory.
pub fn is_empty(ty: &Type) -> bool {
    matches!(ty.kind, TypeKind::Void) || (ty.size == 0 && !matches!(ty.kind, TypeKind::Opaque(_)))
}

/// A field without a name that is all of a value.
pub(crate) fn as_field(ty: &Arc<Type>) -> Field {
    Field {
        name: String::new(),
        bit_offset: 0,
        bit_width: None,
        ty: ty.clone(),
    }
}

pub(crate) fn with_data(fields: &[Field]) -> Vec<&Field> {
    fields.iter().filter(|field| !is_empty(&field.ty)).collect()
}

/// Without what naming conventions differ in.
pub fn plain_name(name: &str) -> String {
    (name.trim_start_matches("r#").replace('_', "")).to_lowercase()
}

pub fn byte_type() -> Arc<Type> {
    Arc::new(Type::new("u8", 1, 1, TypeKind::Integer { signed: false }))
}

/// A union as an array of bytes, if it has no pointers.
pub fn bytes_of(ty: &Type) -> Option<Type> {
    (!has_pointers(ty)).then(|| Type {
        kind: TypeKind::Array {
            element: byte_type(),
            count: ty.size,
        },
        ..ty.clone()
    })
}

/// Whether the value itself has a part that is such, and is made of no others.
fn has_part(ty: &Type, is_such: fn(&TypeKind) -> bool) -> bool {
    let any = |fields: &[Field]| fields.iter().any(|field| has_part(&field.ty, is_such));
    match &ty.kind {
        TypeKind::Array { element, .. } => has_part(element, is_such),
        TypeKind::Struct { fields, .. } | TypeKind::Union { fields } => any(fields),
        TypeKind::Variants { variants, .. } => variants.iter().any(|variant| any(&variant.fields)),
        other => is_such(other),
    }
}

pub fn has_pointers(ty: &Type) -> bool {
    has_part(ty, |it| {
        matches!(
            it,
            TypeKind::Pointer(_) | TypeKind::Callback(_) | TypeKind::Opaque(_)
        )
    })
}

/// Whether it [`has_pointers`] other than the addresses of functions, which are numbers.
pub(crate) fn needs_objects(ty: &Type) -> bool {
    has_part(ty, |it| match it {
        TypeKind::Callback(own) => matches!(own.dispatch, Dispatch::Table(_)),
        _ => matches!(it, TypeKind::Pointer(_) | TypeKind::Opaque(_)),
    })
}

pub fn owns_memory(ty: &Type) -> bool {
    has_part(
        ty,
        |it| matches!(it, TypeKind::Pointer(pointer) if pointer.owned),
    )
}

/// Where a growable buffer keeps its capacity, in bits: in the one word that its type does not describe.
pub(crate) fn capacity_at(ty: &Type) -> Option<u64> {
    let TypeKind::Pointer(pointer @ PointerType { owned: true, .. }) = &ty.kind else {
        return None;
    };
    let counts = match pointer.extent {
        Extent::Slice { length_at } | Extent::Utf8 { length_at } => [length_at; 2],
        Extent::Ring {
            length_at,
            start_at,
        } => [length_at, start_at],
        _ => return None,
    };
    let mut words = (0..ty.size).step_by(keq_ir::POINTER_BYTES as usize);
    words
        .find(|&at| !counts.contains(&at) && at != pointer.address_at)
        .map(|at| at * 8)
}

/// Whether it leads to any number of elements, and holds that number.
pub(crate) fn is_sequence(pointer: &PointerType) -> bool {
    matches!(
        pointer.extent,
        Extent::Slice { .. } | Extent::Ring { .. } | Extent::Utf8 { .. }
    )
}

/// A pointer's element type and count. A pointer to one array is one to that array's elements.
pub fn pointee(pointer: &PointerType) -> (&Arc<Type>, Count) {
    match (pointer.extent, &pointer.target.kind) {
        (Extent::Unknown | Extent::Arbitrary | Extent::Unfollowed, _) => {
            (&pointer.target, Count::Unknown)
        }
        (Extent::One, TypeKind::Array { element, count }) => (element, Count::Fixed(*count)),
        (Extent::One, _) => (&pointer.target, Count::Fixed(1)),
        (
            Extent::Slice { length_at }
            | Extent::Ring { length_at, .. }
            | Extent::Utf8 { length_at }
            | Extent::NulTerminated { length_at },
            _,
        ) => (
            &pointer.target,
            Count::Stored {
                at: length_at.cast_signed() * 8,
                scalar: Scalar::length(),
            },
        ),
    }
}

/// Whether a union with these fields may hold nothing. An empty array only names what follows.
pub(crate) fn may_hold_nothing(fields: &[Field]) -> bool {
    (fields.iter()).any(|it| is_empty(&it.ty) && !matches!(it.ty.kind, TypeKind::Array { .. }))
}

/// What a union of one field and nothing holds, if its bytes are all that there is to it. Any of
/// them may be uninitialised, or no value of their type.
pub fn maybe_uninitialised(ty: &Type) -> Option<&Type> {
    let TypeKind::Union { fields } = &ty.kind else {
        return None;
    };
    let [field] = with_data(fields)[..] else {
        return None;
    };
    (may_hold_nothing(fields) && field.ty.size == ty.size && is_flat(&field.ty))
        .then_some(&field.ty)
}

/// Whether it is made of numbers at fixed places.
fn is_flat(ty: &Type) -> bool {
    match &ty.kind {
        TypeKind::Array { element, .. } => is_flat(element),
        TypeKind::Struct { fields, .. } | TypeKind::Union { fields } => {
            fields.iter().all(|field| is_flat(&field.ty))
        }
        _ => is_empty(ty) || Scalar::of(ty, None).is_some(),
    }
}

/// The type without its array dimensions.
pub(crate) fn innermost(ty: &Type) -> &Type {
    if let TypeKind::Array { element, .. } = &ty.kind {
        innermost(element)
    } else {
        ty
    }
}
