//! The reference's linked list of the candidate's elements, as far as its nodes are made.
//!
//! Those are the ones near its ends, and near a loop's cursor. The others form segments that no run may enter.

use std::rc::Rc;

use keq_explore::{Contents, Object, ObjectId, Value, World};
use keq_terms::Term;

use crate::bind::{List, OwnerLink};

/// A sequence among the inputs, of which the reference has a list.
pub struct Listed {
    pub name: String,
    pub link: OwnerLink,
    pub list: List,
    /// One bit: it is in no `None` or other variant.
    pub is_present: Term,
    /// The candidate's elements as they came, unless they are owners.
    pub row: Option<Object>,
    pub length: Term,
}

/// Some consecutive positions in a [`Listed`].
#[derive(Clone, Copy)]
pub struct Span {
    pub start: Term,
    pub count: Term,
}

/// The nodes at those positions, linked to each other.
#[derive(Clone)]
pub struct Nodes {
    pub listed: Rc<Listed>,
    pub span: Span,
    /// In their order.
    pub parts: Vec<Part>,
}

/// A node, or a segment of them.
#[derive(Clone)]
pub struct Part {
    /// One bit: the list has it.
    pub is_there: Term,
    pub span: Span,
    /// Its first node and its last, which stands for none if there is only one.
    pub objects: [ObjectId; 2],
    /// Pointers to its first node and its last.
    pub ends: [Value; 2],
    /// What those link back and on to.
    pub links: [Value; 2],
    /// What a node held when it was made.
    pub contents: Option<Contents>,
}

/// Which nodes are made.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    /// A position in the span, or next to it.
    pub cursor: Term,
    /// How many at the span's start, before the cursor, from the cursor on, and at the span's end.
    pub counts: [u64; 4],
    /// What the first node links back to, and the last on to.
    pub outside: [Value; 2],
}

impl Span {
    /// One bit.
    pub fn has(self, world: &World, position: Term) -> Term {
        let terms = world.terms;
        terms.less(terms.sub(position, self.start), self.count)
    }

    /// Its first position and its last.
    pub fn ends(self, world: &World) -> [Term; 2] {
        let end = world.terms.add(self.start, self.count);
        [self.start, world.terms.sub(end, world.word(1))]
    }
}

impl Nodes {
    pub fn has(&self, id: ObjectId) -> bool {
        self.parts.iter().any(|it| it.objects.contains(&id))
    }

    /// A pointer to the node at the position, which is null outside `span`, and one bit: it is
    /// not within a segment.
    pub fn pointer(&self, world: &World, span: Span, position: Term) -> (Value, Term) {
        let (terms, is_inside) = (world.terms, span.has(world, position));
        let (mut pointer, mut is_known) = (Value::number(world.word(0)), terms.not(is_inside));
        for part in &self.parts {
            for (at, end) in part.span.ends(world).into_iter().zip(part.ends) {
                let is_it = terms.all([is_inside, part.is_there, terms.equal(at, position)]);
                (pointer, is_known) =
                    (world.select(is_it, end, pointer), terms.or(is_known, is_it));
            }
        }
        (pointer, is_known)
    }

    /// The position of the node that the pointer leads into, or else `default`.
    pub fn position(&self, world: &World, pointer: Value, default: Term) -> Term {
        let targets = world.targets(pointer.provenance).into_iter();
        targets.fold(default, |rest, (guard, id)| {
            let ends =
                (self.parts.iter()).flat_map(|it| it.objects.into_iter().zip(it.span.ends(world)));
            let own = ends.into_iter().find(|it| Some(it.0) == id);
            own.map_or(rest, |it| world.terms.select(guard, it.1, rest))
        })
    }
}

impl Listed {
    /// The index of the element that the node at this position has.
    pub fn index(&self, world: &World, position: Term) -> Term {
        self.list.index(world, position, self.length)
    }
}

impl List {
    /// The index of the element that the node at this position has, in a list of this length.
    pub fn index(&self, world: &World, position: Term, length: Term) -> Term {
        let terms = world.terms;
        match self.is_reversed {
            true => terms.sub(terms.sub(length, world.word(1)), position),
            false => position,
        }
    }
}
