//! How a value on one side corresponds to a value on the other.

use std::fmt;
use std::sync::Arc;

use keq_ir::{Expression, Field, Type};

use crate::bind::store::{OwnerLink, Store};
use crate::bind::unify::{Unbound, Unified};
use crate::bind::{CallbackLink, Scalar, Setting, unify};
use crate::both::Both;
use crate::name::Name;

/// A correspondence between two types, part by part. Positions count bits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Link {
    Scalar {
        sides: Both<Scalar>,
        by_bits: bool,
    },
    Record(Vec<Member>),
    Array {
        count: u64,
        elements: Box<Elements>,
    },
    Variants {
        tags: Both<Tag>,
        variants: Vec<VariantLink>,
    },
    /// Both borrow memory, and are compared by where they point.
    Pointer(Box<PointerLink>),
    Owner(Box<OwnerLink>),
    Callback(Box<CallbackLink>),
    Represented(Box<RepresentedLink>),
    Surplus(Box<Surplus>),
    /// That of a recursive type within itself, which is [worked out](Link::unfolded) when it is reached.
    Recursive(Both<Arc<Type>>),
}

/// A link, and what holds of each side's value besides.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RepresentedLink {
    pub link: Link,
    pub types: Both<Arc<Type>>,
    pub invariants: Both<Option<Expression>>,
}

impl RepresentedLink {
    /// Each field that has a `none`, by its path, with the reference's width and bits for `None`.
    pub(crate) fn sentinels(&self) -> Vec<(String, u32, u128)> {
        let (own, mut all) = (&self.types.candidate.declaration.representation, Vec::new());
        self.link.visit(Name::Root(""), &mut |link, name| {
            let path = name.to_string().trim_start_matches('.').to_owned();
            let storage = own.as_ref().and_then(|it| it.part(&path));
            if let Link::Variants { tags, variants } = link
                && storage.is_some_and(|it| it.none.is_some())
                && let Some(bits) = variants.iter().find_map(|it| it.tags.reference)
            {
                all.push((path, tags.reference.width, bits));
            }
        });
        all
    }
}

