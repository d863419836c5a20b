//! Which way Rust is read for a pair, and what to make of two answers.

use keq_budget::Work;
use keq_claim::{Cause, Role};
use keq_explain::{Note, Verdict};
use keq_front_rust::Route;

use crate::cli::Frontend;
use crate::engine::Turn;
use crate::error::OUR_BUG;
use crate::outcome::{Claim, Mishap, Outcome, route_name};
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

/// The route that has not proven a pair gets this much work, and so many times what the other took.
const BRIEF: (Work, u32) = (Work::seconds(2), 3);

/// Runs one job of a pair, with so much work.
pub trait Attempt: FnMut(Route, Turn, Work) -> Outcome {}

impl<F: FnMut(Route, Turn, Work) -> Outcome> Attempt for F {}

/// The attempts at one build of a pair, which share a limit on their work.
pub struct Routes<'a, A> {
    pub claim: &'a Claim,
    pub frontend: Frontend,
    pub limit: Work,
    pub attempt: A,
}

impl<A: Attempt> Routes<'_, A> {
    /// Decides the pair in its first or only profile.
    pub fn first(&mut self, turn: Turn) -> Outcome {
        if !self.claim.languages.contains(&Language::Rust) {
            return (self.attempt)(Route::Mir, turn, self.limit);
        }
        match self.frontend {
            Frontend::Mir | Frontend::Llvm => {
                self.by(self.frontend.first_route(), turn, self.limit)
            }
            Frontend::Both => {
                let mir = self.by(Route::Mir, turn, self.limit);
                reconcile(mir, self.by(Route::Llvm, turn, self.limit))
            }
            Frontend::Auto => self.with_fallback(Route::Mir, turn),
        }
    }

    /// Decides it in its second profile. Under `auto` that is read as LLVM IR, so that a proof has
    /// two witnesses. Where that does not come as easily as the `first`, it is read as MIR too.
    pub fn second(&mut self, first: &Outcome) -> Outcome {
        if self.frontend != Frontend::Auto {
            return self.first(Turn::Second);
        }
        if first.route != Some(Route::Mir) || !first.is_proof() {
            return self.with_fallback(Route::Llvm, Turn::Second);
        }
        let brief = (BRIEF.0 + first.finding.work * BRIEF.1).min(self.limit / 2);
        let llvm = self.by(Route::Llvm, Turn::Second, brief);
        let was_hurried = match &llvm.finding.verdict {
            Verdict::Inconclusive(it) => matches!(it.cause, Cause::Timeout | Cause::Loop),
            _ => llvm.is_proof() && llvm.finding.stated.is_none(),
        };
        if !was_hurried && !may_be_the_routes_fault(self.claim, &llvm) {
            return llvm;
        }
        // The first proof may have needed nearly all of its budget.
        let mir = self.by(Route::Mir, Turn::Second, self.limit);
        let mir = after(llvm, mir);
        if was_hurried && gave_up(&mir) && self.left_after(&mir) > brief {
            let llvm = self.by(Route::Llvm, Turn::Second, self.left_after(&mir));
            return after(mir, llvm);
        }
        mir
    }

    fn with_fallback(&mut self, route: Route, turn: Turn) -> Outcome {
        let outcome = self.by(route, turn, self.limit);
        if !may_be_the_routes_fault(self.claim, &outcome) {
            return outcome;
        }
        let other = match route {
            Route::Mir => Route::Llvm,
            Route::Llvm => Route::Mir,
        };
        let next = self.by(other, turn, self.left_after(&outcome));
        after(outcome, next)
    }

    fn by(&mut self, route: Route, turn: Turn, limit: Work) -> Outcome {
        let mut outcome = (self.attempt)(route, turn, limit);
        let set_up = !matches!(outcome.finding.verdict, Verdict::Error(_));
        outcome.route = set_up.then_some(route);
        outcome
    }

    /// Only whole seconds are taken off, so a route that gives up at once leaves the other its usual course.
    fn left_after(&self, outcome: &Outcome) -> Work {
        let second = Work::seconds(1);
        self.limit - second * outcome.finding.work.over(second)
    }
}

