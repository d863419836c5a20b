//! The bounds that a conjunction puts on the terms that it compares with constants.

use keq_ir::Op;

use crate::bits::{mask, signed};
use crate::facts::Facts;
use crate::store::{Store, Term};

/// What one conjunct says of one term.
#[derive(Clone, Copy)]
pub enum Bound {
    Within(Facts),
    Except(u128),
}

/// The term that `condition` compares with a constant, and what that says of it.
pub fn bound(store: &Store, condition: Term) -> Option<(Term, Bound)> {
    let (atom, negated) = store.strip_not(condition);
    bound_if(store, atom, negated)
}

/// Like [`bound`], for a comparison or its negation.
pub fn bound_if(store: &Store, atom: Term, negated: bool) -> Option<(Term, Bound)> {
    let (op, term, bits) = match (store.op(atom)?, store.operands(atom)) {
        (Op::Extract { low, .. }, &[term]) if low + 1 == store.width(term) => {
            (Op::SignedLess, term, 0)
        }
        (op, &[term, constant]) => (op, term, store.as_constant(constant)?),
        _ => return None,
    };
    let width = store.width(term);
    let (any, value) = (Facts::unknown(width), signed(bits, width));
    let facts = match (op, negated) {
        (Op::Equal, true) => return Some((term, Bound::Except(bits))),
        (Op::Equal, false) => Facts::exactly(bits, width),
        (Op::UnsignedLess, false) => Facts {
            max: bits.checked_sub(1)?,
            ..any
        },
        (Op::UnsignedLess, true) => Facts { min: bits, ..any },
        (Op::SignedLess, false) => Facts {
            signed_max: value.checked_sub(1)?,
            ..any
        },
        (Op::SignedLess, true) => Facts {
            signed_min: value,
            ..any
        },
        _ => return None,
    };
    Some((term, Bound::Within(facts)))
}

/// All that some conjuncts say of one term.
pub struct Bounds {
    pub facts: Facts,
    pub excluded: Vec<u128>,
    width: u32,
}

impl Bounds {
    pub fn new(facts: Facts, width: u32) -> Self {
        Self {
            facts,
            excluded: Vec::new(),
            width,
        }
    }

    pub fn add(&mut self, bound: Bound) {
        match bound {
            Bound::Within(facts) => self.facts = self.facts.meet(&facts),
            Bound::Except(bits) => self.excluded.push(bits),
        }
    }

    /// Moves the ends of both ranges past the excluded values. False if no value is left.
    pub fn settle(&mut self) -> bool {
        self.excluded.sort_unstable();
        let is_excluded = |bits: u128| {
            self.excluded
                .binary_search(&(bits & mask(self.width)))
                .is_ok()
        };
        let facts = &mut self.facts;
        while facts.min < facts.max && is_excluded(facts.min) {
            facts.min += 1;
        }
        while facts.min < facts.max && is_excluded(facts.max) {
            facts.max -= 1;
        }
        while facts.signed_min < facts.signed_max && is_excluded(facts.signed_min.cast_unsigned()) {
            facts.signed_min += 1;
        }
        while facts.signed_min < facts.signed_max && is_excluded(facts.signed_max.cast_unsigned()) {
            facts.signed_max -= 1;
        }
        !facts.is_empty()
            && !is_excluded(facts.min)
            && !is_excluded(facts.signed_min.cast_unsigned())
            && !facts.tightened(self.width).is_empty()
    }
}
