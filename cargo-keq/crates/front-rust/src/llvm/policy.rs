//! What Rust's runtime and standard library mean to a proof.

use std::path::{Path, PathBuf};

use keq_front_llvm::{
    Callee, ERRNO_ACCESSOR, Model, Policy, Source, Value, libc_model, sets_errno,
};
use keq_front_mir::{is_standard_file, runtime_stop};
use keq_ir::{External, Fault, Math, Stop};

use super::archives::Archives;
use crate::models::{self, Models};
use crate::record::ENTRY_PREFIX;

const EXIT: &str = "std::process::exit";

/// How the paths of what is not modelled begin, and what to call it.
#[rustfmt::skip]
const UNSUPPORTED: &[(&str, &str)] = &[
    ("std::panic::catch_unwind", "catching a panic"),
    ("std::panicking::catch_unwind", "catching a panic"),
    ("std::panicking::try", "catching a panic"),
    ("std::thread::spawn", "threads"),
    ("std::thread::scope", "threads"),
    ("std::thread::functions::", "threads"),
    ("std::thread::builder::", "threads"),
    ("std::thread::Builder::", "threads"),
    ("std::io::stdio::", "console input and output"),
    ("std::fs::", "the file system"),
    ("std::net::tcp::", "the network"),
    ("std::net::udp::", "the network"),
    ("std::env::", "the environment"),
    ("std::process::Command", "child processes"),
    ("std::time::Instant::now", "the clock"),
    ("std::time::SystemTime::now", "the clock"),
    ("std::hash::random::RandomState::new", "a randomly seeded hasher"),
    ("std::sys::random::", "random numbers"),
    ("std_detect::", "detection of the processor's features"),
    ("core::core_arch::x86::cpuid::", "detection of the processor's features"),
];

pub struct RustPolicy {
    pub dependencies: Archives,
    pub standard: Archives,
    /// The names of the crates that cargo builds.
    pub own_crates: Vec<String>,
    pub sysroot: PathBuf,
    pub models: Models,
    /// Whether the root crate can tell what `<math.h>` does to `errno`.
    pub reads_errno: bool,
}

impl RustPolicy {
    /// Whether a symbol, whose path starts with a name from the sysroot, is of that very crate.
    fn is_standard(&self, symbol: &str) -> bool {
        // We compile with v0 mangling, which gives each crate's hash.
        let identity = |symbol: &str| {
            let path = rustc_demangle::demangle(symbol).to_string();
            let (name, rest) = path.trim_start_matches('<').split_once('[')?;
            Some((name.to_owned(), rest.split_once(']')?.0.to_owned()))
        };
        match identity(symbol) {
            Some(own) if self.own_crates.contains(&own.0) => {
                let standard = self.standard.symbols(&own.0).unwrap_or_default();
                (standard.iter()).any(|it| identity(it).as_ref() == Some(&own))
            }
            _ => true,
        }
    }
}

impl Policy for RustPolicy {
    fn model(&self, callee: &Callee<'_>) -> Option<Model> {
        if is_mangled(callee.symbol) {
            let model = runtime_model(&plain_path(callee.path), callee.call);
            return model.filter(|_| self.is_standard(callee.symbol));
        }
        match callee.symbol.strip_prefix(models::PREFIX) {
            Some("scratch") => return Some(Model::Scratch),
            Some("not_utf8") => return Some(unsupported("a `str` that is not UTF-8".into())),
            Some(_) => return None,
            None => {}
        }
        if callee.is_defined || self.dependencies.may_define(callee.symbol) {
            return None;
        }
        let is_in_library = || {
            let is_standard =
                |call: Value| (call.source_file()).is_none_or(|file| self.is_library(&file));
            callee.call.is_some_and(is_standard)
        };
        // The command links it to the C side's model, which does set `errno`.
        if self.reads_errno && sets_errno(callee.symbol) && !is_in_library() {
            return None;
        }
        if !self.reads_errno && callee.symbol == ERRNO_ACCESSOR {
            return Some(unsupported("`errno` in a dependency".into()));
        }
        if let Some(function) = Math::of(callee.symbol) {
            return Some(Model::Math(function, function.in_rust()));
        }
        libc_model(callee.symbol).or_else(|| {
            // What the standard library asks of the system is not a call that the user's C makes.
            let what = || format!("the standard library's call to `{}`", callee.symbol);
            is_in_library().then(|| unsupported(what()))
        })
    }

