//! Testing a verdict: both sides are run natively on generated inputs, as a fuzzer would.
//!
//! No rewriting, exploring or solving has a part in the outcome of a run, so a difference that it
//! shows stands against any proof.

use keq_budget::Budget;
use keq_claim::{Context, Pair};
use keq_explain::witness::{NativeTrial, native_trial};
use keq_explain::{Finding, Note, Replay, Verdict};
use keq_solver::{Answer, Effort, Session};

use crate::testing::plan::constant_case;
use crate::testing::recipe;
use crate::testing::recipe::Recipe;
use crate::testing::words::Constants;

/// For lengths, and for numbers that may be counts.
const SIZES: [u64; 16] = [3, 1, 0, 2, 4, 5, 8, 7, 9, 16, 17, 32, 33, 64, 65, 300];
/// So many recipes are made for each input that is wanted, since preconditions turn some down.
const ATTEMPTS: usize = 3;

/// How many inputs were judged, and how many could not be.
#[derive(Default)]
struct Tally {
    agreed: u32,
    unjudged: u32,
}

impl Tally {
    fn text(&self) -> String {
        let agreed = match self.agreed {
            0 => "the cross-check could run no input".to_owned(),
            1 => "the sides agreed when run on 1 input".to_owned(),
            count => format!("the sides agreed when run on {count} inputs"),
        };
        match self.unjudged {
            0 => agreed,
            count => format!(
                "{agreed}; it passed over {count} on which a run is undefined, takes long, or needs a value that is not known"
            ),
        }
    }
}

/// Tests a verdict that has no counterexample on as many inputs as the options ask for.
pub fn cross_check(finding: &mut Finding, pair: &Pair, native: &mut dyn Replay) {
    let was_proven = match finding.verdict {
        _ if pair.options.cross_checks == 0 => return,
        Verdict::Equivalent(_) => true,
        Verdict::Inconclusive(_) => false,
        Verdict::NotEquivalent(_) | Verdict::Error(_) => return,
    };
    let (terms, turn) = (
        Session::default(),
        keq_claim::Turn::whole(Budget::new(pair.options.work())),
    );
    let tested = keq_claim::Setup::inlined(pair, &terms, &turn)
        .run(|context| test_natively(context, native));
    let text = match tested.unwrap_or(Ok(Tally::default())) {
        Ok(tally) => tally.text(),
        Err(verdict) => {
            finding.verdict = *verdict;
            if was_proven && let Verdict::NotEquivalent(counterexample) = &mut finding.verdict {
                let help = "the prover took the pair for equivalent: this is a bug in keq; please report it with both functions";
                counterexample.help.push(help.to_owned());
            }
            "only the cross-check found this difference".to_owned()
        }
    };
    finding.notes.push(Note { text, span: None });
}

/// On how many inputs the sides agreed, or the first on which they did not.
fn test_natively(context: &Context, native: &mut dyn Replay) -> Result<Tally, Box<Verdict>> {
    let mut tally = Tally::default();
    let Ok((whole_case, whole)) = context.whole_case() else {
        return Ok(tally);
    };
    let wanted = context.options.cross_checks;
    let (mut random, mut tried) = (fastrand::Rng::with_seed(0), Vec::new());
    for &size in SIZES.iter().cycle().take(wanted as usize * ATTEMPTS) {
        if tally.agreed == wanted || context.world.is_spent() {
            break;
        }
        // Each run reads more of the programs, and so of their constants.
        let constants = Constants::of(&context.world);
        let recipe = match tried.len() % 3 {
            2 => Recipe::phrases(&constants, &mut random),
            _ => Recipe::random(&recipe::numbers(&constants.numbers), &mut random),
        };
        let case = constant_case(context, &whole_case, &whole, size, &recipe);
        let Some(case) = case.filter(|case| !tried.contains(case)) else {
            continue;
        };
        if let Ok(harness) = context.harness(&case)
            && let Answer::Satisfiable(model) =
                context.world.solve(&[harness.certain], Effort::Brief)
        {
            match native_trial(context, &harness, model, native) {
                NativeTrial::Differ(verdict) => return Err(verdict),
                NativeTrial::Agree => tally.agreed += 1,
                NativeTrial::Unjudged => tally.unjudged += 1,
            }
        }
        tried.push(case);
    }
    Ok(tally)
}
