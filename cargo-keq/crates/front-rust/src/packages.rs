//! Which packages the user means.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use cargo_metadata::{Metadata, Package, PackageId};

use crate::{Error, Request, cargo};

/// The members that cargo builds for `request`, by name.
pub fn selected<'a>(request: &Request, workspace: &'a Metadata) -> Result<Vec<&'a Package>, Error> {
    let named = |specs: &[String], package| specs.iter().any(|spec| names(spec, package));
    let mut members = workspace.workspace_packages();
    if let Some(stranger) =
        (request.packages.iter()).find(|spec| !members.iter().any(|package| names(spec, package)))
    {
        return Err(Error::Package(format!(
            "`{stranger}` is not a member of this workspace, so its pairs cannot be proven here"
        )));
    }
    if request.workspace {
        members.retain(|package| !named(&request.exclude, package));
    } else if request.packages.is_empty() {
        members = workspace.workspace_default_packages();
    } else {
        members.retain(|package| named(&request.packages, package));
    }
    members.sort_by_key(|package| package.name.as_str());
    Ok(members)
}

/// Whether `spec`, a name or pattern with an optional version, or a URL, stands for `package`.
fn names(spec: &str, package: &Package) -> bool {
    if spec.contains("://") {
        let id = package.id.repr.as_str();
        let (place, _) = id.split_once('#').unwrap_or((id, ""));
        return id.ends_with(spec) || place.ends_with(spec);
    }
    let (name, version) = spec.split_once(['@', ':']).unwrap_or((spec, ""));
    glob::Pattern::new(name).is_ok_and(|pattern| pattern.matches(&package.name))
        && (version.is_empty()
            || format!("{}.", package.version).starts_with(&format!("{version}.")))
}

pub fn root(package: &Package) -> &Path {
    let manifest = package.manifest_path.as_std_path();
    manifest.parent().unwrap_or(manifest)
}

/// `files`, without those that an earlier one names too.
pub fn distinct_files(mut files: Vec<PathBuf>) -> Vec<PathBuf> {
    let mut seen = HashSet::new();
    files.retain(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));
    files
}

/// Finds dependencies' folders. It asks cargo only when a pair needs one.
pub struct Dependencies<'a> {
    request: &'a Request,
    metadata: OnceCell<Option<Metadata>>,
}

impl<'a> Dependencies<'a> {
    pub fn new(request: &'a Request) -> Self {
        Self {
            request,
            metadata: OnceCell::new(),
        }
    }

    /// The root folder of the nearest dependency of `user` that `spec` names.
    pub fn root_of(&self, spec: &str, user: &Package) -> Result<PathBuf, String> {
        let metadata = self
            .metadata
            .get_or_init(|| cargo::all_packages(self.request).ok());
        let (metadata, graph) = (metadata.as_ref())
            .and_then(|metadata| Some((metadata, metadata.resolve.as_ref()?)))
            .ok_or_else(|| format!("cargo could not fetch the dependencies, to find `{spec}`"))?;
        let renamed = user
            .dependencies
            .iter()
            .find(|d| d.rename.as_deref() == Some(spec));
        let matches = |package: &&Package| match renamed {
            Some(wanted) => package.name == wanted.name && wanted.req.matches(&package.version),
            None => names(spec, package),
        };
        let mut seen: Vec<&PackageId> = vec![&user.id];
        let mut level = seen.clone();
        while !level.is_empty() {
            let found = Vec::from_iter(level.iter().map(|id| &metadata[*id]).filter(matches));
            match found.as_slice() {
                [] => {}
                [only] => return Ok(root(only).to_owned()),
                several => {
                    let choices = several.iter().map(|p| format!("{}@{}", p.name, p.version));
                    let choices = Vec::from_iter(choices).join("` or `");
                    return Err(format!("`{spec}` is ambiguous; write `{choices}`"));
                }
            }
            let known = seen.len();
            for id in level.iter().flat_map(|id| &graph[*id].dependencies) {
                if !seen.contains(&id) {
                    seen.push(id);
                }
            }
            level = seen[known..].to_vec();
        }
        Err(format!(
            "`{}` has no dependency named `{spec}`; to use only its C sources, \
             list it under `[target.'cfg(any())'.dependencies]`",
            user.name
        ))
    }
}
