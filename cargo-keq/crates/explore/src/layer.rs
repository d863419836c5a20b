//! Bytes that are described by a rule, because their offsets or their number are symbolic.

use std::cell::RefCell;
use std::rc::Rc;

use keq_ir::{Global, Op, POINTER_BITS, POINTER_BYTES};
use keq_terms::{Reading, Term};
use rustc_hash::FxHashMap;

use crate::contents::{Candidates, bits_in, pick};
use crate::{Contents, ObjectId, ProgramId, Provenance, Value, World};

/// The limit of a read that is not known to end any earlier.
const NO_LIMIT: u64 = 1 << 63;
/// Choices share their layers, so the stores under them multiply.
const MOST_STORES: usize = 64;

pub(crate) struct Layer {
    kind: LayerKind,
    pub may_hold_pointers: bool,
    /// Those of the pointers that were stored in it, each once.
    pub provenances: Vec<Provenance>,
    /// Layers share what is under them, so reading without this could take exponential time.
    reads: RefCell<FxHashMap<(Term, u64), Value>>,
}

pub(crate) enum LayerKind {
    Constant {
        program: ProgramId,
        global: Rc<Global>,
    },
    Elements {
        stride: u64,
        element: Contents,
    },
    Repeat(Value),
    /// What a state of the shared memory holds from an address on.
    Shared {
        program: ProgramId,
        state: Term,
        address: Term,
    },
    Store {
        offset: Term,
        value: Value,
        under: Contents,
    },
    Copy {
        to: Term,
        source: Contents,
        from: Term,
        length: Term,
        under: Contents,
    },
    Choice {
        condition: Term,
        if_set: Contents,
        if_clear: Contents,
    },
    /// The same bytes, but that the pointers to the object dangle.
    Outdated {
        object: ObjectId,
        under: Rc<Layer>,
    },
}

impl World<'_> {
    /// The placeholder for an element's index in [`Contents::elements`].
    pub fn element_index(&self) -> Term {
        self.terms
            .variable("#index", POINTER_BITS, Reading::Unsigned)
    }

    /// Whether `term` is evidently a multiple of `size`, and `size` a power of two.
    pub(crate) fn is_multiple(&self, term: Term, size: u64) -> bool {
        let (known, residue) = self.terms.residue(term);
        size.is_power_of_two() && known >= size.trailing_zeros() && residue % u128::from(size) == 0
    }
}

impl Layer {
    pub fn new(kind: LayerKind) -> Self {
        let (stored, parts) = match &kind {
            LayerKind::Store { value, under, .. } => (value.provenance, vec![under]),
            LayerKind::Copy { source, under, .. } => (Provenance::None, vec![source, under]),
            LayerKind::Choice {
                if_set, if_clear, ..
            } => (Provenance::None, vec![if_set, if_clear]),
            _ => (Provenance::None, Vec::new()),
        };
        let mut provenances = Vec::from_iter(Some(stored).filter(|&it| it != Provenance::None));
        provenances.extend(parts.iter().flat_map(|part| part.provenances()));
        provenances.sort_unstable();
        provenances.dedup();
        let may_hold_pointers = match &kind {
            LayerKind::Constant { global, .. } => !global.contents.pointers.is_empty(),
            _ => !provenances.is_empty() || parts.iter().any(|part| part.may_hold_pointers()),
        };
        Self {
            kind,
            may_hold_pointers,
            provenances,
            reads: RefCell::default(),
        }
    }

    /// The layer, with its pointers to the object dangling for good.
    pub fn outdated(under: Rc<Self>, world: &World, object: ObjectId) -> Rc<Self> {
        let provenances = under.provenances.iter();
        let provenances = Vec::from_iter(provenances.map(|&one| world.outdated(one, object)));
        if provenances == under.provenances {
            return under;
        }
        Rc::new(Self {
            kind: LayerKind::Outdated { object, under },
            may_hold_pointers: true,
            provenances,
            reads: RefCell::default(),
        })
    }

    /// See [`Contents::element_pieces`].
    pub fn element_pieces(&self, world: &World) -> Option<(u64, Vec<(u64, u64)>)> {
        match &self.kind {
            LayerKind::Elements { stride, element } => {
                Some((*stride, element.pieces(world, 0, *stride)))
            }
            LayerKind::Copy { source, under, .. }
                if under.element_pieces(world).is_none_or(|it| it.0 == 1) =>
            {
                source.element_pieces(world)
            }
            LayerKind::Store { under, .. }
            | LayerKind::Copy { under, .. }
            | LayerKind::Choice {
                if_clear: under, ..
            } => under.element_pieces(world),
            _ => None,
        }
    }

