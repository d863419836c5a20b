//! Types whose values are single numbers, and how values pass from one to another.

use keq_ir::{IntegerOp, Op, Type, TypeKind, mask, signed};
use keq_terms::{Reading, Term, Terms};

const SURROGATES: std::ops::RangeInclusive<u128> = 0xd800..=0xdfff;

#[derive(Clone, Debug, Eq)]
pub struct Scalar {
    pub name: String,
    pub kind: ScalarKind,
    pub is_signed: bool,
    /// The bits that hold it.
    pub width: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ScalarKind {
    Integer,
    NonZero,
    /// A mathematical integer, whose bits are a handle.
    Unbounded,
    Byte,
    Bool,
    Char,
    Float,
    Enum(Vec<(String, i128)>),
    /// An integer of which some values have names.
    OpenEnum {
        values: Vec<(String, i128)>,
        are_flags: bool,
    },
}

/// The low `width` bits of `value`, extended where it has fewer.
pub fn resize(terms: &Terms, value: Term, width: u32, is_signed: bool) -> Term {
    match is_signed {
        _ if width <= terms.width(value) => terms.extract(value, 0, width),
        true => terms.sign_extend(value, width),
        false => terms.zero_extend(value, width),
    }
}

/// Aliases of one type are equal.
impl PartialEq for Scalar {
    fn eq(&self, other: &Self) -> bool {
        (&self.kind, self.is_signed, self.width) == (&other.kind, other.is_signed, other.width)
    }
}

impl Scalar {
    pub fn of(ty: &Type, bit_width: Option<u32>) -> Option<Self> {
        let (mut kind, is_signed) = match &ty.kind {
            TypeKind::Integer { signed } => (ScalarKind::Integer, *signed),
            TypeKind::NonZero { signed } => (ScalarKind::NonZero, *signed),
            TypeKind::Unbounded => (ScalarKind::Unbounded, true),
            TypeKind::Byte { signed } => (ScalarKind::Byte, *signed),
            TypeKind::Bool => (ScalarKind::Bool, false),
            TypeKind::Char => (ScalarKind::Char, false),
            TypeKind::Float if matches!(ty.size, 4 | 8) => (ScalarKind::Float, false),
            TypeKind::Enum { signed, values } => (ScalarKind::Enum(values.clone()), *signed),
            _ => return None,
        };
        let width = bit_width.unwrap_or(u32::try_from(ty.size * 8).ok()?);
        if !(1..=keq_ir::MAX_BITS).contains(&width) {
            return None;
        }
        if let (ScalarKind::Enum(values), Some(_)) = (&mut kind, bit_width) {
            // A narrow bit-field holds what is left of each enumerator.
            for (_, value) in values {
                let bits = value.cast_unsigned() & mask(width);
                *value = if is_signed {
                    signed(bits, width)
                } else {
                    bits.cast_signed()
                };
            }
        }
        Some(Self {
            name: ty.name.clone(),
            kind,
            is_signed,
            width,
        })
    }

    /// Every number of so many bits, without a sign.
    pub fn unsigned(width: u32) -> Self {
        Self {
            width,
            ..Self::length()
        }
    }

    /// The type of a slice's length.
    pub fn length() -> Self {
        Self {
            name: "a length".into(),
            kind: ScalarKind::Integer,
            is_signed: false,
            width: keq_ir::POINTER_BITS,
        }
    }

    /// Gives an enum every number of its width.
    pub fn open(&mut self, are_flags: bool) {
        if let ScalarKind::Enum(values) = &mut self.kind {
            let values = std::mem::take(values);
            self.kind = ScalarKind::OpenEnum { values, are_flags };
        }
    }

    /// Whether every bit pattern is an integer.
    pub fn is_integer(&self) -> bool {
        matches!(
            self.kind,
            ScalarKind::Integer | ScalarKind::Byte | ScalarKind::OpenEnum { .. }
        )
    }

    pub(crate) fn is_unbounded(&self) -> bool {
        self.kind == ScalarKind::Unbounded
    }

    pub fn reading(&self) -> Reading {
        match self.kind {
            ScalarKind::Float => Reading::Float,
            ScalarKind::Bool => Reading::Bool,
            ScalarKind::Unbounded => Reading::Integer,
            _ if self.is_signed => Reading::Signed,
            _ => Reading::Unsigned,
        }
    }

