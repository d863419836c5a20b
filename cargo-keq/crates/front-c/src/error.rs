//! Why a C function cannot be set up.

use std::path::{Path, PathBuf};

use keq_ir::Side;

use crate::flags::DROP_ALL;

/// A failure to read C. The first line of its message stands alone.
#[derive(Clone, Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each variant's message describes its fields")]
pub enum Error {
    #[error("cannot find clang, which is needed to read C")]
    NoClang,
    #[error("cannot run `{}` as clang: {cause}", path.display())]
    BadClang { path: PathBuf, cause: String },
    #[error(
        "clang {major} is too old: version {} or later is needed",
        crate::clang::OLDEST
    )]
    OldClang { major: u32 },
    #[error("cannot find a libLLVM that reads the output of clang {major}")]
    NoLibrary { major: u32 },
    #[error(transparent)]
    Llvm(#[from] keq_front_llvm::Error),
    #[error("cannot {action} {}: {cause}", path.display())]
    Io {
        action: &'static str,
        path: PathBuf,
        cause: String,
    },
    #[error("no such C file: {}", file.display())]
    NoFile {
        file: PathBuf,
        directory: PathBuf,
        near: Vec<String>,
    },
    #[error(
        "{file:?} cannot be included, because its path has a line break, has both `\"` and `>`, or is not UTF-8"
    )]
    BadPath { file: PathBuf },
    #[error("the C flag `{flag}` is not supported: {why}")]
    Flag { flag: String, why: &'static str },
    #[error("{} is no compilation database: {cause}", path.display())]
    Database { path: PathBuf, cause: String },
    #[error("{} has no command that compiles {}", database.display(), file.display())]
    NoEntry {
        file: PathBuf,
        database: PathBuf,
        /// A file of that name which it lists, but which is not there.
        elsewhere: Option<PathBuf>,
    },
    #[error("cannot tell how the build script of `{package}` compiles {}: {why}", file.display())]
    Unseen {
        file: PathBuf,
        package: String,
        why: &'static str,
    },
    #[error("the commands in {origin} disagree on what {} means\none compiles {}\nanother compiles {}", file.display(), ways[0], ways[1])]
    Disagreement {
        file: PathBuf,
        origin: String,
        ways: Box<[String; 2]>,
    },
    #[error("{} takes its meaning from the file that includes it, and both {} and {} do", file.display(), includers[0].display(), includers[1].display())]
    NeedsIncluder {
        file: PathBuf,
        includers: [PathBuf; 2],
    },
    #[error("{} and {} disagree on {name}, which the function reaches through {}", units[0].display(), units[1].display(), file.display())]
    Rival {
        name: String,
        file: PathBuf,
        units: Box<[PathBuf; 2]>,
    },
    #[error("{} has `{line}` before it includes {}, and is not C", includer.display(), file.display())]
    Preamble {
        file: PathBuf,
        includer: PathBuf,
        line: String,
    },
    #[error("the constant `{name}` has no initialiser, so a file that includes {} may give it any", file.display())]
    Tentative { name: String, file: PathBuf },
    #[error("{} does not compile\n{message}", file.display())]
    Compile { file: PathBuf, message: String },
    #[error("`{name}` is not a C identifier")]
    BadName { name: String },
    #[error("no function `{name}` in {}", file.display())]
    NoFunction {
        name: String,
        file: PathBuf,
        near: Vec<String>,
    },
    #[error("`{name}` is declared in {}, but is not a function that is defined there", file.display())]
    NotDefined { name: String, file: PathBuf },
    #[error("`{name}` in {} is a macro, not a function", file.display())]
    Macro { name: String, file: PathBuf },
    #[error("parameter `{parameter}` of `{name}` has a type without a name")]
    UnnamedType { name: String, parameter: String },
    #[error("no global or `static` variable `{name}` in {}", file.display())]
    NoGlobal {
        name: String,
        file: PathBuf,
        near: Vec<String>,
    },
    #[error("`{name}` is a `static` variable of several functions in {}", file.display())]
    AmbiguousGlobal { name: String, file: PathBuf },
    #[error("the first value of `{name}` is not known, because a constructor uses it")]
    Constructed { name: String },
    #[error(
        "the precondition {text:?} is not a condition on the parameters of `{name}`\n{message}"
    )]
    Requires {
        text: String,
        name: String,
        signature: String,
        message: String,
    },
    #[error("`{text}` is not a C expression over the function's parameters\n{message}")]
    Expression {
        text: String,
        signature: String,
        message: String,
    },
    #[error("{} does not define the type `{name}`", file.display())]
    NoType { name: String, file: PathBuf },
    #[error("the option {text:?} for `{name}` does not compile\n{message}")]
    TypeOption {
        name: String,
        text: String,
        message: String,
    },
    #[error("`{name}` is not a pointer parameter")]
    NoPointer { name: String, signature: String },
    #[error("several functions are called `{name}`")]
    AmbiguousFunction { name: String, symbols: Vec<String> },
    #[error("`{name}` takes a variable number of arguments")]
    Variadic { name: String },
    #[error("`out` names `{parameter}`, and `{name}` has no such parameter")]
    NoOutput {
        name: String,
        parameter: String,
        signature: String,
    },
}

impl Error {
    pub(crate) fn io<E: ToString>(action: &'static str, path: &Path) -> impl FnOnce(E) -> Self {
        move |cause| Self::Io {
            action,
            path: path.to_owned(),
            cause: cause.to_string(),
        }
    }

