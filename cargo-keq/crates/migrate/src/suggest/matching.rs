//! Which of one package's functions go with which C functions.
//!
//! Matches are chosen without regard to the pairs that exist, which are only then left out. So
//! writing the suggestions leaves no second choice to be suggested next.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use keq_claim::Both;
use keq_front_rust::{Function, Pair, Proposal};

use super::lengths;
use super::names::{Index, Likeness, RustName, plain};
use super::types::{self, TypeMatch};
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

/// What is to get an attribute.
pub struct Matches<'a> {
    pub functions: Vec<Match<'a>>,
    /// Each with its destructor, as an index into the inventory.
    pub types: Vec<(TypeMatch<'a>, Option<usize>)>,
}

pub struct Matcher<'a> {
    pub inventory: &'a Inventory,
    /// Where the attributes' paths start.
    pub root: &'a Path,
    /// The real paths of the manifests' `c_sources`.
    pub sources: Vec<PathBuf>,
}

impl<'a> Matcher<'a> {
    pub fn matches(&self, functions: &[&'a Function], pairs: &[Pair]) -> Matches<'a> {
        let items = &self.inventory.items;
        let names = items
            .iter()
            .map(|it| (it.function.name.as_str(), it.file()));
        let index = Index::new(&Vec::from_iter(names));
        let types = types::matches(functions, self.inventory, &index);
        let functions = functions.iter().filter(|it| it.path() != "main");
        let mut matches = Vec::from_iter(functions.flat_map(|it| self.closest(it, &index, &types)));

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
        let is_free = |c| !paired.contains(&c) && best.get(&c).is_none_or(|it| it.0);
        let types = types.into_iter().filter_map(|own| {
            let destructor = own.destructor(self.inventory, is_free);
            let is_needed = destructor.is_some() || !own.guess.as_ref()?.parts.is_empty();
            (is_needed && own.guess.is_some()).then_some((own, destructor))
        });
        let types = Vec::from_iter(types);
        matches
            .retain(|it| rank(it) == best[&it.c] && !paired.contains(&it.c) && !has_pair(it.rust));
        Matches {
            functions: matches,
            types,
        }
    }

    fn closest(&self, rust: &'a Function, index: &Index, types: &[TypeMatch]) -> Vec<Match<'a>> {
        let name = RustName::of(rust);
        let with = |likeness, c| Match {
            rust,
            c,
            likeness,
            proposal: self.propose(rust, c, types),
        };
        let close = index.closest(&name).into_iter();
        let close = close.flat_map(|(likeness, all)| all.into_iter().map(move |c| (likeness, c)));
        let mut matches = Vec::from_iter(close.map(|(likeness, c)| with(likeness, c)));
        if matches.iter().all(|it| it.proposal.is_err()) {
            let mut methods = index.by_last_words(&name);
            methods.retain(|&c| types.iter().any(|it| it.joins(rust, self.inventory, c)));
            let methods = methods.into_iter().map(|c| with(Likeness::Method, c));
            let best = methods.min_by_key(|it| it.proposal.is_err());
            if let Some(found) = best.filter(|it| it.proposal.is_ok() || matches.is_empty()) {
                matches = vec![found];
            }
        }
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

    fn propose(&self, rust: &Function, c: usize, types: &[TypeMatch]) -> Result<Proposal, String> {
        let function = &self.inventory.items[c].function;
        let mut reference = function.side.clone().map_err(|it| it.to_string())?;
        let mut candidate = rust.side.clone()?;
        types::apply(types, Both::new(&mut reference, &mut candidate));
        let proposals = Proposal::all(
            &candidate,
            &reference,
            (&function.statuses, &function.measures),
        )
        .into_iter();
        let attempts = proposals.map(|it| {
            keq_claim::bind::binds(&it.reference, &it.side)?;
            let is_input = |name| it.reference.parameters.iter().any(|own| own.name == name);
            let measures = reference.parameters.iter().zip(&function.measures);
            let measures = measures
                .filter(|own| is_input(own.0.name.as_str()))
                .map(|own| own.1.clone());
            lengths::check(&it.side, &it.reference, &Vec::from_iter(measures)).map(|()| it)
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
    pub fn further_sources(&self, c: usize) -> Vec<String> {
        let items = &self.inventory.items;
        let reached = reach(&self.inventory.uses, c).into_iter();
        let reached = reached.map(|index| &items[index]);
        let shared = reached.filter(|item| !item.function.is_static);
        let mut files = BTreeSet::from_iter(shared.map(|item| &item.unit));
        files.retain(|&file| *file != items[c].unit && !self.sources.contains(file));
        files.iter().map(|file| relative(file, self.root)).collect()
    }
}
