//! What the code that a build script links says of its own sources.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use cargo_metadata::BuildScript;
use object::read::archive::ArchiveFile;
use object::{Object as _, ObjectSymbol, SymbolKind};

/// Where the libraries are that no package has built.
const SYSTEM: [&str; 5] = ["/usr", "/lib", "/lib64", "/opt", "/nix"];

/// An object file, or a shared library.
pub struct Object {
    /// The names of the C files that it was compiled from, unless it is stripped.
    pub sources: Vec<String>,
    /// Those that it exports.
    pub functions: Vec<String>,
}

/// The objects of the libraries in a script's `OUT_DIR`, and of those that it links from a source
/// tree, where `make` may have found them fresh. Relative paths start at `root`.
pub fn linked(script: &BuildScript, root: &Path) -> Vec<Object> {
    let names = script.linked_libs.iter();
    let names = Vec::from_iter(names.filter_map(|it| it.as_str().rsplit(['=', ':']).next()));
    let is_named = |path: &PathBuf| {
        let stem = path
            .file_stem()
            .and_then(|it| it.to_str()?.strip_prefix("lib"));
        let mut spellings = stem
            .into_iter()
            .chain(path.file_name().and_then(|it| it.to_str()));
        spellings.any(|it| names.contains(&it))
    };
    let folders = script.linked_paths.iter().map(|path| {
        let path = path.as_str();
        root.join(path.split_once('=').map_or(path, |(_, folder)| folder))
    });
    let mut libraries = Vec::new();
    for folder in BTreeSet::from_iter(folders) {
        let found = files(&folder, &["a", "so"]).into_iter();
        if folder.starts_with(&script.out_dir) {
            libraries.extend(found);
        } else if folder.starts_with(root) || !SYSTEM.iter().any(|it| folder.starts_with(it)) {
            libraries.extend(found.filter(is_named));
        }
    }
    libraries.iter().flat_map(|it| objects(it)).collect()
}

/// The object files in a script's `OUT_DIR`, which it may hand to the linker itself.
pub fn loose(script: &BuildScript) -> Vec<Object> {
    let found = files(script.out_dir.as_std_path(), &["o"]);
    found.iter().flat_map(|it| objects(it)).collect()
}

fn files(folder: &Path, extensions: &[&str]) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let is_wanted = |path: &PathBuf| {
        extensions
            .iter()
            .any(|it| path.extension() == Some(it.as_ref()))
    };
    entries.map(|it| it.path()).filter(is_wanted).collect()
}

fn objects(file: &Path) -> Vec<Object> {
    let bytes = fs::read(file).unwrap_or_default();
    let members = ArchiveFile::parse(&*bytes).into_iter();
    let members = members.flat_map(|archive| archive.members().map_while(Result::ok));
    let parts = members.flat_map(|it| it.data(&*bytes)).chain([&*bytes]);
    let described = parts.flat_map(object::File::parse).map(|object| {
        let sources = object.symbols().filter(|it| it.kind() == SymbolKind::File);
        let sources = sources.filter_map(|it| it.name().ok()?.rsplit('/').next());
        // The linker adds this to a shared library.
        let sources = sources.filter(|it| super::calls::is_source(it) && *it != "crtstuff.c");
        let functions = (object.symbols().chain(object.dynamic_symbols()))
            .filter(|it| it.kind() == SymbolKind::Text && it.is_global() && it.is_definition());
        Object {
            sources: sources.map(str::to_owned).collect(),
            functions: Vec::from_iter(functions.filter_map(|it| Some(it.name().ok()?.to_owned()))),
        }
    });
    described.collect()
}
