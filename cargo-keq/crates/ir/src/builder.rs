//! Writing a [`Function`] one instruction at a time.

use std::sync::Arc;

use crate::{
    Action, Block, BlockId, Floats, Function, Instruction, Op, Operand, POINTER_BITS, Register,
    RegisterInfo, Slot, SlotId, Span, Stop, Terminator,
};

/// Appends instructions to a current block, at a current place in the source.
///
/// A method that returns an [`Operand`] may hand back one that it was given, when there is nothing
/// to compute. Use [`FunctionBuilder::snapshot`] on a register that is assigned again meanwhile.
///
/// ```
/// use keq_ir::{FunctionBuilder, Op, Operand, Terminator};
///
/// let mut builder = FunctionBuilder::new("successor");
/// let x = builder.parameter(32, Some("x".into()));
/// let sum = builder.compute(Op::Add, &[x.into(), Operand::constant(1, 32)]);
/// builder.terminate(Terminator::Return(vec![sum]));
/// assert_eq!(builder.finish().blocks[0].instructions.len(), 1);
/// ```
#[derive(Debug)]
pub struct FunctionBuilder {
    function: Function,
    current: BlockId,
    span: Option<Span>,
}

impl FunctionBuilder {
    /// Starts a function, in its first block.
    pub fn new(name: impl Into<String>) -> Self {
        let mut builder = Self {
            function: Function {
                name: name.into(),
                ..Function::default()
            },
            current: BlockId(0),
            span: None,
        };
        builder.block();
        builder
    }

    /// The function so far.
    pub fn function(&self) -> &Function {
        &self.function
    }

    /// The function so far, to set its span, `is_library`, or a name that is learnt late.
    pub fn function_mut(&mut self) -> &mut Function {
        &mut self.function
    }

    /// The finished function.
    pub fn finish(self) -> Function {
        self.function
    }

    /// Adds the next parameter.
    pub fn parameter(&mut self, width: u32, name: Option<Arc<str>>) -> Register {
        let register = self.named_register(width, name);
        self.function.parameters.push(register);
        register
    }

    /// Adds a register without a name.
    pub fn register(&mut self, width: u32) -> Register {
        self.named_register(width, None)
    }

    /// Adds a register that may stand for a source variable.
    pub fn named_register(&mut self, width: u32, name: Option<Arc<str>>) -> Register {
        self.function.registers.push(RegisterInfo { width, name });
        Register(self.function.registers.len() - 1)
    }

    /// Adds a stack object.
    pub fn slot(&mut self, size: u64, align: u64, name: Option<Arc<str>>) -> SlotId {
        self.function.slots.push(Slot {
            size,
            align,
            asked_align: align,
            name,
        });
        SlotId(self.function.slots.len() - 1)
    }

    /// Adds a block, without switching to it. Until it is terminated it stops as unsupported.
    pub fn block(&mut self) -> BlockId {
        self.function.blocks.push(Block {
            instructions: Vec::new(),
            terminator: Terminator::Stop(Stop::Unsupported("a block without an end".into())),
            span: None,
        });
        BlockId(self.function.blocks.len() - 1)
    }

    /// Notes a [`TypedPointer`](crate::TypedPointer) here.
    pub fn note_typed(&mut self, pointer: Operand, align: u64) {
        if let Operand::Register(register) = pointer {
            self.function.typed_pointers.push(crate::TypedPointer {
                block: self.current,
                index: self.function.blocks[self.current.0].instructions.len(),
                register,
                align,
            });
        }
    }

    /// Notes that the next instruction is one of the [open subscripts](Function::open_subscripts).
    pub fn note_open_subscript(&mut self) {
        let index = self.function.blocks[self.current.0].instructions.len();
        self.function.open_subscripts.push((self.current, index));
    }

    /// The block that instructions go to.
    pub fn current_block(&self) -> BlockId {
        self.current
    }

    /// Makes instructions go to the end of `block`.
    pub fn switch_to(&mut self, block: BlockId) {
        self.current = block;
    }

