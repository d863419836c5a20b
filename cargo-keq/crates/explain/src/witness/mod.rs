//! From a model to a counterexample that has been seen to happen.
//!
//! A model only suggests an input. Both sides are run on it, natively where that can show the
//! difference and in the interpreter otherwise, and the report is made from those runs.

mod borrowed;
mod callbacks;
mod describe;
mod example;
mod heap;
mod image;
mod linked;
mod locate;
mod models;
mod native;
mod notes;
mod options;
mod outputs;
mod render;
mod runs;
mod script;
mod view;

use keq_budget::{Work, measure};
use keq_claim::compare::{Mismatch, Shown};
use keq_claim::inputs::Harness;
use keq_claim::run::Kind;
use keq_claim::{Both, Cause, Checked, Context, Reason, Role, obstacle};
use keq_explore::{Calls, End, Path};
use keq_ir::{Ending, Stop, interpret};
use keq_terms::Model;

use crate::witness::describe::describe;
use crate::witness::locate::with_lines;
use crate::witness::runs::{Observation, Runs};
use crate::{Counterexample, Replay};

pub use describe::{listed, shown_inputs};
pub use heap::{Heap, confirm_on_heap};
pub use image::{Entries, LARGEST_OBJECT};
pub use models::{realistic_models, suspects};
pub use native::{NativeTrial, native_trial};
pub(crate) use notes::input_text;
pub use notes::{note_on_run, note_shared_failures};
pub use render::Renderer;

/// The interpreter gives up on a run after this many steps.
pub const INTERPRETER_STEPS: u64 = 50_000_000;
/// A run that was proven endless is only watched for this many.
const ENDLESS_STEPS: u64 = 1_000_000;

/// An input that is expected to tell the sides apart.
pub struct Suspect {
    /// The input.
    pub model: Model,
    /// The path that each side is expected to take.
    pub paths: Both<Path>,
    pub(crate) reason: Reason,
    pub(crate) mismatch: Option<Mismatch>,
}

/// What came of interpreting both sides on one input.
pub enum Trial {
    /// They differ on it.
    Differ(Box<Suspect>),
    /// They agree, or neither ended in time, after this work on each side.
    Nothing(Both<Work>),
    /// Only one side ended in time.
    OneUnfinished,
    /// A side calls a function of which the interpreter knows nothing.
    Unjudged,
}

/// Interprets both sides on the model's input, for at most so many steps each.
pub fn trial(context: &Context, harness: &Harness, model: Model, steps: u64) -> Trial {
    let renderer = Renderer {
        context,
        harness,
        model: &model,
    };
    let Some(runs) = Runs::new(&renderer, Both::twice(&Calls::default())) else {
        return Trial::Nothing(Both::twice(Work::ZERO));
    };
    let measured = Both::from_fn(|role| measure(|| runs.interpret_side(role, steps)));
    let (work, executions) = (measured.as_ref().map(|it| it.1), measured.map(|it| it.0));
    let is_unjudged = |role: Role| {
        !executions[role].calls.is_empty()
            || matches!(
                executions[role].ending,
                Ending::Stopped(Stop::Unsupported(_), _)
            )
    };
    match Role::BOTH.map(|role| executions[role].ending == Ending::Unfinished) {
        [true, true] => Trial::Nothing(work),
        _ if Role::BOTH.into_iter().any(is_unjudged) => Trial::Unjudged,
        [true, _] | [_, true] => Trial::OneUnfinished,
        _ => match runs.observe(executions, None) {
            // Whether a write to an unbound global is a difference is for the explorer to say.
            Some(seen) if seen.mismatch.as_ref().is_none_or(|found| !found.is_stray) => {
                Trial::Differ(Box::new(Suspect {
                    model,
                    paths: seen.paths,
                    reason: seen.reason,
                    mismatch: seen.mismatch,
                }))
            }
            _ => Trial::Nothing(work),
        },
    }
}

