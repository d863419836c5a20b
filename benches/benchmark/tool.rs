//! Runs `cargo keq`, and reads its report.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use serde_json::Value;

use crate::Result;

pub struct Tool {
    pub executable: PathBuf,
    /// The target directory that all packages share.
    pub target: PathBuf,
}

/// What one pair cost. Times are in seconds.
pub struct Measurement {
    pub name: String,
    pub verdict: String,
    /// All of its run that is not proving or replaying.
    pub compile: f64,
    pub explore: f64,
    pub solve: f64,
    pub replay: f64,
    pub mebibytes: f64,
}

impl Measurement {
    pub fn proving(&self) -> f64 {
        self.explore + self.solve
    }

    fn of(pair: &Value) -> Result<Self> {
        let name = text(&pair["name"]);
        let timings = note(pair, "timings: ");
        let timings = timings.ok_or_else(|| format!("{name}: {}", pair["message"]))?;
        let figure = |label: &str| -> Result<f64> {
            let mut words = timings.split(' ').skip_while(|&word| word != label);
            let figure = words.nth(1).ok_or(format!("no {label} in `{timings}`"))?;
            Ok(figure.parse()?)
        };
        let solve = figure("solve")?;
        Ok(Self {
            name: name.into(),
            verdict: text(&pair["verdict"]).into(),
            compile: 0.0,
            // Unlike the note, this counts an attempt as MIR that was given up.
            explore: pair["seconds"].as_f64().unwrap_or_default() - solve,
            solve,
            replay: figure("replay")?,
            mebibytes: figure("memory")?,
        })
    }
}

impl Tool {
    /// Proves each pair in a run of its own, so that the peak memory is that pair's.
    pub fn measure_each(&self, package: &Path) -> Result<Vec<Measurement>> {
        let listed = self.report(package, &["list"])?;
        let mut names: Vec<_> = listed.iter().map(|pair| text(&pair["name"])).collect();
        names.dedup();
        let mut all = Vec::new();
        for name in names {
            let found = self.measure(package, name)?;
            all.extend(found.into_iter().filter(|pair| pair.name == name));
        }
        Ok(all)
    }

    /// Proves the pairs whose names contain `filter`, in one run. One profile is one query for a
    /// plain solver too.
    pub fn measure(&self, package: &Path, filter: &str) -> Result<Vec<Measurement>> {
        let started = Instant::now();
        let pairs = self.report(package, &[filter, "--profile=dev", "--emit", "timings"])?;
        let elapsed = started.elapsed().as_secs_f64();
        let mut found: Vec<_> = pairs.iter().map(Measurement::of).collect::<Result<_>>()?;
        let accounted: f64 = found.iter().map(|it| it.proving() + it.replay).sum();
        for pair in &mut found {
            pair.compile = elapsed - accounted;
        }
        Ok(found)
    }

    /// The file that holds each pair's miter, if it has one.
    pub fn miters(&self, package: &Path) -> Result<Vec<Option<PathBuf>>> {
        let pairs = self.report(package, &["--profile=dev", "--emit", "smt2"])?;
        let path = |pair| note(pair, "the SMT-LIB miter is in ").map(PathBuf::from);
        Ok(pairs.iter().map(path).collect())
    }

    fn report(&self, package: &Path, arguments: &[&str]) -> Result<Vec<Value>> {
        let output = Command::new(&self.executable)
            .arg("keq")
            .args(arguments)
            .args(["-j1", "--format", "json"])
            .current_dir(package)
            .env("CARGO_TARGET_DIR", &self.target)
            .output()
            .map_err(|error| format!("cannot run keq in {}: {error}", package.display()))?;
        let document: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        let pairs = document["pairs"].as_array().cloned();
        pairs.ok_or_else(|| String::from_utf8_lossy(&output.stderr).into())
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The rest of the pair's note that begins with `start`.
fn note<'a>(pair: &'a Value, start: &str) -> Option<&'a str> {
    let mut notes = pair["notes"].as_array()?.iter();
    notes.find_map(|note| text(note).strip_prefix(start))
}
