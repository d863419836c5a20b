//! What all explorations of one pair share.

use std::cell::{Cell, RefCell, RefMut};
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use keq_budget::Budget;
use keq_ir::{Definition, Effect, External, FunctionId, Lending, Program, Provider, Unsupported};
use keq_solver::{Answer, Effort, Session, Solver};
use keq_terms::{FunctionSymbol, Term, Terms};
use rustc_hash::FxHashMap;

use crate::address::Addresses;
use crate::flow::Code;
use crate::interner::Interner;
use crate::nan::Nans;
use crate::objects::Objects;
use crate::overseer::Overseer;
use crate::reach::Exposed;
use crate::value::Targets;
use crate::visits::Log;

/// A query that has more facts about addresses than this is tried without them first.
const MOST_ADDRESS_FACTS: usize = 8;

/// An index into the programs of a [`World`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProgramId(pub usize);

/// A program, and the name under which its mutable globals are inputs.
#[derive(Clone, Copy)]
pub struct Tenant<'a> {
    /// Its code.
    pub program: &'a dyn Program,
    /// Programs with the same realm start with equal globals of equal names.
    pub realm: &'a str,
}

/// The terms, the solver, the programs and the identities of objects.
pub struct World<'a> {
    /// The one store that both sides' terms live in, so that equal computations meet.
    pub terms: &'a Terms,
    /// What the solvers on that store share.
    pub session: &'a Session,
    /// May replace calls, and sees all paths.
    pub overseer: Option<&'a dyn Overseer>,
    /// Shares of the budget are this many times larger, as far as it allows.
    pub stretch: u32,
    /// The programs' own obligations are the subject. Then a claim is not assumed after it, so
    /// its path overlaps others, and a path that goes wrong is yielded even if no input takes it.
    pub audits: bool,
    /// The calls that only print to one of these streams are not compared.
    pub ignored: &'a [Effect],
    /// Where volatile accesses count.
    pub devices: crate::Devices,
    /// Set if a pointer that is a number leads into one memory that both programs start from.
    pub sharing: Option<crate::shared::Sharing>,
    pub(crate) exposed: RefCell<Exposed>,
    pub(crate) callbacks: RefCell<crate::callback::Callbacks>,
    pub(crate) tenants: Vec<Tenant<'a>>,
    pub(crate) objects: RefCell<Objects>,
    /// How often an operator was given a value that may not be initialised.
    pub(crate) partial_computations: Cell<u64>,
    pub(crate) choices: RefCell<Interner<Targets>>,
    pub(crate) addresses: RefCell<Addresses>,
    pub(crate) nans: RefCell<Nans>,
    pub(crate) quantified: RefCell<crate::quantified::Quantified>,
    /// The name and the provider of each pure function that was called.
    pub(crate) pure_functions: RefCell<FxHashMap<FunctionSymbol, (Arc<str>, Provider)>>,
    /// The programs that have read or copied uninitialised bits of an input.
    padding_readers: RefCell<BTreeSet<ProgramId>>,
    /// Call stacks, each as its caller's number and a position there.
    pub(crate) contexts: RefCell<Interner<(usize, Vec<usize>)>>,
    pub(crate) reliances: RefCell<Reliances>,
    pub(crate) visits: RefCell<Log>,
    callees: RefCell<FxHashMap<(ProgramId, FunctionId), Result<Callee, Unsupported>>>,
    solver: RefCell<Solver<'a>>,
    budget: Cell<Budget>,
    last_number: Cell<usize>,
}

/// What paths have done whose meaning rests on an assumption.
#[derive(Clone, Default)]
pub struct Reliances {
    /// The pure functions of which only the name is known.
    pub uninterpreted: BTreeSet<Arc<str>>,
    /// Why calls of those may not be of one function on both sides, as sentences.
    pub unshared: BTreeSet<String>,
    /// The programs in which an optimiser may have replaced such a call.
    pub optimised: BTreeSet<ProgramId>,
    /// An optimiser might replace one, if a caller passed a constant.
    pub depends_on_constants: bool,
    /// The external functions that were called.
    pub external: BTreeSet<Arc<str>>,
    /// A callback was called.
    pub calls_back: bool,
    /// Heap memory was allocated.
    pub allocates: bool,
    /// An operator gave a float, which may be a NaN.
    pub computes_floats: bool,
    /// One was taken for an unknown function that both programs share.
    pub shares_floats: bool,
}

impl Reliances {
    /// With what another proof takes for granted.
    pub fn extend(&mut self, other: &Self) {
        self.uninterpreted.extend(other.uninterpreted.clone());
        self.external.extend(other.external.clone());
        self.calls_back |= other.calls_back;
        self.allocates |= other.allocates;
        self.computes_floats |= other.computes_floats;
        self.shares_floats |= other.shares_floats;
    }
}

/// A function that is ready to be called.
#[derive(Clone)]
pub(crate) enum Callee {
    Body(Rc<Code>),
    External(Rc<External>),
}

impl<'a> World<'a> {
    /// A world in which work ends when `budget` is spent.
    pub fn new(session: &'a Session, tenants: Vec<Tenant<'a>>, budget: Budget) -> Self {
        Self {
            terms: session,
            session,
            overseer: None,
            stretch: 1,
            audits: false,
            ignored: &[],
            devices: crate::Devices::Nowhere,
            sharing: None,
            exposed: RefCell::default(),
            callbacks: RefCell::default(),
            tenants,
            objects: RefCell::default(),
            partial_computations: Cell::new(0),
            choices: RefCell::default(),
            addresses: RefCell::default(),
            nans: RefCell::default(),
            quantified: RefCell::default(),
            pure_functions: RefCell::default(),
            padding_readers: RefCell::default(),
            contexts: RefCell::default(),
            reliances: RefCell::default(),
            visits: RefCell::default(),
            callees: RefCell::default(),
            solver: RefCell::new(Solver::new(session)),
            budget: Cell::new(budget),
            last_number: Cell::new(0),
        }
    }

