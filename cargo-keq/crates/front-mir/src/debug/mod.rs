//! What MIR leaves out, taken from the same compilation: layouts, and where functions are defined.

mod collect;
pub mod info;
pub mod layouts;
mod matching;
pub mod sizes;
mod standard;
