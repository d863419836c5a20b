//! Stack slots, addresses, loads and stores.

use keq_ir::{Action, Fault, Op, Operand, POINTER_BITS, Region, Stop};

use super::promises::broken_promise;
use super::{Lowered, Lowerer, constant_bits, size, unsupported};
use crate::api::{Block, Leaf, Shape, Type};
use crate::{Dialect, Opcode, Value, ValueKind};

/// What one index of a `getelementptr` does.
enum Step<'p> {
    /// Selects the field at this offset.
    Field { offset: u64, rest: Rest },
    /// Counts elements of `stride` bytes, within an array if it has a `count`.
    Index {
        index: Value<'p>,
        stride: u64,
        count: Option<u64>,
    },
}

/// What follows a field in its struct.
#[derive(Clone, Copy)]
enum Rest {
    Nothing,
    /// One field of bytes, which is how clang writes padding too.
    Bytes,
    Fields,
}

impl Rest {
    fn of(later: &[Type<'_>]) -> Self {
        match Vec::from_iter(later.iter().take(2).map(|ty| ty.shape()))[..] {
            [] => Self::Nothing,
            [Shape::Integer(8)] => Self::Bytes,
            [Shape::Array(element, _)] if element.width() == Some(8) => Self::Bytes,
            _ => Self::Fields,
        }
    }
}

/// The alignment that is known `offset` bytes after an address aligned to `align`.
pub(super) fn align_at(align: u64, offset: u64) -> u64 {
    1 << (align | offset).trailing_zeros()
}

/// For a volatile access: a linker script may put a variable that names its section on a device.
fn refuse_mapped(mut address: Value<'_>) -> Lowered<()> {
    while let Some(Opcode::GetElementPtr | Opcode::BitCast) = address.opcode() {
        address = address.operands()[0];
    }
    match address.kind() == ValueKind::Variable && address.has_section() {
        true => Err(unsupported(
            "a volatile access to a variable with a section of its own",
        )),
        false => Ok(()),
    }
}

impl<'p> Lowerer<'p> {
    /// Makes slots of the entry block's `alloca`s of constant size.
    pub(super) fn declare_slots(&mut self, entry: Block<'p>) {
        let is_alloca = |one: &Value<'p>| one.opcode() == Some(Opcode::Alloca);
        for alloca in entry.instructions().filter(is_alloca) {
            let each = self.layout.size(alloca.allocated_type());
            let count = alloca.operands()[0].as_integer();
            if let Some(bytes) = count.and_then(|count| each.checked_mul(count.try_into().ok()?)) {
                let name = self.names.get(&alloca).cloned();
                let slot = self.out.slot(bytes, alloca.alignment(), name);
                if let Some(asked) = self.asked_alignment(alloca, alloca.allocated_type()) {
                    self.out.function_mut().slots[slot.0].asked_align = asked;
                }
                self.values.insert(alloca, vec![Operand::Slot(slot, 0)]);
            }
        }
    }

    pub(super) fn dynamic_alloca(&mut self, alloca: Value<'p>) -> Lowered {
        let count = self.scalar(alloca.operands()[0])?;
        let count = self.out.resize(count, POINTER_BITS, false);
        let each = self.layout.size(alloca.allocated_type());
        let most = i64::MAX.cast_unsigned() / each.max(1);
        let is_too_many = self.binary(Op::UnsignedLess, size(most), count);
        let refusal = unsupported("a stack array of more than `isize::MAX` bytes");
        self.out.forbid(is_too_many, refusal);
        let size = self.scale(count, each);
        let array = self.out.define(POINTER_BITS, |to| Action::Allocate {
            to,
            size,
            align: alloca.alignment(),
            region: Region::Stack,
        });
        (self.out).note_typed(array, self.layout.align(alloca.allocated_type()));
        Ok(vec![array])
    }

    fn scale(&mut self, count: Operand, stride: u64) -> Operand {
        match stride {
            1 => count,
            _ => self.binary(Op::Mul, count, size(stride)),
        }
    }

