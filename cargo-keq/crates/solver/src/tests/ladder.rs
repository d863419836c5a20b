//! Goals that each need one rung of the ladder, beside twins that must be refuted.

use keq_budget::{Budget, Work};
use keq_ir::Op;
use keq_terms::{Reading, Term};

use super::notation::parse;
use super::solving::patiently;
use crate::{Answer, Effort, Method, Session, Solver};

/// Checks that `a` equals `b` given `premises`, by `method`, and that it may differ from `wrong`.
fn assert_proves(terms: &Session, premises: &[Term], [a, b, wrong]: [Term; 3], method: Method) {
    let differ = |other: Term| [premises, &[terms.not(terms.equal(a, other))]].concat();
    let mut solver = Solver::new(terms);
    let answer = solver.solve(&differ(b), patiently());
    assert!(matches!(answer, Answer::Unsatisfiable), "{answer:?}");
    assert_eq!(
        solver.statistics().decided_by(method),
        1,
        "{}",
        solver.statistics()
    );
    let answer = solver.solve(&differ(wrong), patiently());
    assert!(matches!(answer, Answer::Satisfiable(_)), "{answer:?}");
}

/// `rounds` applications of `step` to `x`, which also reads `y` and `z`.
fn iterate(terms: &Session, step: &str, rounds: usize) -> Term {
    let [step, x] = [step, "x"].map(|text| parse(terms, text, 32));
    (0..rounds).fold(x, |state, _| terms.substitute(&[step], &[(x, state)])[0])
}

#[test]
fn rounds_meet_however_they_are_spelled() {
    let terms = Session::default();
    let steps = [
        "(* (rotl (+ x y) 13) 0x9e3779b1)",
        "(* (rotl (+ (^ x y) (<< (& x y) 1)) 13) 0x9e3779b1)",
        "(* (rotl (+ x y (zext (== (^ y z) 0x6b8f21d4))) 13) 0x9e3779b1)",
    ];
    assert_proves(
        &terms,
        &[],
        steps.map(|step| iterate(&terms, step, 60)),
        Method::Sweeping,
    );
}

#[test]
fn rounds_meet_under_a_premise() {
    let terms = Session::default();
    let steps = [
        "(- y z)",
        "(? (< y z) 0 (- y z))",
        "(? (< (+ z 9) y) (- y z) 1)",
    ];
    let results = steps.map(|step| {
        iterate(
            &terms,
            &format!("(* (rotl (^ x {step}) 13) 0x9e3779b1)"),
            60,
        )
    });
    assert_proves(
        &terms,
        &[parse(&terms, "(< z (>> y 1))", 32)],
        results,
        Method::Sweeping,
    );
}

#[test]
fn a_table_meets_the_linear_function_that_it_holds() {
    let step = |crc: u128| crc >> 1 ^ ((crc & 1) * 0xedb8_8320);
    let right: Vec<u128> = (0..256)
        .map(|byte| (0..8).fold(byte, |crc, _| step(crc)))
        .collect();
    let mut wrong = right.clone();
    wrong[201] ^= 4;
    let terms = Session::default();
    let by_table = |entries: &[u128]| {
        (0..4).fold(parse(&terms, "x", 32), |crc, _| {
            let entry = terms.lookup(terms.table(entries, 32), terms.extract(crc, 0, 8));
            terms.xor(entry, terms.zero_extend(terms.extract(crc, 8, 24), 32))
        })
    };
    let by_bits = iterate(
        &terms,
        "(? (== (& x 1) 1) (^ (>> x 1) 0xedb88320) (>> x 1))",
        32,
    );
    assert_proves(
        &terms,
        &[],
        [by_bits, by_table(&right), by_table(&wrong)],
        Method::Bits,
    );
}

#[test]
fn words_meet_their_halves() {
    let terms = Session::default();
    let whole = iterate(&terms, "(^ (rotl x 1) (& (! (rotl x 5)) (rotl x 9)) y)", 40);
    let in_halves = |rare_fault: &str| {
        let mut halves = ["(low x)", "(high x)"].map(|text| parse(&terms, text, 32));
        let keys = ["(low y)", &format!("(^ (high y) {rare_fault})")];
        let keys = keys.map(|text| parse(&terms, text, 32));
        for round in 0..40 {
            halves = [0, 1].map(|own| {
                let rotated = |by: u32| {
                    let low = terms.extract(halves[1 - own], 16 - by, by);
                    terms.concat(terms.extract(halves[own], 0, 16 - by), low)
                };
                let key = if round == 39 {
                    keys[own]
                } else {
                    terms.extract(parse(&terms, "y", 32), 16 * own as u32, 16)
                };
                let mixed = terms.xor(terms.or(rotated(5), rotated(9)), rotated(5));
                terms.xor(terms.xor(key, mixed), rotated(1))
            });
        }
        terms.concat(halves[1], halves[0])
    };
    let [right, wrong] = ["(low 0)", "(low (zext (== (^ y z) 0x6b8f21d4)))"].map(in_halves);
    assert_proves(&terms, &[], [whole, right, wrong], Method::Bits);
}

