//! A signature with numbers in place of the pointers that lead into the shared memory.

use std::sync::Arc;

use keq_ir::plain_name;
use keq_ir::{Dispatch, Extent, Field, POINTER_BYTES, PointerType, Reach, Side, Type, TypeKind};

use crate::bind::{Binding, shares_callers, signature_error};
use crate::{Both, Options, SetupError};

fn pointer(ty: &Type) -> Option<&PointerType> {
    match &ty.kind {
        TypeKind::Pointer(it) if ty.size == POINTER_BYTES && !it.owned => Some(it),
        _ => None,
    }
}

fn is_raw(ty: &Type) -> bool {
    pointer(ty).is_some_and(|it| it.extent == Extent::Unknown)
}

fn holds_raw_pointer(ty: &Type) -> bool {
    is_raw(ty) || ty.parts().into_iter().any(|it| holds_raw_pointer(it))
}

/// Whether a parameter is a raw pointer of which no option says how far it reaches.
pub fn has_bare_pointer(side: &Side) -> bool {
    (side.parameters.iter()).any(|it| is_raw(&it.ty) && it.reach.is_none())
}

/// Whether such a pointer is within a parameter or a bound global, or is returned.
pub fn has_inner_pointer(side: &Side) -> bool {
    let mut within = side.parameters.iter().flat_map(|it| it.ty.parts());
    let mut others = side.globals.iter().map(|it| &it.ty).chain([&side.call.ty]);
    within.any(|it| holds_raw_pointer(it)) || others.any(|it| holds_raw_pointer(it))
}

fn address(ty: &Type, may_be_null: bool, align: u64) -> Arc<Type> {
    let kind = match may_be_null {
        true => TypeKind::Integer { signed: false },
        false => TypeKind::NonZero { signed: false },
    };
    let mut number = Type::new(ty.name.clone(), ty.size, ty.align, kind);
    number.declaration.address = Some(align);
    number.into()
}

/// The type, with an address for each raw pointer and each function pointer that C can call.
fn addressed(ty: &Arc<Type>) -> Arc<Type> {
    match &ty.kind {
        TypeKind::Pointer(it) if is_raw(ty) => address(ty, it.optional || !it.is_non_null, 1),
        TypeKind::Callback(it) if it.dispatch == (Dispatch::Direct { is_c: true }) => {
            address(ty, it.optional, 1)
        }
        _ => within(ty),
    }
}

fn within(ty: &Arc<Type>) -> Arc<Type> {
    let mut own = Type::clone(ty);
    (own.parts_mut().into_iter()).for_each(|part| *part = addressed(part));
    own.into()
}

/// Whether the same bytes are the same value. What pointers lead to does not count.
fn are_alike(types: Both<&Type>) -> bool {
    let Both {
        reference,
        candidate,
    } = types;
    let parts = |a: &Type, b: &Type| are_alike(Both::new(a, b));
    if candidate.declaration.representation.is_some() || reference.size != candidate.size {
        return false;
    }
    match (&reference.kind, &candidate.kind) {
        (
            TypeKind::Struct { fields: theirs, .. },
            TypeKind::Struct {
                fields,
                by_position,
            },
        ) => {
            let is_in_place = |own: &Field| match theirs.iter().find(|it| it.name == own.name) {
                Some(it) if it.bit_width.is_none() => {
                    it.bit_offset == own.bit_offset && parts(&it.ty, &own.ty)
                }
                _ => *by_position || own.ty.size == 0,
            };
            fields.iter().all(is_in_place)
        }
        (
            TypeKind::Array {
                element: theirs, ..
            },
            TypeKind::Array { element, .. },
        ) => theirs.size != element.size || parts(theirs, element),
        (_, TypeKind::Struct { by_position, .. }) => *by_position,
        (_, TypeKind::Variants { .. }) => false,
        (_, TypeKind::Pointer(it)) => !it.owned && candidate.size == POINTER_BYTES,
        _ => true,
    }
}

/// Whether both point to structs, whose layouts differ.
fn has_drifted(targets: Both<&Type>) -> bool {
    let is_struct = |ty: &Type| matches!(ty.kind, TypeKind::Struct { .. }) && ty.size > 0;
    is_struct(targets.reference) && is_struct(targets.candidate) && !are_alike(targets)
}

