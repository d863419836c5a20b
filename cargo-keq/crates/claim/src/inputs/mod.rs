//! The inputs of a pair: symbolic memory for both sides, and what is assumed of it.
//!
//! The candidate's types give the inputs, and the reference's are translated from them. Memory
//! that both sides lay out alike is one object with the same bytes in both; other memory has a
//! *mirror* on the reference's side.

mod candidate;
mod exposure;
mod expression;
mod fill;
mod generate;
mod harness;
mod lengths;
mod passing;
mod structures;
mod translate;
pub mod utf8;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use keq_explore::{Contents, End, Guess, Memory, Object, ObjectId, Origin, Path, World};
use keq_ir::{Expression, LARGEST_BLOCK, POINTER_BITS, Reach, Side, Stop, Type};
use keq_terms::{Reading, Term};

use crate::Role;
use crate::bind::{Elements, Scalar, Setting, unify};
use crate::both::Both;
use crate::nodes::Nodes;
use crate::place::MOST_SPELLED_OUT_ELEMENTS;

pub use expression::{Applied, Scope};
pub use fill::{Fill, Number, Phrases};
pub use generate::Generator;
pub(crate) use generate::TERMINATED;

/// Both sides, ready to be called.
#[derive(Clone)]
pub struct Harness {
    pub memory: Both<Memory>,
    pub arguments: Both<Vec<ObjectId>>,
    /// What each side's function writes.
    pub raw_results: Both<ObjectId>,
    /// What is compared: the raw result, or what `returns` makes of it.
    pub results: Both<ObjectId>,
    /// For each of `out`: the memory that the reference writes, and what the candidate's entry does.
    pub outputs: Vec<Both<ObjectId>>,
    pub globals: Vec<Both<ObjectId>>,
    pub regions: Vec<Region>,
    pub windows: Vec<Window>,
    /// The callbacks whose type says that they are not null.
    pub non_null_callbacks: Vec<String>,
    pub arrangement: Arrangement,
    /// The regions past whose end the reference may read, since they could be longer.
    pub open_ended: BTreeSet<String>,
    pub mirrors: Vec<Mirror>,
    pub copies: Vec<Copied>,
    /// Each callback's name, and its address on each side.
    pub callbacks: Vec<(String, Both<Term>)>,
    /// Where all inputs are constants: the value of each of their [`parts_of`](crate::callback::parts_of).
    pub callback_parts: Vec<(Term, Term)>,
    /// What the reference's inputs own, each block after those within it.
    pub blocks: Vec<Block>,
    pub lists: Vec<Nodes>,
    /// The blocks that the candidate owns and the reference only borrows.
    pub lent: Vec<ObjectId>,
    /// How many more elements each growable block has room for.
    pub slack: Vec<Term>,
    /// One bit: the input goes on beyond what is unfolded of it.
    pub frontier: Term,
    /// The variables that are no length and no part of a sequence.
    pub scalars: Vec<(Term, Reading)>,
    /// Holds for every input to compare, so a proof may assume it.
    pub assumed: Term,
    /// What else holds of every input, and takes a quantifier to say. A model of it may be spurious.
    pub universal: Term,
    /// Both of those, without what a quantifier says better than an unrolled loop.
    pub throughout: Term,
    /// Holds only for inputs to compare, so a counterexample must meet it. Strings of unknown
    /// length must be UTF-8 besides.
    pub certain: Term,
    /// Values that one side may be unable to take, unless [`Harness::before_fits`] rules that out.
    pub fits: Vec<Fit>,
    /// What is certain of the inputs on the side that they come from.
    pub before_fits: Term,
    /// What may hold of them there.
    pub perhaps_before_fits: Term,
    /// Until the lengths are known, the memory is good only for finding their bounds.
    pub is_partial: bool,
}

/// The memory behind one of the candidate's pointers.
#[derive(Clone)]
pub struct Region {
    pub object: ObjectId,
    pub name: String,
    pub element: Arc<Type>,
    pub count: Term,
    /// It is one value, and no sequence.
    pub is_single: bool,
    /// One bit: it is in no `None` or other variant.
    pub is_present: Term,
    /// Its pointer may be null instead.
    pub is_optional: bool,
    /// The edges that nobody stated.
    pub guess: Option<Guess>,
    /// Unless its type fixes it.
    pub length: Option<Length>,
    pub text: Option<Text>,
    /// How many more elements a growable buffer has room for.
    pub spare: Option<Term>,
    /// Set for a block that is compared by way of its owner.
    pub owned: Option<Owned>,
}

#[derive(Clone)]
pub struct Owned {
    /// In a row, wherever the block has them.
    pub elements: Contents,
    /// It has none, and stands for any that no run touches.
    pub is_frontier: bool,
}

impl Region {
    pub fn is_frontier(&self) -> bool {
        self.owned.as_ref().is_some_and(|it| it.is_frontier)
    }
}

