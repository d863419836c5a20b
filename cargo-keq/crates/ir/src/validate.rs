//! Checks that a function's indices, widths and alignments are as the IR demands.

use crate::{
    Action, BlockId, Function, MAX_BITS, Operand, POINTER_BITS, Register, Terminator, mask,
};

/// A function that breaks the rules of the IR. That is a bug in whatever made it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("malformed code for `{function}` ({place}: {problem})")]
pub struct Malformed {
    /// The function's name.
    pub function: String,
    /// The part of it: `b2, instruction 5`.
    pub place: String,
    /// The rule that it breaks.
    pub problem: &'static str,
}

type Checked = Result<(), &'static str>;

fn ensure(holds: bool, problem: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(problem) }
}

fn check_width(width: u32) -> Checked {
    ensure((1..=MAX_BITS).contains(&width), "a width out of range")
}

fn check_align(align: u64) -> Checked {
    ensure(
        align.is_power_of_two(),
        "an alignment that is no power of two",
    )
}

impl Function {
    /// Finds the first index that is out of range, or width or alignment that does not fit.
    pub fn validate(&self) -> Result<(), Malformed> {
        let malformed = |place: String, problem| Malformed {
            function: self.name.clone(),
            place,
            problem,
        };
        self.check_declarations()
            .map_err(|problem| malformed("declarations".into(), problem))?;
        for (id, block) in self.blocks.iter().enumerate() {
            for (index, instruction) in block.instructions.iter().enumerate() {
                self.check_action(&instruction.action)
                    .map_err(|problem| malformed(format!("b{id}, instruction {index}"), problem))?;
            }
            self.check_terminator(&block.terminator)
                .map_err(|problem| malformed(format!("the end of b{id}"), problem))?;
        }
        Ok(())
    }

    fn check_declarations(&self) -> Checked {
        ensure(!self.blocks.is_empty(), "no blocks")?;
        (self.registers.iter()).try_for_each(|register| check_width(register.width))?;
        (self.slots.iter()).try_for_each(|slot| check_align(slot.align))?;
        self.check_results(&self.parameters)
    }

    fn check_results(&self, registers: &[Register]) -> Checked {
        (registers.iter()).try_for_each(|&register| self.check_operand(register.into()))
    }

    fn check_operand(&self, operand: Operand) -> Checked {
        match operand {
            Operand::Register(id) => ensure(id.0 < self.registers.len(), "an unknown register"),
            Operand::Constant { bits, width } => {
                check_width(width)?;
                ensure(bits <= mask(width), "a constant wider than its width")
            }
            Operand::Uninitialised(width) => check_width(width),
            Operand::Slot(id, _) => ensure(id.0 < self.slots.len(), "an unknown slot"),
            Operand::Global(..) | Operand::Function(_) => Ok(()),
        }
    }

    fn check_action(&self, action: &Action) -> Checked {
        let operands = action.operands();
        (operands.iter()).try_for_each(|&operand| self.check_operand(operand))?;
        self.check_results(action.results())?;
        let width = |operand: Operand| self.operand_width(operand);
        let words = |operands: &[Operand]| {
            let all = operands.iter().all(|&one| width(one) == POINTER_BITS);
            ensure(all, "a pointer, size or offset that does not have 64 bits")
        };
        let whole_bytes = |value: Operand| {
            ensure(
                width(value).is_multiple_of(8),
                "an access to part of a byte",
            )
        };
        match *action {
            Action::Copy { to, from }
            | Action::Freeze { to, from }
            | Action::Volatile {
                to, value: from, ..
            } => ensure(width(to.into()) == width(from), "a copy between widths"),
            Action::Compute { to, op, .. } => {
                let widths: Vec<u32> = operands.into_iter().map(width).collect();
                let fits = op.result_width(&widths) == Some(width(to.into()));
                ensure(fits, "widths that do not fit the operator")
            }
            Action::Uninterpreted { .. } | Action::RequireInitialised(_) => Ok(()),
            Action::Offset { to, .. }
            | Action::FromAddress { to, .. }
            | Action::StringLength { to, .. }
            | Action::AllocationSize { to, .. }
            | Action::AllocationAlignment { to, .. } => words(&operands).and(words(&[to.into()])),
            Action::Load { to, align, .. } => {
                (words(&operands).and(whole_bytes(to.into()))).and(check_align(align))
            }
            Action::Store {
                address,
                value,
                align,
            } => (words(&[address]).and(whole_bytes(value))).and(check_align(align)),
            Action::CopyBytes { .. } | Action::Free { .. } | Action::ReleaseStack { .. } => {
                words(&operands)
            }
            Action::FillBytes {
                destination,
                byte,
                length,
            } => words(&[destination, length]).and(ensure(width(byte) == 8, "a fill with no byte")),
            Action::BeginLifetime(slot) | Action::Redeclare(slot) | Action::EndLifetime(slot) => {
                self.check_operand(Operand::Slot(slot, 0))
            }
            Action::Allocate {
                to, size, align, ..
            } => words(&[to.into(), size]).and(check_align(align)),
            Action::Require { condition, .. } | Action::Claim { condition, .. } => {
                ensure(width(condition) == 1, "a condition of several bits")
            }
            Action::RequireAccessible { align, .. } => words(&operands).and(check_align(align)),
            Action::Call { callee, .. } => words(&[callee]),
        }
    }

    fn check_terminator(&self, terminator: &Terminator) -> Checked {
        let exists = |block: &BlockId| block.0 < self.blocks.len();
        ensure(
            terminator.successors().iter().all(exists),
            "an unknown block",
        )?;
        match terminator {
            Terminator::Switch { value, cases, .. } => {
                self.check_operand(*value)?;
                let mut values: Vec<u128> = cases.iter().map(|&(case, _)| case).collect();
                values.sort_unstable();
                ensure(values.is_sorted_by(|a, b| a < b), "a repeated case")?;
                let largest = mask(self.operand_width(*value));
                ensure(
                    values.last() <= Some(&largest),
                    "a case wider than its value",
                )
            }
            Terminator::Return(values) => {
                (values.iter()).try_for_each(|&value| self.check_operand(value))
            }
            Terminator::Jump(_) | Terminator::Stop(_) => Ok(()),
        }
    }
}
