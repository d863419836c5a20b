//! What MIR leaves out, taken from the same compilation: layouts, and where functions are defined.

pub mod info;
pub mod layouts;
mod read;
pub mod sizes;
mod standard;
