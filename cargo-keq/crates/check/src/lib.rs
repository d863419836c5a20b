//! Decides whether two functions are equivalent. It knows no language.
//!
//! This crate is internal to `cargo keq`: its interface may change in any release.

mod finding;
mod pair;

pub use finding::{
    Cause, Counterexample, Difference, Finding, Graphs, Note, Obstacle, Pairing, PairingResult,
    PathLine, Proof, Reason, SetupError, SideGraph, SideOutcome, Verdict,
};
pub use pair::{Options, Pair, Replay, Role, Subject};
