//! What the outcome table needs to know where a side is undefined.
//!
//! Compiled code gets through some faults of arithmetic, and its path then goes on. The other side
//! must agree with what follows, except that a build with debug assertions may panic instead.

use std::borrow::Cow;

use keq_explore::{End, Path};
use keq_ir::{Fault, Stop};
use keq_terms::Term;

use crate::Role;
use crate::both::Both;
use crate::context::Context;
use crate::inputs::Harness;
use crate::run::{Kind, Outcome};

impl Context<'_> {
    /// Whether runs go on after such faults. A turned pair's reference is the user's candidate,
    /// which is allowed none.
    pub fn recovers(&self) -> bool {
        self.options.on_undefined.is_none() && !self.options.is_turned
    }

    /// One bit, given the outcome's condition: it has recovered from a fault.
    pub fn has_recovered(&self, outcome: &Outcome) -> Term {
        let terms = self.world.terms;
        match &outcome.paths[..] {
            [only] => only.has_recovered,
            paths => terms.any((paths.iter()).map(|it| terms.and(it.condition, it.has_recovered))),
        }
    }

    /// One bit: nothing is asked of the sides, whatever else either does or is yet to do.
    pub fn is_waived(&self, harness: &Harness, outcomes: Both<&Outcome>) -> Term {
        let terms = self.world.terms;
        let candidate = outcomes.candidate;
        let panics = candidate.kind == Kind::Aborts && candidate.calls().exit.is_none();
        let may_panic = match panics && self.options.debug_assertions {
            true => self.has_recovered(outcomes.reference),
            false => terms.truth(false),
        };
        if !self.world.is_false(may_panic) {
            self.has_excused_a_panic.set(true);
        }
        terms.or(may_panic, self.is_no_call(harness, outcomes.reference))
    }

    /// One bit: the reference has a fault of a kind that the arrangement brings about. Any other is
    /// judged as if the pointers had been apart.
    fn is_no_call(&self, harness: &Harness, reference: &Outcome) -> Term {
        use Fault::{Dangling, InvalidFree, Null, OutOfBounds, Overlap, Precondition};
        let arrangement = &harness.arrangement;
        let is_shared = !(arrangement.groups.is_empty() && arrangement.lent.is_empty());
        let is_its_doing = |path: &&Path| match path.end {
            End::Stopped(Stop::Undefined(Null)) => arrangement.has_null(),
            End::Stopped(Stop::Undefined(
                Overlap | OutOfBounds | Dangling | InvalidFree | Precondition,
            )) => is_shared,
            _ => false,
        };
        let (terms, paths) = (self.world.terms, &reference.paths);
        match paths.iter().all(|path| is_its_doing(&path)) {
            true => terms.truth(true),
            false => terms.any(paths.iter().filter(is_its_doing).map(|it| it.condition)),
        }
    }

    /// One bit: the candidate has recovered from a fault, and the reference has had none so far.
    pub fn recovers_alone(&self, outcomes: Both<&Outcome>) -> Term {
        let terms = self.world.terms;
        let own = self.has_recovered(outcomes.candidate);
        if self.world.is_false(own) {
            return own;
        }
        terms.and(own, terms.not(self.has_recovered(outcomes.reference)))
    }

    /// The parts of a pair of outcomes for which the table is to be asked. What is waived is in
    /// none, and a fault that only the candidate has ends it there.
    pub fn parts_to_judge<'o>(
        &self,
        harness: &Harness,
        outcomes: Both<&'o Outcome>,
    ) -> Vec<Both<Cow<'o, Outcome>>> {
        let (world, terms) = (&self.world, self.world.terms);
        let is_judged = terms.not(self.is_waived(harness, outcomes));
        let is_alone = match outcomes.reference.kind {
            Kind::Returns | Kind::Aborts | Kind::Diverges => self.recovers_alone(outcomes),
            _ => terms.truth(false),
        };
        let in_both = terms.and(outcomes.reference.condition, outcomes.candidate.condition);
        let mut parts = Vec::new();
        for (is_ended, when) in [(false, terms.not(is_alone)), (true, is_alone)] {
            let when = terms.and(is_judged, when);
            if world.is_false(terms.and(in_both, when)) {
                continue;
            }
            let mut part = outcomes.map(Cow::Borrowed);
            if is_ended {
                part.candidate = Cow::Owned(self.ended_by_faults(outcomes.candidate));
            }
            for role in Role::BOTH.into_iter().filter(|_| !world.is_true(when)) {
                part[role].to_mut().condition = terms.and(outcomes[role].condition, when);
            }
            parts.push(part);
        }
        parts
    }

    /// The outcome as if it had not recovered.
    fn ended_by_faults(&self, outcome: &Outcome) -> Outcome {
        let (terms, first) = (self.world.terms, &outcome.paths[0]);
        let ended = |condition, fault, span| Path {
            condition,
            end: End::Stopped(Stop::Undefined(fault)),
            span,
            ..first.clone()
        };
        let known = first.recoveries.iter();
        let mut paths =
            Vec::from_iter(known.map(|it| ended(it.condition, it.fault, it.span.clone())));
        // After a cut, or in a lemma, it is not known which fault it was.
        let any = terms.and(outcome.condition, self.has_recovered(outcome));
        paths.push(ended(any, Fault::Overflow, first.span.clone()));
        Outcome {
            kind: Kind::Undefined,
            condition: outcome.condition,
            paths,
        }
    }
}
