//! Reads bit-vector arithmetic as arithmetic on the integers.
//!
//! A term of `w` bits becomes a polynomial that is congruent to it modulo 2^w. Wrapping, slices,
//! quotients and remainders all become rounding divisions by constants, which have a normal form.
//! So remainders taken early meet those taken late, and a product in halves meets the whole one.
//! Any other operator is an unknown within its bounds. That only adds behaviours, so
//! "unsatisfiable" holds of the terms too, while a model may be spurious.

mod algebra;
mod unbounded;

use keq_ir::Op;
use keq_terms::bits::signed;
use keq_terms::bounds::{Bound, bound_if};
use keq_terms::facts::Facts;
use keq_terms::smt;
use keq_terms::store::{Kind, Reading, Store, Term};
use num_bigint::BigInt;
use rustc_hash::FxHashMap;

use self::algebra::{Algebra, MAX_MONOMIALS, Polynomial, Value};
use crate::circuit::Region;

/// The most terms that are read.
const MAX_TERMS: usize = 5000;
/// How hard a goal must be for a circuit before it is read as integers.
const WORTH_WHILE: u32 = 4;
/// A goal with more bitwise operators than this mixes bits, which the integers say nothing of.
const MAX_BITWISE: usize = 16;
/// How many monomials may be divided in all.
const MAX_WORK: usize = 50_000;
/// What makes a multiple dear as a circuit: the bits of its term, and the ones in its constant.
const WIDE_BITS: u32 = 20;
const MANY_DIGITS: u32 = 6;
/// A table up to this long is spelled out.
const MAX_TABLE: usize = 32;

pub(super) enum Translation {
    /// Normal forms and bounds alone show that an assertion is false.
    Unsatisfiable,
    /// A script in linear integer arithmetic. It names each of `leaves` as [`smt::name`] does.
    Script { text: String, leaves: Vec<Term> },
}

/// `None` if the region is too large, or has too little arithmetic to make this worth while.
pub(super) fn translate(
    store: &Store,
    assertions: &[Term],
    region: &Region<'_>,
) -> Option<Translation> {
    let opens = |term: Term| !region.edge.contains(&term) && is_arithmetic(store, term);
    let cone = store.cone_within(assertions, opens);
    let difficulty: u32 = cone
        .iter()
        .filter(|&&term| opens(term))
        .map(|&term| difficulty_on_bits(store, term))
        .sum();
    let is_opaque = |&&term: &&Term| {
        matches!(store.op(term), Some(Op::And | Op::Or | Op::Xor)) && store.width(term) > 1
    };
    if cone.len() > MAX_TERMS
        || difficulty < WORTH_WHILE
        || cone.iter().filter(is_opaque).count() > MAX_BITWISE
    {
        return None;
    }
    let mut reader = Reader {
        store,
        region,
        algebra: Algebra::default(),
        values: FxHashMap::default(),
        quotients: FxHashMap::default(),
    };
    let mut leaves = Vec::new();
    for term in cone {
        let read = if opens(term) { reader.read(term) } else { None };
        let value = match read.filter(|value| value.polynomial.len() <= MAX_MONOMIALS) {
            Some(value) => value,
            // An unknown needs bounds.
            None if store.is_integer(term) => return None,
            None => reader.unknown(term),
        };
        if store.is_leaf(term) {
            let (name, text) = (smt::name(term), reader.algebra.text(&value));
            reader.algebra.script +=
                &format!("(declare-const {name} Int) (assert (= {name} {text}))\n");
            leaves.push(term);
        }
        reader.values.insert(term, value);
        if reader.algebra.work > MAX_WORK {
            return None;
        }
    }
    for &assertion in assertions {
        let holds = reader.unsigned(assertion);
        if holds.max < 1.into() {
            return Some(Translation::Unsatisfiable);
        }
        let holds = reader.holds(assertion);
        reader.algebra.assert(&holds);
    }
    Some(Translation::Script {
        text: reader.algebra.finish(),
        leaves,
    })
}

