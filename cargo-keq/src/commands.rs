//! `cargo keq`, `cargo keq list` and `cargo keq build`.

use std::env;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use keq_front_rust::Collection;
use keq_report::document::Filter;

use crate::cli::{BuildFlags, Keq};
use crate::console::Console;
use crate::error::Error;
use crate::gate::Gate;
use crate::migrate::Run;
use crate::prove::{plan, ports, remedies};
use crate::report::Reporter;
use crate::status::Status;

pub fn list(keq: &Keq, filters: &[String], console: Console) -> Result<Status, Error> {
    let (mut collection, _) = collect(keq, filters)?;
    keq.gate.keep_shard(&mut collection);
    let claims: Vec<_> = collection.pairs.iter().map(plan::claim).collect();
    Reporter::new(&keq.output, console, &collection.workspace_root).list(&claims)?;
    Ok(Status::Success)
}

pub fn prove(keq: &Keq, filters: &[String], console: Console) -> Result<Status, Error> {
    let mut gate = Gate::open(keq)?;
    let (mut collection, filter) = collect(keq, filters).map_err(|error| gate.explain(error))?;
    let mut reporter = Reporter::new(&keq.output, console, &collection.workspace_root);
    let run = Run { keq, console };
    reporter.report.filter = filter;
    if keq.output.html.is_some() {
        reporter.report.files = keq_migrate::c_files(&run, &collection);
    }
    gate.begin(keq, filters, &mut collection, &mut reporter.report)?;
    let deliver = |claim: &_, outcome: &_, remedy| {
        let mut pair = reporter.describe(claim, outcome);
        pair.remedies = Vec::from_iter(remedy);
        let ready = gate.pass(pair, outcome);
        ready.into_iter().try_for_each(|pair| reporter.add(pair))
    };
    let outcomes = remedies::decide_all(keq, &collection, console, deliver)?;
    reporter.add_types(&collection, keq.proving.jobs())?;
    gate.end(&mut reporter.report, console)?;
    let status = reporter.finish()?;
    Ok(status.max(run.emit_tests(&collection, &outcomes)))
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
        .args(flags.for_the_proof())
        .args(flags.for_the_build_alone())
        .exec();
    Err(Error::Build(error))
}

/// The pairs that the filters match, and what they left out.
fn collect(keq: &Keq, filters: &[String]) -> Result<(Collection, Option<Filter>), Error> {
    let mut collection = ports::collect(keq)?;
    let found = collection.pairs.len();
    let mut if_none = Error::NoPairs;
    if !filters.is_empty() && !collection.pairs.is_empty() {
        let wanted = |name: &str| filters.iter().any(|filter| name.contains(filter));
        collection.pairs.retain(|pair| wanted(&pair.name));
        if_none = Error::NoMatch(filters.to_vec());
    }
    if collection.pairs.is_empty() && !keq.proving.allow_empty {
        return Err(if_none);
    }
    let left_out = found - collection.pairs.len();
    let filter = (left_out > 0).then(|| Filter {
        patterns: filters.to_vec(),
        left_out,
    });
    Ok((collection, filter))
}
