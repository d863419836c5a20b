//! What shards and baselines add to a report.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Claim, Unknown};

/// One of the parts into which `--shard` splits the pairs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Shard {
    /// Counts from 1.
    pub index: usize,
    /// How many parts there are.
    pub count: usize,
    /// A digest of the sources of all the run's pairs.
    pub revision: String,
    /// The git commit that was checked out. The sources may have been edited since.
    pub commit: Option<String>,
    /// The choices that decide what is proven, by name.
    pub configuration: BTreeMap<String, String>,
    /// How many pairs all the parts have together.
    pub total: usize,
    /// Each pair's place among those, counting from 0.
    pub positions: Vec<usize>,
    /// Fields of later releases.
    #[serde(flatten)]
    pub unknown: Unknown,
}

/// Which pairs a run was asked for, whether they exist or not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Selection {
    /// Words of which a pair's name must contain one, if there are any.
    pub filters: Vec<String>,
    /// The workspace's packages that the command line or the current folder left out.
    pub excluded: Vec<String>,
    /// The workspace's packages that cargo left out by default.
    pub unbuilt: Vec<String>,
    /// Fields of later releases.
    #[serde(flatten)]
    pub unknown: Unknown,
}

/// What the baseline makes of a pair. It outranks the verdict.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Judgement {
    /// Whether the pair gets through the gate.
    pub passes: bool,
    /// A word for the case, such as `known` or `narrower`.
    pub kind: String,
    /// A sentence that says why.
    pub message: String,
    /// What to try.
    #[serde(default)]
    pub help: Vec<String>,
    /// Fields of later releases.
    #[serde(flatten)]
    pub unknown: Unknown,
}

/// A pair that the baseline has, and the run has not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Vanished {
    /// The pair as it was.
    #[serde(flatten)]
    pub claim: Claim,
    /// What the baseline makes of that.
    pub baseline: Judgement,
    /// Fields of later releases.
    #[serde(flatten)]
    pub unknown: Unknown,
}
