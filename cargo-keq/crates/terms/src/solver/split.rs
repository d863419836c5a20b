//! Splits a goal into cases, one of which holds exactly when it does.

use keq_ir::Op;

use super::context::Context;
use crate::store::{Store, Term};

/// The most values of a leaf that are tried one by one.
const MAX_VALUES: u128 = 80;

/// At most `limit` cases, each a further condition: the values of a leaf that the goal confines to a
/// few, or else the arms of its youngest disjunction.
pub(super) fn cases(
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
    let narrowest = ranges
        .filter(|&((_, span), _)| (1..MAX_VALUES.min(limit as u128)).contains(&span))
        .min_by_key(|&((_, span), _)| span);
    if let Some(((start, span), leaf)) = narrowest {
        let case = |offset: u128| {
            [
                goal,
                &[store.with_constant(Op::Equal, leaf, start.wrapping_add(offset))],
            ]
            .concat()
        };
        return Some((0..=span).map(case).collect());
    }
    let disjunction = *goal.last()?;
    let [none_holds] = store
        .as_op(disjunction, Op::Not)
        .filter(|&[inner]| store.op(inner) == Some(Op::And))?;
    let (arms, rest) = (store.conjuncts(&[none_holds]), &goal[..goal.len() - 1]);
    (arms.len() <= limit).then(|| {
        arms.into_iter()
            .map(|arm| [rest, &[store.not(arm)]].concat())
            .collect()
    })
}
