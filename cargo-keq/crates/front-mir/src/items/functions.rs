//! Finding a function or a closure.
//!
//! A use says `Crc::update` where the definition says `<impl at src/crc.rs:3:1: 3:9>::update`. The
//! root's object holds every function that can be called, so its symbols are a complete list of
//! candidates, and its debug info says where each is defined. Unless one item is left, we refuse.

use std::rc::Rc;

use super::{Instance, only, shared, viewer};
use crate::compilation::Compilation;
use crate::debug::info::DebugFunction;
use crate::names::closest;
use crate::syntax::index::{ItemKind, segments};
use crate::syntax::parse_body::Spans;
use crate::syntax::parse_type::Arguments;
use crate::syntax::ty::{CrateId, Path, Segment, Signature, Ty, is_standard_crate};
use crate::{Result, refuse, unsupported};

impl Compilation {
    /// The root's function that has this last name.
    pub fn entry(&self, name: &str) -> Option<Instance> {
        let found = self.items(CrateId::ROOT, name, |kind, _| kind == ItemKind::Function);
        found.ok().filter(|found| found.len() == 1)?.pop()
    }

    /// The function at `path`, or `None` if its MIR is not at hand.
    pub fn function(&self, path: &Path, signature: Option<&Signature>) -> Result<Option<Instance>> {
        let is_function = |kind| kind == ItemKind::Function;
        let mut found = Vec::new();
        if !path.is_generic() {
            found = self.defined_at(path, is_function)?;
            if found.len() == 1 && !self.may_be_foreign(path) {
                return Ok(found.pop());
            }
        }
        let symbols = self.debug()?.functions_named(path.name()).iter();
        let symbols = symbols.map(|symbol| {
            let distance = symbol
                .path()
                .and_then(|other| self.function_distance(path, &other));
            (symbol, distance)
        });
        let mut symbols: Vec<_> = symbols.filter(|(_, distance)| distance.is_some()).collect();
        // The path of a declaration in an `extern` block looks just like a re-export.
        let may_be_declared = symbols.iter().all(|&(_, distance)| distance != Some(0))
            && (signature.is_some_and(|it| it.is_foreign)
                || self.debug()?.undefined_symbols.contains(path.name()));
        // A module with the name of a crate does not keep that crate from re-exporting the name.
        if !found.iter().any(|instance| instance.home == viewer(path)) {
            let closest = closest(symbols.into_iter()).into_iter();
            symbols = closest.map(|symbol| (symbol, None)).collect();
        }
        let mut definitions = Vec::new();
        for (symbol, _) in symbols {
            let definition = self.definition(symbol, Some(path), signature)?;
            if definition.is_none() && !is_standard_crate(&symbol.crate_name) {
                continue;
            }
            if !definitions.contains(&definition) {
                definitions.push(definition);
            }
        }
        if let (Some(used), 2..) = (signature, definitions.len()) {
            definitions.retain(|found| {
                found
                    .as_ref()
                    .is_none_or(|it| self.layouts_may_fit(used, it))
            });
        }
        match only(definitions, path)? {
            Some(None) if !found.is_empty() => shared(path),
            Some(Some(_)) if may_be_declared => shared(path),
            Some(definition) => Ok(definition),
            // Only constants call it, or it has a symbol of the user's choice.
            None => only(found, path),
        }
    }

    /// The item that was compiled to `symbol`, unless the standard library defines it or it has
    /// another signature.
    pub fn definition(
        &self,
        symbol: &DebugFunction,
        callee: Option<&Path>,
        signature: Option<&Signature>,
    ) -> Result<Option<Instance>> {
        if is_standard_crate(&symbol.crate_name) {
            return Ok(None);
        }
        let last = symbol.name.split('<').next().unwrap_or_default();
        let parameter = |(name, _): &(Rc<str>, _)| (name.clone(), Ty::Parameter(name.clone()));
        let mut candidates = Vec::new();
        for home in self.crates_named(&symbol.crate_name) {
            for mut instance in self.items(home, last, |kind, _| kind == ItemKind::Function)? {
                instance.arguments = symbol.generics.iter().map(parameter).collect();
                let declared = self.signature(&instance)?;
                if signature.is_none_or(|used| self.signatures_fit(used, &declared)) {
                    candidates.push((instance, declared));
                }
            }
        }
        if candidates.is_empty() {
            return Ok(None);
        }
        // Outside any `impl`, a crate's MIR defines a function at the path that its symbol has.
        let names = symbol.path().map(|path| path.names());
        let within_crate = names.as_ref().and_then(|names| names.split_once("::"));
        let is_at_path = |(instance, _): &(Instance, _)| {
            within_crate.is_some_and(|(_, path)| self.item_name(instance).ok() == Some(path))
        };
        if candidates.iter().any(is_at_path) {
            candidates.retain(is_at_path);
        }
        if candidates.len() > 1 {
            candidates.retain(|(instance, _)| self.is_declared_at(instance, symbol));
        }
        let Ok([(mut instance, declared)]) = <[_; 1]>::try_from(candidates) else {
            return refuse(format_args!(
                "`{last}`, a name that several functions share"
            ));
        };
        for (name, _) in &instance.arguments {
            let own_type = format!("{}::{name}", symbol.crate_name);
            if self
                .debug()?
                .types_named(name)
                .any(|(_, ty)| ty.name == own_type)
            {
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
        Ok(Some(instance))
    }

    fn signatures_fit(&self, used: &Signature, declared: &Signature) -> bool {
        let mut pairs = used.types().zip(declared.types());
        used.parameters.len() == declared.parameters.len()
            && pairs.all(|(used, declared)| self.distance(used, declared).is_some())
    }

    /// Types of the same name are told apart by their layouts, where both are known.
    fn layouts_may_fit(&self, used: &Signature, instance: &Instance) -> bool {
        let Ok(declared) = self.signature(instance) else {
            return true;
        };
        let mut pairs = used.types().zip(declared.types());
        pairs.all(|(used, declared)| {
            match [used, declared].map(|ty| self.layout(ty.pointee().unwrap_or(ty))) {
                [Ok(used), Ok(declared)] => {
                    (used.size, used.align) == (declared.size, declared.align)
                }
                _ => true,
            }
        })
    }

    /// Whether the symbol's line lies between the start of the item's `impl` and its result's type.
    /// Several items that pass are refused, so only a declaration of another's must never pass alone.
    fn is_declared_at(&self, instance: &Instance, symbol: &DebugFunction) -> bool {
        const LONGEST_SIGNATURE: u64 = 40;
        let (Some(result), Some(file)) = (self.item_span(instance), &symbol.file) else {
            return false;
        };
        let mut spans = Spans::new(&self.get(instance.home).directory);
        let name = self.item_name(instance).unwrap_or_default();
        let implementation = segments(name)
            .into_iter()
            .rev()
            .find_map(|segment| spans.read(segment.strip_prefix("<impl at ")?.strip_suffix('>')?));
        let last = u64::from(result.line);
        let first = match implementation.filter(|start| start.file == result.file) {
            Some(start) => start.line.into(),
            None => last.saturating_sub(LONGEST_SIGNATURE),
        };
        std::path::Path::new(&*result.file) == **file && (first..=last).contains(&symbol.line)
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
                && self
                    .item_name(&instance)?
                    .starts_with(self.item_name(owner)?)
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
