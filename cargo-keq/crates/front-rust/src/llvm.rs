//! The route through LLVM IR: the crate and its dependencies before any pass has run, and the
//! standard library's own functions from the bitcode in the toolchain's rlibs.

mod archives;
mod policy;

use std::path::{Path, PathBuf};
use std::process::Command;

use keq_front_llvm::{Dialect, LlvmProgram, Source, find_library, library_in};
use keq_ir::{Math, Runtime};

use self::archives::Archives;
use self::policy::RustPolicy;
use crate::compile::{Compilation, Flavour};
use crate::models::Models;
use crate::{Crate, Error, files};

/// `docs/rust.md` gives the reasons.
pub const FLAGS: [&str; 11] = [
    "-Copt-level=1",
    "-Cno-prepopulate-passes",
    "-Clto=off",
    "-Zmir-opt-level=0",
    "-Zmir-preserve-ub",
    "-Zinline-mir=no",
    "-Zmerge-functions=disabled",
    "-Zshare-generics=no",
    "-Zub-checks=yes",
    "-Csymbol-mangling-version=v0",
    "-Csplit-debuginfo=off",
];

pub fn flavour() -> Flavour {
    Flavour {
        name: "llvm",
        flags: FLAGS.to_vec(),
        links: true,
        // The rlibs then hold bitcode in place of machine code, with an index of its symbols.
        dependency_flags: &["-Cdebuginfo=1", "-Clinker-plugin-lto", "-Ccodegen-units=16"],
        root_flags: vec!["--emit=llvm-bc,obj", "-Cdebuginfo=2", "-Ccodegen-units=1"],
        ..Flavour::default()
    }
}

pub fn open(compilation: &Compilation, models: Models) -> Result<LlvmProgram, Error> {
    let toolchain = &compilation.krate.toolchain;
    let library = library(compilation.krate)?;
    let dependencies = compilation.graph.dependencies().iter();
    let policy = RustPolicy {
        dependencies: Archives::new(
            dependencies.map(|unit| compilation.library(unit)),
            Dialect::Strict,
        ),
        standard: Archives::in_directory(&toolchain.libraries, Dialect::Optimised)?,
        own_crates: (compilation.graph.units.iter())
            .map(|unit| unit.invocation.crate_name().to_owned())
            .collect(),
        sysroot: toolchain.sysroot.clone(),
        models,
        reads_errno: compilation.reads_errno()?,
    };
    let root = Source {
        name: compilation.graph.root().invocation.crate_name().to_owned(),
        bytes: files::read(&compilation.root_file("bc"))?,
        dialect: Dialect::Strict,
    };
    let failed = |cause: keq_front_llvm::Error| Error::Route(cause.to_string());
    let program = LlvmProgram::new(&library, Box::new(policy)).map_err(failed)?;
    program.add(&root).map_err(failed)?;
    Ok(program)
}

/// What the build does to calls of the C library. The linker takes a function from
/// `compiler_builtins` before it looks there.
pub fn runtime(compilation: &Compilation) -> Result<Runtime, Error> {
    let libraries = &compilation.krate.toolchain.libraries;
    let standard = Archives::in_directory(libraries, Dialect::Optimised)?;
    let mut own = standard.symbols("compiler_builtins")?;
    own.retain(|symbol| Math::of(symbol).is_some_and(Math::is_inexact));
    let is_optimised = (compilation.graph.units.iter()).any(|it| it.invocation.is_optimised());
    Ok(Runtime {
        own,
        is_optimised,
        reads_errno: compilation.reads_errno()?,
    })
}

/// The libLLVM that reads the crate's bitcode.
pub fn library(krate: &Crate) -> Result<PathBuf, Error> {
    toolchain_library(krate.sysroot())
}

/// The libLLVM of the toolchain in `sysroot`. A distribution's rustc uses the system's, and one that
/// has LLVM built in can be read with that too.
pub fn toolchain_library(sysroot: &Path) -> Result<PathBuf, Error> {
    let installed = || find_library(llvm_version(sysroot)?, []);
    library_in(sysroot).or_else(installed).ok_or_else(|| {
        Error::Route(format!(
            "the toolchain in {} has no libLLVM with which to read its bitcode, and the system has \
             none of the version that `rustc -vV` names",
            sysroot.display()
        ))
    })
}

fn llvm_version(sysroot: &Path) -> Option<u32> {
    let output = Command::new(sysroot.join("bin/rustc")).arg("-vV").output();
    let printed = String::from_utf8(output.ok()?.stdout).ok()?;
    let (_, version) = printed.split_once("LLVM version: ")?;
    version.split('.').next()?.parse().ok()
}
