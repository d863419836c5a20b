//! The flags that mean what they mean to cargo.

use std::path::PathBuf;

use clap::Args;

/// The flags that decide what cargo compiles, and so what is proven.
#[derive(Args)]
#[command(next_help_heading = "As in cargo")]
pub struct CargoFlags {
    /// Package whose pairs to take
    #[arg(short, long = "package", global = true, value_name = "SPEC")]
    pub packages: Vec<String>,
    /// Take the pairs of all packages in the workspace
    #[arg(long, global = true)]
    pub workspace: bool,
    /// Leave a package out of `--workspace`
    #[arg(long, global = true, value_name = "SPEC")]
    pub exclude: Vec<String>,
    /// Features to activate, separated by commas or spaces
    #[arg(short = 'F', long, global = true)]
    pub features: Vec<String>,
    /// Activate all features
    #[arg(long, global = true)]
    pub all_features: bool,
    /// Do not activate the `default` feature
    #[arg(long, global = true)]
    pub no_default_features: bool,
    /// Take Rust as the release profile builds it
    #[arg(short, long, global = true, conflicts_with = "profile")]
    pub release: bool,
    /// Take Rust as this profile builds it
    #[arg(long, global = true, value_name = "NAME")]
    pub profile: Option<String>,
    /// Path to Cargo.toml
    #[arg(long, global = true, value_name = "PATH")]
    pub manifest_path: Option<PathBuf>,
    /// Fail if Cargo.lock would change
    #[arg(long, global = true)]
    pub locked: bool,
    /// Do not use the network
    #[arg(long, global = true)]
    pub offline: bool,
    /// Both `--locked` and `--offline`
    #[arg(long, global = true)]
    pub frozen: bool,
}

impl CargoFlags {
    /// Each that `--features` names.
    pub fn features(&self) -> impl Iterator<Item = &str> {
        let names = self.features.iter().flat_map(|list| list.split([',', ' ']));
        names.filter(|name| !name.is_empty())
    }
}

/// The further flags of `cargo build`: those that choose its targets, and its output.
#[derive(Args)]
#[command(next_help_heading = "As in cargo build")]
pub struct BuildFlags {
    /// Build the library
    #[arg(long)]
    lib: bool,
    /// Build this binary
    #[arg(long, value_name = "NAME")]
    bin: Vec<String>,
    /// Build all binaries
    #[arg(long)]
    bins: bool,
    /// Build this example
    #[arg(long, value_name = "NAME")]
    example: Vec<String>,
    /// Build all examples
    #[arg(long)]
    examples: bool,
    /// Build this test
    #[arg(long, value_name = "NAME")]
    test: Vec<String>,
    /// Build all tests
    #[arg(long)]
    tests: bool,
    /// Build this benchmark
    #[arg(long, value_name = "NAME")]
    bench: Vec<String>,
    /// Build all benchmarks
    #[arg(long)]
    benches: bool,
    /// Build all targets
    #[arg(long)]
    all_targets: bool,
    /// Build for this target, which must have this machine's processor and system
    #[arg(long, value_name = "TRIPLE")]
    target: Vec<String>,
    /// Ignore the packages' `rust-version`
    #[arg(long)]
    ignore_rust_version: bool,
    /// Go on after a crate fails to compile
    #[arg(long)]
    keep_going: bool,
    /// Report how long each crate took
    #[arg(long)]
    timings: bool,
    /// Where cargo puts what it builds
    #[arg(long, value_name = "DIRECTORY")]
    target_dir: Option<String>,
    /// The form of the compiler's messages
    #[arg(long, value_name = "FMT")]
    message_format: Vec<String>,
}

impl BuildFlags {
    /// Those that `cargo build` needs beside the ones that it shares with the proof.
    pub fn for_the_build_alone(&self) -> Vec<String> {
        let switches = [
            ("lib", self.lib),
            ("bins", self.bins),
            ("keep-going", self.keep_going),
            ("timings", self.timings),
        ];
        let lists = [
            ("bin", self.bin.as_slice()),
            ("target-dir", self.target_dir.as_slice()),
            ("message-format", &self.message_format),
        ];
        arguments(&switches, &lists)
    }

    /// Those that decide which code is compiled. Examples, tests and benchmarks do, since the
    /// libraries then have the features that dev-dependencies ask for.
    pub fn for_the_proof(&self) -> Vec<String> {
        let switches = [
            ("examples", self.examples),
            ("tests", self.tests),
            ("benches", self.benches),
            ("all-targets", self.all_targets),
            ("ignore-rust-version", self.ignore_rust_version),
        ];
        let lists = [
            ("example", self.example.as_slice()),
            ("test", &self.test),
            ("bench", &self.bench),
            ("target", &self.target),
        ];
        arguments(&switches, &lists)
    }
}

fn arguments(switches: &[(&str, bool)], lists: &[(&str, &[String])]) -> Vec<String> {
    let switches = switches.iter().filter(|(_, on)| *on);
    let mut arguments: Vec<_> = switches.map(|(name, _)| format!("--{name}")).collect();
    for (name, values) in lists {
        arguments.extend(values.iter().map(|value| format!("--{name}={value}")));
    }
    arguments
}
