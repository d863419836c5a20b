//! The ways in which two sides can differ.

use serde::{Deserialize, Serialize};

/// How two sides differ. It serialises as the contract spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    /// One side accepts a value that the other cannot.
    Domain,
    /// The candidate is exported, and a caller of the reference cannot call it as it did.
    Abi,
    /// The results differ.
    Result,
    /// Argument memory or a global ends up different.
    Memory,
    /// A type's invariant no longer holds.
    Invariant,
    /// The calls to external functions differ.
    Calls,
    /// Only the candidate stops.
    Panic,
    /// Only the reference stops.
    Abort,
    /// The reference is undefined where the candidate returns.
    #[serde(rename = "c-undefined")]
    ReferenceUndefined,
    /// The candidate is undefined where the reference is not.
    #[serde(rename = "rust-undefined")]
    CandidateUndefined,
    /// Only one side ends.
    Termination,
}
