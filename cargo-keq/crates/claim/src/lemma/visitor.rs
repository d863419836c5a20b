//! A lemma's parameter that is a callback, which the functions have from their own callers.

use std::sync::Arc;

use keq_explore::{CallSite, Contents, Object, Provenance, World};
use keq_ir::{
    Callback, Dispatch, Extent, POINTER_BITS, POINTER_BYTES, PointerType, Type, TypeKind,
};
use keq_terms::Term;

use crate::Role;
use crate::bind::CallbackLink;
use crate::both::Both;
use crate::place::Place;

#[derive(Clone, PartialEq, Eq)]
pub struct Visitor {
    pub link: CallbackLink,
    /// That of its first word among each function's parameters.
    pub positions: Both<usize>,
    /// That of the reference's user data.
    pub data: Option<usize>,
}

impl CallbackLink {
    /// How many parameters the side passes it in, without user data.
    pub fn words(&self, role: Role) -> usize {
        let has_table = matches!(self.types[role].dispatch, Dispatch::Table(_));
        1 + usize::from(has_table && !(role == Role::Candidate && self.is_indirect))
    }

    /// The address of the one that a call passes from this position on, and one bit: a caller has passed it in.
    pub fn argument(
        &self,
        world: &World,
        role: Role,
        call: &CallSite,
        position: usize,
    ) -> Option<(Term, Term)> {
        let (words, mut contents) = (
            call.arguments.get(position..position + self.words(role))?,
            Contents::uninitialised(),
        );
        for (index, &word) in (0..).zip(words) {
            (world.terms.width(word.bits) == POINTER_BITS).then_some(())?;
            contents.write_at(world, index * POINTER_BYTES, word);
        }
        let object = Object::new(world, world.word(2 * POINTER_BYTES), contents);
        let held = self.held(world, role, call.memory(), Place::start(world, &object));
        Some((held.address, held.is_callers))
    }
}

impl Visitor {
    /// The types of the parameters that it is to an entry, and the positions of each one's words.
    pub(super) fn parameters(&self, role: Role) -> Vec<(Arc<Type>, Vec<usize>)> {
        let (link, first) = (&self.link, self.positions[role]);
        let typed = |words: u64, kind| {
            Arc::new(Type::new(
                &link.names[role],
                words * POINTER_BYTES,
                POINTER_BYTES,
                kind,
            ))
        };
        let pointer =
            |target, extent| typed(1, TypeKind::Pointer(PointerType::new(target, extent)));
        let callback = Callback {
            optional: false,
            ..link.types[role].clone()
        };
        let has_table = matches!(callback.dispatch, Dispatch::Table(_));
        let own = typed(1 + u64::from(has_table), TypeKind::Callback(callback));
        let own = match role == Role::Candidate && link.is_indirect {
            true => pointer(own, Extent::One),
            false => own,
        };
        let void = || Arc::new(Type::new("void", 0, 1, TypeKind::Void));
        let data = self.data.filter(|_| role == Role::Reference);
        let data = data.map(|position| (pointer(void(), Extent::Unknown), vec![position]));
        [(own, Vec::from_iter(first..first + link.words(role)))]
            .into_iter()
            .chain(data)
            .collect()
    }

    /// The reference's function and user data that a call passes or stands for, and one bit: they are such.
    pub(super) fn inputs(
        &self,
        world: &World,
        role: Role,
        call: &CallSite,
    ) -> Option<(Vec<Term>, Term)> {
        let (address, is_callers) = self
            .link
            .argument(world, role, call, self.positions[role])?;
        let (address, data) = match (role, self.data) {
            (Role::Candidate, _) => self.link.counterpart(world, address, &[]),
            (Role::Reference, None) => (address, None),
            (Role::Reference, Some(position)) => {
                let data = call
                    .arguments
                    .get(position)
                    .filter(|it| it.provenance == Provenance::None)?;
                (address, Some(data.bits))
            }
        };
        let is_whole = data.is_some() == self.data.is_some()
            && data.is_none_or(|it| world.terms.width(it) == POINTER_BITS);
        is_whole.then(|| ([address].into_iter().chain(data).collect(), is_callers))
    }
}
