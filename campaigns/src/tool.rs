//! Running `cargo keq` as a user does, for the campaigns that judge its verdicts.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use serde_json::Value;

use crate::{Outcome, Plan, Result};

/// The options of a campaign that judges verdicts.
#[derive(Clone, Debug, clap::Args)]
pub struct Tool {
    /// The `cargo-keq` to judge [default: the one beside this executable]
    #[arg(long = "tool")]
    pub executable: Option<PathBuf>,
    /// The seconds that each pair may take
    #[arg(long, default_value_t = 3)]
    pub timeout: u32,
    /// Flags for `cargo keq`
    #[arg(last = true)]
    pub flags: Vec<String>,
}

/// The entries of a JSON report, or what the tool said in place of one.
pub type Answer = std::result::Result<Vec<Value>, String>;

/// The root of this repository.
pub fn repository() -> &'static Path {
    let campaigns = Path::new(env!("CARGO_MANIFEST_DIR"));
    campaigns.parent().unwrap_or(campaigns)
}

/// The line of a manifest that names this repository's `keq`.
pub fn dependency() -> String {
    let path = Value::from(repository().join("keq-runtime").to_str());
    format!("keq = {{ path = {path} }}\n")
}

/// Makes `folder` a package, alone in its workspace, with this repository's `keq` and the
/// dependencies in these further lines.
pub fn write_manifest(folder: &Path, name: &str, others: &str) -> io::Result<()> {
    let package = format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n[workspace]\n");
    fs::create_dir_all(folder.join("src"))?;
    let manifest = format!("{package}[dependencies]\n{}{others}", dependency());
    fs::write(folder.join("Cargo.toml"), manifest)
}

impl Tool {
    /// The same with ten times as long for each pair, so that a busy machine changes no verdict.
    pub(crate) fn patient(&self) -> Self {
        Self {
            timeout: self.timeout.saturating_mul(10),
            ..self.clone()
        }
    }

    /// Proves the package in `folder`.
    pub fn prove(&self, plan: &Plan, folder: &Path, flags: &[&str]) -> Result<Answer> {
        let executable = match &self.executable {
            Some(given) => std::path::absolute(given)?,
            None => env::current_exe()?.with_file_name("cargo-keq"),
        };
        let output = Command::new(&executable)
            .args(["keq", "--format=json", "--color=never", "--no-remedies"])
            .arg(format!("--timeout={}", self.timeout))
            .args(flags)
            .args(&self.flags)
            .env("CARGO_TARGET_DIR", plan.subdirectory("target")?)
            // Warnings name lines, and would be taken for errors.
            .env("RUSTFLAGS", "-Awarnings")
            .current_dir(folder)
            .output()
            .map_err(|cause| format!("cannot run {}: {cause}", executable.display()))?;
        let mut report: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        Ok(match report["pairs"].take() {
            Value::Array(pairs) if !pairs.is_empty() => Ok(pairs),
            _ => Err(String::from_utf8_lossy(&output.stderr).into_owned()),
        })
    }
}

/// What native runs have shown of a pair.
#[derive(Clone, Copy, PartialEq)]
pub enum Truth {
    Agrees,
    /// No run differed, but one on another input might.
    MayDiffer,
    Differs,
}

impl Truth {
    /// Holds a pair of a report against it. The tally counts the case by its `kind`.
    pub fn judge(self, pair: &Value, kind: &str) -> Outcome {
        let (verdict, reason) = (text(&pair["verdict"]), text(&pair["reason"]));
        let agrees = self != Self::Differs;
        match verdict {
            _ if admits_bug(pair) => Outcome::Disagrees(text(&pair["message"]).to_owned()),
            "equivalent" if agrees => Outcome::Agrees(format!("{kind}, proven")),
            "not-equivalent" if pair["counterexample"]["replayed"] != true => {
                Outcome::Disagrees("the counterexample was not replayed".into())
            }
            "not-equivalent" if self != Self::Agrees => Outcome::Refuted(kind.to_owned()),
            "inconclusive" if !agrees => Outcome::Missed(format!("{kind}, left at `{reason}`")),
            "inconclusive" if reason == "vacuous" => Outcome::Skipped("C is never defined".into()),
            "inconclusive" => Outcome::Unsupported(format!("{kind}, left at `{reason}`")),
            _ => {
                let truth = if agrees { "agrees" } else { "differs" };
                Outcome::Disagrees(format!(
                    "it {truth} natively, and is called `{verdict}` ({kind})"
                ))
            }
        }
    }
}

/// The string, or nothing.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Whether one of the pair's texts in this list holds `words`.
pub fn mentions(pair: &Value, list: &str, words: &str) -> bool {
    let mut lines = pair[list].as_array().into_iter().flatten();
    lines.any(|line| text(line).contains(words))
}

/// Whether the tool owns up to a fault, as when a counterexample does not replay.
pub fn admits_bug(pair: &Value) -> bool {
    mentions(pair, "help", "this is a bug in")
}
