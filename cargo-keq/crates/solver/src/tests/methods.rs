//! Each method alone, held against the evaluator, since a cheaper one would hide its faults.

use fastrand::Rng;
use keq_budget::{Budget, Work};
use keq_terms::{Model, Term};
use rustc_hash::{FxHashMap, FxHashSet};

use super::programs::{Program, model, seeds};
use super::solving::Query;
use crate::Reply;
use crate::Session;
use crate::circuit::{Blasted, Limits, Region, Sweeping, blast};
use crate::context::{Context, simplify};
use crate::integers::{self, Translation};
use crate::sweep::{Reach, Swept, sweep};
use crate::z3::Limit;
use crate::{cut, split};

pub(super) fn limit() -> Limit {
    Limit {
        resources: u32::MAX,
        budget: Budget::new(Work::seconds(60)),
    }
}

pub(super) fn limits() -> Limits {
    Limits {
        gates: usize::MAX,
        sweeping: Sweeping::Thorough,
        conflicts: 100_000,
        budget: limit().budget,
    }
}

/// Checks that one of `goals` holds on exactly the inputs that satisfy `query`.
fn assert_same_inputs(query: &Query, goals: &[Vec<Term>], seed: u64) {
    for (input, holds) in &query.truth {
        let (model, store) = (
            model(&query.terms, &query.variables, input),
            query.terms.store.borrow(),
        );
        assert_eq!(
            goals.iter().any(|goal| model.satisfies(&store, goal)),
            *holds,
            "seed {seed}"
        );
    }
}

fn conjuncts(query: &Query) -> Vec<Term> {
    query.terms.store.borrow().conjuncts(&query.assertions)
}

/// A model that satisfies the query if one does, and else one that satisfies its oldest conjunct.
fn closest(query: &Query) -> Model {
    let (goal, store) = (conjuncts(query), query.terms.store.borrow());
    let models = query
        .truth
        .iter()
        .map(|(input, _)| model(&query.terms, &query.variables, input));
    let satisfied = |model: &Model| {
        goal.iter()
            .take_while(|&&conjunct| model.evaluate(&store, conjunct) == 1)
            .count()
    };
    models
        .max_by_key(|model| satisfied(model) % goal.len().max(1))
        .expect("there is an input")
}

#[test]
fn simplifying_and_splitting_keep_the_inputs() {
    for seed in seeds(500) {
        let query = Query::random(seed);
        let goal = conjuncts(&query);
        let simplified = simplify(&mut query.terms.store.borrow_mut(), &goal);
        assert_same_inputs(&query, &[simplified], seed);
        let context = Context::propagated(&query.terms.store.borrow(), &goal);
        let values = context.map_or(Some(Vec::new()), |context| {
            split::values(&mut query.terms.store.borrow_mut(), &goal, &context, 100)
        });
        let arms = split::arms(&mut query.terms.store.borrow_mut(), &goal, 100);
        for cases in [values, arms].into_iter().flatten() {
            assert_same_inputs(&query, &cases, seed);
        }
    }
}

#[test]
fn sweeping_keeps_the_inputs() {
    let mut merged = 0;
    for seed in seeds(400) {
        let query = Query::random(seed);
        let (goal, base) = (conjuncts(&query), closest(&query));
        let swept = sweep(
            &mut query.terms.store.borrow_mut(),
            &goal,
            &base,
            Reach::Everything,
            limits(),
        );
        match swept {
            Swept::Satisfiable(model) => assert!(
                model.satisfies(&query.terms.store.borrow(), &goal),
                "seed {seed}"
            ),
            Swept::Goal { conjuncts, merges } => {
                assert_same_inputs(&query, &[conjuncts], seed);
                merged += merges;
            }
        }
    }
    assert!(merged > 100, "only {merged} merges were checked");
}

