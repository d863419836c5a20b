//! Pairs of states, and the invariants that stand for sets of them.

pub mod sameness;

use keq_explore::{Contents, End, Memory, Object, ObjectId, Provenance, State, Value, World};
use keq_ir::POINTER_BITS;
use keq_terms::{Reading, Term};

use crate::Role;
use crate::both::Both;
use crate::run::Outcome;

/// Where both sides are, on the inputs and loop variables for which `condition` holds. A side is
/// at the head of a cut loop, or has ended.
#[derive(Clone)]
pub struct Position {
    pub sides: Both<Outcome>,
    pub condition: Term,
}

/// Something in a state that holds one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// An index into [`State::variables`].
    Variable(Role, usize),
    Cell {
        role: Role,
        object: ObjectId,
        offset: u64,
        size: u64,
    },
}

/// How an invariant describes a slot that the loop changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hold {
    /// Its bits are its variable. Its provenance and its gaps are those at the loop's entry.
    Free,
    /// Likewise, but its bits are this term over the free variables, the probes and the counter.
    Defined(Term),
    /// Any number, with any gaps. That covers a pointer too, since no proof survives an access
    /// through an arbitrary number.
    Anything,
}

/// How an invariant describes an object that the loop changes.
#[derive(Clone)]
pub enum Buffer {
    /// Both sides hold the same bytes, read in units of this size.
    Shared {
        ids: Both<ObjectId>,
        unit: u64,
        /// Whether what is uninitialised on entry, such as padding, may still be.
        may_have_gaps: bool,
    },
    /// Any initialised bytes, read in units of this size.
    Initialised(Role, ObjectId, u64),
    /// Any bytes, and if `may_be_dead`, perhaps none.
    Forgotten {
        role: Role,
        object: ObjectId,
        may_be_dead: bool,
    },
    /// As at the entry, but for the `length` bytes at `start`, which are those of `source`.
    Patched {
        role: Role,
        object: ObjectId,
        source: Contents,
        start: Term,
        length: Term,
    },
}

/// A variable that stands for what a side's object holds at an offset over the free variables.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Probe {
    pub variable: Term,
    pub role: Role,
    pub object: ObjectId,
    pub offset: Term,
}

/// A set of positions: the one at a loop's entry, with what the loop changes made general.
#[derive(Clone, Default)]
pub struct Invariant {
    pub slots: Vec<(Slot, Hold)>,
    pub buffers: Vec<Buffer>,
    pub probes: Vec<Probe>,
    pub facts: Vec<Term>,
}

/// The variables of one loop's invariant. Their names are made here, so they occur nowhere else.
#[derive(Clone, Copy)]
pub struct Scope {
    pub number: usize,
    /// How many times the proof has come back to the loop's head, wrapping.
    pub counter: Term,
}

/// What an invariant's variables stand for.
#[derive(Clone, Copy)]
pub enum Filling<'f> {
    /// Themselves: the result stands for every position in the set.
    Arbitrary,
    /// What they are in this position, with this value of the counter.
    From(&'f Position, Term),
}

impl Position {
    /// The side that is at the head of a loop, the candidate if both are.
    pub fn head(&self) -> Option<&State> {
        self.state(Role::Candidate).or(self.state(Role::Reference))
    }

    pub fn state(&self, role: Role) -> Option<&State> {
        if let End::AtCut(state) = &self.sides[role].paths[0].end {
            Some(state)
        } else {
            None
        }
    }

    pub fn state_mut(&mut self, role: Role) -> Option<&mut State> {
        if let End::AtCut(state) = &mut self.sides[role].paths[0].end {
            Some(state)
        } else {
            None
        }
    }

    pub fn memory(&self, role: Role) -> Option<&Memory> {
        self.state(role)
            .map(|state| &state.memory)
            .or(self.sides[role].memory())
    }

    pub fn object(&self, world: &World, role: Role, id: ObjectId) -> Option<Object> {
        self.memory(role)?.get(world, id).ok().flatten()
    }

