//! The inputs of a lemma, and when a call passes such inputs.

use keq_explore::{Memory, Object, ObjectId, Provenance, Value, World};
use keq_ir::{GlobalId, Mutability, Op, POINTER_BITS, Symbol};
use keq_terms::{Reading, Term};

use crate::Role;
use crate::bind::resize;
use crate::both::Both;
use crate::lemma::{Passed, Tree, Vector, Visitor};
use crate::place::MOST_SPELLED_OUT_ELEMENTS;

/// How the parameters and results of two functions correspond.
#[derive(Clone, PartialEq, Eq)]
pub struct Shape {
    /// The widths of the functions' parameters. Each is the position of one of the following.
    pub parameters: Both<Vec<u32>>,
    /// The widths of their results. Results agree when they are equal as unsigned numbers.
    pub results: Both<Vec<u32>>,
    pub numbers: Vec<Number>,
    pub buffers: Vec<Buffer>,
    pub globals: Vec<Shared>,
    pub vectors: Vec<Vector>,
    pub visitors: Vec<Visitor>,
    /// Its pointer is a parameter too. If that is returned, it follows the results.
    pub tree: Option<Tree>,
}

/// A global of each side, which hold equal bytes before and after the calls.
#[derive(Clone, PartialEq, Eq)]
pub struct Shared {
    pub ids: Both<GlobalId>,
    pub names: Both<String>,
    pub size: u64,
    /// The size of the pieces in which they are read.
    pub unit: u64,
}

/// A number that both functions get, each cut or extended to its parameter's width.
#[derive(Clone, PartialEq, Eq)]
pub struct Number {
    pub name: String,
    pub width: u32,
    pub is_signed: bool,
    /// A length that a function is not passed is that of all the rest of its object.
    pub positions: Both<Option<usize>>,
}

/// Memory with equal bytes that both functions get a pointer to, apart from all their other memory.
#[derive(Clone, PartialEq, Eq)]
pub struct Buffer {
    pub name: String,
    pub positions: Both<usize>,
    /// Its alignment, and the size of the pieces in which it is read.
    pub unit: u64,
    /// The size of an element: a multiple of `unit`.
    pub stride: u64,
    /// The index of the number that counts its elements. Without one it has one element.
    pub count: Option<usize>,
    /// Its last byte, and no other, is zero.
    pub is_text: bool,
    /// The reference gets it uninitialised, and so never uses what it holds.
    pub is_blank: bool,
}

/// The arguments of one call, as a lemma's inputs.
pub struct Inputs {
    pub numbers: Vec<Term>,
    /// The buffers, and then the globals.
    pub memory: Vec<Stretch>,
    pub vectors: Vec<Passed>,
    /// One bit: they are inputs of this shape. It may mention an arbitrary offset.
    pub fit: Term,
}

/// A part of an object.
#[derive(Clone)]
pub struct Stretch {
    pub id: ObjectId,
    pub object: Object,
    pub offset: Term,
    pub size: Term,
}

/// An offset that stands for all: what cannot happen at it happens nowhere.
pub(crate) fn any_offset(world: &World) -> Term {
    (world.terms).variable("#offset", POINTER_BITS, Reading::Unsigned)
}

impl Stretch {
    /// From the pointer to the end of its object. A callee could recognise a constant by its address.
    pub fn behind(world: &World, memory: &Memory, pointer: Value) -> Option<Self> {
        let Provenance::Object(id) = pointer.provenance else {
            return None;
        };
        let object = memory.get(world, id).ok()??;
        let is_constant = (world.global(id).ok()?)
            .is_some_and(|(global, _)| global.mutability == Mutability::Constant);
        (!is_constant && !world.is_sealed(id)).then(|| Self {
            id,
            offset: pointer.bits,
            size: world.terms.sub(object.size, pointer.bits),
            object,
        })
    }

    /// All of a live object.
    pub fn whole(world: &World, memory: &Memory, id: ObjectId) -> Option<Self> {
        Self::behind(world, memory, Value::pointer(id, world.word(0)))
    }

    pub fn read(&self, world: &World, at: Term, length: u64) -> Value {
        (self.object).read(world, world.terms.add(self.offset, at), length)
    }

    /// All its pieces of `unit` bytes, if they are few.
    pub fn pieces(&self, world: &World, unit: u64) -> Option<Vec<Value>> {
        let size =
            (world.as_word(self.size)).filter(|size| size / unit <= MOST_SPELLED_OUT_ELEMENTS)?;
        let read = |index| self.read(world, world.word(index * unit), unit);
        Some((0..size / unit).map(read).collect())
    }

    /// An offset made of [`any_offset`], and a length, that stand for all its bytes.
    pub(super) fn any_piece(&self, world: &World, unit: u64) -> (Term, u64) {
        let (terms, zeros) = (world.terms, unit.ilog2());
        let is_whole = |it| matches!(terms.residue(it), (known, residue) if known >= zeros && residue.trailing_zeros() >= zeros);
        match unit.is_power_of_two() && is_whole(self.offset) && is_whole(self.size) {
            true => (
                terms.and(any_offset(world), world.word(unit.wrapping_neg())),
                unit,
            ),
            false => (any_offset(world), 1),
        }
    }

