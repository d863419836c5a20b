//! Puts an image's objects into a process.

use std::ops::Range;

use keq_ir::{Bytes, ERRNO, Image, ImageObject, Target};

use crate::Error;
use crate::build::Sanitizer;
use crate::callbacks::Callbacks;
use crate::library::Library;
use crate::process::{PAGE, Process};

/// How many addresses that cannot be accessed lie between two objects.
const GUARD: u64 = 16 * PAGE;

/// Where in its pages an object lies.
#[derive(Clone, Copy, Debug)]
pub enum Placement {
    /// As the image asks.
    AtResidue,
    /// So that an access even one byte past its end faults. A sanitizer misses some of those.
    BeforeGuard,
    /// So that an access before its start faults.
    AfterGuard,
}

/// The addresses of each of the image's objects, and of its callbacks.
pub struct Layout {
    ranges: Vec<Range<u64>>,
    pub callbacks: Callbacks,
}

impl Layout {
    /// Gives the objects their places and their contents.
    pub fn new(
        process: &mut Process,
        library: &Library,
        image: &Image,
        placement: Placement,
    ) -> Result<Self, Error> {
        let sanitizer = Sanitizer::needed_by(library);
        let mut ranges = Vec::new();
        for (index, object) in image.objects.iter().enumerate() {
            let size = object.bytes.values.len() as u64;
            let variable = object
                .global
                .as_ref()
                .map(|name| library.variable(name, size));
            let start = match variable.transpose()?.flatten() {
                Some(address) => {
                    // A weak constant is an input too.
                    process.open(process.base + address, size)?;
                    process.base + address
                }
                None if object.global.as_deref() == Some(ERRNO) => {
                    process.call_by_name("__errno_location", &[])?
                }
                None if image.keeps_globals => {
                    return Err(Error::Unsupported(
                        "a global that the build has left out".into(),
                    ));
                }
                // The standard library's allocator is the C library's.
                None if image.heap.contains(&index) => match object.address_residue {
                    ..=16 => process.call_by_name("malloc", &[size])?,
                    align => process.call_by_name("aligned_alloc", &[align, size])?,
                },
                None => allocate(process, object, placement, sanitizer)?,
            };
            ranges.push(start..start + size);
        }
        let callbacks = Callbacks::new(image, &process.stubs)?;
        let layout = Self { ranges, callbacks };
        if image.keeps_globals {
            return Ok(layout);
        }
        for (index, object) in image.objects.iter().enumerate() {
            let (start, mask) = (layout.start(index), &object.bytes.uninitialised);
            process.write(start, &layout.contents(&object.bytes)?)?;
            if sanitizer == Some(Sanitizer::Memory) && mask.iter().any(|&bits| bits != 0) {
                let arguments = [start, stash(process, mask)?, mask.len() as u64];
                process.call_by_name("__msan_partial_poison", &arguments)?;
            }
        }
        Ok(layout)
    }

    pub fn start(&self, object: usize) -> u64 {
        self.ranges[object].start
    }

    fn contents(&self, bytes: &Bytes<Target>) -> Result<Vec<u8>, Error> {
        let mut values = bytes.values.clone();
        self.callbacks.translate(&mut values, Callbacks::native);
        for pointer in &bytes.pointers {
            let Target::Object(target) = pointer.target else {
                return Err(Error::Unsupported(
                    "an input that points to a symbol".into(),
                ));
            };
            let address = self
                .start(target)
                .wrapping_add(pointer.offset)
                .to_le_bytes();
            values[pointer.at as usize..][..address.len()].copy_from_slice(&address);
        }
        Ok(values)
    }

    /// The addresses of each object.
    pub fn ranges(&self) -> &[Range<u64>] {
        &self.ranges
    }

    /// Whether MemorySanitizer holds a byte of a result, or of an object that started initialised,
    /// to be uninitialised. It reports branches on such bytes, but lets arithmetic pass them on.
    pub fn has_uninitialised_output(
        &self,
        process: &mut Process,
        image: &Image,
    ) -> Result<bool, Error> {
        for (index, (range, object)) in self.ranges.iter().zip(&image.objects).enumerate() {
            let is_result = image.steps.iter().any(|step| step.result == index);
            if is_result
                || !image.heap.contains(&index)
                    && object.bytes.uninitialised.iter().all(|&bits| bits == 0)
            {
                let arguments = [range.start, range.end - range.start];
                if process.call_by_name("__msan_test_shadow", &arguments)? != u64::MAX {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}

/// Copies bytes into the process's heap.
pub fn stash(process: &mut Process, bytes: &[u8]) -> Result<u64, Error> {
    let address = process.call_by_name("malloc", &[bytes.len() as u64])?;
    process.write(address, bytes)?;
    Ok(address)
}

/// Room for an object, between two guards.
fn allocate(
    process: &mut Process,
    object: &ImageObject,
    placement: Placement,
    sanitizer: Option<Sanitizer>,
) -> Result<u64, Error> {
    let size = object.bytes.values.len() as u64;
    let room = size.next_multiple_of(PAGE) + PAGE;
    let first = process.reserve(GUARD + room + GUARD)? + GUARD;
    process.open(first, room)?;
    let start = match placement {
        Placement::AtResidue => first + PAGE / 2 + object.address_residue % ImageObject::PLACEMENT,
        Placement::BeforeGuard => first + room - size,
        Placement::AfterGuard => first,
    };
    if sanitizer == Some(Sanitizer::Address) {
        process.call_by_name("__asan_poison_memory_region", &[first, room])?;
        process.call_by_name("__asan_unpoison_memory_region", &[start, size])?;
    }
    Ok(start)
}
