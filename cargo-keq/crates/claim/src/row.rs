//! The most general store of given elements. Inputs, invariants and lemmas all make theirs here.

use keq_explore::{Contents, Object, ObjectId, Value, World};
use keq_ir::LARGEST_BLOCK;
use keq_terms::Term;

use crate::bind::{Count, Home, Scalar, Store, Tenure};
use crate::contained::ring_start;
use crate::place::write_bits;

/// What two related stores have in common.
#[derive(Clone, Copy)]
pub(crate) struct Row<'r> {
    pub elements: &'r Contents,
    /// In bytes.
    pub stride: u64,
    pub length: Term,
    /// A NUL follows them already.
    pub has_nul: bool,
}

/// What a relation leaves open of a store, as far as it has such a thing.
pub(crate) struct Freedom {
    /// How many more elements there is room for.
    pub spare: Term,
    /// What a ring keeps as its start.
    pub start: Term,
    /// One bit: it has no block if it needs none.
    pub prefers_null: Term,
    /// What lies beside the elements.
    pub rest: Contents,
}

/// A store, once its pointer and its counts are written.
pub(crate) struct Assumed {
    /// Its block, or its memory where it has none.
    pub object: Object,
    /// One bit: there is no block after all.
    pub is_null: Term,
    /// One bit: it can hold the row in that way.
    pub fits: Term,
    /// The counts that are no field of its own, each with what it must come to.
    pub unwritten: Vec<(Count, Term)>,
}

impl Row<'_> {
    /// Puts the elements, and a NUL after them if it is wanted, into a block. A `ring` has a start and a
    /// capacity. Without `rest` the block has nothing else.
    pub fn lay_out(
        self,
        world: &World,
        wants_nul: bool,
        ring: Option<(Term, Term)>,
        rest: Option<Contents>,
    ) -> Contents {
        let (terms, zero) = (world.terms, world.word(0));
        let bytes = |count| terms.mul(count, world.word(self.stride));
        let length = terms.add(self.length, world.word((wants_nul && self.has_nul).into()));
        let mut block = match (rest, ring) {
            (None, _) => self.elements.clone(),
            (Some(mut block), None) => {
                block.copy(world, zero, self.elements, zero, bytes(length));
                block
            }
            (Some(mut block), Some((start, capacity))) => {
                let room = terms.sub(capacity, start);
                let first = terms.select(terms.less(length, room), length, room);
                block.copy(world, bytes(start), self.elements, zero, bytes(first));
                block.copy(
                    world,
                    zero,
                    self.elements,
                    bytes(first),
                    bytes(terms.sub(length, first)),
                );
                block
            }
        };
        if wants_nul && !self.has_nul {
            block.write(
                world,
                bytes(length),
                Value::number(terms.constant(0, 8)),
                u64::MAX >> 1,
            );
        }
        block
    }
}

impl Count {
    /// Writes the number if the count is a field of the value at `bit`, and gives one bit: that can hold it.
    pub(crate) fn write(&self, world: &World, number: Term, into: &mut Contents, bit: u64) -> Term {
        let Self::Stored { at, scalar } = self else {
            return world.terms.truth(true);
        };
        let (stored, fits) = Scalar::length().convert(world.terms, number, scalar);
        write_bits(
            world,
            into,
            bit.wrapping_add_signed(*at),
            Value::number(stored),
        );
        fits
    }

    pub(crate) fn is_elsewhere(&self) -> bool {
        matches!(self, Self::Shared { .. } | Self::Computed { .. })
    }
}

impl Store {
    /// Writes at `bit` a value that keeps the row in the block `id`, or in itself. It is no list.
    pub(crate) fn assume(
        &self,
        world: &World,
        row: Row,
        open: Freedom,
        id: ObjectId,
        (into, bit): (&mut Contents, u64),
    ) -> Assumed {
        let terms = world.terms;
        let bytes = |count| terms.mul(count, world.word(row.stride));
        let needed = terms.add(row.length, world.word(self.has_nul.into()));
        let (held, rest) = match (&self.capacity, &self.home) {
            (Count::Unknown, Home::Inline(Some(room))) => (world.word(*room), Some(open.rest)),
            (Count::Unknown, _) => (needed, None),
            _ => (terms.add(needed, open.spare), Some(open.rest)),
        };
        let ring = (self.start != Count::Unknown)
            .then(|| (ring_start(world, self, open.start, held), held));
        let recorded = terms.add(row.length, world.word(self.counts_nul.into()));
        let counts = [
            (&self.length, recorded),
            (&self.capacity, held),
            (&self.start, open.start),
        ];
        let mut fits =
            terms.all(counts.map(|(count, number)| count.write(world, number, into, bit)));
        let rest = rest.filter(|_| self.length != Count::Fixed(1));
        let object = Object {
            terminator: (self.ends_at_nul() || self.counts_nul)
                .then_some(row.length)
                .filter(|_| held == needed),
            ..Object::new(
                world,
                bytes(held),
                row.lay_out(world, self.has_nul, ring, rest),
            )
        };
        let mut is_null = terms.truth(false);
        match self.home {
            Home::Block { address_at, tenure } => {
                if tenure == (Tenure::Loose { may_be_null: true }) && self.length != Count::Fixed(1)
                {
                    is_null = terms.all([
                        world.is_zero(held),
                        open.prefers_null,
                        terms.truth(!self.has_nul),
                    ]);
                }
                let at = |offset| {
                    world.select(
                        is_null,
                        Value::number(world.word(0)),
                        Value::pointer(id, offset),
                    )
                };
                write_bits(world, into, bit + address_at, at(world.word(0)));
                if let Count::End { at: end } = self.length {
                    write_bits(
                        world,
                        into,
                        bit.wrapping_add_signed(end),
                        at(bytes(row.length)),
                    );
                }
                if row.stride > 0 && tenure != Tenure::Borrowed {
                    let most = world.word(LARGEST_BLOCK / row.stride);
                    fits = terms.all([
                        fits,
                        terms.less_or_equal(row.length, most),
                        terms.less_or_equal(held, most),
                    ]);
                }
                if let (Some((start, _)), Tenure::Sized) = (ring, tenure) {
                    fits = terms.and(
                        fits,
                        terms.or(terms.less(start, held), world.is_zero(start)),
                    );
                }
            }
            Home::Inline(Some(room)) => {
                let has_room = match self.length {
                    Count::Unknown if !self.has_nul => terms.equal(needed, world.word(room)),
                    _ => terms.and(
                        terms.less_or_equal(needed, held),
                        terms.less_or_equal(held, world.word(room)),
                    ),
                };
                fits = terms.and(fits, has_room);
                into.copy(
                    world,
                    world.word(bit / 8),
                    &object.contents,
                    world.word(0),
                    world.word(room * row.stride),
                );
            }
            Home::Inline(None) | Home::List(_) => {}
        }
        let unwritten = counts.into_iter().filter(|it| it.0.is_elsewhere());
        Assumed {
            object,
            is_null,
            fits,
            unwritten: unwritten
                .map(|(count, number)| (count.clone(), number))
                .collect(),
        }
    }
}
