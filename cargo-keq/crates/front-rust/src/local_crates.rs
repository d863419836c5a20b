//! The user's own files that a run's Rust is made from.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cargo_metadata::{Artifact, TargetKind};
use serde::{Deserialize, Serialize};

use crate::{Collection, Error, files};

/// A crate that cargo built from a path, and not from a registry or a repository.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LocalCrate {
    manifest: PathBuf,
    /// Where rustc has listed the files that it read.
    dep_info: PathBuf,
    /// Cargo builds the crate again if this is missing.
    output: PathBuf,
}

impl LocalCrate {
    pub(crate) fn of(artifact: &Artifact) -> Option<Self> {
        artifact
            .package_id
            .repr
            .starts_with("path+")
            .then_some(())?;
        let file: &Path = artifact.filenames.first()?.as_ref();
        // Either `deps/libNAME-HASH.rmeta`, or `build/PACKAGE-HASH/build-script-build`.
        let is_script = artifact.target.kind.contains(&TargetKind::CustomBuild);
        let hashed = if is_script {
            file.parent()?.file_name()
        } else {
            file.file_stem()
        };
        let (_, hash) = hashed?.to_str()?.rsplit_once('-')?;
        let name = artifact.target.name.replace('-', "_");
        let dep_info = file.with_file_name(format!("{name}-{hash}.d"));
        Some(Self {
            manifest: artifact.manifest_path.clone().into(),
            output: match is_script {
                true => dep_info.with_extension(""),
                false => file.to_owned(),
            },
            dep_info,
        })
    }

    /// The files that rustc read, which ran in `root`.
    fn sources(&self, root: &Path) -> Result<Vec<PathBuf>, Error> {
        listed_sources(&self.dep_info, root)
    }

    /// Has cargo build it again if a source has changed since rustc last ran, and says whether so.
    /// Cargo itself goes by times, and overlooks a file that an older one has replaced.
    pub(crate) fn discard_if_stale(&self, root: &Path) -> Result<bool, Error> {
        let Ok(built) = self.dep_info.metadata().and_then(|it| it.modified()) else {
            return Ok(false);
        };
        let hash = |file| Some(*blake3::hash(&std::fs::read(file).ok()?).as_bytes());
        let now = files::digest(&Vec::from_iter(self.sources(root)?.into_iter().map(hash)));
        let stamp = self.dep_info.with_extension("keq-sources");
        let is_stale = files::cached(&stamp, &built, || Ok(now.clone()))? != now;
        if is_stale {
            files::remove(&self.output)?;
        }
        Ok(is_stale)
    }
}

/// The files that rustc has listed in `dep_info`. It ran in `root`.
pub(crate) fn listed_sources(dep_info: &Path, root: &Path) -> Result<Vec<PathBuf>, Error> {
    let bytes = files::read(dep_info)?;
    let rules = String::from_utf8_lossy(&bytes);
    // Each file has a rule of its own, without prerequisites.
    let names = rules.lines().filter_map(|rule| rule.strip_suffix(':'));
    Ok(names
        .map(|name| root.join(name.replace("\\ ", " ")))
        .collect())
}

impl Collection {
    /// The manifests, the lock file, and what rustc read for each crate that is built from a path.
    /// What build scripts write is left out, since it may name the machine or the hour.
    pub fn local_sources(&self) -> Result<BTreeSet<PathBuf>, Error> {
        let root = &self.workspace_root;
        let mut sources = BTreeSet::from([root.join("Cargo.toml"), root.join("Cargo.lock")]);
        for local in &self.local_crates {
            sources.insert(local.manifest.clone());
            sources.extend(local.sources(root)?);
        }
        sources.retain(|source| !source.starts_with(&self.directory));
        Ok(sources)
    }
}
