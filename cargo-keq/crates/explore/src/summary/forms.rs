//! Closed forms of the values that a loop carries. They are guesses.

use keq_ir::{Op, POINTER_BITS, signed};
use keq_terms::{Reading, Term};
use rustc_hash::FxHashMap;

use crate::World;
use crate::quantified::Carried;

/// `first + step * round`.
pub(super) fn counter(world: &World, first: Term, step: u128, round: Term) -> Term {
    let (terms, width) = (world.terms, world.terms.width(first));
    let size = signed(step, width).unsigned_abs();
    // A product that cannot wrap is seen to be a multiple of its factor.
    let bits = match size.is_power_of_two() || size == 0 || size >> 32 != 0 {
        true => POINTER_BITS,
        false => POINTER_BITS - 1 - size.ilog2(),
    };
    let rounds = terms.zero_extend(terms.extract(round, 0, bits.min(width)), width);
    terms.add(first, terms.mul(rounds, terms.constant(step, width)))
}

/// The value after `round` rounds, if a round either keeps it or sets it afresh.
pub(super) fn latest(world: &World, value: Carried, round: Term) -> Option<Term> {
    let (
        terms,
        Carried {
            variable,
            first,
            next,
        },
    ) = (world.terms, value);
    let (is_set, new) = match terms.width(variable) {
        1 => {
            let [clear, set] = [false, true]
                .map(|it| terms.substitute(&[next], &[(variable, terms.truth(it))])[0]);
            (terms.equal(clear, set), clear)
        }
        width => {
            let is_set = sets(world, next, variable, &mut FxHashMap::default())?;
            (
                is_set,
                terms.substitute(&[next], &[(variable, terms.constant(0, width))])[0],
            )
        }
    };
    let new_in = |round_| terms.substitute(&[new], &[(round, round_)])[0];
    let last = terms.sub(round, world.word(1));
    if world.is_true(is_set) {
        let is_alike = new_in(world.word(u64::MAX)) == first;
        return Some(terms.select(
            terms.and(world.is_zero(round), terms.truth(!is_alike)),
            first,
            new_in(last),
        ));
    }
    let back = terms.variable("#rounds back", POINTER_BITS, Reading::Unsigned);
    let was_set = terms.substitute(&[is_set], &[(round, terms.sub(last, back))])[0];
    let is_kept = terms.and(terms.less(back, round), terms.not(was_set));
    let kept = world.first_failure(back, is_kept, u64::MAX >> 1);
    Some(terms.select(
        terms.less(kept, round),
        new_in(terms.sub(last, kept)),
        first,
    ))
}

/// One bit: `next` does not depend on the variable, which elsewhere it equals.
fn sets(
    world: &World,
    next: Term,
    variable: Term,
    seen: &mut FxHashMap<Term, Term>,
) -> Option<Term> {
    let terms = world.terms;
    let is_free_of = |term| !terms.leaves(&[term]).contains(&variable);
    if let Some(&known) = seen.get(&next) {
        return Some(known);
    }
    let found = match terms.structure(next) {
        _ if next == variable || is_free_of(next) => terms.truth(next != variable),
        (Some(Op::Select), parts) if is_free_of(parts[0]) => {
            let [set, clear] = [parts[1], parts[2]].map(|it| sets(world, it, variable, seen));
            terms.select(parts[0], set?, clear?)
        }
        _ => return None,
    };
    seen.insert(next, found);
    Some(found)
}
