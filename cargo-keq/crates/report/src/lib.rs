//! The report of a run, and the formats in which it is shown.
//!
//! This crate is internal to `cargo keq`: its interface may change in any release. The JSON that a
//! [`Report`] is written as may not.
//!
//! Every format is a function of the [`Report`] alone, and reads no file. So the formats cannot
//! disagree, and a report that was stored can be shown anywhere.

mod case;
pub mod document;
pub mod github;
pub mod html;
pub mod human;
pub mod json;
pub mod junit;
pub mod markdown;
mod repository;
pub mod sarif;
mod standing;
mod tally;
pub mod text;

pub use document::{Claim, Listing, Location, Pair, Report, Verdict};
pub use repository::normalised;
pub use standing::Standing;

const TOOL: &str = "cargo keq";

/// A run that could not go on, and so has no [`Report`].
pub struct Abandoned {
    /// What stopped it.
    pub error: String,
    /// What to try.
    pub help: Option<String>,
}

impl Abandoned {
    const HEADLINE: &str = "cargo keq did not finish";

    fn text(&self) -> String {
        match &self.help {
            Some(help) => format!("{}\nhelp: {help}", self.error),
            None => self.error.clone(),
        }
    }
}
