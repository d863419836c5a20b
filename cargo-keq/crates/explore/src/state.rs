//! One point of one path: the call stack, the memory and the condition.

use std::rc::Rc;
use std::sync::Arc;

use keq_ir::{Action, BlockId, Operand, Register, Span, Symbol};
use keq_terms::Term;

use crate::condition::Condition;
use crate::flow::Code;
use crate::loops::Visit;
use crate::shared::Shared;
use crate::{Calls, Memory, ObjectId, ProgramId, Value, World};

/// The depth of a [`Variable`] that is a part of the shared memory.
const SHARED: usize = usize::MAX;

/// A program, stopped before an instruction.
#[derive(Clone)]
pub struct State {
    pub(crate) program: ProgramId,
    pub(crate) frame: Frame,
    /// Outermost first. Each stands at its call.
    pub(crate) callers: Vec<Rc<Frame>>,
    /// Its objects.
    pub memory: Memory,
    /// Its calls to external functions so far.
    pub calls: Calls,
    pub(crate) condition: Condition,
    pub(crate) is_merged: bool,
    /// The solver could not say whether any input gets here.
    pub(crate) is_doubtful: bool,
    /// Where the user's function chose its result.
    pub(crate) exit_span: Option<Span>,
}

/// One call.
#[derive(Clone)]
pub(crate) struct Frame {
    pub code: Rc<Code>,
    /// Names this call among all that a path makes.
    pub context: usize,
    /// Names the chain of call instructions that led here, whatever the iteration of their loops.
    pub site: usize,
    pub registers: Vec<Option<Value>>,
    pub slots: Rc<[ObjectId]>,
    pub allocations: Vec<ObjectId>,
    pub block: BlockId,
    pub index: usize,
    /// One for each loop that the block is in.
    pub visits: Vec<Visit>,
    pub decisions_at_entry: Term,
    /// How many of the recursive calls that led here depended on the inputs.
    pub symbolic_depth: u32,
}

/// A moment in a run. Every path passes its moments in increasing order, so when the least pending
/// one is taken up, all paths that will ever reach it are there to be merged.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location(Vec<usize>);

/// A register that a [`State`] may still read.
#[derive(Clone, Debug)]
pub struct Variable {
    depth: usize,
    register: Register,
    /// Its name in the source.
    pub name: Option<Arc<str>>,
    /// What it holds.
    pub value: Value,
}

impl Frame {
    pub fn push_position(&self, position: &mut Vec<usize>) {
        let flow = &self.code.blocks[self.block.0];
        position.push(self.code.number);
        for (header, visit) in flow.loops.iter().zip(&self.visits) {
            position.extend([self.code.blocks[header.0].rank, visit.iteration as usize]);
        }
        position.extend([flow.rank, self.index]);
    }

    pub fn register(&self, world: &World, register: Register) -> Value {
        let width = self.code.function.registers[register.0].width;
        self.registers[register.0].unwrap_or_else(|| world.uninitialised(width))
    }

    /// The registers that matter from here on. A caller's results are yet to be written.
    pub fn live_registers(&self, is_calling: bool) -> Vec<Register> {
        let (function, liveness) = (&self.code.function, self.code.liveness());
        let mut live = liveness.before(function, self.block, self.index + usize::from(is_calling));
        if is_calling {
            live.retain(|register| !self.action().results().contains(register));
        }
        live
    }

    pub fn action(&self) -> &Action {
        &self.code.function.blocks[self.block.0].instructions[self.index].action
    }

    pub fn span(&self) -> Option<&Span> {
        let block = &self.code.function.blocks[self.block.0];
        let own = block
            .instructions
            .get(self.index)
            .map_or(&block.span, |instruction| &instruction.span);
        own.as_ref()
            .or_else(|| self.code.span_from(self.block, self.index))
            .or(self.code.function.span.as_ref())
    }
}

impl State {
    /// Outermost first.
    pub(crate) fn frames(&self) -> impl DoubleEndedIterator<Item = &Frame> {
        self.callers.iter().map(Rc::as_ref).chain([&self.frame])
    }

    /// The condition under which it is reached.
    pub fn condition(&self) -> Term {
        self.condition.whole()
    }

    /// Forgets how it was reached, and assumes only this.
    pub fn assume_only(&mut self, world: &World, assumed: Term) {
        let has_recovered = self.condition.has_recovered();
        self.condition =
            Condition::new(world.terms, assumed).with_recovered(world.terms, has_recovered);
        self.is_doubtful = false;
        let decisions = self.condition.decisions();
        for frame in self
            .callers
            .iter_mut()
            .map(Rc::make_mut)
            .chain([&mut self.frame])
        {
            frame
                .visits
                .iter_mut()
                .for_each(|visit| visit.forget_history(decisions));
        }
    }

