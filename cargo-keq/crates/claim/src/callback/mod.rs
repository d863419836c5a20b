//! The callbacks among the inputs: how each side holds one.
//!
//! The candidate's is known by an address, which is an input. The reference's function and user data
//! are unknown functions of that address, so they may be anything, and are the same wherever it goes.

mod convention;

use keq_explore::{Contents, Memory, Object, ObjectId, Origin, Value, World};
use keq_ir::{Callback, Definition, Dispatch, POINTER_BITS, POINTER_BYTES};
use keq_terms::Term;

use crate::Role;
use crate::bind::CallbackLink;
use crate::both::Both;
use crate::contained::Pointee;
use crate::place::{Place, write_bits};

/// The callbacks of one type on one side.
#[derive(Clone, Copy)]
pub(crate) struct Kind<'k> {
    ty: &'k Callback,
    pub number: usize,
}

/// A callback, as a side holds it.
pub struct Held {
    /// That of its function, or of its state.
    pub address: Term,
    /// One bit each: there is none; and it is one that a caller has passed in.
    pub is_null: Term,
    pub is_callers: Term,
}

impl<'k> Kind<'k> {
    /// That of the candidate's inputs.
    pub fn of(world: &World, ty: &'k Callback) -> Self {
        let has_table = matches!(ty.dispatch, Dispatch::Table(_));
        let number = world.callback_kind(&[&ty.prototype], has_table);
        Self { ty, number }
    }

    pub fn address(self, world: &World, identity: Term) -> Term {
        (world.terms).concat(self.prefix(world), identity)
    }

    fn prefix(self, world: &World) -> Term {
        let mark = match self.ty.dispatch {
            Dispatch::Direct { .. } => Callback::CODE,
            Dispatch::Table(_) => Callback::STATE,
        };
        world.callback_prefix(mark, self.number)
    }

    fn table(self, world: &World) -> ObjectId {
        let name = format!("the methods of closures of kind {}", self.number);
        world.given(&name, POINTER_BYTES, true)
    }

    /// Writes the one with this address, and makes its table.
    pub fn write(
        self,
        world: &World,
        address: Term,
        memory: &mut Memory,
        (into, bit): (&mut Contents, u64),
    ) {
        write_bits(world, into, bit, Value::number(address));
        let Dispatch::Table(words) = &self.ty.dispatch else {
            return;
        };
        let (terms, id) = (world.terms, self.table(world));
        let code = terms.concat(
            world.callback_prefix(Callback::CODE, self.number),
            terms.constant(0, Callback::IDENTITY_BITS),
        );
        let mut table = Contents::uninitialised();
        for (index, word) in (0..).zip(words) {
            let word = Value::number(word.map_or(code, |it| world.word(it)));
            table.write_at(world, index * POINTER_BYTES, word);
        }
        let size = world.word(words.len() as u64 * POINTER_BYTES);
        memory.insert(world, id, Object::new(world, size, table));
        let pointer = Value::pointer(id, world.word(0));
        write_bits(world, into, bit + u64::from(POINTER_BITS), pointer);
    }

    fn read(self, world: &World, memory: &Memory, place: Place) -> Held {
        let (terms, prefix) = (world.terms, self.prefix(world));
        let own = Pointee::of(world, memory, place.read(world, POINTER_BITS));
        let high = terms.extract(
            own.address.bits,
            Callback::IDENTITY_BITS,
            terms.width(prefix),
        );
        let plain = Held {
            address: own.address.bits,
            is_null: own.is_null,
            is_callers: terms.all([
                world.is_initialised(own.address),
                terms.not(own.leads_to(world, |_| true)),
                terms.equal(high, prefix),
            ]),
        };
        let Dispatch::Table(words) = &self.ty.dispatch else {
            return plain;
        };
        let table = place.plus(POINTER_BITS.into()).read(world, POINTER_BITS);
        let table = Pointee::of(world, memory, table);
        let is_given = table.leads_to(world, |it| it == self.table(world));
        let is_given = terms.all([
            plain.is_callers,
            is_given,
            world.is_zero(table.address.bits),
        ]);
        // A function pointer that has been made a closure is still that function.
        let last = (words.len() as u64 - 1) * u64::from(POINTER_BITS);
        let method = Pointee::of(
            world,
            memory,
            table.place().plus(last).read(world, POINTER_BITS),
        );
        let is_made = method.leads_to(world, |id| is_thunk(world, id));
        if world.is_false(is_made) {
            return Held {
                is_callers: is_given,
                ..plain
            };
        }
        let direct = Callback {
            dispatch: Dispatch::Direct { is_c: false },
            ..self.ty.clone()
        };
        let inner = Kind::of(world, &direct).read(world, memory, own.place());
        let is_made = terms.all([is_made, own.object.is_live, inner.is_callers]);
        Held {
            address: terms.select(is_made, inner.address, plain.address),
            is_callers: terms.or(is_given, is_made),
            ..plain
        }
    }
}

fn is_thunk(world: &World, id: ObjectId) -> bool {
    matches!(world.origin(id), Origin::Function(program, id)
        if matches!(world.program(program).function(id), Ok(Definition::Body(it)) if it.is_thunk))
}

impl CallbackLink {
    pub(crate) fn kinds(&self, world: &World) -> Both<Kind<'_>> {
        let (own, ty) = (
            Kind::of(world, &self.types.candidate),
            &self.types.reference,
        );
        let prototypes = [&ty.prototype, &own.ty.prototype];
        let number = match self.keeps_bytes() {
            true => own.number,
            false => world.callback_kind(&prototypes, self.has_table(Role::Reference)),
        };
        Both::new(Kind { ty, number }, own)
    }

    /// Whether the calls that the sides make of these kinds are of such callbacks.
    pub fn is_of(&self, world: &World, role: Role, kind: Option<usize>) -> bool {
        Some(self.kinds(world)[role].number) == kind
    }

    /// The side's callback, whose value is here.
    pub fn held(&self, world: &World, role: Role, memory: &Memory, place: Place) -> Held {
        let (terms, kind) = (world.terms, self.kinds(world)[role]);
        if role == Role::Reference || !self.is_indirect {
            return kind.read(world, memory, place);
        }
        let cell = Pointee::of(world, memory, place.read(world, POINTER_BITS));
        let held = kind.read(world, memory, cell.place());
        Held {
            is_null: terms.or(cell.is_null, terms.and(held.is_null, cell.object.is_live)),
            is_callers: terms.and(held.is_callers, cell.object.is_live),
            ..held
        }
    }

    /// The reference's address and user data for the candidate's address. `known` gives a value to
    /// the unknown functions of a constant.
    pub(crate) fn counterpart(
        &self,
        world: &World,
        address: Term,
        known: &[(Term, Term)],
    ) -> (Term, Option<Term>) {
        let terms = world.terms;
        let value = |part: Term| known.iter().find(|it| it.0 == part).map_or(part, |it| it.1);
        let parts = (self.context.as_ref()).map(|_| parts_of(world, address).map(value));
        let own = || terms.extract(address, 0, Callback::IDENTITY_BITS);
        let identity = parts.map_or_else(own, |it| it[0]);
        let kind = self.kinds(world).reference;
        (kind.address(world, identity), parts.map(|it| it[1]))
    }
}

/// The unknown function and user data that stand for the candidate's address.
pub fn parts_of(world: &World, address: Term) -> [Term; 2] {
    let parts = [
        ("the function of a callback", Callback::IDENTITY_BITS),
        ("the user data of a callback", POINTER_BITS),
    ];
    parts.map(|(name, width)| (world.terms).call(world.terms.function(name, width), &[address]))
}
