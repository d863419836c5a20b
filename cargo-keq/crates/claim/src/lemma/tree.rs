//! A lemma's parameter of a recursive type, and what a call does to the stub that is passed for it.

use std::sync::Arc;

use keq_explore::{CallSite, Contents, Object, ObjectId, StandIn, Value, World};
use keq_ir::{Extent, POINTER_BITS, POINTER_BYTES, PointerType, Type, TypeKind};
use keq_terms::Term;

use crate::Role;
use crate::both::Both;
use crate::contained::Pointee;
use crate::stub::{self, Stub};

/// A value that the functions get by a pointer to its first block, which is not null.
#[derive(Clone, PartialEq, Eq)]
pub struct Tree {
    /// Those of that block, each [whole](stub::whole).
    pub types: Both<Arc<Type>>,
    /// A side without one has no function, and does nothing.
    pub passing: Both<Option<Passing>>,
    pub fate: Fate,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Passing {
    pub position: usize,
    /// The argument points to the pointer.
    pub is_by_address: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    /// It is only read. If it `counts`, no result of 64 bits exceeds the number of its blocks.
    Kept {
        counts: bool,
    },
    /// It is related to the other side's again, from the same first block.
    Changed,
    /// Another takes its place, or none. That is the last result, or else is put where the pointer was.
    Replaced {
        is_returned: Both<bool>,
    },
    /// All its blocks are freed but the first.
    Emptied,
    Freed,
}

impl Passing {
    /// The pointer that a call passes in this way, and one bit: that can be read, and written.
    pub fn pointer(self, world: &World, call: &CallSite) -> Option<(Value, Term)> {
        let (terms, given) = (world.terms, *call.arguments.get(self.position)?);
        if terms.width(given.bits) != POINTER_BITS {
            return None;
        } else if !self.is_by_address {
            return Some((given, terms.truth(true)));
        }
        let (cell, word) = (
            Pointee::of(world, call.memory(), given),
            world.word(POINTER_BYTES),
        );
        let (offset, size) = (cell.address.bits, cell.object.size);
        let is_plain = |id| {
            !world.is_sealed(id)
                && world.alignment(id) >= POINTER_BYTES
                && call.memory().loan(id).is_none()
                && matches!(world.global(id), Ok(None))
        };
        let is_readable = terms.all([
            cell.leads_to(world, is_plain),
            cell.object.is_live,
            terms.less_or_equal(word, size),
            terms.less_or_equal(offset, terms.sub(size, word)),
            world.is_zero(terms.and(offset, world.word(POINTER_BYTES - 1))),
        ]);
        Some((cell.place().read(world, POINTER_BITS), is_readable))
    }
}

impl Tree {
    /// The type of a pointer to it.
    pub(super) fn pointer(&self, role: Role, optional: bool) -> Arc<Type> {
        let target = self.types[role].clone();
        let pointer = match role {
            Role::Reference => PointerType::new(target, Extent::Unknown),
            Role::Candidate => PointerType {
                owned: true,
                optional,
                ..PointerType::new(target, Extent::One)
            },
        };
        Arc::new(Type::new(
            "a tree",
            POINTER_BYTES,
            POINTER_BYTES,
            TypeKind::Pointer(pointer),
        ))
    }

    /// Whether the entry writes a pointer after the results, and whether that may be null.
    pub(super) fn result(&self) -> Option<bool> {
        match self.fate {
            Fate::Changed => Some(false),
            Fate::Replaced { .. } => Some(true),
            _ => None,
        }
    }

    pub(super) fn is_returned(&self, role: Role) -> bool {
        matches!(self.fate, Fate::Replaced { is_returned } if is_returned[role])
    }

