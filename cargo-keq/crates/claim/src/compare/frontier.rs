//! What lies beyond the part of a linked structure that is unfolded.

use keq_explore::Value;
use keq_ir::POINTER_BITS;
use keq_terms::Term;

use crate::Role;
use crate::bind::{Home, Link, OwnerLink, PointerLink};
use crate::both::Both;
use crate::compare::{Compared, Comparer, Comparison};
use crate::contained::{Contained, Pointee};
use crate::name::Name;
use crate::place::Place;
use crate::stub::{Stub, whole};

/// Where a block on each side holds the pointer to a further one, or null.
#[derive(Clone)]
pub struct Edge {
    /// One bit: both have it.
    pub guard: Term,
    /// Pointers to the pointers.
    pub cells: Both<Value>,
    pub contents: Both<Value>,
    /// How many blocks lie on the way there.
    pub depth: Term,
}

impl Comparer<'_, '_> {
    /// Compares two pointers by the link, and notes each further place that has it.
    pub(crate) fn follow_edges(&mut self, link: &Link, roots: Both<Place>) {
        self.found.walk.edge = Some(link.clone());
        let compared = Compared {
            places: roots,
            name: Name::Root("a linked structure"),
            reason: crate::Reason::Memory,
            guard: self.context.world.terms.truth(true),
        };
        self.value(link, compared);
    }

    pub(super) fn note_edge(&mut self, link: &Link, compared: Compared) {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let walk = &mut self.found.walk;
        let (Some(reference), Some(candidate)) = (walk.holders.reference, walk.holders.candidate)
        else {
            return;
        };
        if walk.edge.as_ref() == Some(link) && !world.is_false(compared.guard) {
            let (holders, places) = (Both::new(reference, candidate), compared.places);
            let cell = |role: Role| Value {
                provenance: holders[role],
                ..Value::number(terms.add(places[role].offset, world.word(places[role].bit / 8)))
            };
            let depth = world.word(walk.depth as u64);
            walk.edges.push(Edge {
                guard: compared.guard,
                cells: Both::from_fn(cell),
                contents: places.map(|it| it.read(world, POINTER_BITS)),
                depth: walk
                    .hidden
                    .iter()
                    .fold(depth, |sum, &more| terms.add(sum, more)),
            });
        }
    }

    /// There the sides agree by having the same thing in the same place. Gives the values on the other inputs.
    pub(super) fn within_frontier<'s>(
        &mut self,
        link: &OwnerLink,
        stores: &Both<Contained>,
        length: Term,
        compared: Compared<'s>,
    ) -> Compared<'s> {
        let (world, terms, harness) = (&self.context.world, self.context.world.terms, self.harness);
        let is_either = Role::BOTH.map(|role| {
            stores[role]
                .memory
                .leads_to(world, |id| world.is_frontier(id))
        });
        let is_beyond = terms.and(terms.any(is_either), terms.not(world.is_zero(length)));
        if world.is_false(is_beyond) {
            return compared;
        }
        let both_lead_to = |id| {
            terms.all(Role::BOTH.map(|role| stores[role].memory.leads_to(world, |it| it == id)))
        };
        let mut ways = Vec::new();
        if link.is_single
            && Role::BOTH
                .iter()
                .all(|&role| matches!(link.stores[role].home, Home::Block { .. }))
        {
            let stubs = Both::from_fn(|role| {
                let pointer = stores[role].memory.address;
                Stub::behind(
                    world,
                    role,
                    self.memory[role],
                    pointer,
                    &whole(&link.types[role]),
                )
            });
            let keys = terms.equal(stubs.reference.key, stubs.candidate.key);
            ways.push(terms.all([stubs.reference.is_there, stubs.candidate.is_there, keys]));
            let types = link.types.as_ref().map(|it| whole(it));
            for context in self
                .context
                .contexts()
                .into_iter()
                .filter(|it| it.types == types)
            {
                let is_it = both_lead_to(context.object);
                ways.push(is_it);
                self.hole(&context, compared.when(terms, is_it));
            }
        }
        let is_stub = |id| world.stub_type(id, Role::Candidate.program()).is_some();
        for region in harness
            .regions
            .iter()
            .filter(|it| it.is_frontier() && !is_stub(it.object))
        {
            let mut blocks = harness
                .blocks
                .iter()
                .filter(|it| it.object == region.object);
            let is_alike = blocks.all(|it| whole(&it.ty) == whole(&link.types.reference))
                && whole(&region.element) == whole(&link.types.candidate)
                && Role::BOTH.iter().all(|&role| stores[role].start.is_none());
            let is_as_long = terms.equal(length, region.count);
            ways.push(terms.all([
                both_lead_to(region.object),
                is_as_long,
                terms.truth(is_alike),
            ]));
        }
        let why = "may differ further from the arguments than was compared";
        self.doubt(
            compared,
            terms.and(is_beyond, terms.not(terms.any(ways))),
            why,
        );
        compared.when(terms, terms.not(is_beyond))
    }

    /// Goes on in the hole of a context, which relates the sides if that does.
    fn hole(&mut self, context: &crate::invariant::Surroundings, compared: Compared) {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        if world.is_false(compared.guard) {
            return;
        }
        let holes =
            Both::from_fn(|role| Pointee::of(world, self.memory[role], context.holes[role]));
        for role in Role::BOTH {
            self.doubt(
                compared,
                terms.not(holes[role].object.is_live),
                "has lost a part",
            );
            let windows = holes[role]
                .targets
                .iter()
                .map(|it| it.1)
                .chain(context.windows[role].iter().copied());
            let claims = windows.map(|id| (role, compared.guard, id));
            self.found.walk.claims.extend(claims);
        }
        let holders = context.holes.map(|it| Some(it.provenance));
        let outer = std::mem::replace(&mut self.found.walk.holders, holders);
        self.found
            .walk
            .hidden
            .push(terms.sub(context.depth, world.word(1)));
        let places = holes.as_ref().map(Pointee::place);
        self.value(&context.edge, Compared { places, ..compared });
        self.found.walk.hidden.pop();
        self.found.walk.holders = outer;
    }

    /// Nothing says which place of a structure such a pointer leads to.
    pub(super) fn doubt_the_folded(&mut self, link: &PointerLink, compared: Compared) {
        let world = &self.context.world;
        for role in Role::BOTH {
            let pointer = compared.places[role]
                .plus(link.sides[role].address_at)
                .read(world, POINTER_BITS);
            let pointee = Pointee::of(world, self.memory[role], pointer);
            let has_moved = pointee.leads_to(world, |id| world.is_superseded(id));
            let is_vague = world.terms.or(
                world
                    .terms
                    .and(has_moved, world.terms.not(pointee.object.is_live)),
                pointee.leads_to(world, |id| world.is_window(id)),
            );
            self.doubt(
                compared,
                is_vague,
                "points to a part of a structure that is folded",
            );
        }
    }
}

impl Comparison {
    /// One bit: they neither differ nor may.
    pub fn agrees(&self, terms: &keq_terms::Terms) -> Term {
        let doubts = self.doubts.iter().map(|it| it.0);
        terms.not(terms.any(self.mismatches.iter().map(|it| it.when).chain(doubts)))
    }
}
