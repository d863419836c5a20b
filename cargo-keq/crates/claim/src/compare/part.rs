//! Whether two offsets lead to the same part of values that the sides lay out differently.

use keq_explore::World;
use keq_ir::Op;
use keq_terms::Term;

use crate::Role;
use crate::bind::{Elements, Link};
use crate::both::Both;
use crate::place::Place;

/// The search for a `wanted` value, on these sides.
#[derive(Clone, Copy)]
pub(super) struct Part<'p, 'w> {
    pub world: &'p World<'w>,
    pub wanted: Option<&'p Link>,
    pub roles: &'p [Role],
}

impl Part<'_, '_> {
    /// One bit: the offsets lead to one such value among the elements that start at `places`.
    pub fn among(self, elements: &Elements, places: Both<Place>, offsets: Both<Term>) -> Term {
        let (world, terms, strides) = (self.world, self.world.terms, elements.strides);
        let [indices, within] = [Op::UnsignedDiv, Op::UnsignedRem].map(|op| {
            Both::from_fn(|role| {
                terms.apply(op, &[offsets[role], world.word(strides[role].max(1))])
            })
        });
        let places =
            Both::from_fn(|role| places[role].element(world, indices[role], strides[role]));
        terms.and(
            self.on_each(|role| terms.equal(indices[role], indices[self.roles[0]])),
            self.within(&elements.link, places, within),
        )
    }

    /// Likewise for the value at `places`, or a part of it.
    fn within(self, link: &Link, places: Both<Place>, offsets: Both<Term>) -> Term {
        let (world, terms) = (self.world, self.world.terms);
        match link {
            _ if self.wanted == Some(link) => self.on_each(|role| world.is_zero(offsets[role])),
            Link::Represented(inner) => self.within(&inner.link, places, offsets),
            Link::Record(members) => terms.any(members.iter().map(|member| {
                let inner =
                    Both::from_fn(|role| terms.sub(offsets[role], world.word(member.at[role] / 8)));
                let places = Both::from_fn(|role| places[role].plus(member.at[role]));
                self.within(&member.link, places, inner)
            })),
            Link::Array { count, elements } => {
                let size = |role| world.word(count * elements.strides[role]);
                terms.and(
                    self.on_each(|role| terms.less(offsets[role], size(role))),
                    self.among(elements, places, offsets),
                )
            }
            // Variants share their bytes, so only the one that is there has parts.
            Link::Variants { tags, variants } => {
                let is_there = Both::from_fn(|role| {
                    let own = Vec::from_iter(variants.iter().map(|it| it.tags[role]));
                    places[role].variants(world, tags[role], &own)
                });
                terms.any(variants.iter().enumerate().map(|(index, variant)| {
                    terms.and(
                        self.on_each(|role| is_there[role][index]),
                        self.within(&variant.link, places, offsets),
                    )
                }))
            }
            _ => terms.truth(false),
        }
    }

    fn on_each(self, holds: impl Fn(Role) -> Term) -> Term {
        self.world.terms.all(self.roles.iter().copied().map(holds))
    }
}
