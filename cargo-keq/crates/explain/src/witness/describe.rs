//! The words of a counterexample.

use std::collections::BTreeSet;
use std::rc::Rc;

use keq_claim::bind::{Elements, is_empty};
use keq_claim::compare::Shown;
use keq_claim::pairing::stop_phrase;
use keq_claim::{Context, Purpose, Reason, Role};
use keq_explore::{Call, Calls, End, Memory, Origin, Path};
use keq_ir::{CallArgument, ERRNO, ExternalCall, Mutability, Stop};

use crate::witness::Suspect;
use crate::witness::render::Renderer;
use crate::witness::runs::Observation;
use crate::{Counterexample, Difference, SideOutcome};

/// `x = 1, y = 2`.
pub fn listed(inputs: &[(String, String)]) -> String {
    if inputs.is_empty() {
        return "the only input".into();
    }
    inputs
        .iter()
        .map(|(name, value)| format!("{name} = {value}"))
        .collect::<Vec<_>>()
        .join(", ")
}

impl Renderer<'_, '_> {
    /// What the external functions return, as further inputs.
    pub fn replies(&self, calls: &Calls) -> Vec<(String, String)> {
        let reply = |(call, number): (&Rc<Call>, usize)| match call.results[..] {
            [result] if call.callback.is_none() => {
                let name = format!("the result of call {number} to {}", call.name);
                vec![(name, self.number(result).to_string())]
            }
            _ => self.answers(call, number),
        };
        calls.iter().zip(1..).flat_map(reply).collect()
    }

    /// Likewise what they change in small objects of the reference's.
    fn stored(&self, calls: &Calls) -> Vec<(String, String)> {
        const LARGEST_SHOWN: u128 = 32;
        let (context, world) = (self.context, &self.context.world);
        let (program, mut all) = (Role::Reference.program(), Vec::new());
        for call in calls.iter().filter(|call| !call.is_ignored(world)) {
            let mut after = call.reach.clone();
            _ = after.pass_through_call(world, program, &call.label, call.is_contained);
            let globals = world
                .reached_globals(program, call.is_contained)
                .into_iter();
            let globals = globals.map(|id| (id, context.object(&after, id)));
            for (id, object) in call
                .writes
                .iter()
                .map(|it| (it.object, it.after.clone()))
                .chain(globals)
            {
                let is_small = self.number(object.size) <= LARGEST_SHOWN;
                let before = call.reach.get(world, id).ok().flatten();
                if is_small && before.is_none_or(|it| self.untyped(&it) != self.untyped(&object)) {
                    let name = world.name(id).replace(ERRNO, "errno");
                    all.push((
                        format!("{name} after {}", call.label),
                        self.untyped(&object),
                    ));
                }
            }
        }
        all
    }
}

/// Each input's name and value.
pub fn shown_inputs(context: &Context, renderer: &Renderer) -> Vec<(String, String)> {
    let (world, harness, side) = (&context.world, renderer.harness, context.sides.candidate);
    let parameters = (context.binding.parameters.candidate)
        .iter()
        .zip(&harness.arguments.candidate)
        .map(|(parameter, &id)| (&parameter.name, &parameter.ty, id));
    let globals = side
        .globals
        .iter()
        .zip(&context.binding.globals)
        .zip(&harness.globals)
        .map(|((declared, global), ids)| (&global.name, &declared.ty, ids.candidate));
    let show = |(name, ty, id): (&String, &std::sync::Arc<_>, _)| {
        let value = match harness.windows.iter().find(|it| it.name == *name) {
            Some(window) => renderer.window(window),
            None => renderer.object(&harness.memory.candidate, id, ty, true),
        };
        (name.clone(), value)
    };
    let mut inputs: Vec<_> = parameters.chain(globals).map(show).collect();
    for group in &harness.arrangement.groups {
        let first = inputs[group[0]].0.clone();
        if harness.windows.iter().all(|it| it.name != first) {
            (group[1..].iter()).for_each(|&index| inputs[index].1 += &format!(" at {first}"));
        }
    }
    if context.compares_errno()
        && let Some(id) = world.errno(Role::Candidate.program())
    {
        let before = context.object(&harness.memory.candidate, id);
        inputs.push(("errno".into(), renderer.untyped(&before)));
    }
    // Globals that are one input are shown once.
    let mut shown = BTreeSet::new();
    for (id, global, object) in world.mutable_globals() {
        let is_listed = inputs.iter().any(|(name, _)| *name == global.name);
        let is_shared = !shown.insert(world.input_name(id));
        if harness.binds(id) || is_shared || global.mutability != Mutability::Mutable {
            continue;
        }
        let name = match world.origin(id) {
            Origin::Global(program, _) if is_listed => {
                format!("{} in {}", global.name, context.title(Role::of(program)))
            }
            _ => global.name.clone(),
        };
        let ty = match context.purpose {
            Purpose::Safety(sites) => sites.type_of_global(&global.name),
            Purpose::Verdict | Purpose::Trial(_) => None,
        };
        let value = ty.map(|ty| renderer.object(&Memory::default(), id, ty, true));
        inputs.push((name, value.unwrap_or_else(|| renderer.untyped(&object))));
    }
    inputs
}

