//! This executable as cargo's rustc wrapper, which records each command and changes nothing.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::SystemTime;

use crate::invocation::{self, Invocation};
use crate::scripts::{self, Shims};
use crate::{Error, files};

/// Set for the wrapper: a digest of each variable that `cargo keq` itself was started with.
const INHERITED: &str = "KEQ_INHERITED_VARIABLES";
/// The wrapper that the user has configured, which runs after this one.
const USER_WRAPPER: &str = "KEQ_USER_RUSTC_WRAPPER";
/// Variables that lose their meaning when cargo ends.
const TRANSIENT: [&str; 6] = [
    INHERITED,
    USER_WRAPPER,
    "RUSTC_WRAPPER",
    "CARGO_MAKEFLAGS",
    "MAKEFLAGS",
    "MFLAGS",
];

/// Runs the compiler if this process was started in place of rustc or of a build script's C
/// compiler, and otherwise gives `None`. Call it first in `main`.
pub fn serve_as_rustc_wrapper() -> Option<ExitCode> {
    let served = scripts::serve().or_else(|| run_rustc().map(Err))?;
    Some(served.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::FAILURE
    }))
}

/// Returns only if this is no wrapper, or rustc cannot be run.
fn run_rustc() -> Option<Error> {
    let inherited = env::var(INHERITED).ok()?;
    let mut arguments = env::args_os().skip(1).peekable();
    arguments.peek().filter(|first| *first != "keq")?;
    let line = Vec::from_iter(env::var_os(USER_WRAPPER).into_iter().chain(arguments));
    record(&line, &inherited).err().or_else(|| {
        let cause = Command::new(&line[0]).args(&line[1..]).exec();
        Some(Error::io("run", Path::new(&line[0]))(cause))
    })
}

/// Makes `cargo` run rustc through this executable, and then through the user's own wrapper.
/// Its build scripts get shims under `directory` for their C compilers.
pub fn install(cargo: &mut Command, directory: &Path) -> Result<Shims, Error> {
    let configuration = cargo_config2::Config::load()
        .map_err(|cause| Error::Package(format!("cannot read cargo's configuration: {cause}")))?;
    let shims = Shims::install(&directory.join("keq-compilers"), &configuration)?;
    match configuration.build.rustc_wrapper {
        Some(wrapper) => cargo.env(USER_WRAPPER, wrapper),
        None => cargo.env_remove(USER_WRAPPER),
    };
    let own = env::current_exe().map_err(Error::io("find", Path::new("cargo-keq")))?;
    let ours = (shims.variables.iter()).map(|(name, it)| (name.clone(), it.display().to_string()));
    let inherited = String::from_iter(variables().chain(ours).map(|it| files::digest(&it)));
    cargo.envs(shims.variables.iter().cloned());
    cargo.env("RUSTC_WRAPPER", own).env(INHERITED, inherited);
    Ok(shims)
}

/// The variable's value, unless `cargo keq` itself was started with that.
pub fn added_variable(name: &str) -> Option<String> {
    let (value, inherited) = (env::var(name).ok()?, env::var(INHERITED).ok()?);
    (!inherited.contains(&files::digest(&(name, &value)))).then_some(value)
}

fn record(line: &[OsString], inherited: &str) -> Result<(), Error> {
    let line = line.iter().map(|word| word.to_string_lossy().into_owned());
    let (program, arguments) = invocation::split(line)?;
    // Only what cargo adds is kept, so that the user's secrets are not written to disk.
    let environment: BTreeMap<String, String> = variables()
        .filter(|variable| !inherited.contains(&files::digest(variable)))
        .filter(|(name, _)| !TRANSIENT.contains(&name.as_str()))
        .collect();
    let invocation = Invocation {
        program,
        arguments,
        environment,
        directory: env::current_dir().map_err(Error::io("find", Path::new(".")))?,
        time: SystemTime::now(),
        annotated: None,
    };
    match invocation.metadata_file() {
        Some(metadata) => files::write_json(&invocation::record_beside(&metadata), &invocation),
        None => Ok(()),
    }
}

fn variables() -> impl Iterator<Item = (String, String)> {
    env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
}
