//! Which of one package's functions go with which C functions.
//!
//! Matches are chosen without regard to the pairs that exist, which are only then left out. So
//! writing the suggestions leaves no second choice to be suggested next.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use keq_front_rust::{Function, Pair, Proposal};

use super::lengths;
use super::names::{Index, Likeness, RustName, plain};
use crate::inventory::{Inventory, c_reference, reach};
use crate::relative;

/// A Rust function that is named after a C function.
pub struct Match<'a> {
    pub rust: &'a Function,
    /// An index into the inventory.
    pub c: usize,
    likeness: Likeness,
    /// How to pair them, or why that cannot be done.
    pub proposal: Result<Proposal, String>,
}

pub struct Matcher<'a> {
    pub inventory: &'a Inventory,
    /// Where the attributes' paths start.
    pub root: &'a Path,
    /// The real paths of the manifests' `c_sources`.
    pub sources: Vec<PathBuf>,
}

impl Matcher<'_> {
    pub fn matches<'f>(&self, functions: &[&'f Function], pairs: &[Pair]) -> Vec<Match<'f>> {
        let items = &self.inventory.items;
        let names = items
            .iter()
            .map(|it| (it.function.name.as_str(), it.file()));
        let index = Index::new(&Vec::from_iter(names));
        let functions = functions.iter().filter(|it| it.path() != "main");
        let mut matches = Vec::from_iter(functions.flat_map(|it| self.closest(it, &index)));

        let rank = |it: &Match| (it.proposal.is_err(), it.likeness);
        let mut best = HashMap::new();
        for found in &matches {
            let own = best.entry(found.c).or_insert(rank(found));
            *own = rank(found).min(*own);
        }
        let references = pairs.iter().filter_map(c_reference);
        let paired: HashSet<_> = references
            .filter_map(|c| self.inventory.find(c, None))
            .collect();
        let has_pair = |rust: &Function| {
            let is_it = |pair: &Pair| pair.package == rust.package && pair.path == rust.path();
            pairs
                .iter()
                .any(|pair| c_reference(pair).is_some() && is_it(pair))
        };
        matches
            .retain(|it| rank(it) == best[&it.c] && !paired.contains(&it.c) && !has_pair(it.rust));
        matches
    }

    fn closest<'f>(&self, rust: &'f Function, index: &Index) -> Vec<Match<'f>> {
        let name = RustName {
            package: &rust.package,
            module: rust.modules.last().map(String::as_str),
            owner: rust.owner.as_deref(),
            name: &rust.name,
        };
        let Some((likeness, namesakes)) = index.closest(&name) else {
            return Vec::new();
        };
        let mut matches = Vec::from_iter(namesakes.into_iter().map(|c| Match {
            rust,
            c,
            likeness,
            proposal: self.propose(rust, c),
        }));
        let is_in_modules_file = |found: &Match| {
            let stem = self.inventory.items[found.c].file().file_stem();
            name.module.map(plain) == stem.map(|it| plain(&it.to_string_lossy()))
        };
        let binds = |found: &Match| found.proposal.is_ok();
        for is_better in [&is_in_modules_file as &dyn Fn(&Match) -> bool, &binds] {
            if matches.iter().any(is_better) {
                matches.retain(is_better);
            }
        }
        let count = matches.iter().filter(|it| binds(it)).count();
        if count > 1 {
            for found in &mut matches {
                found.proposal = Err(format!("{count} C functions match it equally well"));
            }
        }
        matches
    }

    fn propose(&self, rust: &Function, c: usize) -> Result<Proposal, String> {
        let function = &self.inventory.items[c].function;
        let reference = function.side.as_ref().map_err(ToString::to_string)?;
        let proposals = Proposal::all(rust.side.as_ref()?, reference).into_iter();
        let attempts = proposals.map(|it| {
            keq_claim::bind::binds(reference, &it.side)?;
            lengths::check(&it.side, reference, &function.measures).map(|()| it)
        });
        let mut proposal = (attempts.reduce(|first, next| first.or_else(|why| next.or(Err(why)))))
            .expect("there is always one")?;
        let sources = self.further_sources(c);
        if !sources.is_empty() {
            proposal.options.push(format!("c_sources = {sources:?}"));
        }
        Ok(proposal)
    }

    /// The other files that define what the function calls, directly or not.
    fn further_sources(&self, c: usize) -> Vec<String> {
        let items = &self.inventory.items;
        let reached = reach(&self.inventory.uses, c).into_iter();
        let reached = reached.map(|index| &items[index]);
        let shared = reached.filter(|item| !item.function.is_static);
        let mut files = BTreeSet::from_iter(shared.map(|item| &item.unit));
        files.retain(|&file| *file != items[c].unit && !self.sources.contains(file));
        files.iter().map(|file| relative(file, self.root)).collect()
    }
}
