//! Lanes without a value, in IR of [`Dialect::Foreign`](crate::Dialect::Foreign).
//!
//! Vector code computes in the lanes that it does not care about too, so that is no fault. It is
//! done on zeros, and what comes of such a lane is then made uninitialised again.

use keq_ir::{Op, Operand};

use super::poison::{is_unset, is_vector, passes_poison_on};
use super::{Lowered, Lowerer};
use crate::{Opcode, Value, ValueKind};

impl<'p> Lowerer<'p> {
    /// Takes their values from the results that were computed from lanes without one.
    pub(super) fn keep_lanes_unset(
        &mut self,
        instruction: Value<'p>,
        results: &mut [Operand],
    ) -> Lowered<()> {
        use Opcode as O;
        let mut operands = instruction.operands();
        // A masked load does not look at the lanes that it replaces.
        let is_access = |one: &Value| one.is_pointer() && one.kind() != ValueKind::Function;
        if !passes_poison_on(instruction) || operands.iter().any(is_access) {
            return Ok(());
        }
        let is_exact = match instruction.opcode() {
            Some(O::ShuffleVector | O::InsertElement | O::ExtractElement | O::BitCast) => {
                return Ok(());
            }
            Some(O::Select) => {
                operands.truncate(1);
                false
            }
            Some(opcode @ (O::And | O::Or)) if is_vector(instruction) => {
                // A mask may well hide such a lane, and our own operators know when.
                let op = if opcode == O::And { Op::And } else { Op::Or };
                let (left, right) = (self.operands(operands[0])?, self.operands(operands[1])?);
                for (result, (a, b)) in results.iter_mut().zip(left.into_iter().zip(right)) {
                    *result = self.binary(op, a, b);
                }
                true
            }
            _ => false,
        };
        for operand in operands.into_iter().filter(|&one| is_vector(one)) {
            for (index, lane) in self.operands(operand)?.into_iter().enumerate() {
                // A reduction has one result for all lanes.
                let result = &mut results[index % results.len()];
                if is_unset(&lane) {
                    *result = Operand::Uninitialised(self.out.width(*result));
                } else if !is_exact && !is_unset(result) && self.may_be_uninitialised(lane) {
                    *result = self.as_unset_as(*result, lane);
                }
            }
        }
        Ok(())
    }

    fn may_be_uninitialised(&self, lane: Operand) -> bool {
        matches!(lane, Operand::Register(register) if !self.initialised.contains(&register))
    }

    /// `value`, but wholly uninitialised if the lowest bit of `lane` is.
    fn as_unset_as(&mut self, value: Operand, lane: Operand) -> Operand {
        let bit = self.out.extract(lane, 0, 1);
        let opposite = self.out.not(bit);
        let gap = self.binary(Op::And, bit, opposite);
        let gaps = self.out.resize(gap, self.out.width(value), true);
        let others = self.out.not(gaps);
        let kept = self.binary(Op::And, value, others);
        self.binary(Op::Or, kept, gaps)
    }
}
