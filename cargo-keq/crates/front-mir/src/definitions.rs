//! Where the type or trait that a path names is defined.
//!
//! MIR names its own crate's item by its path within the crate, and another's by a public path,
//! which may be a re-export under any name. The debug info and symbols give the path of the
//! definition. We never guess what is re-exported: rustc resolves the path for us.

use std::rc::Rc;

use crate::compilation::Compilation;
use crate::syntax::ty::{CrateId, Origin, Path, is_standard_crate};
use crate::{Requirement, Result, unsupported};

/// Paths are plain names, from the crate's on.
#[derive(Debug, PartialEq, Eq)]
pub enum Definition {
    /// At this path, and whether it is the only one there. Two releases of a crate have one name,
    /// and so may the types in two blocks of a function.
    At(Vec<String>, bool),
    /// Somewhere in the standard library, which has this public path for it.
    Standard(Vec<String>),
    /// In the body of a function, where no other crate can rename it. Its path ends so.
    WithinBody(Vec<String>),
    /// The path is a module's.
    NoType,
    /// We cannot tell what this path means in the MIR of this crate, which is given if no other
    /// has its name.
    Unknown(Vec<String>, Option<String>),
}

pub fn is_impl(name: &str) -> bool {
    name == "<impl>" || name.starts_with("{impl#")
}

/// What rustc has resolved a segment of a path to: the kind of item, and where that is defined.
pub type Resolution = (String, Vec<String>);

/// Each `Def(Struct, DefId(2:9 ~ name[hash]::module::Type))` in the output of `-Zunpretty=hir-tree`.
fn resolutions(tree: &str) -> Vec<Resolution> {
    let resolution = |text: &str| {
        let kind = text
            .trim_start()
            .split(|c: char| !c.is_alphabetic())
            .next()?;
        let (path, _) = text.split_once(" ~ ")?.1.split_once(')')?;
        let names = path.split("::").filter_map(|it| it.split('[').next());
        let names = names.map(|name| name.trim_start_matches("r#").to_owned());
        Some((kind.to_owned(), names.collect()))
    };
    tree.split(" Def(").skip(1).filter_map(resolution).collect()
}

impl Compilation {
    pub fn definition_of(&self, path: &Path) -> Rc<Definition> {
        let key = (path.origin, path.names());
        if let Some(known) = self.definitions.borrow().get(&key) {
            return known.clone();
        }
        let definition = Rc::new(self.find_definition(path));
        self.definitions
            .borrow_mut()
            .insert(key, definition.clone());
        definition
    }

    fn find_definition(&self, path: &Path) -> Definition {
        let names = path.plain_names();
        let Origin::Mir(viewer) = path.origin else {
            return match names.iter().any(|name| is_impl(name)) {
                true => Definition::WithinBody(names),
                false => self.at(names, false),
            };
        };
        let viewer = self.crate_name(viewer).to_owned();
        let is_own = self.is_own(path);
        let is_in_body = names.iter().any(|name| name.starts_with(['<', '{']));
        if is_own && !self.has_two_meanings(path) {
            let is_numbered = path.segments.iter().any(|it| it.is_numbered());
            return self.at([vec![viewer], names].concat(), is_numbered);
        }
        if is_in_body {
            return Definition::WithinBody(names);
        }
        if self.is_standard(path) {
            return Definition::Standard(names);
        }
        let found = (!is_own).then(|| self.exported(path)).flatten();
        let viewer = Some(viewer).filter(|name| self.crates_named(name).count() == 1);
        found.unwrap_or(Definition::Unknown(names, viewer))
    }

    fn at(&self, names: Vec<String>, is_numbered: bool) -> Definition {
        let has_twin = |name: &String| self.sizes().ok().is_none_or(|it| it.has_numbered(name));
        let is_unique = !is_numbered
            && self.crates_named(&names[0]).count() <= 1
            && (is_standard_crate(&names[0]) || !names.last().is_some_and(has_twin));
        Definition::At(names, is_unique)
    }

