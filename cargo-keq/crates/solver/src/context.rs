//! What the conjuncts of a goal say of the terms under them.

use keq_budget::{Cost, charge};
use keq_ir::Op;
use keq_terms::bits::mask;
use keq_terms::bounds::{Bound, Bounds, bound};
use keq_terms::facts::Facts;
use keq_terms::store::{Kind, Operands, Store, Term};
use rustc_hash::{FxHashMap, FxHashSet};

/// Simplifying may uncover more conjuncts, so it is repeated, at most this often.
const PASSES: usize = 6;

/// Facts that hold on every input that satisfies some conjuncts.
#[derive(Default)]
pub(super) struct Context {
    pub facts: FxHashMap<Term, Facts>,
}

impl Context {
    /// The bounds that `conjuncts` state, or `None` if they contradict one another.
    pub fn stated(store: &Store, conjuncts: &[Term]) -> Option<Self> {
        charge(Cost::BOUND, conjuncts.len());
        let mut bounds = FxHashMap::<Term, Bounds>::default();
        let mut state = |term: Term, bound: Bound| {
            bounds
                .entry(term)
                .or_insert_with(|| Bounds::new(*store.facts(term), store.width(term)))
                .add(bound);
        };
        for &conjunct in conjuncts {
            match bound(store, conjunct) {
                Some((subject, bound)) => {
                    state(subject, bound);
                    if let Some((inner, bound)) = pushed_down(store, subject, bound) {
                        state(inner, bound);
                    }
                }
                None => {
                    let (atom, negated) = store.strip_not(conjunct);
                    state(atom, Bound::Within(Facts::exactly((!negated).into(), 1)));
                }
            }
        }
        let settled = |(term, mut bounds): (Term, Bounds)| {
            bounds
                .settle()
                .then(|| (term, bounds.facts.tightened(store.width(term))))
        };
        Some(Self {
            facts: bounds.into_iter().map(settled).collect::<Option<_>>()?,
        })
    }

    /// Also what follows for the terms above the bounded ones; `None` on a contradiction.
    pub fn propagated(store: &Store, conjuncts: &[Term]) -> Option<Self> {
        let mut context = Self::stated(store, conjuncts)?;
        for term in store.cone(conjuncts) {
            let node = store.node(term);
            if node
                .operands
                .iter()
                .any(|operand| context.facts.contains_key(operand))
            {
                charge(Cost::BOUND, 1);
                let derived = Facts::given(store, node, |position| {
                    context.of(store, node.operands[position])
                });
                let facts = derived.meet(&context.of(store, term));
                if facts.is_empty() || facts.tightened(node.width).is_empty() {
                    return None;
                }
                if facts != *store.facts(term) {
                    context.facts.insert(term, facts.tightened(node.width));
                }
            }
        }
        Some(context)
    }

    pub fn of(&self, store: &Store, term: Term) -> Facts {
        *self.facts.get(&term).unwrap_or(store.facts(term))
    }
}

/// What a bound on `x + K`, or on a slice of `x`, says of `x`.
fn pushed_down(store: &Store, subject: Term, bound: Bound) -> Option<(Term, Bound)> {
    let (Bound::Within(facts), &[inner]) = (bound, store.operands(subject)) else {
        return None;
    };
    let width = store.width(inner);
    let facts = match &store.node(subject).kind {
        Kind::Sum(weights) if weights[0] == 1 => {
            let (start, span) = facts.as_arc();
            Facts::arc(start.wrapping_sub(weights[1]), span, width)
        }
        &Kind::Op(Op::Extract { low, width: taken }) if low + taken == width => {
            Facts::between(facts.min << low, facts.max << low | mask(low), width)
        }
        &Kind::Op(Op::Extract { low, .. }) => Facts {
            zeros: facts.zeros << low,
            ones: facts.ones << low,
            ..Facts::unknown(width)
        },
        _ => return None,
    };
    Some((inner, Bound::Within(facts)))
}