    pub fn values(&self, world: &World, slots: impl Iterator<Item = Slot>) -> Option<Vec<Value>> {
        let variables = Both::from_fn(|role| {
            self.state(role)
                .map(|state| state.variables(world))
                .unwrap_or_default()
        });
        let value = |slot| match slot {
            Slot::Variable(role, index) => {
                variables[role].get(index).map(|variable| variable.value)
            }
            Slot::Cell {
                role,
                object,
                offset,
                size,
            } => Some(
                self.object(world, role, object)?
                    .contents
                    .read_at(world, offset, size),
            ),
        };
        slots.map(value).collect()
    }

    fn set_object(
        &mut self,
        world: &World,
        role: Role,
        id: ObjectId,
        change: impl FnOnce(&mut Object),
    ) -> Option<()> {
        let object = self.state_mut(role)?.memory.get_mut(world, id)?;
        // If the program does write such a global, no iteration keeps the invariant.
        if !world.is_changed_only_outside(id) {
            object.update(world, world.terms.truth(true), |_| {});
        }
        change(object);
        Some(())
    }
}

impl Scope {
    pub fn new(world: &World, number: usize, counter_width: u32) -> Self {
        Self {
            number,
            counter: world.terms.variable(
                &format!("#{number} counter"),
                counter_width,
                Reading::Unsigned,
            ),
        }
    }

    pub fn variable(self, world: &World, what: impl std::fmt::Debug, width: u32) -> Term {
        world.terms.variable(
            &format!("#{} {what:?}", self.number),
            width,
            Reading::Unsigned,
        )
    }
}

/// A variable that no invariant can have mentioned.
fn unknown(world: &World, width: u32) -> Term {
    world.terms.variable(
        &format!("#{}", world.fresh_number()),
        width,
        Reading::Unsigned,
    )
}

