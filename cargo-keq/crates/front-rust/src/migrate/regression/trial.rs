//! Putting tests in place, and taking back those that do not compile or do not fail.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use cargo_metadata::Message;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};

use super::test::{HELPER, Test};
use super::{Emitted, Form, HOME};
use crate::migrate::source::{Source, inserted, overwrite};
use crate::{DEV, Error, Request, Workspace, cargo, files};

const ABOUT: &str = "Counterexamples from `cargo keq --emit-tests`, which only ever adds to them.";
/// Two lines, because the user's rustfmt would break up one.
const LINTS: &str = "\
#[allow(unused, unused_extern_crates, unused_qualifications)]
#[allow(clippy::all, clippy::pedantic)]
";

/// How long a test may run. Only undefined behaviour can keep it from ending.
const TIME_LIMIT: Duration = Duration::from_secs(10);

/// Tries tests of one crate in one form.
pub struct Trial<'a> {
    workspace: &'a Workspace,
    form: Form,
}

/// A test in the form.
struct Draft<'a> {
    index: usize,
    test: &'a Test<'a>,
    text: String,
}

/// Each file's new text, and its old one unless it is new. Dropping this puts the old ones back.
struct Changes(BTreeMap<PathBuf, (String, Option<String>)>);

impl Drop for Changes {
    fn drop(&mut self) {
        for (path, (_, old)) in &self.0 {
            // The file could be written a moment ago, and what stays otherwise is only a test.
            match old {
                Some(text) => drop(overwrite(path, text)),
                None => {
                    drop(fs::remove_file(path).map(|()| fs::remove_dir(path.with_file_name(""))))
                }
            }
        }
    }
}

/// Why there is no test program.
struct Failure {
    errors: Vec<Diagnostic>,
    /// Cargo's own words.
    stderr: String,
}

impl Failure {
    fn is_placeless(&self) -> bool {
        !self.errors.is_empty() && self.errors.iter().all(|error| error.spans.is_empty())
    }
}

impl<'a> Trial<'a> {
    pub fn new(workspace: &'a Workspace, form: Form) -> Self {
        Self { workspace, form }
    }

    pub fn run(&self, tests: &[&Test]) -> Result<Vec<Emitted>, Error> {
        let (mut answers, mut drafts) = (Vec::new(), Vec::new());
        for (index, &test) in tests.iter().enumerate() {
            answers.push(match test.text(self.form) {
                Ok(text) => {
                    // Two attributes on one function can come to the same test.
                    if tests[..index].iter().all(|other| other.name != test.name) {
                        drafts.push(Draft { index, test, text });
                    }
                    test.found_in(&test.file(self.form.is_inside), false)
                }
                Err(why) => Emitted::Refused(why),
            });
        }
        let mut batches = vec![drafts];
        while let Some(mut batch) = batches.pop() {
            if batch.is_empty() {
                continue;
            }
            let mut changes = self.write(&batch)?;
            let built = self.build(batch[0].test)?;
            let objections = match built {
                Ok(program) => {
                    let objection =
                        |it: &Draft| Ok(passes(&program, it.test)?.then(|| PASSES.into()));
                    batch.iter().map(objection).collect::<Result<_, Error>>()?
                }
                // Nothing says which test is at fault, as with a missing symbol.
                Err(failure) if failure.is_placeless() && batch.len() > 1 => {
                    batches.extend([batch.split_off(batch.len() / 2), batch]);
                    continue;
                }
                Err(failure) => self.blame(&failure, &batch, &changes),
            };
            if objections.iter().all(Option::is_none) {
                changes.0.clear();
                continue;
            }
            let mut rest = Vec::new();
            for (draft, objection) in batch.into_iter().zip(objections) {
                match objection {
                    Some(why) => answers[draft.index] = Emitted::Refused(why),
                    None => rest.push(draft),
                }
            }
            batches.push(rest);
        }
        let first = |test: &&Test| tests.iter().position(|other| other.name == test.name);
        let answers = tests.iter().filter_map(first).map(|it| answers[it].clone());
        Ok(answers.collect())
    }

    fn write(&self, drafts: &[Draft]) -> Result<Changes, Error> {
        let mut changes = Changes(BTreeMap::new());
        let is_inside = self.form.is_inside;
        let home = |it: &Draft| {
            (
                it.test.file(is_inside),
                is_inside.then(|| it.test.module.clone()),
            )
        };
        for group in drafts.chunk_by(|a, b| home(a) == home(b)) {
            let (path, module) = home(&group[0]);
            let tests = String::from_iter(group.iter().map(|it| it.text.as_str()));
            let items = |old: &str| match tests.contains(HELPER.0) && !old.contains(HELPER.0) {
                true => format!("\n{}{tests}", HELPER.1),
                false => tests.clone(),
            };
            let old = path.exists().then(|| fs::read_to_string(&path));
            let old = old.transpose().map_err(Error::io("read", &path))?;
            let new = match (module, &old) {
                (Some(module), _) => {
                    let head = format!("// {ABOUT}\n#[cfg(test)]\n{LINTS}");
                    Source::read(&path)?.with_items(&module, (&head, HOME), |old| match old {
                        Some(old) => items(old),
                        None => format!("extern crate std;\n{}", items("")),
                    })
                }
                (None, Some(old)) => inserted(old, old.len(), &items(old)),
                (None, None) => format!("//! {ABOUT}\n\n{}{}", LINTS.replace('#', "#!"), items("")),
            };
            if old.is_some() {
                overwrite(&path, &new)?;
            } else {
                files::create_directory(&path.with_file_name(""))?;
                files::write(&path, &new)?;
            }
            changes.0.entry(path).or_insert((String::new(), old)).0 = new;
        }
        Ok(changes)
    }

