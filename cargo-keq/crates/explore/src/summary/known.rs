//! Questions and simplifications under a condition.

use keq_ir::Op;
use keq_solver::{Answer, Effort};
use keq_terms::Term;
use rustc_hash::FxHashMap;

use crate::World;

/// A question gets at most one in this many parts of the work that is left.
const QUESTION_PARTS: u32 = 8;
const SMALL_TERM: usize = 20;
/// A larger term is data, and not worth simplifying.
const LARGEST_RESOLVED: usize = 400;

/// A condition that holds.
#[derive(Clone, Copy)]
pub(super) struct Known<'k, 'w>(pub &'k World<'w>, pub Term);

impl Known<'_, '_> {
    pub fn and(self, more: Term) -> Self {
        Self(self.0, self.0.terms.and(self.1, more))
    }

    pub fn ask(self, case: Term) -> Answer {
        let effort = Effort::Within(self.0.share(QUESTION_PARTS));
        self.0.solve(&[self.1, case], effort)
    }

    pub fn proves(self, claim: Term) -> bool {
        self.0.is_true(claim) || matches!(self.ask(self.0.terms.not(claim)), Answer::Unsatisfiable)
    }

    /// [`Self::proves`], with little work.
    pub fn shows(self, claim: Term) -> bool {
        let answer = self
            .0
            .solve(&[self.1, self.0.terms.not(claim)], Effort::Brief);
        matches!(answer, Answer::Unsatisfiable)
    }

    /// [`Self::shows`], with no quantifier.
    pub fn is_evident(self, claim: Term) -> bool {
        let answer = self
            .0
            .solve_ground(&[self.1, self.0.terms.not(claim)], Effort::Brief);
        matches!(answer, Answer::Unsatisfiable)
    }

    /// An equal term, without the choices that the condition decides.
    pub fn resolved(self, term: Term) -> Term {
        let is_small = self.0.terms.size_at_most(&[term], LARGEST_RESOLVED);
        if is_small {
            self.resolve(term, &mut FxHashMap::default())
        } else {
            term
        }
    }

    fn resolve(self, term: Term, images: &mut FxHashMap<Term, Term>) -> Term {
        let terms = self.0.terms;
        if let Some(&image) = images.get(&term) {
            return image;
        }
        let (op, operands) = terms.structure(term);
        let decided = || {
            [(operands[0], 1), (terms.not(operands[0]), 2)]
                .into_iter()
                .find(|it| self.is_evident(it.0))
        };
        let image = match (op == Some(Op::Select)).then(decided).flatten() {
            Some((_, arm)) => self.resolve(operands[arm], images),
            None if operands.is_empty() => term,
            None => terms.with_operands(
                term,
                &Vec::from_iter(operands.iter().map(|&it| self.resolve(it, images))),
            ),
        };
        images.insert(term, image);
        image
    }

    /// An equal condition, without what its other conjuncts imply. Each instance of it repeats what is left.
    pub fn without_redundancy(self, condition: Term) -> Term {
        let terms = self.0.terms;
        let mut kept = terms.conjuncts(terms.in_context(self.0.session.simplified(condition)));
        for index in (0..kept.len()).rev() {
            let own = kept.remove(index);
            let others = self.and(terms.all(kept.iter().copied()));
            if !others.is_evident(own) {
                kept.insert(index, others.resolved(own));
            }
        }
        terms.all(kept)
    }
}

/// The same truth value. If it equates a choice among sums, most of the arms are then seen to differ.
pub(super) fn by_cases(world: &World, same: Term) -> Term {
    let terms = world.terms;
    let (Some(Op::Equal), sides) = terms.structure(same) else {
        return same;
    };
    for [own, other] in [[sides[0], sides[1]], [sides[1], sides[0]]] {
        let is_small = terms.size_at_most(&[other], SMALL_TERM)
            && terms.size_at_most(&[own], LARGEST_RESOLVED);
        if let ((Some(Op::Select), parts), true) = (terms.structure(own), is_small) {
            let [set, clear] =
                [parts[1], parts[2]].map(|it| by_cases(world, terms.equal(it, other)));
            return terms.select(parts[0], set, clear);
        }
    }
    same
}
