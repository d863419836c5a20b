//! How far each file of references is ported.

use std::collections::BTreeMap;
use std::path::Path;

use maud::{Markup, html};

use super::{anchor, tone};
use crate::case::Case;
use crate::document::{Reference, Report};
use crate::standing::Standing;

/// A function of a file, and its worst result with that result's index.
struct Function<'a> {
    name: &'a str,
    worst: Option<(usize, Standing)>,
    /// It has a proof that is not bounded.
    is_whole: bool,
}

impl Function<'_> {
    fn tone(&self) -> &'static str {
        match self.worst {
            None => "idle",
            Some((_, Standing::Proven)) if !self.is_whole => "good bounded",
            Some((_, standing)) => tone(standing),
        }
    }
}

/// `cases` come worst first.
pub(super) fn render(report: &Report, cases: &[Case]) -> Markup {
    let files = files(report, cases);
    let idle = match report.partial() {
        Some(_) => "unpaired or not in this run",
        None => "unpaired",
    };
    let kinds = [
        ("good", "proven"),
        ("good bounded", "bounded"),
        ("bad", "failing"),
        ("unsure", "undecided"),
        ("idle", idle),
    ];
    html! {
        @if !files.is_empty() {
            section aria-labelledby="progress" {
                h2 #progress { "Progress" }
                @if report.files.is_empty() { p.aside { "Only paired functions are counted." } }
                @if files.len() > 1 {
                    div.file.total {
                        b { "all files" }
                        (gauge(&Vec::from_iter(files.values().flatten()), kinds))
                    }
                }
                @for (file, functions) in &files {
                    details {
                        summary.file { code { (file) } (gauge(&Vec::from_iter(functions), kinds)) }
                        ul.functions { @for function in functions { (item(function, kinds)) } }
                    }
                }
            }
        }
    }
}

/// Each tone, and the words for it.
type Kinds<'a> = [(&'a str, &'a str); 5];

fn gauge(functions: &[&Function], kinds: Kinds) -> Markup {
    let count = |tone| functions.iter().filter(|it| it.tone() == tone).count();
    let counts = kinds.map(|(tone, words)| (tone, words, count(tone)));
    let counts = counts.iter().filter(|(.., count)| *count > 0);
    html! {
        span.bar aria-hidden="true" {
            @for (tone, _, count) in counts.clone() { i class=(tone) style={ "flex:" (count) } {} }
        }
        span.counts {
            @for (tone, words, count) in counts { span class=(tone) { b { (count) } " " (words) } " " }
        }
    }
}

fn item(function: &Function, kinds: Kinds) -> Markup {
    let kind = kinds.iter().find(|(tone, _)| *tone == function.tone());
    html! {
        li class=(function.tone()) title=[kind.map(|(_, words)| words)] {
            @match function.worst {
                Some((index, _)) => a href={ "#" (anchor(index)) } { (function.name) },
                None => (function.name),
            }
        }
    }
}

type Files<'a> = BTreeMap<String, Vec<Function<'a>>>;

fn files<'a>(report: &'a Report, cases: &[Case<'a>]) -> Files<'a> {
    let unpaired = |name| Function {
        name,
        worst: None,
        is_whole: false,
    };
    let mut files = Files::new();
    for file in &report.files {
        let functions = file.functions.iter().map(|name| unpaired(name.as_str()));
        files.insert(report.root.shown(&file.file), functions.collect());
    }
    let mut pairs = Vec::from_iter(cases.iter().enumerate().filter_map(|(index, case)| {
        let reference = &case.pair?.claim.reference;
        Some((index, case.standing, reference))
    }));
    // The references that were found name the files that the others are looked for in.
    pairs.sort_by_key(|(.., reference)| reference.location.is_none());
    for (index, standing, reference) in pairs {
        let Some(file) = file_of(reference, report, &files) else {
            continue;
        };
        let functions = files.entry(file).or_default();
        let known = functions
            .iter()
            .position(|it| it.name == reference.function);
        let at = known.unwrap_or(functions.len());
        functions.extend(known.is_none().then(|| unpaired(&reference.function)));
        functions[at].is_whole |= standing == Standing::Proven && !cases[index].is_bounded();
        let worst = &mut functions[at].worst;
        if worst.is_none_or(|(other, _)| index < other) {
            *worst = Some((index, standing));
        }
    }
    files
}

/// The row that `reference` counts in. One within the candidate's crate has none.
fn file_of(reference: &Reference, report: &Report, listed: &Files) -> Option<String> {
    let named = reference.file.as_deref()?;
    let found = (reference.location.as_ref()).map(|at| report.root.shown(&at.file));
    if (found.as_ref()).is_some_and(|it| report.files.is_empty() || listed.contains_key(it)) {
        return found;
    }
    // A pair that could not be set up has only the user's name for its file, and one that was may
    // have come to a listed file through a link.
    let spelling = found.as_deref().unwrap_or(named);
    let is_it = |(file, functions): &(&String, &Vec<Function>)| {
        let is_there = |it: &Function| it.name == reference.function;
        Path::new(file).file_name() == Path::new(spelling).file_name()
            && (found.is_none() || functions.iter().any(is_there))
    };
    Some(match Vec::from_iter(listed.iter().filter(is_it))[..] {
        [(only, _)] => only.clone(),
        _ => spelling.to_owned(),
    })
}
