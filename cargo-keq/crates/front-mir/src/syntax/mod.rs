//! The text that `rustc --emit=mir -Zverbose-internals` writes.
//!
//! The format is not stable, so whatever is not recognised is kept as text, and is refused when a
//! path reaches it.

pub mod allocation;
pub mod body;
pub mod cursor;
pub mod index;
pub mod parse_body;
mod parse_statement;
pub mod parse_type;
pub mod ty;