    /// Its values as inclusive ranges of (is not negative, bits), which order as the numbers do.
    fn ranges(&self) -> Vec<[(bool, u128); 2]> {
        let number = |value: i128| (value >= 0 || !self.is_signed, value.cast_unsigned());
        let natural = |low, high| [(true, low), (true, high)];
        match &self.kind {
            ScalarKind::Bool => vec![natural(0, 1)],
            ScalarKind::Char => vec![
                natural(0, SURROGATES.start() - 1),
                natural(SURROGATES.end() + 1, char::MAX.into()),
            ],
            ScalarKind::Enum(values) => values
                .iter()
                .map(|&(_, value)| [number(value); 2])
                .collect(),
            ScalarKind::NonZero if self.is_signed => vec![
                [(false, !mask(self.width - 1)), (false, u128::MAX)],
                natural(1, mask(self.width - 1)),
            ],
            ScalarKind::NonZero => vec![natural(1, mask(self.width))],
            _ if self.is_signed => {
                vec![[(false, !mask(self.width - 1)), (true, mask(self.width - 1))]]
            }
            _ => vec![natural(0, mask(self.width))],
        }
    }

    /// Whether each of its values is evidently one of `other`'s.
    pub fn is_within(&self, other: &Self) -> bool {
        if self.is_unbounded() || other.is_unbounded() {
            return other.is_unbounded();
        }
        let theirs = other.ranges();
        let is_covered = |[low, high]: &[(bool, u128); 2]| {
            theirs.iter().any(|[from, to]| from <= low && high <= to)
        };
        self.kind == ScalarKind::Float || self.ranges().iter().all(is_covered)
    }

    /// One bit: `bits` are one of its values.
    pub fn is_valid(&self, terms: &Terms, bits: Term) -> Term {
        let constant = |value: u128| terms.constant(value, self.width);
        match &self.kind {
            ScalarKind::Integer
            | ScalarKind::Unbounded
            | ScalarKind::Byte
            | ScalarKind::Float
            | ScalarKind::OpenEnum { .. } => terms.truth(true),
            ScalarKind::NonZero => terms.not(terms.equal(bits, constant(0))),
            ScalarKind::Bool => terms.less_or_equal(bits, constant(1)),
            ScalarKind::Char => {
                let outside = [
                    terms.less(bits, constant(*SURROGATES.start())),
                    terms.less(constant(*SURROGATES.end()), bits),
                ];
                terms.and(
                    terms.any(outside),
                    terms.less_or_equal(bits, constant(char::MAX.into())),
                )
            }
            ScalarKind::Enum(values) => {
                let mut patterns: Vec<_> = values
                    .iter()
                    .map(|&(_, value)| value.cast_unsigned() & mask(self.width))
                    .collect();
                patterns.sort_unstable();
                patterns.dedup();
                terms.any(patterns.chunk_by(|low, high| high - low == 1).map(|run| {
                    terms.less_or_equal(
                        terms.sub(bits, constant(run[0])),
                        constant(run.len() as u128 - 1),
                    )
                }))
            }
        }
    }

    /// Some value of the type.
    pub(crate) fn any_value(&self) -> u128 {
        match &self.kind {
            ScalarKind::Enum(values) => values
                .first()
                .map_or(0, |&(_, value)| value.cast_unsigned()),
            ScalarKind::NonZero => 1,
            _ => 0,
        }
    }

    /// What a variable of this type stands for.
    pub(crate) fn value_of(&self, terms: &Terms, variable: Term) -> Term {
        if self.is_unbounded() {
            terms.apply(IntegerOp::Named.into(), &[variable])
        } else {
            variable
        }
    }

    /// The same number as a mathematical integer.
    fn exact(&self, terms: &Terms, bits: Term) -> Term {
        let op = if self.is_unbounded() {
            IntegerOp::Named
        } else {
            IntegerOp::from_bits(self.is_signed)
        };
        terms.apply(op.into(), &[bits])
    }

