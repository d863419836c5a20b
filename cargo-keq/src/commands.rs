//! `cargo keq`, `cargo keq list` and `cargo keq build`.

use std::num::NonZeroUsize;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};
use std::{env, thread};

use keq_front_rust::Collection;

use crate::cli::{BuildFlags, Keq};
use crate::console::{Console, counted};
use crate::engine::Job;
use crate::error::Error;
use crate::outcome::Outcome;
use crate::plan::{self, Entry};
use crate::pool::{self, Supervisor};
use crate::status::Status;
use crate::{report, routes};

pub fn list(keq: &Keq, filters: &[String], console: Console) -> Result<Status, Error> {
    let collection = collect(keq, filters)?;
    let claims: Vec<_> = collection.pairs.iter().map(plan::claim).collect();
    report::new(&keq.output, console, &collection.workspace_root).list(&claims)?;
    Ok(Status::Success)
}

pub fn prove(keq: &Keq, filters: &[String], console: Console) -> Result<Status, Error> {
    let collection = collect(keq, filters)?;
    let jobs = keq
        .proving
        .jobs
        .or_else(|| thread::available_parallelism().ok());
    let jobs = jobs.map_or(1, NonZeroUsize::get);
    let entries = plan::prepare(keq, &collection, jobs)?;

    console.progress("Proving", counted(entries.len(), "pair"));
    let report = report::new(&keq.output, console, &collection.workspace_root);
    let mut outcomes = Vec::new();
    pool::run_in_order(
        &entries,
        jobs,
        || Supervisor::new(keq.proving.max_memory.get().into()),
        |supervisor, entry| decide(keq, supervisor, entry),
        |entry, outcome| {
            report.pair(&entry.claim, &outcome)?;
            outcomes.push((&entry.claim, outcome));
            Ok::<_, Error>(())
        },
    )?;
    report.finish(&outcomes)?;
    let verdicts = outcomes.iter().map(|(_, outcome)| &outcome.finding.verdict);
    Ok(Status::of(verdicts))
}

/// Returns only if nothing is built: otherwise this process becomes cargo.
pub fn build(keq: &Keq, flags: &BuildFlags, console: Console) -> Result<ExitCode, Error> {
    let status = prove(keq, &[], console)?;
    if status != Status::Success {
        console.progress(
            "Skipping",
            "`cargo build`, because not every pair is proven",
        );
        return Ok(status.into());
    }
    let error = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
        .arg("build")
        .args(keq.request().cargo_arguments())
        .args(flags.arguments())
        .exec();
    Err(Error::Build(error))
}

fn collect(keq: &Keq, filters: &[String]) -> Result<Collection, Error> {
    let mut collection = keq_front_rust::collect(&keq.request())?;
    let mut if_none = Error::NoPairs;
    if !filters.is_empty() && !collection.pairs.is_empty() {
        let wanted = |name: &str| filters.iter().any(|filter| name.contains(filter));
        collection.pairs.retain(|pair| wanted(&pair.name));
        if_none = Error::NoMatch(filters.to_vec());
    }
    if collection.pairs.is_empty() && !keq.proving.allow_empty {
        return Err(if_none);
    }
    Ok(collection)
}

fn decide(keq: &Keq, supervisor: &mut Supervisor, entry: &Entry) -> Outcome {
    let task = match &entry.task {
        Ok(task) => task,
        Err(outcome) => return outcome.clone(),
    };
    let (frontend, limit) = (keq.proving.frontend, task.options.timeout);
    routes::decide(&entry.claim, frontend, limit, |route, limit| {
        let mut task = task.clone();
        task.options.timeout = limit;
        supervisor.run(&Job { task, route }, limit)
    })
}
