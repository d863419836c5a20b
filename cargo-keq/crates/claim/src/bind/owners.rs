//! Binding what one side owns to wherever the other keeps it.

use std::sync::Arc;

use keq_ir::{Extent, POINTER_BITS, PointerType, Type, TypeKind, Variant};

use crate::Role;
use crate::bind::Scalar;
use crate::bind::link::{Count, Link, Member, Tag, VariantLink};
use crate::bind::pointers::{arrays_of, has_fixed_layout};
use crate::bind::store::{Home, OwnerLink, Store, Tenure};
use crate::bind::types::{capacity_at, innermost, pointee, with_data};
use crate::bind::unify::{Setting, Unified, mismatch, unify, unify_elements};
use crate::both::Both;

/// The store that a pointer's type describes, and the type of its elements.
fn behind<'t>(ty: &Type, pointer: &'t PointerType) -> (Store, &'t Arc<Type>) {
    let (element, length) = pointee(pointer);
    let word = |at: u64| Count::Stored {
        at: at.cast_signed(),
        scalar: Scalar::length(),
    };
    let tenure = match length {
        _ if pointer.owned => Tenure::Sized,
        Count::Unknown => Tenure::Loose { may_be_null: true },
        _ => Tenure::Borrowed,
    };
    let home = Home::Block {
        address_at: pointer.address_at * 8,
        tenure,
    };
    let has_nul = matches!(pointer.extent, Extent::NulTerminated { .. });
    let store = Store {
        capacity: capacity_at(ty).map_or(Count::Unknown, word),
        start: match pointer.extent {
            Extent::Ring { start_at, .. } => word(start_at * 8),
            _ => Count::Unknown,
        },
        has_nul,
        counts_nul: has_nul,
        ..Store::new(home, length)
    };
    (store, element)
}

/// The store of a type that owns its elements, and their type.
pub fn store_of(ty: &Type) -> Option<(Store, &Arc<Type>)> {
    match &ty.kind {
        TypeKind::Pointer(pointer) if pointer.owned => Some(behind(ty, pointer)),
        _ => None,
    }
}

fn is_text(pointer: &PointerType) -> bool {
    matches!(
        pointer.extent,
        Extent::Utf8 { .. } | Extent::NulTerminated { .. }
    )
}

fn link(stores: Both<Store>, types: Both<&Type>, is_text: bool) -> Unified {
    let elements = unify_elements(types, Setting::BehindPointer)?;
    elements.link.require_whole()?;
    Ok(Link::Owner(Box::new(OwnerLink {
        is_single: stores.candidate.length == Count::Fixed(1),
        stores,
        elements,
        types: types.map(|ty| Arc::new(ty.clone())),
        is_text,
        is_result: false,
        counters: Vec::new(),
    })))
}

/// The candidate's owner against a pointer, an array, or the value itself.
pub(super) fn unify_owner(types: Both<&Type>, pointer: &PointerType) -> Unified {
    let (own, element) = behind(types.candidate, pointer);
    let is_sequence = matches!(own.length, Count::Stored { .. });
    let (mut theirs, their_element) = match &types.reference.kind {
        TypeKind::Pointer(other) => {
            let (mut store, target) = behind(types.reference, other);
            let is_bare = store.length == Count::Unknown;
            let is_alike = match (other.extent, pointer.extent) {
                (Extent::Slice { .. } | Extent::Ring { .. }, _) => true,
                (Extent::One, Extent::One) => store.length == own.length,
                (one, other) => std::mem::discriminant(&one) == std::mem::discriminant(&other),
            };
            let is_untyped = target.kind == TypeKind::Void
                && has_fixed_layout(element)
                && (element.size == 1 || !is_sequence);
            if !(is_bare || is_alike) || target.is_flexible() && !element.is_flexible() {
                return mismatch(types);
            } else if is_bare && !is_sequence {
                store.length = own.length.clone();
            }
            let target = match is_bare {
                true if is_untyped => Type::clone(element),
                true => arrays_of(innermost(target), element),
                false => Type::clone(target),
            };
            (store, target)
        }
        // One of no or one element may run on.
        TypeKind::Array { element, count } if is_sequence && *count > 1 => {
            let store = Store::new(Home::Inline(Some(*count)), Count::Unknown);
            (store, Type::clone(element))
        }
        _ if is_sequence => return mismatch(types),
        _ => return unify_with_value(types, pointer),
    };
    theirs.has_nul |= is_text(pointer) && theirs.length == Count::Unknown;
    let elements = Both::new(&their_element, &**element);
    link(Both::new(theirs, own), elements, is_text(pointer))
}

/// What the candidate points to, against the value itself.
pub(super) fn unify_with_value(types: Both<&Type>, pointer: &PointerType) -> Unified {
    if pointer.extent != Extent::One || pointer.optional {
        return mismatch(types);
    }
    let own = Store {
        length: Count::Fixed(1),
        ..behind(types.candidate, pointer).0
    };
    let theirs = Store::new(Home::Inline(Some(1)), Count::Fixed(1));
    let elements = Both::new(types.reference, &*pointer.target);
    link(Both::new(theirs, own), elements, false)
}

/// The candidate's value, against a pointer to a block that holds it.
pub(super) fn unify_with_block(types: Both<&Type>, pointer: &PointerType) -> Unified {
    let (theirs, target) = behind(types.reference, pointer);
    let is_record = matches!(target.kind, TypeKind::Struct { .. }) && !target.is_flexible();
    if theirs.length != Count::Unknown || !is_record {
        return mismatch(types);
    }
    let stores = Both::new(theirs.home, Home::Inline(Some(1)));
    let stores = stores.map(|home| Store::new(home, Count::Fixed(1)));
    link(stores, Both::new(target, types.candidate), false)
}

