//! Asking the solver, and filing what it was asked.

use keq_explore::State;
use keq_solver::{Answer, Effort, Method};
use keq_terms::Term;

use crate::context::Context;
use crate::journal::{Conclusion, Entry, Heading, Query};
use crate::{Cause, Decider, ObligationKind, ObligationOutcome, Role};

/// What a question of the kernel's is to show.
#[derive(Clone, Copy)]
pub enum Duty<'d> {
    /// The other side takes every value of this one's.
    Domain(Role),
    Cases,
    /// The length needs no more bits.
    Fits(&'d str, u32),
    Fixes(&'d str),
    Unreachable(Option<&'d State>),
    Initiation(Option<&'d State>),
    Consecution(Option<&'d State>),
    Termination(Option<&'d State>),
}

/// A goal of more terms is asked together with the other large ones.
const SMALL_GOAL: usize = 200;

impl Context<'_> {
    pub fn heading(&self, duty: Duty) -> Heading {
        use ObligationKind::{Domain, Invariant, Lengths, Loop, Progress};
        let of_lengths = |text| Heading::new(Lengths, self.sides.candidate.span.clone(), text);
        let at_loop =
            |head: Option<&State>, kind, text| Heading::new(kind, head.and_then(State::span), text);
        match duty {
            Duty::Domain(owner) => {
                let (own, other) = (self.title(owner), self.title(owner.other()));
                let text = format!("{other} can take every value that {own} accepts");
                Heading::new(Domain, self.sides[owner].span.clone(), text)
            }
            Duty::Cases => of_lengths("the cases cover every length".into()),
            Duty::Fits(length, bits) => of_lengths(format!("`{length}` fits in {bits} bits")),
            Duty::Fixes(length) => of_lengths(format!("`{length}` fixes an input")),
            Duty::Unreachable(at) => at_loop(at, Loop, "no input takes these paths together"),
            Duty::Initiation(at) => at_loop(at, Invariant, "the invariant holds at the start"),
            Duty::Consecution(at) => at_loop(at, Invariant, "an iteration keeps the invariant"),
            Duty::Termination(at) => at_loop(at, Progress, "the side that loops alone ends"),
        }
    }

    /// Shows that all the goals hold where `hypothesis` does, or gives a model in which one may not.
    pub fn prove_all(
        &self,
        hypothesis: Term,
        goals: &[Term],
        effort: impl Fn() -> Effort,
        duty: Duty,
    ) -> Result<(), Option<keq_terms::Model>> {
        let terms = self.world.terms;
        if goals.iter().any(|&goal| self.world.is_false(goal)) {
            return Err(None);
        }
        // Small questions are far easier one by one than all at once.
        let all = goals.iter().flat_map(|&goal| terms.conjuncts(goal));
        let (small, large): (Vec<_>, Vec<_>) =
            all.partition(|&it| terms.size_at_most(&[it], SMALL_GOAL));
        for goal in small.into_iter().chain([terms.all(large)]) {
            match self.prove(&[hypothesis], terms.not(goal), effort(), || {
                self.heading(duty)
            }) {
                Answer::Unsatisfiable => {}
                Answer::Satisfiable(model) => return Err(Some(model)),
                Answer::Unknown(_) => return Err(None),
            }
        }
        Ok(())
    }

    /// Whether the assertions can hold together, and what decided that.
    pub fn ask(&self, assertions: &[Term], effort: Effort) -> (Answer, Option<Decider>) {
        let world = &self.world;
        if assertions
            .iter()
            .any(|&assertion| world.is_false(assertion))
        {
            return (Answer::Unsatisfiable, Some(Decider::NormalForm));
        }
        (world.solve(assertions, effort), self.last_decider())
    }

    pub(crate) fn last_decider(&self) -> Option<Decider> {
        Some(match self.world.solver().statistics().last()? {
            Method::NormalForm => Decider::NormalForm,
            Method::Samples | Method::Bounds => Decider::Evaluation,
            Method::Sweeping => Decider::Sweeping,
            _ => Decider::Solver,
        })
    }

    /// Asks whether `violation` can hold with the hypotheses, and files the question.
    pub fn prove(
        &self,
        hypotheses: &[Term],
        violation: Term,
        effort: Effort,
        heading: impl FnOnce() -> Heading,
    ) -> Answer {
        let (answer, decider) = self.ask(&[hypotheses, &[violation]].concat(), effort);
        let query = || Query::never(hypotheses, violation);
        (self.journal).file(|| Entry::new(heading(), query(), &answer, decider));
        answer
    }

    /// [`Self::prove`], for a question that is of use only if the violation is impossible.
    pub fn try_to_prove(
        &self,
        hypotheses: &[Term],
        violation: Term,
        effort: Effort,
        heading: impl FnOnce() -> Heading,
    ) -> Answer {
        let mark = self.journal.mark();
        let answer = self.prove(hypotheses, violation, effort, heading);
        if !matches!(answer, Answer::Unsatisfiable) {
            self.journal.rewind(mark);
        }
        answer
    }

    /// Asks whether some input meets both conditions, and files the question if one does.
    pub fn find_input(&self, certain: Term, condition: Term) -> Answer {
        let effort = Effort::Within(self.world.budget());
        let (answer, decider) = self.ask(&[certain, condition], effort);
        if matches!(answer, Answer::Satisfiable(_)) {
            self.journal.file(|| {
                let heading = Heading::of(Cause::Vacuous, self.sides.candidate.span.clone());
                Entry {
                    query: Some(Query {
                        hypotheses: vec![certain],
                        goal: Conclusion::Possible(condition),
                    }),
                    ..Entry::unasked(heading, ObligationOutcome::Verified, decider)
                }
            });
        }
        answer
    }
}
