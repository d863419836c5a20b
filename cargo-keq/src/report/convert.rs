//! From the engine's types to the report's.

use std::path::Path;

use keq_explain::{Counterexample, Graphs, PairingResult, SideGraph, SideOutcome, Verdict};
use keq_front_rust::Route;
use keq_ir::Span;
use keq_report::document::{self, Label, Location, Pair, Sides, Source, Unknown};
use keq_report::human::graph;

use super::{Reporter, excerpt};
use crate::cli::Format;
use crate::outcome::{Claim, Outcome};

const OFF_BY_ONE: &str = "off by one? with this bound moved, both agree on this input";

impl Reporter<'_> {
    /// The report's entry for a pair.
    pub fn describe(&self, claim: &Claim, outcome: &Outcome) -> Pair {
        let (finding, proof) = (&outcome.finding, outcome.proof());
        let counterexample = match &finding.verdict {
            Verdict::NotEquivalent(found) => Some(self.counterexample(found, claim, outcome)),
            _ => None,
        };
        let mut named = self.claim(claim);
        named.reference.location = outcome.reference.as_ref().map(|span| self.location(span));
        let labels = outcome.places(claim).into_iter();
        let lemmas = finding.lemmas.iter().map(|lemma| document::Lemma {
            reference: lemma.reference.clone(),
            candidate: lemma.candidate.clone(),
            condition: lemma.condition.clone(),
            by_induction: lemma.by_induction,
            unknown: Unknown::new(),
        });
        let notes = finding.notes.iter().map(|note| match &note.span {
            Some(span) => format!("{}: {}", self.location(span), note.text),
            None => note.text.clone(),
        });
        let [reference, candidate] = claim.side_names().map(String::from);
        let paths: Vec<_> = finding.graphs.iter().map(graphs).collect();
        Pair {
            reason: outcome.reason_name(),
            frontend: outcome.route.map(|route| match route {
                Route::Mir => "mir".to_owned(),
                Route::Llvm => "llvm".to_owned(),
            }),
            profiles: outcome.profiles.clone(),
            message: outcome.headline().map(str::to_owned),
            labels: labels.map(|(span, text)| self.label(&span, text)).collect(),
            counterexample,
            bounded: proof.is_some_and(|it| !it.bounds.is_empty()),
            bounds: proof.map(|it| it.bounds.clone()).unwrap_or_default(),
            unreached: Vec::from_iter(proof.iter().flat_map(|it| &it.unreached).map(|it| it.line)),
            faulty_type: outcome.faulty_type.clone(),
            upholds: self.upheld(outcome),
            assumptions: finding.assumptions.clone(),
            rests_on: lemmas.collect(),
            notes: notes.collect(),
            help: outcome.help().to_vec(),
            cached: outcome.cached,
            seconds: finding.elapsed.as_micros() as f64 / 1e6,
            work: finding.work.0,
            sides: Sides {
                reference,
                candidate,
            },
            sources: self.both_sources(outcome),
            graph: (self.output.graph).then(|| paths.iter().flat_map(graph::draw).collect()),
            paths,
            obligations: (self.output.trace).then(|| self.obligations(&finding.obligations)),
            details: (self.output.verbose > 0).then(|| finding.details.clone()),
            ..Pair::new(named, outcome.verdict())
        }
    }

    /// The report's name for a pair.
    pub fn claim(&self, claim: &Claim) -> document::Claim {
        document::Claim {
            name: claim.name.clone(),
            package: Some(claim.package.clone()),
            location: Some(self.location(&claim.span)),
            reference: document::Reference {
                file: claim.file.clone(),
                function: claim.function.clone(),
                location: None,
                unknown: Unknown::new(),
            },
        }
    }

    /// `span` as the report gives it.
    pub fn location(&self, span: &Span) -> Location {
        let file = Path::new(&*span.file);
        let relative = file.strip_prefix(&self.report.root.workspace_root);
        Location {
            column: (span.column > 0).then_some(span.column),
            ..Location::line(relative.unwrap_or(file).to_string_lossy(), span.line)
        }
    }

    /// `text` about `span`, with the source that is there.
    pub fn label(&self, span: &Span, text: String) -> Label {
        Label {
            excerpt: excerpt::read(span),
            ..Label::bare(self.location(span), text)
        }
    }

    fn both_sources(&self, outcome: &Outcome) -> Sides<Vec<Source>> {
        if self.output.format == Format::Human && self.output.html.is_none() {
            return Sides::default();
        }
        let [reference, candidate] = match &outcome.finding.verdict {
            Verdict::NotEquivalent(found) => [&*found.reference.lines, &found.candidate.lines],
            _ => [&[][..]; 2],
        };
        Sides {
            reference: self.sources(outcome.reference.iter().chain(reference)),
            candidate: self.sources(outcome.candidate.iter().chain(candidate)),
        }
    }

    fn counterexample(
        &self,
        found: &Counterexample,
        claim: &Claim,
        outcome: &Outcome,
    ) -> document::Counterexample {
        let interpreted = claim.languages.into_iter().find(|it| !it.is_compiled());
        let inputs = found.inputs.iter().cloned();
        let lines = |side: &SideOutcome| side.lines.iter().map(|it| self.location(it)).collect();
        let suspects = found.off_by_one.iter();
        document::Counterexample {
            inputs: inputs.map(|(name, value)| (name, value.into())).collect(),
            profile: outcome.profiles.first().cloned(),
            reference: found.reference.value.clone(),
            candidate: found.candidate.value.clone(),
            difference: found.difference.clone().map(|it| document::Difference {
                place: it.place,
                reference: it.reference,
                candidate: it.candidate,
                unknown: Unknown::new(),
            }),
            replayed: found.replayed,
            interpreted: interpreted.map(|it| it.name().to_owned()),
            lines: Sides {
                reference: lines(&found.reference),
                candidate: lines(&found.candidate),
            },
            suspects: suspects
                .map(|span| self.label(span, OFF_BY_ONE.into()))
                .collect(),
            unknown: Unknown::new(),
        }
    }
}

fn graphs(graphs: &Graphs) -> document::Graphs {
    let pairings = graphs.pairings.iter().map(|pairing| {
        let (result, text) = match &pairing.result {
            PairingResult::Vacuous => (document::PairingResult::Vacuous, "no input reaches both"),
            PairingResult::Agree(text) => (document::PairingResult::Agree, text.as_str()),
            PairingResult::Differ(text) => (document::PairingResult::Differ, text.as_str()),
            PairingResult::Undecided(text) => (document::PairingResult::Undecided, text.as_str()),
        };
        document::Pairing {
            reference: pairing.reference,
            candidate: pairing.candidate,
            result,
            text: text.to_owned(),
            unknown: Unknown::new(),
        }
    });
    document::Graphs {
        case: graphs.case.clone(),
        reference: side_graph(&graphs.reference),
        candidate: side_graph(&graphs.candidate),
        pairings: pairings.collect(),
        unknown: Unknown::new(),
    }
}

fn side_graph(side: &SideGraph) -> document::SideGraph {
    let paths = side.paths.iter().map(|path| document::Path {
        condition: path.condition.clone(),
        outcome: path.outcome.clone(),
        merged: path.merged,
        unknown: Unknown::new(),
    });
    document::SideGraph {
        language: side.language.clone(),
        name: side.name.clone(),
        paths: paths.collect(),
        unknown: Unknown::new(),
    }
}
