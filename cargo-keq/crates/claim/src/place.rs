//! Positions in objects, down to the bit.

use keq_explore::{Contents, Object, Value, World};
use keq_ir::POINTER_BITS;
use keq_terms::Term;

use crate::bind::{Count, Tag};

/// Longer sequences of a known length are described by a rule, as those of unknown length are.
pub(crate) const MOST_SPELLED_OUT_ELEMENTS: u64 = 4096;

/// Where a value is.
#[derive(Clone, Copy)]
pub struct Place<'o> {
    pub object: &'o Object,
    /// In bytes.
    pub offset: Term,
    /// In bits from there.
    pub bit: u64,
}

impl<'o> Place<'o> {
    pub fn start(world: &World, object: &'o Object) -> Self {
        Self {
            object,
            offset: world.word(0),
            bit: 0,
        }
    }

    pub fn plus(self, bits: u64) -> Self {
        Self {
            bit: self.bit.wrapping_add(bits),
            ..self
        }
    }

    /// The element with this index, among those that start here.
    pub fn element(self, world: &World, index: Term, stride: u64) -> Self {
        // No object has an element beyond these bits. Without them the offset cannot wrap, and
        // reading there needs no division.
        let (terms, bits) = (world.terms, stride.leading_zeros());
        let index =
            match stride == 0 || stride.is_power_of_two() || terms.range(index).1 >> bits == 0 {
                true => index,
                false => terms.zero_extend(terms.extract(index, 0, bits), POINTER_BITS),
            };
        Self {
            offset: world
                .terms
                .add(self.offset, world.terms.mul(index, world.word(stride))),
            ..self
        }
    }

    pub fn read(self, world: &World, width: u32) -> Value {
        let low = (self.bit % 8) as u32;
        let offset = world.terms.add(self.offset, world.word(self.bit / 8));
        world.part(
            self.object
                .read(world, offset, u64::from(low + width).div_ceil(8)),
            low,
            width,
        )
    }

    /// Takes no notice of uninitialised bits, so it is not for what a function hands back.
    pub fn number(self, world: &World, width: u32) -> Term {
        world.address(self.read(world, width))
    }

    /// The number of elements of the pointer whose value is here.
    pub fn count(self, world: &World, count: &Count) -> Option<Term> {
        Some(self.count_with_gaps(world, count)?.bits)
    }

    pub(crate) fn count_with_gaps(self, world: &World, count: &Count) -> Option<Value> {
        match count {
            Count::Unknown | Count::End { .. } | Count::Computed { .. } => None,
            Count::Fixed(count) => Some(Value::number(world.word(*count))),
            Count::Stored { at, scalar } | Count::Shared { at, scalar } => {
                let stored = self.plus(at.cast_unsigned()).read(world, scalar.width);
                let widened = |bits| scalar.resize(world.terms, bits, POINTER_BITS);
                Some(world.partly_initialised(
                    widened(world.address(stored)),
                    widened(world.gaps(stored)),
                ))
            }
        }
    }

    /// For each of the `tags` of the enum whose value is here, one bit: it is that variant.
    /// With an uninitialised tag it is none.
    pub fn variants(self, world: &World, tag: Tag, tags: &[Option<u128>]) -> Vec<Term> {
        self.variants_under(world, world.terms.truth(true), tag, tags)
    }

    /// [`Self::variants`], wherever `known` holds.
    pub(crate) fn variants_under(
        self,
        world: &World,
        known: Term,
        tag: Tag,
        tags: &[Option<u128>],
    ) -> Vec<Term> {
        let terms = world.terms;
        if tag.width == 0 {
            return vec![terms.truth(true); tags.len()];
        }
        let stored = world.decided(self.plus(tag.at).read(world, tag.width), known);
        // A pointer in a niche is never one of the small numbers that tags are.
        let is_number = terms.any(
            world
                .targets(stored.provenance)
                .iter()
                .filter(|target| target.1.is_none())
                .map(|target| target.0),
        );
        let has = |value: u128| {
            terms.and(
                is_number,
                terms.equal(stored.bits, terms.constant(value, tag.width)),
            )
        };
        let has_none = terms.not(terms.any(tags.iter().flatten().map(|&value| has(value))));
        tags.iter()
            .map(|value| terms.and(world.is_initialised(stored), value.map_or(has_none, has)))
            .collect()
    }
}

/// Writes a value of any width at a position that counts bits.
pub(crate) fn write_bits(world: &World, contents: &mut Contents, bit: u64, value: Value) {
    let (low, width) = ((bit % 8) as u32, world.terms.width(value.bits));
    let whole = (low + width).next_multiple_of(8);
    let mut bytes = value;
    if whole > width {
        let old = contents.read_at(world, bit / 8, u64::from(whole / 8));
        if low > 0 {
            bytes = world.join(bytes, world.part(old, 0, low));
        }
        if whole > low + width {
            bytes = world.join(world.part(old, low + width, whole - low - width), bytes);
        }
    }
    contents.write_at(world, bit / 8, bytes);
}
