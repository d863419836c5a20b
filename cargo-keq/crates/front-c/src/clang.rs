//! Finding and running clang.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use keq_front_llvm::find_library;

use crate::Error;

/// The oldest major version whose output we read.
pub(crate) const OLDEST: u32 = 14;
/// The last versioned name that is looked for.
const NEWEST: u32 = 30;
/// How long one run may take.
pub(crate) const TIME_LIMIT: Duration = Duration::from_secs(300);

/// An installed clang.
#[derive(Clone, Debug)]
pub struct Clang {
    /// The program.
    pub path: PathBuf,
    /// Such as `14.0.6`.
    pub version: String,
    /// Such as 14.
    pub major: u32,
}

fn in_search_path(name: &Path) -> Option<PathBuf> {
    if name.components().count() > 1 {
        return std::path::absolute(name).ok();
    }
    std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|directory| directory.join(name))
        .find(|path| path.is_file())
        .and_then(|path| std::path::absolute(path).ok())
}

impl Clang {
    /// The one that `KEQ_CLANG` names; else `clang`; else the newest `clang-NN`.
    pub fn find() -> Result<Self, Error> {
        if let Some(name) = std::env::var_os("KEQ_CLANG").filter(|name| !name.is_empty()) {
            return Self::at(Path::new(&name));
        }
        let versioned = (OLDEST..=NEWEST)
            .rev()
            .map(|major| format!("clang-{major}"));
        let mut found = std::iter::once("clang".to_owned())
            .chain(versioned)
            .filter_map(|name| in_search_path(Path::new(&name)))
            .map(|path| Self::at(&path));
        let first = found.next().ok_or(Error::NoClang)?;
        first.or_else(|error| found.find(Result::is_ok).unwrap_or(Err(error)))
    }

    /// The one with this path, or this name in the search path.
    pub fn at(name: &Path) -> Result<Self, Error> {
        let failure = |cause: String| Error::BadClang {
            path: name.to_owned(),
            cause,
        };
        let path = in_search_path(name).ok_or_else(|| failure("it is not in PATH".to_owned()))?;
        let output = (Command::new(&path).arg("--version").stdin(Stdio::null()))
            .output()
            .map_err(|error| failure(error.to_string()))?;
        let banner = String::from_utf8_lossy(&output.stdout);
        let (version, major) = (banner.split_once("clang version "))
            .and_then(|(_, rest)| {
                let version = rest.split_whitespace().next()?;
                Some((version.to_owned(), version.split('.').next()?.parse().ok()?))
            })
            .ok_or_else(|| failure("`--version` does not name a version of clang".to_owned()))?;
        if major < OLDEST {
            return Err(Error::OldClang { major });
        }
        Ok(Self {
            path,
            version,
            major,
        })
    }

    /// The newest clang beside this one, which reads the most versions of LLVM IR.
    pub(crate) fn newest(&self) -> PathBuf {
        let mut newer = (self.major + 1..=NEWEST)
            .rev()
            .map(|major| self.path.with_file_name(format!("clang-{major}")));
        newer
            .find(|path| path.is_file())
            .unwrap_or(self.path.clone())
    }

    /// A libLLVM that reads this clang's output: the Rust toolchain's, unless that is older.
    pub(crate) fn library(&self, rust_sysroot: Option<&Path>) -> Result<PathBuf, Error> {
        let program = self.path.canonicalize().ok();
        let own_prefix = program.as_ref().and_then(|it| it.parent()?.parent());
        find_library(self.major, rust_sysroot.into_iter().chain(own_prefix))
            .ok_or(Error::NoLibrary { major: self.major })
    }

    /// A command that starts in `directory`.
    pub(crate) fn command(&self, directory: &Path) -> Command {
        let mut command = Command::new(&self.path);
        // clang takes the directory that it records from `PWD`, which keeps symbolic links.
        command.current_dir(directory).env("PWD", directory);
        command
    }
}
