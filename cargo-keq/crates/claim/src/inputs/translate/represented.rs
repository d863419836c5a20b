//! The parts of a reference's value that its representation gives it.

use keq_explore::{Contents, Object, Seal, Value};
use keq_ir::POINTER_BITS;

use crate::Role;
use crate::bind::{Count, RepresentedLink, Surplus};
use crate::inputs::Condition;
use crate::inputs::translate::{Source, Translated, Translator};
use crate::place::{Place, write_bits};

impl Translator<'_, '_> {
    pub(super) fn represented(
        &mut self,
        link: &RepresentedLink,
        from: Source,
        into: &mut Contents,
        bit: u64,
    ) -> Translated {
        let (world, terms, earlier) = (self.world, self.world.terms, self.pending.len());
        self.value(&link.link, from, into, bit)?;
        let (ty, counts) = (&link.types.reference, self.pending.split_off(earlier));
        let size = world.word(bit / 8 + ty.size);
        let object = Object::new(world, size, into.clone());
        let mut require = |expression: &keq_ir::Expression, count, guard| {
            self.conditions.push(Condition {
                expression: (!self.is_template).then(|| expression.clone()),
                value: (object.clone(), bit, ty.clone()),
                count,
                guard,
            });
        };
        (link.invariants.reference.iter()).for_each(|it| require(it, None, from.guard));
        for (count, at, number, guard) in counts {
            if let Count::Computed { expression, .. } = &count {
                require(expression, Some(number), guard);
            } else if let Some(stored) = Place::start(world, &object).plus(at).count(world, &count)
            {
                self.facts
                    .push(world.implies(guard, terms.equal(stored, number)));
            }
        }
        Ok(())
    }

    pub(super) fn surplus(
        &mut self,
        surplus: &Surplus,
        from: Source,
        into: &mut Contents,
        bit: u64,
    ) -> Translated {
        let (world, terms) = (self.world, self.world.terms);
        match surplus {
            Surplus::Ignored(bits) => {
                let any = self.any_bytes(&format!("{} in the reference", from.name));
                // Each element of a sequence has bytes of its own there.
                let index = if self.is_template {
                    world.element_index()
                } else {
                    world.word(0)
                };
                let start = terms.mul(
                    index,
                    world.word(bits.next_multiple_of(POINTER_BITS.into()) / 8),
                );
                for low in (0..*bits).step_by(POINTER_BITS as usize) {
                    let word = any.read(
                        world,
                        terms.add(start, world.word(low / 8)),
                        8,
                        u64::MAX >> 1,
                    );
                    let width = (bits - low).min(POINTER_BITS.into()) as u32;
                    write_bits(world, into, bit + low, world.part(word, 0, width));
                }
            }
            &Surplus::Padding(width) => write_bits(world, into, bit, from.place.read(world, width)),
            Surplus::Zero(scalar) => {
                write_bits(
                    world,
                    into,
                    bit,
                    Value::number(terms.constant(0, scalar.width)),
                );
            }
            Surplus::Derived { .. } if self.is_template => self.is_partial = true,
            Surplus::Derived {
                scalars,
                expression,
                owner,
            } => {
                let (value, known) = ((from.place, &**owner), terms.and(self.assumed, from.guard));
                let applied =
                    (self.context).apply(Role::Candidate, expression, self.source, value, known);
                let is_open = terms.or(applied.is_unknown, applied.fails);
                if self.lacks_elements && !self.context.is_impossible(is_open) {
                    self.is_partial = true;
                    return Ok(());
                } else if !self.context.is_impossible(applied.is_unknown) {
                    return Err(format!(
                        "`{}` cannot be followed to its end",
                        expression.text
                    ));
                }
                let (bits, fits) =
                    (scalars.candidate).convert(terms, applied.bits, &scalars.reference);
                let stands = terms.and(fits, terms.not(applied.fails));
                self.facts.push(world.implies(from.guard, stands));
                write_bits(world, into, bit, Value::number(bits));
            }
            Surplus::Unbound { bits, why } => {
                let starts = crate::Both::new(bit, from.place.bit);
                for role in Role::BOTH.into_iter().filter(|&role| bits[role] > 0) {
                    let bytes = starts[role] / 8..(starts[role] + bits[role]).div_ceil(8);
                    let what = self.context.note_unbound(from.name, why);
                    self.seals.push((role, Seal::field(bytes, what)));
                }
            }
        }
        Ok(())
    }

    /// Bytes that may be anything. In a case of constants, none is zero.
    pub(super) fn any_bytes(&self, name: &str) -> Contents {
        let world = self.world;
        match self.case.fill {
            None => world.arbitrary_contents(name, None),
            Some(_) => Contents::elements(
                1,
                Contents::holding(Value::number(world.terms.constant(1, 8))),
            ),
        }
    }
}
