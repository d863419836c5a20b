//! What an invariant says of two related structures.
//!
//! Where the loop walks them, all that lies above its cursor is a sealed context with one hole. Whatever
//! related values the hole is left with, the whole is related again, since the context was with the ones that it had.

use std::sync::Arc;

use keq_explore::sameness::same_values;
use keq_explore::{Contents, Memory, Object, ObjectId, Seal, Value, World};
use keq_ir::{LARGEST_BLOCK, POINTER_BYTES, Type};
use keq_terms::Term;

use crate::bind::{Home, Link, OwnerLink, Surplus};
use crate::both::Both;
use crate::compare::{Comparer, Comparison, Edge};
use crate::contained::Pointee;
use crate::inputs::{Harness, is_read_only};
use crate::invariant::fold::{Ghost, passed, take_out};
use crate::invariant::{Position, Slot};
use crate::place::Place;
use crate::stub::whole;
use crate::{Context, Role};

/// Two related structures, and the slots that lead into them.
#[derive(Clone)]
pub struct Structure {
    /// That of a pointer to a block, within a block.
    pub edge: Link,
    pub pointers: Vec<(Slot, Aim)>,
    /// What is known of the pointer in the hole, or without a hole of the root: whether it is null.
    pub is_null: Option<bool>,
    /// The number of blocks on the way to the hole.
    depth: Ghost,
    /// The numbers in passed blocks: each in the one that a slot leads into, or else in the one with the hole.
    memories: Vec<(Option<Slot>, Ghost)>,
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
    /// So many bytes into any block that is nearer to the root than the hole.
    Passed(u64),
}

/// A context that has been unfolded.
#[derive(Clone)]
pub struct Surroundings {
    /// Its first block.
    pub object: ObjectId,
    pub types: Both<Arc<Type>>,
    pub edge: Link,
    pub holes: Both<Value>,
    /// Those that stand for blocks in it, with all the numbers that a window can have.
    pub windows: Both<Vec<ObjectId>>,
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
            Self::Root | Self::Passed(_) => terms.truth(true),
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

impl Structure {
    /// The first slot of each side's that holds the root.
    fn roots(&self) -> Option<Both<Slot>> {
        let root = |role| {
            self.pointers
                .iter()
                .find(|it| (it.0.role(), it.1) == (role, Aim::Root))
        };
        Both::try_from_fn(|role| root(role).map(|it| it.0).ok_or(())).ok()
    }

    /// The sides that `reads_parent` may read the numbers beside the hole.
    pub fn new(
        world: &World,
        edge: Link,
        pointers: Vec<(Slot, Aim)>,
        reads_parent: Both<bool>,
    ) -> Self {
        let passed = pointers.iter().filter(|it| matches!(it.1, Aim::Passed(_)));
        let passed = passed.map(|it| (Some(it.0), Ghost::new(world, it.0.role(), "block_passed")));
        let parents = Role::BOTH.into_iter().filter(|&role| reads_parent[role]);
        let parents = parents.map(|role| (None, Ghost::new(world, role, "block_before")));
        Self {
            memories: passed.chain(parents).collect(),
            edge,
            pointers,
            is_null: None,
            depth: Ghost::new(world, Role::Reference, "blocks_passed"),
        }
    }

    pub fn reads_parent(&self) -> Both<bool> {
        Both::from_fn(|role| (self.memories.iter()).any(|it| it.0.is_none() && it.1.0 == role))
    }

    /// How far into its block the hole lies, at least.
    fn offset(&self, role: Role) -> u64 {
        let own = self.pointers.iter().filter(|it| it.0.role() == role);
        own.map(|it| it.1.before()).max().unwrap_or(0)
    }

