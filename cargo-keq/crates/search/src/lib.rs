//! Looks for a proof of a pair, or for a counterexample. It knows no language, and only advises:
//! a mistake here loses a verdict, since the kernel checks each step and a run each difference.
//!
//! This crate is internal to `cargo keq`: its interface may change in any release.

#![deny(clippy::disallowed_methods, clippy::disallowed_types)]

mod induction;
mod lemma;
mod lockstep;
mod miter;
mod prover;
mod review;
mod schedule;
mod stages;
mod testing;
mod verify;

use keq_claim::shared::{has_bare_pointer, has_inner_pointer};
use keq_claim::{Both, Pair};
use keq_explain::{Finding, Replay, Verdict};

pub use keq_kernel::Callees;
pub use lockstep::{Settled, Shelf, options_of_callees};
pub use miter::miter;
pub use testing::cross_check;
pub use verify::{Verification, verify};

/// Proves or refutes the pair. It recurses deeply on deep data, so give it a large stack.
pub fn check(pair: &Pair, replay: &mut dyn Replay) -> Finding {
    check_with(pair, replay, None)
}

/// The same, where what earlier pairs have found of the callees need not be found again.
pub fn check_with(pair: &Pair, replay: &mut dyn Replay, shelf: Option<&dyn Shelf>) -> Finding {
    let (finding, work) = keq_budget::measure(|| decide(pair, replay, shelf));
    Finding { work, ..finding }
}

fn decide(pair: &Pair, replay: &mut dyn Replay, shelf: Option<&dyn Shelf>) -> Finding {
    let sides = Both::new(pair.reference.side, pair.candidate.side);
    if let Some(fault) = keq_explain::abi_fault(sides, &pair.options) {
        return Finding::bare(Verdict::NotEquivalent(Box::new(fault)));
    } else if has_bare_pointer(sides.candidate) {
        return lockstep::decide(pair, replay, shelf);
    }
    let mut finding = stages::decide(pair, replay);
    match &finding.verdict {
        Verdict::Equivalent(_) => finding.stated = keq_explain::describe(pair).map(Box::new),
        // A raw pointer within a value matters only once it is touched.
        Verdict::Error(_) if has_inner_pointer(sides.candidate) => {
            let shared = lockstep::decide(pair, replay, shelf);
            if !matches!(shared.verdict, Verdict::Error(_)) {
                return shared;
            }
        }
        _ => {}
    }
    finding
}

/// Whether `text` is a well-formed `hint`. The error says what is wrong with it.
pub fn check_hint(text: &str) -> Result<(), String> {
    induction::Hint::parse(text).map(drop)
}
