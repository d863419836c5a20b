//! Terms that are mathematical integers.
//!
//! Such a term applies an [`IntegerOp`], and evaluates to a handle. A literal is the integer that a
//! constant names, and a variable the one that a leaf names. They bypass the rules for bit-vectors,
//! and have no normal form: the solver has one for them.

use std::collections::BTreeMap;

use keq_ir::{HANDLE_BITS, IntegerOp, Integers, Op};
use num_bigint::BigInt;
use rustc_hash::FxHashSet;

use crate::store::{Kind, Operands, Store, Term};
use crate::terms::Terms;

/// An inclusive bound on an integer, and the conjunct that states it.
pub type Limit = (BigInt, Term);

/// The tightest bounds that some conjuncts state of one integer.
#[derive(Default)]
pub struct Limits {
    pub lower: Option<Limit>,
    pub upper: Option<Limit>,
    /// All the conjuncts that compare it with a literal.
    pub conjuncts: Vec<Term>,
}

impl Store {
    pub fn integer_op(&self, term: Term) -> Option<IntegerOp> {
        match self.op(term)? {
            Op::Integer(op) => Some(op),
            _ => None,
        }
    }

    pub fn is_integer(&self, term: Term) -> bool {
        self.integer_op(term).is_some_and(IntegerOp::gives_integer)
    }

    /// The bits that name `term`, if it is a literal or a variable.
    pub fn integer_name(&self, term: Term) -> Option<Term> {
        let [name] = self.as_op(term, Op::Integer(IntegerOp::Named))?;
        Some(name)
    }

    /// The value of `term`, if it is a literal.
    pub fn as_integer(&self, term: Term) -> Option<BigInt> {
        self.integers
            .value(self.as_constant(self.integer_name(term)?)?)
    }

    /// The leaves that name the variables among `terms`.
    pub fn integer_variables(&self, terms: &[Term]) -> FxHashSet<Term> {
        let names = terms.iter().filter_map(|&term| self.integer_name(term));
        names.filter(|&name| self.is_leaf(name)).collect()
    }

    /// What `op` is among the operators on integers, for these operands.
    pub fn as_integer_op(&self, op: Op, operands: &[Term]) -> Option<IntegerOp> {
        let has_integer = || operands.iter().any(|&operand| self.is_integer(operand));
        match op {
            Op::Integer(op) => Some(op),
            Op::Equal if self.has_integers && has_integer() => Some(IntegerOp::Equal),
            Op::Select if self.has_integers && has_integer() => Some(IntegerOp::Select),
            _ => None,
        }
    }

    /// The integer that the bits of `handle` name.
    fn named(&mut self, handle: Term) -> Term {
        if self.is_integer(handle) {
            return handle;
        }
        let kind = Kind::Op(Op::Integer(IntegerOp::Named));
        self.intern(kind, &[handle], HANDLE_BITS)
    }

    pub fn apply_integer(&mut self, op: IntegerOp, operands: &[Term], width: u32) -> Term {
        self.has_integers = true;
        let mut operands = Operands::from(operands);
        for (position, operand) in operands.iter_mut().enumerate() {
            if op.takes_integer(position) {
                *operand = self.named(*operand);
            }
        }
        let constant = |&operand: &Term| {
            let bits = self.as_constant(self.integer_name(operand).unwrap_or(operand))?;
            Some((bits, self.width(operand)))
        };
        let constants: Option<Vec<_>> = operands.iter().map(constant).collect();
        if let Some(bits) = constants.and_then(|values| op.evaluate(&self.integers, &values)) {
            let result = self.constant(bits, width);
            return if op.gives_integer() {
                self.named(result)
            } else {
                result
            };
        }
        match (op, &operands[..]) {
            (IntegerOp::Named, &[handle]) => self.named(handle),
            (IntegerOp::Equal, [a, b]) if a == b && self.rewriter.enabled => self.truth(true),
            (IntegerOp::Select, &[condition, a, b])
                if self.as_constant(condition) == Some(0) || a == b =>
            {
                b
            }
            (IntegerOp::Select, &[condition, a, _]) if self.as_constant(condition) == Some(1) => a,
            _ => self.intern(Kind::Op(Op::Integer(op)), &operands, width),
        }
    }

    /// The integers that `conjuncts` compare with literals, and what that says of them.
    pub fn integer_limits(&self, conjuncts: &[Term]) -> BTreeMap<Term, Limits> {
        let mut all = BTreeMap::<Term, Limits>::new();
        for &conjunct in conjuncts {
            let (atom, negated) = self.strip_not(conjunct);
            let Some([a, b]) = self.as_op(atom, Op::Integer(IntegerOp::Less)) else {
                continue;
            };
            // `a < b` is `a + 1 <= b`, and its negation is `b <= a`.
            let (low, gap, high) = if negated { (b, 0, a) } else { (a, 1, b) };
            let limits = match (self.as_integer(low), self.as_integer(high)) {
                (Some(low), None) => {
                    let limits = all.entry(high).or_default();
                    limits.lower = (limits.lower.take()).max(Some((low + gap, conjunct)));
                    limits
                }
                (None, Some(high)) => {
                    let limits = all.entry(low).or_default();
                    let known = limits.upper.take().into_iter();
                    limits.upper = known.chain([(high - gap, conjunct)]).min();
                    limits
                }
                _ => continue,
            };
            limits.conjuncts.push(conjunct);
        }
        all
    }

    /// Whether any term under `roots` takes or gives an integer.
    pub fn involves_integers(&self, roots: &[Term]) -> bool {
        let is_involved = |&term: &Term| self.integer_op(term).is_some();
        self.has_integers && self.cone(roots).iter().any(is_involved)
    }
}

impl Terms {
    /// The integers that the values of this store's integer terms are the handles of.
    pub fn integers(&self) -> Integers {
        self.store.borrow().integers.clone()
    }
}