    fn build(&self, test: &Test) -> Result<Result<PathBuf, Failure>, Error> {
        let (given, is_gated) = (&self.workspace.request, self.form.is_gated);
        let request = Request {
            manifest_path: Some(test.package_root.join("Cargo.toml")),
            packages: vec![test.pair.package.clone()],
            features: Vec::from_iter(
                test.invocation
                    .features()
                    .filter(|_| is_gated)
                    .map(str::to_owned),
            ),
            no_default_features: is_gated,
            profile: (is_gated && test.pair.profile != DEV).then(|| test.pair.profile.clone()),
            locked: given.locked,
            offline: given.offline,
            frozen: given.frozen,
            jobs: given.jobs,
            color: Some("never".to_owned()),
            quiet: true,
            ..Request::default()
        };
        let target = match test.binary() {
            _ if !self.form.is_inside => format!("--test={HOME}"),
            Some(name) => format!("--bin={name}"),
            None => "--lib".to_owned(),
        };
        let directory = self.workspace.directory().join("cargo");
        let mut cargo = cargo::cargo();
        cargo
            .args(["test", "--no-run", "--message-format=json", &target])
            .args(request.cargo_arguments())
            .env("CARGO_TARGET_DIR", &directory)
            .env("CARGO_BUILD_BUILD_DIR", &directory);
        let output = cargo.output();
        let output = output.map_err(Error::io("run", Path::new(cargo.get_program())))?;
        let (mut program, mut errors) = (None, Vec::new());
        for message in Message::parse_stream(output.stdout.as_slice()).flatten() {
            match message {
                Message::CompilerArtifact(it) if it.profile.test => program = it.executable,
                Message::CompilerMessage(it) if it.message.level == DiagnosticLevel::Error => {
                    errors.push(it.message);
                }
                _ => {}
            }
        }
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        Ok(program.map(PathBuf::from).ok_or(Failure { errors, stderr }))
    }

    /// What is wrong with each draft. A failure that is in none of them is that of all.
    fn blame(&self, failure: &Failure, drafts: &[Draft], changes: &Changes) -> Vec<Option<String>> {
        let Failure { errors, stderr } = failure;
        let own = |draft| errors.iter().find(|it| self.is_about(it, draft, changes));
        let mut messages = Vec::from_iter(drafts.iter().map(|it| own(it).map(|it| &it.message)));
        if messages.iter().all(Option::is_none) {
            messages.fill(Some(errors.first().map_or(stderr, |it| &it.message)));
        }
        let objection = |message: &String| format!("it would not build: {}", headline(message));
        messages.iter().map(|it| it.map(objection)).collect()
    }

    fn is_about(&self, error: &Diagnostic, draft: &Draft, changes: &Changes) -> bool {
        let path = draft.test.file(self.form.is_inside);
        let head = format!("fn {}(", draft.test.name);
        let line_of = |text: &str| text.lines().position(|line| line.contains(&head));
        let Some((in_file, in_test)) = line_of(&changes.0[&path].0).zip(line_of(&draft.text))
        else {
            return false;
        };
        let lines = in_file - in_test + 1..=in_file - in_test + draft.text.lines().count();
        let spans = error.spans.iter().flat_map(|span| {
            std::iter::successors(Some(span), |it| Some(&it.expansion.as_ref()?.span))
        });
        spans.into_iter().any(|span| {
            self.workspace.root().join(&span.file_name) == path && lines.contains(&span.line_start)
        })
    }
}

const PASSES: &str = "it would pass already, because `cargo test` does not show this difference";

fn headline(error: &str) -> &str {
    let first = error.lines().next().unwrap_or_default();
    first.trim_start_matches("error: ")
}

fn passes(program: &Path, test: &Test) -> Result<bool, Error> {
    let run = || {
        let mut child = Command::new(program)
            .arg(&test.name)
            .current_dir(test.package_root)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        let started = Instant::now();
        while child.try_wait()?.is_none() && started.elapsed() < TIME_LIMIT {
            thread::sleep(Duration::from_millis(5));
        }
        child.kill()?;
        child.wait()
    };
    Ok(run().map_err(Error::io("run", program))?.success())
}
