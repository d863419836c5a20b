//! The values in which an argument of a callback is passed. A call that passes others is refused.

use keq_ir::{POINTER_BITS, POINTER_BYTES, Type, TypeKind, mask};

use crate::bind::Scalar;
use crate::bind::types::with_data;

/// No larger struct is passed in registers.
const MOST_IN_REGISTERS: u64 = 2 * POINTER_BYTES;

/// One value of a call, as a part of an argument.
pub struct Piece {
    /// In bytes.
    pub at: u64,
    /// Its bits that are no padding.
    pub mask: u64,
}

/// Whether it is passed as a number is, since it is one or holds nothing else.
pub(crate) fn scalar_in(ty: &Type) -> Option<Scalar> {
    match &ty.kind {
        TypeKind::Struct { fields, .. } => match with_data(fields)[..] {
            [only] if only.ty.size == ty.size && only.bit_width.is_none() => scalar_in(&only.ty),
            _ => None,
        },
        _ => Scalar::of(ty, None).filter(|it| it.width <= POINTER_BITS),
    }
}

/// Whether it is a number, or a struct of numbers and arrays of them.
pub(super) fn is_plain(ty: &Type) -> bool {
    fn holds_numbers(ty: &Type) -> bool {
        match &ty.kind {
            TypeKind::Array { element, .. } => holds_numbers(element),
            TypeKind::Struct { fields, .. } => {
                with_data(fields).iter().all(|it| holds_numbers(&it.ty))
            }
            _ => scalar_in(ty).is_some(),
        }
    }
    holds_numbers(ty) && !matches!(ty.kind, TypeKind::Array { .. })
}

/// Adds the position and the width of each number, in bits. Says whether any is in an array.
fn numbers(ty: &Type, at: u64, all: &mut Vec<(u64, u32)>) -> bool {
    match &ty.kind {
        TypeKind::Array { element, count } => {
            (0..*count).for_each(|index| _ = numbers(element, at + index * element.size * 8, all));
            true
        }
        TypeKind::Struct { fields, .. } => {
            with_data(fields).iter().fold(false, |has_array, field| {
                let at = at + field.bit_offset;
                all.extend(field.bit_width.map(|width| (at, width)));
                field.bit_width.is_none() && numbers(&field.ty, at, all) || has_array
            })
        }
        _ => {
            all.push((at, ty.size as u32 * 8));
            false
        }
    }
}

/// `None` for a struct of which a copy is passed by its address. C's convention passes a small one
/// by its words. The other passes two numbers apart, and else at most one word.
pub(crate) fn pieces(ty: &Type, is_c: bool) -> Option<Vec<Piece>> {
    (ty.size <= MOST_IN_REGISTERS).then_some(())?;
    let mut all = Vec::new();
    let has_array = numbers(ty, 0, &mut all);
    all.sort_unstable();
    if !is_c && !has_array && all.len() == 2 {
        let piece = |(bit, width): (u64, u32)| Piece {
            at: bit / 8,
            mask: mask(width) as u64,
        };
        return Some(all.into_iter().map(piece).collect());
    }
    let is_record = matches!(ty.kind, TypeKind::Struct { .. });
    (is_c || !is_record || ty.size <= POINTER_BYTES).then_some(())?;
    let bits = all
        .iter()
        .fold(0, |bits, &(at, width)| bits | mask(width) << at);
    let words = [0, POINTER_BYTES].map(|at| Piece {
        at,
        mask: (bits >> (at * 8)) as u64,
    });
    Some(words.into_iter().filter(|it| it.mask != 0).collect())
}
