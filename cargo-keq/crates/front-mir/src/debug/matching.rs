//! Finding the type that MIR names in the debug info, and in the list of sizes.
//!
//! A temporary's type may have no debug info, so a lone namesake there need not be the one. But the
//! list holds every type, and where the names leave a doubt, counting can settle it.

use super::info::TypeId;
use super::sizes::Listed;
use crate::Result;
use crate::compilation::Compilation;
use crate::definitions::Definition;
use crate::names::{Sameness, possible};
use crate::syntax::ty::{CrateId, Origin, Ty};

/// The types in the debug info that a name may stand for.
#[derive(Default)]
pub struct Matching {
    pub types: Vec<TypeId>,
    /// Whether it surely stands for one of them.
    pub is_among: bool,
}

impl Compilation {
    /// The types in the debug info of which a struct, union or enum surely is one, if any.
    pub fn candidates(&self, ty: &Ty) -> Result<Vec<TypeId>> {
        let found = self.matching(ty)?;
        Ok(if found.is_among {
            found.types
        } else {
            Vec::new()
        })
    }

    pub fn matching(&self, ty: &Ty) -> Result<Matching> {
        let Some(path) = ty.named() else {
            return Ok(Matching::default());
        };
        let (debug, definition) = (self.debug()?, self.definition_of(path));
        let name = match &*definition {
            Definition::At(names, _) => &names[names.len() - 1],
            _ => path.name(),
        };
        let types = debug.types_named(name);
        let (mut types, sameness) =
            possible(types.map(|(id, other)| (id, self.sameness(ty, other.ty()))));
        let listed = self.listed(ty)?;
        if let Some(listed) = listed {
            let outlines = types.iter().map(|&id| self.outline(id));
            let mut outlines = outlines.collect::<Result<Vec<_>>>()?.into_iter();
            types.retain(|_| outlines.next().as_ref() == Some(&listed.outline));
        }
        let is_among = match listed {
            _ if types.is_empty() => false,
            _ if sameness == Sameness::Same => true,
            Some(listed) => self.rivals(listed, &types)? <= types.len(),
            None => false,
        };
        Ok(Matching { types, is_among })
    }

    /// How many types in the list these may be. Each is one of those, so if those are no more than
    /// they, all of those have debug info.
    fn rivals(&self, listed: &Listed, types: &[TypeId]) -> Result<usize> {
        let debug = self.debug()?;
        let types = types.iter().map(|&id| Ok(debug.get(id)?.ty()));
        let types = types.collect::<Result<Vec<_>>>()?;
        let may_be = |one: &Listed, ty: &&Ty| self.sameness(one.ty(), ty) != Sameness::Different;
        let alike = self
            .sizes()?
            .all()
            .filter(|it| it.outline == listed.outline);
        let is_rival =
            |one: &&Listed| std::ptr::eq(*one, listed) || types.iter().any(|ty| may_be(one, ty));
        Ok(alike.filter(is_rival).count())
    }

    /// An entry of the list that has the outline of `ty`, if that is certain.
    pub fn listed(&self, ty: &Ty) -> Result<Option<&Listed>> {
        let Some(path) = ty.named() else {
            return Ok(None);
        };
        let named = self.sizes()?.named(path.name()).iter();
        let (listed, _) = possible(named.map(|one| (one, self.sameness(ty, one.ty()))));
        // The list has the root's names, and a dependency may have another for the same type.
        let is_its_name = |one: &&&Listed| {
            path.origin == Origin::Mir(CrateId::ROOT)
                || matches!(*self.definition_of(path), Definition::WithinBody(_))
                || (one.ty().named()).is_some_and(|it| self.same_item(path, it) == Sameness::Same)
        };
        let agree = (listed.windows(2)).all(|pair| pair[0].outline == pair[1].outline);
        Ok(listed.iter().find(is_its_name).filter(|_| agree).copied())
    }
}
