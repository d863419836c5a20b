//! The format for people: a line for each pair, a diagnostic for each failure, and a tally.

use std::path::Path;

use anstyle::Style;
use keq_check::Verdict;

use super::{Report, diagnostic, graph, relative};
use crate::cli::Output;
use crate::console::{BAD, Console, FAINT, GOOD, UNSURE, counted, printable};
use crate::error::Error;
use crate::outcome::{Claim, Outcome, route_name};
use crate::status::Status;

/// The width of the longest verdict.
const MARGIN: usize = "not equivalent".len();

pub struct Human<'a> {
    pub output: &'a Output,
    pub console: Console,
    pub root: &'a Path,
}

impl Report for Human<'_> {
    fn list(&self, claims: &[Claim]) -> Result<(), Error> {
        for claim in claims {
            let at = relative(&claim.span, self.root);
            let place = printable(&format!(" ({}:{})", at.file, at.line));
            let title = title(claim);
            self.console
                .result(format_args!("{title}{FAINT}{place}{FAINT:#}"))?;
        }
        Ok(())
    }

    fn pair(&self, claim: &Claim, outcome: &Outcome) -> Result<(), Error> {
        let finding = &outcome.finding;
        let status = Status::of([&finding.verdict]);
        if self.output.quiet && status == Status::Success && !self.output.graph {
            return Ok(());
        }
        for line in finding.graphs.iter().flat_map(graph::draw) {
            self.console.result(printable(&line))?;
        }

        let (verdict, style) = verdict(status);
        let margin = if self.output.graph { 0 } else { MARGIN };
        let how = outcome.route.map_or(String::new(), |route| {
            format!(
                " ({}, {:.2}s)",
                route_name(route),
                finding.elapsed.as_secs_f64()
            )
        });
        self.console.result(format_args!(
            "{style}{verdict:>margin$}{style:#} {}{FAINT}{how}{FAINT:#}",
            title(claim)
        ))?;

        let mut remarks = Vec::new();
        if status == Status::Success {
            remarks = diagnostic::qualifications(outcome, self.root);
        }
        if self.output.verbose > 0 {
            remarks.extend(
                finding
                    .lemmas
                    .iter()
                    .map(|one| ("rests on", one.to_string())),
            );
            remarks.extend(finding.details.iter().map(|line| ("how", line.clone())));
        }
        for (heading, text) in remarks {
            let text = printable(&text);
            self.console.result(format_args!(
                "{:margin$} {FAINT}= {heading}: {text}{FAINT:#}",
                ""
            ))?;
        }
        if self.output.graph {
            self.console.result("")?;
        }
        Ok(())
    }

    fn finish(&self, pairs: &[(&Claim, Outcome)]) -> Result<(), Error> {
        let verdicts: Vec<&Verdict> = pairs.iter().map(|(_, it)| &it.finding.verdict).collect();
        let status = Status::of(verdicts.iter().copied());
        let silent = self.output.quiet && status == Status::Success;
        if !(self.output.graph || silent || pairs.is_empty()) {
            self.console.result("")?;
        }
        for (claim, outcome) in pairs {
            if let Some(text) = diagnostic::render(claim, outcome, self.root) {
                self.console.result(format_args!("{text}\n"))?;
            }
        }

        let kinds = [
            Status::Success,
            Status::NotEquivalent,
            Status::Inconclusive,
            Status::Error,
        ];
        let counts = kinds.into_iter().filter_map(|kind| {
            let count = verdicts
                .iter()
                .filter(|it| Status::of([**it]) == kind)
                .count();
            let (name, style) = verdict(kind);
            let text = match kind {
                Status::Error => counted(count, name),
                _ => format!("{count} {name}"),
            };
            (count > 0).then(|| format!("{style}{text}{style:#}"))
        });
        let counts = counts.collect::<Vec<_>>().join(", ");
        let colon = if counts.is_empty() { "" } else { ": " };
        let total = counted(pairs.len(), "pair");
        self.console.result(format_args!("{total}{colon}{counts}"))
    }
}

fn title(claim: &Claim) -> String {
    printable(&format!("{} vs {}", claim.name, claim.reference()))
}

fn verdict(status: Status) -> (&'static str, Style) {
    match status {
        Status::Success => ("equivalent", GOOD),
        Status::NotEquivalent => ("not equivalent", BAD),
        Status::Inconclusive => ("inconclusive", UNSURE),
        Status::Error => ("error", BAD),
    }
}