    /// One bit. It may mention [`any_offset`].
    pub fn is_initialised(&self, world: &World, unit: u64) -> Term {
        let holds = |piece| world.is_initialised(piece);
        if let Some(pieces) = self.pieces(world, unit) {
            return world.terms.all(pieces.into_iter().map(holds));
        }
        let (at, length) = self.any_piece(world, unit);
        let is_inside = world.terms.less(at, self.size);
        world.implies(is_inside, holds(self.read(world, at, length)))
    }

    fn is_apart_from(&self, world: &World, other: &Self) -> Term {
        let terms = world.terms;
        let precedes = |first: &Self, second: &Self| {
            terms.less_or_equal(terms.add(first.offset, first.size), second.offset)
        };
        let is_elsewhere = terms.truth(self.id != other.id);
        terms.any([is_elsewhere, precedes(self, other), precedes(other, self)])
    }
}

impl Shape {
    /// The size of the pieces of each buffer, and then of each global.
    pub fn units(&self) -> impl Iterator<Item = u64> {
        let globals = self.globals.iter().map(|global| global.unit);
        self.buffers.iter().map(|buffer| buffer.unit).chain(globals)
    }

    /// Whether the functions get blocks of the heap.
    pub(crate) fn has_owners(&self) -> bool {
        self.tree.is_some() || !self.vectors.is_empty()
    }

    pub(crate) fn has_blank(&self) -> bool {
        self.buffers.iter().any(|buffer| buffer.is_blank)
    }

    /// `None` if the arguments are of other kinds.
    pub fn inputs(
        &self,
        world: &World,
        role: Role,
        memory: &Memory,
        arguments: &[Value],
    ) -> Option<Inputs> {
        let terms = world.terms;
        let mut fit: Vec<_> = (arguments.iter().map(|&one| world.is_initialised(one))).collect();
        let mut numbers = vec![None; self.numbers.len()];
        for (number, found) in self.numbers.iter().zip(&mut numbers) {
            let Some(position) = number.positions[role] else {
                continue;
            };
            let given =
                Some(arguments[position]).filter(|one| one.provenance == Provenance::None)?;
            let bits = world.with_open_nans(given.bits);
            let input = resize(terms, bits, number.width, number.is_signed);
            let passed = resize(terms, input, terms.width(bits), number.is_signed);
            fit.push(terms.equal(passed, bits));
            *found = Some(input);
        }
        let mut buffers: Vec<Stretch> = Vec::new();
        for buffer in &self.buffers {
            let rest = Stretch::behind(world, memory, arguments[buffer.positions[role]])?;
            let room = terms.apply(Op::UnsignedDiv, &[rest.size, world.word(buffer.stride)]);
            let count = (buffer.count).map_or(world.word(1), |at| *numbers[at].get_or_insert(room));
            let stretch = Stretch {
                size: terms.mul(count, world.word(buffer.stride)),
                ..rest
            };
            fit.push(terms.less_or_equal(count, room));
            fit.push(buffer.suits(world, role, &stretch)?);
            fit.extend(
                buffers
                    .iter()
                    .map(|other| stretch.is_apart_from(world, other)),
            );
            buffers.push(stretch);
        }
        for global in &self.globals {
            let id = world.symbol(role.program(), Symbol::Global(global.ids[role]));
            let stretch = Stretch::whole(world, memory, id)?;
            if stretch.object.contents.may_hold_pointers() || buffers.iter().any(|one| one.id == id)
            {
                return None;
            }
            fit.push(stretch.is_initialised(world, global.unit));
            buffers.push(stretch);
        }
        let mut vectors: Vec<Passed> = Vec::new();
        for vector in &self.vectors {
            let own =
                vector.passed(world, role, memory, *arguments.get(vector.positions[role])?)?;
            let others = Vec::from_iter(
                buffers
                    .iter()
                    .map(|it| it.id)
                    .chain(vectors.iter().flat_map(Passed::objects)),
            );
            if own.objects().any(|id| others.contains(&id)) {
                return None;
            }
            fit.push(own.fit);
            vectors.push(own);
        }
        // Only a shape that is still being guessed has numbers that nothing gives.
        let numbers = numbers.into_iter().map(|one| one.unwrap_or(world.word(0)));
        Some(Inputs {
            numbers: numbers.collect(),
            memory: buffers,
            vectors,
            fit: terms.all(fit),
        })
    }
}

impl Buffer {
    /// One bit: the memory is as the lemma's was.
    fn suits(&self, world: &World, role: Role, stretch: &Stretch) -> Option<Term> {
        let (terms, Stretch { object, offset, .. }) = (world.terms, stretch);
        if world.alignment(stretch.id) < self.unit || object.contents.may_hold_pointers() {
            return None;
        }
        let mut all = vec![
            object.is_live,
            terms.less_or_equal(*offset, object.size),
            world.is_zero(terms.and(*offset, world.word(self.unit - 1))),
        ];
        if !self.is_blank || role == Role::Candidate {
            all.push(stretch.is_initialised(world, self.unit));
        }
        if self.is_text {
            let (zero_at, end) = (object.terminator?, terms.add(*offset, stretch.size));
            all.push(terms.less_or_equal(*offset, zero_at));
            all.push(terms.equal(terms.add(zero_at, world.word(1)), end));
        }
        Some(terms.all(all))
    }
}
