//! `c/timers.c` in safe Rust: timers in a slab, with handles that notice when theirs is gone.
//!
//! No function needs an adapter or a bound. Four are `inconclusive` in the time that the manifest
//! gives: `after` and `every`, which may grow the slab, and the loops of `next_due` and `run`.

#![forbid(unsafe_code)]

mod handle;
mod slot;
mod table;

pub use handle::{Error, TimerId};
pub use slot::Timer;
pub use table::{Stats, Timers};
