//! What holds of a term on every input: known bits, and unsigned and signed bounds.

use keq_ir::Op;

use crate::bits::{length, mask, sign_bit, signed, signed_max, signed_min, wrap};
use crate::bounds::{Bound, bound_if};
use crate::store::{Kind, Node, Store, TableData, Term};

/// Bounds are inclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Facts {
    pub zeros: u128,
    pub ones: u128,
    pub min: u128,
    pub max: u128,
    pub signed_min: i128,
    pub signed_max: i128,
}

impl Facts {
    pub fn exactly(bits: u128, width: u32) -> Self {
        let value = signed(bits, width);
        let zeros = !bits & mask(width);
        Self {
            zeros,
            ones: bits,
            min: bits,
            max: bits,
            signed_min: value,
            signed_max: value,
        }
    }

    pub fn unknown(width: u32) -> Self {
        Self {
            zeros: 0,
            ones: 0,
            min: 0,
            max: mask(width),
            signed_min: signed_min(width),
            signed_max: signed_max(width),
        }
    }

    pub fn between(min: u128, max: u128, width: u32) -> Self {
        Self {
            min,
            max,
            ..Self::unknown(width)
        }
    }

    pub fn between_signed(signed_min: i128, signed_max: i128, width: u32) -> Self {
        Self {
            signed_min,
            signed_max,
            ..Self::unknown(width)
        }
    }

    /// The values from `start` to `start + span`, modulo 2^width.
    pub fn arc(start: u128, span: u128, width: u32) -> Self {
        let mut facts = Self::unknown(width);
        if span <= mask(width) {
            let (start, end) = (start & mask(width), start.wrapping_add(span) & mask(width));
            if start <= end {
                (facts.min, facts.max) = (start, end);
            }
            if signed(start, width) <= signed(end, width) {
                (facts.signed_min, facts.signed_max) = (signed(start, width), signed(end, width));
            }
        }
        facts
    }

    /// The shorter of the two ranges, as its start and its span.
    pub fn as_arc(&self) -> (u128, u128) {
        let signed_span = self.signed_max.abs_diff(self.signed_min);
        if signed_span < self.max - self.min {
            (self.signed_min.cast_unsigned(), signed_span)
        } else {
            (self.min, self.max - self.min)
        }
    }

    pub fn known(&self) -> u128 {
        self.zeros | self.ones
    }

    pub fn is_empty(&self) -> bool {
        self.zeros & self.ones != 0 || self.min > self.max || self.signed_min > self.signed_max
    }

    pub fn contains(&self, bits: u128, width: u32) -> bool {
        !self.meet(&Self::exactly(bits, width)).is_empty()
    }

    /// What holds of a value that has both sets of facts.
    pub fn meet(&self, other: &Self) -> Self {
        Self {
            zeros: self.zeros | other.zeros,
            ones: self.ones | other.ones,
            min: self.min.max(other.min),
            max: self.max.min(other.max),
            signed_min: self.signed_min.max(other.signed_min),
            signed_max: self.signed_max.min(other.signed_max),
        }
    }

    /// What holds of a value that has one set of facts or the other.
    fn join(&self, other: &Self) -> Self {
        Self {
            zeros: self.zeros & other.zeros,
            ones: self.ones & other.ones,
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            signed_min: self.signed_min.min(other.signed_min),
            signed_max: self.signed_max.max(other.signed_max),
        }
    }

    /// Lets each kind of fact sharpen the others.
    pub fn tightened(mut self, width: u32) -> Self {
        let (all, sign) = (mask(width), sign_bit(width));
        if (self.signed_min < 0) == (self.signed_max < 0) {
            self.min = self.min.max(wrap(self.signed_min, width));
            self.max = self.max.min(wrap(self.signed_max, width));
        }
        self.min = self.min.max(self.ones);
        self.max = self.max.min(all & !self.zeros);
        let shared = all & !mask(length(self.min ^ self.max));
        self.ones |= self.min & shared;
        self.zeros |= !self.min & shared;
        let (low, high) = if shared & sign != 0 {
            (self.min, self.max)
        } else {
            (self.ones | sign, all & !self.zeros & !sign)
        };
        self.signed_min = self.signed_min.max(signed(low, width));
        self.signed_max = self.signed_max.min(signed(high, width));
        self
    }

    pub fn of(store: &Store, node: &Node) -> Self {
        Self::given(store, node, |position| {
            *store.facts(node.operands[position])
        })
    }

