//! The parts of a state that a round can change, each as one term.

use keq_ir::POINTER_BITS;
use keq_terms::Term;
use rustc_hash::FxHashMap;

use crate::sameness::objects_of;
use crate::summary::known::Known;
use crate::{ObjectId, Origin, Provenance, State, Value, World};

/// In bytes. A larger object is a buffer.
const LARGEST_IN_CELLS: u64 = 256;

/// Something that holds one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Slot {
    /// An index into [`State::variables`].
    Variable(usize),
    Cell {
        object: ObjectId,
        offset: u64,
        size: u64,
    },
    /// One bit: the object is live, as a local is until the first round ends its scope.
    Life(ObjectId),
    /// One bit: the run has gone on after a fault.
    Recovered,
}

/// One term of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    Bits,
    Gaps,
    /// One bit: it points into this object.
    Leads(ObjectId),
}

impl Slot {
    pub fn read(self, world: &World, state: &State) -> Option<Value> {
        match self {
            Self::Variable(index) => Some(state.variables(world).get(index)?.value),
            Self::Cell {
                object,
                offset,
                size,
            } => {
                let object = state.memory.get(world, object).ok()??;
                Some(object.contents.read_at(world, offset, size))
            }
            Self::Life(id) => {
                let object = state.memory.get(world, id).ok()?;
                Some(Value::number(
                    object.map_or(world.terms.truth(false), |it| it.is_live),
                ))
            }
            Self::Recovered => state.condition.has_recovered().map(Value::number),
        }
    }

    pub fn write(self, world: &World, state: &mut State, value: Value) -> Option<()> {
        let terms = world.terms;
        match self {
            Self::Variable(index) => state.assign(state.variables(world).get(index)?, value),
            Self::Cell { object, offset, .. } => {
                (state.memory.get_mut(world, object)?).update(world, terms.truth(true), |it| {
                    it.write_at(world, offset, value)
                })
            }
            Self::Life(id) => state.memory.get_mut(world, id)?.is_live = value.bits,
            Self::Recovered => {
                state.condition = state.condition.with_recovered(terms, Some(value.bits))
            }
        }
        Some(())
    }

    fn overlaps(self, id: ObjectId, start: u64, length: u64) -> bool {
        matches!(self, Self::Cell { object, offset, size }
            if object == id && offset < start + length && start < offset + size)
    }
}

impl Part {
    pub fn of(self, world: &World, value: Value) -> Term {
        match self {
            Self::Bits => value.bits,
            Self::Gaps => world.gaps(value),
            Self::Leads(id) => {
                let targets = world.targets(value.provenance).into_iter();
                (world.terms).any(targets.filter(|it| it.1 == Some(id)).map(|it| it.0))
            }
        }
    }

    /// Those that must be described where a value becomes the other. `None` if it leads to an object
    /// that only one round has.
    pub fn between(world: &World, entry: &State, first: Value, now: Value) -> Option<Vec<Self>> {
        let mut all = vec![Self::Bits, Self::Gaps];
        all.retain(|part| part.of(world, first) != part.of(world, now));
        if first.provenance != now.provenance {
            for (_, id) in [first, now]
                .iter()
                .flat_map(|it| world.targets(it.provenance))
            {
                id.is_none_or(|it| entry.outlasts_rounds(world, it))
                    .then_some(())?;
                all.extend(id.map(Self::Leads));
            }
        }
        Some(all)
    }

    /// The value, with these parts in place of its own.
    pub fn assemble(world: &World, first: Value, parts: &[(Self, Term)]) -> Value {
        let (mut value, mut provenance) = (first, None);
        for &(part, term) in parts {
            match part {
                Self::Bits => value.bits = term,
                Self::Gaps => {
                    value.uninitialised = world.partly_initialised(term, term).uninitialised
                }
                Self::Leads(id) => {
                    let rest = provenance.unwrap_or(Provenance::None);
                    provenance = Some(world.select_provenance(term, Provenance::Object(id), rest));
                }
            }
        }
        Value {
            provenance: provenance.unwrap_or(first.provenance),
            ..value
        }
    }
}