    /// The place that new instructions and terminators get.
    pub fn span(&self) -> Option<&Span> {
        self.span.as_ref()
    }

    /// Sets the place that new instructions and terminators get.
    pub fn set_span(&mut self, span: Option<Span>) {
        self.span = span;
    }

    /// The operand's width in bits.
    pub fn width(&self, operand: Operand) -> u32 {
        self.function.operand_width(operand)
    }

    /// Appends any action.
    pub fn push(&mut self, action: Action) {
        let span = self.span.clone();
        let block = &mut self.function.blocks[self.current.0];
        block.instructions.push(Instruction { action, span });
    }

    /// Appends the action that `make` gives for a new register, and returns that register.
    pub fn define(&mut self, width: u32, make: impl FnOnce(Register) -> Action) -> Operand {
        let to = self.register(width);
        self.push(make(to));
        to.into()
    }

    /// Marks the access just made at `address` as volatile, and gives its `value`. That is `None` for
    /// an access of several parts.
    pub fn volatile(
        &mut self,
        address: Operand,
        value: Option<Operand>,
        is_write: bool,
    ) -> Operand {
        let value = value.unwrap_or(Operand::Uninitialised(8));
        if let Operand::Slot(..) = address {
            return value;
        }
        self.define(self.width(value), |to| Action::Volatile {
            to,
            address,
            value,
            is_write,
        })
    }

    /// Sets how the current block ends. It stays the current block.
    pub fn terminate(&mut self, terminator: Terminator) {
        let block = &mut self.function.blocks[self.current.0];
        block.terminator = terminator;
        block.span = self.span.clone();
    }

    /// Ends the current block with a jump.
    pub fn jump(&mut self, target: BlockId) {
        self.terminate(Terminator::Jump(target));
    }

    /// Ends the current block with a branch on one bit, or a jump if that is a constant.
    pub fn branch(&mut self, condition: Operand, if_set: BlockId, if_clear: BlockId) {
        match condition {
            Operand::Constant { bits: 0, .. } => self.jump(if_clear),
            Operand::Constant { .. } => self.jump(if_set),
            _ => self.terminate(Terminator::branch(condition, if_set, if_clear)),
        }
    }

    /// `to = from`.
    pub fn copy(&mut self, to: Register, from: Operand) {
        self.push(Action::Copy { to, from });
    }

    /// The value as it is now, whatever is assigned later.
    pub fn snapshot(&mut self, value: Operand) -> Operand {
        match value {
            Operand::Register(_) => {
                self.define(self.width(value), |to| Action::Copy { to, from: value })
            }
            _ => value,
        }
    }

    /// `op(operands)`; a constant if [`Op::fold`] gives one. Operands that do not fit
    /// the operator make the program stop here as unsupported.
    pub fn compute(&mut self, op: Op, operands: &[Operand]) -> Operand {
        let widths: Vec<u32> = operands.iter().map(|&one| self.width(one)).collect();
        let Some(width) = op.result_width(&widths) else {
            let what = format!("the operator {op:?} on values of {widths:?} bits");
            self.stop(Stop::Unsupported(what.into()));
            return Operand::Uninitialised(widths.first().copied().unwrap_or(1));
        };
        let constants: Option<Vec<(u128, u32)>> = operands
            .iter()
            .map(|operand| match *operand {
                Operand::Constant { bits, width } => Some((bits, width)),
                _ => None,
            })
            .collect();
        match constants.and_then(|constants| op.fold(&constants)) {
            Some(constant) => constant,
            None => self.define(width, |to| Action::Compute {
                to,
                op,
                operands: operands.to_vec(),
            }),
        }
    }

    /// The complement of `value`.
    pub fn not(&mut self, value: Operand) -> Operand {
        self.compute(Op::Not, &[value])
    }

    /// `width` bits of `value`, from bit `low` up; `value` itself if that is all of it.
    pub fn extract(&mut self, value: Operand, low: u32, width: u32) -> Operand {
        if low == 0 && width == self.width(value) {
            return value;
        }
        self.compute(Op::Extract { low, width }, &[value])
    }