#[test]
fn bits_are_counted_in_any_order() {
    let terms = Session::default();
    let bits =
        |last: u32| Vec::from_iter((0..last).map(|bit| format!("(& (>> x {}) 1)", bit * 5 % 64)));
    let texts = [
        "(count x)".into(),
        format!("(+ {})", bits(64).join(" ")),
        format!("(+ {})", bits(63).join(" ")),
    ];
    let counts = texts.map(|text| parse(&terms, &text, 64));
    assert_proves(&terms, &[], counts, Method::Bits);
}

#[test]
fn sums_of_bitwise_functions_meet_only_if_they_are_equal() {
    let terms = Session::default();
    let texts = [
        "(+ (| (& x y) (& x z) (& y z)) u)",
        "(+ (& x y) u (& z (^ x y)))",
        "(+ (& x y) u (& z (| x y)))",
    ];
    let sums = texts.map(|text| parse(&terms, text, 128));
    assert_proves(&terms, &[], sums, Method::NormalForm);
}

#[test]
fn branches_meet_arithmetic_without_a_search() {
    let terms = Session::default();
    let steps = [
        "(? (< y 1000) (+ x y) (+ x 1000))",
        "(+ x (? (< y 1000) y 1000))",
        "(+ x (? (< y 1000) y 1001))",
    ];
    let totals = steps.map(|step| {
        let [step, x, y] = [step, "x", "y"].map(|text| parse(&terms, text, 32));
        (0..100).fold(terms.constant(1, 32), |total, index| {
            let word = parse(&terms, &format!("(buf {index})"), 32);
            terms.substitute(&[step], &[(x, total), (y, word)])[0]
        })
    });
    assert_eq!(terms.range(totals[1]), (1, 100_001));
    assert_proves(&terms, &[], totals, Method::NormalForm);
}

#[test]
fn arithmetic_is_proved_on_the_integers() {
    let (a, b) = ("(zext h)", "(zext k)");
    let halves = |word: &str| [format!("(& {word} 0xffffffff)"), format!("(>> {word} 32)")];
    let ([a_low, a_high], [b_low, b_high]) = (halves(a), halves(b));
    let middle = format!("(+ (* {a_high} {b_low}) (>> (* {a_low} {b_low}) 32))");
    let without_carry = format!("(+ (* {a_high} {b_high}) (>> {middle} 32))");
    let carry = format!("(>> (+ (* {a_low} {b_high}) (& {middle} 0xffffffff)) 32)");
    let cases = [
        (
            128,
            [
                &format!("(>> (* {a} {b}) 64)")[..],
                &format!("(+ {without_carry} {carry})"),
                &without_carry,
            ],
        ),
        (
            64,
            [
                "(% (+ (% (* (zext h) 5) 65521) (zext k)) 65521)",
                "(% (+ (* (zext h) 5) (zext k)) 65521)",
                "(% (+ (* x 5) (zext k)) 65521)",
            ],
        ),
        (64, ["(/ (/ x 60) 60)", "(/ x 3600)", "(/ (+ x 1) 3600)"]),
        (64, ["(- s (* (/s s y) y))", "(%s s y)", "(% s y)"]),
        (
            64,
            [
                "(/s (- s (%s s 86400)) 86400)",
                "(/s s 86400)",
                "(/s (- s (%s s 86401)) 86400)",
            ],
        ),
    ];
    for (width, texts) in cases {
        let terms = Session::default();
        assert_proves(
            &terms,
            &[],
            texts.map(|text| parse(&terms, text, width)),
            Method::Integers,
        );
    }
}

#[test]
fn quotients_by_variables_are_unique() {
    let steps = [
        "(% (+ x 1) y)",
        "(? (== (+ x 1) y) 0 (+ x 1))",
        "(? (== x y) 0 (+ x 1))",
    ];
    for (width, method) in [(64, Method::Linear), (96, Method::Integers)] {
        let terms = Session::default();
        let steps = steps.map(|text| parse(&terms, text, width));
        assert_proves(&terms, &[parse(&terms, "(< x y)", width)], steps, method);
    }
}

#[test]
fn calls_with_equal_arguments_are_equal() {
    for (width, method) in [(32, Method::Linear), (8, Method::Bits)] {
        let terms = Session::default();
        let results = ["(buf x)", "(? (== x 0) (buf 0) (buf 1))", "(buf 0)"];
        let results = results.map(|text| parse(&terms, text, width));
        assert_proves(&terms, &[parse(&terms, "(< x 2)", width)], results, method);
    }
}

