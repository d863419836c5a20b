//! What the commands that help with a port need to know of Rust, and the Rust that they write.

pub mod functions;
pub mod invariants;
pub mod lengths;
pub mod proposal;
pub mod regression;
pub mod represents;
mod results;
pub mod source;
