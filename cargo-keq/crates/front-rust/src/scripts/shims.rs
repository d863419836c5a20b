//! Putting this executable in front of the C compilers that build scripts run.
//!
//! A folder at the start of `PATH` has a shim for each compiler and launcher that is installed, so
//! that `cc`, `make`, `cmake` and a script's own commands all pass through one. Where `CC` names a
//! compiler that `PATH` would not lead to, it names a shim for that.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::SystemTime;

use cargo_config2::Config;

use super::calls;
use crate::{Error, files};

/// The first argument by which a shim runs this executable. Its folder and the command follow.
const AS_SHIM: &str = "--as-c-compiler";

/// A launcher may answer from its cache, and then runs no compiler.
const PROGRAMS: [&str; 16] = [
    "c++",
    "g++",
    "clang++",
    "cc",
    "gcc",
    "clang",
    "c89",
    "c99",
    "c11",
    "ccache",
    "sccache",
    "distcc",
    "icecc",
    "cachepot",
    "buildcache",
    "kache",
];

/// The shims for one run of cargo.
pub struct Shims {
    /// What cargo's environment needs for them.
    pub variables: Vec<(String, OsString)>,
    /// A script that ran before this time did so without any.
    pub since: SystemTime,
}

impl Shims {
    /// Writes those that are missing under `directory`.
    pub fn install(directory: &Path, configuration: &Config) -> Result<Self, Error> {
        let own = env::current_exe().map_err(Error::io("find", Path::new("cargo-keq")))?;
        let search = Vec::from_iter(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
        let entries = search.iter().flat_map(fs::read_dir).flatten().flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        let names = BTreeSet::from_iter(names.filter(|name| is_compiler(name)));
        // A shim names its own folder. One that was moved with `target` would run itself for ever.
        let folder = directory.join(&files::digest(&(&own, directory, &names))[..16]);
        files::create_directory(&folder)?;
        let write = |name: &str, line: &dyn Fn() -> Result<Vec<OsString>, Error>| match folder
            .join(name)
            .exists()
        {
            true => Ok(()),
            false => write_shim(&own, &folder, name, line()?),
        };
        for name in &names {
            write(name, &|| Ok(vec![name.into()]))?;
        }
        let mut variables = Vec::new();
        for (variable, value) in compiler_variables(configuration) {
            let first = value.split_whitespace().next();
            if first.is_some_and(|first| !names.contains(first)) {
                // Cargo runs a script again when the variable changes.
                let stem = Path::new(first.unwrap_or_default()).file_name();
                let digest = files::digest(&value);
                let name = format!("{}-{}", stem.unwrap_or_default().display(), &digest[..8]);
                write(&name, &|| compiler_line(&value, configuration))?;
                variables.push((variable, name.into()));
            }
        }
        let search = env::join_paths([&folder].into_iter().chain(&search));
        let search = search.map_err(|cause| {
            Error::Package(format!("cannot put {} in PATH: {cause}", folder.display()))
        })?;
        variables.push(("PATH".to_owned(), search));
        let marker = directory.join("since");
        files::cached(&marker, &(), || Ok(()))?;
        let since = marker.metadata().and_then(|it| it.modified());
        let since = since.map_err(Error::io("read", &marker))?;
        Ok(Self { variables, since })
    }
}

/// Such as `gcc`, `clang-18` or `x86_64-linux-gnu-gcc-12`.
fn is_compiler(name: &str) -> bool {
    let name = name.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.');
    let name = name.strip_suffix('-').unwrap_or(name);
    let last = name.rsplit('-').next().unwrap_or(name);
    (PROGRAMS.iter()).any(|it| it.trim_end_matches(|it: char| it.is_ascii_digit()) == last)
}

/// The variables that name a compiler of C or C++, as cargo hands them to build scripts.
fn compiler_variables(configuration: &Config) -> BTreeMap<String, String> {
    let configured = configuration.env.iter();
    let configured = configured.map(|(name, it)| (name.into(), it.value.clone()));
    let all = (configured.chain(env::vars_os()))
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    // `CC_ENABLE_DEBUG_OUTPUT` and its kin name no target.
    let is_for_target = |it: &str| it.starts_with(env::consts::ARCH);
    all.filter(|(name, _)| {
        let name = name.replacen("CXX", "CC", 1);
        matches!(name.as_str(), "CC" | "HOST_CC" | "TARGET_CC")
            || name.strip_prefix("CC_").is_some_and(is_for_target)
    })
    .collect()
}

/// The command that the `cc` crate makes of `CC=value`.
fn compiler_line(value: &str, configuration: &Config) -> Result<Vec<OsString>, Error> {
    let failure = |cause: String| Error::Package(format!("cannot use `CC={value}`: {cause}"));
    let host = (configuration.host_triple()).map_err(|cause| failure(cause.to_string()))?;
    let search = env::var_os("PATH").unwrap_or_default();
    let variables = [
        ("CC", value.into()),
        ("CFLAGS", "".into()),
        ("PATH", search),
    ];
    let tool = cc::Build::new()
        .set_envs_snapshot::<_, _, OsString>(variables)
        .host(host)
        .target(host)
        .opt_level(0)
        .no_default_flags(true)
        .cargo_metadata(false)
        .cargo_warnings(false)
        .try_get_compiler();
    let command = (tool.map_err(|cause| failure(cause.to_string()))?).to_command();
    let line = [command.get_program()]
        .into_iter()
        .chain(command.get_args());
    Ok(line.map(OsStr::to_owned).collect())
}

fn write_shim(own: &Path, folder: &Path, name: &str, line: Vec<OsString>) -> Result<(), Error> {
    let words = [own.into(), AS_SHIM.into(), folder.into()].into_iter();
    let words = Vec::from_iter(
        words
            .chain(line)
            .map(|it| it.to_string_lossy().into_owned()),
    );
    let path = folder.join(name);
    let write = || {
        let line = shlex::try_join(words.iter().map(String::as_str));
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        let line = line.map_err(std::io::Error::other)?;
        writeln!(file, "#!/bin/sh\nexec {line} \"$@\"")?;
        (file.as_file()).set_permissions(Permissions::from_mode(0o755))?;
        file.into_temp_path().persist(&path)?;
        Ok(())
    };
    write().map_err(Error::io("write", &path))
}

/// Runs the C compiler if a shim started this process, and otherwise gives `None`.
pub fn serve() -> Option<Result<ExitCode, Error>> {
    let mut arguments = env::args_os().skip(1);
    arguments.next().filter(|first| first == AS_SHIM)?;
    let folder = PathBuf::from(arguments.next()?);
    let line = Vec::from_iter(arguments);
    // Without the shims, what a launcher runs is not recorded twice, and cannot lead back here.
    let search = env::var_os("PATH").unwrap_or_default();
    let search = env::split_paths(&search).filter(|it| it.parent() != folder.parent());
    let status = Command::new(line.first()?)
        .args(&line[1..])
        .env("PATH", env::join_paths(search).ok()?)
        .status();
    Some(match status {
        Ok(status) if status.success() => calls::record(&line).map(|()| ExitCode::SUCCESS),
        Ok(status) => Ok(ExitCode::from(status.code().unwrap_or(1) as u8)),
        Err(cause) => Err(Error::io("run", Path::new(&line[0]))(cause)),
    })
}