    /// Whether it says anything that a stand-in can do. One side alone can only dispose of it.
    pub fn is_coherent(&self) -> bool {
        let passings = Role::BOTH.map(|role| Some((role, self.passing[role]?)));
        let has_a_place =
            |&(role, passing): &(Role, Passing)| passing.is_by_address || self.is_returned(role);
        match self.fate {
            Fate::Emptied | Fate::Freed => true,
            Fate::Replaced { .. } => passings
                .iter()
                .all(|it| it.as_ref().is_some_and(has_a_place)),
            Fate::Kept { .. } | Fate::Changed => passings.iter().all(Option::is_some),
        }
    }

    /// The stub that a call passes, if it may pass one.
    pub(super) fn stub(&self, world: &World, role: Role, call: &CallSite) -> Option<Stub> {
        let (pointer, is_readable) = self.passing[role]?.pointer(world, call)?;
        let mut stub = Stub::behind(world, role, call.memory(), pointer, &self.types[role]);
        stub.is_there = world.terms.and(stub.is_there, is_readable);
        let is_private = stub
            .targets
            .iter()
            .all(|it| call.memory().loan(it.1).is_none());
        (is_private && !world.is_false(stub.is_there)).then_some(stub)
    }

    /// Adds its fate to the stand-in. `ask` gives a function of all the inputs, by its name and width.
    pub(super) fn apply(
        &self,
        world: &World,
        (role, call): (Role, &CallSite),
        stub: Stub,
        ask: impl Fn(&str, u32) -> Term,
        stand_in: &mut StandIn,
    ) -> Option<()> {
        let terms = world.terms;
        let left = || stub::contents(world, ask(" leaves", POINTER_BITS), false);
        for (guard, id, mut object) in stub.targets.iter().cloned() {
            let guard = if stub.targets.len() == 1 {
                terms.truth(true)
            } else {
                guard
            };
            match self.fate {
                Fate::Kept { .. } => continue,
                Fate::Changed => {
                    object.contents = Contents::select(world, guard, &left(), &object.contents)
                }
                Fate::Emptied => object.is_written = terms.or(object.is_written, guard),
                Fate::Freed | Fate::Replaced { .. } => {
                    // Its replacement may be made of it.
                    if self.fate != Fate::Freed {
                        world.supersede(id);
                    }
                    object.is_live = terms.and(object.is_live, terms.not(guard));
                }
            }
            stand_in.objects.push((id, object));
        }
        match self.fate {
            Fate::Kept { counts: true } => {
                let most = stub::size(world, stub.key);
                for result in
                    (stand_in.results.iter_mut()).filter(|it| terms.width(it.bits) == POINTER_BITS)
                {
                    result.bits = terms.select(terms.less(most, result.bits), most, result.bits);
                }
            }
            Fate::Replaced { is_returned } => {
                let (ty, is_there) = (&self.types[role], ask(" leaves one", 1));
                let id = world.new_block("what a lemma leaves", ty.align);
                stub::seal(world, id, role, ty);
                let mut object = Object::new(world, world.word(ty.size), left());
                (object.is_live, object.is_written) = (is_there, terms.truth(false));
                stand_in.objects.push((id, object));
                let zero = world.word(0);
                let pointer = world.select(is_there, Value::pointer(id, zero), Value::number(zero));
                match is_returned[role] {
                    true => stand_in.results.push(pointer),
                    false => {
                        stand_in
                            .objects
                            .extend(written(world, call, self.passing[role]?, pointer)?)
                    }
                }
            }
            _ => {}
        }
        Some(())
    }
}

/// The objects that an argument may point into, with the pointer written there.
fn written(
    world: &World,
    call: &CallSite,
    passing: Passing,
    pointer: Value,
) -> Option<Vec<(ObjectId, Object)>> {
    let cell = Pointee::of(world, call.memory(), call.arguments[passing.position]);
    let write = |&(guard, id): &(Term, ObjectId)| {
        let mut object = call.memory().get(world, id).ok()??;
        let limit = object.limit(world);
        object.update(world, guard, |it| {
            it.write(world, cell.address.bits, pointer, limit)
        });
        (!crate::inputs::is_read_only(world, id) && !world.is_sealed(id)).then_some((id, object))
    };
    cell.targets.iter().map(write).collect()
}
