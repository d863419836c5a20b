//! A crate with pairs, as other processes and crates know it.

use std::path::{Path, PathBuf};

use keq_ir::{Home, plain_name};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::graph::{Graph, Toolchain};

/// A library or binary with pairs. It is cheap to send to another process.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Crate {
    id: String,
    metadata_file: PathBuf,
    profile: String,
    features: Vec<String>,
    has_debug_checks: bool,
    /// Its name, unless it is a library.
    pub(crate) binary: Option<String>,
    /// Where the builds of every crate go.
    pub(crate) directory: PathBuf,
    pub(crate) toolchain: Toolchain,
    pub(crate) jobs: Option<usize>,
}

impl Crate {
    pub(crate) fn new(graph: &Graph, directory: &Path, jobs: Option<usize>) -> Result<Self, Error> {
        let root = graph.root();
        let binary = root.invocation.binary().map(str::to_owned);
        Ok(Self {
            id: root.id.clone(),
            metadata_file: root.metadata_file.clone(),
            profile: match &binary {
                Some(name) => format!("{}, binary = {name}", graph.profile()),
                None => graph.profile(),
            },
            features: root.invocation.features().map(str::to_owned).collect(),
            has_debug_checks: root.invocation.debug_assertions()
                || root.invocation.overflow_checks(),
            binary,
            directory: directory.to_owned(),
            toolchain: root.toolchain(directory)?,
            jobs,
        })
    }

    /// Tells crates apart, and changes whenever the code of this one or of a dependency may have.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The profile's settings that change what its code means, and a binary's name, since its
    /// functions can have the names of the library's. Baselines store this text.
    pub fn profile(&self) -> &str {
        &self.profile
    }

    /// Whether it is built with debug assertions or overflow checks.
    pub fn has_debug_checks(&self) -> bool {
        self.has_debug_checks
    }

    /// The features that are on.
    pub fn features(&self) -> &[String] {
        &self.features
    }

    /// The root folder of the toolchain that builds it.
    pub fn sysroot(&self) -> &Path {
        &self.toolchain.sysroot
    }

    /// The homes of the statics of this [plain name](plain_name), in it and in its dependencies.
    pub fn variables(&self, plain: &str) -> Result<Vec<Home>, Error> {
        let mut homes = Vec::new();
        for unit in self.graph()?.units {
            for (path, symbol) in unit.survey(&self.directory)?.statics {
                let path = format!("{}::{path}", unit.invocation.crate_name());
                if plain_name(symbol.as_ref().unwrap_or(&path)) != plain {
                    continue;
                }
                match symbol.map(Home::Linked) {
                    Some(linked) if homes.contains(&linked) => {}
                    linked => homes.push(linked.unwrap_or_else(|| Home::of_private(&path, None))),
                }
            }
        }
        Ok(homes)
    }

    pub(crate) fn graph(&self) -> Result<Graph, Error> {
        let graph = Graph::load(&self.metadata_file)?;
        if graph.root().id == self.id {
            Ok(graph)
        } else {
            let name = graph.root().invocation.crate_name();
            Err(Error::Package(format!(
                "`{name}` was rebuilt by another `cargo keq` meanwhile; run this one again"
            )))
        }
    }
}
