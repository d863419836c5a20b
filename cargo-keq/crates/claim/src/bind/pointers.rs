//! Binding two pointers.

use std::sync::Arc;

use keq_ir::{Extent, PointerType, Type, TypeKind};

use crate::bind::link::{Count, Elements, PointerLink, PointerSide};
use crate::bind::owners::unify_in_place;
use crate::bind::types::{capacity_at, innermost, maybe_uninitialised, pointee};
use crate::bind::unify::{Setting, Unbound, Unified, mismatch, unify_elements};
use crate::both::Both;

pub(crate) fn unify_pointers(
    types: Both<&Type>,
    pointers: Both<&PointerType>,
    setting: Setting,
) -> Unified<PointerLink> {
    let Both {
        reference: (reference, reference_count),
        candidate: (candidate, candidate_count),
    } = pointers.map(pointee);
    let is_bare = reference_count == Count::Unknown;
    let is_typed_alike = match (pointers.reference.extent, pointers.candidate.extent) {
        (Extent::Unknown | Extent::Arbitrary | Extent::Unfollowed, _)
        | (Extent::Utf8 { .. }, Extent::Utf8 { .. })
        | (Extent::NulTerminated { .. }, Extent::NulTerminated { .. }) => true,
        (Extent::Slice { .. }, _) => candidate_count != Count::Unknown,
        (Extent::One, Extent::One) => reference_count == candidate_count,
        _ => false,
    };
    if !is_typed_alike
        || pointers.reference.owned && capacity_at(types.reference).is_some()
        || (!is_bare && pointers.reference.optional != pointers.candidate.optional)
    {
        return mismatch(types);
    }
    let is_untyped =
        matches!(reference.kind, TypeKind::Void) || matches!(candidate.kind, TypeKind::Void);
    let reference_element = match is_bare {
        true => Arc::new(arrays_of(innermost(reference), candidate)),
        false => reference.clone(),
    };
    let typed = unify_elements(
        Both::new(&reference_element, candidate),
        Setting::BehindPointer,
    );
    let typed = typed.or_else(|why| {
        let types = Both::new(&*reference_element, &**candidate);
        let is_one = is_bare && candidate_count == Count::Fixed(1);
        let link = unify_in_place(types).filter(|_| is_one).ok_or(why)?;
        let strides = types.map(|ty| ty.size);
        Ok::<_, Unbound>(Elements { strides, link })
    });
    let is_typed = (typed.as_ref()).is_ok_and(|it| it.link.require_whole().is_ok());
    let elements = if is_bare
        && (is_untyped || setting == Setting::Forwarded)
        && has_fixed_layout(candidate)
    {
        None
    } else {
        Some(typed?)
    };
    let counts = Both::new(reference_count, candidate_count);
    Ok(PointerLink {
        sides: Both::from_fn(|role| PointerSide {
            address_at: pointers[role].address_at * 8,
            count: counts[role].clone(),
            capacity: Count::Unknown,
        }),
        copy_align: if elements.is_some() {
            reference.align
        } else {
            candidate.align
        },
        element: match &elements {
            Some(_) => reference_element,
            None => candidate.clone(),
        },
        is_untyped: !is_typed,
        counters: Vec::new(),
        elements,
        candidate_stride: candidate.size,
        is_by_value: false,
        needs_terminator: is_bare && matches!(pointers.candidate.extent, Extent::Utf8 { .. }),
        is_slice: matches!(pointers.candidate.extent, Extent::Slice { .. }),
        is_optional: pointers.candidate.optional,
        has_unseen_tail: reference.is_flexible()
            && !candidate.is_flexible()
            && matches!(candidate.kind, TypeKind::Struct { .. })
            && !matches!(counts.candidate, Count::Stored { .. }),
    })
}

/// Whether its bytes mean the same to any language.
pub(super) fn has_fixed_layout(ty: &Type) -> bool {
    match &ty.kind {
        _ if ty.declaration.representation.is_some() => false,
        TypeKind::Array { element, .. } => has_fixed_layout(element),
        TypeKind::Struct {
            fields,
            by_position,
        } => *by_position && fields.iter().all(|field| has_fixed_layout(&field.ty)),
        TypeKind::Pointer(pointer) => {
            !matches!(pointee(pointer).1, Count::Stored { .. }) && has_fixed_layout(&pointer.target)
        }
        TypeKind::Union { .. } => maybe_uninitialised(ty).is_none_or(has_fixed_layout),
        TypeKind::Variants { .. } | TypeKind::Callback(_) | TypeKind::Opaque(_) => false,
        _ => true,
    }
}

/// `shape` with its innermost elements replaced by `leaf`.
pub(super) fn arrays_of(leaf: &Type, shape: &Type) -> Type {
    let shape = maybe_uninitialised(shape).unwrap_or(shape);
    let TypeKind::Array { element, count } = &shape.kind else {
        return leaf.clone();
    };
    let element = Arc::new(arrays_of(leaf, element));
    Type::new(
        leaf.name.clone(),
        element.size * count,
        leaf.align,
        TypeKind::Array {
            element,
            count: *count,
        },
    )
}
