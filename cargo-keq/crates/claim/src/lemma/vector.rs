//! A lemma's parameter that points to a growable sequence of integers: a `Vec`, or C's `{data, len, cap}`.
//!
//! Its length and its elements are inputs, and come back as functions of all the inputs. The lemma's
//! own proof binds it by its [`Link`], so each side may have any capacity before and after.

use std::sync::Arc;

use keq_explore::{Contents, Memory, Object, ObjectId, Origin, StandIn, Value, World};
use keq_ir::{Extent, LARGEST_BLOCK, POINTER_BITS, POINTER_BYTES, PointerType, Type, TypeKind};
use keq_terms::{Reading, Term};

use crate::Role;
use crate::bind::{Count, Home, Link, OwnerLink, Setting, Store, Tenure, unify};
use crate::both::Both;
use crate::contained::Pointee;
use crate::inputs::is_read_only;
use crate::lemma::Stretch;
use crate::place::Place;
use crate::row::{Freedom, Row};

#[derive(Clone, PartialEq, Eq)]
pub struct Vector {
    types: Both<Arc<Type>>,
    link: OwnerLink,
    /// Where the link's values are in those of the types, in bits.
    at: Both<u64>,
    pub positions: Both<usize>,
    /// Without this, the functions only read it.
    pub changes: bool,
}

/// One that a call passes.
pub struct Passed {
    /// The value itself.
    header: Stretch,
    /// The blocks that it may have, each with when it does.
    blocks: Vec<(Term, ObjectId)>,
    pub elements: Stretch,
    pub length: Term,
    /// One bit: it is valid. It may mention an arbitrary offset.
    pub fit: Term,
}

impl Passed {
    pub(crate) fn objects(&self) -> impl Iterator<Item = ObjectId> {
        self.blocks.iter().map(|it| it.1).chain([self.header.id])
    }
}

/// The most elements that a count can say, and that a block can hold.
fn most(count: &Count, stride: u64) -> Option<u64> {
    let Count::Stored { scalar, .. } = count else {
        return None;
    };
    let bits = (scalar.width - u32::from(scalar.is_signed)).min(POINTER_BITS);
    scalar
        .is_integer()
        .then(|| (keq_ir::mask(bits) as u64).min(LARGEST_BLOCK / stride))
}

impl Vector {
    /// If values of these types are such sequences, and nothing else.
    pub fn of(types: Both<&Arc<Type>>) -> Option<Self> {
        let (whole, mut at) = (
            unify(types.map(|it| &**it), Setting::BehindPointer).ok()?,
            Both::twice(0_u64),
        );
        let mut inner = &whole;
        let link = loop {
            match inner {
                Link::Owner(link) => break (**link).clone(),
                Link::Represented(it) if it.invariants == Both::twice(None) => inner = &it.link,
                Link::Record(members) if members.len() == 1 => {
                    at = Both::from_fn(|role| at[role].wrapping_add(members[0].at[role]));
                    inner = &members[0].link;
                }
                _ => return None,
            }
        };
        let stride = link.elements.strides.candidate;
        let is_plain = |store: &Store| {
            matches!(
                store.home,
                Home::Block {
                    tenure: Tenure::Sized | Tenure::Loose { .. },
                    ..
                }
            ) && [&store.length, &store.capacity]
                .iter()
                .all(|it| most(it, stride).is_some())
                && store.start == Count::Unknown
                && !store.has_nul
        };
        let has_integers = matches!(link.types.candidate.kind, TypeKind::Integer { .. })
            && link.elements.keeps_bytes();
        let is_such = has_integers
            && !link.is_text
            && !link.keeps_bytes()
            && Role::BOTH.iter().all(|&role| is_plain(&link.stores[role]));
        is_such.then(|| Self {
            types: types.map(Arc::clone),
            link,
            at,
            positions: Both::twice(0),
            changes: true,
        })
    }

    pub(super) fn stride(&self) -> u64 {
        self.link.elements.strides.candidate
    }

    /// The most elements that both sides can hold.
    fn longest(&self) -> Option<u64> {
        let counts = Role::BOTH.map(|role| {
            [
                &self.link.stores[role].length,
                &self.link.stores[role].capacity,
            ]
        });
        counts
            .into_iter()
            .flatten()
            .map(|it| most(it, self.stride()))
            .min()?
    }

    /// The type of a pointer to it.
    pub(super) fn pointer(&self, role: Role) -> Arc<Type> {
        let target = self.types[role].clone();
        let pointer = match role {
            Role::Reference => PointerType::new(target, Extent::Unknown),
            Role::Candidate => PointerType {
                is_restrict: true,
                ..PointerType::new(target, Extent::One)
            },
        };
        Arc::new(Type::new(
            "a vector",
            POINTER_BYTES,
            POINTER_BYTES,
            TypeKind::Pointer(pointer),
        ))
    }

