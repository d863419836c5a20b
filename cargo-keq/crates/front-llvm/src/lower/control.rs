//! Control flow: blocks, phis and terminators.
//!
//! A block is lowered once an edge leads to it, and so after all of its dominators. Unwinding
//! edges are never taken, so landing pads are never lowered.

use keq_ir::{BlockId, Fault, Function, Op, Operand, POINTER_BITS, Register, Stop, Terminator};
use rustc_hash::FxHashMap;

use super::instrumented::{eager_arms, has_no_value, traps_division};
use super::scopes::Exits;
use super::{Lowered, Lowerer, constant_bits, unsupported};
use crate::api::Block;
use crate::{Dialect, LlvmProgram, Opcode, Value};

/// Lowers a function that has a body. The error names a parameter's type that is in the way.
pub(crate) fn function(program: &LlvmProgram, function: Value<'_>) -> Result<Function, String> {
    let lowerer = Lowerer::new(program, function);
    let mut body = Body {
        exits: lowerer.find_exits(function),
        eager_arms: match lowerer.dialect {
            Dialect::Instrumented => eager_arms(function),
            _ => FxHashMap::default(),
        },
        lowerer,
        predecessors: FxHashMap::default(),
        targets: FxHashMap::default(),
        pending: Vec::new(),
    };
    for successor in function.blocks().flat_map(Block::successors) {
        *body.predecessors.entry(successor).or_default() += 1;
    }
    body.lowerer.collect_names(function);
    body.lowerer.declare(function)?;
    body.lowerer.require_parameters(function);
    if let Some(entry) = function.blocks().next() {
        body.lowerer.declare_slots(entry);
        body.pending.push((entry, body.lowerer.out.current_block()));
    }
    while let Some((block, id)) = body.pending.pop() {
        body.lowerer.out.switch_to(id);
        if let Err(stop) = body.chain(block) {
            body.lowerer.out.terminate(Terminator::Stop(stop));
        }
    }
    let mut lowered = body.lowerer.out.finish();
    lowered.span = function.span();
    lowered.is_recoverable = body.lowerer.dialect == Dialect::Instrumented;
    lowered.is_library = program.policy.is_glue(&function.name())
        || (lowered.span.as_ref()).is_some_and(|at| program.policy.is_library(&at.file));
    lowered.is_thunk = lowered.is_library && program.policy.is_thunk(&function.name());
    if body.lowerer.dialect == Dialect::Strict && !lowered.is_library {
        move_return_to_definition(&mut lowered);
    }
    Ok(lowered)
}

/// rustc puts the return at the closing brace, which tells a reader less than the first line does.
fn move_return_to_definition(function: &mut Function) {
    let mut blocks = function.blocks.iter();
    let returning = blocks.find(|block| matches!(block.terminator, Terminator::Return(_)));
    let Some(brace) = returning.and_then(|block| block.span.clone()) else {
        return;
    };
    for block in &mut function.blocks {
        let spans = block.instructions.iter_mut().map(|it| &mut it.span);
        for span in spans.chain([&mut block.span]) {
            if span.as_ref() == Some(&brace) {
                span.clone_from(&function.span);
            }
        }
    }
}

impl<'p> Lowerer<'p> {
    fn collect_names(&mut self, function: Value<'p>) {
        for instruction in function.instructions() {
            for (value, name) in instruction.described_variables().unwrap_or_default() {
                self.names.entry(value).or_insert_with(|| name.into());
            }
            // Compilers name a variable's stack slot after it, with a suffix after a dot.
            if !function.has_variable_records() && instruction.opcode() == Some(Opcode::Alloca) {
                let name = instruction.name();
                let name = name.split('.').next().filter(|name| !name.is_empty());
                self.names
                    .extend(name.map(|name| (instruction, name.into())));
            }
        }
    }

