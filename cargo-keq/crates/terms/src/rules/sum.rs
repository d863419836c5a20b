//! Sums as linear combinations.
//!
//! A sum is identified by its expansion: a coefficient for each term under it that is no sum.
//! Unless that is simpler, it is only a key, and the node keeps the operands that it was first
//! built from. So the graph stays as small as the program, and keeps its intermediate values.

use std::sync::Arc;

use keq_budget::{Cost, charge};
use keq_ir::Op;
use rustc_hash::FxHashMap;

use super::Rule;
use crate::bits::{mask, signed};
use crate::store::{Kind, Operands, Store, Term};

/// The most terms in an expansion that serves as a node.
pub(super) const SHORT: usize = 8;

/// Terms in ascending order with non-zero coefficients, plus a constant.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Linear {
    pub terms: Vec<(Term, u128)>,
    pub constant: u128,
}

impl Linear {
    fn of(term: Term) -> Self {
        Self {
            terms: vec![(term, 1)],
            constant: 0,
        }
    }

    fn add_multiple(&mut self, other: &Self, factor: u128) {
        let scaled = other
            .terms
            .iter()
            .map(|&(term, weight)| (term, weight.wrapping_mul(factor)));
        self.terms.extend(scaled);
        self.constant = self
            .constant
            .wrapping_add(other.constant.wrapping_mul(factor));
    }

    fn collected(mut self, width: u32) -> Self {
        charge(Cost::SUMMAND, self.terms.len());
        self.terms.sort_by_key(|&(term, _)| term);
        self.terms.dedup_by(|next, kept| {
            let same = next.0 == kept.0;
            if same {
                kept.1 = kept.1.wrapping_add(next.1);
            }
            same
        });
        self.terms.retain_mut(|(_, weight)| {
            *weight &= mask(width);
            *weight != 0
        });
        self.constant &= mask(width);
        self
    }
}

#[derive(Default)]
pub(super) struct Sums {
    expansions: FxHashMap<Term, Arc<Linear>>,
    by_expansion: FxHashMap<Arc<Linear>, Term>,
}

impl Store {
    /// The sum of `parts`, each times its coefficient, and `constant`.
    pub fn sum(&mut self, parts: &[(Term, u128)], constant: u128, width: u32) -> Term {
        if width == 1 {
            self.fired(Rule::ArithmeticOnBit);
            let start = self.constant(constant, 1);
            let odd = parts.iter().filter(|(_, weight)| weight & 1 == 1);
            return odd.fold(start, |sum, &(term, _)| self.xor(sum, term));
        }
        self.fired(Rule::SumCollect);
        let expansion = self.expand_parts(parts, constant, width);
        if let Some(&known) = self.rewriter.sums.by_expansion.get(&expansion) {
            return known;
        }
        if let Some(simpler) = self.sum_of_one(&expansion, width) {
            return simpler;
        }
        let written = self.as_written(parts, constant, width);
        let before: usize = written
            .terms
            .iter()
            .map(|&(term, _)| self.expand(term).terms.len())
            .sum();
        let is_simpler =
            expansion.terms.len() < before.max(2) || matches!(written.terms[..], [(_, 1)]);
        let node = if is_simpler && expansion.terms.len() <= SHORT {
            &expansion
        } else {
            &written
        };
        let operands: Operands = node.terms.iter().map(|&(term, _)| term).collect();
        let weights = node
            .terms
            .iter()
            .map(|&(_, weight)| weight)
            .chain([node.constant]);
        let sum = self.intern(Kind::Sum(weights.collect()), &operands, width);
        if self.as_constant(sum).is_none() && self.rewriter.admits_expansion(expansion.terms.len())
        {
            let expansion = Arc::new(expansion);
            self.rewriter.sums.expansions.insert(sum, expansion.clone());
            self.rewriter.sums.by_expansion.insert(expansion, sum);
        }
        sum
    }

    fn as_written(&self, parts: &[(Term, u128)], constant: u128, width: u32) -> Linear {
        let mut sum = Linear {
            terms: Vec::new(),
            constant,
        };
        for &(term, weight) in parts {
            match self.as_constant(term) {
                Some(bits) => sum.constant = sum.constant.wrapping_add(bits.wrapping_mul(weight)),
                None => sum.terms.push((term, weight)),
            }
        }
        sum.collected(width)
    }

    /// The forms that a sum of at most one term takes when it is no `Sum` node.
    fn sum_of_one(&mut self, sum: &Linear, width: u32) -> Option<Term> {
        let (term, weight) = match sum.terms[..] {
            [] => return Some(self.constant(sum.constant, width)),
            [(term, 1)] if sum.constant == 0 => return Some(term),
            [only] => only,
            _ => return None,
        };
        if let Some(condition) = self.as_extended_bit(term) {
            let set = self.constant(weight.wrapping_add(sum.constant), width);
            let clear = self.constant(sum.constant, width);
            self.fired(Rule::SumChoice);
            return Some(self.select(condition, set, clear));
        }
        if weight == mask(width) && sum.constant == mask(width) {
            self.fired(Rule::SumComplement);
            return Some(self.not(term));
        }
        if weight.is_power_of_two() && sum.constant < weight {
            let shift = weight.trailing_zeros();
            let pieces = [
                self.constant(sum.constant, shift),
                self.extract(term, 0, width - shift),
            ];
            self.fired(Rule::SumShift);
            return Some(self.join(&pieces));
        }
        None
    }

