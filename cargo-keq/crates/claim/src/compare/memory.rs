//! The memory that a caller can see: behind the arguments, and in globals.

use keq_explore::{Object, ObjectId, Origin};
use keq_ir::{Global, Mutability};

use crate::bind::Elements;
use crate::both::Both;
use crate::compare::{Compared, Comparer};
use crate::inputs::{Region, is_read_only};
use crate::name::Name;
use crate::place::Place;
use crate::{Reason, Role};

impl Comparer<'_, '_> {
    pub(crate) fn compare_memory(&mut self) {
        let (context, harness) = (self.context, self.harness);
        let is_unchanged = |role: Role| {
            let mut inputs = harness.memory[role]
                .iter()
                .filter(|&(id, _)| id != harness.raw_results[role] && id != harness.results[role]);
            inputs.all(|(id, before)| {
                let after = self.memory[role].get(&context.world, id).ok().flatten();
                after.is_some_and(|it| {
                    it.is_live == before.is_live && it.contents.is_same(&before.contents)
                })
            })
        };
        self.found.walk.is_unchanged = Role::BOTH.into_iter().all(is_unchanged);
        self.found.walk.is_in_place = true;
        for index in 0..harness.regions.len() {
            let earlier = self.found.walk.claims.len();
            self.region(index);
            self.passing_writes(index, earlier);
        }
        (self.found.walk.is_in_place, self.found.walk.is_unchanged) = (false, false);
        if context.options.is_destructor {
            self.destroyed();
        } else if let crate::Purpose::Trial(Some(claim)) = context.purpose {
            let own = self.vectors(&claim.shape);
            (claim.shape.tree.iter()).for_each(|tree| self.fate(&claim.shape, tree, &own));
        }
        self.copies();
        self.errno();
        self.lasting_loans();
        self.globals();
    }

    pub fn globals(&mut self) {
        let (context, harness) = (self.context, self.harness);
        (0..harness.globals.len()).for_each(|index| self.bound_global(index));
        self.linked_globals();
        let earlier = self.found.mismatches.len();
        for (id, global, _) in context.world.mutable_globals() {
            if global.mutability == Mutability::Mutable
                && !harness.binds(id)
                && self.linked_twin(id).is_none()
            {
                self.unbound_global(id, &global);
            }
        }
        for mismatch in &mut self.found.mismatches[earlier..] {
            mismatch.is_stray = true;
        }
    }

    pub(crate) fn bound_global(&mut self, index: usize) {
        let (context, world) = (self.context, &self.context.world);
        let (ids, global) = (self.harness.globals[index], &context.binding.globals[index]);
        let name = Name::Root(&global.name);
        self.objects(&global.link, ids, name, Reason::Memory);
        let types = context.sides.map(|side| &side.globals[index].ty);
        // Only its own file reads such a global's padding, and no function that does is proven.
        let is_named_only = matches!(world.global(ids.reference), Ok(Some((it, _))) if it.visibility == keq_ir::Visibility::Private);
        if !is_named_only
            && types.map(|ty| ty.size).is_same()
            && global.link.disparity(name).is_none()
        {
            let objects = Both::from_fn(|role| context.object(self.memory[role], ids[role]));
            let compared = Compared {
                places: objects.as_ref().map(|object| Place::start(world, object)),
                name,
                reason: Reason::Memory,
                guard: world.terms.truth(true),
            };
            let before = context.object(&self.harness.memory.reference, ids.reference);
            self.padding((types.candidate, &global.link), None, &before, compared);
        }
    }

    fn region(&mut self, index: usize) {
        let (context, world) = (self.context, &self.context.world);
        let region = &self.harness.regions[index];
        if region.owned.is_some() && !self.harness.lent.contains(&region.object) {
            return;
        }
        let (ids, elements) = self.harness.views(index);
        let objects = Both::from_fn(|role| context.object(self.memory[role], ids[role]));
        let mut guard = region.is_present;
        if region.owned.is_some() {
            let own = self
                .memory
                .candidate
                .get(world, ids.candidate)
                .ok()
                .flatten();
            let is_kept = own.map_or(world.terms.truth(false), |it| it.is_live);
            let theirs = self
                .memory
                .reference
                .get(world, ids.reference)
                .ok()
                .flatten();
            let is_used = theirs.map_or(world.terms.truth(true), |it| {
                let is_freed = world.terms.not(it.is_live);
                world.terms.or(
                    is_freed,
                    world.terms.and(it.is_written, world.terms.not(is_kept)),
                )
            });
            let why = format!(
                "the reference only borrows `{}`, and one side frees it",
                region.name
            );
            self.found
                .doubts
                .push((world.terms.and(guard, is_used), why));
            guard = world.terms.and(guard, is_kept);
        }
        if world.is_promised_constant(ids.reference)
            && self.harness.arrangement.is_plain()
            && world.watch_of(region.object).is_some()
        {
            let (terms, written) = (world.terms, objects.as_ref().map(|it| it.is_written));
            let when = terms.and(written.candidate, terms.not(self.surely(written.reference)));
            let why = format!(
                "{} writes to `{}`, for which callers may pass a constant",
                context.title(Role::Candidate),
                region.name
            );
            self.found.doubts.push((when, why));
        }
        if ids.is_same()
            && !elements.link.owns()
            && objects
                .reference
                .contents
                .is_same(&objects.candidate.contents)
        {
            return;
        }
        // Pointers into families, whose members cannot change, still lead to the same values.
        let is_untouched = |role: Role| {
            let before = context.object(&self.harness.memory[role], ids[role]);
            objects[role].contents.is_same(&before.contents)
        };
        if world.as_word(region.count).is_none()
            && crate::bind::needs_objects(&region.element)
            && !self.harness.is_partial
            && region.owned.is_none()
            && Role::BOTH.into_iter().all(is_untouched)
        {
            return;
        }
        let compared = Compared {
            places: objects.as_ref().map(|object| Place::start(world, object)),
            name: Name::Root(&region.name),
            reason: Reason::Memory,
            guard,
        };
        if region.is_single {
            self.value(
                &elements.link,
                Compared {
                    name: Name::Target(&compared.name),
                    ..compared
                },
            );
        } else {
            self.sequence(&elements, region.count, compared);
        }
        if elements.are_laid_out_alike() {
            let before = context.object(&self.harness.memory.reference, ids.reference);
            let (count, name) = match region.is_single {
                true => (None, Name::Target(&compared.name)),
                false => (Some(region.count), compared.name),
            };
            self.padding(
                (&region.element, &elements.link),
                count,
                &before,
                Compared { name, ..compared },
            );
        }
        // The reference can see a string's NUL, which the candidate has no way to change.
        let sizes =
            Both::from_fn(|role| context.object(&self.harness.memory[role], ids[role]).size);
        if ids.is_same() && !sizes.is_same() {
            self.terminator(compared, region.count);
        }
    }