    fn steps(&self, address: Value<'p>) -> Lowered<Vec<Step<'p>>> {
        let mut ty = address.indexed_type();
        let mut steps = Vec::new();
        for &index in &address.operands()[1..] {
            let (element, count) = match ty.shape() {
                _ if steps.is_empty() => (ty, None),
                Shape::Array(element, count) | Shape::Vector(element, count) => {
                    (element, Some(count))
                }
                Shape::Struct(fields) => {
                    let field = index.as_integer();
                    let field = field.ok_or_else(|| unsupported("a vector of pointers"))? as usize;
                    steps.push(Step::Field {
                        offset: self.layout.field_offset(ty, field),
                        rest: Rest::of(&fields[field + 1..]),
                    });
                    ty = fields[field];
                    continue;
                }
                _ => return Err(unsupported(ty.unsupported_phrase())),
            };
            ty = element;
            steps.push(Step::Index {
                index,
                stride: self.layout.size(element),
                count,
            });
        }
        Ok(steps)
    }

    fn index(&mut self, index: Value<'p>) -> Lowered<Operand> {
        let index = self.inputs(index)?[0];
        Ok(self.out.resize(index, POINTER_BITS, true))
    }

    /// A byte offset that wraps around could land in the object again.
    fn require_no_wrap(&mut self, index: Value<'p>, stride: u64) -> Lowered<()> {
        let is_extended = matches!(index.opcode(), Some(Opcode::SExt | Opcode::ZExt));
        let source = if is_extended {
            index.operands()[0]
        } else {
            index
        };
        if stride <= 1 || Self::lane_width(source.ty())? + stride.ilog2() < POINTER_BITS - 1 {
            return Ok(());
        }
        let most = i64::MAX.cast_unsigned() / stride;
        let index = self.index(index)?;
        let biased = self.binary(Op::Add, index, size(most));
        let fits = self.binary(Op::UnsignedLess, biased, size(2 * most + 1));
        self.promise(fits, Fault::OutOfBounds);
        Ok(())
    }

    pub(super) fn element_pointer(&mut self, address: Value<'p>) -> Lowered {
        if matches!(address.ty().shape(), Shape::Vector(..)) {
            return Err(unsupported("a vector of pointers"));
        }
        let is_promised = self.checks_promises()
            && address.kind() == ValueKind::Instruction
            && address.is_in_bounds();
        // As in C, forming a pointer outside its object is no fault in foreign code.
        let in_bounds = is_promised && self.is_strict();
        // rustc's own code checks the sign of an offset before it makes this promise.
        let is_forward = is_promised && !self.is_strict() && address.only_moves_forward();
        let base = self.inputs(address.operands()[0])?[0];
        if self.dialect == Dialect::Instrumented {
            (self.out).note_typed(base, self.layout.align(address.indexed_type()));
        }
        let mut bytes = size(0);
        for step in self.steps(address)? {
            let part = match step {
                Step::Field { offset, .. } => size(offset),
                Step::Index { index, stride, .. } => {
                    if is_promised {
                        self.require_no_wrap(index, stride)?;
                    }
                    let index = self.index(index)?;
                    if is_forward && stride > 0 {
                        let is_backward = self.binary(Op::SignedLess, index, size(0));
                        self.promise_not(is_backward, Fault::OutOfBounds);
                    }
                    self.scale(index, stride)
                }
            };
            bytes = match (constant_bits(bytes), constant_bits(part)) {
                (Some(0), _) => part,
                (_, Some(0)) => bytes,
                _ => self.binary(Op::Add, bytes, part),
            };
        }
        let moved = match (base, constant_bits(bytes)) {
            (_, Some(0)) => base,
            (Operand::Constant { .. }, Some(_)) if !in_bounds => self.binary(Op::Add, base, bytes),
            // Only an operand that names its slot lets the slot become registers.
            (Operand::Slot(slot, at), Some(by))
                if u128::from(at) + by <= self.out.function().slots[slot.0].size.into() =>
            {
                self.out.offset(base, bytes, false)
            }
            _ => self.out.offset(base, bytes, in_bounds),
        };
        self.note_initialised(&[moved]);
        Ok(vec![moved])
    }

    /// In C, `s->a[i]` must stay within `a`, and not just within `*s`. Only an access is a fault,
    /// so this looks back from the access at the subscripts that gave its `address`.
    pub(super) fn require_subscripts_in_range(&mut self, address: Value<'p>) -> Lowered<()> {
        if self.dialect != Dialect::Instrumented {
            return Ok(());
        }
        let (mut steps, element) = (Vec::new(), address);
        let mut address = address;
        while address.kind() == ValueKind::Instruction
            && address.opcode() == Some(Opcode::GetElementPtr)
        {
            let own = self.steps(address)?;
            let moves = |step: &Step<'p>| matches!(step, Step::Index { index, .. } if index.as_integer() != Some(0));
            // After pointer arithmetic, the subscripts before it need not be in range.
            let is_arithmetic = own.first().is_some_and(moves);
            steps.splice(0..0, own);
            if is_arithmetic {
                break;
            }
            address = address.operands()[0];
        }
        let (mut after, mut is_member) = (Rest::Nothing, false);
        for step in steps {
            match step {
                Step::Field { rest, .. } => (after, is_member) = (rest, true),
                Step::Index {
                    index,
                    stride,
                    count,
                } => {
                    let is_last = count.is_some()
                        && std::mem::take(&mut is_member)
                        && !matches!(after, Rest::Fields);
                    // Old code ends a struct with an array of one element, and allocates more.
                    let (count, stop) = match (count, after) {
                        (None | Some(0), _) | (Some(1), Rest::Nothing) => {
                            self.require_no_wrap(index, stride)?;
                            continue;
                        }
                        (Some(1), Rest::Bytes) => (
                            1,
                            unsupported("an index beyond a `[1]` that may end its struct"),
                        ),
                        (Some(count), _) => (count, Stop::Undefined(Fault::OutOfBounds)),
                    };
                    let index = self.index(index)?;
                    if constant_bits(index).is_some_and(|index| index < count.into()) {
                        continue;
                    }
                    let condition = self.binary(Op::UnsignedLess, index, size(count));
                    let element = Some(self.scalar(element)?);
                    if is_last {
                        self.out.note_open_subscript();
                    }
                    self.out.push(Action::Require {
                        condition,
                        otherwise: stop,
                        element,
                    });
                }
            }
        }
        Ok(())
    }

    pub(super) fn accessed(&mut self, address: Value<'p>) -> Lowered<Operand> {
        self.require_subscripts_in_range(address)?;
        self.scalar(address)
    }

    /// The runs of whole bytes that hold a value: its scalars, unless they share bytes.
    fn stored_parts(&self, ty: Type<'p>) -> Lowered<Option<Vec<Leaf>>> {
        let leaves = self.leaves(ty)?;
        let is_packed = matches!(ty.shape(), Shape::Vector(..)) && leaves[0].width % 8 != 0;
        if is_packed {
            return Ok(None);
        }
        if leaves.iter().any(|leaf| leaf.bit_offset % 8 != 0) {
            return Err(unsupported(ty.unsupported_phrase()));
        }
        Ok(Some(leaves))
    }

    fn read(&mut self, address: Operand, ty: Type<'p>, align: u64) -> Lowered {
        let read = |this: &mut Self, offset: u64, width: u32| {
            let address = this.out.offset_by(address, offset);
            let align = align_at(align, offset);
            let bytes = this.out.load(address, width.next_multiple_of(8), align);
            this.out.extract(bytes, 0, width)
        };
        if let Some(leaves) = self.stored_parts(ty)? {
            let each = |leaf: &Leaf| read(self, leaf.bit_offset / 8, leaf.width);
            return Ok(leaves.iter().map(each).collect());
        }
        let widths = self.widths(ty)?;
        let bytes: Vec<Operand> = (0..widths.iter().sum::<u32>().div_ceil(8))
            .map(|offset| read(self, offset.into(), 8))
            .collect();
        Ok(self.regroup(&bytes, &widths))
    }

    pub(super) fn write_value(
        &mut self,
        address: Operand,
        value: Value<'p>,
        align: u64,
    ) -> Lowered<()> {
        let mut parts = self.operands(value)?;
        let offsets: Vec<u64> = match self.stored_parts(value.ty())? {
            Some(leaves) => leaves.iter().map(|leaf| leaf.bit_offset / 8).collect(),
            None => {
                let count = self.widths(value.ty())?.iter().sum::<u32>().div_ceil(8);
                parts = self.regroup(&parts, &vec![8; count as usize]);
                (0..count.into()).collect()
            }
        };
        for (part, offset) in parts.into_iter().zip(offsets) {
            let whole_bytes = self.out.width(part).next_multiple_of(8);
            let part = self.out.resize(part, whole_bytes, false);
            let address = self.out.offset_by(address, offset);
            self.out.store(address, part, align_at(align, offset));
        }
        Ok(())
    }

    pub(super) fn load(&mut self, load: Value<'p>) -> Lowered {
        let address = self.accessed(load.operands()[0])?;
        let mut values = self.read(address, load.ty(), load.alignment())?;
        if load.is_volatile() {
            refuse_mapped(load.operands()[0])?;
            match &mut values[..] {
                [only] => *only = self.out.volatile(address, Some(*only), false),
                _ => _ = self.out.volatile(address, None, false),
            }
        }
        if load.attachment("noundef").is_some() {
            self.note_initialised(&values);
        }
        // On entry rustc loads the constants of debug variables, even invalid ones of dead code.
        let is_for_debugger =
            || matches!(address, Operand::Global(..)) && load.locations().next().is_none();
        if let (true, &[value]) = (self.checks_promises(), &values[..])
            && !is_for_debugger()
        {
            self.require_valid(load, value);
        }
        Ok(values)
    }

    /// Holds a loaded value to what the load's metadata says of its type.
    fn require_valid(&mut self, load: Value<'p>, value: Operand) {
        let otherwise = match self.is_strict() {
            true => Stop::Undefined(Fault::InvalidValue),
            false => broken_promise(),
        };
        if self.is_strict() && load.attachment("noundef").is_some() {
            self.out.push(Action::RequireInitialised(value));
        }
        if load.attachment("nonnull").is_some() {
            let is_null = self.equals(value, 0);
            self.out.forbid(is_null, otherwise.clone());
        }
        if let Some(ranges) = load.attachment("range") {
            let is_valid = self.is_within(value, &ranges.integers());
            self.out.require(is_valid, otherwise);
        }
    }

    pub(super) fn store(&mut self, store: Value<'p>) -> Lowered {
        let operands = store.operands();
        let address = self.accessed(operands[1])?;
        self.write_value(address, operands[0], store.alignment())?;
        if store.is_volatile() {
            refuse_mapped(operands[1])?;
            let value = self.scalar(operands[0]).ok();
            self.out.volatile(address, value, true);
        }
        Ok(Vec::new())
    }

    /// Marks the ranges that an intrinsic has read or written, if its flag makes it volatile.
    pub(super) fn note_volatile(
        &mut self,
        flag: Value<'p>,
        ranges: &[(Value<'p>, bool)],
    ) -> Lowered<()> {
        for &(address, is_write) in ranges.iter().filter(|_| flag.as_integer() != Some(0)) {
            let address = self.scalar(address)?;
            self.out.volatile(address, None, is_write);
        }
        Ok(())
    }

    /// A weak exchange is taken to succeed whenever a strong one does, as it does on x86-64.
    pub(super) fn compare_exchange(&mut self, exchange: Value<'p>) -> Lowered {
        let (operands, align) = (exchange.operands(), exchange.alignment());
        let address = self.accessed(operands[0])?;
        let (expected, new) = (self.scalar(operands[1])?, self.scalar(operands[2])?);
        let old = self.out.load(address, self.out.width(new), align);
        let matches = self.binary(Op::Equal, old, expected);
        let stored = self.select(matches, new, old);
        self.out.store(address, stored, align);
        Ok(vec![old, matches])
    }

    pub(super) fn read_modify_write(&mut self, update: Value<'p>) -> Lowered {
        let (operands, align) = (update.operands(), update.alignment());
        let address = self.accessed(operands[0])?;
        let value = self.scalar(operands[1])?;
        let old = self.out.load(address, self.out.width(value), align);
        let new = match update.atomic_operation() {
            0 => value,
            1 => self.binary(Op::Add, old, value),
            2 => self.binary(Op::Sub, old, value),
            3 => self.binary(Op::And, old, value),
            4 => {
                let both = self.binary(Op::And, old, value);
                self.out.not(both)
            }
            5 => self.binary(Op::Or, old, value),
            6 => self.binary(Op::Xor, old, value),
            7 => self.extremum("smax", old, value),
            8 => self.extremum("smin", old, value),
            9 => self.extremum("umax", old, value),
            10 => self.extremum("umin", old, value),
            _ => return Err(unsupported("this kind of atomic update")),
        };
        self.out.store(address, new, align);
        Ok(vec![old])
    }
}
