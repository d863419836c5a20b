//! Pairs whose raw pointers lead into one shared memory, and that do nearly the same steps there.

mod callees;
mod graph;
mod head;
mod relations;
mod witness;

use keq_budget::Budget;
use keq_claim::shared::with_addresses;
use keq_claim::{Both, Pair, Refusal, Subject, Turn};
use keq_explain::{Finding, Replay, Verdict};
use keq_explore::shared::Aim;
use keq_ir::Side;
use keq_kernel::{Attempt, Goal, Kernel, Theorem};

use self::callees::Library;
pub use self::callees::{Settled, Shelf, options_of_callees};
use crate::prover::{Prover, Searched};
use crate::review::reviewed;

/// One way to attack a pair.
#[derive(Clone, Copy, PartialEq)]
enum Way {
    /// Paired callees are cut, and invariants only relate the sides.
    Plain,
    /// Small callees are entered, and invariants have bounds.
    Thorough,
    /// Looks for a counterexample in which no loop makes more rounds than this.
    Refute(Aim, u32),
}

/// Each gets one in so many parts of the work that is left.
const WAYS: &[(Way, u32)] = &[
    (Way::Plain, 6),
    (Way::Refute(Aim::Tree, 1), 40),
    (Way::Refute(Aim::Tree, 2), 30),
    (Way::Refute(Aim::Tree, 4), 20),
    (Way::Refute(Aim::Witness, 2), 20),
    (Way::Thorough, 8),
    (Way::Refute(Aim::Tree, 20), 20),
    (Way::Refute(Aim::Witness, 4), 20),
];

/// Proves or refutes the pair.
pub(crate) fn decide(given: &Pair, native: &mut dyn Replay, shelf: Option<&dyn Shelf>) -> Finding {
    let (budget, library) = (
        Budget::new(given.options.work()),
        Library::new(given, shelf),
    );
    let (mut first, mut is_hopeless, mut exhausted) = (None, false, Vec::new());
    for &(way, parts) in WAYS {
        let is_for_proof = match way {
            Way::Thorough if is_hopeless => continue,
            Way::Refute(aim, _) if exhausted.contains(&aim) => continue,
            Way::Plain | Way::Thorough => true,
            Way::Refute(..) => false,
        };
        let declared = Both::new(given.reference.side, given.candidate.side);
        let sides = match with_addresses(declared, &given.options, is_for_proof) {
            Ok(sides) => sides,
            Err(_) if first.is_some() => continue,
            Err(error) => return Finding::bare(Verdict::Error(error)),
        };
        let (pair, turn) = (with_sides(given, &sides), Turn::whole(budget.share(parts)));
        let finding = match way {
            Way::Refute(aim, depth) => {
                match witness::search(&pair, given, &turn, (aim, depth), native) {
                    Ok(finding) => finding,
                    Err(may_go_deeper) => {
                        exhausted.extend((!may_go_deeper).then_some(aim));
                        continue;
                    }
                }
            }
            Way::Plain | Way::Thorough => {
                let (finding, lacks_a_callee) = prove(&pair, &library, way, &turn, native);
                is_hopeless = lacks_a_callee;
                finding
            }
        };
        if !matches!(finding.verdict, Verdict::Inconclusive(_)) {
            return finding;
        }
        first.get_or_insert(finding);
    }
    first.expect("the first way gives a finding")
}

fn with_sides<'p>(pair: &Pair<'p>, sides: &'p Both<Side>) -> Pair<'p> {
    let mut options = pair.options.clone();
    let is_apart = |name: &String| {
        (sides.candidate.parameters.iter()).any(|it| it.name == *name && it.reach.is_some())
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

/// Also says whether a callee that is not proven stood in the way.
fn prove(
    pair: &Pair,
    library: &Library,
    way: Way,
    turn: &Turn,
    native: &mut dyn Replay,
) -> (Finding, bool) {
    let (terms, policy) = (
        pair.options.terms(),
        library.policy(
            pair,
            pair.candidate
                .program
                .find_function(&pair.candidate.side.call.entry),
            way == Way::Thorough,
        ),
    );
    let mut callee = None;
    let finding = Kernel::new(pair, &terms).attempt_shared(&policy, turn, |attempt| {
        let prover = Prover::new(attempt.context(), native);
        let verdict = match prove_calls(attempt, way == Way::Thorough) {
            Ok(theorem) => prover.conclude(attempt, &theorem, None),
            Err(verdict) => verdict,
        };
        callee = attempt.context().unproven_callee.take();
        prover.finding(attempt.goal().ok(), verdict)
    });
    let mut finding = finding.unwrap_or_else(|error| Finding::bare(Verdict::Error(error)));
    match (
        &mut finding.verdict,
        callee.as_ref().and_then(|it| library.failure(it)),
    ) {
        (Verdict::Equivalent(_), _) => {
            // A callee's proof does not say whether it has excused a panic.
            finding.needs_debug_assertions = pair.options.debug_assertions;
            finding.stated = keq_explain::describe(pair).map(Box::new);
            let proven = library.proven().into_iter();
            (finding.details)
                .extend(proven.map(|it| format!("`{it}` is proven for all arguments")));
        }
        (Verdict::Inconclusive(obstacle), Some(failure)) => {
            let why = match &failure.why {
                Some(Refusal::Inconclusive(it)) => format!(": {}", it.headline),
                _ => String::new(),
            };
            obstacle
                .help
                .push(format!("start with `{}`{why}", failure.culprit));
        }
        _ => {}
    }
    (
        reviewed(finding, &terms, &pair.options, turn.budget),
        callee.is_some(),
    )
}

fn prove_calls(attempt: &Attempt, is_thorough: bool) -> Searched<Theorem> {
    let simulate = |goal: &Goal| {
        if let Some(misfit) = goal.check_domains()? {
            return Err(keq_explain::misfit_verdict(attempt.context(), &misfit));
        }
        let theorem =
            attempt.simulate(goal, |simulation| graph::complete(simulation, is_thorough))?;
        theorem.ok_or_else(keq_explain::rejected)
    };
    let whole = attempt.goal()?;
    let theorem = whole.cover_calls(simulate(whole)?, |_, goal| simulate(&goal?).map(Some))?;
    theorem.ok_or_else(keq_explain::rejected)
}
