//! A look inside a proof, for benchmarks and bug reports: `--emit`, `--without`, and the second
//! opinions of `--cross-check` and `--solver`.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::{Args, ValueEnum};
use keq_claim::{Pair, Technique};
use keq_explain::{Finding, Note};
use keq_solver::ExternalSolver;
use serde::{Deserialize, Serialize};

use crate::outcome::Claim;

/// Well below what any file system allows in one name.
const LONGEST_NAME: usize = 160;

#[derive(Args)]
#[command(next_help_heading = "Looking inside")]
pub struct Inspection {
    /// What to give beside each verdict; the pairs are proven afresh
    #[arg(long, global = true, value_name = "WHAT", value_delimiter = ',')]
    emit: Vec<Extra>,
    /// Techniques to do without; a verdict stays the same or becomes inconclusive
    #[arg(long, global = true, value_name = "TECHNIQUE", value_delimiter = ',')]
    without: Vec<Switch>,
    /// Also run each pair that is not refuted natively, on up to N generated inputs
    #[arg(
        long,
        global = true,
        value_name = "N",
        default_value_t,
        hide_default_value = true
    )]
    pub cross_check: u32,
    /// An SMT-LIB solver that reviews each proof, and is asked what ours leaves open
    #[arg(long, global = true, value_name = "PATH")]
    #[arg(value_parser = PathBufValueParser::new().try_map(|it| ExternalSolver::open(&it)))]
    pub solver: Option<ExternalSolver>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Extra {
    /// The pair as one plain SMT-LIB query, under target/keq/smt2/
    Smt2,
    /// The time of each phase, and the peak memory
    Timings,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Switch {
    /// Rewriting terms as they are built
    NormalForms,
    /// Merging inner terms that are proved equal
    Sweeping,
}

impl Inspection {
    /// For [`keq_claim::Options::without`].
    pub fn without(&self) -> Vec<Technique> {
        let all = [
            (Switch::NormalForms, Technique::NormalForms),
            (Switch::Sweeping, Technique::Sweeping),
        ];
        let off = all.iter().filter(|(it, _)| self.without.contains(it));
        off.map(|&(_, technique)| technique).collect()
    }

    /// Gives the extras of each claim in turn. No two get the same file.
    pub fn extras(&self, directory: &Path) -> impl FnMut(&Claim) -> Extras {
        let mut taken = HashSet::new();
        move |claim| Extras {
            miter: (self.emit.contains(&Extra::Smt2))
                .then(|| directory.join("smt2").join(file_name(claim, &mut taken))),
            timings: self.emit.contains(&Extra::Timings),
        }
    }
}

/// `package/module.function.smt2`, numbered if that is `taken`, in upper or lower case.
fn file_name(claim: &Claim, taken: &mut HashSet<String>) -> String {
    let safe = |name: &str| {
        let words = name.split(|it: char| !it.is_ascii_alphanumeric() && !"_-".contains(it));
        let mut safe = Vec::from_iter(words.filter(|word| !word.is_empty())).join(".");
        safe.truncate(LONGEST_NAME);
        if safe.is_empty() { "_".into() } else { safe }
    };
    let stem = format!("{}/{}", safe(&claim.package), safe(&claim.name));
    let (mut name, mut number) = (format!("{stem}.smt2"), 1);
    while !taken.insert(name.to_lowercase()) {
        number += 1;
        name = format!("{stem}-{number}.smt2");
    }
    name
}

/// What a worker is to give beside one verdict.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extras {
    miter: Option<PathBuf>,
    timings: bool,
}

impl Extras {
    /// Writes the miter if it is wanted, and says what came of that.
    pub fn write_miter(&self, pair: &Pair) -> Option<Note> {
        let path = self.miter.as_ref()?;
        let shown = path.display();
        let text = match keq_search::miter(pair) {
            Ok(script) => match keq_cache::write_atomically(path, script.as_bytes()) {
                Ok(()) => format!("the SMT-LIB miter is in {shown}"),
                Err(error) => format!("the SMT-LIB miter cannot be written to {shown}: {error}"),
            },
            Err(why) => {
                // One from an earlier run would speak of other code. Mostly there is none.
                let _ = fs::remove_file(path);
                format!("there is no SMT-LIB miter: {why}")
            }
        };
        Some(Note { text, span: None })
    }

    /// What the finding cost, if that is wanted.
    pub fn timings(&self, finding: &Finding, replaying: Duration) -> Option<Note> {
        self.timings.then(|| {
            // The checker reads no clock, so its time is divided as its work was.
            let share = finding.solving.0 as f64 / finding.work.0.max(1) as f64;
            let solving = finding.elapsed.mul_f64(share);
            let phases = [
                ("explore", finding.elapsed.saturating_sub(solving)),
                ("solve", solving),
                ("replay", replaying),
            ];
            let phase = |(name, time): (_, Duration)| format!("{name} {:.6} s", time.as_secs_f64());
            let mut figures = Vec::from(phases.map(phase));
            figures.extend(peak_mebibytes().map(|peak| format!("memory {peak} MiB")));
            Note {
                text: format!("timings: {}", figures.join(", ")),
                span: None,
            }
        })
    }
}

/// The most memory that this worker has occupied so far.
fn peak_mebibytes() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|it| it.strip_prefix("VmHWM:"))?;
    let kibibytes: u64 = line.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes.div_ceil(1024))
}
