//! Finding a constant or a static.

use keq_ir::Span;

use super::{Instance, only, viewer};
use crate::compilation::Compilation;
use crate::syntax::index::{ItemKind, segments};
use crate::syntax::ty::{Path, Segment, Ty, is_standard_crate};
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
        let owner = match self.function(&owner_path, None)? {
            Some(owner) => Some(owner),
            None => self.value(&owner_path, |kind| kind != ItemKind::Function)?,
        };
        only(
            owner
                .map(|owner| of(&owner))
                .transpose()?
                .unwrap_or_default(),
            path,
        )
    }

    /// The static at `path`.
    pub fn static_item(&self, path: &Path) -> Result<Instance> {
        let found = self.value(path, |kind| matches!(kind, ItemKind::Static { .. }))?;
        found.ok_or_else(|| unsupported(format_args!("the static `{path}`")))
    }

    /// A named constant or static. These have no symbols, so the candidates are all the items of
    /// that name in the crates that may define it.
    fn value(&self, path: &Path, wanted: impl Fn(ItemKind) -> bool) -> Result<Option<Instance>> {
        let found = self.defined_at(path, &wanted)?;
        if !found.is_empty() || path.is_generic() {
            return only(found, path);
        }
        let named = match &path.segments[0] {
            Segment::Impl(_, Some(implemented)) => implemented,
            Segment::Impl(_, None) => return Ok(None),
            Segment::Name(..) => path,
        };
        if is_standard_crate(named.first()) {
            return Ok(None);
        }
        let own = viewer(path);
        // A crate that we know nothing of may implement this crate's trait.
        let is_foreign = self.may_be_foreign(named)
            || named.is_generic()
            || matches!(&path.segments[0], Segment::Impl(Ty::Named(ty), _) if ty.origin != path.origin);
        let mut found = Vec::new();
        for home in self.crates().filter(|&home| is_foreign || home == own) {
            let is_associated = |name: &str| name.contains("<impl at ") || path.first() == "<impl>";
            found.extend(self.items(home, path.name(), |kind, name| {
                wanted(kind) && (home != own || is_associated(name))
            })?);
        }
        only(found, path)
    }
}
