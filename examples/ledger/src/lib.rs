//! `c/ledger.c` in safe Rust. `cargo keq` proves each function against the one that it replaces.
//!
//! A function with a length in its `requires` is proven up to that length, and the others for any.

#![forbid(unsafe_code)]

pub mod account;
pub mod date;
pub mod entry;
pub mod text;
