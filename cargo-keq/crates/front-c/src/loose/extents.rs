//! How far the pointers reach that the user says nothing about.
//!
//! The checker refuses an access beyond a size that is inferred here, so too little memory costs
//! the proof. A pointer therefore gets a fixed size only from its declaration, or where the code
//! is not seen to index it. Otherwise it may point to any amount.

use std::sync::Arc;

use keq_front_llvm::Value;
use keq_ir::{
    Clauses, Extent, Field, POINTER_BYTES, Parameter, PointerType, Reach, Side, Type, TypeKind,
};

use super::footprint::Footprint;
use super::overlay::as_bytes;
use super::{Loose, Purpose};
use crate::Error;

/// How the names of lengths end, or what they are.
const LENGTH_WORDS: [&str; 7] = ["n", "len", "length", "size", "sz", "count", "num"];

/// What is made of one pointer.
enum Inferred {
    Fixed(u64),
    /// A C expression.
    Length(String),
    NulTerminated,
    Arbitrary,
    Unfollowed,
}

pub(super) fn pointer(ty: &Type) -> Option<&PointerType> {
    match &ty.kind {
        TypeKind::Pointer(pointer) => Some(pointer),
        _ => None,
    }
}

/// `ty` as a pointer with this extent and, if one is given, this target.
pub(super) fn retargeted(ty: &Type, extent: Extent, target: Option<Arc<Type>>) -> Arc<Type> {
    let own = pointer(ty);
    let nothing = || simple("void", 0, TypeKind::Void);
    let kind = TypeKind::Pointer(PointerType {
        target: target.unwrap_or_else(nothing),
        extent,
        writable: own.is_none_or(|own| own.writable),
        optional: false,
        is_non_null: false,
        owns_cells: false,
        is_restrict: own.is_some_and(|own| own.is_restrict),
        owned: false,
        address_at: 0,
    });
    simple(&ty.name, POINTER_BYTES, kind)
}

pub(super) fn simple(name: &str, size: u64, kind: TypeKind) -> Arc<Type> {
    Arc::new(Type::new(name.to_owned(), size, size.max(1), kind))
}

fn byte() -> Arc<Type> {
    simple("unsigned char", 1, TypeKind::Byte { signed: false })
}

/// What is behind a `void *`, whose caller has to align it for what it is cast to.
fn aligned_byte(footprint: Option<Footprint>) -> Arc<Type> {
    const MOST_ALIGNED: u64 = 16;
    let unit = footprint.map_or(1, |it| it.unit.max(1));
    Arc::new(Type {
        align: MOST_ALIGNED.min(1 << unit.trailing_zeros()),
        ..Type::clone(&byte())
    })
}

pub(super) fn is_plain(ty: &Type) -> bool {
    match &ty.kind {
        TypeKind::Pointer(_) | TypeKind::Callback(_) | TypeKind::Opaque(_) => false,
        TypeKind::Array { element, .. } => is_plain(element),
        TypeKind::Struct { fields, .. } | TypeKind::Union { fields } => {
            fields.iter().all(|field| is_plain(&field.ty))
        }
        _ => true,
    }
}

/// `ty` with inputs for all its parts. A pointer to plain data leads to any amount of it, and no
/// other is followed.
pub(super) fn closed(ty: &Arc<Type>) -> Arc<Type> {
    let unfollowed = || retargeted(ty, Extent::Unfollowed, None);
    let filled_with = |element: Arc<Type>| TypeKind::Array {
        count: ty.size / element.size,
        element,
    };
    let kind = match &ty.kind {
        _ if is_plain(ty) => return ty.clone(),
        TypeKind::Pointer(own) if own.target.size > 0 && is_plain(&own.target) => {
            let target = match own.target.is_flexible() {
                true => as_bytes(&own.target),
                false => own.target.clone(),
            };
            return retargeted(ty, Extent::Arbitrary, Some(target));
        }
        TypeKind::Pointer(_) => return unfollowed(),
        TypeKind::Array { element, count } => TypeKind::Array {
            element: closed(element),
            count: *count,
        },
        TypeKind::Struct {
            fields,
            by_position,
        } => {
            let field = |field: &Field| Field {
                ty: closed(&field.ty),
                ..field.clone()
            };
            TypeKind::Struct {
                fields: fields.iter().map(field).collect(),
                by_position: *by_position,
            }
        }
        TypeKind::Callback(_) | TypeKind::Opaque(_) if ty.size == POINTER_BYTES => {
            return unfollowed();
        }
        TypeKind::Union { .. } if ty.size.is_multiple_of(POINTER_BYTES) => {
            filled_with(unfollowed())
        }
        _ => return ty.clone(),
    };
    Arc::new(Type {
        kind,
        ..Type::clone(ty)
    })
}

