//! How a value on one side corresponds to a value on the other.

use std::fmt;
use std::sync::Arc;

use keq_ir::Type;

use crate::bind::Scalar;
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
    Pointer(Box<PointerLink>),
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
    /// The candidate's value is the contents of its memory, not the place.
    pub is_owned: bool,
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
}

impl Link {
    pub(crate) const NOTHING: Self = Self::Record(Vec::new());

    /// Shows `visitor` this link, and then each within it, with the candidate's name for its value.
    pub(crate) fn visit(&self, name: Name, visitor: &mut impl FnMut(&Self, Name)) {
        visitor(self, name);
        let element = Name::Element(&name, None);
        match self {
            Self::Scalar { .. } => {}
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
