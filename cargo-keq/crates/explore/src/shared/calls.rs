//! Calls that are not entered: each is one unknown function of its arguments and the shared memory.
//!
//! It may not return. So each path has a trace, which stands for all such calls so far, and by which
//! two paths that stop are compared.

use std::rc::Rc;
use std::sync::Arc;

use keq_ir::{
    Action, Departure, Effect, External, Floats, Function, Hazard, Operand, POINTER_BITS, Register,
    Stop, Stream,
};
use keq_terms::{Reading, Term};

use super::applications::Operator;
use super::{LEADER, STATE_BITS};
use crate::explorer::{Explorer, Step};
use crate::{End, Provenance, State, Value, World};

/// Comes between a function's name and how it is called.
const CONVENTION: char = '\0';

/// Two functions that agree on the shared memory, whatever their arguments are.
pub struct Cut {
    /// No other two have it.
    pub name: Arc<str>,
    /// The widths of the values that both give.
    pub results: Vec<u32>,
    /// Whether any caller of one can call the other just so.
    pub is_interchangeable: bool,
}

/// What becomes of a call of a function with a body.
pub enum Treatment {
    /// It is entered.
    Enter,
    /// It is not.
    Cut(Rc<Cut>),
    /// The path ends, for want of a proof of the pair with this name.
    Refuse(Arc<str>),
}

/// The references among a function's parameters that it checks before all else: the index and the
/// alignment of each. Of a cut, the callers check them.
pub fn promises(function: &Function) -> Vec<(usize, u64)> {
    let check = |action: &Action| match *action {
        Action::RequireAccessible {
            address: Operand::Register(register),
            length: Operand::Constant { .. },
            align,
        } => Some((
            function.parameters.iter().position(|&it| it == register)?,
            align,
        )),
        _ => None,
    };
    let first = function.blocks[0].instructions.iter();
    first.map_while(|it| check(&it.action)).collect()
}

impl World<'_> {
    /// Whether the trace evidently ends in a call.
    pub fn is_event(&self, trace: Term) -> bool {
        self.application_of(trace).is_some()
    }

    /// The standard stream that a call prints to, if that is evident.
    fn shared_stream(&self, to: Stream, arguments: &[Value]) -> Option<Effect> {
        let given = match to {
            Stream::Fixed(stream) => return Some(stream),
            Stream::Argument(index) => arguments.get(index)?.bits,
        };
        let variables = self.shared_variables();
        let is_given = |stream: &Effect| {
            let ids = variables
                .get(&stream.to_string())
                .into_iter()
                .flatten()
                .flatten();
            let is_imported = |&&id: &&_| {
                (self.definition_of(id))
                    .is_some_and(|it| it.visibility == keq_ir::Visibility::Imported)
            };
            let source = match self.application_of(given) {
                Some(load) if load.operator == Operator::Load => Some(load.operands[1]),
                _ => self
                    .first_reads()
                    .iter()
                    .find(|it| it.1 == given)
                    .map(|it| it.0),
            };
            source.is_some()
                && ids
                    .filter(is_imported)
                    .any(|&id| self.symbol_address(id) == source)
        };
        [Effect::Stdout, Effect::Stderr].into_iter().find(is_given)
    }
}

impl Explorer<'_, '_> {
    /// One term for the call, which is the state after it.
    fn event(&mut self, state: &mut State, name: Arc<str>, arguments: &[Value]) -> Step<Term> {
        let (world, terms) = (self.world, self.world.terms);
        self.disturb()?;
        let mut numbers = Vec::new();
        for (index, &argument) in (0..).zip(arguments) {
            let number = self.exposed(state, argument)?;
            let bits = world.filled(state.program, state.shared(), number, world.word(index));
            if world.mentions_addresses(&[bits]) {
                return self.refuse(state, "passing on a number that is made from an address");
            }
            numbers.push(terms.zero_extend(bits, terms.width(bits).max(POINTER_BITS)));
        }
        let before = [state.shared().contents, state.shared().epoch, state.trace()];
        Ok(state.apply(
            world,
            Operator::Call(name),
            &[&before, &numbers[..]].concat(),
            STATE_BITS,
        ))
    }

    fn return_from(&mut self, state: &mut State, event: Term, results: &[(Register, u32)]) {
        let world = self.world;
        for (index, &(register, width)) in results.iter().enumerate() {
            let result = state.apply(world, Operator::Result(index), &[event], width);
            state.set(
                register,
                Value::number(world.terms.zero_extend(result, state.width(register))),
            );
        }
    }

