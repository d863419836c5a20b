//! The only maker of proofs. It chooses nothing: the search proposes each step, and a rule here
//! checks it and gives a [`Theorem`].
//!
//! This crate is internal to `cargo keq`: its interface may change in any release.
//!
//! # Why it is sound
//!
//! A [`Goal`] is a set of inputs of one pair, and a [`Theorem`] says that the sides agree on all of
//! them. Neither can be built or changed outside this crate, and a theorem counts only for the goal
//! that it is about. So a bounded result is a theorem about a narrower goal, and no use for the whole.
//!
//! | rule | gives a theorem once |
//! | --- | --- |
//! | [`Goal::run`] | the solver has ruled out each way for two paths to disagree, and each path that was cut off |
//! | [`Goal::split`] | the cases are shown to cover the goal, and each has a theorem |
//! | [`Goal::induct`] | each move of a proof about loops is checked |
//! | [`Attempt::simulate`] | the sides are shown to do the same steps on a shared memory |
//! | [`Goal::cover_calls`] | each way for pointers to be null, to overlap or to be lent has a theorem too |
//!
//! None of them gives one before [`Goal::check_domains`] has shown that each side takes the other's values.
//!
//! A theorem is relative to its context, in which lemmas may stand in for calls. Only an [`Attempt`]
//! has a context that this crate has set up, so only it turns a theorem into a [`Lemma`] or a [`Proof`].
//! A proof needs every hypothesis discharged, and an input on which the real reference is defined.
//!
//! What is not known of the inputs is taken to allow more of them, never fewer. Trusted besides are
//! `keq-claim`, which says what the inputs are and when two outcomes agree, the explorer and the solver.

#![deny(clippy::disallowed_methods, clippy::disallowed_types)]

mod agreement;
mod attempt;
mod calls;
mod composition;
mod goal;
mod induction;
mod lemma;
mod run;
mod simulation;
mod split;
#[cfg(test)]
mod tests;

pub use agreement::{Agreement, Callees, Counsel, Counsellor};
pub use attempt::{Attempt, Gap, Input, Kernel, Proof};
pub use goal::{Goal, Misfit, Theorem};
pub use induction::{Advisor, Failure, Move};
pub use lemma::Lemma;
pub use run::Run;
pub use simulation::{Arrival, Exposure, Node, Simulation};
pub use split::{Split, Splitting};
