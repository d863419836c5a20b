//! Calls.

use keq_ir::{Action, Floats, Op, Operand, Overlap, POINTER_BITS, Region, SlotId, Stop};
use rustc_hash::FxHashSet;

use super::scopes::marks_lifetime;
use super::{Lowered, Lowerer, mismatch, size, unsupported};
use crate::api::{Shape, Type};
use crate::namesake::differs_from_definition;
use crate::program::{is_function, without_aliases};
use crate::{Buffer, Dialect, Model, Opcode, Value, ValueKind};

/// The function that a call names, unless it is an intrinsic.
fn direct_callee(call: Value<'_>) -> Option<Value<'_>> {
    Some(without_aliases(call.callee()?))
        .filter(|callee| is_function(*callee) && !callee.name().starts_with("llvm."))
}

/// Unless a function has just one `return`, at its end, clang keeps its result in a variable. Even
/// storing that result is a use, but an aggregate has padding.
fn may_end_without_result(function: Value<'_>) -> bool {
    function.instructions().next().is_some_and(|first| {
        first.opcode() == Some(Opcode::Alloca)
            && first.name() == "retval"
            && !matches!(
                first.allocated_type().shape(),
                Shape::Struct(_) | Shape::Vector(..)
            )
    })
}

/// Whether a result is more than the discarded value of a `?:` or of a statement expression.
fn is_used(result: Value<'_>) -> bool {
    // A variable of that name has a lifetime.
    let is_temporary = |slot: Value<'_>| {
        slot.opcode() == Some(Opcode::Alloca)
            && slot.name().trim_end_matches(char::is_numeric) == "tmp"
            && !slot.users().any(marks_lifetime)
    };
    let (mut pending, mut seen) = (vec![result], FxHashSet::default());
    while let Some(value) = pending.pop() {
        for user in value.users().filter(|&user| seen.insert(user)) {
            match (user.opcode(), &user.operands()[..]) {
                (Some(Opcode::Phi | Opcode::SExt | Opcode::ZExt), _) => pending.push(user),
                (Some(Opcode::Store), &[_, slot]) if is_temporary(slot) => pending.push(slot),
                (Some(Opcode::Load), &[slot]) if is_temporary(slot) => pending.push(user),
                _ => return true,
            }
        }
    }
    false
}

impl<'p> Lowerer<'p> {
    /// How `instruction` stops, if it is a call to a function that does nothing else.
    pub(super) fn stopping_model(&self, instruction: Value<'p>) -> Option<Stop> {
        match (self.program).model(direct_callee(instruction)?, Some(instruction))? {
            Model::Stop(stop) => Some(stop),
            _ => None,
        }
    }

