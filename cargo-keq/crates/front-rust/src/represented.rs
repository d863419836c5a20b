//! A type with `represents`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use keq_ir::{Span, Storage};
use serde::{Deserialize, Serialize};

use crate::{CReference, Crate, Pair};

/// One use of `represents`, in one profile.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RepresentedType {
    /// Its path inside its crate, and then its instance if it has several: `Stack<T = i32>`.
    pub name: String,
    /// The package's name.
    pub package: String,
    /// Where the attribute starts.
    pub attribute: Span,
    /// For [`keq_ir::Representation::id`]. No other type of its crate has it.
    pub id: usize,
    /// The C file, and how to compile it. It has no function.
    pub file: CReference,
    /// The folder of each dependency that `c_package` or `{pkg:NAME}` names.
    pub roots: BTreeMap<String, PathBuf>,
    /// `struct ring`, or a typedef.
    pub c_type: String,
    /// `c_invariant`.
    pub c_invariant: Option<String>,
    /// The options of its fields and variants.
    pub parts: Vec<Storage>,
    /// Why it cannot be set up, if that is known already.
    pub problem: Option<String>,
    /// The library or binary that it is in.
    pub krate: Arc<Crate>,
    /// The name of the profile that builds it.
    pub profile: String,
}

impl RepresentedType {
    /// Whether it is in the same build as the pair.
    pub fn is_beside(&self, pair: &Pair) -> bool {
        self.krate.id() == pair.krate.id() && self.profile == pair.profile
    }
}
