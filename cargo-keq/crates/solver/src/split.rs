//! Splits a goal into cases, one of which holds when it does.

use keq_ir::Op;
use keq_terms::store::{Store, Term};
use rustc_hash::FxHashMap;

use super::context::Context;
use super::linear::is_wide_call;
use super::slice::confined_to;

/// The most values of a leaf that are tried one by one.
const MAX_VALUES: usize = 80;

/// A case for each value of a leaf that the goal confines to a few.
pub(super) fn values(
    store: &mut Store,
    goal: &[Term],
    context: &Context,
    limit: usize,
) -> Option<Vec<Vec<Term>>> {
    let confined = store
        .leaves(goal)
        .into_iter()
        .filter(|leaf| context.facts.contains_key(leaf));
    let ranges = confined.map(|leaf| (context.of(store, leaf).as_arc(), leaf));
    let few = ranges.filter(|&((_, span), _)| (1..MAX_VALUES.min(limit) as u128).contains(&span));
    let ((start, span), leaf) = few.min_by_key(|&((_, span), _)| span)?;
    let case = |offset: u128| {
        [
            &[store.with_constant(Op::Equal, leaf, start.wrapping_add(offset))],
            goal,
        ]
        .concat()
    };
    Some((0..=span).map(case).collect())
}

/// Both cases of a condition on one byte that chooses where an element is read, as a lead byte does.
pub(super) fn positions(store: &mut Store, goal: &[Term], limit: usize) -> Option<Vec<Vec<Term>>> {
    let reads = store
        .leaves(goal)
        .into_iter()
        .filter(|&it| is_wide_call(store, it));
    let indices = Vec::from_iter(reads.flat_map(|it| store.operands(it).iter().copied()));
    let choices = store
        .cone_within(&indices, |it| !store.is_leaf(it))
        .into_iter()
        .rev();
    let conditions = choices
        .filter(|&it| store.width(it) > 8)
        .filter_map(|it| store.as_op::<3>(it, Op::Select));
    let is_of_a_byte = |&it: &Term| {
        let nearest = store.cone_within(&[it], |it| !store.is_leaf(it));
        nearest
            .iter()
            .any(|&it| store.width(it) == 8 && is_wide_call(store, it))
    };
    let condition = conditions
        .map(|it| it[0])
        .find(is_of_a_byte)
        .filter(|_| limit >= 2)?;
    Some(Vec::from_iter(
        [condition, store.not(condition)].map(|it| [&[it], goal].concat()),
    ))
}

/// The terms of which one holds exactly if `conjunct` does, if that is a disjunction.
pub(super) fn arms_of(store: &mut Store, conjunct: Term) -> Option<Vec<Term>> {
    let [none_holds] = store
        .as_op(conjunct, Op::Not)
        .filter(|&[inner]| store.op(inner) == Some(Op::And))?;
    let negated = store.conjuncts(&[none_holds]);
    Some(negated.into_iter().map(|arm| store.not(arm)).collect())
}

/// A case for each arm of the last conjunct, if that is a disjunction.
pub(super) fn arms(store: &mut Store, goal: &[Term], limit: usize) -> Option<Vec<Vec<Term>>> {
    let (&claim, premises) = goal.split_last()?;
    let arms = arms_of(store, claim).filter(|arms| arms.len() <= limit)?;
    Some(Vec::from_iter(
        arms.iter().map(|&arm| [premises, &[arm]].concat()),
    ))
}

/// Each arm of the conjunct at `index`, with the others that read no further input, if that leaves
/// some out. One of these cases holds if the goal does, but not only then.
pub(super) fn local_arms(store: &mut Store, goal: &[Term], index: usize) -> Option<Vec<Vec<Term>>> {
    let arms = arms_of(store, goal[index]).unwrap_or(vec![goal[index]]);
    let premises = [&goal[..index], &goal[index + 1..]].concat();
    let mut earlier = FxHashMap::default();
    let case = |arm| {
        // Some arm is the first that holds.
        let first = store.substitute(&[arm], earlier.clone());
        let (atom, is_negated) = store.strip_not(arm);
        earlier.insert(atom, store.truth(is_negated));
        let near = confined_to(store, &premises, &first);
        (1..premises.len())
            .contains(&near.len())
            .then(|| [near, first].concat())
    };
    arms.into_iter().map(case).collect()
}
