//! Breaks the proven pairs in `examples/` and `tests/pairs/` with small edits.
//!
//! Native runs are the judge. A refutation has been replayed, and every other verdict is tested by
//! `--cross-check`, which runs both sides on generated inputs. The cache holds the proofs of the
//! unedited pairs, and a verdict that it gives is held against a run without it.
//!
//! A seed stands for a round, in which a package is compiled once with many edits.

pub(crate) mod edits;
pub(crate) mod package;
mod sites;
pub(crate) mod source;

use serde_json::Value;

use self::package::{Mutant, Package};
use crate::tool::{Tool, admits_bug, mentions, repository, text};
use crate::{Outcome, Plan, Result, Tally};

/// How the tool says that a native run cannot be given an input; `docs/replay.md` lists those.
const KNOWN_LIMITS: [&str; 2] = ["a native run cannot reproduce", "is not linked with C's"];

/// The options of the campaign.
#[derive(Clone, Debug, clap::Args)]
#[group(skip)]
pub struct Mutants {
    /// A package to mutate, from the repository's root [default: all]
    #[arg(long = "package", value_name = "PATH")]
    pub packages: Vec<String>,
    /// How many inputs judge a mutant that is not refuted
    #[arg(long, default_value_t = 40)]
    pub inputs: u32,
    /// How to run the prover.
    #[command(flatten)]
    pub tool: Tool,
}

/// Runs whole rounds, until there are enough mutants or no more.
pub fn run(plan: &Plan, options: &Mutants) -> Result<Tally> {
    let named = (options.packages.iter()).map(|path| format!(" --package {path}"));
    let mut tally = Tally::new(&format!("mutants{}", String::from_iter(named)), plan);
    let mut packages = Vec::new();
    for path in package_paths(options)? {
        packages.push(Package::new(plan, options, &path)?);
    }
    for seed in plan.seed.. {
        packages.retain(|package| package.has_edits_from(seed));
        if packages.is_empty() || tally.judged() >= plan.count {
            break;
        }
        for package in &packages {
            let round = package.round(seed)?;
            for mutant in round.mutants {
                let (title, report) = (&mutant.title, format!("{:#}", mutant.pair));
                let outcome = match judge(&mutant) {
                    Outcome::Disagrees(how) => Outcome::Disagrees(format!("{title}: {how}")),
                    _ if mutant.uncached.is_some() => {
                        tally.note(seed, "a verdict from the cache holds without it".into());
                        continue;
                    }
                    outcome => outcome,
                };
                if let Outcome::Missed(why) | Outcome::Unsupported(why) = &outcome {
                    eprintln!("seed {seed}: {title}: {why}");
                }
                let files = [("edits.txt", &*round.edits), ("report.json", &report)];
                tally.record(seed, outcome, &files)?;
            }
        }
    }
    Ok(tally)
}

fn package_paths(options: &Mutants) -> Result<Vec<String>> {
    let mut paths = options.packages.clone();
    if paths.is_empty() {
        for parent in ["examples", "tests/pairs"] {
            for folder in repository().join(parent).read_dir()? {
                let folder = folder?;
                if folder.path().join("Cargo.toml").exists() {
                    paths.push(format!("{parent}/{}", folder.file_name().display()));
                }
            }
        }
        paths.sort();
    }
    Ok(paths)
}

/// Whether the sides differ, and the prover left it to the native runs to find that.
fn is_missed(pair: &Value) -> bool {
    mentions(pair, "notes", "only the cross-check found this")
}

fn judge(Mutant { pair, uncached, .. }: &Mutant) -> Outcome {
    let (verdict, reason) = (text(&pair["verdict"]), text(&pair["reason"]));
    if let Some(fresh) = uncached.as_ref().map(|it| text(&it["verdict"]))
        && ![verdict, "inconclusive"].contains(&fresh)
    {
        return Outcome::Disagrees(format!(
            "it is `{verdict}` from the cache, and `{fresh}` without"
        ));
    }
    let failed_to_run = text(&pair["message"]).contains("could not be run")
        || mentions(pair, "help", "could not be run");
    let is_excused = KNOWN_LIMITS.iter().any(|it| mentions(pair, "help", it));
    let was_tested = mentions(pair, "notes", "the sides agreed when run");
    let untested = if was_tested { "" } else { ", and not run" };
    match verdict {
        _ if admits_bug(pair) => Outcome::Disagrees(text(&pair["message"]).to_owned()),
        _ if failed_to_run && !is_excused => {
            Outcome::Disagrees("the counterexample could not be replayed".into())
        }
        "not-equivalent" if is_missed(pair) => Outcome::Missed(format!("`{reason}`")),
        "not-equivalent" if pair["counterexample"]["replayed"] == true => {
            Outcome::Refuted("replayed natively".into())
        }
        "not-equivalent" if failed_to_run => {
            Outcome::Refuted("beyond native runs, and interpreted".into())
        }
        "not-equivalent" => Outcome::Refuted(format!("`{reason}`, and interpreted")),
        "equivalent" => Outcome::Agrees(format!("still equivalent{untested}")),
        "inconclusive" => Outcome::Unsupported(format!("left at `{reason}`{untested}")),
        _ => Outcome::Skipped("the pair can no longer be set up".into()),
    }
}
