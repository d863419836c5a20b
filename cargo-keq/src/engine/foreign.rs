//! What stands behind the functions that Rust declares in `extern "C"` blocks.

use std::cell::OnceCell;
use std::path::Path;
use std::sync::Arc;

use keq_claim::Subject;
use keq_front_c::{Clang, Compiler, Unit};
use keq_front_rust::Paired;
use keq_ir::{External, Library, Linked, Program, Unsupported};

use super::namesakes::Namesakes;
use super::paired::WithPairs;
use crate::pool::Clock;
use crate::source::{Language, Opened, Source};

/// The pair's C with the models of the C library, or without any C the models alone.
pub struct ForeignCode<'a> {
    c: Option<(&'a Unit, &'a dyn Program)>,
    /// Then the C is opened anew, since by itself it may have no use for `errno`.
    is_errno_read: bool,
    sysroot: Option<&'a Path>,
    /// `target/keq`.
    directory: &'a Path,
    clock: &'a Clock,
    own: OnceCell<Result<Box<dyn Program>, keq_front_c::Error>>,
}

impl<'a> ForeignCode<'a> {
    pub fn new(sides: &[(&'a Source, &'a Opened)], directory: &'a Path, clock: &'a Clock) -> Self {
        let c = (sides.iter()).find(|(source, _)| source.language() == Language::C);
        Self {
            c: c.and_then(|(source, opened)| {
                Some((&source.compiled()?.unit, opened.program.as_ref()))
            }),
            is_errno_read: sides.iter().any(|(_, opened)| opened.reads_errno),
            sysroot: sides.iter().find_map(|(source, _)| source.sysroot()),
            directory,
            clock,
            own: OnceCell::new(),
        }
    }

    fn open(&self) -> Result<Box<dyn Program>, keq_front_c::Error> {
        if let Some((unit, _)) = self.c {
            return Ok(Box::new(unit.open_for(self.is_errno_read)?));
        }
        let compiler = Compiler::new(Clang::find()?, self.sysroot, &self.directory.join("c"))?;
        Ok(Box::new(compiler.models()?.open_for(self.is_errno_read)?))
    }
}

impl Library for ForeignCode<'_> {
    fn program(&self) -> Result<&dyn Program, Unsupported> {
        if let Some((_, c)) = self.c.filter(|_| !self.is_errno_read) {
            return Ok(c);
        }
        let own = (self.own).get_or_init(|| self.clock.stopped(|| self.open()));
        (own.as_deref()).map_err(|error| Unsupported(format!("a call into C ({error})").into()))
    }

    fn external(&self, symbol: &str) -> Result<External, Unsupported> {
        match keq_front_c::refusal(symbol) {
            Some(what) => Err(Unsupported(what.into())),
            None => Ok(keq_front_c::library_function(symbol)),
        }
    }
}

/// An opened source, linked with the C that it may call.
pub struct Loaded<'a> {
    pub source: &'a Source,
    opened: &'a Opened,
    linked: Option<Linked<'a>>,
}

impl<'a> Loaded<'a> {
    pub fn new(source: &'a Source, opened: &'a Opened, foreign: &'a ForeignCode<'_>) -> Self {
        let calls_c = source.language() == Language::Rust;
        Self {
            source,
            opened,
            linked: calls_c.then(|| Linked::new(opened.program.as_ref(), &opened.runtime, foreign)),
        }
    }

    pub fn subject(&self) -> Subject<'_> {
        Subject {
            side: &self.opened.side,
            program: match &self.linked {
                Some(linked) => linked,
                None => self.opened.program.as_ref(),
            },
        }
    }

    /// Its program beside the `other` side, in which the functions of these pairs are known.
    pub fn with_pairs<'s>(
        &'s self,
        other: &'s Self,
        paired: &'s [Paired],
        namesakes: Option<&'s Namesakes>,
    ) -> WithPairs<'s> {
        let unit = self.source.compiled().map(|it| &it.unit);
        WithPairs {
            program: self.subject().program,
            c: unit.zip(self.opened.c.as_deref()),
            paired,
            namesakes,
            is_rust: self.linked.is_some(),
            shared_statics: &self.opened.shared_statics,
            other: other.opened.c.as_deref(),
        }
    }

    /// The functions that it has taken from the other side's C so far.
    pub fn borrowed(&self) -> Vec<Arc<str>> {
        self.linked.as_ref().map_or(Vec::new(), Linked::borrowed)
    }
}
