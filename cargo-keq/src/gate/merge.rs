//! `cargo keq merge`: the reports of a run's shards, as the report of the run.

use std::collections::BTreeSet;
use std::path::Path;

use keq_report::Report;
use keq_report::document::{SCHEMA, Shard};
use serde::Deserialize;

use super::judge::Found;
use super::ratchet::{self, Ratchet};
use super::record::Record;
use super::{BASELINE, Error, MergeFlags};
use crate::cli::{Format, Keq};
use crate::console::Console;
use crate::loose;
use crate::report::Reporter;
use crate::status::Status;

/// How many missing shards are named.
const MOST_NAMED: usize = 8;

pub fn merge(
    keq: &Keq,
    flags: &MergeFlags,
    console: Console,
) -> Result<Status, crate::error::Error> {
    let mut ratchet = Ratchet::open(keq)?;
    let is_judged = ratchet.is_some();
    let reports = flags
        .files
        .iter()
        .map(|path| Ok((path.as_path(), read(path, is_judged)?)));
    let mut report = join(reports.collect::<Result<_, Error>>()?, is_judged)?;

    let pairs = std::mem::take(&mut report.pairs);
    let mut reporter = Reporter::new(&keq.output, console, Path::new(&report.root.workspace_root));
    reporter.report = report;
    (ratchet.iter_mut()).for_each(|it| it.begin(&reporter.report, None));
    for pair in &pairs {
        let package = pair.claim.package.as_deref().unwrap_or_default();
        ratchet
            .iter_mut()
            .for_each(|it| it.expect(package, &pair.claim.name));
    }
    for pair in pairs {
        let ready = match &mut ratchet {
            Some(ratchet) => {
                let record = record(&pair).expect("reading has checked it");
                let verdict = pair.verdict;
                ratchet.take(pair, Found { verdict, record })
            }
            None => vec![pair],
        };
        ready.into_iter().try_for_each(|pair| reporter.add(pair))?;
    }
    reporter.report.settle_types();
    if let Some(ratchet) = ratchet {
        ratchet.finish(&mut reporter.report, None, console)?;
    }
    let functions = &reporter.report.functions;
    if keq.output.format == Format::Human && !functions.is_empty() {
        for line in loose::summary(functions, &keq.output) {
            console.result(line)?;
        }
    }
    reporter.finish()
}

fn record(pair: &keq_report::Pair) -> Result<Record, String> {
    let statement = pair.statement.clone().unwrap_or_default();
    let record = Record::deserialize(statement).map_err(|cause| cause.to_string())?;
    record.proof.iter().try_for_each(|proof| proof.validate())?;
    Ok(record)
}

fn read(path: &Path, is_judged: bool) -> Result<Report, Error> {
    #[derive(Deserialize)]
    struct Versioned {
        schema: u64,
    }
    let not_a_report = |cause| Error::NotAReport {
        path: path.to_owned(),
        cause,
    };
    let unreadable = |cause: serde_json::Error| match cause.is_eof() {
        true => Error::CutShort(path.to_owned()),
        false => not_a_report(cause.to_string()),
    };
    let text = super::read_text(path).map_err(Error::io("read", path))?;
    let Versioned { schema } = serde_json::from_str(&text).map_err(unreadable)?;
    if schema > SCHEMA.into() {
        return Err(Error::Newer {
            path: path.to_owned(),
            found: schema,
            known: SCHEMA,
        });
    }
    let report: Report = serde_json::from_str(&text).map_err(unreadable)?;
    if let Some(shard) = &report.shard {
        if !(1..=shard.count).contains(&shard.index) {
            return Err(not_a_report(format!("there is no shard {}", name(shard))));
        }
        if shard.positions.len() != report.pairs.len() {
            return Err(Error::CutShort(path.to_owned()));
        }
    }
    if is_judged {
        report
            .selection
            .as_ref()
            .ok_or_else(|| Error::Unstated(path.to_owned()))?;
        for pair in &report.pairs {
            record(pair).map_err(|why| not_a_report(format!("in `{}`, {why}", pair.claim.name)))?;
        }
    }
    Ok(report)
}

fn name(shard: &Shard) -> String {
    format!("{}/{}", shard.index, shard.count)
}

/// One shard's report, without its `shard`.
struct Piece<'a> {
    path: &'a Path,
    shard: Shard,
    report: Report,
}

