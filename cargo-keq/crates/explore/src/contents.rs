//! The bytes of one object: whole values at constant offsets, over a [`Layer`] that gives the rest.
//!
//! Nothing here checks bounds. What is read outside an object is arbitrary, and no path uses it.

use std::collections::BTreeMap;
use std::rc::Rc;

use keq_budget::{Cost, charge};
use keq_ir::{Global, POINTER_BYTES};
use keq_terms::Term;

use crate::layer::{Layer, LayerKind};
use crate::{ObjectId, ProgramId, Provenance, Value, World};

/// A symbolic offset with at most this many values is resolved by trying each.
const MOST_READ_CANDIDATES: u64 = 4096;
const MOST_WRITE_CANDIDATES: u64 = 512;
/// A copy or fill of at most this many bytes is done piece by piece.
const LONGEST_PIECEWISE: u64 = 4096;
/// No object reaches this offset.
const BEYOND_ANY_OBJECT: u64 = 1 << 63;

/// The bytes of an object. Cloning is cheap.
#[derive(Clone)]
pub struct Contents {
    /// Values that do not overlap, by the offset of their first byte.
    chunks: Rc<BTreeMap<u64, Value>>,
    /// Without one, the other bytes are uninitialised.
    below: Option<Rc<Layer>>,
}

/// The values that a symbolic offset can have: `first`, `first + step`, … up to `last`.
#[derive(Clone, Copy)]
pub(crate) struct Candidates {
    pub first: u64,
    pub last: u64,
    pub step: u64,
}

impl Candidates {
    /// For an access of `length` bytes that stays within `limit`.
    pub fn of(world: &World, offset: Term, length: u64, limit: u64) -> Option<Self> {
        let (low, high) = world.terms.range(offset);
        let (known, residue) = world.terms.residue(offset);
        let step = 1u64 << known.min(32);
        let low = u64::try_from(low).ok()?;
        let first = low.checked_add((residue as u64).wrapping_sub(low) % step)?;
        let last = u64::try_from(high).ok()?.min(limit.checked_sub(length)?);
        (first <= last).then(|| Self {
            first,
            last: last - (last - first) % step,
            step,
        })
    }

    pub fn count(self) -> u64 {
        (self.last - self.first) / self.step + 1
    }

    pub fn iter(self) -> impl Iterator<Item = u64> {
        (0..self.count()).map(move |index| self.first + index * self.step)
    }

    /// Which of them `offset` is, in as few bits as that takes.
    pub fn index(self, world: &World, offset: Term) -> Term {
        let width = self.count().next_power_of_two().trailing_zeros().max(1);
        let relative = world.terms.sub(offset, world.word(self.first));
        world
            .terms
            .extract(relative, self.step.trailing_zeros(), width)
    }
}

impl Contents {
    /// Bytes of which none is initialised.
    pub fn uninitialised() -> Self {
        Self {
            chunks: Rc::default(),
            below: None,
        }
    }

    /// One value at offset zero.
    pub fn holding(value: Value) -> Self {
        Self {
            chunks: Rc::new(BTreeMap::from([(0, value)])),
            below: None,
        }
    }

    /// Any number of elements of `stride` bytes. Each is `element` with its own index put in for
    /// [`World::element_index`]. They hold no pointers.
    pub fn elements(stride: u64, element: Self) -> Self {
        Self::over(LayerKind::Elements { stride, element })
    }

    pub(crate) fn constant(program: ProgramId, global: Rc<Global>) -> Self {
        Self::over(LayerKind::Constant { program, global })
    }

    /// What a state of the shared memory holds from an address on.
    pub(crate) fn shared(program: ProgramId, state: Term, address: Term) -> Self {
        Self::over(LayerKind::Shared {
            program,
            state,
            address,
        })
    }

    /// The state and the address from which these bytes evidently were copied.
    pub fn as_shared(&self, world: &World, offset: Term, length: Term) -> Option<(Term, Term)> {
        let layer = self.below.as_ref().filter(|_| self.chunks.is_empty())?;
        layer.as_shared(world, offset, length)
    }

