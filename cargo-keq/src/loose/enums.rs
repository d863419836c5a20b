//! The enums among the inputs of C that is verified alone. Callers may pass them other numbers, such as a sum of flags.

use std::collections::BTreeSet;

use keq_ir::{Type, TypeKind};

use crate::source::Source;

/// What is taken for granted of them.
pub fn assumptions(source: &Source) -> Vec<String> {
    let mut names = BTreeSet::new();
    if let Some(side) = source.compiled().map(|c| &c.side) {
        let parameters = side.parameters.iter().map(|one| &one.ty);
        for ty in parameters.chain(side.globals.iter().map(|one| &one.ty)) {
            collect(ty, &mut names);
        }
    }
    let sentence = |name| format!("an input of type `{name}` is one of its enumerators");
    names.into_iter().map(sentence).collect()
}

/// A union's bytes may be anything, so it is not entered.
fn collect<'t>(ty: &'t Type, names: &mut BTreeSet<&'t str>) {
    match &ty.kind {
        TypeKind::Enum { .. } => _ = names.insert(ty.name.trim_start_matches("const ")),
        TypeKind::Array { element, .. } => collect(element, names),
        TypeKind::Pointer(pointer) => collect(&pointer.target, names),
        TypeKind::Struct { fields, .. } => fields.iter().for_each(|one| collect(&one.ty, names)),
        _ => {}
    }
}
