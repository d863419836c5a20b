//! Simplifying each part of a term by the conditions that guard it.
//!
//! Reading an enum's payload gives a select on its tag, which the test of that tag around the read decides.

use keq_ir::Op;
use rustc_hash::FxHashMap;

use crate::store::{Operands, Store, Term};

/// No larger term is simplified, which also bounds the recursion.
const LARGEST: usize = 600;
/// How many parts of one term are opened.
const MOST_STEPS: usize = 1500;

/// How many parts of a term are searched for a choice that is decided.
const NEAREST: usize = 24;

struct Simplifier<'s> {
    store: &'s mut Store,
    images: FxHashMap<Term, Term>,
}

impl Store {
    /// A term that equals `term` wherever `known` holds, without the nearest choices that this decides.
    pub fn decided(&mut self, term: Term, known: Term) -> Term {
        let mut opened = 0;
        let near = self.cone_within(&[term], |it| {
            opened += 1;
            let chooses = matches!(
                self.op(it),
                Some(Op::Select | Op::Concat | Op::Extract { .. })
            );
            opened <= NEAREST && (chooses && self.width(it) > 1 || it == term && !self.is_leaf(it))
        });
        let bits =
            (near.into_iter()).filter(|&it| self.width(it) == 1 && self.as_constant(it).is_none());
        let found = Vec::from_iter(bits.filter_map(|it| Some((it, self.decides(known, it)?))));
        let found = found
            .into_iter()
            .map(|(it, holds)| (it, self.truth(holds)))
            .collect();
        self.substitute(&[term], found)[0]
    }

    /// An equal term, in which no arm of a select, and no conjunct, tests again what guards it.
    pub fn in_context(&mut self, term: Term) -> Term {
        if !self.size_at_most(&[term], LARGEST) {
            return term;
        }
        let images = FxHashMap::default();
        let simpler = Simplifier {
            store: self,
            images,
        }
        .simplify(term);
        let size = self.cone(&[term]).len();
        if self.size_at_most(&[simpler], size) {
            simpler
        } else {
            term
        }
    }
}

impl Simplifier<'_> {
    /// A term that equals `term` wherever all `guards` hold.
    fn under(&mut self, term: Term, guards: &[Term]) -> Term {
        let store = &mut *self.store;
        let known = store.conjuncts(guards).into_iter().map(|guard| {
            let (atom, is_negated) = store.strip_not(guard);
            (atom, store.truth(!is_negated))
        });
        let known = known.collect();
        let decided = store.substitute(&[term], known)[0];
        self.simplify(decided)
    }

    fn simplify(&mut self, term: Term) -> Term {
        if let Some(&image) = self.images.get(&term) {
            return image;
        } else if self.store.is_leaf(term) || self.images.len() > MOST_STEPS {
            return term;
        }
        self.images.insert(term, term);
        let image = if let Some([condition, set, clear]) = self.store.as_op(term, Op::Select) {
            let condition = self.simplify(condition);
            let opposite = self.store.not(condition);
            let (set, clear) = (
                self.under(set, &[condition]),
                self.under(clear, &[opposite]),
            );
            self.store.select(condition, set, clear)
        } else if self.store.op(term) == Some(Op::And) && self.store.width(term) == 1 {
            // One at a time, so that no two justify each other.
            let mut all = self.store.conjuncts(&[term]);
            for index in 0..all.len() {
                let own = all.remove(index);
                all.insert(index, self.under(own, &all));
            }
            self.store.all(&all)
        } else {
            let operands = Operands::from_slice(self.store.operands(term));
            let operands = Operands::from_iter(operands.iter().map(|&it| self.simplify(it)));
            self.store.rebuild(term, &operands)
        };
        self.images.insert(term, image);
        image
    }
}
