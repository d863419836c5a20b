//! What an invariant says of a linked structure.
//!
//! *Folding* shows that the two sides' structures are related, and takes their blocks out of memory.
//! *Unfolding* puts the most general such structures in. Where the loop walks one, all that lies above
//! its cursor is a sealed context with one hole. Whatever related values the hole is left with, the
//! whole is related again, since the context was with the ones that it had.

use std::sync::Arc;

use keq_explore::{Contents, Guess, Memory, Object, ObjectId, Origin, Seal, Value, World};
use keq_ir::{LARGEST_BLOCK, POINTER_BYTES, Type};
use keq_solver::{Answer, Effort};
use keq_terms::Term;

use crate::bind::{Home, Link, OwnerLink, Surplus};
use crate::both::Both;
use crate::compare::{Comparer, Comparison, Edge};
use crate::inputs::{Harness, is_read_only};
use crate::invariant::{Position, Slot};
use crate::place::Place;
use crate::stub::whole;
use crate::{Context, Role};
use keq_explore::sameness::same_values;

/// Two related structures, and the slots that lead into them. Those are zero while it is folded.
#[derive(Clone)]
pub struct Fold {
    /// That of a pointer to a block, within a block.
    pub edge: Link,
    pub pointers: Vec<(Slot, Aim)>,
    /// What is known of the pointer in the hole, or without a hole of the root: whether it is null.
    pub is_null: Option<bool>,
    /// While it is folded, this holds the number of blocks on the way to the hole.
    depth: ObjectId,
}

/// Where a slot points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aim {
    Root,
    /// Where the pointer in the hole does.
    Node,
    /// To the hole.
    Cell,
    /// So many bytes before the hole, or nowhere while that is the root.
    Parent(u64),
}

/// A context that has been unfolded.
#[derive(Clone)]
pub struct Surroundings {
    /// Its first block.
    pub object: ObjectId,
    pub types: Both<Arc<Type>>,
    pub edge: Link,
    pub holes: Both<Value>,
    pub depth: Term,
}

/// What following two roots shows.
pub struct Walked {
    /// One bit: they are related.
    pub is_related: Term,
    pub edges: Vec<Edge>,
    /// Each side's blocks, and when it has them.
    pub blocks: Vec<(Role, Term, ObjectId)>,
}

impl Link {
    /// The owner that it is or may be, if that is one pointer on both sides, to a type within itself.
    pub fn as_edge(&self) -> Option<&OwnerLink> {
        let owner = match self {
            Self::Variants { variants, .. } => match &variants[..] {
                [none, some] if none.link == Self::NOTHING && none.tags == Both::twice(Some(0)) => {
                    match &some.link {
                        Self::Record(only) if only.len() == 1 && only[0].at == Both::twice(0) => {
                            &only[0].link
                        }
                        _ => return None,
                    }
                }
                _ => return None,
            },
            other => other,
        };
        let Self::Owner(owner) = owner else {
            return None;
        };
        let is_pointer =
            |role: Role| matches!(owner.stores[role].home, Home::Block { address_at: 0, .. });
        let recurs = matches!(owner.elements.link, Self::Recursive(_));
        (owner.is_single && recurs && Role::BOTH.into_iter().all(is_pointer)).then_some(owner)
    }
}

impl Aim {
    fn before(self) -> u64 {
        if let Self::Parent(bytes) = self {
            bytes
        } else {
            0
        }
    }

    /// One bit: the side's value is such a pointer, if this edge is the hole.
    pub fn is_met(self, world: &World, edge: &Edge, role: Role, value: Value) -> Term {
        let (terms, cell) = (world.terms, edge.cells[role]);
        match self {
            Self::Root => terms.truth(true),
            Self::Node => same_values(world, edge.contents[role], value),
            Self::Parent(_) if world.as_word(edge.depth) == Some(0) => {
                same_values(world, Value::number(world.word(0)), value)
            }
            Self::Cell | Self::Parent(_) => {
                let before = self.before();
                let bits = terms.sub(cell.bits, world.word(before));
                let is_aligned = |it: &(Term, Option<ObjectId>)| {
                    it.1.is_none_or(|id| world.alignment(id) >= POINTER_BYTES)
                };
                terms.all([
                    terms.truth(
                        before.is_multiple_of(POINTER_BYTES)
                            && world.targets(cell.provenance).iter().all(is_aligned),
                    ),
                    world.is_zero(terms.and(cell.bits, world.word(POINTER_BYTES - 1))),
                    terms.less_or_equal(world.word(before), cell.bits),
                    same_values(world, Value { bits, ..cell }, value),
                ])
            }
        }
    }
}

