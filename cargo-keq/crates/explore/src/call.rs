//! Entering and leaving functions.

use std::rc::Rc;

use keq_ir::{
    BlockId, Floats, Function, FunctionId, Operand, POINTER_BYTES, Register, Unsupported,
};
use keq_solver::Effort;
use keq_terms::Term;

use crate::branch::Feasibility;
use crate::condition::Condition;
use crate::explorer::{Explorer, Halt, Step};
use crate::flow::Code;
use crate::loops::Visit;
use crate::shared::Shared;
use crate::state::Frame;
use crate::world::Callee;
use crate::{
    Calls, Contents, End, Memory, Object, ObjectId, Origin, ProgramId, State, Value, World,
};

/// Stands for the caller of an entry in a context or site.
const NO_CALLER: usize = usize::MAX;

/// What a call may go to.
#[derive(Clone, Copy)]
enum Target {
    Function(FunctionId),
    /// One of this kind.
    Callback(usize),
}

impl State {
    /// The start of a call to an entry, on the inputs for which `assumed` holds.
    pub fn at_entry(
        world: &World,
        program: ProgramId,
        entry: &str,
        arguments: &[ObjectId],
        result: ObjectId,
        mut memory: Memory,
        assumed: Term,
    ) -> Result<Self, Unsupported> {
        let missing =
            || Unsupported(format!("the generated function `{entry}`, which is missing").into());
        let id = world
            .program(program)
            .find_function(entry)
            .ok_or_else(missing)?;
        let code = match world.callee(program, id)? {
            Callee::Body(code) if code.function.parameters.len() == 2 => code,
            _ => return Err(missing()),
        };
        let start_of = |object| Value::pointer(object, world.word(0));
        let mut table = Contents::uninitialised();
        for (index, &argument) in (0..).zip(arguments) {
            table.write_at(world, index * POINTER_BYTES, start_of(argument));
        }
        let table_id = world.given(
            &format!("the arguments of program {}", program.0),
            POINTER_BYTES,
            true,
        );
        memory.insert(
            world,
            table_id,
            Object::new(
                world,
                world.word(arguments.len() as u64 * POINTER_BYTES),
                table,
            ),
        );
        let parameters = [start_of(table_id), start_of(result)];
        Ok(Self::at_start(
            world,
            program,
            code,
            &parameters,
            memory,
            assumed,
        ))
    }

    /// The start of a call of any function, with no memory but the shared one. `None` if it has no body.
    pub fn at_call(
        world: &World,
        (program, id): (ProgramId, FunctionId),
        arguments: &[Value],
        assumed: Term,
    ) -> Option<Self> {
        let Callee::Body(code) = world.callee(program, id).ok()? else {
            return None;
        };
        Some(Self::at_start(
            world,
            program,
            code,
            arguments,
            Memory::default(),
            assumed,
        ))
    }

    fn at_start(
        world: &World,
        program: ProgramId,
        code: Rc<Code>,
        arguments: &[Value],
        mut memory: Memory,
        assumed: Term,
    ) -> Self {
        let position = (NO_CALLER, vec![program.0, code.id.0]);
        let context = world.contexts.borrow_mut().intern(position);
        let condition = Condition::new(world.terms, assumed);
        let decisions = condition.decisions();
        let frame = Frame::new(world, &mut memory, code, [context; 2], arguments, decisions);
        let mut calls = Calls::default();
        if world.sharing.is_some() {
            memory.shared.get_or_insert_with(|| Shared::at_start(world));
            calls.trace = Some(world.first_state("#no calls"));
        }
        Self {
            program,
            frame,
            callers: Vec::new(),
            memory,
            calls,
            condition,
            is_merged: false,
            is_doubtful: false,
            exit_span: None,
        }
    }
}

