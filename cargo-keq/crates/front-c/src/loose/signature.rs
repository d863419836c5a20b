//! The signature of a function in an LLVM module.
//!
//! Its own debug information says most. Failing that, a C function's types are taken if they lower
//! to the same parameters. Otherwise the types are LLVM's own.

use std::sync::Arc;

use keq_front_llvm::{Passing, Place, Prototype, Slot, Value};
use keq_ir::{Parameter, Side, Type, TypeKind};

use crate::{survey, types};

/// The bytes of a struct that the C calling conventions put in one register.
const REGISTER_BYTES: u64 = 8;

/// Source types, and how they lie in the function's own parameters.
pub(super) struct Fitted {
    pub parameters: Vec<Parameter>,
    pub result: Arc<Type>,
    /// For each parameter but a [`Passing::Result`].
    pub places: Vec<Place>,
    /// Whether the types are the other side's.
    pub is_borrowed: bool,
}

fn is_record(ty: &Type) -> bool {
    matches!(ty.kind, TypeKind::Struct { .. } | TypeKind::Union { .. })
}

/// Whether a value of `ty` is what `slot` holds.
fn is_held_by(ty: &Type, slot: &Slot) -> bool {
    use TypeKind as K;
    let is_alike = match (&slot.ty.kind, &ty.kind) {
        _ if slot.passing != Passing::Direct => is_record(ty),
        (K::Void, K::Void) | (K::Bool, K::Bool) | (K::Float, K::Float) => true,
        (K::Pointer(_), K::Pointer(_) | K::Callback(_) | K::Opaque(_)) => true,
        (K::Byte { .. }, K::Integer { .. } | K::Byte { .. } | K::Enum { .. }) => true,
        (K::Integer { signed }, K::Integer { signed: own })
        | (K::Integer { signed }, K::Byte { signed: own } | K::Enum { signed: own, .. }) => {
            signed == own
        }
        _ => false,
    };
    is_alike && ty.size == slot.ty.size
}

/// Whether `slot` holds the register's worth of a struct that starts at `offset`.
fn is_piece(ty: &Type, offset: u64, slot: &Slot) -> bool {
    let end = offset + slot.bytes;
    slot.passing == Passing::Direct && end <= ty.size && ty.size <= 2 * REGISTER_BYTES
}

/// The prototype's result, wherever it goes, and its other parameters.
pub(super) fn parts(prototype: &Prototype) -> (&Slot, Vec<&Slot>) {
    let slots = prototype.parameters.iter();
    let (results, others): (Vec<_>, _) = slots.partition(|slot| slot.passing == Passing::Result);
    (results.first().unwrap_or(&&prototype.result), others)
}

fn fit(prototype: &Prototype, parameters: Vec<Parameter>, result: Arc<Type>) -> Option<Fitted> {
    let (returned, slots) = parts(prototype);
    let (mut slots, mut places) = (slots.into_iter().peekable(), Vec::new());
    for (index, Parameter { ty, .. }) in parameters.iter().enumerate() {
        if slots.next_if(|slot| is_held_by(ty, slot)).is_some() {
            places.push((index, 0));
            continue;
        }
        is_record(ty).then_some(())?;
        let mut offset = 0;
        while offset < ty.size {
            let slot = slots.next_if(|slot| is_piece(ty, offset, slot))?;
            places.push((index, offset));
            offset += slot.bytes.next_multiple_of(REGISTER_BYTES);
        }
    }
    let is_in_registers = is_record(&result)
        && is_piece(&result, 0, returned)
        && returned.bytes.next_multiple_of(REGISTER_BYTES) >= result.size;
    let fits = slots.next().is_none() && (is_held_by(&result, returned) || is_in_registers);
    fits.then_some(Fitted {
        parameters,
        result,
        places,
        is_borrowed: false,
    })
}

fn parameter(name: String, ty: Arc<Type>) -> Parameter {
    let reach = None;
    Parameter { name, ty, reach }
}

pub(super) fn of(function: Value<'_>, prototype: &Prototype, other: Option<&Side>) -> Fitted {
    // Other languages lay out their structs in registers by rules of their own.
    let is_c = function.path() == function.name();
    let described = function.debug_info().and_then(|_| {
        let signature = survey::signature("", function);
        // Without optimisation, only the function's first records name its parameters.
        let retained = function.debug_info()?.fields().node("retainedNodes");
        let is_listed = retained.is_some_and(|list| !list.items().is_empty());
        let mut names = function.declared_names().filter(|_| !is_listed);
        let parameters = signature.parameters.into_iter().map(|(name, ty)| {
            let declared = names.next().filter(|name| survey::is_identifier(name));
            parameter(declared.unwrap_or(name), types::describe(ty))
        });
        let (parameters, result) = (
            Vec::from_iter(parameters),
            types::describe(signature.result),
        );
        let has_records = is_record(&result) || parameters.iter().any(|one| is_record(&one.ty));
        (is_c || !has_records).then_some(())?;
        fit(prototype, parameters, result)
    });
    let borrowed = || {
        let parameters = other?.parameters.iter();
        let parameters = parameters.map(|one| parameter(one.name.clone(), one.ty.clone()));
        let fitted = fit(prototype, parameters.collect(), other?.call.ty.clone())?;
        Some(Fitted {
            is_borrowed: true,
            ..fitted
        })
    };
    described.or_else(borrowed).unwrap_or_else(|| {
        let (result, slots) = parts(prototype);
        let parameters = slots.iter().enumerate().map(|(index, slot)| {
            let name = match survey::is_identifier(&slot.name) {
                true => slot.name.clone(),
                false => format!("arg{index}"),
            };
            parameter(name, slot.ty.clone())
        });
        Fitted {
            parameters: parameters.collect(),
            result: result.ty.clone(),
            places: (0..slots.len()).map(|index| (index, 0)).collect(),
            is_borrowed: false,
        }
    })
}
