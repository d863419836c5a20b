//! Guessing how a Rust type stands for a C type. A guess is only ever proposed: the proof checks it.

mod fields;
mod variants;

use std::sync::Arc;

use keq_claim::Both;
use keq_claim::bind::{Link, Setting, Surplus, unify};
use keq_front_rust::TypeAttributes;
use keq_ir::{Counterpart, Expression, Extent, Representation, Side, Type, TypeKind};

/// The type whose binding is why a pair cannot be set up.
pub struct Fault {
    /// Its name.
    pub name: String,
    /// What would mend it, if it has no representation yet.
    pub help: Option<String>,
}

impl Fault {
    /// That which the error's `headline` is about. `file` is the reference's, as the user names it.
    pub fn find(sides: Both<&Side>, headline: &str, file: &str) -> Option<Self> {
        let is_meant = |types: &Both<&Type>| match unify(*types, Setting::BehindPointer) {
            Ok(link) => link.any(|it| {
                let Link::Surplus(surplus) = it else {
                    return false;
                };
                matches!(&**surplus, Surplus::Unbound { why, .. } if headline.contains(&why.why))
            }),
            Err(unbound) => headline.contains(&unbound.why),
        };
        let types = correspondences(sides).find(is_meant)?;
        if let Some(own) = &types.candidate.declaration.representation {
            let (name, help) = (own.name.clone(), None);
            // Another C type is the pair's mistake, and not the type's.
            let mut counterparts = types.reference.declaration.counterparts.iter();
            return counterparts
                .any(|it| it.id == own.id)
                .then_some(Self { name, help });
        }
        let name = types.candidate.name.clone();
        let help = guess(types).map(|(mut own, left)| {
            own.derived
                .extend(left.iter().map(|it| (it.clone(), unwritten("…"))));
            let attributes = TypeAttributes::new(&own, "keq", file, None);
            let mut lines = vec![format!(
                "say once how `{name}` stands for the C type, perhaps so:"
            )];
            lines.extend(attributes.lines());
            lines.extend(left.first().map(|it| {
                format!("a field that may hold anything goes in `c_ignores({it})` instead")
            }));
            lines.join("\n")
        });
        Some(Self { name, help })
    }
}

/// The declared types that the two functions take and return, paired in order.
pub(crate) fn correspondences(sides: Both<&Side>) -> impl Iterator<Item = Both<&Type>> {
    let lists = sides.map(|side| {
        let parameters = side.parameters.iter().chain(&side.outputs.parameters);
        (parameters.map(|it| &it.ty).chain([&side.call.ty])).filter_map(|ty| declared(ty))
    });
    (lists.reference.zip(lists.candidate)).map(|(theirs, own)| Both::new(theirs, own))
}

/// The struct, or enum with data, that `ty` is, points to, or holds on success.
pub(crate) fn declared(ty: &Type) -> Option<&Type> {
    match &ty.kind {
        TypeKind::Pointer(it) if matches!(it.extent, Extent::One | Extent::Unknown) => {
            declared(&it.target)
        }
        TypeKind::Variants { variants, .. } => match ty.name.split_once('<') {
            Some(("Option" | "Result", _)) => {
                let success = variants
                    .iter()
                    .find(|it| it.name == "Some" || it.name == "Ok")?;
                declared(&success.fields.first()?.ty)
            }
            _ => Some(ty),
        },
        TypeKind::Struct { fields, .. } => {
            (!fields.is_empty() && !ty.name.starts_with('(')).then_some(ty)
        }
        _ => None,
    }
}

/// A representation under which the types bind, and the reference's fields that it leaves unbound.
pub(crate) fn guess(types: Both<&Type>) -> Option<(Representation, Vec<String>)> {
    let unfolded = types.map(|ty| ty.unfolded().unwrap_or_else(|| ty.clone()));
    let TypeKind::Struct { fields: theirs, .. } = &unfolded.reference.kind else {
        return None;
    };
    let is_qualifier = |word: &&str| ["const", "volatile"].contains(word);
    let words = (types.reference.name.split(' ')).skip_while(is_qualifier);
    let mut own = Representation {
        // No type of a crate has this one.
        id: usize::MAX,
        name: types.candidate.name.clone(),
        reference: Vec::from_iter(words).join(" "),
        ..Representation::default()
    };
    if own.reference.contains('(') || own.name.contains('<') {
        return None;
    }
    let left = match &unfolded.candidate.kind {
        TypeKind::Struct { fields, .. } => fields::guess(Both::new(theirs, fields), &mut own)?,
        TypeKind::Variants { variants, .. } => variants::guess(theirs, variants, &mut own)?,
        _ => return None,
    };
    let (mut both, shared) = (types.map(|ty| Arc::new(ty.clone())), Arc::new(own));
    represent(&mut both.candidate, types.candidate, &shared);
    answer(&mut both.reference, &[Arc::new(counterpart(&shared))]);
    unify(both.as_ref().map(|it| &**it), Setting::BehindPointer).ok()?;
    Some((Arc::unwrap_or_clone(shared), left))
}

/// Gives each type within `ty` that is `which` this representation.
pub(crate) fn represent(ty: &mut Arc<Type>, which: &Type, own: &Arc<Representation>) {
    let ty = Arc::make_mut(ty);
    if (&ty.name, &ty.kind) == (&which.name, &which.kind) {
        ty.declaration.representation = Some(own.clone());
    }
    (ty.parts_mut().into_iter()).for_each(|part| represent(part, which, own));
}

/// Gives each declared type within `ty` these counterparts. Whether the right one has them shows
/// only once the C is compiled with the attribute.
pub(crate) fn answer(ty: &mut Arc<Type>, counterparts: &[Arc<Counterpart>]) {
    let ty = Arc::make_mut(ty);
    if matches!(ty.kind, TypeKind::Struct { .. } | TypeKind::Enum { .. }) {
        ty.declaration.counterparts = counterparts.to_vec();
    }
    (ty.parts_mut().into_iter()).for_each(|part| answer(part, counterparts));
}

/// One that is good only for binding: its constants are merely distinct.
pub(crate) fn counterpart(own: &Representation) -> Counterpart {
    let parts = own.parts.iter().map(|it| &it.1);
    let counts = parts.clone().flat_map(|it| [&it.length, &it.capacity]);
    let constants = parts.flat_map(|it| [&it.tag, &it.none]).flatten();
    Counterpart {
        id: own.id,
        invariant: None,
        counts: counts.flatten().map(|it| unwritten(it)).collect(),
        constants: constants.cloned().zip(0..).collect(),
    }
}

/// An expression without an entry.
fn unwritten(text: &str) -> Expression {
    Expression {
        entry: String::new(),
        text: text.to_owned(),
        ty: Arc::new(Type::new(
            "usize",
            8,
            8,
            TypeKind::Integer { signed: false },
        )),
    }
}

/// Whether values of these types bind as they are, with nothing left over.
pub(crate) fn binds_whole(types: Both<&Type>) -> bool {
    unify(types, Setting::Value).is_ok()
}
