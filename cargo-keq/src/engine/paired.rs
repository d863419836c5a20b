//! A program with what only the other side tells: which of its functions are sides of pairs, and
//! which of its variables stand for constants.

use std::rc::Rc;
use std::sync::Arc;

use keq_front_c::LlvmProgram;
use keq_front_rust::Paired;
use keq_ir::{Definition, FunctionId, Global, GlobalId, Home, Mutability, Program, Unsupported};

use super::namesakes::Namesakes;

/// Nothing is looked up until the checker asks.
pub struct WithPairs<'a> {
    pub program: &'a dyn Program,
    /// The same program, if it is the C.
    pub c: Option<(&'a keq_front_c::Unit, &'a LlvmProgram)>,
    pub paired: &'a [Paired],
    /// The variables that it only shares. Only a write that Rust forbids could change one.
    pub shared_statics: &'a [String],
    /// The other side's program, if that is the C.
    pub other: Option<&'a LlvmProgram>,
    /// Set if a side is Rust.
    pub namesakes: Option<&'a Namesakes<'a>>,
    pub is_rust: bool,
}

impl WithPairs<'_> {
    fn is_constant_in_c(&self, path: &str) -> bool {
        let name = path.rsplit("::").next().unwrap_or(path);
        let namesake = self.other.and_then(|c| {
            let id = (c.find_global(name)).or_else(|| c.find_global(&name.to_lowercase()));
            c.global(id?).ok()
        });
        namesake.is_some_and(|it| it.mutability == Mutability::Constant)
    }

    /// This program's side of the pair, and then the functions that are copies of that.
    fn sides(&self, pair: &Paired) -> Vec<FunctionId> {
        match self.c {
            Some((unit, program)) => unit.copies(program, &pair.file, &pair.function),
            None => Vec::from_iter(pair.find_in(self.program)),
        }
    }
}

impl Program for WithPairs<'_> {
    fn pairs(&self, id: FunctionId) -> Vec<Arc<str>> {
        let Ok(Definition::Body(function)) = self.program.function(id) else {
            return Vec::new();
        };
        let likely = self.paired.iter().filter(|pair| match self.c {
            Some(_) => pair.function == function.name,
            None => pair.is_at(&function),
        });
        let own = likely.filter(|pair| self.sides(pair).contains(&id));
        let mut names = Vec::from_iter(own.map(|pair| pair.name.clone()));
        names.dedup();
        names
    }

    fn find_paired(&self, pair: &str) -> Option<FunctionId> {
        let own = self.paired.iter().find(|it| *it.name == *pair)?;
        self.sides(own).first().copied()
    }

    fn find_function(&self, symbol: &str) -> Option<FunctionId> {
        self.program.find_function(symbol)
    }

    fn find_linked(&self, symbol: &str) -> Result<Option<FunctionId>, Unsupported> {
        self.program.find_linked(symbol)
    }

    fn variables(&self, plain: &str) -> Vec<Home> {
        let mut own = match self.namesakes {
            Some(all) if self.is_rust => return all.in_rust(plain),
            _ => self.program.variables(plain),
        };
        let Some(others) = self
            .namesakes
            .map_or(Some(Vec::new()), |it| it.in_other_c(plain))
        else {
            return Vec::new();
        };
        for home in others {
            if matches!(home, Home::Within(_)) || !own.contains(&home) {
                own.push(home);
            }
        }
        own
    }

    fn find_global(&self, name: &str) -> Option<GlobalId> {
        self.program.find_global(name)
    }

    fn function(&self, id: FunctionId) -> Result<Definition, Unsupported> {
        self.program.function(id)
    }

    fn global(&self, id: GlobalId) -> Result<Rc<Global>, Unsupported> {
        let mut global = self.program.global(id)?;
        if self.shared_statics.contains(&global.name) && self.is_constant_in_c(&global.name) {
            Rc::make_mut(&mut global).mutability = Mutability::Constant;
        }
        Ok(global)
    }
}
