//! Rewrites integers that are computed from bit-vectors as bit-vectors that are wide enough.
//!
//! Each integer gets a range that holds on every input, whatever the goal assumes. Arithmetic that
//! wraps at a width which holds the result's range gives that result, so nothing is approximated.

use keq_ir::{IntegerOp, MAX_BITS, Op, mask};
use keq_terms::store::{Operands, Store, Term};
use num_bigint::BigInt;
use rustc_hash::FxHashMap;

/// Those of machine types, so that the terms meet the ones that the other side computes.
const WIDTHS: [u32; 5] = [8, 16, 32, 64, MAX_BITS];

/// Inclusive bounds.
#[derive(Clone)]
pub(super) struct Range {
    min: BigInt,
    max: BigInt,
}

/// How a bit-vector holds an integer.
#[derive(Clone, Copy)]
pub(super) struct Format {
    pub width: u32,
    pub is_signed: bool,
}

impl Range {
    /// The least that holds all of `values`.
    pub fn of<const N: usize>(mut values: [BigInt; N]) -> Self {
        values.sort();
        Self {
            min: values[0].clone(),
            max: values[N - 1].clone(),
        }
    }

    fn union(&self, other: &Self) -> Self {
        Self::of([&self.min, &self.max, &other.min, &other.max].map(BigInt::clone))
    }

    /// The range of `operator`, which must have its extremes where both operands have theirs.
    fn corners(&self, other: &Self, operator: fn(&BigInt, &BigInt) -> BigInt) -> Self {
        let (a, b) = ([&self.min, &self.max], [&other.min, &other.max]);
        Self::of([(0, 0), (0, 1), (1, 0), (1, 1)].map(|(i, j)| operator(a[i], b[j])))
    }

    fn negated(&self) -> Self {
        Self::of([-&self.min, -&self.max])
    }

    fn contains(&self, value: i8) -> bool {
        self.min <= value.into() && self.max >= value.into()
    }

    /// The narrowest that holds it.
    pub fn format(&self) -> Option<Format> {
        let is_signed = self.min < BigInt::ZERO;
        let bits = (self.max.clone().max(!&self.min)).bits() + u64::from(is_signed);
        let width = WIDTHS.into_iter().find(|&width| bits <= width.into())?;
        Some(Format { width, is_signed })
    }
}

/// An integer, as the value of a bit-vector.
#[derive(Clone)]
struct Exact {
    bits: Term,
    is_signed: bool,
    range: Range,
}

/// Truth values without integers that hold on the same inputs as `goal`. `None` if an integer is a
/// variable, or needs more bits than a bit-vector has.
pub(super) fn narrowed(store: &mut Store, goal: &[Term]) -> Option<Vec<Term>> {
    let mut narrower = Narrower {
        store,
        integers: FxHashMap::default(),
        bit_vectors: FxHashMap::default(),
    };
    for term in narrower.store.cone(goal) {
        narrower.visit(term)?;
    }
    Some(goal.iter().map(|term| narrower.bit_vectors[term]).collect())
}

struct Narrower<'a> {
    store: &'a mut Store,
    integers: FxHashMap<Term, Exact>,
    bit_vectors: FxHashMap<Term, Term>,
}

