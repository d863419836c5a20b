//! Finding the elements that a [`Store`] holds in one side's memory.

use keq_explore::{Contents, Memory, Object, ObjectId, Value, World};
use keq_ir::{Op, POINTER_BITS};
use keq_terms::Term;

use crate::Role;
use crate::bind::{Count, Home, Store, Tenure};
use crate::context::Context;
use crate::place::Place;

/// What a pointer leads into, as one object whichever it is.
pub struct Pointee {
    pub address: Value,
    /// It is dead where the pointer leads into none.
    pub object: Object,
    /// Each object that it may be, and when.
    pub targets: Vec<(Term, ObjectId)>,
    /// One bit: the pointer is null.
    pub is_null: Term,
}

impl Pointee {
    pub fn of(world: &World, memory: &Memory, address: Value) -> Self {
        let (terms, address) = (world.terms, world.with_evident_provenance(address));
        let mut found = Self {
            address,
            object: Object::dead(world),
            targets: Vec::new(),
            is_null: terms.truth(false),
        };
        let (is_set, mut is_first) = (world.is_initialised(address), true);
        for (guard, id) in world.targets(address.provenance) {
            let guard = terms.and(guard, is_set);
            let Some(id) = id else {
                found.is_null = terms.and(guard, world.is_zero(address.bits));
                continue;
            };
            found.targets.push((guard, id));
            let Ok(Some(mut own)) = memory.get(world, id) else {
                continue;
            };
            if world.is_frontier(id) {
                own.contents = Contents::uninitialised();
            }
            let is_live = terms.or(found.object.is_live, terms.and(guard, own.is_live));
            found.object = match std::mem::take(&mut is_first) {
                true => Object { is_live, ..own },
                false => Object {
                    is_live,
                    ..Object::new(
                        world,
                        terms.select(guard, own.size, found.object.size),
                        Contents::select(world, guard, &own.contents, &found.object.contents),
                    )
                },
            };
        }
        found
    }

    pub fn place(&self) -> Place<'_> {
        Place {
            object: &self.object,
            offset: self.address.bits,
            bit: 0,
        }
    }

    /// One bit: it leads into an object that is such.
    pub fn leads_to(&self, world: &World, is_such: impl Fn(ObjectId) -> bool) -> Term {
        let such = self.targets.iter().filter(|&&(_, id)| is_such(id));
        world.terms.any(such.map(|&(guard, _)| guard))
    }
}

/// A store, as it is at one moment.
pub struct Contained {
    /// The block, the first node, or the memory of the value itself.
    pub memory: Pointee,
    /// Without a NUL.
    pub length: Option<Term>,
    pub capacity: Option<Term>,
    /// Below the capacity.
    pub start: Option<Term>,
    /// One bit: a count is uninitialised, or its expression fails.
    pub is_broken: Term,
    /// One bit: an expression was not followed to its end.
    pub is_unknown: Term,
}

impl Contained {
    /// The element with this index, which is below the length. It is no list's.
    pub fn element(&self, world: &World, index: Term, stride: u64) -> Place<'_> {
        let terms = world.terms;
        let index = (self.start.zip(self.capacity)).map_or(index, |(start, capacity)| {
            let sum = terms.add(start, index);
            terms.select(terms.less(sum, capacity), sum, terms.sub(sum, capacity))
        });
        self.memory.place().element(world, index, stride)
    }
}

/// The index of a ring's first element, from the number that it keeps.
pub(crate) fn ring_start(world: &World, store: &Store, start: Term, capacity: Term) -> Term {
    let terms = world.terms;
    if matches!(
        store.home,
        Home::Block {
            tenure: Tenure::Sized,
            ..
        }
    ) {
        return start;
    }
    let wrapped = terms.apply(Op::UnsignedRem, &[start, capacity]);
    let wrapped = terms.select(world.is_zero(capacity), capacity, wrapped);
    terms.select(terms.less(start, capacity), start, wrapped)
}

impl Context<'_> {
    /// The store whose value is at `place`. Its elements are so many bytes apart.
    pub fn contained(
        &self,
        role: Role,
        (store, stride): (&Store, u64),
        memory: &Memory,
        place: Place,
        guard: Term,
    ) -> Contained {
        let (world, terms) = (&self.world, self.world.terms);
        let behind = |at| Pointee::of(world, memory, place.plus(at).read(world, POINTER_BITS));
        let pointee = match store.home {
            Home::Block { address_at, .. } => behind(address_at),
            Home::List(_) => behind(0),
            Home::Inline(_) => Pointee {
                address: Value::number(terms.add(place.offset, world.word(place.bit / 8))),
                object: place.object.clone(),
                targets: Vec::new(),
                is_null: terms.truth(false),
            },
        };
        let (mut is_broken, mut is_unknown) = (terms.truth(false), terms.truth(false));
        let mut read = |count: &Count| {
            let (number, fails) = match count {
                Count::End { at } => {
                    let end = behind(at.cast_unsigned());
                    let is_within = |&(guard, id): &(Term, ObjectId)| {
                        terms.and(guard, end.leads_to(world, |other| other == id))
                    };
                    let are_null = terms.and(pointee.is_null, end.is_null);
                    let is_beside =
                        terms.or(terms.any(pointee.targets.iter().map(is_within)), are_null);
                    let distance = [
                        terms.sub(end.address.bits, pointee.address.bits),
                        world.word(stride.max(1)),
                    ];
                    let is_even = world.is_zero(terms.apply(Op::UnsignedRem, &distance));
                    let count = terms.apply(Op::UnsignedDiv, &distance);
                    (count, terms.not(terms.and(is_beside, is_even)))
                }
                Count::Computed { at, ty, expression } => {
                    let value = (place.plus(at.cast_unsigned()), &**ty);
                    let applied = self.apply(role, expression, memory, value, guard);
                    is_unknown = terms.or(is_unknown, applied.is_unknown);
                    applied.as_count(terms)
                }
                _ => {
                    let stored = place.count_with_gaps(world, count)?;
                    (stored.bits, terms.not(world.is_initialised(stored)))
                }
            };
            is_broken = terms.or(is_broken, fails);
            Some(number)
        };
        let length =
            read(&store.length).map(|it| terms.sub(it, world.word(store.counts_nul.into())));
        let (mut capacity, start) = (read(&store.capacity), read(&store.start));
        if let (Home::Inline(Some(room)), Some(_)) = (&store.home, start) {
            capacity = capacity.or(Some(world.word(*room)));
        }
        Contained {
            memory: pointee,
            start: (start.zip(capacity)).map(|(start, all)| ring_start(world, store, start, all)),
            length,
            capacity,
            is_broken,
            is_unknown,
        }
    }
}
