//! Finding a function or a closure.
//!
//! A use says `Crc::update` where the definition says `<impl at src/crc.rs:3:1: 3:9>::update`, and
//! two functions of a dependency can be used by one path. But the root's object holds every function
//! that can be called, and the caller's code there refers to the symbol of its callee. Candidates
//! go only if they surely are other functions, and unless one is left, we refuse.

use std::rc::Rc;

use super::symbols::References;
use super::{Instance, only, shared, viewer};
use crate::compilation::Compilation;
use crate::debug::info::{DebugFunction, symbol_path};
use crate::names::{Sameness, possible};
use crate::syntax::index::ItemKind;
use crate::syntax::parse_type::Arguments;
use crate::syntax::ty::{CrateId, Path, Segment, Signature, Ty, is_standard_crate};
use crate::{Result, refuse, unsupported};

fn is_function(kind: ItemKind) -> bool {
    kind == ItemKind::Function
}

impl Compilation {
    /// The root's function that has this last name.
    pub fn entry(&self, name: &str) -> Option<Instance> {
        let found = self.items(CrateId::ROOT, name, |kind, _| is_function(kind));
        found.ok().filter(|found| found.len() == 1)?.pop()
    }

    /// The function that `caller` means by `path`, or `None` if its MIR is not at hand. A pointer
    /// in a constant's bytes has no caller.
    pub fn function(
        &self,
        path: &Path,
        signature: Option<&Signature>,
        caller: Option<&Instance>,
    ) -> Result<Option<Instance>> {
        let own = self.own_item(path, is_function)?;
        if own.as_ref().is_some_and(|it| it.home == CrateId::ROOT) {
            return Ok(own);
        }
        let references = caller.map(|it| self.references(it)).transpose()?.flatten();
        let references = references.as_ref();
        let found = match own {
            Some(own) => Some(own),
            None => match (self.callees(path, signature, references)?, references) {
                ((found, Sameness::Same), _) => only(found, path)?.flatten(),
                ((found, _), Some(references)) => {
                    let found = only(found, path)?.flatten();
                    if found.is_some() && self.may_be_declared(path, signature, references)? {
                        return shared(path);
                    }
                    found
                }
                (_, None) => self.only_item(path, is_function)?,
            },
        };
        // Without its code, the object would not tell what it drops and calls.
        if let (Some(found), None) = (&found, references)
            && !self.index(found.home)?.is_const_fn(found.item)
            && found.home != CrateId::ROOT
            && !self.is_compiled(found)?
        {
            return refuse(format_args!("`{path}`, a function without debug info"));
        }
        Ok(found)
    }

    /// What the functions in the debug info that `path` may name are instances of, and how sure it
    /// is that it names them. `None` stands for those of the standard library.
    pub(super) fn callees(
        &self,
        path: &Path,
        signature: Option<&Signature>,
        references: Option<&References>,
    ) -> Result<(Vec<Option<Instance>>, Sameness)> {
        let functions = self.debug()?.functions_named(path.name()).iter();
        let functions =
            functions.filter(|it| references.is_none_or(|all| all.contains(&*it.symbol)));
        let (functions, sameness) = possible(functions.map(|function| {
            let same = |symbol| self.same_function(path, symbol);
            (function, function.path().map_or(Sameness::Unsure, same))
        }));
        let mut found = Vec::new();
        for function in functions {
            let instance = self.definition(function, Some(path), signature)?;
            if (instance.is_some() || is_standard_crate(function.crate_name()))
                && !found.contains(&instance)
            {
                found.push(instance);
            }
        }
        Ok((found, sameness))
    }

    /// Whether `path` may also name a function that the object leaves to the linker. The path of a
    /// declaration in an `extern` block looks just like a re-export, and its symbol can be any.
    fn may_be_declared(
        &self,
        path: &Path,
        signature: Option<&Signature>,
        references: &References,
    ) -> Result<bool> {
        let symbols = &self.debug()?.symbols;
        let is_foreign = signature.is_some_and(|it| it.is_foreign);
        let mut declared = references.iter().filter(|it| !symbols.has_code(it));
        let is_rival = |symbol: &Rc<str>| match symbol_path(symbol) {
            Some(other) => {
                other.name() == path.name()
                    && self.same_function(path, &other) != Sameness::Different
            }
            None => **symbol == *path.name(),
        };
        Ok(declared.any(is_rival) || is_foreign && self.check_is_not_renamed(path.name()).is_err())
    }

    /// The instance that was compiled to `function`, unless the standard library defines it or the
    /// use does not fit it.
    pub fn definition(
        &self,
        function: &DebugFunction,
        callee: Option<&Path>,
        signature: Option<&Signature>,
    ) -> Result<Option<Instance>> {
        if is_standard_crate(function.crate_name()) {
            return Ok(None);
        }
        let items = self.items_of(function)?;
        if items.is_empty() {
            return refuse(format_args!("`{}`, which has no MIR", function.place));
        }
        let parameter = |(name, _): &(Rc<str>, _)| (name.clone(), Ty::Parameter(name.clone()));
        let mut candidates = Vec::new();
        for mut instance in items {
            instance.arguments = function.generics.iter().map(parameter).collect();
            let declared = self.signature(&instance)?;
            if signature.is_none_or(|used| self.signatures_fit(used, &declared)) {
                candidates.push((instance, declared));
            }
        }
        if candidates.len() > 1 {
            let name = function.name();
            return refuse(format_args!(
                "`{name}`, a name that several functions share"
            ));
        }
        let Some((mut instance, declared)) = candidates.pop() else {
            return Ok(None);
        };
        let debug = self.debug()?;
        for (name, _) in &instance.arguments {
            if debug.has_type(&[function.crate_name().to_owned(), name.to_string()]) {
                return refuse(format_args!(
                    "`{name}`, the name of a type and of a parameter"
                ));
            }
        }
        if let Some(used) = signature {
            for (pattern, ty) in declared.types().zip(used.types()) {
                bind(pattern, ty, &mut instance.arguments);
            }
        }
        if let Some(callee) = callee {
            self.bind_explicit(callee, &mut instance)?;
        }
        // The debug info gives a slice as its element, and a trait object as a struct.
        let mut arguments = instance.arguments.iter().zip(&function.generics);
        let is_its_instance = arguments.all(|((_, bound), (_, own))| {
            matches!(bound, Ty::Slice(_) | Ty::Str | Ty::Dyn)
                || (debug.get(*own).ok())
                    .is_none_or(|own| self.sameness(bound, own.ty()) != Sameness::Different)
        });
        Ok(is_its_instance.then_some(instance))
    }