impl Narrower<'_> {
    fn visit(&mut self, term: Term) -> Option<()> {
        let operands = self.store.operands(term).iter();
        let bits: Operands = (operands.clone())
            .filter_map(|operand| self.bit_vectors.get(operand).copied())
            .collect();
        let integers: Vec<Exact> = operands
            .filter_map(|operand| self.integers.get(operand).cloned())
            .collect();
        let result = match (self.store.integer_op(term), &integers[..]) {
            (None, _) => self.store.rebuild(term, &bits),
            (Some(IntegerOp::ToBits(width)), [a]) => self.at(a, width),
            (Some(op @ (IntegerOp::Equal | IntegerOp::Less)), [a, b]) => self.compare(op, a, b)?,
            (Some(op), _) => {
                let exact = self.integer(op, term, &bits, &integers)?;
                self.integers.insert(term, exact);
                return Some(());
            }
        };
        self.bit_vectors.insert(term, result);
        Some(())
    }

    fn integer(
        &mut self,
        op: IntegerOp,
        term: Term,
        bits: &[Term],
        integers: &[Exact],
    ) -> Option<Exact> {
        match (op, integers) {
            (IntegerOp::Named, []) => self.literal(self.store.as_integer(term)?),
            (IntegerOp::FromSigned | IntegerOp::FromUnsigned, []) => {
                let (facts, is_signed) = (self.store.facts(bits[0]), op == IntegerOp::FromSigned);
                let range = Range::of(match is_signed {
                    true => [facts.signed_min.into(), facts.signed_max.into()],
                    false => [facts.min.into(), facts.max.into()],
                });
                Some(Exact {
                    bits: bits[0],
                    is_signed,
                    range,
                })
            }
            (IntegerOp::Negate, [a]) => self.negate(a),
            (IntegerOp::Add, [a, b]) => self.arithmetic(Op::Add, a, b, |a, b| a + b),
            (IntegerOp::Sub, [a, b]) => self.arithmetic(Op::Sub, a, b, |a, b| a - b),
            (IntegerOp::Mul, [a, b]) => self.arithmetic(Op::Mul, a, b, |a, b| a * b),
            (IntegerOp::Div, [a, b]) => self.quotient(a, b),
            (IntegerOp::Mod, [a, b]) => self.remainder(a, b),
            (IntegerOp::Select, [a, b]) => self.select(bits[0], a, b),
            _ => None,
        }
    }

    /// The low `width` bits of the integer's two's complement.
    fn at(&mut self, integer: &Exact, width: u32) -> Term {
        match integer.is_signed {
            _ if width <= self.store.width(integer.bits) => {
                self.store.extract(integer.bits, 0, width)
            }
            true => self.store.sign_extend(integer.bits, width),
            false => self.store.zero_extend(integer.bits, width),
        }
    }

    /// The integer within `range` whose low bits `compute` gives, for a width.
    fn within(
        &mut self,
        range: Range,
        compute: impl FnOnce(&mut Self, u32) -> Term,
    ) -> Option<Exact> {
        let Format { width, is_signed } = range.format()?;
        let bits = compute(self, width);
        Some(Exact {
            bits,
            is_signed,
            range,
        })
    }

    fn literal(&mut self, value: BigInt) -> Option<Exact> {
        let bits = (&value & BigInt::from(mask(MAX_BITS))).try_into().ok()?;
        self.within(Range::of([value]), |this, width| {
            this.store.constant(bits, width)
        })
    }

    fn apply(&mut self, op: Op, a: &Exact, b: &Exact, width: u32) -> Term {
        let operands = [self.at(a, width), self.at(b, width)];
        self.store.apply(op, &operands)
    }

    fn arithmetic(
        &mut self,
        op: Op,
        a: &Exact,
        b: &Exact,
        operator: fn(&BigInt, &BigInt) -> BigInt,
    ) -> Option<Exact> {
        let range = a.range.corners(&b.range, operator);
        self.within(range, |this, width| this.apply(op, a, b, width))
    }

    fn negate(&mut self, a: &Exact) -> Option<Exact> {
        let zero = self.literal(BigInt::ZERO)?;
        self.arithmetic(Op::Sub, &zero, a, |a, b| a - b)
    }

    fn select(&mut self, condition: Term, a: &Exact, b: &Exact) -> Option<Exact> {
        self.within(a.range.union(&b.range), |this, width| {
            let (a, b) = (this.at(a, width), this.at(b, width));
            this.store.select(condition, a, b)
        })
    }

    fn compare(&mut self, op: IntegerOp, a: &Exact, b: &Exact) -> Option<Term> {
        let (is_less, is_below) = (op == IntegerOp::Less, a.range.max < b.range.min);
        if is_below || a.range.min > b.range.max || (is_less && a.range.min == b.range.max) {
            return Some(self.store.truth(is_less && is_below));
        }
        let format = a.range.union(&b.range).format()?;
        let op = match (is_less, format.is_signed) {
            (false, _) => Op::Equal,
            (true, true) => Op::SignedLess,
            (true, false) => Op::UnsignedLess,
        };
        Some(self.apply(op, a, b, format.width))
    }

    /// The exponent of a divisor that is a constant power of two.
    fn as_shift(divisor: &Exact) -> Option<u32> {
        let Range { min, max } = &divisor.range;
        let value = u128::try_from(min).ok().filter(|_| min == max)?;
        value.is_power_of_two().then(|| value.trailing_zeros())
    }

    /// Divides as the machine does, at the operands' own width so that the term meets the
    /// machine's, and then rounds as `div` does.
    fn quotient(&mut self, a: &Exact, b: &Exact) -> Option<Exact> {
        let Format { width, is_signed } = a.range.union(&b.range).format()?;
        let zero = self.literal(BigInt::ZERO)?;
        let shrunk = a.range.union(&zero.range);
        let (x, y) = (self.at(a, width), self.at(b, width));
        if let Some(shift) = Self::as_shift(b) {
            let op = if is_signed {
                Op::SignedShiftRight
            } else {
                Op::UnsignedShiftRight
            };
            let bits = self.store.with_constant(op, x, shift.into());
            return Some(Exact {
                bits,
                is_signed,
                range: shrunk,
            });
        }
        let bits = if is_signed {
            let truncated = self.store.apply(Op::SignedDiv, &[x, y]);
            let remainder = self.store.apply(Op::SignedRem, &[x, y]);
            let down_or_up =
                [mask(width), 1].map(|step| self.store.with_constant(Op::Add, truncated, step));
            self.if_negative(remainder, y, down_or_up, truncated)
        } else {
            self.store.apply(Op::UnsignedDiv, &[x, y])
        };
        // The least number divided by -1 is the one quotient that these bits do not hold.
        let range = if b.range.min < BigInt::ZERO {
            shrunk.union(&shrunk.negated())
        } else {
            shrunk
        };
        let mut quotient = Exact {
            bits,
            is_signed,
            range,
        };
        if b.range.contains(-1) {
            let (is_minus_one, negated) = (
                self.store.with_constant(Op::Equal, y, mask(width)),
                self.negate(a)?,
            );
            quotient = self.select(is_minus_one, &negated, &quotient)?;
        }
        if b.range.contains(0) {
            let is_zero = self.store.with_constant(Op::Equal, y, 0);
            quotient = self.select(is_zero, &zero, &quotient)?;
        }
        Some(quotient)
    }

    fn remainder(&mut self, a: &Exact, b: &Exact) -> Option<Exact> {
        let Format { width, is_signed } = a.range.union(&b.range).format()?;
        let (x, y) = (self.at(a, width), self.at(b, width));
        let bits = if let Some(shift) = Self::as_shift(b) {
            self.store.with_constant(Op::And, x, mask(shift))
        } else if is_signed {
            let remainder = self.store.apply(Op::SignedRem, &[x, y]);
            let raised = [Op::Add, Op::Sub].map(|op| self.store.apply(op, &[remainder, y]));
            self.if_negative(remainder, y, raised, remainder)
        } else {
            self.store.apply(Op::UnsignedRem, &[x, y])
        };
        let size = b.range.union(&b.range.negated()).max.max(1.into());
        let mut range = Range::of([BigInt::ZERO, size - 1]);
        if b.range.contains(0) {
            range = range.union(&a.range);
        }
        Some(Exact {
            bits,
            is_signed,
            range,
        })
    }

    /// For a negative `remainder`, the first of `corrected`, or the second if `divisor` is negative too.
    fn if_negative(
        &mut self,
        remainder: Term,
        divisor: Term,
        corrected: [Term; 2],
        otherwise: Term,
    ) -> Term {
        let [needs_correction, is_reversed] =
            [remainder, divisor].map(|bits| self.store.with_constant(Op::SignedLess, bits, 0));
        let corrected = self.store.select(is_reversed, corrected[1], corrected[0]);
        self.store.select(needs_correction, corrected, otherwise)
    }
}
