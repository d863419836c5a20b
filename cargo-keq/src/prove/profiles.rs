//! One verdict for a pair that is built in two profiles.

use keq_budget::Work;
use keq_claim::Cause;
use keq_explain::{Note, Verdict};
use keq_front_rust::Route;

use super::plan::{Build, Entry, Second};
use super::routes::Routes;
use crate::cli::Frontend;
use crate::engine::{Task, Turn};
use crate::outcome::{Outcome, route_name};

/// A pair that has used up its work undecided gets one in so many parts more, to be refuted in.
const REFUTING_PARTS: u32 = 8;

/// Decides the pair in each of its profiles, unless the first settles it. With `runs_natively`,
/// what is left undecided is tested.
pub fn decide(
    entry: &Entry,
    frontend: Frontend,
    runs_natively: bool,
    mut attempt: impl FnMut(&Task, Route, Turn, Work) -> Outcome,
) -> Outcome {
    let mut builds = Vec::new();
    let mut in_profile = |build: &Build, first: Option<&Outcome>| {
        let mut outcome = match &build.task {
            Err(outcome) => outcome.clone(),
            Ok(task) => {
                let mut routes = Routes {
                    claim: &entry.claim,
                    frontend,
                    limit: limit(task.options.work(), first),
                    attempt: |route, turn, limit| attempt(task, route, turn, limit),
                };
                let outcome = match (first, &entry.second) {
                    (Some(first), _) => routes.second(first),
                    (None, Second::Build(_)) => routes.first(Turn::First),
                    (None, _) => routes.first(Turn::Only),
                };
                match outcome
                    .route
                    .filter(|_| runs_natively && is_untested(task, &outcome))
                {
                    Some(route) => tested(
                        outcome,
                        attempt(task, route, Turn::Native, task.options.work()),
                    ),
                    None => outcome,
                }
            }
        };
        outcome.profiles = Vec::from_iter(build.profile.clone());
        builds.push(outcome.clone());
        outcome
    };
    let mut first = in_profile(&entry.first, None);
    match (&first.finding.verdict, &entry.second) {
        (Verdict::Equivalent(_) | Verdict::Inconclusive(_), Second::Build(build)) => {
            let second = in_profile(build, Some(&first));
            first = join(first, second);
        }
        (Verdict::Equivalent(_), Second::Absent(profile)) => {
            note(&mut first, format!("`{profile}` does not build this pair"));
        }
        (Verdict::Equivalent(_), Second::Unpaired(profile)) => {
            let headline = format!("`{profile}` builds the function without its attribute");
            let help = format!(
                "give it the attribute in every profile, or pass `--profile {}`",
                first.profiles.concat()
            );
            let undecided = Outcome::undecided(Cause::Unsupported, headline, vec![help]);
            (first.finding.verdict, first.finding.stated) = (undecided.finding.verdict, None);
        }
        _ => {}
    }
    Outcome { builds, ..first }
}

fn is_untested(task: &Task, outcome: &Outcome) -> bool {
    let verdict = &outcome.finding.verdict;
    task.options.cross_checks == 0
        && matches!(verdict, Verdict::Inconclusive(it) if it.cause != Cause::Vacuous)
}

/// `undecided`, with what native runs have made of it.
fn tested(mut undecided: Outcome, runs: Outcome) -> Outcome {
    if runs.mishap.is_some() {
        return runs;
    }
    if let refuted @ Verdict::NotEquivalent(_) = runs.finding.verdict {
        undecided.finding.verdict = refuted;
    }
    undecided.finding.notes.extend(runs.finding.notes);
    // A worker that was ended at its memory limit has told nothing.
    undecided.footprint = runs.footprint.or(undecided.footprint);
    undecided
}

/// Each profile's proof has the whole budget. An undecided pair does not get it twice.
fn limit(whole: Work, first: Option<&Outcome>) -> Work {
    match first.filter(|first| !first.is_proof()) {
        Some(first) => (whole - first.finding.work).max(whole / REFUTING_PARTS),
        None => whole,
    }
}

/// `first` is proven or undecided.
fn join(first: Outcome, second: Outcome) -> Outcome {
    let (elapsed, work) = first.cost_with(&second);
    let (cached, route) = (first.cached && second.cached, first.route);
    let [one, other] = [&first, &second].map(|it| it.profiles.concat());
    let mut joined = match (first.is_proof(), &second.finding.verdict) {
        (true, Verdict::Equivalent(_)) => both_proofs(first, second),
        _ if second.mishap.is_some() => second,
        (false, Verdict::Inconclusive(_)) => first,
        (false, Verdict::Equivalent(_)) => noted(
            first,
            format!("this is in `{one}`; in `{other}` it is proven"),
        ),
        (true, _) => noted(
            second,
            format!("this is in `{other}`; in `{one}` it is proven"),
        ),
        (false, _) => noted(
            second,
            format!("this is in `{other}`; in `{one}` it is undecided"),
        ),
    };
    (joined.finding.elapsed, joined.finding.work, joined.cached) = (elapsed, work, cached);
    joined.route = joined.route.and(route);
    joined
}

/// It assumes what either does. The graphs and the trace are the first's.
fn both_proofs(mut first: Outcome, second: Outcome) -> Outcome {
    let (profile, own, other) = (second.profiles.concat(), &mut first.finding, second.finding);
    if let (Verdict::Equivalent(own), Verdict::Equivalent(other)) =
        (&mut own.verdict, other.verdict)
    {
        own.unreached
            .retain(|line| other.unreached.iter().any(|it| it.line == line.line));
        own.entered.extend(other.entered);
        let further = other
            .provisos
            .into_iter()
            .filter(|it| !own.provisos.contains(it));
        own.provisos.extend(Vec::from_iter(further));
        if own.bounds.is_empty() {
            own.bounds = other.bounds;
        }
    }
    for assumption in other.assumptions {
        if !own.assumptions.contains(&assumption) {
            own.assumptions.push(assumption);
        }
    }
    // The two would say the same of one place, each with an input of its own.
    let is_known = |note: &Note| {
        (own.notes.iter()).any(|it| it == note || it.span.is_some() && it.span == note.span)
    };
    let fresh = Vec::from_iter(other.notes.into_iter().filter(|note| !is_known(note)));
    own.notes.extend(fresh.into_iter().map(|note| Note {
        text: format!("in `{profile}`, {}", note.text),
        ..note
    }));
    let route = second.route.map(|it| format!("read as {}", route_name(it)));
    let details = route.into_iter().chain(other.details);
    (own.details).extend(details.map(|line| format!("in `{profile}`: {line}")));
    first.profiles.extend(second.profiles);
    first
}

fn noted(mut outcome: Outcome, text: String) -> Outcome {
    note(&mut outcome, text);
    outcome
}

fn note(outcome: &mut Outcome, text: String) {
    outcome.finding.notes.push(Note { text, span: None });
}
