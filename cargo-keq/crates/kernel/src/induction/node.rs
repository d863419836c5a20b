//! An open loop, and when a position is among those that its invariant stands for.

use keq_claim::compare::{Comparer, Comparison};
use keq_claim::inputs::Harness;
use keq_claim::invariant::{Buffer, Filling, Hold, Invariant, Position, Scope};
use keq_claim::{Both, Context, Role};
use keq_explore::sameness::same_states;
use keq_explore::{Memory, Provenance, World};
use keq_terms::Term;

pub(super) struct Node {
    pub scope: Scope,
    pub entry: Position,
    pub moving: Both<bool>,
    pub invariant: Invariant,
}

impl Node {
    /// What must hold for the position to be in the node's set, with this value of the counter. `None`
    /// if it cannot be.
    pub fn obligations(
        &self,
        context: &Context,
        harness: &Harness,
        actual: &Position,
        counter: Term,
    ) -> Option<Vec<Term>> {
        let world = &context.world;
        let calls_match = self.calls_match(context, harness, actual)?;
        let (actual, is_kept) = &self.settle(context, harness, actual)?;
        let (entry, _) = self.settle(context, harness, &self.entry)?;
        let (expected, facts) =
            (self.invariant).fill(world, self.scope, &entry, Filling::From(actual, counter))?;
        let mut obligations = vec![facts, *is_kept];
        for role in Role::BOTH {
            match (expected.state(role), actual.state(role)) {
                (Some(expected), Some(actual)) => {
                    obligations.extend(same_states(world, expected, actual))
                }
                // It had ended at the entry, and an invariant cannot touch it.
                (None, None) if !self.moving[role] => {}
                _ => return None,
            }
        }
        for own in &self.invariant.types {
            obligations.push(own.holds(context, actual)?);
        }
        // The set remembers only the faults that its entry had recovered from.
        let was_known = context.has_recovered(&self.entry.sides.candidate);
        let is_alone = context.recovers_alone(actual.sides.as_ref());
        obligations.push(world.implies(is_alone, was_known));
        obligations.push(calls_match);
        Some(obligations)
    }

    fn settle(
        &self,
        context: &Context,
        harness: &Harness,
        position: &Position,
    ) -> Option<(Position, Term)> {
        position.settled(
            context,
            harness,
            &self.invariant.folds,
            &self.invariant.houses,
        )
    }

    /// The position that stands for the whole set.
    pub fn general(&self, context: &Context, harness: &Harness) -> Option<Position> {
        let (world, (entry, _)) = (&context.world, self.settle(context, harness, &self.entry)?);
        let (mut general, facts) =
            (self.invariant).fill(world, self.scope, &entry, Filling::Arbitrary)?;
        general.condition = world.terms.and(entry.condition, facts);
        for own in &self.invariant.types {
            let fact = own.may_hold(context, &general)?;
            general.condition = world.terms.and(general.condition, fact);
        }
        for fold in self.invariant.folds.iter().rev() {
            let facts = fold
                .unfold(context, harness, &mut general)
                .filter(|_| fold.suits(self.moving))?;
            general.condition = world.terms.and(general.condition, facts);
        }
        Some(general)
    }

    /// Takes what an iteration lends to external functions for lent from the start, which only
    /// lets those do more. Says whether that is anything new.
    pub fn take_loans(&mut self, world: &World, arrival: &Position) -> bool {
        let mut is_new = false;
        for role in Role::BOTH.into_iter().filter(|&role| self.moving[role]) {
            let (Some(own), Some(later)) = (self.entry.state_mut(role), arrival.state(role)) else {
                continue;
            };
            for (id, loan) in later.memory.loans() {
                let is_covered =
                    (own.memory.loan(id)).is_some_and(|it| it.is_writable >= loan.is_writable);
                if !is_covered && matches!(own.memory.get(world, id), Ok(Some(_))) {
                    own.memory.lend(id, &loan.label, loan.is_writable);
                    is_new = true;
                }
            }
        }
        is_new
    }

    /// Where both sides move their calls so far must match. Where one does, it must make none.
    fn calls_match(&self, context: &Context, harness: &Harness, actual: &Position) -> Option<Term> {
        let terms = context.world.terms;
        if context.is_alone() {
            return Some(terms.truth(true));
        }
        if !self.moving.is_same() {
            let role = if self.moving.reference {
                Role::Reference
            } else {
                Role::Candidate
            };
            return Some(
                terms.truth(
                    self.entry
                        .state(role)?
                        .calls
                        .is_same(&actual.state(role)?.calls),
                ),
            );
        }
        let nothing = Memory::default();
        let mut comparer = Comparer {
            context,
            harness,
            memory: Both::twice(&nothing),
            is_concrete: false,
            found: Comparison::default(),
        };
        comparer.compare_calls(Both::new(
            &actual.state(Role::Reference)?.calls,
            &actual.state(Role::Candidate)?.calls,
        ));
        Some(comparer.found.agrees(terms))
    }

    /// Whether the invariant takes one of the position's pointers for an arbitrary number.
    pub fn forgets_a_pointer(&self, world: &World, actual: &Position) -> bool {
        let slots = self
            .invariant
            .slots
            .iter()
            .filter(|(_, hold)| *hold == Hold::Anything);
        let values = actual.values(world, slots.map(|&(slot, _)| slot));
        let holds_one = |buffer: &Buffer| match *buffer {
            Buffer::Forgotten { role, object, .. } => actual
                .object(world, role, object)
                .is_some_and(|own| own.contents.may_hold_pointers()),
            _ => false,
        };
        values
            .iter()
            .flatten()
            .any(|value| value.provenance != Provenance::None)
            || self.invariant.buffers.iter().any(holds_one)
    }
}