    pub(super) fn call(&mut self, call: Value<'p>) -> Lowered {
        let callee = call.callee().expect("it is a call");
        if callee.kind() == ValueKind::Assembly {
            return self.assembly(call, callee);
        }
        if let (ValueKind::Function, Some(name)) =
            (callee.kind(), callee.name().strip_prefix("llvm."))
        {
            return self.intrinsic(call, name);
        }
        let function = direct_callee(call);
        let model = function.and_then(|function| self.program.model(function, Some(call)));
        if let Some(Model::Stop(stop)) = model {
            return Err(stop);
        }
        let widths = self.widths(call.ty())?;
        let all = call.arguments();
        let unmodelled = function.filter(|_| model.is_none());
        if matches!(self.dialect, Dialect::Instrumented | Dialect::Foreign)
            && let Some(definition) = unmodelled.and_then(|it| self.program.library_definition(it))
            && differs_from_definition(call, definition)
        {
            return Err(mismatch());
        }
        let fixed = self.fixed_arguments(call, unmodelled);
        let strings = unmodelled.map_or(Vec::new(), |it| self.program.strings_read(it, call));
        if let Some(buffer) = unmodelled.and_then(|it| self.program.buffer_used(it, call)) {
            self.require_buffer(buffer, &all)?;
        }
        let (mut arguments, mut copies) = (Vec::new(), Vec::new());
        let earlier_slots = self.out.function().slots.len();
        for (index, &argument) in all[..fixed.unwrap_or(all.len())].iter().enumerate() {
            if strings.contains(&index) && argument.is_pointer() {
                copies.push(self.copy_string(argument)?);
                arguments.extend(copies.last());
            } else {
                arguments.extend(self.argument(call, index, argument)?);
            }
        }
        if let Some(model) = model {
            return self.apply(&model, &arguments, &widths);
        }
        if let Some(fixed) = fixed {
            arguments.push(self.pack_further_arguments(call, fixed)?);
        }
        if let Some(function) = unmodelled {
            self.require_scalars_initialised(call, function)?;
        }
        let target = self.scalar(callee)?;
        let mut floats = self.floats(call, &all[..fixed.unwrap_or(all.len())], call.ty());
        if let (Some(floats), None, Some(written)) =
            (&mut floats, fixed, call.called_type().fixed_parameters())
        {
            let mut further = all.iter().skip(written);
            floats.is_after_dots =
                further.any(|it| matches!(it.ty().lane().shape(), Shape::Float(_)));
        }
        // Each value that C can be passed is one scalar.
        for index in (0..all.len()).filter(|&index| call.has_attribute(Some(index), "signext")) {
            floats = floats.map(|floats| floats.with_signed(index as u32));
        }
        let results = self.out.call_with(target, &arguments, &widths, floats);
        // The copies of the arguments that are passed in memory end with the call.
        for slot in earlier_slots..self.out.function().slots.len() {
            self.out.push(Action::Redeclare(SlotId(slot)));
        }
        for pointer in copies {
            self.out.push(Action::Free { pointer });
        }
        if self.dialect == Dialect::Instrumented
            && function.is_some_and(may_end_without_result)
            && is_used(call)
        {
            for &result in &results {
                self.out.push(Action::RequireInitialised(result));
            }
        }
        if call.opcode() == Some(Opcode::Call) {
            self.stop_unless_returning(call, Some(call.next_instruction()))?;
        }
        Ok(results)
    }

