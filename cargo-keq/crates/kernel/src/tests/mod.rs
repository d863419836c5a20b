//! Each rule, handed right and wrong steps.

mod fixture;
mod goals;
mod induction;
mod lemmas;
mod proofs;
