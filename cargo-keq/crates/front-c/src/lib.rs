//! Reads C through clang.
//!
//! This crate is internal to `cargo keq`: its interface may change in any release.
//!
//! A [`Compiler`] has clang translate each file twice: once to learn its functions and their types
//! from the debug information, and once more with the entries (see [`keq_ir::Side`]) of every
//! [`Request`] that names it. No optimisation pass runs, and sanitizer checks spell out undefined
//! arithmetic. Bitcode is kept for as long as the preprocessed text is the same.
//! The result is a [`Unit`], which another process can open as a program.

mod batch;
mod bitcode;
mod clang;
mod command;
mod compiler;
mod counterparts;
mod database;
mod declared;
mod entries;
mod error;
mod external;
mod file;
mod flag_enums;
mod flags;
mod handlers;
mod identity;
mod includers;
mod includes;
mod libc;
mod link;
mod loose;
mod meanings;
mod measure;
mod memo;
mod outline;
mod policy;
mod shipped;
mod spelling;
mod statuses;
mod survey;
mod symbols;
mod types;
mod usage;

use std::path::PathBuf;
use std::sync::Arc;

use keq_front_llvm::{Dialect, Source};
use keq_ir::{FunctionId, Side};
use serde::{Deserialize, Serialize};

pub use clang::Clang;
pub use compiler::Compiler;
pub use counterparts::{Represented, TypeRequest};
pub use database::listed_files;
pub use error::Error;
pub use external::library_function;
pub use handlers::Handler;
pub use keq_front_llvm::LlvmProgram;
pub use libc::{may_be_pure, refusal};
pub use loose::{DefinedFunction, Loose, Purpose, relate};
pub use meanings::{BuildScript, Meanings};
pub use outline::{Function, Outline};
pub use symbols::Symbols;

/// One C function, and the options that say what it means.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Where relative paths start: those here, and those in the flags.
    pub directory: PathBuf,
    /// The `.c` or `.h` file that defines the function.
    pub file: PathBuf,
    /// The function's name.
    pub function: String,
    /// `c_flags`.
    pub flags: Vec<String>,
    /// `c_sources`.
    pub sources: Vec<PathBuf>,
    /// `c_requires`.
    pub requires: Option<String>,
    /// The parameters that `out` names.
    pub outputs: Vec<String>,
    /// The C names in `globals`.
    pub globals: Vec<String>,
    /// The flags with which one of these compiles a file come before [`Request::flags`].
    pub scripts: Vec<BuildScript>,
    /// A `compile_commands.json`, which must have the flags of each file that no script compiles.
    pub compile_commands: Option<PathBuf>,
    /// The types that the other side may represent.
    pub types: Arc<[Represented]>,
    /// Set when no Rust gives the function its inputs.
    pub loose: Option<Loose>,
    /// Whether `sources` are a whole library, with `file` among them, which many requests share.
    pub is_port: bool,
}

/// The answer to a [`Request`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Compiled {
    /// The function's signature and entries.
    pub side: Side,
    /// Its code.
    pub unit: Unit,
    /// For a loose function, the globals that [`relate`] may bind.
    variables: Vec<loose::Variable>,
}

/// Compiled C on disk. Requests that name the same files with the same flags share one.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Unit {
    /// The compiler.
    pub clang: PathBuf,
    /// What to compile for a native run with the same entries.
    pub native: Vec<NativeSource>,
    library: PathBuf,
    /// The file with its entries, then each further source; or all of a port's files in their order.
    modules: Arc<[Module]>,
    is_optimised: bool,
    /// Whether a call of `<math.h>` may or may not set `errno`.
    leaves_errno_open: bool,
    /// Whether the other side of the pair uses `errno`.
    is_errno_compared: bool,
    /// The bitcode of the libc models, unless the code is known to need none.
    models: Option<PathBuf>,
    /// The globals that are inputs even if nothing here writes them, and the function if it is weak.
    bound: Vec<String>,
    /// Whether the strings that `printf` and its kin read are compared by their contents alone,
    /// and the buffers of `fread` and its kin are checked.
    knows_arguments: bool,
    foreign: Option<Foreign>,
}

