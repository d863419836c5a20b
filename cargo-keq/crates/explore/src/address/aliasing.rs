//! Finding out which objects could not have overlapped unnoticed.
//!
//! Objects never share bytes. If two that really do are taken for apart, a run still goes the same
//! way unless it uses one after it has written the other, copies between them, or depends on where
//! one lies relative to the other. Each of those is noted here as a conflict.
//!
//! Nothing writes a frozen object, so only a comparison of pointers brings it into conflict.

use std::collections::BTreeSet;

use keq_ir::Op;

use crate::{Memory, ObjectId, Origin, Value, World};

#[derive(Default)]
pub(super) struct Aliasing {
    /// Each with the checker's labels for it.
    watched: Vec<(ObjectId, Vec<usize>)>,
    frozen: BTreeSet<ObjectId>,
    conflicts: BTreeSet<[usize; 2]>,
    has_compared_inputs: bool,
    has_seen_distance: bool,
    open_identity: Option<[ObjectId; 2]>,
}

impl World<'_> {
    /// Has the object's conflicts with other watched ones noted, under each of these labels.
    pub fn watch(&self, object: ObjectId, labels: &[usize], is_frozen: bool) {
        let Aliasing {
            watched, frozen, ..
        } = &mut self.addresses.borrow_mut().aliasing;
        frozen.extend(is_frozen.then_some(object));
        if watched.iter().all(|(id, _)| *id != object) {
            watched.push((object, labels.to_vec()));
        }
    }

    /// Watches `copy` as `object` is.
    pub fn watch_like(&self, copy: ObjectId, object: ObjectId) {
        if let Some(labels) = self.labels(object) {
            self.watch(copy, &labels, self.is_frozen(object));
        }
    }

    /// The pairs of labels that have been in conflict since this was last asked, the lesser first.
    pub fn take_conflicts(&self) -> BTreeSet<[usize; 2]> {
        std::mem::take(&mut self.addresses.borrow_mut().aliasing.conflicts)
    }

    /// Whether any path has compared pointers into two different inputs.
    pub fn has_compared_inputs(&self) -> bool {
        self.addresses.borrow().aliasing.has_compared_inputs
    }

    /// Whether any comparison of watched objects has asked more than if they start at one place.
    pub fn has_seen_distance(&self) -> bool {
        self.addresses.borrow().aliasing.has_seen_distance
    }

    /// An input and another object that some path has tested for being one, as they may be in a
    /// real call, although no conflict says so.
    pub fn open_identity(&self) -> Option<[ObjectId; 2]> {
        self.addresses.borrow().aliasing.open_identity
    }

    /// Pointers into the two objects are compared by `op`, perhaps at the same offset in both.
    pub fn note_comparison(&self, op: Op, [first, second]: [ObjectId; 2], is_level: bool) {
        if first == second {
            return;
        }
        let is_watched = self.pair_up(first, second);
        self.addresses.borrow_mut().aliasing.has_seen_distance |=
            is_watched && !(is_level && op == Op::Equal);
        for [input, other] in [[first, second], [second, first]] {
            let Origin::Given { read_only, .. } = self.origin(input) else {
                continue;
            };
            let may_be_one = match self.origin(other) {
                Origin::Given { read_only: too, .. } => {
                    self.addresses.borrow_mut().aliasing.has_compared_inputs = true;
                    read_only && too && !is_watched
                }
                _ => matches!(self.global(other), Ok(Some((it, _))) if !it.is_mergeable),
            };
            if may_be_one && op == Op::Equal {
                self.addresses.borrow_mut().aliasing.open_identity = Some([input, other]);
            }
        }
    }

    fn is_frozen(&self, object: ObjectId) -> bool {
        self.addresses.borrow().aliasing.frozen.contains(&object)
    }

    fn labels(&self, object: ObjectId) -> Option<Vec<usize>> {
        let watched = &self.addresses.borrow().aliasing.watched;
        let (_, labels) = watched.iter().find(|(id, _)| *id == object)?;
        Some(labels.clone())
    }

    fn watched(&self) -> Vec<ObjectId> {
        let watched = &self.addresses.borrow().aliasing.watched;
        let ids = watched.iter().map(|&(id, _)| id);
        ids.filter(|&id| !self.is_frozen(id)).collect()
    }

    pub(crate) fn note_conflict(&self, first: ObjectId, second: ObjectId) {
        if !(self.is_frozen(first) || self.is_frozen(second)) {
            self.pair_up(first, second);
        }
    }

    /// Notes a conflict, and says whether both are watched.
    fn pair_up(&self, first: ObjectId, second: ObjectId) -> bool {
        let Some((first, second)) = self.labels(first).zip(self.labels(second)) else {
            return false;
        };
        let conflicts = &mut self.addresses.borrow_mut().aliasing.conflicts;
        for &one in &first {
            let others = second.iter().filter(|&&other| other != one);
            conflicts.extend(others.map(|&other| [one.min(other), one.max(other)]));
        }
        true
    }

    /// The object is read or written, on a path that has this memory.
    pub(crate) fn note_use(&self, memory: &Memory, object: ObjectId) {
        if self.is_frozen(object) || self.labels(object).is_none() {
            return;
        }
        for other in self.watched().into_iter().filter(|&other| other != object) {
            if matches!(memory.get(self, other), Ok(Some(it)) if !self.is_false(it.is_written)) {
                self.note_conflict(object, other);
            }
        }
    }

    /// A call that is not entered may use any object, and relate those that it is passed.
    pub(crate) fn note_unseen_call(&self, memory: &Memory, arguments: &[Value]) {
        let watched = self.watched();
        let targets = arguments.iter().flat_map(|it| self.targets(it.provenance));
        let passed = Vec::from_iter(targets.filter_map(|(_, id)| id));
        for &id in watched
            .iter()
            .filter(|&&id| matches!(memory.get(self, id), Ok(Some(_))))
        {
            self.note_use(memory, id);
            for &other in passed.iter().filter(|_| passed.contains(&id)) {
                self.note_conflict(id, other);
            }
        }
    }
}