    /// See [`Contents::stores_over`].
    pub fn stores_over(&self, world: &World, earlier: &Contents) -> Option<Vec<(Term, u64)>> {
        let (own, rest) = match &self.kind {
            LayerKind::Store {
                offset,
                value,
                under,
            } => (vec![(*offset, world.size_of(*value))], under),
            LayerKind::Copy {
                to, length, under, ..
            } => (vec![(*to, world.as_word(*length)?)], under),
            LayerKind::Choice {
                if_set, if_clear, ..
            } => (if_set.stores_over(world, earlier)?, if_clear),
            _ => return None,
        };
        let all = [own, rest.stores_over(world, earlier)?].concat();
        (all.len() <= MOST_STORES).then_some(all)
    }

    /// See [`Contents::as_shared`].
    pub fn as_shared(&self, world: &World, offset: Term, length: Term) -> Option<(Term, Term)> {
        let terms = world.terms;
        match &self.kind {
            &LayerKind::Shared { state, address, .. } => Some((state, terms.add(address, offset))),
            LayerKind::Copy {
                to,
                source,
                from,
                length: copied,
                ..
            } => {
                let distance = terms.sub(offset, *to);
                let fits = terms.and(
                    terms.less_or_equal(length, *copied),
                    terms.less_or_equal(distance, terms.sub(*copied, length)),
                );
                (world.is_true(fits))
                    .then(|| source.as_shared(world, terms.add(*from, distance), length))?
            }
            _ => None,
        }
    }

    pub fn is_constant(&self) -> bool {
        matches!(self.kind, LayerKind::Constant { .. })
    }

    /// How many bytes from `offset` are best read as one value.
    pub fn piece_at(&self, offset: u64) -> u64 {
        let to_next_word = POINTER_BYTES - offset % POINTER_BYTES;
        match &self.kind {
            LayerKind::Elements { stride, .. } => to_next_word.min(stride - offset % stride),
            LayerKind::Constant { global, .. } => {
                let pointers = &global.contents.pointers;
                match pointers.get(pointers.partition_point(|pointer| pointer.at < offset)) {
                    Some(pointer) if pointer.at == offset => POINTER_BYTES,
                    Some(pointer) => to_next_word.min(pointer.at - offset),
                    None => to_next_word,
                }
            }
            _ if self.may_hold_pointers => to_next_word,
            LayerKind::Repeat(_) => to_next_word,
            _ => 1,
        }
    }

    pub fn read(&self, world: &World, offset: Term, length: u64) -> Value {
        if let Some(&value) = self.reads.borrow().get(&(offset, length)) {
            return value;
        }
        let value = self.read_whole(world, offset, length).unwrap_or_else(|| {
            let half = length.next_power_of_two() / 2;
            let high = self.read(
                world,
                world.terms.add(offset, world.word(half)),
                length - half,
            );
            world.join(high, self.read(world, offset, half))
        });
        self.reads.borrow_mut().insert((offset, length), value);
        value
    }

    /// `None` if the bytes may come from different places. One byte never does.
    fn read_whole(&self, world: &World, offset: Term, length: u64) -> Option<Value> {
        let terms = world.terms;
        let read = |contents: &Contents, offset| contents.read(world, offset, length, NO_LIMIT);
        match &self.kind {
            LayerKind::Constant { program, global } => {
                read_constant(world, *program, global, offset, length)
            }
            LayerKind::Elements { stride, element } => {
                read_element(world, *stride, element, offset, length)
            }
            &LayerKind::Shared {
                program,
                state,
                address,
            } => {
                let address = terms.add(address, offset);
                Some(Value::number(world.read_shared(
                    (program, None),
                    state,
                    address,
                    length,
                )))
            }
            LayerKind::Repeat(byte) => {
                Some((1..length).fold(*byte, |low, _| world.join(*byte, low)))
            }
            LayerKind::Outdated { object, under } => {
                let mut value = under.read(world, offset, length);
                value.provenance = world.outdated(value.provenance, *object);
                Some(value)
            }
            LayerKind::Choice {
                condition,
                if_set,
                if_clear,
            } => Some(world.select(*condition, read(if_set, offset), read(if_clear, offset))),
            LayerKind::Store {
                offset: to,
                value,
                under,
            } => {
                let (distance, size) = (terms.sub(offset, *to), world.size_of(*value));
                let stored = |at| Contents::holding(*value).read_at(world, at, length);
                if let Some(found) = in_stride(world, (offset, length), (*to, size), stored, under)
                {
                    return Some(found);
                } else if size % length != 0 || !world.is_multiple(distance, length) {
                    return None;
                }
                let is_hit = if size == length {
                    terms.equal(offset, *to)
                } else {
                    terms.less(distance, world.word(size))
                };
                let stored = || Contents::holding(*value).read(world, distance, length, size);
                Some(select_lazily(world, is_hit, stored, || read(under, offset)))
            }
            LayerKind::Copy {
                to,
                source,
                from,
                length: copied,
                under,
            } => {
                let distance = terms.sub(offset, *to);
                let stored = |at| read(source, terms.add(*from, world.word(at)));
                let size = world.as_word(*copied);
                let found = size.and_then(|size| {
                    in_stride(world, (offset, length), (*to, size), stored, under)
                });
                if found.is_some() {
                    return found;
                } else if !world.is_multiple(distance, length)
                    || !world.is_multiple(*copied, length)
                {
                    return None;
                }
                if world.as_word(*copied) == Some(length) {
                    // Then it reads like a store, and meets the other side's.
                    let is_hit = terms.equal(offset, *to);
                    return Some(select_lazily(
                        world,
                        is_hit,
                        || read(source, *from),
                        || read(under, offset),
                    ));
                }
                let is_hit = terms.less(distance, *copied);
                let from_source = || read(source, terms.add(*from, distance));
                Some(select_lazily(world, is_hit, from_source, || {
                    read(under, offset)
                }))
            }
        }
    }
}