/// `conjuncts` without the bounds that a tighter one on the same term makes redundant.
pub(super) fn without_loose_bounds(store: &Store, conjuncts: &[Term]) -> Vec<Term> {
    let stated = |conjunct: Term| match bound(store, conjunct)? {
        (subject, Bound::Within(facts)) => Some((subject, facts)),
        _ => None,
    };
    let mut tightest = FxHashMap::<Term, Facts>::default();
    for (subject, facts) in conjuncts.iter().filter_map(|&conjunct| stated(conjunct)) {
        tightest
            .entry(subject)
            .and_modify(|known| *known = known.meet(&facts))
            .or_insert(facts);
    }
    let is_tight = |(subject, facts): (Term, Facts)| {
        let (best, any) = (tightest[&subject], Facts::unknown(store.width(subject)));
        (facts.min == best.min && best.min != any.min)
            || (facts.max == best.max && best.max != any.max)
            || (facts.signed_min == best.signed_min && best.signed_min != any.signed_min)
            || (facts.signed_max == best.signed_max && best.signed_max != any.signed_max)
    };
    conjuncts
        .iter()
        .copied()
        .filter(|&conjunct| stated(conjunct).is_none_or(is_tight))
        .collect()
}

/// Conjuncts that hold on the same inputs as `conjuncts`, each simplified by what the others say.
/// They keep their order.
pub(super) fn simplify(store: &mut Store, conjuncts: &[Term]) -> Vec<Term> {
    let mut conjuncts = conjuncts.to_vec();
    for _ in 0..PASSES {
        let simpler = simplify_once(store, &conjuncts);
        if std::mem::replace(&mut conjuncts, simpler) == conjuncts {
            break;
        }
    }
    conjuncts
}

fn simplify_once(store: &mut Store, conjuncts: &[Term]) -> Vec<Term> {
    let conjuncts = eliminate_variables(store, conjuncts);
    let (Some(stated), Some(context)) = (
        Context::stated(store, &conjuncts),
        Context::propagated(store, &conjuncts),
    ) else {
        return vec![store.truth(false)];
    };
    // A term's own form uses only what is known of older terms, so no conjunct justifies itself.
    let (mut own, mut used) = (
        FxHashMap::<Term, Term>::default(),
        FxHashMap::<Term, Term>::default(),
    );
    let mut values = FxHashMap::<Term, Term>::default();
    for term in store.cone(&conjuncts) {
        let operands: Operands = store
            .operands(term)
            .iter()
            .map(|operand| used[operand])
            .collect();
        let (rebuilt, facts) = (store.rebuild(term, &operands), context.of(store, term));
        let value = (facts.min == facts.max).then(|| store.constant(facts.min, store.width(term)));
        if let Some(value) = value.filter(|_| stated.facts.contains_key(&term)) {
            values.insert(term, store.equal(rebuilt, value));
        }
        own.insert(term, rebuilt);
        used.insert(term, value.unwrap_or(rebuilt));
    }
    let mut result = Vec::new();
    for conjunct in without_loose_bounds(store, &conjuncts) {
        let (atom, negated) = store.strip_not(conjunct);
        if bound(store, conjunct).is_some() {
            let operands: Operands = store
                .operands(atom)
                .iter()
                .map(|operand| own[operand])
                .collect();
            let comparison = store.rebuild(atom, &operands);
            result.push(store.not_if(negated, comparison));
        } else {
            result.extend(values.remove(&atom));
        }
    }
    let mut fixed: Vec<Term> = values.into_values().collect();
    fixed.sort_unstable();
    store.conjuncts_in_order(&[fixed, result].concat())
}

/// Where a conjunct equates a variable with a term, puts the term for it in the other conjuncts.
fn eliminate_variables(store: &mut Store, conjuncts: &[Term]) -> Vec<Term> {
    let (mut definitions, mut read) = (FxHashMap::default(), FxHashSet::default());
    let (mut kept, mut others) = (Vec::new(), Vec::new());
    for &conjunct in conjuncts {
        let is_variable = |term: Term| store.is_leaf(term) && store.operands(term).is_empty();
        let sides = store
            .as_op(conjunct, Op::Equal)
            .into_iter()
            .flat_map(|[a, b]| [(b, a), (a, b)]);
        let definition = sides
            .filter(|&(variable, _)| {
                is_variable(variable)
                    && !read.contains(&variable)
                    && !definitions.contains_key(&variable)
            })
            .map(|(variable, value)| (variable, value, store.leaves(&[value])))
            .find(|(variable, _, leaves)| {
                leaves
                    .iter()
                    .all(|leaf| leaf != variable && !definitions.contains_key(leaf))
            });
        match definition {
            Some((variable, value, leaves)) => {
                definitions.insert(variable, value);
                read.extend(leaves);
                kept.push(conjunct);
            }
            None => others.push(conjunct),
        }
    }
    kept.extend(store.substitute(&others, definitions));
    store.conjuncts_in_order(&kept)
}
