//! Finding a constant or a static.

use keq_ir::Span;

use super::{Instance, only};
use crate::compilation::Compilation;
use crate::names::Sameness;
use crate::syntax::index::{ItemKind, segments};
use crate::syntax::ty::Path;
use crate::{Result, unsupported};

impl Compilation {
    /// The constant at `path`, which is used at `site`. `user` is the item whose source that is,
    /// unless the use was inlined.
    pub fn constant(
        &self,
        path: &Path,
        user: Option<&Instance>,
        site: Option<&Span>,
    ) -> Result<Instance> {
        let name = path.name();
        let found = if name.starts_with("promoted[") || name.starts_with("{constant#") {
            self.nested_constant(path, user, site)?
        } else {
            self.value(path, |kind| kind == ItemKind::Constant)?
        };
        found.ok_or_else(|| unsupported(format_args!("the constant `{path}`")))
    }

    /// A promoted expression or a `const` block, which has the generic parameters of its owner.
    fn nested_constant(
        &self,
        path: &Path,
        user: Option<&Instance>,
        site: Option<&Span>,
    ) -> Result<Option<Instance>> {
        let Some(owner_path) = path.prefix(path.segments.len() - 1) else {
            return Ok(None);
        };
        let is_promoted = path.name().starts_with("promoted[");
        let of = |owner: &Instance| -> Result<Vec<Instance>> {
            let name = format!("{}::{}", self.item_name(owner)?, path.name());
            let mut found = self.items(owner.home, path.name(), |_, other| other == name)?;
            if is_promoted {
                // They follow their owner, which tells apart those of one macro's expansions.
                found.retain(|instance| instance.item > owner.item);
                found.truncate(1);
                found.retain(|instance| self.item_span(instance).as_ref() == site);
            }
            for instance in &mut found {
                instance.arguments.clone_from(&owner.arguments);
            }
            Ok(found)
        };
        if let Some(user) = user
            && segments(self.item_name(user)?).last() == Some(&owner_path.last().name())
        {
            return only(of(user)?, path);
        }
        let is_function = !self.debug()?.functions_named(owner_path.name()).is_empty();
        let owner = match is_function {
            true => self.own_item(&owner_path, |_| true)?,
            false => self.value(&owner_path, |_| true)?,
        };
        if let Some(owner) = owner {
            return only(of(&owner)?, path);
        }
        let (owners, sameness) = self.callees(&owner_path, None, None)?;
        let mut found = Vec::new();
        for owner in owners.iter().flatten() {
            found.extend(of(owner)?);
        }
        let found = only(found, path)?;
        // Its place in the source tells it from all but those that one macro has made.
        if let (Some(found), Sameness::Unsure) = (&found, sameness) {
            let ending = [owner_path.last().name(), path.name()];
            let is_like = |_, name: &str| segments(name).ends_with(&ending);
            let mut alike = self.items(found.home, path.name(), is_like)?;
            alike.retain(|other| !is_promoted || self.item_span(other).as_ref() == site);
            only(alike, path)?;
        }
        Ok(found)
    }

    /// The static at `path`.
    pub fn static_item(&self, path: &Path) -> Result<Instance> {
        let found = self.value(path, |kind| matches!(kind, ItemKind::Static { .. }))?;
        found.ok_or_else(|| unsupported(format_args!("the static `{path}`")))
    }

    /// An item that has no symbol.
    fn value(&self, path: &Path, wanted: impl Fn(ItemKind) -> bool) -> Result<Option<Instance>> {
        match self.own_item(path, &wanted)? {
            Some(own) => Ok(Some(own)),
            None => self.only_item(path, wanted),
        }
    }
}