impl Frame {
    fn new(
        world: &World,
        memory: &mut Memory,
        code: Rc<Code>,
        [context, site]: [usize; 2],
        arguments: &[Value],
        decisions: Term,
    ) -> Self {
        let function = &code.function;
        let mut registers = vec![None; function.registers.len()];
        for (parameter, &argument) in function.parameters.iter().zip(arguments) {
            registers[parameter.0] = Some(argument);
        }
        let slots = function.slots.iter().enumerate().map(|(index, slot)| {
            let id = world.object(
                Origin::Slot { context, index },
                slot.align,
                slot.name.clone(),
            );
            if slot.asked_align != slot.align {
                world.note_asked_alignment(id, slot.asked_align);
            }
            memory.insert(
                world,
                id,
                Object::new(world, world.word(slot.size), Contents::uninitialised()),
            );
            id
        });
        Self {
            context,
            site,
            registers,
            slots: slots.collect(),
            allocations: Vec::new(),
            block: BlockId(0),
            index: 0,
            visits: vec![Visit::new(decisions); code.blocks[0].loops.len()],
            decisions_at_entry: decisions,
            symbolic_depth: 0,
            code,
        }
    }
}

impl Explorer<'_, '_> {
    pub fn call(
        &mut self,
        state: &mut State,
        results: &[Register],
        callee: Operand,
        arguments: &[Operand],
        floats: Option<Floats>,
    ) -> Step {
        let world = self.world;
        let pointer = self.pointer(state, callee)?;
        if world.sharing.is_some()
            && (world.targets(pointer.provenance).iter()).any(|it| it.1.is_none())
        {
            let arguments = Vec::from_iter(arguments.iter().map(|&it| state.value(world, it)));
            return self.call_shared(state, pointer, &arguments, results, floats);
        }
        let callbacks = world.callbacks_at(state.program, pointer);
        let is_own = (world.terms).not(world.terms.any(callbacks.iter().map(|it| it.0)));
        let callbacks = callbacks.into_iter();
        let mut functions = Vec::from_iter(callbacks.map(|it| (it.0, Target::Callback(it.1))));
        for (guard, object) in self.objects_behind(state, pointer, is_own)? {
            let is_function = matches!(world.origin(object), Origin::Function(program, _) if program == state.program);
            let is_start = world
                .terms
                .and(world.terms.truth(is_function), world.is_zero(pointer.bits));
            self.refuse_when(
                state,
                world.terms.and(guard, world.terms.not(is_start)),
                "a call through a pointer to data",
            )?;
            if let Origin::Function(_, id) = world.origin(object) {
                functions.push((guard, Target::Function(id)));
            }
        }
        let arguments: Vec<_> = arguments
            .iter()
            .map(|&argument| state.value(world, argument))
            .collect();
        let is_forking = functions.len() > 1;
        self.fork(state, functions, |explorer, state, target| {
            let (mut is_forking, decisions) = (is_forking, state.condition.decisions());
            match target {
                Target::Callback(kind) => {
                    explorer.call_back(state, (kind, pointer.bits), &arguments, results, floats)?;
                }
                Target::Function(id) => match world.callee(state.program, id) {
                    Err(Unsupported(what)) => return explorer.refuse(state, what),
                    Ok(Callee::Body(code)) => {
                        explorer.require_declared(state, &code.function, &arguments, floats)?;
                        let is_cut =
                            explorer.cut(state, id, &code.function, &arguments, results)?;
                        match explorer.find_stand_in(state, &code, &arguments) {
                            _ if is_cut => {}
                            Some(stand_in) => {
                                if let Some(when) = stand_in.is_entered {
                                    explorer.enter_on(state, when, &code, &arguments)?;
                                }
                                explorer.apply_stand_in(state, stand_in, results)?;
                                is_forking |= state.condition.decisions() != decisions;
                            }
                            None => return explorer.enter(state, code, &arguments),
                        }
                    }
                    Ok(Callee::External(external)) if world.sharing.is_some() => {
                        explorer
                            .call_external_shared(state, &external, &arguments, results, floats)?;
                    }
                    Ok(Callee::External(external)) => {
                        explorer.call_external(state, &external, &arguments, results, floats)?;
                    }
                },
            }
            world.note_unseen_call(&state.memory, &arguments);
            if is_forking {
                state.frame.index += 1;
                explorer.park(state.clone())?;
                return Err(Halt::Done);
            }
            Ok(())
        })
    }

