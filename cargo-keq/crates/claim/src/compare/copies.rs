//! Memory that the reference is lent, where the candidate has a copy or may not write. The
//! candidate's caller finds it as it was, so the reference must leave it so.

use keq_explore::ObjectId;
use keq_ir::{POINTER_BYTES, Type, TypeKind};

use crate::Reason;
use crate::bind::Scalar;
use crate::both::Both;
use crate::compare::{Compared, Comparer};
use crate::name::Name;
use crate::place::Place;

impl Comparer<'_, '_> {
    pub(crate) fn copies(&mut self) {
        let (context, harness) = (self.context, self.harness);
        let parameters = context.binding.parameters.candidate.iter();
        let arguments = (parameters.zip(&harness.arguments.candidate))
            .map(|(parameter, &id)| (id, id, &parameter.name, &*parameter.ty));
        let copies =
            (harness.copies.iter()).map(|copy| (copy.object, copy.source, &copy.name, &copy.ty));
        for (id, source, name, ty) in arguments.chain(copies) {
            if !self.is_consumed(source) {
                self.copy(id, &format!("the caller's {name}"), ty);
            }
        }
    }

    /// Whether the object is an argument of which the caller keeps nothing.
    fn is_consumed(&self, id: ObjectId) -> bool {
        let given_up = &self.context.sides.candidate.callers.give_up;
        (given_up.iter()).any(|&index| self.harness.arguments.candidate[index] == id)
    }

    fn copy(&mut self, id: ObjectId, name: &str, ty: &Type) {
        let (context, world) = (self.context, &self.context.world);
        let objects = Both::new(self.memory.reference, &self.harness.memory.reference)
            .map(|memory| context.object(memory, id));
        let Ok(Some(own)) = self.memory.reference.get(world, id) else {
            return;
        };
        if !(objects.reference.contents).is_same(&objects.candidate.contents) {
            let compared = Compared {
                places: objects.as_ref().map(|object| Place::start(world, object)),
                name: Name::Root(name),
                reason: Reason::Memory,
                guard: own.is_live,
            };
            self.of_one_type(ty, None, compared);
        }
    }

    /// Pointers are compared as the numbers that they are.
    fn of_one_type(&mut self, ty: &Type, bit_width: Option<u32>, compared: Compared) {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        if let Some(scalar) = Scalar::of(ty, bit_width) {
            return self.scalar(&Both::twice(scalar), true, compared);
        }
        match &ty.kind {
            TypeKind::Struct { fields, .. } => {
                for field in fields {
                    let inner = Compared {
                        places: compared.places.map(|place| place.plus(field.bit_offset)),
                        name: Name::Field(&compared.name, &field.name),
                        ..compared
                    };
                    self.of_one_type(&field.ty, field.bit_width, inner);
                }
            }
            TypeKind::Array { element, count } => {
                for (number, index) in self.indices(world.word(*count), compared.name) {
                    let inner = Compared {
                        places: (compared.places).map(|it| it.element(world, index, element.size)),
                        name: Name::Element(&compared.name, number),
                        ..compared.when(terms, terms.less(index, world.word(*count)))
                    };
                    self.of_one_type(element, None, inner);
                }
            }
            _ => {
                for at in (0..ty.size).step_by(POINTER_BYTES as usize) {
                    let word = Scalar::unsigned(POINTER_BYTES.min(ty.size - at) as u32 * 8);
                    let places = compared.places.map(|place| place.plus(at * 8));
                    self.scalar(&Both::twice(word), true, Compared { places, ..compared });
                }
            }
        }
    }
}
