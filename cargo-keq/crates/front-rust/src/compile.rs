//! Reruns cargo's rustc commands with other flags.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use keq_dwarf::DebugInfo;
use keq_front_llvm::ERRNO_ACCESSOR;
use object::Object;

use crate::graph::{Graph, Unit};
use crate::invocation::EXPANSION_VARIABLE;
use crate::mir::{mir_crate, request_mir_dump};
use crate::record::{ENTRY_PREFIX, Reference, entry_prefix};
use crate::survey::{Placement, Survey, Use};
use crate::{Crate, Error, files};

/// How long one run of rustc may take.
const TIME_LIMIT: Duration = Duration::from_secs(900);

/// One way to compile a crate and its dependencies.
#[derive(Default)]
pub struct Flavour {
    /// Names its folder.
    pub name: &'static str,
    /// Tells apart builds of the root that share their dependencies.
    pub variant: &'static str,
    /// Whether a binary is compiled as one, and not as a library.
    pub keeps_binary: bool,
    /// For every crate.
    pub flags: Vec<&'static str>,
    /// Whether dependencies are rlibs with code, and not metadata alone.
    pub links: bool,
    pub dependency_flags: &'static [&'static str],
    /// They include `--emit`.
    pub root_flags: Vec<&'static str>,
}

/// How many parameters each pair's Rust reference has, by the number of the pair's record.
pub type Arities = BTreeMap<usize, usize>;

/// A crate's build in one flavour.
pub struct Compilation<'a> {
    pub krate: &'a Crate,
    pub graph: Graph,
    flavour: Flavour,
}

impl<'a> Compilation<'a> {
    pub fn new(krate: &'a Crate, flavour: Flavour) -> Result<Self, Error> {
        Ok(Self {
            krate,
            graph: krate.graph()?,
            flavour,
        })
    }

    /// Holds the dependencies, which all crates share.
    pub fn directory(&self) -> PathBuf {
        self.krate.directory.join(self.flavour.name)
    }

    /// Holds the build with entries, apart from the same crate's build as another's dependency.
    pub fn root_directory(&self) -> PathBuf {
        let stem = self.graph.root().invocation.file_stem();
        self.directory().join(stem + self.flavour.variant)
    }

    /// The root's output with this extension.
    pub fn root_file(&self, extension: &str) -> PathBuf {
        let name = self.graph.root().invocation.crate_name();
        let prefix = if extension == "rlib" { "lib" } else { "" };
        (self.root_directory()).join(format!("{prefix}{name}.{extension}"))
    }

    /// The root's debug information, with the variables of its entries.
    pub fn debug_info(&self) -> Result<DebugInfo, Error> {
        let path = self.root_file("o");
        let is_entry = |name: &str| name.starts_with(ENTRY_PREFIX);
        DebugInfo::read(&files::read(&path)?, is_entry).map_err(|e| Error::unreadable(&path, e))
    }

    /// Whether the root's own code reaches `errno`.
    pub fn reads_errno(&self) -> Result<bool, Error> {
        let path = self.root_file("o");
        let bytes = files::read(&path)?;
        let object = object::File::parse(&*bytes).map_err(|e| Error::unreadable(&path, e))?;
        Ok(object.symbol_by_name(ERRNO_ACCESSOR).is_some())
    }

    /// A dependency's metadata or rlib.
    pub fn library(&self, unit: &Unit) -> PathBuf {
        self.stand_in(&unit.metadata_file)
    }

    /// rustc also sees cargo's own files, for the macros among them, so ours have other names.
    fn stand_in(&self, metadata_file: &Path) -> PathBuf {
        let stem = metadata_file.file_stem().unwrap_or_default().display();
        let extension = if self.flavour.links { "rlib" } else { "rmeta" };
        self.directory().join(format!("{stem}-keq.{extension}"))
    }

    /// Changes whenever the root's output may.
    pub fn key(&self) -> String {
        let Flavour {
            flags,
            dependency_flags,
            root_flags,
            ..
        } = &self.flavour;
        files::digest(&(self.krate.id(), flags, dependency_flags, root_flags))
    }

    /// Brings every output up to date.
    pub fn run(&self) -> Result<(), Error> {
        files::cached(&self.root_file("stamp"), &self.key(), || {
            self.compile_dependencies()?;
            let survey = self.graph.root().survey(&self.krate.directory)?;
            let arities = self.arities(&survey.uses)?;
            let output = self.compile_root(&survey, &arities, &self.flavour.root_flags)?;
            files::write(&self.root_file("stdout"), output.stdout)
        })
    }

