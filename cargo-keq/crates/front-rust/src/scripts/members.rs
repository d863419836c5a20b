//! The build scripts of the workspace's other members, which may compile a pair's C although the
//! selected packages do not depend on them.

use std::fs;
use std::path::{Path, PathBuf};

use cargo_metadata::{Metadata, Package};

use super::{Script, calls};
use crate::cargo::{self, Checked};
use crate::profiles::Found;
use crate::{CReference, Error, Reference, Request, packages};

/// Has cargo check into `directory` each member whose script may compile a file of a pair or a type
/// that has no flags so far, and gives them that script.
pub fn add_to(
    found: &mut Found,
    request: &Request,
    workspace: &Metadata,
    checked: &[Checked],
    directory: &Path,
) {
    for member in workspace.workspace_packages() {
        let script = member.targets.iter().find(|it| it.is_custom_build());
        let Some(script) = script.filter(|_| checked.iter().all(|it| it.package != member.id))
        else {
            continue;
        };
        let named = named_folders(script.src_path.as_ref(), member, workspace);
        let is_near = |file: &PathBuf| {
            named.iter().any(|folder| file.starts_with(folder))
                || owner(file, workspace).is_some_and(|it| it.id == member.id)
        };
        let mut outcome = None;
        let pairs = found
            .pairs
            .iter_mut()
            .filter_map(|pair| match &mut pair.reference {
                Reference::C(c) => Some((c, &mut pair.problem)),
                Reference::Rust { .. } => None,
            });
        let types = (found.types.iter_mut()).map(|it| (&mut it.file, &mut it.problem));
        for (c, problem) in pairs.chain(types) {
            let Some(file) = files_without_flags(c).into_iter().find(is_near) else {
                continue;
            };
            match outcome.get_or_insert_with(|| run(member, request, workspace, directory)) {
                Ok(scripts) => c.scripts.extend(scripts.iter().cloned()),
                Err(error) => {
                    problem.get_or_insert(format!(
                        "cannot tell how the build script of `{}` compiles {}: {error}",
                        member.name,
                        file.file_name().unwrap_or_default().display()
                    ));
                }
            }
        }
    }
}

fn run(
    member: &Package,
    request: &Request,
    workspace: &Metadata,
    directory: &Path,
) -> Result<Vec<Script>, Error> {
    let alone = Request {
        packages: vec![member.id.repr.clone()],
        workspace: false,
        exclude: Vec::new(),
        features: Vec::new(),
        all_features: false,
        no_default_features: false,
        build_flags: Vec::new(),
        is_repeated: true,
        ..request.clone()
    };
    let (mut checked, _) = cargo::check(&alone, workspace, directory)?;
    checked.retain(|it| it.package == member.id);
    Ok(Script::all(&checked, None))
}

/// Their real paths.
fn files_without_flags(c: &CReference) -> Vec<PathBuf> {
    if c.compile_commands.is_some() || c.flags.iter().any(|flag| flag == "!*") {
        return Vec::new();
    }
    let linked = c.scripts.iter().filter(|it| it.is_linked);
    let compiled = Vec::from_iter(linked.flat_map(|it| calls::files(&it.commands)));
    let files = c.sources.iter().chain([&c.path]);
    let files = files.filter_map(|file| file.canonicalize().ok());
    files.filter(|file| !compiled.contains(file)).collect()
}

/// The innermost member whose folder holds the file with this real path.
fn owner<'a>(file: &Path, workspace: &'a Metadata) -> Option<&'a Package> {
    let mut members = workspace.workspace_packages();
    members.retain(|it| (packages::root(it).canonicalize()).is_ok_and(|it| file.starts_with(it)));
    (members.into_iter()).max_by_key(|it| it.manifest_path.as_str().len())
}

/// The real paths of the folders that a string in the `script` names, or names a C file in.
fn named_folders(script: &Path, member: &Package, workspace: &Metadata) -> Vec<PathBuf> {
    let text = fs::read_to_string(script).unwrap_or_default();
    let strings = text.lines().flat_map(|it| it.split('"').skip(1).step_by(2));
    // A path may follow `rerun-if-changed=`, or a folder that `format!` fills in.
    let paths = strings.filter_map(|it| it.rsplit(['=', '}']).next());
    let paths = paths.map(|it| it.trim_start_matches('/'));
    let roots = [packages::root(member), workspace.workspace_root.as_ref()];
    let paths = (paths.filter(|it| !matches!(*it, "" | ".")))
        .flat_map(|path| roots.map(|root| root.join(path)));
    let folders = paths.map(|path| match calls::is_source(&path.to_string_lossy()) {
        true => path.with_file_name(""),
        false => path,
    });
    folders.filter_map(|it| it.canonicalize().ok()).collect()
}
