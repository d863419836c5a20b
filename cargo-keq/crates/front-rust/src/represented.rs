//! A type with `represents`.

use std::collections::HashSet;
use std::sync::Arc;

use keq_ir::{Span, Storage};
use serde::{Deserialize, Serialize};

use crate::{CReference, Crate, Pair, Reference};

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
    /// Each way in which a pair of its crate compiles a file, whatever a run leaves out.
    pub neighbours: Arc<[CReference]>,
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

/// Gives the types of one profile their [neighbours](RepresentedType::neighbours).
pub(crate) fn add_neighbours(types: &mut [RepresentedType], pairs: &[Pair]) {
    for own in types.chunk_by_mut(|a, b| a.krate.id() == b.krate.id()) {
        let mut seen = HashSet::new();
        let files = pairs.iter().filter_map(|pair| match &pair.reference {
            Reference::C(c) if pair.problem.is_none() && pair.krate.id() == own[0].krate.id() => {
                seen.insert(c.program()).then_some(c)
            }
            _ => None,
        });
        let files = Arc::<[_]>::from_iter(files.cloned());
        own.iter_mut().for_each(|it| it.neighbours = files.clone());
    }
}
