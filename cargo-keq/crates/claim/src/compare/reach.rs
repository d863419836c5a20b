//! What two matching calls can see besides their arguments: globals, `errno`, and the memory that
//! earlier calls were given.

use std::collections::BTreeSet;

use keq_explore::{Argument, Call, Memory, ObjectId, Origin};
use keq_ir::Visibility;

use crate::bind::{Link, Scalar, has_pointers};
use crate::both::Both;
use crate::compare::{Comparer, Comparison};
use crate::name::Name;
use crate::{Reason, Role};

impl Comparer<'_, '_> {
    pub fn reach(&mut self, name: &str, calls: Both<&Call>) {
        let mut inner = Comparer {
            memory: calls.map(|call| &call.reach),
            found: Comparison::default(),
            ..*self
        };
        inner.errno();
        let world = &self.context.world;
        let mut reached = Role::BOTH
            .into_iter()
            .flat_map(|role| calls[role].reach.iter());
        if let Some((id, _)) = reached.find(|&(id, _)| world.is_sealed(id)) {
            let why = format!(
                "{name} may touch a part of `{}` that is not compared",
                world.name(id)
            );
            inner.found.doubts.push((world.terms.truth(true), why));
        }
        if calls.reference.is_contained != calls.candidate.is_contained {
            let why = format!("only one side's {name} is to the C library");
            inner
                .found
                .doubts
                .push((self.context.world.terms.truth(true), why));
        } else if !calls.reference.is_contained {
            inner.exposed_globals();
            inner.linked_globals();
            self.loans(name, calls, |_| true);
        }
        for found in inner.found.mismatches {
            if found.is_stray {
                let why = format!("{} may differ at {name}", found.place);
                self.found.doubts.push((found.when, why));
                continue;
            }
            let place = || format!("{} at {name}", found.place);
            self.report(Reason::Calls, place, found.when, || found.values);
        }
        self.found.doubts.extend(inner.found.doubts);
    }

    /// What `atexit` handlers find. No run shows a difference there, since none is registered.
    pub(crate) fn left_to_handlers(&mut self, memory: Both<&Memory>) {
        let mut inner = Comparer {
            memory,
            found: Comparison::default(),
            ..*self
        };
        inner.globals();
        inner.errno();
        inner.kept_pointers("an exit handler", |_| true);
        let Comparison {
            mismatches, doubts, ..
        } = inner.found;
        let why = |place| {
            format!("`{place}` may differ when both sides exit, and an `atexit` handler could tell")
        };
        let differences = mismatches.into_iter().map(|it| (it.when, why(it.place)));
        self.found.doubts.extend(differences.chain(doubts));
    }

    pub fn errno(&mut self) {
        let world = &self.context.world;
        if self.context.compares_errno()
            && let Ok(ids) = Both::try_from_fn(|role| world.errno(role.program()).ok_or(()))
        {
            let sides = Both::twice(Scalar {
                is_signed: true,
                ..Scalar::unsigned(i32::BITS)
            });
            let link = Link::Scalar {
                sides,
                by_bits: true,
            };
            self.objects(&link, ids, Name::Root("errno"), Reason::Memory);
        }
    }

    fn exposed_globals(&mut self) {
        let (context, harness) = (self.context, self.harness);
        let globals = harness.globals.iter().zip(&context.sides.candidate.globals);
        for (index, (ids, declared)) in globals.enumerate() {
            // A stub sees only addresses.
            let is_unseen = self.is_concrete && has_pointers(&declared.ty);
            if context.world.is_exposed(ids.reference) && !is_unseen {
                self.bound_global(index);
            }
        }
    }

    /// The other side's global that is one with this by its symbol, unless either is bound.
    pub(crate) fn linked_twin(&self, id: ObjectId) -> Option<ObjectId> {
        let is_free = |id: &ObjectId| !self.harness.binds(*id);
        let twin = self.context.world.linked_twin(Some(id).filter(is_free)?);
        twin.filter(is_free)
    }

    /// The globals that one side declares, and the other defines or declares too.
    pub(crate) fn linked_globals(&mut self) {
        let world = &self.context.world;
        let in_order = |id| {
            let twin = self.linked_twin(id)?;
            Some(match world.owns(Role::Reference.program(), id) {
                true => Both::new(id, twin),
                false => Both::new(twin, id),
            })
        };
        for ids in BTreeSet::from_iter(world.volatile_globals().into_iter().filter_map(in_order)) {
            let objects = Both::from_fn(|role| self.context.object(self.memory[role], ids[role]));
            self.untyped(&world.name(ids.reference), objects.as_ref());
        }
    }

    /// A callee can tell a variable from a copy of it, even after the functions have returned.
    pub(crate) fn are_one_if_global(&self, ids: Both<ObjectId>) -> bool {
        let names = ids.map(|id| self.context.world.input_name(id));
        (names.is_same() && !self.are_named_apart(ids)) || self.harness.globals.contains(&ids)
    }

