//! Bitwise functions, identified by their algebraic normal form.
//!
//! The normal form is an exclusive or of masked conjunctions of whole words. It is only a key: the
//! node stays as it was first spelled, and a later spelling gives that node or its complement.

use std::sync::Arc;

use keq_budget::{Cost, charge};
use keq_ir::Op;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::mixed::TruthTable;
use super::{Rule, is_type_width};
use crate::bits::{mask, runs};
use crate::store::{Kind, Operands, Store, Term};

/// `&` and `|` are multiplied out when their operands have at most this many words between them.
const MAX_WORDS: usize = 3;
/// A mask with more runs of equal bits than this does not cut a word into slices.
const MAX_MASK_RUNS: usize = 5;
const MAX_DISJOINT_RUNS: usize = 32;

/// The conjunction of words in ascending order, with the last repeated to fill the array.
type Monomial = [Term; MAX_WORDS];

/// Monomials in ascending order with non-zero masks, and a constant, all exclusive-ored.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Polynomial {
    monomials: Vec<(Monomial, u128)>,
    constant: u128,
}

impl Polynomial {
    fn collected(mut monomials: Vec<(Monomial, u128)>, constant: u128) -> Self {
        charge(Cost::SUMMAND, monomials.len());
        monomials.sort_by_key(|&(monomial, _)| monomial);
        monomials.dedup_by(|next, kept| {
            let same = next.0 == kept.0;
            if same {
                kept.1 ^= next.1;
            }
            same
        });
        monomials.retain(|&(_, bits)| bits != 0);
        Self {
            monomials,
            constant,
        }
    }

    fn xor(&self, other: &Self) -> Self {
        Self::collected(
            [&self.monomials[..], &other.monomials].concat(),
            self.constant ^ other.constant,
        )
    }

    /// The conjunction, unless it has too many words.
    fn and(&self, other: &Self) -> Option<Self> {
        let masked = |from: &Self, by: u128| -> Vec<_> {
            from.monomials
                .iter()
                .map(|&(monomial, bits)| (monomial, bits & by))
                .collect()
        };
        if !other.monomials.is_empty() {
            let both = self.monomials.iter().chain(&other.monomials);
            monomial(both.flat_map(|&(monomial, _)| monomial))?;
        }
        let mut monomials = [masked(self, other.constant), masked(other, self.constant)].concat();
        for &(a, a_bits) in &self.monomials {
            for &(b, b_bits) in &other.monomials {
                monomials.push((monomial(a.into_iter().chain(b))?, a_bits & b_bits));
            }
        }
        Some(Self::collected(monomials, self.constant & other.constant))
    }
}

/// The conjunction of `words`, unless too many are distinct.
fn monomial(words: impl Iterator<Item = Term>) -> Option<Monomial> {
    let mut distinct = SmallVec::<[Term; MAX_WORDS]>::new();
    for word in words {
        if !distinct.contains(&word) {
            if distinct.len() == MAX_WORDS {
                return None;
            }
            distinct.push(word);
        }
    }
    distinct.sort_unstable();
    Some(std::array::from_fn(|index| {
        distinct[index.min(distinct.len() - 1)]
    }))
}

/// Polynomials are kept with an even constant, beside whether the term is their complement.
#[derive(Default)]
pub(super) struct Polynomials {
    of_term: FxHashMap<Term, (Arc<Polynomial>, bool)>,
    terms: FxHashMap<Arc<Polynomial>, (Term, bool)>,
}

impl Store {
    pub(super) fn rewrite_not(&mut self, a: Term) -> Option<Term> {
        if let Some([inner]) = self.as_op(a, Op::Not) {
            return self.by(Rule::NotNot, inner);
        }
        if self.op(a) != Some(Op::Concat) || !self.has_constant(self.operands(a)) {
            return None;
        }
        let pieces: Operands = self
            .pieces(a)
            .into_iter()
            .map(|piece| self.not(piece))
            .collect();
        self.fired(Rule::NotConcat);
        Some(self.join(&pieces))
    }

    pub(super) fn rewrite_bitwise(&mut self, op: Op, a: Term, b: Term) -> Option<Term> {
        self.apply_mask(op, a, b)
            .or_else(|| self.join_disjoint(op, a, b))
            .or_else(|| self.narrow_bitwise(op, a, b))
            .or_else(|| self.collect_bitwise(op, a, b))
    }

    fn apply_mask(&mut self, op: Op, a: Term, b: Term) -> Option<Term> {
        let (bits, width) = (self.as_constant(b)?, self.width(a));
        if op == Op::Xor || runs(bits, width).count() > MAX_MASK_RUNS {
            return None;
        }
        let source = |set: bool| if set == (op == Op::And) { a } else { b };
        let pieces: Operands = runs(bits, width)
            .map(|(low, run, set)| self.extract(source(set), low, run))
            .collect();
        self.fired(Rule::BitwiseMask);
        Some(self.join(&pieces))
    }

    fn join_disjoint(&mut self, op: Op, a: Term, b: Term) -> Option<Term> {
        let (a_zeros, b_zeros, width) = (self.facts(a).zeros, self.facts(b).zeros, self.width(a));
        if op == Op::And
            || a_zeros | b_zeros != mask(width)
            || runs(b_zeros, width).count() > MAX_DISJOINT_RUNS
        {
            return None;
        }
        let source = |b_is_zero: bool| if b_is_zero { a } else { b };
        let pieces: Operands = runs(b_zeros, width)
            .map(|(low, run, set)| self.extract(source(set), low, run))
            .collect();
        self.fired(Rule::BitwiseDisjoint);
        Some(self.join(&pieces))
    }

