//! What a language decides about its LLVM IR.

use std::sync::Arc;

use keq_ir::{External, Math, Mutability, Overlap, Provider, Stop, Visibility};

use crate::Value;

/// Memory that a call is passed along with its size.
#[derive(Clone, Copy, Debug)]
pub struct Buffer {
    /// The index of the argument that points to it.
    pub pointer: usize,
    /// The indices of the one or two arguments whose product is its size in bytes.
    pub factors: &'static [usize],
    /// Whether the callee may write it.
    pub is_written: bool,
    /// Whether the callee takes null for no buffer.
    pub is_optional: bool,
}

/// The language-specific half of reading LLVM IR.
pub trait Policy {
    /// What stands in for a function. It is asked first, for every function but LLVM's intrinsics;
    /// `None` takes the definition. See [`libc_model`](crate::libc_model) for `memcpy` and its kin.
    fn model(&self, callee: &Callee<'_>) -> Option<Model>;

    /// The symbol of a simpler function that means the same. It is read in place of one that has no
    /// [`Self::model`], if both pass their values alike.
    fn stand_in(&self, _callee: &Callee<'_>) -> Option<String> {
        None
    }

    /// The bitcode or text of a further module that defines `symbol`, which no module so far does.
    /// It is asked at most once for a symbol, and a name that it gives twice is loaded once.
    fn find_module(&self, symbol: &str) -> Result<Option<Source>, String>;

    /// Why a function that no module defines cannot be a
    /// [`Definition::External`](keq_ir::Definition::External), as a noun phrase.
    fn refuse_external(&self, callee: &Callee<'_>) -> Option<String>;

    /// Whether the function with this symbol is external even if a module defines it.
    fn is_outside(&self, _symbol: &str, _is_replaceable: bool) -> bool {
        false
    }

    /// What is known of an external function, besides whether it is declared to return.
    fn external(&self, callee: &Callee<'_>) -> External {
        External::named(callee.symbol)
    }

    /// Who may reach a variable that the linker does not know.
    fn visibility(&self, _name: &str, _variable: Value<'_>) -> Visibility {
        Visibility::Referenced
    }

    /// The arguments of a call to an external function that are strings which it only reads. The
    /// call gets a copy of each, so that just their contents are compared.
    fn strings_read(&self, _callee: &Callee<'_>) -> Vec<usize> {
        Vec::new()
    }

    /// The buffer of which a call to an external function may use all. It is undefined to pass less.
    fn buffer_used(&self, _callee: &Callee<'_>) -> Option<Buffer> {
        None
    }

    /// Whether the program ships optimised, so that its calls of the C library may be replaced.
    fn is_optimised(&self) -> bool {
        false
    }

    /// Whether reports should point at the caller of the code in this source file.
    fn is_library(&self, file: &str) -> bool;

    /// Whether the function with this symbol is generated, and only calls the user's.
    fn is_glue(&self, _symbol: &str) -> bool {
        false
    }

    /// Whether the library's function with this symbol is a [thunk](keq_ir::Function::is_thunk).
    fn is_thunk(&self, _symbol: &str) -> bool {
        false
    }

    /// Whether a variable's first contents can be relied on. It is asked about those that LLVM
    /// does not know to be constant; `name` is the [`Global::name`](keq_ir::Global::name).
    fn mutability(&self, _name: &str, _variable: Value<'_>) -> Mutability {
        Mutability::Mutable
    }
}

/// A function that is called, or whose address is.
#[derive(Clone, Copy)]
pub struct Callee<'a> {
    /// Its linker symbol.
    pub symbol: &'a str,
    /// The demangled symbol without its hash; the symbol, if that is not mangled.
    pub path: &'a str,
    /// Whether a module given to [`LlvmProgram::add`](crate::LlvmProgram::add) has a body for it.
    pub is_defined: bool,
    /// Whether it is declared not to return.
    pub never_returns: bool,
    /// Its declaration or definition.
    pub function: Value<'a>,
    /// The call, when it is a direct one.
    pub call: Option<Value<'a>>,
}

/// A module to load.
#[derive(Clone, Debug)]
pub struct Source {
    /// For messages, and unique in its program.
    pub name: String,
    /// Bitcode or text.
    pub bytes: Vec<u8>,
    /// How to read it.
    pub dialect: Dialect,
}

/// Who wrote a module, which decides what its flags and its poison mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// No pass has run, and each promise is the source's own, so breaking one is undefined at
    /// once: wrap flags, `inbounds`, shift amounts, float casts, `llvm.assume`, `!range`,
    /// `!nonnull`, `!noundef`, and overlap in `llvm.memcpy`. This is rustc's own output.
    Strict,
    /// No pass has run, and calls to sanitizer handlers spell out undefined arithmetic, so flags
    /// are ignored. An array subscript must be in range where it is used for an access. This is
    /// clang's own output.
    Instrumented,
    /// Passes may have moved an operation to where it yields poison that is never used. Flags are
    /// ignored, and arithmetic reads uninitialised bits as zero. Faults of memory still count.
    Optimised,
    /// Any compiler wrote it, and any passes may have run. A broken promise yields poison, which
    /// is undefined once it is branched on, accessed through, stored, passed or returned.
    Foreign,
}

/// A function's meaning, in place of its code. Sizes count bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Model {
    /// It ends the path.
    Stop(Stop),
    /// It does nothing, and returns zero if it returns a value.
    Nothing,
    /// It is the function with this symbol.
    Redirect(Arc<str>),
    /// `(size, align) -> pointer` on the heap.
    Allocate {
        /// Whether the bytes start as zero, and not uninitialised.
        zeroed: bool,
    },
    /// `(size) -> pointer` on the caller's stack, aligned for any number.
    Scratch,
    /// `(pointer, size, align, new_size) -> pointer`, where `size` and `align` must be the object's.
    Reallocate,
    /// `(pointer)`, or `(pointer, size, align)` where those two must be the object's.
    Free,
    /// `(pointer) -> size` of a heap object.
    AllocationSize,
    /// `(destination, source, length) -> destination`.
    CopyBytes {
        /// `memmove`, `memcpy`, or between them.
        overlap: Overlap,
    },
    /// `(destination, byte, length) -> destination`.
    FillBytes,
    /// `(string) -> length`.
    StringLength,
    /// `(left, right, length) -> -1, 0 or 1`: the sign of `memcmp`.
    CompareBytes,
    /// `(address, size, align, count, ..)`: that many elements must be there to be read.
    RequireElements,
    /// `(pointer, count, size, ..)`: so many elements must be a distance that a pointer can move.
    RequireDistance {
        /// Whether the count may be negative.
        is_signed: bool,
    },
    /// `(source, destination, size, align, count, ..)`: both must be aligned, and the length must not overflow.
    RequireCopy,
    /// `(first, second, size, count) -> bool`: so many elements at each pointer do not overlap.
    AreApart,
    /// Its argument, with zero for each uninitialised bit.
    Freeze,
    /// A function of `<math.h>`.
    Math(Math, Provider),
    /// A pure function of its arguments that is known only by this name.
    Uninterpreted(Arc<str>),
}
