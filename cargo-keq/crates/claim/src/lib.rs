//! What it means for two functions to agree: how their signatures bind, which inputs they get, and
//! when two outcomes are the same. It knows no language, and a proof trusts all of it.
//!
//! This crate is internal to `cargo keq`: its interface may change in any release.
//!
//! What is not known of the inputs is taken to allow more of them, never fewer. Where agreement
//! cannot be judged, that is a question of its own, which a proof must rule out.

#![deny(clippy::disallowed_methods, clippy::disallowed_types)]
#![expect(
    missing_docs,
    reason = "the engine's other crates use these parts, whose names often say all"
)]

pub mod abi;
mod arrangements;
mod asking;
pub mod assumptions;
pub mod bind;
mod both;
pub mod callback;
pub mod compare;
mod conjecture;
pub mod contained;
mod context;
mod domain;
pub mod extent;
pub mod inputs;
pub mod invariant;
pub mod journal;
pub mod lemma;
pub mod name;
pub mod nodes;
mod obligation;
pub mod outputs;
mod pair;
pub mod pairing;
pub mod place;
mod reason;
mod refusal;
mod row;
pub mod run;
mod setup;
pub mod shared;
pub mod stub;
pub mod table;
mod trial;
mod undefined;
mod unwinding;
pub mod view;

pub use asking::Duty;
pub use both::Both;
pub use context::{Audit, Context, Purpose};
pub use obligation::{
    Decider, Detail, Failure, Obligation, ObligationKind, ObligationOutcome, Sequent,
};
pub use pair::{Options, Pair, Role, Subject, Technique};
pub use reason::Reason;
pub use refusal::{Cause, Checked, Obstacle, Refusal, SetupError, obstacle};
pub use setup::{Setup, Turn};
pub use trial::Trial;
