//! The ABI check: can the reference's compiled callers call an exported candidate as they did?
//!
//! A proof calls each side through entries that its own compiler made, so it cannot tell. This goes
//! by the declared types alone. Signs are left to the domain check, which knows the preconditions.

use keq_ir::{Extent, POINTER_BYTES, Side, Type, TypeKind};

use crate::Options;
use crate::bind::{Disparity, Setting, is_empty, unify};
use crate::both::Both;
use crate::name::Name;

/// A larger value is passed in memory, and a larger result through a hidden parameter.
const MOST_IN_REGISTERS: u64 = 16;
/// A caller extends a narrower integer to this size, and the callee relies on that.
const EXTENDED_SIZE: u64 = 4;

/// The first way in which the two sides are not called alike.
pub fn disparity(sides: Both<&Side>, options: &Options) -> Option<Disparity> {
    let abis = Both::try_from_fn(|role| sides[role].callers.abi.as_ref().ok_or(())).ok()?;
    let candidate = sides.candidate;
    // Under another symbol, `c_args`, `out` and `returns` describe a new function, which has new callers.
    let is_replacement = abis.map(|abi| &abi.symbol).is_same();
    let has_outputs = !candidate.outputs.values.is_empty();
    if is_replacement && has_outputs {
        let words = Both::new("a pointer to write a result to", "no such pointer");
        return Some(words.map(str::to_owned));
    }
    let keeps_parameters =
        is_replacement || candidate.forwarded_arguments.is_none() && !has_outputs;
    let keeps_result = is_replacement || candidate.result_map.is_none() && !has_outputs;
    let conventions = abis.map(|abi| abi.convention.clone());
    let found = (keeps_parameters && !conventions.is_same()).then_some(conventions);
    found
        .or_else(|| keeps_parameters.then(|| parameters(sides))?)
        .or_else(|| keeps_result.then(|| result(sides, options))?)
}

fn parameters(sides: Both<&Side>) -> Option<Disparity> {
    let lists =
        sides.map(|side| Vec::from_iter(side.parameters.iter().filter(|it| !is_empty(&it.ty))));
    let counts = lists.as_ref().map(Vec::len);
    if !counts.is_same() {
        let plural = |count| if count == 1 { "" } else { "s" };
        return Some(counts.map(|count| format!("{count} parameter{}", plural(count))));
    }
    std::iter::zip(lists.reference, lists.candidate).find_map(|(theirs, own)| {
        let types = Both::new(&*theirs.ty, &*own.ty);
        let name = format!("`{}`", own.name);
        let is_record =
            |ty: &Type| matches!(ty.kind, TypeKind::Struct { .. } | TypeKind::Union { .. });
        if is_record(types.reference) && !is_record(types.candidate) && own.ty.size < EXTENDED_SIZE
        {
            return Some(types.map(|ty| format!("{name} as `{}`", ty.name)));
        }
        value(types, &own.name).or_else(|| alignment(types, &own.name))
    })
}

fn result(sides: Both<&Side>, options: &Options) -> Option<Disparity> {
    let types = sides.map(|side| &*side.call.ty);
    let is_unused = options.ignore_result || is_empty(types.reference);
    let is_in_registers = types.reference.size.max(types.candidate.size) <= MOST_IN_REGISTERS;
    if is_unused && is_in_registers {
        return None;
    }
    value(types, "result")
}

fn value(types: Both<&Type>, name: &str) -> Option<Disparity> {
    let link = unify(types, Setting::Value);
    let within = link
        .as_ref()
        .ok()
        .and_then(|link| link.disparity(Name::Root(name)));
    let whole = || {
        let words = types.map(|ty| (passing(ty), &ty.name));
        (words.reference.0 != words.candidate.0)
            .then(|| words.map(|(how, ty)| format!("`{name}` as `{ty}`, {how}")))
    };
    // Structs whose fields do not even bind.
    let targets = || {
        let sizes = Both::try_from_fn(|role| match &types[role].kind {
            TypeKind::Pointer(it) if matches!(it.target.kind, TypeKind::Struct { .. }) => {
                Ok(it.target.size)
            }
            _ => Err(()),
        });
        let sizes = sizes
            .ok()
            .filter(|it| link.is_err() && !it.is_same() && it.candidate > 0)?;
        Some(sizes.map(|size| format!("{size} bytes for `*{name}`")))
    };
    within.or_else(whole).or_else(targets)
}

/// A reference promises an alignment that the other side's callers may not give.
fn alignment(types: Both<&Type>, name: &str) -> Option<Disparity> {
    let (TypeKind::Pointer(theirs), TypeKind::Pointer(own)) =
        (&types.reference.kind, &types.candidate.kind)
    else {
        return None;
    };
    let aligns = Both::new(theirs, own).map(|pointer| pointer.target.align);
    (own.extent == Extent::One && theirs.target.size > 0 && aligns.candidate > aligns.reference)
        .then(|| aligns.map(|align| format!("`*{name}` at a multiple of {align}")))
}

/// All that decides where a value is passed, in words.
fn passing(ty: &Type) -> String {
    let size = ty.size;
    if size > MOST_IN_REGISTERS || size == 0 {
        return format!("of {size} bytes");
    }
    let mut are_floats = vec![true; size.div_ceil(POINTER_BYTES) as usize];
    mark_integers(ty, 0, &mut are_floats);
    let kinds = are_floats
        .iter()
        .map(|&it| if it { "a float" } else { "an integer" });
    format!(
        "of {size} bytes in {} register",
        Vec::from_iter(kinds).join(" and ")
    )
}

/// Clears the words of a value that hold anything but floats. `ty` lies `at` that byte of it.
fn mark_integers(ty: &Type, at: u64, are_floats: &mut [bool]) {
    match &ty.kind {
        _ if ty.size == 0 => {}
        TypeKind::Float => {}
        TypeKind::Array { element, count } => (0..*count)
            .for_each(|index| mark_integers(element, at + index * element.size, are_floats)),
        TypeKind::Struct { fields, .. } | TypeKind::Union { fields } => {
            for field in fields {
                let at = at + field.bit_offset / 8;
                match field.bit_width {
                    Some(_) => are_floats[(at / POINTER_BYTES) as usize] = false,
                    None => mark_integers(&field.ty, at, are_floats),
                }
            }
        }
        _ => are_floats
            [(at / POINTER_BYTES) as usize..=((at + ty.size - 1) / POINTER_BYTES) as usize]
            .fill(false),
    }
}
