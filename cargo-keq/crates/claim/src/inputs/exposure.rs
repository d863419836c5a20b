//! Telling the explorer what external functions may do to the inputs.

use std::sync::Arc;

use keq_explore::{Contents, ObjectId, Written};
use keq_ir::{Mutability, Type, TypeKind};

use crate::bind::{Link, ScalarKind, needs_objects};
use crate::both::Both;
use crate::context::Context;
use crate::inputs::generate::{Generator, Sequence, Size};
use crate::inputs::translate::{Source, Translator};
use crate::inputs::{Case, Harness};
use crate::name::Name;
use crate::place::Place;
use crate::{Checked, Role};

impl Context<'_> {
    pub(crate) fn expose(&self, harness: &Harness) {
        let world = &self.world;
        self.declare_callbacks();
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
                let global = &self.binding.globals[index];
                let types = self.sides.map(|side| &side.globals[index].ty);
                let written = (self.written(&global.name, &global.link, types))
                    .unwrap_or(Both::twice(Written::Unknown));
                world.expose(ids.reference, written.reference);
                world.expose(ids.candidate, written.candidate);
            }
        }
    }

    /// Gives external functions the pointers that the arrangement says they have.
    pub fn lend(&self, harness: &mut Harness) -> Checked {
        let world = &self.world;
        for index in harness.arrangement.lent.clone() {
            let name = &self.sides.candidate.parameters[index].name;
            let pointer = self.object(
                &harness.memory.candidate,
                harness.arguments.candidate[index],
            );
            for id in pointer.contents.pointees(world) {
                let host = (harness.arrangement.hosts.values()).find(|ids| ids.candidate == id);
                let ids = host.copied().unwrap_or(Both::twice(id));
                if let Some(at) = harness.regions.iter().position(|it| it.object == id) {
                    let (views, elements) = harness.views(at);
                    let types = Both::twice(&harness.regions[at].element);
                    let written = self.written(name, &elements.link, types);
                    let written = written.filter(|_| views.is_same()).ok_or_else(|| {
                        self.input_error(format!(
                            "the sides lay out the memory of `{name}` differently"
                        ))
                    })?;
                    if let typed @ Written::Element(_) = written.candidate {
                        world.expose(id, typed);
                    }
                }
                let label = format!("`{name}` before the call").into();
                for role in Role::BOTH {
                    harness.memory[role].lend(ids[role], &label, true);
                }
            }
        }
        Ok(())
    }

    /// Any value of these types, as each side holds it.
    pub(crate) fn written(
        &self,
        name: &str,
        link: &Link,
        types: Both<&Arc<Type>>,
    ) -> Option<Both<Written>> {
        let world = &self.world;
        let has_pointers = needs_objects(types.candidate);
        let is_laid_out_alike = link.keeps_bytes() && types.map(|ty| ty.size).is_same();
        if is_laid_out_alike && (has_pointers || takes_any_bytes(link)) {
            return Some(Both::twice(Written::Bytes(name.into())));
        } else if has_pointers
            || link.any(|it| matches!(it, Link::Represented(_) | Link::Surplus(_)))
        {
            return None;
        }
        let (case, name) = (Case::default(), format!("the values of {name}"));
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
            is_argument: false,
        };
        let mut translator = Translator::new(self, &case, &generator.memory, &[], false);
        let mut theirs = Contents::uninitialised();
        translator.value(link, from, &mut theirs, 0).ok()?;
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
        _ => link.is_padding(),
    }
}
