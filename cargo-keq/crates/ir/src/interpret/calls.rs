//! Calls and returns.

use std::rc::Rc;

use super::{Frame, Machine, Memory, Value};
use crate::{
    BlockId, Callback, Definition, Departure, External, Floats, Function, FunctionId, Host,
    Operand, POINTER_BITS, Register, Stop, mask,
};

impl Machine<'_> {
    pub(super) fn definition(&mut self, id: FunctionId) -> Result<Definition, Stop> {
        if let Some(known) = self.definitions.get(&id) {
            return Ok(known.clone());
        }
        let definition = self.program.function(id)?;
        if let Definition::Body(body) = &definition {
            let checked = body.validate();
            checked.map_err(|error| Stop::Unsupported(error.to_string().into()))?;
        }
        self.definitions.insert(id, definition.clone());
        Ok(definition)
    }

    pub(super) fn call(
        &mut self,
        results: &[Register],
        callee: Operand,
        arguments: &[Operand],
        floats: Option<Floats>,
    ) -> Result<(), Stop> {
        let (callee, arguments) = (self.value(callee)?, self.values(arguments)?);
        if callee.provenance.is_none() && Callback::is_at(callee.bits) {
            // The explorer has refused uninitialised bits, but for padding and the length of null.
            let arguments =
                Vec::from_iter([callee].into_iter().chain(arguments).map(Value::frozen));
            return self.call_external(&External::named(Callback::NAME), &arguments, results);
        }
        match self.definition(self.memory.function_at(callee)?)? {
            Definition::Body(body) if Floats::conflict(floats, body.floats) => {
                Err(mismatch(&body.name))
            }
            Definition::Body(body) => self.enter(body, &arguments),
            Definition::External(external) => self.call_external(&external, &arguments, results),
        }
    }

    pub(super) fn enter(
        &mut self,
        function: Rc<Function>,
        arguments: &[Value],
    ) -> Result<(), Stop> {
        require_match(&function, &function.parameters, arguments, &function.name)?;
        let (first_register, first_object) = (self.registers.len(), self.stack_objects.len());
        let widths = function.registers.iter().map(|register| register.width);
        self.registers.extend(widths.map(Value::uninitialised));
        for (parameter, &argument) in function.parameters.iter().zip(arguments) {
            self.registers[first_register + parameter.0] = argument;
        }
        for slot in &function.slots {
            self.allocate_on_stack(slot.size, slot.align)?;
            self.charge(slot.size);
        }
        self.frames.push(Frame {
            function,
            block: BlockId(0),
            index: 0,
            first_register,
            first_object,
        });
        Ok(())
    }

    pub(super) fn leave(&mut self, values: &[Value]) -> Result<(), Stop> {
        let callee = self.frames.pop().expect("only a frame returns");
        self.registers.truncate(callee.first_register);
        for start in self.stack_objects.drain(callee.first_object..) {
            self.memory.release(start);
        }
        let Some(caller) = self.frames.last_mut() else {
            return Ok(());
        };
        let call = &caller.function.blocks[caller.block.0].instructions[caller.index];
        let results = call.action.results();
        if !results.is_empty() {
            require_match(&caller.function, results, values, &callee.function.name)?;
        }
        for (result, &value) in results.iter().zip(values) {
            self.registers[caller.first_register + result.0] = value;
        }
        caller.index += 1;
        Ok(())
    }

    fn call_external(
        &mut self,
        external: &External,
        arguments: &[Value],
        results: &[Register],
    ) -> Result<(), Stop> {
        if let (Some(Departure::Exit(function)), [status, ..]) = (external.departure, arguments) {
            self.exit = Some((function, status.used()? as u8));
            if external.prints.is_none() {
                return Err(external.stop());
            }
        }
        if arguments.iter().any(|one| one.uninitialised != 0) {
            let what = "passing uninitialised bits to an external function";
            return Err(Stop::Unsupported(what.into()));
        }
        let mut host = (&mut self.memory, &self.objects[..]);
        let values = self.stubs.answer(&mut host, &external.symbol, arguments);
        // A fault here is that of a reply, which expected another run.
        let values = values.map_err(|_| {
            Stop::Unsupported("an external call that is not passed what was expected".into())
        })?;
        for (index, &result) in results.iter().enumerate() {
            let bits = values.get(index).copied().unwrap_or(0);
            let register = self.register(result);
            *register = Value::number(bits & mask(register.width), register.width);
        }
        external.departure.map_or(Ok(()), |_| Err(external.stop()))
    }
}

/// The memory, and the start of each of the image's objects.
impl Host for (&mut Memory<'_>, &[Value]) {
    type Value = Value;
    type Error = Stop;

    fn bits(&self, value: Value) -> u128 {
        value.bits
    }

    fn object(&self, index: usize) -> Value {
        self.1[index]
    }

    fn place(&self, pointer: Value) -> Option<(usize, u64)> {
        let provenance = self.0.pointer_at(pointer).ok()?.provenance;
        let index = (self.1.iter()).position(|start| start.provenance == provenance)?;
        Some((index, pointer.bits.wrapping_sub(self.1[index].bits) as u64))
    }

    fn follow(&mut self, pointer: Value, at: u64) -> Result<Value, Stop> {
        let address = self.0.offset(pointer, at, false)?;
        self.0.load(address, POINTER_BITS, 1)
    }

    fn read(&mut self, pointer: Value, length: u64) -> Result<Vec<u8>, Stop> {
        self.0.read_bytes(pointer, length)
    }

    fn write(&mut self, pointer: Value, bytes: &[u8]) -> Result<(), Stop> {
        self.0.write_bytes(pointer, bytes)
    }
}

/// Refuses to pass `values` to registers of `function` that differ from them in count or width.
fn require_match(
    function: &Function,
    registers: &[Register],
    values: &[Value],
    callee: &str,
) -> Result<(), Stop> {
    let widths = registers.iter().map(|one| function.registers[one.0].width);
    if widths.eq(values.iter().map(|value| value.width)) {
        return Ok(());
    }
    Err(mismatch(callee))
}

fn mismatch(callee: &str) -> Stop {
    Stop::Unsupported(format!("a call to `{callee}` that does not match its signature").into())
}
