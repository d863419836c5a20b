//! Terms over bit-vectors and integers in normal form, their evaluator, and the solver.
//!
//! This crate is internal to `cargo keq`, and its interface may change in any release.
//!
//! ```
//! use keq_terms::{Answer, Effort, Reading, Solver, Terms};
//!
//! let terms = Terms::new();
//! let [x, y] = ["x", "y"].map(|name| terms.variable(name, 32, Reading::Unsigned));
//! assert_eq!(terms.sub(terms.add(x, y), x), y);
//!
//! let wraps = terms.less(terms.add(x, y), x);
//! let Answer::Satisfiable(model) = Solver::new(&terms).solve(&[wraps], Effort::Brief) else {
//!     panic!("a sum can wrap");
//! };
//! assert!(model.value(&terms, x) + model.value(&terms, y) > u32::MAX.into());
//! ```

#![deny(clippy::disallowed_methods, clippy::disallowed_types)]

mod background;
mod bits;
mod bounds;
mod circuit;
mod display;
mod facts;
mod formula;
mod model;
mod rules;
mod smt;
mod solver;
mod store;
mod terms;
#[cfg(test)]
mod tests;
mod unbounded;
mod walk;

pub use model::Model;
pub use solver::{
    Answer, Effort, ExternalSolver, Method, Review, Solver, Statistics, solver_version,
};
pub use store::{FunctionSymbol, Reading, Table, Term};
pub use terms::Terms;
