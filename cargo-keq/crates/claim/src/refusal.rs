//! Why a pair is not judged. The texts are plain: no colour, no escaping, no final full stop.

use keq_ir::Span;
use serde::{Deserialize, Serialize};

/// A step's result, or why it has none.
pub type Checked<T = ()> = Result<T, Refusal>;

#[derive(Clone, Debug)]
pub enum Refusal {
    Inconclusive(Obstacle),
    Error(SetupError),
}

/// Why a pair was left undecided.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Obstacle {
    /// Its kind.
    pub cause: Cause,
    /// A sentence that says what happened.
    pub headline: String,
    /// The side whose code could not be followed, if it was one side's.
    pub role: Option<crate::Role>,
    /// The places concerned, each with its label.
    pub places: Vec<(Span, String)>,
    /// What was covered, and what to try.
    pub help: Vec<String>,
}

/// A kind of [`Obstacle`]. It serialises as the contract spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// Time or memory ran out.
    Timeout,
    /// A loop was neither unrolled to its end nor proven by induction.
    Loop,
    /// A feasible path reaches something that we do not model, or we caught a bug of ours.
    Unsupported,
    /// The reference leaves the memory that its caller was said to pass.
    Extent,
    /// No input is left to compare.
    Vacuous,
}

/// Why a pair cannot be set up.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SetupError {
    /// A sentence that says what is wrong.
    pub headline: String,
    /// The places concerned, each with its label.
    pub places: Vec<(Span, String)>,
    /// What to try.
    pub help: Vec<String>,
}

/// An `inconclusive` that belongs to neither side's code.
pub fn obstacle(cause: Cause, headline: impl Into<String>, help: impl Into<String>) -> Refusal {
    let help = vec![help.into()];
    Refusal::Inconclusive(Obstacle {
        cause,
        headline: headline.into(),
        role: None,
        places: Vec::new(),
        help,
    })
}