    /// The command for `unit`, without `--emit` and `--out-dir`.
    pub fn command(&self, unit: &Unit) -> Command {
        let mut rustc = unit.invocation.command();
        rustc
            .arg(format!("-Ldependency={}", self.directory().display()))
            .args(
                unit.invocation
                    .semantic_arguments(|file| self.stand_in(file)),
            )
            .arg(unit.invocation.crate_type(self.flavour.keeps_binary))
            .args(&self.flavour.flags)
            .args(["--cap-lints=allow", "--error-format=json"]);
        rustc
    }

    fn compile_dependencies(&self) -> Result<(), Error> {
        let units = self.graph.dependencies();
        let outcomes = Vec::from_iter(units.iter().map(|_| OnceLock::<Option<Error>>::new()));
        let next = AtomicUsize::new(0);
        let work = || {
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(unit) = units.get(index) else { return };
                let can_start = (unit.dependencies.iter()).all(|&d| outcomes[d].wait().is_none());
                outcomes[index].get_or_init(|| match can_start {
                    true => self.compile_dependency(unit).err(),
                    // Never shown, since the cause comes earlier.
                    false => Some(Error::Cargo),
                });
            }
        };
        let cores = thread::available_parallelism().map_or(1, usize::from);
        thread::scope(|scope| {
            for _ in 0..self
                .krate
                .jobs
                .unwrap_or(cores)
                .clamp(1, units.len().max(1))
            {
                scope.spawn(work);
            }
        });
        let mut failures = outcomes
            .into_iter()
            .filter_map(|o| o.into_inner().flatten());
        failures.next().map_or(Ok(()), Err)
    }

    fn compile_dependency(&self, unit: &Unit) -> Result<(), Error> {
        let stamp = self.library(unit).with_extension("stamp");
        // Only an optimising rustc leaves small functions to the crates that call them, and then
        // the caller's `overflow-checks` count.
        let (own, root) = (&unit.invocation, &self.graph.root().invocation);
        let inlining = (!own.is_optimised() && own.overflow_checks() != root.overflow_checks())
            .then_some("-Zcross-crate-inline-threshold=never");
        let flags = Vec::from_iter(
            self.flavour
                .dependency_flags
                .iter()
                .copied()
                .chain(inlining),
        );
        let key = (&unit.id, &self.flavour.flags, &flags);
        files::cached(&stamp, &key, || {
            let hash = unit
                .invocation
                .value("-Cextra-filename")
                .unwrap_or_default();
            let emit = if self.flavour.links {
                "link"
            } else {
                "metadata"
            };
            let mut rustc = self.command(unit);
            rustc
                .args(&flags)
                .arg(format!("--emit={emit}"))
                .arg(format!("-Cextra-filename={hash}-keq"))
                .arg("--out-dir")
                .arg(self.directory());
            run(&mut rustc, unit, "compile").map(drop)
        })
    }

    /// A call of a Rust reference cannot be written before its number of parameters is known, and
    /// only its type tells that. So a crate with such pairs is first compiled without those calls.
    fn arities(&self, uses: &[Use]) -> Result<Arities, Error> {
        let uses = uses.iter().filter(|found| {
            matches!(found.record.reference, Reference::Rust(_))
                && !matches!(found.placement, Placement::Refused(_))
        });
        let uses = Vec::from_iter(uses.cloned());
        if uses.is_empty() {
            return Ok(Arities::new());
        }
        let root = self.graph.root();
        files::cached(
            &root.note(&self.krate.directory, "arities"),
            &root.id,
            || {
                let flags = ["--emit=obj", "-Cdebuginfo=2", "-Ccodegen-units=1"];
                let survey = Survey::of_uses(uses.clone());
                self.compile_root(&survey, &Arities::new(), &flags)?;
                let info = self.debug_info()?;
                let arity = |found: &Use| {
                    let function = info.pointee(&found.record.entry("reference"), "keq_result");
                    let arity = function.and_then(|function| info.arity(function));
                    // The compiler then says best what is wrong with calling something else.
                    (
                        found.record.number,
                        arity.unwrap_or(found.record.parameters.len()),
                    )
                };
                Ok(uses.iter().map(arity).collect())
            },
        )
    }

    fn compile_root(
        &self,
        survey: &Survey,
        arities: &Arities,
        flags: &[&str],
    ) -> Result<Output, Error> {
        let root = self.graph.root();
        let plan_file = self.root_file("plan");
        files::write(&plan_file, plan(survey, arities))?;
        files::remove(&self.root_file("o"))?;
        let with_entries = |mut rustc: Command, flags: &[&str]| {
            rustc
                .args(flags)
                .arg("--force-warn=overflowing_literals")
                .arg("--out-dir")
                .arg(self.root_directory())
                .env(EXPANSION_VARIABLE, &plan_file);
            run(&mut rustc, root, "compile")
        };
        let mut rustc = self.command(root);
        if flags.iter().any(|flag| flag.starts_with("--emit=mir")) {
            request_mir_dump(&mut rustc, &mir_crate(root, self.root_file("mir")))?;
        }
        let output = with_entries(rustc, flags).map_err(|failure| {
            // Without the flavour's flags, only the entries can be at fault.
            let mut plain = root.invocation.command();
            plain.args(root.checked_arguments());
            let flags = [
                "--emit=metadata",
                "--cap-lints=allow",
                "--error-format=json",
            ];
            match with_entries(plain, &flags) {
                Err(Error::Compile { output, .. }) => Error::Attribute(output),
                _ => failure,
            }
        })?;
        refuse_wrapped_literals(&output, root, survey)?;
        Ok(output)
    }
}

