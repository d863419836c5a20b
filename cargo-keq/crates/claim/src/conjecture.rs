//! What a [`Conjecture`] says of a value. It is assumed and proven as the type's invariant is.

use keq_explore::World;
use keq_ir::{Conjecture, POINTER_BITS, Quantity, Relation, Type};
use keq_terms::Term;

use crate::bind::resize;
use crate::context::{Context, Purpose};
use crate::place::Place;

impl Context<'_> {
    /// A lemma has none, since no call is shown to meet them.
    pub(crate) fn conjectures(&self) -> &[Conjecture] {
        match self.purpose {
            Purpose::Trial(Some(_)) => &[],
            _ => &self.options.conjectures,
        }
    }
}

/// Each of those that are about the type, with one bit: it holds of the value here.
pub(crate) fn applied<'c>(
    world: &World,
    all: &'c [Conjecture],
    (place, ty): (Place, &Type),
) -> Vec<(&'c Conjecture, Term)> {
    let terms = world.terms;
    let number = |quantity| match quantity {
        Quantity::Constant(value) => world.word(value),
        Quantity::Stored {
            at,
            width,
            is_signed,
        } => resize(
            terms,
            place.plus(at).number(world, width),
            POINTER_BITS,
            is_signed,
        ),
    };
    let holds = |own: &Conjecture| {
        let ([a, b], one) = (own.operands.map(number), world.word(1));
        let holds = match own.relation {
            Relation::AtMost => terms.less_or_equal(a, b),
            Relation::Less => terms.less(a, b),
            Relation::Equal => terms.equal(a, b),
            Relation::JustBelow => terms.and(terms.less(a, b), terms.equal(a, terms.sub(b, one))),
            Relation::PowerOfTwo => terms.and(
                terms.not(world.is_zero(a)),
                world.is_zero(terms.and(a, terms.sub(a, one))),
            ),
        };
        let premise = own.premise.map(|[a, b]| terms.equal(number(a), number(b)));
        world.implies(terms.all(premise), holds)
    };
    let id = ty.declaration.representation.as_ref().map(|it| it.id);
    Vec::from_iter(
        all.iter()
            .filter(|it| Some(it.id) == id)
            .map(|it| (it, holds(it))),
    )
}
