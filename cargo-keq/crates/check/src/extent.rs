//! Accesses of the reference outside the memory that its caller was said to pass.
//!
//! A real caller may well have memory there, so such a fault excuses nothing. Only past a sequence
//! that could be longer does another input cover the call. The same goes for a subscript that leaves an
//! array within that memory.

use keq_explore::{End, ObjectId, Origin, Path};
use keq_ir::{Fault, Stop, Visibility};
use keq_terms::{Model, Term};

use crate::context::Context;
use crate::inputs::{Harness, Region};
use crate::run::Outcome;
use crate::{Cause, Obstacle, Role, Verdict};

/// A longer condition is of no help to a reader.
const LONGEST_CONDITION: usize = 80;

impl Context<'_> {
    /// The caller's object that the path ends by leaving, and the offset of its access.
    fn way_out(&self, path: &Path) -> Option<(ObjectId, Term)> {
        let breach = path.breach.as_ref()?;
        let (id, offset) = breach.object.zip(breach.offset)?;
        let is_outside = matches!(path.end, End::Stopped(Stop::Undefined(Fault::OutOfBounds)));
        // A declaration need not say how much another file, or the linker, has put there.
        let is_imported = matches!(self.world.global(id), Ok(Some((it, _))) if it.visibility == Visibility::Imported);
        (is_outside && (is_imported || matches!(self.world.origin(id), Origin::Given { .. })))
            .then_some((id, offset))
    }

    fn is_before(&self, offset: Term) -> Term {
        (self.world.terms).less(self.world.word(i64::MAX.cast_unsigned()), offset)
    }

    fn path_leaves_extent(&self, harness: &Harness, path: &Path) -> Term {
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
    pub fn leaves_extent(&self, harness: &Harness, reference: &Outcome) -> Term {
        let paths = reference.paths.iter();
        (self.world.terms).any(paths.map(|path| self.path_leaves_extent(harness, path)))
    }

    /// The verdict where the model's input leads to one, and the candidate does not return.
    pub fn extent_obstacle(
        &self,
        harness: &Harness,
        reference: &Outcome,
        assertions: &[Term],
        found: &Model,
    ) -> Verdict {
        let terms = self.world.terms;
        let models = self.realistic_models(harness, harness.certain, assertions, found);
        let model = models.first().unwrap_or(found);
        let is_taken =
            |path: &&Path| model.value(terms, self.path_leaves_extent(harness, path)) == 1;
        let path = reference
            .paths
            .iter()
            .find(is_taken)
            .unwrap_or(&reference.paths[0]);
        let way_out = self.way_out(path);
        let is_before = way_out.is_some_and(|(_, at)| model.value(terms, self.is_before(at)) == 1);
        let object = way_out.map(|(id, _)| id).or(indexed(path));
        let region = object.and_then(|id| region_of(harness, id));
        let name = (region.map(|it| it.name.clone())).or(object.map(|id| self.world.name(id)));
        let name = format!("`{}`", name.unwrap_or_default());
        let (side, edge) = (
            self.title(Role::Reference),
            match way_out {
                None => "outside an array in",
                _ if is_before => "before",
                _ => "past",
            },
        );
        let widening = match region.and_then(|it| it.length.as_ref()) {
            _ if way_out.is_none() => "declare the array with its true size".into(),
            _ if is_before => {
                "take the whole object, and pass its part with `c_args = (&whole.part,)`".into()
            }
            Some(length) if length.given.is_some() => format!("raise the `len` of {name}"),
            Some(_) => format!("pass {side} the length that it expects, with `c_args`"),
            None => format!("give {name} a type that holds all of it"),
        };
        let violation = path.breach.iter().map(|it| it.violation);
        let when = terms.all(violation.chain([path.distinction]));
        let is_plain = |leaf: &Term| harness.scalars.iter().any(|(scalar, _)| scalar == leaf);
        let (leaves, text) = (
            terms.leaves(&[when]),
            terms.display(when, LONGEST_CONDITION + 1),
        );
        let inputs = match !leaves.is_empty()
            && leaves.iter().all(is_plain)
            && text.len() <= LONGEST_CONDITION
        {
            true => format!("those with `{text}`"),
            false => "such inputs".to_owned(),
        };
        Verdict::Inconclusive(Obstacle {
            cause: Cause::Extent,
            headline: format!(
                "for {}, {side} goes {edge} the memory of {name}, where a caller may have more",
                self.input(harness, model)
            ),
            role: Some(Role::Reference),
            places: (path.span.iter())
                .map(|it| (it.clone(), format!("{side} leaves it here")))
                .collect(),
            help: vec![
                format!("if callers have that memory, {widening}"),
                format!("if they never get there, leave out {inputs} by `requires`"),
            ],
        })
    }
}

/// The caller's object that holds the array which the path ends by leaving.
fn indexed(path: &Path) -> Option<ObjectId> {
    path.breach.as_ref()?.indexed
}

/// The region that the reference sees as this object.
fn region_of(harness: &Harness, id: ObjectId) -> Option<&Region> {
    let mirror = harness.mirrors.iter().find(|it| it.object == id);
    mirror
        .map(|it| &harness.regions[it.region])
        .or(harness.region(id))
}
