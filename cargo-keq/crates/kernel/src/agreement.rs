//! Two functions that agree on a shared memory, and so need not be entered.
//!
//! # Why it is sound
//!
//! An agreement is proven for all arguments and all states of that memory. Each cut is named after the
//! candidate's function, so two calls meet only if the reference's is shown to agree with that very one.
//!
//! Its proof may take it for granted of the calls that the functions make. Those calls are matched one to
//! one, so a run that differs would have a shallower one that does. A pair's proof takes nothing for granted.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use keq_claim::shared::{Judge, Variables};
use keq_claim::{Both, Checked, Context, Pair, Role};
use keq_explore::shared::{Cut, Treatment, promises};
use keq_explore::{CallSite, Overseer, Path, ProgramId, Reliances, StandIn, State, Value, World};
use keq_ir::{Definition, Floats, Function, FunctionId, Program};
use keq_terms::Reading;

use crate::Simulation;

/// A function of the reference's, and the candidate's side of the pair with this name.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Callees {
    /// The pair's name.
    pub name: Arc<str>,
    /// The reference's function.
    pub reference: FunctionId,
}

/// That two functions agree.
#[derive(Clone)]
pub struct Agreement {
    callees: Callees,
    cut: Rc<Cut>,
    /// The agreements that it takes for granted.
    hypotheses: BTreeSet<Callees>,
    variables: Variables,
    reliances: Reliances,
}

/// What the search wants done with a call.
pub enum Counsel {
    /// It is entered.
    Enter,
    /// The path ends, for want of a proof of the pair with this name.
    Refuse(Arc<str>),
    /// It is cut by this, if that is about the callee.
    Cut(Rc<Agreement>),
}

/// The untrusted search.
pub trait Counsellor {
    /// For a call that an entry makes if it `is_first`, or else for a function whose address is taken.
    fn counsel(&self, role: Role, callee: FunctionId, is_first: Option<bool>) -> Counsel;
}

/// Oversees the explorations of one context.
pub(crate) struct Cutter<'c> {
    candidate: &'c dyn Program,
    counsellor: &'c dyn Counsellor,
    used: RefCell<Vec<Rc<Agreement>>>,
}

impl Callees {
    /// Both functions, if they pass their values alike. A narrower one is extended by zeros.
    pub fn functions(&self, pair: &Pair) -> Option<Both<(FunctionId, Rc<Function>)>> {
        let ids = Both::new(
            self.reference,
            pair.candidate.program.find_paired(&self.name)?,
        );
        let programs = Both::new(pair.reference.program, pair.candidate.program);
        let body = |role: Role| match programs[role].function(ids[role]) {
            Ok(Definition::Body(function)) => Ok((ids[role], function)),
            _ => Err(()),
        };
        let both = Both::try_from_fn(body).ok()?;
        let shape = |(_, it): &(_, Rc<Function>)| {
            let is_float = |index| it.floats.map(|all: Floats| all.has_argument(index));
            Vec::from_iter((0..it.parameters.len()).map(is_float))
        };
        both.as_ref().map(shape).is_same().then_some(both)
    }

    pub(crate) fn starts(&self, context: &Context, pair: &Pair) -> Option<Both<State>> {
        let (world, terms, functions) =
            (&context.world, context.world.terms, self.functions(pair)?);
        let width = |role: Role, index: usize| {
            let function = &functions[role].1;
            function.registers[function.parameters[index].0].width
        };
        let argument = |index| {
            let common = width(Role::Reference, index).min(width(Role::Candidate, index));
            terms.variable(&format!("argument {index}"), common, Reading::Unsigned)
        };
        let all = Vec::from_iter((0..functions.reference.1.parameters.len()).map(argument));
        let promised = promises(&functions.candidate.1).into_iter();
        let assumed = terms.all(promised.map(|(index, align)| {
            terms.and(
                terms.not(world.is_zero(all[index])),
                world.is_aligned(all[index], align),
            )
        }));
        let start = |role: Role| {
            let values = all
                .iter()
                .enumerate()
                .map(|(index, &it)| Value::number(terms.zero_extend(it, width(role, index))));
            let state = State::at_call(
                world,
                (role.program(), functions[role].0),
                &Vec::from_iter(values),
                assumed,
            );
            state.map(|it| context.afresh(it)).ok_or(())
        };
        Both::try_from_fn(start).ok()
    }
}

