//! Why Rust code could not be built or read.

use std::io;
use std::path::{Path, PathBuf};

/// Why Rust code could not be built or read.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each variant's message describes its fields")]
pub enum Error {
    /// Cargo has already said why, on the standard error.
    #[error("cargo could not build the package")]
    Cargo,
    /// An option's expression does not compile. This is the compiler's own text.
    #[error("an option of `equivalent_to` does not compile\n{0}")]
    Attribute(String),
    #[error("cannot read `[{table}]` in {}: {problem}", manifest.display())]
    Settings {
        table: String,
        manifest: PathBuf,
        problem: String,
    },
    /// The packages or the target are not ones whose pairs can be proven.
    #[error("{0}")]
    Package(String),
    #[error("rustc could not {task} `{krate}`:\n{output}")]
    Compile {
        task: &'static str,
        krate: String,
        output: String,
    },
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: String },
    #[error("cannot {action} {}: {cause}", path.display())]
    Io {
        action: &'static str,
        path: PathBuf,
        cause: io::Error,
    },
    /// The pair cannot be set up.
    #[error("{0}")]
    Pair(String),
    /// The route cannot read this build.
    #[error("{0}")]
    Route(String),
}

impl Error {
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io {
            action,
            path: path.to_owned(),
            cause,
        }
    }

    pub(crate) fn unreadable(path: &Path, cause: impl ToString) -> Self {
        Self::Unreadable {
            path: path.to_owned(),
            cause: cause.to_string(),
        }
    }
}
