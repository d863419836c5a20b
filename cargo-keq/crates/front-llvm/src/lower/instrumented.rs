//! What C leaves undefined, and clang's sanitizers do not spell out in a way that can be taken as it is.

use keq_ir::{Action, Fault, Op, Operand, Stop, Terminator};
use rustc_hash::FxHashMap;

use super::scopes::marks_lifetime;
use super::{Lowered, Lowerer, constant_bits, unsupported};
use crate::api::Block;
use crate::{Dialect, Opcode, Value, ValueKind};

/// Whether `block` is where clang's check of a divisor traps.
pub(super) fn traps_division(block: Block<'_>) -> bool {
    const DIVISION: u128 = 3;
    block.instructions().next().is_some_and(|first| {
        first
            .callee()
            .is_some_and(|callee| callee.name() == "llvm.ubsantrap")
            && first.argument(0).and_then(Value::as_integer) == Some(DIVISION)
    })
}

/// Whether the operation after a check that always fails is one that a compiler folds to poison, so
/// that no processor gets to give it a value.
pub(super) fn has_no_value(block: Block<'_>) -> bool {
    let shifts_too_far = |shift: Value<'_>| {
        matches!(
            shift.opcode(),
            Some(Opcode::Shl | Opcode::LShr | Opcode::AShr)
        ) && (shift.operands()[1].as_integer().zip(shift.ty().width()))
            .is_some_and(|(amount, width)| amount >= width.into())
    };
    block
        .instructions()
        .any(|one| shifts_too_far(one) || one.operands().into_iter().any(Value::is_poison))
}

/// clang evaluates both arms of `?:` when it knows their values, with their sanitizer checks, so one
/// that fails may be for the arm that is not taken. This gives the `select` for each block that
/// ends between it and its condition.
pub(super) fn eager_arms(function: Value<'_>) -> FxHashMap<Block<'_>, Value<'_>> {
    let (blocks, mut arms) = (Vec::from_iter(function.blocks()), FxHashMap::default());
    for (end, block) in blocks.iter().enumerate() {
        for select in block
            .instructions()
            .filter(|one| one.opcode() == Some(Opcode::Select))
        {
            let test = select.operands()[0];
            let start = blocks[..=end]
                .iter()
                .rposition(|it| it.instructions().any(|one| one == test));
            arms.extend(
                blocks[start.unwrap_or(end)..end]
                    .iter()
                    .map(|&it| (it, select)),
            );
        }
    }
    arms
}

/// Whether the memory at `address` is only read, and assigned truth values.
fn holds_truths(address: Value<'_>) -> bool {
    let is_truth = |value: Value<'_>| match value.opcode() {
        Some(Opcode::ZExt) => value.operands()[0].ty().width() == Some(1),
        _ => matches!(value.as_integer(), Some(0 | 1)),
    };
    address.users().all(|user| match user.opcode() {
        Some(Opcode::Load) => true,
        Some(Opcode::Store) => is_truth(user.operands()[0]),
        Some(Opcode::GetElementPtr) => holds_truths(user),
        _ => marks_lifetime(user),
    })
}

/// Whether it is a local `_Bool` that nothing else is stored in.
fn is_plain_local(address: Value<'_>) -> bool {
    address.opcode() == Some(Opcode::Alloca) && holds_truths(address)
}