impl Agreement {
    /// One that takes itself for granted.
    pub fn hypothesis(pair: &Pair, callees: &Callees) -> Option<Self> {
        let functions = callees.functions(pair)?.map(|it| it.1);
        let widths = (functions.as_ref()).map(|it| it.result_widths().unwrap_or_default());
        let passing = functions.as_ref().map(|it| {
            let parameters = it.parameters.iter().map(|one| it.registers[one.0].width);
            (Vec::from_iter(parameters), it.floats, promises(it))
        });
        let is_interchangeable = widths.is_same() && passing.is_same();
        let results = std::iter::zip(widths.reference, widths.candidate).map(|(a, b)| a.min(b));
        Some(Self {
            callees: callees.clone(),
            cut: Rc::new(Cut {
                name: callees.name.clone(),
                results: results.collect(),
                is_interchangeable,
            }),
            hypotheses: BTreeSet::from([callees.clone()]),
            variables: Variables::default(),
            reliances: Reliances::default(),
        })
    }

    /// What it takes for granted.
    pub fn hypotheses(&self) -> &BTreeSet<Callees> {
        &self.hypotheses
    }

    /// The same, resting on what `other` rests on in place of `other` itself.
    pub fn discharged_by(&self, other: &Self) -> Self {
        let mut own = self.clone();
        if own.hypotheses.remove(&other.callees) && own.variables.extend(&other.variables).is_ok() {
            own.hypotheses.extend(other.hypotheses.iter().cloned());
            own.reliances.extend(&other.reliances);
            return own;
        }
        self.clone()
    }
}

impl<'c> Cutter<'c> {
    pub fn new(pair: &Pair<'c>, counsellor: &'c dyn Counsellor) -> Self {
        Self {
            candidate: pair.candidate.program,
            counsellor,
            used: RefCell::default(),
        }
    }

    fn ask(&self, program: ProgramId, id: FunctionId, is_first: Option<bool>) -> Treatment {
        let role = Role::of(program);
        let agreement = match self.counsellor.counsel(role, id, is_first) {
            Counsel::Enter => return Treatment::Enter,
            Counsel::Refuse(what) => return Treatment::Refuse(what),
            Counsel::Cut(agreement) => agreement,
        };
        let Callees { name, reference } = &agreement.callees;
        if Both::new(Some(*reference), self.candidate.find_paired(name))[role] != Some(id) {
            return Treatment::Enter;
        }
        let mut used = self.used.borrow_mut();
        if !used.iter().any(|it| Rc::ptr_eq(it, &agreement)) {
            used.push(agreement.clone());
        }
        Treatment::Cut(agreement.cut.clone())
    }

    /// What the proofs in the context rest on: the hypotheses, and the variables.
    pub fn grounds(&self, context: &Context) -> Checked<(BTreeSet<Callees>, Variables)> {
        let (mut variables, mut hypotheses) = (context.shared_variables()?, BTreeSet::new());
        for agreement in self.used.borrow().iter() {
            variables.extend(&agreement.variables)?;
            hypotheses.extend(agreement.hypotheses.iter().cloned());
            context.world.rely_on(&agreement.reliances);
        }
        variables.check_beside(&context.world.reliances())?;
        Ok((hypotheses, variables))
    }

    /// Has `search` complete a simulation of the functions. `None` if it has not.
    pub fn agree(
        &self,
        (context, pair): (&Context, &Pair),
        callees: &Callees,
        search: impl FnOnce(&mut Simulation) -> Checked,
    ) -> Option<Checked<Agreement>> {
        let (starts, own) = (
            callees.starts(context, pair)?,
            Agreement::hypothesis(pair, callees)?,
        );
        let prove = || {
            let mut simulation = Simulation::start(Judge::new(context, None), starts)?;
            search(&mut simulation)?;
            let (mut hypotheses, variables) = self.grounds(context)?;
            hypotheses.remove(callees);
            let reliances = context.world.reliances();
            let is_proven = simulation.is_complete() && simulation.judge().has_end.get();
            Ok(is_proven.then_some(Agreement {
                hypotheses,
                variables,
                reliances,
                ..own
            }))
        };
        prove().transpose()
    }
}

impl Overseer for Cutter<'_> {
    fn stand_in(&self, _: &World, _: &CallSite) -> Option<StandIn> {
        None
    }

    fn review(&self, _: &World, _: ProgramId, _: &mut Vec<Path>) {}

    fn treat(&self, program: ProgramId, callee: FunctionId, is_first: bool) -> Treatment {
        self.ask(program, callee, Some(is_first))
    }

    fn common_name(&self, program: ProgramId, function: FunctionId) -> Option<Arc<str>> {
        match self.ask(program, function, None) {
            Treatment::Cut(cut) if cut.is_interchangeable => Some(cut.name.clone()),
            _ => None,
        }
    }
}
