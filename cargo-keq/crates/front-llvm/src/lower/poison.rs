//! Poison, in IR of [`Dialect::Foreign`].
//!
//! A broken promise such as `nsw` is no fault yet, because a pass may have moved the operation to
//! where its result is not used. So a value has a bit for each way in which it may be poison.
//! Computations and phis pass those bits on, and any other use faults if one is set.

use keq_ir::{Fault, Op, Operand, Register, Stop};
use rustc_hash::FxHashSet;

use super::{Lowered, Lowerer, constant_bits, unsupported};
use crate::api::Shape;
use crate::{Dialect, Opcode, Value};

/// For each fault, one bit: the value is poison because of it.
pub(super) type Poison = Vec<(Fault, Operand)>;

pub(super) fn is_unset(operand: &Operand) -> bool {
    matches!(operand, Operand::Uninitialised(_))
}

pub(super) fn is_vector(value: Value<'_>) -> bool {
    matches!(value.ty().shape(), Shape::Vector(..))
}

/// Whether it is the constant `poison`, of a scalar type. In a vector or an aggregate, that stands
/// for parts which are not filled in yet.
fn is_scalar_poison(value: Value<'_>) -> bool {
    value.is_poison()
        && !matches!(
            value.ty().shape(),
            Shape::Vector(..) | Shape::Struct(_) | Shape::Array(..)
        )
}

/// Whether the instruction's result is poison when an operand is, and nothing else happens.
pub(super) fn passes_poison_on(instruction: Value<'_>) -> bool {
    use Opcode as O;
    match instruction.opcode() {
        Some(O::Call) => {
            (instruction.callee()).is_some_and(|callee| callee.name().starts_with("llvm."))
                && !matches!(instruction.ty().shape(), Shape::Void)
        }
        Some(O::Load | O::Store | O::Alloca | O::CmpXchg | O::AtomicRmw | O::Invoke) => false,
        Some(O::Freeze | O::InsertValue) | None => false,
        _ => true,
    }
}

