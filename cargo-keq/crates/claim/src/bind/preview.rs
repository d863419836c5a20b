//! Whether two signatures would bind, asked before either side has any code.

use keq_ir::{Extent, Field, Side, Type, TypeKind};

use crate::Options;
use crate::bind::Binding;
use crate::both::Both;
use crate::shared::{has_bare_pointer, has_inner_pointer, with_addresses};

/// Says why the pair could not be set up, as far as the types tell.
pub fn binds(reference: &Side, candidate: &Side) -> Result<(), String> {
    let shared = || with_addresses(Both::new(reference, candidate), &Options::default(), true);
    if has_bare_pointer(candidate) {
        return shared().map(drop).map_err(|it| it.headline);
    }
    match binds_apart(reference, candidate) {
        Err(_) if has_inner_pointer(candidate) && shared().is_ok() => Ok(()),
        result => result,
    }
}

fn binds_apart(reference: &Side, candidate: &Side) -> Result<(), String> {
    Binding::new(Both::new(reference, candidate), &Options::default()).map_err(|it| it.headline)?;
    for parameter in &candidate.parameters {
        let ty = match &parameter.ty.kind {
            TypeKind::Pointer(pointer) if parameter.reach.is_some() => &pointer.target,
            _ => &parameter.ty,
        };
        if holds_raw_pointer(ty) {
            return Err(format!(
                "nothing can say how much memory the pointers within `{}` point to",
                parameter.name
            ));
        }
    }
    Ok(())
}

fn holds_raw_pointer(ty: &Type) -> bool {
    let any = |fields: &[Field]| fields.iter().any(|field| holds_raw_pointer(&field.ty));
    match &ty.kind {
        TypeKind::Pointer(it) => it.extent == Extent::Unknown || holds_raw_pointer(&it.target),
        TypeKind::Array { element, .. } => holds_raw_pointer(element),
        TypeKind::Struct { fields, .. } => any(fields),
        TypeKind::Variants { variants, .. } => variants.iter().any(|it| any(&it.fields)),
        _ => false,
    }
}