/// The counterexample, if the sides really differ on the suspect.
pub fn confirm(
    context: &Context,
    harness: &Harness,
    suspect: &Suspect,
    native: &mut dyn Replay,
) -> Checked<Counterexample> {
    let renderer = &Renderer {
        context,
        harness,
        model: &suspect.model,
    };
    let Some(runs) = Runs::new(renderer, suspect.paths.as_ref().map(|path| &path.calls)) else {
        let headline = format!(
            "the sides seem to differ, but only on inputs of more than {LARGEST_OBJECT} bytes, which are not run"
        );
        let help = format!(
            "look for a length or an index that is narrowed, or bound the lengths with {requires}",
            requires = context.words().requires
        );
        return Err(obstacle(Cause::Unsupported, headline, help));
    };
    let mut calls = (Role::BOTH.iter()).flat_map(|&role| suspect.paths[role].calls.iter());
    if let Some(call) = calls.find(|call| !native.may_answer_for(&call.name)) {
        let headline = format!(
            "the sides agree only if `{}`, a function of the C library without a model, has properties that keq does not know",
            call.name
        );
        let help = "make both sides call it with the same arguments";
        return Err(obstacle(Cause::Unsupported, headline, help));
    }
    let optimised = context.world.reliances().optimised;
    for role in (Role::BOTH.into_iter()).filter(|role| optimised.contains(&role.program())) {
        native.optimise(role);
    }
    if !renderer.is_real_input(native) {
        return Err(unconfirmed(context, renderer, suspect, None));
    }
    let describe = |seen: &Observation, replayed| {
        let found = describe(context, &runs.renderer(), suspect, seen, replayed);
        with_lines(context, &runs, found)
    };
    let fault = |role: Role| match suspect.paths[role].end {
        End::Stopped(Stop::Undefined(fault)) => Some(fault),
        _ => None,
    };
    let is_endless = suspect.reason == Reason::Termination;
    let natively =
        (!is_endless).then(|| Both::try_from_fn(|role| runs.replay(role, native, fault(role))));
    let (shown, failure) = match natively.transpose() {
        Ok(executions) => (
            executions.and_then(|both| runs.observe(both, Some(suspect))),
            None,
        ),
        Err(why) => (None, Some(why)),
    };
    if let Some(seen) = shown.as_ref().filter(|seen| seen.reason == suspect.reason) {
        return Ok(describe(seen, true));
    }
    let executions = Both::from_fn(|role| {
        let steps = match suspect.paths[role].end {
            End::Diverges => ENDLESS_STEPS,
            _ => INTERPRETER_STEPS,
        };
        let program = context.world.program(role.program());
        runs.simulate(role, |image| interpret(program, image, steps))
    });
    let interpreted = runs.observe(executions, Some(suspect));
    let both_return =
        suspect.paths.as_ref().map(|path| Kind::of(&path.end)) == Both::twice(Kind::Returns);
    match (interpreted, shown) {
        (Some(seen), _) if is_endless || failure.is_some() || is_beyond_native_runs(&seen) => {
            let mut counterexample = describe(&seen, false);
            let note = failure.map(|why| format!("the input could not be run natively: {why}"));
            counterexample.help.extend(note);
            Ok(counterexample)
        }
        (_, Some(seen)) if both_return => Ok(describe(&seen, true)),
        _ => Err(unconfirmed(context, renderer, suspect, failure)),
    }
}

/// The counterexample that a question's model leads to, or why it leads to none.
pub fn refute(
    context: &Context,
    harness: &Harness,
    outcomes: &Both<Vec<keq_claim::run::Outcome>>,
    question: &keq_claim::pairing::Question,
    native: &mut dyn Replay,
) -> Checked<Counterexample> {
    let mut failure = obstacle(
        Cause::Unsupported,
        "the sides may differ, but no input was found that meets every precondition",
        format!(
            "bound the lengths with {requires}, before any other condition on the same input",
            requires = context.words().requires
        ),
    );
    for suspect in suspects(context, harness, outcomes, question) {
        match confirm(context, harness, &suspect, native) {
            Ok(counterexample) => return Ok(counterexample),
            Err(refusal) => failure = refusal,
        }
    }
    Err(failure)
}