#[test]
fn circuits_and_integers_refute_only_what_is_false() {
    let mut translated = 0;
    for seed in seeds(600) {
        let query = Query::random(seed);
        let (goal, store) = (conjuncts(&query), query.terms.store.borrow());
        let Some(context) = Context::propagated(&store, &goal) else {
            assert!(!query.is_satisfiable(), "seed {seed}");
            continue;
        };
        for edge in [
            FxHashSet::default(),
            cut::edge(&store, &query.assertions[..1], 0, 2),
        ] {
            let region = Region {
                edge: &edge,
                implied: &context.facts,
            };
            match blast(&store, &goal, &region, limits()) {
                Blasted::Unsatisfiable => assert!(!query.is_satisfiable(), "seed {seed}"),
                _ => assert!(query.is_satisfiable() || !edge.is_empty(), "seed {seed}"),
            }
            let refuted = match integers::translate(&store, &goal, &region) {
                Some(Translation::Script { text, leaves }) => {
                    translated += 1;
                    let limit = Limit {
                        resources: 100_000,
                        ..limit()
                    };
                    matches!(
                        query.terms.z3.solve_integers(&store, text, &leaves, limit),
                        Reply::Unsatisfiable
                    )
                }
                translation => translation.is_some(),
            };
            assert!(!(refuted && query.is_satisfiable()), "seed {seed}");
        }
    }
    assert!(translated > 50, "only {translated} scripts were checked");
}

/// Assertions that fix the inputs of a wide random program, and that its steps have their values.
fn pinned_program(seed: u64) -> (Session, Vec<Term>, Term) {
    let mut rng = Rng::with_seed(seed);
    let widths: &[u32] = [&[1, 5, 8][..], &[16, 32], &[32, 64], &[24, 128]][rng.usize(..4)];
    let program = Program::random(&mut rng, widths, widths, 12);
    let terms = if rng.bool() {
        Session::new(keq_terms::Terms::without_rewriting())
    } else {
        Session::default()
    };
    let (built, values) = (
        program.build(&terms),
        program.run(&program.random_inputs(&mut rng)),
    );
    terms.store.borrow_mut().rewriter.enabled = false;
    let has_value = |(&term, &value): (&Term, &u128)| {
        terms.equal(term, terms.constant(value, terms.width(term)))
    };
    let conditions: Vec<Term> = built.iter().zip(&values).map(has_value).collect();
    let (inputs, steps) = conditions.split_at(widths.len());
    let (inputs, steps) = (inputs.to_vec(), terms.all(steps.iter().copied()));
    (terms, inputs, steps)
}

#[test]
fn encodings_agree_with_the_evaluator() {
    for seed in seeds(50) {
        let (terms, inputs, steps) = pinned_program(seed);
        let [right, wrong] = [steps, terms.not(steps)].map(|last| [&inputs[..], &[last]].concat());
        let store = terms.store.borrow();
        let region = Region {
            edge: &FxHashSet::default(),
            implied: &FxHashMap::default(),
        };
        assert!(
            matches!(
                blast(&store, &right, &region, limits()),
                Blasted::Satisfiable(_)
            ),
            "seed {seed}"
        );
        assert!(
            matches!(
                blast(&store, &wrong, &region, limits()),
                Blasted::Unsatisfiable
            ),
            "seed {seed}"
        );
        assert!(
            matches!(
                terms.z3.solve(&store, &right, limit()),
                Reply::Satisfiable(_)
            ),
            "seed {seed}"
        );
        assert!(
            matches!(
                terms.z3.solve(&store, &wrong, limit()),
                Reply::Unsatisfiable
            ),
            "seed {seed}"
        );
        match integers::translate(&store, &right, &region) {
            Some(Translation::Unsatisfiable) => panic!("seed {seed}"),
            Some(Translation::Script { text, leaves }) => {
                let reply = terms.z3.solve_integers(
                    &store,
                    text,
                    &leaves,
                    Limit {
                        resources: 100_000,
                        ..limit()
                    },
                );
                assert!(!matches!(reply, Reply::Unsatisfiable), "seed {seed}");
            }
            None => {}
        }
    }
}
