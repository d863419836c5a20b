//! Finds the pairs of the selected packages.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;

use cargo_metadata::{Metadata, Package};
use serde::{Deserialize, Serialize};

use crate::cargo::Checked;
use crate::graph::Graph;
use crate::local_crates::LocalCrate;
use crate::packages::{self, Dependencies};
use crate::profiles::{self, DEV, Found, RELEASE, Twin};
use crate::record::TypeRecord;
use crate::represented;
use crate::scripts::members;
use crate::settings::Settings;
use crate::survey::{Placement, Survey, Use};
use crate::{
    CReference, Crate, Error, Options, Pair, Reference, RepresentedType, Request, Script, cargo,
    record,
};

/// The pairs of a run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Collection {
    /// By package, then the library before the binaries, then in source order.
    pub pairs: Vec<Pair>,
    /// Those with `represents`, in the same order: of the first profile, and then of the second.
    pub types: Vec<RepresentedType>,
    /// `target/keq`.
    pub directory: PathBuf,
    /// The folder of the workspace's manifest.
    pub workspace_root: PathBuf,
    /// All the workspace's packages, by name.
    pub members: Vec<Member>,
    pub(crate) local_crates: Vec<LocalCrate>,
    /// Those of the first profile that compile C.
    pub(crate) scripts: Vec<Script>,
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
    /// If so, the paths of its functions in the first profile.
    pub functions: BTreeSet<String>,
}

/// Checks the packages with cargo, which reports on the standard error, and lists their pairs: in
/// the profile that is named, or else in `dev` and in `release`.
pub fn collect(request: &Request) -> Result<Collection, Error> {
    let workspace = cargo::workspace(request)?;
    let workspace_root = PathBuf::from(&workspace.workspace_root);
    let directory = PathBuf::from(&workspace.target_directory).join("keq");
    let run = |request, profile| Run {
        request,
        profile,
        workspace: &workspace,
        directory: &directory,
    };
    let first = run(request, request.profile.as_deref().unwrap_or(DEV));
    // A mistake in a manifest is told before anything is compiled.
    first.shared_settings()?;
    let (checked, mut local_crates) = first.check()?;
    let dependencies = Dependencies::new(request);
    let scripts = Script::all(&checked, None);
    let Found {
        pairs,
        types,
        functions,
    } = if request.profile.is_some() {
        first.find(&checked, &dependencies)?
    } else {
        let again = Request {
            profile: Some(RELEASE.to_owned()),
            is_repeated: true,
            ..request.clone()
        };
        let second = run(&again, RELEASE);
        let (dev, release) = thread::scope(|scope| {
            let checking = scope.spawn(|| second.check());
            let dev = first.find(&checked, &dependencies);
            (
                dev,
                checking.join().unwrap_or_else(|panic| resume_unwind(panic)),
            )
        });
        let (dev, (checked, local)) = (dev?, release?);
        local_crates.extend(local);
        profiles::join(dev, second.find(&checked, &dependencies)?)
    };
    let selected = packages::selected(request, &workspace)?;
    let members = workspace.workspace_packages().into_iter();
    let mut members = Vec::from_iter(members.map(|package| {
        Member {
            name: package.name.to_string(),
            root: packages::root(package).to_owned(),
            has_features: !package.features.is_empty(),
            is_selected: selected.iter().any(|own| own.id == package.id),
            functions: (functions.iter().filter(|it| it.0 == *package.name))
                .map(|it| it.2.clone())
                .collect(),
        }
    }));
    members.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(Collection {
        pairs,
        types,
        members,
        local_crates,
        scripts,
        directory,
        workspace_root,
    })
}

/// The workspace in one profile.
struct Run<'a> {
    request: &'a Request,
    profile: &'a str,
    workspace: &'a Metadata,
    /// `target/keq`.
    directory: &'a Path,
}

impl Run<'_> {
    fn shared_settings(&self) -> Result<Settings, Error> {
        let manifest = self.workspace.workspace_root.join("Cargo.toml");
        let metadata = &self.workspace.workspace_metadata;
        Settings::read(metadata, "workspace", manifest.as_ref(), self.profile)
    }

    fn check(&self) -> Result<(Vec<Checked>, Vec<LocalCrate>), Error> {
        cargo::check(self.request, self.workspace, &self.directory.join("cargo"))
    }

    fn find(&self, checked: &[Checked], dependencies: &Dependencies) -> Result<Found, Error> {
        let (shared, mut found) = (self.shared_settings()?, Found::default());
        for package in packages::selected(self.request, self.workspace)? {
            let manifest = package.manifest_path.as_ref();
            let own = Settings::read(&package.metadata, "package", manifest, self.profile)?;
            let flags = Settings {
                timeout: self.request.timeout,
                ..Settings::default()
            };
            let collector = Collector {
                request: self.request,
                profile: self.profile,
                package,
                settings: shared.then(own).then(flags),
                dependencies,
                checked,
                // Cargo names a crate's files alike in two profiles that have the same settings.
                directory: &self.directory.join("rust").join(self.profile),
            };
            for target in checked.iter().filter(|c| c.package == package.id) {
                collector.add(&Graph::load(&target.metadata_file)?, &mut found)?;
            }
        }
        let directory = self.directory.join("cargo");
        members::add_to(
            &mut found,
            self.request,
            self.workspace,
            checked,
            &directory,
        );
        represented::add_neighbours(&mut found.types, &found.pairs);
        Ok(found)
    }
}