    pub(super) fn expand_parts(
        &mut self,
        parts: &[(Term, u128)],
        constant: u128,
        width: u32,
    ) -> Linear {
        let mut total = Linear {
            terms: Vec::new(),
            constant,
        };
        for &(term, weight) in parts {
            total.add_multiple(&self.expand(term), weight);
        }
        total.collected(width)
    }

    /// `term` as a linear combination.
    pub(crate) fn expand(&mut self, term: Term) -> Arc<Linear> {
        if let Some(constant) = self.as_constant(term) {
            return Arc::new(Linear {
                terms: Vec::new(),
                constant,
            });
        }
        if let Some(known) = self.rewriter.sums.expansions.get(&term) {
            return known.clone();
        }
        let Some(expansion) = self.nested(|store| store.expand_disguised(term)) else {
            return Arc::new(Linear::of(term));
        };
        let expansion = Arc::new(expansion);
        if self.rewriter.admits_expansion(expansion.terms.len()) {
            self.rewriter
                .sums
                .expansions
                .insert(term, expansion.clone());
        }
        expansion
    }

    /// The expansion of a term that is linear but no `Sum` node.
    fn expand_disguised(&mut self, term: Term) -> Option<Linear> {
        let width = self.width(term);
        if let Some((condition, set, clear)) = self.as_choice(term).filter(|_| width > 1) {
            let (condition, flipped) = self.strip_not(condition);
            let (set, clear) = if flipped { (clear, set) } else { (set, clear) };
            let terms = vec![(self.zero_extend(condition, width), set.wrapping_sub(clear))];
            self.fired(Rule::SumChoice);
            return Some(
                Linear {
                    terms,
                    constant: clear,
                }
                .collected(width),
            );
        }
        if let Some([inner]) = self.as_op(term, Op::Not) {
            self.fired(Rule::SumComplement);
            return Some(self.expand_parts(&[(inner, u128::MAX)], u128::MAX, width));
        }
        if self.op(term) != Some(Op::Concat) {
            return None;
        }
        let lowest = *self.operands(term).last()?;
        if let Some(constant) = self.as_constant(lowest) {
            let shift = self.width(lowest);
            let unshifted = self.unshift(term, shift);
            self.fired(Rule::SumShift);
            return Some(self.expand_parts(&[(unshifted, 1 << shift)], constant, width));
        }
        let (&top, pieces) = self.operands(term).split_first()?;
        if self.as_constant(top) != Some(0) {
            return None;
        }
        let &[narrow] = pieces else {
            return self.expand_pieces(&Operands::from_slice(pieces), width);
        };
        if !matches!(self.node(narrow).kind, Kind::Sum(_)) {
            return None;
        }
        let (terms, constant) = self.exact_sum(narrow)?;
        let widen =
            |(term, weight): (Term, i128)| (self.zero_extend(term, width), weight.cast_unsigned());
        let parts: Vec<_> = terms.into_iter().map(widen).collect();
        self.fired(Rule::SumWiden);
        Some(self.expand_parts(&parts, constant.cast_unsigned(), width))
    }

    /// The sum of a few whole terms that lie side by side, highest first.
    fn expand_pieces(&mut self, pieces: &[Term], width: u32) -> Option<Linear> {
        if pieces.len() > SHORT / 2 || pieces.iter().any(|&piece| self.as_slice(piece).0 != piece) {
            return None;
        }
        let (mut parts, mut shift) = (Vec::new(), 0);
        for &piece in pieces.iter().rev() {
            parts.push((self.zero_extend(piece, width), 1 << shift));
            shift += self.width(piece);
        }
        self.fired(Rule::SumPieces);
        Some(self.expand_parts(&parts, 0, width))
    }

    /// Coefficients and a constant with which `term`, read as unsigned, is a sum of unsigned terms
    /// over the integers, with no wrapping.
    pub(crate) fn exact_sum(&mut self, term: Term) -> Option<(Vec<(Term, i128)>, i128)> {
        let width = self.width(term);
        let expansion = self.expand(term);
        if width > 126 || expansion.terms.len() > 4 * SHORT {
            return None;
        }
        let terms: Vec<_> = expansion
            .terms
            .iter()
            .map(|&(term, weight)| (term, signed(weight, width)))
            .collect();
        let (mut min, mut max) = (
            expansion.constant.cast_signed(),
            expansion.constant.cast_signed(),
        );
        for &(term, weight) in &terms {
            let facts = self.facts(term);
            let first = facts.min.cast_signed().checked_mul(weight)?;
            let last = facts.max.cast_signed().checked_mul(weight)?;
            (min, max) = (
                min.checked_add(first.min(last))?,
                max.checked_add(first.max(last))?,
            );
        }
        let laps = min >> width;
        let constant = expansion
            .constant
            .cast_signed()
            .checked_sub(laps << width)?;
        (laps == max >> width).then_some((terms, constant))
    }
}
