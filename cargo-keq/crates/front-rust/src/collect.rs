//! Finds the pairs of the selected packages.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cargo_metadata::Package;
use serde::{Deserialize, Serialize};

use crate::graph::Graph;
use crate::local_crates::LocalCrate;
use crate::packages::{self, Dependencies};
use crate::settings::Settings;
use crate::survey::{Placement, Use};
use crate::{CReference, Crate, Error, Options, Pair, Reference, Request, cargo, record};

/// The pairs of a run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Collection {
    /// By package, then the library before the binaries, then in source order.
    pub pairs: Vec<Pair>,
    /// `target/keq`.
    pub directory: PathBuf,
    /// The folder of the workspace's manifest.
    pub workspace_root: PathBuf,
    /// All the workspace's packages, by name.
    pub members: Vec<Member>,
    pub(crate) local_crates: Vec<LocalCrate>,
}

/// A package of the workspace.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Member {
    /// Its name.
    pub name: String,
    /// The folder of its manifest.
    pub root: PathBuf,
    /// Whether it declares any feature.
    pub has_features: bool,
    /// Whether its pairs were collected.
    pub is_selected: bool,
}

/// Checks the packages with cargo, which reports on the standard error, and lists their pairs.
pub fn collect(request: &Request) -> Result<Collection, Error> {
    let workspace = cargo::workspace(request)?;
    let workspace_root = PathBuf::from(&workspace.workspace_root);
    let directory = PathBuf::from(&workspace.target_directory).join("keq");
    let manifest = workspace_root.join("Cargo.toml");
    let shared = Settings::read(&workspace.workspace_metadata, "workspace", &manifest)?;
    let (checked, local_crates) = cargo::check(request, &workspace, &directory.join("cargo"))?;
    let dependencies = Dependencies::new(request);
    let mut pairs = Vec::new();
    let selected = packages::selected(request, &workspace)?;
    for &package in &selected {
        let own = Settings::read(&package.metadata, "package", package.manifest_path.as_ref())?;
        let flags = Settings {
            timeout: request.timeout,
            ..Settings::default()
        };
        let collector = Collector {
            request,
            package,
            settings: shared.then(own).then(flags),
            dependencies: &dependencies,
            directory: &directory.join("rust"),
        };
        for target in checked.iter().filter(|c| c.package == package.id) {
            pairs.extend(collector.pairs(&Graph::load(&target.metadata_file)?)?);
        }
    }
    let members = workspace.workspace_packages().into_iter();
    let mut members = Vec::from_iter(members.map(|package| Member {
        name: package.name.to_string(),
        root: packages::root(package).to_owned(),
        has_features: !package.features.is_empty(),
        is_selected: selected.iter().any(|own| own.id == package.id),
    }));
    members.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(Collection {
        pairs,
        members,
        local_crates,
        directory,
        workspace_root,
    })
}

/// What the crates of one package share.
struct Collector<'a> {
    request: &'a Request,
    package: &'a Package,
    settings: Settings,
    dependencies: &'a Dependencies<'a>,
    directory: &'a Path,
}

impl Collector<'_> {
    fn pairs(&self, graph: &Graph) -> Result<Vec<Pair>, Error> {
        if !graph.units.iter().any(|it| it.invocation.has_attribute()) {
            return Ok(Vec::new());
        }
        let root = graph.root();
        let uses = root.survey(self.directory)?.uses;
        if uses.is_empty() {
            return Ok(Vec::new());
        }
        let problem = if root.invocation.is_macro() {
            Some(
                "a procedural macro's functions cannot be proven; move this one to a library"
                    .into(),
            )
        } else {
            root.observed_variable()?.map(|variable| format!(
                "the crate reads `{variable}`, so the code to prove may not be the code that ships"
            ))
        };
        let krate = Arc::new(Crate::new(graph, self.directory, self.request.jobs)?);
        let pairs = uses.into_iter().map(|found| {
            let mut pair = self.pair(found, &krate, &root.invocation.directory);
            pair.problem = problem.clone().or(pair.problem);
            pair
        });
        Ok(pairs.collect())
    }

    fn pair(&self, found: Use, krate: &Arc<Crate>, rustc_directory: &Path) -> Pair {
        let record = &found.record;
        let settings = self.settings.then(record.settings.shared.clone());
        let mut problem = match found.placement {
            Placement::Refused(reason) => Some(reason),
            _ => None,
        };
        let mut roots = BTreeMap::new();
        let reference = match record.reference.clone() {
            record::Reference::Rust(path) => Reference::Rust { path },
            record::Reference::C(file, function) => {
                let mut reference = CReference {
                    file,
                    function,
                    ..CReference::default()
                };
                let resolved = reference.resolve(
                    record,
                    &settings,
                    self.package,
                    self.dependencies,
                    &mut roots,
                );
                problem = problem.or(resolved.err());
                Reference::C(reference)
            }
        };
        Pair {
            name: found.name,
            package: self.package.name.to_string(),
            span: record.place.span(rustc_directory),
            attribute: record.attribute.span(rustc_directory),
            reference,
            roots,
            options: Options::new(record, &settings),
            problem,
            krate: Arc::clone(krate),
            number: record.number,
        }
    }
}