/// A read after a write, where both are of fields of elements, and so evidently miss each other or
/// meet in one way. `stored` gives the bytes at an offset in what was written.
fn in_stride(
    world: &World,
    (offset, length): (Term, u64),
    (to, size): (Term, u64),
    stored: impl Fn(u64) -> Value,
    under: &Contents,
) -> Option<Value> {
    let terms = world.terms;
    let [own, other] = [offset, to].map(|it| terms.congruence(it));
    let stride = u64::try_from(num_integer::gcd(own.0, other.0)).ok()?;
    if stride <= length || stride < size {
        return None;
    }
    let at = (own.1 - other.1).rem_euclid(stride.into()) as u64;
    let below = || under.read(world, offset, length, NO_LIMIT);
    if at + length <= size {
        let is_hit = terms.equal(offset, terms.add(to, world.word(at)));
        return Some(select_lazily(world, is_hit, || stored(at), below));
    }
    (size <= at && at + length <= stride).then(below)
}

fn select_lazily(
    world: &World,
    condition: Term,
    if_set: impl Fn() -> Value,
    if_clear: impl Fn() -> Value,
) -> Value {
    match world.terms.as_constant(condition) {
        Some(0) => if_clear(),
        Some(_) => if_set(),
        None => world.select(condition, if_set(), if_clear()),
    }
}

fn read_element(
    world: &World,
    stride: u64,
    element: &Contents,
    offset: Term,
    length: u64,
) -> Option<Value> {
    let terms = world.terms;
    let [index, within] =
        [Op::UnsignedDiv, Op::UnsignedRem].map(|op| terms.apply(op, &[offset, world.word(stride)]));
    let is_in_one_element = length == 1
        || terms.range(within).1 + u128::from(length) <= u128::from(stride)
        || (stride.is_multiple_of(length) && world.is_multiple(offset, length));
    if !is_in_one_element {
        return None;
    }
    // The offset may mention the placeholder itself, so it goes in only after the substitution.
    let candidates = match world.as_word(within) {
        Some(at) => Candidates {
            first: at,
            last: at,
            step: 1,
        },
        None => Candidates::of(world, within, length, stride)?,
    };
    let instantiate = |at| {
        let template = element.read_at(world, at, length);
        let parts = terms.substitute(
            &[template.bits, world.gaps(template)],
            &[(world.element_index(), index)],
        );
        world.partly_initialised(parts[0], parts[1])
    };
    let values: Vec<_> = candidates.iter().map(instantiate).collect();
    Some(pick(world, &values, candidates.index(world, within)))
}

fn read_constant(
    world: &World,
    program: ProgramId,
    global: &Global,
    offset: Term,
    length: u64,
) -> Option<Value> {
    let bytes = &global.contents;
    let size = bytes.values.len() as u64;
    let outside = world.uninitialised(bits_in(length));
    let Some(start) = world.as_word(offset) else {
        let Some(candidates) = Candidates::of(world, offset, length, size) else {
            return Some(outside);
        };
        let read = |at| read_constant(world, program, global, world.word(at), length);
        let values: Vec<_> = candidates.iter().map(read).collect::<Option<_>>()?;
        return Some(pick(world, &values, candidates.index(world, offset)));
    };
    if start >= size {
        return Some(outside);
    }
    if start + length > size {
        return None;
    }
    let first_pointer = bytes
        .pointers
        .partition_point(|pointer| pointer.at + POINTER_BYTES <= start);
    if let Some(pointer) = bytes
        .pointers
        .get(first_pointer)
        .filter(|pointer| pointer.at < start + length)
    {
        let value = Value::pointer(
            world.symbol(program, pointer.target),
            world.word(pointer.offset),
        );
        let is_within = pointer.at <= start && start + length <= pointer.at + POINTER_BYTES;
        return is_within.then(|| world.part(value, bits_in(start - pointer.at), bits_in(length)));
    }
    let range = start as usize..(start + length) as usize;
    let [bits, gaps] = [&bytes.values, &bytes.uninitialised].map(|bytes| {
        let number = bytes[range.clone()]
            .iter()
            .rev()
            .fold(0, |high, &byte| high << 8 | u128::from(byte));
        world.terms.constant(number, bits_in(length))
    });
    Some(world.partly_initialised(bits, gaps))
}
