//! Whether two compilations of one source have made the same code.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::api::{Layout, Shape, Type};
use crate::{Linkage, Opcode, Value, ValueKind};

/// The first of our globals, among the `roots` and all that they lead to, that is not like its
/// counterpart. `judge` may settle that for a pair of globals; otherwise their code does.
pub fn first_unlike<'c>(
    roots: Vec<(Value<'c>, Value<'c>)>,
    judge: impl Fn(Value<'c>, Value<'c>) -> Option<bool>,
) -> Option<Value<'c>> {
    let mut walk = Walk {
        layout: roots.first()?.0.module().layout(),
        seen: roots.iter().copied().collect(),
        pending: roots,
        locals: FxHashMap::default(),
    };
    while let Some((ours, theirs)) = walk.pending.pop() {
        if !judge(ours, theirs).unwrap_or_else(|| walk.globals(ours, theirs)) {
            return Some(ours);
        }
    }
    None
}

struct Walk<'c> {
    layout: Layout<'c>,
    seen: FxHashSet<(Value<'c>, Value<'c>)>,
    pending: Vec<(Value<'c>, Value<'c>)>,
    /// The counterpart of each parameter and instruction.
    locals: FxHashMap<Value<'c>, Value<'c>>,
}

fn pairwise<T>(ours: Vec<T>, theirs: Vec<T>, mut are_alike: impl FnMut(T, T) -> bool) -> bool {
    ours.len() == theirs.len() && ours.into_iter().zip(theirs).all(|(a, b)| are_alike(a, b))
}

impl<'c> Walk<'c> {
    fn globals(&mut self, ours: Value<'c>, theirs: Value<'c>) -> bool {
        let linkages = [ours, theirs].map(Value::linkage);
        let is_internal = linkages.map(|it| it == Some(Linkage::Internal));
        if linkages.iter().any(|it| *it >= Some(Linkage::Declaration)) {
            return is_internal == [false; 2] && ours.name() == theirs.name();
        }
        // Only literals are numbered, and a mutable variable is known by its name.
        let is_literal = ours.is_constant_variable() && theirs.is_constant_variable();
        (is_literal || ours.name() == theirs.name())
            && ours.kind() == theirs.kind()
            && ours.is_constant_variable() == theirs.is_constant_variable()
            && match ours.kind() {
                ValueKind::Function => self.functions(ours, theirs),
                _ => self.operands(ours, theirs),
            }
    }

    fn functions(&mut self, ours: Value<'c>, theirs: Value<'c>) -> bool {
        let edges = |function: Value<'c>| {
            let positions = FxHashMap::from_iter(function.blocks().zip(0_usize..));
            Vec::from_iter(function.blocks().map(|block| {
                let targets = block.successors().into_iter().map(|it| positions[&it]);
                (block.instructions().count(), Vec::from_iter(targets))
            }))
        };
        let locals = |it: Value<'c>| it.parameters().into_iter().chain(it.instructions());
        self.locals = locals(ours).zip(locals(theirs)).collect();
        edges(ours) == edges(theirs)
            && pairwise(ours.parameters(), theirs.parameters(), |a, b| {
                self.types(a.ty(), b.ty())
            })
            && (ours.blocks().zip(theirs.blocks())).all(|(a, b)| {
                let cases = match a.terminator().opcode() {
                    Some(Opcode::Switch) => 1..a.successors().len(),
                    _ => 0..0,
                };
                (a.instructions().zip(b.instructions())).all(|(a, b)| self.operations(a, b)) && {
                    cases
                }
                .all(|at| a.terminator().case_value(at) == b.terminator().case_value(at))
            })
    }

    fn operations(&mut self, ours: Value<'c>, theirs: Value<'c>) -> bool {
        ours.opcode() == theirs.opcode()
            && self.types(ours.ty(), theirs.ty())
            && match ours.opcode() {
                Some(Opcode::Alloca) => self.types(ours.allocated_type(), theirs.allocated_type()),
                Some(Opcode::GetElementPtr) => {
                    self.types(ours.indexed_type(), theirs.indexed_type())
                }
                Some(Opcode::ICmp) => ours.predicate() == theirs.predicate(),
                Some(Opcode::FCmp) => ours.float_predicate() == theirs.float_predicate(),
                Some(Opcode::AtomicRmw) => ours.atomic_operation() == theirs.atomic_operation(),
                Some(Opcode::ExtractValue | Opcode::InsertValue) => {
                    ours.indices() == theirs.indices()
                }
                Some(Opcode::ShuffleVector) => ours.shuffle_mask() == theirs.shuffle_mask(),
                _ => true,
            }
            && self.operands(ours, theirs)
    }

    fn operands(&mut self, ours: Value<'c>, theirs: Value<'c>) -> bool {
        pairwise(ours.operands(), theirs.operands(), |a, b| self.values(a, b))
    }

    fn values(&mut self, ours: Value<'c>, theirs: Value<'c>) -> bool {
        let (ours, theirs) = (whole(ours), whole(theirs));
        match ours.kind() {
            kind if kind != theirs.kind() => false,
            ValueKind::Parameter | ValueKind::Instruction => {
                self.locals.get(&ours) == Some(&theirs)
            }
            ValueKind::Function | ValueKind::Variable | ValueKind::Alias => {
                let is_new = self.seen.insert((ours, theirs));
                self.pending.extend(is_new.then_some((ours, theirs)));
                true
            }
            ValueKind::Expression | ValueKind::Aggregate => self.operations(ours, theirs),
            ValueKind::Zero | ValueKind::Undefined => self.types(ours.ty(), theirs.ty()),
            // Labels are compared as edges, and the rest is debug information.
            ValueKind::Other | ValueKind::BlockAddress => true,
            // A context has each of these once.
            ValueKind::Number | ValueKind::Data | ValueKind::Assembly => ours == theirs,
        }
    }

    /// Two modules give one struct different names.
    fn types(&self, ours: Type<'c>, theirs: Type<'c>) -> bool {
        match (ours.shape(), theirs.shape()) {
            (Shape::Struct(a), Shape::Struct(b)) => {
                let placed = |ty: Type<'c>| {
                    let offsets = (0..a.len()).map(|at| self.layout.field_offset(ty, at));
                    (self.layout.size(ty), Vec::from_iter(offsets))
                };
                pairwise(a.clone(), b, |a, b| self.types(a, b))
                    && (a.is_empty() || placed(ours) == placed(theirs))
            }
            (Shape::Array(a, n), Shape::Array(b, m)) => n == m && self.types(a, b),
            (Shape::Pointer, Shape::Pointer) => true,
            _ => ours.text() == theirs.text(),
        }
    }
}

/// The global of which a constant is just the address in another type.
fn whole(mut value: Value<'_>) -> Value<'_> {
    while value.kind() == ValueKind::Expression
        && matches!(
            value.opcode(),
            Some(Opcode::BitCast | Opcode::GetElementPtr)
        )
        && value.is_pointer()
        && (value.operands()[1..].iter()).all(|it| it.as_integer() == Some(0))
    {
        value = value.operands()[0];
    }
    value
}
