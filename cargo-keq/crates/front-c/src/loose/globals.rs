//! Binding the globals that two files call by one name.

use std::collections::HashSet;

use keq_front_llvm::{Linkage, Module, Value, ValueKind};
use keq_ir::{BoundGlobal, GlobalPlace};
use serde::{Deserialize, Serialize};

use super::extents::{closed, nullable};
use crate::error::near_names;
use crate::survey::{shared_with_includers, source_name, variable_type};
use crate::{Compiled, Error, Request, is_among, libc, types, usage};

/// A global that may hold anything before a call.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Variable {
    symbol: String,
    global: BoundGlobal,
    /// Whether the function, or anything that it leads to, names it.
    is_mentioned: bool,
}

/// The functions and variables that `function` leads to.
pub(crate) fn mentioned<'c>(
    function: Value<'c>,
    modules: &[Module<'c>],
) -> impl Iterator<Item = Value<'c>> {
    let (mut seen, mut pending) = (HashSet::new(), vec![function]);
    while let Some(value) = pending.pop() {
        if value.kind() == ValueKind::Instruction || !seen.insert(value) {
            continue;
        }
        pending.extend(value.operands());
        pending.extend(value.instructions().flat_map(Value::operands));
        if value.linkage() >= Some(Linkage::Declaration) {
            pending.extend(modules.iter().filter_map(|one| one.symbol(&value.name())));
        }
    }
    seen.into_iter().filter(|one| one.linkage().is_some())
}

/// Whether `function` leads to a symbol that the models of the C library may define.
pub(super) fn needs_models<'c>(function: Value<'c>, modules: &[Module<'c>]) -> bool {
    let is_defined_here =
        |one: Value<'c>| matches!(one.linkage(), Some(Linkage::External | Linkage::Internal));
    mentioned(function, modules)
        .any(|one| !is_defined_here(one) && !is_among(libc::NOT_IN_MODELS, &one.name()))
}

/// The mutable globals of the modules that `function` is linked from.
pub(super) fn list<'c>(function: Value<'c>, modules: &[Module<'c>]) -> Vec<Variable> {
    let mentioned: HashSet<_> = mentioned(function, modules).map(Value::name).collect();
    let mut all = Vec::from_iter(modules.iter().flat_map(|module| module.variables()));
    all.sort_by_key(|variable| variable.linkage() >= Some(Linkage::Declaration));
    let (mut symbols, shared) = (HashSet::new(), shared_with_includers(function));
    let mutable = all.into_iter().filter(|&variable| {
        symbols.insert(variable.name())
            && !variable.is_constant_variable()
            && (shared.contains(&variable) || !usage::is_never_written(variable))
    });
    let described = mutable.map(|variable| {
        let symbol = variable.name().into_owned();
        let ty = match variable_type(variable) {
            None => variable.described_contents(),
            known => types::describe(known),
        };
        // An optimiser may shrink a variable and leave its description.
        let is_as_described = ty.size == variable.described_contents().size;
        let ty = if is_as_described {
            ty
        } else {
            variable.described_contents()
        };
        Variable {
            global: BoundGlobal {
                name: source_name(variable).unwrap_or_else(|| variable.path()),
                ty: nullable(&closed(&ty)),
                place: GlobalPlace::Named(variable.path()),
            },
            is_mentioned: mentioned.contains(&*symbol),
            symbol,
        }
    });
    described.filter(|one| one.global.ty.size > 0).collect()
}

/// The globals that the function leads to.
pub(super) fn used(variables: &[Variable]) -> Vec<BoundGlobal> {
    let used = variables.iter().filter(|one| one.is_mentioned);
    used.map(|one| one.global.clone()).collect()
}

impl Compiled {
    fn is_bound(&self, variable: &Variable) -> bool {
        let is_it = |bound: &BoundGlobal| matches!(&bound.place, GlobalPlace::Named(symbol) if *symbol == variable.symbol);
        self.side.globals.iter().any(is_it)
    }

    /// The only variable with the source name of `variable` that the function uses. The symbol of
    /// a function's `static` changes with the function's name.
    fn namesake(&self, variable: &Variable) -> Option<&Variable> {
        let mut named = (self.variables.iter())
            .filter(|one| one.is_mentioned && one.global.name == variable.global.name);
        named.next().filter(|_| named.next().is_none())
    }
}

/// Binds each global that both have and either function uses.
pub(super) fn bind(reference: &mut Compiled, candidate: &mut Compiled) {
    let mut variables = candidate.variables.clone();
    variables.sort_by_key(|variable| !variable.is_mentioned);
    for own in variables {
        let same_symbol = || (reference.variables.iter()).find(|one| one.symbol == own.symbol);
        let by_name = (candidate.namesake(&own)).filter(|one| one.symbol == own.symbol);
        let partner = by_name.and(reference.namesake(&own)).or_else(same_symbol);
        let Some(theirs) = partner.cloned() else {
            continue;
        };
        let is_used = own.is_mentioned || theirs.is_mentioned;
        if !is_used || candidate.is_bound(&own) || reference.is_bound(&theirs) {
            continue;
        }
        candidate.side.globals.push(own.global);
        reference.side.globals.push(theirs.global);
    }
}

/// The global that the user calls `name`.
pub(super) fn named(
    variables: &[Variable],
    name: &str,
    request: &Request,
) -> Result<BoundGlobal, Error> {
    let found = (variables.iter()).find(|one| one.symbol == name || one.global.name == name);
    found
        .map(|one| one.global.clone())
        .ok_or_else(|| Error::NoGlobal {
            name: name.to_owned(),
            file: request.file.clone(),
            near: near_names(name, variables.iter().map(|one| one.global.name.clone())),
        })
}