    /// The definition of a dependency's type.
    fn exported(&self, path: &Path) -> Option<Definition> {
        let [_] = Vec::from_iter(self.crates_meant_by(path))[..] else {
            return None;
        };
        // A type that is defined at a path leaves no room for a re-export there.
        let names = path.plain_names();
        if self.crates_named(path.first()).count() == 1 && self.debug().ok()?.has_type(&names) {
            return Some(self.at(names, false));
        }
        let resolved = self.resolve(path).ok()?;
        let is_type = |kind: &str| matches!(kind, "Struct" | "Enum" | "Union" | "Trait");
        let mut types = resolved.iter().filter(|(kind, _)| is_type(kind));
        match (types.next(), types.next()) {
            (Some((_, names)), None) => Some(self.at(names.clone(), false)),
            (None, _) if resolved.iter().all(|(kind, _)| kind == "Mod") => Some(Definition::NoType),
            _ => None,
        }
    }

    /// What each segment of a public path into a dependency is, in each namespace.
    pub fn resolve(&self, path: &Path) -> Result<Vec<Resolution>> {
        let names = Vec::from_iter(path.plain_names().iter().map(|name| format!("r#{name}")));
        let source = &format!(
            "#![feature(no_core)]\n#![no_core]\nuse ::{} as _;\n",
            names.join("::")
        );
        let mut found = Vec::new();
        for home in self.crates_meant_by(path) {
            let dependency = self.get(home);
            let tree = self.ensure(Requirement::Resolved { dependency, source });
            found.extend(resolutions(&tree.map_err(unsupported)?));
        }
        found.sort();
        found.dedup();
        match found.is_empty() {
            true => Err(unsupported(format_args!("the path `{path}`"))),
            false => Ok(found),
        }
    }

    /// Whether the crate whose MIR has this path has a module or function around its last name.
    pub fn is_own(&self, path: &Path) -> bool {
        let Origin::Mir(viewer) = path.origin else {
            return false;
        };
        let Some(parent) = path.prefix(path.segments.len() - 1) else {
            // Another crate's item has that crate's name before its own.
            return self.crates_named(path.first()).all(|it| it == viewer)
                || (self.index(viewer)).is_ok_and(|it| !it.named(path.name()).is_empty())
                || self.has_own_type(path);
        };
        let own = self.crate_name(viewer);
        (self.index(viewer)).is_ok_and(|index| index.has_items_within(&parent.names()))
            || self.crates_named(own).count() == 1
                && self.debug().is_ok_and(|debug| {
                    let parent = format!("{own}::{}", parent.plain_names().join("::"));
                    debug.namespaces.contains(&parent)
                })
    }

    /// Whether the debug info has a type at this path within the crate whose MIR has the path.
    pub fn has_own_type(&self, path: &Path) -> bool {
        let Origin::Mir(viewer) = path.origin else {
            return false;
        };
        let names = [vec![self.crate_name(viewer).to_owned()], path.plain_names()].concat();
        self.debug().is_ok_and(|debug| debug.has_type(&names))
    }

    /// Whether the path surely leads into the standard library, and not into a module `core`.
    pub fn is_standard(&self, path: &Path) -> bool {
        is_standard_crate(path.first()) && path.segments.len() > 2 && !self.is_own(path)
    }

    /// Whether its first name is that of two crates, or of a crate and of a module.
    pub fn has_two_meanings(&self, path: &Path) -> bool {
        let is_standard = is_standard_crate(path.first()) && path.segments.len() > 2;
        let crates = self.crates_meant_by(path).count() + usize::from(is_standard);
        path.segments.len() > 1 && (crates > 1 || crates == 1 && self.is_own(path))
    }

    /// The crates that the path's first name may stand for. A crate's MIR never names that crate,
    /// and nothing depends on the root.
    pub fn crates_meant_by<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = CrateId> + 'a {
        let named = self.crates_named(path.first());
        named.filter(|&home| home != CrateId::ROOT && Origin::Mir(home) != path.origin)
    }
}

#[test]
fn a_resolution_is_read_from_the_tree() {
    let tree = "type_ns: Some(\n Def(\n Struct,\n DefId(2:8 ~ dep[9964]::r#mod::Fast),\n ),\n),
        hir_id: HirId(DefId(0:1 ~ probe[d659]::{use#0}).2), res: Err,";
    let fast = ["dep", "mod", "Fast"].map(String::from).into();
    assert_eq!(resolutions(tree), [("Struct".to_owned(), fast)]);
}
