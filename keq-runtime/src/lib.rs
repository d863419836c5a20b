//! Pairs a Rust function with the C function, or other Rust function, that it replaces.
//! `cargo keq` then proves the two equivalent, or shows an input that tells them apart.
//!
//! ```
//! #[keq::equivalent_to("legacy.c", "sign")]
//! pub fn sign(x: i32) -> i32 {
//!     i32::from(x > 0) - i32::from(x < 0)
//! }
//! # assert_eq!(sign(-5), -1);
//! ```
//!
//! An ordinary build leaves the function as it is written, and needs neither clang nor Z3.

#![no_std]
#![forbid(unsafe_code)]

pub use keq_macros::{equivalent_to, represents};
