//! Finding the item in some crate's MIR that a path stands for.

mod constants;
mod functions;

use keq_ir::Span;

use crate::compilation::Compilation;
use crate::syntax::body::Body;
use crate::syntax::index::ItemKind;
use crate::syntax::parse_body::Spans;
use crate::syntax::parse_type::{Arguments, Dialect};
use crate::syntax::ty::{CrateId, Origin, Path, Signature};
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

    /// Whether a path that begins like the standard library's may lead into a module or a crate of
    /// that name, such as a user's `core`.
    pub fn may_be_users(&self, path: &Path) -> Result<bool> {
        let is_in_module = |_, name: &str| name.split("::").next() == Some(path.first());
        Ok(!self
            .items(viewer(path), path.name(), is_in_module)?
            .is_empty()
            || !self.defined_at(path, |_| true)?.is_empty())
    }

    /// The items that are defined at just this path, in its own crate or in the one that it names.
    fn defined_at(&self, path: &Path, wanted: impl Fn(ItemKind) -> bool) -> Result<Vec<Instance>> {
        let names = path.names();
        let named = |home, names: &str| {
            self.items(home, path.name(), |kind, name| {
                wanted(kind) && name == names
            })
        };
        let mut found = named(viewer(path), &names)?;
        if let Some((_, rest)) = names.split_once("::") {
            for home in self
                .crates_meant_by(path)
                .filter(|&home| home != viewer(path))
            {
                found.extend(named(home, rest)?);
            }
        }
        Ok(found)
    }
}
