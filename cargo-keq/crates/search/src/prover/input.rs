//! Induction never sees a whole run, so it does not show that the reference is ever defined.

use keq_claim::Checked;
use keq_explore::Limits;
use keq_kernel::Goal;
use keq_solver::Answer;

use crate::schedule::{SHALLOW, WORD_DEEP};

/// One run that shows that some input exists may take this many iterations.
const LONGEST_WITNESS: u32 = 1 << 20;

/// Looks among short inputs. Says whether there may be one, if none is found.
pub(super) fn look_for_input(goal: &Goal) -> Checked<bool> {
    let (context, harness) = (goal.context(), goal.harness());
    if goal.has_input() {
        return Ok(false);
    }
    // A `requires` that loops is certain only of the inputs that it was unrolled for.
    let known = match context.world.decide(&[harness.certain]) {
        Answer::Unsatisfiable if harness.certain == harness.assumed => return Ok(false),
        Answer::Unsatisfiable => harness.assumed,
        _ => harness.certain,
    };
    let models = match context.world.decide(&[known]) {
        Answer::Satisfiable(model) => {
            keq_explain::witness::realistic_models(context, harness, known, &[], &model)
        }
        _ => Vec::new(),
    };
    if let Some(model) = models.first() {
        let lengths = harness.open_lengths(&context.world);
        let values = lengths.map(|it| model.value(context.world.terms, it.term) as u64);
        let short = goal.with_lengths(&Vec::from_iter(values))?;
        for depth in [SHALLOW, WORD_DEEP, LONGEST_WITNESS] {
            if short.find_input(&Limits::unrolling(LONGEST_WITNESS, depth))? == Some(true) {
                break;
            }
        }
    }
    Ok(true)
}