/// Bytes that no invariant can have mentioned. Of each `unit`, the bits in `gaps` may be
/// uninitialised.
fn unknown_contents(world: &World, unit: u64, gaps: Term) -> Contents {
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

/// The bytes of an object that may hold any numbers, and one bit: they are such. They are
/// initialised, unless `with_gaps_of` is not at the same offset.
fn numbers(
    world: &World,
    filling: Filling,
    (role, id): (Role, ObjectId),
    unit: u64,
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
    let new_gaps = terms.and(
        world.gaps(own.read(world, offset, 1)),
        terms.not(gaps(offset, 1)),
    );
    let is_whole = world.implies(terms.less(offset, own.size), world.is_zero(new_gaps));
    Some((own.contents, is_whole))
}

impl Invariant {
    /// The position that the invariant describes for this filling of its variables, and one bit:
    /// the filling is one that it allows. `None` if it does not fit the states.
    pub fn fill(
        &self,
        world: &World,
        scope: Scope,
        entry: &Position,
        filling: Filling,
    ) -> Option<(Position, Term)> {
        let terms = world.terms;
        let slots = || self.slots.iter().map(|&(slot, _)| slot);
        let at_entry = entry.values(world, slots())?;
        let mut bindings = Vec::new();
        let mut actual = None;
        if let Filling::From(position, counter) = filling {
            bindings.push((scope.counter, counter));
            let values = actual.insert(position.values(world, slots())?);
            let numbers = values.iter().filter(|it| it.provenance == Provenance::None);
            if world.mentions_addresses(&Vec::from_iter(numbers.map(|it| it.bits))) {
                world.note_hidden_address();
            }
            for (&(slot, _), value) in self
                .slots
                .iter()
                .zip(values)
                .filter(|((_, hold), _)| *hold == Hold::Free)
            {
                bindings.push((
                    scope.variable(world, slot, terms.width(value.bits)),
                    value.bits,
                ));
            }
        }
        let mut position = entry.clone();
        let mut allowed = Vec::new();
        for buffer in &self.buffers {
            allowed.push(buffer.fill(world, &mut position, filling, &bindings)?);
        }
        for probe in &self.probes {
            let offset = terms.substitute(&[probe.offset], &bindings)[0];
            let size = u64::from(terms.width(probe.variable) / 8);
            let value = position
                .object(world, probe.role, probe.object)?
                .contents
                .read(world, offset, size, u64::MAX >> 1);
            bindings.push((probe.variable, world.address(value)));
        }
        let variables = Both::from_fn(|role| {
            entry
                .state(role)
                .map(|state| state.variables(world))
                .unwrap_or_default()
        });
        for (index, (&(slot, hold), first)) in self.slots.iter().zip(at_entry).enumerate() {
            let width = terms.width(first.bits);
            let bound = |term| Value {
                bits: terms.substitute(&[term], &bindings)[0],
                ..first
            };
            let value = match (hold, &actual) {
                (Hold::Free, _) => bound(scope.variable(world, slot, width)),
                (Hold::Defined(term), _) => {
                    bound(Some(term).filter(|&term| terms.width(term) == width)?)
                }
                (Hold::Anything, Some(values)) => values[index],
                (Hold::Anything, None) => {
                    world.partly_initialised(unknown(world, width), unknown(world, width))
                }
            };
            match slot {
                Slot::Variable(role, index) => position
                    .state_mut(role)?
                    .assign(&variables[role][index], value),
                Slot::Cell {
                    role,
                    object,
                    offset,
                    ..
                } => position.set_object(world, role, object, |object| {
                    object.contents.write_at(world, offset, value)
                })?,
            }
        }
        let facts = terms.substitute(&self.facts, &bindings).into_iter();
        allowed.extend(facts.map(|fact| world.with_open_nans(fact)));
        Some((position, terms.all(allowed)))
    }
}

impl Buffer {
    fn fill(
        &self,
        world: &World,
        position: &mut Position,
        filling: Filling,
        bindings: &[(Term, Term)],
    ) -> Option<Term> {
        let terms = world.terms;
        let mut allowed = terms.truth(true);
        match (self, filling) {
            (
                &Self::Shared {
                    ids,
                    unit,
                    may_have_gaps,
                },
                _,
            ) => {
                let at_entry = position.object(world, Role::Reference, ids.reference)?;
                let contents;
                (contents, allowed) = numbers(
                    world,
                    filling,
                    (Role::Reference, ids.reference),
                    unit,
                    may_have_gaps.then_some(&at_entry),
                )?;
                if let Filling::From(actual, _) = filling {
                    let own = actual.object(world, Role::Reference, ids.reference)?;
                    let other = position.object(world, Role::Candidate, ids.candidate)?;
                    allowed = terms.and(allowed, terms.equal(own.size, other.size));
                }
                for role in Role::BOTH {
                    position.set_object(world, role, ids[role], |object| {
                        object.contents = contents.clone()
                    })?;
                }
            }
            (&Self::Initialised(role, id, unit), _) => {
                let contents;
                (contents, allowed) = numbers(world, filling, (role, id), unit, None)?;
                position.set_object(world, role, id, |object| object.contents = contents)?;
            }
            (
                &Self::Forgotten {
                    role,
                    object,
                    may_be_dead,
                },
                Filling::Arbitrary,
            ) => position.set_object(world, role, object, |object| {
                object.contents = unknown_contents(world, 1, terms.constant(0xff, 8));
                if may_be_dead {
                    object.is_live = unknown(world, 1);
                }
            })?,
            (
                &Self::Forgotten {
                    role,
                    object,
                    may_be_dead,
                },
                Filling::From(actual, _),
            ) => match actual.object(world, role, object) {
                Some(own) => position.set_object(world, role, object, |object| {
                    object.contents = own.contents;
                    object.is_live = if may_be_dead {
                        own.is_live
                    } else {
                        object.is_live
                    };
                })?,
                None if may_be_dead => position.state_mut(role)?.memory.remove(object),
                None => return None,
            },
            (
                Self::Patched {
                    role,
                    object,
                    source,
                    start,
                    length,
                },
                _,
            ) => {
                let range = terms.substitute(&[*start, *length], bindings);
                position.set_object(world, *role, *object, |object| {
                    object
                        .contents
                        .copy(world, range[0], source, range[0], range[1])
                })?;
            }
        }
        Some(allowed)
    }
}