    /// One bit: the mathematical `integer` lies between the least and the greatest number that so
    /// many bits hold. It is stated as two bounds, from which the solver takes the integer's width.
    fn has_room_for(&self, terms: &Terms, integer: Term) -> Term {
        let greatest = mask(self.width - u32::from(self.is_signed));
        let least = if self.is_signed { !greatest } else { 0 };
        let [least, greatest] =
            [least, greatest].map(|bits| self.exact(terms, terms.constant(bits, self.width)));
        let at_most = |a, b| terms.not(terms.apply(IntegerOp::Less.into(), &[b, a]));
        terms.and(at_most(least, integer), at_most(integer, greatest))
    }

    /// The same number in `width` bits, wrapping if it does not fit.
    pub fn resize(&self, terms: &Terms, bits: Term, width: u32) -> Term {
        match self.is_unbounded() {
            true => terms.apply(IntegerOp::ToBits(width).into(), &[bits]),
            false => resize(terms, bits, width, self.is_signed),
        }
    }

    pub(crate) fn is_negative(&self, terms: &Terms, bits: Term) -> Term {
        if self.is_signed {
            let less = if self.is_unbounded() {
                IntegerOp::Less.into()
            } else {
                Op::SignedLess
            };
            terms.apply(less, &[bits, terms.constant(0, self.width)])
        } else {
            terms.truth(false)
        }
    }

    /// One bit: `bits` of this type and `other_bits` of `other` are the same value. All NaNs are one.
    pub(crate) fn equals(&self, terms: &Terms, bits: Term, other: &Self, other_bits: Term) -> Term {
        if self.kind == ScalarKind::Float {
            let is_nan = |bits| terms.not(terms.apply(Op::FloatEqual, &[bits, bits]));
            return terms.or(
                terms.equal(bits, other_bits),
                terms.and(is_nan(bits), is_nan(other_bits)),
            );
        }
        if self.is_unbounded() || other.is_unbounded() {
            return terms.equal(self.exact(terms, bits), other.exact(terms, other_bits));
        }
        let width = self.width.max(other.width);
        let same_bits = terms.equal(
            self.resize(terms, bits, width),
            other.resize(terms, other_bits, width),
        );
        match (self.is_signed, other.is_signed) {
            (true, false) if other.width == width => {
                terms.and(same_bits, terms.not(self.is_negative(terms, bits)))
            }
            (false, true) if self.width == width => {
                terms.and(same_bits, terms.not(other.is_negative(terms, other_bits)))
            }
            _ => same_bits,
        }
    }

    /// The value as an `other`, and one bit: that type holds it.
    pub fn convert(&self, terms: &Terms, bits: Term, other: &Self) -> (Term, Term) {
        if other.is_unbounded() {
            return (self.exact(terms, bits), terms.truth(true));
        }
        let converted = self.resize(terms, bits, other.width);
        if self.is_within(other) {
            return (converted, terms.truth(true));
        }
        let is_kept = if self.is_unbounded() {
            other.has_room_for(terms, bits)
        } else {
            self.equals(terms, bits, other, converted)
        };
        (
            converted,
            terms.and(is_kept, other.is_valid(terms, converted)),
        )
    }

    /// As people write the value.
    pub fn show(&self, terms: &Terms, bits: u128) -> String {
        let number = || {
            if self.is_signed {
                signed(bits, self.width).to_string()
            } else {
                bits.to_string()
            }
        };
        match &self.kind {
            ScalarKind::Unbounded => (terms.integers().value(bits))
                .map_or_else(|| "no integer".into(), |value| value.to_string()),
            ScalarKind::Bool if bits <= 1 => (bits == 1).to_string(),
            ScalarKind::Float if self.width == 32 => format!("{:?}", f32::from_bits(bits as u32)),
            ScalarKind::Float => format!("{:?}", f64::from_bits(bits as u64)),
            ScalarKind::Char => char::from_u32(bits as u32)
                .map_or_else(number, |character| format!("{character:?}")),
            ScalarKind::Enum(values) | ScalarKind::OpenEnum { values, .. } => {
                let named = values
                    .iter()
                    .find(|&&(_, value)| value.cast_unsigned() & mask(self.width) == bits);
                named.map_or_else(number, |(name, _)| name.clone())
            }
            _ => number(),
        }
    }
}