/// `ty` with null among the values of each pointer in it that is followed.
pub(super) fn nullable(ty: &Type) -> Arc<Type> {
    let mut ty = ty.clone();
    match &mut ty.kind {
        TypeKind::Pointer(own) => own.optional |= own.extent == Extent::Arbitrary,
        TypeKind::Array { element, .. } => *element = nullable(element),
        TypeKind::Struct { fields, .. } => {
            for field in fields {
                field.ty = nullable(&field.ty);
            }
        }
        _ => {}
    }
    Arc::new(ty)
}

fn is_length(parameter: &Parameter) -> bool {
    let name = parameter.name.to_lowercase();
    let is_named = |word: &&str| name == *word || (word.len() > 1 && name.ends_with(word));
    matches!(parameter.ty.kind, TypeKind::Integer { .. })
        && (LENGTH_WORDS.iter().any(is_named) || name.starts_with("n_") || name.starts_with("num"))
}

/// Whether it points to plain `char`.
fn is_text(own: &PointerType) -> bool {
    own.target.size == 1 && matches!(own.target.kind, TypeKind::Byte { .. })
}

/// What a reader would take the pointer for, going by the parameters after it.
fn guess(own: &PointerType, footprint: Footprint, later: &[Parameter]) -> Inferred {
    let next = later.iter().find(|one| pointer(&one.ty).is_none());
    // A string that is changed in place, and no buffer that another is copied to.
    let is_edited = footprint.is_read && later.iter().all(|one| pointer(&one.ty).is_none());
    match next.filter(|next| is_length(next)) {
        Some(length) => Inferred::Length(length.name.clone()),
        None if is_text(own) && (!own.writable || is_edited) => Inferred::NulTerminated,
        None => Inferred::Arbitrary,
    }
}

