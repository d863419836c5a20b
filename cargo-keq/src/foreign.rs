//! What stands behind the functions that Rust declares in `extern "C"` blocks.

use std::cell::OnceCell;

use keq_front_c::{Clang, Compiler};
use keq_ir::{Library, Program, Unsupported};

use crate::engine::Task;
use crate::pool::Clock;

/// The pair's C with the models of the C library, or without any C the models alone.
pub struct ForeignCode<'a> {
    task: &'a Task,
    c: Option<&'a dyn Program>,
    clock: &'a Clock,
    models: OnceCell<Result<Box<dyn Program>, keq_front_c::Error>>,
}

impl<'a> ForeignCode<'a> {
    pub fn new(task: &'a Task, c: Option<&'a dyn Program>, clock: &'a Clock) -> Self {
        Self {
            task,
            c,
            clock,
            models: OnceCell::new(),
        }
    }

    fn open_models(&self) -> Result<Box<dyn Program>, keq_front_c::Error> {
        let (sysroot, output) = (
            self.task.rust.krate.sysroot(),
            self.task.directory.join("c"),
        );
        let compiler = Compiler::new(Clang::find()?, Some(sysroot), &output)?;
        Ok(Box::new(compiler.models()?.open()?))
    }
}

impl Library for ForeignCode<'_> {
    fn program(&self) -> Result<&dyn Program, Unsupported> {
        if let Some(c) = self.c {
            return Ok(c);
        }
        let models = (self.models).get_or_init(|| self.clock.stopped(|| self.open_models()));
        (models.as_deref()).map_err(|error| Unsupported(format!("a call into C ({error})").into()))
    }

    fn refusal(&self, symbol: &str) -> Option<Unsupported> {
        keq_front_c::refusal(symbol).map(|what| Unsupported(what.into()))
    }
}
