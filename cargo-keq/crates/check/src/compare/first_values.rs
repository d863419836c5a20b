//! What bound globals hold when their programs start. A proof takes them to be equal before each
//! call, which the first call must make true.

use std::rc::Rc;

use keq_explore::{Memory, ObjectId};
use keq_ir::{Bytes, Definition, Global, Image, ImageObject, Mutability, Symbol, Visibility};
use keq_terms::{Answer, Effort};

use crate::both::Both;
use crate::compare::{Comparer, Comparison, Mismatch};
use crate::context::{Checked, Context, obstacle};
use crate::inputs::Harness;
use crate::place::Name;
use crate::witness::Renderer;
use crate::{Cause, Counterexample, Difference, Reason, Replay, Role, SideOutcome, Verdict};

impl Context<'_> {
    /// Fails if some differ, and gives the verdict that replaces a proof if some cannot be compared.
    pub fn check_first_values(
        &self,
        harness: &Harness,
        native: &mut dyn Replay,
    ) -> Checked<Option<Verdict>> {
        let world = &self.world;
        let mut unclear = None;
        for (&ids, bound) in harness.globals.iter().zip(&self.binding.globals) {
            let defined = |role: Role| match world.global(ids[role]) {
                Ok(Some((global, _))) if global.visibility != Visibility::Imported => Ok(global),
                _ => Err(()),
            };
            let Ok(globals) = Both::try_from_fn(defined) else {
                continue;
            };
            if bound.link.keeps_bytes() && self.are_identical(harness, &globals, 0) {
                continue;
            }
            let memory = Both::from_fn(|role| {
                let mut memory = Memory::default();
                let first = world.first_value(ids[role]).expect("it is a global");
                memory.insert(world, ids[role], first);
                memory
            });
            let mut comparer = Comparer {
                context: self,
                harness,
                memory: memory.as_ref(),
                is_concrete: true,
                found: Comparison::default(),
            };
            comparer.objects(&bound.link, ids, Name::Root(&bound.name), Reason::Memory);
            let Comparison {
                mismatches, doubts, ..
            } = comparer.found;
            if let Some(found) = mismatches.iter().find(|it| world.is_true(it.when))
                && let Answer::Satisfiable(model) = world.solve(&[found.when], Effort::Brief)
            {
                let renderer = Renderer {
                    context: self,
                    harness,
                    model: &model,
                };
                let replayed = Role::BOTH
                    .iter()
                    .all(|&role| starts_so(native, role, &globals[role]));
                let found = renderer.first_value_fault(found, &globals, replayed);
                return Err(Verdict::NotEquivalent(Box::new(found)));
            }
            if !mismatches.is_empty() || doubts.iter().any(|doubt| !world.is_false(doubt.0)) {
                let headline = format!("the first values of `{}` cannot be compared", bound.name);
                let help = "let its pointers start as null, or lead to constants or bound globals";
                unclear = Some(obstacle(Cause::Unsupported, headline, help));
            }
        }
        Ok(unclear)
    }

    /// Whether they have the same bytes, and pointers to what corresponds.
    fn are_identical(&self, harness: &Harness, globals: &Both<Rc<Global>>, depth: u32) -> bool {
        const DEEPEST: u32 = 4;
        let Both {
            reference,
            candidate,
        } = globals.as_ref().map(|it| &it.contents);
        let correspond = |targets: Both<Symbol>| {
            let ids: Both<ObjectId> =
                Both::from_fn(|role| self.world.symbol(role.program(), targets[role]));
            let constant = |role: Role| match self.world.global(ids[role]) {
                Ok(Some((it, _))) if it.mutability == Mutability::Constant => Ok(it),
                _ => Err(()),
            };
            let function = |role: Role| match targets[role] {
                Symbol::Function(id) => match self.world.program(role.program()).function(id) {
                    Ok(Definition::Body(function)) => Ok(function.name.clone()),
                    Ok(Definition::External(external)) => Ok(external.symbol.to_string()),
                    Err(_) => Err(()),
                },
                Symbol::Global(_) => Err(()),
            };
            let is_one_language = self.sides.map(|side| &side.language).is_same();
            harness.globals.contains(&ids)
                || is_one_language && Both::try_from_fn(function).is_ok_and(|it| it.is_same())
                || depth < DEEPEST
                    && Both::try_from_fn(constant)
                        .is_ok_and(|it| self.are_identical(harness, &it, depth + 1))
        };
        (
            &reference.values,
            &reference.uninitialised,
            reference.pointers.len(),
        ) == (
            &candidate.values,
            &candidate.uninitialised,
            candidate.pointers.len(),
        ) && reference
            .pointers
            .iter()
            .zip(&candidate.pointers)
            .all(|(one, other)| {
                (one.at, one.offset) == (other.at, other.offset)
                    && correspond(Both::new(one.target, other.target))
            })
    }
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
            lines: Vec::new(),
        };
        let is_unset = |shown: &super::Shown| matches!(shown, super::Shown::Scalar(_, it) if it.uninitialised.is_some());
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
