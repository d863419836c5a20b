//! The crates that cargo has checked, and what rustc says of each.

use std::collections::BTreeSet;
use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};
use std::process::Output;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::invocation::{self, EXPANSION_VARIABLE, Invocation, UNSTABLE_VARIABLE};
use crate::survey::Survey;
use crate::{Error, compile, files, port};

/// A crate and all that it links, but for the standard library.
pub struct Graph {
    /// Each comes after its dependencies.
    pub units: Vec<Unit>,
}

/// One crate as cargo checked it.
pub struct Unit {
    /// Changes whenever cargo checks it, or one of its dependencies, anew.
    pub id: String,
    pub invocation: Invocation,
    pub metadata_file: PathBuf,
    /// Indices into [`Graph::units`].
    pub dependencies: Vec<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Toolchain {
    pub sysroot: PathBuf,
    /// Holds the standard library's rlibs.
    pub libraries: PathBuf,
}

impl Graph {
    pub fn load(metadata_file: &Path) -> Result<Self, Error> {
        let mut graph = Self { units: Vec::new() };
        graph.add(metadata_file, &mut FxHashMap::default())?;
        Ok(graph)
    }

    fn add(&mut self, file: &Path, known: &mut FxHashMap<PathBuf, usize>) -> Result<usize, Error> {
        if let Some(&index) = known.get(file) {
            return Ok(index);
        }
        let invocation: Invocation =
            files::read_json(&invocation::record_beside(file)).map_err(|error| {
                Error::Package(format!("{error}; delete `target/keq` and try again"))
            })?;
        let dependencies: Vec<usize> = (invocation.linked_crates())
            .map(|dependency| self.add(dependency, known))
            .collect::<Result<_, _>>()?;
        let dependency_ids = Vec::from_iter(dependencies.iter().map(|&d| &self.units[d].id));
        let id = files::digest(&(&invocation, dependency_ids));
        known.insert(file.to_owned(), self.units.len());
        self.units.push(Unit {
            id,
            invocation,
            metadata_file: file.to_owned(),
            dependencies,
        });
        Ok(self.units.len() - 1)
    }

    pub fn root(&self) -> &Unit {
        &self.units[self.units.len() - 1]
    }

    pub fn dependencies(&self) -> &[Unit] {
        &self.units[..self.units.len() - 1]
    }

    /// The root's settings, and then those of each dependency that has others.
    pub fn profile(&self) -> String {
        let own = self.root().invocation.profile();
        let others = self.dependencies().iter().map(|unit| &unit.invocation);
        let others = others.filter(|other| other.profile() != own && other.crate_name() != "keq");
        let others = others.map(|other| format!("; {}: {}", other.crate_name(), other.profile()));
        let others = BTreeSet::from_iter(others);
        own + &String::from_iter(others)
    }

    pub fn named(&self, name: &str) -> impl Iterator<Item = &Unit> {
        (self.units.iter()).filter(move |unit| unit.invocation.crate_name() == name)
    }
}

impl Unit {
    /// The arguments that compile it against what cargo has checked.
    pub fn checked_arguments(&self) -> Vec<String> {
        let mut arguments = self.invocation.semantic_arguments(Path::to_owned);
        arguments.push(self.invocation.crate_type(false).to_owned());
        arguments
    }

    /// Its code with the macros expanded, and what the compiler wrote to its standard error.
    pub fn expand(&self) -> Result<[String; 2], Error> {
        let mut rustc = self.invocation.command();
        rustc
            .args(self.checked_arguments())
            .arg("-Zunpretty=expanded")
            .env(EXPANSION_VARIABLE, "survey");
        let Output { stdout, stderr, .. } = compile::run(&mut rustc, self, "expand")?;
        Ok([stdout, stderr].map(|it| String::from_utf8_lossy(&it).into_owned()))
    }

    pub fn survey(&self, directory: &Path) -> Result<Survey, Error> {
        let key = (&self.id, files::tool_version());
        files::cached(&self.note(directory, "survey"), &key, || {
            let [expanded, log] = self.expand()?;
            let mut survey = Survey::of(&expanded, &log).map_err(|cause| {
                let name = self.invocation.crate_name();
                Error::Package(format!("cannot collect the pairs of `{name}`: {cause}"))
            })?;
            if let Some(annotated) = &self.invocation.annotated {
                annotated.restore(&mut survey, &self.invocation.directory);
                port::vet(self, &mut survey, directory)?;
            }
            Ok(survey)
        })
    }

    /// Where rustc has listed what it read.
    pub fn dep_info(&self) -> PathBuf {
        let name = format!("{}.d", self.invocation.file_stem());
        self.metadata_file.with_file_name(name)
    }

    /// A variable that its code reads, and that only a proof's build sets.
    pub fn observed_variable(&self) -> Result<Option<&'static str>, Error> {
        let inputs = files::read(&self.dep_info())?;
        let inputs = String::from_utf8_lossy(&inputs);
        let is_read = |variable: &&str| {
            (inputs.lines()).any(|line| line.strip_prefix("# env-dep:") == Some(variable))
        };
        Ok([EXPANSION_VARIABLE, UNSTABLE_VARIABLE]
            .into_iter()
            .find(is_read))
    }

    pub fn toolchain(&self, directory: &Path) -> Result<Toolchain, Error> {
        // The arguments hold cargo's hash of the compiler's version, and an edit does not change them.
        let key = (&self.invocation.program, &self.invocation.arguments);
        files::cached(&self.note(directory, "toolchain"), &key, || {
            let mut rustc = self.invocation.command();
            rustc.args(self.checked_arguments());
            rustc.args(["--print=sysroot", "--print=target-libdir", "--print=cfg"]);
            let printed = compile::run(&mut rustc, self, "describe the target of")?.stdout;
            let printed = String::from_utf8_lossy(&printed);
            // clang reads the C for this machine, and both sides run on it.
            let needed = [
                ("arch", ARCH),
                ("os", OS),
                ("pointer_width", "64"),
                ("endian", "little"),
            ];
            let needed = needed.map(|(key, value)| format!("target_{key}={value:?}"));
            match Vec::from_iter(printed.lines()).as_slice() {
                [sysroot, libraries, cfg @ ..] if needed.iter().all(|it| cfg.contains(&&**it)) => {
                    Ok(Toolchain {
                        sysroot: sysroot.into(),
                        libraries: libraries.into(),
                    })
                }
                _ => Err(Error::Package(format!(
                    "the target must be this machine's, little-endian and with 64-bit pointers, \
                     and `{}` is not",
                    self.invocation.value("--target").unwrap_or("this machine")
                ))),
            }
        })
    }

    /// Where something that is known about the unit is kept.
    pub fn note(&self, directory: &Path, subject: &str) -> PathBuf {
        let name = format!("{}.{subject}.json", self.invocation.file_stem());
        directory.join("notes").join(name)
    }
}