#[test]
fn floats_are_exact() {
    let terms = Session::default();
    let x = terms.variable("x", 32, Reading::Float);
    let with =
        |op: Op, value: f32| terms.apply(op, &[x, terms.constant(value.to_bits().into(), 32)]);
    let tripled = terms.apply(Op::FloatAdd, &[x, with(Op::FloatMul, 2.0)]);
    let results = [
        with(Op::FloatMul, 2.0),
        terms.apply(Op::FloatAdd, &[x, x]),
        terms.apply(Op::FloatSub, &[tripled, x]),
    ];
    assert_proves(&terms, &[], results, Method::Z3);
}

#[test]
fn running_out_of_time_is_no_answer() {
    let terms = Session::default();
    let hash = iterate(
        &terms,
        "(* (^ (rotl x 13) (>> x 7) y) (| x 0x9e3779b1))",
        40,
    );
    let preimage = [
        terms.equal(hash, terms.constant(0x1234_5678, 32)),
        parse(&terms, "(== y 77)", 32),
    ];
    for effort in [
        Effort::Samples,
        Effort::Brief,
        Effort::Within(Budget::new(Work::milliseconds(50))),
    ] {
        assert!(matches!(
            Solver::new(&terms).solve(&preimage, effort),
            Answer::Unknown(_)
        ));
    }
}

#[test]
fn models_shrink_to_the_least_values() {
    let terms = Session::default();
    let assertions = ["(< 1000 x)", "(<s s -40)", "(! (== (+ y (buf 7)) 0))"]
        .map(|text| parse(&terms, text, 32));
    let mut solver = Solver::new(&terms);
    let Answer::Satisfiable(model) = solver.solve(&assertions, patiently()) else {
        panic!("the assertions can hold");
    };
    let small = solver.shrink(&assertions, &model, Budget::new(Work::seconds(60)));
    let inputs =
        ["x", "(- 0 s)", "(+ y (buf 7))", "(buf 8)", "z"].map(|text| parse(&terms, text, 32));
    assert_eq!(small.values(&terms, &inputs), [1001, 41, 1, 0, 0]);
}

#[test]
fn the_version_is_three_numbers() {
    let numbers: Result<Vec<u32>, _> = crate::solver_version().split('.').map(str::parse).collect();
    assert_eq!(numbers.map(|numbers| numbers.len()), Ok(3));
}

#[test]
fn a_conditional_subtraction_is_below_its_modulus() {
    let terms = Session::default();
    let sum = "(+ (& x 0xffff) (& y 0xff))";
    let range = |step: u32| {
        let text = format!("(? (< {sum} 65521) {sum} (- {sum} {step}))");
        terms.range(parse(&terms, &text, 32))
    };
    assert_eq!(range(65521), (0, 65520));
    assert_eq!(range(100), (0, 65690));
    assert_eq!(range(65522).1, u32::MAX.into());
}

#[test]
fn a_test_of_each_element_is_decided_element_by_element() {
    let terms = Session::default();
    let item = |at: usize| terms.variable(&format!("x{at}"), 32, Reading::Unsigned);
    let by_bytes = |a, b, lowest| {
        (lowest..4).fold(terms.truth(true), |below, byte| {
            let [a, b] = [a, b].map(|word| terms.extract(word, 8 * byte, 8));
            terms.select(terms.equal(a, b), below, terms.less(a, b))
        })
    };
    // The last item is carried as merged paths leave it.
    let is_sorted = |lowest_at_end| {
        let (mut last, mut all) = (item(0), terms.truth(true));
        for at in 1..8 {
            let holds = by_bytes(last, item(at), if at == 7 { lowest_at_end } else { 0 });
            (last, all) = (terms.select(holds, item(at), last), terms.and(all, holds));
        }
        all
    };
    let by_words = terms.all((1..8).map(|at| terms.less_or_equal(item(at - 1), item(at))));
    let mut solver = Solver::new(&terms);
    let answer = solver.solve(&[by_words, terms.not(is_sorted(0))], Effort::Brief);
    assert!(matches!(answer, Answer::Unsatisfiable), "{answer:?}");
    // Only the last arm can hold, after all others have failed, and on too few inputs for samples.
    let product = terms.mul(item(7), terms.constant(0x9e37_79b1, 32));
    let is_rare = terms.equal(terms.xor(product, item(6)), terms.constant(0x6b8f_21d4, 32));
    let but_for_some = terms.and(is_sorted(0), terms.not(is_rare));
    for [holds, fails] in [[is_sorted(1), by_words], [by_words, but_for_some]] {
        let answer = solver.solve(&[holds, terms.not(fails)], patiently());
        assert!(matches!(answer, Answer::Satisfiable(_)), "{answer:?}");
    }
}
