//! Running both sides natively on an input of which nothing is expected.

use keq_claim::inputs::Harness;
use keq_claim::{Both, Context, Role};
use keq_explore::Calls;
use keq_ir::{Ending, Execution, Stop};
use keq_terms::Model;

use crate::witness::runs::Runs;
use crate::witness::{Renderer, Suspect, Trial, confirm, trial};
use crate::{Replay, Verdict};

/// An input that takes more steps than this is passed over.
const STEPS: u64 = 200_000;

/// What came of it.
pub enum NativeTrial {
    /// A counterexample, or why the runs do not bear out the interpreter's.
    Differ(Box<Verdict>),
    /// Both ran, and did the same.
    Agree,
    /// A run would take long, be undefined, or call what is not there.
    Unjudged,
}

/// The interpreter goes first, to tell whether a native run means anything. Where it meets
/// something unsupported, only runs in which both sides return are judged.
pub fn native_trial(
    context: &Context,
    harness: &Harness,
    model: Model,
    native: &mut dyn Replay,
) -> NativeTrial {
    let suspect = match trial(context, harness, model.clone(), STEPS) {
        Trial::Differ(suspect) => *suspect,
        Trial::OneUnfinished => return NativeTrial::Unjudged,
        Trial::Nothing(_) | Trial::Unjudged => {
            match run_natively(context, harness, model, native) {
                Some(Some(suspect)) => suspect,
                Some(None) => return NativeTrial::Agree,
                None => return NativeTrial::Unjudged,
            }
        }
    };
    NativeTrial::Differ(Box::new(
        match confirm(context, harness, &suspect, native) {
            Ok(counterexample) => Verdict::NotEquivalent(Box::new(counterexample)),
            Err(refusal) => refusal.into(),
        },
    ))
}

/// The difference that the runs show, if they could be made.
fn run_natively(
    context: &Context,
    harness: &Harness,
    model: Model,
    native: &mut dyn Replay,
) -> Option<Option<Suspect>> {
    let renderer = Renderer {
        context,
        harness,
        model: &model,
    };
    let runs = Runs::new(&renderer, Both::twice(&Calls::default()))?;
    let interpreted = runs.interpret(STEPS);
    let is_lost = |it: &Execution| matches!(it.ending, Ending::Stopped(Stop::Unsupported(_), _));
    let is_blind = Role::BOTH.iter().any(|&role| is_lost(&interpreted[role]));
    let may_run = match is_blind {
        // What is not modelled may be a use of memory that a run is not given.
        true => {
            harness
                .regions
                .iter()
                .all(|it| it.guess.is_none() && it.owned.is_none())
                && all(&interpreted, |it| {
                    is_lost(it) || it.ending == Ending::Returned
                })
        }
        false => runs.are_defined(&interpreted),
    };
    if !may_run || !all(&interpreted, |it| it.calls.is_empty()) {
        return None;
    }

    let executions = Both::try_from_fn(|role| runs.replay(role, native, None)).ok()?;

    if is_blind
        && !all(&executions, |it| {
            it.ending == Ending::Returned && it.calls.is_empty()
        })
    {
        return None;
    }
    let seen = runs.observe(executions, None);
    let seen = seen.filter(|seen| seen.mismatch.as_ref().is_none_or(|found| !found.is_stray));
    Some(seen.map(|seen| Suspect {
        model: model.clone(),
        paths: seen.paths,
        reason: seen.reason,
        mismatch: seen.mismatch,
    }))
}

fn all(executions: &Both<Execution>, test: impl Fn(&Execution) -> bool) -> bool {
    test(&executions.reference) && test(&executions.candidate)
}
