//! A copy of a package, to whose files mutants and their trials are added.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use fastrand::Rng;
use serde_json::Value;

use super::items::{self, Function, range};
use super::{Sequences, mutations, trials};
use crate::mutants::edits::Edit;
use crate::mutants::package::copy_package;
use crate::mutants::source::line_of;
use crate::tool::text;
use crate::{Plan, Result};

const ROOT: &str = "src/lib.rs";
/// The name of each mutant has this, and then its number.
const MARK: &str = "_mutant_";

pub struct Package<'a> {
    plan: &'a Plan,
    options: &'a Sequences,
    folder: PathBuf,
    /// Its Rust, as it is without any addition.
    files: BTreeMap<String, String>,
    proven: Vec<Function>,
    /// Each with the index of its function, in a fixed random order.
    edits: Vec<(usize, Edit)>,
    /// What makes and shows values of its types.
    impls: Vec<Addition>,
}

/// Items for the end of a file.
#[derive(Clone)]
struct Addition {
    file: String,
    text: String,
}

pub struct Case {
    pub title: String,
    pub source: String,
    /// Its entry in the report.
    pub pair: Value,
    /// What told it from its original, if anything; `None` if it was not run.
    pub difference: Option<Option<String>>,
}

impl<'a> Package<'a> {
    pub fn new(plan: &'a Plan, options: &'a Sequences, path: &str) -> Result<Self> {
        let (folder, mut files) = copy_package(plan, "sequences", path)?;
        files.retain(|file, _| file.starts_with("src/") && file.ends_with(".rs"));
        let pairs = options.tool.prove(plan, &folder, &["--no-cache"])??;
        let has = |function: &Function, verdicts: &[&str]| {
            pairs.iter().any(|pair| {
                let at = &pair["location"];
                at["file"] == *function.file
                    && at["line"] == function.line
                    && verdicts.contains(&text(&pair["verdict"]))
            })
        };
        let (mut proven, mut edits, mut impls) = (Vec::new(), Vec::new(), Vec::new());
        for (file, source) in &files {
            let items = syn::parse_file(source)?.items;
            let mut functions = items::functions(file, &items);
            functions.retain(|it| has(it, &["equivalent", "inconclusive"]));
            let own = items
                .iter()
                .flat_map(|item| trials::impls(item, &functions));
            impls.extend(own.map(|it| Addition {
                file: file.clone(),
                text: it.to_string(),
            }));
            for function in functions.into_iter().filter(|it| has(it, &["equivalent"])) {
                let own = mutations::of(source, &items, &function.body);
                edits.extend(own.into_iter().map(|edit| (proven.len(), edit)));
                proven.push(function);
            }
        }
        Rng::with_seed(0).shuffle(&mut edits);
        eprintln!(
            "{path}: {} edits of {} proven functions",
            edits.len(),
            proven.len()
        );
        impls.push(Addition {
            file: ROOT.into(),
            text: format!("mod judge {{ {} }}", include_str!("runtime.rs")),
        });
        Ok(Self {
            plan,
            options,
            folder,
            files,
            proven,
            edits,
            impls,
        })
    }

    /// Those that the round tries. No two rounds have the same.
    pub fn edits(&self, seed: u64) -> &[(usize, Edit)] {
        let mut rounds = self.edits.chunks(self.options.edits.max(1));
        rounds
            .nth(seed.saturating_sub(1) as usize)
            .unwrap_or_default()
    }

    pub fn round(&self, seed: u64) -> Result<Vec<Case>> {
        let edits = self.edits(seed);
        let mutants = |numbers: &[usize], is_paired| {
            Vec::from_iter(
                numbers
                    .iter()
                    .map(|&it| self.mutant(&edits[it], it, is_paired)),
            )
        };
        let all = Vec::from_iter(0..edits.len());
        let (numbers, _) = self.compile("check", &[], &mutants(&all, false))?;
        if numbers.is_empty() {
            return Ok(Vec::new());
        }
        let trial = |&number: &usize| {
            let function = &self.proven[edits[number].0];
            let trial = trials::trial(function, &name(function, number));
            Addition {
                file: function.file.clone(),
                text: trial.unwrap_or_default().to_string(),
            }
        };
        let trials = Vec::from_iter(numbers.iter().map(trial).chain(self.impls.clone()));
        let (_, executable) = self.compile("test", &mutants(&numbers, false), &trials)?;

        self.write(&mutants(&numbers, true))?;
        let pairs = (self.options.tool).prove(self.plan, &self.folder, &["--no-cache", MARK])??;
        let case = |number: usize| {
            let (index, Edit { range, text: new }) = &edits[number];
            let function = &self.proven[*index];
            let (name, source) = (name(function, number), &self.files[&function.file]);
            let pair = pairs.iter().find(|it| text(&it["name"]).ends_with(&name));
            let (old, line) = (&source[range.clone()], line_of(source, range.start));
            Ok(Case {
                title: format!(
                    "`{}` for `{}` at {}:{line}",
                    new.trim(),
                    old.trim(),
                    function.file
                ),
                source: self.mutant(&edits[number], number, true).text,
                pair: pair
                    .ok_or_else(|| format!("the report lacks `{name}`"))?
                    .clone(),
                difference: run_trial(&executable, &name)?,
            })
        };
        numbers.into_iter().map(case).collect()
    }

