//! What a campaign found.

use std::collections::BTreeMap;
use std::{fmt, fs, io};

use crate::Plan;

/// How one case ended. Cases are counted by the text, except for a disagreement's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// We and the judge say the same, which is this.
    Agrees(String),
    /// The sides of a pair differ, and we showed it.
    Refuted(String),
    /// The sides of a pair differ, and we had no answer.
    Missed(String),
    /// The judge has no answer, for this reason, so the case does not count.
    Skipped(String),
    /// We have no answer, because of this.
    Unsupported(String),
    /// We and the judge differ, in this way.
    Disagrees(String),
}

/// The outcomes of one run of a campaign.
#[derive(Debug)]
pub struct Tally {
    /// The subcommand, with the flags that decide what a seed means.
    command: String,
    plan: Plan,
    agreed: Counts,
    refuted: Counts,
    missed: Counts,
    skipped: Counts,
    unsupported: Counts,
    noted: Counts,
    /// A line for each, which says where the case is kept.
    disagreements: Vec<String>,
}

/// For each text, how many cases had it and the seed of the first.
#[derive(Debug, Default)]
struct Counts(BTreeMap<String, (u64, u64)>);

impl Counts {
    fn add(&mut self, text: String, seed: u64) {
        self.0.entry(text).or_insert((0, seed)).0 += 1;
    }

    fn total(&self) -> u64 {
        self.0.values().map(|(count, _)| count).sum()
    }
}

impl Tally {
    /// An empty tally. `command` and a seed repeat a case: `csmith --no-safe-math`.
    pub fn new(command: &str, plan: &Plan) -> Self {
        Self {
            command: command.to_owned(),
            plan: plan.clone(),
            agreed: Counts::default(),
            refuted: Counts::default(),
            missed: Counts::default(),
            skipped: Counts::default(),
            unsupported: Counts::default(),
            noted: Counts::default(),
            disagreements: Vec::new(),
        }
    }

    /// Counts a case. If it is a disagreement, its `files` (names and texts) are kept.
    pub fn record(
        &mut self,
        seed: u64,
        outcome: Outcome,
        files: &[(&str, &str)],
    ) -> io::Result<()> {
        match outcome {
            Outcome::Agrees(text) => self.agreed.add(text, seed),
            Outcome::Refuted(text) => self.refuted.add(text, seed),
            Outcome::Missed(text) => self.missed.add(text, seed),
            Outcome::Skipped(text) => self.skipped.add(text, seed),
            Outcome::Unsupported(text) => self.unsupported.add(text, seed),
            Outcome::Disagrees(text) => self.keep(seed, &text, files)?,
        }
        Ok(())
    }

    /// Counts something about a case besides its outcome.
    pub fn note(&mut self, seed: u64, text: String) {
        self.noted.add(text, seed);
    }

    fn keep(&mut self, seed: u64, difference: &str, files: &[(&str, &str)]) -> io::Result<()> {
        let name = self.command.split(' ').next().unwrap_or_default();
        // One seed may give many cases.
        let number = self.disagreements.len() + 1;
        let directory = (self.plan).subdirectory(format!("failures/{name}-{seed}-{number}"))?;
        let readme = format!(
            "{difference}\n\nTo repeat it:\n\
             cargo run --release -p keq-campaigns -- {} --seed {seed} --count 1\n",
            self.command
        );
        for (name, text) in [("README.txt", readme.as_str())].iter().chain(files) {
            fs::write(directory.join(name), text)?;
        }
        let line = format!("{}: {difference}", directory.display());
        // A long run shows this at once.
        eprintln!("{line}");
        self.disagreements.push(line);
        Ok(())
    }

    /// The number of cases that were not skipped.
    pub fn judged(&self) -> u64 {
        self.agreed() + self.unanswered() + self.disagreements.len() as u64
    }

    /// The number of cases in which we and the judge say the same.
    pub fn agreed(&self) -> u64 {
        self.agreed.total() + self.refuted.total()
    }

    fn unanswered(&self) -> u64 {
        self.unsupported.total() + self.missed.total()
    }

    /// Whether there is no disagreement.
    pub fn is_clean(&self) -> bool {
        self.disagreements.is_empty()
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let groups = [
            ("agreed", &self.agreed),
            ("refuted", &self.refuted),
            ("differ, and not refuted", &self.missed),
            ("unsupported", &self.unsupported),
            ("skipped", &self.skipped),
            ("noted", &self.noted),
        ];
        for (group, counts) in groups {
            for (text, (count, seed)) in &counts.0 {
                writeln!(f, "{count:>7} {group}: {text} (first: seed {seed})")?;
            }
        }
        for line in &self.disagreements {
            writeln!(f, "DISAGREED {line}")?;
        }
        let refuted = self.refuted.total();
        let differ = refuted + self.missed.total();
        if let Some(share) = (100 * refuted).checked_div(differ) {
            writeln!(
                f,
                "{refuted} of the {differ} that differ were refuted ({share}%)"
            )?;
        }
        write!(
            f,
            "{}: {} cases, {} agreed, {} unsupported, {} disagreed; {} more were skipped",
            self.command,
            self.judged(),
            self.agreed(),
            self.unanswered(),
            self.disagreements.len(),
            self.skipped.total()
        )
    }
}
