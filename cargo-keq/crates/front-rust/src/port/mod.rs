//! Ports: crates whose functions a manifest pairs with C by their names.

mod copy;
mod items;
mod manifest;
mod matching;
mod vet;
mod wishes;

use std::path::{Path, PathBuf};

use keq_ir::Span;
use serde::{Deserialize, Serialize};

pub(crate) use self::copy::Annotated;
pub(crate) use self::manifest::{Table, mistake};
pub(crate) use self::matching::Ports;
pub(crate) use self::vet::vet;
use crate::CReference;

/// What a C file defines, itself or in the project's files that it includes.
pub struct Definitions {
    /// Each function's name and place, with the real path.
    pub functions: Vec<(String, Span)>,
    /// Whether those use the type that C writes so.
    pub uses_type: Box<dyn Fn(&str) -> bool>,
}

/// Reads the C of a port.
pub trait CReader {
    /// What each of `files` defines, compiled as `c` says. Compilers write under `directory`, which
    /// is `target/keq`, and the Rust toolchain in `sysroot` has a libLLVM.
    fn definitions(
        &self,
        c: &CReference,
        files: &[PathBuf],
        directory: &Path,
        sysroot: &Path,
    ) -> Result<Vec<Definitions>, String>;
}

/// One `[[package.metadata.keq.port]]`, in the first profile.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Port {
    /// How its C is compiled. It has no function, and all of `c_files` are among its sources.
    pub c: CReference,
    /// The C functions that have no pair by design.
    pub replaced: Vec<Replaced>,
}

/// A C function that a port does without.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Replaced {
    /// Its name.
    pub function: String,
    /// The real path of the file that defines it.
    pub file: PathBuf,
    /// What the manifest says has taken its place.
    pub by: String,
}
