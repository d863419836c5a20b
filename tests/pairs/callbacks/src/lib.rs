//! Function pointers and closures against C's callbacks.

pub mod arguments;
pub mod exported;
pub mod fields;
pub mod order;