impl Context<'_> {
    pub fn walk(
        &self,
        harness: &Harness,
        position: &Position,
        edge: &Link,
        roots: Both<Value>,
    ) -> Option<Walked> {
        let world = &self.world;
        let mut comparer = Comparer {
            context: self,
            harness,
            memory: Both::try_from_fn(|role| Ok::<_, ()>(&position.state(role).ok_or(())?.memory))
                .ok()?,
            is_concrete: false,
            found: Comparison::default(),
        };
        let cells =
            roots.map(|it| Object::new(world, world.word(POINTER_BYTES), Contents::holding(it)));
        comparer.follow_edges(edge, cells.as_ref().map(|it| Place::start(world, it)));
        let are_set = Role::BOTH.map(|role| world.is_initialised(roots[role]));
        Some(Walked {
            is_related: world
                .terms
                .and(world.terms.all(are_set), comparer.found.agrees(world.terms)),
            edges: comparer.found.walk.edges,
            blocks: comparer.found.walk.claims,
        })
    }
}

impl Edge {
    /// The one that these slots are, with these values.
    pub fn at_the_top(world: &World, roots: Both<(Slot, Value)>) -> Self {
        let nowhere = world.partly_initialised(world.word(0), world.word(u64::MAX));
        let cell = |slot| match slot {
            Slot::Cell { object, offset, .. } => Value::pointer(object, world.word(offset)),
            _ => nowhere,
        };
        Self {
            guard: world.terms.truth(true),
            cells: roots.map(|it| cell(it.0)),
            contents: roots.map(|it| it.1),
            depth: world.word(0),
        }
    }
}

impl Fold {
    /// The first slot of each side's that holds the root.
    fn roots(&self) -> Option<Both<Slot>> {
        let root = |role| {
            self.pointers
                .iter()
                .find(|it| (it.0.role(), it.1) == (role, Aim::Root))
        };
        Both::try_from_fn(|role| root(role).map(|it| it.0).ok_or(())).ok()
    }

    pub fn new(world: &World, edge: Link, pointers: Vec<(Slot, Aim)>) -> Self {
        let origin = Origin::Given {
            name: format!("#{}", world.fresh_number()).into(),
            read_only: false,
        };
        Self {
            edge,
            pointers,
            is_null: None,
            depth: world.object(origin, POINTER_BYTES, Some("blocks_passed".into())),
        }
    }

    fn has_a_hole(&self) -> bool {
        self.pointers.iter().any(|it| it.1 != Aim::Root)
    }

    /// Whether a block has a field that may follow from the blocks after it. A context with such
    /// a one is not related whatever its hole holds.
    fn derives_from_what_follows(&self, context: &Context) -> bool {
        let Some(Link::Recursive(types)) = self.edge.as_edge().map(|it| &it.elements.link) else {
            return true;
        };
        let is_derived =
            |it: &Link| matches!(it, Link::Surplus(it) if matches!(**it, Surplus::Derived { .. }));
        let derives = |it: &Link| {
            matches!(it, Link::Represented(_))
                && it.any(is_derived)
                && it.any(|it| matches!(it, Link::Recursive(_)))
        };
        (context.unfolded(types).ok()).is_none_or(|block| block.any(derives))
    }

