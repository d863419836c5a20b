//! Binding two lists of fields or parameters.

use std::sync::Arc;

use keq_ir::{Extent, Field, Type, TypeKind};

use crate::Role;
use crate::bind::Scalar;
use crate::bind::link::{Count, Link, Member};
use crate::bind::types::with_data;
use crate::bind::unify::{Setting, Unified, unify_bits};
use crate::both::Both;

/// The fields of two structs, of which the candidate may nest what the reference lists flat, as
/// it must where the reference has anonymous members.
pub(super) fn unify_fields(
    fields: Both<&[Field]>,
    by_position: bool,
    setting: Setting,
) -> Unified<Vec<Member>> {
    let unify = |reference: &[Field]| match by_position {
        true => unify_in_order(Both::new(reference, fields.candidate), setting),
        false => unify_by_name(Both::new(reference, fields.candidate), setting),
    };
    unify(fields.reference)
        .or_else(|why| unify(&nested_alike(fields, by_position)).map_err(|_| why))
}

/// The reference's fields, with those that one of the candidate's holds made one field like it.
fn nested_alike(fields: Both<&[Field]>, by_position: bool) -> Vec<Field> {
    let mut all = fields.reference.to_vec();
    for outer in fields.candidate {
        let bits = outer.bit_offset..outer.bit_offset + outer.ty.size * 8;
        let is_held = |field: &Field| match by_position {
            true => bits.contains(&field.bit_offset),
            false => names_within(outer)
                .iter()
                .any(|name| names_within(field).contains(name)),
        };
        let has_namesake = !by_position
            && all
                .iter()
                .any(|field| plain_name(field) == plain_name(outer));
        let Some(first) = all.iter().position(is_held).filter(|_| !has_namesake) else {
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
        .chain([plain_name(field)])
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

/// Without what naming conventions differ in.
fn plain_name(field: &Field) -> String {
    field
        .name
        .trim_start_matches("r#")
        .replace('_', "")
        .to_lowercase()
}

/// One to one if the counts are equal; otherwise each slice takes a pointer and a length.
pub(super) fn unify_in_order(fields: Both<&[Field]>, setting: Setting) -> Unified<Vec<Member>> {
    let Both {
        reference,
        candidate,
    } = fields.map(with_data);
    let takes_lengths = reference.len() != candidate.len() && setting != Setting::Forwarded;
    let takes_length = |field: &Field| takes_lengths && is_slice(field);
    let wanted: usize = candidate
        .iter()
        .map(|field| 1 + usize::from(takes_length(field)))
        .sum();
    if wanted != reference.len() {
        return Err(format!(
            "this side has {} and the reference has {}",
            candidate.len(),
            reference.len()
        ));
    }
    let mut next = 0;
    let bind = |field: &&Field| {
        let length = takes_length(field).then(|| reference[next + 1]);
        let member = unify_member(Both::new(reference[next], field), length, setting);
        next += 1 + usize::from(length.is_some());
        member
    };
    candidate.iter().map(bind).collect()
}

pub(super) fn unify_by_name(fields: Both<&[Field]>, setting: Setting) -> Unified<Vec<Member>> {
    let Both {
        reference,
        candidate,
    } = fields.map(with_data);
    let mut is_taken = vec![false; reference.len()];
    let mut partners = Vec::new();
    for field in &candidate {
        let alike: Vec<_> = (0..reference.len())
            .filter(|&index| plain_name(reference[index]) == plain_name(field))
            .collect();
        let partner = match alike[..] {
            [only] => Some(only),
            _ => alike
                .into_iter()
                .find(|&index| reference[index].name == field.name),
        };
        let partner = partner
            .filter(|&index| !is_taken[index])
            .ok_or_else(|| format!("no field matches `{}`", field.name))?;
        is_taken[partner] = true;
        partners.push(partner);
    }
    let mut members = Vec::new();
    for (field, partner) in candidate.into_iter().zip(partners) {
        let beside = [partner + 1, partner.wrapping_sub(1)];
        let length = beside
            .into_iter()
            .find(|&index| is_slice(field) && is_taken.get(index) == Some(&false));
        length.into_iter().for_each(|index| is_taken[index] = true);
        members.push(unify_member(
            Both::new(reference[partner], field),
            length.map(|index| reference[index]),
            setting,
        )?);
    }
    match is_taken.iter().position(|taken| !taken) {
        Some(index) => Err(format!("no field matches `{}`", reference[index].name)),
        None => Ok(members),
    }
}

fn unify_member(fields: Both<&Field>, length: Option<&Field>, setting: Setting) -> Unified<Member> {
    let name = &fields.candidate.name;
    let reach =
        |role: Role| fields[role].bit_offset % 8 + u64::from(fields[role].bit_width.unwrap_or(0));
    if Role::BOTH
        .into_iter()
        .any(|role| reach(role) > keq_ir::MAX_BITS.into())
    {
        return Err(format!("the bit-field `{name}` spans more than 16 bytes"));
    }
    let mut link = unify_bits(
        fields.map(|field| &*field.ty),
        fields.map(|field| field.bit_width),
        setting,
    )
    .map_err(|why| format!("for `{name}`, {why}"))?;
    if let Some(length) = length {
        let scalar = Scalar::of(&length.ty, length.bit_width).filter(Scalar::is_integer);
        let (Link::Pointer(pointer), Some(scalar)) = (&mut link, scalar) else {
            return Err(format!(
                "`{}` cannot be the length of `{name}`",
                length.name
            ));
        };
        let at = length.bit_offset.cast_signed() - fields.reference.bit_offset.cast_signed();
        pointer.sides.reference.count = Count::Stored { at, scalar };
        pointer.needs_terminator = false;
    }
    Ok(Member {
        name: name.clone(),
        at: fields.map(|field| field.bit_offset),
        link,
    })
}

/// Whether the field is a slice, whose length the reference may keep in an integer of its own.
fn is_slice(field: &Field) -> bool {
    matches!(&field.ty.kind, TypeKind::Pointer(pointer) if matches!(pointer.extent, Extent::Slice { .. } | Extent::Utf8 { .. }))
}
