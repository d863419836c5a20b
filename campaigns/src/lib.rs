//! Seeded campaigns that hunt for wrong answers in `cargo keq`. `docs/campaigns.md` describes them.
//!
//! A campaign is a function from a [`Plan`] to a [`Tally`]. The binary runs it at length, and the
//! tests run it briefly. A case depends on its seed alone, so that it can be repeated by itself.

pub mod csmith;
mod differential;
pub mod fuzz;
pub mod generated;
pub mod mutants;
pub mod operators;
mod plan;
pub mod pointers;
pub mod rust;
pub mod sequences;
pub mod shapes;
mod tally;
mod tool;

pub use plan::Plan;
pub use tally::{Outcome, Tally};
pub use tool::Tool;

/// An error means that a campaign could not run. What it finds is in its [`Tally`].
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
