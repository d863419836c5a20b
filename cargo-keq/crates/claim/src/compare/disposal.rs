//! What has become of the blocks that a destructor, or a lemma's function, was given.

use keq_explore::{Memory, Object, ObjectId};
use keq_ir::POINTER_BITS;

use crate::bind::Link;
use crate::both::Both;
use crate::compare::{Comparer, Shown};
use crate::inputs::Block;
use crate::lemma::{Fate, Passed, Shape, Tree};
use crate::{Reason, Role, stub};

impl Comparer<'_, '_> {
    /// A destructor has freed each block that its argument owned, but perhaps for that of the value itself.
    pub(super) fn destroyed(&mut self) {
        let argument = self.context.binding.arguments.first().map(|it| &it.link);
        match (&self.harness.blocks[..], argument) {
            ([inner @ .., outer], Some(Link::Owner(_))) if outer.is_shell => self.freed(inner),
            (all, _) => self.freed(all),
        }
    }

    /// The reference has freed these blocks, and has no new ones.
    fn freed(&mut self, blocks: &[Block]) {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        // An invariant or a lemma may have given a block another identity.
        let is_new =
            |id| world.is_on_heap(id) && self.get(&self.harness.memory.reference, id).is_none();
        let new = Vec::from_iter(self.memory.reference.iter().filter(|it| is_new(it.0)));
        let why = "the destructor keeps memory that it has allocated or moved";
        (self.found.doubts).extend(new.into_iter().map(|it| (it.1.is_live, why.to_owned())));
        for block in blocks {
            let object = self.get(self.memory.reference, block.object);
            let when = object.map_or(terms.truth(false), |it| {
                terms.and(block.is_present, it.is_live)
            });
            let shown = || Both::new(false, true).map(Shown::Freed);
            self.report(Reason::Memory, || block.name.clone(), when, shown);
        }
    }

    fn get(&self, memory: &Memory, id: ObjectId) -> Option<Object> {
        memory.get(&self.context.world, id).ok().flatten()
    }

    /// The lemma's functions have left those vectors alone that its stand-in will. Gives the objects of all.
    pub(super) fn vectors(&mut self, shape: &Shape) -> Vec<ObjectId> {
        let (world, terms, harness) = (&self.context.world, self.context.world.terms, self.harness);
        let (mut all, mut breaches) = (Vec::new(), Vec::new());
        for (index, vector) in shape.vectors.iter().enumerate() {
            for role in Role::BOTH {
                let (memory, cell) = (
                    &harness.memory[role],
                    harness.arguments[role][shape.first_vector() + index],
                );
                let pointer = self
                    .context
                    .object(memory, cell)
                    .contents
                    .read_at(world, 0, 8);
                let passed = vector.passed(world, role, memory, pointer);
                breaches.push(terms.truth(passed.is_none()));
                for id in passed.iter().flat_map(Passed::objects) {
                    let after = self
                        .get(self.memory[role], id)
                        .unwrap_or_else(|| Object::dead(world));
                    breaches.extend(
                        (!vector.changes)
                            .then(|| terms.or(after.is_written, terms.not(after.is_live))),
                    );
                    all.push(id);
                }
            }
        }
        let (when, why) = (
            terms.any(breaches),
            "a lemma's function changes a vector that it should only read",
        );
        self.found
            .doubts
            .extend((!world.is_false(when)).then(|| (when, why.into())));
        all
    }

    /// The lemma's functions have done with their tree what its stand-in will. The `vectors` are no part of it.
    pub(super) fn fate(&mut self, shape: &Shape, tree: &Tree, vectors: &[ObjectId]) {
        let (world, terms, harness) = (&self.context.world, self.context.world.terms, self.harness);
        let mut breaches = Vec::new();
        for role in Role::BOTH
            .into_iter()
            .filter(|&role| tree.passing[role].is_some())
        {
            let cell = *harness.arguments[role]
                .last()
                .expect("the tree is an argument");
            let root = self
                .context
                .object(&harness.memory[role], cell)
                .contents
                .read_at(world, 0, 8);
            for (id, before) in harness.memory[role].iter() {
                let is_root = world
                    .targets(root.provenance)
                    .iter()
                    .any(|it| it.1 == Some(id));
                let is_own = world.is_on_heap(id) || id == cell;
                let after = self
                    .get(self.memory[role], id)
                    .unwrap_or_else(|| Object::dead(world));
                let is_kept = terms.and(
                    after.is_live,
                    terms.truth(after.contents.is_same(&before.contents)),
                );
                breaches.push(match tree.fate {
                    _ if vectors.contains(&id)
                        || (0..shape.buffers.len()).any(|it| harness.views(it).0[role] == id) =>
                    {
                        continue;
                    }
                    // That of a callback.
                    _ if !is_own && harness.region(id).is_some() => {
                        terms.or(after.is_written, terms.not(is_kept))
                    }
                    _ if !is_own => continue,
                    Fate::Replaced { is_returned } if id == cell && !is_returned[role] => continue,
                    _ if id == cell => terms.not(is_kept),
                    Fate::Kept { .. } => terms.or(after.is_written, terms.not(is_kept)),
                    Fate::Emptied if is_root => terms.not(after.is_live),
                    Fate::Emptied | Fate::Freed if role == Role::Candidate => {
                        let is_present = harness
                            .region(id)
                            .map_or(terms.truth(true), |it| it.is_present);
                        // An empty block is no allocation.
                        terms.all([
                            is_present,
                            after.is_live,
                            terms.not(world.is_zero(after.size)),
                        ])
                    }
                    _ => continue,
                });
            }
            let result = self
                .context
                .object(self.memory[role], harness.results[role])
                .contents;
            let numbers = shape
                .result_places()
                .map(|(at, size)| result.read_at(world, at, size));
            for number in numbers {
                breaches.push(terms.truth(number.provenance != keq_explore::Provenance::None));
                if let (Fate::Kept { counts: true }, POINTER_BITS) =
                    (tree.fate, terms.width(number.bits))
                {
                    breaches.push(terms.less(self.blocks_of_the_inputs(), number.bits));
                }
            }
        }
        let disposes = matches!(tree.fate, Fate::Emptied | Fate::Freed);
        breaches.push(terms.truth(disposes && !shape.vectors.is_empty()));
        let why = "a lemma's function does something else with its tree";
        self.found.doubts.push((terms.any(breaches), why.into()));
        match (tree.fate, &harness.blocks[..]) {
            _ if tree.passing.reference.is_none() => {}
            (Fate::Emptied, [inner @ .., _]) => self.freed(inner),
            (Fate::Freed, all) => self.freed(all),
            _ => {}
        }
    }

    /// Those that the candidate's inputs own, one value in each.
    fn blocks_of_the_inputs(&self) -> keq_terms::Term {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let owned = self.harness.regions.iter().filter(|it| it.is_single);
        let sizes = owned.filter_map(|region| {
            let key = region.owned.as_ref()?.elements.read_at(world, 0, 8).bits;
            let is_stub = world
                .stub_type(region.object, Role::Candidate.program())
                .is_some();
            let size = if is_stub {
                stub::size(world, key)
            } else {
                world.word(1)
            };
            Some(terms.select(region.is_present, size, world.word(0)))
        });
        sizes.fold(world.word(0), |sum, size| terms.add(sum, size))
    }
}