    /// Takes the structures out of the position, and gives one bit: they were as it says.
    pub fn fold(
        &self,
        context: &Context,
        harness: &Harness,
        position: &mut Position,
    ) -> Option<Term> {
        let (world, terms) = (&context.world, context.world.terms);
        let values = position.values(world, self.pointers.iter().map(|it| it.0))?;
        let aimed = || {
            self.pointers
                .iter()
                .zip(&values)
                .map(|(it, &value)| (it.0.role(), it.1, value))
        };
        let slots = self.roots()?;
        let roots = Both::try_from_fn(|role| {
            position
                .values(world, [slots[role]].into_iter())
                .map(|it| it[0])
                .ok_or(())
        })
        .ok()?;
        let walked = context.walk(harness, position, &self.edge, roots)?;
        let top = Edge::at_the_top(world, Both::from_fn(|role| (slots[role], roots[role])));
        let copies = aimed().filter(|it| it.1 == Aim::Root);
        let mut all =
            Vec::from_iter(copies.map(|(role, _, value)| same_values(world, roots[role], value)));
        all.push(walked.is_related);
        let is_as_said = |pointer| {
            let is_null = same_values(world, Value::number(world.word(0)), pointer);
            (self.is_null).map_or(terms.truth(true), |said| {
                terms.equal(is_null, terms.truth(said))
            })
        };
        let (mut is_found, mut depth) = (terms.truth(false), world.word(0));
        for edge in [&top]
            .into_iter()
            .chain(&walked.edges)
            .filter(|_| self.has_a_hole())
        {
            let follow = aimed().map(|(role, aim, value)| aim.is_met(world, edge, role, value));
            let is_hole =
                terms.all(follow.chain([edge.guard, is_as_said(edge.contents.candidate)]));
            depth = if world.is_false(is_found) {
                edge.depth
            } else {
                terms.select(is_hole, edge.depth, depth)
            };
            is_found = terms.or(is_found, is_hole);
        }
        all.push(if self.has_a_hole() {
            is_found
        } else {
            is_as_said(roots.candidate)
        });

        // Nothing would remember a write to a structure that is shared.
        if matches!(slots.candidate, Slot::Cell { object, .. } if is_read_only(world, object)) {
            let written = walked
                .blocks
                .iter()
                .filter_map(|it| Some(position.object(world, it.0, it.2)?.is_written));
            all.push(terms.not(terms.any(written)));
        }
        // A slot within the structure would be gone, and so would what a function was lent.
        let is_taken = |role, id| walked.blocks.iter().any(|it| (it.0, it.2) == (role, id));
        let is_within = |it: &(Slot, Aim)| matches!(it.0, Slot::Cell { role, object, .. } if is_taken(role, object));
        let is_lent = |it: &(Role, Term, ObjectId)| {
            position
                .memory(it.0)
                .is_none_or(|own| own.loan(it.2).is_some())
        };
        if self.pointers.iter().any(is_within) || walked.blocks.iter().any(is_lent) {
            return None;
        }
        let condition = position.condition;
        for role in Role::BOTH {
            let blocks = walked.blocks.iter().filter(|it| it.0 == role);
            take_out(
                context,
                &mut position.state_mut(role)?.memory,
                blocks.map(|it| (it.1, it.2)),
                condition,
            );
        }
        for &(slot, _) in &self.pointers {
            position.assign(world, slot, Value::number(world.word(0)))?;
        }
        let ghost = Object::new(
            world,
            world.word(POINTER_BYTES),
            Contents::holding(Value::number(depth)),
        );
        position
            .state_mut(Role::Reference)?
            .memory
            .set(self.depth, ghost);
        Some(terms.all(all))
    }

