//! Which structs are `#[repr(C)]`. Only their crate's expanded source says.

use std::path::Path;

use rustc_hash::FxHashMap;

use crate::graph::Graph;
use crate::survey::Struct;

pub struct Representations<'a> {
    graph: &'a Graph,
    directory: &'a Path,
    /// By the name of the crate, which several versions of a package share.
    structs: FxHashMap<String, Vec<Struct>>,
}

impl<'a> Representations<'a> {
    pub fn new(graph: &'a Graph, directory: &'a Path) -> Self {
        Self {
            graph,
            directory,
            structs: FxHashMap::default(),
        }
    }

    /// The structs that may be the one at `path`, which starts with the crate, and may hold more
    /// segments than a [`Struct::path`].
    fn candidates(&mut self, path: &[&str]) -> Result<Vec<&Struct>, String> {
        let [krate, inner @ ..] = path else {
            return Ok(Vec::new());
        };
        if !self.structs.contains_key(*krate) {
            let mut structs = Vec::new();
            for unit in self.graph.named(krate) {
                let survey = unit.survey(self.directory).map_err(|e| e.to_string())?;
                structs.extend(survey.structs);
            }
            self.structs.insert((*krate).to_owned(), structs);
        }
        let candidates = self.structs[*krate].iter().filter(|found| {
            let mut rest = inner.iter();
            found.path.last().map(String::as_str) == inner.last().copied()
                && (found.path.iter()).all(|segment| rest.any(|own| own == segment))
        });
        Ok(candidates.collect())
    }

    /// Whether a crate of the build may define the struct at `path`. It can be called `core`.
    pub fn is_users(&mut self, path: &[&str]) -> Result<bool, String> {
        Ok(!self.candidates(path)?.is_empty())
    }

    pub fn is_c(&mut self, path: &[&str]) -> Result<bool, String> {
        if (path.first()).is_none_or(|krate| self.graph.named(krate).next().is_none()) {
            // Of the standard library, only ranges have named fields that are described.
            return Ok(false);
        }
        let candidates = self.candidates(path)?;
        let longest = candidates.iter().map(|found| found.path.len()).max();
        let mut nearest = candidates
            .iter()
            .filter(|found| Some(found.path.len()) == longest);
        match nearest.next() {
            Some(first) if nearest.all(|other| other.is_repr_c == first.is_repr_c) => {
                Ok(first.is_repr_c)
            }
            _ => Err(format!(
                "cannot tell whether `{}` is `#[repr(C)]`; give it a name that no other struct has",
                path.join("::")
            )),
        }
    }
}