/// One file of a [`Unit`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Module {
    /// As its request names it.
    file: PathBuf,
    bitcode: PathBuf,
}

/// LLVM IR that we did not compile.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Foreign {
    /// The user's, and one with the entry.
    modules: Vec<PathBuf>,
    /// What the entry calls.
    symbol: String,
}

/// One translation unit of a native build.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct NativeSource {
    /// Where to run the compiler.
    pub directory: PathBuf,
    /// A generated file that includes the user's.
    pub source: PathBuf,
    /// The flags that give it its meaning, and that make undefined arithmetic trap.
    pub flags: Vec<String>,
}

impl Unit {
    /// Whether the code reaches `errno`.
    pub fn uses_errno(&self) -> bool {
        let foreign = self.foreign.iter().flat_map(|it| &it.modules);
        (foreign.chain(self.modules.iter().map(|it| &it.bitcode)))
            .any(|path| read_module(path).is_ok_and(|it| policy::uses_errno(&it)))
    }

    /// The same code, for a pair whose other side uses `errno`.
    pub fn with_errno(&self) -> Self {
        Self {
            is_errno_compared: true,
            ..self.clone()
        }
    }

    /// The same for all units that open as the same program.
    pub fn program(&self) -> Self {
        Self {
            native: Vec::new(),
            ..self.clone()
        }
    }

    /// The files of bitcode that it is made of.
    pub fn bitcode(&self) -> impl Iterator<Item = &PathBuf> {
        let foreign = self.foreign.iter().flat_map(|it| &it.modules);
        (foreign.chain(self.modules.iter().map(|it| &it.bitcode))).chain(&self.models)
    }

    /// How many files it has.
    pub fn files(&self) -> usize {
        self.modules.len()
    }

    /// In the opened `program`: the function `name` of a request's `file`, and then each copy that
    /// another file has of it, as of a header's `static inline` function.
    pub fn copies(
        &self,
        program: &LlvmProgram,
        file: &std::path::Path,
        name: &str,
    ) -> Vec<FunctionId> {
        let own = self.modules.iter().find(|it| it.file == file);
        own.map_or(Vec::new(), |it| {
            program.copies(&it.bitcode.display().to_string(), name)
        })
    }

    /// Loads the code.
    pub fn open(&self) -> Result<LlvmProgram, Error> {
        self.open_for(false)
    }

    /// Loads the code for another program to call, which may read what it leaves in `errno`.
    pub fn open_for(&self, is_errno_read: bool) -> Result<LlvmProgram, Error> {
        let foreign = (self.foreign.iter().flat_map(|it| &it.modules)).map(|path| {
            let dialect = Dialect::Foreign;
            read_module(path).map(|source| Source { dialect, ..source })
        });
        let own = self.modules.iter().map(|it| read_module(&it.bitcode));
        let sources: Vec<Source> = foreign.chain(own).collect::<Result<_, _>>()?;
        let policy = policy::CPolicy::new(self, &sources, is_errno_read);
        let program = LlvmProgram::new(&self.library, Box::new(policy))?;
        for source in &sources {
            program.add(source)?;
        }
        if let Some(foreign) = &self.foreign {
            program.export(&foreign.symbol);
        }
        Ok(program)
    }
}

fn read_module(path: &std::path::Path) -> Result<Source, Error> {
    Ok(Source {
        name: path.display().to_string(),
        bytes: std::fs::read(path).map_err(Error::io("read", path))?,
        dialect: Dialect::Instrumented,
    })
}

/// Whether one of the space-separated `patterns`, in which a final `*` is any text, is `name`.
fn is_among(patterns: &str, name: &str) -> bool {
    patterns
        .split_whitespace()
        .any(|pattern| match pattern.strip_suffix('*') {
            Some(prefix) => name.starts_with(prefix),
            None => name == pattern,
        })
}

/// Whether the file comes with the C library or with a compiler. A project may lie in `/usr/src`.
fn is_system_file(path: &std::path::Path) -> bool {
    ["/usr/include", "/usr/lib", "/usr/lib64"]
        .iter()
        .any(|folder| path.starts_with(folder))
}
