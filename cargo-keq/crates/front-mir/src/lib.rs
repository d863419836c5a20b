//! Reads Rust through its MIR. `docs/mir.md` says how.
//!
//! This crate is internal to `cargo keq`: its interface may change in any release.
//!
//! rustc resolves and inlines the standard library, and writes the MIR as text. The text gives no
//! layouts and names items loosely, so those come from the debug info of the same compilation.
//! Whatever cannot be read, or could be read in two ways, stops the path that reaches it as
//! unsupported.

mod build;
mod compilation;
mod debug;
mod definitions;
mod globals;
mod items;
mod layout;
mod lower;
mod names;
mod program;
mod runtime;
mod statics;
mod syntax;

use std::fmt::Display;

pub use build::{Build, Crate, Ensure, FLAGS, RESOLVE_FLAGS, ROOT_FLAGS, Requirement};
use keq_ir::Unsupported;
pub use lower::is_standard_file;
pub use program::MirProgram;
pub use runtime::{panics, runtime_stop};
pub use statics::only_shared_statics;

type Result<T> = std::result::Result<T, Unsupported>;

/// `what` is a noun phrase.
fn unsupported(what: impl Display) -> Unsupported {
    Unsupported(what.to_string().into())
}

fn refuse<T>(what: impl Display) -> Result<T> {
    Err(unsupported(what))
}
