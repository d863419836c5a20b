//! Bound globals that start with different values.

use std::rc::Rc;

use keq_claim::compare::{FirstValues, Mismatch, Shown};
use keq_claim::inputs::Harness;
use keq_claim::{Both, Cause, Context, Reason, Refusal, Role, obstacle};
use keq_ir::{Bytes, Global, Image, ImageObject};
use keq_solver::{Answer, Effort};

use crate::witness::Renderer;
use crate::{Counterexample, Difference, Replay, SideOutcome, Verdict};

/// Fails if some differ, and gives what replaces a proof if some cannot be compared.
pub fn first_values(
    context: &Context,
    harness: &Harness,
    found: FirstValues,
    native: &mut dyn Replay,
) -> Result<Option<Refusal>, Verdict> {
    let name = match found {
        FirstValues::Equal => return Ok(None),
        FirstValues::Unclear(name) => name,
        FirstValues::Differ(globals, found) => {
            if let Answer::Satisfiable(model) = &context.world.solve(&[found.when], Effort::Brief) {
                let renderer = Renderer {
                    context,
                    harness,
                    model,
                };
                let replayed =
                    (Role::BOTH.iter()).all(|&role| starts_so(native, role, &globals[role]));
                let found = renderer.first_value_fault(&found, &globals, replayed);
                return Err(Verdict::NotEquivalent(Box::new(found)));
            }
            found.place
        }
    };
    let headline = format!("the first values of `{name}` cannot be compared");
    let help = "let its pointers start as null, or lead to constants or bound globals";
    Ok(Some(obstacle(Cause::Unsupported, headline, help)))
}

/// Whether the native program starts with the global's bytes, and those say all about it.
fn starts_so(native: &mut dyn Replay, role: Role, global: &Global) -> bool {
    let Bytes {
        values,
        uninitialised,
        pointers,
    } = &global.contents;
    let image = Image {
        objects: vec![ImageObject {
            bytes: Bytes::plain(vec![0; values.len()]),
            address_residue: 0,
            global: Some(global.name.clone()),
        }],
        keeps_globals: true,
        ..Image::default()
    };
    let is_seen = |seen: &Bytes<_>| {
        let known = seen
            .values
            .iter()
            .zip(uninitialised)
            .map(|(byte, gaps)| byte & !gaps);
        known.eq(values.iter().copied())
    };

    let run = pointers.is_empty().then(|| native.run(role, &image, None));

    matches!(run, Some(Ok(run)) if run.objects.first().is_some_and(is_seen))
}

impl Renderer<'_, '_> {
    fn first_value_fault(
        &self,
        found: &Mismatch,
        globals: &Both<Rc<Global>>,
        replayed: bool,
    ) -> Counterexample {
        let shown = found.values.as_ref().map(|value| self.shown(value));
        let outcome = |role: Role| SideOutcome {
            value: format!("{} = {}", found.place, shown[role]),
            phrase: format!("starts with {} = {}", found.place, shown[role]),
            span: (globals[role].span.clone()).or(self.context.sides[role].span.clone()),
            fault: None,
            lines: Vec::new(),
        };
        let is_unset =
            |shown: &Shown| matches!(shown, Shown::Scalar(_, it) if it.uninitialised.is_some());
        Counterexample {
            reason: Reason::Memory,
            headline: "a bound global starts with different values".into(),
            inputs: Vec::new(),
            reference: outcome(Role::Reference),
            candidate: outcome(Role::Candidate),
            difference: Some(Difference {
                place: found.place.clone(),
                reference: shown.reference.clone(),
                candidate: shown.candidate.clone(),
            }),
            replayed: replayed && !Role::BOTH.iter().any(|&role| is_unset(&found.values[role])),
            example: None,
            off_by_one: Vec::new(),
            help: vec!["give both the same initialiser".into()],
        }
    }
}
