//! A pair, with the options of its attribute and its manifests put together.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use cargo_metadata::Package;
use keq_ir::{Effect, OnUndefined, Span};
use serde::{Deserialize, Serialize};

use crate::packages::{self, Dependencies};
use crate::record::{self, Record, Returns};
use crate::settings::Settings;
use crate::survey::Use;
use crate::{Crate, Error, Script, Twin};

/// One use of the attribute.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pair {
    /// Its `path`, and then its instance if the function is proven at several: `max<T = u8>`.
    pub name: String,
    /// The function's path inside its crate: `hash::Crc::update`.
    pub path: String,
    /// The package's name.
    pub package: String,
    /// Whether the function is that package's, and not a dependency's that a port names.
    pub is_own: bool,
    /// Where the function's name stands.
    pub span: Span,
    /// Where the attribute starts.
    pub attribute: Span,
    /// What the function is compared with.
    pub reference: Reference,
    /// The folder of each dependency that `c_package` or `{pkg:NAME}` names.
    pub roots: BTreeMap<String, PathBuf>,
    /// The options that belong to neither language.
    pub options: Options,
    /// Why the pair cannot be set up, if that is known already.
    pub problem: Option<String>,
    /// The library or binary that it is in.
    pub krate: Arc<Crate>,
    /// The name of the profile that builds it.
    pub profile: String,
    /// What the run's other profile makes of it.
    #[serde(skip)]
    pub twin: Twin,
    /// The file that lists the [pairs](crate::Paired) whose proofs can stand for calls in this one.
    pub paired: Option<PathBuf>,
    /// The file that lists the C of its crate's pairs, unless all have the same: [`read_neighbours`](crate::read_neighbours).
    pub neighbours: Option<PathBuf>,
    /// [`Record::number`].
    pub(crate) number: usize,
}

impl Pair {
    /// The `c_flags` that the attribute itself has.
    pub fn own_c_flags(&self) -> Result<Vec<String>, Error> {
        Ok(self.as_written()?.record.settings.shared.c_flags)
    }

    pub(crate) fn as_written(&self) -> Result<Use, Error> {
        let survey = self.krate.graph()?.root().survey(&self.krate.directory)?;
        let mut uses = survey.uses.into_iter();
        let found = uses.find(|it| it.record.number == self.number);
        found.ok_or_else(|| Error::Pair(format!("`{}` has changed", self.name)))
    }
}

/// The side that defines the right behaviour.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[expect(clippy::large_enum_variant, reason = "nearly every one is C")]
pub enum Reference {
    /// A function in a C file.
    C(CReference),
    /// A function in the same program as the candidate.
    Rust {
        /// As the user wrote it.
        path: String,
    },
}

/// A C function, and how to compile it. `{pkg:NAME}` is replaced everywhere but in `file`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CReference {
    /// The file as the user wrote it.
    pub file: String,
    /// The function's name.
    pub function: String,
    /// The file's absolute path.
    pub path: PathBuf,
    /// Where relative paths in `flags` start.
    pub directory: PathBuf,
    /// The workspace's, the package's, then the attribute's.
    pub flags: Vec<String>,
    /// The absolute paths of further files, each once. Only a port's have `path` too.
    pub sources: Vec<PathBuf>,
    /// `c_requires`.
    pub requires: Option<String>,
    /// The parameters that `out` names.
    pub outputs: Vec<String>,
    /// The C half of each of `globals`.
    pub globals: Vec<String>,
    /// The build scripts that may compile one of its files.
    pub scripts: Vec<Script>,
    /// The absolute path of a `compile_commands.json`.
    pub compile_commands: Option<PathBuf>,
    /// Whether a port's table has made the pair, and no attribute.
    pub is_port: bool,
}

