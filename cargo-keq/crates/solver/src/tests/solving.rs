//! The solver's answers, held against trying every input.

use fastrand::Rng;
use keq_budget::{Budget, Work};
use keq_ir::Op;
use keq_terms::Term;

use super::programs::{Program, seeds};
use crate::{Answer, Effort, Session, Solver};

pub fn patiently() -> Effort {
    Effort::Within(Budget::new(Work::seconds(60)))
}

/// A query about a random program with few inputs, and the inputs that satisfy it.
pub struct Query {
    pub terms: Session,
    pub variables: Vec<Term>,
    pub assertions: Vec<Term>,
    /// Every input, and whether it satisfies the assertions.
    pub truth: Vec<(Vec<u128>, bool)>,
}

impl Query {
    pub fn random(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let inputs: &[u32] = [&[3, 3, 3][..], &[4, 4], &[8], &[1, 2, 5]][rng.usize(..4)];
        let widths: &[u32] = [inputs, &[1, 4, 8], &[8, 16, 32]][rng.usize(..3)];
        let mut program = Program::random(&mut rng, inputs, widths, 16);
        let conditions: Vec<usize> = (0..rng.usize(1..5))
            .map(|_| {
                let a = program.0.len() - 1 - rng.usize(..program.0.len().min(24));
                let b = program.operand(&mut rng, program.width(a));
                let test = program.apply(
                    [Op::Equal, Op::UnsignedLess, Op::SignedLess][rng.usize(..3)],
                    &[a, b],
                );
                if rng.bool() {
                    program.apply(Op::Not, &[test])
                } else {
                    test
                }
            })
            .collect();
        let terms = if seed.is_multiple_of(3) {
            Session::new(keq_terms::Terms::without_rewriting())
        } else {
            Session::default()
        };
        let built = program.build(&terms);
        let all_inputs = inputs.iter().fold(vec![Vec::new()], |prefixes, &width| {
            let extended = |prefix: &Vec<u128>| {
                (0..1 << width)
                    .map(|value| [&prefix[..], &[value]].concat())
                    .collect::<Vec<_>>()
            };
            prefixes.iter().flat_map(extended).collect()
        });
        let judge = |input: Vec<u128>| {
            let values = program.run(&input);
            (
                input,
                conditions.iter().all(|&condition| values[condition] == 1),
            )
        };
        Self {
            variables: built[..inputs.len()].to_vec(),
            assertions: conditions
                .iter()
                .map(|&condition| built[condition])
                .collect(),
            truth: all_inputs.into_iter().map(judge).collect(),
            terms,
        }
    }

    pub fn is_satisfiable(&self) -> bool {
        self.truth.iter().any(|&(_, holds)| holds)
    }
}

#[test]
fn answers_match_enumeration() {
    for seed in seeds(600) {
        let query = Query::random(seed);
        let mut solver = Solver::new(&query.terms);
        for effort in [Effort::Samples, patiently()] {
            match solver.solve(&query.assertions, effort) {
                Answer::Satisfiable(model) => {
                    let small =
                        solver.shrink(&query.assertions, &model, Budget::new(Work::seconds(60)));
                    for model in [model, small] {
                        let input = model.values(&query.terms, &query.variables);
                        assert!(query.truth.contains(&(input, true)), "seed {seed}");
                    }
                }
                Answer::Unsatisfiable => assert!(!query.is_satisfiable(), "seed {seed}"),
                Answer::Unknown(reason) => {
                    assert!(matches!(effort, Effort::Samples), "seed {seed}: {reason}")
                }
            }
        }
    }
}