    /// The facts of `node`, given those of the operand at each position.
    pub fn given(store: &Store, node: &Node, operand: impl Fn(usize) -> Self) -> Self {
        let width = node.width;
        let operands = (0..node.operands.len()).map(&operand);
        let widths = node.operands.iter().map(|&term| store.width(term));
        match &node.kind {
            Kind::Constant(bits) => Self::exactly(*bits, width),
            Kind::Call(_) => Self::unknown(width),
            Kind::Lookup(table) => lookup(store.table_data(*table), &operand(0)),
            Kind::Sum(weights) => sum(
                operands.zip(weights.iter().copied()),
                weights[weights.len() - 1],
                width,
            ),
            Kind::Op(Op::Concat) => {
                let pieces = operands.zip(widths);
                let facts = pieces
                    .reduce(concat)
                    .expect("a concatenation has operands")
                    .0;
                match store.sign_copies(&node.operands) {
                    0 => facts,
                    copies => facts.meet(&sign_extended(store, node, copies, &operand(1))),
                }
            }
            Kind::Op(Op::Mul) => {
                let product = operands.reduce(|a, b| product(&a, &b, width).tightened(width));
                product.expect("a product has operands")
            }
            Kind::Op(Op::Select) => match operand(0) {
                Self { min: 1, .. } => operand(1),
                Self { max: 0, .. } => operand(2),
                _ => {
                    let arm = |at: usize| when_taken(store, node, at, operand(at));
                    arm(1).join(&arm(2))
                }
            },
            Kind::Op(op) => {
                let from = store.width(node.operands[0]);
                match node.operands.len() {
                    1 => unary(*op, &operand(0), from, width),
                    _ => match predicate(*op, &operand(0), &operand(1), from) {
                        Some(truth) => Self::exactly(truth.into(), 1),
                        None => binary(*op, &operand(0), &operand(1), width),
                    },
                }
            }
        }
        .tightened(width)
    }
}

/// The `facts` of a select's arm, with what its condition says of it, as in `x < 9 ? x : 9`.
fn when_taken(store: &Store, select: &Node, position: usize, facts: Facts) -> Facts {
    let (atom, negated) = store.strip_not(select.operands[0]);
    let Some((subject, Bound::Within(stated))) = bound_if(store, atom, negated == (position == 1))
    else {
        return facts;
    };
    let arm = select.operands[position];
    let met = match store.as_op(arm, Op::Concat) {
        _ if arm == subject => facts.meet(&stated),
        Some([top, low]) if low == subject && store.as_constant(top) == Some(0) => {
            facts.meet(&Facts::between(stated.min, stated.max, select.width))
        }
        _ => match offset_from(store, subject, arm) {
            Some(offset) if !stated.meet(store.facts(subject)).is_empty() => {
                let subject = stated.meet(store.facts(subject));
                facts.meet(&sum([(subject, 1)].into_iter(), offset, select.width))
            }
            _ => facts,
        },
    };
    match met.is_empty() || met.tightened(select.width).is_empty() {
        true => facts,
        false => met.tightened(select.width),
    }
}

/// The constant that `term` adds to `base`, as in `x < m ? x : x - m`.
fn offset_from(store: &Store, base: Term, term: Term) -> Option<u128> {
    let Kind::Sum(weights) = &store.node(term).kind else {
        return None;
    };
    let (&constant, factors) = weights.split_last()?;
    match &store.node(base).kind {
        _ if store.operands(term) == [base] && factors == [1] => Some(constant),
        Kind::Sum(own) if store.operands(term) == store.operands(base) => {
            (own.starts_with(factors)).then(|| constant.wrapping_sub(own[factors.len()]))
        }
        _ => None,
    }
}

fn lookup(table: &TableData, index: &Facts) -> Facts {
    let end = index.max.min(table.values.len() as u128);
    (index.min.min(end)..=end)
        .map(|index| Facts::exactly(table.get(index), table.width))
        .reduce(|a, b| a.join(&b))
        .expect("the range is not empty")
}

