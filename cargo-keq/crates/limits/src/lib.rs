//! Reads files, runs compilers and starts threads within the limits that `docs/limits.md` states.
//!
//! This crate is internal to `cargo keq`: its interface may change in any release.
//!
//! The message of each error goes after words such as "cannot read a.c: ".

mod files;
mod process;
mod stack;
mod usage;

pub use files::{check_source, read};
pub use process::{answer_within, output_within};
pub use stack::{deep_thread, with_deep_stack};
pub use usage::Usage;
