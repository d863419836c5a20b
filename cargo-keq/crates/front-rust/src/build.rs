//! A crate built for one of the two ways of reading it.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use keq_ir::{BoundGlobal, Program, Runtime, Side};
use serde::{Deserialize, Serialize};

use crate::compile::{Compilation, Flavour};
use crate::hooks::{Hooks, WithHooks};
use crate::models::{self, Models};
use crate::tables::{self, Tables, WithTables};
use crate::{Crate, Error, Pair, Sides, files, llvm, mir, sides};

/// How Rust is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Route {
    /// As MIR, with generic code inlined.
    Mir,
    /// As unoptimised LLVM IR.
    Llvm,
}

impl Route {
    pub(crate) fn flavour(self) -> Flavour {
        match self {
            Self::Mir => mir::flavour(),
            Self::Llvm => llvm::flavour(),
        }
    }
}

/// A crate that is ready to be read by one route. It is cheap to send to another process.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Build {
    krate: Crate,
    route: Route,
    /// Holds the sides of each pair, in a file of their own.
    sides: PathBuf,
    tables: Tables,
    /// Whether the crate can tell what the C that it calls does to `errno`.
    pub reads_errno: bool,
    /// What the build does to calls of the C library.
    pub runtime: Runtime,
}

impl Crate {
    /// Compiles the crate with its entries, unless that is done already. Any process may ask.
    pub fn build(&self, route: Route) -> Result<Build, Error> {
        let compilation = Compilation::new(self, route.flavour())?;
        compilation.run()?;
        let directory = compilation.root_directory().join("sides");
        let key = (compilation.key(), files::tool_version());
        files::cached(&directory.join("stamp"), &key, || {
            for (number, sides) in sides::describe(&compilation)? {
                files::write_json(&sides_file(&directory, number), &sides)?;
            }
            Ok(())
        })?;
        Ok(Build {
            krate: self.clone(),
            route,
            sides: directory,
            // Without an answer they may hold anything, which proves less but nothing false.
            tables: tables::find(self).unwrap_or_default(),
            reads_errno: compilation.reads_errno()?,
            runtime: llvm::runtime(&compilation)?,
        })
    }
}

impl Build {
    /// The Rust sides of one of the crate's pairs. [`Error::Pair`] says why they cannot be bound.
    pub fn sides(&self, pair: &Pair) -> Result<Sides, Error> {
        files::read_json::<Result<Sides, String>>(&sides_file(&self.sides, pair.number))?
            .map_err(Error::Pair)
    }

    /// The names of the `static mut`s that the crate never assigns, and borrows only as shared.
    pub fn shared_statics(&self) -> &[String] {
        &self.tables.shared
    }

    /// The crate's statics, with their types.
    pub fn statics(&self) -> Result<Vec<BoundGlobal>, Error> {
        sides::statics(&Compilation::new(&self.krate, self.route.flavour())?)
    }

    /// The code of the crate, of its dependencies and of the standard library.
    /// Some of it is compiled only when it is reached; what `compiling` returns is held meanwhile.
    /// With `may_hand_over`, MIR refuses the routines of which the other route has plain models.
    pub fn open<Guard: 'static>(
        &self,
        may_hand_over: bool,
        compiling: impl Fn() -> Guard + 'static,
    ) -> Result<Box<dyn Program>, Error> {
        let compilation = Compilation::new(&self.krate, self.route.flavour())?;
        let compiling = Rc::new(compiling);
        let while_compiling = Rc::clone(&compiling);
        let program: Box<dyn Program> = match self.route {
            Route::Mir => {
                let mut program = mir::open(&compilation, move || while_compiling())?;
                if may_hand_over && llvm::library(&self.krate).is_ok() {
                    program.refuse_inlined(models::is_modelled_inline);
                }
                Box::new(program)
            }
            Route::Llvm => {
                let models = Models::new(&self.krate, move || while_compiling());
                Box::new(llvm::open(&compilation, models)?)
            }
        };
        let (krate, route) = (self.krate.clone(), self.route);
        let program = Box::new(WithHooks::new(program, move || {
            let _guard = compiling();
            Hooks::of(&Compilation::new(&krate, route.flavour())?)
        }));
        let tables = self.tables.constant.clone();
        Ok(Box::new(WithTables { program, tables }))
    }

    /// Compiles now what a proof about `side` would otherwise wait for, against its deadline.
    pub fn read_ahead(&self, program: &dyn Program, side: &Side) {
        if self.route == Route::Mir {
            mir::read_ahead(program, &side.call.entry);
        }
    }
}

fn sides_file(directory: &Path, number: usize) -> PathBuf {
    directory.join(format!("{number}.json"))
}
