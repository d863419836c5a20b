//! Callbacks: those that the sides keep, by which they are; and their calls, by what they are passed.

use keq_explore::{Argument, Call, Contents, Object, ObjectId, Value, World};
use keq_ir::{Field, POINTER_BITS};
use keq_terms::Term;

use crate::bind::{CallbackLink, Count, Link, PointerLink, borrowed};
use crate::both::Both;
use crate::compare::pointer::in_words;
use crate::compare::{Compared, Comparer, Comparison, Shown};
use crate::contained::Pointee;
use crate::context::Context;
use crate::name::Name;
use crate::place::Place;
use crate::{Reason, Role};

impl Context<'_> {
    /// The link of the callback that the side calls, and its address.
    pub fn callee(&self, role: Role, call: &Call) -> Option<(CallbackLink, Term)> {
        let mut links = self.binding.callbacks(self.sides.reference).into_iter();
        let (_, link) = links.find(|it| it.1.is_of(&self.world, role, call.callback))?;
        let address = number(call, link.has_table(role).into());
        Some((link, address))
    }

    /// The arguments of a call, laid out as the link's parameters.
    pub fn passed_back(&self, link: &CallbackLink, role: Role, call: &Call) -> Object {
        let (world, mut contents) = (&self.world, Contents::uninitialised());
        for (field, first) in link.passed(role) {
            let (start, pieces) = (field.bit_offset / 8, link.pieces(role, field));
            if let (None, Argument::Borrowed { pointer, .. }) = (&pieces, &call.arguments[first]) {
                let copy = Pointee::of(world, &call.borrowed, *pointer).object.contents;
                contents.copy(
                    world,
                    world.word(start),
                    &copy,
                    pointer.bits,
                    world.word(field.ty.size),
                );
            }
            for (piece, argument) in pieces.into_iter().flatten().zip(&call.arguments[first..]) {
                let value = match *argument {
                    Argument::Number(bits) => Value::number(bits),
                    Argument::Borrowed { pointer, .. } => pointer,
                    Argument::Pointer { object, offset, .. } => Value::pointer(object, offset),
                    Argument::Opaque(_) => continue,
                };
                contents.write_at(world, start + piece.at, value);
            }
        }
        Object::new(world, world.word(u64::MAX >> 1), contents)
    }
}

/// An argument that is passed as a number.
fn number(call: &Call, index: usize) -> Term {
    match call.arguments[index] {
        Argument::Number(bits) => bits,
        _ => unreachable!("an address that is not followed is a number"),
    }
}

/// The bytes that an argument lends.
#[derive(Clone, Copy)]
struct Range {
    start: Value,
    length: Term,
    is_written: bool,
}

impl Range {
    fn of(argument: &Argument) -> Option<Self> {
        match argument {
            Argument::Borrowed {
                pointer,
                length,
                after,
            } => Some(Self {
                start: *pointer,
                length: *length,
                is_written: after.is_some(),
            }),
            _ => None,
        }
    }

    fn overlaps(self, world: &World, other: Self) -> Term {
        let terms = world.terms;
        let theirs = world.targets(other.start.provenance);
        let shared = world
            .targets(self.start.provenance)
            .into_iter()
            .flat_map(|(guard, id)| {
                let same = theirs.iter().filter(move |it| id.is_some() && it.1 == id);
                same.map(move |it| terms.and(guard, it.0))
            });
        let holds_start = |outer: Self, inner: Self| {
            terms.all([
                terms.less_or_equal(outer.start.bits, inner.start.bits),
                terms.less(terms.sub(inner.start.bits, outer.start.bits), outer.length),
                terms.not(world.is_zero(inner.length)),
            ])
        };
        terms.and(
            terms.any(shared),
            terms.or(holds_start(self, other), holds_start(other, self)),
        )
    }
}

impl Comparer<'_, '_> {
    pub(super) fn callback(&mut self, link: &CallbackLink, compared: Compared) {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let held =
            Both::from_fn(|role| link.held(world, role, self.memory[role], compared.places[role]));
        let is_null = held.as_ref().map(|it| it.is_null);
        let is_known = |role: Role| terms.or(is_null[role], held[role].is_callers);
        let are_known = terms.all(Role::BOTH.map(is_known));
        for role in Role::BOTH {
            let address = compared.places[role].read(world, POINTER_BITS);
            let is_other_set = terms.and(world.is_initialised(address), terms.not(is_known(role)));
            let is_lone = terms.and(is_other_set, is_null[role.other()]);
            self.differ(compared, is_lone, || match role {
                Role::Reference => in_words("a function", "null"),
                Role::Candidate => in_words("null", "a function"),
            });
        }
        let why = "is a function that no caller has passed in, which keq cannot compare";
        self.doubt(compared, terms.not(are_known), why);
        let compared = compared.when(terms, are_known);
        let addresses = held.as_ref().map(|it| it.address);
        let shown = || {
            Both::from_fn(|role| {
                Shown::Callback(
                    role,
                    terms.select(is_null[role], world.word(0), addresses[role]),
                )
            })
        };
        self.differ(
            compared,
            terms.xor(is_null.reference, is_null.candidate),
            shown,
        );
        let compared = compared.when(
            terms,
            terms.not(terms.or(is_null.reference, is_null.candidate)),
        );
        let data = match link.context.as_ref().map(|it| &it.holder) {
            Some(None) => {
                return self.doubt(compared, terms.truth(true), "has no user data beside it");
            }
            holder => holder.and_then(Option::as_ref).map(|it| {
                let place = compared.places.reference.plus(it.at.cast_unsigned());
                place.read(world, POINTER_BITS)
            }),
        };
        self.same_callback(link, addresses, data, compared);
    }

