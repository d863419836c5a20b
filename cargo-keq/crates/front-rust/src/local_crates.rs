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
        Some(Self {
            manifest: artifact.manifest_path.clone().into(),
            dep_info: file.with_file_name(format!("{name}-{hash}.d")),
        })
    }
}

impl Collection {
    /// The manifests, the lock file, and what rustc read for each crate that is built from a path.
    /// What build scripts write is left out, since it may name the machine or the hour.
    pub fn local_sources(&self) -> Result<BTreeSet<PathBuf>, Error> {
        let root = &self.workspace_root;
        let mut sources = BTreeSet::from([root.join("Cargo.toml"), root.join("Cargo.lock")]);
        for LocalCrate { manifest, dep_info } in &self.local_crates {
            sources.insert(manifest.clone());
            let bytes = files::read(dep_info)?;
            let rules = String::from_utf8_lossy(&bytes);
            // Each file has a rule of its own, without prerequisites.
            let names = rules.lines().filter_map(|rule| rule.strip_suffix(':'));
            sources.extend(names.map(|name| root.join(name.replace("\\ ", " "))));
        }
        sources.retain(|source| !source.starts_with(&self.directory));
        Ok(sources)
    }
}
