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

use keq_claim::{Both, Pair};
use keq_explain::{Finding, Replay, Verdict};

pub use miter::miter;
pub use testing::cross_check;
pub use verify::{Verification, verify};

/// Proves or refutes the pair. It recurses deeply on deep data, so give it a large stack.
pub fn check(pair: &Pair, replay: &mut dyn Replay) -> Finding {
    let (finding, work) = keq_budget::measure(|| decide(pair, replay));
    Finding { work, ..finding }
}

fn decide(pair: &Pair, replay: &mut dyn Replay) -> Finding {
    let sides = Both::new(pair.reference.side, pair.candidate.side);
    if let Some(fault) = keq_explain::abi_fault(sides, &pair.options) {
        return Finding::bare(Verdict::NotEquivalent(Box::new(fault)));
    }
    if keq_claim::shared::has_bare_pointer(sides.candidate) {
        return lockstep::decide(pair, replay);
    }
    let mut finding = stages::decide(pair, replay);
    if matches!(finding.verdict, Verdict::Equivalent(_)) {
        finding.stated = keq_explain::describe(pair).map(Box::new);
    }
    finding
}

/// Whether `text` is a well-formed `hint`. The error says what is wrong with it.
pub fn check_hint(text: &str) -> Result<(), String> {
    induction::Hint::parse(text).map(drop)
}