    /// What the pointer leads to, unless that is evidently no such thing.
    pub fn passed(
        &self,
        world: &World,
        role: Role,
        memory: &Memory,
        pointer: Value,
    ) -> Option<Passed> {
        let (terms, ty, store, stride) = (
            world.terms,
            &self.types[role],
            &self.link.stores[role],
            self.stride(),
        );
        let rest = Stretch::behind(world, memory, pointer)?;
        let Home::Block { address_at, tenure } = store.home else {
            return None;
        };
        let place = Place {
            object: &rest.object,
            offset: rest.offset,
            bit: self.at[role],
        };
        let block = Pointee::of(
            world,
            memory,
            place.plus(address_at).read(world, POINTER_BITS),
        );
        let [length, capacity] =
            [&store.length, &store.capacity].map(|it| place.count_with_gaps(world, it));
        let (length, capacity) = (length?, capacity?);
        let bytes = |count| terms.mul(count, world.word(stride));
        let align = self.link.types[role].align;
        let is_such = |id| {
            let has_alignment = world.alignment(id) == align
                || tenure != Tenure::Sized && world.alignment(id) > align;
            world.is_on_heap(id) && !world.is_sealed(id) && has_alignment
        };
        let has_block = terms.all([
            block.leads_to(world, is_such),
            block.object.is_live,
            world.is_zero(block.address.bits),
            terms.equal(block.object.size, bytes(capacity.bits)),
        ]);
        // Without a block, a `Vec` points to its alignment.
        let is_nowhere = match tenure {
            Tenure::Loose { may_be_null } => terms.and(block.is_null, terms.truth(may_be_null)),
            _ => keq_explore::sameness::same_values(
                world,
                Value::number(world.word(align)),
                block.address,
            ),
        };
        let elements = Stretch {
            id: rest.id,
            object: block.object,
            offset: world.word(0),
            size: bytes(length.bits),
        };
        let fit = terms.all([
            rest.object.is_live,
            terms.less_or_equal(rest.offset, rest.object.size),
            terms.less_or_equal(world.word(ty.size), rest.size),
            world.is_zero(terms.and(rest.offset, world.word(ty.align - 1))),
            world.is_initialised(length),
            world.is_initialised(capacity),
            terms.less_or_equal(length.bits, capacity.bits),
            terms.less_or_equal(length.bits, world.word(self.longest()?)),
            terms.less_or_equal(capacity.bits, world.word(most(&store.capacity, stride)?)),
            terms.or(
                has_block,
                terms.and(is_nowhere, world.is_zero(capacity.bits)),
            ),
            elements.is_initialised(world, stride),
        ]);
        let is_unfit = world.alignment(rest.id) < ty.align
            || matches!(world.origin(rest.id), Origin::Global(..))
            || self.changes && is_read_only(world, rest.id)
            || elements.object.contents.may_hold_pointers();
        let passed = Passed {
            header: rest,
            blocks: block.targets,
            elements,
            length: length.bits,
            fit,
        };
        (!is_unfit && passed.objects().all(|id| memory.loan(id).is_none())).then_some(passed)
    }

    /// Gives it other elements in another block. `ask` gives a function of all the inputs and further terms.
    pub(super) fn apply(
        &self,
        world: &World,
        (role, memory): (Role, &Memory),
        passed: Passed,
        ask: impl Fn(&str, u32, &[Term]) -> Term,
        stand_in: &mut StandIn,
    ) -> Option<()> {
        let (terms, store, stride) = (world.terms, &self.link.stores[role], self.stride());
        let at_most = |count, most| terms.select(terms.less(most, count), most, count);
        let width = (LARGEST_BLOCK / stride).ilog2() + 1;
        let any = |what: &str, width| {
            terms.variable(
                &format!("#{} {what}", world.fresh_number()),
                width,
                Reading::Unsigned,
            )
        };
        let length = at_most(
            terms.zero_extend(ask(" length", width, &[]), POINTER_BITS),
            world.word(self.longest()?),
        );
        world.note_left(length, stride);
        let room = terms.sub(world.word(most(&store.capacity, stride)?), length);
        let element = ask(" element", stride as u32 * 8, &[world.element_index()]);
        let elements = Contents::elements(stride, Contents::holding(Value::number(element)));
        let open = Freedom {
            spare: at_most(
                terms.zero_extend(any("spare capacity", width), POINTER_BITS),
                room,
            ),
            start: world.word(0),
            prefers_null: any("is null", 1),
            // What the callee has popped is still there.
            rest: crate::invariant::unknown_contents(world, 1, terms.constant(0xff, 8)),
        };
        let row = Row {
            elements: &elements,
            stride,
            length,
            has_nul: false,
        };
        let id = world.new_block("what a lemma leaves", self.link.types[role].align);
        let (
            Stretch {
                mut object, offset, ..
            },
            size,
        ) = (passed.header.clone(), world.word(self.types[role].size));
        let mut value = Contents::uninitialised();
        value.copy(world, world.word(0), &object.contents, offset, size);
        let assumed = store.assume(world, row, open, id, (&mut value, self.at[role]));
        object.update(world, terms.truth(true), |it| {
            it.copy(world, offset, &value, world.word(0), size)
        });
        for (guard, old) in passed.blocks {
            // It may have stayed where it was.
            world.supersede(old);
            let own = memory
                .get(world, old)
                .ok()?
                .unwrap_or_else(|| Object::dead(world));
            stand_in.objects.push((
                old,
                Object {
                    is_live: terms.and(own.is_live, terms.not(guard)),
                    ..own
                },
            ));
        }
        let is_live = terms.not(assumed.is_null);
        stand_in.objects.extend([
            (
                id,
                Object {
                    is_live,
                    ..assumed.object
                },
            ),
            (passed.header.id, object),
        ]);
        Some(())
    }
}
