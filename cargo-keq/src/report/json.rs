//! The format for programs. A field, once here, keeps its name and meaning; docs/commands.md
//! describes each. They are spelled out so that no change to the engine's types can alter them.

use std::path::Path;

use keq_check::{Counterexample, Verdict};
use keq_front_rust::Route;
use keq_ir::Span;
use serde_json::{Map, Value, json};

use super::{Report, graph, notes, relative};
use crate::cli::Output;
use crate::console::Console;
use crate::error::Error;
use crate::outcome::{Claim, Outcome};

const SCHEMA: u32 = 1;

pub struct Json<'a> {
    pub output: &'a Output,
    pub console: Console,
    pub root: &'a Path,
}

impl Report for Json<'_> {
    fn list(&self, claims: &[Claim]) -> Result<(), Error> {
        self.print(claims.iter().map(|claim| self.claim(claim)).collect())
    }

    fn finish(&self, pairs: &[(&Claim, Outcome)]) -> Result<(), Error> {
        let pairs = pairs.iter().map(|(claim, it)| self.outcome(claim, it));
        self.print(pairs.collect())
    }
}

impl Json<'_> {
    fn print(&self, pairs: Vec<Value>) -> Result<(), Error> {
        let document = json!({
            "schema": SCHEMA,
            "workspace_root": self.root.to_string_lossy(),
            "pairs": pairs,
        });
        self.console.data(format_args!("{document:#}"))
    }

    fn claim(&self, claim: &Claim) -> Value {
        json!({
            "name": claim.name,
            "package": claim.package,
            "location": self.location(Some(&claim.span)),
            "reference": {"file": claim.file, "function": claim.function},
        })
    }

    fn outcome(&self, claim: &Claim, outcome: &Outcome) -> Value {
        let finding = &outcome.finding;
        let labels = outcome.places(claim).into_iter();
        let labels = labels
            .map(|(span, text)| json!({"location": self.location(Some(&span)), "text": text}));

        let mut pair = self.claim(claim);
        pair["reference"]["location"] = self.location(outcome.reference.as_ref());
        pair["verdict"] = json!(outcome.verdict_name());
        pair["reason"] = json!(outcome.reason_name());
        pair["frontend"] = json!(outcome.route.map(|route| match route {
            Route::Mir => "mir",
            Route::Llvm => "llvm",
        }));
        pair["message"] = json!(outcome.headline());
        pair["labels"] = labels.collect();
        pair["counterexample"] = match &finding.verdict {
            Verdict::NotEquivalent(found) => counterexample(found),
            _ => Value::Null,
        };
        pair["assumptions"] = json!(finding.assumptions);
        let lemmas = finding.lemmas.iter().map(|lemma| {
            json!({
                "reference": lemma.reference,
                "candidate": lemma.candidate,
                "condition": lemma.condition,
                "by_induction": lemma.by_induction,
            })
        });
        pair["rests_on"] = lemmas.collect();
        pair["notes"] = notes(outcome, self.root).collect();
        pair["help"] = json!(outcome.help());
        pair["cached"] = json!(false);
        pair["seconds"] = json!(finding.elapsed.as_micros() as f64 / 1e6);
        if self.output.graph {
            pair["graph"] = finding.graphs.iter().flat_map(graph::draw).collect();
        }
        if self.output.verbose > 0 {
            pair["details"] = json!(finding.details);
        }
        pair
    }

    fn location(&self, span: Option<&Span>) -> Value {
        span.map_or(Value::Null, |span| {
            json!({
                "file": relative(span, self.root).file,
                "line": span.line,
                "column": (span.column > 0).then_some(span.column),
            })
        })
    }
}

fn counterexample(found: &Counterexample) -> Value {
    let inputs = found.inputs.iter();
    let inputs: Map<_, _> = inputs
        .map(|(name, value)| (name.clone(), json!(value)))
        .collect();
    json!({
        "inputs": inputs,
        "reference": found.reference.value,
        "candidate": found.candidate.value,
        "difference": found.difference.as_ref().map(|difference| json!({
            "place": difference.place,
            "reference": difference.reference,
            "candidate": difference.candidate,
        })),
        "replayed": found.replayed,
    })
}
