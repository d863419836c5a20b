//! Whether two sides that are bound lay a value out alike, whatever they take its bits to mean.

use std::ops::Range;

use keq_ir::{Field, Type, TypeKind};

use crate::bind::{Count, Elements, Home, Link, OwnerLink, PointerLink, Surplus};
use crate::both::Both;
use crate::name::Name;

/// What each side has where they differ, as a noun phrase: "`e.size` at byte 4".
pub type Disparity = Both<String>;

fn position(bit: u64) -> String {
    match bit % 8 {
        0 => format!("byte {}", bit / 8),
        _ => format!("bit {bit}"),
    }
}

impl Link {
    /// The first part that the sides keep in different places, or in different widths.
    pub fn disparity(&self, name: Name) -> Option<Disparity> {
        let mut first = None;
        self.visit(name, &mut |link, name| {
            first = first.take().or_else(|| link.own_disparity(name));
        });
        first
    }

    fn own_disparity(&self, name: Name) -> Option<Disparity> {
        match self {
            Self::Scalar { sides, .. } => {
                (sides.reference.width != sides.candidate.width).then(|| {
                    (sides.as_ref())
                        .map(|it| format!("`{name}` as `{}`, of {} bits", it.name, it.width))
                })
            }
            Self::Record(members) => {
                let member = members.iter().find(|member| !member.at.is_same())?;
                let name = Name::Field(&name, &member.name);
                Some(member.at.map(|at| format!("`{name}` at {}", position(at))))
            }
            Self::Array { elements, .. } => elements.uneven_strides(name),
            Self::Variants { tags, .. } => (!tags.is_same())
                .then(|| tags.map(|tag| format!("the tag of `{name}` at {}", position(tag.at)))),
            Self::Pointer(pointer) => pointer.own_disparity(name),
            Self::Owner(owner) => owner.own_disparity(name),
            Self::Callback(callback) => callback.own_disparity(name),
            Self::Represented(_) | Self::Recursive(_) => None,
            Self::Surplus(surplus) => {
                (!matches!(**surplus, Surplus::Unbound { .. } | Surplus::Padding(_)))
                    .then(|| Both::new(format!("`{name}`"), "no such field".into()))
            }
        }
    }
}

impl PointerLink {
    fn own_disparity(&self, name: Name) -> Option<Disparity> {
        if self.is_by_value {
            let forms = Both::new("a pointer", "an array");
            return Some(forms.map(|form| format!("`{name}` as {form}")));
        }
        let words = (self.sides.as_ref())
            .map(|side| as_words(name, side.address_at, &side.count, &side.capacity));
        match words.is_same() {
            true => self.elements.as_ref()?.uneven_strides(name),
            false => Some(words),
        }
    }
}

impl OwnerLink {
    fn own_disparity(&self, name: Name) -> Option<Disparity> {
        let words = self.stores.as_ref().map(|store| match store.home {
            Home::Block { address_at, .. } => {
                as_words(name, address_at, &store.length, &store.capacity)
            }
            Home::Inline(_) => format!("`{name}` in place"),
            Home::List(_) => format!("`{name}` as a list"),
        });
        match words.is_same() {
            true => self.elements.uneven_strides(name),
            false => Some(words),
        }
    }
}

fn as_words(name: Name, address_at: u64, length: &Count, capacity: &Count) -> String {
    let counts = [("length", length), ("capacity", capacity)];
    let stored = counts.into_iter().filter_map(|(what, count)| match count {
        Count::Stored { at, scalar } => Some(format!(
            ", and a {what} of {} bits at byte {}",
            scalar.width,
            at / 8
        )),
        _ => None,
    });
    let (address, rest) = (position(address_at), String::from_iter(stored));
    format!("`{name}` as an address at {address}{rest}")
}

impl Elements {
    /// Whether each part is in the same place on both sides.
    pub(crate) fn are_laid_out_alike(&self) -> bool {
        self.strides.is_same() && self.link.disparity(Name::Root("")).is_none()
    }

    /// A difference within the elements says more than their sizes do.
    fn uneven_strides(&self, name: Name) -> Option<Disparity> {
        (!self.strides.is_same()).then(|| {
            self.link.disparity(Name::Target(&name)).unwrap_or_else(|| {
                (self.strides).map(|size| format!("{size} bytes for each element of `{name}`"))
            })
        })
    }
}

/// The offsets of the bytes that lie between and after the fields of structs whose layout is part
/// of their type.
pub fn padding(ty: &Type) -> Vec<u64> {
    match &ty.kind {
        TypeKind::Array { element, count } => (padding(element).into_iter())
            .flat_map(|at| (0..*count).map(move |index| index * element.size + at))
            .collect(),
        TypeKind::Struct {
            fields,
            by_position: true,
        } => {
            let bytes = |field: &Field| field.bit_offset / 8..field.bit_offset / 8 + field.ty.size;
            let mut taken: Vec<Range<u64>> = fields.iter().map(bytes).collect();
            taken.sort_by_key(|range| range.start);
            let (mut all, mut next) = (Vec::new(), 0);
            for range in taken.into_iter().chain(std::iter::once(ty.size..ty.size)) {
                all.extend(next..range.start);
                next = next.max(range.end);
            }
            for field in fields {
                let inner = padding(&field.ty).into_iter();
                all.extend(inner.map(|at| field.bit_offset / 8 + at));
            }
            all
        }
        _ => Vec::new(),
    }
}