/// A block of the reference's inputs that it may free.
#[derive(Clone)]
pub struct Block {
    pub object: ObjectId,
    pub name: String,
    pub is_present: Term,
    /// That of its elements.
    pub ty: Arc<Type>,
    /// It holds a value that the candidate has in no block.
    pub is_shell: bool,
}

/// What an expression must say of a value among the inputs.
pub struct Condition {
    /// Without one, the value stands for any element of a sequence, and nothing can be assumed.
    expression: Option<Expression>,
    /// The memory that it is in, its position there, and its type.
    value: (Object, u64, Arc<Type>),
    /// Without one, it says "true".
    count: Option<Term>,
    guard: Term,
}

/// Which raw pointers are null, which share memory, and which are lent, by their indices among the parameters.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Arrangement {
    pub null: Vec<usize>,
    /// The references within arguments and globals that are null too, by name.
    pub null_within: Vec<String>,
    pub groups: Vec<Vec<usize>>,
    /// The global that a group leads into, by the group's first member.
    pub hosts: BTreeMap<usize, Both<ObjectId>>,
    /// Those that external functions were given before the call.
    pub lent: Vec<usize>,
    /// No run has asked more of two pointers than whether they are equal.
    pub is_only_equality: bool,
}

impl Arrangement {
    /// Whether none is null, overlaps or is lent.
    pub fn is_plain(&self) -> bool {
        !self.has_null() && self.groups.is_empty() && self.lent.is_empty()
    }

    pub fn has_null(&self) -> bool {
        !(self.null.is_empty() && self.null_within.is_empty())
    }

    pub(crate) fn host(&self, group: &[usize]) -> Option<Both<ObjectId>> {
        self.hosts.get(&group[0]).copied()
    }

    /// Whether the inputs are left out on which an option's expression takes this path.
    pub(crate) fn leaves_out(&self, path: &Path) -> bool {
        !self.is_plain() && matches!(path.end, End::Stopped(Stop::Undefined(_) | Stop::Abort(_)))
    }
}

/// The memory behind a pointer that shares its [`Region`] with others, or leads into a global.
#[derive(Clone)]
pub struct Window {
    pub name: String,
    /// The candidate's.
    pub object: ObjectId,
    pub element: Arc<Type>,
    /// In bytes.
    pub offset: Term,
    pub count: Term,
    pub is_single: bool,
    /// It is a string, and its count includes the NUL.
    pub is_text: bool,
    /// Its length if that is an input, and its offset.
    pub lengths: Vec<Length>,
}

/// A length that is an input.
#[derive(Clone)]
pub struct Length {
    pub name: String,
    /// The variable by which a [`Case`] pins it.
    pub key: Term,
    pub term: Term,
    /// The value of `len(…)`, in its own type.
    pub given: Option<Term>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Text {
    Utf8 { is_terminated: bool },
    NulTerminated,
}

impl Text {
    pub(crate) fn is_terminated(self) -> bool {
        self != Self::Utf8 {
            is_terminated: false,
        }
    }
}

/// The reference's copy of a [`Region`], in its own layout.
#[derive(Clone)]
pub struct Mirror {
    pub region: usize,
    pub object: ObjectId,
    pub elements: Elements,
}

/// The reference's copy, in its own layout, of an argument or of a part of immutable memory.
#[derive(Clone)]
pub struct Copied {
    pub object: ObjectId,
    /// The object that it was made from; itself for an array that is passed by value.
    pub source: ObjectId,
    pub name: String,
    pub ty: Type,
}

/// A value of one side that the other side's type may not hold.
#[derive(Clone)]
pub struct Fit {
    pub name: String,
    pub owner: Role,
    pub bits: Term,
    pub types: Both<Scalar>,
    pub holds: Term,
}

/// A part of the inputs, in which some variables have known values.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Case {
    /// Gives a constant for every input that is not pinned.
    fill: Option<Fill>,
    pins: BTreeMap<Term, u128>,
    /// The bits that some lengths are known to fit in, by their keys.
    widths: BTreeMap<Term, u32>,
    /// The strings that reach the reference without a length.
    terminated: BTreeSet<String>,
    /// What the address of a raw pointer is a multiple of, where the reference's type says.
    alignments: BTreeMap<usize, u64>,
    /// The pairs of raw pointers that never overlap, the lesser index first.
    apart: BTreeSet<[usize; 2]>,
    /// The parameters to whose memory nothing else leads.
    exclusive: BTreeSet<usize>,
    /// The memory of the references that an exported function's callers pass as `void *`.
    overaligned: Vec<ObjectId>,
    open_ended: BTreeSet<String>,
    /// The value of each `len(…)`, which is a length even where its pointer is null or overlaps.
    given_lengths: Vec<Term>,
    pub arrangement: Arrangement,
    /// How many times a recursive type is unfolded within itself. It leaves out no input.
    pub depth: u32,
    /// Whether the pointers in a sequence of unknown length lead to a family of objects. It leaves
    /// out no input, but no counterexample can be read from such memory.
    pub has_families: bool,
    /// Leaves only the linked structures that are one path of so many blocks.
    pub chain: Option<u64>,
    /// `buf.len() == 3` for each pinned length, after the words for its arrangement.
    pub description: Vec<String>,
}