    /// Adds the function's parameters, and returns them.
    pub(super) fn declare(&mut self, function: Value<'p>) -> Result<Vec<Operand>, String> {
        let mut all = Vec::new();
        for (index, parameter) in function.parameters().into_iter().enumerate() {
            let name = self.names.get(&parameter).cloned();
            let operands: Vec<Operand> = (self.layout.leaves(parameter.ty())?.iter())
                .map(|leaf| self.out.parameter(leaf.width, name.clone()).into())
                .collect();
            if function.has_attribute(Some(index), "noundef") {
                self.note_initialised(&operands);
            }
            all.extend(&operands);
            self.values.insert(parameter, operands);
        }
        if function.content_type().fixed_parameters().is_some() {
            self.further_arguments = Some(self.out.parameter(POINTER_BITS, None).into());
        }
        let returned = function.content_type().returned();
        self.out.function_mut().floats = self.floats(function, &function.parameters(), returned);
        Ok(all)
    }
}

struct Body<'p> {
    lowerer: Lowerer<'p>,
    exits: Exits<'p>,
    eager_arms: FxHashMap<Block<'p>, Value<'p>>,
    /// How many edges lead to each block.
    predecessors: FxHashMap<Block<'p>, usize>,
    targets: FxHashMap<Block<'p>, BlockId>,
    pending: Vec<(Block<'p>, BlockId)>,
}

impl<'p> Body<'p> {
    /// Lowers `block`, and as many of the blocks after it as continue it in a straight line.
    fn chain(&mut self, block: Block<'p>) -> Lowered<()> {
        let mut next = Some(block);
        while let Some(block) = next {
            self.straight_line(block)?;
            next = self.terminator(block)?;
        }
        Ok(())
    }

    fn straight_line(&mut self, block: Block<'p>) -> Lowered<()> {
        let last = block.terminator();
        for instruction in block.instructions() {
            self.lowerer.leave_blocks(instruction, &self.exits);
            // Phis and stack slots have their operands already.
            let is_done = instruction.opcode() == Some(Opcode::Phi)
                || self.lowerer.values.contains_key(&instruction);
            if instruction != last && !is_done {
                self.lowerer.instruction(instruction)?;
            }
        }
        Ok(())
    }

