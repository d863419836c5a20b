//! How build scripts compile C.

mod calls;
mod libraries;
pub(crate) mod members;
mod shims;

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use cargo_metadata::{BuildScript, PackageId};
use serde::{Deserialize, Serialize};

pub(crate) use self::shims::{Shims, serve};
use crate::cargo::Checked;
use crate::graph::Graph;
use crate::invocation::{self, Invocation};
use crate::{Error, files};

/// A build script that has compiled C.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Script {
    /// Its package's name.
    pub package: String,
    /// The folder of that package's manifest.
    pub root: PathBuf,
    /// Whether the package is built from a path, and not from a registry or a repository.
    pub is_local: bool,
    /// Its `OUT_DIR`.
    pub output: PathBuf,
    /// A compilation database of its commands.
    pub commands: PathBuf,
    /// The names of the C files in its libraries that none of those compiles.
    pub unseen: Vec<String>,
    /// A JSON list of the functions in its libraries whose source is generated or not known.
    pub untraced: Option<PathBuf>,
    /// Whether the crate of the pair in question links its package.
    pub is_linked: bool,
}

/// What is known of a script's last run.
#[derive(Serialize, Deserialize)]
enum Run {
    /// Its calls are not all known.
    Partial,
    WithoutC,
    WithC(Gaps),
}

/// What a script's calls do not account for; see [`Script`].
#[derive(Serialize, Deserialize)]
struct Gaps {
    unseen: Vec<String>,
    untraced: Option<PathBuf>,
}

/// The scripts of one run of cargo.
#[derive(Default)]
pub(crate) struct Runs {
    /// The package, the `OUT_DIR` and the gaps of each that has compiled C.
    with_c: Vec<(PackageId, PathBuf, Gaps)>,
    /// Whether cargo has to run one again, from nothing, for all its calls to be known.
    pub is_stale: bool,
}

fn commands_file(output: &Path) -> PathBuf {
    output.with_file_name("keq-commands.json")
}

impl Runs {
    /// `root` is the workspace's, and `since` is [`Shims::since`].
    pub fn add(
        &mut self,
        script: &BuildScript,
        root: &Path,
        since: SystemTime,
    ) -> Result<(), Error> {
        let output = script.out_dir.as_std_path();
        // There is none if cargo's configuration stands in for the script.
        let Some(folder) = output.parent().filter(|_| output.is_dir()) else {
            return Ok(());
        };
        let time = calls::last_run(output);
        let gather = || gather(script, root, time, since);
        match files::cached(&folder.join("keq-run.json"), &time, gather)? {
            Run::Partial => {
                self.is_stale = true;
                fs::remove_dir_all(folder).map_err(Error::io("remove", folder))?;
            }
            Run::WithoutC => {}
            Run::WithC(gaps) => {
                (self.with_c).push((script.package_id.clone(), output.to_owned(), gaps));
            }
        }
        Ok(())
    }

    /// That of a crate which cargo has checked. A package that build scripts use has another too.
    pub fn script(&self, package: &PackageId, metadata: &Path) -> Result<Option<Script>, Error> {
        if self.with_c.iter().all(|(own, ..)| own != package) {
            return Ok(None);
        }
        let invocation: Invocation = files::read_json(&invocation::record_beside(metadata))?;
        let variable = |name: &str| {
            invocation
                .environment
                .get(name)
                .cloned()
                .unwrap_or_default()
        };
        let output = PathBuf::from(variable("OUT_DIR"));
        let found = self.with_c.iter().find(|(_, own, _)| *own == output);
        Ok(found.map(|(.., gaps)| Script {
            package: variable("CARGO_PKG_NAME"),
            root: variable("CARGO_MANIFEST_DIR").into(),
            is_local: package.repr.starts_with("path+"),
            commands: commands_file(&output),
            output,
            unseen: gaps.unseen.clone(),
            untraced: gaps.untraced.clone(),
            is_linked: false,
        }))
    }
}

/// Writes the compilation database of the script's run at this `time`.
fn gather(
    script: &BuildScript,
    root: &Path,
    time: Option<SystemTime>,
    since: SystemTime,
) -> Result<Run, Error> {
    let output = script.out_dir.as_std_path();
    let calls = match time {
        Some(time) if time < since => None,
        Some(time) => calls::of_run(output, time)?,
        None => Some(BTreeSet::new()),
    };
    let Some(calls) = calls else {
        return Ok(Run::Partial);
    };
    let linked = libraries::linked(script, root);
    let mut unseen = BTreeSet::from_iter(linked.iter().flat_map(|it| it.sources.clone()));
    unseen.retain(|name| !calls.iter().any(|call| call.file.ends_with(name)));

    let mut originals = Vec::from_iter(calls.iter().map(|call| &call.file));
    originals.retain(|file| !file.starts_with(output) && !is_written_since(file, time));
    let is_original = |name: &String| originals.iter().any(|file| file.ends_with(name));
    let objects = linked.into_iter().chain(libraries::loose(script));
    let untraced =
        objects.filter(|it| it.sources.is_empty() || !it.sources.iter().all(is_original));
    let untraced = BTreeSet::from_iter(untraced.flat_map(|it| it.functions));
    if calls.is_empty() && unseen.is_empty() && untraced.is_empty() {
        return Ok(Run::WithoutC);
    }
    files::write_json(&commands_file(output), &calls)?;
    let list = output.with_file_name("keq-untraced.json");
    files::write_json(&list, &untraced)?;
    Ok(Run::WithC(Gaps {
        unseen: Vec::from_iter(unseen),
        untraced: (!untraced.is_empty()).then_some(list),
    }))
}

/// A copy may keep its original's time of modification, but not that of its last change.
fn is_written_since(file: &Path, time: Option<SystemTime>) -> bool {
    let changed = file.metadata().ok().map(|it| {
        SystemTime::UNIX_EPOCH + Duration::new(it.ctime().max(0) as u64, it.ctime_nsec() as u32)
    });
    time.is_some() && changed >= time
}

impl Script {
    /// Those of the `checked` crates, each once. `graph` has the crates that count as linked.
    pub(crate) fn all(checked: &[Checked], graph: Option<&Graph>) -> Vec<Self> {
        let units = graph.iter().flat_map(|graph| &graph.units);
        let linked = units.filter_map(|unit| unit.invocation.environment.get("OUT_DIR"));
        let linked = BTreeSet::from_iter(linked.map(Path::new));
        let mut all = Vec::from_iter(checked.iter().filter_map(|it| it.script.clone()));
        all.sort_by(|a, b| (&a.package, &a.output).cmp(&(&b.package, &b.output)));
        all.dedup_by(|a, b| a.output == b.output);
        for script in &mut all {
            script.is_linked = linked.contains(&*script.output);
        }
        all
    }

    /// Whether `file` may be among those that it compiles. A published package knows only its own.
    pub(crate) fn may_compile(&self, file: &Path) -> bool {
        self.is_local || file.starts_with(&self.root)
    }
}
