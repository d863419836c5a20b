//! Binding two lists of fields or parameters.

use std::sync::Arc;

use keq_ir::{Extent, Field, Type, TypeKind};

use crate::Role;
use crate::bind::callbacks::is_untyped_pointer;
use crate::bind::counters::{attach, claim, is_slice, lends_bare_sequence, says_length, uneven};
use crate::bind::link::{Link, Measure, Member};
use crate::bind::types::{plain_name, with_data};
use crate::bind::unify::{Setting, Unified, unify_bits};
use crate::bind::user_data::{Holders, is_callback};
use crate::both::Both;

/// The fields of two structs, of which each may nest what the other lists flat. The candidate must,
/// where the reference has anonymous members.
pub(crate) fn unify_fields(
    fields: Both<&[Field]>,
    by_position: bool,
    setting: Setting,
) -> Unified<Vec<Member>> {
    let unify = |reference: &[Field]| match by_position {
        true => unify_by_position(Both::new(reference, fields.candidate), setting),
        false => unify_by_name(Both::new(reference, fields.candidate), setting),
    };
    let first_unbound = |members: &[Member]| members.iter().find_map(Member::why_unbound).cloned();
    let flat = unify(fields.reference);
    let Some(why) = flat
        .as_ref()
        .map_or_else(|why| Some(why.clone()), |it| first_unbound(it))
    else {
        return flat;
    };
    let opened = match by_position {
        true => fields.reference.to_vec(),
        false => opened_alike(fields),
    };
    let regrouped = unify(&nested_alike(
        Both::new(&opened, fields.candidate),
        by_position,
    ));
    if regrouped
        .as_ref()
        .is_ok_and(|it| first_unbound(it).is_none())
    {
        return regrouped;
    }
    // A field that does not bind matters only where it is touched, which can be seen in memory.
    let is_partly_bound = |members: &Vec<Member>| {
        setting == Setting::BehindPointer && members.iter().any(|it| it.why_unbound().is_none())
    };
    let regrouped = regrouped.ok().filter(|_| !by_position);
    let partial = flat.into_iter().chain(regrouped).filter(is_partly_bound);
    partial.min_by_key(|it| count_unbound(it)).ok_or(why)
}

fn count_unbound(members: &[Member]) -> usize {
    let each = members.iter().map(|member| match &member.link {
        Link::Record(inner) => count_unbound(inner),
        _ => usize::from(member.why_unbound().is_some()),
    });
    each.sum()
}

/// The reference's fields, with its own in place of each struct that the candidate has taken apart.
fn opened_alike(fields: Both<&[Field]>) -> Vec<Field> {
    let is_in = |all: &[Field], field: &Field| all.iter().any(|it| are_namesakes(it, field));
    let names = Vec::from_iter(fields.reference.iter().flat_map(names_within));
    let is_unique = |field: &Field| {
        names
            .iter()
            .filter(|it| **it == plain_name(&field.name))
            .count()
            == 1
    };
    let open = |outer: &Field| match &outer.ty.kind {
        TypeKind::Struct { fields: inner, .. }
            if !is_in(fields.candidate, outer)
                && inner.iter().all(is_unique)
                && inner.iter().any(|it| is_in(fields.candidate, it)) =>
        {
            Vec::from_iter(inner.iter().map(|field| Field {
                bit_offset: outer.bit_offset + field.bit_offset,
                ..field.clone()
            }))
        }
        _ => vec![outer.clone()],
    };
    fields.reference.iter().flat_map(open).collect()
}

/// The reference's fields, with those that one of the candidate's holds made one field like it.
fn nested_alike(fields: Both<&[Field]>, by_position: bool) -> Vec<Field> {
    let mut all = fields.reference.to_vec();
    let has_namesake =
        |own: &Field| !by_position && fields.reference.iter().any(|it| are_namesakes(it, own));
    for outer in fields.candidate {
        let bits = outer.bit_offset..outer.bit_offset + outer.ty.size * 8;
        let is_held = |field: &Field| match by_position {
            true => bits.contains(&field.bit_offset),
            // Not if another of the candidate's could be meant.
            false => {
                Vec::from_iter(fields.candidate.iter().filter(|own| {
                    let names = names_within(field);
                    names_within(own).iter().any(|name| names.contains(name))
                        && (*own == outer || are_namesakes(own, field) || !has_namesake(own))
                })) == [outer]
            }
        };
        let Some(first) = all
            .iter()
            .position(is_held)
            .filter(|_| !has_namesake(outer))
        else {
            continue;
        };
        match outer.ty.kind {
            TypeKind::Union { .. } => all[first].name.clone_from(&outer.name),
            TypeKind::Struct { .. } => {
                let held = all.extract_if(.., |field| is_held(field)).collect();
                all.insert(first, as_one_field(held, outer));
            }
            _ => {}
        }
    }
    all
}