fn sum(terms: impl Iterator<Item = (Facts, u128)>, constant: u128, width: u32) -> Facts {
    let (mut start, mut span) = (constant, Some(0u128));
    let (mut residue, mut known) = (constant, width);
    for (facts, weight) in terms {
        let (first, length) = facts.as_arc();
        let factor = signed(weight, width);
        let lowest = if factor < 0 {
            first.wrapping_add(length)
        } else {
            first
        };
        start = start.wrapping_add(lowest.wrapping_mul(weight));
        span = span.and_then(|span| span.checked_add(length.checked_mul(factor.unsigned_abs())?));
        residue = residue.wrapping_add(facts.ones.wrapping_mul(weight));
        known = known.min(facts.known().trailing_ones() + weight.trailing_zeros());
    }
    let bounds = span.map_or(Facts::unknown(width), |span| Facts::arc(start, span, width));
    Facts {
        ones: residue & mask(known),
        zeros: !residue & mask(known),
        ..bounds
    }
}

fn concat((high, high_width): (Facts, u32), (low, shift): (Facts, u32)) -> (Facts, u32) {
    let facts = Facts {
        zeros: high.zeros << shift | low.zeros,
        ones: high.ones << shift | low.ones,
        min: high.min << shift | low.min,
        max: high.max << shift | low.max,
        signed_min: high.signed_min << shift | low.min.cast_signed(),
        signed_max: high.signed_max << shift | low.max.cast_signed(),
    };
    (facts, high_width + shift)
}

/// The signed bounds of a concatenation that starts with `copies` of the sign of its next piece.
fn sign_extended(store: &Store, node: &Node, copies: u32, next: &Facts) -> Facts {
    let below = node.width - copies - store.width(node.operands[1]);
    let max = next.signed_max << below | mask(below).cast_signed();
    Facts::between_signed(next.signed_min << below, max, node.width)
}

/// The bounds of the exact signed product, if an `i128` holds them.
fn signed_product(a: &Facts, b: &Facts) -> Option<(i128, i128)> {
    let corners = [
        a.signed_min.checked_mul(b.signed_min)?,
        a.signed_min.checked_mul(b.signed_max)?,
        a.signed_max.checked_mul(b.signed_min)?,
        a.signed_max.checked_mul(b.signed_max)?,
    ];
    corners.into_iter().min().zip(corners.into_iter().max())
}

fn product(a: &Facts, b: &Facts, width: u32) -> Facts {
    let mut facts = match signed_product(a, b) {
        Some((min, max)) => Facts::arc(min.cast_unsigned(), max.abs_diff(min), width),
        None => Facts::unknown(width),
    };
    if let Some(max) = a.max.checked_mul(b.max).filter(|&max| max <= mask(width)) {
        facts = facts.meet(&Facts::between(a.min * b.min, max, width));
    }
    let known = |x: &Facts, y: &Facts| x.known().trailing_ones() + y.zeros.trailing_ones();
    let known = mask(width.min(known(a, b)).min(known(b, a)));
    let residue = a.ones.wrapping_mul(b.ones);
    Facts {
        ones: residue & known,
        zeros: !residue & known,
        ..facts
    }
}

fn unary(op: Op, a: &Facts, from: u32, width: u32) -> Facts {
    let all = mask(width);
    let count = |min: u32, max: u32| Facts::between(min.into(), max.into(), width);
    match op {
        Op::Not => Facts {
            zeros: a.ones,
            ones: a.zeros,
            min: all - a.max,
            max: all - a.min,
            signed_min: !a.signed_max,
            signed_max: !a.signed_min,
        },
        Op::ZeroExtend(_) => Facts {
            zeros: a.zeros | (all & !mask(from)),
            ones: a.ones,
            ..Facts::between(a.min, a.max, width)
        },
        Op::SignExtend(_) => Facts {
            zeros: a.zeros,
            ones: a.ones,
            ..Facts::between_signed(a.signed_min, a.signed_max, width)
        },
        Op::Extract { low, .. } => {
            let unsigned = Facts::arc(a.min >> low, (a.max >> low) - (a.min >> low), width);
            let (min, max) = (a.signed_min >> low, a.signed_max >> low);
            let bounds = unsigned.meet(&Facts::arc(min.cast_unsigned(), max.abs_diff(min), width));
            Facts {
                zeros: a.zeros >> low & all,
                ones: a.ones >> low & all,
                ..bounds
            }
        }
        Op::CountOnes => count(a.ones.count_ones(), width - a.zeros.count_ones()),
        Op::LeadingZeros => count(width - length(a.max), width - length(a.min)),
        Op::TrailingZeros => count(
            a.zeros.trailing_ones(),
            a.ones.trailing_zeros().min(width - u32::from(a.min > 0)),
        ),
        _ => Facts::unknown(width),
    }
}

