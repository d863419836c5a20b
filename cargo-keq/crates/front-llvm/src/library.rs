//! Finding a libLLVM.

use std::path::{Path, PathBuf};

use crate::Context;

/// The newest release whose C API we know. Unless a newer one is needed, none is looked for.
const NEWEST_KNOWN: u32 = 23;

/// The libLLVM under `prefix/lib`, where `prefix` is a Rust sysroot or an installation of LLVM.
pub fn library_in(prefix: &Path) -> Option<PathBuf> {
    let ranked = |path: PathBuf| {
        let name = path.file_name()?.to_str()?;
        let is_library =
            name.starts_with("libLLVM") && (name.contains(".so") || name.ends_with(".dylib"));
        // Other packages may share a toolchain's prefix, and a small file is a linker script.
        let rank = (name.contains("-rust-"), path.metadata().ok()?.len());
        is_library.then_some((rank, path))
    };
    let entries = std::fs::read_dir(prefix.join("lib")).ok()?;
    let (_, path) = entries.filter_map(|it| ranked(it.ok()?.path())).max()?;
    Some(path)
}

/// A libLLVM that reads the bitcode of LLVM `major`: the first under one of `prefixes` that is new
/// enough, or else the name of one that the system's loader finds.
pub fn find_library<'a>(
    major: u32,
    prefixes: impl IntoIterator<Item = &'a Path>,
) -> Option<PathBuf> {
    let installed = (major..=major.max(NEWEST_KNOWN)).rev().flat_map(|major| {
        [
            format!("libLLVM.so.{major}.1"),
            format!("libLLVM-{major}.so"),
        ]
    });
    let is_new_enough =
        |library: &PathBuf| Context::new(library).is_ok_and(|it| it.is_at_least(major));
    (prefixes.into_iter().filter_map(library_in))
        .chain(installed.map(PathBuf::from))
        .find(is_new_enough)
}
