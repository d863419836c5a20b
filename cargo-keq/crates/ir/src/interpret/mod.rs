//! The concrete interpreter: the plainest statement of what the IR means.
//!
//! It confirms counterexamples that a native run cannot show, evaluates constants, and is what the
//! symbolic explorer and the passes are tested against. So it is written to be read, and takes no
//! short cuts. Slots and allocations get their alignment and no more, which shows up code that
//! counts on more.

mod calls;
mod memory;
mod trail;
mod value;

use std::rc::Rc;

use keq_budget::{Cost, charge};
use rustc_hash::FxHashMap;

pub(crate) use self::memory::SPACING;
use self::memory::{Kind, Memory};
use self::trail::Follower;
pub use self::trail::{CloseCall, Trail, follow};
use self::value::Value;
use crate::{
    Action, BlockId, Definition, Ending, Execution, Fault, Function, FunctionId, Image, Integers,
    Op, Operand, POINTER_BITS, POINTER_BYTES, Program, Region, Register, Slot, Span, Step, Stop,
    Stubs, Symbol, Terminator, Unsupported, real_value,
};

/// Endless recursion counts as not finishing once its frames hold this many registers and objects.
const STACK_CAPACITY: usize = 1 << 21;
/// So many bytes of a copy, a fill or a string count as one more step.
const BYTES_PER_STEP: u64 = 64;

/// Runs the image's steps, for at most `max_steps` instructions in all.
///
/// An [`Action::Uninterpreted`] without a [`real_value`] stops the run as unsupported.
pub fn interpret(program: &dyn Program, image: &Image, max_steps: u64) -> Execution {
    Machine::new(program, image, max_steps).execute(image)
}

enum Halt {
    Stopped(Stop),
    Unfinished,
}

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Self {
        Self::Stopped(stop)
    }
}

impl From<Unsupported> for Stop {
    fn from(Unsupported(what): Unsupported) -> Self {
        Self::Unsupported(what)
    }
}

/// A call in progress.
struct Frame {
    function: Rc<Function>,
    block: BlockId,
    /// The instruction being run; past the last one, the terminator.
    index: usize,
    /// Where its part of [`Machine::registers`] starts.
    first_register: usize,
    /// Where its part of [`Machine::stack_objects`] starts: its slots, then its allocations.
    first_object: usize,
}

impl Frame {
    /// The place of the step being taken.
    fn span(&self) -> Option<&Span> {
        let block = &self.function.blocks[self.block.0];
        let instruction = block.instructions.get(self.index);
        instruction.map_or(&block.span, |it| &it.span).as_ref()
    }
}

struct Machine<'a> {
    program: &'a dyn Program,
    integers: &'a Integers,
    memory: Memory<'a>,
    /// The functions that have passed validation.
    definitions: FxHashMap<FunctionId, Definition>,
    frames: Vec<Frame>,
    registers: Vec<Value>,
    stack_objects: Vec<Value>,
    /// The start of each of the image's objects.
    objects: Vec<Value>,
    stubs: Stubs<'a, Value>,
    exit: Option<(&'static str, u8)>,
    recovers: bool,
    recovery: Option<(Fault, Option<Span>)>,
    steps_left: u64,
    follower: Option<Follower>,
}

fn word(value: u64) -> Value {
    Value::number(value.into(), POINTER_BITS)
}

impl<'a> Machine<'a> {
    fn new(program: &'a dyn Program, image: &'a Image, max_steps: u64) -> Self {
        Self {
            program,
            integers: &image.integers,
            memory: Memory::new(program),
            definitions: FxHashMap::default(),
            frames: Vec::new(),
            registers: Vec::new(),
            stack_objects: Vec::new(),
            objects: Vec::new(),
            stubs: Stubs::new(&image.replies),
            exit: None,
            recovers: image.recovers,
            recovery: None,
            steps_left: max_steps,
            follower: None,
        }
    }

