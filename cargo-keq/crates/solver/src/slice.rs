//! Leaves out the conjuncts that have no bearing on those that a model fails.

use keq_terms::model::Model;
use keq_terms::smt::overlapping_calls;
use keq_terms::store::{Store, Term};
use rustc_hash::{FxHashMap, FxHashSet};

/// The conjuncts that `model` fails, and all that share an input with them, however indirectly.
pub(super) fn relevant(store: &Store, conjuncts: &[Term], model: &Model) -> Vec<Term> {
    let cone = store.cone(conjuncts);
    let mut groups = Groups(cone.iter().map(|&term| (term, term)).collect());
    for &term in &cone {
        for &operand in store
            .operands(term)
            .iter()
            .filter(|&&operand| store.as_constant(operand).is_none())
        {
            groups.unite(term, operand);
        }
    }
    for (a, b) in overlapping_calls(store, &cone) {
        groups.unite(a, b);
    }
    let failed = conjuncts
        .iter()
        .filter(|&&conjunct| model.evaluate(store, conjunct) == 0);
    let mut failed: Vec<Term> = failed.map(|&conjunct| groups.find(conjunct)).collect();
    failed.sort_unstable();
    conjuncts
        .iter()
        .copied()
        .filter(|&conjunct| failed.binary_search(&groups.find(conjunct)).is_ok())
        .collect()
}

/// The `premises` that read no leaf but those under `claim`.
pub(super) fn confined_to(store: &Store, premises: &[Term], claim: &[Term]) -> Vec<Term> {
    let (read, mut foreign) = (store.leaves(claim), FxHashSet::default());
    for term in store.cone(premises) {
        let is_unread = store.is_leaf(term) && read.binary_search(&term).is_err();
        if is_unread
            || store
                .operands(term)
                .iter()
                .any(|operand| foreign.contains(operand))
        {
            foreign.insert(term);
        }
    }
    premises
        .iter()
        .copied()
        .filter(|premise| !foreign.contains(premise))
        .collect()
}

/// Disjoint sets, each named by its oldest term.
struct Groups(FxHashMap<Term, Term>);

impl Groups {
    fn find(&mut self, mut term: Term) -> Term {
        while self.0[&term] != term {
            let grandparent = self.0[&self.0[&term]];
            self.0.insert(term, grandparent);
            term = grandparent;
        }
        term
    }

    fn unite(&mut self, a: Term, b: Term) {
        let (a, b) = (self.find(a), self.find(b));
        self.0.insert(a.max(b), a.min(b));
    }
}
