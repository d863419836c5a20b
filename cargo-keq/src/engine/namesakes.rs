//! The variables of one name anywhere in a crate, or in the C of any of its pairs.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use keq_front_rust::{Pair, Reference};
use keq_ir::Home;

use crate::pool::Clock;
use crate::prove::plan;

/// Reads nothing until it is asked, since few proofs have a mutable global.
pub struct Namesakes<'a> {
    pub pair: &'a Pair,
    /// `target/keq`.
    pub directory: &'a Path,
    pub clock: &'a Clock,
    /// Whether an answer rests on C files that are not the pair's.
    pub has_read_others: Cell<bool>,
}

impl Namesakes<'_> {
    /// Those of the crate and its dependencies; none if they cannot be read.
    pub fn in_rust(&self, plain: &str) -> Vec<Home> {
        (self.clock.stopped(|| self.pair.krate.variables(plain))).unwrap_or_default()
    }

    /// Those of the C files that only other pairs have.
    pub fn in_other_c(&self, plain: &str) -> Option<Vec<Home>> {
        let (Reference::C(own), Some(list)) = (&self.pair.reference, &self.pair.neighbours) else {
            return Some(Vec::new());
        };
        self.has_read_others.set(true);
        let real = |path: &PathBuf| path.canonicalize().unwrap_or_default();
        let mut seen = Vec::from_iter(own.sources.iter().chain([&own.path]).map(real));
        self.clock.stopped(|| {
            let compiler = plan::c_compiler(self.directory, self.pair.krate.sysroot()).ok()?;
            let mut homes = Vec::new();
            for c in keq_front_rust::read_neighbours(list).ok()? {
                for file in c.sources.iter().chain([&c.path]) {
                    if seen.contains(&real(file)) {
                        continue;
                    }
                    // No pair is proven whose file does not compile.
                    if let Ok(read) =
                        compiler.definitions(&plan::c_request(&c), std::slice::from_ref(file), 1)
                    {
                        seen.push(real(file));
                        homes.extend(read.iter().flat_map(|it| it.variables(plain)));
                    }
                }
            }
            Some(homes)
        })
    }
}
