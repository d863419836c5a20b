//! Undefined C of each kind, and raw pointers that are null, overlap or are misaligned.

pub mod arithmetic;
pub mod extents;
pub mod hosts;
pub mod null;
pub mod overlap;
pub mod sharing;
