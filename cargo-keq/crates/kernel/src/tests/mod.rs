//! Each rule, handed right and wrong steps.

mod externals;
mod fixture;
mod goals;
mod induction;
mod lemmas;
mod proofs;
mod script;
mod structures;
