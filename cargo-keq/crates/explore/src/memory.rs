//! The objects that exist on one path.
//!
//! A pointer is an object and an offset, so objects never alias and an access is checked against
//! one object's bounds. An object that is absent is dead, except for a global, which is then as it
//! was before the call, or as the external functions that can reach it have left it.

use std::collections::BTreeMap;

use keq_ir::Unsupported;
use keq_terms::Term;

use crate::reach::Exposure;
use crate::shared::Shared;
use crate::{Contents, ObjectId, Provenance, World};

/// An object's state.
#[derive(Clone)]
pub struct Object {
    /// In bytes.
    pub size: Term,
    /// One bit: it has not died on this path.
    pub is_live: Term,
    /// One bit: this path has written to it.
    pub is_written: Term,
    /// Its bytes.
    pub contents: Contents,
    /// While it is unwritten: the offset of its only zero byte, if that is known.
    pub terminator: Option<Term>,
}

impl Object {
    /// A live object.
    pub fn new(world: &World, size: Term, contents: Contents) -> Self {
        let (is_live, is_written) = (world.terms.truth(true), world.terms.truth(false));
        Self {
            size,
            is_live,
            is_written,
            contents,
            terminator: None,
        }
    }

    /// One that is not there.
    pub fn dead(world: &World) -> Self {
        Self {
            is_live: world.terms.truth(false),
            ..Self::new(world, world.word(0), Contents::uninitialised())
        }
    }

    /// A size that it never exceeds.
    pub fn limit(&self, world: &World) -> u64 {
        world.terms.range(self.size).1.min(1 << 63) as u64
    }

    /// Reads 1 to 16 bytes that lie within it.
    pub fn read(&self, world: &World, offset: Term, length: u64) -> crate::Value {
        self.contents.read(world, offset, length, self.limit(world))
    }

    /// Changes the contents where `guard` holds.
    pub fn update(&mut self, world: &World, guard: Term, change: impl FnOnce(&mut Contents)) {
        self.is_written = world.terms.or(self.is_written, guard);
        self.terminator = None;
        if world.is_true(guard) {
            change(&mut self.contents);
        } else {
            let before = self.contents.clone();
            change(&mut self.contents);
            self.contents = Contents::select(world, guard, &self.contents, &before);
        }
    }

    fn is_same(&self, other: &Self) -> bool {
        (self.size, self.is_live) == (other.size, other.is_live)
            && self.contents.is_same(&other.contents)
    }
}

/// The objects of one path. Cloning costs a little for each.
#[derive(Clone, Default)]
pub struct Memory {
    objects: BTreeMap<ObjectId, Object>,
    pub(crate) exposure: Exposure,
    /// Set in a world that has a shared memory.
    pub shared: Option<Shared>,
}

impl Memory {
    /// Makes the object exist, in this state.
    pub fn insert(&mut self, world: &World, id: ObjectId, object: Object) {
        world.place(id, object.size);
        self.objects.insert(id, object);
    }

    /// [`Memory::insert`], for an object whose size says nothing about addresses.
    pub fn set(&mut self, id: ObjectId, object: Object) {
        self.objects.insert(id, object);
    }

    /// Makes facts about addresses use these objects' sizes, and not those of another memory.
    pub fn place(&self, world: &World) {
        self.iter()
            .for_each(|(id, object)| world.place(id, object.size));
    }

    /// Whether the object has been set, and has not ended since.
    pub fn has(&self, id: ObjectId) -> bool {
        self.objects.contains_key(&id)
    }

    /// Makes the object dead.
    pub fn remove(&mut self, id: ObjectId) {
        self.objects.remove(&id);
        self.exposure.loans.remove(&id);
    }

    /// The object, unless it is dead for every input. The error is a global that cannot be lowered.
    pub fn get(&self, world: &World, id: ObjectId) -> Result<Option<Object>, Unsupported> {
        if let Some(object) = self.objects.get(&id) {
            return Ok(Some(object.clone()));
        }
        if let Some((family, _)) = world.membership(id) {
            return Ok((self.objects.get(&family)).and_then(|it| world.member_like(id, it)));
        }
        Ok(world.global(id)?.map(|(global, mut object)| {
            self.exposure.catch_up(world, id, &global, &mut object);
            object
        }))
    }

    /// Only these of its objects.
    pub(crate) fn part(&self, ids: &[ObjectId], exposure: Exposure) -> Self {
        let entry = |&id: &ObjectId| Some((id, self.objects.get(&id)?.clone()));
        Self {
            objects: ids.iter().filter_map(entry).collect(),
            exposure,
            shared: None,
        }
    }

    /// The object to change, unless it is dead, cannot be lowered or is a family's member.
    pub fn get_mut(&mut self, world: &World, id: ObjectId) -> Option<&mut Object> {
        if !self.objects.contains_key(&id) && world.membership(id).is_none() {
            self.objects.insert(id, self.get(world, id).ok()??);
        }
        self.objects.get_mut(&id)
    }

    /// Every object but the globals that were never set.
    pub fn iter(&self) -> impl Iterator<Item = (ObjectId, &Object)> {
        self.objects.iter().map(|(&id, object)| (id, object))
    }

    /// Makes the pointers to the object dangle for good.
    pub(crate) fn outdate(&mut self, world: &World, id: ObjectId) {
        for object in self.objects.values_mut() {
            object.contents.outdate(world, id);
        }
    }

    /// `None` if a pointer that would change lies at no constant offset.
    pub(crate) fn redirect(&mut self, change: &impl Fn(Provenance) -> Provenance) -> Option<()> {
        (self.objects.values_mut()).try_for_each(|object| object.contents.redirect(change))
    }

    pub(crate) fn is_same(&self, other: &Self) -> bool {
        let state = |it: &Self| it.shared.as_ref().map(|it| (it.contents, it.epoch));
        state(self) == state(other)
            && self.objects.len() == other.objects.len()
            && self
                .iter()
                .zip(other.iter())
                .all(|(own, other)| own.0 == other.0 && own.1.is_same(other.1))
    }

    /// `if_set` where `condition` holds, else `if_clear`.
    pub fn select(world: &World, condition: Term, if_set: &Self, if_clear: &Self) -> Self {
        let terms = world.terms;
        let only_clear = if_clear
            .objects
            .keys()
            .filter(|id| !if_set.objects.contains_key(id));
        let merge = |&id: &ObjectId| {
            let [set, clear] = [if_set, if_clear].map(|side| side.get(world, id).ok().flatten());
            let only = |object: Object, when| Object {
                is_live: terms.and(when, object.is_live),
                ..object
            };
            let merged = match (set, clear) {
                (Some(set), Some(clear)) => Object {
                    size: terms.select(condition, set.size, clear.size),
                    is_live: terms.select(condition, set.is_live, clear.is_live),
                    is_written: terms.select(condition, set.is_written, clear.is_written),
                    contents: Contents::select(world, condition, &set.contents, &clear.contents),
                    terminator: set
                        .terminator
                        .filter(|_| set.terminator == clear.terminator),
                },
                (Some(set), None) => only(set, condition),
                (None, clear) => only(clear?, terms.not(condition)),
            };
            Some((id, merged))
        };
        Self {
            objects: if_set
                .objects
                .keys()
                .chain(only_clear)
                .filter_map(merge)
                .collect(),
            // Only paths with the same calls and loans are merged.
            exposure: if_set.exposure.clone(),
            shared: (if_set.shared.as_ref().zip(if_clear.shared.as_ref()))
                .map(|(set, clear)| Shared::select(world, condition, set, clear)),
        }
    }
}
