//! When two lists of calls to external functions differ, and two ways of stopping.

mod unmatched;

use keq_explore::{Argument, Call, Calls, Exit, Object, ObjectId, Origin, Value};
use keq_ir::{Effect, Floats, POINTER_BITS, USUAL_ALIGNMENT};
use keq_terms::{Reading, Term};

use crate::bind::Scalar;
use crate::both::Both;
use crate::compare::{Comparer, Shown};
use crate::place::MOST_SPELLED_OUT_ELEMENTS;
use crate::{Reason, Role};

impl Comparer<'_, '_> {
    pub fn compare_calls(&mut self, calls: Both<&Calls>) {
        self.device_accesses(calls);
        self.ignored_calls(calls.candidate);
        self.call_lists(calls.map(|own| self.compared_calls(own)));
    }

    /// For two sides that both stop after these calls.
    pub(crate) fn compare_stops(&mut self, calls: Both<&Calls>) {
        let left = |role: Role| calls[role].exit.as_ref()?.memory.as_deref();
        if let Some((reference, candidate)) = left(Role::Reference).zip(left(Role::Candidate)) {
            self.left_to_handlers(Both::new(reference, candidate));
        }
        if !self.context.options.ignores.contains(&Effect::ExitStatus) {
            self.exits(calls.map(|own| own.exit.as_ref()));
        }
        self.device_accesses(calls);
        self.ignored_calls(calls.candidate);
        let mut lists = calls.map(|own| self.compared_calls(own));
        if calls.reference.exit.is_none() || calls.candidate.exit.is_none() {
            // A panic's message is not compared, and so neither is what stands for it.
            let last = Both::from_fn(|role| {
                let last = lists[role].pop_if(|call| call.is_last);
                while lists[role]
                    .pop_if(|call| call.stream == Some(Effect::Stderr))
                    .is_some()
                {}
                last
            });
            let lengths = lists.as_ref().map(Vec::len);
            for role in Role::BOTH {
                if last[role.other()].is_some() || lengths[role.other()] > lengths[role] {
                    lists[role].extend(last[role]);
                }
            }
        }
        self.call_lists(lists);
    }

    fn exits(&mut self, exits: Both<Option<&Exit>>) {
        let terms = self.context.world.terms;
        let exits = exits.map(|exit| exit.map(|it| (it.function, it.status)));
        let (when, shown) = match (exits.reference, exits.candidate) {
            (None, None) => return,
            (Some((one, reference)), Some((other, candidate))) if one == other => (
                terms.not(terms.equal(reference, candidate)),
                Both::new(reference, candidate)
                    .map(|status| Shown::Scalar(Scalar::unsigned(8), Value::number(status))),
            ),
            _ => (
                terms.truth(true),
                exits.map(|exit| {
                    Shown::Text(exit.map_or("none".into(), |it| format!("by `{}`", it.0)))
                }),
            ),
        };
        self.report(Reason::Abort, || "the exit status".into(), when, || shown);
    }