    /// The call may change anything, and may not return.
    fn call_unknown(
        &mut self,
        state: &mut State,
        name: Arc<str>,
        arguments: &[Value],
        results: &[(Register, u32)],
    ) -> Step {
        let world = self.world;
        let event = self.event(state, name.clone(), arguments)?;
        let epoch = state.apply(world, Operator::Epoch, &[event], super::EPOCH_BITS);
        let shared = state.shared_mut();
        (shared.contents, shared.epoch) = (event, epoch);
        state.calls.trace = Some(event);
        let stops = state.apply(world, Operator::Stops, &[event], 1);
        self.require_or_end(state, world.terms.not(stops), || {
            End::Stopped(Stop::abort(
                Hazard::Abort,
                format!(
                    "does not return from `{}`",
                    name.split(CONVENTION).next().unwrap_or(&name)
                ),
            ))
        })?;
        self.return_from(state, event, results);
        Ok(())
    }

    /// Says whether that was all that there is to do.
    pub(crate) fn cut(
        &mut self,
        state: &mut State,
        id: keq_ir::FunctionId,
        function: &Function,
        arguments: &[Value],
        registers: &[Register],
    ) -> Step<bool> {
        let world = self.world;
        let (Some(overseer), Some(_)) = (world.overseer, &world.sharing) else {
            return Ok(false);
        };
        let is_apart = |it: &Value| {
            let mut targets = world.targets(it.provenance).into_iter();
            targets.any(|it| {
                it.1.is_some_and(|id| state.leads_to_an_input(world, id, &mut Vec::new()))
            })
        };
        if function.is_library || arguments.iter().any(is_apart) {
            return Ok(false);
        }
        let is_first = state.frames().all(|it| it.code.function.is_library);
        let cut = match overseer.treat(state.program, id, is_first) {
            Treatment::Enter => return Ok(false),
            Treatment::Refuse(name) => {
                let (earlier, step) = (
                    self.paths.len(),
                    self.refuse(state, "a call that is not proven"),
                );
                (self.paths[earlier..].iter_mut())
                    .for_each(|it| it.uncovered = Some((*name).into()));
                return step;
            }
            Treatment::Cut(cut) => cut,
        };
        let fits = |(&register, &width): (&Register, &u32)| state.width(register) >= width;
        if !registers.is_empty()
            && (registers.len() != cut.results.len()
                || !registers.iter().zip(&cut.results).all(fits))
        {
            return Ok(false);
        }
        for (index, align) in promises(function) {
            if state.program != LEADER && arguments[index].provenance == Provenance::None {
                self.require_reference(state, arguments[index].bits, align)?;
            }
        }
        let results = Vec::from_iter(registers.iter().copied().zip(cut.results.iter().copied()));
        self.call_unknown(state, cut.name.clone(), arguments, &results)?;
        Ok(true)
    }

    fn call_outside(
        &mut self,
        state: &mut State,
        name: &str,
        arguments: &[Value],
        registers: &[Register],
        floats: Option<Floats>,
    ) -> Step {
        let results = Vec::from_iter(registers.iter().map(|&it| (it, state.width(it))));
        self.call_unknown(
            state,
            with_convention(self.world, name, arguments, floats),
            arguments,
            &results,
        )
    }

    /// A call through a pointer that is a number.
    pub(crate) fn call_shared(
        &mut self,
        state: &mut State,
        pointer: Value,
        arguments: &[Value],
        registers: &[Register],
        floats: Option<Floats>,
    ) -> Step {
        let (world, pointer) = (self.world, self.exposed(state, pointer)?);
        self.require(
            state,
            world.terms.not(world.is_zero(pointer.bits)),
            keq_ir::Fault::Null,
        )?;
        world.reliances.borrow_mut().calls_back = true;
        let arguments = [arguments, &[pointer]].concat();
        self.call_outside(state, keq_ir::Callback::NAME, &arguments, registers, floats)
    }

