//! Noting what the checker asks of a pair's programs.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use keq_claim::{Pair, Role, Subject};
use keq_ir::{Definition, FunctionId, Global, GlobalId, Program, Unsupported};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

/// One call of a [`Program`]'s method.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Question {
    FindFunction(String),
    FindGlobal(String),
    Function(usize),
    Global(usize),
    Pairs(usize),
    FindPaired(String),
    Variables(String),
}

impl Question {
    /// Asks it, for the sake of whatever notes that.
    pub fn put_to(&self, program: &dyn Program) {
        match self {
            Self::FindFunction(symbol) => _ = program.find_function(symbol),
            Self::FindGlobal(name) => _ = program.find_global(name),
            Self::Function(id) => _ = program.function(FunctionId(*id)),
            Self::Global(id) => _ = program.global(GlobalId(*id)),
            Self::Pairs(id) => _ = program.pairs(FunctionId(*id)),
            Self::FindPaired(name) => _ = program.find_paired(name),
            Self::Variables(plain) => _ = program.variables(plain),
        }
    }
}

/// A pair whose programs note each question when it is first asked.
pub struct Recording<'a> {
    pair: &'a Pair<'a>,
    reference: Recorder<'a>,
    candidate: Recorder<'a>,
}

struct Recorder<'a> {
    role: Role,
    program: &'a dyn Program,
    asked: RefCell<FxHashSet<Question>>,
    log: Rc<RefCell<Vec<(Role, Question)>>>,
}

impl<'a> Recording<'a> {
    pub fn of(pair: &'a Pair<'a>) -> Self {
        let log = Rc::default();
        let recorder = |role, subject: Subject<'a>| Recorder {
            role,
            program: subject.program,
            asked: RefCell::default(),
            log: Rc::clone(&log),
        };
        Self {
            pair,
            reference: recorder(Role::Reference, pair.reference),
            candidate: recorder(Role::Candidate, pair.candidate),
        }
    }

    /// The pair to check in place of the given one.
    pub fn pair(&self) -> Pair<'_> {
        Pair {
            reference: Subject {
                program: &self.reference,
                ..self.pair.reference
            },
            candidate: Subject {
                program: &self.candidate,
                ..self.pair.candidate
            },
            options: self.pair.options.clone(),
        }
    }

    /// In the order of their asking.
    pub fn questions(self) -> Vec<(Role, Question)> {
        self.reference.log.take()
    }
}

impl Recorder<'_> {
    fn ask(&self, question: Question) -> &dyn Program {
        if self.asked.borrow_mut().insert(question.clone()) {
            self.log.borrow_mut().push((self.role, question));
        }
        self.program
    }
}

impl Program for Recorder<'_> {
    fn find_function(&self, symbol: &str) -> Option<FunctionId> {
        (self.ask(Question::FindFunction(symbol.to_owned()))).find_function(symbol)
    }

    fn pairs(&self, id: FunctionId) -> Vec<Arc<str>> {
        self.ask(Question::Pairs(id.0)).pairs(id)
    }

    fn find_paired(&self, pair: &str) -> Option<FunctionId> {
        (self.ask(Question::FindPaired(pair.to_owned()))).find_paired(pair)
    }

    fn variables(&self, plain: &str) -> Vec<keq_ir::Home> {
        (self.ask(Question::Variables(plain.to_owned()))).variables(plain)
    }

    fn find_global(&self, name: &str) -> Option<GlobalId> {
        (self.ask(Question::FindGlobal(name.to_owned()))).find_global(name)
    }

    fn function(&self, id: FunctionId) -> Result<Definition, Unsupported> {
        self.ask(Question::Function(id.0)).function(id)
    }

    fn global(&self, id: GlobalId) -> Result<Rc<Global>, Unsupported> {
        self.ask(Question::Global(id.0)).global(id)
    }
}
