//! The sign and the payload of a computed NaN, which no language fixes.
//!
//! In a term every computed NaN is the same one, so that equal floats meet. That is exact for as
//! long as a program takes them for floats. Where it looks at their bits, each becomes an unknown
//! function of its operator and operands, which both sides share. But of two NaNs the processor
//! passes on the first, and compilers swap the operands of a sum or a product, so the bits of such
//! a NaN are unknown anew at each look.

use keq_ir::{Op, mask, quiet_nan};
use keq_terms::{Reading, Term};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::World;

#[derive(Default)]
pub(crate) struct Nans {
    /// What [`World::with_open_nans`] gives for a term.
    opened: FxHashMap<Term, Term>,
    /// The calls of the unknown functions.
    unknowns: FxHashSet<Term>,
    /// Those of them whose operands can be swapped, each with when both may be NaNs of the inputs.
    swappable: FxHashMap<Term, Term>,
    /// Of each float that was opened, the floats that it is computed from and that may be NaNs.
    sources: FxHashMap<Term, Sources>,
}

#[derive(Clone, Copy, PartialEq)]
enum Sources {
    None,
    One(Term),
    /// One bit: some of them are NaNs.
    Many(Term),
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
        let operands = Vec::from_iter(operands.iter().map(|&one| self.bits_of(one)));
        let result = self.terms.apply(op, &operands);
        self.nans
            .borrow_mut()
            .opened
            .entry(result)
            .or_insert(result);
        result
    }

    /// Negation, `fabs` and setting the sign count, and so do packing floats and a mask that changes nothing.
    fn only_moves_floats(&self, op: Op, operands: &[Term]) -> bool {
        let width = self.terms.width(operands[0]);
        let has = |bits| (operands.iter()).any(|&one| self.terms.as_constant(one) == Some(bits));
        let is_sign = |&one: &Term| {
            let magnitude = self.terms.constant(mask(width - 1), width);
            self.terms.as_constant(self.terms.and(one, magnitude)) == Some(0)
        };
        match (op, width) {
            (Op::Concat | Op::Extract { .. }, _) => true,
            (Op::Xor, 32 | 64) => has(1 << (width - 1)),
            (Op::And, 32 | 64) => has(mask(width - 1)) || has(mask(width)),
            (Op::Or, 32 | 64) => operands.iter().any(is_sign),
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
        let quiet = self.terms.constant(quiet_nan(width), width);
        self.terms.or(self.payload(op, operands, width), quiet)
    }

    /// The float that `op` scales by a positive constant other than 1, which no compiler folds away.
    fn scaled(&self, op: Op, operands: &[Term], width: u32) -> Option<Term> {
        let infinity = quiet_nan(width) & (quiet_nan(width) - 1);
        let is_factor = |term| {
            (self.terms.as_constant(term)).is_some_and(|bits| {
                (1..infinity).contains(&bits) && bits != infinity & infinity >> 1
            })
        };
        match (op, operands) {
            (Op::FloatMul | Op::FloatDiv, &[float, factor]) if is_factor(factor) => Some(float),
            (Op::FloatMul, &[factor, float]) if is_factor(factor) => Some(float),
            _ => None,
        }
    }

    fn payload(&self, op: Op, operands: &[Term], width: u32) -> Term {
        // Scaling makes no NaN, and passes one on as doubling does.
        if let Some(float) = self.scaled(op, operands, width) {
            return self.payload(Op::FloatAdd, &[float; 2], width);
        }
        let function = self.terms.function(&format!("the NaN of {op:?}"), width);
        let unknown = self.terms.call(function, operands);
        self.nans.borrow_mut().unknowns.insert(unknown);
        unknown
    }

    fn sources(&self, float: Term) -> Sources {
        if let Some(&known) = self.nans.borrow().sources.get(&float) {
            return known;
        }
        let sources = match self.terms.structure(float) {
            _ if self.terms.as_constant(float).is_some() => Sources::None,
            (Some(Op::SignedToFloat(_) | Op::UnsignedToFloat(_)), _) => Sources::None,
            (Some(Op::Select), arms) => self.joined(self.sources(arms[1]), self.sources(arms[2])),
            (Some(op @ (Op::Xor | Op::And)), operands) if self.only_moves_floats(op, &operands) => {
                self.joined(self.sources(operands[0]), self.sources(operands[1]))
            }
            _ => Sources::One(float),
        };
        self.nans.borrow_mut().sources.insert(float, sources);
        sources
    }

    fn joined(&self, a: Sources, b: Sources) -> Sources {
        match (a, b) {
            (Sources::None, only) | (only, Sources::None) => only,
            _ if a == b => a,
            _ => Sources::Many(self.terms.or(self.has_nan(a), self.has_nan(b))),
        }
    }

    fn has_nan(&self, sources: Sources) -> Term {
        match sources {
            Sources::None => self.terms.truth(false),
            Sources::One(float) => (self.terms).not(self.terms.apply(Op::FloatEqual, &[float; 2])),
            Sources::Many(when) => when,
        }
    }

    /// `float` is `op` of the operands, and has this payload if it is no number.
    fn note_sources(&self, float: Term, op: Op, operands: &[Term], payload: Term) {
        let (mut all, mut meet) = (Sources::None, self.terms.truth(false));
        for &operand in operands {
            let own = self.sources(operand);
            if !matches!(own, Sources::One(_) if own == all) {
                let both = self.terms.and(self.has_nan(all), self.has_nan(own));
                meet = self.terms.or(meet, both);
            }
            all = self.joined(all, own);
        }
        let mut nans = self.nans.borrow_mut();
        nans.sources.insert(float, all);
        if matches!(op, Op::FloatAdd | Op::FloatMul | Op::FloatMulAdd) && !self.is_false(meet) {
            nans.swappable.insert(payload, meet);
        }
    }

    /// The bits that a program sees when it takes `root` for an integer.
    pub fn bits_of(&self, root: Term) -> Term {
        let (terms, opened) = (self.terms, self.with_open_nans(root));
        let mut nans = self.nans.borrow_mut();
        if opened == root || nans.swappable.is_empty() {
            return opened;
        }
        let mut leaves = terms.leaves(&[opened]);
        leaves.retain(|leaf| nans.unknowns.contains(leaf));
        let meet = terms.any(
            leaves
                .iter()
                .filter_map(|it| nans.swappable.get(it).copied()),
        );
        if self.is_false(meet) {
            return opened;
        }
        let anew = |leaf: Term| {
            let name = format!("the NaN that is passed on #{}", self.fresh_number());
            let fresh = terms.variable(&name, terms.width(leaf), Reading::Unsigned);
            (fresh, (leaf, terms.select(meet, fresh, leaf)))
        };
        let (fresh, replacements): (Vec<_>, Vec<_>) = leaves.into_iter().map(anew).unzip();
        nans.unknowns.extend(fresh);
        let bits = terms.substitute(&[opened], &replacements)[0];
        nans.opened.insert(bits, bits);
        bits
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
                    let payload = self.payload(op, &inner, terms.width(term));
                    self.note_sources(term, op, &operands, payload);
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
