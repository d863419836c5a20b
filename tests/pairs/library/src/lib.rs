//! Which code a name of the C library stands for.

pub mod math;
pub mod names;
pub mod text;
