//! Conjunctions of truth values, as binary trees that share their prefixes.

use std::collections::BTreeMap;

use keq_budget::{Cost, charge};
use keq_ir::Op;

use super::Rule;
use crate::store::{Operands, Store, Term};

/// How many nodes of a conjunction are searched for a repeated or contradicted conjunct.
const SEARCH_LIMIT: usize = 2048;
/// How many nodes of two conjunctions are opened in search of what they share.
const FACTOR_LIMIT: usize = 128;

impl Store {
    pub(super) fn disjunction(&mut self, a: Term, b: Term) -> Term {
        let (not_a, not_b) = (self.not(a), self.not(b));
        let neither = self.and(not_a, not_b);
        self.fired(Rule::DeMorgan);
        self.not(neither)
    }

    pub(super) fn rewrite_conjunction(&mut self, a: Term, b: Term) -> Option<Term> {
        if let Some(bit) = self.as_constant(b) {
            return self.by(Rule::AndTrue, if bit == 1 { a } else { b });
        }
        for (whole, part) in [(a, b), (b, a)] {
            match self.decides(whole, part) {
                Some(true) => return self.by(Rule::AndRepeated, whole),
                Some(false) => {
                    self.fired(Rule::AndContradiction);
                    return Some(self.truth(false));
                }
                None => {}
            }
        }
        self.factor(a, b)
            .or_else(|| self.absorb(a, b))
            .or_else(|| self.absorb(b, a))
    }

    /// The value of `part` whenever `whole` holds, if it or its complement is a conjunct.
    pub(crate) fn decides(&self, whole: Term, part: Term) -> Option<bool> {
        let (atom, flipped) = self.strip_not(part);
        let mut pending = Operands::from_slice(&[whole]);
        for _ in 0..SEARCH_LIMIT {
            let next = pending.pop()?;
            charge(Cost::CONJUNCT, 1);
            let (inner, complemented) = self.strip_not(next);
            if inner == atom {
                return Some(complemented == flipped);
            }
            // Only a term that is younger than the atom can contain it.
            if let Some(operands) = self.as_op::<2>(next, Op::And).filter(|_| next > atom) {
                pending.extend(operands);
            }
        }
        None
    }

    /// `known && !(x && y)`, where `known` decides `x` or `y`.
    fn absorb(&mut self, known: Term, negation: Term) -> Option<Term> {
        let [conjunction] = self.as_op(negation, Op::Not)?;
        let [x, y] = self.as_op(conjunction, Op::And)?;
        let decided = |part, other| Some((self.decides(known, part)?, other));
        let (holds, other) = decided(x, y).or_else(|| decided(y, x))?;
        self.fired(Rule::AndAbsorb);
        if !holds {
            return Some(known);
        }
        let other = self.not(other);
        Some(self.and(known, other))
    }

    /// `!x && !y`, where the conjunctions `x` and `y` share conjuncts.
    fn factor(&mut self, not_x: Term, not_y: Term) -> Option<Term> {
        const IN_X: u8 = 1;
        const IN_Y: u8 = 2;
        let ([x], [y]) = (self.as_op(not_x, Op::Not)?, self.as_op(not_y, Op::Not)?);
        // Opening the youngest first finds a shared prefix whole, without opening it.
        let mut pending = BTreeMap::from([(x, IN_X), (y, IN_Y)]);
        let [mut only_x, mut only_y, mut shared] = [const { Vec::new() }; 3];
        let mut opened = 0;
        while let Some((term, sides)) = pending.pop_last() {
            match (sides, self.as_op::<2>(term, Op::And)) {
                (IN_X | IN_Y, Some(operands)) if opened < FACTOR_LIMIT && !pending.is_empty() => {
                    opened += 1;
                    for operand in operands {
                        *pending.entry(operand).or_default() |= sides;
                    }
                }
                (IN_X, _) => only_x.push(term),
                (IN_Y, _) => only_y.push(term),
                _ => shared.push(term),
            }
        }
        if shared.is_empty() {
            return None;
        }
        let [only_x, only_y, shared] = [only_x, only_y, shared].map(|mut conjuncts| {
            conjuncts.reverse();
            self.all(&conjuncts)
        });
        let either = self.or(only_x, only_y);
        let factored = self.and(shared, either);
        self.fired(Rule::OrFactor);
        Some(self.not(factored))
    }
}
