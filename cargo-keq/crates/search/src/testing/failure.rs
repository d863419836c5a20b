//! Looks for an input on which both sides fail, after a proof that never saw a whole run.

use keq_budget::{Budget, Work};
use keq_claim::Context;
use keq_explain::Note;
use keq_explain::witness::{note_on_run, note_shared_failures};
use keq_explore::Limits;
use keq_kernel::Goal;
use keq_solver::{Answer, Effort};

use crate::schedule::SHALLOW;
use crate::testing::plan::constant_case;
use crate::testing::words::Constants;
use crate::testing::{QUICK_COSTS, recipe, steps_for};

/// For each of the two ways to look. The verdict does not depend on them.
const WORK: Work = Work::milliseconds(100);

/// Notes on such inputs: from the short paths, or else from one run.
pub fn find_shared_failures(context: &Context, goal: &Goal) -> Vec<Note> {
    let world = &context.world;
    let mut notes = world
        .within(Budget::new(WORK), || on_short_paths(context, goal))
        .unwrap_or_default();
    if notes.is_empty() {
        notes.extend(world.within(Budget::new(WORK), || on_some_run(context, goal)));
    }
    notes
}

fn on_short_paths(context: &Context, goal: &Goal) -> Option<Vec<Note>> {
    let harness = Some(goal.harness()).filter(|it| !it.is_partial)?;
    let limits = Limits::unrolling(context.options.unwind, SHALLOW);
    let (outcomes, mut notes) = (context.both_outcomes(harness, &limits).ok()?, Vec::new());
    let questions = context.questions(harness, &outcomes);
    note_shared_failures(
        context,
        harness,
        &outcomes,
        &questions,
        Effort::Brief,
        &mut notes,
    );
    Some(notes)
}

fn on_some_run(context: &Context, goal: &Goal) -> Option<Note> {
    let (world, case, whole) = (&context.world, goal.case(), goal.harness());
    let has_sequences = whole.open_lengths(world).next().is_some();
    let mut trials = recipe::schedule(&Constants::of(world), &[], has_sequences, &QUICK_COSTS);
    if !has_sequences {
        // A sum of small numbers overflows late, but a run that long costs no memory.
        trials.splice(..0, recipe::counts());
    }
    trials
        .iter()
        .take_while(|_| !world.is_spent())
        .find_map(|(size, recipe)| {
            let harness = context
                .harness(&constant_case(context, case, whole, *size, recipe)?)
                .ok()?;
            match world.solve(&[harness.certain], Effort::Brief) {
                Answer::Satisfiable(model) => {
                    note_on_run(context, &harness, &model, steps_for(*size))
                }
                _ => None,
            }
        })
}
