//! Walks over the graph. None of them recurses, since terms may be millions of nodes deep.

use keq_budget::{Cost, charge};
use keq_ir::Op;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::store::{Kind, Operands, Store, Term};

impl Store {
    /// The terms under `roots` that are reached by opening only those that `opens` accepts,
    /// operands first.
    pub fn cone_within(&self, roots: &[Term], mut opens: impl FnMut(Term) -> bool) -> Vec<Term> {
        let mut seen = FxHashSet::default();
        let mut cone: Vec<Term> = roots
            .iter()
            .copied()
            .filter(|&root| seen.insert(root))
            .collect();
        let mut next = 0;
        while let Some(&term) = cone.get(next) {
            if opens(term) {
                cone.extend(
                    self.operands(term)
                        .iter()
                        .filter(|&&operand| seen.insert(operand)),
                );
            }
            next += 1;
        }
        charge(Cost::VISIT, cone.len());
        cone.sort_unstable();
        cone
    }

    /// `roots` and all terms under them, operands first.
    pub fn cone(&self, roots: &[Term]) -> Vec<Term> {
        self.cone_within(roots, |_| true)
    }

    /// Whether the cone of `roots` has at most `limit` terms.
    pub fn size_at_most(&self, roots: &[Term], limit: usize) -> bool {
        let mut size = 0;
        self.cone_within(roots, |_| {
            size += 1;
            size <= limit
        });
        size <= limit
    }

    /// Whether it reads an input.
    pub fn is_leaf(&self, term: Term) -> bool {
        matches!(self.node(term).kind, Kind::Call(_))
    }

    /// The terms under `roots` that read inputs, oldest first.
    pub fn leaves(&self, roots: &[Term]) -> Vec<Term> {
        self.cone(roots)
            .into_iter()
            .filter(|&term| self.is_leaf(term))
            .collect()
    }

    /// The truth values, oldest first, whose conjunction is that of `roots`; `true` is left out.
    pub fn conjuncts(&self, roots: &[Term]) -> Vec<Term> {
        let is_and = |term: Term| self.op(term) == Some(Op::And);
        let mut conjuncts = self.cone_within(roots, is_and);
        conjuncts.retain(|&term| !is_and(term) && self.as_constant(term) != Some(1));
        conjuncts
    }

    /// Like [`Self::conjuncts`], but those of each root come before those of the next.
    pub fn conjuncts_in_order(&self, roots: &[Term]) -> Vec<Term> {
        let mut seen = FxHashSet::default();
        let conjuncts = roots.iter().flat_map(|&root| self.conjuncts(&[root]));
        conjuncts
            .filter(|&conjunct| seen.insert(conjunct))
            .collect()
    }

    /// `roots` with each key of `replacements` replaced by its value, all at once.
    pub fn substitute(
        &mut self,
        roots: &[Term],
        mut replacements: FxHashMap<Term, Term>,
    ) -> Vec<Term> {
        let Some(&oldest) = replacements.keys().min() else {
            return roots.to_vec();
        };
        let image = |images: &FxHashMap<Term, Term>, term: &Term| *images.get(term).unwrap_or(term);
        for term in self.cone_within(roots, |term| {
            term > oldest && !replacements.contains_key(&term)
        }) {
            if !replacements.contains_key(&term) {
                let operands: Operands = self
                    .operands(term)
                    .iter()
                    .map(|operand| image(&replacements, operand))
                    .collect();
                replacements.insert(term, self.rebuild(term, &operands));
            }
        }
        roots
            .iter()
            .map(|root| image(&replacements, root))
            .collect()
    }
}
