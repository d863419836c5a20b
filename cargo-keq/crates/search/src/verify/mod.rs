//! One program's own obligations: its assertions, its arithmetic and its memory accesses.
//!
//! The program is the candidate of a pair whose reference takes nothing and does nothing, so it
//! gets the inputs, the cases, the search and the induction that pairs get.
//!
//! # Why it is sound
//!
//! An obligation is verified only by a [`Cover`](cover::Cover) of all inputs, in which the solver
//! has ruled out each path that breaks it, and no path that was not followed to its end can reach
//! it. It has failed only once a run has been seen to break it.

mod confirm;
mod cover;
mod judge;
mod signature;
mod sites;
mod strategy;

use std::time::Duration;

use keq_budget::Budget;
use keq_claim::inputs::Harness;
use keq_claim::view::View;
use keq_claim::{
    Both, Cause, Checked, Context, Obligation, ObligationOutcome, Options, Purpose, Refusal,
    SetupError, Subject, obstacle,
};
use keq_explain::Replay;
use keq_solver::Answer;
use keq_terms::Term;
use serde::{Deserialize, Serialize};

use self::sites::Sites;
use crate::review::{gap, review};
use crate::verify::cover::Cover;

/// What came of one function's obligations.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Verification {
    /// Function by function, in source order. Code that was not followed is one of them.
    pub obligations: Vec<Obligation>,
    /// What the outcomes take for granted.
    pub assumptions: Vec<String>,
    /// The time spent exploring and proving, for a caller with a clock to fill in.
    pub elapsed: Duration,
}

impl Verification {
    /// The worst of its obligations' outcomes.
    pub fn outcome(&self) -> ObligationOutcome {
        let outcomes = self.obligations.iter().rev().map(|one| &one.outcome);
        let worst = outcomes.max_by_key(|outcome| outcome.severity());
        worst.map_or(ObligationOutcome::Verified, Clone::clone)
    }
}

/// Decides the obligations of a function and of all that it calls.
///
/// The side's `globals` only say how to show their values. `replay` is asked for runs of the
/// candidate. It recurses deeply on deep data, so give it a large stack.
pub fn verify(
    subject: Subject,
    options: &Options,
    replay: &mut dyn Replay,
) -> Result<Verification, SetupError> {
    let options = Options {
        ignore_result: true,
        on_undefined: Some(keq_ir::OnUndefined::Deny),
        ..options.clone()
    };
    let (side, pointers) = signature::with_every_input(subject.side);
    let (idle_side, idle_program) = signature::idle();
    let program = View::new(subject.program, Default::default(), None);
    let subjects = Both::new(
        Subject {
            side: &idle_side,
            program: &idle_program,
        },
        Subject {
            side: &side,
            program: &program,
        },
    );
    let (terms, sites) = (options.terms(), Sites::new(subject, pointers));
    let budget = Budget::new(options.work());
    let mut context = Context::new(&terms, subjects, &options, Purpose::Safety(&sites), budget)?;
    context.world.audits = true;
    let whole = keq_kernel::Goal::whole(&context);
    let mut verifier = Verifier {
        assumed: whole.as_ref().ok().map(|goal| goal.harness().assumed),
        context: &context,
        sites: &sites,
        native: replay,
    };
    let cover = whole.as_ref().map_err(Clone::clone).and_then(|goal| {
        verifier.require_input(goal.harness())?;
        verifier.cover(goal)
    });
    let mut unreviewed = None;
    let cover = cover.and_then(|cover| {
        unreviewed = review(&terms, &options, budget)?.and_then(gap);
        Ok(cover)
    });
    let cover = cover.or_else(|verdict| match verdict {
        Refusal::Error(error) => Err(error),
        verdict => Ok(Cover::blocked(&verdict)),
    })?;
    let explored = context.world.explored_functions().into_iter();
    sites.read_from(
        explored
            .filter(|code| !code.function.is_library)
            .map(|code| code.id),
    );
    let mut assumptions =
        keq_explain::assumptions(&context, whole.as_ref().ok().map(keq_kernel::Goal::harness));
    assumptions.extend(sites.pointers.assumptions());
    assumptions.extend(unreviewed);
    Ok(Verification {
        obligations: verifier.obligations(&cover),
        assumptions,
        elapsed: Duration::ZERO,
    })
}

struct Verifier<'v, 'w> {
    context: &'v Context<'w>,
    sites: &'v Sites<'v>,
    native: &'v mut dyn Replay,
    /// What holds of every input.
    assumed: Option<Term>,
}

impl Verifier<'_, '_> {
    /// Without an input, every obligation would hold and mean nothing.
    fn require_input(&self, harness: &Harness) -> Checked {
        let context = self.context;
        if context.sides.candidate.precondition.is_none() {
            return Ok(());
        }
        let condition = match harness.is_partial {
            true => harness.assumed,
            false => harness.certain,
        };
        let headline = match context.world.decide(&[condition]) {
            Answer::Satisfiable(_) => return Ok(()),
            Answer::Unsatisfiable | Answer::Unknown(_) => {
                "no input was found that meets the precondition"
            }
        };
        let help = "check that it allows some input";
        Err(obstacle(Cause::Vacuous, headline, help))
    }
}
