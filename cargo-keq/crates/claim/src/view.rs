//! A program as the checker runs it.

use std::cell::RefCell;
use std::rc::Rc;

use keq_ir::{
    Definition, Function, FunctionId, Global, GlobalId, Program, Unsupported, inline_calls,
    loop_tail_calls,
};
use rustc_hash::FxHashMap;

/// The symbol of [`View::entry`]. No language allows it as a name.
pub(crate) const ENTRY: &str = "the entry of a lemma";
const ENTRY_ID: FunctionId = FunctionId(usize::MAX / 2);

/// A program in which tail recursion is a loop.
pub struct View<'a> {
    program: &'a dyn Program,
    /// The functions that stay recursive.
    kept: Vec<FunctionId>,
    /// Those that may be on a cycle of calls through others.
    cyclic: Vec<FunctionId>,
    /// One more function.
    entry: Option<Rc<Function>>,
    functions: RefCell<FxHashMap<FunctionId, Rc<Function>>>,
}

impl<'a> View<'a> {
    pub fn new(
        program: &'a dyn Program,
        [kept, cyclic]: [Vec<FunctionId>; 2],
        entry: Option<Function>,
    ) -> Self {
        Self {
            program,
            kept,
            cyclic,
            entry: entry.map(Rc::new),
            functions: RefCell::default(),
        }
    }

    /// The function as a loop, once the others on its cycle are a part of it.
    fn loop_cycle(&self, id: FunctionId, function: &Function) -> Option<Function> {
        let is_other = |other| other != id && self.cyclic.contains(&other);
        let code = |other| match is_other(other).then(|| self.program.function(other))? {
            Ok(Definition::Body(code)) => Some(code),
            _ => None,
        };
        loop_tail_calls(
            id,
            &self
                .cyclic
                .contains(&id)
                .then(|| inline_calls(function, code))??,
        )
    }
}

impl Program for View<'_> {
    fn find_function(&self, symbol: &str) -> Option<FunctionId> {
        match self.entry {
            Some(_) if symbol == ENTRY => Some(ENTRY_ID),
            _ => self.program.find_function(symbol),
        }
    }

    fn variables(&self, plain: &str) -> Vec<keq_ir::Home> {
        self.program.variables(plain)
    }

    fn find_global(&self, name: &str) -> Option<GlobalId> {
        self.program.find_global(name)
    }

    fn function(&self, id: FunctionId) -> Result<Definition, Unsupported> {
        let entry = self.entry.clone().filter(|_| id == ENTRY_ID);
        if let Some(known) = entry.or_else(|| self.functions.borrow().get(&id).cloned()) {
            return Ok(Definition::Body(known));
        }
        Ok(match self.program.function(id)? {
            Definition::Body(function) if !self.kept.contains(&id) => {
                let looped =
                    (self.loop_cycle(id, &function)).or_else(|| loop_tail_calls(id, &function));
                // Its instructions have moved.
                let untyped = |looped| {
                    Rc::new(Function {
                        typed_pointers: Vec::new(),
                        open_subscripts: Vec::new(),
                        ..looped
                    })
                };
                let function = looped.map_or(function, untyped);
                self.functions.borrow_mut().insert(id, function.clone());
                Definition::Body(function)
            }
            other => other,
        })
    }

    fn global(&self, id: GlobalId) -> Result<Rc<Global>, Unsupported> {
        self.program.global(id)
    }
}
