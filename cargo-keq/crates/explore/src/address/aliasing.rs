//! Finding out which objects could not have overlapped unnoticed.
//!
//! Objects never share bytes. If two that really do are taken for apart, a run still goes the same
//! way unless it uses one after it has written the other, copies between them, or depends on where
//! one lies relative to the other. Each of those is noted here as a conflict, between two watched
//! objects or between one and a mutable global.
//!
//! Nothing writes a frozen object, so only a comparison of pointers brings it into conflict.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use keq_ir::{Mutability, Op, Type};

use crate::{Memory, ObjectId, Origin, Value, World};

/// An input that may be the memory of another.
#[derive(Clone)]
pub struct Watch {
    /// The parameters that lead to it. Bound globals are numbered after them.
    pub parameters: Vec<usize>,
    /// It lies behind a pointer within such a parameter.
    pub is_inner: bool,
    /// Nothing may write it during the call.
    pub is_frozen: bool,
    /// What it is a sequence of.
    pub element: Arc<Type>,
}

#[derive(Default)]
pub(super) struct Aliasing {
    watched: BTreeMap<ObjectId, Watch>,
    /// Those of them that are not frozen.
    changeable: Vec<ObjectId>,
    /// The mutable globals that have been used since there are such.
    globals: Vec<ObjectId>,
    /// Each with the last epoch in which it was noted.
    conflicts: BTreeMap<[ObjectId; 2], usize>,
    epoch: usize,
    pub has_compared_inputs: bool,
    has_seen_distance: bool,
    pub open_identities: BTreeSet<[ObjectId; 2]>,
}

