//! Which constant and which member of a tagged union go with which variant.

use keq_claim::Both;
use keq_claim::bind::plain_name;
use keq_ir::{Field, Representation, Storage, TypeKind, Variant};

use super::binds_whole;

/// Adds the tag and the variants' options to `own`. No member is left over.
pub(super) fn guess(
    members: &[Field],
    variants: &[Variant],
    own: &mut Representation,
) -> Option<Vec<String>> {
    let is_enum = |it: &&Field| matches!(it.ty.kind, TypeKind::Enum { .. });
    let tag = (members.iter().find(is_enum)).or(members.first())?;
    let constants = match &tag.ty.kind {
        TypeKind::Enum { values, .. } => Vec::from_iter(values.iter().map(|it| it.0.clone())),
        _ => Vec::new(),
    };
    let mut free = Vec::new();
    for member in members.iter().filter(|&it| it != tag) {
        match &member.ty.kind {
            TypeKind::Union { fields } => free.extend(fields.iter().map(|it| {
                // An anonymous union goes by the name of its first member.
                match fields[0].name == member.name {
                    true => (it.name.clone(), it),
                    false => (format!("{}.{}", member.name, it.name), it),
                }
            })),
            _ => free.push((member.name.clone(), member)),
        }
    }
    for (index, variant) in variants.iter().enumerate() {
        let name = plain_name(&variant.name);
        let named = constants
            .iter()
            .filter(|it| plain_name(it).ends_with(&name));
        let constant = named.min_by_key(|it| it.len()).or(constants.get(index));
        let fits = |member: &Field| match (&variant.fields[..], &member.ty.kind) {
            ([], _) => false,
            ([only], _) if binds_whole(Both::new(&member.ty, &only.ty)) => true,
            (all, TypeKind::Struct { fields, .. }) => all.len() == fields.len(),
            _ => false,
        };
        let likeness = |it: &Field| {
            let is_exact = variant
                .fields
                .first()
                .is_some_and(|own| own.ty.kind == it.ty.kind);
            (plain_name(&it.name) != name, !is_exact)
        };
        let fitting = (0..free.len()).filter(|&at| fits(free[at].1));
        let storage = Storage {
            tag: Some(constant.map_or(index.to_string(), String::clone)),
            member: (fitting.min_by_key(|&at| likeness(free[at].1))).map(|at| free.remove(at).0),
            ..Storage::default()
        };
        own.parts.push((variant.name.clone(), storage));
    }
    own.tag = Some(tag.name.clone());
    Some(Vec::new())
}
