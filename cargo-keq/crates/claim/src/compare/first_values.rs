//! What bound globals hold when their programs start. A proof takes them to be equal before each
//! call, which the first call must make true.

use std::rc::Rc;

use keq_explore::{Memory, ObjectId};
use keq_ir::{Definition, Global, Mutability, Symbol, Visibility};

use crate::both::Both;
use crate::compare::{Comparer, Comparison, Mismatch};
use crate::context::Context;
use crate::inputs::Harness;
use crate::name::Name;
use crate::{Reason, Role};

/// How the first values of a pair's bound globals compare.
pub enum FirstValues {
    Equal,
    /// These two differ so.
    Differ(Both<Rc<Global>>, Box<Mismatch>),
    /// Those of this global cannot be compared.
    Unclear(String),
}

impl Context<'_> {
    pub fn first_values(&self, harness: &Harness) -> FirstValues {
        let world = &self.world;
        let mut unclear = FirstValues::Equal;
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
            if let Some(found) = mismatches.iter().find(|it| world.is_true(it.when)) {
                return FirstValues::Differ(globals, Box::new(found.clone()));
            }
            if !mismatches.is_empty() || doubts.iter().any(|doubt| !world.is_false(doubt.0)) {
                unclear = FirstValues::Unclear(bound.name.clone());
            }
        }
        unclear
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
