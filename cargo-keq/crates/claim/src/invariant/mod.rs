//! Pairs of states, and the invariants that stand for sets of them.

mod buffer;
mod columns;
mod fold;
mod records;
mod represented;

pub(crate) use self::buffer::unknown_contents;
pub use self::buffer::{Buffer, Related};
pub use self::fold::{Aim, Fold, Mark, Structure, Sublist, Surroundings, Walked};
pub use self::records::{Choice, Records};
pub use self::represented::TypeInvariant;
use keq_explore::{End, Memory, Object, ObjectId, Provenance, State, Value, World};
use keq_ir::POINTER_BITS;
use keq_terms::{Reading, Term};

use crate::both::Both;
use crate::inputs::Harness;
use crate::run::Outcome;
use crate::{Context, Role};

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
    /// That of a [`House`], in bytes.
    Size(Role, ObjectId),
    /// One bit: a house is live.
    Life(Role, ObjectId),
}

/// How an invariant describes a slot that the loop changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hold {
    /// Its bits are its variable. Its provenance and its gaps are those at the loop's entry.
    Free,
    /// Likewise, but its bits are this term over the slots' variables, the probes and the counter.
    Defined(Term),
    /// Any number, with any gaps. That covers a pointer too, since no proof survives an access
    /// through an arbitrary number.
    Anything,
}