    fn compared_calls<'a>(&self, calls: &'a Calls) -> Vec<&'a Call> {
        calls.compared(&self.context.world).collect()
    }

    fn call_lists(&mut self, calls: Both<Vec<&Call>>) {
        let terms = self.context.world.terms;
        for index in 0..calls.reference.len().max(calls.candidate.len()) {
            let made = calls.as_ref().map(|calls| calls.get(index).copied());
            match (made.reference, made.candidate) {
                (Some(reference), Some(candidate)) if reference.name == candidate.name => {
                    let name = match reference.callback {
                        Some(_) => format!("call {}", index + 1),
                        None => format!("call {} to `{}`", index + 1, reference.name),
                    };
                    self.call(&name, Both::new(reference, candidate));
                    self.reach(&name, Both::new(reference, candidate));
                }
                _ => {
                    let names = Both::from_fn(|role| match made[role] {
                        None => Shown::Text("no call".into()),
                        Some(call) => match self.context.callee(role, call) {
                            Some((_, address)) => Shown::Callback(role, address),
                            None => Shown::Text(format!("`{}`", call.name)),
                        },
                    });
                    return self.report(
                        Reason::Calls,
                        || format!("call {}", index + 1),
                        terms.truth(true),
                        || names,
                    );
                }
            }
        }
    }

    fn call(&mut self, name: &str, calls: Both<&Call>) {
        let terms = self.context.world.terms;
        if calls.reference.callback.is_some() {
            return self.callback_calls(name, calls);
        }
        if calls.reference.arguments.len() != calls.candidate.arguments.len() {
            return self.found.doubts.push((
                terms.truth(true),
                format!("the sides pass different numbers of values in {name}"),
            ));
        }
        if Floats::conflict(calls.reference.floats, calls.candidate.floats) {
            let why = format!("the sides' declarations pass a value in different ways, in {name}");
            return self.found.doubts.push((terms.truth(true), why));
        }
        for index in 0..calls.reference.arguments.len() {
            let name = format!("argument {} of {name}", index + 1);
            self.argument(&name, calls, Both::twice(index));
        }
    }

    pub(super) fn argument(&mut self, name: &str, calls: Both<&Call>, indices: Both<usize>) {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let arguments = (
            &calls.reference.arguments[indices.reference],
            &calls.candidate.arguments[indices.candidate],
        );
        match arguments {
            (Argument::Opaque(what), _) | (_, Argument::Opaque(what)) => {
                let why = format!("{name} is {what}, which keq cannot compare");
                self.found.doubts.push((terms.truth(true), why));
            }
            (Argument::Borrowed { .. }, _) | (_, Argument::Borrowed { .. }) => {
                unreachable!("its link says how it is compared")
            }
            (&Argument::Number(reference), &Argument::Number(candidate))
                if terms.width(reference) == terms.width(candidate) =>
            {
                let scalar = Scalar {
                    width: terms.width(reference),
                    ..Scalar::length()
                };
                let is_signed = Both::from_fn(|role| {
                    calls[role]
                        .floats
                        .is_some_and(|it| it.is_signed(indices[role]))
                });
                if !is_signed.is_same() {
                    let is_negative = terms.extract(reference, scalar.width - 1, 1);
                    let why = format!("only one side declares {name} as signed");
                    self.found.doubts.push((is_negative, why));
                }
                let shown = || {
                    Both::new(reference, candidate)
                        .map(|bits| Shown::Scalar(scalar.clone(), Value::number(bits)))
                };
                self.report(
                    Reason::Calls,
                    || name.into(),
                    terms.not(terms.equal(reference, candidate)),
                    shown,
                );
            }
            (Argument::Number(_), Argument::Number(_)) => {
                self.found.doubts.push((
                    terms.truth(true),
                    format!("the sides declare different types for {name}"),
                ));
            }
            (&Argument::Number(bits), &Argument::Pointer { is_null, .. })
            | (&Argument::Pointer { is_null, .. }, &Argument::Number(bits)) => {
                let shown = Both::new(arguments.0, arguments.1).map(|argument| {
                    if matches!(argument, Argument::Number(_)) {
                        "null"
                    } else {
                        "a pointer"
                    }
                });
                let differs = terms.and(world.is_zero(bits), terms.not(is_null));
                self.report(
                    Reason::Calls,
                    || name.into(),
                    differs,
                    || shown.map(|text| Shown::Text(text.into())),
                );
                self.found.doubts.push((
                    terms.not(world.is_zero(bits)),
                    format!("{name} is a pointer on one side only"),
                ));
            }
            (reference, candidate) => {
                self.pointers(name, Both::new(reference, candidate));
                self.storage(name, calls.reference, Both::new(reference, candidate));
            }
        }
    }

    /// What the reference's `call` may do with its memory, and the candidate's must allow too.
    fn storage(&mut self, name: &str, call: &Call, arguments: Both<&Argument>) {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let (
            Argument::Pointer {
                object: own,
                before,
                offset,
                is_null,
                ..
            },
            Argument::Pointer {
                object: other,
                before: theirs,
                ..
            },
        ) = (arguments.reference, arguments.candidate)
        else {
            return;
        };
        let (own, other, always) = (*own, *other, terms.not(*is_null));
        let (when, lack) = if own == other {
            let used = call
                .size
                .map_or(before.size, |size| terms.add(*offset, size));
            // Of a block that both own, each has its own spare capacity.
            let region = self.harness.region(own).filter(|it| it.spare.is_some());
            let wanted = match region {
                Some(it) if it.text.is_none_or(|text| !text.is_terminated()) => world.word(0),
                _ => before.size,
            };
            let has = region.map_or(theirs.size, |it| {
                terms.mul(it.count, world.word(it.element.size))
            });
            let lacks = [wanted, used].map(|end| terms.less(has, end));
            (terms.and(always, terms.all(lacks)), "has no NUL after it")
        } else if world.is_constant(other) && call.writes.iter().any(|it| it.object == own) {
            (always, "cannot be written")
        } else if call.reach.loan(own).is_some() && self.is_less_aligned(call, other, own) {
            (always, "is less aligned")
        } else {
            return;
        };
        let candidate = self.context.title(Role::Candidate);
        let why = format!("the memory at {name} {lack} in {candidate}");
        self.found.doubts.push((when, why));
    }

    /// Whether a callee that is written for the memory of `wanted` may find that of `given` misaligned.
    fn is_less_aligned(&self, call: &Call, given: ObjectId, wanted: ObjectId) -> bool {
        let world = &self.context.world;
        let has = match world.is_on_heap(given) {
            true => world.alignment(given).max(USUAL_ALIGNMENT),
            false => world.alignment(given),
        };
        let leads_there =
            |it: &Argument| matches!(*it, Argument::Pointer { object, .. } if object == wanted);
        let is_typed =
            (call.typed.iter().filter_map(|&at| call.arguments.get(at))).any(leads_there);
        match (world.origin(wanted), world.asked_alignment(wanted)) {
            // Such a block does not say what it holds, and bytes stand for no other type.
            (Origin::Allocated { .. }, USUAL_ALIGNMENT) => is_typed && has == 1,
            // The processor gets through the rest, should a callee cast its bytes back.
            (_, asked) => has < asked && (is_typed || asked >= USUAL_ALIGNMENT),
        }
    }

    fn pointers(&mut self, name: &str, arguments: Both<&Argument>) {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let parts = arguments.map(|argument| match argument {
            Argument::Pointer {
                object,
                is_null,
                offset,
                before,
                first_mention,
            } => (*object, *is_null, *offset, before, *first_mention),
            _ => unreachable!("the others are compared by the caller"),
        });
        let (ids, is_null, offsets) = (
            parts.map(|part| part.0),
            parts.map(|part| part.1),
            parts.map(|part| part.2),
        );
        let (objects, mentions) = (parts.map(|part| part.3), parts.map(|part| part.4));
        let shown = || {
            Both::from_fn(|role| {
                Shown::Pointer(world.select(
                    is_null[role],
                    Value::number(world.word(0)),
                    Value::pointer(ids[role], offsets[role]),
                ))
            })
        };
        self.report(
            Reason::Calls,
            || name.into(),
            terms.xor(is_null.reference, is_null.candidate),
            shown,
        );
        let guard = terms.and(terms.not(is_null.reference), terms.not(is_null.candidate));
        let is_elsewhere = terms.not(terms.equal(offsets.reference, offsets.candidate));
        if ids.is_same() {
            self.report(
                Reason::Calls,
                || name.into(),
                terms.and(guard, is_elsewhere),
                shown,
            );
        } else {
            let is_mirror = self
                .harness
                .mirrors
                .iter()
                .any(|mirror| mirror.object == ids.reference);
            let is_region = |role: Role| {
                self.harness
                    .regions
                    .iter()
                    .any(|region| region.object == ids[role])
            };
            if is_region(Role::Reference) && is_region(Role::Candidate) {
                return self.report(Reason::Calls, || name.into(), guard, shown);
            }
            // An argument on one side and a copy of it on the other: the callee could tell.
            let is_argument = |role: Role| {
                is_region(role) || matches!(world.origin(ids[role]), Origin::Given { .. })
            };
            let is_alike = !is_mirror
                && self.are_one_if_global(ids)
                && mentions.is_same()
                && is_argument(Role::Reference) == is_argument(Role::Candidate);
            let is_unlike = terms.any([
                terms.truth(!is_alike),
                is_elsewhere,
                terms.not(terms.equal(objects.reference.size, objects.candidate.size)),
            ]);
            self.found.doubts.push((
                terms.and(guard, is_unlike),
                format!("{name} points to memory that the sides lay out differently"),
            ));
        }
        if !mentions.is_same() {
            self.found.doubts.push((
                guard,
                format!("{name} overlaps another argument on one side only"),
            ));
        }
        self.visible_bytes(name, objects, terms.and(guard, terms.not(is_elsewhere)));
    }

    /// Where the reference passes uninitialised bytes, as in an output buffer, any will do.
    pub(crate) fn visible_bytes(&mut self, name: &str, objects: Both<&Object>, guard: Term) {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        if objects
            .reference
            .contents
            .is_same(&objects.candidate.contents)
        {
            return;
        }
        let offsets: Vec<_> = match world.as_word(objects.candidate.size) {
            Some(size) if size <= MOST_SPELLED_OUT_ELEMENTS || self.is_concrete => {
                (0..size).map(|offset| world.word(offset)).collect()
            }
            _ => vec![terms.variable(
                &format!("an offset into {name}"),
                POINTER_BITS,
                Reading::Unsigned,
            )],
        };
        for offset in offsets {
            let bytes = objects.map(|object| object.read(world, offset, 1));
            let bits = bytes.map(|byte| world.with_open_nans(world.address(byte)));
            let differing = terms.or(
                terms.xor(bits.reference, bits.candidate),
                world.gaps(bytes.candidate),
            );
            let differs = terms
                .not(world.is_zero(terms.and(differing, terms.not(world.gaps(bytes.reference)))));
            let when = terms.all([
                guard,
                terms.less(offset, objects.reference.size),
                terms.less(offset, objects.candidate.size),
                differs,
            ]);
            let place = || {
                world
                    .as_word(offset)
                    .map_or(format!("the memory at {name}"), |offset| {
                        format!("byte {offset} at {name}")
                    })
            };
            self.report(Reason::Calls, place, when, || {
                bytes.map(|byte| {
                    Shown::Scalar(
                        Scalar {
                            width: 8,
                            ..Scalar::length()
                        },
                        byte,
                    )
                })
            });
        }
    }
}
