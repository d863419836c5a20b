//! Notes on the inputs on which the reference is undefined, and the sides agree all the same.

use keq_explore::{Calls, Path, Recovery};
use keq_terms::{Answer, Effort, Model};

use crate::attempt::taken;
use crate::both::Both;
use crate::context::Context;
use crate::inputs::Harness;
use crate::pairing::{Question, Topic};
use crate::run::Outcome;
use crate::witness::runs::Runs;
use crate::witness::{Renderer, listed, stop_phrase};
use crate::{Note, Role};

impl Context<'_> {
    /// Adds a note for each such question that has a model, at a place that has none yet.
    pub fn note_shared_failures(
        &self,
        harness: &Harness,
        outcomes: &Both<Vec<Outcome>>,
        questions: &[Question],
        effort: Effort,
        notes: &mut Vec<Note>,
    ) {
        self.note_recovery(harness, &outcomes.reference, notes);
        for question in questions.iter().filter(|one| one.topic == Topic::BothFail) {
            let Answer::Satisfiable(model) = self.world.solve(&question.assertions, effort) else {
                continue;
            };
            let paths = |model: &Model| {
                Both::from_fn(|role| taken(self, &outcomes[role][question.paths[role]], model))
            };
            if notes
                .iter()
                .all(|note| note.span != paths(&model).reference.span)
            {
                let models =
                    self.realistic_models(harness, harness.certain, &question.assertions, &model);
                notes.extend(
                    models
                        .first()
                        .map(|model| self.note(harness, model, paths(model))),
                );
            }
        }
    }

    /// Adds a note on one more place at which the reference recovers, if one is quickly found.
    fn note_recovery(&self, harness: &Harness, reference: &[Outcome], notes: &mut Vec<Note>) {
        let terms = self.world.terms;
        let all = reference
            .iter()
            .take(1)
            .flat_map(|it| it.paths[0].recoveries.iter());
        let unnoted =
            Vec::from_iter(all.filter(|it| notes.iter().all(|note| note.span != it.span)));
        let is_reached = terms.any(unnoted.iter().map(|it| it.condition));
        let Answer::Satisfiable(model) = self.world.solve(&[is_reached], Effort::Brief) else {
            return;
        };
        let models = self.realistic_models(harness, harness.certain, &[is_reached], &model);
        notes.extend(models.first().and_then(|model| {
            let first = (unnoted.iter()).find(|it| model.value(terms, it.condition) == 1)?;
            Some(self.recovery_note(harness, model, first))
        }));
    }

    fn recovery_note(&self, harness: &Harness, model: &Model, recovery: &Recovery) -> Note {
        let (input, side) = (self.input(harness, model), self.title(Role::Reference));
        Note {
            text: format!(
                "for {input}, {side} is undefined: {}; it is taken to go on with what the processor gives",
                recovery.fault
            ),
            span: recovery.span.clone(),
        }
    }

    /// `x = 1, y = 2`.
    pub fn input(&self, harness: &Harness, model: &Model) -> String {
        listed(&self.inputs(&Renderer {
            context: self,
            harness,
            model,
        }))
    }

    /// A note, if the model's input calls for one within so many steps of the interpreter.
    pub fn note_on_run(&self, harness: &Harness, model: &Model, steps: u64) -> Option<Note> {
        let renderer = Renderer {
            context: self,
            harness,
            model,
        };
        let runs = Runs::new(&renderer, Both::twice(&Calls::default()))?;
        let paths = runs.shared_failure(runs.interpret(steps))?;
        Some(match paths.reference.recoveries.first() {
            Some(recovery) => self.recovery_note(harness, model, recovery),
            None => self.note(harness, model, paths.as_ref()),
        })
    }

    fn note(&self, harness: &Harness, model: &Model, paths: Both<&Path>) -> Note {
        let input = self.input(harness, model);
        let [reference, candidate] = Role::BOTH.map(|role| {
            let how = stop_phrase(&paths[role].end).unwrap_or_default();
            format!("{} {how}", self.title(role))
        });
        Note {
            text: format!("for {input}, {reference}; {candidate}, which counts as agreeing"),
            span: paths.reference.span.clone(),
        }
    }
}