    fn stand_in(&self, callee: &Callee<'_>) -> Option<String> {
        // A demangled path shows no hashes, so no other crate may have the name of one that it has.
        let has_namesake = (self.own_crates.iter()).any(|it| it == "core" || it == "alloc");
        // Any function can be exported under any symbol.
        let is_users = (callee.function.span()).is_some_and(|at| !self.is_library(&at.file));
        let is_standard = callee.symbol.starts_with("_R") && !has_namesake && !is_users;
        is_standard.then(|| self.models.symbol(callee.path))?
    }

    fn find_module(&self, symbol: &str) -> Result<Option<Source>, String> {
        if symbol.starts_with(models::PREFIX) {
            return (self.models.module().map(Some)).map_err(|error| error.to_string());
        }
        match self.dependencies.module(symbol)? {
            // The standard library also carries fallbacks for C functions, which are not ours.
            None if is_mangled(symbol) => self.standard.module(symbol),
            found => Ok(found),
        }
    }

    fn refuse_external(&self, callee: &Callee<'_>) -> Option<String> {
        (is_mangled(callee.symbol) && callee.path != EXIT)
            .then(|| format!("`{}`, which has no bitcode", callee.path))
    }

    fn is_outside(&self, symbol: &str, _: bool) -> bool {
        symbol.contains("4exit")
            && format!("{:#}", rustc_demangle::demangle(symbol)) == EXIT
            && self.is_standard(symbol)
    }

    fn external(&self, callee: &Callee<'_>) -> External {
        match callee.path {
            EXIT => External::exit("exit"),
            _ => External::named(callee.symbol),
        }
    }

    /// The compiler's own `Fn` and its kin for a function pointer.
    fn is_thunk(&self, symbol: &str) -> bool {
        let path = format!("{:#}", rustc_demangle::demangle(symbol));
        let Some((own, method)) = path.rsplit_once(" as core::ops::function::Fn") else {
            return false;
        };
        let unbound = own.strip_prefix("<for<").and_then(|it| it.split_once("> "));
        let own = unbound.map_or(own.strip_prefix('<'), |it| Some(it.1));
        let methods = [">::call", ">::call_mut", ">::call_once::{shim:vtable#0}"];
        own.is_some_and(|it| it.starts_with("fn(")) && methods.iter().any(|it| method.ends_with(it))
    }

    fn is_glue(&self, symbol: &str) -> bool {
        symbol.starts_with(ENTRY_PREFIX) && symbol.ends_with("_call")
    }

    fn is_library(&self, file: &str) -> bool {
        let sources = self.sysroot.join("lib/rustlib/src");
        [Path::new("/rustc"), Path::new("/rust/deps"), &sources]
            .iter()
            .any(|root| Path::new(file).starts_with(root))
            || is_standard_file(file)
    }
}

fn runtime_model(path: &str, call: Option<Value>) -> Option<Model> {
    // Its model leaves other notes in it than the real search does.
    if path.ends_with("core::str::pattern::TwoWaySearcher as core::fmt::Debug>::fmt") {
        return Some(unsupported("printing the state of a search".into()));
    }
    let (home, within) = path.split_once("::")?;
    if let Some(stop) = runtime_stop(Some(home), within, None) {
        return Some(Model::Stop(stop));
    }
    if let Some(name) = path.strip_prefix("core::panicking::") {
        return Some(Model::Stop(panic_entry(name, call)));
    }
    if let Some((_, what)) = UNSUPPORTED
        .iter()
        .find(|(start, _)| path.starts_with(start))
    {
        return Some(unsupported(format!("{what} (`{path}`)")));
    }
    Some(match path {
        "__rustc::__rust_alloc" => Model::Allocate { zeroed: false },
        "__rustc::__rust_alloc_zeroed" => Model::Allocate { zeroed: true },
        "__rustc::__rust_realloc" => Model::Reallocate,
        "__rustc::__rust_dealloc" => Model::Free,
        "__rustc::__rust_no_alloc_shim_is_unstable_v2" => Model::Nothing,
        // The library's own check cannot see where an object ends.
        "core::slice::raw::from_raw_parts::precondition_check"
        | "core::slice::raw::from_raw_parts_mut::precondition_check" => Model::RequireElements,
        // Its own code subtracts addresses, which only the solver could follow.
        "core::ub_checks::maybe_is_nonoverlapping::runtime" => Model::AreApart,
        // The operation itself checks where the pointers lead, and needs no addresses for that.
        "core::ptr::copy_nonoverlapping::precondition_check" => Model::RequireCopy,
        _ => match pointer_method(path.strip_suffix("::precondition_check")?)? {
            "offset" => Model::RequireDistance { is_signed: true },
            "add" | "sub" => Model::RequireDistance { is_signed: false },
            _ => return None,
        },
    })
}

