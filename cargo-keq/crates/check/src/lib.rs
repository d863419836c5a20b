//! Decides whether two functions are equivalent. It knows no language.
//!
//! This crate is internal to `cargo keq`: its interface may change in any release.
//!
//! # Why it is sound
//!
//! `equivalent` is made in one place, when the cases that cover the inputs are all proven and some
//! input exists. A case is proven when the solver has ruled out every way in which a pair of paths
//! could disagree, and every path that was not followed to its end. What is not known of the inputs
//! is taken to allow more of them, never fewer. `not-equivalent` needs an input on which both sides
//! were run and seen to differ.

#![deny(clippy::disallowed_methods, clippy::disallowed_types)]

mod abi;
mod arrangements;
mod assumptions;
mod attempt;
mod bind;
mod both;
mod cases;
mod compare;
mod context;
mod domain;
mod extent;
mod finding;
mod graph;
mod induction;
mod inputs;
mod lemma;
mod miter;
mod obligation;
mod pair;
mod pairing;
mod place;
mod review;
mod run;
mod search;
mod statement;
mod strategy;
mod table;
mod trace;
mod undefined;
mod unwinding;
mod verify;
mod witness;

pub use bind::binds;
pub use finding::{
    Cause, Counterexample, Difference, Finding, Graphs, Note, Obstacle, Pairing, PairingResult,
    PathLine, Proof, ProvenCallee, Reason, SetupError, SideGraph, SideOutcome, Verdict,
};
pub use miter::miter;
pub use obligation::{
    Decider, Detail, Failure, Obligation, ObligationKind, ObligationOutcome, Sequent,
};
pub use pair::{Options, Pair, Replay, Role, Subject, Technique};
pub use statement::{Loss, Stated, Statement, Weakening};
pub use verify::{Verification, verify};

/// Proves or refutes the pair. It recurses deeply on deep data, so give it a large stack.
pub fn check(pair: &Pair, replay: &mut dyn Replay) -> Finding {
    let (finding, work) = keq_budget::measure(|| decide(pair, replay));
    Finding { work, ..finding }
}

fn decide(pair: &Pair, replay: &mut dyn Replay) -> Finding {
    let sides = both::Both::new(pair.reference.side, pair.candidate.side);
    if let Some(fault) = abi::fault(sides, &pair.options) {
        return Finding::bare(Verdict::NotEquivalent(Box::new(fault)));
    }
    let mut finding = lemma::decide(pair, replay);
    if matches!(finding.verdict, Verdict::Equivalent(_)) {
        if let Err(error) = bind::check_order(sides, &pair.options) {
            return Finding::bare(Verdict::Error(error));
        }
        finding.stated = statement::describe(pair).map(Box::new);
    }
    finding
}

/// Whether `text` is a well-formed `hint`. The error says what is wrong with it.
pub fn check_hint(text: &str) -> Result<(), String> {
    induction::Hint::parse(text).map(drop)
}