    /// A positive number that has not been given out before, for naming new variables.
    pub fn fresh_number(&self) -> usize {
        self.last_number.set(self.last_number.get() + 1);
        self.last_number.get()
    }

    /// What the work in hand may still spend.
    pub fn budget(&self) -> Budget {
        self.budget.get()
    }

    /// Does `work` on `budget`, whatever is left of the world's own.
    pub fn with_budget<T>(&self, budget: Budget, work: impl FnOnce() -> T) -> T {
        let own = self.budget.replace(budget);
        let result = work();
        self.budget.set(own);
        result
    }

    /// Does `work` until `budget` or the world's own is spent.
    pub fn within<T>(&self, budget: Budget, work: impl FnOnce() -> T) -> T {
        self.with_budget(budget.min(self.budget()), work)
    }

    /// Whether the budget is spent.
    pub fn is_spent(&self) -> bool {
        self.budget().is_spent()
    }

    /// One of `parts` equal parts of what is left of the budget.
    pub fn share(&self, parts: u32) -> Budget {
        let budget = self.budget();
        budget.at_most(budget.left() / parts * self.stretch)
    }

    /// The solver, for callers that have added [`World::with_address_facts`] themselves.
    pub fn solver(&self) -> RefMut<'_, Solver<'a>> {
        self.solver.borrow_mut()
    }

    /// Whether the assertions can hold together, wherever the objects lie in memory.
    pub fn solve(&self, assertions: &[Term], effort: Effort) -> Answer {
        if assertions.iter().any(|&assertion| self.is_false(assertion)) {
            return Answer::Unsatisfiable;
        }
        self.with_instances(assertions, effort, |all| self.solve_ground(all, effort))
    }

    /// The same, with no instance of any quantifier.
    pub(crate) fn solve_ground(&self, assertions: &[Term], effort: Effort) -> Answer {
        let placed = self.with_address_facts(assertions);
        // A union's number mentions the addresses of its other members, and seldom depends on them.
        if placed.len() > assertions.len() + MOST_ADDRESS_FACTS
            && matches!(effort, Effort::Within(_))
            && let answer @ Answer::Unsatisfiable = self.solver().solve(assertions, Effort::Brief)
        {
            return answer;
        }
        self.solver().solve(&placed, effort)
    }

    /// [`World::solve`] with all the work that is left.
    pub fn decide(&self, assertions: &[Term]) -> Answer {
        self.solve(assertions, Effort::Within(self.budget()))
    }

    /// What the paths so far have taken for granted.
    pub fn reliances(&self) -> Reliances {
        self.reliances.borrow().clone()
    }

    /// The functions that any path has entered so far, program by program, in that order.
    pub fn explored_functions(&self) -> Vec<Rc<Code>> {
        let callees = self.callees.borrow();
        let bodies = callees
            .iter()
            .filter_map(|(&(program, _), callee)| match callee {
                Ok(Callee::Body(code)) => Some(((program, code.number), code.clone())),
                _ => None,
            });
        let sorted: std::collections::BTreeMap<_, _> = bodies.collect();
        sorted.into_values().collect()
    }

    /// Takes for granted what a proof in another world did.
    pub fn rely_on(&self, other: &Reliances) {
        self.reliances.borrow_mut().extend(other);
    }

    pub(crate) fn note_padding_read(&self, program: ProgramId) {
        self.padding_readers.borrow_mut().insert(program);
    }

    /// Whether any path of the program has read or copied uninitialised bits of an input.
    pub fn may_have_read_padding(&self, program: ProgramId) -> bool {
        self.padding_readers.borrow().contains(&program)
    }

    /// The program with this number.
    pub fn program(&self, program: ProgramId) -> &'a dyn Program {
        self.tenants[program.0].program
    }

    /// The function with all that any program's declaration promises, since there is only one.
    fn as_declared(&self, own: ProgramId, mut external: Rc<External>) -> Rc<External> {
        let others = self
            .tenants
            .iter()
            .enumerate()
            .filter(|&(at, _)| at != own.0);
        for (_, Tenant { program, .. }) in others {
            let definition =
                (program.find_function(&external.symbol)).map(|id| program.function(id));
            let Some(Ok(Definition::External(theirs))) = definition else {
                continue;
            };
            let parameters = &mut Rc::make_mut(&mut external).parameters;
            for (index, &lending) in theirs.parameters.iter().enumerate() {
                match parameters.get_mut(index) {
                    None => parameters.push(lending),
                    Some(own @ Lending::Writable) => *own = lending,
                    Some(_) => {}
                }
            }
        }
        external
    }

    pub(crate) fn callee(&self, program: ProgramId, id: FunctionId) -> Result<Callee, Unsupported> {
        let number = self.callees.borrow().len();
        let prepare = || match self.program(program).function(id)? {
            Definition::External(external) => {
                Ok(Callee::External(self.as_declared(program, external)))
            }
            Definition::Body(function) => match function.validate() {
                Ok(()) => Ok(Callee::Body(Rc::new(Code::new(
                    id,
                    number,
                    match self.sharing {
                        Some(_) => keq_ir::promote_slots(&function.on_shared_memory()),
                        None => keq_ir::promote_slots(&function),
                    },
                )))),
                Err(error) => Err(Unsupported(
                    format!("`{}`, which keq lowered wrongly ({error})", function.name).into(),
                )),
            },
        };
        self.callees
            .borrow_mut()
            .entry((program, id))
            .or_insert_with(prepare)
            .clone()
    }
}