/// A block that the loop allocates or moves, under one identity.
#[derive(Clone)]
pub struct House {
    pub role: Role,
    /// From [`World::new_block`].
    pub object: ObjectId,
    /// The slots that lead into it while it is live, and are numbers otherwise. The first says which it is.
    pub pointers: Vec<Slot>,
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
    pub folds: Vec<Fold>,
    pub houses: Vec<House>,
    pub slots: Vec<(Slot, Hold)>,
    pub buffers: Vec<Buffer>,
    pub probes: Vec<Probe>,
    pub facts: Vec<Term>,
    /// These hold of the position that all the others describe.
    pub types: Vec<TypeInvariant>,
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

impl Slot {
    pub fn role(self) -> Role {
        let (Self::Variable(role, _)
        | Self::Cell { role, .. }
        | Self::Size(role, _)
        | Self::Life(role, _)) = self;
        role
    }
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
            Slot::Size(role, id) => Some(Value::number(self.object(world, role, id)?.size)),
            Slot::Life(role, id) => Some(Value::number(self.object(world, role, id)?.is_live)),
        };
        slots.map(value).collect()
    }

    /// Sets a variable or a cell, whose object does not count as written by that.
    pub fn assign(&mut self, world: &World, slot: Slot, value: Value) -> Option<()> {
        let state = self.state_mut(slot.role())?;
        match slot {
            Slot::Variable(_, index) => state.assign(state.variables(world).get(index)?, value),
            Slot::Cell {
                object,
                offset,
                size,
                ..
            } if size == world.size_of(value) => {
                (state.memory.get_mut(world, object)?.contents).write_at(world, offset, value);
            }
            _ => return None,
        }
        Some(())
    }

    /// Gives the uninitialised bits of these slots the values that they have in `model`.
    pub fn initialise(&mut self, world: &World, slots: &[Slot], model: &Self) -> Option<()> {
        let terms = world.terms;
        let [own, other] = [&*self, model].map(|it| it.values(world, slots.iter().copied()));
        for (&slot, (own, other)) in slots.iter().zip(own?.into_iter().zip(other?)) {
            let Some(gaps) = own.uninitialised else {
                continue;
            };
            let bits = terms.or(
                terms.and(own.bits, terms.not(gaps)),
                terms.and(other.bits, gaps),
            );
            let filled = Value {
                bits,
                uninitialised: None,
                ..own
            };
            self.assign(
                world,
                slot,
                if world.is_blank(own) { other } else { filled },
            )?;
        }
        Some(())
    }

    /// The same position with its structures folded and each block in its house, and one bit: it could be.
    pub fn settled(
        &self,
        context: &Context,
        harness: &Harness,
        folds: &[Fold],
        houses: &[House],
    ) -> Option<(Self, Term)> {
        let (world, mut position, mut all) = (&context.world, self.clone(), Vec::new());
        for fold in folds {
            all.push(fold.fold(context, harness, &mut position)?);
        }
        for house in houses {
            let root = position.values(world, house.pointers.iter().copied().take(1))?;
            let (pointer, state) = (root.first()?.provenance, position.state_mut(house.role)?);
            all.push(state.rehouse(world, pointer, house.object, self.condition)?);
        }
        Some((position, world.terms.all(all)))
    }

    fn set_object(
        &mut self,
        world: &World,
        role: Role,
        id: ObjectId,
        change: impl FnOnce(&mut Object),
    ) -> Option<()> {
        let memory = &mut self.state_mut(role)?.memory;
        let object = memory
            .get_mut(world, id)
            .filter(|_| !world.is_frontier(id))?;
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

impl House {
    /// That of its pointers.
    pub fn provenance(&self, world: &World, position: &Position) -> Option<Provenance> {
        let is_live = position.object(world, self.role, self.object)?.is_live;
        let targets = [
            (is_live, Some(self.object)),
            (world.terms.not(is_live), None),
        ];
        Some(world.provenance(targets.into_iter().collect()))
    }
}

impl Invariant {
    /// All that it says of its variables.
    fn terms(&self) -> Vec<Term> {
        let defined = self.slots.iter().filter_map(|(_, hold)| match hold {
            Hold::Defined(term) => Some(*term),
            _ => None,
        });
        let ranges = self.buffers.iter().filter_map(|buffer| match buffer {
            Buffer::Related(it) => Some([it.start, it.length]),
            Buffer::Records(it) => Some([it.count; 2]),
            _ => None,
        });
        let offsets = self.probes.iter().map(|it| it.offset);
        (self
            .facts
            .iter()
            .copied()
            .chain(defined)
            .chain(offsets)
            .chain(ranges.flatten()))
        .collect()
    }

    /// The position that the invariant describes for this filling of its variables, and one bit:
    /// the filling is one that it allows. `None` if it does not fit the states. All positions must be
    /// [settled](Position::settled).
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
                .filter(|((_, hold), _)| *hold != Hold::Anything)
            {
                bindings.push((
                    scope.variable(world, slot, terms.width(value.bits)),
                    value.bits,
                ));
            }
        }
        let mut position = entry.clone();
        let mut allowed = Vec::new();
        let bound = |bindings: &[_], slot, hold, width| match hold {
            Hold::Free => {
                Some(terms.substitute(&[scope.variable(world, slot, width)], bindings)[0])
            }
            Hold::Defined(term) if terms.width(term) == width => {
                Some(terms.substitute(&[term], bindings)[0])
            }
            _ => None,
        };
        // A house has another address in each round, and a probe's value is not yet known here.
        let houses = || self.houses.iter().map(|it| it.object);
        let probes = || self.probes.iter().map(|it| it.variable);
        if world
            .objects_under(&self.terms())
            .iter()
            .any(|id| houses().any(|it| it == *id))
        {
            return None;
        }
        for &(slot, hold) in &self.slots {
            let (Slot::Size(role, id) | Slot::Life(role, id)) = slot else {
                continue;
            };
            let is_size = matches!(slot, Slot::Size(..));
            let value = bound(
                &bindings,
                slot,
                hold,
                if is_size { POINTER_BITS } else { 1 },
            )?;
            if terms
                .leaves(&[value])
                .iter()
                .any(|leaf| probes().any(|it| it == *leaf))
            {
                return None;
            }
            position.set_object(world, role, id, |object| match is_size {
                true => object.size = value,
                false => object.is_live = value,
            })?;
        }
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
            let value = match (hold, &actual) {
                (Hold::Free | Hold::Defined(_), _) => Value {
                    bits: bound(&bindings, slot, hold, width)?,
                    provenance: match self.houses.iter().find(|it| it.pointers.contains(&slot)) {
                        Some(house) => house.provenance(world, &position)?,
                        None => first.provenance,
                    },
                    ..first
                },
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
                Slot::Size(..) | Slot::Life(..) => {}
            }
        }
        let facts = terms.substitute(&self.facts, &bindings).into_iter();
        allowed.extend(facts.map(|fact| world.with_open_nans(fact)));
        Some((position, terms.all(allowed)))
    }
}
