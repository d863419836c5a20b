//! Breaks the proven Rust functions of packages, and holds each verdict against sequences of calls.
//!
//! If a function and its mutant are both proven equivalent to one C function, no native run may
//! tell the two apart. That judge needs no binding, and so shares nothing with the prover.
//!
//! A seed stands for a round, in which each package is compiled with many mutants side by side.

mod items;
mod mutations;
mod package;
mod trials;

use self::package::Package;
use crate::tool::{Tool, Truth, admits_bug, text};
use crate::{Outcome, Plan, Result, Tally};

/// The options of the campaign.
#[derive(Clone, Debug, clap::Args)]
#[group(skip)]
pub struct Sequences {
    /// A library to mutate, from the repository's root or by an absolute path
    #[arg(long = "package", value_name = "PATH", default_values = PACKAGES)]
    pub packages: Vec<String>,
    /// How many edits of each package a round tries; many do not compile
    #[arg(long, default_value_t = 1000)]
    pub edits: usize,
    /// How to run the prover.
    #[command(flatten)]
    pub tool: Tool,
}

const PACKAGES: [&str; 4] = [
    "examples/timers",
    "tests/pairs/callbacks",
    "tests/pairs/owned",
    "tests/pairs/represents",
];

/// Runs whole rounds, until there are enough mutants or no more.
pub fn run(plan: &Plan, options: &Sequences) -> Result<Tally> {
    let named = String::from_iter((options.packages.iter()).map(|it| format!(" --package {it}")));
    let mut tally = Tally::new(&format!("sequences{named} --edits {}", options.edits), plan);
    let packages = (options.packages.iter()).map(|path| Package::new(plan, options, path));
    let mut packages = packages.collect::<Result<Vec<_>>>()?;
    for seed in plan.seed.. {
        packages.retain(|package| !package.edits(seed).is_empty());
        if packages.is_empty() || tally.judged() >= plan.count {
            break;
        }
        for package in &packages {
            for case in package.round(seed)? {
                let outcome = match judge(&case.pair, case.difference.as_ref()) {
                    Outcome::Disagrees(how) => Outcome::Disagrees(format!("{}: {how}", case.title)),
                    outcome => outcome,
                };
                if case.difference == Some(None) && matches!(outcome, Outcome::Refuted(_)) {
                    eprintln!(
                        "seed {seed}: {}: only the prover tells it apart",
                        case.title
                    );
                }
                let shown = case.difference.flatten().unwrap_or_default();
                let report = format!("{:#}", case.pair);
                let files = [
                    ("mutant.rs", &*case.source),
                    ("native.txt", &shown),
                    ("report.json", &report),
                ];
                tally.record(seed, outcome, &files)?;
            }
            eprintln!("seed {seed}: {} mutants so far", tally.judged());
        }
    }
    Ok(tally)
}

/// `native` is what told the mutant apart, if anything did; it is `None` if no trial could be made.
fn judge(pair: &serde_json::Value, native: Option<&Option<String>>) -> Outcome {
    let (truth, kind) = match native {
        Some(Some(_)) => (Truth::Differs, "told apart natively"),
        Some(None) => (Truth::MayDiffer, "alike natively"),
        None => (Truth::MayDiffer, "not run"),
    };
    match text(&pair["verdict"]) {
        "error" if !admits_bug(pair) => Outcome::Skipped("the pair can no longer be set up".into()),
        // Some counterexamples are never replayed.
        "not-equivalent" if !admits_bug(pair) => Outcome::Refuted(kind.into()),
        _ => truth.judge(pair, kind),
    }
}