    pub(crate) fn call_external_shared(
        &mut self,
        state: &mut State,
        external: &External,
        arguments: &[Value],
        registers: &[Register],
        floats: Option<Floats>,
    ) -> Step {
        let (world, terms) = (self.world, self.world.terms);
        let stream = (external.prints).and_then(|to| world.shared_stream(to, arguments));
        let name = with_convention(world, &external.symbol, arguments, floats);
        match (external.departure, stream) {
            (Some(Departure::Exit(function)), _) => {
                let Some(&status) = arguments
                    .first()
                    .filter(|it| terms.width(it.bits) >= u8::BITS)
                else {
                    return self.refuse(state, format!("a call to `{function}` without a status"));
                };
                let mut byte =
                    terms.extract(self.require_initialised(state, status)?.bits, 0, u8::BITS);
                if world.ignored.contains(&Effect::ExitStatus) {
                    byte = terms.constant(0, u8::BITS);
                }
                let (name, rest) = match external.prints {
                    Some(_) => (name, &arguments[1..]),
                    None => (function.into(), &[][..]),
                };
                state.calls.trace =
                    Some(self.event(state, name, &[&[Value::number(byte)], rest].concat())?);
                state.exit(world, function, byte);
                self.end(state, End::Stopped(external.stop()))
            }
            (Some(Departure::Unknown), _) => {
                state.calls.farewell = Some(self.event(state, name, arguments)?);
                self.end(state, End::Stopped(external.stop()))
            }
            (None, Some(stream)) if world.ignored.contains(&stream) => {
                let may_be_read = |it: &&Value| {
                    it.provenance == Provenance::None && terms.width(it.bits) == POINTER_BITS
                };
                let is_named = matches!(external.prints, Some(Stream::Argument(_)));
                if state.program != LEADER
                    && arguments.iter().filter(may_be_read).count() > usize::from(is_named)
                {
                    return self.refuse(
                        state,
                        "printing what may be a raw pointer's memory to a stream that is ignored",
                    );
                }
                for &register in registers {
                    let name = format!("#printed {}", world.fresh_number());
                    let result = terms.variable(&name, state.width(register), Reading::Unsigned);
                    state.set(register, Value::number(result));
                }
                Ok(())
            }
            // It is not compared on a run that stops, so it stays out of the trace.
            (None, Some(Effect::Stderr)) => {
                let event = self.event(state, name, arguments)?;
                state.shared_mut().contents = event;
                let results = Vec::from_iter(registers.iter().map(|&it| (it, state.width(it))));
                self.return_from(state, event, &results);
                Ok(())
            }
            (None, _) => {
                world
                    .reliances
                    .borrow_mut()
                    .external
                    .insert(external.symbol.clone());
                self.call_outside(state, &external.symbol, arguments, registers, floats)
            }
        }
    }

    /// A device sees it, and may answer a read with anything.
    pub(super) fn volatile_shared(
        &mut self,
        state: &mut State,
        to: Register,
        address: Value,
        value: Value,
        is_write: bool,
    ) -> Step {
        let name = format!(
            "a volatile access of {} bits",
            self.world.terms.width(value.bits)
        );
        if value.uninitialised.is_some() {
            return self.refuse(state, "a volatile access that is not to one number");
        }
        let arguments = [address, value];
        let event = self.event(state, name.into(), &arguments[..1 + usize::from(is_write)])?;
        state.calls.trace = Some(event);
        match is_write {
            true => state.set(to, value),
            false => self.return_from(state, event, &[(to, state.width(to))]),
        }
        Ok(())
    }

    /// Keeps the values that the outermost call returns.
    pub(crate) fn keep_results(&mut self, state: &mut State, values: &[Value]) -> Step {
        for (index, &value) in (0..).zip(values) {
            let (world, value) = (self.world, self.exposed(state, value)?);
            let bits = world.filled(state.program, state.shared(), value, world.word(index));
            state.shared_mut().results.push(bits);
        }
        Ok(())
    }
}

/// How the values travel is a part of which function it is.
fn with_convention(
    world: &World,
    name: &str,
    arguments: &[Value],
    floats: Option<Floats>,
) -> Arc<str> {
    // Languages differ on whether a `bool` is one bit or a byte.
    let widths = Vec::from_iter(arguments.iter().map(|it| world.terms.width(it.bits).max(8)));
    format!("{name}{CONVENTION}{widths:?} {floats:?}").into()
}

impl State {
    fn trace(&self) -> Term {
        self.calls.trace.expect("a state of such a world has one")
    }

    /// Whether the object is one that the checker made, or holds a pointer to such a one.
    fn leads_to_an_input(
        &self,
        world: &World,
        id: crate::ObjectId,
        seen: &mut Vec<crate::ObjectId>,
    ) -> bool {
        if seen.contains(&id) || !self.memory.has(id) {
            return false;
        }
        seen.push(id);
        let object = self.memory.get(world, id).ok().flatten();
        let pointees = object.map_or(Vec::new(), |it| it.contents.pointees(world));
        world.is_given(id)
            || pointees
                .into_iter()
                .any(|it| self.leads_to_an_input(world, it, seen))
    }
}
