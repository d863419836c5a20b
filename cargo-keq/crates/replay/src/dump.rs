//! Reads the objects back after a run, with what they point to.
//!
//! Native memory does not say which words are pointers, or how large an allocation is. A word that
//! holds an address in a known object is taken for a pointer. For the rest, the interpreter's run
//! of the same image serves as a map. The bytes always come from the process.

use std::cell::LazyCell;
use std::ops::Range;

use keq_ir::{Bytes, Execution, POINTER_BYTES, Pointer, Program, Symbol, Target};

use crate::Error;
use crate::process::Process;

/// Where a 64-bit process has its heap and its libraries.
const MAPPABLE: Range<u64> = 1 << 32..1 << 48;

/// An object in the process, and its index among the interpreter's.
struct Found {
    addresses: Range<u64>,
    predicted_as: usize,
}

/// The objects at `ranges`, then the heap objects that they lead to.
pub fn dump(
    process: &mut Process,
    program: &dyn Program,
    ranges: &[Range<u64>],
    prediction: &LazyCell<Execution, impl FnOnce() -> Execution>,
) -> Result<Vec<Bytes<Target>>, Error> {
    let mut found: Vec<Found> = (ranges.iter().cloned().enumerate())
        .map(|(predicted_as, addresses)| Found {
            addresses,
            predicted_as,
        })
        .collect();
    let mut objects = Vec::new();
    while let Some(Found {
        addresses,
        predicted_as,
    }) = found.get(objects.len())
    {
        let own = *predicted_as;
        let mut bytes =
            Bytes::plain(process.read(addresses.start, addresses.end - addresses.start)?);
        let (words, _) = bytes.values.as_chunks_mut::<{ POINTER_BYTES as usize }>();
        for (word, at) in words.iter_mut().zip((0..).step_by(POINTER_BYTES as usize)) {
            let address = u64::from_le_bytes(*word);
            let mut target = known_target(&found, address);
            if target.is_none()
                && MAPPABLE.contains(&address)
                && let Some(predicted) = prediction.objects.get(own)
                && let Some(pointer) = predicted.pointers.iter().find(|pointer| pointer.at == at)
            {
                let start = address.wrapping_sub(pointer.offset);
                target = match pointer.target {
                    Target::Object(index) if index >= ranges.len() => {
                        let size = prediction.objects[index].values.len() as u64;
                        found.push(Found {
                            addresses: start..start.saturating_add(size),
                            predicted_as: index,
                        });
                        Some((Target::Object(found.len() - 1), pointer.offset))
                    }
                    Target::Object(index) => {
                        (start == ranges[index].start).then_some((pointer.target, pointer.offset))
                    }
                    Target::Symbol(symbol) => lies_at(process, program, symbol, start)?
                        .then_some((pointer.target, pointer.offset)),
                };
            }
            if let Some((target, offset)) = target {
                word.fill(0);
                bytes.pointers.push(Pointer { at, target, offset });
            }
        }
        objects.push(bytes);
    }
    Ok(objects)
}

/// The object that `address` is within, or else just past, and its offset there.
fn known_target(found: &[Found], address: u64) -> Option<(Target, u64)> {
    let within = found
        .iter()
        .position(|one| one.addresses.contains(&address));
    let is_past = |one: &Found| one.addresses.end == address && address != u64::MAX;
    let index = within.or_else(|| found.iter().position(is_past))?;
    Some((
        Target::Object(index),
        address - found[index].addresses.start,
    ))
}

/// Whether the process has the bytes of this global at `start`. Its own pointers are not followed.
fn lies_at(
    process: &mut Process,
    program: &dyn Program,
    symbol: Symbol,
    start: u64,
) -> Result<bool, Error> {
    let Symbol::Global(id) = symbol else {
        return Ok(false);
    };
    let Ok(global) = program.global(id) else {
        return Ok(false);
    };
    let Bytes {
        values,
        uninitialised,
        pointers,
    } = &global.contents;
    let mut found = process.read(start, values.len() as u64)?;
    for pointer in pointers {
        found[pointer.at as usize..][..POINTER_BYTES as usize].fill(0);
    }
    let known = found
        .iter()
        .zip(uninitialised)
        .map(|(byte, gaps)| byte & !gaps);
    Ok(known.eq(values.iter().copied()))
}
