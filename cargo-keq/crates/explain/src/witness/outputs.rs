//! What the sides of a counterexample give for the parameters of `out`.

use keq_claim::Role;
use keq_claim::outputs::{OutputLink, is_present};
use keq_claim::place::Place;
use keq_explore::{Memory, Object, ObjectId};
use keq_ir::{Execution, Extent, POINTER_BITS, Target, Type, TypeKind};

use crate::witness::Renderer;
use crate::witness::render::View;

impl Renderer<'_, '_> {
    /// `*q = 3`, for each that the side has a value for.
    pub(crate) fn outputs(&self, role: Role, memory: &Memory) -> Vec<String> {
        let context = self.context;
        let all = (context.binding.outputs.iter()).zip(&context.sides.candidate.outputs.values);
        let shown = all
            .zip(&self.harness.outputs)
            .filter_map(|((link, output), ids)| {
                let object = context.object(memory, ids[role]);
                let value = match role {
                    Role::Reference => self.written(link, memory, ids.reference),
                    _ if self.number(is_present(&context.world, &output.value, &object)) == 0 => {
                        return None;
                    }
                    Role::Candidate => self.given(link, memory, &output.value.ty, &object),
                };
                let is_sequence =
                    link.count.is_some() || matches!(link.element.kind, TypeKind::Array { .. });
                Some(format!(
                    "{}{} = {value}",
                    if is_sequence { "" } else { "*" },
                    link.name
                ))
            });
        shown.collect()
    }

    /// The candidate's value of type `ty`, without the references that only lead to it.
    fn given(&self, link: &OutputLink, memory: &Memory, ty: &Type, entry: &Object) -> String {
        let (context, world) = (self.context, &self.context.world);
        let (mut object, mut offset, mut ty, mut count) = (entry.clone(), 0, ty, None);
        for reference in &link.references {
            let place = Place::start(world, &object).plus(offset * 8);
            let address = place
                .plus(reference.address_at * 8)
                .read(world, POINTER_BITS);
            let ((Some(id), at), Extent::One | Extent::Slice { .. }) =
                (self.target(address), reference.extent)
            else {
                break;
            };
            count = link.count.as_ref().and_then(|it| place.count(world, it));
            (object, offset, ty) = (context.object(memory, id), at, &reference.target);
        }
        let place = Place::start(world, &object).plus(offset * 8);
        match count {
            Some(count) => self.list(memory, place, ty, self.number(count) as u64, View::Output),
            None => self.value(memory, place, ty, View::Output),
        }
    }

    /// A buffer is shown as far as the reference has written to it.
    fn written(&self, link: &OutputLink, memory: &Memory, id: ObjectId) -> String {
        let (world, object) = (&self.context.world, self.context.object(memory, id));
        let (start, count) = (
            Place::start(world, &object),
            self.written_elements(link, &object),
        );
        let bytes = (0..count).map(|at| start.plus(at * 8).read(world, 8));
        let bytes =
            bytes.map(|it| (self.number(world.gaps(it)) == 0).then(|| self.number(it.bits) as u8));
        let is_text = link.needs_terminator
            || link
                .references
                .iter()
                .any(|it| matches!(it.extent, Extent::NulTerminated { .. }));
        match Option::<Vec<_>>::from_iter(bytes) {
            _ if count == 0 => "uninitialised".into(),
            _ if link.count.is_none() => self.value(memory, start, &link.element, View::Output),
            Some(bytes) if is_text && link.element.size == 1 => {
                format!("b\"{}\"", bytes.escape_ascii())
            }
            _ => self.list(memory, start, &link.element, count, View::Output),
        }
    }

    /// How many elements of the reference's buffer come before those that are wholly uninitialised.
    pub(crate) fn written_elements(&self, link: &OutputLink, buffer: &Object) -> u64 {
        let (world, start) = (
            &self.context.world,
            Place::start(&self.context.world, buffer),
        );
        let is_written =
            |&at: &u64| self.number(world.gaps(start.plus(at * 8).read(world, 8))) != 0xff;
        let last = (0..self.number(buffer.size) as u64).rfind(is_written);
        last.map_or(0, |at| at / link.element.size + 1)
    }
}

/// `run`, with the object `result` as another run of the same memory has left it. The first `given`
/// objects of the two are the same ones, and the others are on their heaps.
pub(crate) fn with_result_of(
    mut run: Execution,
    mut other: Execution,
    given: usize,
    result: usize,
) -> Execution {
    let shift = run.objects.len() - given;
    for pointer in other.objects.iter_mut().flat_map(|it| &mut it.pointers) {
        if let Target::Object(index) = &mut pointer.target
            && *index >= given
        {
            *index += shift;
        }
    }
    run.objects.extend(other.objects.drain(given..));
    run.objects[result] = other.objects.swap_remove(result);
    run
}