    /// Returns the block that continues the current one, if there is one.
    fn terminator(&mut self, block: Block<'p>) -> Lowered<Option<Block<'p>>> {
        let last = block.terminator();
        self.lowerer.locate(last);
        self.lowerer.require_no_poison(last);
        match (last.opcode(), &block.successors()[..]) {
            (Some(Opcode::Ret), _) => {
                let values = match last.operands().first() {
                    Some(&value) => self.lowerer.operands(value)?,
                    None => Vec::new(),
                };
                if let (Some(function), &[result]) = (last.function(), &values[..]) {
                    self.lowerer.require_attributes(function, None, result);
                }
                self.lowerer.out.terminate(Terminator::Return(values));
                Ok(None)
            }
            (Some(Opcode::Br), &[target]) => self.go(block, target),
            (Some(Opcode::Br), &[if_set, if_clear]) => self.branch(block, if_set, if_clear),
            (Some(Opcode::Switch), successors) => {
                self.switch(block, successors)?;
                Ok(None)
            }
            (Some(Opcode::Invoke), &[returned, _]) => {
                self.lowerer.instruction(last)?;
                let first = returned.instructions().next();
                self.lowerer.stop_unless_returning(last, first)?;
                self.go(block, returned)
            }
            (Some(Opcode::Unreachable), _) => Err(Stop::Undefined(Fault::Unreachable)),
            _ => {
                self.lowerer.operation(last)?;
                Err(unsupported("a block that ends in an unknown way"))
            }
        }
    }

    fn branch(
        &mut self,
        block: Block<'p>,
        if_set: Block<'p>,
        if_clear: Block<'p>,
    ) -> Lowered<Option<Block<'p>>> {
        let last = block.terminator();
        let condition = self.condition(last.operands()[0], if_clear)?;
        if self.lowerer.dialect == Dialect::Instrumented && traps_division(if_clear) {
            // A division checks its divisor itself, unless clang has folded it away.
            return match constant_bits(condition) {
                Some(0) => Err(Stop::Undefined(Fault::DivisionByZero)),
                _ => self.go(block, if_set),
            };
        }
        if self.is_sanitizer_detour(if_set, if_clear) {
            self.straight_line(if_set)?;
            for phi in if_clear.phis() {
                let direct = self.incoming(phi, block)?;
                let values = (self.incoming(phi, if_set)?.into_iter().zip(direct))
                    .map(|(detoured, direct)| self.lowerer.select(condition, detoured, direct))
                    .collect();
                self.lowerer.values.insert(phi, values);
            }
            return Ok(Some(if_clear));
        }
        if let Some(&select) = self.eager_arms.get(&block)
            && constant_bits(condition) != Some(1)
            && let Some(Stop::Undefined(fault)) = self.immediate_stop(if_clear)
        {
            self.lowerer.require_in_arm(condition, select, fault);
            return self.go(block, if_set);
        }
        if self.lowerer.dialect == Dialect::Instrumented
            && let Some(stop @ Stop::Undefined(fault)) = self.immediate_stop(if_clear)
            && fault.is_recoverable()
        {
            if constant_bits(condition) == Some(0) && has_no_value(if_set) {
                return Err(stop);
            }
            self.lowerer.out.require(condition, stop);
            return self.go(block, if_set);
        }
        if let Some(bits) = constant_bits(condition) {
            let [taken, other] = if bits == 0 {
                [if_clear, if_set]
            } else {
                [if_set, if_clear]
            };
            // A check that always passes is still one of the function's obligations.
            if let Some(stop) = self.immediate_stop(other) {
                self.lowerer.out.require(Operand::constant(1, 1), stop);
            }
            return self.go(block, taken);
        }
        if let Some(stop) = self.immediate_stop(if_clear) {
            self.lowerer.out.require(condition, stop);
            return self.go(block, if_set);
        }
        if let Some(stop) = self.immediate_stop(if_set) {
            self.lowerer.out.forbid(condition, stop);
            return self.go(block, if_clear);
        }
        let (if_set, if_clear) = (self.edge(block, if_set), self.edge(block, if_clear));
        self.lowerer.out.branch(condition, if_set, if_clear);
        Ok(None)
    }

    /// GNU C allows a variable-length array of no elements, and clang's sanitizer does not.
    fn condition(&mut self, test: Value<'p>, if_clear: Block<'p>) -> Lowered<Operand> {
        let holds = self.lowerer.scalar(test)?;
        let handler = if_clear.instructions().next().and_then(Value::callee);
        if !handler.is_some_and(|one| one.name().starts_with("__ubsan_handle_vla_bound")) {
            return Ok(holds);
        }
        let Some(&length) = test.operands().first() else {
            return Err(unsupported(
                "a variable-length array of this constant length",
            ));
        };
        let length = self.lowerer.scalar(length)?;
        let is_empty = self.lowerer.equals(length, 0);
        Ok(self.lowerer.binary(Op::Or, holds, is_empty))
    }

