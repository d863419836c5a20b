//! Giving one identity to a block that is moved as it grows.
//!
//! Each reallocation makes a new object, so no two iterations of a loop that grows a block would have
//! the same state. Renaming the block, with every pointer to it, changes nothing that a run can see
//! but its address, of which nothing is then known.

use std::rc::Rc;

use keq_ir::Region;
use keq_solver::{Answer, Effort};
use keq_terms::Term;

use crate::{Contents, Object, ObjectId, Origin, Provenance, State, Targets, World};

/// The blocks that one pointer may lead into, each with when it does, and their new identity.
struct Renaming {
    blocks: Vec<(Term, ObjectId)>,
    house: ObjectId,
}

impl World<'_> {
    /// An identity for a block on the heap, which no run allocates.
    pub fn new_block(&self, name: &str, align: u64) -> ObjectId {
        let moment = (usize::MAX, vec![self.fresh_number()]);
        let origin = Origin::Allocated {
            context: self.contexts.borrow_mut().intern(moment),
            region: Region::Heap,
        };
        let id = self.object(origin, align, Some(name.into()));
        self.note_reused(id);
        id
    }
}

impl Renaming {
    fn when(&self, world: &World, id: ObjectId) -> Term {
        let own = self.blocks.iter().filter(|it| it.1 == id);
        world.terms.any(own.map(|it| it.0))
    }

    fn concerns(&self, world: &World, provenance: Provenance) -> bool {
        let mut all = self.blocks.iter().map(|it| it.1).chain([self.house]);
        all.any(|id| world.may_lead_to(provenance, id))
    }

    fn apply(&self, world: &World, provenance: Provenance) -> Provenance {
        if !self.concerns(world, provenance) {
            return provenance;
        }
        let terms = world.terms;
        let (mut targets, mut follows) = (Targets::new(), terms.truth(false));
        for (guard, target) in world.targets(provenance) {
            let moves = target.map_or(terms.truth(false), |id| self.when(world, id));
            follows = terms.or(follows, terms.and(guard, moves));
            targets.push((terms.and(guard, terms.not(moves)), target));
        }
        let mut targets =
            world.targets(world.outdated(world.provenance(targets.clone()), self.house));
        // A lone target is taken to be certain.
        (targets.iter_mut()).for_each(|it| it.0 = terms.and(it.0, terms.not(follows)));
        targets.push((follows, Some(self.house)));
        world.provenance(targets)
    }
}

impl State {
    /// Renames to `house` the block that such a pointer leads into, on the inputs that meet `condition`.
    /// Gives one bit: no bytes were lost that `house` named before. `None` if it cannot be renamed.
    pub fn rehouse(
        &mut self,
        world: &World,
        pointer: Provenance,
        house: ObjectId,
        condition: Term,
    ) -> Option<Term> {
        let (terms, targets) = (world.terms, world.targets(pointer).into_iter());
        let blocks = Vec::from_iter(targets.filter_map(|(guard, id)| Some((guard, id?))));
        let is_private = |id| self.memory.loan(id).is_none() && !world.is_sealed(id);
        let fits = |id| world.is_on_heap(id) && world.alignment(id) >= world.alignment(house);
        if !(blocks.iter().map(|it| it.1).chain([house])).all(|id| fits(id) && is_private(id)) {
            return None;
        }
        let renaming = Renaming { blocks, house };
        let mut moved: Option<Object> = None;
        for &(guard, id) in &renaming.blocks {
            world.note_reused(id);
            let Some(own) = self.memory.get(world, id).ok()? else {
                continue;
            };
            let is_live = terms.and(guard, own.is_live);
            let mut next = Object::new(
                world,
                terms.select(is_live, own.size, world.word(0)),
                own.contents,
            );
            next.is_live = is_live;
            if let Some(other) = moved {
                next.size = terms.select(guard, next.size, other.size);
                next.is_live = terms.or(is_live, other.is_live);
                next.contents = Contents::select(world, guard, &next.contents, &other.contents);
            }
            moved = Some(next);
        }
        let mut is_kept = terms.truth(true);
        for id in renaming.blocks.iter().map(|it| it.1).chain([house]) {
            let Some(left) = self.memory.get_mut(world, id) else {
                continue;
            };
            left.is_live = terms.and(left.is_live, terms.not(renaming.when(world, id)));
            let has_bytes = terms.and(left.is_live, terms.not(world.is_zero(left.size)));
            let is_gone = || {
                matches!(
                    world.solve(&[condition, left.is_live], Effort::Brief),
                    Answer::Unsatisfiable
                )
            };
            if id == house {
                is_kept = terms.and(is_kept, terms.not(has_bytes));
            }
            if id == house || world.is_false(left.is_live) || is_gone() {
                self.memory.remove(id);
            }
        }
        let moved = moved.unwrap_or_else(|| Object::dead(world));
        let is_written = terms.truth(true);
        self.memory.set(
            house,
            Object {
                is_written,
                ..moved
            },
        );

        let redirect = |provenance| renaming.apply(world, provenance);
        self.memory.redirect(&redirect)?;
        for frame in (self.callers.iter_mut().map(Rc::make_mut)).chain([&mut self.frame]) {
            (frame.registers.iter_mut().flatten())
                .for_each(|it| it.provenance = redirect(it.provenance));
        }
        Some(is_kept)
    }
}
