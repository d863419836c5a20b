//! From pairs to their outcomes.

mod cache;
mod durations;
mod invariants;
pub mod plan;
pub mod ports;
mod profiles;
pub mod remedies;
mod routes;
pub mod types;
mod unchanged;

use std::path::Path;
use std::time::Instant;

use keq_cache::Cache;
use keq_front_rust::Collection;

pub use self::cache::CacheFlags;
use self::durations::Durations;
pub use self::plan::{Build, Entry, Second};
use crate::cli::{Command, Format, Frontend, Keq};
use crate::console::{Console, counted};
use crate::engine::{Job, Task, Work};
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
    let scrutiny = Scrutiny::of(keq);
    run(
        keq,
        &entries,
        &collection.directory,
        scrutiny,
        console,
        deliver,
    )
}

/// What the gate needs to know of each pair, besides its verdict.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Scrutiny {
    None,
    /// Its footprint, since a baseline may judge the report later.
    Recorded,
    /// Also whether native runs agree where it is undecided, since a baseline may let it pass.
    Judged,
}

impl Scrutiny {
    fn of(keq: &Keq) -> Self {
        match keq.command {
            Some(Command::Migrate(_)) => Self::None,
            _ if keq.gate.baseline.is_some() => Self::Judged,
            _ if keq.output.format == Format::Json => Self::Recorded,
            _ => Self::None,
        }
    }
}

/// Decides each pair, those that took longest last time first. `deliver` gets each outcome as soon
/// as it and all before it are known. Without a console, no progress is shown.
pub fn decide_entries(
    keq: &Keq,
    entries: &[Entry],
    directory: &Path,
    console: Option<Console>,
    deliver: impl FnMut(&Claim, &Outcome) -> Result<(), Error>,
) -> Result<Vec<(Claim, Outcome)>, Error> {
    run(keq, entries, directory, Scrutiny::None, console, deliver)
}

fn run(
    keq: &Keq,
    entries: &[Entry],
    directory: &Path,
    scrutiny: Scrutiny,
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
            let outcome = decide(keq, cache.as_ref(), scrutiny, supervisor, entry);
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

fn decide(
    keq: &Keq,
    cache: Option<&Cache>,
    scrutiny: Scrutiny,
    supervisor: &mut Supervisor,
    entry: &Entry,
) -> Outcome {
    let attempt = |task: &Task, route, turn, allowance| {
        let mut task = task.clone();
        task.options.allowance = Some(allowance);
        let timeout = task.options.timeout;
        let job = Job {
            task,
            route,
            may_hand_over: keq.proving.frontend == Frontend::Auto,
            turn,
            cache: cache.cloned(),
            wants_footprint: scrutiny >= Scrutiny::Recorded,
        };
        let last = unchanged::Last::of(&entry.claim, &job);
        if let Some(outcome) = last.as_ref().and_then(unchanged::Last::outcome) {
            return outcome;
        }
        let answer = supervisor.run(&Work::Pair(Box::new(job)), timeout);
        let outcome = answer.map_or_else(|outcome| *outcome, pool::blame_machine);
        last.inspect(|it| it.keep(&outcome));
        outcome
    };
    profiles::decide(
        entry,
        keq.proving.frontend,
        scrutiny == Scrutiny::Judged,
        attempt,
    )
}
