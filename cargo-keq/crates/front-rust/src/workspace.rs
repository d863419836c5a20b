//! The selected packages themselves, whether or not they have pairs.

use std::path::{Path, PathBuf};

use cargo_metadata::{DependencyKind, Metadata, Package};

use crate::graph::Graph;
use crate::migrate::functions::{self, Function};
use crate::packages::{self, Dependencies};
use crate::pair::expand;
use crate::settings::Settings;
use crate::{CReference, Collection, Crate, DEV, Error, Request, cargo};

/// A workspace, and the user's choice among its members.
pub struct Workspace {
    pub(crate) request: Request,
    metadata: Metadata,
}

/// A selected package.
#[derive(Clone, Copy)]
pub struct Selected<'a> {
    workspace: &'a Workspace,
    package: &'a Package,
}

impl Workspace {
    /// Asks cargo, which builds and downloads nothing for it.
    pub fn load(request: &Request) -> Result<Self, Error> {
        Ok(Self {
            metadata: cargo::workspace(request)?,
            request: request.clone(),
        })
    }

    /// The folder of its manifest.
    pub fn root(&self) -> &Path {
        self.metadata.workspace_root.as_std_path()
    }

    /// Where cargo builds.
    pub fn target_directory(&self) -> &Path {
        self.metadata.target_directory.as_std_path()
    }

    /// `target/keq`.
    pub fn directory(&self) -> PathBuf {
        self.target_directory().join("keq")
    }

    /// The profile that is named, or else the first that is proven.
    fn profile(&self) -> &str {
        self.request.profile.as_deref().unwrap_or(DEV)
    }

    /// Whether it is more than one package with its own manifest.
    pub fn is_shared(&self) -> bool {
        !matches!(self.metadata.packages.as_slice(), [only] if packages::root(only) == self.root())
    }

    /// By name.
    pub fn members(&self) -> Result<Vec<Selected<'_>>, Error> {
        let selected = packages::selected(&self.request, &self.metadata)?.into_iter();
        let member = |package| Selected {
            workspace: self,
            package,
        };
        Ok(selected.map(member).collect())
    }

    /// The functions of the members' libraries and binaries, as the features select them.
    pub fn functions(&self) -> Result<Vec<Function>, Error> {
        let quietly = Request {
            quiet: true,
            ..self.request.clone()
        };
        let (checked, _) = cargo::check(&quietly, &self.metadata, &self.directory().join("cargo"))?;
        let mut all = Vec::new();
        for member in self.members()? {
            for target in checked.iter().filter(|it| it.package == member.package.id) {
                let graph = Graph::load(&target.metadata_file)?;
                if !graph.root().invocation.is_macro() {
                    let directory = self.directory().join("rust").join(self.profile());
                    let krate = Crate::new(&graph, &directory, self.request.jobs)?;
                    all.extend(functions::of(&krate, member.name())?);
                }
            }
        }
        Ok(all)
    }
}

impl<'a> Selected<'a> {
    /// The package's name.
    pub fn name(self) -> &'a str {
        &self.package.name
    }

    /// The folder of its manifest.
    pub fn root(self) -> &'a Path {
        packages::root(self.package)
    }

    /// What its manifest calls the `keq` package, if it depends on that.
    pub fn keq(self) -> Option<String> {
        let mut dependencies = self.package.dependencies.iter();
        let keq = dependencies.find(|it| it.name == "keq" && it.kind == DependencyKind::Normal)?;
        Some(keq.rename.as_deref().unwrap_or("keq").to_owned())
    }

    /// Whether a manifest says how its C is compiled.
    pub fn has_c_settings(self) -> Result<bool, Error> {
        let settings = self.settings()?;
        Ok(settings.compile_commands.is_some() || !settings.c_flags.is_empty())
    }

    /// What a pair without options of its own has, but for its file and its function.
    pub fn c_defaults(self, collection: &Collection) -> Result<CReference, Error> {
        let settings = self.settings()?;
        let dependencies = Dependencies::new(&self.workspace.request);
        let expanded = |texts: &[String]| {
            let root_of = |name: &str| dependencies.root_of(name, self.package);
            let all = texts.iter().map(|text| expand(text, root_of));
            all.collect::<Result<Vec<_>, _>>().map_err(Error::Package)
        };
        let sources = expanded(&settings.c_sources)?;
        Ok(CReference {
            directory: self.root().to_owned(),
            flags: expanded(&settings.c_flags)?,
            sources: sources.iter().map(|it| self.root().join(it)).collect(),
            scripts: collection.scripts.clone(),
            compile_commands: settings.compile_commands,
            ..CReference::default()
        })
    }

    fn settings(self) -> Result<Settings, Error> {
        let (workspace, package) = (self.workspace, self.package);
        let manifest = workspace.root().join("Cargo.toml");
        let shared = &workspace.metadata.workspace_metadata;
        let profile = workspace.profile();
        let own = Settings::read(
            &package.metadata,
            "package",
            package.manifest_path.as_ref(),
            profile,
        )?;
        Ok(Settings::read(shared, "workspace", &manifest, profile)?.then(own))
    }
}
