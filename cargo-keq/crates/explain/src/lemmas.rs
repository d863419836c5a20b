//! What a proof rests on, for people to read.

use std::rc::Rc;

use keq_kernel::Lemma;
use keq_solver::{Answer, Effort, Session, Solver};
use keq_terms::{Reading, Term};

use crate::ProvenCallee;

const LONGEST_CONDITION: usize = 200;

/// The lemmas and all that they rest on, each once, callees first.
pub fn closure(lemmas: &[Rc<Lemma>]) -> Vec<Rc<Lemma>> {
    fn add(all: &mut Vec<Rc<Lemma>>, lemma: &Rc<Lemma>) {
        if !lemma.is_hypothesis() && !all.iter().any(|seen| Rc::ptr_eq(seen, lemma)) {
            lemma.used().iter().for_each(|used| add(all, used));
            all.push(lemma.clone());
        }
    }
    let mut all = Vec::new();
    lemmas.iter().for_each(|lemma| add(&mut all, lemma));
    all
}

/// Drops the facts that follow from the others, the longest first.
fn without_redundancy(terms: &Session, mut facts: Vec<Term>) -> Vec<Term> {
    facts.sort_by_cached_key(|&fact| terms.display(fact, LONGEST_CONDITION).len());
    for index in (0..facts.len()).rev() {
        let mut others = facts.clone();
        others[index] = terms.not(facts[index]);
        if matches!(
            Solver::new(terms).solve(&others, Effort::Brief),
            Answer::Unsatisfiable
        ) {
            facts.remove(index);
        }
    }
    facts
}

/// The lemma, as a report lists it.
pub fn proven_callee(lemma: &Lemma, terms: &Session) -> ProvenCallee {
    let claim = &lemma.summary().claim;
    let shape = &claim.shape;
    let named = (shape.numbers.iter().enumerate()).map(|(index, number)| {
        let counted = shape.buffers.iter().find(|one| one.count == Some(index));
        let name = counted.map_or(number.name.clone(), |one| format!("{}.len()", one.name));
        terms.variable(&name, number.width, Reading::Unsigned)
    });
    let premise = shape.instantiate(
        terms,
        &without_redundancy(terms, claim.facts.clone()),
        &named.collect::<Vec<_>>(),
    );
    ProvenCallee {
        reference: claim.names.reference.clone(),
        candidate: claim.names.candidate.clone(),
        condition: (terms.as_constant(premise).is_none())
            .then(|| terms.display(premise, LONGEST_CONDITION)),
        by_induction: lemma.is_by_induction(),
    }
}