pub fn describe(
    context: &Context,
    renderer: &Renderer,
    suspect: &Suspect,
    seen: &Observation,
    replayed: bool,
) -> Counterexample {
    let mut inputs = shown_inputs(context, renderer);
    inputs.extend(renderer.reference_inputs(&inputs));
    inputs.extend(renderer.inspected_callbacks(&suspect.paths.reference));
    inputs.extend(renderer.replies(&suspect.paths.reference.calls));
    if seen.reason != Reason::Calls {
        inputs.extend(renderer.stored(&suspect.paths.reference.calls));
    }
    let outcome = |role: Role| {
        let (expected, path) = (&suspect.paths[role], &seen.paths[role]);
        let span = expected
            .span
            .clone()
            .or(path.span.clone())
            .or(context.sides[role].span.clone());
        let (value, phrase) = outcome_words(context, renderer, role, expected, seen);
        SideOutcome {
            value,
            phrase,
            fault: match path.end {
                End::Stopped(keq_ir::Stop::Undefined(fault)) => Some(fault),
                _ => None,
            },
            span,
            lines: Vec::new(),
        }
    };
    let difference = seen
        .mismatch
        .as_ref()
        .filter(|mismatch| mismatch.place != "the result")
        .map(|mismatch| {
            let shown = mismatch.values.as_ref().map(|value| renderer.shown(value));
            Difference {
                place: mismatch.place.clone(),
                reference: shown.reference,
                candidate: shown.candidate,
            }
        });
    let (headline, help) = match (seen.reason, &seen.mismatch) {
        (Reason::Abort, Some(_)) => (
            "they stop in different ways".into(),
            format!(
                "end with `process::exit` and the same status, or leave that out with {}",
                context.options.spelling.ignoring("exit_status")
            ),
        ),
        (Reason::Memory, Some(found)) if found.place == "errno" => (
            "they leave different values in `errno`".into(),
            format!(
                "set `errno` on both sides, or leave it out with {}",
                context.options.spelling.ignoring("errno")
            ),
        ),
        (Reason::Calls, _) if context.world.reliances().external.is_empty() => (
            "they call their callbacks differently".into(),
            headline_and_help(context, seen.reason).1,
        ),
        _ => headline_and_help(context, seen.reason),
    };
    let (reference, candidate) = (outcome(Role::Reference), outcome(Role::Candidate));
    Counterexample {
        reason: seen.reason,
        headline,
        inputs,
        reference,
        candidate,
        difference,
        replayed,
        example: renderer.example(seen, &suspect.paths.reference.calls),
        off_by_one: Vec::new(),
        help: vec![help],
    }
}

fn headline_and_help(context: &Context, reason: Reason) -> (String, String) {
    let [reference, candidate] = Role::BOTH.map(|role| context.title(role));
    let keq_ir::Words {
        requires,
        c_requires,
        exclude_ub,
        ..
    } = context.words();
    let (stops, operation, wrapping) = match context.options.has_panics {
        true => (
            "panics",
            "`unsafe` operation",
            "; if arithmetic is meant to wrap, use the `wrapping_` methods",
        ),
        false => ("aborts", "operation", ""),
    };
    let fix =
        || format!("fix the function, or if the input cannot occur, leave it out with {requires}");
    match reason {
        Reason::Result => ("the results differ".into(), fix()),
        Reason::Memory => ("they leave different values in memory".into(), fix()),
        Reason::Invariant => (
            "an invariant no longer holds".into(),
            "fix the function, or weaken the invariant in `#[keq::represents]`".into(),
        ),
        Reason::Calls => ("their calls to external functions differ".into(), fix()),
        Reason::Panic => (
            format!("{candidate} {stops} where {reference} returns"),
            format!("if the input cannot occur, leave it out with {requires}{wrapping}"),
        ),
        Reason::Abort => (
            format!("{reference} aborts where {candidate} returns"),
            format!("make the same check on both sides, or leave the input out with {requires}"),
        ),
        Reason::ReferenceUndefined => (
            format!("{reference} is undefined where {candidate} is not"),
            format!(
                "state the function's contract with {c_requires}, define signed overflow with {}, or leave such inputs out with {exclude_ub}",
                context.options.spelling.c_flag("-fwrapv")
            ),
        ),
        Reason::CandidateUndefined => (
            format!("{candidate} is undefined where {reference} is not"),
            format!("guard the {operation}, or state its contract with {requires}"),
        ),
        Reason::Termination => (
            "only one side ends".into(),
            "compare the conditions of the two loops".into(),
        ),
        Reason::Domain | Reason::Abi => unreachable!("a run shows no fault of a signature"),
    }
}

