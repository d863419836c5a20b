//! Recursion and composition: finding lemmas about callees, which then stand in for their calls.
//!
//! A difference between abstract runs shows nothing. Then the calls are inlined, unless native runs
//! have confirmed it.

mod composer;
mod graph;
mod guess;
mod pair;
mod structure;
mod survey;
mod vectors;

pub(crate) use composer::Composer;
pub(crate) use graph::CallGraph;
