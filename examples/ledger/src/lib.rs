//! `c/ledger.c` in safe Rust. `cargo keq` proves each function against the one that it replaces,
//! for inputs of any length.

#![forbid(unsafe_code)]

pub mod account;
pub mod date;
pub mod entry;
pub mod text;
