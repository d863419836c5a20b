//! Finding the item in some crate's MIR that a path stands for.

mod constants;
mod destructors;
mod functions;
mod symbols;

use keq_ir::Span;

pub use self::destructors::{DROP_GLUE, element_of};
pub use self::symbols::References;
use crate::compilation::Compilation;
use crate::definitions::Definition;
use crate::syntax::body::Body;
use crate::syntax::index::{Index, ItemKind, segments};
use crate::syntax::parse_body::Spans;
use crate::syntax::parse_type::{Arguments, Dialect};
use crate::syntax::ty::{CrateId, Origin, Path, Segment, Signature, is_standard_crate};
use crate::{Result, refuse, unsupported};

/// An item with an argument for each of its generic parameters.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Instance {
    pub home: CrateId,
    pub item: usize,
    pub arguments: Arguments,
}

impl Instance {
    pub fn plain(home: CrateId, item: usize) -> Self {
        Self {
            home,
            item,
            arguments: Vec::new(),
        }
    }

    fn dialect(&self) -> Dialect<'_> {
        Dialect::with(Origin::Mir(self.home), &self.arguments)
    }
}

fn shared<T>(path: &Path) -> Result<T> {
    refuse(format_args!("`{path}`, a name that several items share"))
}

fn only<T>(mut found: Vec<T>, path: &Path) -> Result<Option<T>> {
    if found.len() > 1 {
        return shared(path);
    }
    Ok(found.pop())
}

/// The crate whose MIR holds `path`.
fn viewer(path: &Path) -> CrateId {
    match path.origin {
        Origin::Mir(viewer) => viewer,
        Origin::Definition => CrateId::ROOT,
    }
}

impl Compilation {
    pub fn item_name(&self, instance: &Instance) -> Result<&str> {
        Ok(self.index(instance.home)?.name(instance.item))
    }

    pub fn signature(&self, instance: &Instance) -> Result<Signature> {
        let text = self.index(instance.home)?.text(instance.item);
        let signature = instance.dialect().header(text);
        signature.ok_or_else(|| self.unreadable(instance))
    }

    pub fn body(&self, instance: &Instance) -> Result<Body> {
        let text = self.index(instance.home)?.text(instance.item);
        let mut spans = Spans::new(&self.get(instance.home).directory);
        let body = instance.dialect().body(text, &mut spans);
        body.ok_or_else(|| self.unreadable(instance))
    }

    fn unreadable(&self, instance: &Instance) -> keq_ir::Unsupported {
        let name = self.item_name(instance).unwrap_or_default();
        unsupported(format_args!("the format of the MIR of `{name}`"))
    }

    /// Where the item's result is declared.
    pub fn item_span(&self, instance: &Instance) -> Option<Span> {
        let text = self.index(instance.home).ok()?.text(instance.item);
        Spans::new(&self.get(instance.home).directory).of_result(text)
    }

    fn items(
        &self,
        home: CrateId,
        last: &str,
        wanted: impl Fn(ItemKind, &str) -> bool,
    ) -> Result<Vec<Instance>> {
        let index = self.index(home)?;
        let items = index.named(last).iter();
        let items = items.filter(|&&item| wanted(index.kind(item), index.name(item)));
        Ok(items.map(|&item| Instance::plain(home, item)).collect())
    }

    /// Whether a path that begins like the standard library's may lead into a module of that name,
    /// such as a user's `core`.
    pub fn may_be_users(&self, path: &Path) -> Result<bool> {
        let is_in_module = |_, name: &str| name.split("::").next() == Some(path.first());
        let namesakes = self.items(viewer(path), path.name(), is_in_module)?;
        Ok(!namesakes.is_empty() || self.is_own(path))
    }

