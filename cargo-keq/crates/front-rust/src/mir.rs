//! The route through MIR.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::process::Command;

use keq_front_mir::{MirProgram, Requirement};
use keq_ir::{Action, Definition, Operand, Program};
use rustc_hash::FxHashMap;

use crate::compile::{self, Compilation, Flavour};
use crate::graph::Unit;
use crate::{Crate, Error, files};

pub fn flavour() -> Flavour {
    Flavour {
        name: "mir",
        flags: keq_front_mir::FLAGS.to_vec(),
        root_flags: [keq_front_mir::ROOT_FLAGS, &["--emit=mir,obj"]].concat(),
        ..Flavour::default()
    }
}

pub fn open<Guard>(
    compilation: &Compilation,
    compiling: impl Fn() -> Guard + 'static,
) -> Result<MirProgram, Error> {
    let build = keq_front_mir::Build {
        root: mir_crate(compilation.graph.root(), compilation.root_file("mir")),
        object: compilation.root_file("o"),
        type_sizes: compilation.root_file("stdout"),
        dependencies: (compilation.graph.dependencies().iter())
            .map(|unit| mir_crate(unit, mir_file(compilation, unit)))
            .collect(),
    };
    let (krate, chosen) = (compilation.krate.clone(), OnceCell::new());
    let ensure = move |requirement: Requirement| {
        let check = |name: &str, reasons: fn(&Chosen) -> &Reasons| {
            let chosen = chosen.get_or_init(|| {
                let _guard = compiling();
                chosen_symbols(&krate).map_err(|error| error.to_string())
            });
            let reason = reasons(chosen.as_ref()?).get(name);
            reason.cloned().map_or(Ok(String::new()), Err)
        };
        let compiled = match requirement {
            Requirement::NotRenamed(name) => return check(name, |it| &it.renamed),
            Requirement::NotExported(name) => return check(name, |it| &it.exported),
            Requirement::Mir(wanted) => {
                let _guard = compiling();
                emit_mir(&krate, &wanted.mir).map(|()| String::new())
            }
            Requirement::Resolved { dependency, source } => {
                let _guard = compiling();
                resolve(&krate, &dependency.mir, source)
            }
        };
        compiled.map_err(|error| error.to_string())
    };
    MirProgram::open(build, Box::new(ensure)).map_err(|cause| Error::Route(cause.to_string()))
}

/// For each name, why it does not meet a [`Requirement`].
type Reasons = FxHashMap<String, String>;

/// The functions whose symbols their crates have chosen.
#[derive(Default)]
struct Chosen {
    renamed: Reasons,
    exported: Reasons,
}

fn chosen_symbols(krate: &Crate) -> Result<Chosen, Error> {
    let (graph, mut chosen) = (krate.graph()?, Chosen::default());
    for unit in &graph.units {
        let (survey, owner) = (unit.survey(&krate.directory)?, unit.invocation.crate_name());
        for name in survey.renamed {
            let reason = format!("`{owner}` gives it a `#[link_name]`");
            chosen.renamed.insert(name, reason);
        }
        // The root's object file has its own.
        if unit.id != krate.id() {
            for name in survey.exported {
                chosen
                    .exported
                    .insert(name, format!("`{owner}` exports it"));
            }
        }
    }
    Ok(chosen)
}

/// Asks for the functions nearest to `entry`, and so for the MIR of the crates that define them.
pub fn read_ahead(program: &dyn Program, entry: &str) {
    const MOST_FUNCTIONS: usize = 200;
    let mut met = Vec::from_iter(program.find_function(entry));
    for next in 0..MOST_FUNCTIONS {
        let Some(&id) = met.get(next) else { return };
        let Ok(Definition::Body(function)) = program.function(id) else {
            continue;
        };
        for operand in function.actions().flat_map(Action::operands) {
            match operand {
                Operand::Function(callee) if !met.contains(&callee) => met.push(callee),
                _ => {}
            }
        }
    }
}

fn mir_file(compilation: &Compilation, dependency: &Unit) -> PathBuf {
    compilation.library(dependency).with_extension("mir")
}

/// The dependency whose MIR goes to this file.
fn dependency<'a>(compilation: &'a Compilation, file: &Path) -> Result<&'a Unit, Error> {
    (compilation.graph.dependencies().iter())
        .find(|unit| mir_file(compilation, unit) == file)
        .ok_or_else(|| Error::unreadable(file, "no dependency has this MIR"))
}

/// Meets a [`Requirement::Resolved`] for the dependency whose MIR goes to `file`.
fn resolve(krate: &Crate, file: &Path, source: &str) -> Result<String, Error> {
    let compilation = Compilation::new(krate, flavour())?;
    let unit = dependency(&compilation, file)?;
    let library = (file.with_extension("paths")).join(format!("{}.rs", files::digest(&source)));
    files::cached(&library.with_extension("json"), &unit.id, || {
        files::write(&library, source)?;
        let mut rustc = unit.invocation.command();
        rustc
            .args(unit.invocation.toolchain_arguments())
            .arg(format!(
                "-Ldependency={}",
                compilation.directory().display()
            ))
            .arg(format!(
                "--extern={}={}",
                unit.invocation.crate_name(),
                compilation.library(unit).display()
            ))
            .args(keq_front_mir::RESOLVE_FLAGS)
            .arg(&library);
        // A private path has no answer, and that is worth keeping too.
        Ok(match compile::run(&mut rustc, unit, "resolve a path in") {
            Ok(output) => String::from_utf8_lossy(&output.stdout).into_owned(),
            Err(Error::Compile { .. }) => String::new(),
            Err(error) => return Err(error),
        })
    })
}

/// Writes a dependency's MIR, which is large and seldom needed.
fn emit_mir(krate: &Crate, file: &Path) -> Result<(), Error> {
    let compilation = Compilation::new(krate, flavour())?;
    let unit = dependency(&compilation, file)?;
    let key = (&unit.id, keq_front_mir::FLAGS);
    files::cached(&files::with_suffix(file, ".stamp"), &key, || {
        let mut rustc = compilation.command(unit);
        rustc.args(["--emit=mir", "-o"]).arg(file);
        request_mir_dump(&mut rustc, &mir_crate(unit, file.to_owned()))?;
        compile::run(&mut rustc, unit, "write the MIR of").map(drop)
    })
}

/// `unit`, with its MIR in the file `mir`.
pub fn mir_crate(unit: &Unit, mir: PathBuf) -> keq_front_mir::Crate {
    keq_front_mir::Crate {
        name: unit.invocation.crate_name().to_owned(),
        mir,
        directory: unit.invocation.directory.clone(),
        overflow_checks: unit.invocation.overflow_checks(),
        dependencies: unit.dependencies.clone(),
    }
}

/// Has `rustc` also write what the MIR file leaves out.
pub fn request_mir_dump(rustc: &mut Command, krate: &keq_front_mir::Crate) -> Result<(), Error> {
    let directory = krate.dump_directory();
    if directory.exists() {
        std::fs::remove_dir_all(&directory).map_err(Error::io("remove", &directory))?;
    }
    rustc.args(krate.dump_flags());
    files::remove(&krate.mir)
}