    /// Where and when it is.
    pub fn location(&self) -> Location {
        let mut position = Vec::new();
        self.frames()
            .for_each(|frame| frame.push_position(&mut position));
        Location(position)
    }

    /// Its place in the user's code.
    pub fn span(&self) -> Option<Span> {
        let mut frames = self.frames().rev();
        frames
            .find(|frame| !frame.code.function.is_library)
            .unwrap_or(&self.frame)
            .span()
            .cloned()
    }

    /// The registers of all its calls that may still be read. States at one location list the same.
    pub fn variables(&self, world: &World) -> Vec<Variable> {
        let mut variables = Vec::new();
        for (depth, frame) in self.frames().enumerate() {
            for register in frame.live_registers(depth < self.callers.len()) {
                let name = frame.code.function.registers[register.0].name.clone();
                variables.push(Variable {
                    depth,
                    register,
                    name,
                    value: frame.register(world, register),
                });
            }
        }
        let mut shared = self.memory.shared.clone();
        let parts = shared.iter_mut().flat_map(Shared::parts_mut).map(|it| *it);
        for (index, part) in self.calls.trace.into_iter().chain(parts).enumerate() {
            variables.push(Variable {
                depth: SHARED,
                register: Register(index),
                name: None,
                value: Value::number(part),
            });
        }
        variables
    }

    /// Gives one of its [`State::variables`] another value.
    pub fn assign(&mut self, variable: &Variable, value: Value) {
        if variable.depth == SHARED {
            let parts = self.memory.shared.iter_mut().flat_map(Shared::parts_mut);
            let mut all = self.calls.trace.iter_mut().chain(parts);
            *all.nth(variable.register.0)
                .expect("it is one of this state's") = value.bits;
            return;
        }
        let frame = self
            .callers
            .get_mut(variable.depth)
            .map_or(&mut self.frame, Rc::make_mut);
        frame.registers[variable.register.0] = Some(value);
    }

    pub(crate) fn value(&self, world: &World, operand: Operand) -> Value {
        let value = match operand {
            Operand::Register(register) => self.frame.register(world, register),
            Operand::Constant { bits, width } => Value::number(world.terms.constant(bits, width)),
            Operand::Uninitialised(width) => world.uninitialised(width),
            Operand::Slot(slot, offset) => {
                Value::pointer(self.frame.slots[slot.0], world.word(offset))
            }
            Operand::Global(id, offset) => Value::pointer(
                world.symbol(self.program, Symbol::Global(id)),
                world.word(offset),
            ),
            Operand::Function(id) => Value::pointer(
                world.symbol(self.program, Symbol::Function(id)),
                world.word(0),
            ),
        };
        self.memory.resolved(world, value)
    }

    pub(crate) fn set(&mut self, register: Register, value: Value) {
        self.frame.registers[register.0] = Some(value);
    }

    pub(crate) fn width(&self, register: Register) -> u32 {
        self.frame.code.function.registers[register.0].width
    }

    /// A number for this execution of the current instruction.
    pub(crate) fn moment(&self, world: &World) -> usize {
        let mut position = Vec::new();
        self.frame.push_position(&mut position);
        world
            .contexts
            .borrow_mut()
            .intern((self.frame.context, position))
    }

    /// Whether the user's code returns from here with no further branch or call, or has returned.
    /// The entry around it may still call the library to store the result.
    pub(crate) fn is_in_epilogue(&self) -> bool {
        let is_library = |frame: &Frame| frame.code.function.is_library;
        let outer = match self.frames().position(|frame| !is_library(frame)) {
            None if self.exit_span.is_some() => return true,
            first_own => first_own.unwrap_or(0),
        };
        (self.frame.code).is_epilogue_from(self.frame.block, self.frame.index)
            && (self.callers.iter().skip(outer))
                .all(|caller| caller.code.is_epilogue_from(caller.block, caller.index + 1))
    }

    /// Where no branch chose the result, the last computation before the return did.
    pub(crate) fn note_return(&mut self) {
        let function = &self.frame.code.function;
        if self.exit_span.is_none() && !function.is_library {
            let block = &function.blocks[self.frame.block.0];
            let computed = (block.instructions.iter().rev())
                .filter(|instruction| !instruction.action.results().is_empty())
                .find_map(|instruction| instruction.span.as_ref());
            self.exit_span = computed.or(block.span.as_ref()).cloned();
        }
    }

    /// Remembers the statement that chooses the result, if the user's function is at one.
    pub(crate) fn note_exit(&mut self) {
        let frame = &self.frame;
        if !frame.code.function.is_library && frame.code.blocks[frame.block.0].is_epilogue {
            self.exit_span = frame.code.span_from(frame.block, 0).cloned();
        }
    }
}