/// `next`, which the other route gave in place of `failed`.
fn after(failed: Outcome, mut next: Outcome) -> Outcome {
    (next.finding.elapsed, next.finding.work) = next.cost_with(&failed);

    let route = failed.route.map_or("Rust", route_name);
    let why = format!("{route} could not be followed: {}", describe(&failed));
    next.finding.details.insert(0, why);
    next
}

/// Whether the worker crashed, or something was unsupported, and not on a side in another language.
fn may_be_the_routes_fault(claim: &Claim, outcome: &Outcome) -> bool {
    let Verdict::Inconclusive(obstacle) = &outcome.finding.verdict else {
        return outcome.mishap == Some(Mishap::Crash);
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
    let (elapsed, work) = mir.cost_with(&llvm);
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
        _ if mir.mishap.is_some() => mir,
        _ if llvm.mishap.is_some() => llvm,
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
    (
        outcome.finding.elapsed,
        outcome.finding.work,
        outcome.cached,
    ) = (elapsed, work, cached);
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
    use keq_budget::Work;

    use keq_front_rust::Route;
    use serde_json::{Value, json};

    use super::Routes;
    use crate::cli::Frontend;
    use crate::engine::Turn;
    use crate::outcome::{Claim, Outcome};
    use crate::source::Language;

    fn proven() -> Value {
        json!({"Equivalent": {"proof": null, "path_pairs": 1, "bounds": [], "unreached": [], "entered": [], "provisos": []}})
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

    fn claim() -> Claim {
        Claim {
            name: "f".into(),
            package: "p".into(),
            file: Some("f.c".into()),
            function: "f".into(),
            span: serde_json::from_value(json!({"file": "f.rs", "line": 1, "column": 1})).unwrap(),
            languages: [Language::C, Language::Rust],
        }
    }

    fn outcome(verdict: &Value) -> Outcome {
        let mut outcome = Outcome::unchecked(serde_json::from_value(verdict.clone()).unwrap());
        let statement = json!({"parameters": [], "inputs": {}, "condition": ""});
        let stated = json!({"statement": statement, "assumptions": []});
        outcome.finding.stated = serde_json::from_value(stated).unwrap();
        outcome
    }

    fn run(frontend: Frontend, mir: Value, llvm: Value) -> Outcome {
        let mut routes = Routes {
            claim: &claim(),
            frontend,
            limit: Work::seconds(1),
            attempt: |route, _, _| outcome(if route == Route::Mir { &mir } else { &llvm }),
        };
        routes.first(Turn::Only)
    }

    #[test]
    fn the_second_profile_is_read_as_llvm_ir_and_as_mir_where_that_gives_up() {
        use Route::{Llvm, Mir};
        let (unsupported, looping) = (
            stuck("unsupported", "Candidate"),
            stuck("loop", "Candidate"),
        );
        for (llvm, mir, wanted) in [
            (proven(), refuted(), &[(Llvm, 2)][..]),
            (refuted(), proven(), &[(Llvm, 2)]),
            (stuck("unsupported", "Reference"), proven(), &[(Llvm, 2)]),
            (
                unsupported.clone(),
                looping.clone(),
                &[(Llvm, 2), (Mir, 60)],
            ),
            (looping.clone(), proven(), &[(Llvm, 2), (Mir, 60)]),
            (looping, unsupported, &[(Llvm, 2), (Mir, 60), (Llvm, 60)]),
        ] {
            let mut tried = Vec::new();
            let mut routes = Routes {
                claim: &claim(),
                frontend: Frontend::Auto,
                limit: Work::seconds(60),
                attempt: |route, _, limit: Work| {
                    tried.push((route, limit.over(Work::seconds(1))));
                    outcome(if route == Mir { &mir } else { &llvm })
                },
            };
            routes.second(&Outcome {
                route: Some(Mir),
                ..outcome(&proven())
            });
            assert_eq!(tried, wanted);
        }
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
