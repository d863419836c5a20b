//! Finding what it takes to drop a value.
//!
//! The object has a `drop_in_place` for each type whose drop does anything, wherever its code drops
//! one, and for each such part of that. Its debug info points to the type, and its code refers to
//! the destructor. So no destructor is ever looked for by name.

use super::Instance;
use crate::compilation::Compilation;
use crate::debug::info::{DebugFunction, DebugType, Kind, Member, TypeId};
use crate::debug::layouts::is_global_box;
use crate::names::{Sameness, possible};
use crate::syntax::ty::{PointerKind, Segment, Signature, Ty};
use crate::{Result, refuse, unsupported};

pub const DROP_GLUE: &str = "drop_in_place";
const GLUE_PLACE: &str = "core::ptr::drop_in_place";

/// One instance of `drop_in_place`.
struct Glue<'a> {
    function: &'a DebugFunction,
    /// What it drops, as its symbol has it.
    ty: Ty,
    /// The same in the debug info, which gives a slice as its element.
    id: TypeId,
}

fn is_destructor(symbol: &str) -> bool {
    format!("{:#}", rustc_demangle::demangle(symbol)).ends_with(" as core::ops::drop::Drop>::drop")
}

pub fn element_of(ty: &DebugType) -> Result<TypeId> {
    match ty.arguments.first() {
        Some(element) => Ok(*element),
        None => refuse(format_args!("dropping a `{}`", ty.name)),
    }
}