    /// Whether they are globals with different symbols, which other files can tell by their addresses.
    pub(crate) fn are_named_apart(&self, ids: Both<ObjectId>) -> bool {
        let symbol = |role: Role| match self.context.world.global(ids[role]) {
            Ok(Some((it, _)))
                if matches!(it.visibility, Visibility::Exported | Visibility::Imported) =>
            {
                Ok(it.name.clone())
            }
            _ => Err(()),
        };
        let sentinel = |id| match self.context.world.global(id) {
            Ok(Some((it, _))) if it.is_sentinel => Some(it.name.clone()),
            _ => None,
        };
        let sentinels = ids.map(sentinel);
        let is_sentinel_lost = sentinels.reference.is_some() && !sentinels.is_same();
        match Both::from_fn(symbol) {
            Both {
                reference: Ok(own),
                candidate: Ok(other),
            } => own != other,
            // The reference's callers still know its constant by that symbol.
            Both {
                reference: Ok(_), ..
            } if self.context.is_exported() && self.context.world.is_constant(ids.reference) => {
                true
            }
            _ => is_sentinel_lost,
        }
    }

    /// External functions keep their pointers when both sides have returned.
    pub(crate) fn lasting_loans(&mut self) {
        let (world, harness) = (&self.context.world, self.harness);
        let is_compared =
            |id| harness.binds(id) || matches!(world.origin(id), Origin::Given { .. });
        self.kept_pointers("a later call", |id| !is_compared(id));
    }

    fn kept_pointers(&mut self, user: &str, is_wanted: impl Fn(ObjectId) -> bool) {
        if self.memory.reference.loans().next().is_some() {
            let calls = self.memory.map(|memory| Call {
                reach: memory.clone(),
                ..Call::default()
            });
            self.loans(user, calls.as_ref(), is_wanted);
            self.given_away(user);
        }
    }

    /// A block that the reference has lent and not freed may be the callee's to free.
    fn given_away(&mut self, user: &str) {
        let (context, world) = (self.context, &self.context.world);
        for (id, loan) in self.memory.reference.loans() {
            let mut theirs = self.memory.candidate.loans();
            let is_elsewhere =
                theirs.any(|(id, it)| it.label == loan.label && !world.is_on_heap(id));
            if world.is_on_heap(id) && loan.is_writable && is_elsewhere {
                let candidate = context.title(Role::Candidate);
                let why = format!(
                    "{user} may free the memory of {}, which {candidate} does not have on the heap",
                    loan.label
                );
                let is_live = context.object(self.memory.reference, id).is_live;
                self.found.doubts.push((is_live, why));
            }
        }
    }

    /// An object that only the candidate still lends is gone in the reference, so no callee uses it.
    fn loans(&mut self, name: &str, calls: Both<&Call>, is_wanted: impl Fn(ObjectId) -> bool) {
        let (context, world) = (self.context, &self.context.world);
        let (terms, candidate) = (world.terms, context.title(Role::Candidate));
        let constant = |id| Some(world.global(id).ok()??.0).filter(|_| world.is_constant(id));
        for (id, loan) in calls.reference.reach.loans().filter(|it| is_wanted(it.0)) {
            let Ok(Some(own)) = calls.reference.reach.get(world, id) else {
                continue;
            };
            let mention = calls.reference.mention(id);
            let mut theirs = calls.candidate.reach.loans();
            let partner = theirs.find(|(_, it)| it.label == loan.label).map(|it| it.0);
            let mut doubt = |when, what: &str| {
                let why = format!("{name} may use the pointer of {}, but {what}", loan.label);
                self.found.doubts.push((when, why));
            };
            let gone = format!("{candidate}'s memory there is gone by then");
            let Some(partner) = partner else {
                // Equal literals may be one object on one side only.
                let mut constants = calls
                    .candidate
                    .reach
                    .loans()
                    .filter_map(|it| constant(it.0));
                let is_merged =
                    constant(id).is_some_and(|own| constants.any(|it| it.contents == own.contents));
                let passed = mention.and_then(|at| calls.candidate.arguments.get(at));
                let is_variable = matches!(passed, Some(&Argument::Pointer { object, .. }) if !world.is_constant(object));
                if mention.is_none() && !is_merged || world.is_constant(id) && is_variable {
                    doubt(own.is_live, &gone);
                }
                continue;
            };
            if world.is_constant(id) && world.is_constant(partner) {
                continue;
            }
            let other = calls.candidate.reach.get(world, partner).ok().flatten();
            let is_live = other.as_ref().map_or(terms.truth(false), |it| it.is_live);
            doubt(terms.and(own.is_live, terms.not(is_live)), &gone);
            if mention != calls.candidate.mention(partner) {
                doubt(own.is_live, "only one side passes that memory again");
            } else if let (None, Some(other)) = (mention, &other) {
                let name = format!("{}, as {name} finds it", loan.label);
                self.visible_bytes(
                    &name,
                    Both::new(&own, other),
                    terms.and(own.is_live, is_live),
                );
            }
        }
    }
}