/// The options that belong to neither language. `None` leaves a budget at its default.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Options {
    /// The line on which the function's signature ends, if it is not generic and no option changes its
    /// inputs or what is compared.
    pub(crate) bare_until: Option<u32>,
    /// `domain = "common"`.
    pub common_domain: bool,
    /// `c_ub`.
    pub on_undefined: Option<OnUndefined>,
    /// `ignores`.
    pub ignores: Vec<Effect>,
    /// For each `disjoint`, the names of its parameters.
    pub disjoint: Vec<Vec<String>>,
    /// `returns = ignore`.
    pub ignore_result: bool,
    /// Whether it is the pair that `drop` makes.
    pub is_destructor: bool,
    /// `with`, as it is written.
    pub instance: Option<String>,
    /// Each `hint`.
    pub hints: Vec<String>,
    /// The most iterations of one loop that are unrolled.
    pub unwind: Option<u32>,
    /// In seconds.
    pub timeout: Option<u64>,
}

impl Options {
    pub(crate) fn new(record: &Record, settings: &Settings) -> Self {
        Self {
            bare_until: record.signature_end.filter(|_| record.is_bare()),
            common_domain: settings.domain.is_some(),
            on_undefined: settings.c_ub,
            ignores: settings.ignores.clone(),
            disjoint: record.disjoint.clone(),
            ignore_result: record.returns == Some(Returns::Ignore),
            is_destructor: record.is_destructor,
            instance: record.instance(),
            hints: record.settings.hint.clone(),
            unwind: settings.unwind.map(u32::from),
            timeout: settings.timeout,
        }
    }
}

impl CReference {
    /// Its files and how they are compiled, which is the same for the pairs of a port.
    pub fn program(&self) -> Self {
        let first = self.sources.first().filter(|_| self.is_port);
        Self {
            path: first.unwrap_or(&self.path).clone(),
            file: String::new(),
            function: String::new(),
            requires: None,
            outputs: Vec::new(),
            globals: Vec::new(),
            ..self.clone()
        }
    }

    /// Takes the function, and the options about it, from a record of a C reference.
    pub(crate) fn take_options(&mut self, record: &Record) {
        if let record::Reference::C(_, function) = &record.reference {
            self.function.clone_from(function);
        }
        self.requires.clone_from(&record.settings.c_requires);
        self.outputs = record.outputs.iter().map(|it| it.name.clone()).collect();
        self.globals = record.globals.iter().map(|(c, _)| c.clone()).collect();
    }

    /// Takes those of the `scripts` that may compile one of its files.
    pub(crate) fn add_scripts(&mut self, scripts: &[Script]) {
        let files = || self.sources.iter().chain([&self.path]);
        let own = (scripts.iter()).filter(|script| files().any(|file| script.may_compile(file)));
        self.scripts = own.cloned().collect();
    }

    /// Fills in how `file` is found and compiled, and notes the dependencies' `roots`.
    pub(crate) fn resolve(
        &mut self,
        c_package: Option<&str>,
        settings: &Settings,
        package: &Package,
        dependencies: &Dependencies,
        roots: &mut BTreeMap<String, PathBuf>,
    ) -> Result<(), String> {
        let mut root_of = |name: &str| {
            let root = dependencies.root_of(name, package)?;
            roots.insert(name.to_owned(), root.clone());
            Ok::<_, String>(root)
        };
        self.directory = match c_package {
            Some(name) => root_of(name)?,
            None => packages::root(package).to_owned(),
        };
        self.path = self.directory.join(expand(&self.file, &mut root_of)?);
        for flag in &settings.c_flags {
            self.flags.push(expand(flag, &mut root_of)?);
        }
        let mut files = vec![self.path.clone()];
        for source in &settings.c_sources {
            files.push(self.directory.join(expand(source, &mut root_of)?));
        }
        self.sources = packages::distinct_files(files).split_off(1);
        self.compile_commands.clone_from(&settings.compile_commands);
        Ok(())
    }
}

/// `text` with each `{pkg:NAME}` replaced.
pub fn expand(
    text: &str,
    mut root_of: impl FnMut(&str) -> Result<PathBuf, String>,
) -> Result<String, String> {
    let mut pieces = text.split("{pkg:");
    let mut expanded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (name, rest) =
            (piece.split_once('}')).ok_or_else(|| format!("`{{pkg:` is not closed in `{text}`"))?;
        expanded.push_str(&root_of(name)?.to_string_lossy());
        expanded.push_str(rest);
    }
    Ok(expanded)
}
