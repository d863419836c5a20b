//! Changes to a pair's options that were tried on a failure.

use serde::{Deserialize, Serialize};

use super::{Unknown, Verdict};

/// An option that was tried, and what the pair is with it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Remedy {
    /// As it is written in the attribute: `c_flags = ["-fwrapv"]`.
    pub option: String,
    /// The type in whose `represents` it goes, unless it goes in the pair's attribute.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub on: Option<String>,
    /// Whether the pair is proven with it.
    pub proves: bool,
    /// The pair's verdict with it.
    pub verdict: Verdict,
    /// The reason that goes with that verdict.
    #[serde(default)]
    pub reason: Option<String>,
    /// Fields of later releases.
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl Remedy {
    /// What every format says of it.
    pub fn sentence(&self) -> String {
        let outcome = match self.verdict {
            Verdict::Equivalent => "is proven",
            Verdict::NotEquivalent => "is still not equivalent",
            Verdict::Inconclusive => "is inconclusive",
            Verdict::Error => "cannot be set up",
        };
        let reason = self.reason.iter().map(|it| format!(" ({it})"));
        let reason = String::from_iter(reason);
        let on = String::from_iter(self.on.iter().map(|it| format!(" on `{it}`")));
        format!("with `{}`{on}, the pair {outcome}{reason}", self.option)
    }
}
