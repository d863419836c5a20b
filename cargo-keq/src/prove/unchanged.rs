//! Answering a port's job without a worker, if none of its files has changed.
//!
//! The proof cache goes by the code that a proof read, so a worker has to load and lower both
//! programs to ask it. For a whole library that is most of a run in which nothing has changed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use keq_cache::Cache;
use keq_explain::Verdict;
use keq_front_rust::Reference;

use crate::engine::Job;
use crate::inspection::Extras;
use crate::outcome::{Claim, Outcome};

/// Where a job's last outcome is kept, and what that has to be for.
pub struct Last {
    cache: Cache,
    slot: String,
    inputs: String,
}

impl Last {
    /// `None` unless the job is a port's, and asks for nothing but what the cache holds.
    pub fn of(claim: &Claim, job: &Job) -> Option<Self> {
        let (task, cache) = (&job.task, job.cache.clone()?);
        let pair = task.candidate.rust()?;
        let is_port = matches!(&pair.reference, Reference::C(c) if c.is_port);
        (is_port && task.extras == Extras::default() && task.options.cross_checks == 0)
            .then_some(())?;
        // The job has the crate's id, which changes with its code, but only the names of the C's files.
        let mut inputs = blake3::Hasher::new();
        inputs.update(&serde_json::to_vec(job).ok()?);
        for file in task.reference.compiled()?.unit.bitcode() {
            inputs.update(digest(file)?.as_bytes());
        }
        let names = (&claim.package, &claim.name, &claim.function, &pair.profile);
        let slot = (
            names,
            job.route,
            job.turn,
            job.wants_footprint,
            &task.options,
        );
        Some(Self {
            cache,
            slot: serde_json::to_string(&slot).ok()?,
            inputs: inputs.finalize().to_string(),
        })
    }

    pub fn outcome(&self) -> Option<Outcome> {
        let mut outcome: Outcome = self.cache.noted(&self.slot, &self.inputs)?;
        outcome.finding.elapsed = Duration::ZERO;
        if !matches!(outcome.finding.verdict, Verdict::Error(_)) {
            outcome.cached = true;
            outcome.finding.mark_cached();
        }
        Some(outcome)
    }

    pub fn keep(&self, outcome: &Outcome) {
        if outcome.repeats && outcome.mishap.is_none() {
            // The run warns once of a cache that cannot be written.
            _ = self.cache.note(&self.slot, &self.inputs, outcome);
        }
    }
}

/// Of a file that was compiled earlier in this run.
fn digest(file: &Path) -> Option<String> {
    static KNOWN: LazyLock<Mutex<HashMap<PathBuf, Option<String>>>> = LazyLock::new(Mutex::default);
    let mut known = KNOWN.lock().ok()?;
    let own = known.entry(file.to_owned());
    (own.or_insert_with(|| keq_cache::digest_of_file(file).ok())).clone()
}