    /// `None` if a pointer that would change lies at no constant offset.
    pub(crate) fn change_pointers(
        &mut self,
        world: &World,
        mut change: impl FnMut(Value) -> Value,
    ) -> Option<()> {
        let pointers = self
            .chunks
            .iter()
            .filter(|it| it.1.provenance != Provenance::None);
        for (at, old) in Vec::from_iter(pointers.map(|(&at, &value)| (at, value))) {
            let new = change(old);
            if new != old {
                Rc::make_mut(&mut self.chunks).insert(at, new);
            }
        }
        let mut below = self.below.iter().flat_map(|layer| &layer.provenances);
        let stays = |&provenance: &Provenance| {
            let old = Value {
                provenance,
                ..Value::number(world.word(0))
            };
            change(old) == old
        };
        below.all(stays).then_some(())
    }

    /// Where each value at a constant offset starts and ends.
    pub fn edges<'c>(&'c self, world: &'c World) -> impl Iterator<Item = u64> + 'c {
        (self.chunks.iter()).flat_map(|(&at, &value)| [at, at + world.size_of(value)])
    }

    /// Whether no bit is ever initialised.
    pub fn is_blank(&self) -> bool {
        self.chunks.is_empty() && self.below.is_none()
    }

    fn over(kind: LayerKind) -> Self {
        Self {
            chunks: Rc::default(),
            below: Some(Rc::new(Layer::new(kind))),
        }
    }

    /// Whether both are evidently the same bytes.
    pub fn is_same(&self, other: &Self) -> bool {
        self.has_same_layer(other)
            && (Rc::ptr_eq(&self.chunks, &other.chunks) || self.chunks == other.chunks)
    }

    /// Whether they evidently differ only at constant offsets.
    pub fn has_same_layer(&self, other: &Self) -> bool {
        self.below.as_ref().map(Rc::as_ptr) == other.below.as_ref().map(Rc::as_ptr)
    }

    /// Whether a pointer may be among the bytes.
    pub fn may_hold_pointers(&self) -> bool {
        self.chunks
            .values()
            .any(|value| value.provenance != Provenance::None)
            || self
                .below
                .as_ref()
                .is_some_and(|layer| layer.may_hold_pointers)
    }

    /// The objects that pointers at constant offsets may lead to.
    pub fn pointees(&self, world: &World) -> Vec<ObjectId> {
        let targets = (self.chunks.values()).flat_map(|value| world.targets(value.provenance));
        targets.filter_map(|(_, object)| object).collect()
    }

    /// Those of the pointers that were stored among the bytes.
    pub(crate) fn provenances(&self) -> impl Iterator<Item = Provenance> {
        let below = self.below.iter().flat_map(|layer| &layer.provenances);
        (self.chunks.values().map(|value| value.provenance))
            .filter(|&provenance| provenance != Provenance::None)
            .chain(below.copied())
    }

    /// The size of the elements that these were at first, and the [pieces](Self::pieces) of one.
    pub(crate) fn element_pieces(&self, world: &World) -> Option<(u64, Vec<(u64, u64)>)> {
        self.below.as_ref()?.element_pieces(world)
    }

    /// The offset and size of each store that has made these of the `earlier` ones, if that is all.
    pub(crate) fn stores_over(&self, world: &World, earlier: &Self) -> Option<Vec<(Term, u64)>> {
        if self.is_same(earlier) {
            return Some(Vec::new());
        }
        let layer = self.below.as_ref().filter(|_| self.chunks.is_empty())?;
        layer.stores_over(world, earlier)
    }

    /// Makes the pointers to the object dangle for good.
    pub(crate) fn outdate(&mut self, world: &World, object: ObjectId) {
        if !(self.provenances()).any(|provenance| world.may_lead_to(provenance, object)) {
            return;
        }
        for value in Rc::make_mut(&mut self.chunks).values_mut() {
            value.provenance = world.outdated(value.provenance, object);
        }
        self.below = (self.below.take()).map(|layer| Layer::outdated(layer, world, object));
    }