impl World<'_> {
    /// Has the object's conflicts noted.
    pub fn watch(&self, object: ObjectId, watch: Watch) {
        let aliasing = &mut self.addresses.borrow_mut().aliasing;
        if !watch.is_frozen && !aliasing.changeable.contains(&object) {
            aliasing.changeable.push(object);
        }
        aliasing.watched.insert(object, watch);
    }

    /// What [`World::watch`] was told of the object.
    pub fn watch_of(&self, object: ObjectId) -> Option<Watch> {
        (self.addresses.borrow().aliasing.watched.get(&object)).cloned()
    }

    /// Every object that is watched.
    pub fn watches(&self) -> Vec<(ObjectId, Watch)> {
        Vec::from_iter(self.addresses.borrow().aliasing.watched.clone())
    }

    /// Begins an epoch, to tell later conflicts from earlier ones. The first is 0.
    pub fn next_epoch(&self) -> usize {
        let epoch = &mut self.addresses.borrow_mut().aliasing.epoch;
        *epoch += 1;
        *epoch
    }

    /// The pairs of objects that have been in conflict since the epoch began.
    pub fn conflicts_since(&self, epoch: usize) -> Vec<[ObjectId; 2]> {
        let all = &self.addresses.borrow().aliasing.conflicts;
        Vec::from_iter(all.iter().filter(|it| *it.1 >= epoch).map(|it| *it.0))
    }

    /// Whether any path has compared pointers into two different inputs.
    pub fn has_compared_inputs(&self) -> bool {
        self.addresses.borrow().aliasing.has_compared_inputs
    }

    /// Whether any comparison of watched objects has asked more than if they start at one place.
    pub fn has_seen_distance(&self) -> bool {
        self.addresses.borrow().aliasing.has_seen_distance
    }

    /// Each input with another object whose pointers some path has compared. They may be one in a
    /// real call, although no conflict says so.
    pub fn open_identities(&self) -> BTreeSet<[ObjectId; 2]> {
        self.addresses.borrow().aliasing.open_identities.clone()
    }

    /// Pointers into the two objects are compared by `op`, perhaps at the same offset in both.
    pub fn note_comparison(&self, op: Op, [first, second]: [ObjectId; 2], is_level: bool) {
        if first == second {
            return;
        }
        let is_watched = |id| self.addresses.borrow().aliasing.watched.contains_key(&id);
        let is_noted = match is_watched(first) && is_watched(second) {
            true => self.pair_up(first, second),
            false => self.note_conflict(first, second),
        };
        self.addresses.borrow_mut().aliasing.has_seen_distance |=
            is_noted && !(is_level && op == Op::Equal);
        for [input, other] in [[first, second], [second, first]] {
            let Origin::Given { read_only, .. } = self.origin(input) else {
                continue;
            };
            let may_be_one = match self.origin(other) {
                Origin::Given { read_only: too, .. } => {
                    self.addresses.borrow_mut().aliasing.has_compared_inputs = true;
                    read_only && too || self.is_changeable(input)
                }
                _ => matches!(self.global(other), Ok(Some((it, _))) if !it.is_mergeable),
            };
            if may_be_one && !is_noted {
                (self.addresses.borrow_mut().aliasing.open_identities).insert([input, other]);
            }
        }
    }

    /// Whether they may overlap in a real call although they have no conflicts: an input and a global,
    /// two inputs that are only read, or one that may be anywhere and any other.
    pub(super) fn may_overlap_unseen(&self, [first, second]: [ObjectId; 2]) -> bool {
        let may_overlap =
            |[input, other]: [ObjectId; 2]| match [input, other].map(|it| self.origin(it)) {
                [Origin::Given { .. }, Origin::Global(..)] => true,
                [
                    Origin::Given { read_only, .. },
                    Origin::Given { read_only: too, .. },
                ] => read_only && too || self.is_changeable(input),
                _ => false,
            };
        may_overlap([first, second]) || may_overlap([second, first])
    }

    fn is_changeable(&self, object: ObjectId) -> bool {
        (self.addresses.borrow().aliasing.changeable).contains(&object)
    }

    fn is_mutable_global(&self, object: ObjectId) -> bool {
        matches!(self.global(object), Ok(Some((it, _))) if it.mutability != Mutability::Constant)
    }

    /// Says whether they are objects that have conflicts.
    pub(crate) fn note_conflict(&self, first: ObjectId, second: ObjectId) -> bool {
        let meets = |[input, other]: [ObjectId; 2]| {
            self.is_changeable(input)
                && (self.is_changeable(other) || self.is_mutable_global(other))
        };
        (meets([first, second]) || meets([second, first])) && self.pair_up(first, second)
    }

    fn pair_up(&self, first: ObjectId, second: ObjectId) -> bool {
        if first != second {
            let Aliasing {
                conflicts, epoch, ..
            } = &mut self.addresses.borrow_mut().aliasing;
            conflicts.insert([first.min(second), first.max(second)], *epoch);
        }
        true
    }

    /// The object is read or written, on a path that has this memory.
    pub(crate) fn note_use(&self, memory: &Memory, object: ObjectId) {
        if self.addresses.borrow().aliasing.changeable.is_empty() {
            return;
        }
        let is_input = self.is_changeable(object);
        if !is_input && !self.is_mutable_global(object) {
            return;
        }
        let mut addresses = self.addresses.borrow_mut();
        let Aliasing {
            changeable,
            globals,
            ..
        } = &mut addresses.aliasing;
        let mut others = changeable.clone();
        if is_input {
            others.extend_from_slice(globals);
        } else if !globals.contains(&object) {
            globals.push(object);
        }
        drop(addresses);
        for other in others.into_iter().filter(|&other| other != object) {
            if matches!(memory.get(self, other), Ok(Some(it)) if !self.is_false(it.is_written)) {
                self.pair_up(object, other);
            }
        }
    }

    /// A call that is not entered may use any input or global, and relate those that it is passed.
    pub(crate) fn note_unseen_call(&self, memory: &Memory, arguments: &[Value]) {
        let inputs = self.addresses.borrow().aliasing.changeable.clone();
        if inputs.is_empty() {
            return;
        }
        let globals = Vec::from_iter(self.mutable_globals().into_iter().map(|(id, ..)| id));
        let targets = arguments.iter().flat_map(|it| self.targets(it.provenance));
        let passed = Vec::from_iter(targets.filter_map(|(_, id)| id));
        for &id in globals.iter().chain(&passed).chain(&inputs) {
            if matches!(memory.get(self, id), Ok(Some(_))) {
                self.note_use(memory, id);
            }
        }
        for &id in &passed {
            for &other in passed.iter().chain(&globals) {
                self.note_conflict(id, other);
            }
        }
    }
}
