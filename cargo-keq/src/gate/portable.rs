//! A pair's files and flags, in words that are the same on every machine.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use keq_front_c::{Meanings, Request};
use keq_front_rust::{CReference, Collection, Member, Pair, Reference};
use keq_report::normalised;

use super::origin;
use super::record::{self, Compilation};
use super::recorder::Setup;
use crate::prove::plan;

/// Describes the pairs of one collection.
pub struct Describer<'a> {
    collection: &'a Collection,
    pub meanings: Meanings,
    /// By the files that they are of.
    digests: HashMap<BTreeSet<PathBuf>, String>,
    /// By the [program](CReference::program) of each build.
    sources: HashMap<Vec<CReference>, String>,
    /// By the package and the program: with the flags of build scripts, and without.
    flags: HashMap<(String, CReference), [FileFlags; 2]>,
}

/// The flags of each file.
type FileFlags = BTreeMap<String, String>;

impl<'a> Describer<'a> {
    pub fn new(collection: &'a Collection) -> Self {
        Self {
            collection,
            meanings: Meanings::default(),
            digests: HashMap::new(),
            sources: HashMap::new(),
            flags: HashMap::new(),
        }
    }

    pub fn describe(&mut self, pair: &Pair) -> Setup {
        let (file, function) = match &pair.reference {
            Reference::Rust { path } => (None, path),
            Reference::C(c) => (Some(self.folders(pair, c).file(&c.path)), &c.function),
        };
        Setup {
            pair: pair.clone(),
            compiled: pair.builds().map(|it| self.compilation(it)).collect(),
            sources: file.is_some().then(|| self.sources(pair)),
            reference: record::Reference {
                file,
                function: function.clone(),
            },
        }
    }

    fn member(&self, pair: &Pair) -> Option<&'a Member> {
        (self.collection.members.iter()).find(|it| it.name == pair.package)
    }

    fn folders(&self, pair: &Pair, c: &CReference) -> Folders {
        let package = self.member(pair).map_or(&c.directory, |it| &it.root);
        Folders::new(package, &self.collection.workspace_root, c, &pair.roots)
    }

    fn compilation(&mut self, pair: &Pair) -> Compilation {
        // `default` only stands for others.
        let features = pair.krate.features().iter().filter(|it| *it != "default");
        let has_features = self.member(pair).is_some_and(|it| it.has_features);
        let mut compilation = Compilation {
            profile: Some(pair.profile.clone()),
            rust: pair.krate.profile().to_owned(),
            features: has_features.then(|| features.cloned().collect()),
            ..Compilation::default()
        };
        if let Reference::C(c) = &pair.reference {
            let (folders, mut request) = (self.folders(pair, c), plan::c_request(c));
            let known = self.flags.entry((pair.package.clone(), c.program()));
            let mut flags_of = |request: &Request| {
                // A pair whose flags cannot be read is an error, of which nothing is recorded.
                let files = self.meanings.of(request).unwrap_or_default().into_iter();
                BTreeMap::from_iter(files.map(|(file, flags)| {
                    let flags = Vec::from_iter(flags.iter().map(|flag| folders.flag(flag)));
                    (folders.file(&file), flags.join(" "))
                }))
            };
            let [all, stated] = &*known.or_insert_with(|| {
                let all = flags_of(&request);
                request.scripts.clear();
                [all, flags_of(&request)]
            });
            // Each pair of a port has all of its files. Its own stands for those with the same flags.
            let own = folders.file(&c.path);
            let is_told = |file: &String| {
                !c.is_port
                    || *file == own
                    || [all, stated].iter().any(|it| it.get(file) != it.get(&own))
            };
            let told = |flags: &FileFlags| {
                let told = flags.iter().filter(|it| is_told(it.0));
                FileFlags::from_iter(told.map(|(file, flags)| (file.clone(), flags.clone())))
            };
            (compilation.c, compilation.scripts) = (told(stated), told(all));
            (compilation.scripts).retain(|file, flags| stated.get(file) != Some(flags));
        }
        compilation
    }

    fn sources(&mut self, pair: &Pair) -> String {
        let programs = pair.builds().filter_map(|it| match &it.reference {
            Reference::C(c) => Some(c.program()),
            Reference::Rust { .. } => None,
        });
        let find = |programs: &Vec<CReference>| {
            let mut files = BTreeSet::new();
            for c in programs {
                self.meanings.add_sources(&plan::c_request(c), &mut files);
            }
            let digest = |files: &BTreeSet<PathBuf>| origin::digest(origin::contents(files));
            self.digests.entry(files).or_insert_with_key(digest).clone()
        };
        (self
            .sources
            .entry(programs.collect())
            .or_insert_with_key(find))
        .clone()
    }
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
