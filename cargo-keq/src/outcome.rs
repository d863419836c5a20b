//! What became of a pair: the one kind of result that every format reports.

use std::time::Duration;

use keq_budget::Work;
use keq_claim::{Cause, Obstacle, SetupError};
use keq_explain::{Finding, Proven, Verdict};
use keq_front_rust::Route;
use keq_ir::Span;
use serde::{Deserialize, Serialize};

use crate::engine::{Footprint, SharedTypes};
use crate::source::Language;

/// What one attribute, or one `cargo keq compare`, claims.
#[derive(Clone, Debug)]
pub struct Claim {
    /// The candidate function's path inside its crate or file.
    pub name: String,
    /// For a loose file, the file as the user names it.
    pub package: String,
    /// The reference's file as the user names it. A reference in the same crate has none.
    pub file: Option<String>,
    /// The reference function as the user names it.
    pub function: String,
    /// Where the attribute is, or without one the candidate.
    pub span: Span,
    /// The reference's language and the candidate's.
    pub languages: [Language; 2],
}

impl Claim {
    /// The same under a name that tells its second profile from its first.
    pub fn in_profile(&self, profile: &str) -> Self {
        Self {
            name: format!("{} {profile}", self.name),
            ..self.clone()
        }
    }

    /// What to call the reference and the candidate in a sentence.
    pub fn side_names(&self) -> [&'static str; 2] {
        match self.languages {
            [reference, candidate] if reference == candidate => ["the reference", "the candidate"],
            different => different.map(Language::name),
        }
    }
}

/// A route's name in a sentence.
pub fn route_name(route: Route) -> &'static str {
    match route {
        Route::Mir => "MIR",
        Route::Llvm => "LLVM IR",
    }
}

/// A finding, and how it came about.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome {
    pub finding: Finding,
    /// Whether an earlier run found it.
    pub cached: bool,
    /// Whether the same job would surely end so again.
    pub repeats: bool,
    /// How Rust was read in the first profile, if it came to that.
    pub route: Option<Route>,
    /// The profiles in which the verdict was reached, if a side is Rust.
    pub profiles: Vec<String>,
    /// Where the reference function is defined.
    pub reference: Option<Span>,
    /// Where the annotated function is defined.
    pub candidate: Option<Span>,
    /// Why the error says nothing of the pair, if it does not.
    pub mishap: Option<Mishap>,
    /// The type that the error is about.
    pub faulty_type: Option<String>,
    /// The types with `represents` that both sides have.
    pub shared: Option<SharedTypes>,
    /// The code that the sides reach, if that was asked for.
    pub footprint: Option<Footprint>,
    /// What became of the pair in each profile that was tried.
    #[serde(skip)]
    pub builds: Vec<Self>,
}

/// What keeps a worker from any answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mishap {
    /// The machine killed it, stalled it, had no memory or disk for it, or was so slow that the backstop ended it.
    Machine,
    /// It crashed.
    Crash,
}

impl Outcome {
    /// The pair cannot be set up.
    pub fn error(headline: String, help: Vec<String>) -> Self {
        Self::unchecked(Verdict::Error(SetupError {
            headline,
            places: Vec::new(),
            help,
        }))
    }

    /// The pair was not tried to its end, through no fault of its own.
    pub fn mishap(mishap: Mishap, headline: String, help: Vec<String>) -> Self {
        Self {
            mishap: Some(mishap),
            ..Self::error(headline, help)
        }
    }

    /// The checker gave no answer that can be used.
    pub fn undecided(cause: Cause, headline: String, help: Vec<String>) -> Self {
        Self::unchecked(Verdict::Inconclusive(Obstacle {
            cause,
            headline,
            role: None,
            places: Vec::new(),
            help,
        }))
    }

    /// A verdict that no worker gave.
    pub fn unchecked(verdict: Verdict) -> Self {
        Self::of(Finding::bare(verdict))
    }

    /// A finding of which nothing else is known.
    pub fn of(finding: Finding) -> Self {
        Self {
            finding,
            cached: false,
            repeats: false,
            route: None,
            profiles: Vec::new(),
            reference: None,
            candidate: None,
            mishap: None,
            faulty_type: None,
            shared: None,
            footprint: None,
            builds: Vec::new(),
        }
    }

    /// The time and the work of this and `other` together.
    pub fn cost_with(&self, other: &Self) -> (Duration, Work) {
        let (own, other) = (&self.finding, &other.finding);
        (own.elapsed + other.elapsed, own.work + other.work)
    }

    /// Whether the pair is proven.
    pub fn is_proof(&self) -> bool {
        self.proof().is_some()
    }

    /// Its proof, if it has one.
    pub fn proof(&self) -> Option<&Proven> {
        match &self.finding.verdict {
            Verdict::Equivalent(proof) => Some(proof),
            _ => None,
        }
    }

    /// The verdict as reports give it.
    pub fn verdict(&self) -> keq_report::Verdict {
        match self.finding.verdict {
            Verdict::Equivalent(_) => keq_report::Verdict::Equivalent,
            Verdict::NotEquivalent(_) => keq_report::Verdict::NotEquivalent,
            Verdict::Inconclusive(_) => keq_report::Verdict::Inconclusive,
            Verdict::Error(_) => keq_report::Verdict::Error,
        }
    }

    /// The reason's name in reports, for the verdicts that have one.
    pub fn reason_name(&self) -> Option<String> {
        let name = match &self.finding.verdict {
            Verdict::NotEquivalent(counterexample) => serde_json::json!(counterexample.reason),
            Verdict::Inconclusive(obstacle) => serde_json::json!(obstacle.cause),
            Verdict::Error(_) => serde_json::json!(self.mishap),
            Verdict::Equivalent(_) => return None,
        };
        name.as_str().map(str::to_owned)
    }

    /// The sentence that says why the pair is not proven.
    pub fn headline(&self) -> Option<&str> {
        match &self.finding.verdict {
            Verdict::Equivalent(_) => None,
            Verdict::NotEquivalent(counterexample) => Some(&counterexample.headline),
            Verdict::Inconclusive(obstacle) => Some(&obstacle.headline),
            Verdict::Error(error) => Some(&error.headline),
        }
    }

    /// What to try next.
    pub fn help(&self) -> &[String] {
        match &self.finding.verdict {
            Verdict::Equivalent(_) => &[],
            Verdict::NotEquivalent(counterexample) => &counterexample.help,
            Verdict::Inconclusive(obstacle) => &obstacle.help,
            Verdict::Error(error) => &error.help,
        }
    }

    /// The places that the headline is about, each with its label. The first matters most.
    pub fn places(&self, claim: &Claim) -> Vec<(Span, String)> {
        let mut places = match &self.finding.verdict {
            Verdict::Equivalent(_) => return Vec::new(),
            Verdict::NotEquivalent(counterexample) => {
                let [reference, candidate] = claim.side_names();
                let sides = [
                    (candidate, &counterexample.candidate, &self.candidate),
                    (reference, &counterexample.reference, &self.reference),
                ];
                let labelled = sides.into_iter().map(|(name, side, definition)| {
                    let span = side.span.as_ref().or(definition.as_ref());
                    let label = format!("{name} {}", side.phrase);
                    (span.unwrap_or(&claim.span).clone(), label)
                });
                labelled.collect()
            }
            Verdict::Inconclusive(obstacle) => obstacle.places.clone(),
            Verdict::Error(error) => error.places.clone(),
        };
        if places.is_empty() {
            places.push((claim.span.clone(), String::new()));
        }
        places
    }
}
