//! Looks for an input on which both sides fail, after a proof that never saw a whole run.

use keq_budget::{Budget, Work};
use keq_explore::Limits;
use keq_terms::{Answer, Effort};

use super::{QUICK_COSTS, recipe, steps_for};
use crate::Note;
use crate::both::Both;
use crate::context::Context;
use crate::strategy::SHALLOW;

/// For each of the two ways to look. The verdict does not depend on them.
const WORK: Work = Work::milliseconds(100);

impl Context<'_> {
    /// Notes on such inputs: from the short paths, or else from one run.
    pub fn find_shared_failures(&self) -> Vec<Note> {
        let world = &self.world;
        let mut notes = world
            .within(Budget::new(WORK), || self.on_short_paths())
            .unwrap_or_default();
        if notes.is_empty() {
            notes.extend(world.within(Budget::new(WORK), || self.on_some_run()));
        }
        notes
    }

    fn on_short_paths(&self) -> Option<Vec<Note>> {
        let (_, harness) = self
            .whole_case()
            .ok()
            .filter(|(_, harness)| !harness.is_partial)?;
        let limits = Limits::unrolling(self.options.unwind, SHALLOW);
        let explore = |role| self.outcomes(&harness, role, self.start(&harness, role)?, &limits);
        let (outcomes, mut notes) = (Both::try_from_fn(explore).ok()?, Vec::new());
        let questions = self.questions(&harness, &outcomes);
        self.note_shared_failures(&harness, &outcomes, &questions, Effort::Brief, &mut notes);
        Some(notes)
    }

    fn on_some_run(&self) -> Option<Note> {
        let (world, (case, whole)) = (&self.world, self.whole_case().ok()?);
        let has_sequences = whole.open_lengths(world).next().is_some();
        let mut trials =
            recipe::schedule(&recipe::harvest(world), &[], has_sequences, &QUICK_COSTS);
        if !has_sequences {
            // A sum of small numbers overflows late, but a run that long costs no memory.
            trials.splice(..0, recipe::counts());
        }
        trials
            .iter()
            .take_while(|_| !world.is_spent())
            .find_map(|(size, recipe)| {
                let harness = self
                    .harness(&self.constant_case(&case, &whole, *size, recipe)?)
                    .ok()?;
                match world.solve(&[harness.certain], Effort::Brief) {
                    Answer::Satisfiable(model) => {
                        self.note_on_run(&harness, &model, steps_for(*size))
                    }
                    _ => None,
                }
            })
    }
}
