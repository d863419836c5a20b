//! The parts of Rust's runtime that a crate can replace: the allocator and the panic handler.
//!
//! Both routes have their own model of each, which says nothing of a replacement.

use std::cell::LazyCell;
use std::rc::Rc;

use keq_ir::{
    Action, Definition, Function, FunctionId, Global, GlobalId, Program, Region, Unsupported,
};
use object::{Object, ObjectSymbol};

use crate::compile::{self, Compilation};
use crate::{Error, files};

/// No route numbers so many functions.
const HANDLER: FunctionId = FunctionId(usize::MAX / 4);

/// Which of them the root or a dependency replaces.
pub struct Hooks {
    allocator: bool,
    panic_handler: bool,
}

impl Hooks {
    pub fn of(compilation: &Compilation) -> Result<Self, Error> {
        let path = compilation.root_file("o");
        let bytes = files::read(&path)?;
        let object = object::File::parse(&*bytes).map_err(|e| Error::unreadable(&path, e))?;
        let defines = |name: &str| {
            let defined = object
                .symbols()
                .filter(|it| it.is_global() && !it.is_undefined());
            let mut symbols = defined.filter_map(|it| it.name().ok());
            symbols.any(|symbol| symbol.ends_with(name))
        };
        let mut hooks = Self {
            allocator: defines("__rust_alloc"),
            panic_handler: defines("rust_begin_unwind"),
        };
        for unit in compilation.graph.dependencies() {
            let note = unit.note(&compilation.krate.directory, "metadata");
            let listing: String = files::cached(&note, &unit.id, || {
                let mut rustc = unit.invocation.command();
                rustc.arg("-Zls=root").arg(&unit.metadata_file);
                let output = compile::run(&mut rustc, unit, "list the metadata of")?;
                Ok(String::from_utf8_lossy(&output.stdout).into_owned())
            })?;
            hooks.allocator |= !listing.contains("has_global_allocator false");
            hooks.panic_handler |= !listing.contains("has_panic_handler false");
        }
        Ok(hooks)
    }
}

type Finder = Box<dyn FnOnce() -> Result<Hooks, Error>>;

/// A program that refuses to allocate through a replaced allocator, and owns up to a panic handler.
pub struct WithHooks {
    program: Box<dyn Program>,
    /// Most proofs meet neither an allocation nor a panic that must be an abort.
    hooks: LazyCell<Result<Hooks, Error>, Finder>,
}

impl WithHooks {
    pub fn new(
        program: Box<dyn Program>,
        find: impl FnOnce() -> Result<Hooks, Error> + 'static,
    ) -> Self {
        let hooks = LazyCell::new(Box::new(find) as Finder);
        Self { program, hooks }
    }
}

fn uses_heap(action: &Action) -> bool {
    matches!(
        action,
        Action::Allocate {
            region: Region::Heap,
            ..
        } | Action::Free { .. }
    )
}

impl Program for WithHooks {
    fn find_function(&self, symbol: &str) -> Option<FunctionId> {
        if symbol != Function::PANIC_HANDLER {
            return self.program.find_function(symbol);
        }
        let has_none = self.hooks.as_ref().is_ok_and(|hooks| !hooks.panic_handler);
        (!has_none).then_some(HANDLER)
    }

    fn find_global(&self, name: &str) -> Option<GlobalId> {
        self.program.find_global(name)
    }

    fn function(&self, id: FunctionId) -> Result<Definition, Unsupported> {
        if id == HANDLER {
            return Err(Unsupported("a `#[panic_handler]`".into()));
        }
        let definition = self.program.function(id)?;
        if matches!(&definition, Definition::Body(function) if function.actions().any(uses_heap)) {
            match &*self.hooks {
                Ok(hooks) if !hooks.allocator => {}
                Ok(_) => return Err(Unsupported("the heap under a `#[global_allocator]`".into())),
                Err(error) => {
                    return Err(Unsupported(
                        format!("an unknown allocator ({error})").into(),
                    ));
                }
            }
        }
        Ok(definition)
    }

    fn global(&self, id: GlobalId) -> Result<Rc<Global>, Unsupported> {
        self.program.global(id)
    }
}