    /// Enters the call where `condition` holds, and leaves the other inputs to the state.
    fn enter_on(
        &mut self,
        state: &mut State,
        condition: Term,
        code: &Rc<Code>,
        arguments: &[Value],
    ) -> Step {
        let terms = self.world.terms;
        let [may_enter, may_stay] = [condition, terms.not(condition)]
            .map(|it| self.feasibility(state, it, Effort::Brief) != Feasibility::Impossible);
        if may_enter {
            let mut child = state.clone();
            if may_stay {
                child.condition = child.condition.decide(terms, condition);
                state.condition = state.condition.decide(terms, terms.not(condition));
            }
            match self.enter(&mut child, code.clone(), arguments) {
                Ok(()) => self.park(child)?,
                Err(Halt::Done) => {}
                Err(exhausted) => return Err(exhausted),
            }
        }
        if may_stay { Ok(()) } else { Err(Halt::Done) }
    }

    fn require_declared(
        &mut self,
        state: &State,
        callee: &Function,
        arguments: &[Value],
        floats: Option<Floats>,
    ) -> Step {
        let terms = self.world.terms;
        let declared = (callee.parameters.iter()).map(|one| callee.registers[one.0].width);
        let what = if !declared.eq(arguments.iter().map(|argument| terms.width(argument.bits))) {
            "with arguments that it does not declare"
        } else if Floats::conflict(floats, callee.floats) {
            "that passes a value in another way than it is declared"
        } else {
            return Ok(());
        };
        self.refuse(state, format!("a call to `{}` {what}", callee.name))
    }

    fn enter(&mut self, state: &mut State, code: Rc<Code>, arguments: &[Value]) -> Step {
        let world = self.world;
        let decisions = state.condition.decisions();
        let mut symbolic_depth = 0;
        if let Some(outer) = state.frames().rev().find(|frame| frame.code.id == code.id) {
            symbolic_depth =
                outer.symbolic_depth + u32::from(outer.decisions_at_entry != decisions);
            if symbolic_depth > self.limits.symbolic_iterations
                || state.callers.len() > self.limits.iterations as usize
            {
                return self.end(state, End::CutOff(None));
            }
        }
        let moment = state.moment(world);
        let mut contexts = world.contexts.borrow_mut();
        let caller = &state.frame;
        let context = contexts.intern((moment, vec![code.id.0]));
        let site = contexts.intern((
            caller.site,
            vec![NO_CALLER, caller.block.0, caller.index, code.id.0],
        ));
        drop(contexts);
        let frame = Frame::new(
            world,
            &mut state.memory,
            code,
            [context, site],
            arguments,
            decisions,
        );
        let caller = std::mem::replace(
            &mut state.frame,
            Frame {
                symbolic_depth,
                ..frame
            },
        );
        state.callers.push(Rc::new(caller));
        for &slot in state.frame.slots.clone().iter() {
            self.begin_object(state, slot);
        }
        Ok(())
    }

    pub fn leave(&mut self, state: &mut State, values: &[Operand]) -> Step {
        let world = self.world;
        let values: Vec<_> = values
            .iter()
            .map(|&value| state.value(world, value))
            .collect();
        if state.callers.is_empty() && world.sharing.is_some() {
            self.keep_results(state, &values)?;
        }
        for object in [&state.frame.slots[..], &state.frame.allocations].concat() {
            self.end_object(state, object);
        }
        let Some(caller) = state.callers.pop() else {
            return self.end(state, End::Returned(state.memory.clone()));
        };
        let callee = std::mem::replace(&mut state.frame, Rc::unwrap_or_clone(caller)).code;
        if state.frames().any(|frame| !frame.code.function.is_library)
            && !callee.function.is_library
        {
            state.exit_span = None;
        }
        let results = state.frame.action().results().to_vec();
        let returned = values.iter().map(|value| world.terms.width(value.bits));
        // A library's function that is declared without its result may be the user's namesake.
        let is_discarded = results.is_empty() && !callee.function.is_library;
        if !is_discarded && !returned.eq(results.iter().map(|&result| state.width(result))) {
            return self.refuse(
                state,
                format!(
                    "a call to `{}` with a result that it does not declare",
                    callee.function.name
                ),
            );
        }
        results
            .into_iter()
            .zip(values)
            .for_each(|(result, value)| state.set(result, value));
        state.frame.index += 1;
        Ok(())
    }
}
