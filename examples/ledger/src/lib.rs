//! `c/ledger.c` in safe Rust. `cargo keq` proves each function against the one that it replaces.
//!
//! Functions that loop over their input are proven up to the length in their `requires`.

#![forbid(unsafe_code)]

pub mod account;
pub mod date;
pub mod entry;
pub mod text;