    fn narrow_bitwise(&mut self, op: Op, a: Term, b: Term) -> Option<Term> {
        let width = self.width(a);
        let varying = |term: Term| match self.node(term).kind {
            Kind::Constant(_) => 0,
            Kind::Op(Op::Concat) if self.as_constant(self.operands(term)[0]).is_some() => {
                width - self.width(self.operands(term)[0])
            }
            _ => width,
        };
        let narrow = varying(a).max(varying(b));
        if narrow == width || !(narrow == 1 || is_type_width(narrow)) {
            return None;
        }
        let halves = [(0, narrow), (narrow, width - narrow)].map(|(low, width)| {
            let operands = [self.extract(a, low, width), self.extract(b, low, width)];
            self.apply(op, &operands)
        });
        self.fired(Rule::BitwiseNarrow);
        Some(self.join(&halves))
    }

    /// `x op choice`, where `choice` is a mask made from a condition, or for `^` and `|` any select
    /// with an arm of zero.
    fn choose_bitwise(&mut self, op: Op, x: Term, choice: Term) -> Option<Term> {
        let (condition, set, clear) = self.as_select(choice)?;
        let is_zero = |term: Term| self.as_constant(term) == Some(0);
        let is_full = |term: Term| self.as_constant(term) == Some(mask(self.width(term)));
        let applies = match op {
            Op::And => (is_zero(set) && is_full(clear)) || (is_full(set) && is_zero(clear)),
            _ => (is_zero(set) || is_zero(clear)) && self.as_extended_bit(choice).is_none(),
        };
        if !applies {
            return None;
        }
        let (set, clear) = (self.apply(op, &[x, set]), self.apply(op, &[x, clear]));
        self.fired(Rule::BitwiseChoice);
        Some(self.select(condition, set, clear))
    }

    fn collect_bitwise(&mut self, op: Op, a: Term, b: Term) -> Option<Term> {
        let width = self.width(a);
        let (x, y) = (self.polynomial(a), self.polynomial(b));
        let polynomial = match op {
            Op::And => x.and(&y),
            Op::Or => x.and(&y).map(|both| both.xor(&x).xor(&y)),
            _ => Some(x.xor(&y)),
        };
        let Some(mut polynomial) = polynomial else {
            return self
                .choose_bitwise(op, a, b)
                .or_else(|| self.choose_bitwise(op, b, a))
                .or_else(|| (op == Op::Or).then(|| self.disjunction(a, b)));
        };
        self.fired(Rule::BitwiseCollect);
        if polynomial.monomials.is_empty() {
            return Some(self.constant(polynomial.constant, width));
        }
        let flipped = polynomial.constant & 1 == 1;
        polynomial.constant ^= if flipped { mask(width) } else { 0 };
        if let Some(&(known, known_flipped)) = self.rewriter.polynomials.terms.get(&polynomial) {
            return Some(self.not_if(flipped != known_flipped, known));
        }
        let is_word =
            |&([first, .., last], bits): &(Monomial, u128)| first == last && bits == mask(width);
        let is_plain_xor = polynomial.constant == 0 && polynomial.monomials.iter().all(is_word);
        if let [([word, ..], _)] = polynomial.monomials[..]
            && is_plain_xor
        {
            return Some(self.not_if(flipped, word));
        }
        if let Some(chosen) = self
            .choose_bitwise(op, a, b)
            .or_else(|| self.choose_bitwise(op, b, a))
        {
            return Some(chosen);
        }
        let (term, term_flipped) = match polynomial.monomials[..] {
            [([x, ..], _), ([y, ..], _)] if is_plain_xor => {
                (self.intern(Kind::Op(Op::Xor), &[x, y], width), false)
            }
            _ => (self.intern(Kind::Op(op), &[a, b], width), flipped),
        };
        if self.as_constant(term).is_none()
            && self.rewriter.admits_expansion(polynomial.monomials.len())
        {
            let (polynomial, known) = (Arc::new(polynomial), &mut self.rewriter.polynomials);
            known
                .of_term
                .insert(term, (polynomial.clone(), term_flipped));
            known.terms.insert(polynomial, (term, term_flipped));
        }
        Some(self.not_if(flipped != term_flipped, term))
    }

    /// `term` as a function of a few other words, if it is one that has no masks.
    pub(super) fn truth_table(&self, term: Term) -> Option<TruthTable> {
        let (polynomial, flipped) = self.rewriter.polynomials.of_term.get(&term)?;
        let monomials = &polynomial.monomials;
        let all = mask(self.width(term));
        if polynomial.constant != 0 || monomials.iter().any(|&(_, bits)| bits != all) {
            return None;
        }
        let mut words = SmallVec::from(&monomial(monomials.iter().flat_map(|it| it.0))?[..]);
        words.dedup();
        let value = |set: usize| {
            let is_set = |word: &Term| words.binary_search(word).is_ok_and(|at| set >> at & 1 == 1);
            let held = monomials.iter().filter(|(it, _)| it.iter().all(is_set));
            (held.count() % 2 == 1) != *flipped
        };
        let values = (0..1 << words.len()).map(value).collect();
        Some(TruthTable { words, values })
    }

    fn polynomial(&self, term: Term) -> Polynomial {
        if let Some(constant) = self.as_constant(term) {
            return Polynomial {
                monomials: Vec::new(),
                constant,
            };
        }
        let all = mask(self.width(term));
        let (inner, flipped) = self.strip_not(term);
        let (mut polynomial, inner_flipped) = match self.rewriter.polynomials.of_term.get(&inner) {
            Some((polynomial, flipped)) => (Polynomial::clone(polynomial), *flipped),
            None => (
                Polynomial {
                    monomials: vec![([inner; MAX_WORDS], all)],
                    constant: 0,
                },
                false,
            ),
        };
        polynomial.constant ^= if flipped != inner_flipped { all } else { 0 };
        polynomial
    }
}
