//! Decides goals about lengths, indices and offsets, as linear arithmetic with functions.
//!
//! A circuit needs thousands of conflicts to order a few 64-bit sums, which here takes a few pivots.
//! Each term is read as the number that it is, or as an unknown of which only true things are said.
//! So the values of any input that satisfies the goal satisfy the formula, and "unsatisfiable" holds
//! of the terms too. A solution that misreads a term is answered by a clause that corrects it.

mod classes;
mod clauses;
mod formula;
mod number;
mod reader;
mod relevance;
mod simplex;

use keq_budget::{Budget, Cost, charge};
use keq_ir::Op;
use keq_terms::model::Model;
use keq_terms::smt::is_float;
use keq_terms::store::{Kind, Store, Term};
use rustc_hash::FxHashMap;

pub(super) use self::classes::Classes;
use self::clauses::Lit;
use self::formula::Formula;
use self::number::Number;
use self::reader::Reader;
use self::relevance::Relevance;
use crate::Reply;
use crate::context::Context;

pub(super) const MOST_TERMS: usize = 6000;
/// A goal with more operators than this that are not linear is about bits.
const MOST_UNREAD: usize = 16;
/// Numbers with fewer bits than this are as easily compared by a circuit.
const WIDE_BITS: u32 = 12;
/// How often a solution may be no integer, or be corrected; and how often only at one point.
const MOST_ROUNDS: usize = 100;
const MOST_POINTS: usize = 6;
/// How often by cases of quotients that were not told at first.
const MOST_LATE_CASES: usize = 12;

fn has_wide_operand(store: &Store, term: Term) -> bool {
    let is_wide = |&it: &Term| (store.facts(it).max - store.facts(it).min) >> WIDE_BITS > 0;
    store.operands(term).iter().any(is_wide)
}

pub(super) fn is_wide_call(store: &Store, term: Term) -> bool {
    matches!(store.node(term).kind, Kind::Call(_)) && has_wide_operand(store, term)
}

pub(super) fn is_too_large(store: &Store, goal: &[Term]) -> bool {
    !store.size_at_most(goal, MOST_TERMS)
}

/// Whether the goal compares wide numbers, and does little else.
pub(super) fn suits(store: &Store, goal: &[Term]) -> bool {
    if is_too_large(store, goal) {
        return false;
    }
    let (mut unread, mut compares) = (0, false);
    for term in store.cone(goal) {
        let node = store.node(term);
        match node.kind {
            _ if is_float(store, term) => return false,
            Kind::Op(Op::Equal | Op::UnsignedLess | Op::SignedLess) | Kind::Call(_) => {
                compares |= has_wide_operand(store, term);
            }
            Kind::Op(Op::SignExtend(_)) if store.width(node.operands[0]) == 1 => {}
            Kind::Op(Op::Select | Op::Not | Op::Concat | Op::Extract { low: 0, .. }) => {}
            Kind::Op(_) | Kind::Lookup(_) => unread += usize::from(node.width > 1),
            Kind::Constant(_) | Kind::Sum(_) => {}
        }
    }
    compares && unread <= MOST_UNREAD
}

/// The goal has no floats and no mathematical integers. A model may be spurious.
pub(super) fn solve(
    store: &Store,
    goal: &[Term],
    context: &Context,
    base: &Model,
    budget: Budget,
) -> Reply {
    let mut reader = Reader {
        store,
        context,
        formula: Formula::new(),
        atoms: FxHashMap::default(),
        truths: FxHashMap::default(),
        numbers: FxHashMap::default(),
        divisions: FxHashMap::default(),
        cases: Default::default(),
    };
    let cone = store.cone(goal);
    charge(Cost::FORM, cone.len());
    cone.iter().for_each(|&term| reader.read(term));
    reader.read_masks(&cone);
    (goal.iter()).for_each(|it| reader.formula.clause([reader.truths[it]]));
    let (mut relevance, mut late, mut points) = (Relevance::new(&mut reader, &cone, goal), 0, 0);
    for _ in 0..MOST_ROUNDS {
        relevance.always.append(&mut reader.formula.mentioned);
        match (reader.formula).solve(budget, |clauses, open| relevance.open(clauses, open)) {
            None => break,
            Some(false) => return Reply::Unsatisfiable,
            Some(true) => {}
        }
        let cone = relevance.terms();
        charge(Cost::EVALUATION, 3 * cone.len());
        let values = Values::from_iter(cone.iter().filter_map(|&it| Some((it, reader.value(it)?))));
        reader.formula.backtrack(0);
        if reader.formula.branch() {
            continue;
        }
        if reader.make_functions(&cone, &values) {
            continue;
        }
        // Of very many cases, one more seldom helps.
        if late < MOST_LATE_CASES && reader.tell_missing_cases(&cone) {
            late += 1;
            continue;
        }
        points += 1;
        if points > MOST_POINTS || !reader.correct(&cone, &values, base) {
            let leaves = cone.iter().filter(|&&it| store.is_leaf(it));
            return Reply::Satisfiable(
                leaves
                    .filter_map(|it| Some((*it, *values.get(it)?)))
                    .collect(),
            );
        }
    }
    Reply::Unknown
}