    /// The same mistake in a clause, but about `side`.
    pub(crate) fn about(mut self, side: &Side) -> Self {
        if let Self::Requires { name, .. } = &mut self {
            name.clone_from(&side.name);
        }
        if let Self::Requires { signature, .. } | Self::Expression { signature, .. } = &mut self {
            signature.clone_from(&side.signature);
        }
        self
    }

    /// What to try next.
    pub fn help(&self, spelling: keq_ir::Spelling) -> Option<String> {
        let suggestion = |near: &[String]| {
            (!near.is_empty()).then(|| format!("did you mean `{}`?", near.join("` or `")))
        };
        Some(match self {
            Self::NoClang | Self::BadClang { .. } | Self::OldClang { .. } => {
                "install clang (on Debian or Ubuntu: `sudo apt-get install clang`), \
                 or set KEQ_CLANG to its path"
                    .to_owned()
            }
            Self::NoLibrary { major } => format!(
                "install its library (on Debian or Ubuntu: `sudo apt-get install libllvm{major}`), \
                 or update Rust, whose toolchain has one"
            ),
            Self::NoFile {
                directory, near, ..
            } => suggestion(near)
                .unwrap_or_else(|| format!("the path starts at {}", directory.display())),
            Self::Flag { flag, .. } => format!(
                "if it changes nothing in this code, drop it with {}",
                spelling.c_flag(&format!("!{flag}"))
            ),
            Self::NoEntry {
                elsewhere: Some(path),
                ..
            } => format!(
                "it lists {}, which is not there; generate it again in this checkout",
                path.display()
            ),
            Self::NoEntry { .. } => format!(
                "generate it again; or, for a file that is not built, start {c_flags} with \
                 \"{DROP_ALL}\" and give all its flags there",
                c_flags = spelling.words().c_flags
            ),
            Self::Unseen { .. } => format!(
                "have the script take its compiler from `CC` or `PATH`, or set `compile_commands`, \
                 or start {c_flags} with \"{DROP_ALL}\" and give all the flags there",
                c_flags = spelling.words().c_flags
            ),
            Self::Disagreement { .. } => {
                format!(
                    "choose one: drop a flag with {}, add one there, or name the \
                 file that includes this one",
                    spelling.c_flag("!-DNAME")
                )
            }
            Self::NeedsIncluder { .. } => "name one of those files in its place".to_owned(),
            Self::Rival { .. } | Self::Preamble { .. } => format!(
                "choose one: name the file that includes this one, or start {c_flags} with \
                 \"{DROP_ALL}\" and give all the flags there",
                c_flags = spelling.words().c_flags
            ),
            Self::Tentative { .. } => {
                "give it an initialiser, or name the file that includes this one".to_owned()
            }
            Self::Compile { .. } => {
                format!(
                    "give the include paths and definitions that it needs with {c_flags}",
                    c_flags = spelling.words().c_flags
                )
            }
            Self::NoFunction { near, .. } => suggestion(near).unwrap_or_else(|| {
                format!(
                    "if an `#if` leaves it out, give the definitions that it needs with {c_flags}",
                    c_flags = spelling.words().c_flags
                )
            }),
            Self::NoType { .. } => {
                "name the file that has its members, and give a tag with its keyword: `struct ring`"
                    .to_owned()
            }
            Self::TypeOption { .. } => "`c_invariant`, `len` and `cap` are C over the pointer \
                 `self`, or a member's name; `tag` and `none` are integer constants"
                .to_owned(),
            Self::NotDefined { .. } => "name the file that has the function's body".to_owned(),
            Self::Macro { .. } => {
                "write a small C function that uses the macro, and name that".to_owned()
            }
            Self::Variadic { .. } => "name a function that calls it".to_owned(),
            Self::UnnamedType { .. } => "give the type a tag or a `typedef`".to_owned(),
            Self::NoGlobal { near, .. } => suggestion(near)?,
            Self::Constructed { .. } => "set it in a function that has a pair".to_owned(),
            Self::AmbiguousGlobal { .. } => "rename all but one of them".to_owned(),
            Self::Requires { signature, .. }
            | Self::Expression { signature, .. }
            | Self::NoOutput { signature, .. }
            | Self::NoPointer { signature, .. } => format!("the function is `{signature}`"),
            Self::AmbiguousFunction { symbols, .. } => {
                format!("name one of `{}`", symbols.join("`, `"))
            }
            _ => return None,
        })
    }
}

/// The few `candidates` that `name` may be a misspelling of, the likeliest first.
pub(crate) fn near_names(name: &str, candidates: impl Iterator<Item = String>) -> Vec<String> {
    const LEAST_SIMILARITY: f64 = 0.8;
    let name = name.to_lowercase();
    let mut scored: Vec<(f64, String)> = candidates
        .map(|candidate| {
            let lowered = candidate.to_lowercase();
            let similarity = strsim::jaro_winkler(&name, &lowered);
            // A library's prefix is easily left out.
            let is_suffix = lowered.ends_with(&format!("_{name}"));
            let least = if is_suffix { LEAST_SIMILARITY } else { 0.0 };
            (similarity.max(least), candidate)
        })
        .filter(|(similarity, _)| *similarity >= LEAST_SIMILARITY)
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
    scored.dedup();
    scored.into_iter().take(3).map(|(_, name)| name).collect()
}
