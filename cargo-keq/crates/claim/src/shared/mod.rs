//! Pairs whose raw pointers lead into one memory that both sides start from alike.

mod coverage;
mod judge;
mod sides;
mod variables;

pub use self::judge::{Judge, Meeting};
pub use self::sides::{has_bare_pointer, has_inner_pointer, with_addresses};
pub use self::variables::Variables;
