//! The languages that a side can be written in. This is the one place where each is registered:
//! its name, its files, how a worker opens its code, and how that code is run natively.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fmt::Display;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use keq_front_c::LlvmProgram;
use keq_front_rust::{Build, Checks, Paired, Route};
use keq_ir::{BoundGlobal, Fault, Program, Runtime, Side};
use keq_replay::Code;
use serde::{Deserialize, Serialize};

use crate::pool::Clock;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Language {
    C,
    Rust,
    Llvm,
    Frml,
}

const EXTENSIONS: [(&str, Language); 6] = [
    ("c", Language::C),
    ("h", Language::C),
    ("rs", Language::Rust),
    ("ll", Language::Llvm),
    ("bc", Language::Llvm),
    ("frml", Language::Frml),
];

impl Language {
    /// The language of a file with this name.
    pub fn of(file: &Path) -> Option<Self> {
        let extension = file.extension()?;
        let known = EXTENSIONS
            .iter()
            .find(|(known, _)| extension.eq_ignore_ascii_case(known));
        known.map(|&(_, language)| language)
    }

    /// `.c, .h, …`.
    pub fn extensions() -> String {
        EXTENSIONS.map(|(it, _)| format!(".{it}")).join(", ")
    }

    /// Whether it has native code. Otherwise the interpreter runs its counterexamples.
    pub fn is_compiled(self) -> bool {
        self != Self::Frml
    }

    /// Its name in a sentence.
    pub fn name(self) -> &'static str {
        match self {
            Self::C => "C",
            Self::Rust => "Rust",
            Self::Llvm => "LLVM IR",
            Self::Frml => "Frml",
        }
    }
}

/// One function, compiled as far as it can be before a worker takes it.
#[derive(Clone, Serialize, Deserialize)]
pub enum Source {
    C(Box<keq_front_c::Compiled>),
    /// The function that an attribute is on.
    Rust(Box<keq_front_rust::Pair>),
    /// The Rust function that an attribute names.
    RustReference(Box<keq_front_rust::Pair>),
    /// An LLVM module, linked with the C library.
    Llvm(Box<keq_front_c::Compiled>),
    Frml(FrmlFunction),
}

/// Frml is read so quickly that a worker reads it again.
#[derive(Clone, Serialize, Deserialize)]
pub struct FrmlFunction {
    pub path: String,
    pub text: String,
    pub name: String,
    pub requires: Option<String>,
}

impl FrmlFunction {
    pub fn parse(&self) -> Result<keq_front_frml::Module, keq_front_frml::Error> {
        keq_front_frml::parse(&self.path, &self.text)
    }

    pub fn lower(&self) -> Result<Opened, keq_front_frml::Error> {
        let (side, program) = self.parse()?.lower(&self.name, self.requires.as_deref())?;
        let program = Rc::new(program);
        Ok(Opened {
            side,
            program,
            c: None,
            reads_errno: false,
            shared_statics: Vec::new(),
            runtime: Runtime::default(),
        })
    }
}

/// A [`Source`] as the checker takes it.
pub struct Opened {
    pub side: Side,
    pub program: Rc<dyn Program>,
    /// The same, if clang has made it.
    pub c: Option<Rc<LlvmProgram>>,
    /// Whether it reads the `errno` of the C that it is linked with.
    pub reads_errno: bool,
    /// See [`Build::shared_statics`].
    pub shared_statics: Vec<String>,
    /// What its build does to its calls of that C.
    pub runtime: Runtime,
}

/// Why a [`Source`] cannot be opened.
pub enum Unopened {
    /// The user has something to change.
    Mistake(String),
    /// We cannot read what the compiler made of it.
    Unreadable(String),
}

fn unreadable(error: impl Display) -> Unopened {
    Unopened::Unreadable(error.to_string())
}

/// Past so many C files in all its programs, a worker closes them before it opens another.
const MOST_OPEN_FILES: usize = 500;

/// The programs that a worker has opened, each once.
#[derive(Default)]
pub struct Programs {
    rust: HashMap<(String, Route), (Build, Rc<dyn Program>)>,
    statics: HashMap<String, Vec<BoundGlobal>>,
    c: HashMap<keq_front_c::Unit, Rc<LlvmProgram>>,
    paired: HashMap<PathBuf, Rc<[Paired]>>,
}

impl Programs {
    /// The statics of a Rust source that is open. They only help to show values, so they may be missing.
    pub fn statics(&mut self, source: &Source, route: Route) -> &[BoundGlobal] {
        let Source::Rust(pair) = source else {
            return &[];
        };
        let id = pair.krate.id().to_owned();
        let build = self.rust.get(&(id.clone(), route));
        let read = || {
            build
                .and_then(|(build, _)| build.statics().ok())
                .unwrap_or_default()
        };
        self.statics.entry(id).or_insert_with(read)
    }

    /// The pairs whose proofs can stand for calls in that of `source`.
    pub fn paired(&mut self, source: &Source) -> Result<Rc<[Paired]>, Unopened> {
        let Some(path) = source.rust().and_then(|it| it.paired.as_ref()) else {
            return Ok(Rc::default());
        };
        let read = || Paired::read(path).map(Rc::from);
        (once(&mut self.paired, path.clone(), read).cloned()).map_err(unreadable)
    }

