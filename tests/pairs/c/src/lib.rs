//! What is particular to reading C, each with a near miss.

pub mod language;
pub mod library;