/// The name of a method of raw pointers.
fn pointer_method(path: &str) -> Option<&str> {
    (path.strip_prefix("<*const _>::")).or_else(|| path.strip_prefix("<*mut _>::"))
}

/// How the function `name` of `core::panicking` stops. The checks that a build inserts for
/// undefined behaviour end there too.
fn panic_entry(name: &str, call: Option<Value>) -> Stop {
    let message = call.and_then(|call| call.argument(0)?.constant_bytes());
    let message = message.as_deref().map(String::from_utf8_lossy);
    match (name, message) {
        ("panic_nounwind" | "panic_nounwind_fmt", Some(message))
            if message.starts_with("unsafe precondition(s) violated") =>
        {
            Stop::Undefined(Fault::Precondition)
        }
        // `mem::zeroed` and its kin, for a type of which that is no value.
        ("panic_nounwind", Some(message)) if message.starts_with("attempted to ") => {
            Stop::Undefined(Fault::InvalidValue)
        }
        // Without the message, one of those checks cannot be told from a panic.
        ("panic_nounwind_fmt", None) => Stop::Unsupported("a panic that cannot unwind".into()),
        ("panic" | "panic_nounwind", Some(message)) => panics(&message),
        _ => match name.strip_prefix("panic_const::panic_const_") {
            Some(check) => panics(&arithmetic_message(check)),
            None => keq_front_mir::panics(None),
        },
    }
}

fn arithmetic_message(check: &str) -> String {
    let action = match check {
        "add_overflow" => "add with overflow",
        "sub_overflow" => "subtract with overflow",
        "mul_overflow" => "multiply with overflow",
        "div_overflow" => "divide with overflow",
        "rem_overflow" => "calculate the remainder with overflow",
        "neg_overflow" => "negate with overflow",
        "shl_overflow" => "shift left with overflow",
        "shr_overflow" => "shift right with overflow",
        "div_by_zero" => "divide by zero",
        "rem_by_zero" => "calculate the remainder with a divisor of zero",
        other => return other.replace('_', " "),
    };
    format!("attempt to {action}")
}

fn panics(message: &str) -> Stop {
    keq_front_mir::panics(Some(message))
}

fn unsupported(what: String) -> Model {
    Model::Stop(Stop::Unsupported(what.into()))
}

fn is_mangled(symbol: &str) -> bool {
    symbol.starts_with("_R") || (symbol.starts_with("_ZN") && symbol.contains("17h"))
}

/// A demangled path without generic arguments, and with an inherent `impl`'s type unbracketed.
/// A trait's method keeps its `<`, so that it matches no table.
fn plain_path(path: &str) -> String {
    let inherent = (path
        .strip_prefix('<')
        .and_then(|rest| rest.split_once(">::")))
    .filter(|(ty, _)| !ty.contains([' ', '<']));
    let path = inherent.map_or(path.to_owned(), |(ty, rest)| format!("{ty}::{rest}"));
    match path.split_once("::<") {
        Some((function, _)) => function.to_owned(),
        None => path,
    }
}

#[test]
fn paths_lose_only_their_generic_arguments() {
    for (demangled, plain) in [
        (
            "std::panicking::begin_panic::<&str>",
            "std::panicking::begin_panic",
        ),
        ("<std::time::Instant>::now", "std::time::Instant::now"),
        ("<std::fs::File as a::Tr>::f", "<std::fs::File as a::Tr>::f"),
    ] {
        assert_eq!(plain_path(demangled), plain);
    }
}
