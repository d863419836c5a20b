//! Finds the pairs of the selected packages.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;

use cargo_metadata::{Metadata, Package};
use serde::{Deserialize, Serialize};

use crate::cargo::Checked;
use crate::graph::{Graph, Unit};
use crate::local_crates::LocalCrate;
use crate::packages::{self, Dependencies};
use crate::port::{self, CReader, Port, Ports, Table};
use crate::profiles::{self, DEV, Found, RELEASE, Twin};
use crate::record::TypeRecord;
use crate::represented;
use crate::scripts::members;
use crate::settings::Settings;
use crate::survey::{Placement, Use};
use crate::{
    CReference, Crate, Error, Options, Pair, Reference, RepresentedType, Request, Script, cargo,
    paired, record,
};

/// The pairs of a run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Collection {
    /// By package, then the library before the binaries, then in source order.
    pub pairs: Vec<Pair>,
    /// Those with `represents`, in the same order: of the first profile, and then of the second.
    pub types: Vec<RepresentedType>,
    /// Those that the manifests name.
    pub ports: Vec<Port>,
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
pub fn collect(request: &Request, c: &(dyn CReader + Sync)) -> Result<Collection, Error> {
    let workspace = cargo::workspace(request)?;
    let workspace_root = PathBuf::from(&workspace.workspace_root);
    let directory = PathBuf::from(&workspace.target_directory).join("keq");
    let run = |request, profile| Run {
        request,
        profile,
        workspace: &workspace,
        directory: &directory,
        c,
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
        ports,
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
        ports,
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
    c: &'a (dyn CReader + Sync),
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
            let targets = checked.iter().filter(|it| it.package == package.id);
            let graphs = targets.map(|it| Graph::load(&it.metadata_file));
            let collector = Collector {
                own: &graphs.collect::<Result<Vec<_>, _>>()?,
                request: self.request,
                profile: self.profile,
                package,
                settings: shared.then(own),
                dependencies,
                checked,
                c: self.c,
                output: self.directory,
                // Cargo names a crate's files alike in two profiles that have the same settings.
                directory: &self.directory.join("rust").join(self.profile),
            };
            let tables = Table::all(&package.metadata, manifest, self.profile)?;
            collector.add_all(&tables, &mut found)?;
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
        paired::add(&mut found.pairs, self.directory)?;
        Ok(found)
    }
}

/// What the crates of one package share.
pub(crate) struct Collector<'a, 'd> {
    request: &'a Request,
    pub profile: &'a str,
    pub package: &'a Package,
    /// Those of the package's own crates.
    own: &'a [Graph],
    /// The workspace's and the package's.
    settings: Settings,
    pub dependencies: &'a Dependencies<'d>,
    pub checked: &'a [Checked],
    pub c: &'a dyn CReader,
    /// `target/keq`.
    pub output: &'a Path,
    /// Where the profile's builds go.
    pub directory: &'a Path,
}

impl Collector<'_, '_> {
    /// The manifests' settings, then `inner`, and then the command's.
    pub fn settings_with(&self, inner: Settings) -> Settings {
        self.settings.then(inner).then(Settings {
            timeout: self.request.timeout,
            ..Settings::default()
        })
    }

    /// Adds the pairs of the package's crates, and of the dependencies that its ports name.
    fn add_all(&self, tables: &[Table], found: &mut Found) -> Result<(), Error> {
        let mut ported = BTreeMap::<_, (Vec<&Table>, _)>::new();
        for table in tables {
            let (unit, user) = self
                .ported(table, self.own)
                .map_err(|problem| port::mistake(self.package.manifest_path.as_ref(), problem))?;
            let entry = ported.entry(&unit.metadata_file);
            entry.or_insert((Vec::new(), user)).0.push(table);
        }
        for graph in self.own {
            let ports = ported.remove(&graph.root().metadata_file);
            let ports = ports.map(|(tables, user)| Ports::new(self, &tables, graph, user));
            self.add(graph, ports.transpose()?, found)?;
        }
        for (file, (tables, user)) in ported {
            let graph = Graph::load(file)?;
            self.add(
                &graph,
                Some(Ports::new(self, &tables, &graph, user)?),
                found,
            )?;
        }
        Ok(())
    }

