//! The files of a build, each read when it is first needed.

use std::cell::{OnceCell, RefCell};
use std::fmt::Display;
use std::path::Path;
use std::rc::Rc;

use keq_ir::Unsupported;
use rustc_hash::FxHashMap;

use crate::debug::info::{DebugInfo, TypeId};
use crate::debug::sizes::Sizes;
use crate::definitions::Definition;
use crate::items::References;
use crate::layout::Layout;
use crate::syntax::body::AllocationId;
use crate::syntax::index::Index;
use crate::syntax::ty::{CrateId, Origin, Ty, is_standard_crate};
use crate::{Build, Crate, Ensure, Requirement, Result, refuse, unsupported};

pub struct Compilation {
    build: Build,
    ensure: Ensure,
    indexes: Vec<OnceCell<Result<Index>>>,
    debug: OnceCell<Result<DebugInfo>>,
    sizes: OnceCell<Result<Sizes>>,
    pub layouts: RefCell<FxHashMap<Ty, Result<Rc<Layout>>>>,
    pub debug_layouts: RefCell<FxHashMap<TypeId, Rc<Layout>>>,
    pub definitions: RefCell<FxHashMap<(Origin, String), Rc<Definition>>>,
    /// By crate and item.
    pub references: RefCell<FxHashMap<(CrateId, usize), Option<References>>>,
}

fn unreadable(path: &Path, cause: impl Display) -> Unsupported {
    unsupported(format_args!("an unreadable {}: {cause}", path.display()))
}

fn read_text(path: &Path) -> Result<String> {
    let bytes = keq_limits::read(path).map_err(|cause| unreadable(path, cause))?;
    String::from_utf8(bytes).map_err(|cause| unreadable(path, cause))
}

fn cached<T>(cell: &OnceCell<Result<T>>, read: impl FnOnce() -> Result<T>) -> Result<&T> {
    cell.get_or_init(read).as_ref().map_err(Clone::clone)
}

impl Compilation {
    pub fn new(build: Build, ensure: Ensure) -> Self {
        Self {
            indexes: (0..=build.dependencies.len())
                .map(|_| OnceCell::new())
                .collect(),
            build,
            ensure,
            debug: OnceCell::new(),
            sizes: OnceCell::new(),
            layouts: RefCell::default(),
            debug_layouts: RefCell::default(),
            definitions: RefCell::default(),
            references: RefCell::default(),
        }
    }

    pub fn get(&self, id: CrateId) -> &Crate {
        match id.0.checked_sub(1) {
            Some(dependency) => &self.build.dependencies[dependency],
            None => &self.build.root,
        }
    }

    pub fn crate_name(&self, id: CrateId) -> &str {
        &self.get(id).name
    }

    pub fn crates(&self) -> impl Iterator<Item = CrateId> + use<> {
        (0..self.indexes.len()).map(CrateId)
    }

    /// There are several when the build holds several versions.
    pub fn crates_named(&self, name: &str) -> impl Iterator<Item = CrateId> {
        self.crates().filter(move |&id| self.crate_name(id) == name)
    }

    /// These crates, and all that they depend on.
    pub fn with_dependencies(&self, crates: impl Iterator<Item = CrateId>) -> Vec<CrateId> {
        let (mut found, mut pending) = (Vec::new(), Vec::from_iter(crates));
        while let Some(id) = pending.pop() {
            if !found.contains(&id) {
                found.push(id);
                pending.extend(self.get(id).dependencies.iter().map(|at| CrateId(at + 1)));
            }
        }
        found
    }

    pub fn ensure(&self, requirement: Requirement) -> std::result::Result<String, String> {
        (self.ensure)(requirement)
    }

    pub fn index(&self, id: CrateId) -> Result<&Index> {
        cached(&self.indexes[id.0], || {
            let mut names = self.crates().map(|id| self.crate_name(id));
            if let Some(name) = names.find(|name| is_standard_crate(name)) {
                return refuse(format_args!("a second crate with the name `{name}`"));
            }
            let files = self.get(id);
            if id != CrateId::ROOT {
                self.ensure(Requirement::Mir(files))
                    .map_err(|cause| unreadable(&files.mir, cause))?;
            }
            Ok(Index::new(read_text(&files.mir)?))
        })
    }

    pub fn check_is_plain_import(&self, name: &str) -> Result<()> {
        self.check_is_not_renamed(name)?;
        let checked = self.ensure(Requirement::NotExported(name)).map(drop);
        checked.map_err(|cause| unsupported(format_args!("a call of `{name}` ({cause})")))
    }

    pub fn check_is_not_renamed(&self, name: &str) -> Result<()> {
        let checked = self.ensure(Requirement::NotRenamed(name)).map(drop);
        checked.map_err(|cause| unsupported(format_args!("a call of `{name}` ({cause})")))
    }

    pub fn debug(&self) -> Result<&DebugInfo> {
        let path = &self.build.object;
        cached(&self.debug, || {
            let object = std::fs::read(path).map_err(|cause| unreadable(path, cause))?;
            DebugInfo::read(&object).map_err(|cause| unreadable(path, cause))
        })
    }

    pub fn sizes(&self) -> Result<&Sizes> {
        let path = &self.build.type_sizes;
        cached(&self.sizes, || {
            Sizes::read(&read_text(path)?).ok_or_else(|| unreadable(path, "its format is unknown"))
        })
    }

    /// The text from the first line of an allocation on, from the dump of the constant `name`.
    pub fn dumped_allocation(
        &self,
        id: CrateId,
        name: &str,
        wanted: AllocationId,
    ) -> Result<String> {
        let directory = self.get(id).dump_directory();
        let files = std::fs::read_dir(&directory)
            .into_iter()
            .flatten()
            .flatten();
        for file in files.filter(|file| file.file_name().to_string_lossy().contains(name)) {
            let text = read_text(&file.path())?;
            if let Some(start) = text.find(&format!("\nalloc{wanted} (")) {
                return Ok(text[start + 1..].into());
            }
        }
        refuse(format_args!("the bytes of the constant `{name}`"))
    }
}
