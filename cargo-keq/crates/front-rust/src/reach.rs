//! Which of a package's functions, and which other crates, some lines of source belong to.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use crate::survey::{Body, Survey};
use crate::{Crate, Error, Member};

/// Reads each source file once.
#[derive(Default)]
pub struct Outlines(HashMap<PathBuf, Vec<Body>>);

impl Outlines {
    /// The paths of the functions of `member` that hold any of these lines of `file`.
    pub fn functions_at(
        &mut self,
        member: &Member,
        file: &Path,
        lines: &BTreeSet<u32>,
    ) -> BTreeSet<String> {
        let bodies = self.0.entry(file.to_owned()).or_insert_with(|| {
            let text = fs::read_to_string(file).unwrap_or_default();
            Survey::of(text.trim_start_matches('\u{feff}'), "")
                .map_or(Vec::new(), |it| it.functions)
        });
        let innermost = lines.iter().filter_map(|&line| {
            let around = bodies
                .iter()
                .filter(|it| it.lines.contains(&(line as usize)));
            around.max_by_key(|it| it.path.len())
        });
        let paths = BTreeSet::from_iter(innermost.map(|body| body.path.join("::")));
        let found = paths.iter().filter_map(|path| in_crate(member, file, path));
        found.map(str::to_owned).collect()
    }
}

/// The function that has this `path` inside `file`. Where several modules have one, it is that of
/// the module which cargo's conventions give the file.
fn in_crate<'m>(member: &'m Member, file: &Path, path: &str) -> Option<&'m str> {
    let with_modules = member.functions.iter().filter_map(|function| {
        let modules = function.strip_suffix(path)?;
        (modules.is_empty() || modules.ends_with("::")).then_some((modules, function.as_str()))
    });
    let all = Vec::from_iter(with_modules);
    if let [(_, only)] = all[..] {
        return Some(only);
    }
    let own = match file.ends_with("mod.rs") {
        true => file.parent()?.to_owned(),
        false => file.with_extension(""),
    };
    let fitting =
        (all.into_iter()).filter(|(modules, _)| own.ends_with(modules.replace("::", "/")));
    Some(fitting.max_by_key(|(modules, _)| modules.len())?.1)
}

/// What decides a crate's code, besides its sources, its profile and its own features.
pub struct Switches {
    /// `--cfg` and the processor's features, from `RUSTFLAGS` or a build script.
    pub flags: BTreeSet<String>,
    dependencies: Vec<Dependency>,
}

struct Dependency {
    name: String,
    root: Option<PathBuf>,
    is_local: bool,
    features: BTreeSet<String>,
}

impl Switches {
    /// The features of each dependency that is built from a path, or that holds one of `files`.
    pub fn features<'f>(
        &self,
        files: impl Iterator<Item = &'f Path> + Clone,
    ) -> BTreeMap<String, BTreeSet<String>> {
        let mut features = BTreeMap::<_, BTreeSet<_>>::new();
        for it in &self.dependencies {
            let is_reached = |root: &PathBuf| files.clone().any(|file| file.starts_with(root));
            if it.is_local || it.root.as_ref().is_some_and(is_reached) {
                (features.entry(it.name.clone()).or_default()).extend(it.features.iter().cloned());
            }
        }
        features
    }
}

impl Crate {
    /// Read from the commands that cargo ran.
    pub fn switches(&self) -> Result<Switches, Error> {
        let graph = self.graph()?;
        let is_switch = |argument: &&String| {
            argument.starts_with("-Ctarget-")
                || argument.starts_with("--cfg=") && !argument.starts_with("--cfg=feature=")
        };
        let invocations = graph.dependencies().iter().map(|unit| &unit.invocation);
        let dependencies = invocations
            .filter(|it| it.crate_name() != "keq")
            .map(|it| Dependency {
                name: it.crate_name().to_owned(),
                root: it.package_root().map(PathBuf::from),
                // Cargo silences the warnings of all other crates.
                is_local: it.value("--cap-lints").is_none(),
                // `default` only stands for others.
                features: (it
                    .features()
                    .filter(|it| *it != "default")
                    .map(str::to_owned))
                .collect(),
            });
        Ok(Switches {
            flags: (graph
                .root()
                .invocation
                .arguments
                .iter()
                .filter(is_switch)
                .cloned())
            .collect(),
            dependencies: dependencies.collect(),
        })
    }
}