    /// The crate that a port names, and the first of the package's `own` that links it.
    fn ported<'g>(&self, table: &Table, own: &'g [Graph]) -> Result<(&'g Unit, &'g Graph), String> {
        let Some(name) = &table.krate else {
            let first = own.first().ok_or("the package has no library or binary")?;
            return Ok((first.root(), first));
        };
        let root = self.dependencies.root_of(name, self.package)?;
        let mut units =
            (own.iter()).flat_map(|graph| graph.units.iter().map(move |it| (it, graph)));
        let found = units.find(|it| it.0.invocation.package_root() == Some(&root));
        found.ok_or_else(|| {
            format!("this build does not link `{name}`; list it under `[dependencies]`")
        })
    }

    /// Cargo does not build a package again that has moved, so its record may name another folder.
    pub fn is_own(&self, graph: &Graph) -> bool {
        let root = graph.root().invocation.package_root();
        (self.own.iter()).any(|it| it.root().invocation.package_root() == root)
    }

    /// What the package calls the item at `path` in the graph's root.
    pub fn path_in_package(&self, graph: &Graph, path: String) -> String {
        match self.is_own(graph) {
            true => path,
            false => format!("{}::{path}", graph.root().invocation.crate_name()),
        }
    }

    fn add(&self, original: &Graph, ports: Option<Ports>, found: &mut Found) -> Result<(), Error> {
        let graph = ports.as_ref().map_or(original, |it| &it.graph);
        if !graph
            .units
            .iter()
            .any(|it| it.invocation.macros().is_some())
        {
            return Ok(());
        }
        let root = graph.root();
        let mut survey = root.survey(self.directory)?;
        found.functions.extend(survey.functions.iter().map(|body| {
            let binary = root.invocation.binary().map(str::to_owned);
            let path = self.path_in_package(graph, body.path.join("::"));
            (self.package.name.to_string(), binary, path)
        }));
        if survey.uses.is_empty() && survey.types.is_empty() && ports.is_none() {
            return Ok(());
        }
        let problem = if root.invocation.is_macro() {
            Some(
                "a procedural macro's functions cannot be proven; move this one to a library"
                    .into(),
            )
        } else {
            original.root().observed_variable()?.map(|variable| format!(
                "the crate reads `{variable}`, so the code to prove may not be the code that ships"
            ))
        };
        let krate = Arc::new(Crate::new(graph, self.directory, self.request.jobs)?);
        let earlier = found.pairs.len();
        if let Some(ports) = &ports {
            ports.add(&mut survey, &krate, found)?;
        }
        // A dependency's own attributes are for its own package to prove.
        if self.is_own(graph) {
            let scripts = Script::all(self.checked, Some(original));
            let directory = &root.invocation.directory;
            for (path, record) in &survey.types {
                let mut own = self.represented(path, record, &krate, directory);
                own.file.add_scripts(&scripts);
                found.types.push(own);
            }
            let written = |it| self.written_pair(it, &krate, directory, &scripts);
            let mut pairs = Vec::from_iter(survey.uses.into_iter().map(written));
            name_instances(&mut pairs);
            found.pairs.splice(earlier..earlier, pairs);
        }
        for pair in &mut found.pairs[earlier..] {
            pair.problem = problem.clone().or(pair.problem.take());
        }
        Ok(())
    }

    pub fn represented(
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
            &(self.settings_with(Settings::default())).then(record.settings.shared.clone()),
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

    /// The pair of an attribute that is in the source.
    fn written_pair(
        &self,
        found: Use,
        krate: &Arc<Crate>,
        rustc_directory: &Path,
        scripts: &[Script],
    ) -> Pair {
        let record = &found.record;
        let settings =
            (self.settings_with(Settings::default())).then(record.settings.shared.clone());
        let (mut problem, mut roots) = (None, BTreeMap::new());
        let reference = match record.reference.clone() {
            record::Reference::Rust(path) => Reference::Rust { path },
            record::Reference::C(file, _) => {
                let mut c = CReference {
                    file,
                    ..CReference::default()
                };
                c.take_options(record);
                let home = record.settings.c_package.as_deref();
                problem =
                    (c.resolve(home, &settings, self.package, self.dependencies, &mut roots)).err();
                c.add_scripts(scripts);
                Reference::C(c)
            }
        };
        let pair = self.pair(found, reference, &settings, krate, rustc_directory);
        Pair {
            problem: pair.problem.or(problem),
            roots,
            ..pair
        }
    }

    pub fn pair(
        &self,
        found: Use,
        reference: Reference,
        settings: &Settings,
        krate: &Arc<Crate>,
        rustc_directory: &Path,
    ) -> Pair {
        let record = &found.record;
        let problem = match found.placement {
            Placement::Refused(reason) => Some(reason),
            _ => None,
        };
        Pair {
            name: found.name.clone(),
            path: found.name,
            package: self.package.name.to_string(),
            span: record.place.span(rustc_directory),
            attribute: record.attribute.span(rustc_directory),
            reference,
            roots: BTreeMap::new(),
            options: Options::new(record, settings),
            problem,
            krate: Arc::clone(krate),
            profile: self.profile.to_owned(),
            twin: Twin::None,
            paired: None,
            neighbours: None,
            is_own: true,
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