/// The mutable global that `address` is seen to lie in.
fn global_around(mut address: Value<'_>) -> Option<Value<'_>> {
    while let Some(Opcode::GetElementPtr | Opcode::BitCast) = address.opcode() {
        address = address.operands()[0];
    }
    (address.kind() == ValueKind::Variable && !address.is_constant_variable()).then_some(address)
}

impl<'p> Lowerer<'p> {
    /// A check in an arm of the `select`. Only poison shows which arm is at fault: `c ? 1 << 31 : 0`
    /// and `c ? INT_MIN : 2 << 31` are compiled alike.
    pub(super) fn require_in_arm(&mut self, holds: Operand, select: Value<'p>, fault: Fault) {
        if let (Fault::Shift, &[test, if_set, if_clear]) = (fault, &select.operands()[..])
            && constant_bits(holds) == Some(0)
            && let Some(&[test]) = self.values.get(&test).map(Vec::as_slice)
        {
            if if_set.is_poison() {
                self.end_when(test, fault);
            } else if if_clear.is_poison() {
                let is_clear = self.out.not(test);
                self.end_when(is_clear, fault);
            }
        }
        let what = format!("a constant with undefined behaviour ({fault}) in an arm of `?:`");
        self.out.require(holds, unsupported(what));
    }

    /// A fault that is not recovered from, whatever its kind.
    fn end_when(&mut self, condition: Operand, fault: Fault) {
        let (ends, goes_on) = (self.out.block(), self.out.block());
        self.out.branch(condition, ends, goes_on);
        self.out.switch_to(ends);
        self.out.terminate(Terminator::Stop(Stop::Undefined(fault)));
        self.out.switch_to(goes_on);
    }

    /// The amount by which the processor shifts a C integer. It has no instruction for other widths,
    /// and several for a vector's lanes, which differ.
    pub(super) fn masked_amount(&mut self, shift: Value<'p>, amount: Operand) -> Operand {
        let (Dialect::Instrumented, Some(width)) = (self.dialect, shift.ty().lane().width()) else {
            return amount;
        };
        // No sanitizer checks a vector, not even a constant one.
        let is_vector = shift.ty().width().is_none();
        if matches!(width, 32 | 64 | 128) && !is_vector {
            let mask = u128::from(width - 1);
            return match constant_bits(amount) {
                Some(bits) => self.like(amount, bits & mask),
                None => self.binary(Op::And, amount, self.like(amount, mask)),
            };
        }
        let is_checked = |bits| !is_vector || bits < u128::from(width);
        if shift.attachment("nosanitize").is_none()
            && !constant_bits(amount).is_some_and(is_checked)
        {
            let is_too_far = self.binary(
                Op::UnsignedLess,
                self.like(amount, (width - 1).into()),
                amount,
            );
            self.end_when(is_too_far, Fault::Shift);
        }
        amount
    }

    /// An external function uses each argument but the pieces of a struct, which lack `noundef`.
    pub(super) fn require_scalars_initialised(
        &mut self,
        call: Value<'p>,
        callee: Value<'p>,
    ) -> Lowered<()> {
        if self.dialect != Dialect::Instrumented || !self.program.is_external(callee) {
            return Ok(());
        }
        for (index, argument) in call.arguments().into_iter().enumerate() {
            if call.has_attribute(Some(index), "noundef")
                && let [bits @ Operand::Register(_)] = self.operands(argument)?[..]
            {
                self.out.push(Action::RequireInitialised(bits));
            }
        }
        Ok(())
    }

    /// The faults of a lowered instruction that only its kind or its name shows.
    pub(super) fn require_defined_in_c(&mut self, instruction: Value<'p>, results: &[Operand]) {
        let (Dialect::Instrumented, &[result]) = (self.dialect, results) else {
            return;
        };
        match instruction.opcode() {
            Some(Opcode::Load) if self.out.width(result) == 8 => {
                self.require_bool(instruction, result)
            }
            Some(Opcode::Trunc) if instruction.name().starts_with("conv") => {
                self.require_dropped_bits(instruction.operands()[0], self.out.width(result));
            }
            _ => {}
        }
    }

    /// Only a `_Bool` is loaded with a range. A variable that is only assigned truth values cannot
    /// fail, and its check would burden a loop's invariant.
    fn require_bool(&mut self, load: Value<'p>, byte: Operand) {
        if load.attachment("range").is_none() {
            return;
        }
        let address = load.operands()[0];
        let otherwise = match global_around(address) {
            Some(global) if self.program.mentions(global).into_iter().all(holds_truths) => return,
            // One that is not bound holds any bits, and that is no fault of the code's.
            Some(_) => unsupported("a `_Bool` in a global that may be neither 0 nor 1"),
            None if is_plain_local(address) => return,
            None => Stop::Undefined(Fault::InvalidValue),
        };
        // Uninitialised bits may still be copied.
        let byte = self.freeze(byte);
        let is_valid = self.binary(Op::UnsignedLess, byte, self.like(byte, 2));
        self.out.require(is_valid, otherwise);
    }

    /// A conversion uses all of an object's value. The `kept` bits carry their gaps on by themselves.
    fn require_dropped_bits(&mut self, source: Value<'p>, kept: u32) {
        if source.opcode() == Some(Opcode::Load)
            && let Some(&[whole]) = self.values.get(&source).map(Vec::as_slice)
        {
            let dropped = self.out.extract(whole, kept, self.out.width(whole) - kept);
            self.out.push(Action::RequireInitialised(dropped));
        }
    }
}