    fn mutant(&self, (index, edit): &(usize, Edit), number: usize, is_paired: bool) -> Addition {
        let function = &self.proven[*index];
        let (source, body) = (&self.files[&function.file], range(&function.body));
        let body = [
            &source[body.start..edit.range.start],
            &edit.text,
            &source[edit.range.end..body.end],
        ];
        let copy = function.copy(&name(function, number), &body.concat(), is_paired);
        Addition {
            file: function.file.clone(),
            // The compiler would stop at a syntax error, and say nothing of the others.
            text: syn::parse_file(&copy).map_or("compile_error!(\"\");".into(), |_| copy),
        }
    }

    /// Gives the lines of each addition in its file.
    fn write<'t>(
        &self,
        additions: impl IntoIterator<Item = &'t Addition>,
    ) -> Result<Vec<std::ops::Range<usize>>> {
        let mut files = BTreeMap::from_iter(self.files.iter().map(|(file, source)| {
            (
                &**file,
                (format!("{source}\n"), line_of(source, source.len()) + 1),
            )
        }));
        let mut lines = Vec::new();
        for Addition { file, text } in additions {
            let (source, next) = files.get_mut(&**file).ok_or("the package has no library")?;
            *source += &format!("{text}\n");
            lines.push(*next..*next + line_of(text, text.len()));
            *next += line_of(text, text.len());
        }
        for (file, (source, _)) in files {
            fs::write(self.folder.join(file), source)?;
        }
        Ok(lines)
    }

    /// Compiles the library in this profile, without those of the `optional` additions that the
    /// compiler objects to. Gives the indices of the others, and the executable if there is one.
    fn compile(
        &self,
        profile: &str,
        needed: &[Addition],
        optional: &[Addition],
    ) -> Result<(Vec<usize>, String)> {
        let mut kept = Vec::from_iter(0..optional.len());
        loop {
            let lines = self.write(kept.iter().map(|&it| &optional[it]).chain(needed))?;
            let Output {
                status,
                stdout,
                stderr,
            } = Command::new("cargo")
                .args([
                    "rustc",
                    "--lib",
                    "--message-format=json",
                    "--profile",
                    profile,
                    "--",
                ])
                .args(["-Awarnings", "-Cdebuginfo=0"])
                // The runtime has `unsafe` code, which the package may forbid.
                .args((profile == "test").then_some("--cap-lints=allow"))
                .env("CARGO_TARGET_DIR", self.plan.subdirectory("native")?)
                .env("CARGO_INCREMENTAL", "0")
                .current_dir(&self.folder)
                .output()?;
            let messages = serde_json::Deserializer::from_slice(&stdout).into_iter::<Value>();
            let messages = Vec::from_iter(messages.flatten());
            if status.success() {
                let executable = messages.iter().find_map(|it| it["executable"].as_str());
                return Ok((kept, executable.unwrap_or_default().to_owned()));
            }
            let blamed = Vec::from_iter(messages.iter().filter_map(|it| place(&it["message"])));
            let (tried, mut lines) = (kept.len(), lines.into_iter());
            kept.retain(|&index| {
                let own = lines.next().unwrap_or_default();
                !(blamed.iter())
                    .any(|(file, line)| *file == optional[index].file && own.contains(line))
            });
            if kept.len() == tried {
                let errors = messages.iter().map(|it| text(&it["message"]["rendered"]));
                return Err((String::from_iter(errors) + &String::from_utf8_lossy(&stderr)).into());
            }
        }
    }
}

fn name(function: &Function, number: usize) -> String {
    format!("{}{MARK}{number}_", function.signature.ident)
}

/// The file and the line of a compiler's error, outside of all macros.
fn place(message: &Value) -> Option<(&str, usize)> {
    let mut span = message["spans"]
        .as_array()?
        .iter()
        .find(|it| it["is_primary"] == true)?;
    while span["expansion"].is_object() {
        span = &span["expansion"]["span"];
    }
    Some((
        text(&span["file_name"]),
        span["line_start"].as_u64()? as usize,
    ))
}

/// See [`Case::difference`]. A mutant that runs out of time or memory differs.
fn run_trial(executable: &str, mutant: &str) -> Result<Option<Option<String>>> {
    let output = Command::new("prlimit")
        .args([
            "--cpu=2",
            "--as=2000000000",
            "--core=0",
            executable,
            "--nocapture",
        ])
        .arg(format!("trial_of_{mutant}"))
        .output()?;
    let said = String::from_utf8_lossy(&output.stdout);
    let has_run = said.contains("running 1 test") && !said.contains("no input counted");
    Ok(has_run.then(|| (!output.status.success()).then(|| format!("{said}{}", output.status))))
}
