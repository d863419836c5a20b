//! Which way Rust is read for a pair, and what to make of two answers.

use std::time::Duration;

use keq_check::{Cause, Note, Role, Verdict};
use keq_front_rust::Route;

use crate::cli::Frontend;
use crate::error::OUR_BUG;
use crate::outcome::{Claim, Outcome, route_name};
use crate::source::Language;

impl Frontend {
    /// The route that is tried first.
    pub fn first_route(self) -> Route {
        match self {
            Self::Llvm => Route::Llvm,
            Self::Auto | Self::Mir | Self::Both => Route::Mir,
        }
    }
}

/// Decides a pair within `limit`, with `attempt` for each route that `frontend` calls for.
pub fn decide(
    claim: &Claim,
    frontend: Frontend,
    limit: Duration,
    mut attempt: impl FnMut(Route, Duration) -> Outcome,
) -> Outcome {
    if !claim.languages.contains(&Language::Rust) {
        return attempt(Route::Mir, limit);
    }
    let mut attempt = |route, limit| {
        let mut outcome = attempt(route, limit);
        let set_up = !matches!(outcome.finding.verdict, Verdict::Error(_));
        outcome.route = set_up.then_some(route);
        outcome
    };
    match frontend {
        Frontend::Mir => attempt(Route::Mir, limit),
        Frontend::Llvm => attempt(Route::Llvm, limit),
        Frontend::Both => reconcile(attempt(Route::Mir, limit), attempt(Route::Llvm, limit)),
        Frontend::Auto => {
            let mir = attempt(Route::Mir, limit);
            if !may_be_the_routes_fault(claim, &mir) {
                return mir;
            }
            let used = Duration::from_secs(mir.finding.elapsed.as_secs());
            let mut llvm = attempt(Route::Llvm, limit.saturating_sub(used));
            llvm.finding.elapsed += mir.finding.elapsed;
            let why = format!("MIR could not be followed: {}", describe(&mir));
            llvm.finding.details.insert(0, why);
            llvm
        }
    }
}

/// Whether something was unsupported, and not on a side in another language.
fn may_be_the_routes_fault(claim: &Claim, outcome: &Outcome) -> bool {
    let Verdict::Inconclusive(obstacle) = &outcome.finding.verdict else {
        return false;
    };
    let in_rust = match obstacle.role {
        Some(Role::Reference) => claim.languages[0] == Language::Rust,
        Some(Role::Candidate) => claim.languages[1] == Language::Rust,
        None => true,
    };
    obstacle.cause == Cause::Unsupported && in_rust
}

/// Whether the route gave up, and so contradicts nothing. That no input is left is an answer.
fn gave_up(outcome: &Outcome) -> bool {
    matches!(&outcome.finding.verdict, Verdict::Inconclusive(it) if it.cause != Cause::Vacuous)
}

fn reconcile(mir: Outcome, llvm: Outcome) -> Outcome {
    let elapsed = mir.finding.elapsed + llvm.finding.elapsed;
    let cached = mir.cached && llvm.cached;
    let says = |route: Route, outcome| format!("as {}: {}", route_name(route), describe(outcome));
    let (mir_says, llvm_says) = (says(Route::Mir, &mir), says(Route::Llvm, &llvm));
    let alone = |mut outcome: Outcome, other: &str| {
        outcome.finding.notes.push(Note {
            text: format!("only one front end decided this; {other}"),
            span: None,
        });
        outcome
    };
    let mut outcome = match (gave_up(&mir), gave_up(&llvm)) {
        (true, true) => llvm,
        (true, false) => alone(llvm, &mir_says),
        (false, true) => alone(mir, &llvm_says),
        (false, false) if mir.verdict() == llvm.verdict() => mir,
        (false, false) => Outcome::undecided(
            Cause::Unsupported,
            format!("the two front ends conflict\n{mir_says}\n{llvm_says}"),
            vec![OUR_BUG.to_owned()],
        ),
    };
    (outcome.finding.elapsed, outcome.cached) = (elapsed, cached);
    outcome.finding.details.extend([mir_says, llvm_says]);
    outcome
}

/// The outcome in a line.
fn describe(outcome: &Outcome) -> String {
    let headline = outcome.headline().unwrap_or(outcome.verdict().name());
    let mut line = headline.lines().collect::<Vec<_>>().join(" ");
    if let Verdict::Inconclusive(obstacle) = &outcome.finding.verdict
        && let Some((span, _)) = obstacle.places.first()
    {
        line += &format!(" ({span})");
    }
    line
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use keq_check::Cause;
    use keq_front_rust::Route;
    use serde_json::{Value, json};

    use super::decide;
    use crate::cli::Frontend;
    use crate::outcome::{Claim, Outcome};
    use crate::source::Language;

    fn proven() -> Value {
        json!({"Equivalent": {"path_pairs": 1}})
    }

    fn refuted() -> Value {
        let side = json!({"value": "0", "phrase": "returns 0", "lines": []});
        json!({"NotEquivalent": {
            "reason": "result", "headline": "the results differ", "inputs": [],
            "reference": side, "candidate": side, "replayed": true, "off_by_one": [], "help": [],
        }})
    }

    fn stuck(cause: &str, role: &str) -> Value {
        json!({"Inconclusive":
            {"cause": cause, "headline": "stuck", "role": role, "places": [], "help": []}})
    }

    fn run(frontend: Frontend, mir: Value, llvm: Value) -> Outcome {
        let claim = Claim {
            name: "f".into(),
            package: "p".into(),
            file: Some("f.c".into()),
            function: "f".into(),
            span: serde_json::from_value(json!({"file": "f.rs", "line": 1, "column": 1})).unwrap(),
            languages: [Language::C, Language::Rust],
        };
        decide(&claim, frontend, Duration::from_secs(1), |route, _| {
            let verdict = if route == Route::Mir { &mir } else { &llvm };
            let mut outcome = Outcome::undecided(Cause::Timeout, String::new(), Vec::new());
            outcome.finding.verdict = serde_json::from_value(verdict.clone()).unwrap();
            outcome
        })
    }

    #[test]
    fn auto_leaves_mir_only_for_unsupported_rust() {
        for (mir, route) in [
            (stuck("unsupported", "Candidate"), Route::Llvm),
            (stuck("unsupported", "Reference"), Route::Mir),
            (stuck("loop", "Candidate"), Route::Mir),
            (refuted(), Route::Mir),
        ] {
            assert_eq!(run(Frontend::Auto, mir, proven()).route, Some(route));
        }
    }

    #[test]
    fn a_conflict_is_never_a_proof() {
        for (mir, llvm) in [
            (proven(), refuted()),
            (refuted(), proven()),
            (proven(), stuck("vacuous", "Reference")),
        ] {
            let outcome = run(Frontend::Both, mir, llvm);
            assert_eq!(outcome.verdict().name(), "inconclusive");
            assert!(outcome.headline().unwrap().contains("conflict"));
        }
    }

    #[test]
    fn both_says_when_only_one_route_decided() {
        let outcome = run(Frontend::Both, stuck("unsupported", "Candidate"), proven());
        assert_eq!(outcome.verdict().name(), "equivalent");
        assert_eq!(outcome.route, Some(Route::Llvm));
        assert_eq!(
            outcome.finding.notes[0].text,
            "only one front end decided this; as MIR: stuck"
        );
    }
}