fn binary(op: Op, a: &Facts, b: &Facts, width: u32) -> Facts {
    let all = mask(width);
    let shifted = |value: u128, amount: u128| if amount < 128 { value >> amount } else { 0 };
    match op {
        Op::Add => sum([(*a, 1), (*b, 1)].into_iter(), 0, width),
        Op::Sub => sum([(*a, 1), (*b, all)].into_iter(), 0, width),
        Op::And => Facts {
            zeros: a.zeros | b.zeros,
            ones: a.ones & b.ones,
            ..Facts::between(0, a.max.min(b.max), width)
        },
        Op::Or => Facts {
            zeros: a.zeros & b.zeros,
            ones: a.ones | b.ones,
            ..Facts::between(a.min.max(b.min), all, width)
        },
        Op::Xor => Facts {
            zeros: (a.zeros & b.zeros) | (a.ones & b.ones),
            ones: (a.zeros & b.ones) | (a.ones & b.zeros),
            ..Facts::unknown(width)
        },
        Op::UnsignedDiv if b.min > 0 => Facts::between(a.min / b.max, a.max / b.min, width),
        Op::UnsignedRem if b.min > 0 => Facts::between(0, a.max.min(b.max - 1), width),
        Op::UnsignedRem => Facts::between(0, a.max, width),
        Op::SignedDiv if b.signed_min > 0 => Facts::between_signed(
            (a.signed_min / b.signed_min).min(a.signed_min / b.signed_max),
            (a.signed_max / b.signed_min).max(a.signed_max / b.signed_max),
            width,
        ),
        Op::SignedRem => {
            let limit = if b.signed_min > 0 {
                b.signed_max - 1
            } else {
                i128::MAX
            };
            let min = if b.signed_min > 0 {
                a.signed_min.max(-limit)
            } else {
                a.signed_min
            };
            Facts::between_signed(min.min(0), a.signed_max.clamp(0, limit), width)
        }
        Op::UnsignedShiftRight => {
            Facts::between(shifted(a.min, b.max), shifted(a.max, b.min), width)
        }
        Op::SignedShiftRight => {
            Facts::between_signed(a.signed_min.min(0), a.signed_max.max(-1), width)
        }
        Op::ShiftLeft => {
            let fits = b.max < width.into() && a.max <= all >> b.max;
            let (min, max) = if fits {
                (a.min << b.min, a.max << b.max)
            } else {
                (0, all)
            };
            let zeros = a.zeros.trailing_ones() + b.min.min(128) as u32;
            Facts {
                zeros: mask(zeros.min(width)),
                ..Facts::between(min, max, width)
            }
        }
        _ => Facts::unknown(width),
    }
}

/// The value of a predicate on operands of `width` bits, where their facts decide it.
pub fn predicate(op: Op, a: &Facts, b: &Facts, width: u32) -> Option<bool> {
    let decide = |always: bool, never: bool| (always || never).then_some(always);
    let unsigned_overflow = |min: Option<u128>, max: Option<u128>| {
        let fits = |value: Option<u128>| value.is_some_and(|value| value <= mask(width));
        decide(!fits(min), fits(max))
    };
    let signed_overflow = |min: i128, max: i128| {
        let (lowest, highest) = (signed_min(width), signed_max(width));
        decide(
            min > highest || max < lowest,
            lowest <= min && max <= highest,
        )
    };
    match op {
        Op::Equal => decide(a.min == b.max && a.max == b.min, a.meet(b).is_empty()),
        Op::UnsignedLess => decide(a.max < b.min, a.min >= b.max),
        Op::SignedLess => decide(a.signed_max < b.signed_min, a.signed_min >= b.signed_max),
        Op::UnsignedAddOverflows => {
            unsigned_overflow(a.min.checked_add(b.min), a.max.checked_add(b.max))
        }
        Op::UnsignedMulOverflows => {
            unsigned_overflow(a.min.checked_mul(b.min), a.max.checked_mul(b.max))
        }
        Op::SignedAddOverflows => signed_overflow(
            a.signed_min.checked_add(b.signed_min)?,
            a.signed_max.checked_add(b.signed_max)?,
        ),
        Op::SignedSubOverflows => signed_overflow(
            a.signed_min.checked_sub(b.signed_max)?,
            a.signed_max.checked_sub(b.signed_min)?,
        ),
        Op::SignedMulOverflows => {
            signed_product(a, b).and_then(|(min, max)| signed_overflow(min, max))
        }
        _ => None,
    }
}