/// An owner that the candidate borrows, against the elements that a bare pointer leads to.
pub(super) fn unify_in_place(types: Both<&Type>) -> Option<Link> {
    let TypeKind::Pointer(pointer) = &types.candidate.kind else {
        return None;
    };
    let (own, element) = store_of(types.candidate).filter(|_| !pointer.optional)?;
    let theirs = Store {
        has_nul: is_text(pointer),
        ..Store::new(Home::Inline(None), Count::Unknown)
    };
    let is_sequence = matches!(own.length, Count::Stored { .. });
    let (stores, types) = (
        Both::new(theirs, own),
        Both::new(types.reference, &**element),
    );
    is_sequence.then(|| link(stores, types, is_text(pointer)).ok())?
}

/// A type whose values are nothing, or else one value of another type.
pub(super) struct Optional {
    tag: Tag,
    /// The tags of nothing, and of a value.
    tags: [Option<u128>; 2],
    pub payload: Arc<Type>,
    payload_at: u64,
}

impl Optional {
    pub fn of(ty: &Type) -> Option<Self> {
        match &ty.kind {
            TypeKind::Pointer(pointer) if pointer.optional => {
                let kind = TypeKind::Pointer(PointerType {
                    optional: false,
                    ..pointer.clone()
                });
                Some(Self {
                    tag: Tag {
                        at: pointer.address_at * 8,
                        width: POINTER_BITS,
                    },
                    tags: [Some(0), None],
                    payload: Arc::new(Type { kind, ..ty.clone() }),
                    payload_at: 0,
                })
            }
            TypeKind::Variants {
                tag_offset,
                tag_size,
                variants,
            } => {
                let [none, some]: &[Variant; 2] = variants[..].try_into().ok()?;
                let [field] = with_data(&some.fields)[..] else {
                    return None;
                };
                let is_option = [&none.name, &some.name] == ["None", "Some"];
                (is_option && none.fields.is_empty()).then(|| Self {
                    tag: Tag {
                        at: tag_offset * 8,
                        width: *tag_size as u32 * 8,
                    },
                    tags: [none.tag, some.tag],
                    payload: field.ty.clone(),
                    payload_at: field.bit_offset,
                })
            }
            _ => None,
        }
    }

    /// The reference has a number in `tag` for nothing, and is otherwise bound to the payload.
    pub fn against(&self, tag: Tag, nothing: u128, payload: Link) -> Link {
        let theirs = Self {
            tag,
            tags: [Some(nothing), None],
            payload: self.payload.clone(),
            payload_at: 0,
        };
        Self::link(Both::new(&theirs, self), payload)
    }

    fn link(sides: Both<&Self>, payload: Link) -> Link {
        let payload = Member {
            name: "0".into(),
            partner: "0".into(),
            at: sides.map(|side| side.payload_at),
            link: payload,
        };
        let variant = |index: usize, name: &str, members| VariantLink {
            name: name.into(),
            tags: sides.map(|side| side.tags[index]),
            link: Link::Record(members),
        };
        Link::Variants {
            tags: sides.map(|side| side.tag),
            variants: vec![
                variant(0, "None", Vec::new()),
                variant(1, "Some", vec![payload]),
            ],
        }
    }
}

/// An optional owner or value, against another optional one or against a pointer that may be null.
pub(super) fn unify_optional(types: Both<&Type>, own: &Optional, setting: Setting) -> Unified {
    if let Some(theirs) = Optional::of(types.reference) {
        let sides = Both::new(&theirs, own);
        let payload = unify(sides.map(|side| &*side.payload), setting)?;
        return Ok(Optional::link(sides, payload));
    }
    let mut payload = unify(Both::new(types.reference, &own.payload), setting)?;
    let Some((at, owner)) = payload.owner_mut() else {
        return mismatch(types);
    };
    let Home::Block {
        address_at,
        tenure: Tenure::Loose { may_be_null },
    } = &mut owner.stores[Role::Reference].home
    else {
        return mismatch(types);
    };
    *may_be_null = false;
    let tag = Tag {
        at: at + *address_at,
        width: POINTER_BITS,
    };
    Ok(own.against(tag, 0, payload))
}

impl Link {
    /// The owner that this link is, holds alone, or may hold, and where the reference has that.
    pub(super) fn owner_mut(&mut self) -> Option<(u64, &mut OwnerLink)> {
        match self {
            Self::Owner(owner) => Some((0, owner)),
            Self::Record(members) => match &mut members[..] {
                [only] => {
                    let (at, owner) = only.link.owner_mut()?;
                    Some((only.at.reference + at, owner))
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// Of an optional value: the members of nothing, and the link of its payload.
    pub(super) fn optional_mut(&mut self) -> Option<(&mut Vec<Member>, &mut Self)> {
        let Self::Variants { variants, .. } = self else {
            return None;
        };
        match &mut variants[..] {
            [
                VariantLink {
                    link: Self::Record(nothing),
                    name,
                    ..
                },
                some,
            ] if name == "None" => Some((nothing, &mut some.link)),
            _ => None,
        }
    }

    /// The owner that a field is, or may be.
    pub(super) fn field_owner_mut(&mut self) -> Option<&mut OwnerLink> {
        let (at, owner) = match self {
            Self::Variants { .. } => self.optional_mut()?.1.owner_mut()?,
            _ => self.owner_mut()?,
        };
        (at == 0).then_some(owner)
    }
}