/// The text that `keq-entries` reads as its plan.
pub fn plan(survey: &Survey, arities: &Arities) -> String {
    let mut plan = String::new();
    for (_, record) in &survey.types {
        let (number, digest) = (record.number, record.digest);
        let _ = writeln!(plan, "{number}\t{digest}\t{}\t\t\t\t", entry_prefix(number));
    }
    for Use {
        record, placement, ..
    } in &survey.uses
    {
        let (qualifier, self_path) = match placement {
            Placement::Free => ("", ""),
            Placement::Associated {
                qualifier,
                self_path,
                ..
            } => (qualifier.as_str(), self_path.as_str()),
            Placement::Refused(_) => continue,
        };
        let (number, digest, prefix) = (record.number, record.digest, entry_prefix(record.number));
        let arity = arities
            .get(&number)
            .map_or_else(String::new, usize::to_string);
        let _ = writeln!(
            plan,
            "{number}\t{digest}\t{prefix}\t{arity}\t{qualifier}\t{self_path}\t{}",
            placement.generics()
        );
    }
    plan
}

/// Lints are off, so that a crate's own `deny` cannot reject the entries. But a literal that does
/// not fit its type would silently change what an option says.
fn refuse_wrapped_literals(output: &Output, unit: &Unit, survey: &Survey) -> Result<(), Error> {
    let stderr = String::from_utf8_lossy(&output.stderr);
    let wrapped = (stderr.lines())
        .filter_map(|line| serde_json::from_str::<Diagnostic>(line).ok())
        .find(|it| is_wrapped_literal(it, unit, survey));
    match wrapped.and_then(|diagnostic| diagnostic.rendered) {
        Some(text) => Err(Error::Attribute(text.replacen("warning", "error", 1))),
        None => Ok(()),
    }
}

/// Whether it is about such a literal in one of the survey's attributes.
pub fn is_wrapped_literal(diagnostic: &Diagnostic, unit: &Unit, survey: &Survey) -> bool {
    let of_types = survey.types.iter().map(|it| &it.1.attribute);
    let uses = (survey.uses.iter()).filter(|it| !matches!(it.placement, Placement::Refused(_)));
    let attributes = of_types.chain(uses.map(|it| &it.record.attribute));
    let mut spans = diagnostic.spans.iter().filter(|span| span.is_primary);
    (diagnostic.code.as_ref()).is_some_and(|it| it.code == "overflowing_literals")
        && spans
            .any(|span| (attributes.clone()).any(|it| it.holds(span, &unit.invocation.directory)))
}

/// Runs rustc, to do `task` to `unit`.
pub fn run(rustc: &mut Command, unit: &Unit, task: &'static str) -> Result<Output, Error> {
    succeeded(output(rustc)?, unit, task)
}

/// Runs rustc, which may fail.
pub fn output(rustc: &mut Command) -> Result<Output, Error> {
    let output = keq_limits::output_within(rustc, TIME_LIMIT);
    output.map_err(Error::io("run", Path::new(rustc.get_program())))
}

/// `output`, unless rustc has failed to do `task` to `unit`.
pub fn succeeded(output: Output, unit: &Unit, task: &'static str) -> Result<Output, Error> {
    if output.status.success() {
        return Ok(output);
    }
    let mut errors = Vec::new();
    for line in String::from_utf8_lossy(&output.stderr).lines() {
        let text = match serde_json::from_str::<Diagnostic>(line) {
            Ok(diagnostic) if diagnostic.level == DiagnosticLevel::Warning => continue,
            Ok(diagnostic) => diagnostic.rendered.unwrap_or(diagnostic.message),
            Err(_) => format!("{line}\n"),
        };
        errors.push(text);
    }
    Err(Error::Compile {
        task,
        krate: unit.invocation.crate_name().to_owned(),
        output: errors.concat().trim_end().to_owned(),
    })
}
