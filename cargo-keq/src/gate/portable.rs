//! A pair's files and flags, in words that are the same on every machine.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use keq_front_c::Meanings;
use keq_front_rust::{CReference, Collection, Pair};
use keq_report::normalised;

use super::record::{Compilation, Reference};
use crate::prove::plan;

/// What is known of a pair before it is checked.
pub fn describe(
    pair: &Pair,
    collection: &Collection,
    meanings: &mut Meanings,
) -> (Reference, Compilation) {
    let member = collection.members.iter().find(|it| it.name == pair.package);
    // `default` only stands for others.
    let features = pair.krate.features().iter().filter(|it| *it != "default");
    let mut compilation = Compilation {
        c: BTreeMap::new(),
        rust: pair.krate.profile().to_owned(),
        features: (member.is_some_and(|it| it.has_features)).then(|| features.cloned().collect()),
    };
    let (file, function) = match &pair.reference {
        keq_front_rust::Reference::Rust { path } => (None, path.clone()),
        keq_front_rust::Reference::C(c) => {
            let package = member.map_or(&c.directory, |member| &member.root);
            let folders = Folders::new(package, &collection.workspace_root, c, &pair.roots);
            // A pair whose flags cannot be read is an error, of which nothing is recorded.
            for (file, flags) in meanings.of(&plan::c_request(c)).unwrap_or_default() {
                let flags = Vec::from_iter(flags.iter().map(|flag| folders.flag(flag)));
                compilation.c.insert(folders.file(&file), flags.join(" "));
            }
            (Some(folders.file(&c.path)), c.function.clone())
        }
    };
    (Reference { file, function }, compilation)
}

/// The folders that lie elsewhere on another machine, each with its name. The first to fit counts.
struct Folders(Vec<(String, String)>);

impl Folders {
    fn new(
        package: &Path,
        workspace: &Path,
        c: &CReference,
        roots: &BTreeMap<String, PathBuf>,
    ) -> Self {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let published = c.scripts.iter().filter(|script| !script.is_local);
        let named = (roots.iter())
            .chain(published.map(|script| (&script.package, &script.root)))
            .map(|(name, root)| (text(root), format!("{{pkg:{name}}}")));
        let mut folders = Vec::from_iter(named);
        folders.sort_by_key(|(root, _)| std::cmp::Reverse(root.len()));

        // The project reaches up to the folder that holds all of these.
        let is_own = |path: &&PathBuf| !roots.values().any(|root| path.starts_with(root));
        let own = [&c.path]
            .into_iter()
            .chain(&c.sources)
            .chain(&c.compile_commands);
        let own = own.filter(is_own).map(|path| normalised(path));
        let own = Vec::from_iter(own.chain([workspace.to_owned()]));
        for (height, folder) in package.ancestors().enumerate() {
            let name = if height == 0 {
                ".".to_owned()
            } else {
                vec![".."; height].join("/")
            };
            folders.extend(folder.parent().map(|_| (text(folder), name)));
            if own.iter().all(|path| path.starts_with(folder)) {
                break;
            }
        }
        Self(folders)
    }

    fn file(&self, path: &Path) -> String {
        let named = self.rename(&normalised(path).to_string_lossy());
        named.strip_prefix("./").unwrap_or(&named).to_owned()
    }

    /// Quoted if it has a space, so that flags can be joined.
    fn flag(&self, flag: &str) -> String {
        let named = self.rename(flag);
        if named.contains([' ', '"']) {
            format!("{named:?}")
        } else {
            named
        }
    }

    fn rename(&self, text: &str) -> String {
        let (before, path) = text.split_at(text.find('/').unwrap_or(text.len()));
        if let Some(named) = in_build_output(path) {
            return format!("{before}{named}");
        }
        let renamed = self.0.iter().find_map(|(folder, name)| {
            let rest = path.strip_prefix(folder)?;
            (rest.is_empty() || rest.starts_with(['/', '"']))
                .then(|| format!("{before}{name}{rest}"))
        });
        renamed.unwrap_or_else(|| text.to_owned())
    }
}

/// `path` with `{out:PACKAGE}` in place of a build script's `OUT_DIR`, if it is in one.
fn in_build_output(path: &str) -> Option<String> {
    let (_, inside) = path.split_once("/keq/cargo/")?;
    let (run, rest) = inside.split_once("/build/")?.1.split_once("/out")?;
    let (package, _hash) = run.rsplit_once('-')?;
    Some(format!("{{out:{package}}}{rest}"))
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use keq_front_rust::CReference;

    use super::Folders;

    #[test]
    fn paths_in_the_project_and_its_dependencies_lose_their_start() {
        let c = CReference {
            path: "/home/a/lib/rust/port/../../src/x.c".into(),
            ..CReference::default()
        };
        let folders = Folders::new(
            Path::new("/home/a/lib/rust/port"),
            Path::new("/home/a/lib/rust"),
            &c,
            &[("zlib".into(), "/home/a/.cargo/zlib-1.3".into())].into(),
        );
        assert_eq!(folders.file(&c.path), "../../src/x.c");
        assert_eq!(
            folders.file(Path::new("/home/a/lib/rust/port/./y.c")),
            "y.c"
        );
        for (flag, portable) in [
            ("-I/home/a/lib/include", "-I../../include"),
            ("-I/home/a/lib/rust/port", "-I."),
            ("-I/home/a/lib/rust/portal", "-I../portal"),
            ("-I/home/a/.cargo/zlib-1.3/src", "-I{pkg:zlib}/src"),
            (
                "-I/home/a/lib/rust/target/keq/cargo/debug/build/z-sys-1f2e/out/inc",
                "-I{out:z-sys}/inc",
            ),
            ("-I/usr/include/glib", "-I/usr/include/glib"),
            ("-DA=1 -DB", "\"-DA=1 -DB\""),
        ] {
            assert_eq!(folders.flag(flag), portable);
        }
    }
}
