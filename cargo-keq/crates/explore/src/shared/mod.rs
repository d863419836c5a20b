//! One memory that both programs start from alike. A pointer into it is a plain number.
//!
//! # Why it is sound
//!
//! A state of that memory is a term, and each read, write and call is an
//! [application](applications) of an unknown function to it. What is proven for every such function
//! holds for the real ones. Two sides that do the same steps get the same terms, at a cost that is
//! linear in their code.
//!
//! Nothing here knows which addresses are there. Each use of one is [logged](Log) with the
//! [epoch](Shared::epoch) that it was made in, and the checker shows that the leader's uses cover the other's.
//!
//! A program's own object stays apart until a number could lead to it, and is then
//! [published](publish): it moves into that memory, at an address that depends only on the epoch and
//! on its size. Addresses are never used again, which no defined program can tell.

mod access;
mod applications;
mod calls;
mod contents;
mod floats;
mod heads;
mod publish;
mod symbols;
pub mod zones;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use keq_ir::Span;
use keq_solver::{Answer, Effort};
use keq_terms::{Reading, Term};

pub use self::calls::{Cut, Treatment, promises};
pub(crate) use self::heads::Probe;
pub use self::symbols::Variables;
use crate::{Object, ObjectId, ProgramId, Value, World};

/// The width of a term that stands for a state of the memory.
const STATE_BITS: u32 = 64;
/// That of an epoch. No run ends one block so often that its sum wraps.
const EPOCH_BITS: u32 = 24;
/// The program whose runs show which addresses are there.
pub(crate) const LEADER: ProgramId = ProgramId(0);

/// What the terms about the shared memory are good for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Aim {
    /// They hold of every real memory, but a model of them may be of none.
    Proof,
    /// A model is a real memory if no bytes are used in two widths. They prove nothing.
    Witness,
    /// The same, for the memories in which no two pointers that are followed lead into one block.
    Tree,
}

/// What all explorations of one world know of the shared memory.
pub struct Sharing {
    aim: Aim,
    applications: RefCell<applications::Applications>,
    symbols: RefCell<symbols::Symbols>,
    witness: RefCell<contents::Witness>,
    log: RefCell<Log>,
    /// The pointers that have been seen to lead to an object, or else into the first page.
    may_be_empty: RefCell<rustc_hash::FxHashSet<crate::Provenance>>,
    /// Only the inputs that meet it are of interest to the exploration in hand.
    known: Cell<Option<Term>>,
}

/// One path's view of it.
#[derive(Clone)]
pub struct Shared {
    /// What it holds.
    pub contents: Term,
    /// Which blocks it has.
    pub epoch: Term,
    /// The objects that have moved there.
    addresses: BTreeMap<ObjectId, Place>,
    /// How many have, on the longest of the ways here.
    blocks: usize,
    /// Once the outermost call has returned: its values.
    pub results: Vec<Term>,
}

/// Where an object has moved to.
#[derive(Clone, Copy)]
struct Place {
    /// One bit: it has.
    has_moved: Term,
    /// One bit: it is a block there, and no empty array.
    is_block: Term,
    address: Term,
}

/// What explorations have done with it.
#[derive(Clone, Default)]
pub struct Log {
    /// In order.
    pub touches: Vec<Touch>,
    /// In order.
    pub publications: Vec<Publication>,
    /// The leader's pointers that its types take for aligned: the path, the address and the alignment.
    pub typed: Vec<(Term, Term, u64)>,
    /// It has read or written a number that it does not take for aligned, so a type may be packed.
    pub is_packed: bool,
    /// Where the other program has one that is null or misaligned: the path, when, and the place.
    pub flaws: Vec<(Term, Term, Option<Span>)>,
}

/// One use of an address.
#[derive(Clone)]
pub struct Touch {
    /// What kind.
    pub usage: Usage,
    /// The inputs that make it.
    pub condition: Term,
    /// See [`Shared::epoch`].
    pub epoch: Term,
    /// The first byte.
    pub address: Term,
    /// In bytes.
    pub length: Term,
    /// Where, in the user's code.
    pub span: Option<Span>,
}

/// A kind of [`Touch`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    /// It is only computed, from this pointer.
    Form(Term),
    /// A pointer into an object that is apart moves by so many bytes, and may leave it.
    Leave,
    /// Its bytes are read.
    Read,
    /// They are written.
    Write,
    /// Its block is freed.
    Free,
}

/// An object, as it moved into the shared memory.
#[derive(Clone)]
pub struct Publication {
    /// The inputs on which it did.
    pub condition: Term,
    /// Where to.
    pub address: Term,
    /// What it held, with numbers for its pointers.
    pub object: Object,
    /// Which it was.
    pub id: ObjectId,
}

