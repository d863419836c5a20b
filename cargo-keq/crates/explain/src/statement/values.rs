//! The numbers in a value that an option computes, whatever its layout.

use std::collections::BTreeMap;

use keq_claim::Context;
use keq_claim::bind::{Scalar, is_empty, pointee};
use keq_claim::name::Name;
use keq_claim::place::Place;
use keq_explore::{Memory, ObjectId, Origin};
use keq_ir::{MAX_BITS, POINTER_BITS, PointerType, Symbol, Type, TypeKind};
use keq_terms::Term;

use crate::statement::digest::Digest;
use crate::statement::shape::Shaper;

/// Longer arrays make a statement that nobody can read.
const MOST_ELEMENTS: u64 = 64;

pub struct Values<'v, 'c> {
    pub context: &'v Context<'c>,
    /// What the value's pointers may lead into.
    pub memory: &'v Memory,
    pub terms: BTreeMap<String, Term>,
}

impl Values<'_, '_> {
    /// `None` if numbers cannot say all that the value is.
    pub fn add(&mut self, name: String, ty: &Type, place: Place) -> Option<()> {
        let world = &self.context.world;
        if let Some(scalar) = Scalar::of(ty, None) {
            let bits = place.number(world, scalar.width);
            (self.terms).insert(name, scalar.resize(world.terms, bits, MAX_BITS));
            return Some(());
        }
        match &ty.kind {
            _ if is_empty(ty) => Some(()),
            TypeKind::Array { element, count } if *count <= MOST_ELEMENTS => (0..*count)
                .try_for_each(|index| {
                    let place = place.plus(index * element.size * 8);
                    self.add(format!("{name}[{index}]"), element, place)
                }),
            TypeKind::Struct {
                fields,
                by_position,
            } => fields.iter().enumerate().try_for_each(|(index, field)| {
                let name = match by_position {
                    true => format!("{name}.{index}"),
                    false => format!("{name}.{}", field.name),
                };
                self.add(name, &field.ty, place.plus(field.bit_offset))
            }),
            TypeKind::Pointer(pointer) => self.pointer(&name, pointer, place),
            _ => None,
        }
    }

    fn pointer(&mut self, name: &str, pointer: &PointerType, place: Place) -> Option<()> {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let address = place.plus(pointer.address_at * 8).read(world, POINTER_BITS);
        let (element, count) = pointee(pointer);
        let count = place.count(world, &count);
        // Integers are passed as the memory that they are. Other types may be converted.
        let mut shaper = Shaper {
            has_offsets: true,
            ..Shaper::default()
        };
        if !(is_empty(element) || Scalar::of(element, None).is_some_and(|it| it.is_integer())) {
            shaper.value(element, Name::Root("it"));
        }
        let view = shaper.shape.iter();
        let view = String::from_iter(view.map(|(path, form)| format!(", {path} as {form}")));
        for (guard, target) in world.targets(address.provenance) {
            let Some(target) = target else { continue };
            let name = format!("{name} into {}", self.label(target)?);
            let size = self.context.object(self.memory, target).size;
            // A slice of a whole object is the same as a pointer to it.
            let stride = world.word(pointer.target.size);
            let count = count.filter(|&count| terms.mul(count, stride) != size);
            let parts = [
                ("offset", Some(address.bits)),
                ("bytes", Some(size)),
                ("count", count),
            ];
            for (part, term) in parts {
                let term = term.map(|term| terms.select(guard, term, world.word(0)));
                self.terms
                    .extend(term.map(|term| (format!("{name}: {part}"), term)));
            }
            self.terms.insert(name + &view, guard);
        }
        let is_number = |&(_, target): &(Term, Option<ObjectId>)| target.is_none();
        if let Some((guard, _)) = world
            .targets(address.provenance)
            .into_iter()
            .find(is_number)
        {
            let bits = terms.select(guard, address.bits, world.word(0));
            self.terms.insert(name.to_owned(), bits);
        }
        Some(())
    }

    /// What tells an input or a global from every other, in any build.
    fn label(&self, target: ObjectId) -> Option<String> {
        let world = &self.context.world;
        match world.origin(target) {
            Origin::Given { name, .. } => Some(name.to_string()),
            Origin::Global(program, id) => {
                let mut digest = Digest::default();
                digest.add_code(world.program(program), Some(Symbol::Global(id)));
                Some(digest.finish())
            }
            _ => None,
        }
    }
}
