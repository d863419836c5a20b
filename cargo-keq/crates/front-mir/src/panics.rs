//! What Rust's panics guard against, for both routes.

use keq_ir::{Hazard, Stop};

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
