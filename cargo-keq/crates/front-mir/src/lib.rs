//! Reads Rust through its MIR.
//!
//! This crate is internal to `cargo keq`: its interface may change in any release.

mod build;

pub use build::{Build, Crate, EmitMir, FLAGS, ROOT_FLAGS};
use keq_ir::{Definition, FunctionId, Global, GlobalId, Program, Unsupported};

/// A crate and its dependencies, lowered as paths reach them.
pub struct MirProgram;

impl MirProgram {
    /// Indexes the root's MIR. `emit` is called for each dependency whose MIR is needed.
    pub fn open(_build: Build, _emit: EmitMir) -> Result<Self, Unsupported> {
        Err(Unsupported("MIR".into()))
    }
}

impl Program for MirProgram {
    fn find_function(&self, _: &str) -> Option<FunctionId> {
        None
    }
    fn find_global(&self, _: &str) -> Option<GlobalId> {
        None
    }
    fn function(&self, _: FunctionId) -> Result<Definition, Unsupported> {
        Err(Unsupported("MIR".into()))
    }
    fn global(&self, _: GlobalId) -> Result<std::rc::Rc<Global>, Unsupported> {
        Err(Unsupported("MIR".into()))
    }
}