impl Sharing {
    /// Before any exploration.
    pub fn new(aim: Aim) -> Self {
        Self {
            aim,
            applications: RefCell::default(),
            symbols: RefCell::default(),
            witness: RefCell::default(),
            log: RefCell::default(),
            may_be_empty: RefCell::default(),
            known: Cell::new(None),
        }
    }
}

impl Shared {
    pub(crate) fn at_start(world: &World) -> Self {
        Self {
            contents: world.first_state("the shared memory"),
            epoch: (world.terms).variable(
                "the blocks of the shared memory",
                EPOCH_BITS,
                Reading::Unsigned,
            ),
            blocks: 0,
            addresses: BTreeMap::new(),
            results: Vec::new(),
        }
    }

    pub(crate) fn select(world: &World, condition: Term, if_set: &Self, if_clear: &Self) -> Self {
        let (terms, never) = (world.terms, world.terms.truth(false));
        let ids = if_set.addresses.keys().chain(if_clear.addresses.keys());
        let merge = |&id: &ObjectId| {
            let [set, clear] = [if_set, if_clear].map(|it| it.addresses.get(&id).copied());
            let absent = Place {
                has_moved: never,
                is_block: never,
                ..set.or(clear)?
            };
            let [set, clear] = [set, clear].map(|it| it.unwrap_or(absent));
            let select = |part: fn(Place) -> Term| terms.select(condition, part(set), part(clear));
            let place = Place {
                has_moved: select(|it| it.has_moved),
                is_block: select(|it| it.is_block),
                address: select(|it| it.address),
            };
            Some((id, place))
        };
        Self {
            contents: terms.select(condition, if_set.contents, if_clear.contents),
            epoch: terms.select(condition, if_set.epoch, if_clear.epoch),
            addresses: ids.filter_map(merge).collect(),
            blocks: if_set.blocks.max(if_clear.blocks),
            results: Vec::new(),
        }
    }

    /// The objects that have moved there, with their addresses.
    pub fn published(&self) -> impl Iterator<Item = (ObjectId, Term)> {
        self.addresses.iter().map(|(&id, it)| (id, it.address))
    }

    /// All that a loop may change of it.
    pub(crate) fn parts_mut(&mut self) -> impl Iterator<Item = &mut Term> {
        let places = self
            .addresses
            .values_mut()
            .flat_map(|it| [&mut it.has_moved, &mut it.is_block, &mut it.address]);
        [&mut self.contents, &mut self.epoch]
            .into_iter()
            .chain(places)
    }
}

impl World<'_> {
    fn sharing(&self) -> &Sharing {
        (self.sharing.as_ref()).expect("only a world with a shared memory gets here")
    }

    /// Set if it has a shared memory.
    pub fn aim(&self) -> Option<Aim> {
        self.sharing.as_ref().map(|it| it.aim)
    }

    pub(crate) fn first_state(&self, name: &str) -> Term {
        self.terms.variable(name, STATE_BITS, Reading::Unsigned)
    }

    /// What has been logged since the last call.
    pub fn take_log(&self) -> Log {
        self.sharing().log.take()
    }

    /// Does `work`, whose paths need be right only on the inputs that meet `known`.
    pub fn knowing<T>(&self, known: Term, work: impl FnOnce() -> T) -> T {
        let outer = self.sharing().known.replace(Some(known));
        let result = work();
        self.sharing().known.set(outer);
        result
    }

    /// Whether `claim` is shown not to hold with the hypotheses, which may be long and mostly about
    /// other things.
    pub fn rules_out(&self, hypotheses: &[Term], claim: Term, effort: Effort) -> bool {
        let all = [hypotheses, &[claim]].concat();
        if all.iter().any(|&it| self.is_false(it)) {
            return true;
        }
        let Some(mut near) = self.solver().premises(&all, claim, self.budget()) else {
            return true;
        };
        near.push(claim);
        let is_refuted =
            |all: &[Term], effort| matches!(self.solve(all, effort), Answer::Unsatisfiable);
        match (self.solve(&near, Effort::Brief), effort) {
            (Answer::Unsatisfiable, _) => true,
            (Answer::Unknown(_), Effort::Within(budget)) => {
                is_refuted(&near, Effort::Within(budget.share(2))) || is_refuted(&all, effort)
            }
            (_, Effort::Within(_)) => is_refuted(&all, effort),
            (_, Effort::Brief | Effort::Samples) => false,
        }
    }

    /// The value as a number, with what the memory's state makes of its uninitialised bits.
    fn filled(&self, program: ProgramId, shared: &Shared, value: Value, key: Term) -> Term {
        let Some(gaps) = value.uninitialised else {
            return value.bits;
        };
        let (terms, operands) = (self.terms, [shared.contents, key]);
        let operator = applications::Operator::Garbage;
        let garbage = self.application(program, None, operator, &operands, terms.width(gaps));
        terms.or(
            terms.and(value.bits, terms.not(gaps)),
            terms.and(garbage, gaps),
        )
    }
}
