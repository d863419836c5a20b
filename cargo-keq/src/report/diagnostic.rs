//! Explains a pair that is not proven, in the manner of rustc.

use std::path::Path;

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};
use keq_check::{Counterexample, Reason, Verdict};
use keq_ir::Span;

use super::excerpt::Excerpt;
use super::{notes, relative};
use crate::console::printable;
use crate::outcome::{Claim, Outcome};

/// A longer label would push the source off the screen, so it goes below.
const LONGEST_LABEL: usize = 72;

/// The diagnostic, in colour. A proven pair has none.
pub fn render(claim: &Claim, outcome: &Outcome, root: &Path) -> Option<String> {
    let (name, reference) = (&claim.name, claim.reference());
    let (level, summary) = match outcome.finding.verdict {
        Verdict::Equivalent(_) => return None,
        Verdict::NotEquivalent(_) => (Level::ERROR, "is not equivalent to"),
        Verdict::Inconclusive(_) => (Level::WARNING, "is not proven equivalent to"),
        Verdict::Error(_) => (Level::ERROR, "cannot be compared with"),
    };
    let headline = outcome.headline()?;
    let (headline, rest) = headline.split_once('\n').unwrap_or((headline, ""));
    let title = format!("`{name}` {summary} `{reference}`: {headline}");
    let mut title = level.primary_title(printable(&title));
    if let Some(reason) = outcome.reason_name() {
        title = title.id(reason);
    }

    let mut sources = Vec::new();
    let mut unlabelled = Vec::new();
    for (index, (span, label)) in outcome.places(claim).iter().enumerate() {
        let (source, labelled) = source(span, label, index == 0, root);
        sources.push(source);
        if !labelled && !label.is_empty() {
            unlabelled.push(remark("note", label));
        }
    }
    let mut remarks = match &outcome.finding.verdict {
        Verdict::NotEquivalent(counterexample) => evidence(claim, counterexample, unlabelled),
        _ => unlabelled,
    };
    if !rest.is_empty() {
        remarks.push(remark("note", rest));
    }
    let qualifications = qualifications(outcome, root).into_iter();
    remarks.extend(qualifications.map(|(name, text)| remark(name, &text)));
    remarks.extend(outcome.help().iter().map(|help| remark("help", help)));

    let group = Group::with_title(title).elements(sources).elements(remarks);
    Some(Renderer::styled().render(&[group]))
}

/// The assumptions and notes that go with any verdict, each with its heading.
pub fn qualifications(outcome: &Outcome, root: &Path) -> Vec<(&'static str, String)> {
    let assumptions = outcome.finding.assumptions.iter();
    let assumptions = assumptions.map(|text| ("assumes", text.clone()));
    let notes = notes(outcome, root).map(|text| ("note", text));
    assumptions.chain(notes).collect()
}

/// The line at `span`, or its position alone, and whether `label` is shown there.
fn source(span: &Span, label: &str, primary: bool, root: &Path) -> (Element<'static>, bool) {
    let path = printable(&relative(span, root).file);
    let Some(excerpt) = Excerpt::read(span) else {
        return (Origin::path(path).line(span.line as usize).into(), false);
    };
    let kind = if primary {
        AnnotationKind::Primary
    } else {
        AnnotationKind::Context
    };
    let fits = !label.is_empty() && label.chars().count() <= LONGEST_LABEL && !label.contains('\n');
    let label = fits.then(|| printable(label));
    let snippet = Snippet::source(excerpt.line)
        .line_start(span.line as usize)
        .path(path)
        .annotation(kind.span(excerpt.marked).label(label));
    (snippet.into(), fits)
}

/// The input, those of the two `outcomes` that are not shown at their source, and how they differ.
fn evidence(
    claim: &Claim,
    counterexample: &Counterexample,
    outcomes: Vec<Element<'static>>,
) -> Vec<Element<'static>> {
    let [reference, candidate] = claim.side_names();
    let inputs = counterexample.inputs.iter();
    let inputs: Vec<_> = inputs
        .map(|(name, value)| format!("{name} = {value}"))
        .collect();
    let one_line = inputs.join(", ");
    let input = match one_line.chars().count() {
        0 => "none".to_owned(),
        1..=LONGEST_LABEL => one_line,
        _ => inputs.join("\n"),
    };

    let mut lines = vec![remark("input", &input)];
    lines.extend(outcomes);
    lines.extend(counterexample.difference.iter().map(|difference| {
        let text = format!(
            "{} is {} in {reference} and {} in {candidate}",
            difference.place, difference.reference, difference.candidate
        );
        remark("first difference", &text)
    }));
    if counterexample.replayed {
        lines.push(remark(
            "note",
            "confirmed by running both compiled functions",
        ));
    } else if counterexample.reason != Reason::Domain {
        lines.push(remark(
            "note",
            "confirmed by our interpreter, not by a native run",
        ));
    }
    lines
}

fn remark(heading: &'static str, text: &str) -> Element<'static> {
    let level = Level::NOTE.with_name(heading);
    level.message(printable(text)).into()
}