    fn fields(&self, role: Role) -> Option<Vec<(u64, u64)>> {
        Some(passed::fields(
            &self.edge.as_edge()?.types[role].unfolded()?,
        ))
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

    pub(super) fn fold(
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
        let (edges, mut holes) = (
            Vec::from_iter([&top].into_iter().chain(&walked.edges)),
            top.cells,
        );
        for edge in edges.iter().filter(|_| self.has_a_hole()) {
            let follow = aimed().map(|(role, aim, value)| aim.is_met(world, edge, role, value));
            let is_hole =
                terms.all(follow.chain([edge.guard, is_as_said(edge.contents.candidate)]));
            depth = if world.is_false(is_found) {
                edge.depth
            } else {
                terms.select(is_hole, edge.depth, depth)
            };
            holes = Both::from_fn(|role| world.select(is_hole, edge.cells[role], holes[role]));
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
        let mut numbers = Vec::new();
        for &(slot, ghost) in &self.memories {
            let (role, is_top) = (ghost.0, world.is_zero(depth));
            let (pointer, offset) = match self
                .pointers
                .iter()
                .zip(&values)
                .find(|it| Some(it.0.0) == slot)
            {
                Some((&(_, Aim::Passed(offset)), &value)) => (value, offset),
                _ => (holes[role], self.offset(role)),
            };
            let block = Pointee::of(world, position.memory(role)?, pointer);
            let is_passed = is_passed(context, role, &block, (&edges, depth));
            let is_so = terms.and(
                is_passed,
                terms.equal(block.address.bits, world.word(offset)),
            );
            let is_moot = terms.and(is_top, terms.truth(slot.is_none()));
            all.push(terms.or(is_so, is_moot));
            let (fields, mut own) = (self.fields(role)?, Contents::uninitialised());
            for &(at, size) in &fields {
                let zero = Value::number(terms.constant(0, size as u32 * 8));
                own.write_at(
                    world,
                    at,
                    world.select(
                        is_moot,
                        zero,
                        block.object.contents.read_at(world, at, size),
                    ),
                );
            }
            numbers.push((ghost, passed::size(&fields), own));
        }
        take_out(
            context,
            position,
            &walked.blocks,
            self.pointers.iter().map(|it| it.0),
        )?;
        self.depth.put_number(world, position, depth)?;
        for (ghost, size, contents) in numbers {
            ghost.put(world, position, size, contents)?;
        }
        Some(terms.all(all))
    }

    pub(super) fn unfold(&self, context: &Context, position: &mut Position) -> Option<Term> {
        let (world, terms) = (&context.world, context.world.terms);
        if self.has_a_hole() && self.derives_from_what_follows(context) {
            return None;
        }
        let name = format!("#{} cursor", world.fresh_number());
        let (mut blocks, nodes, mut facts) = context.structures(&self.edge, &name, self.is_null)?;
        let slots = self.roots()?;
        let top = Edge::at_the_top(world, Both::from_fn(|role| (slots[role], nodes[role])));
        let depth = self.depth.take_number(world, position)?;
        let is_top = terms.or(world.is_zero(depth), terms.truth(!self.has_a_hole()));
        let (mut parents, mut windows) = (Both::<Option<Contents>>::default(), Vec::new());
        for &(slot, ghost @ Ghost(role, _)) in &self.memories {
            let numbers = ghost.take(world, position)?;
            let Some(slot) = slot else {
                parents[role] = Some(numbers);
                continue;
            };
            let name = format!("block {} before {name}", windows.len());
            let (id, object) = passed::window(world, &name, (&self.fields(role)?, numbers), None);
            blocks[role].set(id, object);
            windows.push((slot, id));
            facts = terms.and(facts, terms.not(is_top));
        }
        let mut around =
            self.surround(world, &name, (depth, is_top), (nodes, parents), &mut blocks)?;
        (windows.iter()).for_each(|&(slot, id)| around.windows[slot.role()].push(id));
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
                Aim::Passed(offset) => {
                    let pointer = Value::pointer(
                        windows.iter().find(|it| it.0 == slot)?.1,
                        world.word(offset),
                    );
                    (pointer, pointer)
                }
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
        (nodes, mut parents): (Both<Value>, Both<Option<Contents>>),
        blocks: &mut Both<Memory>,
    ) -> Option<Surroundings> {
        let types = self.edge.as_edge()?.types.as_ref().map(|it| whole(it));
        let object = world.new_block(
            &format!("what leads to {name}"),
            types.reference.align.min(types.candidate.align),
        );
        world.seal(object, Seal::Frontier);
        world.twin(object, Role::Reference.program());
        let (mut holes, mut windows) = (nodes, Both::<Vec<_>>::default());
        for role in Role::BOTH {
            let (at, name) = (
                self.offset(role),
                format!("the block before {name} in {role:?}"),
            );
            let is_read = parents[role].is_some();
            let fields = if is_read {
                self.fields(role)?
            } else {
                Vec::new()
            };
            let mut contents = parents[role].take().unwrap_or_else(Contents::uninitialised);
            contents.write_at(world, at, nodes[role]);
            let (id, window) = passed::window(world, &name, (&fields, contents), Some(at));
            let rest = Object::new(
                world,
                world.word(types[role].size),
                Contents::uninitialised(),
            );
            let is_live = world.terms.not(is_top);
            blocks[role].set(id, Object { is_live, ..window });
            blocks[role].set(object, Object { is_live, ..rest });
            holes[role] = Value::pointer(id, world.word(at));
            windows[role].extend(is_read.then_some(id));
        }
        Some(Surroundings {
            object,
            types,
            edge: self.edge.clone(),
            holes,
            windows,
            depth,
        })
    }
}

/// One bit: the block, or a window that stands for it, is nearer to the root than a hole at this depth.
fn is_passed(
    context: &Context,
    role: Role,
    block: &Pointee,
    (edges, depth): (&[&Edge], Term),
) -> Term {
    let (world, terms, contexts) = (&context.world, context.world.terms, context.contexts());
    let is_before = |id, edge: &Edge| {
        let targets = world.targets(edge.contents[role].provenance).into_iter();
        let leads_there = terms.any(targets.filter(|it| it.1 == Some(id)).map(|it| it.0));
        let is_beside = |it: &Surroundings| {
            it.windows[role].contains(&id)
                && it.holes[role].provenance == edge.cells[role].provenance
        };
        let is_so = match contexts.iter().any(is_beside) {
            true => terms.less_or_equal(edge.depth, depth),
            false => terms.and(leads_there, terms.less(edge.depth, depth)),
        };
        terms.all([edge.guard, is_so, terms.truth(!world.is_frontier(id))])
    };
    let each = |&(guard, id): &(Term, ObjectId)| {
        terms.and(guard, terms.any(edges.iter().map(|it| is_before(id, it))))
    };
    terms.any(block.targets.iter().map(each))
}