    fn signatures_fit(&self, used: &Signature, declared: &Signature) -> bool {
        let mut pairs = used.types().zip(declared.types());
        used.parameters.len() == declared.parameters.len()
            && pairs.all(|(used, declared)| self.sameness(used, declared) != Sameness::Different)
    }

    /// Binds the parameters that the signature does not mention, from the callee's own arguments.
    fn bind_explicit(&self, callee: &Path, instance: &mut Instance) -> Result<()> {
        let own = callee.last().arguments();
        let is_type =
            |argument: &&Ty| !matches!(argument, Ty::Lifetime | Ty::Value(_) | Ty::TypedValue(..));
        let mut types: Vec<&Ty> = own.iter().filter(is_type).collect();
        let declared = instance.arguments.iter_mut().rev();
        for (name, argument) in declared.filter(|(name, _)| !name.contains("/#")) {
            let explicit = match (types.pop(), &callee.segments[0]) {
                (None, Segment::Impl(owner, Some(_))) if **name == *"Self" => Some(owner),
                (explicit, _) => explicit,
            };
            if let (Ty::Parameter(_), Some(explicit)) = (&argument, explicit) {
                *argument = explicit.clone();
            }
        }
        // A free function's arguments are numbered just as its constant parameters are.
        let index = self.index(instance.home)?;
        if !index.name(instance.item).contains("<impl at ") && callee.first() != "<impl>" {
            let text = index.text(instance.item);
            for (position, argument) in own.iter().enumerate() {
                let suffix = format!("/#{position}");
                if let (Ty::Value(_) | Ty::TypedValue(..), Some((before, _))) =
                    (argument, text.split_once(&suffix))
                {
                    let name = before
                        .rsplit(|c: char| !c.is_alphanumeric() && c != '_')
                        .next();
                    let parameter = Ty::Parameter(format!("{}{suffix}", name.unwrap_or("")).into());
                    bind(&parameter, argument, &mut instance.arguments);
                }
            }
        }
        let mut names: Vec<&str> = instance.arguments.iter().map(|(name, _)| &**name).collect();
        names.sort_unstable();
        match names.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => refuse(format_args!("two parameters of the type `{}`", pair[0])),
            None => Ok(()),
        }
    }

    /// The body of a closure, which `within` may be the owner of.
    pub fn closure(&self, closure: &Ty, within: Option<&Instance>) -> Result<Instance> {
        let Ty::Closure(path, _) = closure else {
            return refuse(format_args!("a call of a `{closure}`"));
        };
        let mut found = Vec::new();
        for mut instance in self.items(viewer(path), path.name(), |_, _| true)? {
            if let Some(owner) = within.filter(|owner| owner.home == instance.home)
                && (self.item_name(&instance)?)
                    .strip_prefix(self.item_name(owner)?)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
            {
                instance.arguments.clone_from(&owner.arguments);
            }
            let signature = self.signature(&instance)?;
            let environment = signature.parameters.first();
            if environment.is_some_and(|ty| ty.pointee().unwrap_or(ty) == closure) {
                found.push(instance);
            }
        }
        let missing = || unsupported(format_args!("a call of `{path}` that was not inlined"));
        only(found, path)?.ok_or_else(missing)
    }
}

/// Takes the arguments of the parameters in `pattern` from the same places in `ty`.
fn bind(pattern: &Ty, ty: &Ty, arguments: &mut Arguments) {
    let mut bind_all = |patterns: &[Ty], types: &[Ty]| {
        for (pattern, ty) in patterns.iter().zip(types) {
            bind(pattern, ty, arguments);
        }
    };
    match (pattern, ty) {
        (_, Ty::Other(_)) => {}
        (Ty::Parameter(name), _) => match arguments.iter_mut().find(|(known, _)| known == name) {
            Some((_, argument)) => *argument = ty.clone(),
            None => arguments.push((name.clone(), ty.clone())),
        },
        (Ty::Tuple(patterns), Ty::Tuple(types)) => bind_all(patterns, types),
        (Ty::Named(pattern), Ty::Named(path)) => {
            bind_all(pattern.last().arguments(), path.last().arguments());
        }
        (Ty::Array(element_pattern, length_pattern), Ty::Array(element, length)) => {
            bind(element_pattern, element, arguments);
            bind(length_pattern, length, arguments);
        }
        (Ty::Slice(pattern), Ty::Slice(ty)) | (Ty::Pointer(_, pattern), Ty::Pointer(_, ty)) => {
            bind(pattern, ty, arguments);
        }
        _ => {}
    }
}
