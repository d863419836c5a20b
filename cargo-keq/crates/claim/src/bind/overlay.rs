//! Binding a struct that keeps the reference's bit-fields, or its padding, in plain bytes, as the
//! output of bindgen and c2rust does. Only offsets say what goes with what.

use std::ops::Range;

use keq_ir::{Field, POINTER_BITS, Type, TypeKind};

use crate::bind::link::{Link, Member, Surplus};
use crate::bind::members::unify_member;
use crate::bind::types::with_data;
use crate::bind::{Scalar, Setting};
use crate::both::Both;

fn bits(field: &Field) -> Range<u64> {
    field.bit_offset..field.bit_offset + field.bit_width.map_or(field.ty.size * 8, u64::from)
}

/// Whether it is made of integers alone, with nothing between them.
fn is_storage(ty: &Type) -> bool {
    match &ty.kind {
        TypeKind::Array { element, .. } => is_storage(element),
        TypeKind::Struct { fields, .. } => {
            matches!(with_data(fields)[..], [only] if only.ty.size == ty.size && is_storage(&only.ty))
        }
        _ => matches!(ty.kind, TypeKind::Integer { .. }),
    }
}

/// `None` unless the structs have one size, and each of the reference's fields is one of the
/// candidate's, or a bit-field within one.
pub(super) fn unify_by_offset(
    types: Both<&Type>,
    fields: Both<&[Field]>,
    setting: Setting,
) -> Option<Link> {
    let fields = fields.map(with_data);
    let is_in_order = fields.candidate.is_sorted_by_key(|it| it.bit_offset);
    (types.map(|ty| ty.size).is_same() && is_in_order).then_some(())?;
    let has_bit_fields = fields.reference.iter().any(|it| it.bit_width.is_some());
    let (mut members, mut bound) = (Vec::new(), 0);
    for &own in &fields.candidate {
        let overlaps =
            |it: &&Field| bits(it).start < bits(own).end && bits(own).start < bits(it).end;
        let theirs = Vec::from_iter(fields.reference.iter().copied().filter(overlaps));
        members.push(match theirs[..] {
            [only] if only.bit_width.is_none() && bits(only) == bits(own) => {
                unify_member(Both::new(only, own), setting).ok()?
            }
            // It is rather a field of the candidate's own.
            [] if !has_bit_fields && !matches!(own.ty.kind, TypeKind::Array { .. }) => return None,
            _ => Member::of(Both::twice(own), storage(own, &theirs)?),
        });
        bound += theirs.len();
    }
    let link = Link::Record(members);
    (bound == fields.reference.len() && link.require_whole().is_ok()).then_some(link)
}

/// A field of the candidate's that holds these bit-fields, and padding.
fn storage(own: &Field, theirs: &[&Field]) -> Option<Link> {
    is_storage(&own.ty).then_some(())?;
    let (mut members, whole) = (Vec::new(), bits(own));
    let pad = |members: &mut Vec<Member>, gap: Range<u64>| {
        members.extend(gap.clone().step_by(POINTER_BITS as usize).map(|start| {
            let width = (gap.end - start).min(POINTER_BITS.into()) as u32;
            Member {
                at: Both::twice(start - whole.start),
                ..Member::whole(Link::Surplus(Box::new(Surplus::Padding(width))))
            }
        }));
    };
    let mut next = whole.start;
    for &field in theirs {
        let (range, width) = (bits(field), field.bit_width?);
        (next <= range.start && range.end <= whole.end && width <= POINTER_BITS).then_some(())?;
        let mut scalar = Scalar::of(&field.ty, Some(width))?;
        // The bytes may hold any number, as those of an integer against an enum do.
        scalar.open(false);
        pad(&mut members, next..range.start);
        let link = Link::Scalar {
            sides: Both::twice(scalar),
            by_bits: true,
        };
        members.push(Member {
            at: Both::twice(range.start - whole.start),
            ..Member::of(Both::twice(field), link)
        });
        next = range.end;
    }
    pad(&mut members, next..whole.end);
    Some(Link::Record(members))
}

impl Link {
    /// The bytes in which the candidate has a field and the reference padding, each with those bits.
    pub(crate) fn spelled_padding(&self, at: u64) -> Vec<(u64, u8)> {
        match self {
            Self::Record(members) => (members.iter())
                .flat_map(|it| it.link.spelled_padding(at + it.at.candidate))
                .collect(),
            Self::Array { elements, .. } if elements.link.spelled_padding(0).is_empty() => {
                Vec::new()
            }
            Self::Array { count, elements } => (0..*count)
                .flat_map(|index| {
                    elements
                        .link
                        .spelled_padding(at + index * elements.strides.candidate * 8)
                })
                .collect(),
            Self::Surplus(surplus) => match **surplus {
                Surplus::Padding(width) => {
                    let bytes = (keq_ir::mask(width) << (at % 8)).to_le_bytes();
                    (at / 8..).zip(bytes).filter(|it| it.1 != 0).collect()
                }
                _ => Vec::new(),
            },
            _ => Vec::new(),
        }
    }

    /// Whether it stands for padding of the reference's.
    pub fn is_padding(&self) -> bool {
        matches!(self, Self::Surplus(it) if matches!(**it, Surplus::Padding(_)))
    }
}
