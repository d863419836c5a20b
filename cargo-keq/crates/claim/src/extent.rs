//! Accesses of the reference outside the memory that its caller was said to pass.
//!
//! A real caller may well have memory there, so such a fault excuses nothing. Only past a sequence
//! that could be longer does another input cover the call. The same goes for a subscript that leaves an
//! array within that memory.

use keq_explore::{End, ObjectId, Origin, Path};
use keq_ir::{Fault, Stop, Visibility};
use keq_terms::Term;

use crate::context::Context;
use crate::inputs::{Harness, Region};
use crate::run::Outcome;

impl Context<'_> {
    /// The caller's object that the path ends by leaving, and the offset of its access.
    pub fn way_out(&self, path: &Path) -> Option<(ObjectId, Term)> {
        let breach = path.breach.as_ref()?;
        let (id, offset) = breach.object.zip(breach.offset)?;
        let is_outside = matches!(path.end, End::Stopped(Stop::Undefined(Fault::OutOfBounds)));
        // A declaration need not say how much another file, or the linker, has put there.
        let is_imported = matches!(self.world.global(id), Ok(Some((it, _))) if it.visibility == Visibility::Imported);
        (is_outside && (is_imported || matches!(self.world.origin(id), Origin::Given { .. })))
            .then_some((id, offset))
    }

    pub fn is_before(&self, offset: Term) -> Term {
        (self.world.terms).less(self.world.word(i64::MAX.cast_unsigned()), offset)
    }

    pub fn path_leaves_extent(&self, harness: &Harness, path: &Path) -> Term {
        let terms = self.world.terms;
        match self.way_out(path) {
            None if indexed(path).is_some() => path.condition,
            None => terms.truth(false),
            Some((id, offset)) => match region_of(harness, id) {
                Some(it) if harness.open_ended.contains(&it.name) => {
                    terms.and(path.condition, self.is_before(offset))
                }
                _ => path.condition,
            },
        }
    }

    /// One bit: the reference's outcome is such an access.
    pub(crate) fn leaves_extent(&self, harness: &Harness, reference: &Outcome) -> Term {
        let paths = reference.paths.iter();
        (self.world.terms).any(paths.map(|path| self.path_leaves_extent(harness, path)))
    }
}

/// The caller's object that holds the array which the path ends by leaving.
pub fn indexed(path: &Path) -> Option<ObjectId> {
    path.breach.as_ref()?.indexed
}

/// The region that the reference sees as this object.
pub fn region_of(harness: &Harness, id: ObjectId) -> Option<&Region> {
    let mirror = harness.mirrors.iter().find(|it| it.object == id);
    mirror
        .map(|it| &harness.regions[it.region])
        .or(harness.region(id))
}
