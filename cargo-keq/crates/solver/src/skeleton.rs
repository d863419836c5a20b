//! Truth values as far as their connectives decide them. Every comparison is a free bit.
//!
//! Two programs that do the same steps have the same comparisons, so this settles most questions about
//! their paths. One SAT solver serves them all, and keeps what it has learnt.

use std::rc::Rc;

use keq_budget::{Budget, Cost, charge};
use keq_ir::Op;
use keq_terms::store::{Store, Term};
use rustc_hash::FxHashMap;

use crate::circuit::Meter;

/// A larger comparison is never taken for a premise.
const LARGEST_PREMISE: usize = 80;
const MOST_PREMISES: usize = 48;

#[derive(Default)]
pub(crate) struct Skeleton {
    sat: cadical::Solver<Meter>,
    literals: FxHashMap<Term, i32>,
    /// The inputs under each comparison that is small enough to be a premise.
    leaves: FxHashMap<Term, Rc<[Term]>>,
}

fn is_connective(store: &Store, term: Term) -> bool {
    let is_logic = matches!(
        store.op(term),
        Some(Op::And | Op::Or | Op::Xor | Op::Not | Op::Select | Op::Equal)
    );
    is_logic && (store.operands(term).iter()).all(|&it| store.width(it) == 1)
}

impl Skeleton {
    fn encode(&mut self, store: &Store, roots: &[Term]) -> Vec<i32> {
        let is_new = |term| !self.literals.contains_key(&term) && is_connective(store, term);
        for term in store.cone_within(roots, is_new) {
            if self.literals.contains_key(&term) {
                continue;
            }
            charge(Cost::CLAUSES, 1);
            let out = i32::try_from(self.literals.len() + 1).expect("memory runs out first");
            let op = store.op(term).filter(|_| is_connective(store, term));
            let operands = store.operands(term).iter().filter(|_| op.is_some());
            let operands = Vec::from_iter(operands.map(|it| self.literals[it]));
            let negated = || operands.iter().map(|it| -it);
            let differ = |out: i32, a: i32, b: i32| {
                [[-out, a, b], [-out, -a, -b], [out, -a, b], [out, a, -b]].map(Vec::from)
            };
            let clauses: Vec<Vec<i32>> = match (op, &operands[..], store.as_constant(term)) {
                (_, _, Some(bit)) => vec![vec![if bit == 1 { out } else { -out }]],
                (Some(Op::Not), &[a], _) => vec![vec![out, a], vec![-out, -a]],
                (Some(Op::And), all, _) => (all.iter().map(|&it| vec![-out, it]))
                    .chain([negated().chain([out]).collect()])
                    .collect(),
                (Some(Op::Or), all, _) => (negated().map(|it| vec![out, it]))
                    .chain([[all, &[-out]].concat()])
                    .collect(),
                (Some(Op::Xor), &[a, b], _) => differ(out, a, b).into(),
                (Some(Op::Equal), &[a, b], _) => differ(-out, a, b).into(),
                (Some(Op::Select), &[c, a, b], _) => {
                    let all = [[-out, -c, a], [-out, c, b], [out, -c, -a], [out, c, -b]];
                    all.map(Vec::from).into()
                }
                _ => Vec::new(),
            };
            (clauses.into_iter()).for_each(|clause| self.sat.add_clause(clause));
            self.literals.insert(term, out);
        }
        roots.iter().map(|it| self.literals[it]).collect()
    }

    fn solve(&mut self, assumptions: &[i32], budget: Budget) -> Option<bool> {
        charge(Cost::QUERY, 2);
        charge(Cost::GATE, self.literals.len());
        let reach = self.literals.len().isqrt();
        self.sat.set_callbacks(Some(Meter { budget, reach }));
        self.sat.solve_with(assumptions.iter().copied())
    }

    pub fn refutes(&mut self, store: &Store, assertions: &[Term], budget: Budget) -> bool {
        let assumptions = self.encode(store, assertions);
        self.solve(&assumptions, budget) == Some(false)
    }

    /// The comparisons over the inputs of `focus` whose values the assertions force, as truth values
    /// that hold. `None` if the assertions cannot hold.
    pub fn premises(
        &mut self,
        store: &mut Store,
        assertions: &[Term],
        focus: Term,
        budget: Budget,
    ) -> Option<Vec<Term>> {
        let mut assumptions = self.encode(store, assertions);
        match self.solve(&assumptions, budget) {
            Some(true) => {}
            Some(false) => return None,
            None => return Some(Vec::new()),
        }
        let inputs = store.leaves(&[focus]);
        let mut near = Vec::new();
        for atom in store.cone_within(assertions, |it| is_connective(store, it)) {
            if is_connective(store, atom) {
                continue;
            }
            let own = self.leaves.entry(atom).or_insert_with(|| {
                match store.size_at_most(&[atom], LARGEST_PREMISE) {
                    true => store.leaves(&[atom]).into(),
                    false => Rc::default(),
                }
            });
            let others = own.iter().filter(|it| inputs.binary_search(it).is_err());
            let others = others.count();
            if others < own.len()
                && let Some(value) = self.sat.value(self.literals[&atom])
            {
                near.push((others, std::cmp::Reverse(atom), value));
            }
        }
        near.sort_unstable();
        near.truncate(MOST_PREMISES);
        let mut forced = Vec::new();
        while let Some((_, std::cmp::Reverse(atom), value)) = near.pop() {
            let literal = self.literals[&atom];
            assumptions.push(if value { -literal } else { literal });
            match self.solve(&assumptions, budget) {
                Some(false) if value => forced.push(atom),
                Some(false) => forced.push(store.apply(Op::Not, &[atom])),
                // This model shows of the others too that they may be otherwise.
                Some(true) => {
                    near.retain(|it| self.sat.value(self.literals[&it.1.0]) == Some(it.2))
                }
                None => break,
            }
            assumptions.pop();
        }
        Some(forced)
    }
}