/// Whether normal forms alone refute `assertions`. They gain nothing on comparisons and short sums.
pub(super) fn refutes(store: &Store, assertions: &[Term], region: &Region<'_>) -> bool {
    let cone = store.cone_within(assertions, |term| !region.edge.contains(&term));
    cone.iter()
        .any(|&term| difficulty_on_bits(store, term) >= WORTH_WHILE)
        && matches!(
            translate(store, assertions, region),
            Some(Translation::Unsatisfiable)
        )
}

/// Whether `assertions` multiply or divide a term that has many values by a constant with many
/// digits. That is linear on the integers, and takes thousands of gates.
pub(super) fn scales(store: &Store, assertions: &[Term]) -> bool {
    let is_wide = |term: Term| (store.facts(term).max - store.facts(term).min) >> WIDE_BITS > 0;
    store.cone(assertions).into_iter().any(|term| {
        let node = store.node(term);
        match (&node.kind, &node.operands[..]) {
            (
                Kind::Op(Op::UnsignedDiv | Op::UnsignedRem | Op::SignedDiv | Op::SignedRem),
                &[a, b],
            ) => is_wide(a) && store.as_constant(b).is_some(),
            (Kind::Sum(weights), operands) => {
                operands.iter().zip(weights.iter()).any(|(&a, &k)| {
                    is_wide(a) && signed(k, node.width).unsigned_abs().count_ones() > MANY_DIGITS
                })
            }
            _ => false,
        }
    })
}

/// A product or quotient is hard for a circuit, and so are several sums or comparisons together.
fn difficulty_on_bits(store: &Store, term: Term) -> u32 {
    let node = store.node(term);
    match &node.kind {
        Kind::Sum(weights) => {
            let is_plain =
                |&weight: &u128| signed(weight, node.width).unsigned_abs().is_power_of_two();
            let weights = &weights[..node.operands.len()];
            if weights.len() < 4 && weights.iter().all(is_plain) {
                u32::from(weights.len() > 1)
            } else {
                WORTH_WHILE
            }
        }
        Kind::Op(Op::UnsignedLess | Op::SignedLess) => {
            store.as_constant(node.operands[1]).is_none().into()
        }
        Kind::Op(Op::UnsignedAddOverflows | Op::SignedAddOverflows | Op::SignedSubOverflows) => 1,
        Kind::Op(Op::Mul | Op::UnsignedMulOverflows | Op::SignedMulOverflows) => WORTH_WHILE,
        Kind::Op(Op::UnsignedDiv | Op::UnsignedRem | Op::SignedDiv | Op::SignedRem) => WORTH_WHILE,
        Kind::Op(Op::Integer(_)) => WORTH_WHILE,
        _ => 0,
    }
}

fn is_arithmetic(store: &Store, term: Term) -> bool {
    match store.node(term).kind {
        Kind::Constant(_) | Kind::Sum(_) => true,
        Kind::Call(_) => false,
        Kind::Lookup(table) => store.table_data(table).values.len() <= MAX_TABLE,
        Kind::Op(Op::And | Op::Or | Op::Xor) => store.width(term) == 1,
        Kind::Op(op) => {
            !smt::is_float(store, term)
                && !matches!(
                    op,
                    Op::ShiftLeft | Op::UnsignedShiftRight | Op::SignedShiftRight | Op::RotateLeft
                )
                && !matches!(
                    op,
                    Op::CountOnes
                        | Op::LeadingZeros
                        | Op::TrailingZeros
                        | Op::SwapBytes
                        | Op::ReverseBits
                )
        }
    }
}

fn power_of_two(exponent: u32) -> BigInt {
    BigInt::from(1) << exponent
}

struct Reader<'a> {
    store: &'a Store,
    region: &'a Region<'a>,
    algebra: Algebra,
    /// For each term of `w` bits, an integer that is congruent to it modulo 2^w. For a
    /// mathematical integer, its value.
    values: FxHashMap<Term, Value>,
    /// Quotients by divisors that are no constants, by signedness, width, dividend and divisor.
    quotients: FxHashMap<(bool, u32, Polynomial, Polynomial), Value>,
}