    /// The reference has the function and the user `data` that stand for the candidate's.
    fn same_callback(
        &mut self,
        link: &CallbackLink,
        addresses: Both<Term>,
        data: Option<Value>,
        compared: Compared,
    ) {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let (address, own) =
            link.counterpart(world, addresses.candidate, &self.harness.callback_parts);
        let is_other = terms.not(terms.equal(addresses.reference, address));
        self.differ(compared, is_other, || {
            Both::from_fn(|role| Shown::Callback(role, addresses[role]))
        });
        if let Some((theirs, own)) = data.zip(own) {
            let is_own = terms.and(
                world.is_initialised(theirs),
                terms.equal(world.address(theirs), own),
            );
            let name = format!("the user data of {}", compared.name);
            let name = Name::Root(&name);
            self.differ(Compared { name, ..compared }, terms.not(is_own), || {
                Both::new(theirs, Value::number(own)).map(Shown::UserData)
            });
        }
    }

    pub(super) fn callback_calls(&mut self, name: &str, calls: Both<&Call>) {
        let (context, world) = (self.context, &self.context.world);
        let (terms, links) = (
            world.terms,
            context.binding.callbacks(context.sides.reference),
        );
        let is_theirs = |link: &&CallbackLink| {
            (Role::BOTH.iter()).all(|&role| link.is_of(world, role, calls[role].callback))
        };
        let Some(link) = links.iter().map(|it| &it.1).find(is_theirs) else {
            let callee = |role| {
                context
                    .callee(role, calls[role])
                    .map_or(world.word(0), |it| it.1)
            };
            let shown = || Both::from_fn(|role| Shown::Callback(role, callee(role)));
            return self.report(Reason::Calls, || name.into(), terms.truth(true), shown);
        };
        let records = Both::from_fn(|role| context.passed_back(link, role, calls[role]));
        let compared = Compared {
            places: records.as_ref().map(|it| Place::start(world, it)),
            name: Name::Root(name),
            reason: Reason::Calls,
            guard: terms.truth(true),
        };
        let mut inner = Comparer {
            memory: calls.map(|call| &call.borrowed),
            found: Comparison::default(),
            ..*self
        };
        let index = |role: Role, is_it: &dyn Fn(&Field) -> bool| {
            link.passed(role).find(|it| is_it(it.0)).map(|it| it.1)
        };
        let data = index(Role::Reference, &|it| link.is_context(Role::Reference, it));
        let data = data.map(|at| number(calls.reference, at));
        let addresses = Both::from_fn(|role| number(calls[role], link.has_table(role).into()));
        let is_guess = link.context.as_ref().is_some_and(|it| it.is_guess);
        if is_guess && data.is_some_and(|it| world.mentions_addresses(&[it])) {
            let why = format!("it is not evident which `void *` of {name} is the user data");
            return self.found.doubts.push((compared.guard, why));
        }
        inner.same_callback(link, addresses, data.map(Value::number), compared);
        for member in &link.arguments {
            let earlier = inner.found.mismatches.len();
            let compared = Compared {
                places: Both::from_fn(|role| compared.places[role].plus(member.at[role])),
                name: Name::Root(&member.name),
                ..compared
            };
            match (&member.link, borrowed(&member.link)) {
                (_, Some(pointer)) => {
                    inner.found.walk = Default::default();
                    inner.found.walk.is_to_be_filled = link.lets_write(Role::Candidate, member);
                    inner.borrowed(pointer, compared);
                    inner.found.walk.is_to_be_filled = false;
                }
                (Link::Pointer(_), None) => {
                    let at = |role| index(role, &|it| it.bit_offset == member.at[role]);
                    let indices = Both::from_fn(|role| at(role).expect("it is passed"));
                    inner.argument(&member.name, calls, indices);
                }
                (link, None) => inner.value(link, compared),
            }
            (inner.found.mismatches[earlier..].iter_mut())
                .for_each(|it| it.place += &format!(" of {name}"));
        }
        for found in inner.found.mismatches {
            self.report(Reason::Calls, || found.place, found.when, || found.values);
        }
        self.found.doubts.extend(inner.found.doubts);
        self.aliases(name, link, calls);
    }

