//! The sign and the payload of a computed NaN, which no language fixes.
//!
//! In a term every computed NaN is the same one, so that equal floats meet. That is exact for as
//! long as a program takes them for floats. Where it looks at their bits, each becomes an unknown
//! function of its operator and operands, which both sides share.

use keq_ir::{Op, mask, quiet_nan};
use keq_terms::Term;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::World;

#[derive(Default)]
pub(crate) struct Nans {
    /// What [`World::with_open_nans`] gives for a term.
    opened: FxHashMap<Term, Term>,
    /// The calls of the unknown functions.
    unknowns: FxHashSet<Term>,
}

/// Whether it takes floats, and gives the same for every NaN.
fn takes_floats(op: Op) -> bool {
    use Op::{FloatEqual, FloatLess, FloatToSigned, FloatToUnsigned};
    op.may_give_nan()
        || matches!(
            op,
            FloatEqual | FloatLess | FloatToSigned(_) | FloatToUnsigned(_)
        )
}

impl World<'_> {
    /// `op(operands)`, which may be floats or their bits.
    pub(crate) fn apply(&self, op: Op, operands: &[Term]) -> Term {
        if op.may_give_nan() {
            self.reliances.borrow_mut().computes_floats = true;
        }
        if !self.reliances.borrow().computes_floats || self.only_moves_floats(op, operands) {
            return self.terms.apply(op, operands);
        }
        if takes_floats(op) {
            return self.apply_to_floats(op, operands);
        }
        let operands = Vec::from_iter(operands.iter().map(|&one| self.with_open_nans(one)));
        let result = self.terms.apply(op, &operands);
        self.nans
            .borrow_mut()
            .opened
            .entry(result)
            .or_insert(result);
        result
    }

    /// Negation and `fabs` count, and so do packing floats and a mask that changes nothing.
    fn only_moves_floats(&self, op: Op, operands: &[Term]) -> bool {
        let width = self.terms.width(operands[0]);
        let has = |bits| (operands.iter()).any(|&one| self.terms.as_constant(one) == Some(bits));
        match (op, width) {
            (Op::Concat | Op::Extract { .. }, _) => true,
            (Op::Xor, 32 | 64) => has(1 << (width - 1)),
            (Op::And, 32 | 64) => has(mask(width - 1)) || has(mask(width)),
            (Op::Or, _) => has(0),
            _ => false,
        }
    }

    /// A constant cannot say that it was computed, so a NaN that would be one is opened at once.
    fn apply_to_floats(&self, op: Op, operands: &[Term]) -> Term {
        let terms = self.terms;
        let has_unknowns = !self.nans.borrow().unknowns.is_empty();
        let plain = |&operand: &Term| {
            let width = terms.width(operand);
            let nan = terms.constant(quiet_nan(width), width);
            match has_unknowns && terms.and(operand, nan) == nan {
                true => nan,
                false => operand,
            }
        };
        let result = terms.apply(op, &Vec::from_iter(operands.iter().map(plain)));
        let width = terms.width(result);
        match op.may_give_nan() && terms.as_constant(result) == Some(quiet_nan(width)) {
            true => self.unknown_nan(op, operands, width),
            false => result,
        }
    }

    fn unknown_nan(&self, op: Op, operands: &[Term], width: u32) -> Term {
        let terms = self.terms;
        let function = terms.function(&format!("the NaN of {op:?}"), width);
        let unknown = terms.call(function, operands);
        self.nans.borrow_mut().unknowns.insert(unknown);
        terms.or(unknown, terms.constant(quiet_nan(width), width))
    }

    /// The bits of `root`, with any sign and payload for each NaN that was computed.
    pub fn with_open_nans(&self, root: Term) -> Term {
        let terms = self.terms;
        if !self.reliances.borrow().computes_floats {
            return root;
        }
        let known = |term: Term| self.nans.borrow().opened.get(&term).copied();
        let mut pending = vec![root];
        while let Some(&term) = pending.last() {
            if known(term).is_some() {
                pending.pop();
                continue;
            }
            let (op, mut operands) = terms.structure(term);
            if op.is_some_and(|op| takes_floats(op) && !op.may_give_nan()) {
                operands.clear();
            }
            let Some(inner) = Option::<Vec<Term>>::from_iter(operands.iter().map(|&it| known(it)))
            else {
                pending.extend(operands);
                continue;
            };
            let opened = match op.filter(|op| op.may_give_nan()) {
                Some(op) => {
                    let is_number = terms.apply(Op::FloatEqual, &[term, term]);
                    let nan = self.unknown_nan(op, &inner, terms.width(term));
                    terms.select(is_number, term, nan)
                }
                None if inner == operands => term,
                None => terms.with_operands(term, &inner),
            };
            let all = &mut self.nans.borrow_mut().opened;
            all.insert(term, opened);
            all.entry(opened).or_insert(opened);
        }
        known(root).unwrap_or(root)
    }

    /// Whether the terms depend on the sign or the payload of a computed NaN.
    pub fn mentions_nan_bits(&self, roots: &[Term]) -> bool {
        let unknowns = &self.nans.borrow().unknowns;
        (self.terms.leaves(roots).iter()).any(|leaf| unknowns.contains(leaf))
    }
}
