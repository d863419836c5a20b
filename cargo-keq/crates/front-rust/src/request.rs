//! What the user asks cargo to build.

use std::ffi::OsString;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// The command line's choices. Those without a comment are cargo's flags of the same name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[expect(missing_docs, reason = "cargo's manual describes its flags")]
pub struct Request {
    pub manifest_path: Option<PathBuf>,
    pub packages: Vec<String>,
    pub workspace: bool,
    pub exclude: Vec<String>,
    pub features: Vec<String>,
    pub all_features: bool,
    pub no_default_features: bool,
    /// `--release` is the profile `release`.
    pub profile: Option<String>,
    pub locked: bool,
    pub offline: bool,
    pub frozen: bool,
    pub jobs: Option<usize>,
    pub color: Option<String>,
    pub quiet: bool,
    pub verbose: u8,
    /// The same code was checked in another profile just now, so its warnings are not shown again.
    pub is_repeated: bool,
    /// Further flags of `cargo build` that decide which code it compiles, such as `--examples`.
    pub build_flags: Vec<String>,
    /// Seconds for each pair. It replaces the manifests' figure, but not an attribute's.
    pub timeout: Option<u64>,
}

impl Request {
    /// The flags that make `cargo build` or `cargo check` take the same code.
    pub fn cargo_arguments(&self) -> Vec<OsString> {
        let mut arguments = self.common_arguments();
        let switches = [
            ("--workspace", self.workspace),
            ("--all-features", self.all_features),
            ("--no-default-features", self.no_default_features),
        ];
        arguments.extend(switched_on(switches));
        let jobs = self.jobs.map(|jobs| jobs.to_string());
        let lists = [
            ("--package", self.packages.as_slice()),
            ("--exclude", &self.exclude),
            ("--features", &self.features),
            ("--profile", self.profile.as_slice()),
            ("--jobs", jobs.as_slice()),
        ];
        for (flag, values) in lists {
            arguments.extend(values.iter().map(|value| format!("{flag}={value}").into()));
        }
        arguments
    }

    /// The flags that every cargo command takes.
    pub(crate) fn common_arguments(&self) -> Vec<OsString> {
        let mut arguments = Vec::from_iter(switched_on([
            ("--locked", self.locked),
            ("--offline", self.offline),
            ("--frozen", self.frozen),
            ("--quiet", self.quiet),
            // One `-v` asks for more about the proofs, not about the build.
            ("--verbose", self.verbose > 1 && !self.quiet),
        ]));
        if let Some(path) = &self.manifest_path {
            arguments.extend(["--manifest-path".into(), path.into()]);
        }
        arguments.extend(self.color.iter().map(|c| format!("--color={c}").into()));
        arguments
    }
}

fn switched_on<const N: usize>(switches: [(&str, bool); N]) -> impl Iterator<Item = OsString> {
    let on = switches.into_iter().filter(|&(_, on)| on);
    on.map(|(flag, _)| flag.into())
}