    /// See [`Memory::redirect`](crate::Memory::redirect).
    pub(crate) fn redirect(&mut self, change: &impl Fn(Provenance) -> Provenance) -> Option<()> {
        if self.provenances().any(|it| change(it) != it) {
            let chunks = Rc::make_mut(&mut self.chunks).values_mut();
            chunks.for_each(|it| it.provenance = change(it.provenance));
        }
        let mut below = self.below.iter().flat_map(|layer| &layer.provenances);
        below.all(|&it| change(it) == it).then_some(())
    }

    /// Whether some bit of the range may be uninitialised. For one that is long or not constant,
    /// any between the first byte and the last value counts.
    pub(crate) fn has_gaps(&self, world: &World, offset: Term, length: Term) -> bool {
        let (Some(start @ ..BEYOND_ANY_OBJECT), Some(length @ ..=LONGEST_PIECEWISE)) =
            (world.as_word(offset), world.as_word(length))
        else {
            let mut next = 0;
            let has_own = self.chunks.iter().any(|(&at, &value)| {
                let follows = std::mem::replace(&mut next, at + world.size_of(value)) == at;
                value.uninitialised.is_some() || (!follows && self.below.is_none())
            });
            let any_byte = |layer: &Rc<Layer>| layer.read(world, world.element_index(), 1);
            return has_own || (self.below.iter()).any(|it| any_byte(it).uninitialised.is_some());
        };
        let mut pieces = self.pieces(world, start, start + length).into_iter();
        pieces.any(|(at, size)| self.read_at(world, at, size).uninitialised.is_some())
    }

    /// The chunks that overlap `start..end`, in order.
    fn overlapping(
        &self,
        world: &World,
        start: u64,
        end: u64,
    ) -> impl Iterator<Item = (u64, Value)> {
        let before = (self.chunks.range(..start).next_back())
            .filter(|&(at, value)| at + world.size_of(*value) > start);
        before
            .into_iter()
            .chain(self.chunks.range(start..end))
            .map(|(&at, &value)| (at, value))
    }

    /// Reads 1 to 16 bytes at a constant offset.
    pub fn read_at(&self, world: &World, offset: u64, length: u64) -> Value {
        if let Some(&value) = self.chunks.get(&offset)
            && world.size_of(value) == length
        {
            return value;
        }
        if offset >= BEYOND_ANY_OBJECT {
            return world.uninitialised(bits_in(length));
        }
        let end = offset + length;
        let mut parts = smallvec::SmallVec::<[Value; 8]>::new();
        let mut next = offset;
        for (at, value) in self.overlapping(world, offset, end) {
            if at > next {
                parts.push(self.read_below(world, world.word(next), at - next));
                next = at;
            }
            let stop = end.min(at + world.size_of(value));
            parts.push(world.part(value, bits_in(next - at), bits_in(stop - next)));
            next = stop;
        }
        if next < end {
            parts.push(self.read_below(world, world.word(next), end - next));
        }
        parts[1..]
            .iter()
            .fold(parts[0], |low, &high| world.join(high, low))
    }

    fn read_below(&self, world: &World, offset: Term, length: u64) -> Value {
        match &self.below {
            Some(layer) => layer.read(world, offset, length),
            None => world.uninitialised(bits_in(length)),
        }
    }

