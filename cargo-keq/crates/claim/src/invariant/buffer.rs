//! What an invariant says of the bytes of an object that its loop changes.

use keq_explore::{Contents, Object, ObjectId, Value, World};
use keq_ir::POINTER_BITS;
use keq_terms::Term;

use crate::Role;
use crate::both::Both;
use crate::invariant::{Choice, Filling, Position, Records, unknown};
use crate::row::Row;
use keq_explore::sameness::{any_offset, same_bytes, same_values};

#[derive(Clone, PartialEq, Eq)]
pub enum Buffer {
    Related(Related),
    Records(Records),
    /// It describes only some bytes, and leaves the others to slots.
    Choice(Choice),
    /// Any initialised bytes, read in units of this size.
    Initialised(Role, ObjectId, u64),
    /// Any bytes, and if `may_be_dead`, perhaps none.
    Forgotten {
        role: Role,
        object: ObjectId,
        may_be_dead: bool,
    },
}

/// Two objects hold the same `length` bytes at `start`, and are otherwise as at the entry.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Related {
    pub ids: Both<ObjectId>,
    /// Whether each may have changed. If both may, the bytes are any numbers.
    pub changes: Both<bool>,
    pub start: Term,
    pub length: Term,
    /// The size of the pieces in which they are read.
    pub unit: u64,
    /// Whether what is uninitialised on entry, such as padding, may still be.
    pub may_have_gaps: bool,
    /// Whether each has a NUL after them.
    pub has_nul: Both<bool>,
    /// What follows may be anything instead, as in a block that grows. They start at 0, and are whole.
    pub is_open_ended: bool,
}

/// Bytes that no invariant can have mentioned. Of each `unit`, the bits in `gaps` may be
/// uninitialised.
pub(crate) fn unknown_contents(world: &World, unit: u64, gaps: Term) -> Contents {
    let (terms, number) = (world.terms, world.fresh_number());
    let element = |part| {
        terms.call(
            terms.function(&format!("#{number} {part}"), unit as u32 * 8),
            &[world.element_index()],
        )
    };
    let value = world.partly_initialised(element("buffer"), terms.and(element("gaps"), gaps));
    Contents::elements(unit, Contents::holding(value))
}

/// The bytes of an object that may hold any numbers below `end`, and one bit: they are such. They are
/// initialised, unless `with_gaps_of` is not at the same offset.
fn numbers(
    world: &World,
    filling: Filling,
    (role, id): (Role, ObjectId),
    (unit, end): (u64, Term),
    with_gaps_of: Option<&Object>,
) -> Option<(Contents, Term)> {
    let terms = world.terms;
    let gaps = |offset, length| match with_gaps_of {
        Some(object) => world.gaps(object.contents.read(world, offset, length, u64::MAX >> 1)),
        None => terms.constant(0, length as u32 * 8),
    };
    let Filling::From(actual, _) = filling else {
        let offset = terms.mul(world.element_index(), world.word(unit));
        let arbitrary = unknown_contents(world, unit, gaps(offset, unit));
        return Some((arbitrary, terms.truth(true)));
    };
    let own = (actual.object(world, role, id)).filter(|own| !own.contents.may_hold_pointers())?;
    if world.holds_addresses(&own) {
        world.note_hidden_address();
    }
    let offset = unknown(world, POINTER_BITS);
    let end_at_most = terms.range(end).1.min(1 << 63) as u64;
    let new_gaps = terms.and(
        world.gaps(own.contents.read(world, offset, 1, end_at_most)),
        terms.not(gaps(offset, 1)),
    );
    let is_whole = world.implies(terms.less(offset, end), world.is_zero(new_gaps));
    Some((own.contents, is_whole))
}

impl Related {
    fn fill(
        &self,
        world: &World,
        position: &mut Position,
        filling: Filling,
        bindings: &[(Term, Term)],
    ) -> Option<Term> {
        let terms = world.terms;
        let [start, length] = terms.substitute(&[self.start, self.length], bindings)[..] else {
            unreachable!("each term gives one")
        };
        let still = Role::BOTH.into_iter().find(|&role| !self.changes[role]);
        if self.is_open_ended {
            return self.fill_prefix(world, position, filling, length);
        }
        let at_entry = position.object(
            world,
            still.unwrap_or(Role::Reference),
            self.ids[still.unwrap_or(Role::Reference)],
        )?;
        let (elements, allowed) = match still {
            Some(_) => (at_entry.contents, terms.truth(true)),
            // Only the bytes below the end are known to be numbers.
            None if !world.is_true(world.is_zero(start)) => return None,
            None => {
                let (own, gaps) = (
                    (Role::Reference, self.ids.reference),
                    self.may_have_gaps.then_some(&at_entry),
                );
                numbers(world, filling, own, (self.unit, length), gaps)?
            }
        };
        let row = Row {
            elements: &elements,
            stride: 1,
            length: terms.add(start, length),
            has_nul: false,
        };
        for role in Role::BOTH.into_iter().filter(|&role| self.changes[role]) {
            position.set_object(world, role, self.ids[role], |object| {
                let before = object.contents.clone();
                let rest = (row.length != object.size).then(|| before.clone());
                object.contents = row.lay_out(world, self.has_nul[role], None, rest);
                if world.as_word(start) != Some(0) {
                    (object.contents).copy(world, world.word(0), &before, world.word(0), start);
                }
            })?;
        }
        Some(allowed)
    }

