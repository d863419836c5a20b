//! What C decides about clang's output.

use std::path::{Path, PathBuf};

use keq_front_llvm::{
    Buffer, Callee, ERRNO_ACCESSOR, Linkage, Model, Policy, Source, Value, libc_model, sets_errno,
};
use keq_ir::{
    ERRNO, External, Fault, Hazard, Math, Mutability, Provider, Stop, Visibility, is_in_c_library,
};

use crate::entries::REQUIRES;
use crate::file::GENERATED;
use crate::survey::is_header_static;
use crate::{Unit, external, is_among, libc, loose, read_module, usage};

pub(crate) struct CPolicy {
    models: Option<PathBuf>,
    bound: Vec<String>,
    /// Whether the program can tell what `<math.h>` does to `errno`.
    reads_errno: bool,
    /// Whether a program that is linked with this one can.
    is_errno_read: bool,
    knows_arguments: bool,
    is_optimised: bool,
    /// Whether a call of `<math.h>` may or may not set `errno`.
    leaves_errno_open: bool,
}

/// Bitcode lists its symbols as plain text.
pub(crate) fn uses_errno(source: &Source) -> bool {
    const ACCESSOR: &[u8] = ERRNO_ACCESSOR.as_bytes();
    (source.bytes.windows(ACCESSOR.len())).any(|one| one == ACCESSOR)
}

impl CPolicy {
    pub fn new(unit: &Unit, sources: &[Source], is_errno_read: bool) -> Self {
        Self {
            models: unit.models.clone(),
            bound: unit.bound.clone(),
            reads_errno: is_errno_read || unit.is_errno_compared || sources.iter().any(uses_errno),
            is_errno_read,
            knows_arguments: unit.knows_arguments,
            is_optimised: unit.is_optimised,
            leaves_errno_open: unit.leaves_errno_open,
        }
    }

    fn is_named(&self, symbol: &str) -> bool {
        self.bound.iter().any(|bound| bound == symbol)
    }

    /// The call, if we go by what the C library's function of that name does with its arguments.
    fn known_call<'c>(&self, callee: &Callee<'c>) -> Option<Value<'c>> {
        (callee.call).filter(|_| self.knows_arguments && !callee.is_defined)
    }

    /// Why it is not certain whether the call reaches the program's function or the library's.
    fn doubt(&self, callee: &Callee<'_>) -> Option<&'static str> {
        let is_ours = |value: Value| value.span().is_some_and(|it| self.is_library(&it.file));
        if callee.is_defined {
            let is_replaced = self.is_optimised
                && is_among(libc::INLINED_BY_NAME, callee.symbol)
                && callee.function.linkage() != Some(Linkage::Internal)
                && (callee.call).is_some_and(|call| call.may_be_built_in() && !is_ours(call));
            return is_replaced.then_some(
                "an optimiser may take for the C library's unless it is given `-fno-builtin`",
            );
        }
        let is_own = is_among(libc::EXTENSIONS, callee.symbol)
            && !external::is_declared_in(callee.function, libc::HEADERS)
            && !is_ours(callee.function);
        is_own.then_some("the program declares itself (add its file to `c_sources`, or include the C library's header)")
    }

    fn library_function(&self, callee: &Callee<'_>) -> Option<Model> {
        let name = callee.symbol;
        let fails = |what: String| Some(Model::Stop(Stop::abort(Hazard::Assert, what)));
        if name == "__assert_fail" {
            return fails(match callee.call.and_then(|call| text_argument(call, 0)) {
                Some(text) => format!("fails `assert({text})`"),
                None => "fails an `assert`".to_owned(),
            });
        }
        if name == "abort" {
            return Some(Model::Stop(Stop::by_call(name)));
        }
        if (callee.call).is_some_and(|call| external::may_store_count(callee.function, call)) {
            let what = format!("a call to `{name}` whose format may hold `%n`");
            return Some(Model::Stop(Stop::Unsupported(what.into())));
        }
        let variant = |prefix: &str| Model::Redirect(format!("__keq_{prefix}_{name}").into());
        if is_among(libc::COMPARISONS, name) {
            return Some(if callee.call.is_some_and(usage::only_sign_matters) {
                libc_model(name).unwrap_or_else(|| variant("sign"))
            } else {
                variant("open")
            });
        }
        if let "qsort" | "bsearch" = name {
            let comparator = callee.call.and_then(|call| call.arguments().pop());
            if comparator.is_some_and(usage::has_no_effects) {
                return Some(variant("checked"));
            }
            let what =
                format!("`{name}` with a comparator that is not known to be free of effects");
            return Some(Model::Stop(Stop::Unsupported(what.into())));
        }
        if self.leaves_errno_open && self.reads_errno && sets_errno(name) {
            let what =
                format!("a call to `{name}` under `-fno-math-errno`, in code that uses `errno`");
            return Some(Model::Stop(Stop::Unsupported(what.into())));
        }
        if self.is_errno_read && is_among(libc::COPIED_BY_RUST, name) {
            return Some(variant("linked"));
        }
        if self.reads_errno && sets_errno(name) {
            return Some(variant("errno"));
        }
        libc_model(name)
    }
}