fn unconfirmed(
    context: &Context,
    renderer: &Renderer,
    suspect: &Suspect,
    native_failure: Option<String>,
) -> keq_claim::Refusal {
    let input = listed(&shown_inputs(context, renderer));
    let unshared = Vec::from_iter(context.world.reliances().unshared);
    if !unshared.is_empty() {
        let headline = format!("the sides may differ, because {}", unshared.join(", and "));
        let help = format!(
            "write the operation alike on both sides without that call, or leave such inputs out with {requires}",
            requires = context.words().requires
        );
        return obstacle(Cause::Unsupported, headline, help);
    }
    let unknown: Vec<_> = context
        .world
        .reliances()
        .uninterpreted
        .into_iter()
        .collect();
    if !unknown.is_empty() {
        let headline = format!(
            "the sides agree only if `{}` has properties that keq does not know",
            unknown.join("`, `")
        );
        return obstacle(
            Cause::Unsupported,
            headline,
            "make both sides call it with the same arguments",
        );
    }
    if let Some(why) = native_failure {
        return obstacle(
            Cause::Unsupported,
            format!("a likely counterexample ({input}) could not be run"),
            &why,
        );
    }
    let mut grounds = Vec::from_iter(Role::BOTH.map(|role| suspect.paths[role].condition));
    grounds.extend(suspect.mismatch.iter().map(|found| found.when));
    if context.world.mentions_nan_bits(&grounds) {
        let headline =
            format!("the sides may differ on {input}, by the sign or payload of a computed NaN");
        let help = format!(
            "no language fixes those bits: test for NaN first, or leave it out with {requires}",
            requires = context.words().requires
        );
        return obstacle(Cause::Unsupported, headline, help);
    }
    let mut accesses = (Role::BOTH.iter()).flat_map(|&role| suspect.paths[role].calls.accesses());
    if let Some(access) = accesses.find(|it| it.written.is_none()) {
        let name = context.world.name(access.object);
        let headline = format!(
            "the sides may differ on {input}, if a device answers the volatile reads of `{name}`"
        );
        let help = format!(
            "make the same volatile accesses in the same order; for ordinary memory behind a parameter, say {}",
            context.options.spelling.disjoint("…")
        );
        return obstacle(Cause::Unsupported, headline, help);
    }
    if context.world.mentions_addresses(&grounds) {
        let headline = format!(
            "the sides seem to differ on {input}, but only at addresses that a run does not reproduce"
        );
        return obstacle(
            Cause::Unsupported,
            headline,
            "look for a result that depends on where memory lies",
        );
    }
    if Role::BOTH.iter().any(|&role| {
        suspect.paths[role]
            .calls
            .iter()
            .any(|call| !call.writes.is_empty())
    }) {
        let headline = format!(
            "the sides may differ on {input}, by what an external function does beside the memory that it is pointed to"
        );
        let help = "let both sides pass memory of the same extent, and keep it for as long";
        return obstacle(Cause::Unsupported, headline, help);
    }
    let headline = format!("keq expected the sides to differ on {input}, but they agree when run");
    obstacle(
        Cause::Unsupported,
        headline,
        "this is a bug in keq; please report it with both functions",
    )
}

/// Whether the difference is undefined behaviour, or lies in uninitialised bits.
fn is_beyond_native_runs(seen: &Observation) -> bool {
    let has_gaps =
        |shown: &Shown| matches!(shown, Shown::Scalar(_, value) if value.uninitialised.is_some());
    matches!(
        seen.reason,
        Reason::ReferenceUndefined | Reason::CandidateUndefined
    ) || (seen.mismatch.iter())
        .any(|found| Role::BOTH.iter().any(|&role| has_gaps(&found.values[role])))
}
