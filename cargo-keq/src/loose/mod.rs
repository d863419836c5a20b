//! `cargo keq compare` and `cargo keq verify`: functions in files that belong to no package.

mod compare;
mod compile;
mod enums;
mod extents;
mod flags;
mod operand;
mod roles;
mod selection;
mod summary;
mod verify;

pub use compare::compare;
pub use flags::{Comparison, Verifying};
pub use summary::whole as summary;
pub use verify::verify;

use keq_claim::SetupError;

/// Why a loose file cannot be set up.
fn problem(headline: impl Into<String>, help: impl IntoIterator<Item = String>) -> SetupError {
    SetupError {
        headline: headline.into(),
        places: Vec::new(),
        help: help.into_iter().collect(),
    }
}
