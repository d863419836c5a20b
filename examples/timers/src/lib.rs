//! `c/timers.c` in safe Rust: timers in a slab, with handles that notice when theirs is gone.
//!
//! No function needs an adapter or a bound, and `Timers` is closed.

#![forbid(unsafe_code)]

mod handle;
mod slot;
mod table;

pub use handle::{Error, TimerId};
pub use slot::Timer;
pub use table::{Stats, Timers};