/// The plain names of the field, and of all that it holds in itself.
fn names_within(field: &Field) -> Vec<String> {
    let inner = match &field.ty.kind {
        TypeKind::Struct { fields, .. } | TypeKind::Union { fields } => &fields[..],
        _ => &[],
    };
    inner
        .iter()
        .flat_map(names_within)
        .chain([plain_name(&field.name)])
        .collect()
}

/// Some fields, at least one, as a struct that goes by the name of `like`.
fn as_one_field(mut fields: Vec<Field>, like: &Field) -> Field {
    let name = like.name.clone();
    if let [only] = &fields[..] {
        return Field {
            name,
            ..only.clone()
        };
    }
    let bit_offset = fields
        .iter()
        .map(|field| field.bit_offset / 8 * 8)
        .min()
        .unwrap_or(0);
    fields
        .iter_mut()
        .for_each(|field| field.bit_offset -= bit_offset);
    let kind = TypeKind::Struct {
        fields,
        by_position: false,
    };
    Field {
        name,
        bit_offset,
        bit_width: None,
        ty: Arc::new(Type {
            kind,
            ..Type::clone(&like.ty)
        }),
    }
}

pub(super) fn are_namesakes(first: &Field, second: &Field) -> bool {
    plain_name(&first.name) == plain_name(&second.name)
}

/// One to one if the counts are equal; otherwise each slice takes a pointer and a length, in either order.
/// So does each string, or else none.
pub(crate) fn unify_parameters(fields: Both<&[Field]>, setting: Setting) -> Unified<Vec<Member>> {
    let fields = fields.map(with_data);
    let holders = Holders::in_order(&fields);
    let Both {
        mut reference,
        candidate,
    } = fields;
    reference.retain(|field| !holders.contains(field));
    let takes_lengths = reference.len() != candidate.len() && setting != Setting::Forwarded;
    let takes = |field: &Field, partner: &Field, has_c_strings: bool| {
        let is_text = matches!(&field.ty.kind, TypeKind::Pointer(it) if matches!(it.extent, Extent::Utf8 { .. }));
        (takes_lengths && !(has_c_strings && is_text))
            && (is_slice(field) || lends_bare_sequence(Both::new(partner, field)))
    };
    let wanted = |has_c_strings| {
        candidate.iter().fold(0, |at, field| {
            at + 1
                + usize::from(
                    reference
                        .get(at)
                        .is_some_and(|it| takes(field, it, has_c_strings)),
                )
        })
    };
    let has_c_strings = wanted(false) != reference.len();
    let takes_length = |field: &Field, partner: &Field| takes(field, partner, has_c_strings);
    if wanted(has_c_strings) != reference.len() {
        // A callback that does not bind is why its user data is left over.
        let callbacks = [&reference, &candidate].map(|own| own.iter().filter(|it| is_callback(it)));
        let [theirs, own] = callbacks;
        for (theirs, own) in theirs.zip(own) {
            unify_member(Both::new(theirs, own), setting)?;
        }
        let (own, other) = (candidate.len(), reference.len());
        return Err(format!("this side has {own} and the reference has {other}").into());
    }
    let mut rest = reference.into_iter();
    let mut next = || rest.next().expect("they were counted");
    let bind = |field: &&Field| {
        let mut partner = next();
        let mut length = takes_length(field, partner).then(&mut next);
        // As in `(argc, argv)`. No slice binds to an integer, so this hides no other reading.
        if let (TypeKind::Integer { .. }, Some(pointer)) = (&partner.ty.kind, &mut length)
            && !is_untyped_pointer(&pointer.ty)
        {
            std::mem::swap(&mut partner, pointer);
        }
        let mut member = unify_member(Both::new(partner, field), setting)?;
        if let Some(length) = length {
            let is_evident = says_length(length, partner);
            if !is_evident && candidate.iter().any(|own| are_namesakes(own, length)) {
                let (name, slice) = (&length.name, &field.name);
                let why = format!(
                    "`{name}` would be the length of `{slice}`, but this side has `{name}` too"
                );
                return Err(why.into());
            }
            attach(&mut member, Measure::Length, length, !is_evident)?;
        }
        Ok(member)
    };
    let mut members = candidate.iter().map(bind).collect::<Unified<_>>()?;
    holders.attach(&mut members);
    Ok(members)
}

