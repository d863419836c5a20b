//! Pairs whose raw pointers lead into one shared memory, and that do nearly the same steps there.

mod callees;
mod graph;
mod head;
mod relations;

use keq_budget::Budget;
use keq_claim::shared::{Addresses, with_addresses};
use keq_claim::{Both, Pair, Subject, Turn};
use keq_explain::{Finding, Replay, Verdict};
use keq_ir::Side;
use keq_kernel::{Attempt, Goal, Kernel};

use self::callees::{Library, Policy};
use crate::prover::{Prover, Searched};

/// One way to look for a proof.
#[derive(Clone, Copy)]
struct Way {
    addresses: Addresses,
    is_thorough: bool,
    enters_small: bool,
    /// It gets one in so many parts of the work that is left.
    parts: u32,
}

fn with_sides<'p>(pair: &Pair<'p>, sides: &'p Both<Side>) -> Pair<'p> {
    let mut options = pair.options.clone();
    let is_apart = |name: &String| {
        sides
            .candidate
            .parameters
            .iter()
            .any(|it| it.name == *name && it.reach.is_some())
    };
    options.disjoint.retain(|names| names.iter().all(is_apart));
    Pair {
        reference: Subject {
            side: &sides.reference,
            ..pair.reference
        },
        candidate: Subject {
            side: &sides.candidate,
            ..pair.candidate
        },
        options,
    }
}

/// Proves or refutes the pair.
pub(crate) fn decide(pair: &Pair, native: &mut dyn Replay) -> Finding {
    let (budget, library) = (Budget::new(pair.options.work()), Library::new(pair));
    let way = Way {
        addresses: Addresses::AndReferences,
        is_thorough: false,
        enters_small: false,
        parts: 4,
    };
    let mut finding = prove(pair, &library, way, budget, native);
    if matches!(finding.verdict, Verdict::Equivalent(_)) {
        finding.details.extend(
            library
                .proven()
                .iter()
                .map(|it| format!("`{it}` is proven for all arguments")),
        );
    }
    finding
}

fn prove(
    given: &Pair,
    library: &Library,
    way: Way,
    budget: Budget,
    native: &mut dyn Replay,
) -> Finding {
    let sides = match with_addresses(
        Both::new(given.reference.side, given.candidate.side),
        &given.options,
        way.addresses,
    ) {
        Ok(sides) => sides,
        Err(error) => return Finding::bare(Verdict::Error(error)),
    };
    let (pair, terms) = (with_sides(given, &sides), given.options.terms());
    let policy = Policy {
        library,
        cuts_first: true,
        enters_small: way.enters_small,
    };
    let finding = Kernel::new(&pair, &terms).attempt_shared(
        &policy,
        &Turn::whole(budget.share(way.parts)),
        |attempt| {
            let prover = Prover::new(attempt.context(), native);
            let verdict = match prove_calls(attempt, way) {
                Ok(theorem) => prover.conclude(attempt, &theorem, None),
                Err(verdict) => verdict,
            };
            let mut finding = prover.finding(attempt.goal().ok(), verdict);
            finding.needs_debug_assertions |= pair.options.debug_assertions;
            if matches!(finding.verdict, Verdict::Equivalent(_)) {
                finding.stated = keq_explain::describe(&pair).map(Box::new);
            }
            finding
        },
    );
    finding.unwrap_or_else(|error| Finding::bare(Verdict::Error(error)))
}

fn prove_calls(attempt: &Attempt, way: Way) -> Searched<keq_kernel::Theorem> {
    let simulate = |goal: &Goal| {
        if let Some(misfit) = goal.check_domains()? {
            return Err(keq_explain::misfit_verdict(attempt.context(), &misfit));
        }
        let theorem = attempt.simulate(goal, |simulation| {
            graph::complete(simulation, way.is_thorough)
        })?;
        theorem.ok_or_else(keq_explain::rejected)
    };
    let whole = attempt.goal()?;
    let theorem = whole.cover_calls(simulate(whole)?, |_, goal| simulate(&goal?).map(Some))?;
    theorem.ok_or_else(keq_explain::rejected)
}