impl Reader<'_> {
    /// Only unknowns take the facts that the assertions imply, or those would be lost as true.
    fn unknown(&mut self, term: Term) -> Value {
        let facts = self
            .region
            .implied
            .get(&term)
            .unwrap_or(self.store.facts(term));
        let is_signed = match self.store.node(term).kind {
            Kind::Call(function) => self.store.symbol(function).reading == Reading::Signed,
            _ => false,
        };
        if is_signed && self.store.width(term) > 1 {
            self.algebra
                .atom(facts.signed_min.into(), facts.signed_max.into())
        } else {
            self.algebra.atom(facts.min.into(), facts.max.into())
        }
    }

    fn unsigned(&mut self, term: Term) -> Value {
        let facts = self.store.facts(term);
        let value = self
            .algebra
            .modulo(&self.values[&term], &power_of_two(self.store.width(term)));
        value.within(facts.min, facts.max)
    }

    fn signed(&mut self, term: Term) -> Value {
        let (facts, half) = (
            self.store.facts(term),
            power_of_two(self.store.width(term) - 1),
        );
        let biased = self.values[&term].clone().offset(half.clone());
        self.algebra
            .modulo(&biased, &(&half * 2))
            .offset(-half)
            .within(facts.signed_min, facts.signed_max)
    }

    fn exact(&mut self, term: Term, is_signed: bool) -> Value {
        if is_signed {
            self.signed(term)
        } else {
            self.unsigned(term)
        }
    }

    fn holds(&mut self, condition: Term) -> String {
        let bit = self.unsigned(condition);
        format!("(= {} 1)", self.algebra.text(&bit))
    }

    /// A new unknown that equals the SMT-LIB expression `definition`.
    fn defined(&mut self, definition: &str, min: BigInt, max: BigInt) -> Value {
        let atom = self.algebra.atom(min, max);
        let name = self.algebra.text(&atom);
        self.algebra.assert(&format!("(= {name} {definition})"));
        atom
    }

    /// 1 if `value` lies between these inclusive bounds, else 0.
    fn is_between(&mut self, value: &Value, min: BigInt, max: BigInt) -> Value {
        if min <= value.min && value.max <= max {
            return Value::constant(1);
        }
        if value.max < min || max < value.min {
            return Value::constant(0);
        }
        let [min, text, max] = [&Value::constant(min), value, &Value::constant(max)]
            .map(|value| self.algebra.text(value));
        self.defined(
            &format!("(ite (<= {min} {text} {max}) 1 0)"),
            0.into(),
            1.into(),
        )
    }

    fn read(&mut self, term: Term) -> Option<Value> {
        let (node, store) = (self.store.node(term), self.store);
        let (operands, width) = (&node.operands[..], node.width);
        let values: Vec<Value> = operands
            .iter()
            .map(|operand| self.values[operand].clone())
            .collect();
        let value = |position: usize| values[position].clone();
        let op = match &node.kind {
            Kind::Constant(bits) if width == 1 => return Some(Value::constant(*bits)),
            Kind::Constant(bits) => return Some(Value::constant(signed(*bits, width))),
            Kind::Call(_) => return None,
            Kind::Lookup(table) => {
                return Some(self.lookup(&store.table_data(*table).values, operands[0]));
            }
            Kind::Sum(weights) => {
                let start = Value::constant(signed(weights[operands.len()], width));
                let parts = operands.iter().zip(weights.iter());
                return Some(parts.fold(start, |sum, (term, &weight)| {
                    sum.plus(&self.values[term], signed(weight, width))
                }));
            }
            Kind::Op(op) => *op,
        };
        Some(match op {
            Op::Add => value(0).plus(&value(1), 1),
            Op::Sub => value(0).plus(&value(1), -1),
            Op::Mul => (1..operands.len()).try_fold(value(0), |a, position| {
                self.algebra.product(&a, &value(position))
            })?,
            Op::Not => Value::constant(power_of_two(width) - 1).plus(&value(0), -1),
            Op::And | Op::Or | Op::Xor => {
                let count = self
                    .unsigned(operands[0])
                    .plus(&self.unsigned(operands[1]), 1);
                self.is_between(
                    &count,
                    if op == Op::And { 2 } else { 1 }.into(),
                    if op == Op::Xor { 1 } else { 2 }.into(),
                )
            }
            Op::Extract { low, .. } => self.algebra.floor(&value(0), &power_of_two(low)),
            Op::ZeroExtend(_) => self.unsigned(operands[0]),
            Op::SignExtend(_) => self.signed(operands[0]),
            Op::Concat => {
                let (mut sum, rest) = match store.sign_copies(operands) {
                    0 => (value(0), &operands[1..]),
                    _ => (self.signed(operands[1]), &operands[2..]),
                };
                for &piece in rest {
                    sum = self
                        .unsigned(piece)
                        .plus(&sum, power_of_two(store.width(piece)));
                }
                sum
            }
            Op::Select => self.select(operands[0], operands[1], operands[2]),
            Op::UnsignedDiv | Op::UnsignedRem | Op::SignedDiv | Op::SignedRem => {
                self.divide(op, operands[0], operands[1])?
            }
            Op::Integer(op) => self.unbounded(op, term, &values)?,
            Op::Equal => self.equal(operands[0], operands[1]),
            _ => self.predicate(op, operands[0], operands[1])?,
        })
    }

    fn lookup(&mut self, entries: &[u128], index: Term) -> Value {
        let index = self.unsigned(index);
        let index = self.algebra.text(&index);
        let definition = entries
            .iter()
            .enumerate()
            .fold("0".to_owned(), |rest, (at, entry)| {
                format!("(ite (= {index} {at}) {entry} {rest})")
            });
        self.defined(
            &definition,
            0.into(),
            entries.iter().max().copied().unwrap_or(0).into(),
        )
    }

    fn select(&mut self, condition: Term, a: Term, b: Term) -> Value {
        let (set, clear) = (self.values[&a].clone(), self.values[&b].clone());
        let (set_bounds, clear_bounds) = (
            self.given(condition, true, &set),
            self.given(condition, false, &clear),
        );
        let (min, max) = (
            set_bounds.min.min(clear_bounds.min),
            set_bounds.max.max(clear_bounds.max),
        );
        if let Some(step) = set.clone().plus(&clear, -1).polynomial.as_constant() {
            return clear.plus(&self.unsigned(condition), step).within(min, max);
        }
        let (holds, set, clear) = (
            self.holds(condition),
            self.algebra.text(&set),
            self.algebra.text(&clear),
        );
        self.defined(&format!("(ite {holds} {set} {clear})"), min, max)
    }

    /// `value` with the bounds that it has when `condition` is `holds`, as after `if x >= m { x - m }`.
    fn given(&mut self, condition: Term, holds: bool, value: &Value) -> Value {
        let stated = bound_if(self.store, condition, !holds)
            .filter(|(subject, _)| self.values.contains_key(subject));
        let Some((subject, Bound::Within(facts))) = stated else {
            return value.clone();
        };
        let facts: Facts = facts.meet(self.store.facts(subject));
        let readings = [
            self.unsigned(subject).within(facts.min, facts.max),
            self.signed(subject)
                .within(facts.signed_min, facts.signed_max),
        ];
        readings.iter().fold(value.clone(), |value, subject| {
            match value.clone().plus(subject, -1).polynomial.as_constant() {
                Some(offset) => value.within(&subject.min + &offset, &subject.max + offset),
                None => value,
            }
        })
    }

    fn divide(&mut self, op: Op, a: Term, b: Term) -> Option<Value> {
        let (is_signed, width) = (
            matches!(op, Op::SignedDiv | Op::SignedRem),
            self.store.width(a),
        );
        let (dividend, divisor) = (self.exact(a, is_signed), self.exact(b, is_signed));
        let quotient = match divisor
            .polynomial
            .as_constant()
            .filter(|divisor| *divisor > BigInt::ZERO)
        {
            Some(divisor) => {
                // Rounding towards zero is rounding up for a negative dividend.
                let minus_one_if_negative = self.algebra.floor(&dividend, &power_of_two(width));
                self.algebra.floor(
                    &dividend.clone().plus(&minus_one_if_negative, 1 - &divisor),
                    &divisor,
                )
            }
            None => self.unknown_quotient(is_signed, width, &dividend, &divisor)?,
        };
        if matches!(op, Op::UnsignedDiv | Op::SignedDiv) {
            return Some(quotient);
        }
        let remainder = dividend
            .clone()
            .plus(&self.algebra.product(&quotient, &divisor)?, -1);
        let remainder = remainder.within(
            dividend.min.min(BigInt::ZERO),
            dividend.max.max(BigInt::ZERO),
        );
        Some(if divisor.min > BigInt::ZERO {
            remainder.within(1 - &divisor.max, divisor.max - 1)
        } else {
            remainder
        })
    }

    fn unknown_quotient(
        &mut self,
        is_signed: bool,
        width: u32,
        dividend: &Value,
        divisor: &Value,
    ) -> Option<Value> {
        let key = (
            is_signed,
            width,
            dividend.polynomial.clone(),
            divisor.polynomial.clone(),
        );
        if let Some(known) = self.quotients.get(&key) {
            return Some(known.clone());
        }
        let quotient = match is_signed {
            true => self
                .algebra
                .atom(-power_of_two(width - 1), power_of_two(width - 1)),
            false => self.algebra.atom(0.into(), power_of_two(width) - 1),
        };
        let remainder = dividend
            .clone()
            .plus(&self.algebra.product(&quotient, divisor)?, -1);
        let [a, b, q, r] =
            [dividend, divisor, &quotient, &remainder].map(|value| self.algebra.text(value));
        let by_zero = if is_signed {
            format!("(ite (< {a} 0) 1 (- 1))")
        } else {
            quotient.max.to_string()
        };
        self.algebra
            .assert(&format!("(ite (< {a} 0) (<= {a} {r} 0) (<= 0 {r} {a}))"));
        self.algebra.assert(&format!(
            "(ite (= {b} 0) (and (= {r} {a}) (= {q} {by_zero})) (< (abs {r}) (abs {b})))"
        ));
        self.quotients.insert(key, quotient.clone());
        Some(quotient)
    }

    fn equal(&mut self, a: Term, b: Term) -> Value {
        let modulus = power_of_two(self.store.width(a));
        let difference = self.values[&a].clone().plus(&self.values[&b], -1);
        let is_small = -&modulus < difference.min && difference.max < modulus;
        let content = difference.polynomial.content();
        if &content % &modulus == BigInt::ZERO {
            return Value::constant(1);
        }
        let difference = if is_small {
            difference
        } else {
            self.unsigned(a).plus(&self.unsigned(b), -1)
        };
        // The only multiple of a number that is nearer to zero than that number is zero.
        let content = difference.polynomial.content();
        if -&content < difference.min && difference.max < content {
            return Value::constant(1);
        }
        self.is_between(&difference, 0.into(), 0.into())
    }

    fn predicate(&mut self, op: Op, a: Term, b: Term) -> Option<Value> {
        let width = self.store.width(a);
        let is_signed = !matches!(
            op,
            Op::UnsignedLess | Op::UnsignedAddOverflows | Op::UnsignedMulOverflows
        );
        let (a, b) = (self.exact(a, is_signed), self.exact(b, is_signed));
        let result = match op {
            Op::UnsignedLess | Op::SignedLess => {
                let difference = b.plus(&a, -1);
                return Some(self.is_between(&difference, 1.into(), power_of_two(width)));
            }
            Op::UnsignedAddOverflows | Op::SignedAddOverflows => a.plus(&b, 1),
            Op::SignedSubOverflows => a.plus(&b, -1),
            Op::UnsignedMulOverflows | Op::SignedMulOverflows => self.algebra.product(&a, &b)?,
            _ => return None,
        };
        let min = if is_signed {
            -power_of_two(width - 1)
        } else {
            BigInt::ZERO
        };
        let fits = self.is_between(&result, min.clone(), min + power_of_two(width) - 1);
        Some(Value::constant(1).plus(&fits, -1))
    }
}
