//! Callbacks that expect the reference's calls, and give the answers that it got.

use keq_ir::example::{Call, Datum};
use keq_ir::{Callback, Dispatch, Type, TypeKind};

use super::values::{Writer, Written, is_single};
use crate::migrate::source::indented;

/// Counts the calls of all callbacks. It is a `static`, so that a closure can be a function pointer.
const COUNTER: &str = "KEQ_CALLS";
const ATOMIC: &str = "std::sync::atomic::AtomicUsize";

/// Whether a value of the type is written as a closure, which needs to be told its type by where it stands.
pub fn is_callback(ty: &Type) -> bool {
    match &ty.kind {
        TypeKind::Pointer(it) => is_single(it) && is_callback(&it.target),
        kind => matches!(kind, TypeKind::Callback(_)),
    }
}

/// A type's name, where only the function's neighbours are in scope.
fn spelled(ty: &Type) -> String {
    let name = ty.name.replace("c_void", "std::ffi::c_void");
    name.replace("core::ffi::std::", "std::")
}

impl Writer<'_> {
    /// The callback of the type `ty` that has this address.
    pub fn callback(&mut self, ty: &Type, own: &Callback, address: u64) -> Written {
        if !std::mem::replace(&mut self.has_callbacks, true) {
            (self.lines).push(format!("static {COUNTER}: {ATOMIC} = {ATOMIC}::new(0);"));
        }
        let types = &own.prototype.parameters;
        let names = Vec::from_iter(types.iter().map(|_| self.fresh("argument")));
        let mut arms = String::new();
        let calls = self.example.calls.iter().enumerate();
        for (number, call) in calls.filter(|it| it.1.callback == address) {
            let outer = std::mem::take(&mut self.lines);
            let written = self.answer(own, &names, call);
            let body = std::mem::replace(&mut self.lines, outer).join("\n") + "\n";
            written?;
            arms += &format!("{number} => {{\n{}}}\n", indented(&body, 1));
        }
        arms += "other => panic!(\"the reference does not make call {other} to this callback\"),\n";
        let order = super::names::ORDER;
        let body = format!(
            "match {COUNTER}.fetch_add(1, {order}) {{\n{}}}",
            indented(&arms, 1)
        );
        let name = ty
            .name
            .strip_prefix("Option<")
            .filter(|_| own.optional)
            .unwrap_or(&ty.name);
        let closure = format!("|{}| {body}", names.join(", "));
        let value = match own.dispatch {
            Dispatch::Direct { is_c: true } => {
                let typed = names
                    .iter()
                    .zip(types)
                    .map(|(name, ty)| format!("{name}: {}", spelled(ty)));
                let (parameters, result) = (
                    Vec::from_iter(typed).join(", "),
                    spelled(&own.prototype.result),
                );
                let abi = if name.contains("\"C-unwind\"") {
                    "C-unwind"
                } else {
                    "C"
                };
                format!(
                    "{{ extern {abi:?} fn callback({parameters}) -> {result} {{ {body} }} callback }}"
                )
            }
            Dispatch::Direct { is_c: false } => closure,
            Dispatch::Table(_) if name.starts_with("&mut ") => format!("&mut {closure}"),
            Dispatch::Table(_) if name.starts_with('&') => format!("&{closure}"),
            Dispatch::Table(_) => format!("std::boxed::Box::new({closure})"),
        };
        Ok(if own.optional {
            format!("Some({value})")
        } else {
            value
        })
    }

    /// Adds the lines with which a callback checks the arguments of this call, writes, and returns.
    fn answer(&mut self, own: &Callback, names: &[String], call: &Call) -> Written<()> {
        let parameters = || names.iter().zip(&own.prototype.parameters);
        for ((name, ty), expected) in parameters().zip(&call.arguments) {
            self.assert(name, ty, expected)?;
        }
        for ((name, ty), written) in parameters().zip(&call.writes) {
            let (TypeKind::Pointer(pointer), Datum::Contents(items)) = (&ty.kind, written) else {
                continue;
            };
            if !ty.name.contains("&mut ") {
                return Err(format!(
                    "the reference's callback writes through a `{}`",
                    ty.name
                ));
            }
            let target = format!("{name}{}", if pointer.optional { ".unwrap()" } else { "" });
            let value = self.contents(pointer, items)?;
            self.lines.push(match is_single(pointer) {
                true => format!("*{target} = {value};"),
                false => {
                    format!("for (old, new) in {target}.iter_mut().zip({value}) {{ *old = new }}")
                }
            });
        }
        let answer = match call.answer {
            Datum::Unknown => return Ok(()),
            ref answer => self.value(&own.prototype.result, answer)?,
        };
        self.lines.push(answer);
        Ok(())
    }

    /// That the callbacks were called as often as by the reference.
    pub fn assert_calls(&mut self) {
        let (order, count) = (super::names::ORDER, self.example.calls.len());
        let line = format!("assert_eq!({COUNTER}.load({order}), {count}, \"calls of callbacks\");");
        self.lines.extend(self.has_callbacks.then_some(line));
    }
}