    /// Contents do not say all where the callback may write the same memory by another way too.
    fn aliases(&mut self, name: &str, link: &CallbackLink, calls: Both<&Call>) {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let ranges = Both::from_fn(|role| {
            let is_lent = |field| {
                link.member(role, field)
                    .is_some_and(|it| borrowed(&it.link).is_some())
            };
            let lent = link.passed(role).filter(|it| is_lent(it.0));
            Vec::from_iter(lent.filter_map(|it| Range::of(&calls[role].arguments[it.1])))
        });
        let count = ranges.candidate.len();
        for (one, other) in (0..count).flat_map(|one| (0..one).map(move |other| (one, other))) {
            let both = ranges.as_ref().map(|own| [own[one], own[other]]);
            if both.reference.iter().any(|it| it.is_written) {
                let overlap = both.map(|[one, other]| one.overlaps(world, other));
                let distances =
                    both.map(|[one, other]| terms.sub(one.start.bits, other.start.bits));
                let is_alike = terms.equal(distances.reference, distances.candidate);
                let is_alike = terms.all([overlap.reference, overlap.candidate, is_alike]);
                let when = terms.and(
                    terms.or(overlap.reference, overlap.candidate),
                    terms.not(is_alike),
                );
                let why = format!("two arguments of {name} overlap on one side only");
                self.found.doubts.push((when, why));
            }
        }
        let is_reached = |role: Role, id: ObjectId| {
            calls[role].reach.loan(id).is_some_and(|it| it.is_writable)
                || world.reached_globals(role.program(), false).contains(&id)
        };
        for index in 0..count {
            let own = ranges.as_ref().map(|own| own[index]);
            let targets = own.map(|it| world.targets(it.start.provenance));
            for &(first, reference) in &targets.reference {
                for &(second, candidate) in &targets.candidate {
                    let ids = Both::new(reference, candidate);
                    if !(Role::BOTH.iter())
                        .any(|&role| ids[role].is_some_and(|id| is_reached(role, id)))
                    {
                        continue;
                    }
                    let is_one = reference.zip(candidate).is_some_and(|(theirs, own)| {
                        let names = Both::new(theirs, own).map(|id| world.input_name(id));
                        theirs == own
                            || self.harness.globals.contains(&Both::new(theirs, own))
                            || names.reference.is_some() && names.is_same()
                    });
                    let is_level = terms.equal(own.reference.start.bits, own.candidate.start.bits);
                    let is_elsewhere = terms.not(terms.and(terms.truth(is_one), is_level));
                    let is_used = terms.not(world.is_zero(own.candidate.length));
                    let why = format!(
                        "{name} is passed memory that it may change by another way, or a copy of that"
                    );
                    (self.found.doubts)
                        .push((terms.all([first, second, is_used, is_elsewhere]), why));
                }
            }
        }
    }

    /// Two pointers, by what they lead to.
    fn borrowed(&mut self, link: &PointerLink, compared: Compared) {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let mut targets = Both::from_fn(|role| {
            let place = compared.places[role].plus(link.sides[role].address_at);
            Pointee::of(world, self.memory[role], place.read(world, POINTER_BITS))
        });
        let count = (compared.places.candidate).count(world, &link.sides.candidate.count);
        let count = count.expect("its extent is known");
        let (is_empty, is_null) = (world.is_zero(count), targets.as_ref().map(|it| it.is_null));
        // C has no other way to say that there are no elements, and no memory for them.
        let is_counted = matches!(link.sides.reference.count, Count::Stored { .. });
        let is_bare = terms.all([terms.truth(is_counted && !link.is_optional), is_empty]);
        let is_lone = terms.and(
            terms.xor(is_null.reference, is_null.candidate),
            terms.not(is_bare),
        );
        self.differ(compared, is_lone, || {
            targets.as_ref().map(|it| Shown::Pointer(it.address))
        });
        self.doubt_length_of_null(link, compared.when(terms, is_null.candidate));
        let compared = compared.when(terms, terms.not(is_null.candidate));
        self.lengths(link, compared);
        for role in Role::BOTH {
            let Pointee {
                object, address, ..
            } = &mut targets[role];
            if role == Role::Candidate || !link.needs_terminator {
                object.is_live = terms.or(object.is_live, is_empty);
                address.bits = terms.select(is_empty, world.word(0), address.bits);
            }
        }
        let places = targets.as_ref().map(Pointee::place);
        match (&link.sides.candidate.count, &link.elements) {
            (Count::Fixed(1), Some(elements)) => {
                let compared = Compared { places, ..compared };
                self.require_room(link, elements, count, compared);
                self.value(&elements.link, compared);
            }
            _ => self.elements_at(link, Some(count), Compared { places, ..compared }),
        }
    }
}