    fn execute(&mut self, image: &Image) -> Execution {
        let allowed = self.steps_left;
        let run = self.run(image);
        charge(Cost::RUN, 1);
        charge(Cost::STEP, (allowed - self.steps_left) as usize);
        charge(
            Cost::BYTE,
            image.objects.iter().map(|it| it.bytes.values.len()).sum(),
        );
        let (ending, objects) = match run {
            Ok(starts) => (Ending::Returned, self.memory.dump(&starts)),
            Err(Halt::Stopped(stop)) => (Ending::Stopped(stop, self.span()), Vec::new()),
            Err(Halt::Unfinished) => (Ending::Unfinished, Vec::new()),
        };
        let is_freed = |&index: &usize| {
            self.objects
                .get(index)
                .is_some_and(|&it| self.memory.is_freed(it))
        };
        Execution {
            freed: image.heap.iter().copied().filter(is_freed).collect(),
            ending,
            objects,
            calls: std::mem::take(&mut self.stubs.calls),
            exit: self.exit,
            recovery: self.recovery.take(),
        }
    }

    /// Gives a pointer to each of the image's objects.
    fn run(&mut self, image: &Image) -> Result<Vec<Value>, Halt> {
        let starts = self.memory.load_image(image)?;
        self.objects.clone_from(&starts);
        for step in &image.steps {
            self.start(step, &starts)?;
            while let Some(frame) = self.frames.last() {
                self.run_frame(&Rc::clone(&frame.function))?;
            }
        }
        Ok(starts)
    }

    fn start(&mut self, step: &Step, starts: &[Value]) -> Result<(), Stop> {
        let size = step.arguments.len() as u64 * POINTER_BYTES;
        let array = self.memory.allocate(Kind::Variable, size, 0)?;
        for (index, &object) in (0..).zip(&step.arguments) {
            let element = self.memory.offset(array, index * POINTER_BYTES, false)?;
            self.memory.store(element, starts[object], 1)?;
        }
        let entry = self.program.find_function(&step.entry);
        match entry.map(|id| self.definition(id)).transpose()? {
            Some(Definition::Body(body)) => self.enter(body, &[array, starts[step.result]]),
            _ => Err(Stop::Unsupported(
                format!("the missing entry `{}`", step.entry).into(),
            )),
        }
    }

    /// Runs the innermost frame until it calls or returns.
    fn run_frame(&mut self, function: &Function) -> Result<(), Halt> {
        if self.frames.len() + self.registers.len() + self.stack_objects.len() > STACK_CAPACITY {
            return Err(Halt::Unfinished);
        }
        let depth = self.frames.len();
        while self.frames.len() == depth {
            self.steps_left = self.steps_left.checked_sub(1).ok_or(Halt::Unfinished)?;
            if self.follower.is_some() {
                self.follow_step();
            }
            let frame = self.frame();
            let block = &function.blocks[frame.block.0];
            if let Some(instruction) = block.instructions.get(frame.index) {
                let action = &instruction.action;
                self.perform(action).map_err(|stop| match stop {
                    Stop::Undefined(Fault::Uninitialised) => {
                        function.refusal_of_uninitialised(action).unwrap_or(stop)
                    }
                    _ => stop,
                })?;
                if self.frames.len() == depth {
                    self.frames[depth - 1].index += 1;
                }
            } else {
                self.terminate(&block.terminator)?;
            }
        }
        Ok(())
    }

    fn frame(&self) -> &Frame {
        &self.frames[self.frames.len() - 1]
    }

    /// The place of the innermost frame in the user's code.
    fn span(&self) -> Option<Span> {
        let frame = (self.frames.iter()).rfind(|frame| !frame.function.is_library)?;
        frame.span().or(frame.function.span.as_ref()).cloned()
    }

    fn register(&mut self, register: Register) -> &mut Value {
        let index = self.frame().first_register + register.0;
        &mut self.registers[index]
    }

    #[inline]
    fn value(&mut self, operand: Operand) -> Result<Value, Stop> {
        let (start, offset) = match operand {
            Operand::Register(register) => return Ok(*self.register(register)),
            Operand::Constant { bits, width } => return Ok(Value::number(bits, width)),
            Operand::Uninitialised(width) => return Ok(Value::uninitialised(width)),
            Operand::Slot(slot, at) => (self.stack_objects[self.frame().first_object + slot.0], at),
            Operand::Global(global, at) => (self.memory.symbol(Symbol::Global(global))?, at),
            Operand::Function(function) => (self.memory.symbol(Symbol::Function(function))?, 0),
        };
        self.memory.offset(start, offset, false)
    }

