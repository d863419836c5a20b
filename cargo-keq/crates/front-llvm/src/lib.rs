//! Reads LLVM IR as a [`keq_ir::Program`], through a libLLVM that is loaded at run time.
//!
//! This crate is internal to `cargo keq`: its interface may change in any release.
//!
//! An [`LlvmProgram`] links modules by name and lowers a function when it is first asked for. What
//! depends on the source language comes from the caller: a [`Policy`] for the program, and a
//! [`Dialect`] for each module. Whatever cannot be lowered becomes a
//! [`Stop::Unsupported`](keq_ir::Stop::Unsupported) in its place. Unwinding is never followed, and
//! there is one thread.

mod api;
mod inspect;
mod libc;
mod library;
mod likeness;
mod lower;
mod namesake;
mod policy;
mod program;
mod prototype;

use std::path::PathBuf;

pub use api::{Context, Fields, Linkage, Module, Node, Opcode, Predicate, Value, ValueKind};
pub use inspect::Stride;
pub use libc::{ERRNO_ACCESSOR, libc_model, sets_errno};
pub use library::{find_library, library_in};
pub use likeness::first_unlike;
pub use policy::{Buffer, Callee, Dialect, Model, Policy, Source};
pub use program::LlvmProgram;
pub use prototype::{Passing, Place, Prototype, Slot};

/// Why LLVM IR cannot be read at all.
#[derive(Clone, Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each variant's message describes its fields")]
pub enum Error {
    /// The library is absent, or too old.
    #[error("cannot load {}: {cause}", path.display())]
    Library { path: PathBuf, cause: String },
    /// The module is damaged, newer than the library, or for a target that we do not model.
    #[error("cannot read the LLVM IR of {name}: {cause}")]
    Module { name: String, cause: String },
}