    /// Whether `detour` is arithmetic of a sanitizer's on the way to `join`. It cannot fault, so it
    /// need not be a path of its own.
    fn is_sanitizer_detour(&self, detour: Block<'p>, join: Block<'p>) -> bool {
        let is_harmless = |instruction: Value<'p>| {
            use Opcode as O;
            matches!(
                instruction.opcode(),
                Some(O::Sub | O::LShr | O::ICmp | O::Br)
            ) && instruction.attachment("nosanitize").is_some()
        };
        !self.lowerer.checks_promises()
            && (self.predecessors[&detour], self.predecessors[&join]) == (1, 2)
            && detour.successors() == [join]
            && detour.instructions().all(is_harmless)
    }

    /// How `block` stops, if it does nothing else. The current place is then that of the stop.
    fn immediate_stop(&mut self, block: Block<'p>) -> Option<Stop> {
        let first = block.instructions().next()?;
        let stop = self.lowerer.stopping_model(first)?;
        self.lowerer.locate(first);
        Some(stop)
    }

    fn switch(&mut self, block: Block<'p>, successors: &[Block<'p>]) -> Lowered<()> {
        let last = block.terminator();
        let value = self.lowerer.scalar(last.operands()[0])?;
        let mut edges = FxHashMap::default();
        let mut cases = Vec::new();
        for (index, &successor) in successors.iter().enumerate() {
            let edge = *(edges.entry(successor)).or_insert_with(|| self.edge(block, successor));
            if index > 0 {
                let case = last.case_value(index).as_integer();
                cases.push((case.ok_or_else(|| unsupported("a `switch` case"))?, edge));
            }
        }
        self.lowerer.out.terminate(Terminator::Switch {
            value,
            cases,
            otherwise: edges[&successors[0]],
        });
        Ok(())
    }

    fn incoming(&mut self, phi: Value<'p>, from: Block<'p>) -> Lowered {
        let value = phi.incoming(from);
        (self.lowerer).operands(value.ok_or_else(|| unsupported("a `phi` without a value"))?)
    }

    /// Leaves the current block for `to`, or returns `to` if nothing else leads there.
    fn go(&mut self, from: Block<'p>, to: Block<'p>) -> Lowered<Option<Block<'p>>> {
        if self.predecessors[&to] > 1 {
            self.jump(from, to)?;
            return Ok(None);
        }
        for phi in to.phis() {
            let values = self.incoming(phi, from)?;
            self.lowerer.alias_poison(phi, phi.incoming(from));
            self.lowerer.values.insert(phi, values);
        }
        Ok(Some(to))
    }

    /// The block that a branch from `from` to `to` goes to.
    fn edge(&mut self, from: Block<'p>, to: Block<'p>) -> BlockId {
        if to.phis().next().is_none() {
            return self.target(to);
        }
        let (current, edge) = (self.lowerer.out.current_block(), self.lowerer.out.block());
        self.lowerer.out.switch_to(edge);
        if let Err(stop) = self.jump(from, to) {
            self.lowerer.out.terminate(Terminator::Stop(stop));
        }
        self.lowerer.out.switch_to(current);
        edge
    }

    /// Assigns the phis of `to`, all at once, and jumps there.
    fn jump(&mut self, from: Block<'p>, to: Block<'p>) -> Lowered<()> {
        let mut copies = Vec::new();
        for phi in to.phis() {
            let registers = self.phi_registers(phi)?;
            copies.extend(registers.into_iter().zip(self.incoming(phi, from)?));
            copies.extend(self.lowerer.poison_copies(phi, phi.incoming(from)));
        }
        for index in 0..copies.len() {
            let source = copies[index].1;
            if copies[..index].iter().any(|&(to, _)| source == to.into()) {
                copies[index].1 = self.lowerer.out.snapshot(source);
            }
        }
        for (register, source) in copies {
            self.lowerer.out.copy(register, source);
        }
        let target = self.target(to);
        self.lowerer.out.jump(target);
        Ok(())
    }

    fn phi_registers(&mut self, phi: Value<'p>) -> Lowered<Vec<Register>> {
        let lowerer = &mut self.lowerer;
        if !lowerer.values.contains_key(&phi) {
            let name = lowerer.names.get(&phi).cloned();
            let registers = (lowerer.widths(phi.ty())?.into_iter())
                .map(|width| lowerer.out.named_register(width, name.clone()).into())
                .collect();
            lowerer.values.insert(phi, registers);
        }
        let register = |operand: &Operand| match *operand {
            Operand::Register(register) => Some(register),
            _ => None,
        };
        Ok(lowerer.values[&phi].iter().filter_map(register).collect())
    }

    fn target(&mut self, block: Block<'p>) -> BlockId {
        *self.targets.entry(block).or_insert_with(|| {
            let id = self.lowerer.out.block();
            self.pending.push((block, id));
            id
        })
    }
}
