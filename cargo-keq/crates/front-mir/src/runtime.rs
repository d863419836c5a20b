//! How Rust's runtime ends a program, for both routes.

use keq_ir::{Fault, Hazard, Stop};

use self::Ending::{Aborts, OutOfMemory, Panics, Repeats, Undefined};

enum Ending {
    /// With this message.
    Panics(&'static str),
    /// It panics with the message that it is given. Where that is not known, this stands for it.
    Repeats(&'static str),
    Undefined(Fault),
    OutOfMemory,
    Aborts,
}

/// The functions that do nothing but stop, by their crates and their paths in there.
#[rustfmt::skip]
const ENDINGS: &[(&str, &str, Ending)] = &[
    ("core", "option::unwrap_failed", Panics("called `Option::unwrap()` on a `None` value")),
    ("core", "option::expect_failed", Repeats("called `Option::expect()` on a `None` value")),
    ("core", "result::unwrap_failed", Repeats("unwrapped the wrong variant of a `Result`")),
    ("core", "slice::index::slice_index_fail", Panics("slice index out of range")),
    ("core", "slice::copy_from_slice_impl::len_mismatch_fail", Panics("slices of different lengths")),
    ("core", "str::slice_error_fail", Panics("bad index into a string")),
    ("core", "cell::panic_already_borrowed", Panics("`RefCell` already borrowed")),
    ("core", "cell::panic_already_mutably_borrowed", Panics("`RefCell` already mutably borrowed")),
    ("core", "panicking::panic_bounds_check", Panics("index out of bounds")),
    ("core", "panicking::assert_failed", Panics("assertion failed")),
    ("core", "panicking::assert_matches_failed", Panics("assertion failed")),
    ("core", "panicking::panic_misaligned_pointer_dereference", Undefined(Fault::Misaligned)),
    ("core", "panicking::panic_null_pointer_dereference", Undefined(Fault::Null)),
    ("core", "panicking::panic_invalid_enum_construction", Undefined(Fault::InvalidValue)),
    ("alloc", "raw_vec::capacity_overflow", OutOfMemory),
    // Allocation succeeds, which leaves one error.
    ("alloc", "raw_vec::handle_error", OutOfMemory),
    ("alloc", "alloc::handle_alloc_error", Aborts),
    ("std", "panicking::begin_panic", Repeats("explicit panic")),
    ("std", "panic::resume_unwind", Panics("resumed unwinding")),
    ("std", "process::abort", Aborts),
    ("__rustc", "rust_begin_unwind", Panics("explicit panic")),
];

/// How a call of the runtime's function with this `path` stops, if that is all that it does. MIR
/// names a function through any crate that re-exports it, and so gives no `home`.
pub fn runtime_stop(home: Option<&str>, path: &str, message: Option<&str>) -> Option<Stop> {
    let mut known = ENDINGS.iter().filter(|it| it.1 == path);
    Some(
        match known.find(|it| home.is_none_or(|own| own == it.0))?.2 {
            Panics(fixed) => panics(Some(fixed)),
            Repeats(unknown) => panics(message.or(Some(unknown))),
            Undefined(fault) => Stop::Undefined(fault),
            OutOfMemory => Stop::out_of_memory("panics: capacity overflow"),
            Aborts => Stop::by_call("abort"),
        },
    )
}

/// By how the standard library and the compiler begin their messages. The first that fits counts.
const PANICS: &[(&str, Hazard)] = &[
    ("assertion", Hazard::Assert),
    ("attempt to divide by zero", Hazard::Division),
    (
        "attempt to calculate the remainder with a divisor",
        Hazard::Division,
    ),
    ("attempt to shift", Hazard::Shift),
    ("attempt to ", Hazard::Overflow),
    ("index out of bounds", Hazard::Bounds),
    ("slice index", Hazard::Bounds),
];

/// A panic, with its message if that is known.
pub fn panics(message: Option<&str>) -> Stop {
    let Some(message) = message else {
        return Stop::abort(Hazard::Panic, "panics");
    };
    let known = PANICS.iter().find(|(start, _)| message.starts_with(start));
    Stop::abort(
        known.map_or(Hazard::Panic, |it| it.1),
        format!("panics: {message}"),
    )
}
