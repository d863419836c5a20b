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
#[derive(Debug)]
struct Problem {
    error: SetupError,
    hindrance: Option<Hindrance>,
}

/// A [`Problem`] that need not end the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Hindrance {
    /// A Rust file compiles, and the code that calls its function does not.
    Entries,
    /// The file has the function, and this build of it has not.
    LeftOut,
}

fn problem(headline: impl Into<String>, help: impl IntoIterator<Item = String>) -> Problem {
    Problem::from(SetupError {
        headline: headline.into(),
        places: Vec::new(),
        help: help.into_iter().collect(),
    })
}

impl Problem {
    fn because(mut self, hindrance: Hindrance) -> Self {
        self.hindrance = Some(hindrance);
        self
    }

    fn is(&self, hindrance: Hindrance) -> bool {
        self.hindrance == Some(hindrance)
    }
}

impl From<SetupError> for Problem {
    fn from(error: SetupError) -> Self {
        let hindrance = None;
        Self { error, hindrance }
    }
}

impl From<Problem> for crate::error::Error {
    fn from(problem: Problem) -> Self {
        problem.error.into()
    }
}
