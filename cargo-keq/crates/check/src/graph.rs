//! The path graphs and their pairing, in words, for `--graph`.

use keq_explore::End;
use keq_terms::{Answer, Effort, Term};

use crate::bind::{Scalar, is_empty};
use crate::both::Both;
use crate::context::Context;
use crate::inputs::{Case, Harness};
use crate::pairing::{Question, Topic};
use crate::place::Place;
use crate::run::{Kind, Outcome};
use crate::witness::{Renderer, listed, stop_phrase};
use crate::{Graphs, Pairing, PairingResult, PathLine, Role, SideGraph, Verdict};

const LONGEST_TERM: usize = 100;

impl Context<'_> {
    pub fn graphs(
        &self,
        case: &Case,
        harness: &Harness,
        outcomes: &Both<Vec<Outcome>>,
        questions: &mut [Question],
        verdict: Option<&Verdict>,
    ) -> Graphs {
        while self
            .answer(
                questions,
                |question| question.topic != Topic::BothFail,
                self.world.share(10),
            )
            .is_some()
        {}
        let taken = outcomes.as_ref().map(|own| {
            (0..own.len())
                .filter(|&index| self.may_hold(own[index].condition))
                .collect::<Vec<_>>()
        });
        let side = |role: Role| SideGraph {
            language: self.sides[role].language.clone(),
            name: self.sides[role].name.clone(),
            paths: taken[role]
                .iter()
                .map(|&index| self.path_line(harness, role, &outcomes[role][index]))
                .collect(),
        };
        let mut verdict = verdict;
        let mut pairings = Vec::new();
        for (reference, &first) in taken.reference.iter().enumerate() {
            for (candidate, &second) in taken.candidate.iter().enumerate() {
                let paths = Both::new(first, second);
                let failed = questions
                    .iter()
                    .find(|question| question.paths == paths && !question.is_settled());
                let pair = Both::from_fn(|role| &outcomes[role][paths[role]]);
                pairings.push(Pairing {
                    reference,
                    candidate,
                    result: self.pairing_result(harness, pair, failed, &mut verdict),
                });
            }
        }
        let case = Some(case.description.join(" && ")).filter(|text| !text.is_empty());
        Graphs {
            case,
            reference: side(Role::Reference),
            candidate: side(Role::Candidate),
            pairings,
        }
    }

    fn may_hold(&self, condition: Term) -> bool {
        !matches!(
            self.world
                .solve(&[condition], Effort::Within(self.world.share(30))),
            Answer::Unsatisfiable
        )
    }

    fn path_line(&self, harness: &Harness, role: Role, outcome: &Outcome) -> PathLine {
        let terms = self.world.terms;
        let paths: Vec<_> = outcome
            .paths
            .iter()
            .filter(|path| outcome.paths.len() == 1 || self.may_hold(path.condition))
            .collect();
        let condition = terms.display(
            terms.any(paths.iter().map(|path| path.distinction)),
            LONGEST_TERM,
        );
        let mut phrases: Vec<_> = paths
            .iter()
            .filter_map(|path| stop_phrase(&path.end))
            .collect();
        phrases.dedup();
        let phrase = match self.result_text(harness, role, outcome) {
            Some(value) => format!("returns {value}"),
            None if outcome.kind == Kind::Returns => "returns".into(),
            None => phrases.join(", or "),
        };
        PathLine {
            condition,
            outcome: phrase,
            merged: paths.len() > 1 || paths.iter().any(|path| path.is_merged),
        }
    }

    fn result_text(&self, harness: &Harness, role: Role, outcome: &Outcome) -> Option<String> {
        let (world, ty) = (&self.world, &self.binding.result_types[role]);
        let End::Returned(memory) = &outcome.paths[0].end else {
            return None;
        };
        let Some(scalar) = Scalar::of(ty, None) else {
            return (!is_empty(ty)).then(|| format!("a `{}`", ty.name));
        };
        let bits = Place::start(world, &self.object(memory, harness.results[role]))
            .number(world, scalar.width);
        Some(match world.terms.as_constant(bits) {
            Some(constant) => scalar.show(world.terms, constant),
            None => world.terms.display_as(bits, scalar.reading(), LONGEST_TERM),
        })
    }

    fn pairing_result(
        &self,
        harness: &Harness,
        pair: Both<&Outcome>,
        failed: Option<&Question>,
        verdict: &mut Option<&Verdict>,
    ) -> PairingResult {
        let words = |role: Role| {
            self.result_text(harness, role, pair[role])
                .or_else(|| stop_phrase(&pair[role].paths[0].end))
                .unwrap_or("returns".into())
        };
        let Some(question) = failed else {
            return match (pair.reference.kind, pair.candidate.kind) {
                _ if !self.may_hold(
                    self.world
                        .terms
                        .and(pair.reference.condition, pair.candidate.condition),
                ) =>
                {
                    PairingResult::Vacuous
                }
                (Kind::Returns, Kind::Returns)
                    if is_empty(&self.binding.result_types.candidate) =>
                {
                    PairingResult::Agree("the same memory".into())
                }
                (Kind::Returns, Kind::Returns) => PairingResult::Agree(format!(
                    "{} == {}",
                    words(Role::Reference),
                    words(Role::Candidate)
                )),
                (Kind::Undefined, _) if self.options.excludes_undefined() => {
                    PairingResult::Agree("left out by `c_ub`".into())
                }
                _ => PairingResult::Agree("neither returns".into()),
            };
        };
        match (&question.topic, question.model()) {
            (Topic::Difference | Topic::StrayWrite, Some(model)) => {
                // The first such pair is the one that was run and reported.
                if let Some(Verdict::NotEquivalent(found)) = verdict.take() {
                    return PairingResult::Differ(format!(
                        "({}): {} vs {}",
                        listed(&found.inputs),
                        found.reference.value,
                        found.candidate.value
                    ));
                }
                let models =
                    self.realistic_models(harness, harness.certain, &question.assertions, model);
                let renderer = Renderer {
                    context: self,
                    harness,
                    model: models.first().unwrap_or(model),
                };
                let value = |role: Role| match pair[role].memory() {
                    Some(memory) => renderer.object(
                        memory,
                        harness.results[role],
                        &self.binding.result_types[role],
                        false,
                    ),
                    None => words(role),
                };
                PairingResult::Differ(format!(
                    "({}): {} vs {}",
                    listed(&self.inputs(&renderer)),
                    value(Role::Reference),
                    value(Role::Candidate)
                ))
            }
            (Topic::Doubt(why), _) => PairingResult::Undecided(why.clone()),
            (Topic::Extent, Some(_)) => PairingResult::Undecided(format!(
                "{} leaves its memory",
                self.title(Role::Reference)
            )),
            (Topic::Open(role), _) => {
                PairingResult::Undecided(format!("{} {}", self.title(*role), words(*role)))
            }
            _ => PairingResult::Undecided("the solver ran out of time".into()),
        }
    }
}
