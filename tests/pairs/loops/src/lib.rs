//! Translations of C loops and recursion over input of any length.

pub mod callers;
pub mod checksums;
pub mod in_place;
pub mod numbers;
pub mod parsers;
pub mod search;
pub mod sums;
pub mod tree;
pub mod shapes;