    /// Reads 1 to 16 bytes that end within the first `limit`.
    pub fn read(&self, world: &World, offset: Term, length: u64, limit: u64) -> Value {
        if let Some(offset) = world.as_word(offset) {
            return self.read_at(world, offset, length);
        }
        let Some(candidates) = Candidates::of(world, offset, length, limit) else {
            return world.uninitialised(bits_in(length));
        };
        let is_uniform =
            self.chunks.is_empty() && self.below.as_ref().is_none_or(|layer| !layer.is_constant());
        if !is_uniform && candidates.count() <= MOST_READ_CANDIDATES {
            let values: Vec<_> = candidates
                .iter()
                .map(|at| self.read_at(world, at, length))
                .collect();
            return pick(world, &values, candidates.index(world, offset));
        }
        let mut value = self.read_below(world, offset, length);
        let mut next = candidates.first;
        for (at, chunk) in self.overlapping(world, candidates.first, candidates.last + length) {
            let reach = at.saturating_sub(length - 1).max(next) - candidates.first;
            next = candidates.first + reach.next_multiple_of(candidates.step);
            while next < at + world.size_of(chunk) {
                let is_here = world.terms.equal(offset, world.word(next));
                value = world.select(is_here, self.read_at(world, next, length), value);
                next += candidates.step;
            }
        }
        value
    }

    /// Writes a value of whole bytes at a constant offset.
    pub fn write_at(&mut self, world: &World, offset: u64, value: Value) {
        if offset >= BEYOND_ANY_OBJECT {
            return;
        }
        let length = world.size_of(value);
        if self
            .chunks
            .get(&offset)
            .is_none_or(|&old| world.size_of(old) != length)
        {
            self.clear(world, offset, offset + length);
        }
        let is_shared = Rc::strong_count(&self.chunks) > 1;
        charge(Cost::CHUNK, if is_shared { self.chunks.len() } else { 1 });
        Rc::make_mut(&mut self.chunks).insert(offset, value);
    }

    /// Removes the chunks in `start..end`, and keeps their parts outside it.
    fn clear(&mut self, world: &World, start: u64, end: u64) {
        let hit: smallvec::SmallVec<[_; 8]> = self.overlapping(world, start, end).collect();
        for (at, old) in hit {
            let chunks = Rc::make_mut(&mut self.chunks);
            chunks.remove(&at);
            if at < start {
                chunks.insert(at, world.part(old, 0, bits_in(start - at)));
            }
            let old_end = at + world.size_of(old);
            if old_end > end {
                chunks.insert(
                    end,
                    world.part(old, bits_in(end - at), bits_in(old_end - end)),
                );
            }
        }
    }

    /// Writes a value of whole bytes that ends within the first `limit`.
    pub fn write(&mut self, world: &World, offset: Term, value: Value, limit: u64) {
        if let Some(offset) = world.as_word(offset) {
            return self.write_at(world, offset, value);
        }
        let length = world.size_of(value);
        let Some(candidates) = Candidates::of(world, offset, length, limit) else {
            return;
        };
        if candidates.count() > MOST_WRITE_CANDIDATES {
            *self = Self::over(LayerKind::Store {
                offset,
                value,
                under: self.clone(),
            });
            return;
        }
        let index = candidates.index(world, offset);
        for (number, at) in (0..).zip(candidates.iter()) {
            let is_here = world.terms.equal(
                index,
                world.terms.constant(number, world.terms.width(index)),
            );
            let merged = world.select(is_here, value, self.read_at(world, at, length));
            self.write_at(world, at, merged);
        }
    }

    /// Splits `start..end` at the edges of its values, so that copying keeps them whole.
    pub fn pieces(&self, world: &World, start: u64, end: u64) -> Vec<(u64, u64)> {
        let mut pieces = Vec::new();
        let mut next = start;
        let edges = self
            .overlapping(world, start, end)
            .map(|(at, value)| (at, at + world.size_of(value)));
        for (from, to) in edges.chain([(end, end)]) {
            while next < from {
                let length = match &self.below {
                    Some(layer) => layer.piece_at(next),
                    None => POINTER_BYTES - next % POINTER_BYTES,
                };
                pieces.push((next, length.min(from - next)));
                next += length.min(from - next);
            }
            if next < to.min(end) {
                pieces.push((next, to.min(end) - next));
                next = to.min(end);
            }
        }
        pieces
    }

