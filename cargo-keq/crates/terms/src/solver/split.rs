//! Splits a goal into at most `limit` cases, one of which holds exactly when it does.

use keq_ir::Op;

use super::context::Context;
use crate::store::{Store, Term};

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

/// A case for each arm of the last conjunct, if that is a disjunction.
pub(super) fn arms(store: &mut Store, goal: &[Term], limit: usize) -> Option<Vec<Vec<Term>>> {
    let (&claim, premises) = goal.split_last()?;
    let [none_holds] = store
        .as_op(claim, Op::Not)
        .filter(|&[inner]| store.op(inner) == Some(Op::And))?;
    let arms = store.conjuncts(&[none_holds]);
    (arms.len() <= limit).then(|| {
        arms.into_iter()
            .map(|arm| [premises, &[store.not(arm)]].concat())
            .collect()
    })
}
