//! Loops that are summarised, each with a near miss that only a long input shows.

pub mod adapters;
pub mod elements;
pub mod folds;
pub mod scans;
pub mod slab;
