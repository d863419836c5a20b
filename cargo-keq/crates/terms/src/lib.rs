//! Terms over bit-vectors and integers in normal form, and their evaluator.
//!
//! This crate is internal to `cargo keq`, and its interface may change in any release.
//!
//! ```
//! use keq_terms::{Reading, Terms};
//!
//! let terms = Terms::new();
//! let [x, y] = ["x", "y"].map(|name| terms.variable(name, 32, Reading::Unsigned));
//! assert_eq!(terms.sub(terms.add(x, y), x), y);
//! ```

#![deny(clippy::disallowed_methods, clippy::disallowed_types)]

// The tests' helpers name this crate as the solver's tests do.
#[cfg(test)]
extern crate self as keq_terms;

mod context;
mod display;
mod formula;
mod terms;
#[cfg(test)]
mod tests;
mod walk;

// The solver works on these directly. Other crates go through `Terms` and `Model`.
#[doc(hidden)]
pub mod background;
#[doc(hidden)]
pub mod bits;
#[doc(hidden)]
pub mod bounds;
#[doc(hidden)]
pub mod facts;
#[doc(hidden)]
pub mod model;
#[doc(hidden)]
pub mod rules;
#[doc(hidden)]
pub mod smt;
#[doc(hidden)]
pub mod store;
#[doc(hidden)]
pub mod unbounded;

pub use model::Model;
pub use store::{FunctionSymbol, Reading, Table, Term};
pub use terms::Terms;
