//! What carries a port from its first pair to its last: setting up, finding pairs, measuring
//! progress, and turning failures into fixes.
//!
//! This crate is internal to `cargo keq`: its interface may change in any release.
//!
//! It decides no pair, and prints nothing but through its [`Host`].

pub mod coverage;
pub mod init;
mod inventory;
pub mod regressions;
pub mod suggest;
mod types;

use std::path::{Path, PathBuf};

use keq_explain::Finding;
use keq_front_rust::{CReference, Collection, Request, Route};
use keq_ir::Span;

pub use self::inventory::c_files;
pub use self::types::Fault;

/// The command that runs these.
pub trait Host {
    /// Which packages are meant.
    fn request(&self) -> Request;
    /// Their pairs.
    fn collect(&self) -> Result<Collection, keq_front_rust::Error>;
    /// How many compilers may run at once.
    fn jobs(&self) -> usize;
    /// How a pair's C is compiled.
    fn c_request(&self, reference: &CReference) -> keq_front_c::Request;
    /// Says what was done.
    fn progress(&self, verb: &str, text: &str);
    /// Says what went wrong although the run goes on.
    fn warning(&self, text: &str);
    /// Says why a C file is left out.
    fn error(&self, error: &keq_front_c::Error);
}

/// What became of a pair.
pub struct Decided<'a> {
    /// What the checker found.
    pub finding: &'a Finding,
    /// As reports give it.
    pub verdict: keq_report::Verdict,
    /// Likewise.
    pub reason: Option<String>,
    /// How Rust was read, if it came to that.
    pub route: Option<Route>,
    /// The profiles in which the verdict was reached.
    pub profiles: &'a [String],
    /// Where the reference function is defined.
    pub reference: Option<&'a Span>,
}

/// Why one of these commands cannot go on.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each has its message")]
pub enum Error {
    #[error(transparent)]
    Rust(#[from] keq_front_rust::Error),
    #[error(transparent)]
    C(#[from] keq_front_c::Error),
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: String },
    #[error("no C functions found")]
    NoFunctions,
    #[error("`{0}` does not depend on `keq`, so the attributes would not compile")]
    NoDependency(String),
    #[error("cannot tell where the `keq` package is: {0}")]
    NoOrigin(String),
    #[error("`--port` is for one package, and several are selected")]
    WhosePort,
    #[error("the package has no `.c` file for `--port`")]
    NoPortFiles,
}

impl Error {
    /// What to try.
    pub fn help(&self) -> Option<String> {
        let help = match self {
            Self::Rust(_) | Self::Unreadable { .. } => return None,
            Self::C(error) => return error.help(keq_ir::Spelling::Attribute),
            Self::NoFunctions => "name the C files, or the folders that hold them",
            Self::NoDependency(_) => "run `cargo keq init` first",
            Self::WhosePort => "name it with `-p`",
            Self::NoPortFiles => {
                "name the C with `--c-files`, and its dependency with `--c-package`"
            }
            Self::NoOrigin(_) => "name a checkout of cargo-keq with `--path`, or give `--git URL`",
        };
        Some(help.to_owned())
    }

    fn unreadable<Cause: ToString>(path: &Path) -> impl FnOnce(Cause) -> Self {
        move |cause| Self::Unreadable {
            path: path.to_owned(),
            cause: cause.to_string(),
        }
    }
}

/// Without symbolic links, if it exists.
fn real(path: impl AsRef<Path>) -> PathBuf {
    let path = path.as_ref();
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// The way from the folder `start` to `path`.
fn relative(path: &Path, start: &Path) -> String {
    let way = pathdiff::diff_paths(real(path), real(start));
    way.as_deref().unwrap_or(path).to_string_lossy().into()
}

/// `path` as reports give it: from `root` if it is under that.
fn shown(path: impl AsRef<Path>, root: &Path) -> String {
    let path = real(path);
    let under = path.strip_prefix(real(root));
    under.unwrap_or(&path).to_string_lossy().into()
}