    fn values(&mut self, operands: &[Operand]) -> Result<Vec<Value>, Stop> {
        operands.iter().map(|&one| self.value(one)).collect()
    }

    /// Counts the work on so many bytes against the budget.
    fn charge(&mut self, bytes: u64) {
        self.steps_left = self.steps_left.saturating_sub(bytes / BYTES_PER_STEP);
    }

    fn perform(&mut self, action: &Action) -> Result<(), Stop> {
        let (to, value) = match *action {
            Action::Copy { to, from }
            | Action::Volatile {
                to, value: from, ..
            } => (to, self.value(from)?),
            Action::Freeze { to, from } => (to, self.value(from)?.frozen()),
            Action::Compute {
                to,
                op,
                ref operands,
            } => (to, self.compute(to, op, operands)?),
            Action::Uninterpreted {
                to,
                ref name,
                ref operands,
                provider,
            } => {
                let used = |value: Value| Ok((value.used()?, value.width));
                let operands = self.values(operands)?.into_iter().map(used);
                let operands: Vec<_> = operands.collect::<Result<_, Stop>>()?;
                let bits = real_value(name, provider, &operands).ok_or_else(|| {
                    let what = format!("the value of `{name}`, which is known only by its name");
                    Stop::Unsupported(what.into())
                })?;
                (to, Value::number(bits, self.register(to).width))
            }
            Action::Offset {
                to,
                pointer,
                bytes,
                in_bounds,
            } => {
                let (pointer, bytes) = (self.value(pointer)?, self.value(bytes)?.word()?);
                (to, self.memory.offset(pointer, bytes, in_bounds)?)
            }
            Action::FromAddress { to, address } => {
                let address = self.value(address)?;
                (to, self.memory.pointer_at(address)?)
            }
            Action::Load { to, address, align } => {
                let (address, width) = (self.value(address)?, self.register(to).width);
                (
                    to,
                    self.access(align, |memory, align| memory.load(address, width, align))?,
                )
            }
            Action::Store {
                address,
                value,
                align,
            } => {
                let (address, value) = (self.value(address)?, self.value(value)?);
                return self.access(align, |memory, align| memory.store(address, value, align));
            }
            Action::CopyBytes {
                destination,
                source,
                length,
                overlap,
            } => {
                let (destination, source) = (self.value(destination)?, self.value(source)?);
                let length = self.value(length)?.word()?;
                self.charge(length);
                return self.memory.copy(destination, source, length, overlap);
            }
            Action::FillBytes {
                destination,
                byte,
                length,
            } => {
                let (destination, byte) = (self.value(destination)?, self.value(byte)?);
                let length = self.value(length)?.word()?;
                self.charge(length);
                return self.memory.fill(destination, byte, length);
            }
            Action::StringLength { to, string } => {
                let string = self.value(string)?;
                let length = self.memory.string_length(string)?;
                self.charge(length);
                (to, word(length))
            }
            Action::BeginLifetime(slot) | Action::EndLifetime(slot) => {
                let start = self.value(Operand::Slot(slot, 0))?;
                let live = matches!(action, Action::BeginLifetime(_));
                self.memory.set_live(start, live);
                return Ok(());
            }
            Action::Redeclare(slot) => {
                let index = self.frame().first_object + slot.0;
                let Slot { size, align, .. } = self.frame().function.slots[slot.0];
                self.memory.release(self.stack_objects[index]);
                self.stack_objects[index] = self.memory.allocate(Kind::Variable, size, align)?;
                return Ok(());
            }
            Action::ReleaseStack { first } => {
                let first = self.value(first)?;
                return self.release_stack(first);
            }
            Action::Allocate {
                to,
                size,
                align,
                region,
            } => {
                let size = self.value(size)?.word()?;
                match region {
                    Region::Heap | Region::Argument => {
                        (to, self.memory.allocate(Kind::Heap, size, align)?)
                    }
                    Region::Stack => (to, self.allocate_on_stack(size, align)?),
                }
            }
            Action::Free { pointer } => {
                let pointer = self.value(pointer)?;
                self.memory.heap_layout(pointer)?;
                self.memory.release(pointer);
                return Ok(());
            }
            Action::AllocationSize { to, pointer } => {
                let pointer = self.value(pointer)?;
                (to, word(self.memory.heap_layout(pointer)?.0))
            }
            Action::AllocationAlignment { to, pointer } => {
                let pointer = self.value(pointer)?;
                (to, word(self.memory.heap_layout(pointer)?.1))
            }
            Action::Require {
                condition,
                ref otherwise,
                ..
            } => {
                return match self.value(condition)?.used()? {
                    0 => self.recover(otherwise.clone()),
                    _ => Ok(()),
                };
            }
            Action::Claim {
                condition,
                ref claim,
            } => {
                let holds = self.value(condition)?.used()? != 0;
                return holds.then_some(()).ok_or_else(|| claim.otherwise.clone());
            }
            Action::RequireInitialised(value) => return self.value(value)?.used().map(drop),
            Action::RequireAccessible {
                address,
                length,
                align,
            } => {
                let (address, length) = (self.value(address)?, self.value(length)?.word()?);
                return self.memory.require_accessible(address, length, align);
            }
            Action::Call {
                ref results,
                callee,
                ref arguments,
                floats,
            } => return self.call(results, callee, arguments, floats),
        };
        *self.register(to) = value;
        Ok(())
    }

