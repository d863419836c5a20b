//! A program whose external functions another program defines.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::promote::rename::visit_operands;
use crate::{
    Action, Definition, Departure, ERRNO, External, FunctionId, Global, GlobalId, Instruction,
    Math, Mutability, Operand, Program, Provider, Symbol, Unsupported, Visibility,
};

/// Where [`Linked`] looks for the functions that a program only declares.
pub trait Library {
    /// Its code, the same each time. It is first asked for when such a function is called.
    fn program(&self) -> Result<&dyn Program, Unsupported>;
    /// What is known of a function that it does not mention, unless that cannot be external.
    fn external(&self, symbol: &str) -> Result<External, Unsupported>;
}

/// What the build of a program does to its calls of the C library.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Runtime {
    /// The symbols of the inexact functions of `<math.h>` that it brings code of its own for.
    pub own: Vec<String>,
    /// Whether an optimiser sees the calls.
    pub is_optimised: bool,
    /// Whether it can tell what they do to `errno`.
    pub reads_errno: bool,
}

/// A [`Program`] in which what `main` only declares is looked up, by its symbol, in a library.
/// Ids that are even belong to `main`, and odd ones to the library.
pub struct Linked<'a> {
    main: &'a dyn Program,
    runtime: &'a Runtime,
    library: &'a dyn Library,
    functions: RefCell<FxHashMap<FunctionId, Definition>>,
    globals: RefCell<FxHashMap<GlobalId, Rc<Global>>>,
    borrowed: RefCell<BTreeSet<Arc<str>>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Main = 0,
    Library = 1,
}

impl Part {
    fn split(id: usize) -> (Self, usize) {
        ([Self::Main, Self::Library][id % 2], id / 2)
    }

    fn function(self, id: FunctionId) -> FunctionId {
        FunctionId(id.0 * 2 + self as usize)
    }

    fn global(self, id: GlobalId) -> GlobalId {
        GlobalId(id.0 * 2 + self as usize)
    }
}

impl<'a> Linked<'a> {
    /// Nothing is looked up until it is called.
    pub fn new(main: &'a dyn Program, runtime: &'a Runtime, library: &'a dyn Library) -> Self {
        Self {
            main,
            runtime,
            library,
            functions: RefCell::default(),
            globals: RefCell::default(),
            borrowed: RefCell::default(),
        }
    }

    /// The symbols so far whose definitions were taken from the library's own code, and not from
    /// a standard library or a model. A proof assumes that the real program is linked likewise.
    pub fn borrowed(&self) -> Vec<Arc<str>> {
        self.borrowed.borrow().iter().cloned().collect()
    }

