//! Where the `keq` package that goes with this program is to be had.

use std::path::{Path, PathBuf};
use std::{env, fs};

use toml_edit::DocumentMut;

use crate::{Error, real, relative};

/// The source of a dependency.
#[derive(Debug, PartialEq)]
pub enum Origin {
    /// A repository, and the key and value that choose a commit.
    Git(String, Option<(&'static str, String)>),
    /// The package's folder.
    Path(PathBuf),
    /// This program's version, from the registry.
    Registry,
}

impl Origin {
    /// Where this program came from. Cargo has that source on disk, so it works offline.
    pub fn of_this_program() -> Result<Self, Error> {
        let root = env::current_exe().ok();
        let root = root.as_deref().and_then(|it| it.parent()?.parent());
        let record = root.and_then(|it| fs::read_to_string(it.join(".crates.toml")).ok());
        match record.as_deref().and_then(Self::installed) {
            Some(origin) => Ok(origin),
            None => Self::checkout(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..")),
        }
    }

    /// What `cargo install` has recorded, unless that is the path that this program was built at.
    fn installed(record: &str) -> Option<Self> {
        let record: DocumentMut = record.parse().ok()?;
        let mut packages = record.get("v1")?.as_table()?.iter().map(|(id, _)| id);
        let own = concat!("cargo-keq ", env!("CARGO_PKG_VERSION"), " (");
        let source = packages.find_map(|id| id.strip_prefix(own)?.strip_suffix(')'))?;
        match source.split_once('+')? {
            ("git", place) => {
                let (url, commit) = place.rsplit_once('#')?;
                let url = url.split('?').next()?.to_owned();
                Some(Self::Git(url, Some(("rev", commit.to_owned()))))
            }
            ("registry" | "sparse", _) => Some(Self::Registry),
            _ => None,
        }
    }

    /// The package in `folder`, or in the checkout that `folder` is.
    pub fn checkout(folder: &Path) -> Result<Self, Error> {
        let is_keq = |package: &PathBuf| {
            let text = fs::read_to_string(package.join("Cargo.toml")).unwrap_or_default();
            let manifest: DocumentMut = text.parse().unwrap_or_default();
            let name = manifest.get("package").and_then(|it| it.get("name"));
            name.and_then(|it| it.as_str()) == Some("keq")
        };
        let mut packages = [folder.join("keq-runtime"), folder.to_owned()].into_iter();
        let missing = || Error::NoOrigin(format!("it is not in {}", folder.display()));
        Ok(Self::Path(real(packages.find(is_keq).ok_or_else(missing)?)))
    }

    /// Whether only this machine has it, for a project in the folder `project`.
    pub fn is_local(&self, project: &Path) -> bool {
        match self {
            Self::Git(url, _) => url.starts_with("file:"),
            Self::Path(path) => !path.starts_with(real(project)),
            Self::Registry => false,
        }
    }

    /// The dependency's keys and values, in a manifest in `folder`.
    pub fn keys(&self, folder: &Path, project: &Path) -> Vec<(&'static str, String)> {
        match self {
            Self::Git(url, commit) => [("git", url.clone())]
                .into_iter()
                .chain(commit.clone())
                .collect(),
            Self::Path(path) if self.is_local(project) => {
                vec![("path", path.display().to_string())]
            }
            Self::Path(path) => vec![("path", relative(path, folder))],
            Self::Registry => vec![("version", format!("={}", env!("CARGO_PKG_VERSION")))],
        }
    }
}

#[test]
fn an_installation_from_git_is_followed_to_its_commit() {
    let installed = |source: &str| {
        let version = env!("CARGO_PKG_VERSION");
        Origin::installed(&format!(
            "[v1]\n\"cargo-keq-x 1.0.0 (git+file:///x#0)\" = []\n\"cargo-keq {version} ({source})\" = []"
        ))
    };
    assert_eq!(
        installed("git+file:///srv/keq?branch=main#1f3a"),
        Some(Origin::Git(
            "file:///srv/keq".into(),
            Some(("rev", "1f3a".into()))
        ))
    );
    assert_eq!(installed("registry+file:///index"), Some(Origin::Registry));
    assert_eq!(installed("path+file:///srv/keq/cargo-keq"), None);
}
