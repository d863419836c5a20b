//! Keeps verdicts for as long as the code that they rest on is the same.
//!
//! This crate is internal to `cargo keq`: its interface may change in any release.
//!
//! # Why it is sound
//!
//! The checker knows of a pair only its options, its two [`Side`](keq_ir::Side)s, and what the two
//! [`Program`](keq_ir::Program)s answer when it asks for a function or a global. An entry is found by
//! the first two and by the tool's version, and lists every question with a digest of its answer.
//! It is used only after the present programs have given the same answer to each. So headers, flags
//! and dependencies need no tracking: if they change what a proof read, an answer differs.
//!
//! A digest leaves out only what has no meaning: source positions, the numbering of functions and
//! globals, and names that a compiler made up. That is why an edit elsewhere in the file is no miss.
//!
//! The checker counts its work, so on the same budget it leaves the same code undecided again.

mod canonical;
mod digest;
mod entry;
mod memo;
mod places;
mod recorder;
mod store;

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use keq_budget::Work;
use keq_claim::{Options, Pair};
use keq_explain::{Finding, Verdict};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::canonical::Reader;
use crate::digest::Digest;
use crate::entry::Entry;
use crate::recorder::Recording;

pub use digest::digest_of_file;
pub use memo::Memo;
pub use store::write_atomically;

/// A directory of verdicts. Any number of processes may use it at once.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cache {
    /// It is made when the first entry is stored.
    pub directory: PathBuf,
    /// Differs between any two builds of the tool, or solvers, that may decide differently.
    pub version: String,
}

impl Cache {
    /// What the checker found for this very code before, with the positions that it has now.
    pub fn look_up(&self, pair: &Pair) -> Option<Finding> {
        let on = |shelf| {
            recall(pair, |claim| {
                let key = Digest::of(&(&self.version, shelf, claim));
                store::read(&self.directory, key).find_map(|entry: Entry| entry.finding_for(pair))
            })
        };
        on(Shelf::Lasting).or_else(|| on(Shelf::of_budget(pair)))
    }

    /// What was last noted in the `slot`, if that was for the same `inputs`.
    pub fn noted<T: DeserializeOwned>(&self, slot: &str, inputs: &str) -> Option<T> {
        let mut notes = store::read(&self.directory, Digest::of(&(&self.version, "note", slot)));
        notes.find_map(|(old, value): (String, T)| (old == inputs).then_some(value))
    }

    /// Replaces what the `slot` holds.
    pub fn note(&self, slot: &str, inputs: &str, value: &impl Serialize) -> io::Result<()> {
        let key = Digest::of(&(&self.version, "note", slot));
        store::write(&self.directory, key, key, &(inputs, value))
    }

    /// Stores it, for [`Cache::look_up`].
    pub fn keep(&self, kept: &Kept) -> io::Result<()> {
        let key = Digest::of(&(&self.version, kept.shelf, kept.claim));
        store::write(&self.directory, key, kept.entry.identity(), &kept.entry)
    }
}

#[derive(Clone, Copy, PartialEq, Hash)]
enum Shelf {
    /// Findings that no further work could improve on.
    Lasting,
    /// The others, by their `timeout` and the part of it that they had.
    Budget(Duration, Work),
}

impl Shelf {
    fn of_budget(pair: &Pair) -> Self {
        Self::Budget(pair.options.timeout, pair.options.work())
    }
}

/// A finding, with all that it rests on.
pub struct Kept {
    shelf: Shelf,
    claim: Digest,
    entry: Entry,
}

impl Kept {
    /// Has `check` decide the pair. An error is not kept, nor a counterexample that was not replayed.
    pub fn record(pair: &Pair, check: impl FnOnce(&Pair) -> Finding) -> (Finding, Option<Self>) {
        let recording = Recording::of(pair);
        let finding = check(&recording.pair());
        let shelf = match &finding.verdict {
            Verdict::Equivalent(_) if finding.stated.is_some() => Shelf::Lasting,
            Verdict::NotEquivalent(found) if found.replayed => Shelf::Lasting,
            Verdict::Equivalent(_) | Verdict::Inconclusive(_) => Shelf::of_budget(pair),
            Verdict::NotEquivalent(_) | Verdict::Error(_) => return (finding, None),
        };
        let entry = Entry::new(pair, &recording.questions(), &finding);
        let is_strict =
            matches!(finding.verdict, Verdict::Equivalent(_)) && !finding.needs_debug_assertions;
        let claim = claim(pair, pair.options.debug_assertions && !is_strict);
        (
            finding,
            entry.map(|entry| Self {
                shelf,
                claim,
                entry,
            }),
        )
    }

    /// The verdict, if `pair` is the same claim about the same code.
    pub fn finding_for(&self, pair: &Pair) -> Option<Finding> {
        recall(pair, |claim| {
            let is_same = [Shelf::Lasting, Shelf::of_budget(pair)].contains(&self.shelf)
                && self.claim == claim;
            is_same.then(|| self.entry.finding_for(pair))?
        })
    }
}

/// What `find` has under the pair's claim, or else a proof that needed no debug assertions.
fn recall(pair: &Pair, find: impl Fn(Digest) -> Option<Finding>) -> Option<Finding> {
    let strict = find(claim(pair, false));
    if !pair.options.debug_assertions {
        return strict;
    }
    let proof = strict.filter(|it| matches!(it.verdict, Verdict::Equivalent(_)));
    proof.or_else(|| find(claim(pair, true)))
}

fn claim(pair: &Pair, debug_assertions: bool) -> Digest {
    let options = Options {
        debug_assertions,
        // A proof holds however long it was allowed to take.
        timeout: Duration::ZERO,
        allowance: None,
        ..pair.options.clone()
    };
    let claim = (options, Reader::new(pair).sides());
    Digest::of(&serde_json::to_vec(&claim).expect("options and sides are plain data"))
}
