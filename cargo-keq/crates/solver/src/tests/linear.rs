//! The linear method, held against the evaluator.

use fastrand::Rng;
use keq_ir::Op;
use keq_terms::background::Background;
use keq_terms::{Model, Reading, Term, Terms};

use super::methods::limit;
use super::programs::{Program, Step, model, seeds, value};
use super::solving::Query;
use crate::context::Context;
use crate::{Reply, Session, linear};

fn is_refuted(terms: &Session, assertions: &[Term]) -> bool {
    let (base, store) = (model(terms, &[], &[]), terms.store.borrow());
    let goal = store.conjuncts(assertions);
    Context::propagated(&store, &goal).is_none_or(|context| {
        let reply = linear::solve(&store, &goal, &context, &base, limit().budget);
        matches!(reply, Reply::Unsatisfiable)
    })
}

#[test]
fn it_refutes_no_query_that_some_input_satisfies() {
    let mut refuted = 0;
    for seed in seeds(600) {
        let query = Query::random(seed);
        if is_refuted(&query.terms, &query.assertions) {
            assert!(!query.is_satisfiable(), "seed {seed}");
            refuted += 1;
        }
    }
    assert!(refuted > 100, "only {refuted} refutations were checked");
}

/// Mostly sums, slices and choices, of numbers that are wide enough to wrap in few ways.
fn linear_program(rng: &mut Rng, widths: &[u32]) -> Program {
    let mut program = Program::random(rng, widths, widths, 3);
    for _ in 0..14 {
        let width = widths[rng.usize(..widths.len())];
        let [a, b] = [(); 2].map(|()| program.operand(rng, width));
        let small = program.push(Step::Constant(rng.u128(1..9)), width);
        let any = program.push(Step::Constant(value(rng, width)), width);
        let test = [
            Op::UnsignedLess,
            Op::SignedLess,
            Op::SignedAddOverflows,
            Op::SignedSubOverflows,
            Op::UnsignedAddOverflows,
        ];
        match rng.u8(..6) {
            0 | 1 => program.apply([Op::Add, Op::Sub][rng.usize(..2)], &[a, b]),
            2 => {
                let ops = [
                    Op::Mul,
                    Op::ShiftLeft,
                    Op::UnsignedShiftRight,
                    Op::SignedShiftRight,
                    Op::UnsignedMulOverflows,
                    Op::SignedMulOverflows,
                ];
                program.apply(ops[rng.usize(..ops.len())], &[a, small])
            }
            3 => {
                let ops = [Op::UnsignedRem, Op::UnsignedDiv, Op::And, Op::Or];
                program.apply(
                    ops[rng.usize(..ops.len())],
                    &[a, [small, any, b][rng.usize(..3)]],
                )
            }
            _ => {
                let condition = program.apply(test[rng.usize(..test.len())], &[a, b]);
                program.apply(Op::Select, &[condition, b, [a, any][rng.usize(..2)]])
            }
        };
    }
    program
}

#[test]
fn it_refutes_nothing_that_holds_in_a_run() {
    for seed in seeds(1500) {
        let mut rng = Rng::with_seed(seed);
        let widths: &[u32] = [
            &[64, 64, 64][..],
            &[32, 64, 64],
            &[8, 32, 32],
            &[24, 64, 128],
        ][rng.usize(..4)];
        let program = linear_program(&mut rng, widths);
        let terms = match seed.is_multiple_of(3) {
            true => Session::new(Terms::without_rewriting()),
            false => Session::default(),
        };
        let (built, values) = (
            program.build(&terms),
            program.run(&program.random_inputs(&mut rng)),
        );
        let mut facts = Vec::new();
        for _ in 0..rng.usize(1..30) {
            let [a, b] = [(); 2].map(|()| rng.usize(..built.len()));
            let width = program.width(a);
            let (other, its) = match program.width(b) == width {
                true => (built[b], values[b]),
                false => (terms.constant(values[a], width), values[a]),
            };
            let op = [Op::Equal, Op::UnsignedLess, Op::SignedLess][rng.usize(..3)];
            let holds = op.evaluate(&[(values[a], width), (its, width)]);
            facts.push(terms.equal(
                terms.apply(op, &[built[a], other]),
                terms.constant(holds, 1),
            ));
        }
        assert!(!is_refuted(&terms, &facts), "seed {seed}");
    }
}