    /// Which scalars of a call's arguments or a function's parameters, and of its result, are floats.
    pub(super) fn floats(
        &self,
        owner: Value<'p>,
        passed: &[Value<'p>],
        returned: Type<'p>,
    ) -> Option<Floats> {
        let of = |ty| {
            Some(Vec::from_iter(
                self.leaves(ty).ok()?.iter().map(|leaf| leaf.is_float),
            ))
        };
        let passed: Option<Vec<_>> = passed.iter().map(|value| of(value.ty())).collect();
        let passed = passed?;
        let mut floats = Floats::new(&passed.concat(), &of(returned)?);
        floats.convention = owner.convention();
        floats.is_result_bool = returned.width() == Some(1);
        for index in (0..passed.len()).filter(|&it| owner.has_attribute(Some(it), "byval")) {
            floats = floats.with_copied(passed[..index].concat().len() as u32);
        }
        Some(floats)
    }

    /// Faults where the callee may. One with other parameters only shares the library's name.
    fn require_buffer(&mut self, buffer: Buffer, all: &[Value<'p>]) -> Lowered<()> {
        const WIDE: u32 = 2 * POINTER_BITS;
        let is_pointer = |index: usize| all.get(index).map(|it| it.is_pointer());
        let is_sized = (buffer.factors.iter()).all(|&index| is_pointer(index) == Some(false));
        if is_pointer(buffer.pointer) != Some(true) || !is_sized {
            return Ok(());
        }
        let mut bytes = Operand::constant(1, WIDE);
        for &index in buffer.factors {
            let mut factor = self.scalar(all[index])?;
            // A narrow count is an `int`, and nothing is done for a negative one.
            if self.out.width(factor) < POINTER_BITS {
                let zero = self.like(factor, 0);
                let is_negative = self.binary(Op::SignedLess, factor, zero);
                factor = self.select(is_negative, zero, factor);
            }
            let factor = self.out.resize(factor, WIDE, false);
            bytes = self.binary(Op::Mul, bytes, factor);
        }
        let wraps = self.binary(Op::UnsignedLess, self.like(bytes, u64::MAX.into()), bytes);
        let length = self.out.resize(bytes, POINTER_BITS, false);
        let mut length = self.select(wraps, size(u64::MAX), length);
        let given = self.scalar(all[buffer.pointer])?;
        if buffer.is_optional {
            let is_absent = self.equals(given, 0);
            length = self.select(is_absent, size(0), length);
        }
        // Any pointer will do for no bytes.
        let is_empty = self.equals(length, 0);
        let stand_in = Operand::Slot(self.out.slot(1, 1, None), 0);
        let address = self.select(is_empty, stand_in, given);
        self.out.push(match buffer.is_written {
            // Moving it onto itself changes nothing.
            true => Action::CopyBytes {
                destination: address,
                source: address,
                length,
                overlap: Overlap::Any,
            },
            false => Action::RequireAccessible {
                address,
                length,
                align: 1,
            },
        });
        Ok(())
    }

    fn copy_string(&mut self, argument: Value<'p>) -> Lowered<Operand> {
        let string = self.scalar(argument)?;
        let length = (self.out).define(POINTER_BITS, |to| Action::StringLength { to, string });
        let length = self.binary(Op::Add, length, size(1));
        let destination = self.out.define(POINTER_BITS, |to| Action::Allocate {
            to,
            size: length,
            align: 1,
            region: Region::Argument,
        });
        self.out.push(Action::CopyBytes {
            destination,
            source: string,
            length,
            overlap: Overlap::None,
        });
        Ok(destination)
    }

    fn argument(&mut self, call: Value<'p>, index: usize, argument: Value<'p>) -> Lowered {
        let Some((ty, align)) = call.argument_by_value(index) else {
            return self.operands(argument);
        };
        self.require_subscripts_in_range(argument)?;
        let (source, bytes) = (self.scalar(argument)?, self.layout.size(ty));
        let align = align.unwrap_or_else(|| self.layout.align(ty));
        let destination = Operand::Slot(self.out.slot(bytes, align, None), 0);
        self.out.push(Action::CopyBytes {
            destination,
            source,
            length: size(bytes),
            overlap: Overlap::None,
        });
        Ok(vec![destination])
    }

    /// `unreachable` after a call says that the callee does not return. Ours that are external do,
    /// and getting there must not count as undefined.
    pub(super) fn stop_unless_returning(
        &self,
        call: Value<'p>,
        next: Option<Value<'p>>,
    ) -> Lowered<()> {
        if next.and_then(Value::opcode) != Some(Opcode::Unreachable) {
            return Ok(());
        }
        match direct_callee(call) {
            Some(function) if self.program.is_external(function) => {
                Err(self.program.external(function).stop())
            }
            Some(_) => Ok(()),
            None => Err(unsupported(
                "a call through a pointer to a function that does not return",
            )),
        }
    }

    /// Assembly without instructions only hides values from the optimiser: each output that is
    /// tied to an input is that input, and memory stays as it is.
    fn assembly(&mut self, call: Value<'p>, assembly: Value<'p>) -> Lowered {
        let refusal = || unsupported("inline assembly");
        let (template, constraints) = assembly.assembly().ok_or_else(refusal)?;
        if !template.trim().is_empty() {
            return Err(refusal());
        }
        let constraints = constraints.split(',');
        let (outputs, passed): (Vec<&str>, Vec<&str>) = constraints
            .filter(|one| !one.is_empty() && !one.starts_with('~'))
            .partition(|one| one.starts_with('=') && !one.contains('*'));
        if !outputs.is_empty() && passed.iter().any(|one| one.starts_with('=')) {
            return Err(refusal());
        }
        let mut results = Vec::new();
        for output in 0..outputs.len() {
            let tied = passed.iter().position(|one| one.parse() == Ok(output));
            let input = tied.and_then(|at| call.argument(at)).ok_or_else(refusal)?;
            results.extend(self.operands(input)?);
        }
        let widths: Vec<u32> = results.iter().map(|&one| self.out.width(one)).collect();
        if widths != self.widths(call.ty())? {
            return Err(refusal());
        }
        Ok(results)
    }
}
