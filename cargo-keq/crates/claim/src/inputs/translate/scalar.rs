//! Passing one number to the reference, and noting where one side's type may not hold it.

use keq_terms::Term;

use crate::Role;
use crate::bind::Scalar;
use crate::both::Both;
use crate::inputs::Fit;
use crate::inputs::translate::{Source, Translator};
use crate::name::Name;

impl Translator<'_, '_> {
    pub fn scalar(&mut self, sides: &Both<Scalar>, bits: Term, from: Source) -> Term {
        let (world, terms) = (self.world, self.world.terms);
        let lengths = self
            .regions
            .iter()
            .filter_map(|region| region.length.as_ref());
        let is_length = terms.as_constant(bits).is_none()
            && (self.case.given_lengths.contains(&bits)
                || lengths
                    .into_iter()
                    .any(|length| length.term == bits || length.given == Some(bits)));
        let (owner, bits) = if self.widens && !sides.reference.is_within(&sides.candidate) {
            (Role::Reference, self.any_value(&sides.reference, from.name))
        } else {
            (Role::Candidate, bits)
        };
        let (converted, fits) = sides[owner].convert(terms, bits, &sides[owner.other()]);
        let mut holds = world.implies(from.guard, fits);
        if is_length {
            // A length that only one side can express is left out, however it is passed.
            let is_negative = sides[owner].is_negative(terms, bits);
            self.facts.push(terms.or(holds, is_negative));
            holds = world.implies(is_negative, holds);
        }
        if !world.is_true(holds) {
            self.fits.push(Fit {
                name: from.name.to_string(),
                owner,
                bits,
                types: sides.clone(),
                holds,
            });
        }
        if owner == Role::Reference {
            bits
        } else {
            converted
        }
    }

    /// Every value of one of the reference's types.
    fn any_value(&self, scalar: &Scalar, name: Name) -> Term {
        let (terms, name) = (self.world.terms, format!("{name} in the reference"));
        let bits = if self.is_template {
            terms.call(
                terms.function(&name, scalar.width),
                &[self.world.element_index()],
            )
        } else {
            terms.variable(&name, scalar.width, scalar.reading())
        };
        let bits = scalar.value_of(terms, bits);
        terms.select(
            scalar.is_valid(terms, bits),
            bits,
            terms.constant(scalar.any_value(), scalar.width),
        )
    }
}
