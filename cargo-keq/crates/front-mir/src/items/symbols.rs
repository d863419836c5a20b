//! From a function in the object to its item in MIR, and back.

use std::rc::Rc;

use keq_ir::Span;
use rustc_hash::FxHashSet;

use super::Instance;
use crate::Result;
use crate::compilation::Compilation;
use crate::debug::info::DebugFunction;
use crate::syntax::index::{ItemKind, segments};
use crate::syntax::parse_body::Spans;
use crate::syntax::ty::plain_name;

/// The symbols that some code calls, or takes the address of.
pub type References = Rc<FxHashSet<Rc<str>>>;

/// Whether an item of this name can be the function. An `impl` has a number in the debug info, and
/// a place in MIR. An inherent method may be listed within its type, wherever its `impl` is.
fn is_at(item: &str, function: &DebugFunction) -> bool {
    let is_impl = |name: &str| name.starts_with("<impl at ");
    let names = segments(item);
    if function.is_member {
        return matches!(names[..], [.., parent, _] if is_impl(parent));
    }
    let place = Vec::from_iter(function.place.split("::").skip(1));
    names.len() == place.len()
        && (names.iter().zip(place)).all(|(name, other)| {
            plain_name(name) == other || is_impl(name) && other.starts_with("{impl#")
        })
}

impl Compilation {
    /// The items of which one was compiled to `function`, if it is not the standard library's.
    pub(super) fn items_of(&self, function: &DebugFunction) -> Result<Vec<Instance>> {
        let mut found = Vec::new();
        for home in self.crates_named(function.crate_name()) {
            found.extend(self.items(home, function.name(), |kind, name| {
                kind == ItemKind::Function && is_at(name, function)
            })?);
        }
        if let (Some(start), 2..) = (&function.span, found.len()) {
            found.retain(|item| !self.lies_apart_from(item, start));
        }
        Ok(found)
    }

    /// Whether the item is written in one piece, which does not hold the line of `start`. The parts
    /// of one that a macro has put together can lie anywhere, and then we cannot tell.
    fn lies_apart_from(&self, item: &Instance, start: &Span) -> bool {
        let Ok(index) = self.index(item.home) else {
            return false;
        };
        let mut spans = Spans::new(&self.get(item.home).directory);
        let text = index.text(item.item);
        let (Some(result), end) = (spans.of_result(text), spans.of_return(text)) else {
            return false;
        };
        let end = end.unwrap_or_else(|| result.clone());
        let implementation = (segments(index.name(item.item)).into_iter().rev())
            .find_map(|name| spans.read(name.strip_prefix("<impl at ")?.strip_suffix('>')?));
        let first = implementation.unwrap_or_else(|| Span {
            line: 0,
            ..result.clone()
        });
        let is_whole = [&first, &end].iter().all(|it| it.file == result.file)
            && (first.line..=end.line).contains(&result.line);
        let is_same_file =
            std::path::Path::new(&*start.file) == std::path::Path::new(&*result.file);
        is_whole && !(is_same_file && (first.line..=end.line).contains(&start.line))
    }

    /// The functions with code that may be this item's instances, and whether one surely is.
    fn symbols_of(&self, item: &Instance) -> Result<(Vec<&DebugFunction>, bool)> {
        let debug = self.debug()?;
        let name = self.item_name(item)?;
        let last = plain_name(segments(name).pop().unwrap_or_default());
        let (mut found, mut is_sure) = (Vec::new(), false);
        for function in debug.functions_named(last) {
            if function.crate_name() != self.crate_name(item.home)
                || !is_at(name, function)
                || !debug.symbols.has_code(&function.symbol)
            {
                continue;
            }
            let items = self.items_of(function)?;
            if (items.iter()).any(|it| (it.home, it.item) == (item.home, item.item)) {
                found.push(function);
                is_sure |= items.len() == 1;
            }
        }
        Ok((found, is_sure))
    }

    /// Whether the object surely has code for the item.
    pub(super) fn is_compiled(&self, item: &Instance) -> Result<bool> {
        Ok(self.symbols_of(item)?.1)
    }

    /// All that the item's code refers to, unless only the compiler may run it.
    pub(super) fn references(&self, item: &Instance) -> Result<Option<References>> {
        let key = (item.home, item.item);
        if let Some(known) = self.references.borrow().get(&key) {
            return Ok(known.clone());
        }
        let (symbols, (functions, is_sure)) = (&self.debug()?.symbols, self.symbols_of(item)?);
        let is_run = !functions.is_empty() && !self.index(item.home)?.is_const_fn(item.item);
        let each = functions.iter().map(|it| symbols.references(&it.symbol));
        let all = each
            .collect::<Option<Vec<_>>>()
            .filter(|_| is_sure || is_run);
        let references = all.map(|all| Rc::new(all.into_iter().flatten().cloned().collect()));
        self.references.borrow_mut().insert(key, references.clone());
        Ok(references)
    }
}
