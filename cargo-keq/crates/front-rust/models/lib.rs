//! Plain models of the standard library's tuned routines. `src/models.rs` says which stands for what.
//!
//! Each has the signature of its routine, and gives the same on every argument, a `str` that is not
//! UTF-8 included, or else refuses it. A loop takes one element in a round, by one index.

#![cfg_attr(test, feature(iter_advance_by, pattern, slice_internals))]

pub mod slices;
pub mod strings;

unsafe extern "C" {
    /// So many bytes, aligned for any number, which last until the caller returns.
    safe fn __keq_model_scratch(size: usize) -> *mut u8;
    /// Ends the path as unsupported.
    safe fn __keq_model_not_utf8() -> !;
}

#[cfg(test)]
mod tests;
