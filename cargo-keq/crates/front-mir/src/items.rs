//! Finding the item in some crate's MIR that a path stands for.
//!
//! A use says `Crc::update` where the definition says `<impl at src/crc.rs:3:1: 3:9>::update`. The
//! root's object holds every function that can be called, so its symbols are a complete list of
//! candidates, and its debug info says where each is defined. Unless one item is left, we refuse.

use std::rc::Rc;

use keq_ir::Span;

use crate::compilation::Compilation;
use crate::debug::info::DebugFunction;
use crate::names::closest;
use crate::syntax::body::Body;
use crate::syntax::index::{ItemKind, segments};
use crate::syntax::parse_body::Spans;
use crate::syntax::parse_type::{Arguments, Dialect};
use crate::syntax::ty::{CrateId, Origin, Path, Segment, Signature, Ty, is_standard_crate};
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

fn only<T>(mut found: Vec<T>, path: &Path) -> Result<Option<T>> {
    if found.len() > 1 {
        return refuse(format_args!("`{path}`, a name that several items share"));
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

    /// The items that are defined at just this path, in its own crate or in the one that it names.
    pub fn defined_at(
        &self,
        path: &Path,
        wanted: impl Fn(ItemKind) -> bool,
    ) -> Result<Vec<Instance>> {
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
            Some(None) if !found.is_empty() => only(vec![None, None], path).map(Option::flatten),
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
