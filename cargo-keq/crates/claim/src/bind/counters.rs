//! The integers in which a reference keeps a sequence's length and capacity. Only their names say
//! which they are: the one after a pointer may as well be a mask or an index.

use keq_ir::{Field, TypeKind};

use crate::bind::Scalar;
use crate::bind::link::{Count, Counter, Link, Measure, Member};
use crate::bind::types::{capacity_at, is_sequence, plain_name};
use crate::bind::unify::{Unbound, Unified};
use crate::both::Both;

impl Measure {
    fn words(self) -> &'static [&'static str] {
        match self {
            Self::Length => &["len", "length", "count", "size", "n", "used"],
            Self::Capacity => &["cap", "capacity", "alloc", "allocated"],
        }
    }

    /// Whether the field's name is one of the words, joined to `stem` at either end.
    fn is_named_by(self, field: &Field, stem: &str) -> bool {
        let name = plain_name(&field.name);
        let rests = [name.strip_prefix(stem), name.strip_suffix(stem)];
        (rests.into_iter().flatten()).any(|rest| self.words().contains(&rest))
    }
}

/// Whether the name of `field` says that it is the length of `pointer`.
pub(crate) fn says_length(field: &Field, pointer: &Field) -> bool {
    ["", &plain_name(&pointer.name)]
        .iter()
        .any(|stem| Measure::Length.is_named_by(field, stem))
}

/// Whether the field is a slice, whose length the reference may keep in an integer of its own.
pub fn is_slice(field: &Field) -> bool {
    matches!(&field.ty.kind, TypeKind::Pointer(pointer) if is_sequence(pointer))
}

fn integer(field: &Field) -> Option<Scalar> {
    Scalar::of(&field.ty, field.bit_width).filter(Scalar::is_integer)
}

/// The reference's fields that measure one of its pointers.
#[derive(Clone, Copy, Default)]
pub struct Counters<'f> {
    pub length: Option<&'f Field>,
    pub capacity: Option<&'f Field>,
}

/// The counters of each of the `pairs` of fields, which are taken out of `spare`.
pub fn claim<'f>(pairs: &[Both<&Field>], spare: &mut Vec<&'f Field>) -> Unified<Vec<Counters<'f>>> {
    let is_counted = |pair: &Both<&Field>| is_slice(pair.candidate) && !is_slice(pair.reference);
    let mut wants = Vec::from_iter(pairs.iter().map(is_counted));
    let lengths = claim_all(Measure::Length, pairs, &wants, spare)?;
    // Without a length, a capacity is all that a growable buffer's other side would know of it.
    for ((wants, pair), length) in wants.iter_mut().zip(pairs).zip(&lengths) {
        *wants &= length.is_some() || capacity_at(&pair.candidate.ty).is_none();
    }
    let capacities = claim_all(Measure::Capacity, pairs, &wants, spare)?;
    let counters = |(length, capacity)| match length {
        Some(_) => Counters { length, capacity },
        // A block that cannot grow holds as many elements as it has room for.
        None => Counters {
            length: capacity,
            capacity: None,
        },
    };
    Ok(lengths.into_iter().zip(capacities).map(counters).collect())
}

/// A name that mentions its pointer goes first. A bare word is for the one pointer that is left.
fn claim_all<'f>(
    measure: Measure,
    pairs: &[Both<&Field>],
    wants: &[bool],
    spare: &mut Vec<&'f Field>,
) -> Unified<Vec<Option<&'f Field>>> {
    let ambiguous = |why: String| Unbound {
        why,
        help: Some(format!(
            "give the {measure} the pointer's name, as in `data_{}`, and the candidate a field for each other one; or pair a small adapter function",
            measure.words()[0]
        )),
    };
    let mut take = |pair: &Both<&Field>, stem: &str| {
        let is_it = |it: &mut &Field| integer(it).is_some() && measure.is_named_by(it, stem);
        match Vec::from_iter(spare.extract_if(.., is_it))[..] {
            [first, second, ..] => Err(ambiguous(format!(
                "both `{}` and `{}` could be the {measure} of `{}`",
                first.name, second.name, pair.reference.name
            ))),
            ref found => Ok(found.first().copied()),
        }
    };
    let (mut claimed, mut left) = (vec![None; pairs.len()], Vec::new());
    for (index, pair) in pairs.iter().enumerate().filter(|&(index, _)| wants[index]) {
        claimed[index] = take(pair, &plain_name(&pair.reference.name))?;
        left.extend(claimed[index].is_none().then_some(index));
    }
    if let Some((&first, others)) = left.split_first() {
        claimed[first] = take(&pairs[first], "")?;
        if let (Some(field), Some(&second)) = (claimed[first], others.first()) {
            return Err(ambiguous(format!(
                "`{}` could be the {measure} of `{}` or of `{}`",
                field.name, pairs[first].reference.name, pairs[second].reference.name
            )));
        }
    }
    Ok(claimed)
}

/// Makes `field` the reference's record of the member's length or capacity.
pub(crate) fn attach(
    member: &mut Member,
    measure: Measure,
    field: &Field,
    is_printed: bool,
) -> Unified<()> {
    let (Link::Pointer(pointer), Some(scalar)) = (&mut member.link, integer(field)) else {
        let (own, other) = (&field.name, &member.name);
        return Err(format!("`{own}` cannot be the {measure} of `{other}`").into());
    };
    let name = plain_name(&field.name);
    let is_count = name == "n" || name.starts_with("count") || name.ends_with("count");
    if pointer.is_untyped && pointer.candidate_stride > 1 && measure == Measure::Length && !is_count
    {
        let (own, other) = (&field.name, &member.name);
        return Err(format!("`{own}` could count the bytes of `{other}` or its elements").into());
    }
    let at = field.bit_offset.cast_signed() - member.at.reference.cast_signed();
    let side = &mut pointer.sides.reference;
    *match measure {
        Measure::Length => &mut side.count,
        Measure::Capacity => &mut side.capacity,
    } = Count::Stored { at, scalar };
    pointer.needs_terminator = false;
    let name = field.name.clone();
    (pointer.counters).extend(is_printed.then_some(Counter { name, measure }));
    Ok(())
}

/// Says what to do about a struct whose `fields` do not match the reference's one to one.
pub(crate) fn uneven(why: String, fields: &[&Field]) -> Unbound {
    let mut help = "give both structs the same fields, or pair a small adapter function".to_owned();
    if fields.iter().any(|field| is_slice(field)) {
        let [lengths, capacities] =
            [Measure::Length, Measure::Capacity].map(|measure| measure.words().join("`, `"));
        help += &format!(
            "; a length binds only by the names `{lengths}`, and a capacity by `{capacities}`, alone or joined to the pointer's"
        );
    }
    Unbound {
        why,
        help: Some(help),
    }
}
