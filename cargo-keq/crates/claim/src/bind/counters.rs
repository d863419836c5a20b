//! The integers in which a reference keeps a sequence's length and capacity. Only their names say
//! which they are: the one after a pointer may as well be a mask or an index.

use keq_ir::{Field, TypeKind};

use crate::bind::Scalar;
use crate::bind::link::{Count, Counter, Link, Measure, Member, Surplus};
use crate::bind::owners::Optional;
use crate::bind::store::{Home, OwnerLink, Store};
use crate::bind::types::{capacity_at, is_sequence, plain_name};
use crate::bind::unify::{Setting, Unbound, Unified, unify};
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
    let optional = Optional::of(&field.ty);
    let ty = optional.as_ref().map_or(&field.ty, |it| &it.payload);
    matches!(&ty.kind, TypeKind::Pointer(pointer) if is_sequence(pointer))
}

/// Whether the candidate lends something that owns a sequence, and the reference gets just its elements.
pub(super) fn lends_bare_sequence(fields: Both<&Field>) -> bool {
    let link = unify(fields.map(|it| &*it.ty), Setting::Value);
    let Ok(Link::Pointer(pointer)) = link else {
        return false;
    };
    let inner = pointer.elements.as_ref().map(|it| &it.link);
    matches!(inner, Some(Link::Owner(it)) if it.stores.reference.home == Home::Inline(None))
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

impl Counters<'_> {
    pub(super) fn attach(self, member: &mut Member) -> Unified<()> {
        let fields = [
            (Measure::Length, self.length),
            (Measure::Capacity, self.capacity),
        ];
        (fields.into_iter()).try_for_each(|(measure, field)| {
            field.map_or(Ok(()), |field| attach(member, measure, field, true))
        })
    }
}

/// The counters of each of the `pairs` of fields, which are taken out of `spare`. The user may have
/// `stated` a pair's length, and its capacity.
pub fn claim<'f>(
    pairs: &[Both<&Field>],
    stated: &[[bool; 2]],
    spare: &mut Vec<&'f Field>,
) -> Unified<Vec<Counters<'f>>> {
    let stated = |index: usize| stated.get(index).copied().unwrap_or_default();
    let is_counted = |pair: &Both<&Field>| is_slice(pair.candidate) && !is_slice(pair.reference);
    let wants = |wanted: &dyn Fn(usize) -> bool| {
        Vec::from_iter((0..pairs.len()).map(|index| is_counted(&pairs[index]) && wanted(index)))
    };
    let lengths = claim_all(Measure::Length, pairs, &wants(&|it| !stated(it)[0]), spare)?;
    let has_length = |index: usize| lengths[index].is_some() || stated(index)[0];
    // Without a length, a capacity is all that a growable buffer's other side would know of it.
    let can_grow = |index: usize| {
        let ty = &pairs[index].candidate.ty;
        capacity_at(Optional::of(ty).as_ref().map_or(ty, |it| &it.payload)).is_some()
    };
    let wanted = wants(&|it| !stated(it)[1] && (has_length(it) || !can_grow(it)));
    let capacities = claim_all(Measure::Capacity, pairs, &wanted, spare)?;
    let counters = |(index, capacity)| match has_length(index) {
        true => Counters {
            length: lengths[index],
            capacity,
        },
        // A block that cannot grow holds as many elements as it has room for.
        false => Counters {
            length: capacity,
            capacity: None,
        },
    };
    Ok(capacities.into_iter().enumerate().map(counters).collect())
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
            "say which it is: put `#[keq::represents]` on the type, and `#[keq({} = \"…\")]` on the field",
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
    let (own, other) = (&field.name, member.name.clone());
    let refusal = || Unbound::from(format!("`{own}` cannot be the {measure} of `{other}`"));
    let scalar = integer(field).ok_or_else(refusal)?;
    let at = field.bit_offset.cast_signed() - member.at.reference.cast_signed();
    let name = own.clone();
    let counter = is_printed.then_some(Counter { name, measure });
    if let Some((nothing, _)) = member.link.optional_mut() {
        let mut zero = Member::surplus(field, Surplus::Zero(scalar.clone()));
        zero.at.reference = at.cast_unsigned();
        nothing.push(zero);
    }
    let count = Count::Stored { at, scalar };
    let Link::Pointer(pointer) = &mut member.link else {
        let is_open = |it: &&mut OwnerLink| {
            let Store {
                length, capacity, ..
            } = &it.stores.reference;
            !it.is_single && *[length, capacity][measure as usize] == Count::Unknown
        };
        let owner = member
            .link
            .field_owner_mut()
            .filter(is_open)
            .ok_or_else(refusal)?;
        owner.stores.reference.set(measure, count);
        owner.counters.extend(counter);
        return Ok(());
    };
    if let Some(Link::Owner(owner)) = pointer.elements.as_mut().map(|it| &mut it.link)
        && pointer.sides.candidate.count == Count::Fixed(1)
    {
        let store = &mut owner.stores.reference;
        (store.has_nul, store.length) = (false, Count::Unknown);
        (store.home == Home::Inline(None))
            .then_some(())
            .ok_or_else(refusal)?;
    }
    let name = plain_name(&field.name);
    let is_count = name == "n" || name.starts_with("count") || name.ends_with("count");
    if pointer.is_untyped && pointer.candidate_stride > 1 && measure == Measure::Length && !is_count
    {
        return Err(format!("`{own}` could count the bytes of `{other}` or its elements").into());
    }
    let side = &mut pointer.sides.reference;
    *match measure {
        Measure::Length => &mut side.count,
        Measure::Capacity => &mut side.capacity,
    } = count;
    pointer.needs_terminator = false;
    pointer.counters.extend(counter);
    Ok(())
}

/// Says what to do about a struct whose `fields` do not match the reference's one to one.
pub(crate) fn uneven(why: String, fields: &[&Field]) -> Unbound {
    let mut help =
        "give both structs the same fields, or say how they correspond with `#[keq::represents]`"
            .to_owned();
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
