//! A view of LLVM's C API. All of the crate's `unsafe` is here.
//!
//! Every handle is borrowed from the [`Context`] that owns it, and nothing is freed before that
//! is. The C API does not check the class of what it is given, so a public method tests it, and a
//! method private to the crate says in its name or comment what it must be called on.

mod context;
mod ffi;
mod instruction;
mod metadata;
mod target;
mod types;
mod value;

pub(crate) use context::ModuleHandle;
pub use context::{Context, Module};
pub(crate) use instruction::{Block, Flags};
pub use instruction::{Opcode, Predicate};
pub(crate) use metadata::File;
pub use metadata::{Fields, Node};
pub(crate) use types::{Layout, Leaf, Shape, Type};
pub(crate) use value::Handle;
pub use value::{Linkage, Value, ValueKind};
