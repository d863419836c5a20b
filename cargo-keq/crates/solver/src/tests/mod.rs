mod floats;
mod ladder;
mod linear;
mod methods;
#[path = "../../../terms/src/tests/notation.rs"]
mod notation;
#[path = "../../../terms/src/tests/programs.rs"]
pub mod programs;
mod rules;
mod solving;
mod unbounded;