    fn program(&self, part: Part) -> Result<&'a dyn Program, Unsupported> {
        match part {
            Part::Main => Ok(self.main),
            Part::Library => self.library.program(),
        }
    }

    fn link(&self, part: Part, id: FunctionId) -> Result<Definition, Unsupported> {
        let mut function = match self.program(part)?.function(id)? {
            Definition::Body(function) => function,
            Definition::External(own) if part == Part::Main => return self.resolve(own),
            // A call back into `main` would be taken for one that neither part defines.
            Definition::External(own) if self.main_defines(&own.symbol) => {
                let what = format!("a call from linked code back to `{}`", own.symbol);
                return Err(Unsupported(what.into()));
            }
            external => return Ok(external),
        };
        visit_operands(Rc::make_mut(&mut function), |operand| match operand {
            Operand::Function(id) => *id = part.function(*id),
            Operand::Global(id, _) => *id = part.global(*id),
            _ => {}
        });
        for block in &mut Rc::make_mut(&mut function).blocks {
            let mut errno_writes = Vec::new();
            for (at, instruction) in block.instructions.iter_mut().enumerate() {
                if let Action::Uninterpreted {
                    name,
                    provider,
                    operands,
                    ..
                } = &mut instruction.action
                {
                    provider.is_optimised |= self.runtime.is_optimised;
                    provider.owner = provider.owner.or_else(|| self.owner(name));
                    if let Some(math) =
                        Math::of(name).filter(|_| part == Part::Main && self.runtime.reads_errno)
                    {
                        errno_writes.push((at, self.errno_write(math, operands[0])?));
                    }
                }
            }
            for (at, action) in errno_writes.into_iter().rev() {
                let span = block.instructions[at].span.clone();
                block.instructions.insert(at, Instruction { action, span });
            }
        }
        Ok(Definition::Body(function))
    }

    /// `main` takes the function for a pure one, but the code that it reaches may set `errno`.
    fn errno_write(&self, function: Math, operand: Operand) -> Result<Action, Unsupported> {
        let symbol = format!("__keq_may_set_errno_{}", function.width);
        let id = (self.program(Part::Library)?.find_function(&symbol))
            .ok_or_else(|| Unsupported(format!("`errno` after `{}`", function.name).into()))?;
        Ok(Action::Call {
            results: Vec::new(),
            callee: Operand::Function(Part::Library.function(id)),
            arguments: vec![operand],
            floats: None,
        })
    }

    /// Whose definition the linker takes before the C library's.
    fn owner(&self, symbol: &str) -> Option<&'static str> {
        Math::of(symbol)?;
        let exported = (self.main.find_function(symbol)).map(|id| self.main.function(id));
        match exported {
            Some(Ok(Definition::Body(function))) if !function.is_library => Some("the crate"),
            _ => (self.runtime.own.iter().any(|own| own == symbol)).then_some(Provider::RUNTIME),
        }
    }

    fn resolve(&self, own: Rc<External>) -> Result<Definition, Unsupported> {
        if matches!(own.departure, Some(Departure::Exit(_))) {
            return Ok(Definition::External(own));
        }
        let mut definition = match self.program(Part::Library)?.find_linked(&own.symbol)? {
            Some(id) => self.function(Part::Library.function(id))?,
            None => Definition::External(self.library.external(&own.symbol)?.into()),
        };
        match &mut definition {
            Definition::Body(function) if function.is_library => {}
            Definition::Body(_) => _ = self.borrowed.borrow_mut().insert(own.symbol.clone()),
            Definition::External(known) => {
                Rc::make_mut(known).departure = known.departure.or(own.departure);
            }
        }
        Ok(definition)
    }

    /// The library's constant that a global of `main` only declares.
    fn imported_constant(&self, part: Part, declared: &Global) -> Option<Rc<Global>> {
        (part == Part::Main && declared.visibility == Visibility::Imported).then_some(())?;
        let library = self.program(Part::Library).ok()?;
        let own = library.global(library.find_global(&declared.name)?).ok()?;
        (own.visibility == Visibility::Exported && own.mutability == Mutability::Constant)
            .then_some(own)
    }

    fn main_defines(&self, symbol: &str) -> bool {
        let definition = self
            .main
            .find_function(symbol)
            .map(|id| self.main.function(id));
        matches!(definition, Some(Ok(Definition::Body(_))))
    }
}

impl Program for Linked<'_> {
    fn find_function(&self, symbol: &str) -> Option<FunctionId> {
        Some(Part::Main.function(self.main.find_function(symbol)?))
    }

    fn find_global(&self, name: &str) -> Option<GlobalId> {
        let part = match name {
            ERRNO => Part::Library,
            _ => Part::Main,
        };
        Some(part.global(self.program(part).ok()?.find_global(name)?))
    }

    fn function(&self, id: FunctionId) -> Result<Definition, Unsupported> {
        if let Some(known) = self.functions.borrow().get(&id) {
            return Ok(known.clone());
        }
        let (part, inner) = Part::split(id.0);
        let definition = self.link(part, FunctionId(inner))?;
        self.functions.borrow_mut().insert(id, definition.clone());
        Ok(definition)
    }

    fn global(&self, id: GlobalId) -> Result<Rc<Global>, Unsupported> {
        if let Some(known) = self.globals.borrow().get(&id) {
            return Ok(Rc::clone(known));
        }
        let (mut part, inner) = Part::split(id.0);
        let mut global = self.program(part)?.global(GlobalId(inner))?;
        if part == Part::Library && global.mutability == Mutability::Mutable {
            // `main` may declare it too, and would not see the same object.
            let what = format!("the global `{}` in code that is linked in", global.name);
            return Err(Unsupported(what.into()));
        }
        if let Some(constant) = self.imported_constant(part, &global) {
            (part, global) = (Part::Library, constant);
        }
        if !global.contents.pointers.is_empty() {
            for pointer in &mut Rc::make_mut(&mut global).contents.pointers {
                pointer.target = match pointer.target {
                    Symbol::Function(id) => Symbol::Function(part.function(id)),
                    Symbol::Global(id) => Symbol::Global(part.global(id)),
                };
            }
        }
        self.globals.borrow_mut().insert(id, Rc::clone(&global));
        Ok(global)
    }
}