#[test]
fn an_append_keeps_a_prefix_unless_it_skips_a_place() {
    let terms = Session::default();
    let [index, length] = ["index", "length"].map(|it| terms.variable(it, 64, Reading::Unsigned));
    let word = |value| terms.constant(value, 64);
    let element = |at| terms.call(terms.function("element", 32), &[at]);
    let offset = |at| terms.mul(at, word(4));
    let stored = terms.select(
        terms.less(offset(index), offset(length)),
        element(index),
        element(length),
    );
    let differs = |added| {
        [
            terms.less(length, word(1 << 56)),
            terms.less(index, terms.add(length, word(added))),
            terms.not(terms.equal(stored, element(index))),
        ]
    };
    assert!(is_refuted(&terms, &differs(1)));
    assert!(!is_refuted(&terms, &differs(2)));
}

#[test]
fn only_the_mask_of_a_power_of_two_takes_a_remainder() {
    let terms = Session::default();
    let [at, size] = ["at", "size"].map(|it| terms.variable(it, 64, Reading::Unsigned));
    let word = |value| terms.constant(value, 64);
    let (next, mask) = (terms.add(at, word(1)), terms.sub(size, word(1)));
    let remainder = terms.apply(Op::UnsignedRem, &[next, size]);
    let differs = terms.not(terms.equal(terms.and(next, mask), remainder));
    let refutes = |premise| is_refuted(&terms, &[premise, terms.less(at, size), differs]);
    let ones = terms.apply(Op::CountOnes, &[size]);
    let has_ones = |count| terms.equal(ones, terms.constant(count, terms.width(ones)));
    assert!(refutes(has_ones(1)));
    assert!(refutes(terms.equal(terms.and(size, mask), word(0))));
    assert!(!refutes(has_ones(2)));
}

/// Numbers that are put together from bytes, as decoders do it.
fn assembled(rng: &mut Rng, terms: &Session, depth: u32) -> Term {
    let byte = terms.variable(&format!("byte {}", rng.u8(..3)), 8, Reading::Unsigned);
    let constant = terms.constant(rng.u128(..) >> rng.u32(104..128), 32);
    if depth == 0 {
        return terms.zero_extend(terms.extract(byte, 0, rng.u32(3..=8)), 32);
    }
    let (kind, bits) = (rng.u8(..6), rng.u32(1..=8));
    let [a, b] = [(); 2].map(|()| assembled(rng, terms, depth - 1));
    match kind {
        0 | 1 => terms.select(terms.less(byte, terms.constant(rng.u128(1..256), 8)), a, b),
        2 | 3 => terms.concat(terms.extract(a, 0, 32 - bits), terms.extract(byte, 0, bits)),
        4 => terms.xor(a, constant),
        _ => terms.sub(a, constant),
    }
}

#[test]
fn classes_of_bytes_mean_what_they_replace() {
    let mut changed = 0;
    for seed in seeds(400) {
        let (mut rng, terms) = (Rng::with_seed(seed), Session::default());
        let number = assembled(&mut rng, &terms, seed as u32 % 5);
        let models =
            Vec::from_iter((0..40).map(|it| Model::new(Background::Mixed(seed * 40 + it))));
        let near = terms.constant(models[0].value(&terms, number) + rng.u128(..2), 32);
        for test in [
            terms.less(number, near),
            terms.less(near, number),
            terms.equal(number, near),
        ] {
            let image = linear::Classes::default().rewrite(&mut terms.store.borrow_mut(), &[test]);
            let image = terms.all(image);
            changed += u32::from(image != test);
            for model in &models {
                assert_eq!(
                    model.value(&terms, image),
                    model.value(&terms, test),
                    "seed {seed}"
                );
            }
            let is_met = models.iter().any(|it| it.value(&terms, test) == 1);
            assert!(!(is_met && is_refuted(&terms, &[image])), "seed {seed}");
        }
    }
    assert!(changed > 400, "only {changed} comparisons were rewritten");
}

#[test]
fn a_product_that_wraps_often_is_read_exactly() {
    let terms = Session::default();
    let word = |value: u64| terms.constant(value.into(), 64);
    let [x, y] = ["x", "y"].map(|name| terms.variable(name, 64, Reading::Unsigned));
    let is_just_below_zero = |it| terms.less(word(u64::MAX - (1 << 40)), it);
    let [small, large] = [x, y].map(|it| terms.mul(it, word(24)));
    let mut goal = vec![terms.less(x, y), terms.less(large, small)];
    assert!(!is_refuted(&terms, &goal));
    // As a disjunction, which bounds alone do not see through.
    let are_small = terms.less(y, word(1 << 40));
    goal.push(terms.or(is_just_below_zero(x), are_small));
    assert!(is_refuted(&terms, &goal));
}