/// The faults that the instruction's own promises can raise.
fn raised_by(instruction: Value<'_>) -> &'static [Fault] {
    use Opcode as O;
    let promises = instruction.flags().any();
    match instruction.opcode() {
        Some(O::ExtractElement) if instruction.operands()[1].as_integer().is_none() => {
            &[Fault::OutOfBounds]
        }
        Some(O::Add | O::Sub | O::Mul) if promises => &[Fault::Overflow],
        Some(O::Shl | O::LShr | O::AShr)
            if promises || instruction.operands()[1].as_integer().is_none() =>
        {
            &[Fault::Shift]
        }
        Some(O::Trunc) if promises => &[Fault::InvalidValue],
        _ if promises => &[Fault::Precondition],
        Some(O::FpToSi | O::FpToUi) => &[Fault::FloatToInteger],
        Some(O::GetElementPtr)
            if (instruction.operands()[1..].iter()).any(|index| index.as_integer().is_none()) =>
        {
            &[Fault::OutOfBounds]
        }
        Some(O::Call) if passes_poison_on(instruction) => &[Fault::Overflow, Fault::Precondition],
        _ => &[],
    }
}

/// The ways in which the phi may be poison.
fn reaching(phi: Value<'_>) -> Vec<Fault> {
    let (mut faults, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![phi]);
    while let Some(value) = pending.pop() {
        if is_scalar_poison(value) && !faults.contains(&Fault::Uninitialised) {
            faults.push(Fault::Uninitialised);
        }
        if value.function().is_none() || is_vector(value) || !seen.insert(value) {
            continue;
        }
        for fault in raised_by(value) {
            if !faults.contains(fault) {
                faults.push(*fault);
            }
        }
        if passes_poison_on(value) {
            pending.extend(value.operands());
        }
    }
    faults
}

impl<'p> Lowerer<'p> {
    /// Whether flags and their kin mean anything.
    pub(super) fn checks_promises(&self) -> bool {
        matches!(self.dialect, Dialect::Strict | Dialect::Foreign)
    }

    /// The current instruction promises that `condition` holds.
    pub(super) fn promise(&mut self, condition: Operand, fault: Fault) {
        if self.dialect != Dialect::Foreign {
            return self.require(condition, fault);
        }
        let is_broken = self.out.not(condition);
        self.promise_not(is_broken, fault);
    }

    /// The current instruction promises that `condition` does not hold.
    pub(super) fn promise_not(&mut self, condition: Operand, fault: Fault) {
        match self.dialect {
            Dialect::Foreign => self.raised.push((fault, condition)),
            _ => self.forbid(condition, fault),
        }
    }

    fn poison_of(&self, value: Value<'p>) -> Poison {
        if self.dialect == Dialect::Foreign && is_scalar_poison(value) {
            return vec![(Fault::Uninitialised, Operand::constant(1, 1))];
        }
        self.poison.get(&value).cloned().unwrap_or_default()
    }

    fn stop_on(&mut self, poison: Poison, stop: impl Fn(Fault) -> Stop) {
        for (fault, is_poison) in poison {
            self.out.forbid(is_poison, stop(fault));
        }
    }

    /// Faults if an operand is poison.
    pub(super) fn require_no_poison(&mut self, instruction: Value<'p>) {
        for operand in instruction.operands() {
            self.stop_on(self.poison_of(operand), Stop::Undefined);
        }
    }

    /// Lowers an instruction, and works out when its result is poison.
    pub(super) fn operation_with_poison(&mut self, instruction: Value<'p>) -> Lowered {
        use Opcode as O;
        let (operands, opcode) = (instruction.operands(), instruction.opcode());
        // Optimisers pass the constant for an argument that is not used, so it only goes uninitialised.
        let computes = passes_poison_on(instruction) || opcode == Some(O::Freeze);
        let used = operands.iter().filter(|one| computes || !one.is_poison());
        let mut poison = Vec::from_iter(used.flat_map(|&one| self.poison_of(one)));
        match opcode {
            Some(O::UDiv | O::SDiv | O::URem | O::SRem) => {
                self.stop_on(self.poison_of(operands[1]), Stop::Undefined);
            }
            Some(O::Select) if !is_vector(instruction) => {
                poison = self.selected_poison(&operands)?
            }
            Some(O::Freeze) => {
                if self.operands(operands[0])?.iter().any(is_unset) {
                    return Err(unsupported("a `freeze` of poison or `undef`"));
                }
                self.stop_on(std::mem::take(&mut poison), |_| {
                    unsupported("a `freeze` of poison")
                });
            }
            Some(O::InsertValue) => return self.insert_poison(instruction),
            _ if passes_poison_on(instruction) => {}
            _ => self.stop_on(std::mem::take(&mut poison), Stop::Undefined),
        }
        self.raised.clear();
        let mut results = self.operation(instruction)?;
        self.keep_lanes_unset(instruction, &mut results)?;
        self.promise_signs(instruction)?;
        poison.append(&mut self.raised);
        let poison = self.joined(poison);
        if is_vector(instruction) {
            self.stop_on(poison, |_| unsupported("poison in a vector"));
        } else if passes_poison_on(instruction) {
            self.poison.insert(instruction, poison);
        } else {
            self.stop_on(poison, Stop::Undefined);
        }
        Ok(results)
    }

    /// One bit for each fault.
    fn joined(&mut self, poison: Poison) -> Poison {
        let mut joined = Poison::new();
        for (fault, bit) in poison {
            match joined.iter_mut().find(|(other, _)| *other == fault) {
                _ if constant_bits(bit) == Some(0) => {}
                Some((_, earlier)) => *earlier = self.binary(Op::Or, *earlier, bit),
                None => joined.push((fault, bit)),
            }
        }
        joined
    }

    /// A `select` does not look at the value that it does not choose.
    fn selected_poison(&mut self, operands: &[Value<'p>]) -> Lowered<Poison> {
        let is_first = self.scalar(operands[0])?;
        let is_second = self.out.not(is_first);
        let mut poison = self.poison_of(operands[0]);
        for (value, is_chosen) in [(operands[1], is_first), (operands[2], is_second)] {
            for (fault, bit) in self.poison_of(value) {
                poison.push((fault, self.binary(Op::And, is_chosen, bit)));
            }
        }
        Ok(poison)
    }

    /// The other fields of an aggregate stay usable, so a poison field becomes uninitialised.
    fn insert_poison(&mut self, instruction: Value<'p>) -> Lowered {
        let (whole, field) = (instruction.operands()[0], instruction.operands()[1]);
        self.stop_on(self.poison_of(whole), |_| unsupported("a poison aggregate"));
        let mut parts = self.operands(field)?;
        for (_, is_poison) in self.poison_of(field) {
            for part in &mut parts {
                let nothing = Operand::Uninitialised(self.out.width(*part));
                *part = self.select(is_poison, nothing, *part);
            }
        }
        let own = self.values.insert(field, parts);
        let results = self.operation(instruction);
        match own {
            Some(own) => self.values.insert(field, own),
            None => self.values.remove(&field),
        };
        results
    }

    /// `nneg` and `samesign`.
    fn promise_signs(&mut self, instruction: Value<'p>) -> Lowered<()> {
        let flags = instruction.flags();
        if flags.non_negative || flags.same_sign {
            self.each_lane(&instruction.operands(), |this, lane| {
                let mut signs = this.like(lane[0], 0);
                for &operand in lane {
                    signs = this.binary(Op::Xor, signs, operand);
                }
                let is_broken = this.binary(Op::SignedLess, signs, this.like(signs, 0));
                this.promise_not(is_broken, Fault::Precondition);
                Ok(is_broken)
            })?;
        }
        Ok(())
    }

    /// Makes the phi as poison as `incoming`, which is the only value that it can have.
    pub(super) fn alias_poison(&mut self, phi: Value<'p>, incoming: Option<Value<'p>>) {
        let poison = incoming.map(|value| self.poison_of(value));
        if let Some(poison) = poison.filter(|poison| !poison.is_empty()) {
            self.poison.insert(phi, poison);
        }
    }

    /// The assignments that make the phi as poison as `incoming`.
    pub(super) fn poison_copies(
        &mut self,
        phi: Value<'p>,
        incoming: Option<Value<'p>>,
    ) -> Vec<(Register, Operand)> {
        let (Dialect::Foreign, Some(incoming)) = (self.dialect, incoming) else {
            return Vec::new();
        };
        let own = self.poison.entry(phi).or_insert_with(|| {
            let with_register = |fault| (fault, self.out.register(1).into());
            reaching(phi).into_iter().map(with_register).collect()
        });
        let (own, mut given) = (own.clone(), self.poison_of(incoming));
        let mut copies = Vec::new();
        for (fault, bit) in own {
            let at = given.iter().position(|(other, _)| *other == fault);
            let value = at.map_or(Operand::constant(0, 1), |at| given.swap_remove(at).1);
            if let Operand::Register(register) = bit {
                copies.push((register, value));
            }
        }
        self.stop_on(given, |_| unsupported("poison of this kind in a `phi`"));
        copies
    }
}