impl Case {
    pub(crate) fn pinned(&self, variable: Term) -> Option<u128> {
        self.pins.get(&variable).copied()
    }

    pub fn has_pins(&self) -> bool {
        !self.pins.is_empty()
    }

    pub fn keeps_apart(&self, pair: [usize; 2]) -> bool {
        self.apart.contains(&pair) || pair.iter().any(|&it| self.is_exclusive(it))
    }

    pub(crate) fn is_exclusive(&self, parameter: usize) -> bool {
        self.exclusive.contains(&parameter)
    }

    pub(crate) fn overaligned(&self) -> impl Iterator<Item = ObjectId> {
        self.overaligned.iter().copied()
    }

    pub fn pin(&mut self, variable: Term, value: u128) {
        self.pins.insert(variable, value);
    }

    /// Leaves out the lengths that need more bits than this.
    pub fn limit_width(&mut self, length: &Length, bits: u32) {
        self.widths.insert(length.key, bits);
    }

    pub fn filled_with(&self, fill: Fill) -> Self {
        Self {
            fill: Some(fill),
            ..self.clone()
        }
    }

    /// Any number of elements that a block may have room for besides its own. A case of constants has none.
    fn spare(&self, world: &World, name: &str, stride: u64) -> Term {
        let width = (LARGEST_BLOCK / stride.max(1)).max(1).ilog2() + 1;
        match self.fill {
            Some(_) => world.word(0),
            None => (world.terms).zero_extend(
                world.terms.variable(name, width, Reading::Unsigned),
                POINTER_BITS,
            ),
        }
    }

    /// Whether a sequence of this length is made element by element, and not by a rule.
    fn spells_out(&self, length: u64) -> bool {
        length <= MOST_SPELLED_OUT_ELEMENTS || self.fill.is_some()
    }

    pub fn with_length(&self, length: &Length, value: u64) -> Self {
        let mut case = self.clone();
        case.pin(length.key, value.into());
        case.description.push(format!("{} == {value}", length.name));
        case
    }
}

/// Each raw pointer's name, and the expression for its length.
pub fn counts(side: &Side) -> impl Iterator<Item = (&String, &Expression)> {
    (side.parameters.iter()).filter_map(|parameter| match &parameter.reach {
        Some(Reach::Elements(count)) => Some((&parameter.name, count)),
        _ => None,
    })
}

/// What `len` and `c_args` compute.
pub fn argument_expressions(side: &Side) -> impl Iterator<Item = &Expression> {
    let lengths = counts(side).map(|(_, count)| count);
    lengths.chain(side.forwarded_arguments.iter().flatten())
}

/// Whether the object is an input that is borrowed immutably.
pub fn is_read_only(world: &World, id: ObjectId) -> bool {
    matches!(
        world.origin(id),
        Origin::Given {
            read_only: true,
            ..
        }
    )
}

impl Harness {
    /// The lengths that are not known.
    pub fn open_lengths<'h>(&'h self, world: &'h World) -> impl Iterator<Item = &'h Length> {
        let lengths = self
            .regions
            .iter()
            .filter_map(|region| region.length.as_ref());
        let lengths = lengths.chain(self.windows.iter().flat_map(|window| &window.lengths));
        lengths.filter(|length| world.as_word(length.term).is_none())
    }

    /// The region that this object of the candidate's is.
    pub fn region(&self, id: ObjectId) -> Option<&Region> {
        self.regions.iter().find(|region| region.object == id)
    }

    /// Whether `globals(…)` binds this global.
    pub fn binds(&self, id: ObjectId) -> bool {
        (self.globals.iter()).any(|ids| ids.reference == id || ids.candidate == id)
    }

    /// The objects that hold a region on the two sides.
    pub fn objects_of(&self, index: usize) -> Both<ObjectId> {
        let own = self.regions[index].object;
        let mirror = self.mirrors.iter().find(|mirror| mirror.region == index);
        Both::new(mirror.map_or(own, |it| it.object), own)
    }

    /// Those, and how their elements correspond.
    pub fn views(&self, index: usize) -> (Both<ObjectId>, Elements) {
        let region = &self.regions[index];
        if let Some(mirror) = self.mirrors.iter().find(|mirror| mirror.region == index) {
            return (
                Both::new(mirror.object, region.object),
                mirror.elements.clone(),
            );
        }
        let link = unify(Both::twice(&region.element), Setting::BehindPointer);
        let link = link.expect("a type that has inputs binds to itself");
        (
            Both::twice(region.object),
            Elements {
                strides: Both::twice(region.element.size),
                link,
            },
        )
    }
}