/// The string literal that is a call's argument at `index`.
pub(crate) fn text_argument(call: Value<'_>, index: usize) -> Option<String> {
    let mut argument = call.argument(index)?;
    // With typed pointers, the address of its first character is an expression.
    while argument.opcode().is_some() {
        argument = *argument.operands().first()?;
    }
    let text = String::from_utf8_lossy(&argument.constant_bytes()?).into_owned();
    Some(text.trim_end_matches('\0').to_owned())
}

/// What the handler of a sanitizer's check reports.
fn sanitizer_stop(handler: &str) -> Stop {
    Stop::Undefined(match handler.trim_end_matches("_minimal_abort") {
        "add_overflow" | "sub_overflow" | "mul_overflow" | "negate_overflow" => Fault::Overflow,
        // A divisor of zero traps, and calls no handler.
        "divrem_overflow" => Fault::Overflow,
        "shift_out_of_bounds" => Fault::Shift,
        "float_cast_overflow" => Fault::FloatToInteger,
        "invalid_builtin" | "vla_bound_not_positive" => Fault::Precondition,
        other => return Stop::Unsupported(format!("the sanitizer check `{other}`").into()),
    })
}

/// What the models declare in `prelude.h`.
fn primitive(name: &str, callee: &Callee<'_>) -> Option<Model> {
    Some(match name {
        "allocate" => Model::Allocate { zeroed: false },
        "free" => Model::Free,
        "allocation_size" => Model::AllocationSize,
        "is_replaced" => Model::Uninterpreted(Provider::IS_REPLACED.into()),
        "freeze" => Model::Freeze,
        "broken_precondition" => Model::Stop(Stop::Undefined(Fault::Precondition)),
        "unsupported" => Model::Stop(Stop::Unsupported(text_argument(callee.call?, 0)?.into())),
        _ => match name.strip_prefix("unknown_") {
            Some(what) => Model::Uninterpreted(what.replace('_', " ").into()),
            None => libc_model(name.strip_prefix("raw_")?)?,
        },
    })
}

impl Policy for CPolicy {
    fn model(&self, callee: &Callee<'_>) -> Option<Model> {
        if self
            .known_call(callee)
            .is_some_and(loose::stores_unsized_text)
        {
            let what = "a call that reads text into a buffer without being passed its size";
            return Some(Model::Stop(Stop::Unsupported(what.into())));
        }
        if let Some(why) = self.doubt(callee) {
            let what = format!("a call to `{}`, which {why}", callee.symbol);
            Some(Model::Stop(Stop::Unsupported(what.into())))
        } else if callee.is_defined {
            None
        } else if let Some(handler) = callee.symbol.strip_prefix("__ubsan_handle_") {
            Some(Model::Stop(sanitizer_stop(handler)))
        } else if let Some(name) = callee.symbol.strip_prefix("__keq_") {
            primitive(name, callee)
        } else if callee.path != callee.symbol {
            Some(Model::Stop(loose::rust_stop(callee.path)))
        } else {
            self.library_function(callee)
        }
    }

    fn find_module(&self, symbol: &str) -> Result<Option<Source>, String> {
        match &self.models {
            Some(models) => read_module(models)
                .map(Some)
                .map_err(|error| error.to_string()),
            None if is_among(libc::NOT_IN_MODELS, symbol) => Ok(None),
            None => Err("the models of the C library were left out".to_owned()),
        }
    }

    fn refuse_external(&self, callee: &Callee<'_>) -> Option<String> {
        let name = callee.symbol;
        let is_long_double_math =
            name.strip_suffix('l').and_then(Math::of).is_some() && is_in_c_library(name);
        libc::refusal(name).or_else(|| is_long_double_math.then(|| "`long double`".to_owned()))
    }

    fn is_outside(&self, symbol: &str, is_replaceable: bool) -> bool {
        is_replaceable && !self.is_named(symbol)
    }

    fn external(&self, callee: &Callee<'_>) -> External {
        external::describe(callee.function, callee.is_defined)
    }

    fn visibility(&self, name: &str, variable: Value<'_>) -> Visibility {
        let is_mutable = self.mutability(name, variable) == Mutability::Mutable;
        if self.is_named(name) && is_header_static(variable)
            || is_mutable && usage::is_lent_out(variable)
        {
            Visibility::Leaked
        } else if usage::is_only_accessed(variable) {
            Visibility::Private
        } else {
            Visibility::Referenced
        }
    }

    fn strings_read(&self, callee: &Callee<'_>) -> Vec<usize> {
        self.known_call(callee)
            .map_or(Vec::new(), loose::strings_read)
    }

    fn buffer_used(&self, callee: &Callee<'_>) -> Option<Buffer> {
        loose::buffer_used(self.known_call(callee)?)
    }

    fn is_optimised(&self) -> bool {
        self.is_optimised
    }

    fn is_library(&self, file: &str) -> bool {
        // The last is Rust's standard library, in a user's module.
        (Path::new(file).file_name()).is_some_and(|name| name == GENERATED || name == REQUIRES)
            || file.starts_with(loose::RUST_SOURCES)
    }

    fn mutability(&self, name: &str, variable: Value<'_>) -> Mutability {
        if name == ERRNO {
            Mutability::Scratch
        } else if !self.is_named(name) && usage::is_never_written(variable) {
            Mutability::Constant
        } else {
            Mutability::Mutable
        }
    }
}
