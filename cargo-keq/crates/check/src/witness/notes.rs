//! Notes on the inputs on which both sides fail, which counts as agreeing.

use keq_explore::{Calls, Path};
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

    /// A note, if both sides fail on the model's input within so many steps of the interpreter.
    pub fn note_on_run(&self, harness: &Harness, model: &Model, steps: u64) -> Option<Note> {
        let renderer = Renderer {
            context: self,
            harness,
            model,
        };
        let runs = Runs::new(&renderer, Both::twice(&Calls::default()))?;
        let paths = runs.shared_failure(runs.interpret(steps))?;
        Some(self.note(harness, model, paths.as_ref()))
    }

    fn note(&self, harness: &Harness, model: &Model, paths: Both<&Path>) -> Note {
        let input = listed(&self.inputs(&Renderer {
            context: self,
            harness,
            model,
        }));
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