    fn fill_prefix(
        &self,
        world: &World,
        position: &mut Position,
        filling: Filling,
        length: Term,
    ) -> Option<Term> {
        let (terms, unit) = (
            world.terms,
            Some(self.unit).filter(|it| it.is_power_of_two())?,
        );
        let contents = |at: &Position, role| {
            let own = at.object(world, role, self.ids[role])?.contents;
            (!own.may_hold_pointers()).then_some(own)
        };
        let mut sides = Both::try_from_fn(|role| contents(position, role).ok_or(())).ok()?;
        let still = Role::BOTH.into_iter().find(|&role| !self.changes[role]);
        let none = terms.constant(0, unit as u32 * 8);
        let elements = still.map_or_else(
            || unknown_contents(world, unit, none),
            |it| sides[it].clone(),
        );
        let row = Row {
            elements: &elements,
            stride: 1,
            length,
            has_nul: false,
        };
        let mut all = Vec::new();
        for role in Role::BOTH.into_iter().filter(|&role| self.changes[role]) {
            sides[role] = match filling {
                Filling::Arbitrary => {
                    let rest = unknown_contents(world, unit, terms.not(none));
                    row.lay_out(world, self.has_nul[role], None, Some(rest))
                }
                Filling::From(actual, _) => {
                    if world.holds_addresses(&actual.object(world, role, self.ids[role])?) {
                        world.note_hidden_address();
                    }
                    contents(actual, role)?
                }
            };
            if self.has_nul[role] {
                let nul = Value::number(terms.constant(0, 8));
                all.push(same_values(
                    world,
                    nul,
                    sides[role].read(world, length, 1, u64::MAX >> 1),
                ));
            }
            let own = sides[role].clone();
            position.set_object(world, role, self.ids[role], |object| object.contents = own)?;
        }
        if matches!(filling, Filling::Arbitrary) {
            return Some(terms.truth(true));
        }
        let offset = any_offset(world, unit);
        let pieces = sides.map(|it| it.read(world, offset, unit, u64::MAX >> 1));
        let bits = pieces.map(|it| world.with_open_nans(it.bits));
        let is_same = terms.all([
            world.is_initialised(pieces.reference),
            world.is_initialised(pieces.candidate),
            terms.equal(bits.reference, bits.candidate),
        ]);
        all.push(world.implies(terms.less(offset, length), is_same));
        all.push(terms.less_or_equal(length, world.word(u64::MAX >> 1)));
        Some(terms.all(all))
    }

    /// One bit, which may mention an arbitrary offset: it is true of `actual`, where its variables have these values.
    pub fn holds(
        &self,
        world: &World,
        entry: &Position,
        actual: &Position,
        bindings: &[(Term, Term)],
    ) -> Option<Term> {
        let (terms, mut expected) = (world.terms, entry.clone());
        let roles = || Role::BOTH.into_iter().filter(|&role| self.changes[role]);
        for role in roles() {
            let size = actual.object(world, role, self.ids[role])?.size;
            expected.set_object(world, role, self.ids[role], |object| object.size = size)?;
        }
        let mut all = vec![self.fill(
            world,
            &mut expected,
            Filling::From(actual, world.word(0)),
            bindings,
        )?];
        for role in roles() {
            let [expected, actual] =
                [&expected, actual].map(|it| it.object(world, role, self.ids[role]));
            all.push(same_bytes(world, &expected?, &actual?));
        }
        Some(terms.all(all))
    }
}

impl Buffer {
    /// Whether it describes this object.
    pub fn is_of(&self, role: Role, id: ObjectId) -> bool {
        match *self {
            Self::Related(it) => it.changes[role] && it.ids[role] == id,
            Self::Records(ref it) => it.ids[role] == id,
            Self::Choice(_) => false,
            Self::Initialised(own, object, _)
            | Self::Forgotten {
                role: own, object, ..
            } => (own, object) == (role, id),
        }
    }

    /// Gives the position these bytes, and one bit: the filling is one that it allows.
    pub(super) fn fill(
        &self,
        world: &World,
        position: &mut Position,
        filling: Filling,
        bindings: &[(Term, Term)],
    ) -> Option<Term> {
        let (role, id, may_be_dead) = match *self {
            Self::Related(related) => return related.fill(world, position, filling, bindings),
            Self::Records(ref it) => return it.fill(world, position, filling, bindings),
            Self::Choice(ref it) => return it.fill(world, position, filling),
            Self::Initialised(role, id, unit) => {
                let size = position.object(world, role, id)?.size;
                let (contents, allowed) = numbers(world, filling, (role, id), (unit, size), None)?;
                position.set_object(world, role, id, |object| object.contents = contents)?;
                return Some(allowed);
            }
            Self::Forgotten {
                role,
                object,
                may_be_dead,
            } => (role, object, may_be_dead),
        };
        let (contents, is_live) = match filling {
            Filling::Arbitrary => (
                unknown_contents(world, 1, world.terms.constant(0xff, 8)),
                unknown(world, 1),
            ),
            Filling::From(actual, _) => {
                let own = actual
                    .object(world, role, id)
                    .unwrap_or_else(|| Object::dead(world));
                (own.contents, own.is_live)
            }
        };
        position.set_object(world, role, id, |object| {
            object.contents = contents;
            if may_be_dead {
                object.is_live = is_live;
            }
        })?;
        Some(world.terms.truth(true))
    }
}