impl Loose {
    /// Gives each pointer that the clauses leave out an extent, and returns the clauses with what
    /// has to be compiled for that. `values` has each pointer's IR, and `declared` gives what
    /// stands between the brackets of an array parameter. Only the IR of C `is_source`: an optimiser
    /// reaches fields as if by casts.
    pub(super) fn infer(
        &self,
        side: &mut Side,
        values: &[Option<Value<'_>>],
        declared: impl Fn(&str) -> Option<String>,
        is_source: bool,
    ) -> Result<Clauses, Error> {
        let mut clauses = self.clauses.clone();
        for name in clauses.pointers() {
            let named = side.parameters.iter().find(|one| one.name == name);
            if named.is_none_or(|one| pointer(&one.ty).is_none()) {
                return Err(Error::NoPointer {
                    name: name.to_owned(),
                    signature: side.signature.clone(),
                });
            }
        }
        side.call.ty = match pointer(&side.call.ty) {
            Some(own) => retargeted(&side.call.ty, own.extent, Some(closed(&own.target))),
            None => closed(&side.call.ty),
        };
        for (index, value) in values.iter().enumerate() {
            let Parameter { name, ty, .. } = side.parameters[index].clone();
            let Some(own) = pointer(&ty) else {
                side.parameters[index].ty = self.input(&ty);
                continue;
            };
            let footprint = value.map(Footprint::of);
            let is_cast =
                is_source && footprint.is_some_and(|it| it.has_other_unit(own.target.size));
            let target = match (&own.target.kind, self.purpose) {
                (TypeKind::Void, Purpose::Candidate) => byte(),
                (TypeKind::Void, Purpose::Verification) => aligned_byte(footprint),
                _ if own.target.is_flexible() || is_cast => self.input(&as_bytes(&own.target)),
                _ => self.input(&own.target),
            };
            let with = |extent| retargeted(&ty, extent, Some(target.clone()));
            let later = &side.parameters[index + 1..];
            let inferred = (!self.clauses.pointers().any(|stated| stated == name))
                .then(|| self.extent(own, footprint, later, || declared(&name)));
            let parameter = &mut side.parameters[index];
            parameter.ty = with(Extent::Unknown);
            match inferred {
                None => {}
                Some(Inferred::Fixed(count)) => parameter.reach = Some(Reach::Fixed(count)),
                Some(Inferred::Length(text)) => clauses.lengths.push((name, text)),
                Some(Inferred::NulTerminated) => clauses.nul_terminated.push(name),
                Some(Inferred::Arbitrary) if self.purpose == Purpose::Verification => {}
                Some(Inferred::Arbitrary) => parameter.ty = with(Extent::Arbitrary),
                Some(Inferred::Unfollowed) => {
                    parameter.ty = retargeted(&ty, Extent::Unfollowed, None);
                }
            }
        }
        Ok(clauses)
    }

    /// `ty` as an input. Alone, a function would fail on each pointer in it that it trusts.
    fn input(&self, ty: &Arc<Type>) -> Arc<Type> {
        match self.purpose {
            Purpose::Verification => closed(ty),
            Purpose::Reference | Purpose::Candidate => nullable(&closed(ty)),
        }
    }

    fn extent(
        &self,
        own: &PointerType,
        footprint: Option<Footprint>,
        later: &[Parameter],
        declared: impl FnOnce() -> Option<String>,
    ) -> Inferred {
        let Some(footprint) = footprint else {
            return Inferred::Arbitrary;
        };
        let target = &own.target;
        let is_record = matches!(
            target.kind,
            TypeKind::Struct { .. } | TypeKind::Union { .. }
        );
        let is_handle = !footprint.is_ever_accessed && !is_plain(target);
        if matches!(target.kind, TypeKind::Callback(_) | TypeKind::Opaque(_))
            || (is_handle && self.purpose == Purpose::Verification)
        {
            return Inferred::Unfollowed;
        } else if is_handle {
            // Whether it is followed is for the other side to say.
            return Inferred::Fixed(0);
        }
        let used = footprint.bytes.div_ceil(target.size.max(1)).max(1);
        // After a cast to a struct, that struct may be only the header of what is there.
        let is_array = matches!(target.kind, TypeKind::Array { .. });
        let is_followed = !footprint.escapes && (is_array || !footprint.is_entered);
        if !footprint.is_indexed && (is_record || is_followed) && !target.is_flexible() {
            return Inferred::Fixed(used);
        }
        match declared().map(|text| (text.parse::<u64>(), text)) {
            Some((Ok(count @ 2..), _)) => Inferred::Fixed(count.max(used)),
            Some((Err(_), text)) if self.purpose != Purpose::Reference => Inferred::Length(text),
            // A string that may be written could have room after its NUL.
            _ if footprint.is_string
                && is_text(own)
                && !own.writable
                && self.purpose != Purpose::Reference =>
            {
                Inferred::NulTerminated
            }
            _ if self.purpose == Purpose::Verification && !target.is_flexible() => {
                guess(own, footprint, later)
            }
            _ => Inferred::Arbitrary,
        }
    }
}

/// Widens each of the candidate's fixed extents to what the reference needs there. A pointer of
/// which neither needs anything is not followed.
pub(super) fn cover(reference: &Side, candidate: &mut Side) {
    let is_in_order = candidate.forwarded_arguments.is_none();
    for (index, parameter) in candidate.parameters.iter_mut().enumerate() {
        let (Some(Reach::Fixed(count)), Some(own)) = (&parameter.reach, pointer(&parameter.ty))
        else {
            continue;
        };
        let partner = match is_in_order {
            true => reference.parameters.get(index),
            false => (reference.parameters.iter()).find(|one| one.name == parameter.name),
        };
        let needed = partner.and_then(|partner| match (&partner.reach, pointer(&partner.ty)?) {
            (_, theirs) if theirs.extent == Extent::Unfollowed => Some(0),
            (Some(Reach::Fixed(count)), theirs) if theirs.target.size == 0 || !is_in_order => {
                Some((count * theirs.target.size.max(1)).div_ceil(own.target.size.max(1)))
            }
            (Some(Reach::Fixed(count)), _) => Some(*count),
            _ => None,
        });
        let is_typed =
            |partner: &Parameter| pointer(&partner.ty).is_some_and(|it| it.target.size > 0);
        if *count == 0 && (needed == Some(0) || !partner.is_some_and(is_typed)) {
            (parameter.ty, parameter.reach) =
                (retargeted(&parameter.ty, Extent::Unfollowed, None), None);
            continue;
        }
        parameter.reach = needed.map(|needed| Reach::Fixed(needed.max(*count)));
        if needed.is_none() {
            parameter.ty = retargeted(&parameter.ty, Extent::Arbitrary, Some(own.target.clone()));
        }
    }
}