    fn open_unit(&mut self, unit: &keq_front_c::Unit) -> Result<Rc<LlvmProgram>, Unopened> {
        let key = unit.program();
        let open: usize = self.c.keys().map(keq_front_c::Unit::files).sum();
        if open > MOST_OPEN_FILES && !self.c.contains_key(&key) {
            self.c.clear();
        }
        (once(&mut self.c, key, || unit.open().map(Rc::new)).cloned()).map_err(unreadable)
    }

    /// Has C's `<math.h>` set `errno` if the other side uses that, and so may have it compared.
    pub fn share_errno(
        &mut self,
        (source, opened): (&Source, &mut Opened),
        (other, theirs): (&Source, &Opened),
    ) -> Result<(), Unopened> {
        if let Some(c) = source.compiled()
            && (theirs.reads_errno || other.compiled().is_some_and(|c| c.unit.uses_errno()))
        {
            let program = self.open_unit(&c.unit.with_errno())?;
            (opened.program, opened.c) = (program.clone(), Some(program));
        }
        Ok(())
    }

    /// Only Rust cares about the `route`, and whether that `may_hand_over` to the other.
    pub fn open(
        &mut self,
        source: &Source,
        (route, may_hand_over): (Route, bool),
        clock: &Clock,
    ) -> Result<Opened, Unopened> {
        match source {
            Source::Frml(function) => function.lower().map_err(unreadable),
            Source::C(c) | Source::Llvm(c) => {
                let program = self.open_unit(&c.unit)?;
                Ok(Opened {
                    side: c.side.clone(),
                    program: program.clone(),
                    c: Some(program),
                    reads_errno: false,
                    shared_statics: Vec::new(),
                    runtime: Runtime::default(),
                })
            }
            Source::Rust(pair) | Source::RustReference(pair) => {
                let key = (pair.krate.id().to_owned(), route);
                let (build, program) = once(&mut self.rust, key, || {
                    let build = pair.krate.build(route)?;
                    let clock = clock.clone();
                    let program = build.open(may_hand_over, move || clock.pause())?;
                    Ok::<_, keq_front_rust::Error>((build, program.into()))
                })
                .map_err(unreadable)?;
                let sides = build.sides(pair).map_err(|error| match error {
                    keq_front_rust::Error::Pair(problem) => Unopened::Mistake(problem),
                    other => unreadable(other),
                })?;
                let side = match source {
                    Source::Rust(_) => Some(sides.candidate),
                    _ => sides.reference,
                };
                let side = side.ok_or_else(|| unreadable("it has no entry"))?;
                build.read_ahead(program.as_ref(), &side);
                Ok(Opened {
                    side,
                    program: Rc::clone(program),
                    c: None,
                    reads_errno: build.reads_errno,
                    shared_statics: build.shared_statics().to_vec(),
                    runtime: build.runtime.clone(),
                })
            }
        }
    }
}

fn once<Key: Eq + Hash, Value, Error>(
    cache: &mut HashMap<Key, Value>,
    key: Key,
    open: impl FnOnce() -> Result<Value, Error>,
) -> Result<&Value, Error> {
    Ok(match cache.entry(key) {
        Entry::Occupied(entry) => entry.into_mut(),
        Entry::Vacant(entry) => entry.insert(open()?),
    })
}

impl Source {
    pub fn language(&self) -> Language {
        match self {
            Self::C(_) => Language::C,
            Self::Rust(_) | Self::RustReference(_) => Language::Rust,
            Self::Llvm(_) => Language::Llvm,
            Self::Frml(_) => Language::Frml,
        }
    }

    /// The pair that it is a side of, if it is Rust.
    pub fn rust(&self) -> Option<&keq_front_rust::Pair> {
        match self {
            Self::Rust(pair) | Self::RustReference(pair) => Some(pair),
            _ => None,
        }
    }

    /// What the C front end made of it.
    pub fn compiled(&self) -> Option<&keq_front_c::Compiled> {
        match self {
            Self::C(c) | Self::Llvm(c) => Some(c),
            _ => None,
        }
    }

    /// What a native run builds, or why there can be none. A language without any is run by the
    /// interpreter. A build that watches for a fault is never optimised.
    pub fn native_code(
        &self,
        expect_undefined: Option<Fault>,
        optimise: bool,
    ) -> Result<Option<Code>, String> {
        let level = (optimise && expect_undefined.is_none()).then(|| "-O2".to_owned());
        match self {
            Self::Frml(_) => Ok(None),
            Self::Llvm(c) if c.unit.native.is_empty() => {
                Err(format!("`{}` is internal to its module", c.side.name))
            }
            Self::C(c) | Self::Llvm(c) => {
                let units = c.unit.native.iter().map(|native| keq_replay::Unit {
                    directory: native.directory.clone(),
                    source: native.source.clone(),
                    flags: native.flags.iter().chain(&level).cloned().collect(),
                });
                Ok(Some(Code::Sources(units.collect())))
            }
            Self::Rust(pair) | Self::RustReference(pair) => {
                let checks = match expect_undefined {
                    Some(_) => Checks::Undefined,
                    None if optimise => Checks::Optimised,
                    None => Checks::Profile,
                };
                let library = pair.krate.native(checks);
                library
                    .map(|path| Some(Code::Library(path)))
                    .map_err(|error| error.to_string())
            }
        }
    }

    /// The clang that compiled it.
    pub fn clang(&self) -> Option<&Path> {
        self.compiled().map(|c| c.unit.clang.as_path())
    }

    /// The Rust toolchain that compiled it.
    pub fn sysroot(&self) -> Option<&Path> {
        self.rust().map(|pair| pair.krate.sysroot())
    }
}