    /// `value` truncated or extended to `width`; `value` itself if it has that width.
    pub fn resize(&mut self, value: Operand, width: u32, signed: bool) -> Operand {
        if width <= self.width(value) {
            self.extract(value, 0, width)
        } else if signed {
            self.compute(Op::SignExtend(width), &[value])
        } else {
            self.compute(Op::ZeroExtend(width), &[value])
        }
    }

    /// [`Action::Offset`]. A constant move that cannot fault is folded into a slot or global operand.
    pub fn offset(&mut self, pointer: Operand, bytes: Operand, in_bounds: bool) -> Operand {
        if let Operand::Constant { bits, .. } = bytes {
            let moved = |start: u64| start.wrapping_add(bits as u64);
            match pointer {
                Operand::Slot(..) | Operand::Global(..) if bits == 0 => return pointer,
                Operand::Slot(slot, at) if !in_bounds => return Operand::Slot(slot, moved(at)),
                Operand::Global(id, at) if !in_bounds => return Operand::Global(id, moved(at)),
                _ => {}
            }
        }
        self.define(POINTER_BITS, |to| Action::Offset {
            to,
            pointer,
            bytes,
            in_bounds,
        })
    }

    /// `pointer` moved by a constant, without a check of bounds; `pointer` itself for zero.
    pub fn offset_by(&mut self, pointer: Operand, bytes: u64) -> Operand {
        if bytes == 0 {
            return pointer;
        }
        let bytes = Operand::constant(bytes.into(), POINTER_BITS);
        self.offset(pointer, bytes, false)
    }

    /// [`Action::Load`] of `width` bits.
    pub fn load(&mut self, address: Operand, width: u32, align: u64) -> Operand {
        self.define(width, |to| Action::Load { to, address, align })
    }

    /// [`Action::Store`].
    pub fn store(&mut self, address: Operand, value: Operand, align: u64) {
        self.push(Action::Store {
            address,
            value,
            align,
        });
    }

    /// [`Action::Call`] of a function that returns values of these widths.
    pub fn call(&mut self, callee: Operand, arguments: &[Operand], widths: &[u32]) -> Vec<Operand> {
        self.call_with(callee, arguments, widths, None)
    }

    /// [`FunctionBuilder::call`], where the callee may be declared otherwise than it is defined.
    pub fn call_with(
        &mut self,
        callee: Operand,
        arguments: &[Operand],
        widths: &[u32],
        floats: Option<Floats>,
    ) -> Vec<Operand> {
        let results: Vec<Register> = widths.iter().map(|&width| self.register(width)).collect();
        let values = results.iter().map(|&result| result.into()).collect();
        self.push(Action::Call {
            results,
            callee,
            arguments: arguments.to_vec(),
            floats,
        });
        values
    }

    /// Stops with `otherwise` unless the one bit of `condition` is set.
    pub fn require(&mut self, condition: Operand, otherwise: Stop) {
        if condition != Operand::constant(1, 1) || otherwise.is_spelled_out() {
            self.push(Action::Require {
                condition,
                otherwise,
                element: None,
            });
        }
    }

    /// Stops with `stop` if the one bit of `condition` is set.
    pub fn forbid(&mut self, condition: Operand, stop: Stop) {
        let allowed = self.not(condition);
        self.require(allowed, stop);
    }

    /// Stops here, without ending the block.
    pub fn stop(&mut self, stop: Stop) {
        self.require(Operand::constant(0, 1), stop);
    }
}

impl Function {
    /// The operand's width in bits.
    pub fn operand_width(&self, operand: Operand) -> u32 {
        match operand {
            Operand::Register(register) => self.registers[register.0].width,
            Operand::Constant { width, .. } | Operand::Uninitialised(width) => width,
            Operand::Slot(..) | Operand::Global(..) | Operand::Function(_) => POINTER_BITS,
        }
    }
}
