//! A program as the explorer has prepared it, which the interpreter runs several times faster.

use std::rc::Rc;

use keq_ir::{Definition, Execution, FunctionId, Global, GlobalId, Image, Program, Unsupported};

use crate::world::Callee;
use crate::{ProgramId, World};

struct Prepared<'p, 'w> {
    world: &'p World<'w>,
    id: ProgramId,
}

impl World<'_> {
    /// [`keq_ir::interpret`], with slots promoted to registers.
    pub fn interpret(&self, id: ProgramId, image: &Image, max_steps: u64) -> Execution {
        keq_ir::interpret(&Prepared { world: self, id }, image, max_steps)
    }
}

impl Program for Prepared<'_, '_> {
    fn find_function(&self, symbol: &str) -> Option<FunctionId> {
        self.world.program(self.id).find_function(symbol)
    }

    fn find_global(&self, name: &str) -> Option<GlobalId> {
        self.world.program(self.id).find_global(name)
    }

    fn function(&self, id: FunctionId) -> Result<Definition, Unsupported> {
        Ok(match self.world.callee(self.id, id)? {
            Callee::Body(code) => Definition::Body(code.function.clone()),
            Callee::External(name) => Definition::External(name),
        })
    }

    fn global(&self, id: GlobalId) -> Result<Rc<Global>, Unsupported> {
        self.world.program(self.id).global(id)
    }
}