/// What a solution makes of each term that is read.
type Values = FxHashMap<Term, u128>;

impl Reader<'_> {
    fn value(&self, term: Term) -> Option<u128> {
        let bits =
            |it| self.formula.value(it).cast_unsigned() & keq_ir::mask(self.store.width(term));
        let truth = self
            .truths
            .get(&term)
            .and_then(|&it| self.formula.clauses.value(it))
            .map(u128::from);
        truth.or_else(|| self.numbers.get(&term).map(bits))
    }

    fn operands(&self, term: Term, values: &Values) -> Option<Vec<(u128, u32)>> {
        let operands = self.store.operands(term).iter();
        operands
            .map(|it| Some((*values.get(it)?, self.store.width(*it))))
            .collect()
    }

    fn equal(&mut self, a: Term, b: Term) -> Option<Lit> {
        match self.truths.get(&a).zip(self.truths.get(&b)) {
            Some((&a, &b)) => Some(self.formula.choose(a, b, !b)),
            None => self
                .formula
                .equal(self.numbers.get(&a)?, self.numbers.get(&b)?),
        }
    }

    fn has(&mut self, term: Term, value: u128) -> Option<Lit> {
        match self.truths.get(&term) {
            Some(&truth) => Some(if value == 1 { truth } else { !truth }),
            None => {
                (self.formula).equal(self.numbers.get(&term)?, &Number::constant(value as i128))
            }
        }
    }

    /// Adds that all but the last imply the last, and says whether it could.
    fn imply(&mut self, mut parts: Vec<Option<Lit>>) -> bool {
        let conclusion = parts.pop();
        let negated = parts.into_iter().map(|it| Some(!it?));
        let clause = Option::<Vec<_>>::from_iter(negated.chain(conclusion));
        clause.map(|it| self.formula.clause(it)).is_some()
    }

    /// Says that equal operands give equal results, where the solution has it otherwise. Says whether it did.
    fn make_functions(&mut self, cone: &[Term], values: &Values) -> bool {
        let (store, mut first, mut has_added) = (self.store, FxHashMap::default(), false);
        for &term in cone.iter().filter(|it| values.contains_key(it)) {
            let Some(operands) = self.operands(term, values) else {
                continue;
            };
            let node = store.node(term);
            let other = *first
                .entry((&node.kind, node.width, operands))
                .or_insert(term);
            if values[&other] != values[&term] {
                let pairs = node
                    .operands
                    .iter()
                    .zip(store.operands(other))
                    .chain([(&term, &other)]);
                let parts = pairs.map(|(&a, &b)| self.equal(a, b)).collect();
                has_added |= self.imply(parts);
            }
        }
        has_added
    }

    /// Gives each operator its value at the solution's operands, and says whether one had another.
    fn correct(&mut self, cone: &[Term], values: &Values, any: &Model) -> bool {
        let (store, mut has_added) = (self.store, false);
        for &term in cone
            .iter()
            .filter(|&&it| !store.is_leaf(it) && values.contains_key(&it))
        {
            let Some(operands) = self.operands(term, values) else {
                continue;
            };
            let right = any.evaluate_node(store, store.node(term), &operands);
            if right != values[&term] {
                let given = store.operands(term).iter().map(|it| (*it, values[it]));
                let parts = given
                    .chain([(term, right)])
                    .map(|(it, value)| self.has(it, value))
                    .collect();
                has_added |= self.imply(parts);
            }
        }
        has_added
    }
}
