//! Telling the explorer what external functions may do to the inputs.

use keq_explore::{Contents, ObjectId, Written};
use keq_ir::{Mutability, TypeKind};

use crate::bind::{Link, ScalarKind, has_pointers};
use crate::both::Both;
use crate::context::Context;
use crate::inputs::generate::{Generator, Sequence, Size};
use crate::inputs::translate::{Source, Translator};
use crate::inputs::{Case, Harness};
use crate::place::{Name, Place};

impl Context<'_> {
    pub(super) fn expose(&self, harness: &Harness) {
        let world = &self.world;
        let parameters = self.sides.reference.parameters.iter();
        for (parameter, &id) in parameters.zip(&harness.arguments.reference) {
            if matches!(&parameter.ty.kind, TypeKind::Pointer(pointer) if !pointer.writable) {
                let objects = self
                    .object(&harness.memory.reference, id)
                    .contents
                    .pointees(world);
                objects
                    .into_iter()
                    .for_each(|id| world.promise_constant(id));
            }
        }
        for (index, ids) in harness.globals.iter().enumerate() {
            let is_open = |id: ObjectId| {
                matches!(world.global(id), Ok(Some((it, _)))
                    if it.visibility.is_open() && it.mutability != Mutability::Constant)
            };
            if (is_open(ids.reference) || is_open(ids.candidate))
                && !world.is_exposed(ids.reference)
            {
                let written = self.written(index).unwrap_or(Both::twice(Written::Unknown));
                world.expose(ids.reference, written.reference);
                world.expose(ids.candidate, written.candidate);
            }
        }
    }

    /// Any value of a bound global, as each side holds it.
    fn written(&self, index: usize) -> Option<Both<Written>> {
        let (world, global) = (&self.world, &self.binding.globals[index]);
        let types = self.sides.map(|side| &side.globals[index].ty);
        let has_pointers = has_pointers(types.candidate);
        let is_laid_out_alike = global.link.keeps_bytes() && types.map(|ty| ty.size).is_same();
        if is_laid_out_alike && (has_pointers || takes_any_bytes(&global.link)) {
            return Some(Both::twice(Written::Bytes(global.name.as_str().into())));
        } else if has_pointers {
            return None;
        }
        let (case, name) = (Case::default(), format!("the values of {}", global.name));
        let mut generator = Generator::new(world, &case);
        let sequence = Sequence {
            element: types.candidate,
            size: Size::Any,
            text: None,
            is_writable: true,
            is_optional: false,
            align: types.candidate.align,
            guess: None,
        };
        generator.region(&sequence, Name::Root(&name)).ok()?;
        let all = self.object(&generator.memory, generator.regions.last()?.object);
        let from = Source {
            place: Place::start(world, &all).element(
                world,
                world.element_index(),
                types.candidate.size,
            ),
            name: Name::Root(&name),
            guard: world.terms.truth(true),
        };
        let mut translator = Translator::new(world, &case, &generator.memory, &[], false);
        let mut theirs = Contents::uninitialised();
        translator.value(&global.link, from, &mut theirs, 0).ok()?;
        let theirs = Contents::elements(types.reference.size, theirs);
        Some(Both::new(theirs, all.contents).map(Written::Element))
    }
}

fn takes_any_bytes(link: &Link) -> bool {
    match link {
        Link::Scalar { sides, .. } => matches!(
            sides.candidate.kind,
            ScalarKind::Integer | ScalarKind::Byte | ScalarKind::Float
        ),
        Link::Record(members) => members.iter().all(|member| takes_any_bytes(&member.link)),
        Link::Array { elements, .. } => takes_any_bytes(&elements.link),
        _ => false,
    }
}