    /// Puts structures into a folded position, and gives what holds of their variables.
    pub fn unfold(&self, context: &Context, position: &mut Position) -> Option<Term> {
        let (world, terms) = (&context.world, context.world.terms);
        if self.has_a_hole() && self.derives_from_what_follows(context) {
            return None;
        }
        let name = format!("#{} cursor", world.fresh_number());
        let (mut blocks, nodes, facts) = context.structures(&self.edge, &name, self.is_null)?;
        let slots = self.roots()?;
        let top = Edge::at_the_top(world, Both::from_fn(|role| (slots[role], nodes[role])));
        let ghost = position.object(world, Role::Reference, self.depth)?;
        let depth = ghost.contents.read_at(world, 0, POINTER_BYTES).bits;
        let is_top = terms.or(world.is_zero(depth), terms.truth(!self.has_a_hole()));
        let around = self.surround(world, &name, (depth, is_top), nodes, &mut blocks)?;
        for role in Role::BOTH {
            let memory = &mut position.state_mut(role)?.memory;
            let live = blocks[role]
                .iter()
                .filter(|it| !world.is_false(it.1.is_live));
            live.for_each(|(id, object)| memory.insert(world, id, object.clone()));
        }
        for &(slot, aim) in &self.pointers {
            let (role, hole, zero) = (slot.role(), around.holes[slot.role()], world.word(0));
            let bits = terms.sub(hole.bits, world.word(aim.before()));
            let (at_the_top, below) = match aim {
                Aim::Root => (nodes[role], Value::pointer(around.object, zero)),
                Aim::Node => (nodes[role], nodes[role]),
                Aim::Cell => (top.cells[role], hole),
                Aim::Parent(_) => (Value::number(zero), Value { bits, ..hole }),
            };
            position.assign(world, slot, world.select(is_top, at_the_top, below))?;
        }
        context.add_context(around);
        // No machine has room for more blocks than this.
        Some(terms.and(facts, terms.less_or_equal(depth, world.word(LARGEST_BLOCK))))
    }

    /// Adds a context, and a hole that leads to the nodes. Neither is there if the hole `is_top`.
    fn surround(
        &self,
        world: &World,
        name: &str,
        (depth, is_top): (Term, Term),
        nodes: Both<Value>,
        blocks: &mut Both<Memory>,
    ) -> Option<Surroundings> {
        let types = self.edge.as_edge()?.types.as_ref().map(|it| whole(it));
        let object = world.new_block(
            &format!("what leads to {name}"),
            types.reference.align.min(types.candidate.align),
        );
        world.seal(object, Seal::Frontier);
        world.twin(object, Role::Reference.program());
        let holes = Both::from_fn(|role| {
            let own = self.pointers.iter().filter(|it| it.0.role() == role);
            let at = own.map(|it| it.1.before()).max().unwrap_or(0);
            let id = world.given(
                &format!("the block before {name} in {role:?}"),
                POINTER_BYTES,
                false,
            );
            world.seal(id, Seal::Window);
            world.guess_edges(id, Guess::StartAndEnd);
            if at > 0 {
                let what = "a field of the block before a loop's cursor".into();
                world.seal(id, Seal::field(0..at, what).within(at + POINTER_BYTES));
            }
            let mut cell = Contents::uninitialised();
            cell.write_at(world, at, nodes[role]);
            for (id, size, contents) in [
                (id, at + POINTER_BYTES, cell),
                (object, types[role].size, Contents::uninitialised()),
            ] {
                let is_live = world.terms.not(is_top);
                blocks[role].set(
                    id,
                    Object {
                        is_live,
                        ..Object::new(world, world.word(size), contents)
                    },
                );
            }
            Value::pointer(id, world.word(at))
        });
        Some(Surroundings {
            object,
            types,
            edge: self.edge.clone(),
            holes,
            depth,
        })
    }
}

/// Ends the blocks, each on its inputs, and drops those of the heap that no input has.
fn take_out(
    context: &Context,
    memory: &mut Memory,
    blocks: impl Iterator<Item = (Term, ObjectId)>,
    condition: Term,
) {
    let (world, terms) = (&context.world, context.world.terms);
    for (guard, id) in blocks {
        world.supersede(id);
        if let Some(object) = memory.get_mut(world, id) {
            object.is_live = terms.and(object.is_live, terms.not(guard));
        }
    }
    let is_gone = |&(id, object): &(ObjectId, &Object)| {
        let is_dead = || {
            matches!(
                world.solve(&[condition, object.is_live], Effort::Brief),
                Answer::Unsatisfiable
            )
        };
        (world.is_on_heap(id) || world.is_window(id)) && !world.is_true(object.is_live) && is_dead()
    };
    let gone = Vec::from_iter(memory.iter().filter(is_gone).map(|it| it.0));
    gone.into_iter().for_each(|id| memory.remove(id));
}