/// A field that has no counterpart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Surplus {
    /// So many bits of the reference's, which may hold anything.
    Ignored(u64),
    /// So many bits that are padding in the reference, and part of a field in the candidate.
    Padding(u32),
    /// A number of the reference's that is zero.
    Zero(Scalar),
    /// One that follows from the candidate's value, which has the type `owner`.
    Derived {
        scalars: Both<Scalar>,
        expression: Expression,
        owner: Arc<Type>,
    },
    /// So many bits of each side, which no function may touch.
    Unbound { bits: Both<u64>, why: Unbound },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    /// The candidate's name for it; empty for the inside of a wrapper.
    pub name: String,
    /// The reference's name for it.
    pub partner: String,
    pub at: Both<u64>,
    pub link: Link,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Elements {
    /// In bytes.
    pub strides: Both<u64>,
    pub link: Link,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tag {
    pub at: u64,
    pub width: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VariantLink {
    pub name: String,
    /// See [`keq_ir::Variant::tag`].
    pub tags: Both<Option<u128>>,
    pub link: Link,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PointerLink {
    pub sides: Both<PointerSide>,
    /// `None` when the memory is passed as it is, whatever the reference takes it for.
    pub elements: Option<Elements>,
    /// The type of one element of the memory that the reference gets.
    pub element: Arc<Type>,
    /// The size of one of the candidate's elements, in bytes.
    pub candidate_stride: u64,
    /// What the address of a copy that is made for the reference is a multiple of.
    pub copy_align: u64,
    /// The candidate's value is the elements themselves, and the reference gets a pointer to a copy.
    pub is_by_value: bool,
    /// The candidate's elements are UTF-8, and the reference finds their end by a NUL.
    pub needs_terminator: bool,
    /// The candidate's length is part of its value, and does not follow from its elements.
    pub is_slice: bool,
    /// The candidate's may be `None`.
    pub is_optional: bool,
    /// The reference's struct ends in an array that may run on, of which the candidate's says nothing.
    pub has_unseen_tail: bool,
    /// The memory is passed as it is, and the reference may know of other fields in it.
    pub is_untyped: bool,
    /// The reference's integers that were bound to the sequence, for the verdict to name.
    pub counters: Vec<Counter>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counter {
    pub name: String,
    pub measure: Measure,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Length,
    Capacity,
}

impl fmt::Display for Measure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Length => "length",
            Self::Capacity => "capacity",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PointerSide {
    pub address_at: u64,
    pub count: Count,
    /// How many elements there is room for.
    pub capacity: Count,
}

/// How many elements a pointer leads to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Count {
    Unknown,
    Fixed(u64),
    /// It is kept at this distance in bits from the start of the pointer's value.
    Stored {
        at: i64,
        scalar: Scalar,
    },
    /// Likewise, in a field that is bound to something else too.
    Shared {
        at: i64,
        scalar: Scalar,
    },
    /// A pointer at this distance leads past the last.
    End {
        at: i64,
    },
    /// The expression gives it for the value of this type at this distance.
    Computed {
        at: i64,
        ty: Arc<Type>,
        expression: Expression,
    },
}

impl Store {
    pub(super) fn set(&mut self, measure: Measure, count: Count) {
        match measure {
            Measure::Length => (self.length, self.has_nul) = (count, false),
            Measure::Capacity => self.capacity = count,
        }
    }
}

impl Member {
    pub(super) fn of(fields: Both<&Field>, link: Link) -> Self {
        Self {
            name: fields.candidate.name.clone(),
            partner: fields.reference.name.clone(),
            at: fields.map(|field| field.bit_offset),
            link,
        }
    }

    /// One that is all of both values.
    pub(super) fn whole(link: Link) -> Self {
        Self {
            name: String::new(),
            partner: String::new(),
            at: Both::twice(0),
            link,
        }
    }

    /// For a field of the reference's.
    pub(super) fn surplus(field: &Field, surplus: Surplus) -> Self {
        Self {
            at: Both::new(field.bit_offset, 0),
            ..Self::of(Both::twice(field), Link::Surplus(Box::new(surplus)))
        }
    }

    /// For one field, or for two that do not bind.
    pub(super) fn unbound(fields: Both<Option<&Field>>, why: Unbound) -> Self {
        let width = |field: &Field| field.bit_width.map_or(field.ty.size * 8, u64::from);
        let bits = fields.map(|field| field.map_or(0, width));
        let either = |role: crate::Role| fields[role].or(fields[role.other()]);
        let fields = Both::from_fn(|role| either(role).expect("one side has it"));
        Self::of(
            fields,
            Link::Surplus(Box::new(Surplus::Unbound { bits, why })),
        )
    }

    pub(super) fn why_unbound(&self) -> Option<&Unbound> {
        self.link.why_unbound()
    }
}

impl Link {
    pub(crate) const NOTHING: Self = Self::Record(Vec::new());

    /// What a [`Link::Recursive`] with these types stands for.
    pub fn unfolded(types: &Both<Arc<Type>>) -> Unified {
        let own = crate::stub::whole(&types.candidate);
        let link = unify(Both::new(&types.reference, &own), Setting::BehindPointer)?;
        link.require_whole().map(|()| link)
    }

    pub(super) fn why_unbound(&self) -> Option<&Unbound> {
        match self {
            Self::Surplus(surplus) => match &**surplus {
                Surplus::Unbound { why, .. } => Some(why),
                _ => None,
            },
            _ => None,
        }
    }

    /// Fails if a field of the value itself does not bind. Only borrowed memory can have such a
    /// one, since it stays where it is.
    pub(super) fn require_whole(&self) -> Unified<()> {
        match self {
            Self::Record(members) => members.iter().try_for_each(|it| it.link.require_whole()),
            Self::Represented(inner) => inner.link.require_whole(),
            _ => self.why_unbound().cloned().map_or(Ok(()), Err),
        }
    }

    pub(super) fn has_computed_count(&self) -> bool {
        let is_computed = |count: &Count| matches!(count, Count::Computed { .. });
        self.any(|link| {
            matches!(link, Self::Owner(it) if is_computed(&it.stores.reference.length) || is_computed(&it.stores.reference.capacity))
        })
    }

    /// Shows `visitor` this link, and then each within it, with the candidate's name for its value.
    pub fn visit(&self, name: Name, visitor: &mut impl FnMut(&Self, Name)) {
        visitor(self, name);
        let element = Name::Element(&name, None);
        match self {
            Self::Scalar { .. } | Self::Callback(_) | Self::Surplus(_) | Self::Recursive(_) => {}
            Self::Represented(inner) => inner.link.visit(name, visitor),
            Self::Owner(owner) => {
                let inner = if owner.is_single { name } else { element };
                owner.elements.link.visit(inner, visitor);
            }
            Self::Record(members) => {
                (members.iter()).for_each(|it| it.link.visit(Name::Field(&name, &it.name), visitor))
            }
            Self::Array { elements, .. } => elements.link.visit(element, visitor),
            Self::Variants { variants, .. } => (variants.iter())
                .for_each(|it| it.link.visit(Name::Field(&name, &it.name), visitor)),
            Self::Pointer(pointer) => {
                let inner = match pointer.sides.candidate.count {
                    Count::Unknown | Count::Fixed(1) => Name::Target(&name),
                    _ => element,
                };
                (pointer.elements.iter()).for_each(|it| it.link.visit(inner, visitor));
            }
        }
    }

    /// Whether this link, or one within it, is such.
    pub fn any(&self, is_such: impl Fn(&Self) -> bool) -> bool {
        let mut found = false;
        self.visit(Name::Root(""), &mut |link, _| found |= is_such(link));
        found
    }

    /// Whether the bytes of a candidate's value are those of the corresponding reference value,
    /// and each reference value corresponds to one.
    pub fn keeps_bytes(&self) -> bool {
        match self {
            Self::Scalar {
                sides:
                    Both {
                        reference,
                        candidate,
                    },
                by_bits,
            } => {
                *by_bits
                    || (reference.width == candidate.width
                        && reference.is_within(candidate)
                        && candidate.is_within(reference))
            }
            Self::Record(members) => members
                .iter()
                .all(|member| member.at.is_same() && member.link.keeps_bytes()),
            Self::Array { elements, .. } => elements.keeps_bytes(),
            Self::Owner(owner) => owner.keeps_bytes(),
            Self::Callback(callback) => callback.keeps_bytes(),
            Self::Recursive(types) => types.is_same(),
            Self::Represented(_) | Self::Surplus(_) => self.is_padding(),
            Self::Variants { tags, variants } => {
                tags.is_same()
                    && variants
                        .iter()
                        .all(|variant| variant.tags.is_same() && variant.link.keeps_bytes())
            }
            Self::Pointer(pointer) => {
                let Both {
                    reference,
                    candidate,
                } = &pointer.sides;
                let has_same_count = match (&reference.count, &candidate.count) {
                    (Count::Stored { .. }, _) | (_, Count::Stored { .. }) => {
                        reference.count == candidate.count
                    }
                    _ => true,
                };
                reference.address_at == candidate.address_at
                    && has_same_count
                    && reference.capacity == candidate.capacity
                    && !pointer.is_by_value
                    && !pointer.needs_terminator
                    && !pointer.has_unseen_tail
                    && pointer.elements.as_ref().is_none_or(Elements::keeps_bytes)
            }
        }
    }
}

impl Elements {
    pub fn keeps_bytes(&self) -> bool {
        self.strides.is_same() && self.link.keeps_bytes()
    }

    /// Unsigned integers of `size` bytes on both sides.
    pub fn unsigned(size: u64) -> Self {
        let scalar = Scalar::unsigned(size as u32 * 8);
        Self {
            strides: Both::twice(size),
            link: Link::Scalar {
                sides: Both::twice(scalar),
                by_bits: true,
            },
        }
    }
}
