//! The search for a theorem about a whole goal, or for a counterexample.

mod course;
mod input;
mod unroll;

use keq_claim::compare::FirstValues;
use keq_claim::inputs::Case;
use keq_claim::{Cause, Checked, Context, Purpose, Role, obstacle};
use keq_explain::{Finding, Graphs, Note, Replay, Verdict};
use keq_kernel::{Attempt, Gap, Goal, Input, Theorem};

use crate::schedule;

/// A step's result, or the verdict that ends the search early.
pub(crate) type Searched<T = ()> = Result<T, Verdict>;

/// Works on the goals of one context, and keeps what belongs beside its verdict.
pub(crate) struct Prover<'p, 'w> {
    context: &'p Context<'w>,
    native: &'p mut dyn Replay,
    notes: Vec<Note>,
    details: Vec<String>,
    graphs: Vec<Graphs>,
    path_pairs: usize,
    /// The solver could not say whether any input is left to compare.
    may_have_input: bool,
}

impl<'p, 'w> Prover<'p, 'w> {
    pub fn new(context: &'p Context<'w>, native: &'p mut dyn Replay) -> Self {
        Self {
            context,
            native,
            notes: Vec::new(),
            details: Vec::new(),
            graphs: Vec::new(),
            path_pairs: 0,
            may_have_input: false,
        }
    }

    /// A theorem about every call, or the verdict that stands in its way.
    pub fn prove(&mut self, whole: Checked<&Goal>) -> Searched<Theorem> {
        let (context, goal) = (self.context, whole?);
        let first_values = match context.purpose {
            Purpose::Trial(Some(_)) => FirstValues::Equal,
            _ => context.first_values(goal.harness()),
        };
        let unclear =
            keq_explain::first_values(context, goal.harness(), first_values, self.native)?;
        crate::induction::hints(context)?;
        let mark = context.journal.mark();
        let mut theorem = self.prove_calls(goal)?;
        if theorem.is_outdated(context) {
            context.journal.rewind(mark);
            (self.details, self.graphs) = Default::default();
            theorem = self.prove_calls(goal)?;
        }
        if goal.harness().certain != goal.harness().assumed && !self.may_have_input {
            self.may_have_input = input::look_for_input(goal)?;
        }
        unclear.map_or(Ok(theorem), |refusal| Err(refusal.into()))
    }

    fn prove_calls(&mut self, goal: &Goal) -> Searched<Theorem> {
        let context = self.context;
        let covered = self.cover(goal).flatten();
        // This is not for the candidate, which may be read in another way next.
        if let Err(Verdict::Inconclusive(found)) = &covered
            && (found.cause, found.role) == (Cause::Unsupported, Some(Role::Reference))
        {
            let has_lengths = goal.harness().open_lengths(&context.world).next().is_some();
            let steps = schedule::BESIDE_UNSUPPORTED;
            self.refute(goal, if has_lengths { &steps[..1] } else { steps })?;
        }
        // An arrangement that is not decided stops nothing, since a later one may yet be refuted.
        let mut first_obstacle = None;
        let theorem = goal.cover_calls(covered?, |case, own| {
            let found = match self.prove_arrangement(case, own) {
                Ok(theorem) => return Ok(Some(theorem)),
                Err(refuted @ Verdict::NotEquivalent(_)) => return Err(refuted),
                Err(found) => first_obstacle.get_or_insert(found),
            };
            match context.world.is_spent() || matches!(context.purpose, Purpose::Trial(_)) {
                true => Err(found.clone()),
                false => Ok(None),
            }
        })?;
        theorem.ok_or_else(|| first_obstacle.unwrap_or_else(keq_explain::rejected))
    }

    fn prove_arrangement(&mut self, case: &Case, goal: Checked<Goal>) -> Searched<Theorem> {
        let covered = goal.map_err(Verdict::from).and_then(|goal| {
            let mut lengths = goal.harness().open_lengths(&self.context.world);
            let is_quick = lengths.next().is_some() && case.arrangement.has_null();
            let steps = if is_quick { schedule::WITH_NULL } else { &[] };
            match self.try_steps(&goal, steps)? {
                Some(theorem) => Ok(theorem),
                None => self.cover(&goal)?,
            }
        });
        covered.map_err(|verdict| keq_explain::in_arrangement(self.context, case, verdict))
    }

    /// The verdict on the pair, for which the search has found this theorem.
    pub fn conclude(&self, attempt: &Attempt, theorem: &Theorem, input: Option<&Input>) -> Verdict {
        let context = self.context;
        let (Ok(goal), proof) = (attempt.goal(), attempt.conclude(theorem, input)) else {
            return keq_explain::rejected();
        };
        match proof {
            Ok(proof) => {
                Verdict::Equivalent(keq_explain::proven(context, proof, goal, self.path_pairs))
            }
            Err(Gap::Binding(error)) => Verdict::Error(error),
            Err(Gap::Vacuous) if self.may_have_input => {
                (context.timed_out("whether any input is left to compare")).into()
            }
            Err(Gap::Vacuous) => keq_explain::vacuous(context, goal.harness()),
            Err(_) => keq_explain::rejected(),
        }
    }

    /// How the verdict was reached, for `-v`.
    pub fn details(&self) -> &[String] {
        &self.details
    }

    /// The verdict, with all that belongs beside it.
    pub fn finding(mut self, whole: Option<&Goal>, verdict: Verdict) -> Finding {
        let (context, world) = (self.context, &self.context.world);
        let statistics = format!(
            "{} terms; {}",
            world.terms.len(),
            world.solver().statistics()
        );
        self.details.push(statistics);
        Finding {
            assumptions: keq_explain::assumptions(context, whole.map(Goal::harness)),
            obligations: keq_explain::trace(context, Some(&verdict)),
            needs_debug_assertions: context.has_excused_a_panic.get(),
            notes: self.notes,
            details: self.details,
            graphs: self.graphs,
            solving: world.session.solving(),
            ..Finding::bare(verdict)
        }
    }
}

/// For a context whose counterexamples are of no use.
fn abstract_difference() -> Verdict {
    obstacle(
        Cause::Unsupported,
        "the sides may differ",
        "inline the calls",
    )
    .into()
}
