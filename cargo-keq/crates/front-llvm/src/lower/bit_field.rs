//! The integers, wider than a register, in which clang keeps a long run of bit-fields.
//!
//! Such a value is one operand for each word. clang only moves and masks it, and all else is refused.

use keq_ir::{MAX_BITS, Op, Operand};

use super::memory::align_at;
use super::{Lowered, Lowerer, unsupported};
use crate::api::{Shape, Type};
use crate::{Dialect, Opcode, Value, ValueKind};

const WORD: u32 = 64;
/// Far beyond any struct in use; each access costs time in proportion.
const WIDEST: u32 = 1 << 16;

/// The type of the instruction's result or of an operand, if that is too wide for a register.
pub(super) fn wide_type(instruction: Value<'_>) -> Option<Type<'_>> {
    let values = instruction.operands().into_iter().chain([instruction]);
    values
        .map(Value::ty)
        .find(|ty| matches!(ty.shape(), Shape::Integer(width) if width > MAX_BITS))
}

/// The widths of the operands that hold an integer of `width` bits.
fn word_widths(width: u32) -> Vec<u32> {
    if width <= MAX_BITS {
        return vec![width];
    }
    let starts = (0..width).step_by(WORD as usize);
    starts.map(|start| WORD.min(width - start)).collect()
}

/// The lowest `count` words of a decimal number, in two's complement.
fn words_of(decimal: &str, count: usize) -> Option<Vec<u64>> {
    let (sign, digits) = decimal
        .strip_prefix('-')
        .map_or((1, decimal), |it| (-1, it));
    let mut words = vec![0; count];
    for digit in digits.chars() {
        let mut carry = sign * i128::from(digit.to_digit(10)?);
        for word in &mut words {
            carry += i128::from(*word) * 10;
            (*word, carry) = (carry as u64, carry >> WORD);
        }
    }
    Some(words)
}

impl<'p> Lowerer<'p> {
    /// Lowers an instruction whose [`wide_type`] is `ty`.
    pub(super) fn bit_field_step(&mut self, step: Value<'p>, ty: Type<'p>) -> Lowered {
        use Opcode as O;
        let refusal = || unsupported(ty.unsupported_phrase());
        let width = match ty.shape() {
            Shape::Integer(width @ ..=WIDEST) if width % 8 == 0 => width,
            _ => return Err(refusal()),
        };
        // The operators of a `_BitInt` have rules of their own, and other names.
        let is_ours =
            step.name().starts_with("bf.") || matches!(step.opcode(), Some(O::Store | O::ZExt));
        if self.dialect != Dialect::Instrumented || !is_ours {
            return Err(refusal());
        }
        let (operands, widths) = (step.operands(), word_widths(width));
        let offsets = (0..).step_by(WORD as usize / 8);
        match (step.opcode(), &operands[..]) {
            (Some(O::Load), &[address]) => {
                let start = self.accessed(address)?;
                let load = |(width, offset)| {
                    let address = self.out.offset_by(start, offset);
                    (self.out).load(address, width, align_at(step.alignment(), offset))
                };
                Ok(widths.into_iter().zip(offsets).map(load).collect())
            }
            (Some(O::Store), &[value, address]) => {
                let start = self.accessed(address)?;
                for (word, offset) in self.words(value, &widths)?.into_iter().zip(offsets) {
                    let address = self.out.offset_by(start, offset);
                    (self.out).store(address, word, align_at(step.alignment(), offset));
                }
                Ok(Vec::new())
            }
            (Some(opcode @ (O::And | O::Or)), &[left, right]) => {
                let op = if opcode == O::And { Op::And } else { Op::Or };
                let both =
                    (self.words(left, &widths)?.into_iter()).zip(self.words(right, &widths)?);
                Ok(both.map(|(a, b)| self.binary(op, a, b)).collect())
            }
            (Some(opcode @ (O::Shl | O::LShr | O::AShr)), &[value, amount]) => {
                let amount = amount
                    .text()
                    .rsplit(' ')
                    .next()
                    .and_then(|it| it.parse().ok());
                let amount = amount.filter(|&it| it < width).ok_or_else(refusal)?;
                let words = self.words(value, &widths)?;
                Ok(self.shifted(opcode, &words, amount, &widths))
            }
            (Some(O::Trunc | O::ZExt), &[value]) => {
                let Shape::Integer(to) = step.ty().shape() else {
                    return Err(refusal());
                };
                let parts = self.operands(value)?;
                Ok(self.regroup(&parts, &word_widths(to)))
            }
            _ => Err(refusal()),
        }
    }

    fn words(&mut self, value: Value<'p>, widths: &[u32]) -> Lowered {
        if value.kind() != ValueKind::Number {
            return self.operands(value);
        }
        let text = value.text();
        let words = (text.rsplit(' ').next()).and_then(|it| words_of(it, widths.len()));
        let words = words.ok_or_else(|| unsupported(format!("the constant `{text}`")))?;
        let constant = |(word, &width): (u64, _)| Operand::constant(word.into(), width);
        Ok(words.into_iter().zip(widths).map(constant).collect())
    }

    fn shifted(
        &mut self,
        opcode: Opcode,
        words: &[Operand],
        amount: u32,
        widths: &[u32],
    ) -> Vec<Operand> {
        if amount == 0 {
            return words.to_vec();
        }
        let gap = word_widths(amount);
        let fill = match (opcode, words.last()) {
            (Opcode::AShr, Some(&top)) => self.out.extract(top, self.out.width(top) - 1, 1),
            _ => Operand::constant(0, 1),
        };
        let filling = Vec::from_iter(gap.iter().map(|&width| self.out.resize(fill, width, true)));
        if opcode == Opcode::Shl {
            return self.regroup(&[&filling, words].concat(), widths);
        }
        let mut parts = self.regroup(&[words, &filling].concat(), &[&gap, widths].concat());
        parts.split_off(gap.len())
    }
}
