//! The blocks that the candidate's inputs own.

use keq_explore::{Contents, Object, Seal, Value};
use keq_ir::{POINTER_BITS, PointerType, Type, TypeKind};
use keq_terms::{Reading, Term};

use crate::bind::{Count, Store, has_pointers};
use crate::contained::laid_out;
use crate::inputs::generate::{Generated, Generator, Size};
use crate::inputs::{LARGEST_BLOCK, Owned, Region};
use crate::name::Name;
use crate::place::write_bits;

/// Whether a recursive type occurs again in the value itself.
pub(super) fn repeats(ty: &Type) -> bool {
    let any = |fields: &[keq_ir::Field]| fields.iter().any(|field| repeats(&field.ty));
    match &ty.kind {
        _ if ty.is_repeated() => true,
        TypeKind::Array { element, .. } => repeats(element),
        TypeKind::Struct { fields, .. } => any(fields),
        TypeKind::Variants { variants, .. } => variants.iter().any(|variant| any(&variant.fields)),
        _ => false,
    }
}

impl Generator<'_, '_> {
    /// Makes the block, writes its counts, and gives its address.
    pub(super) fn block(
        &mut self,
        (pointer, store): (&PointerType, &Store),
        name: Name,
        into: &mut Contents,
        bit: u64,
    ) -> Generated<Value> {
        let (world, terms) = (self.world, self.world.terms);
        let sequence = self.sequence(pointer, name)?;
        let (stride, is_single) = (sequence.element.size, matches!(sequence.size, Size::Single));
        let is_deep = repeats(sequence.element) && self.depth >= self.case.depth;
        let (length, mut variable) = self.length(&sequence, name);
        let most = world.word(LARGEST_BLOCK / stride.max(1));
        let is_long = has_pointers(sequence.element) && world.as_word(length).is_none();
        let is_frontier = is_deep || is_long;
        let elements = match is_frontier {
            true => Contents::uninitialised(),
            false => self.contents(&sequence, length, name)?,
        };
        let count = terms.add(length, world.word(store.counts_nul.into()));
        let (mut capacity, mut spare, mut ring) = (count, None, None);
        let mut write = |count: &Count, number| {
            if let Count::Stored { at, .. } = count {
                write_bits(world, into, bit + at.cast_unsigned(), Value::number(number));
            }
        };
        write(&store.length, count);
        if stride > 0 {
            self.facts.push(terms.less_or_equal(count, most));
        }
        if store.capacity != Count::Unknown {
            let more = *spare.insert(self.spare(&format!("{name}.spare_capacity()"), stride));
            capacity = terms.add(count, more);
            write(&store.capacity, capacity);
        }
        if store.start != Count::Unknown {
            let start = self.ring_start(name, count, capacity);
            ring = Some((start, capacity));
            write(&store.start, start);
        }
        let id = match is_frontier {
            true => world.given(&format!("what lies behind {name}"), sequence.align, false),
            false => world.given(&name.to_string(), sequence.align, false),
        };
        world.put_on_heap(id);
        if is_frontier {
            world.seal(id, Seal::Frontier);
            let is_there = terms.and(self.is_present, terms.not(world.is_zero(length)));
            self.frontier = terms.or(self.frontier, is_there);
            // Pinning its length would only bring more lengths to light.
            variable = variable.filter(|_| !is_deep);
        }
        let contents = match store.capacity {
            Count::Unknown => elements.clone(),
            _ => laid_out(
                world,
                &elements,
                stride,
                count,
                ring,
                Contents::uninitialised(),
            ),
        };
        let object = Object {
            terminator: store.has_nul.then_some(length),
            ..Object::new(world, terms.mul(capacity, world.word(stride)), contents)
        };
        self.memory.insert(world, id, object);
        self.regions.push(Region {
            object: id,
            name: name.to_string(),
            element: sequence.element.clone(),
            count,
            is_single,
            is_present: self.is_present,
            is_optional: pointer.optional,
            guess: None,
            length: variable,
            text: sequence.text,
            spare,
            owned: Some(Owned {
                elements,
                is_frontier,
            }),
        });
        Ok(Value::pointer(id, world.word(0)))
    }

    fn spare(&mut self, name: &str, stride: u64) -> Term {
        let spare = self.case.spare(self.world, name, stride);
        self.slack.push(spare);
        spare
    }

    /// In a case of constants, the elements wrap around in their midst.
    fn ring_start(&mut self, name: Name, length: Term, capacity: Term) -> Term {
        let (world, terms) = (self.world, self.world.terms);
        if let (Some(_), Some(length)) = (&self.case.fill, world.as_word(length)) {
            return world.word(length / 2);
        }
        let start = terms.variable(&format!("{name}.start()"), POINTER_BITS, Reading::Unsigned);
        (self.facts).push(terms.or(terms.less(start, capacity), world.is_zero(start)));
        start
    }
}
