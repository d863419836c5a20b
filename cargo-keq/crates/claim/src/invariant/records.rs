//! Structs and enums that a loop changes, and that the sides lay out differently.

use keq_explore::{Contents, ObjectId, Provenance, World};
use keq_ir::POINTER_BITS;
use keq_terms::Term;

use crate::Role;
use crate::bind::Elements;
use crate::both::Both;
use crate::invariant::columns::{Column, any_bits};
use crate::invariant::{Filling, Position, unknown};
use crate::place::{Place, write_bits};

/// The first `count` elements of two objects hold the same valid values. Their other bytes hold anything,
/// and what follows them is uninitialised.
#[derive(Clone, PartialEq, Eq)]
pub struct Records {
    pub ids: Both<ObjectId>,
    pub count: Term,
    strides: Both<u64>,
    columns: Vec<Column>,
}

impl Records {
    /// `None` unless the elements are made of numbers.
    pub fn new(ids: Both<ObjectId>, count: Term, elements: &Elements) -> Option<Self> {
        let (strides, columns) = (elements.strides, Column::all(elements, false)?);
        (!columns.is_empty()).then_some(Self {
            ids,
            count,
            strides,
            columns,
        })
    }

    /// See [`Buffer::fill`](super::Buffer::fill).
    pub(super) fn fill(
        &self,
        world: &World,
        position: &mut Position,
        filling: Filling,
        bindings: &[(Term, Term)],
    ) -> Option<Term> {
        let terms = world.terms;
        let count = terms.substitute(&[self.count], bindings)[0];
        let (contents, are_related) = match filling {
            Filling::Arbitrary => (self.any(world, position, count)?, terms.truth(true)),
            Filling::From(actual, _) => self.of(world, actual, count)?,
        };
        for role in Role::BOTH {
            let own = contents[role].clone();
            position.set_object(world, role, self.ids[role], |it| it.contents = own)?;
        }
        let widest = self.strides.reference.max(self.strides.candidate);
        let fits = terms.less_or_equal(count, world.word(u64::MAX / widest));
        Some(terms.and(are_related, fits))
    }

    fn any(&self, world: &World, position: &Position, count: Term) -> Option<Both<Contents>> {
        let terms = world.terms;
        let index = world.element_index();
        let mut elements = self.strides.map(|stride| {
            let mut element = Contents::uninitialised();
            for at in 0..stride {
                element.write_at(world, at, any_bits(world, index, 8));
            }
            element
        });
        (self.columns.iter()).for_each(|it| it.write_any(world, index, &mut elements));
        let contents = |role: Role| {
            let (zero, stride) = (world.word(0), self.strides[role]);
            let all = Contents::elements(stride, elements[role].clone());
            let size = terms.mul(count, world.word(stride));
            if position.object(world, role, self.ids[role]).ok_or(())?.size == size {
                return Ok(all);
            }
            let mut block = Contents::uninitialised();
            block.copy(world, zero, &all, zero, size);
            Ok::<_, ()>(block)
        };
        Both::try_from_fn(contents).ok()
    }

    /// The bytes in the position, and one bit, about an arbitrary index: they are such.
    fn of(&self, world: &World, actual: &Position, count: Term) -> Option<(Both<Contents>, Term)> {
        let terms = world.terms;
        let objects = Both::try_from_fn(|role| {
            let own = actual.object(world, role, self.ids[role]);
            own.filter(|it| !it.contents.may_hold_pointers()).ok_or(())
        });
        let objects = objects.ok()?;
        if (Role::BOTH.iter()).any(|&role| world.holds_addresses(&objects[role])) {
            world.note_hidden_address();
        }
        let width = (u128::BITS - terms.range(count).1.leading_zeros()).max(1);
        let index = terms.zero_extend(unknown(world, width), POINTER_BITS);
        let elements = Both::from_fn(|role| {
            Place::start(world, &objects[role]).element(world, index, self.strides[role])
        });
        let agree = self
            .columns
            .iter()
            .map(|it| it.agrees(world, elements, terms.truth(true)));
        let agree = world.implies(terms.less(index, count), terms.all(agree));
        let is_bare = Role::BOTH.map(|role| {
            let (own, offset) = (&objects[role], unknown(world, POINTER_BITS));
            let end = terms.mul(count, world.word(self.strides[role]));
            let is_beyond = terms.and(
                terms.less_or_equal(end, offset),
                terms.less(offset, own.size),
            );
            let is_blank = world.is_zero(terms.not(world.gaps(own.read(world, offset, 1))));
            world.implies(
                terms.and(is_beyond, terms.not(terms.equal(end, own.size))),
                is_blank,
            )
        });
        Some((
            objects.map(|it| it.contents),
            terms.and(agree, terms.all(is_bare)),
        ))
    }
}

/// Two single values hold the same valid enum at one place. Its other bits hold anything.
#[derive(Clone, PartialEq, Eq)]
pub struct Choice {
    pub ids: Both<ObjectId>,
    column: Column,
}

impl Choice {
    /// One for each enum of numbers among the fields.
    pub fn all(ids: Both<ObjectId>, elements: &Elements) -> Vec<Self> {
        let columns = Column::all(elements, true).into_iter().flatten();
        let enums = columns.filter(|it| matches!(it, Column::Choice(..)));
        enums.map(|column| Self { ids, column }).collect()
    }

    /// Whether it describes the byte at this offset.
    pub fn covers(&self, role: Role, id: ObjectId, offset: u64) -> bool {
        let is_it = |&(at, width): &(u64, u32)| {
            (at / 8..(at + u64::from(width)).div_ceil(8)).contains(&offset)
        };
        self.ids[role] == id && self.column.parts(role).iter().any(is_it)
    }

    /// See [`Buffer::fill`](super::Buffer::fill).
    pub(super) fn fill(
        &self,
        world: &World,
        position: &mut Position,
        filling: Filling,
    ) -> Option<Term> {
        let objects = |at: &Position| {
            Both::try_from_fn(|role| at.object(world, role, self.ids[role]).ok_or(())).ok()
        };
        let (mut contents, zero) = (objects(position)?.map(|it| it.contents), world.word(0));
        let actual = match filling {
            Filling::Arbitrary => None,
            Filling::From(actual, _) => Some(objects(actual)?),
        };
        let places = (actual.as_ref()).map(|it| it.as_ref().map(|it| Place::start(world, it)));
        for role in Role::BOTH {
            for (at, width) in self.column.parts(role) {
                let own = places.map(|it| it[role].plus(at).read(world, width));
                let value = own.unwrap_or_else(|| any_bits(world, zero, width));
                let is_number = value.provenance == Provenance::None
                    && !world.mentions_addresses(&[value.bits]);
                is_number.then(|| write_bits(world, &mut contents[role], at, value))?;
            }
        }
        if places.is_none() {
            self.column.write_any(world, zero, &mut contents);
        }
        for role in Role::BOTH {
            let own = contents[role].clone();
            position.set_object(world, role, self.ids[role], |it| it.contents = own)?;
        }
        let always = world.terms.truth(true);
        Some(places.map_or(always, |it| self.column.agrees(world, it, always)))
    }
}
