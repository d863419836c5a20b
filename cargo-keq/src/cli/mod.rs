//! The command line.

mod cargo;
pub mod completions;

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use clap::{ArgAction, Args, Parser, Subcommand, ValueEnum};
use keq_claim::{Detail, Options};
use keq_front_rust::Request;

pub use self::cargo::{BuildFlags, CargoFlags};
use crate::prove::CacheFlags;

/// The subcommand with which we start ourselves as a worker.
pub const WORKER: &str = "keq-worker";

/// Cargo passes a subcommand's name as its first argument.
#[derive(Parser)]
#[command(name = "cargo", bin_name = "cargo")]
pub enum Invocation {
    /// Proves that Rust functions behave like the C that they replace
    #[command(version, after_help = STATUSES)]
    Keq(Box<Keq>),
    #[command(name = WORKER, hide = true)]
    Worker,
}

const STATUSES: &str = "\
Exit status:
  0  every pair is equivalent
  1  a pair is not equivalent, or fails the baseline
  2  a pair or the run could not be set up, or no pair was found
  3  a pair is inconclusive";

#[derive(Args)]
pub struct Keq {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// Prove only the pairs whose names contain a FILTER
    #[arg(value_name = "FILTER")]
    pub filters: Vec<String>,
    #[command(flatten)]
    pub proving: Proving,
    #[command(flatten)]
    pub output: Output,
    #[command(flatten)]
    pub failures: crate::migrate::Failures,
    #[command(flatten)]
    pub inspection: crate::inspection::Inspection,
    #[command(flatten)]
    pub gate: crate::gate::GateFlags,
    #[command(flatten)]
    pub cargo: CargoFlags,
}

#[derive(Subcommand)]
pub enum Command {
    /// List the pairs, without proving them
    List {
        /// List only the pairs whose names contain a FILTER
        #[arg(value_name = "FILTER")]
        filters: Vec<String>,
    },
    /// Prove every pair, then run `cargo build` if all are equivalent
    Build(BuildFlags),
    /// Join the JSON reports of a run's shards
    Merge(crate::gate::MergeFlags),
    /// Prove two functions in loose files equivalent: .c, .rs, .ll, .bc or .frml
    Compare(Box<crate::loose::Comparison>),
    /// Check one program's assertions, arithmetic and memory accesses
    Verify(Box<crate::loose::Verifying>),
    #[command(flatten)]
    Migrate(crate::migrate::Command),
    /// Show what is installed, what is missing, and how to get it
    Doctor,
}

#[derive(Args)]
#[command(next_help_heading = "Proving")]
pub struct Proving {
    /// Work for each pair, in seconds of a quiet machine, unless it has a `timeout` of its own [default: 60]
    #[arg(long, global = true, value_name = "SECS")]
    pub timeout: Option<NonZeroU32>,
    /// Memory limit for each pair
    #[arg(long, global = true, value_name = "MIB", default_value = "4096")]
    pub max_memory: NonZeroU32,
    /// How Rust is read
    #[arg(long, global = true, value_enum, default_value_t)]
    pub frontend: Frontend,
    /// Succeed when no pair is found
    #[arg(long, global = true)]
    pub allow_empty: bool,
    #[command(flatten)]
    pub cache: CacheFlags,
    /// How many pairs to prove, and crates to compile, at once [default: the number of CPUs]
    #[arg(short, long, global = true, value_name = "N")]
    #[arg(value_parser = jobs, allow_negative_numbers = true)]
    pub jobs: Option<NonZeroUsize>,
}

fn processors() -> NonZeroUsize {
    thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
}

/// As cargo reads it, a negative number leaves so many processors free.
fn jobs(text: &str) -> Result<NonZeroUsize, &'static str> {
    let count = match text.parse::<isize>() {
        Ok(free @ ..0) => processors().get().saturating_add_signed(free).max(1),
        Ok(count) => count.unsigned_abs(),
        Err(_) if text == "default" => processors().get(),
        Err(_) => 0,
    };
    NonZeroUsize::new(count).ok_or("it must be `default`, or a whole number other than 0")
}

impl Proving {
    /// How many things to do at once.
    pub fn jobs(&self) -> usize {
        self.jobs.unwrap_or_else(processors).get()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Frontend {
    /// As MIR, or as LLVM IR where MIR cannot be followed
    #[default]
    Auto,
    /// As MIR only
    Mir,
    /// As LLVM IR only
    Llvm,
    /// Both ways, each checking the other
    Both,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// The form of the results
    #[arg(long, global = true, value_enum, default_value_t)]
    pub format: Format,
    /// Also write a page with both sources and the path graphs, as DIR/index.html
    #[arg(long, global = true, value_name = "DIR")]
    pub html: Option<PathBuf>,
    /// Print both path graphs, and how their paths pair up
    #[arg(long, global = true)]
    pub graph: bool,
    /// Print each proof obligation and its outcome
    #[arg(long, global = true)]
    pub trace: bool,
    /// Say how each verdict was reached; twice, show cargo's commands too
    #[arg(short, long, global = true, action = ArgAction::Count)]
    pub verbose: u8,
    /// Print no progress, and nothing about the pairs that are equivalent
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    pub quiet: bool,
    /// When to use colours
    #[arg(long, global = true, value_enum, value_name = "WHEN")]
    #[arg(env = "CARGO_TERM_COLOR", hide_env = true, default_value_t)]
    pub color: clap::ColorChoice,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// A line for each pair, and a diagnostic for each failure
    #[default]
    Human,
    /// One JSON document
    Json,
    /// JUnit XML, with a test case for each pair
    Junit,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Annotations and a job summary for GitHub Actions
    Github,
    /// A summary to post on a pull request
    Markdown,
}

impl Keq {
    /// What the checker is told of a pair that has no options of its own.
    pub fn options(&self) -> Options {
        let (output, default) = (&self.output, Options::default());
        let seconds = |seconds: NonZeroU32| Duration::from_secs(seconds.get().into());
        Options {
            timeout: self.proving.timeout.map_or(default.timeout, seconds),
            graph: output.graph || output.html.is_some(),
            trace: output.trace.then_some(match output.verbose {
                0 => Detail::Brief,
                _ => Detail::Full,
            }),
            cross_checks: self.inspection.cross_check,
            without: self.inspection.without(),
            solver: self.inspection.solver.clone(),
            ..default
        }
    }

    /// What to ask of cargo.
    pub fn request(&self) -> Request {
        let cargo = &self.cargo;
        let release = cargo.release.then(|| "release".to_owned());
        let build_flags = match &self.command {
            Some(Command::Build(flags)) => flags.for_the_proof(),
            _ => Vec::new(),
        };
        Request {
            manifest_path: cargo.manifest_path.clone(),
            packages: cargo.packages.clone(),
            workspace: cargo.workspace,
            exclude: cargo.exclude.clone(),
            features: cargo.features.clone(),
            all_features: cargo.all_features,
            no_default_features: cargo.no_default_features,
            profile: release.or_else(|| cargo.profile.clone()),
            locked: cargo.locked,
            offline: cargo.offline,
            frozen: cargo.frozen,
            jobs: self.proving.jobs.map(NonZeroUsize::get),
            color: Some(self.output.color.to_string()),
            quiet: self.output.quiet,
            verbose: self.output.verbose,
            is_repeated: false,
            build_flags,
            timeout: self.proving.timeout.map(|seconds| seconds.get().into()),
        }
    }
}
