//! The rewriter and the facts, held against the concrete meaning of operators.

use fastrand::Rng;

use keq_ir::Op;

use super::programs::{Program, Step, float_operators, model, seeds, value};
use crate::background::float_bits;
use crate::bits::mask;
use crate::facts::Facts;
use crate::{Term, Terms};

const WIDTHS: [&[u32]; 5] = [
    &[1, 2, 3, 4],
    &[8],
    &[8, 16, 32],
    &[1, 32, 64],
    &[8, 64, 127, 128],
];

fn random_program(rng: &mut Rng) -> Program {
    let widths = WIDTHS[rng.usize(..WIDTHS.len())];
    let inputs: Vec<u32> = (0..rng.usize(1..5))
        .map(|_| widths[rng.usize(..widths.len())])
        .collect();
    Program::random(rng, &inputs, widths, 40)
}

#[test]
fn terms_keep_their_values_and_facts() {
    for seed in seeds(1500) {
        let mut rng = Rng::with_seed(seed);
        let program = random_program(&mut rng);
        let terms = if seed % 8 == 0 {
            Terms::without_rewriting()
        } else {
            Terms::new()
        };
        let built = program.build(&terms);
        for _ in 0..8 {
            let inputs = program.random_inputs(&mut rng);
            let model = model(&terms, &built, &inputs);
            for (step, expected) in program.run(&inputs).into_iter().enumerate() {
                let found = model.value(&terms, built[step]);
                assert_eq!(
                    found, expected,
                    "seed {seed}, step {step}: {:?}",
                    program.0[step]
                );
            }
            let store = terms.store.borrow();
            for term in (0..).take(store.len()).map(Term) {
                let value = Facts::exactly(model.evaluate(&store, term), store.width(term));
                let facts = store.facts(term);
                assert!(
                    !facts.meet(&value).is_empty(),
                    "seed {seed}: {:?} has {facts:?}",
                    store.node(term)
                );
            }
        }
    }
}

#[test]
fn views_and_substitution_keep_values() {
    for seed in seeds(300) {
        let mut rng = Rng::with_seed(seed);
        let (program, terms) = (random_program(&mut rng), Terms::new());
        let built = program.build(&terms);
        let inputs = program.random_inputs(&mut rng);
        let model = model(&terms, &built, &inputs);
        let first = terms.constant(inputs[0], program.width(0));
        let substituted = terms.substitute(&built, &[(built[0], first)]);
        assert!(
            !terms.leaves(&substituted).contains(&built[0]),
            "seed {seed}"
        );
        assert_eq!(
            model.values(&terms, &substituted),
            program.run(&inputs),
            "seed {seed}"
        );
        for &term in &built {
            let value = |term: Term| model.value(&terms, term);
            let expansion = terms.store.borrow_mut().expand(term);
            let products =
                (expansion.terms.iter()).map(|&(term, weight)| value(term).wrapping_mul(weight));
            let sum =
                products.fold(expansion.constant, u128::wrapping_add) & mask(terms.width(term));
            assert_eq!(sum, value(term), "seed {seed}");
            let select = terms.store.borrow_mut().as_select(term);
            if let Some((condition, a, b)) = select {
                assert_eq!(
                    value(if value(condition) == 1 { a } else { b }),
                    value(term),
                    "seed {seed}"
                );
            }
            assert!(terms.display(term, 60).chars().count() <= 60, "seed {seed}");
        }
    }
}

#[test]
fn float_rules_keep_values() {
    let operators = float_operators();
    for seed in seeds(1500) {
        let mut rng = Rng::with_seed(seed);
        let (op, widths) = &operators[rng.usize(..operators.len())];
        let mut program = Program(vec![(Step::Input, 32); 3]);
        let operand = |(input, &width): (usize, &u32)| match (rng.u8(..6), width) {
            (0, _) => program.push(Step::Constant(value(&mut rng, width)), width),
            (1, 32 | 64) => {
                let float = f64::from(rng.i8(-4..5)) * 2f64.powi(rng.i32(-150..130));
                program.push(Step::Constant(float_bits(float, width)), width)
            }
            (2.., 64) if rng.u8(..4) > 0 => program.apply(Op::FloatToFloat(64), &[input]),
            _ => program.operand(&mut rng, width),
        };
        let operands: Vec<usize> = widths.iter().enumerate().map(operand).collect();
        let result = program.apply(*op, &operands);
        program.apply(Op::FloatToFloat(32), &[result]);
        let terms = Terms::new();
        let built = program.build(&terms);
        for _ in 0..40 {
            let inputs = program.random_inputs(&mut rng);
            let found = model(&terms, &built, &inputs).values(&terms, &built);
            assert_eq!(found, program.run(&inputs), "seed {seed}: {op:?}");
        }
    }
}
