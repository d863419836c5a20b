//! Runs an [`Image`] on natively compiled code, to see that a counterexample is real.
//!
//! This crate is internal to `cargo keq`: its interface may change in any release.
//!
//! A small C driver loads the side's shared object in a process of its own, and lets us read and
//! write its memory and call its functions. Entries all have one signature, so nothing is generated
//! for a pair. Calls to external functions come back to us, and never reach the real ones.

mod build;
mod callbacks;
mod calls;
mod dump;
mod ending;
mod layout;
mod library;
mod process;
mod run;

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use keq_ir::{Ending, Execution, Fault, Image, Program, Stop};

use crate::build::{Builder, Sanitizer};
use crate::layout::Placement;
use crate::library::Library;
use crate::run::Run;

/// Builds and runs native code. It reads each source once, so it serves one run of the command.
pub struct Replayer {
    builder: Builder,
    time_limit: Duration,
}

/// The native form of a side.
#[derive(Clone, Debug)]
pub enum Code {
    /// A shared object with its symbol table. It may be built for AddressSanitizer, without the
    /// runtime. If it exports `keq_on_panic`, that is given a function to report panics to.
    Library(PathBuf),
    /// Files for clang to compile and link.
    Sources(Vec<Unit>),
}

/// A translation unit.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Unit {
    /// Where the compiler runs.
    pub directory: PathBuf,
    /// The file.
    pub source: PathBuf,
    /// What gives it its meaning, with the checks that trap on undefined arithmetic.
    pub flags: Vec<String>,
}

impl Unit {
    /// The same without the checks of the faults that the processor gets through.
    fn recovering(&self) -> Self {
        let mut unit = self.clone();
        (unit.flags).push("-fno-sanitize=signed-integer-overflow,shift".to_owned());
        unit
    }
}

/// Why there was no native run.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file could not be read or written, or a program started.
    #[error("cannot use {}: {source}", path.display())]
    File {
        /// Which.
        path: PathBuf,
        /// Why.
        source: io::Error,
    },
    /// clang failed, with this message.
    #[error("the native build failed: {0}")]
    Build(String),
    /// The shared object is not one.
    #[error("cannot read the native build: {0}")]
    Library(#[from] object::Error),
    /// The driver ended without saying how, and printed this.
    #[error("the native run broke off: {0}")]
    Lost(String),
    /// The image needs something that a native run cannot give it, as a noun phrase.
    #[error("a native run cannot reproduce {0}")]
    Unsupported(String),
}

impl Error {
    fn at(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::File {
            path: path.into(),
            source,
        }
    }
}

impl Replayer {
    /// `clang` compiles the driver and [`Code::Sources`] into `directory`, which any number of
    /// replayers may share. After `time_limit` of processor time a run is [`Ending::Unfinished`].
    pub fn new(clang: &Path, directory: &Path, time_limit: Duration) -> Result<Self, Error> {
        let builder = Builder::new(clang, directory)?;
        Ok(Self {
            builder,
            time_limit,
        })
    }

    /// Runs `image` on `code`, of which `program` is the IR. That says which functions are external.
    ///
    /// With `expect_undefined`, the run is set up to notice that fault, and where a symptom fits
    /// several faults it is taken for that one. A fault that nothing notices goes unreported.
    pub fn run(
        &mut self,
        code: &Code,
        program: &dyn Program,
        image: &Image,
        expect_undefined: Option<Fault>,
    ) -> Result<Execution, Error> {
        let checked = self.run_as_built(code, program, image, expect_undefined)?;
        match (&checked.ending, code) {
            (Ending::Stopped(Stop::Undefined(fault), span), Code::Sources(units))
                if image.recovers && fault.is_recoverable() =>
            {
                let code = Code::Sources(units.iter().map(Unit::recovering).collect());
                let expected = expect_undefined.filter(|fault| !fault.is_recoverable());
                Ok(Execution {
                    recovery: Some((*fault, span.clone())),
                    ..self.run_as_built(&code, program, image, expected)?
                })
            }
            _ => Ok(checked),
        }
    }

    fn run_as_built(
        &mut self,
        code: &Code,
        program: &dyn Program,
        image: &Image,
        expect_undefined: Option<Fault>,
    ) -> Result<Execution, Error> {
        let builder = &mut self.builder;
        let path = match code {
            Code::Library(path) => path.clone(),
            Code::Sources(units) => builder.library(units, expect_undefined)?,
        };
        let library = Library::read(&path)?;
        let run = Run {
            driver: &builder.driver(Sanitizer::needed_by(&library))?,
            directory: builder.directory(),
            time_limit: self.time_limit,
            library: &library,
            program,
            image,
            expected: expect_undefined,
        };
        let execution = run.execute(Placement::AtResidue)?;
        let is_undefined = matches!(execution.ending, Ending::Stopped(Stop::Undefined(_), _));
        if expect_undefined == Some(Fault::OutOfBounds) && !is_undefined {
            for placement in [Placement::BeforeGuard, Placement::AfterGuard] {
                let guarded = run.execute(placement)?;
                if let Ending::Stopped(Stop::Undefined(Fault::OutOfBounds), _) = guarded.ending {
                    return Ok(guarded);
                }
            }
        }
        Ok(execution)
    }
}
