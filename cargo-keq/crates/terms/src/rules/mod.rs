//! Rewriting into normal form, as terms are built.
//!
//! Each rule replaces a term by one with the same value on every input. No rule is needed for
//! soundness, so any may give up: at a size cap, or when rules nest too deeply.

mod arithmetic;
mod bitwise;
mod catalogue;
mod compare;
mod float;
mod guarded;
mod logic;
mod mixed;
mod select;
mod slices;
mod sum;

use keq_budget::{Cost, charge};
use keq_ir::Op;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::bitwise::Polynomials;
pub use self::catalogue::Rule;
use self::sum::Sums;
use crate::facts::predicate;
use crate::smt::is_float_operator;
use crate::store::{Kind, Operands, Store, Term};

/// How deeply rules may call one another. It bounds the stack, however deep the terms are.
const MAX_NESTING: u32 = 48;

/// The most entries that the expansion of one sum or bitwise function may have.
const MAX_EXPANSION: usize = 1024;
/// Once all expansions together have this many entries, new ones are kept short.
const EXPANSION_BUDGET: usize = 1 << 21;
const SHORT_EXPANSION: usize = 12;

#[derive(Default)]
pub struct Rewriter {
    pub enabled: bool,
    nesting: u32,
    results: FxHashMap<(Op, Operands), Term>,
    sums: Sums,
    polynomials: Polynomials,
    expansion_entries: usize,
    /// One bit for each rule that has fired.
    fired: u128,
}

impl Rewriter {
    /// Whether an expansion of this many entries may be kept; if so, it is charged for.
    fn admits_expansion(&mut self, entries: usize) -> bool {
        let affordable = entries <= MAX_EXPANSION && self.expansion_entries < EXPANSION_BUDGET;
        let admitted = affordable || entries <= SHORT_EXPANSION;
        self.expansion_entries += if admitted { entries } else { 0 };
        admitted
    }

    pub fn has_fired(&self, rule: Rule) -> bool {
        self.fired >> rule as u32 & 1 == 1
    }
}

impl Store {
    pub fn fired(&mut self, rule: Rule) {
        self.rewriter.fired |= 1 << rule as u32;
    }

    /// Records that `rule` gave `result`.
    fn by(&mut self, rule: Rule, result: Term) -> Option<Term> {
        self.fired(rule);
        Some(result)
    }

    /// Runs `rules`, unless rewriting is off or already nested too deeply.
    fn nested<T>(&mut self, rules: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if !self.rewriter.enabled || self.rewriter.nesting >= MAX_NESTING {
            return None;
        }
        self.rewriter.nesting += 1;
        let result = rules(self);
        self.rewriter.nesting -= 1;
        result
    }

    pub fn apply(&mut self, op: Op, operands: &[Term]) -> Term {
        charge(Cost::APPLICATION, 1);
        let mut widths = SmallVec::<[u32; 3]>::new();
        let mut values = SmallVec::<[(u128, u32); 3]>::new();
        for &operand in operands {
            let node = self.node(operand);
            widths.push(node.width);
            if let Kind::Constant(bits) = node.kind {
                values.push((bits, node.width));
            }
        }
        let Some(width) = op.result_width(&widths) else {
            panic!("{op:?} does not apply to operands of {widths:?} bits");
        };
        if let Some(op) = self.as_integer_op(op, operands) {
            return self.apply_integer(op, operands, width);
        }
        if values.len() == operands.len() {
            return self.constant(op.evaluate(&values), width);
        }
        let mut operands = Operands::from(operands);
        if self.rewriter.enabled && commutes(op) {
            // Constants come last, so that rules look for them in one place.
            operands[..2].sort_by_key(|&term| (self.as_constant(term).is_some(), term));
        }
        let key = (op, operands);
        let rewritten = self.nested(|store| {
            if let Some(&known) = store.rewriter.results.get(&key) {
                return Some(known);
            }
            let result = store.rewrite(op, &key.1, width);
            let result = result.unwrap_or_else(|| store.intern(Kind::Op(op), &key.1, width));
            debug_assert_eq!(store.width(result), width, "rewriting {op:?}");
            store.rewriter.results.insert(key.clone(), result);
            Some(result)
        });
        rewritten.unwrap_or_else(|| self.intern(Kind::Op(op), &key.1, width))
    }