/// What the crates of one package share.
struct Collector<'a, 'd> {
    request: &'a Request,
    profile: &'a str,
    package: &'a Package,
    settings: Settings,
    dependencies: &'a Dependencies<'d>,
    checked: &'a [Checked],
    directory: &'a Path,
}

impl Collector<'_, '_> {
    fn add(&self, graph: &Graph, found: &mut Found) -> Result<(), Error> {
        if !graph.units.iter().any(|it| it.invocation.has_attribute()) {
            return Ok(());
        }
        let root = graph.root();
        let Survey {
            uses,
            types,
            functions,
            ..
        } = root.survey(self.directory)?;
        found.functions.extend(functions.iter().map(|body| {
            let binary = root.invocation.binary().map(str::to_owned);
            (self.package.name.to_string(), binary, body.path.join("::"))
        }));
        if uses.is_empty() && types.is_empty() {
            return Ok(());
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
        let scripts = Script::all(self.checked, Some(graph));
        let add_scripts = |c: &mut CReference| {
            let files = || c.sources.iter().chain([&c.path]);
            let own =
                (scripts.iter()).filter(|script| files().any(|file| script.may_compile(file)));
            c.scripts = own.cloned().collect();
        };
        for (path, record) in &types {
            let mut own = self.represented(path, record, &krate, &root.invocation.directory);
            add_scripts(&mut own.file);
            found.types.push(own);
        }
        let pairs = uses.into_iter().map(|found| {
            let mut pair = self.pair(found, &krate, &root.invocation.directory);
            if let Reference::C(c) = &mut pair.reference {
                add_scripts(c);
            }
            pair.problem = problem.clone().or(pair.problem);
            pair
        });
        let mut pairs = Vec::from_iter(pairs);
        name_instances(&mut pairs);
        found.pairs.extend(pairs);
        Ok(())
    }

    fn represented(
        &self,
        path: &str,
        record: &TypeRecord,
        krate: &Arc<Crate>,
        rustc_directory: &Path,
    ) -> RepresentedType {
        let mut file = CReference::default();
        file.file.clone_from(&record.file);
        let resolved = file.resolve(
            record.settings.c_package.as_deref(),
            &self.settings.then(record.settings.shared.clone()),
            self.package,
            self.dependencies,
            &mut BTreeMap::new(),
        );
        RepresentedType {
            name: path.to_owned(),
            package: self.package.name.to_string(),
            attribute: record.attribute.span(rustc_directory),
            id: record.number,
            file,
            neighbours: Arc::default(),
            c_type: record.c_type.clone(),
            c_invariant: record.c_invariant.clone(),
            parts: record.parts.iter().map(|it| it.1.clone()).collect(),
            problem: resolved.err(),
            krate: Arc::clone(krate),
            profile: self.profile.to_owned(),
        }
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
                    requires: record.settings.c_requires.clone(),
                    outputs: record.outputs.iter().map(|it| it.name.clone()).collect(),
                    globals: record.globals.iter().map(|(c, _)| c.clone()).collect(),
                    ..CReference::default()
                };
                let resolved = reference.resolve(
                    record.settings.c_package.as_deref(),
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
            name: found.name.clone(),
            path: found.name,
            package: self.package.name.to_string(),
            span: record.place.span(rustc_directory),
            attribute: record.attribute.span(rustc_directory),
            reference,
            roots,
            options: Options::new(record, &settings),
            problem,
            krate: Arc::clone(krate),
            profile: self.profile.to_owned(),
            twin: Twin::None,
            number: record.number,
        }
    }
}

/// Tells apart the pairs that prove one function at several instances.
fn name_instances(pairs: &mut [Pair]) {
    for own in pairs.chunk_by_mut(|a, b| a.path == b.path) {
        if own
            .iter()
            .any(|it| it.options.instance != own[0].options.instance)
        {
            for pair in own {
                let instance = pair.options.instance.iter();
                pair.name.extend(instance.map(|it| format!("<{it}>")));
            }
        }
    }
}
