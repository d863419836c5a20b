//! Undefined C that no check finds, and that an optimiser gives another meaning than it has here.

use keq_ir::{Mutability, Op, Operand};
use rustc_hash::FxHashSet;

use super::{Lowerer, size, unsupported};
use crate::{Dialect, Model, Opcode, Predicate, Value, ValueKind};

/// How far a value is followed to its origin, which ends `p = p + 1` on an unset `p`.
const MOST_STEPS: usize = 8;

/// What a local holds, if it is assigned once; any other value itself.
fn assigned(value: Value<'_>) -> Value<'_> {
    if let (Some(Opcode::Load), &[local]) = (value.opcode(), &value.operands()[..])
        && local.opcode() == Some(Opcode::Alloca)
    {
        let mut stores = local
            .users()
            .filter(|it| it.opcode() == Some(Opcode::Store));
        if let (Some(only), None) = (stores.next(), stores.next())
            && only.operands()[1] == local
        {
            return only.operands()[0];
        }
    }
    value
}

/// A pointer, and each that it is seen to be computed from.
fn lineage(pointer: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    let all = std::iter::successors(Some(pointer), |&it| match it.opcode()? {
        Opcode::GetElementPtr | Opcode::BitCast => Some(it.operands()[0]),
        _ => Some(assigned(it)).filter(|earlier| *earlier != it),
    });
    all.take(2 * MOST_STEPS)
}

fn origin(pointer: Value<'_>) -> Value<'_> {
    lineage(pointer).last().unwrap_or(pointer)
}

/// Whether they are the same expression.
fn is_same(a: Value<'_>, b: Value<'_>, steps: usize) -> bool {
    let (a, b) = (assigned(a), assigned(b));
    let (own, others) = (a.operands(), b.operands());
    a == b
        || steps > 0
            && a.opcode() == b.opcode()
            && matches!(
                a.opcode(),
                Some(Opcode::Load | Opcode::GetElementPtr | Opcode::BitCast)
            )
            && own.len() == others.len()
            && (own.into_iter().zip(others)).all(|(a, b)| is_same(a, b, steps - 1))
}

/// Whether it adds to a pointer what is no constant, and promises not to wrap around.
fn is_variable_offset(value: Value<'_>) -> bool {
    value.opcode() == Some(Opcode::GetElementPtr)
        && value.is_in_bounds()
        && (value.operands()[1..].iter()).any(|it| it.as_integer().is_none())
}

impl<'p> Lowerer<'p> {
    fn is_optimised_c(&self) -> bool {
        self.dialect == Dialect::Instrumented && self.program.policy.is_optimised()
    }

    /// An optimiser takes `p + n < p` for `n < 0`, and unoptimised code asks whether the address wraps.
    pub(super) fn refuse_wrap_test(&mut self, comparison: Value<'p>, [a, b]: [Operand; 2]) {
        if self.is_optimised_c()
            && let &[left, right] = &comparison.operands()[..]
            && left.is_pointer()
            && !matches!(
                comparison.predicate(),
                Some(Predicate::Equal | Predicate::NotEqual)
            )
            && lineage(left).chain(lineage(right)).any(is_variable_offset)
            && is_same(origin(left), origin(right), MOST_STEPS)
        {
            let distance = self.binary(Op::Sub, a, b);
            let by_distance = self.binary(Op::SignedLess, distance, size(0));
            let by_address = self.binary(Op::UnsignedLess, a, b);
            let agree = self.binary(Op::Equal, by_distance, by_address);
            let what = "a test of a pointer that has wrapped around, which an optimiser changes";
            self.out.require(agree, unsupported(what));
        }
    }

    /// An optimiser merges and drops the calls of a function that is declared `const` or `pure`.
    pub(super) fn refuse_false_purity(&mut self, function: Value<'p>) {
        let (may_read, may_write) = function.memory_effects();
        let is_library =
            || (function.span()).is_none_or(|it| self.program.policy.is_library(&it.file));
        if !may_write && self.is_optimised_c() && !is_library() && !self.is_pure(function, may_read)
        {
            let what = format!(
                "`{}`, which may do what its attribute `const` or `pure` rules out",
                function.name()
            );
            self.out.require(Operand::constant(0, 1), unsupported(what));
        }
    }

    /// Whether it is seen to write only its own variables, and unless it `may_read`, to read only
    /// those and constants.
    fn is_pure(&self, function: Value<'p>, may_read: bool) -> bool {
        // With each function, whether its pointer parameters lead only to such memory.
        let (mut pending, mut seen) = (vec![(function, false)], FxHashSet::default());
        while let Some((function, is_given_own)) = pending.pop() {
            let is_own = |address: Value<'p>| match origin(address) {
                it if it.kind() == ValueKind::Parameter => is_given_own,
                it if it.kind() == ValueKind::Variable => {
                    it.is_constant_variable()
                        || self.program.policy.mutability(&it.name(), it) == Mutability::Constant
                }
                it => it.opcode() == Some(Opcode::Alloca),
            };
            // The tables of `<ctype.h>` lie behind the result of a call.
            let is_table = |address| {
                let mut steps = std::iter::successors(Some(origin(address)), |it: &Value<'p>| {
                    (it.opcode()? == Opcode::Load).then(|| it.operands()[0])
                });
                steps.any(|it| {
                    it.callee()
                        .is_some_and(|it| it.name().starts_with("__ctype_"))
                })
            };
            let is_readable = |address| may_read || is_own(address) || is_table(address);
            let is_harmless = |instruction: Value<'p>| match instruction.opcode() {
                Some(Opcode::Load) => is_readable(instruction.operands()[0]),
                Some(Opcode::Store) => is_own(instruction.operands()[1]),
                Some(Opcode::CmpXchg | Opcode::AtomicRmw) => is_own(instruction.operands()[0]),
                Some(Opcode::Call) => {
                    let Some(callee) = instruction
                        .callee()
                        .filter(|it| it.kind() == ValueKind::Function)
                    else {
                        return false;
                    };
                    let mut pointers = instruction.arguments();
                    pointers.retain(|it| it.is_pointer());
                    let body = self.program.definition(callee).ok().flatten();
                    let is_users = |it: &Value<'p>| {
                        it.span()
                            .is_some_and(|it| !self.program.policy.is_library(&it.file))
                    };
                    if let Some(body) = body.filter(is_users) {
                        let next = (body, pointers.into_iter().all(is_own));
                        pending.extend(seen.insert(next).then_some(next));
                        return true;
                    }
                    match self.program.model(callee, Some(instruction)) {
                        Some(Model::Stop(_)) => true,
                        _ if !callee.memory_effects().1 => pointers.into_iter().all(is_readable),
                        None if !callee.name().starts_with("llvm.")
                            && self.program.is_external(callee) =>
                        {
                            false
                        }
                        // The library's functions write through their first pointer.
                        _ => {
                            pointers.first().is_none_or(|&it| is_own(it))
                                && pointers.into_iter().all(is_readable)
                        }
                    }
                }
                _ => true,
            };
            if !function.instructions().all(is_harmless) {
                return false;
            }
        }
        true
    }
}