/// The sides, with the candidate's pointers into the shared memory as numbers. A parameter's own struct
/// whose layouts differ stays apart from that memory.
///
/// For a proof, references to one value and pointers with a length lead there too, which allows more
/// inputs. A counterexample must be a call that the user has described.
pub fn with_addresses(
    given: Both<&Side>,
    options: &Options,
    is_for_proof: bool,
) -> Result<Both<Side>, SetupError> {
    let mut sides = given.map(Side::clone);
    let side = &mut sides.candidate;
    for parameter in &mut side.parameters {
        let is_reference = pointer(&parameter.ty).is_some_and(|it| it.extent == Extent::One);
        parameter.ty = match is_reference && side.forwarded_arguments.is_none() {
            true => address(&parameter.ty, true, 1),
            false => addressed(&parameter.ty),
        };
        parameter.reach = None;
    }
    let expressions = (side.forwarded_arguments.iter_mut().flatten())
        .chain([&mut side.call])
        .chain(&mut side.result_map);
    expressions.for_each(|it| it.ty = addressed(&it.ty));
    let is_bound_anyway = |(theirs, own): (&keq_ir::BoundGlobal, &keq_ir::BoundGlobal)| {
        plain_name(&theirs.name) == plain_name(&own.name)
            && are_alike(Both::new(&theirs.ty, &own.ty))
    };
    if std::iter::zip(&given.reference.globals, &given.candidate.globals).all(is_bound_anyway) {
        (sides.reference.globals, sides.candidate.globals) = Default::default();
    }

    // Only the binder knows which parameter goes with which.
    let binding = Binding::new(sides.as_ref(), options)
        .ok()
        .filter(|it| it.forwarded.is_none());
    let counterpart = |index: usize| {
        let (binding, at) = binding
            .as_ref()
            .map(|it| (it, it.parameters.candidate[index].bit_offset))?;
        let member = binding.arguments.iter().find(|it| it.at.candidate == at)?;
        let mut theirs = binding.parameters.reference.iter();
        pointer(&theirs.find(|it| it.bit_offset == member.at.reference)?.ty)
    };
    for (index, declared) in given.candidate.parameters.iter().enumerate() {
        let (parameter, Some(own)) = (
            &mut sides.candidate.parameters[index],
            pointer(&declared.ty),
        ) else {
            continue;
        };
        let targets = counterpart(index).map(|theirs| Both::new(&*theirs.target, &*own.target));
        // The reference's callers know of no promise that the candidate's types make.
        let may_be_null = own.optional || is_for_proof && shares_callers(given);
        let is_cell = own.is_shared_reference() && own.writable;
        parameter.reach = declared.reach.clone().filter(|_| !is_for_proof);
        parameter.ty = match (own.extent, targets) {
            (Extent::Unknown, Some(targets)) if has_drifted(targets) => {
                parameter.reach = Some(declared.reach.clone().unwrap_or(Reach::Fixed(1)));
                within(&declared.ty)
            }
            (Extent::Unknown, _) if parameter.reach.is_none() => {
                // A struct may be packed. The reference's code says what it takes one to be aligned to.
                let is_known = |it: &Both<&Type>| {
                    !is_for_proof || !matches!(it.reference.kind, TypeKind::Struct { .. })
                };
                let align = targets.filter(is_known).map_or(1, |it| it.reference.align);
                address(&declared.ty, may_be_null || !own.is_non_null, align)
            }
            (Extent::One, Some(targets)) if (is_for_proof || is_cell) && are_alike(targets) => {
                address(&declared.ty, may_be_null, own.target.align)
            }
            _ => within(&declared.ty),
        };
    }
    for (parameter, declared) in sides
        .candidate
        .parameters
        .iter_mut()
        .zip(&given.candidate.parameters)
    {
        if is_for_proof
            && shares_callers(given)
            && matches!(declared.ty.kind, TypeKind::Callback(_))
            && parameter.ty.declaration.address.is_some()
        {
            parameter.ty = address(&declared.ty, true, 1);
        }
    }
    let fail = |headline: String, help| Err(signature_error(given, headline, help));
    if let Some(it) = sides
        .candidate
        .parameters
        .iter()
        .find(|it| holds_cells(&it.ty))
    {
        let headline = format!(
            "a raw pointer may lead to the cells behind `{}`, which do not have C's layout",
            it.name
        );
        return fail(
            headline,
            "pass a raw pointer to them, or a reference to one value with `#[repr(C)]`",
        );
    } else if let Some(it) = sides.candidate.globals.first() {
        let headline = format!(
            "a raw pointer may lead to `{}`, or to another bound global, whose name or layout differs",
            it.name
        );
        return fail(
            headline,
            "give each global the name and the layout of the reference's, and it is bound with no option",
        );
    }
    Binding::new(sides.as_ref(), options).map(|_| sides)
}

fn holds_cells(ty: &Type) -> bool {
    matches!(&ty.kind, TypeKind::Pointer(it) if it.is_shared_reference() && it.writable)
        || ty.parts().into_iter().any(|it| holds_cells(it))
}
