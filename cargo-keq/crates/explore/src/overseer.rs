//! Letting the checker replace a call by what it has proven about the callee.

use std::rc::Rc;
use std::sync::Arc;

use keq_ir::{External, Function, FunctionId, Register, Stop};
use keq_terms::Term;

use crate::explorer::{Explorer, Step};
use crate::flow::Code;
use crate::shared::Treatment;
use crate::{Argument, Call, End, Memory, Object, ObjectId, Path, ProgramId, State, Value, World};

/// Sees every exploration of a [`World`].
pub trait Overseer {
    /// What happens in place of a call to a function with a body. `None` enters it.
    fn stand_in(&self, world: &World, call: &CallSite) -> Option<StandIn>;

    /// Sees the paths of one exploration before its caller does, and may change them.
    fn review(&self, world: &World, program: ProgramId, paths: &mut Vec<Path>);

    /// With a shared memory: what becomes of a call, which an entry makes if it `is_first`.
    fn treat(&self, _program: ProgramId, _callee: FunctionId, _is_first: bool) -> Treatment {
        Treatment::Enter
    }

    /// With a shared memory: what the function is called together with one of the other program's,
    /// if pointers to the two are to be the same.
    fn common_name(&self, _program: ProgramId, _function: FunctionId) -> Option<Arc<str>> {
        None
    }
}

/// A call that is about to be made.
pub struct CallSite<'c> {
    /// The caller's program.
    pub program: ProgramId,
    /// The callee.
    pub id: FunctionId,
    /// Its code.
    pub function: &'c Function,
    /// One for each of its parameters.
    pub arguments: &'c [Value],
    /// The caller.
    pub state: &'c State,
    /// The caller is the entry.
    pub is_first: bool,
    /// Names the instruction and the calls that led to it, whatever the iteration of their loops.
    pub place: [usize; 3],
}

/// The effect of a call that is not entered.
#[derive(Default)]
pub struct StandIn {
    /// One bit: the call is entered after all.
    pub is_entered: Option<Term>,
    /// A name and numbers that join the path's calls to external functions.
    pub event: Option<(Arc<str>, Vec<Term>)>,
    /// One bit: it goes on after a fault, before any of its `endings`.
    pub recovers: Option<Term>,
    /// One bit: it says nothing of this call, so the path ends as unsupported. With the callee's name.
    pub uncovered: Option<(Term, Rc<str>)>,
    /// Otherwise the path ends in the first of these whose condition holds.
    pub endings: Vec<(Term, End)>,
    /// When it ends the process instead of returning, and with which status.
    pub exit: Option<(Term, Term)>,
    /// The objects that it changes, as they are afterwards.
    pub objects: Vec<(ObjectId, Object)>,
    /// What it returns.
    pub results: Vec<Value>,
}

impl CallSite<'_> {
    /// The memory before the call.
    pub fn memory(&self) -> &Memory {
        &self.state.memory
    }

    /// Whether the callee is among the callers.
    pub fn is_recursive(&self) -> bool {
        self.state.frames().any(|frame| frame.code.id == self.id)
    }
}

impl Explorer<'_, '_> {
    pub(crate) fn find_stand_in(
        &self,
        state: &State,
        code: &Code,
        arguments: &[Value],
    ) -> Option<StandIn> {
        let call = CallSite {
            program: state.program,
            id: code.id,
            function: &code.function,
            arguments,
            state,
            is_first: state.callers.is_empty(),
            place: [state.frame.site, state.frame.block.0, state.frame.index],
        };
        self.world.overseer?.stand_in(self.world, &call)
    }

    pub(crate) fn apply_stand_in(
        &mut self,
        state: &mut State,
        stand_in: StandIn,
        registers: &[Register],
    ) -> Step {
        let (world, terms) = (self.world, self.world.terms);
        if let Some((name, numbers)) = stand_in.event {
            let mut event = Call {
                label: state.calls.next_label(world, &name).into(),
                name,
                arguments: numbers.into_iter().map(Argument::Number).collect(),
                span: state.span(),
                ..Call::default()
            };
            self.hand_over(state, &mut event, Vec::new())?;
            state.calls.push(event);
        }
        if let Some(faults) = stand_in.recovers {
            state.recover(terms, faults);
        }
        if let Some((when, name)) = stand_in.uncovered {
            let what = || format!("a call to `{name}` that its lemma does not cover").into();
            let earlier = self.paths.len();
            let step = self.require_or_end(state, terms.not(when), || {
                End::Stopped(Stop::Unsupported(what()))
            });
            (self.paths[earlier..].iter_mut()).for_each(|it| it.uncovered = Some(name.clone()));
            step?;
        }
        for (when, end) in stand_in.endings {
            self.require_or_end(state, terms.not(when), || end)?;
        }
        if let Some((when, status)) = stand_in.exit {
            let exit = External::exit("exit");
            state.exit(world, "exit", status);
            self.require_or_end(state, terms.not(when), || End::Stopped(exit.stop()))?;
            state.calls.exit = None;
        }
        for (id, object) in stand_in.objects {
            state.memory.insert(world, id, object);
        }
        let returned = stand_in
            .results
            .iter()
            .map(|result| terms.width(result.bits));
        if !registers.is_empty() && !returned.eq(registers.iter().map(|&to| state.width(to))) {
            return self.refuse(state, "a call with a result that it does not declare");
        }
        for (&register, result) in registers.iter().zip(stand_in.results) {
            state.set(register, result);
        }
        Ok(())
    }
}