    /// Whether the crate whose MIR has the path has a module or a type of its first name.
    fn has_items_at_root(&self, path: &Path) -> bool {
        let is_module = |index: &Index| index.has_items_within(path.first());
        self.index(viewer(path)).is_ok_and(is_module)
            || path
                .prefix(1)
                .is_some_and(|first| self.has_own_type(&first))
    }

    /// The item that the crate itself defines at just this path, if no other can be meant.
    fn own_item(&self, path: &Path, wanted: impl Fn(ItemKind) -> bool) -> Result<Option<Instance>> {
        if path.is_generic() {
            return Ok(None);
        }
        let names = path.names();
        let is_it = |kind, name: &str| wanted(kind) && name == names;
        let found = self.items(viewer(path), path.name(), is_it)?;
        if !found.is_empty() && self.has_two_meanings(path) {
            return Ok(None);
        }
        only(found, path)
    }

    /// The item at `path`, if it is the only one of its name in all the crates that may define it.
    /// That is all we have for what has no symbol in the object.
    fn only_item(
        &self,
        path: &Path,
        wanted: impl Fn(ItemKind) -> bool,
    ) -> Result<Option<Instance>> {
        let (own, names) = (viewer(path), path.names());
        let is_qualified = path.first() == "<impl>";
        let is_foreign =
            self.crates_meant_by(path).next().is_some() && !self.has_items_at_root(path);
        let mut found = Vec::new();
        for home in self.homes(path) {
            found.extend(self.items(home, path.name(), |kind, name| {
                let is_in_impl = segments(name).iter().any(|it| it.starts_with("<impl at "));
                let may_be_own = is_qualified || name == names || is_in_impl && !is_foreign;
                wanted(kind) && (home != own || may_be_own)
            })?);
        }
        let Some(found) = only(found, path)? else {
            return Ok(None);
        };
        let name = self.item_name(&found)?;
        let is_at_path = name == names || names.split_once("::").is_some_and(|it| it.1 == name);
        Ok((is_at_path || !self.may_be_standard(path)).then_some(found))
    }

    /// The crates that may define the item at `path`; none if it may be generic, or the standard
    /// library's.
    fn homes(&self, path: &Path) -> Vec<CrateId> {
        let own = viewer(path);
        let is_surely_own = |path: &Path| self.is_own(path) && !self.has_two_meanings(path);
        let parent = path.prefix(path.segments.len() - 1);
        match &path.segments[0] {
            _ if path.is_generic() => Vec::new(),
            // Any crate may implement another's trait, but nothing depends on the root.
            Segment::Impl(_, Some(implemented)) => match &*self.definition_of(implemented) {
                _ if own == CrateId::ROOT && is_surely_own(implemented) => vec![own],
                Definition::At(names, _) if !is_standard_crate(&names[0]) => {
                    self.crates().collect()
                }
                _ => Vec::new(),
            },
            Segment::Impl(_, None) => Vec::new(),
            Segment::Name(first, _) if is_standard_crate(first) && path.segments.len() > 2 => {
                Vec::new()
            }
            _ if self.crates_meant_by(path).next().is_some() && parent.is_some() => {
                let mut homes = self.with_dependencies(self.crates_meant_by(path));
                homes.extend((!homes.contains(&own)).then_some(own));
                homes
            }
            _ if self.is_own(path) || parent.is_some_and(|it| self.has_own_type(&it)) => vec![own],
            // An `extern crate` may have given a crate another name.
            _ => self.crates().collect(),
        }
    }

    /// Whether the path may name an item of the standard library, which has no MIR here. A
    /// dependency may re-export it, or its type.
    fn may_be_standard(&self, path: &Path) -> bool {
        let is_in_library = |length| {
            let resolved = path.prefix(length).and_then(|it| self.resolve(&it).ok());
            resolved.map(|all| all.iter().any(|(_, names)| is_standard_crate(&names[0])))
        };
        self.crates_meant_by(path).next().is_some()
            && (2..=path.segments.len()).rev().find_map(is_in_library) == Some(true)
    }
}
