//! The steps of a proof, for `--trace` and `cargo keq verify`.

use serde::{Deserialize, Serialize};

use super::{Excerpt, Location, Unknown};

/// One program's function, and its own obligations.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Verification {
    /// The function's name.
    pub name: String,
    /// Where it is defined.
    pub location: Option<Location>,
    /// The worst outcome of its obligations, and at best `unknown` if some were not gathered.
    pub outcome: ObligationOutcome,
    /// Why some obligations were not gathered.
    pub message: Option<String>,
    /// In source order.
    pub obligations: Vec<Obligation>,
    /// What the outcomes take for granted.
    #[serde(default)]
    pub assumptions: Vec<String>,
    /// The time spent exploring and proving.
    pub seconds: f64,
    /// Fields of later releases.
    #[serde(flatten)]
    pub unknown: Unknown,
}

/// One thing that a proof has to show.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Obligation {
    /// The function that it is about.
    pub function: String,
    /// Such as `result` or `division`.
    pub kind: String,
    /// The code that raises it.
    pub location: Option<Location>,
    /// That line, unless the obligation is verified.
    #[serde(default)]
    pub excerpt: Option<Excerpt>,
    /// What it asks, in words.
    pub description: String,
    /// Under `--trace`, one for each path, iteration or case in which it was met.
    #[serde(default)]
    pub questions: Vec<Question>,
    /// How many more questions there were, which only `-v` lists.
    #[serde(default)]
    pub more_questions: usize,
    /// Whether it was shown.
    pub outcome: ObligationOutcome,
    /// What decided it, such as `normal form`, `solver` or `cache`.
    pub decided_by: Option<String>,
    /// Each input's name and value, where it failed.
    pub inputs: Option<serde_json::Map<String, serde_json::Value>>,
    /// Whether a run showed the failure: a native one, unless the language has no compiler.
    pub replayed: Option<bool>,
    /// Why it was not decided.
    pub why: Option<String>,
    /// Fields of later releases.
    #[serde(flatten)]
    pub unknown: Unknown,
}

/// A goal that has to follow from some hypotheses. The terms are S-expressions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Question {
    /// The case of the inputs, such as `buf.len() == 3`, when they were split.
    pub case: Option<String>,
    /// What may be assumed.
    pub hypotheses: Vec<String>,
    /// What has to be shown.
    pub goal: String,
    /// Fields of later releases.
    #[serde(flatten)]
    pub unknown: Unknown,
}

/// What became of an obligation. Each outranks those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum ObligationOutcome {
    /// It holds for every input.
    Verified,
    /// It was not decided.
    Unknown,
    /// An input breaks it.
    Failed,
}
