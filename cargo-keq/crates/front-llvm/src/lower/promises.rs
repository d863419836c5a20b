//! What attributes promise to an optimiser. Unoptimised code gets through a broken one, and the code
//! that ships may not.

use keq_ir::{Action, Fault, Op, Operand, Stop, mask};

use super::{Lowerer, size, unsupported};
use crate::{Dialect, Linkage, Value, ValueKind};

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

impl<'p> Lowerer<'p> {
    /// Holds the parameters of the function that is being lowered to their attributes.
    pub(super) fn require_parameters(&mut self, function: Value<'p>) {
        let policy = &self.program.policy;
        let span = function.span().filter(|it| !policy.is_library(&it.file));
        // The standard library's functions make no reference that their callers did not.
        let has_references =
            self.is_strict() && span.is_some() && !policy.is_glue(&function.name());
        self.out.set_span(span);
        self.refuse_false_purity(function);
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
        // The second is C's `int a[static 4]`.
        if ["nonnull", "dereferenceable"]
            .iter()
            .any(|it| owner.has_attribute(index, it))
        {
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
        // Rust's declaration of a C function may leave out some of the values that it returns.
        if self.is_strict()
            && let &[result] = results
            && let Some(callee) = call
                .callee()
                .filter(|it| it.linkage() >= Some(Linkage::Declaration))
            && !is_intrinsic_call(call)
            && callee.path() == callee.name()
        {
            let narrower = unsupported(format!(
                "a result of `{}` that is no value of its declared type",
                callee.name()
            ));
            if callee.has_attribute(None, "nonnull") {
                let is_null = self.equals(result, 0);
                self.out.forbid(is_null, narrower.clone());
            }
            if let Some(bounds) = range(callee, None) {
                let is_within = self.is_within(result, &bounds);
                self.out.require(is_within, narrower);
            }
        }
        // A function that we do not see keeps its promises, whatever we let it return.
        let is_seen = |callee: Value<'p>| {
            callee.linkage() == Some(Linkage::Internal)
                || self
                    .program
                    .own_definition(&callee.name())
                    .is_some_and(|it| !it.is_replaceable())
        };
        let is_promised = match self.dialect {
            Dialect::Foreign if is_intrinsic_call(call) => true,
            Dialect::Foreign | Dialect::Instrumented => call.callee().is_some_and(is_seen),
            Dialect::Strict | Dialect::Optimised => false,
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
}

fn is_intrinsic_call(call: Value<'_>) -> bool {
    (call.callee()).is_some_and(|it| it.name().starts_with("llvm."))
}

/// In optimised code it gives poison, which may never be used.
pub(super) fn broken_promise() -> Stop {
    unsupported("a value that breaks its `range`, `nonnull` or `align`")
}
