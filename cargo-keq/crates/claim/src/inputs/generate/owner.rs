//! The blocks that the candidate's inputs own.

use keq_explore::{Contents, Seal, Value};
use keq_ir::{Extent, POINTER_BITS, PointerType, Type, TypeKind};
use keq_terms::{Reading, Term};

use crate::bind::{Count, Store, has_pointers, store_of};
use crate::inputs::fill::Position;
use crate::inputs::generate::{Generated, Generator, Size};
use crate::inputs::{Owned, Region};
use crate::name::Name;
use crate::row::{Freedom, Row};
use crate::{Role, stub};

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

/// Whether it may own one value of a recursive type.
pub(super) fn is_edge(ty: &Type) -> bool {
    matches!(&ty.kind, TypeKind::Pointer(it) if it.owned && it.optional && it.extent == Extent::One && it.target.declaration.recursion.is_some())
}

impl Generator<'_, '_> {
    /// The rest of a path of `count` blocks, or null. Paths of different lengths take different turns.
    pub(super) fn chain(
        &mut self,
        ty: &Type,
        pointer: &PointerType,
        count: u64,
        name: Name,
    ) -> Generated<Value> {
        let (index, turn) = self.link.unwrap_or_default();
        let outer = (
            self.link.map(|it| (it.0, it.1 - 1)),
            self.position,
            self.depth,
        );
        let mut address = Value::number(self.world.word(0));
        if let Some((store, _)) = store_of(ty).filter(|_| index < count && turn == 0) {
            let node = pointer.target.unfolded();
            let edges = node
                .iter()
                .flat_map(Type::parts)
                .filter(|it| is_edge(it))
                .count();
            self.link = Some((index + 1, (count % edges.max(1) as u64).cast_signed()));
            (self.position, self.depth) = (
                Some(Position {
                    index,
                    count,
                    sequence: 0,
                    label: 0,
                    field: 0,
                }),
                0,
            );
            address = self.block((pointer, &store), name, &mut Contents::uninitialised(), 0)?;
        }
        (self.link, self.position, self.depth) = outer;
        Ok(address)
    }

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
        let has_family = self.case.has_families && !repeats(sequence.element);
        let is_long =
            has_pointers(sequence.element) && world.as_word(length).is_none() && !has_family;
        let is_frontier = is_deep || is_long;
        let is_stub = is_deep && is_single && sequence.element.is_repeated();
        let key = || {
            terms.variable(
                &format!("#what lies behind {name}"),
                POINTER_BITS,
                Reading::Unsigned,
            )
        };
        let elements = match is_frontier {
            true if is_stub => stub::contents(world, key(), true),
            true => Contents::uninitialised(),
            false => self.contents(&sequence, length, name)?,
        };
        let count = terms.add(length, world.word(store.counts_nul.into()));
        let has_spare = store.capacity != Count::Unknown;
        let spare = has_spare.then(|| self.spare(&format!("{name}.spare_capacity()"), stride));
        let id = match is_frontier {
            true => world.given(&format!("what lies behind {name}"), sequence.align, false),
            false => world.given(&name.to_string(), sequence.align, false),
        };
        world.put_on_heap(id);
        if is_stub {
            stub::seal(world, id, Role::Candidate, sequence.element);
        }
        if is_frontier {
            world.seal(id, Seal::Frontier);
            let is_there = terms.and(self.is_present, terms.not(world.is_zero(length)));
            self.frontier = terms.or(self.frontier, is_there);
            // Pinning its length would only bring more lengths to light.
            variable = variable.filter(|_| !is_deep);
        }
        let row = Row {
            elements: &elements,
            stride,
            length,
            has_nul: store.has_nul,
        };
        let open = Freedom {
            spare: spare.unwrap_or(world.word(0)),
            start: self.ring_start(store, name, count),
            prefers_null: terms.truth(false),
            rest: Contents::uninitialised(),
        };
        let assumed = store.assume(world, row, open, id, (into, bit));
        self.facts.push(assumed.fits);
        self.memory.insert(world, id, assumed.object);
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
    fn ring_start(&self, store: &Store, name: Name, length: Term) -> Term {
        let world = self.world;
        match (&store.start, &self.case.fill, world.as_word(length)) {
            (Count::Unknown, ..) => world.word(0),
            (_, Some(_), Some(length)) => world.word(length / 2),
            _ => {
                (world.terms).variable(&format!("{name}.start()"), POINTER_BITS, Reading::Unsigned)
            }
        }
    }
}