    /// Another shared reference, or a global, may be the same memory. It would show a write of the
    /// reference's even if that is undone. The region owns the blocks that were claimed after the `earlier` ones.
    fn passing_writes(&mut self, index: usize, earlier: usize) {
        let (world, regions) = (&self.context.world, &self.harness.regions);
        let is_shared = |it: &Region| is_read_only(world, it.object);
        let has_company = || {
            regions.iter().filter(|it| is_shared(it)).nth(1).is_some()
                || !world.mutable_globals().is_empty()
                || !world.families().is_empty()
        };
        if !is_shared(&regions[index]) || !has_company() {
            return;
        }
        let [theirs, own] = Role::BOTH.map(|role| {
            let claims = self.found.walk.claims[earlier..]
                .iter()
                .filter(|it| it.0 == role);
            let blocks = claims
                .map(|it| it.2)
                .chain([self.harness.objects_of(index)[role]]);
            world
                .terms
                .any(blocks.map(|id| self.context.object(self.memory[role], id).is_written))
        });
        // Where the candidate writes too it has cells, whose sharing is a matter of arrangements.
        let written = world.terms.and(theirs, world.terms.not(self.surely(own)));
        let why = format!(
            "the reference writes to `{}`, which is shared",
            regions[index].name
        );
        self.found.doubts.push((written, why));
    }

    /// One bit: what counts as written has been. An invariant, a summary or a lemma takes an object
    /// for written wherever it may be.
    fn surely(&self, is_written: keq_terms::Term) -> keq_terms::Term {
        let world = &self.context.world;
        let is_vague = !world.is_false(is_written)
            && (world.overseer.is_some()
                || world.explored_functions().iter().any(|it| it.has_loops()));
        world.terms.and(is_written, world.terms.truth(!is_vague))
    }

    /// A write rules out a proof. It is a difference if the other side leaves something else there.
    fn unbound_global(&mut self, id: ObjectId, global: &Global) {
        let (context, world) = (self.context, &self.context.world);
        let is_owner = |role: &Role| matches!(world.origin(id), Origin::Global(program, _) if program == role.program());
        let Some(role) = Role::BOTH.into_iter().find(is_owner) else {
            return;
        };
        let after = context.object(self.memory[role], id);
        if world.is_false(after.is_written) {
            return;
        }
        let theirs = self
            .twin(role.other(), global)
            .unwrap_or_else(|| context.object(&self.harness.memory[role], id));
        let mut objects = Both::twice(&theirs);
        objects[role] = &after;
        self.untyped(&global.name, objects);
        let why = format!(
            "{} writes to the global `{}`, which {globals} does not bind",
            context.title(role),
            global.name,
            globals = context.words().globals
        );
        self.found.doubts.push((after.is_written, why));
    }

    /// Two objects of one size, by their bytes.
    pub fn untyped(&mut self, name: &str, objects: Both<&Object>) {
        let world = &self.context.world;
        let compared = Compared {
            places: objects.map(|object| Place::start(world, object)),
            name: Name::Root(name),
            reason: Reason::Memory,
            guard: world.terms.truth(true),
        };
        match world.as_word(objects.reference.size) {
            _ if objects
                .reference
                .contents
                .is_same(&objects.candidate.contents) => {}
            Some(size @ (1 | 2 | 4 | 8)) => self.value(&Elements::unsigned(size).link, compared),
            _ => self.sequence(&Elements::unsigned(1), objects.reference.size, compared),
        }
    }

    /// The global of the same name and size as this side leaves it, when both are in one language.
    fn twin(&self, role: Role, global: &Global) -> Option<Object> {
        let (context, world) = (self.context, &self.context.world);
        let is_one_language = context.sides.map(|side| &side.language).is_same();
        let id = world
            .program(role.program())
            .find_global(&global.name)
            .filter(|_| is_one_language)?;
        let twin = world.program(role.program()).global(id).ok()?;
        (twin.contents.values.len() == global.contents.values.len()).then_some(())?;
        Some(context.object(
            self.memory[role],
            world.symbol(role.program(), keq_ir::Symbol::Global(id)),
        ))
    }
}
