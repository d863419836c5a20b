//! Builds a Rust package, collects its pairs, and opens their code as a [`keq_ir::Program`].
//!
//! This crate is internal to `cargo keq`: its interface may change in any release.
//!
//! Cargo runs once for each profile: a plain `cargo check` into `target/keq/`, during which this
//! executable stands in front of rustc and only records each command.
//! Everything else reruns those commands with
//! other flags, when it is first needed, for a crate with pairs and the crates that it links.
//! So no flag of ours, and no `RUSTC_BOOTSTRAP`, can reach a build script or a macro's build.

mod build;
mod cargo;
mod collect;
mod compile;
mod error;
mod files;
mod graph;
mod hooks;
mod invocation;
mod krate;
mod llvm;
mod local_crates;
mod loose;
mod migrate;
mod mir;
mod models;
mod native;
mod packages;
mod pair;
mod paired;
mod port;
mod profiles;
mod reach;
mod record;
mod represented;
mod request;
mod scripts;
mod settings;
mod sides;
mod survey;
mod tables;
mod types;
mod workspace;
mod wrapper;

pub use build::{Build, Route};
pub use collect::{Collection, Member, collect};
pub use error::Error;
pub use krate::Crate;
pub use llvm::toolchain_library;
pub use loose::{LooseFile, LooseFunction, Profile, rustc, sysroot};
pub use migrate::functions::Function;
pub use migrate::invariants::Invariants;
pub use migrate::lengths::Lengths;
pub use migrate::proposal::Proposal;
pub use migrate::regression::{Emitted, Regression};
pub use migrate::represents::TypeAttributes;
pub use migrate::source::{Position, Slot, Source, line_ending, overwrite};
pub use native::Checks;
pub use pair::{CReference, Options, Pair, Reference};
pub use paired::{Paired, read_neighbours};
pub use port::{CReader, Definitions, Port, Replaced};
pub use profiles::{DEV, RELEASE, Twin};
pub use reach::{Outlines, Switches};
pub use represented::RepresentedType;
pub use request::Request;
pub use scripts::Script;
pub use sides::Sides;
pub use workspace::{Selected, Workspace};
pub use wrapper::serve_as_rustc_wrapper;
