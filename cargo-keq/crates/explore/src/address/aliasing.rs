//! Finding out which objects could not have overlapped unnoticed.
//!
//! Objects never share bytes. If two that really do are taken for apart, a run still goes the same
//! way unless it uses one after it has written the other, copies between them, or depends on where
//! one lies relative to the other. Each of those is noted here as a conflict.

use std::collections::BTreeSet;

use crate::{Memory, ObjectId, Value, World};

#[derive(Default)]
pub(super) struct Aliasing {
    /// Each with the checker's labels for it.
    watched: Vec<(ObjectId, Vec<usize>)>,
    conflicts: BTreeSet<[usize; 2]>,
}

impl World<'_> {
    /// Has the object's conflicts with other watched ones noted, under each of these labels.
    pub fn watch(&self, object: ObjectId, labels: &[usize]) {
        let watched = &mut self.addresses.borrow_mut().aliasing.watched;
        if watched.iter().all(|(id, _)| *id != object) {
            watched.push((object, labels.to_vec()));
        }
    }

    /// Watches `copy` as `object` is.
    pub fn watch_like(&self, copy: ObjectId, object: ObjectId) {
        if let Some(labels) = self.labels(object) {
            self.watch(copy, &labels);
        }
    }

    /// The pairs of labels that have been in conflict since this was last asked, the lesser first.
    pub fn take_conflicts(&self) -> BTreeSet<[usize; 2]> {
        std::mem::take(&mut self.addresses.borrow_mut().aliasing.conflicts)
    }

    fn labels(&self, object: ObjectId) -> Option<Vec<usize>> {
        let watched = &self.addresses.borrow().aliasing.watched;
        let (_, labels) = watched.iter().find(|(id, _)| *id == object)?;
        Some(labels.clone())
    }

    fn watched(&self) -> Vec<ObjectId> {
        let watched = &self.addresses.borrow().aliasing.watched;
        watched.iter().map(|&(id, _)| id).collect()
    }

    pub(crate) fn note_conflict(&self, first: ObjectId, second: ObjectId) {
        let Some((first, second)) = self.labels(first).zip(self.labels(second)) else {
            return;
        };
        let conflicts = &mut self.addresses.borrow_mut().aliasing.conflicts;
        for &one in &first {
            let others = second.iter().filter(|&&other| other != one);
            conflicts.extend(others.map(|&other| [one.min(other), one.max(other)]));
        }
    }

    /// The object is read or written, on a path that has this memory.
    pub(crate) fn note_use(&self, memory: &Memory, object: ObjectId) {
        if self.labels(object).is_none() {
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
