//! The path graphs and their pairing, in words, for `--graph`.

use keq_claim::bind::{Scalar, is_empty};
use keq_claim::inputs::Harness;
use keq_claim::pairing::{Question, Topic, stop_phrase};
use keq_claim::place::Place;
use keq_claim::run::{Kind, Outcome};
use keq_claim::{Both, Context, Role};
use keq_explore::End;
use keq_solver::{Answer, Effort};
use keq_terms::Term;

use crate::witness::{Renderer, listed, realistic_models, shown_inputs};
use crate::{Graphs, Pairing, PairingResult, PathLine, SideGraph, Verdict};

const LONGEST_TERM: usize = 100;

/// Those of a run whose questions have all been asked.
pub fn graphs(
    context: &Context,
    goal: &keq_kernel::Goal,
    run: &keq_kernel::Run,
    verdict: Option<&Verdict>,
) -> Graphs {
    let (case, harness, outcomes, questions) =
        (goal.case(), goal.harness(), run.outcomes(), run.questions());
    let taken = outcomes.as_ref().map(|own| {
        (0..own.len())
            .filter(|&index| may_hold(context, own[index].condition))
            .collect::<Vec<_>>()
    });
    let side = |role: Role| SideGraph {
        language: context.sides[role].language.clone(),
        name: context.sides[role].name.clone(),
        paths: taken[role]
            .iter()
            .map(|&index| path_line(context, harness, role, &outcomes[role][index]))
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
                result: pairing_result(context, harness, pair, failed, &mut verdict),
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

fn may_hold(context: &Context, condition: Term) -> bool {
    !matches!(
        context
            .world
            .solve(&[condition], Effort::Within(context.world.share(30))),
        Answer::Unsatisfiable
    )
}

fn path_line(context: &Context, harness: &Harness, role: Role, outcome: &Outcome) -> PathLine {
    let terms = context.world.terms;
    let paths: Vec<_> = outcome
        .paths
        .iter()
        .filter(|path| outcome.paths.len() == 1 || may_hold(context, path.condition))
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
    let phrase = match result_text(context, harness, role, outcome) {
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

fn result_text(
    context: &Context,
    harness: &Harness,
    role: Role,
    outcome: &Outcome,
) -> Option<String> {
    let (world, ty) = (&context.world, &context.binding.result_types[role]);
    let End::Returned(memory) = &outcome.paths[0].end else {
        return None;
    };
    let Some(scalar) = Scalar::of(ty, None) else {
        return (!is_empty(ty)).then(|| format!("a `{}`", ty.name));
    };
    let bits = Place::start(world, &context.object(memory, harness.results[role]))
        .number(world, scalar.width);
    Some(match world.terms.as_constant(bits) {
        Some(constant) => scalar.show(world.terms, constant),
        None => world.terms.display_as(bits, scalar.reading(), LONGEST_TERM),
    })
}

fn pairing_result(
    context: &Context,
    harness: &Harness,
    pair: Both<&Outcome>,
    failed: Option<&Question>,
    verdict: &mut Option<&Verdict>,
) -> PairingResult {
    let words = |role: Role| {
        result_text(context, harness, role, pair[role])
            .or_else(|| stop_phrase(&pair[role].paths[0].end))
            .unwrap_or("returns".into())
    };
    let Some(question) = failed else {
        return match (pair.reference.kind, pair.candidate.kind) {
            _ if !may_hold(
                context,
                context
                    .world
                    .terms
                    .and(pair.reference.condition, pair.candidate.condition),
            ) =>
            {
                PairingResult::Vacuous
            }
            (Kind::Returns, Kind::Returns) if is_empty(&context.binding.result_types.candidate) => {
                PairingResult::Agree("the same memory".into())
            }
            (Kind::Returns, Kind::Returns) => PairingResult::Agree(format!(
                "{} == {}",
                words(Role::Reference),
                words(Role::Candidate)
            )),
            (Kind::Undefined, _) if context.options.excludes_undefined() => {
                PairingResult::Agree(format!("left out by {c_ub}", c_ub = context.words().c_ub))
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
            let models = realistic_models(
                context,
                harness,
                harness.certain,
                &question.assertions,
                model,
            );
            let renderer = Renderer {
                context,
                harness,
                model: models.first().unwrap_or(model),
            };
            let value = |role: Role| match pair[role].memory() {
                Some(memory) => renderer.object(
                    memory,
                    harness.results[role],
                    &context.binding.result_types[role],
                    false,
                ),
                None => words(role),
            };
            PairingResult::Differ(format!(
                "({}): {} vs {}",
                listed(&shown_inputs(context, &renderer)),
                value(Role::Reference),
                value(Role::Candidate)
            ))
        }
        (Topic::Doubt(why), _) => PairingResult::Undecided(why.clone()),
        (Topic::Extent, Some(_)) => PairingResult::Undecided(format!(
            "{} leaves its memory",
            context.title(Role::Reference)
        )),
        (Topic::Open(role), _) => {
            PairingResult::Undecided(format!("{} {}", context.title(*role), words(*role)))
        }
        _ => PairingResult::Undecided("the solver ran out of time".into()),
    }
}