    /// Copies `length` bytes, as they are now, from `source` at `from` to this at `to`.
    pub fn copy(&mut self, world: &World, to: Term, source: &Self, from: Term, length: Term) {
        let is_shared = source.as_shared(world, from, length).is_some();
        let constants = [to, from, length]
            .map(|term| world.as_word(term).filter(|&word| word < BEYOND_ANY_OBJECT));
        if let [Some(to), Some(from), Some(length @ ..=LONGEST_PIECEWISE)] = constants
            && !is_shared
        {
            self.clear(world, to, to + length);
            for (at, size) in source.pieces(world, from, from + length) {
                let value = source.read_at(world, at, size);
                if self.below.is_some() || !world.is_blank(value) {
                    self.write_at(world, to + (at - from), value);
                }
            }
        } else {
            self.copy_as_layer(to, source, from, length);
        }
    }

    /// The same, by which nothing is read before it is needed.
    pub(crate) fn copy_as_layer(&mut self, to: Term, source: &Self, from: Term, length: Term) {
        *self = Self::over(LayerKind::Copy {
            to,
            source: source.clone(),
            from,
            length,
            under: self.clone(),
        });
    }

    /// Sets `length` bytes at `to` to `byte`.
    pub fn fill(&mut self, world: &World, to: Term, byte: Value, length: Term) {
        self.copy(
            world,
            to,
            &Self::over(LayerKind::Repeat(byte)),
            world.word(0),
            length,
        );
    }

    /// `if_set` where `condition` holds, else `if_clear`.
    pub fn select(world: &World, condition: Term, if_set: &Self, if_clear: &Self) -> Self {
        if if_set.is_same(if_clear) || world.is_true(condition) {
            return if_set.clone();
        }
        if world.is_false(condition) {
            return if_clear.clone();
        }
        if !if_set.has_same_layer(if_clear) {
            return Self::over(LayerKind::Choice {
                condition,
                if_set: if_set.clone(),
                if_clear: if_clear.clone(),
            });
        }
        charge(
            Cost::CHUNK,
            2 * (if_set.chunks.len() + if_clear.chunks.len()),
        );
        let mut merged = if_set.clone();
        let differing = |own: &Self, other: &Self| -> Vec<(u64, Value)> {
            let chunks = own
                .chunks
                .iter()
                .filter(|&(at, value)| other.chunks.get(at) != Some(value));
            chunks.map(|(&at, &value)| (at, value)).collect()
        };
        let mut chunks = differing(if_set, if_clear);
        chunks.extend(differing(if_clear, if_set));
        // Pointers go last, so that no narrower value cuts one up.
        chunks.sort_by_key(|&(_, value)| value.provenance != Provenance::None);
        for (at, value) in chunks {
            let [set, clear] =
                [if_set, if_clear].map(|side| side.read_at(world, at, world.size_of(value)));
            merged.write_at(world, at, world.select(condition, set, clear));
        }
        merged
    }
}

/// The number of bits in at most 16 bytes.
pub(crate) fn bits_in(bytes: u64) -> u32 {
    u32::try_from(bytes * 8).expect("values have at most 16 bytes")
}

/// `values[index]`, for an index that is within them.
pub(crate) fn pick(world: &World, values: &[Value], index: Term) -> Value {
    let terms = world.terms;
    let constant = |value: &Value| terms.as_constant(value.bits).filter(|_| value.is_plain());
    if values.len() > 2
        && let Some(constants) = values.iter().map(constant).collect::<Option<Vec<_>>>()
    {
        return Value::number(
            terms.lookup(terms.table(&constants, terms.width(values[0].bits)), index),
        );
    }
    let mut level = values.to_vec();
    let mut bit = 0;
    while level.len() > 1 {
        let is_odd = terms.extract(index, bit, 1);
        level = level
            .chunks(2)
            .map(|pair| world.select(is_odd, pair[pair.len() - 1], pair[0]))
            .collect();
        bit += 1;
    }
    level[0]
}
