//! What `--format json` prints.
//!
//! A field, once here, keeps its name and meaning; docs/reports.md describes each. The types are
//! spelled out so that no change to the engine's types can alter them. A field that is added must
//! have a default, so that older reports still open.

mod baseline;
mod file;
mod graph;
mod obligation;
mod pair;
mod remedy;
#[cfg(test)]
mod schema;
mod source;
mod types;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

pub use baseline::{Judgement, Selection, Shard, Vanished};
pub use file::File;
pub use graph::{Graphs, Pairing, PairingResult, Path, SideGraph};
pub use obligation::{Obligation, ObligationOutcome, Question, Verification};
pub use pair::{Claim, Counterexample, Difference, Lemma, Pair, Reference, Sides, Verdict};
pub use remedy::Remedy;
pub use source::{Excerpt, Label, Location, Source};
pub use types::{Type, TypeFunction, Upheld};

/// The version of the document. Adding a field does not change it.
pub const SCHEMA: u32 = 1;

/// The fields that a later release wrote, which are kept as they are.
pub type Unknown = serde_json::Map<String, serde_json::Value>;

/// The results of a run that came to its end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Report {
    /// The version of this document.
    pub schema: u32,
    /// Where relative locations start.
    #[serde(flatten)]
    pub root: Root,
    /// Which pairs the run was asked for.
    #[serde(default)]
    pub selection: Option<Selection>,
    /// The filter, if it left any pair out.
    #[serde(default)]
    pub filter: Option<Filter>,
    /// The part of the pairs that this is, if they were split.
    #[serde(default)]
    pub shard: Option<Shard>,
    /// An entry for each attribute.
    pub pairs: Vec<Pair>,
    /// An entry for each use of `represents`.
    #[serde(default)]
    pub types: Vec<Type>,
    /// The pairs that the baseline has, and this run has not.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub vanished: Vec<Vanished>,
    /// The functions of each package with pairs, by which a baseline tells which are gone.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub defined: BTreeMap<String, BTreeSet<String>>,
    /// What `cargo keq verify` found.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub functions: Vec<Verification>,
    /// With `--html`: the references' files, and all that they define.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<File>,
    /// Fields of later releases.
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl Report {
    /// The report of a run that left nothing out.
    pub fn new(root: Root, pairs: Vec<Pair>) -> Self {
        Self {
            schema: SCHEMA,
            root,
            selection: None,
            filter: None,
            shard: None,
            pairs,
            types: Vec::new(),
            vanished: Vec::new(),
            defined: BTreeMap::new(),
            functions: Vec::new(),
            files: Vec::new(),
            unknown: Unknown::new(),
        }
    }

    /// [Settles](Type::settle) its types by its pairs.
    pub fn settle_types(&mut self) {
        self.types.iter_mut().for_each(|it| it.settle(&self.pairs));
    }
}

/// What `cargo keq list` found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Listing {
    /// The version of this document.
    pub schema: u32,
    /// Where relative locations start.
    #[serde(flatten)]
    pub root: Root,
    /// An entry for each attribute.
    pub pairs: Vec<Claim>,
}

/// The folder at which relative locations start.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Root {
    /// The folder at which relative locations start.
    pub workspace_root: String,
    /// The top of the repository that holds it.
    #[serde(default)]
    pub repository_root: Option<String>,
}

/// Words of which a pair's name had to contain one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Filter {
    /// As they were given.
    pub patterns: Vec<String>,
    /// How many pairs matched none.
    pub left_out: usize,
}
