//! Counterexamples on a shared memory: a few blocks, which both sides are run on.

mod blocks;
mod drawing;

use keq_claim::inputs::Harness;
use keq_claim::{Both, Context, Reason, Role};
use keq_explore::shared::Log;
use keq_explore::{Calls, End, Path};
use keq_ir::{Ending, Execution, Side, Stop, follow};
use keq_terms::Model;

use self::blocks::{Blocks, Change, Left};
use self::drawing::Drawing;
pub(crate) use self::drawing::address;
use super::describe::describe;
use super::runs::{Observation, Runs};
use super::{INTERPRETER_STEPS, Renderer, Suspect};
use crate::{Counterexample, Difference, Replay};

/// What says which memory a model has.
pub struct Heap<'h> {
    /// What the sides may do with it.
    pub logs: Both<&'h Log>,
    /// It has only what the reference touches.
    pub is_tight: bool,
    /// The candidate, with the types of its pointers.
    pub declared: &'h Side,
}

/// The counterexample, if the sides really differ on the model, whose paths these are.
pub fn confirm_on_heap(
    context: &Context,
    harness: &Harness,
    (model, paths): (Model, Both<Path>),
    heap: &Heap,
    native: &mut dyn Replay,
) -> Option<Counterexample> {
    let binding = &context.binding;
    if binding.result.owns() || binding.arguments.iter().any(|it| it.link.owns()) {
        return None;
    }
    let renderer = Renderer {
        context,
        harness,
        model: &model,
    };
    let (runs, blocks) = (
        Runs::new(&renderer, Both::twice(&Calls::default()))?,
        Blocks::new(&renderer, heap)?,
    );
    let images = Both::from_fn(|role| blocks.beside(role, runs.image(role)));
    let observe = |executions: Both<Execution>, gaps: Option<&Both<Left>>| {
        let left = Both::from_fn(|role| {
            blocks.left(
                role,
                &images[role],
                &executions[role],
                gaps.map(|it| &it[role]),
            )
        });
        let own = left.as_ref().map(|it| it.own.clone());
        let both_return = own.as_ref().map(|it| it.ending == Ending::Returned) == Both::twice(true);
        let change = Change::between(left.as_ref()).filter(|_| both_return);
        let seen = runs
            .observe(own.clone(), None)
            .filter(|it| it.mismatch.as_ref().is_none_or(|it| !it.is_stray));
        let seen = seen.map(|it| (it, None)).or_else(|| {
            let paths = paths.clone();
            Some((
                Observation {
                    reason: Reason::Memory,
                    mismatch: None,
                    paths,
                    executions: own,
                },
                Some(change?),
            ))
        });
        (seen, left)
    };
    let followed = Both::from_fn(|role| {
        follow(
            context.world.program(role.program()),
            &images[role].image,
            INTERPRETER_STEPS / 10,
            None,
        )
    });
    let mut executions = followed.as_ref().map(|it| it.0.clone());
    // The interpreter cannot say what a wild pointer leads to, but a real run can.
    if let (Ending::Stopped(Stop::Unsupported(_), _), Ending::Returned) =
        (&executions.candidate.ending, &executions.reference.ending)
    {
        executions.candidate = native
            .run(Role::Candidate, &images.candidate.image, None)
            .ok()?;
        matches!(executions.candidate.ending, Ending::Stopped(..)).then_some(())?;
    }
    let has_crashed = executions.candidate.ending != followed.candidate.0.ending;
    let (seen, left) = observe(executions, None);
    let (seen, change) = seen?;
    let is_unlike = !(left.reference.vague.is_subset(&left.candidate.vague)
        || left.candidate.vague.is_subset(&left.reference.vague));
    if is_unlike || blocks.has_unbound_variables() {
        return None;
    }
    // The candidate may form any pointer that the reference does, but the interpreter knows no such rule.
    let fault = match (&seen.paths.candidate.end, &paths.candidate.end) {
        _ if seen.reason != Reason::CandidateUndefined => None,
        (&End::Stopped(Stop::Undefined(fault)), _) if heap.is_tight || has_crashed => Some(fault),
        (&End::Stopped(Stop::Undefined(fault)), &End::Stopped(Stop::Undefined(expected)))
            if fault == expected =>
        {
            Some(fault).filter(|_| !blocks.has_stray_pointer)
        }
        _ => None,
    };
    if seen.reason == Reason::CandidateUndefined && fault.is_none() || seen.reason == Reason::Calls
    {
        return None;
    }
    let natively = Both::try_from_fn(|role| {
        native.run(
            role,
            &images[role].image,
            fault.filter(|_| role == Role::Candidate),
        )
    });
    let is_unseen = fault.is_some() || matches!(change, Some(Change::Freed(..) | Change::Size(..)));
    let (replayed, note) = match natively.map(|both| observe(both, Some(&left)).0) {
        Ok(Some((own, _))) if own.reason == seen.reason => (true, None),
        Ok(_) if is_unseen => (false, None),
        Ok(_) => return None,
        Err(why) => (
            false,
            Some(format!("the input could not be run natively: {why}")),
        ),
    };

    let suspect = Suspect {
        model: model.clone(),
        paths: paths.clone(),
        reason: seen.reason,
        mismatch: None,
    };
    context.world.forget_block_names();
    let mut found = describe(context, &runs.renderer(), &suspect, &seen, replayed);
    let drawing = Drawing::new(&renderer, heap.declared, &blocks);
    found.inputs.extend(drawing.blocks());
    if let Some((place, phrases, values)) = change.map(|it| drawing.change(it)) {
        for (outcome, role) in [
            (&mut found.reference, Role::Reference),
            (&mut found.candidate, Role::Candidate),
        ] {
            (outcome.phrase, outcome.value) =
                (phrases[role].clone(), format!("{place} = {}", values[role]));
        }
        found.difference = Some(Difference {
            place,
            reference: values.reference,
            candidate: values.candidate,
        });
    }
    (found.reference.lines, found.candidate.lines) =
        (followed.reference.1.lines, followed.candidate.1.lines);
    found.example = None;
    found.help.extend(note);
    Some(found)
}