    fn rewrite(&mut self, op: Op, operands: &[Term], width: u32) -> Option<Term> {
        if let &[a, b] = operands
            && let Some(truth) = predicate(op, self.facts(a), self.facts(b), self.width(a))
        {
            self.fired(Rule::KnownValue);
            return Some(self.truth(truth));
        }
        if let Some(lifted) = self.lift_choices(op, operands) {
            return Some(lifted);
        }
        match (op, operands) {
            (Op::Not, &[a]) => self.rewrite_not(a),
            (Op::And, &[a, b]) if width == 1 => self.rewrite_conjunction(a, b),
            (Op::Or, &[a, b]) if width == 1 => Some(self.disjunction(a, b)),
            (Op::And | Op::Or | Op::Xor, &[a, b]) => self.rewrite_bitwise(op, a, b),
            (Op::Add, &[a, b]) => Some(self.sum(&[(a, 1), (b, 1)], 0, width)),
            (Op::Sub, &[a, b]) => Some(self.sum(&[(a, 1), (b, u128::MAX)], 0, width)),
            (Op::Mul, &[a, b]) => self.rewrite_product(a, b),
            (Op::UnsignedDiv | Op::UnsignedRem, &[a, b]) => {
                self.rewrite_unsigned_division(op, a, b)
            }
            (Op::SignedDiv | Op::SignedRem, &[a, b]) => self.rewrite_signed_division(op, a, b),
            (
                Op::ShiftLeft | Op::UnsignedShiftRight | Op::SignedShiftRight | Op::RotateLeft,
                &[a, amount],
            ) => self.rewrite_shift(op, a, amount),
            (Op::SwapBytes, &[a]) => self.reverse(a, 8),
            (Op::ReverseBits, &[a]) => self.reverse(a, 1),
            (Op::ZeroExtend(_) | Op::SignExtend(_), &[a]) => self.rewrite_extension(op, a, width),
            (Op::Extract { low, .. }, &[a]) => self.rewrite_extract(a, low, width),
            (Op::Concat, &[high, low]) => Some(self.join(&[low, high])),
            (Op::Select, &[condition, a, b]) => self.rewrite_select(condition, a, b),
            (Op::Equal, &[a, b]) => self.rewrite_equal(a, b),
            (Op::UnsignedLess, &[a, b]) => self.rewrite_unsigned_less(a, b),
            (Op::SignedLess, &[a, b]) => self.rewrite_signed_less(a, b),
            _ if is_float_operator(op) => self.rewrite_float(op, operands),
            (_, &[a, b]) => self.rewrite_overflow(op, a, b),
            _ => None,
        }
    }

    /// `term` with other operands, in normal form.
    pub fn rebuild(&mut self, term: Term, operands: &[Term]) -> Term {
        if self.operands(term) == operands {
            return term;
        }
        match self.node(term).kind.clone() {
            Kind::Constant(_) => term,
            Kind::Call(function) => self.call(function, operands),
            Kind::Lookup(table) => self.lookup(table, operands[0]),
            Kind::Sum(weights) => {
                let parts: Vec<_> = operands
                    .iter()
                    .copied()
                    .zip(weights.iter().copied())
                    .collect();
                self.sum(&parts, weights[operands.len()], self.width(operands[0]))
            }
            Kind::Op(Op::Concat) if operands.len() > 2 => {
                self.join(&operands.iter().rev().copied().collect::<Operands>())
            }
            Kind::Op(Op::Mul) => operands[1..]
                .iter()
                .fold(operands[0], |a, &b| self.apply(Op::Mul, &[a, b])),
            Kind::Op(op) => self.apply(op, operands),
        }
    }

    pub fn not(&mut self, a: Term) -> Term {
        self.apply(Op::Not, &[a])
    }

    pub fn not_if(&mut self, complement: bool, a: Term) -> Term {
        if complement { self.not(a) } else { a }
    }

    pub fn and(&mut self, a: Term, b: Term) -> Term {
        self.apply(Op::And, &[a, b])
    }

    pub fn or(&mut self, a: Term, b: Term) -> Term {
        self.apply(Op::Or, &[a, b])
    }

    pub fn xor(&mut self, a: Term, b: Term) -> Term {
        self.apply(Op::Xor, &[a, b])
    }

    pub fn equal(&mut self, a: Term, b: Term) -> Term {
        self.apply(Op::Equal, &[a, b])
    }

    pub fn select(&mut self, condition: Term, a: Term, b: Term) -> Term {
        self.apply(Op::Select, &[condition, a, b])
    }

    pub fn extract(&mut self, a: Term, low: u32, width: u32) -> Term {
        if low == 0 && width == self.width(a) {
            a
        } else {
            self.apply(Op::Extract { low, width }, &[a])
        }
    }

    pub fn zero_extend(&mut self, a: Term, width: u32) -> Term {
        if width == self.width(a) {
            a
        } else {
            self.apply(Op::ZeroExtend(width), &[a])
        }
    }

    pub fn sign_extend(&mut self, a: Term, width: u32) -> Term {
        if width == self.width(a) {
            a
        } else {
            self.apply(Op::SignExtend(width), &[a])
        }
    }

    /// `op` of `a` and a constant of the same width.
    pub fn with_constant(&mut self, op: Op, a: Term, bits: u128) -> Term {
        let constant = self.constant(bits, self.width(a));
        self.apply(op, &[a, constant])
    }

    pub fn all(&mut self, conditions: &[Term]) -> Term {
        let start = self.truth(true);
        conditions
            .iter()
            .fold(start, |all, &condition| self.and(all, condition))
    }
}

/// Whether the first two operands may change places. Floats may, since every NaN result is the same.
fn commutes(op: Op) -> bool {
    matches!(
        op,
        Op::Add
            | Op::Mul
            | Op::And
            | Op::Or
            | Op::Xor
            | Op::Equal
            | Op::UnsignedAddOverflows
            | Op::SignedAddOverflows
            | Op::UnsignedMulOverflows
            | Op::SignedMulOverflows
            | Op::FloatAdd
            | Op::FloatMul
            | Op::FloatMulAdd
            | Op::FloatEqual
    )
}

/// Whether C and Rust have an integer type of this width, which C would promote.
fn is_type_width(width: u32) -> bool {
    matches!(width, 8 | 16 | 32 | 64)
}