/// In order, once the reference's lengths, capacities and user data are set aside.
fn unify_by_position(fields: Both<&[Field]>, setting: Setting) -> Unified<Vec<Member>> {
    let fields = fields.map(with_data);
    let (mut rest, mut spare) = (fields.reference.clone(), Vec::new());
    let holders = Holders::in_order(&fields);
    spare.extend(rest.extract_if(.., |field| holders.contains(field)));
    if rest.len() > fields.candidate.len() {
        let is_pointer = |field: &&Field| {
            matches!(field.ty.kind, TypeKind::Pointer(_) | TypeKind::Array { .. })
                || is_slice(field)
        };
        let pointers = (fields.as_ref()).map(|own| own.iter().copied().filter(is_pointer));
        let pointers = Vec::from_iter(pairs(pointers));
        let is_unnamed =
            |field: &Field| !fields.candidate.iter().any(|own| are_namesakes(own, field));
        let mut unnamed = Vec::from_iter(rest.iter().copied().filter(|field| is_unnamed(field)));
        let counters = claim(&pointers, &[], &mut unnamed)?.into_iter();
        spare.extend(counters.flat_map(|it| it.length.into_iter().chain(it.capacity)));
        rest.retain(|field| !spare.contains(field));
    }
    if rest.len() != fields.candidate.len() {
        let names = Vec::from_iter(rest.iter().map(|field| field.name.as_str())).join("`, `");
        let why = format!(
            "the fields bind by position, and this side has {} for `{names}`",
            fields.candidate.len()
        );
        return Err(uneven(why, &fields.candidate));
    }
    let pairs = Vec::from_iter(pairs(Both::new(rest, fields.candidate)));
    unify_pairs(&pairs, spare, setting)
}

fn pairs<T>(lists: Both<impl IntoIterator<Item = T>>) -> impl Iterator<Item = Both<T>> {
    std::iter::zip(lists.reference, lists.candidate).map(|(theirs, own)| Both::new(theirs, own))
}

pub(crate) fn unify_by_name(fields: Both<&[Field]>, setting: Setting) -> Unified<Vec<Member>> {
    let Both {
        reference,
        candidate,
    } = fields.map(with_data);
    let (mut spare, mut pairs, mut unbound) = (reference.clone(), Vec::new(), Vec::new());
    for field in candidate {
        let mut alike = Vec::from_iter(reference.iter().filter(|it| are_namesakes(it, field)));
        if alike.len() > 1 {
            alike.retain(|it| it.name == field.name);
        }
        match (alike.first()).and_then(|&partner| spare.iter().position(|it| it == partner)) {
            Some(index) => pairs.push(Both::new(spare.remove(index), field)),
            None => {
                let why = format!("no field matches `{}`", field.name);
                unbound.push(Member::unbound(Both::new(None, Some(field)), why.into()));
            }
        }
    }
    Ok([unbound, unify_pairs(&pairs, spare, setting)?].concat())
}

/// Each of the reference's `spare` fields should be the length or the capacity of one of the pairs.
fn unify_pairs(
    pairs: &[Both<&Field>],
    mut spare: Vec<&Field>,
    setting: Setting,
) -> Unified<Vec<Member>> {
    let all = Vec::from_iter(pairs.iter().map(|it| it.reference).chain(spare.clone()));
    let holders = Holders::find(pairs, &all, &spare);
    spare.retain(|field| !holders.contains(field));
    let counters = claim(pairs, &[], &mut spare)?;
    let own = Vec::from_iter(pairs.iter().map(|pair| pair.candidate.clone()));
    let mut members = Vec::from_iter(spare.iter().map(|field| leftover(field, &own)));
    for (&pair, counters) in pairs.iter().zip(counters) {
        let bound = unify_member(pair, setting)
            .and_then(|mut member| counters.attach(&mut member).map(|()| member));
        match bound {
            Ok(member) => members.push(member),
            Err(why) => {
                members.push(Member::unbound(pair.map(Some), why.clone()));
                let lost = counters.length.into_iter().chain(counters.capacity);
                members
                    .extend(lost.map(|it| Member::unbound(Both::new(Some(it), None), why.clone())));
            }
        }
    }
    holders.attach(&mut members);
    Ok(members)
}

/// For a field of the reference's that is none of the candidate's `own`.
pub(super) fn leftover(field: &Field, own: &[Field]) -> Member {
    let why = format!("no field matches `{}`", field.name);
    Member::unbound(
        Both::new(Some(field), None),
        uneven(why, &Vec::from_iter(own)),
    )
}

pub(super) fn unify_member(fields: Both<&Field>, setting: Setting) -> Unified<Member> {
    let name = &fields.candidate.name;
    let reach =
        |role: Role| fields[role].bit_offset % 8 + u64::from(fields[role].bit_width.unwrap_or(0));
    if Role::BOTH
        .into_iter()
        .any(|role| reach(role) > keq_ir::MAX_BITS.into())
    {
        return Err(format!("the bit-field `{name}` spans more than 16 bytes").into());
    }
    let link = unify_bits(
        fields.map(|field| &*field.ty),
        fields.map(|field| field.bit_width),
        setting,
    );
    let link = link.map_err(|why| match name.is_empty() {
        true => why,
        false => why.after(&format!("for `{name}`, ")),
    });
    Ok(Member::of(fields, link?))
}
