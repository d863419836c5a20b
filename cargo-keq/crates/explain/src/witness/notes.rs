//! Notes on the inputs on which the reference is undefined, and the sides agree all the same.

use keq_claim::inputs::Harness;
use keq_claim::pairing::{Question, Topic, stop_phrase};
use keq_claim::run::Outcome;
use keq_claim::{Both, Context, Role};
use keq_explore::{Calls, Path, Recovery};
use keq_solver::{Answer, Effort};
use keq_terms::Model;

use crate::Note;
use crate::witness::describe::shown_inputs;
use crate::witness::models::realistic_models;
use crate::witness::runs::Runs;
use crate::witness::{Renderer, listed};

/// Adds a note for each such question that has a model, at a place that has none yet.
pub fn note_shared_failures(
    context: &Context,
    harness: &Harness,
    outcomes: &Both<Vec<Outcome>>,
    questions: &[Question],
    effort: Effort,
    notes: &mut Vec<Note>,
) {
    note_recovery(context, harness, &outcomes.reference, notes);
    for question in questions.iter().filter(|one| one.topic == Topic::BothFail) {
        let Answer::Satisfiable(model) = context.world.solve(&question.assertions, effort) else {
            continue;
        };
        let paths = |model: &Model| {
            Both::from_fn(|role| {
                outcomes[role][question.paths[role]].taken(context.world.terms, model)
            })
        };
        if notes
            .iter()
            .all(|note| note.span != paths(&model).reference.span)
        {
            let models = realistic_models(
                context,
                harness,
                harness.certain,
                &question.assertions,
                &model,
            );
            notes.extend(
                models
                    .first()
                    .map(|model| note(context, harness, model, paths(model))),
            );
        }
    }
}

/// Adds a note on one more place at which the reference recovers, if one is quickly found.
fn note_recovery(
    context: &Context,
    harness: &Harness,
    reference: &[Outcome],
    notes: &mut Vec<Note>,
) {
    let terms = context.world.terms;
    let all = reference
        .iter()
        .take(1)
        .flat_map(|it| it.paths[0].recoveries.iter());
    let unnoted = Vec::from_iter(all.filter(|it| notes.iter().all(|note| note.span != it.span)));
    let is_reached = terms.any(unnoted.iter().map(|it| it.condition));
    let Answer::Satisfiable(model) = context.world.solve(&[is_reached], Effort::Brief) else {
        return;
    };
    let models = realistic_models(context, harness, harness.certain, &[is_reached], &model);
    notes.extend(models.first().and_then(|model| {
        let first = (unnoted.iter()).find(|it| model.value(terms, it.condition) == 1)?;
        Some(recovery_note(context, harness, model, first))
    }));
}

fn recovery_note(context: &Context, harness: &Harness, model: &Model, recovery: &Recovery) -> Note {
    let (input, side) = (
        input_text(context, harness, model),
        context.title(Role::Reference),
    );
    Note {
        text: format!(
            "for {input}, {side} is undefined: {}; it is taken to go on with what the processor gives",
            recovery.fault
        ),
        span: recovery.span.clone(),
    }
}

/// `x = 1, y = 2`.
pub(crate) fn input_text(context: &Context, harness: &Harness, model: &Model) -> String {
    listed(&shown_inputs(
        context,
        &Renderer {
            context,
            harness,
            model,
        },
    ))
}

/// A note, if the model's input calls for one within so many steps of the interpreter.
pub fn note_on_run(
    context: &Context,
    harness: &Harness,
    model: &Model,
    steps: u64,
) -> Option<Note> {
    let renderer = Renderer {
        context,
        harness,
        model,
    };
    let runs = Runs::new(&renderer, Both::twice(&Calls::default()))?;
    let paths = runs.shared_failure(runs.interpret(steps))?;
    Some(match paths.reference.recoveries.first() {
        Some(recovery) => recovery_note(context, harness, model, recovery),
        None => note(context, harness, model, paths.as_ref()),
    })
}

fn note(context: &Context, harness: &Harness, model: &Model, paths: Both<&Path>) -> Note {
    let input = input_text(context, harness, model);
    let [reference, candidate] = Role::BOTH.map(|role| {
        let how = stop_phrase(&paths[role].end).unwrap_or_default();
        format!("{} {how}", context.title(role))
    });
    Note {
        text: format!("for {input}, {reference}; {candidate}, which counts as agreeing"),
        span: paths.reference.span.clone(),
    }
}
