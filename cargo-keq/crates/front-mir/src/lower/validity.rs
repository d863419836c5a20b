//! Checking that bytes are a value of their type.

use keq_ir::{Action, Fault, Op, Operand, Stop};

use super::arithmetic::{at_most, is_not_zero};
use super::value::{Value, bit_width};
use super::{FALSE, Lowering, TRUE};
use crate::layout::{Field, Layout, Scalar, Shape, Tag, Variant};

/// A larger value is checked only as its parts are used.
const MAX_CHECKED_SIZE: u64 = 256;
const INVALID: Stop = Stop::Undefined(Fault::InvalidValue);

impl Lowering<'_> {
    pub(super) fn require_valid(&mut self, value: &Value, layout: &Layout) {
        if !self.site.is_trusted && layout.size <= MAX_CHECKED_SIZE {
            self.check(value, layout, 0, TRUE);
        }
    }

    /// Checks the part at `offset`, if `guard` is set.
    fn check(&mut self, value: &Value, layout: &Layout, offset: u64, guard: Operand) {
        if !layout.is_inhabited {
            return self.code.forbid(guard, INVALID);
        }
        match &layout.shape {
            _ if layout.size == 0 => {}
            Shape::Scalar(scalar) => {
                let bits = self.guarded_bits(value, offset, layout.size, guard, 1);
                let is_valid = self.is_valid(bits, *scalar);
                self.code.require(is_valid, INVALID);
            }
            Shape::Struct(fields) => self.check_fields(value, fields, offset, guard),
            Shape::Array(element, count) => {
                for index in 0..*count {
                    self.check(value, element, offset + index * element.size, guard);
                }
            }
            Shape::Enum(Some(tag), variants) => {
                self.check_enum(value, *tag, variants, offset, guard)
            }
            Shape::Enum(None, variants) => {
                for variant in variants.iter().filter(|variant| variant.is_inhabited()) {
                    self.check_fields(value, &variant.fields, offset, guard);
                }
            }
            Shape::Union(_) | Shape::Outline(_) => {}
        }
    }

    fn check_fields(&mut self, value: &Value, fields: &[Field], offset: u64, guard: Operand) {
        for field in fields {
            self.check(value, &field.layout, offset + field.offset, guard);
        }
    }

    /// Initialised bits of the value; `otherwise` unless `guard` is set.
    fn guarded_bits(
        &mut self,
        value: &Value,
        offset: u64,
        size: u64,
        guard: Operand,
        otherwise: u128,
    ) -> Operand {
        let mut bits = self.bits_at(value, offset, size);
        if guard != TRUE {
            let otherwise = Operand::constant(otherwise, bit_width(size));
            bits = self.code.compute(Op::Select, &[guard, bits, otherwise]);
        }
        if matches!(bits, Operand::Register(_) | Operand::Uninitialised(_)) {
            self.code.push(Action::RequireInitialised(bits));
        }
        bits
    }

    fn is_valid(&mut self, bits: Operand, scalar: Scalar) -> Operand {
        let code = &mut self.code;
        let width = code.width(bits);
        let number = |value| Operand::constant(value, width);
        match scalar {
            Scalar::Number | Scalar::Pointer => TRUE,
            Scalar::NonNull if !matches!(bits, Operand::Register(_) | Operand::Constant { .. }) => {
                TRUE
            }
            Scalar::NonZero | Scalar::NonNull => is_not_zero(code, bits),
            Scalar::Bool => code.compute(Op::UnsignedLess, &[bits, number(2)]),
            Scalar::Char => {
                let is_low = code.compute(Op::UnsignedLess, &[bits, number(0xd800)]);
                let above_surrogates = code.compute(Op::Sub, &[bits, number(0xe000)]);
                let is_high = code.compute(
                    Op::UnsignedLess,
                    &[above_surrogates, number(0x11_0000 - 0xe000)],
                );
                code.compute(Op::Or, &[is_low, is_high])
            }
        }
    }

    fn check_enum(
        &mut self,
        value: &Value,
        tag: Tag,
        variants: &[Variant],
        offset: u64,
        guard: Operand,
    ) {
        let inhabited = || variants.iter().filter(|variant| variant.is_inhabited());
        let some_tag = inhabited().find_map(|variant| variant.tag).unwrap_or(0);
        let bits = self.guarded_bits(value, offset + tag.offset, tag.size, guard, some_tag);
        if !tag.is_niche {
            self.require_known_tag(bits, variants);
        }
        for variant in inhabited() {
            // In an `Option<&T>`, whatever is not the tag is a value.
            let is_all_tag = matches!(&variant.fields[..], [field] if tag.is_niche
                && field.offset == tag.offset
                && matches!(field.layout.shape, Shape::Scalar(Scalar::NonNull)));
            if variant.fields.is_empty() || is_all_tag {
                continue;
            }
            let is_active = match variant.tag {
                Some(_) => self.is_tag_among(bits, std::slice::from_ref(variant)),
                None => {
                    let is_other = self.is_tag_among(bits, variants);
                    self.code.not(is_other)
                }
            };
            let guard = self.code.compute(Op::And, &[guard, is_active]);
            self.check_fields(value, &variant.fields, offset, guard);
        }
    }

    fn is_tag_among(&mut self, bits: Operand, variants: &[Variant]) -> Operand {
        let inhabited = variants.iter().filter(|variant| variant.is_inhabited());
        let mut tags: Vec<u128> = inhabited.filter_map(|variant| variant.tag).collect();
        tags.sort_unstable();
        let code = &mut self.code;
        let width = code.width(bits);
        let mut is_among = FALSE;
        for run in tags.chunk_by(|low, high| low + 1 == *high) {
            let position = code.compute(Op::Sub, &[bits, Operand::constant(run[0], width)]);
            let last = Operand::constant(run.len() as u128 - 1, width);
            let is_within = at_most(code, position, last);
            is_among = code.compute(Op::Or, &[is_among, is_within]);
        }
        is_among
    }

    pub(super) fn require_known_tag(&mut self, bits: Operand, variants: &[Variant]) {
        if !self.site.is_trusted {
            let is_known = self.is_tag_among(bits, variants);
            self.code.require(is_known, INVALID);
        }
    }
}
