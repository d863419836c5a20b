//! How long each pair took when it was last proven, so that no run ends waiting for one slow pair.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use crate::outcome::Claim;

pub struct Durations {
    file: PathBuf,
    milliseconds: BTreeMap<String, u128>,
    has_changed: bool,
}

impl Durations {
    /// They only order the work, so a missing or damaged file counts as an empty one.
    pub fn load(directory: &Path) -> Self {
        let file = directory.join("durations.json");
        let bytes = fs::read(&file).unwrap_or_default();
        Self {
            file,
            milliseconds: serde_json::from_slice(&bytes).unwrap_or_default(),
            has_changed: false,
        }
    }

    /// The claims' indices. A new pair may be the slowest of all, so it comes first.
    pub fn longest_first<'a>(&self, claims: impl Iterator<Item = &'a Claim>) -> Vec<usize> {
        let expected = |claim| {
            self.milliseconds
                .get(&name(claim))
                .map_or(u128::MAX, |it| *it)
        };
        let mut order = Vec::from_iter(claims.map(expected).map(Reverse).zip(0..));
        order.sort_unstable();
        order.into_iter().map(|(_, index)| index).collect()
    }

    pub fn note(&mut self, claim: &Claim, elapsed: Duration) {
        self.milliseconds.insert(name(claim), elapsed.as_millis());
        self.has_changed = true;
    }

    pub fn save(&self) -> io::Result<()> {
        match self.has_changed {
            true => {
                keq_cache::write_atomically(&self.file, &serde_json::to_vec(&self.milliseconds)?)
            }
            false => Ok(()),
        }
    }
}

fn name(claim: &Claim) -> String {
    format!("{} {} {}", claim.package, claim.name, claim.function)
}
