//! Where in the source a counterexample goes, and which comparison may be at fault.
//!
//! This explains a verdict that is already made, and can change none.

use keq_claim::{Both, Context, Role};
use keq_ir::{CloseCall, Ending, Execution, Span, Trail, follow};

use crate::Counterexample;
use crate::witness::runs::Runs;

/// A longer run is followed only so far.
const FOLLOWED_STEPS: u64 = 200_000;
/// The steps that all the runs with an overturned comparison may take together.
const EXPERIMENT_STEPS: u64 = 400_000;
const MOST_EXPERIMENTS: usize = 24;
/// More than so many suspects point nowhere.
const MOST_SUSPECTS: usize = 3;

/// Adds the lines that each side runs, and the comparisons that may be at fault.
pub fn with_lines(context: &Context, runs: &Runs, mut found: Counterexample) -> Counterexample {
    let [(reference, first), (_, second)] = Role::BOTH.map(|role| {
        let program = context.world.program(role.program());
        follow(program, runs.image(role), FOLLOWED_STEPS, None)
    });
    found.off_by_one = off_by_one(context, runs, &reference, &second);
    found.reference.lines = first.lines;
    found.candidate.lines = second.lines;
    found
}

/// The candidate's comparisons with which, were each alone off by one, both sides would return
/// and agree.
fn off_by_one(context: &Context, runs: &Runs, reference: &Execution, trail: &Trail) -> Vec<Span> {
    // The replies to external calls are only those that the real run asks for.
    let is_plain = |run: &Execution| run.ending == Ending::Returned && run.calls.is_empty();
    if !is_plain(reference) {
        return Vec::new();
    }
    let program = context.world.program(Role::Candidate.program());
    let image = runs.image(Role::Candidate);
    // One more turn of a loop must fit, but not a loop that the experiment has made endless.
    let steps = trail.steps * 2 + 10_000;
    let mends = |call: &&CloseCall| {
        let (candidate, _) = follow(program, image, steps, Some(call));
        is_plain(&candidate)
            && (runs.observe(Both::new(reference.clone(), candidate), None)).is_none()
    };
    let affordable = MOST_EXPERIMENTS.min((EXPERIMENT_STEPS / steps) as usize);
    let mut suspects = Vec::<Span>::new();
    for CloseCall { span, .. } in trail.close_calls.iter().take(affordable).filter(mends) {
        if !(suspects.iter()).any(|known| (&known.file, known.line) == (&span.file, span.line)) {
            suspects.push(span.clone());
        }
    }
    if suspects.len() > MOST_SUSPECTS {
        suspects.clear();
    }
    suspects
}
