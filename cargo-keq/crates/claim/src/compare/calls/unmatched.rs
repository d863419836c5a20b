//! What a path does to the outside that no run can show: its volatile accesses, and its calls that
//! are left out.

use keq_explore::{Argument, Call, Calls, Object, Read};
use keq_terms::Term;

use crate::Role;
use crate::both::Both;
use crate::compare::Comparer;
use crate::place::MOST_SPELLED_OUT_ELEMENTS;

impl Comparer<'_, '_> {
    pub(super) fn device_accesses(&mut self, calls: Both<&Calls>) {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let all = calls.map(Calls::accesses);
        for index in 0..all.reference.len().max(all.candidate.len()) {
            let made = all.map(|own| own.get(index));
            let is_same = made.reference.zip(made.candidate).and_then(|(own, other)| {
                let ids = Both::new(own.object, other.object);
                let is_one = ids.is_same()
                    || world.input_name(own.object).is_some() && self.are_one_if_global(ids);
                let values = own.written.zip(other.written).into_iter();
                let pairs = values.chain([(own.offset, other.offset)]);
                (is_one && own.is_like(other))
                    .then(|| terms.all(pairs.map(|(a, b)| terms.equal(a, b))))
            });
            let differs = is_same.map_or(terms.truth(true), |it| terms.not(it));
            if let Some(access) = made
                .reference
                .or(made.candidate)
                .filter(|_| !world.is_false(differs))
            {
                let name = world.name(access.object);
                let why = format!(
                    "the sides may differ in their volatile accesses to `{name}`, which a device could see"
                );
                self.found.doubts.push((differs, why));
            }
            if is_same.is_none() {
                return;
            }
        }
    }

    /// What the candidate prints is left out, but a crash while it does is not.
    pub(super) fn ignored_calls(&mut self, calls: &Calls) {
        let (context, world) = (self.context, &self.context.world);
        for call in calls.iter().filter(|call| call.is_ignored(world)) {
            let is_safe = match &call.reads {
                Some(reads) => world
                    .terms
                    .all(reads.iter().map(|it| self.is_readable(call, it))),
                None => world.terms.truth(false),
            };
            if !world.is_true(is_safe) {
                let (candidate, name) = (context.title(Role::Candidate), &call.name);
                let why = format!(
                    "{candidate} may pass `{name}` what it cannot read, such as a string without a NUL"
                );
                self.found.doubts.push((world.terms.not(is_safe), why));
            }
        }
    }

    fn is_readable(&self, call: &Call, read: &Read) -> Term {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let is_empty = read.most.map(|most| world.is_zero(most));
        let Some(Argument::Pointer {
            is_null,
            offset,
            before,
            ..
        }) = call.arguments.get(read.argument)
        else {
            return terms.any(is_empty);
        };
        let fits =
            (read.most).map(|most| terms.less_or_equal(most, terms.sub(before.size, *offset)));
        let ends = read.is_string.then(|| self.has_nul_from(before, *offset));
        let is_inside = terms.all([
            terms.not(*is_null),
            terms.less_or_equal(*offset, before.size),
            terms.any(fits.into_iter().chain(ends)),
        ]);
        terms.any(is_empty.into_iter().chain([is_inside]))
    }

    /// One bit, which may be clear although there is one.
    fn has_nul_from(&self, object: &Object, start: Term) -> Term {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let spelled =
            (0..object.limit(world).min(MOST_SPELLED_OUT_ELEMENTS)).map(|at| world.word(at));
        let last = terms.sub(object.size, world.word(1));
        terms.any(spelled.chain([last]).map(|at| {
            let byte = object.read(world, at, 1);
            terms.all([
                terms.less_or_equal(start, at),
                terms.less(at, object.size),
                world.is_initialised(byte),
                world.is_zero(world.address(byte)),
            ])
        }))
    }
}
