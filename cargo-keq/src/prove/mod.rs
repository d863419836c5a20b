//! From pairs to their outcomes.

mod cache;
mod durations;
pub mod plan;
mod profiles;
mod routes;

use std::path::Path;
use std::time::Instant;

use keq_cache::Cache;
use keq_front_rust::Collection;

pub use self::cache::CacheFlags;
use self::durations::Durations;
pub use self::plan::{Build, Entry, Second};
use crate::cli::Keq;
use crate::console::{Console, counted};
use crate::engine::{Job, Work};
use crate::error::Error;
use crate::outcome::{Claim, Outcome};
use crate::pool::{self, Supervisor};
use crate::progress::Progress;

/// Compiles what the pairs need, and does [`decide_entries`].
pub fn decide_all(
    keq: &Keq,
    collection: &Collection,
    console: Option<Console>,
    deliver: impl FnMut(&Claim, &Outcome) -> Result<(), Error>,
) -> Result<Vec<(Claim, Outcome)>, Error> {
    let entries = plan::prepare(keq, collection, keq.proving.jobs())?;
    decide_entries(keq, &entries, &collection.directory, console, deliver)
}

/// Decides each pair, those that took longest last time first. `deliver` gets each outcome as soon
/// as it and all before it are known. Without a console, no progress is shown.
pub fn decide_entries(
    keq: &Keq,
    entries: &[Entry],
    directory: &Path,
    console: Option<Console>,
    mut deliver: impl FnMut(&Claim, &Outcome) -> Result<(), Error>,
) -> Result<Vec<(Claim, Outcome)>, Error> {
    if let Some(console) = console {
        console.progress("Proving", counted(entries.len(), "pair"));
    }
    let cache = keq.proving.cache.open(directory)?;
    let mut durations = Durations::load(cache.as_ref().map_or(directory, |it| &it.directory));
    let order = match keq.proving.jobs() {
        // No order would end sooner, and this one lets each result be shown at once.
        1 => (0..entries.len()).collect(),
        _ => durations.longest_first(entries.iter().map(|entry| &entry.claim)),
    };
    let progress = Progress::new(entries.len(), console.is_some() && !keq.output.quiet);

    let mut outcomes = Vec::new();
    pool::run_in_order(
        entries,
        &order,
        keq.proving.jobs(),
        || Supervisor::new(keq.proving.max_memory.get().into()),
        |supervisor, entry| {
            let (_shown, started) = (progress.begin(&entry.claim.name), Instant::now());
            let outcome = decide(keq, cache.as_ref(), supervisor, entry);
            (outcome, started.elapsed())
        },
        |entry, (outcome, elapsed)| {
            progress.make_room(|| deliver(&entry.claim, &outcome))?;
            if entry.first.task.is_ok() && !outcome.cached {
                durations.note(&entry.claim, elapsed);
            }
            outcomes.push((entry.claim.clone(), outcome));
            Ok::<_, Error>(())
        },
    )?;
    drop(progress);
    // The workers write to the same directory, so this one warning speaks for them too.
    if let (Err(cause), Some(cache), Some(console)) = (durations.save(), cache, console) {
        let directory = cache.directory.display();
        console.warning(&format!("cannot keep proofs in `{directory}`: {cause}"));
    }
    Ok(outcomes)
}

fn decide(keq: &Keq, cache: Option<&Cache>, supervisor: &mut Supervisor, entry: &Entry) -> Outcome {
    profiles::decide(entry, keq.proving.frontend, |task, route, turn, limit| {
        let (mut task, cache) = (task.clone(), cache.cloned());
        task.options.timeout = limit;
        let work = Work::Pair(Box::new(Job {
            task,
            route,
            turn,
            cache,
        }));
        (supervisor.run(&work, limit)).unwrap_or_else(|outcome| *outcome)
    })
}
