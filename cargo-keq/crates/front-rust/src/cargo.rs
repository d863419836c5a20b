//! Running cargo.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use cargo_metadata::diagnostic::DiagnosticLevel;
use cargo_metadata::{BuildScript, Message, Metadata, PackageId, TargetKind};

use crate::invocation::EXPANSION_VARIABLE;
use crate::local_crates::LocalCrate;
use crate::scripts::{Runs, Script};
use crate::{Error, Request, packages, wrapper};

/// The profile `test`, by a name that does not make `cargo check` set `cfg(test)`.
const TEST_PROFILE: &str = "keq-test";

/// A library, binary or example that cargo has checked.
pub struct Checked {
    pub package: PackageId,
    pub metadata_file: PathBuf,
    /// Its package's, if that has compiled C.
    pub script: Option<Script>,
}

/// Describes the workspace's own packages, which needs no network.
pub fn workspace(request: &Request) -> Result<Metadata, Error> {
    metadata(request, "--no-deps")
}

/// Describes every package that the workspace can depend on, and has cargo download them.
pub fn all_packages(request: &Request) -> Result<Metadata, Error> {
    metadata(request, "--all-features")
}

fn metadata(request: &Request, extent: &str) -> Result<Metadata, Error> {
    let mut cargo = cargo();
    cargo.args(["metadata", "--format-version=1", extent]);
    let output = run(cargo.args(request.common_arguments()))?;
    serde_json::from_slice(&output)
        .map_err(|cause| Error::Package(format!("cannot read cargo's metadata: {cause}")))
}

/// Runs `cargo check` into `directory`, with every command of rustc and of the C compiler recorded there.
pub fn check(
    request: &Request,
    workspace: &Metadata,
    directory: &Path,
) -> Result<(Vec<Checked>, Vec<LocalCrate>), Error> {
    let (mut cargo, mut request) = (cargo(), request.clone());
    if request.profile.as_deref() == Some("test") {
        cargo.arg(format!("--config=profile.{TEST_PROFILE}.inherits='test'"));
        request.profile = Some(TEST_PROFILE.to_owned());
    }
    let format = match request.is_repeated {
        true => "--message-format=json",
        false => "--message-format=json-render-diagnostics",
    };
    cargo
        .args(["check", format])
        .args(request.cargo_arguments())
        .args(build_flags(&request, workspace)?)
        .arg("--target-dir")
        .arg(directory)
        .env("CARGO_BUILD_BUILD_DIR", directory)
        .env_remove(EXPANSION_VARIABLE);
    let shims = wrapper::install(&mut cargo, directory)?;
    // The second time is for what cargo took for fresh, and the third for a script among that.
    for _ in 0..3 {
        let (mut checked, local, scripts) = artifacts(&run(&mut cargo)?);
        let mut runs = Runs::default();
        for script in &scripts {
            runs.add(script, workspace.workspace_root.as_std_path(), shims.since)?;
        }
        let mut is_stale = runs.is_stale;
        for built in &local {
            is_stale |= built.discard_if_stale(workspace.workspace_root.as_std_path())?;
        }
        if !is_stale {
            for one in &mut checked {
                one.script = runs.script(&one.package, &one.metadata_file)?;
            }
            return Ok((checked, local));
        }
    }
    Err(Error::Package(
        "a source file changed during the build; run this again".into(),
    ))
}

/// What cargo's messages say that it has checked, built or run.
fn artifacts(output: &[u8]) -> (Vec<Checked>, Vec<LocalCrate>, Vec<BuildScript>) {
    let (mut checked, mut local, mut scripts) = (Vec::new(), Vec::new(), Vec::new());
    for message in Message::parse_stream(output) {
        let artifact = match message {
            Ok(Message::CompilerArtifact(artifact)) => artifact,
            Ok(Message::BuildScriptExecuted(script)) => {
                scripts.push(script);
                continue;
            }
            _ => continue,
        };
        local.extend(LocalCrate::of(&artifact));
        // What is linked, and so has other files, is built for a build script or a macro.
        if let [file] = artifact.filenames.as_slice()
            && file.extension() == Some("rmeta")
            && !artifact.target.kind.contains(&TargetKind::CustomBuild)
            && !artifact.profile.test
        {
            let target = artifact.target;
            let order = (target.is_example(), target.is_bin(), target.name);
            let checked_crate = Checked {
                package: artifact.package_id,
                metadata_file: file.into(),
                script: None,
            };
            checked.push((order, checked_crate));
        }
    }
    checked.sort_by(|a, b| a.0.cmp(&b.0));
    let checked = checked.into_iter().map(|(_, checked)| checked);
    (checked.collect(), local, scripts)
}

/// The build's own flags. They may name targets, and then cargo's default ones must be named too.
fn build_flags<'r>(request: &'r Request, workspace: &Metadata) -> Result<Vec<&'r str>, Error> {
    use TargetKind::{Bench, Bin, CustomBuild, Example, Test};
    let mut flags = Vec::from_iter(request.build_flags.iter().map(String::as_str));
    if !flags.is_empty() {
        let selected = packages::selected(request, workspace)?;
        let mut kinds = (selected.iter().flat_map(|it| &it.targets)).flat_map(|it| &it.kind);
        let has_library = kinds.any(|it| !matches!(it, Bench | Bin | CustomBuild | Example | Test));
        flags.push("--bins");
        flags.extend(has_library.then_some("--lib"));
    }
    Ok(flags)
}

pub fn cargo() -> Command {
    Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()))
}

fn run(cargo: &mut Command) -> Result<Vec<u8>, Error> {
    let output = cargo.stderr(Stdio::inherit()).output();
    let output = output.map_err(Error::io("run", Path::new(cargo.get_program())))?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    // Those that cargo was not asked to show.
    for message in Message::parse_stream(output.stdout.as_slice()).flatten() {
        if let Message::CompilerMessage(it) = message
            && it.message.level == DiagnosticLevel::Error
        {
            eprint!("{}", it.message.rendered.unwrap_or(it.message.message));
        }
    }
    Err(Error::Cargo)
}
