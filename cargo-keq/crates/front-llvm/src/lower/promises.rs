//! What attributes promise to an optimiser. Unoptimised code gets through a broken one, and the code
//! that ships may not.

use keq_ir::{Action, Fault, Op, Operand, Stop, mask};

use super::{Lowerer, size, unsupported};
use crate::{Dialect, Opcode, Predicate, Value, ValueKind};

/// The bounds in the `range` attribute of a function's or a call's parameter, or else of its
/// result. The C API has no getter for them.
fn range(owner: Value<'_>, index: Option<usize>) -> Option<Vec<u128>> {
    owner.has_attribute(index, "range").then_some(())?;
    let earlier = [None]
        .into_iter()
        .chain((0..).map(Some))
        .take_while(|it| *it != index);
    let position = earlier
        .filter(|&it| owner.has_attribute(it, "range"))
        .count();
    let text = owner.text().replace("(range(", " range(");
    let (bounds, _) = text.split(" range(").nth(position + 1)?.split_once(')')?;
    let bounds = bounds.split([' ', ',']).filter_map(|it| it.parse().ok());
    Some(bounds.map(i128::cast_unsigned).collect())
}

/// What a local holds, if it is assigned once; any other value itself.
fn assigned(mut value: Value<'_>) -> Value<'_> {
    while value.opcode() == Some(Opcode::BitCast) {
        value = value.operands()[0];
    }
    if let (Some(Opcode::Load), &[local]) = (value.opcode(), &value.operands()[..])
        && local.opcode() == Some(Opcode::Alloca)
    {
        let mut stores = local
            .users()
            .filter(|it| it.opcode() == Some(Opcode::Store));
        if let (Some(only), None) = (stores.next(), stores.next()) {
            return only.operands()[0];
        }
    }
    value
}

/// How far a value is followed to its origin, which ends `p = p + 1` on an unset `p`.
const MOST_STEPS: usize = 8;

/// Whether they are the same expression.
fn is_same(a: Value<'_>, b: Value<'_>, steps: usize) -> bool {
    let (a, b) = (assigned(a), assigned(b));
    let (own, others) = (a.operands(), b.operands());
    a == b
        || steps > 0
            && a.opcode() == b.opcode()
            && matches!(a.opcode(), Some(Opcode::Load | Opcode::GetElementPtr))
            && own.len() == others.len()
            && (own.into_iter().zip(others)).all(|(a, b)| is_same(a, b, steps - 1))
}

/// Whether `moved` is `base` plus something that is no constant.
fn is_offset_from(moved: Value<'_>, base: Value<'_>) -> bool {
    let (mut moved, mut varies) = (assigned(moved), false);
    for _ in 0..MOST_STEPS {
        if moved.opcode() != Some(Opcode::GetElementPtr) || !moved.is_in_bounds() {
            break;
        }
        let operands = moved.operands();
        varies |= operands[1..].iter().any(|it| it.as_integer().is_none());
        if varies && is_same(operands[0], base, MOST_STEPS) {
            return true;
        }
        moved = assigned(operands[0]);
    }
    false
}

impl<'p> Lowerer<'p> {
    /// Holds the parameters of the function that is being lowered to their attributes.
    pub(super) fn require_parameters(&mut self, function: Value<'p>) {
        let policy = &self.program.policy;
        let span = function.span().filter(|it| !policy.is_library(&it.file));
        // The standard library's functions make no reference that their callers did not.
        let has_references =
            self.is_strict() && span.is_some() && !policy.is_glue(&function.name());
        self.out.set_span(span);
        for (index, parameter) in function.parameters().into_iter().enumerate() {
            let &[address] = &self.values[&parameter][..] else {
                continue;
            };
            self.require_attributes(function, Some(index), address);
            // An optimiser may read through a reference, even if the function does not.
            if let Some(bytes) = function.number_attribute(Some(index), "dereferenceable")
                && has_references
                && !function.has_attribute(Some(index), "sret")
            {
                self.out.push(Action::RequireAccessible {
                    address,
                    length: size(bytes),
                    align: function.number_attribute(Some(index), "align").unwrap_or(1),
                });
            }
        }
        self.out.set_span(None);
    }

    /// Holds a function's or a call's parameter, or else its result, to its attributes.
    pub(super) fn require_attributes(
        &mut self,
        owner: Value<'p>,
        index: Option<usize>,
        value: Operand,
    ) {
        if !matches!(self.dialect, Dialect::Instrumented | Dialect::Foreign)
            || ["sret", "byval"]
                .iter()
                .any(|it| owner.has_attribute(index, it))
        {
            return;
        }
        let mut broken = Vec::new();
        if owner.has_attribute(index, "nonnull") {
            broken.push((self.equals(value, 0), Fault::Null));
        }
        if let Some(align) = owner.number_attribute(index, "align").filter(|&it| it > 1) {
            let excess = self.binary(Op::And, value, self.like(value, (align - 1).into()));
            let is_aligned = self.equals(excess, 0);
            broken.push((self.out.not(is_aligned), Fault::Precondition));
        }
        if let Some(bounds) = range(owner, index) {
            let is_within = self.is_within(value, &bounds);
            broken.push((self.out.not(is_within), Fault::Precondition));
        }
        for (is_broken, fault) in broken {
            match self.dialect {
                Dialect::Instrumented => self.forbid(is_broken, fault),
                _ if is_intrinsic_call(owner) => self.promise_not(is_broken, Fault::Precondition),
                _ => self.out.forbid(is_broken, broken_promise()),
            }
        }
    }

    /// The same for all of a call that has given these `results`.
    pub(super) fn require_call_attributes(&mut self, call: Value<'p>, results: &[Operand]) {
        if call
            .callee()
            .is_none_or(|it| it.kind() == ValueKind::Assembly)
        {
            return;
        }
        // In C, what the compiler knows of `malloc` and `memcpy` is no promise of the program's.
        let is_promised = match self.dialect {
            Dialect::Instrumented => call.has_attribute(None, "nonnull"),
            dialect => dialect == Dialect::Foreign,
        };
        if let (true, &[result]) = (is_promised, results) {
            self.require_attributes(call, None, result);
        }
        if self.dialect == Dialect::Foreign && !is_intrinsic_call(call) {
            for (index, argument) in call.arguments().into_iter().enumerate() {
                if let Some(&[value]) = self.values.get(&argument).map(Vec::as_slice) {
                    self.require_attributes(call, Some(index), value);
                }
            }
        }
    }

    /// Whether `value` lies in one of the half-open ranges that each two `bounds` give.
    pub(super) fn is_within(&mut self, value: Operand, bounds: &[u128]) -> Operand {
        let (mut is_valid, all) = (Operand::constant(0, 1), mask(self.out.width(value)));
        for range in bounds.chunks_exact(2) {
            let length = range[1].wrapping_sub(range[0]) & all;
            let above = self.binary(Op::Sub, value, self.like(value, range[0] & all));
            let is_within = self.binary(Op::UnsignedLess, above, self.like(value, length));
            is_valid = self.binary(Op::Or, is_valid, is_within);
        }
        is_valid
    }

    /// An optimiser takes `p + n < p` for `n < 0`, and unoptimised code asks whether the address wraps.
    pub(super) fn refuse_wrap_test(&mut self, comparison: Value<'p>, [a, b]: [Operand; 2]) {
        let operands = comparison.operands();
        if self.dialect == Dialect::Instrumented
            && self.program.policy.is_optimised()
            && operands[0].is_pointer()
            && !matches!(
                comparison.predicate(),
                Some(Predicate::Equal | Predicate::NotEqual)
            )
            && (is_offset_from(operands[0], operands[1])
                || is_offset_from(operands[1], operands[0]))
        {
            let distance = self.binary(Op::Sub, a, b);
            let by_distance = self.binary(Op::SignedLess, distance, size(0));
            let by_address = self.binary(Op::UnsignedLess, a, b);
            let agree = self.binary(Op::Equal, by_distance, by_address);
            let what = "a test for a pointer that has wrapped around, which an optimiser changes";
            self.out.require(agree, unsupported(what));
        }
    }

    /// An optimiser merges and drops the calls of a function that is declared `const` or `pure`.
    pub(super) fn refuse_hidden_access(
        &self,
        access: Value<'p>,
        address: Value<'p>,
    ) -> Result<(), Stop> {
        if self.dialect != Dialect::Instrumented || !self.program.policy.is_optimised() {
            return Ok(());
        }
        let (may_read, may_write) = access
            .function()
            .map_or((true, true), Value::memory_effects);
        if may_write || may_read && access.opcode() == Some(Opcode::Load) {
            return Ok(());
        }
        let mut object = assigned(address);
        for _ in 0..MOST_STEPS {
            if object.opcode() == Some(Opcode::GetElementPtr) {
                object = assigned(object.operands()[0]);
            }
        }
        let is_fixed = || {
            object.kind() == ValueKind::Variable
                && self.program.policy.mutability(&object.name(), object)
                    == keq_ir::Mutability::Constant
        };
        match object.opcode() == Some(Opcode::Alloca) || object.is_constant_variable() || is_fixed()
        {
            true => Ok(()),
            false => Err(unsupported(
                "an access that its function's attribute `const` or `pure` rules out",
            )),
        }
    }
}

fn is_intrinsic_call(call: Value<'_>) -> bool {
    (call.callee()).is_some_and(|it| it.name().starts_with("llvm."))
}

/// In optimised code it gives poison, which may never be used.
pub(super) fn broken_promise() -> Stop {
    unsupported("a value that breaks its `range`, `nonnull` or `align`")
}
