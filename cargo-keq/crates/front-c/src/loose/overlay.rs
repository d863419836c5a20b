//! Structs whose memory is used as something else too.
//!
//! An array of structs has no values in its padding, and only some in a `_Bool` or an enum. Data that
//! follows a header may lie anywhere over such an array, so its memory is taken as plain bytes.

use std::sync::Arc;

use keq_ir::{Field, Parameter, Side, Type, TypeKind};

use super::extents::{is_plain, pointer, retargeted};

/// Whether each of its bits counts, and may be anything.
fn is_dense(ty: &Type) -> bool {
    match &ty.kind {
        TypeKind::Bool | TypeKind::Enum { .. } => false,
        TypeKind::Array { element, .. } => is_dense(element),
        TypeKind::Struct { fields, .. } => {
            let bits = |field: &Field| field.bit_width.map_or(field.ty.size * 8, u64::from);
            fields.iter().map(bits).sum::<u64>() == ty.size * 8
                && fields.iter().all(|field| is_dense(&field.ty))
        }
        _ => true,
    }
}

/// `ty` with every pattern of its bytes among its values, as a union has.
pub(super) fn as_bytes(ty: &Arc<Type>) -> Arc<Type> {
    match &ty.kind {
        TypeKind::Struct { fields, .. } if is_plain(ty) && !is_dense(ty) => Arc::new(Type {
            kind: TypeKind::Union {
                fields: fields.clone(),
            },
            ..Type::clone(ty)
        }),
        _ => ty.clone(),
    }
}

/// Takes a parameter's memory as bytes on both sides, if one does.
pub(super) fn share(reference: &mut Side, candidate: &mut Side) {
    let is_bytes = |one: &Parameter| {
        pointer(&one.ty).is_some_and(|it| matches!(it.target.kind, TypeKind::Union { .. }))
    };
    let pairs = reference
        .parameters
        .iter_mut()
        .zip(&mut candidate.parameters);
    for (theirs, own) in pairs.filter(|(theirs, own)| is_bytes(theirs) != is_bytes(own)) {
        for parameter in [theirs, own] {
            if let Some(it) = pointer(&parameter.ty) {
                parameter.ty = retargeted(&parameter.ty, it.extent, Some(as_bytes(&it.target)));
            }
        }
    }
}