    /// Gives the stop back, unless the run goes on after it.
    fn recover(&mut self, stop: Stop) -> Result<(), Stop> {
        match stop {
            Stop::Undefined(fault)
                if self.recovers && self.frame().function.recovers_from(fault) =>
            {
                if self.recovery.is_none() {
                    self.recovery = Some((fault, self.span()));
                }
                Ok(())
            }
            _ => Err(stop),
        }
    }

    /// Makes a load or a store that needs `align`.
    fn access<T>(
        &mut self,
        align: u64,
        make: impl Fn(&mut Memory<'a>, u64) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        match make(&mut self.memory, align) {
            Err(stop @ Stop::Undefined(Fault::Misaligned))
                if align <= Fault::LARGEST_RECOVERABLE_ALIGNMENT =>
            {
                self.recover(stop)?;
                make(&mut self.memory, 1)
            }
            made => made,
        }
    }

    fn compute(&mut self, to: Register, op: Op, operands: &[Operand]) -> Result<Value, Stop> {
        let mut values = [word(0); 3];
        for (value, &operand) in values.iter_mut().zip(operands) {
            *value = self.value(operand)?;
        }
        let values = &values[..operands.len()];
        let result = value::compute(op, values, self.register(to).width, self.integers)?;
        Ok(match self.follower {
            Some(_) => self.follow_result(op, values, result),
            None => result,
        })
    }

    fn allocate_on_stack(&mut self, size: u64, align: u64) -> Result<Value, Stop> {
        let start = self.memory.allocate(Kind::Variable, size, align)?;
        self.stack_objects.push(start);
        Ok(start)
    }

    fn release_stack(&mut self, first: Value) -> Result<(), Stop> {
        let start = self.frame().first_object + self.frame().function.slots.len();
        let mut allocations = self.stack_objects[start..].iter();
        let Some(index) = allocations.position(|one| one.provenance == first.provenance) else {
            return Err(Stop::Unsupported("an unknown place on the stack".into()));
        };
        for object in self.stack_objects.drain(start + index..) {
            self.memory.release(object);
        }
        Ok(())
    }

    fn terminate(&mut self, terminator: &Terminator) -> Result<(), Stop> {
        let next = match terminator {
            Terminator::Jump(target) => *target,
            Terminator::Switch {
                value,
                cases,
                otherwise,
            } => {
                let value = self.value(*value)?.used()?;
                let case = cases.iter().find(|&&(case, _)| case == value);
                case.map_or(*otherwise, |&(_, target)| target)
            }
            Terminator::Return(operands) => {
                let values = self.values(operands)?;
                return self.leave(&values);
            }
            Terminator::Stop(stop) => return Err(stop.clone()),
        };
        if let Some(frame) = self.frames.last_mut() {
            (frame.block, frame.index) = (next, 0);
        }
        Ok(())
    }
}