impl Compilation {
    /// Those for types that have a size.
    fn glues(&self) -> Result<Vec<Glue<'_>>> {
        let debug = self.debug()?;
        let mut glues = Vec::new();
        for function in debug.functions_named(DROP_GLUE) {
            // The methods of pointers have the name too. What rustc has inlined is in the MIR.
            if function.place != GLUE_PLACE || !debug.symbols.has_code(&function.symbol) {
                continue;
            }
            let ty = match function.path().map(|path| path.last().arguments()) {
                Some([Ty::Slice(_) | Ty::Str | Ty::Dyn]) => continue,
                Some([ty]) => ty.clone(),
                _ => Ty::Other(function.symbol.as_str().into()),
            };
            let &[(_, id)] = &function.generics[..] else {
                return refuse(format_args!("the debug info of `{DROP_GLUE}::<{ty}>`"));
            };
            glues.push(Glue { function, ty, id });
        }
        Ok(glues)
    }

    /// The types with something to drop that `ty` may be, and whether it surely is one of them.
    pub fn dropped_as(&self, ty: &Ty) -> Result<(Vec<TypeId>, bool)> {
        let debug = self.debug()?;
        let glues = self.glues()?.into_iter();
        let (mut found, sameness) = possible(glues.map(|it| (it.id, self.sameness(ty, &it.ty))));
        if found.is_empty() && self.has_uncalled_destructor(ty)? {
            return refuse(format_args!("dropping a `{ty}`"));
        }
        found.sort();
        found.dedup();
        let mut is_sure = sameness == Sameness::Same;
        if !is_sure && !found.is_empty() {
            let candidates = self.candidates(ty)?;
            let size = self.layout(ty)?.size;
            found.retain(|id| match (&candidates[..], debug.get(*id)) {
                ([], Ok(other)) if matches!(other.kind, Kind::Array(..)) => true,
                ([], other) => other.ok().is_none_or(|other| other.size == size),
                _ => candidates.contains(id),
            });
            is_sure = !candidates.is_empty() && candidates.len() == found.len();
        }
        let mut needed = Vec::new();
        for &id in &found {
            needed.extend(self.needs_drop(id)?.then_some(id));
        }
        is_sure &= needed.len() == found.len();
        Ok((needed, is_sure))
    }

    /// Whether it does anything where compiled code drops a `ty`. If that is not known, it is an
    /// error.
    pub fn may_need_drop(&self, ty: &Ty) -> Result<bool> {
        match ty {
            Ty::Array(element, _) | Ty::Slice(element) => self.may_need_drop(element),
            Ty::Tuple(fields) | Ty::Closure(_, fields) => fields
                .iter()
                .try_fold(false, |any, field| Ok(any || self.may_need_drop(field)?)),
            Ty::Named(path) if ty.boxed().is_some() && self.is_standard(path) => Ok(true),
            Ty::Named(path) => match self.dropped_as(ty)? {
                // A parameter that has no argument reads as a type of the crate, but has no layout.
                (found, _) if found.is_empty() && path.segments.len() == 1 => {
                    self.layout(ty).map(|_| false)
                }
                (found, _) if found.is_empty() => Ok(false),
                (_, true) => Ok(true),
                _ => refuse(format_args!("dropping a `{ty}`")),
            },
            Ty::Dyn | Ty::Parameter(_) | Ty::Other(_) => refuse(format_args!("dropping a `{ty}`")),
            _ => Ok(false),
        }
    }

    /// The types that an item's code drops, in any of its instances; for a slice, its element.
    pub fn dropped_by(&self, item: &Instance) -> Result<Vec<TypeId>> {
        let unknown = || unsupported("what a function drops");
        let references = self.references(item)?.ok_or_else(unknown)?;
        let mut dropped = Vec::new();
        for function in self.debug()?.functions_named(DROP_GLUE) {
            if function.place == GLUE_PLACE && references.contains(&*function.symbol) {
                let &(_, id) = function.generics.first().ok_or_else(unknown)?;
                dropped.extend(self.needs_drop(id)?.then_some(id));
                if function
                    .path()
                    .is_none_or(|it| it.last().arguments() == [Ty::Dyn])
                {
                    return refuse("dropping a trait object");
                }
            }
        }
        Ok(dropped)
    }

    /// What `mem::needs_drop` says. The object need not drop the type, so it can only show "yes".
    pub fn has_drop_glue(&self, ty: &Ty) -> Result<bool> {
        match ty {
            Ty::Array(..) | Ty::Slice(_) | Ty::Tuple(_) | Ty::Closure(..) | Ty::Named(_) => {
                let is_sure = ty.named().is_some() && self.may_need_drop(ty)?;
                match is_sure {
                    true => Ok(true),
                    false => refuse(format_args!("whether a `{ty}` needs to be dropped")),
                }
            }
            _ => self.may_need_drop(ty),
        }
    }

    /// Whether a type has a destructor although no glue calls one, as it would if another release
    /// of rustc renamed glue, or inlined into it.
    fn has_uncalled_destructor(&self, ty: &Ty) -> Result<bool> {
        let is_its = |function: &DebugFunction| match function.path().map(|it| &it.segments[..]) {
            Some([Segment::Impl(owner, Some(_)), _]) => {
                is_destructor(&function.symbol) && self.sameness(ty, owner) == Sameness::Same
            }
            _ => false,
        };
        let mut destructors = self.debug()?.functions_named("drop").iter();
        Ok(destructors.any(is_its))
    }

    /// The symbol of the `Drop::drop` of a type that compiled code drops, if it has one.
    fn destructor_symbol(&self, id: TypeId) -> Result<Option<&str>> {
        let debug = self.debug()?;
        let (name, glues) = (&debug.get(id)?.name, self.glues()?);
        let unknown = || unsupported(format_args!("dropping a `{name}`"));
        let Some(glue) = glues.iter().find(|glue| glue.id == id) else {
            let is_namesake = |glue: &Glue| debug.get(glue.id).is_ok_and(|it| it.name == *name);
            return match glues.iter().any(is_namesake) {
                true => Err(unknown()),
                false => Ok(None),
            };
        };
        let references = debug.symbols.references(&glue.function.symbol);
        let mut called = references.ok_or_else(unknown)?.iter().map(|it| &**it);
        match called.find(|symbol| is_destructor(symbol)) {
            None if self.has_uncalled_destructor(&glue.ty)? => Err(unknown()),
            found => Ok(found),
        }
    }

    /// The `Drop::drop` of a type that compiled code drops, if it has one.
    pub fn destructor(&self, id: TypeId) -> Result<Option<Instance>> {
        let Some(symbol) = self.destructor_symbol(id)? else {
            return Ok(None);
        };
        let debug = self.debug()?;
        let ty = debug.get(id)?;
        let signature = Signature {
            parameters: vec![Ty::Pointer(PointerKind::Unique, ty.ty().clone().into())],
            result: Ty::unit(),
            is_foreign: false,
            has_other_convention: false,
            is_variadic: false,
        };
        let mut functions = debug.functions_named("drop").iter();
        let function = functions.find(|it| it.symbol == symbol && !ty.name.ends_with('>'));
        let found = function.map(|it| self.definition(it, None, Some(&signature)));
        match found.transpose()?.flatten() {
            Some(instance) => Ok(Some(instance)),
            None => refuse(format_args!("dropping a `{}`", ty.name)),
        }
    }

    /// Whether dropping a type does anything, if compiled code drops it or a whole that it is in.
    pub fn needs_drop(&self, id: TypeId) -> Result<bool> {
        let debug = self.debug()?;
        let ty = debug.get(id)?;
        let any = |members: &[Member]| {
            members
                .iter()
                .try_fold(false, |any, member| Ok(any || self.needs_drop(member.ty)?))
        };
        Ok(match &ty.kind {
            _ if is_global_box(&ty.name) => true,
            Kind::Primitive | Kind::Pointer(_) | Kind::Function => false,
            Kind::Array(element, count) => *count > 0 && self.needs_drop(*element)?,
            _ if ty.name.starts_with(['&', '*']) || ty.is_core("ManuallyDrop") => false,
            // Its destructor only drops the elements that are left.
            _ if ty.name.starts_with("core::array::iter::IntoIter<") => {
                self.needs_drop(element_of(ty)?)?
            }
            _ if self.destructor_symbol(id)?.is_some() => true,
            Kind::Union(_) => false,
            _ if ty.is_hollow() => return refuse(format_args!("dropping a `{}`", ty.name)),
            Kind::Struct(members) => any(members)?,
            Kind::Enum { variants, .. } => variants.iter().try_fold(false, |found, variant| {
                Ok(found || any(debug.variant_members(variant)?)?)
            })?,
        })
    }
}
