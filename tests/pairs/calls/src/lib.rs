//! Recursion, and callers that rest on proofs about their callees.

pub mod recursion;
pub mod tails;
pub mod towers;
pub mod traps;