/// `is_judged` if a baseline will replace whatever the shards' baselines said.
fn join(mut reports: Vec<(&Path, Report)>, is_judged: bool) -> Result<Report, Error> {
    if let [(_, Report { shard: None, .. })] = &reports[..] {
        return Ok(reports.remove(0).1);
    }
    let mut pieces = Vec::new();
    for (path, mut report) in reports {
        let whole = || {
            Error::NotOneRun(format!(
                "`{}` is of a whole run, not of a shard",
                path.display()
            ))
        };
        let mut shard = report.shard.take().ok_or_else(whole)?;
        shard
            .configuration
            .retain(|name, _| !(is_judged && name == BASELINE));
        pieces.push(Piece {
            path,
            shard,
            report,
        });
    }
    pieces.sort_by_key(|piece| piece.shard.index);
    for (earlier, later) in pieces.iter().zip(&pieces[1..]) {
        if let Some(why) = earlier.disagreement(later) {
            let (earlier, later) = (earlier.path.display(), later.path.display());
            return Err(Error::NotOneRun(format!("`{earlier}` and `{later}` {why}")));
        }
    }
    check_complete(&pieces).map_err(Error::NotOneRun)?;

    let (mut pairs, mut vanished, mut files) = (Vec::new(), Vec::new(), Vec::new());
    for Piece { shard, report, .. } in &mut pieces {
        pairs.extend(shard.positions.iter().copied().zip(report.pairs.drain(..)));
        vanished.append(&mut report.vanished);
        files.append(&mut report.files);
    }
    pairs.sort_by_key(|&(position, _)| position);
    ratchet::sort(&mut vanished);
    files.sort_by(|a, b| a.file.cmp(&b.file));
    files.dedup_by(|a, b| a.file == b.file);
    Ok(Report {
        pairs: pairs.into_iter().map(|(_, pair)| pair).collect(),
        vanished,
        files,
        ..pieces.remove(0).report
    })
}

impl Piece<'_> {
    /// Why the two cannot be shards of one run, with both as its unspoken subject.
    fn disagreement(&self, other: &Self) -> Option<String> {
        let (a, b) = (&self.shard, &other.shard);
        if a.count != b.count {
            return Some(format!(
                "are shards {} and {}, of different splits",
                name(a),
                name(b)
            ));
        }
        for choice in a.configuration.keys().chain(b.configuration.keys()) {
            let [a, b] = [a, b].map(|shard| shard.configuration.get(choice));
            if a != b {
                let [a, b] = [a, b].map(|value| match value.filter(|value| !value.is_empty()) {
                    Some(value) => format!("`{value}`"),
                    None => "none".to_owned(),
                });
                return Some(format!(
                    "are from different configurations: {choice} {a} against {b}"
                ));
            }
        }
        if self.report.selection != other.report.selection {
            return Some(
                "are from different configurations: their filters or packages differ".to_owned(),
            );
        }
        if a.revision != b.revision || a.total != b.total {
            let [a, b] = [a, b].map(|shard| match &shard.commit {
                Some(commit) => format!("{} (at commit {commit})", shard.revision),
                None => shard.revision.clone(),
            });
            return Some(format!(
                "are from different revisions of the sources: {a} against {b}"
            ));
        }
        (a.index == b.index).then(|| format!("are both shard {}", name(a)))
    }
}

/// The pieces agree with each other, and are in order.
fn check_complete(pieces: &[Piece]) -> Result<(), String> {
    let commits = BTreeSet::from_iter(pieces.iter().filter_map(|it| it.shard.commit.as_deref()));
    if commits.len() > 1 {
        let commits = Vec::from_iter(commits).join(" and ");
        return Err(format!(
            "they are from different revisions: the commits {commits}"
        ));
    }
    let Shard { count, total, .. } = pieces[0].shard;
    let present = BTreeSet::from_iter(pieces.iter().map(|piece| piece.shard.index));
    let missing = (1..=count).filter(|index| !present.contains(index));
    let named = Vec::from_iter(
        missing
            .take(MOST_NAMED)
            .map(|index| format!("{index}/{count}")),
    );
    match count - present.len() {
        0 => {}
        1 => return Err(format!("shard {} is missing", named[0])),
        2..=MOST_NAMED => return Err(format!("shards {} are missing", named.join(", "))),
        many => return Err(format!("{many} shards are missing, from {} on", named[0])),
    }
    let mut positions = Vec::from_iter(pieces.iter().flat_map(|it| it.shard.positions.clone()));
    positions.sort_unstable();
    match positions.into_iter().eq(0..total) {
        true => Ok(()),
        false => Err(format!(
            "they do not hold each of the run's {total} pairs once"
        )),
    }
}
