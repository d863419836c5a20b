//! Sequences of structs that a loop changes, and that the sides lay out differently.

use keq_explore::sameness::same_values;
use keq_explore::{Contents, ObjectId, Value, World};
use keq_ir::POINTER_BITS;
use keq_terms::Term;

use crate::Role;
use crate::bind::{Elements, Link, Scalar};
use crate::both::Both;
use crate::invariant::buffer::unknown_contents;
use crate::invariant::{Filling, Position, unknown};
use crate::place::{Place, write_bits};

const MOST_COLUMNS: usize = 64;

/// The first `count` elements of two objects hold the same valid numbers. Other bytes hold anything.
#[derive(Clone, PartialEq, Eq)]
pub struct Records {
    pub ids: Both<ObjectId>,
    pub count: Term,
    strides: Both<u64>,
    columns: Vec<Column>,
}

/// One number of each element.
#[derive(Clone, PartialEq, Eq)]
struct Column {
    /// In bits.
    at: Both<u64>,
    types: Both<Scalar>,
    by_bits: bool,
}

impl Column {
    /// Adds those of a value. `None` if it is more than numbers.
    fn collect(link: &Link, at: Both<u64>, all: &mut Vec<Self>) -> Option<()> {
        let moved = |by: Both<u64>| Both::from_fn(|role| at[role].wrapping_add(by[role]));
        match link {
            Link::Scalar { sides, by_bits } => all.push(Self {
                at,
                types: sides.clone(),
                by_bits: *by_bits,
            }),
            Link::Record(members) => {
                (members.iter()).try_for_each(|it| Self::collect(&it.link, moved(it.at), all))?
            }
            Link::Array { count, elements } => (0..*count).try_for_each(|index| {
                let at = moved(elements.strides.map(|stride| index * stride * 8));
                Self::collect(&elements.link, at, all)
            })?,
            Link::Represented(inner) => Self::collect(&inner.link, at, all)?,
            _ => link.is_padding().then_some(())?,
        }
        (all.len() <= MOST_COLUMNS).then_some(())
    }

    /// The reference's bits for the candidate's, and one bit: both types hold that number.
    fn convert(&self, world: &World, own: Term) -> (Term, Term) {
        let (terms, types) = (world.terms, &self.types);
        let (theirs, fits) = match self.by_bits {
            true => (own, terms.truth(true)),
            false => types.candidate.convert(terms, own, &types.reference),
        };
        (
            theirs,
            terms.and(fits, types.candidate.is_valid(terms, own)),
        )
    }
}

impl Records {
    /// `None` unless the elements are made of numbers.
    pub fn new(ids: Both<ObjectId>, count: Term, elements: &Elements) -> Option<Self> {
        let (strides, mut columns) = (elements.strides, Vec::new());
        Column::collect(&elements.link, Both::twice(0), &mut columns)?;
        let is_inside = |it: &Column, role: Role| {
            it.at[role].checked_add(it.types[role].width.into()) <= Some(strides[role] * 8)
                && it.at[role] < strides[role] * 8
        };
        let is_whole = |it: &Column| Role::BOTH.iter().all(|&role| is_inside(it, role));
        (!columns.is_empty() && columns.iter().all(is_whole)).then_some(Self {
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
        let any = |width| {
            let function = terms.function(&format!("#{} column", world.fresh_number()), width);
            terms.call(function, &[world.element_index()])
        };
        let mut elements = self.strides.map(|stride| {
            let mut element = Contents::uninitialised();
            for at in 0..stride {
                element.write_at(world, at, world.partly_initialised(any(8), any(8)));
            }
            element
        });
        for column in &self.columns {
            let own = &column.types.candidate;
            let (bits, other) = (any(own.width), terms.constant(own.any_value(), own.width));
            let bits = terms.select(column.convert(world, bits).1, bits, other);
            let values = Both::new(column.convert(world, bits).0, bits);
            for role in Role::BOTH {
                let value = Value::number(values[role]);
                write_bits(world, &mut elements[role], column.at[role], value);
            }
        }
        let contents = |role: Role| {
            let (zero, stride) = (world.word(0), self.strides[role]);
            let all = Contents::elements(stride, elements[role].clone());
            let size = terms.mul(count, world.word(stride));
            if position.object(world, role, self.ids[role]).ok_or(())?.size == size {
                return Ok(all);
            }
            let mut block = unknown_contents(world, 1, terms.constant(0xff, 8));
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
        let agree = self.columns.iter().map(|column| {
            let values = Both::from_fn(|role| {
                let element =
                    Place::start(world, &objects[role]).element(world, index, self.strides[role]);
                (element.plus(column.at[role])).read(world, column.types[role].width)
            });
            let (theirs, is_valid) = column.convert(world, values.candidate.bits);
            let is_same = same_values(world, Value::number(theirs), values.reference);
            terms.all([world.is_initialised(values.candidate), is_valid, is_same])
        });
        let agree = world.implies(terms.less(index, count), terms.all(agree));
        Some((objects.map(|it| it.contents), agree))
    }
}
