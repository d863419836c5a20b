//! The condition under which a path is taken.
//!
//! It is a chain of links that paths share up to the fork between them. A *decision* is a branch
//! that was taken; a *requirement* is a check that passed. The decisions of two paths that can meet
//! exclude each other by themselves, so merged values are selected by decisions alone. That keeps
//! one language's overflow checks out of the terms that must meet the other's.

use std::rc::Rc;

use keq_terms::{Term, Terms};

/// A conjunction that grows as a path goes on. Cloning is cheap.
#[derive(Clone)]
pub struct Condition(Rc<Link>);

struct Link {
    parent: Option<Condition>,
    depth: usize,
    term: Term,
    is_decision: bool,
    whole: Term,
    decisions: Term,
    /// `None` on a path that ends at every fault.
    has_recovered: Option<Term>,
}

impl Drop for Link {
    fn drop(&mut self) {
        // Dropping link by link keeps a long chain from overflowing the stack.
        let mut next = self.parent.take();
        while let Some(mut link) = next.and_then(|parent| Rc::into_inner(parent.0)) {
            next = link.parent.take();
        }
    }
}

impl Condition {
    /// The condition of a path that starts where `assumed` holds.
    pub fn new(terms: &Terms, assumed: Term) -> Self {
        let decisions = terms.truth(true);
        Self(Rc::new(Link {
            parent: None,
            depth: 0,
            term: assumed,
            is_decision: false,
            whole: assumed,
            decisions,
            has_recovered: None,
        }))
    }

    /// All of it, the assumption included.
    pub fn whole(&self) -> Term {
        self.0.whole
    }

    /// The branches taken, without the checks passed.
    pub fn decisions(&self) -> Term {
        self.0.decisions
    }

    /// One bit, wherever the condition holds: the path has gone on after a fault. `None` if it
    /// never does.
    pub fn has_recovered(&self) -> Option<Term> {
        self.0.has_recovered
    }

    /// The same inputs, with another [`Condition::has_recovered`].
    pub(crate) fn with_recovered(&self, terms: &Terms, has_recovered: Option<Term>) -> Self {
        if has_recovered == self.0.has_recovered {
            return self.clone();
        }
        Self(Rc::new(Link {
            parent: Some(self.clone()),
            depth: self.0.depth + 1,
            term: terms.truth(true),
            is_decision: false,
            has_recovered,
            ..*self.0
        }))
    }

    /// All of it but the assumption.
    pub(crate) fn since_start(&self, terms: &Terms) -> Term {
        terms.all(self.links_after(0).into_iter().map(|it| it.0))
    }

    /// All of it but the last link, and that link.
    pub(crate) fn last_step(&self, terms: &Terms) -> (Term, Term) {
        match &self.0.parent {
            Some(parent) => (parent.whole(), self.0.term),
            None => (self.whole(), terms.truth(true)),
        }
    }

    /// The last branch that was taken, or else the assumption.
    pub(crate) fn last_decision(&self) -> Term {
        let mut links = std::iter::successors(Some(self), |it| it.0.parent.as_ref());
        let last = links.find(|it| it.0.is_decision || it.0.parent.is_none());
        last.unwrap_or(self).0.term
    }

    pub(crate) fn decide(&self, terms: &Terms, term: Term) -> Self {
        self.extend(terms, term, true)
    }

    pub(crate) fn require(&self, terms: &Terms, term: Term) -> Self {
        self.extend(terms, term, false)
    }

    fn extend(&self, terms: &Terms, term: Term, is_decision: bool) -> Self {
        if terms.as_constant(term) == Some(1) {
            return self.clone();
        }
        Self(Rc::new(Link {
            parent: Some(self.clone()),
            depth: self.0.depth + 1,
            term,
            is_decision,
            whole: terms.and(self.0.whole, term),
            decisions: if is_decision {
                terms.and(self.0.decisions, term)
            } else {
                self.0.decisions
            },
            has_recovered: self.0.has_recovered,
        }))
    }

    fn parent(&self) -> &Self {
        self.0
            .parent
            .as_ref()
            .expect("the paths of one exploration share their first link")
    }

    fn common_ancestor<'c>(&'c self, other: &'c Self) -> &'c Self {
        let (mut own, mut other) = (self, other);
        while !Rc::ptr_eq(&own.0, &other.0) {
            if own.0.depth >= other.0.depth {
                own = own.parent();
            } else {
                other = other.parent();
            }
        }
        own
    }

    /// How many links the two share.
    pub(crate) fn shared_depth(&self, other: &Self) -> usize {
        self.common_ancestor(other).0.depth
    }

    /// The links' identities from the start, which sort related paths next to each other.
    pub(crate) fn lineage(&self, from_depth: usize) -> Vec<Term> {
        let mut links = self.links_after(from_depth);
        links.retain(|&(_, is_decision)| is_decision);
        links.into_iter().map(|(term, _)| term).collect()
    }

    fn links_after(&self, depth: usize) -> Vec<(Term, bool)> {
        let mut links = Vec::new();
        let mut link = self;
        while link.0.depth > depth {
            links.push((link.0.term, link.0.is_decision));
            link = link.parent();
        }
        links.reverse();
        links
    }

    /// The condition of taking either path, and a term that holds on this one and not on `other`.
    pub(crate) fn merge(&self, terms: &Terms, other: &Self) -> (Self, Term) {
        let ancestor = self.common_ancestor(other);
        let recovered = [self, other].map(Self::has_recovered);
        let [own, other] = [self, other].map(|side| side.links_after(ancestor.0.depth));
        let of_kind = |links: &[(Term, bool)], wanted: bool| -> Vec<Term> {
            links
                .iter()
                .filter(|&&(_, is_decision)| is_decision == wanted)
                .map(|&(term, _)| term)
                .collect()
        };
        let [own_decisions, other_decisions] = [&own, &other].map(|links| of_kind(links, true));
        let all = |conjuncts: &[Term]| terms.all(conjuncts.iter().copied());
        let selector = match (own_decisions.first(), other_decisions.first()) {
            (Some(&own), Some(&other)) if terms.as_constant(terms.and(own, other)) == Some(0) => {
                own
            }
            _ => all(&own_decisions),
        };
        let required = terms.select(
            selector,
            all(&of_kind(&own, false)),
            all(&of_kind(&other, false)),
        );
        let either = terms.or(all(&own_decisions), all(&other_decisions));
        let merged = ancestor.decide(terms, either).require(terms, required);
        let recovered =
            (recovered[0].zip(recovered[1])).map(|(own, other)| terms.select(selector, own, other));
        (merged.with_recovered(terms, recovered), selector)
    }
}
