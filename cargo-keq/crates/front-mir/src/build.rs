//! What rustc must be asked for, and the files that it then writes.

use std::ffi::OsString;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// For the crate with the pairs and for each of its dependencies. `docs/mir.md` gives the reasons.
///
/// They need `RUSTC_BOOTSTRAP=1` and no incremental compilation. Since they fix the optimisation
/// level, the profile's `debug-assertions` and `overflow-checks` must be passed explicitly.
pub const FLAGS: &[&str] = &[
    "-Copt-level=0",
    "-Cdebuginfo=2",
    "-Csymbol-mangling-version=v0",
    "-Ccollapse-macro-debuginfo=no",
    "-Zalways-encode-mir",
    "-Zcross-crate-inline-threshold=never",
    "-Zinline-mir",
    "-Zinline-mir-threshold=100000",
    "-Zinline-mir-hint-threshold=100000",
    "-Zinline-mir-forwarder-threshold=100000",
    "-Zmir-opt-level=0",
    "-Zmir-preserve-ub",
    "-Zmir-enable-passes=+GVN,+JumpThreading,-CheckAlignment,-CheckNull,-CheckEnums",
    "-Zub-checks=yes",
    "-Zmir-include-spans=on",
    "-Ztrim-diagnostic-paths=no",
    "-Zverbose-internals",
];

/// Further flags for the crate with the pairs, which is built with `--emit=mir,obj`.
pub const ROOT_FLAGS: &[&str] = &[
    "-Ccodegen-units=1",
    "-Clink-dead-code",
    "-Cno-prepopulate-passes",
    "-Csplit-debuginfo=off",
    "-Zshare-generics=no",
    "-Zprint-type-sizes",
];

/// With these, rustc prints which definition each path in a library stands for.
pub const RESOLVE_FLAGS: &[&str] = &[
    "--crate-name=keq_paths",
    "--crate-type=lib",
    "--edition=2021",
    "--cap-lints=allow",
    "-Zunpretty=hir-tree",
];

/// The output of one compilation.
///
/// Dependencies must have been built with `--emit=metadata` and no code, so that the root's object
/// holds every function that it can reach.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Build {
    /// The crate with the pairs.
    pub root: Crate,
    /// The root's object file, with its debug info.
    pub object: PathBuf,
    /// What rustc wrote to its standard output while it compiled the root.
    pub type_sizes: PathBuf,
    /// Every crate that the root depends on, however indirectly, but for the standard library.
    pub dependencies: Vec<Crate>,
}

/// One crate of a [`Build`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Crate {
    /// Its `--crate-name`.
    pub name: String,
    /// Where `--emit=mir` writes. A dependency's file is asked for before it is read.
    pub mir: PathBuf,
    /// Where rustc ran, at which relative source paths start.
    pub directory: PathBuf,
    /// Its `-C overflow-checks`.
    pub overflow_checks: bool,
    /// The crates that it depends on directly, as positions in [`Build::dependencies`].
    pub dependencies: Vec<usize>,
}

impl Crate {
    /// Flags for the compilation that writes [`Crate::mir`].
    ///
    /// That file leaves out the bytes of a constant that is just a string literal. They are in a
    /// dump, which these flags limit to the items with a capital in their name.
    pub fn dump_flags(&self) -> [OsString; 2] {
        let filters: Vec<String> = ('A'..='Z').map(|c| format!("built&{c}")).collect();
        let mut directory = OsString::from("-Zdump-mir-dir=");
        directory.push(self.dump_directory());
        [
            format!("-Zdump-mir={}", filters.join("|")).into(),
            directory,
        ]
    }

    /// Where [`Crate::dump_flags`] write. It must not hold files of an earlier compilation.
    pub fn dump_directory(&self) -> PathBuf {
        self.mir.with_extension("constants")
    }
}

/// What the front end needs to be true before it goes on.
pub enum Requirement<'a> {
    /// This dependency's [`Crate::mir`] exists.
    Mir(&'a Crate),
    /// No crate gives a declaration of this name a `#[link_name]`, which MIR does not show.
    NotRenamed(&'a str),
    /// No dependency exports a function under this name, which MIR does not show either.
    NotExported(&'a str),
    /// rustc has resolved a library that sees one dependency, by [`RESOLVE_FLAGS`].
    Resolved {
        /// The library has it under its own name.
        dependency: &'a Crate,
        /// The text of the library.
        source: &'a str,
    },
}

/// Makes sure of a [`Requirement`], or says why it cannot. For [`Requirement::Resolved`], it gives
/// what rustc has printed.
pub type Ensure = Box<dyn Fn(Requirement) -> Result<String, String>>;
