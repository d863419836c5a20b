//! How a value on one side corresponds to a value on the other.

use crate::bind::Scalar;
use crate::both::Both;

/// A correspondence between two types, part by part. Positions count bits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Link {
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
pub(crate) struct Member {
    /// The candidate's name for it; empty for the inside of a wrapper.
    pub name: String,
    pub at: Both<u64>,
    pub link: Link,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Elements {
    /// In bytes.
    pub strides: Both<u64>,
    pub link: Link,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Tag {
    pub at: u64,
    pub width: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct VariantLink {
    pub name: String,
    /// See [`keq_ir::Variant::tag`].
    pub tags: Both<Option<u128>>,
    pub link: Link,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct PointerLink {
    pub sides: Both<PointerSide>,
    /// `None` when the memory is passed as it is, whatever the reference takes it for.
    pub elements: Option<Elements>,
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
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct PointerSide {
    pub address_at: u64,
    pub count: Count,
    pub capacity_at: Option<u64>,
}

/// How many elements a pointer leads to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Count {
    Unknown,
    Fixed(u64),
    /// It is kept at this distance in bits from the start of the pointer's value.
    Stored {
        at: i64,
        scalar: Scalar,
    },
}

impl Link {
    pub const NOTHING: Self = Self::Record(Vec::new());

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
                    && reference.capacity_at == candidate.capacity_at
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