/// What differs between two states at one place.
#[derive(Default)]
pub(super) struct Changes {
    pub slots: Vec<Slot>,
    pub buffers: Vec<ObjectId>,
}

impl Changes {
    /// Cells keep the edges of the `known` ones. `None` if an object has come or gone.
    pub fn between(world: &World, entry: &State, arrival: &State, known: &[Slot]) -> Option<Self> {
        let (mut changes, variables) = (Self::default(), entry.variables(world).into_iter());
        let changed = variables.zip(arrival.variables(world)).enumerate();
        let changed = changed.filter(|(_, (first, now))| first.value != now.value);
        changes.slots.extend(changed.map(|it| Slot::Variable(it.0)));
        changes
            .slots
            .extend(known.iter().filter(|it| matches!(it, Slot::Cell { .. })));
        changes
            .slots
            .extend(entry.condition.has_recovered().map(|_| Slot::Recovered));
        for object in objects_of(entry, arrival) {
            let (first, now) = match &[entry, arrival].map(|it| it.memory.get(world, object)) {
                [Ok(Some(first)), Ok(Some(now))] if first.size == now.size => {
                    (first.clone(), now.clone())
                }
                [Ok(Some(_)), Ok(None)] => {
                    changes.slots.push(Slot::Life(object));
                    continue;
                }
                [Ok(None), Ok(Some(now))] if world.is_false(now.is_live) => continue,
                _ => return None,
            };
            changes
                .slots
                .extend((first.is_live != now.is_live).then_some(Slot::Life(object)));
            if first.contents.is_same(&now.contents) && first.is_written == now.is_written {
                continue;
            }
            let Some(size @ ..=LARGEST_IN_CELLS) = world.as_word(first.size) else {
                changes.buffers.push(object);
                continue;
            };
            for (offset, size) in now.contents.pieces(world, 0, size) {
                if !known.iter().any(|it| it.overlaps(object, offset, size)) {
                    changes.slots.push(Slot::Cell {
                        object,
                        offset,
                        size,
                    });
                }
            }
        }
        Some(changes)
    }
}

/// The same state, without the choices among words that its path has since decided.
pub(super) fn resolved(known: Known, mut state: State) -> State {
    let (world, mut images) = (known.0, FxHashMap::default());
    let mut resolve = |value: Value| match world.terms.width(value.bits) {
        POINTER_BITS => Value {
            bits: *images
                .entry(value.bits)
                .or_insert_with(|| known.resolved(value.bits)),
            ..value
        },
        _ => value,
    };
    for variable in state.variables(world) {
        state.assign(&variable, resolve(variable.value));
    }
    for id in Vec::from_iter(state.memory.iter().map(|it| it.0)) {
        let object = state.memory.get_mut(world, id).expect("it was listed");
        let Some(size @ ..=LARGEST_IN_CELLS) = world.as_word(object.size) else {
            continue;
        };
        for (at, size) in object.contents.pieces(world, 0, size) {
            let value = object.contents.read_at(world, at, size);
            if resolve(value) != value {
                object.contents.write_at(world, at, resolve(value));
            }
        }
    }
    state
}

impl State {
    /// Whether the identity means the same in each round of a loop that starts here.
    pub(super) fn outlasts_rounds(&self, world: &World, id: ObjectId) -> bool {
        matches!(self.memory.get(world, id), Ok(Some(_)))
            || matches!(world.origin(id), Origin::Former(_) | Origin::Function(..))
            || self.frames().any(|it| it.slots.contains(&id))
    }

    /// Its variables, the cells of its small objects, and any byte of each other.
    pub(super) fn values(&self, world: &World) -> Vec<Value> {
        let mut all = Vec::from_iter(self.variables(world).iter().map(|it| it.value));
        for (_, object) in self.memory.iter() {
            let Some(size @ ..=LARGEST_IN_CELLS) = world.as_word(object.size) else {
                all.push(object.read(world, world.element_index(), 1));
                continue;
            };
            let pieces = object.contents.pieces(world, 0, size).into_iter();
            all.extend(pieces.map(|(at, size)| object.contents.read_at(world, at, size)));
        }
        all
    }
}
