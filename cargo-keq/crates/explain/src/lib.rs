//! What people are told of a pair: counterexamples, traces, graphs, advice, and what a proof states.
//! No proof rests on any of it.
//!
//! This crate is internal to `cargo keq`: its interface may change in any release.

#![deny(clippy::disallowed_methods, clippy::disallowed_types)]

mod abi;
mod assumptions;
mod domain;
mod extent;
mod finding;
mod first_values;
mod graph;
mod lemmas;
mod narrowness;
mod obstacles;
mod replay;
mod statement;
mod trace;
pub mod witness;

pub use abi::abi_fault;
pub use assumptions::assumptions;
pub use domain::misfit_verdict;
pub use finding::{
    Counterexample, Difference, Finding, Graphs, Note, Pairing, PairingResult, PathLine, Proven,
    ProvenCallee, SideGraph, SideOutcome, Verdict,
};
pub use first_values::first_values;
pub use graph::graphs;
pub use lemmas::{closure, proven_callee};
pub use narrowness::proven;
pub use obstacles::{
    LoopEnd, Stall, in_arrangement, rejected, too_long_to_convert, unproven_loops, unsettled,
    vacuous,
};
pub use replay::Replay;
pub use statement::{Loss, Stated, Statement, Weakening, describe, digests};
pub use trace::{is_closed, obligations, trace};