fn outcome_words(
    context: &Context,
    renderer: &Renderer,
    role: Role,
    expected: &Path,
    seen: &Observation,
) -> (String, String) {
    let end = &seen.paths[role].end;
    // A sanitizer's signal says less about a fault than the analysis does.
    let is_same_fault = matches!(
        (end, &expected.end),
        (
            End::Stopped(Stop::Undefined(_)),
            End::Stopped(Stop::Undefined(_))
        )
    );
    let calls = &seen.executions[role].calls;
    match (
        end,
        stop_phrase(if is_same_fault { &expected.end } else { end }),
    ) {
        _ if seen.reason == Reason::Calls => {
            let text = |(index, call)| {
                let both = [&expected.calls, &seen.paths[role].calls];
                (renderer.callback_text(role, both, index)).unwrap_or_else(|| call_text(call))
            };
            let list = Vec::from_iter(calls.iter().enumerate().map(text)).join(", ");
            if calls.is_empty() {
                ("no calls".into(), "makes no calls".into())
            } else {
                (list.clone(), format!("calls {list}"))
            }
        }
        (End::Returned(memory), _) if seen.reason == Reason::Invariant => {
            let state = renderer.borrowed_arguments(role, memory);
            (state.clone(), format!("leaves {state}"))
        }
        (End::Returned(memory), _) if seen.reason == Reason::Memory => {
            let state = changed_memory(renderer, role, memory, seen);
            (state.clone(), format!("leaves {state}"))
        }
        (End::Returned(memory), _) => {
            let ty = &context.binding.result_types[role];
            let (id, link) = (renderer.harness.results[role], &context.binding.result);
            let value = match role {
                Role::Reference if link.owns() && !keq_claim::bind::owns_memory(ty) => {
                    renderer.as_reference(memory, id, ty, link)
                }
                // The reference has it as a number too.
                _ if context
                    .binding
                    .result_types
                    .candidate
                    .declaration
                    .address
                    .is_some() =>
                {
                    renderer.object(memory, id, &context.binding.result_types.candidate, false)
                }
                _ => renderer.object(memory, id, ty, false),
            };
            let outputs = renderer.outputs(role, memory).join(", ");
            let is_unused =
                is_empty(&context.binding.result_types.reference) || context.options.ignore_result;
            if !outputs.is_empty() {
                return match is_unused {
                    true => (outputs.clone(), format!("gives {outputs}")),
                    false => (
                        format!("{value}, {outputs}"),
                        format!("returns {value} with {outputs}"),
                    ),
                };
            }
            let phrase = if is_empty(ty) || context.options.ignore_result {
                "returns".into()
            } else {
                format!("returns {value}")
            };
            (value, phrase)
        }
        (_, phrase) => {
            let mut phrase = phrase.unwrap_or_default();
            if let Some((_, status)) = seen.executions[role].exit {
                phrase += &format!(" with status {status}");
            }
            (phrase.clone(), phrase)
        }
    }
}

/// The buffer that holds the difference if both sides lay it out alike, else the differing part alone.
fn changed_memory(renderer: &Renderer, role: Role, memory: &Memory, seen: &Observation) -> String {
    let harness = renderer.harness;
    let Some(mismatch) = &seen.mismatch else {
        return "other values".into();
    };
    let holds_it = |&index: &usize| {
        let (region, (_, elements)): (_, (_, Elements)) =
            (&harness.regions[index], harness.views(index));
        let is_element = mismatch
            .place
            .strip_prefix(&region.name)
            .is_some_and(|rest| rest.starts_with('['));
        is_element
            && region.owned.is_none()
            && elements.keeps_bytes()
            && matches!(mismatch.values[role], Shown::Scalar(..))
    };
    match (0..harness.regions.len()).find(holds_it) {
        None if harness
            .regions
            .iter()
            .any(|it| it.owned.is_some() && mismatch.place.starts_with(&it.name))
            && !renderer.context.options.is_destructor =>
        {
            renderer.borrowed_arguments(role, memory)
        }
        Some(index) => format!(
            "{} = {}",
            harness.regions[index].name,
            renderer.region(memory, index)
        ),
        None => format!(
            "{} = {}",
            mismatch.place,
            renderer.shown(&mismatch.values[role])
        ),
    }
}

fn call_text(call: &ExternalCall) -> String {
    let argument = |argument: &CallArgument| match argument {
        CallArgument::Bits(bits) => bits.to_string(),
        CallArgument::Memory(bytes, _) => format!("b\"{}\"", bytes.escape_ascii()),
    };
    format!(
        "{}({})",
        call.name,
        call.arguments
            .iter()
            .map(argument)
            .collect::<Vec<_>>()
            .join(", ")
    )
}
