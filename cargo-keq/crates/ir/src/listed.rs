//! A program that is given in full.

use std::rc::Rc;

use crate::{Definition, External, Function, FunctionId, Global, GlobalId, Program, Unsupported};

/// A [`Program`] held in two lists, which its ids index. A function's symbol is its name.
#[derive(Clone, Debug, Default)]
pub struct ListedProgram {
    /// Its functions.
    pub functions: Vec<Definition>,
    /// Its globals.
    pub globals: Vec<Rc<Global>>,
}

impl ListedProgram {
    /// Adds a function with a body.
    pub fn add_function(&mut self, function: Function) -> FunctionId {
        self.functions.push(Definition::Body(Rc::new(function)));
        FunctionId(self.functions.len() - 1)
    }

    /// Adds a function that is only declared.
    pub fn add_external(&mut self, symbol: &str) -> FunctionId {
        let external = External::named(symbol);
        self.functions.push(Definition::External(external.into()));
        FunctionId(self.functions.len() - 1)
    }

    /// Adds a global.
    pub fn add_global(&mut self, global: Global) -> GlobalId {
        self.globals.push(Rc::new(global));
        GlobalId(self.globals.len() - 1)
    }
}

impl Program for ListedProgram {
    fn find_function(&self, symbol: &str) -> Option<FunctionId> {
        let is_it = |definition: &Definition| match definition {
            Definition::Body(function) => function.name == symbol,
            Definition::External(external) => *external.symbol == *symbol,
        };
        self.functions.iter().position(is_it).map(FunctionId)
    }

    fn variables(&self, plain: &str) -> Vec<crate::Home> {
        let own = self
            .globals
            .iter()
            .filter(|it| crate::plain_name(&it.name) == plain);
        own.map(|it| it.home()).collect()
    }

    fn find_global(&self, name: &str) -> Option<GlobalId> {
        let position = self.globals.iter().position(|global| global.name == name);
        position.map(GlobalId)
    }

    fn function(&self, id: FunctionId) -> Result<Definition, Unsupported> {
        let function = self.functions.get(id.0).cloned();
        function.ok_or_else(|| Unsupported("a function that is not listed".into()))
    }

    fn global(&self, id: GlobalId) -> Result<Rc<Global>, Unsupported> {
        let global = self.globals.get(id.0).cloned();
        global.ok_or_else(|| Unsupported("a global that is not listed".into()))
    }
}
