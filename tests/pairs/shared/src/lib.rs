//! Ports that keep C's structs and raw pointers, with no `len` and no bound.

pub mod blocks;
pub mod calls;
pub mod links;
pub mod traps;
