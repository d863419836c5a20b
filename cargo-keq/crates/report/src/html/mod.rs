//! One page that needs no other file and no network. Only its filters need its script.

mod graph;
mod progress;
mod source;
mod types;

use std::cmp::Reverse;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::case::Case;
use crate::document::{Pair, Report};
use crate::human::{how, trace};
use crate::standing::Standing;
use crate::text::printable;
use crate::{Abandoned, TOOL};

/// Every page of ours starts its head with this, and may be overwritten.
pub const SIGNATURE: &str = r#"<meta name="generator" content="cargo-keq">"#;
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";
/// So many failures are unfolded at first.
const UNFOLDED: usize = 3;

/// The report of a run.
pub fn render(report: &Report) -> String {
    let mut cases = report.cases();
    cases.sort_by_key(|case| Reverse(case.standing));
    let conclusion = report.conclusion();
    let body = html! {
        header class=(tone(report.standing())) {
            h1 { (TOOL) ": " strong { (conclusion) } }
            p #tally { (sentence(&report.tally())) }
        }
        main {
            (progress::render(report, &cases))
            (types::render(report, &cases))
            section aria-labelledby="results" {
                h2 #results { "Results" }
                (filters(&cases))
                @for (index, case) in cases.iter().enumerate() { (result(index, case)) }
            }
        }
        script type="module" { (PreEscaped(include_str!("page.js"))) }
    };
    page(conclusion, body)
}

/// What stands in for the report until the run is complete, and for good if it is stopped.
pub fn unfinished() -> String {
    no_results("It is still running, or it was stopped.")
}

/// Why there are no results.
pub fn abandoned(run: &Abandoned) -> String {
    no_results(&run.text())
}

fn no_results(why: &str) -> String {
    let body = html! {
        header.bad { h1 { (Abandoned::HEADLINE) } p { "There are no results." } }
        main { pre { (why) } }
    };
    page("did not finish", body)
}

fn page(title: &str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                (PreEscaped(SIGNATURE))
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                title { (TOOL) ": " (title) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body { (body) }
        }
    };
    printable(&page.into_string())
}

/// The class that gives a result its colour.
fn tone(standing: Standing) -> &'static str {
    match standing {
        Standing::Proven => "good",
        Standing::Tolerated | Standing::Undecided => "unsure",
        Standing::Failed | Standing::Broken => "bad",
    }
}

fn anchor(index: usize) -> String {
    format!("result-{}", index + 1)
}

/// `text`, with what stands between backticks set as code.
fn sentence(text: &str) -> Markup {
    if text.matches('`').count() % 2 == 1 {
        return html! { (text) };
    }
    html! {
        @for (index, part) in text.split('`').enumerate() {
            @if index % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

fn filters(cases: &[Case]) -> Markup {
    let mut verdicts: Vec<(&Case, usize)> = Vec::new();
    for case in cases {
        match verdicts
            .iter_mut()
            .find(|it| it.0.counts_as() == case.counts_as())
        {
            Some((_, count)) => *count += 1,
            None => verdicts.push((case, 1)),
        }
    }
    html! {
        form #filters role="search" hidden {
            input #query type="search" placeholder="Filter by name or file  ( / )"
                aria-label="Filter by name or file";
            @for (case, count) in verdicts {
                label class=(tone(case.standing)) {
                    input type="checkbox" value=(case.counts_as()) checked;
                    (case.counts_as()) " " b { (count) }
                }
            }
            output #shown aria-live="polite" {}
        }
    }
}

fn result(index: usize, case: &Case) -> Markup {
    let file = case.home.map_or("", |at| &at.file);
    let names = format!("{} {} {file}", case.name, case.group);
    let is_open = index < UNFOLDED && !case.standing.passes();
    html! {
        details.result.(tone(case.standing)) id=(anchor(index)) open[is_open]
            data-verdict=(case.counts_as()) data-names=(names) {
            summary {
                span.verdict { (case.counts_as()) }
                code.name { (case.name) }
                span.aside { (case.code.unwrap_or("")) (case.pair.map(how).unwrap_or_default()) }
            }
            div.body {
                p.headline { (sentence(&case.headline)) }
                (facts(case))
                (source::render(case))
                @if let Some(pair) = case.pair {
                    (graph::render(pair))
                    (steps(pair))
                }
            }
        }
    }
}

fn facts(case: &Case) -> Markup {
    let counterexample = case.pair.and_then(|it| it.counterexample.as_ref());
    let (input, evidence) = case.input_and_other_evidence();
    html! {
        dl {
            @for (heading, text) in input { dt { (heading) } dd { code { (text) } } }
            @if let (Some(pair), Some(found)) = (case.pair, counterexample) {
                dt { (pair.sides.reference) } dd { code { (found.reference) } }
                dt { (pair.sides.candidate) } dd { code { (found.candidate) } }
            }
            @for (heading, text) in evidence.iter().chain(&case.remarks) {
                dt { (heading) } dd { (sentence(text)) }
            }
            @for lemma in case.pair.iter().flat_map(|pair| &pair.rests_on) {
                dt { "rests on" } dd { (sentence(&lemma.to_string())) }
            }
        }
    }
}

/// What `-v` and `--trace` add.
fn steps(pair: &Pair) -> Markup {
    let mut lines = pair.details.clone().unwrap_or_default();
    lines.extend(pair.obligations.iter().flat_map(|all| trace::lines(all)));
    html! {
        @if !lines.is_empty() {
            details { summary { "How it was decided" } pre tabindex="0" { (lines.join("\n")) } }
        }
    }
}
