//! A whole value of a recursive type, which no run enters.
//!
//! Its sealed first block holds a key. Two stubs with one key stand for related values, so a lemma's
//! results are functions of the key.

use std::sync::Arc;

use keq_explore::{Contents, Memory, Object, ObjectId, Seal, Value, World};
use keq_ir::{LARGEST_BLOCK, POINTER_BITS, POINTER_BYTES, Recursion, Type};
use keq_terms::Term;

use crate::Role;
use crate::contained::Pointee;

/// The stub of one type that a pointer may lead to.
pub struct Stub {
    /// One bit: it leads to the start of one that is whole.
    pub is_there: Term,
    /// Each that it may be, and when.
    pub targets: Vec<(Term, ObjectId, Object)>,
    pub key: Term,
    /// One bit: it is a part of the inputs, as they were.
    pub is_original: Term,
}

/// The type as it is on its own, and not within itself.
pub fn whole(ty: &Type) -> Arc<Type> {
    let mut whole = ty.clone();
    if let Some((recursion, _)) = &mut whole.declaration.recursion {
        *recursion = Recursion::Whole;
    }
    Arc::new(whole)
}

pub(crate) fn seal(world: &World, id: ObjectId, role: Role, ty: &Type) {
    world.seal(id, Seal::Frontier);
    world.seal(id, Seal::Stub(role.program(), whole(ty)));
}

pub(crate) fn contents(world: &World, key: Term, is_original: bool) -> Contents {
    let mut contents = Contents::holding(Value::number(key));
    let flag = world.terms.constant(is_original.into(), u8::BITS);
    contents.write_at(world, POINTER_BYTES, Value::number(flag));
    contents
}

/// How many blocks the value with this key has. No machine has room for more than this can be.
pub(crate) fn size(world: &World, key: Term) -> Term {
    let terms = world.terms;
    let size = terms.call(terms.function("#blocks", LARGEST_BLOCK.ilog2()), &[key]);
    terms.zero_extend(size, POINTER_BITS)
}

impl Stub {
    /// `ty` is [`whole`].
    pub fn behind(world: &World, role: Role, memory: &Memory, pointer: Value, ty: &Type) -> Self {
        let (terms, pointee) = (world.terms, Pointee::of(world, memory, pointer));
        let mut stub = Self {
            is_there: terms.truth(false),
            targets: Vec::new(),
            key: world.word(0),
            is_original: terms.truth(false),
        };
        for (guard, id) in pointee.targets {
            let is_such = world
                .stub_type(id, role.program())
                .is_some_and(|it| *it == *ty);
            let Some(own) = memory.get(world, id).ok().flatten().filter(|_| is_such) else {
                continue;
            };
            let is_start = world.is_zero(pointee.address.bits);
            let guard = terms.all([guard, is_start, own.is_live, terms.not(own.is_written)]);
            let [key, flag] = [(0, POINTER_BYTES), (POINTER_BYTES, 1)]
                .map(|(at, size)| own.contents.read_at(world, at, size).bits);
            stub.key = match stub.targets.is_empty() {
                true => key,
                false => terms.select(guard, key, stub.key),
            };
            stub.is_there = terms.or(stub.is_there, guard);
            stub.is_original = terms.or(
                stub.is_original,
                terms.and(guard, terms.not(world.is_zero(flag))),
            );
            stub.targets.push((guard, id, own));
        }
        stub
    }
}
