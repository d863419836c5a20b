//! The format for people: a line for each pair, a diagnostic for each failure, and a tally.
//!
//! The text is in colour, which the stream that it is written to may strip.

pub(crate) mod diagnostic;
pub mod graph;
pub mod trace;

use anstyle::{AnsiColor, Style};

use crate::case::{Case, once_for_each_type};
use crate::document::{Listing, Pair, Report, Type, Verdict};
use crate::standing::Standing;
use crate::text::{one_line, printable};

/// The style of what went well.
pub const GOOD: Style = AnsiColor::BrightGreen.on_default().bold();
/// The style of what failed.
pub const BAD: Style = AnsiColor::BrightRed.on_default().bold();
/// The style of what is undecided.
pub const UNSURE: Style = AnsiColor::Yellow.on_default().bold();
/// The style of what matters less.
pub const FAINT: Style = Style::new().dimmed();

/// The width of the longest verdict.
const MARGIN: usize = "not equivalent".len();

/// How much to say.
#[derive(Clone, Copy, Default)]
pub struct Human {
    /// Nothing about the pairs that pass.
    pub quiet: bool,
    /// How each verdict was reached.
    pub verbose: bool,
    /// The path graphs.
    pub graph: bool,
}

/// A line for each pair.
pub fn list(listing: &Listing) -> Vec<String> {
    let lines = listing.pairs.iter().map(|claim| {
        let place = claim.location.as_ref();
        let place = place.map_or(String::new(), |at| format!(" ({}:{})", at.file, at.line));
        let (title, place) = (one_line(&claim.title()), one_line(&place));
        format!("{title}{FAINT}{place}{FAINT:#}")
    });
    lines.collect()
}

/// Whether the type is closed, and with which provisos.
pub fn closure(own: &Type) -> Vec<String> {
    let (style, verdict) = (if own.closed { GOOD } else { FAINT }, own.verdict());
    let text = one_line(&format!("{}: {}", own.title(), own.sentence()));
    let provisos = own.provisos.iter().filter(|_| own.closed).map(|text| {
        format!(
            "{:MARGIN$} {FAINT}= proviso: {}{FAINT:#}",
            "",
            printable(text)
        )
    });
    let first = format!("{style}{verdict:>MARGIN$}{style:#} {text}");
    [first].into_iter().chain(provisos).collect()
}

impl Human {
    /// The lines to show as soon as a pair is decided.
    pub fn pair(self, pair: &Pair) -> Vec<String> {
        let passes = pair.standing().passes();
        if self.quiet && passes && !self.graph && pair.obligations.is_none() {
            return Vec::new();
        }
        let mut lines = Vec::new();
        if self.graph {
            let drawn = pair.paths.iter().flat_map(graph::draw);
            lines.extend(drawn.map(|line| printable(&line)));
        }
        lines.extend(pair.obligations.iter().flat_map(|all| trace::lines(all)));

        let case = Case::of_pair(pair);
        let (verdict, style) = (case.verdict, style(case.standing));
        let margin = if self.graph { 0 } else { MARGIN };
        let (title, how) = (one_line(&pair.claim.title()), one_line(&how(pair)));
        lines.push(format!(
            "{style}{verdict:>margin$}{style:#} {title}{FAINT}{how}{FAINT:#}"
        ));

        let mut remarks = match (case.standing, &pair.baseline) {
            (Standing::Proven, _) => case.remarks,
            (_, Some(judgement)) => vec![("baseline", judgement.message.clone())],
            (_, None) => Vec::new(),
        };
        if self.verbose {
            remarks.extend(pair.rests_on.iter().map(|it| ("rests on", it.to_string())));
            remarks.extend(pair.details.iter().flatten().map(|it| ("how", it.clone())));
        }
        lines.extend(remarks.iter().map(|(heading, text)| {
            let text = printable(text);
            format!("{:margin$} {FAINT}= {heading}: {text}{FAINT:#}", "")
        }));
        if self.graph {
            lines.push(String::new());
        }
        lines
    }

    /// The lines that end a run: the diagnostics, and the tally.
    pub fn ending(self, report: &Report) -> Vec<String> {
        // A part of the pairs leaves most types open, which says nothing of them.
        let is_shown = |it: &&Type| !self.quiet && (it.closed || report.partial().is_none());
        let mut lines = Vec::from_iter(report.types.iter().filter(is_shown).flat_map(closure));
        let silent = self.quiet && report.standing().passes();
        if !(self.graph || silent || report.pairs.is_empty()) {
            lines.push(String::new());
        }
        let cases = once_for_each_type(report.cases());
        let failures = cases.iter().filter(|case| !case.standing.passes());
        lines.extend(failures.map(|case| diagnostic::styled(case) + "\n"));

        lines.push(report.painted_tally(|standing, text| {
            let style = style(standing);
            format!("{style}{text}{style:#}")
        }));
        lines
    }
}

/// ` (MIR, 0.01s)`.
pub(crate) fn how(pair: &Pair) -> String {
    let frontend = pair.frontend.as_deref().map(|name| match name {
        "mir" => "MIR",
        "llvm" => "LLVM IR",
        other => other,
    });
    let cost = if pair.cached {
        "cached".to_owned()
    } else {
        format!("{:.2}s", pair.seconds)
    };
    match frontend {
        Some(frontend) => format!(" ({frontend}, {cost})"),
        None if pair.verdict == Verdict::Error => String::new(),
        None => format!(" ({cost})"),
    }
}

fn style(standing: Standing) -> Style {
    match standing {
        Standing::Proven => GOOD,
        Standing::Tolerated | Standing::Undecided => UNSURE,
        Standing::Failed | Standing::Broken => BAD,
    }
}
