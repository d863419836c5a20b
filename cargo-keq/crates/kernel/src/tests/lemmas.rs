//! Lemmas, and the hypotheses of recursion.

use std::rc::Rc;

use keq_claim::lemma::{Claim, Effects, Number, Shape};
use keq_claim::{Both, Turn};
use keq_explore::Limits;
use keq_ir::{Fault, FunctionBuilder, FunctionId, ListedProgram, Op, Operand, Stop, Terminator};

use super::fixture::{
    Fixture, WIDTH, for_every_call, inlined, integer, number, turn, with_entry, zero,
};
use crate::{Gap, Input, Kernel, Lemma, Proof};

const RECURSIVE: FunctionId = FunctionId(0);

/// `g(x) = x == 0 ? 0 : g(x - 1) * 3 + step`, which stops in this way at 1000, and an entry that calls it.
fn program(step: u128, stop: Option<Stop>) -> ListedProgram {
    let (mut program, mut code) = (ListedProgram::default(), FunctionBuilder::new("g"));
    code.function_mut().is_recoverable = true;
    let x = Operand::from(code.parameter(WIDTH, None));
    if let Some(stop) = stop {
        let is_there = code.compute(Op::Equal, &[x, number(1000)]);
        code.forbid(is_there, stop);
    }
    let [base, rest] = [(); 2].map(|()| code.block());
    let is_zero = code.compute(Op::Equal, &[x, number(0)]);
    code.branch(is_zero, base, rest);
    code.switch_to(base);
    code.terminate(Terminator::Return(vec![number(0)]));
    code.switch_to(rest);
    let less = code.compute(Op::Sub, &[x, number(1)]);
    let inner = code.call(Operand::Function(RECURSIVE), &[less], &[WIDTH])[0];
    let scaled = code.compute(Op::Mul, &[inner, number(3)]);
    let sum = code.compute(Op::Add, &[scaled, number(step)]);
    code.terminate(Terminator::Return(vec![sum]));
    program.add_function(code.finish());
    with_entry(program, &|code, argument| {
        let x = code.load(argument, WIDTH, 4);
        code.call(Operand::Function(RECURSIVE), &[x], &[WIDTH])[0]
    })
}

fn recursion(steps: [u128; 2], stop: Option<&Stop>) -> Fixture {
    Fixture {
        programs: steps.map(|step| program(step, stop.cloned())),
        ..Fixture::new(&integer(4, false), [&zero, &zero])
    }
}

fn claim(name: &str) -> Claim {
    let number = Number {
        name: name.into(),
        width: WIDTH,
        is_signed: false,
        positions: Both::twice(Some(0)),
    };
    Claim {
        functions: Both::twice(RECURSIVE),
        names: Both::twice("g".into()),
        shape: Shape {
            parameters: Both::twice(vec![WIDTH]),
            results: Both::twice(vec![WIDTH]),
            numbers: vec![number],
            buffers: Vec::new(),
            globals: Vec::new(),
            vectors: Vec::new(),
            visitors: Vec::new(),
            tree: None,
        },
        facts: Vec::new(),
    }
}

fn hypothesis(kernel: &Kernel) -> Rc<Lemma> {
    Rc::new(kernel.assume(claim("x"), Effects::none(0)))
}

/// What comes of proving the claim with `used`, if the sides agree.
fn step(
    kernel: &Kernel,
    claim: &Claim,
    used: &Rc<Lemma>,
    discharged: Option<&Lemma>,
) -> Option<Result<Lemma, Gap>> {
    let turn = Turn {
        recursive: vec![Both::twice(RECURSIVE)],
        ..turn()
    };
    let done = kernel.attempt(Some(claim), std::slice::from_ref(used), &turn, |attempt| {
        let theorem = for_every_call(attempt.goal().unwrap())?;
        assert!(matches!(
            attempt.conclude(&theorem, None),
            Err(Gap::OtherGoal)
        ));
        assert!(attempt.input().is_none());
        Some(attempt.establish(&theorem, discharged))
    });
    done.unwrap()
}

/// The lemma about the recursive functions, with as many effects as its proof shows.
fn lemma(kernel: &Kernel) -> Rc<Lemma> {
    let mut effects = Effects::none(0);
    loop {
        let assumed = Rc::new(kernel.assume(claim("x"), effects));
        match step(kernel, &claim("x"), &assumed, Some(&assumed)).unwrap() {
            Err(Gap::Effects(more)) => effects = more,
            other => return Rc::new(other.ok().unwrap()),
        }
    }
}

fn conclusion(
    kernel: &Kernel,
    lemma: &Rc<Lemma>,
    input: Option<&Input>,
) -> Option<Result<Proof, Gap>> {
    let done = kernel.attempt(None, std::slice::from_ref(lemma), &turn(), |attempt| {
        let theorem = for_every_call(attempt.goal().unwrap())?;
        assert!(matches!(
            attempt.establish(&theorem, None),
            Err(Gap::OtherGoal)
        ));
        Some(attempt.conclude(&theorem, input))
    });
    done.unwrap()
}

fn any_input(kernel: &Kernel) -> Input {
    inlined(kernel, |attempt, _| attempt.input().unwrap())
}

#[test]
fn recursion_is_proven_by_its_hypothesis_and_not_by_unrolling() {
    recursion([1, 1], None).with_kernel(|kernel| {
        assert!(inlined(kernel, |_, goal| for_every_call(goal).is_none()));
        let lemma = lemma(kernel);
        assert!(
            lemma.is_by_induction() && !lemma.is_hypothesis() && lemma.summary().effects.diverges
        );
        assert!(lemma.used()[0].is_hypothesis() && !lemma.rests_on(&lemma.used()[0]));
        assert!(matches!(
            conclusion(kernel, &lemma, Some(&any_input(kernel))),
            Some(Ok(_))
        ));
    });
}

#[test]
fn a_hypothesis_does_not_stand_in_for_the_call_that_is_to_be_proven() {
    recursion([1, 2], None).with_kernel(|kernel| {
        let assumed = hypothesis(kernel);
        assert!(step(kernel, &claim("x"), &assumed, Some(&assumed)).is_none());
    });
}

#[test]
fn a_hypothesis_that_is_still_open_gives_no_proof() {
    recursion([1, 1], None).with_kernel(|kernel| {
        let (assumed, input) = (hypothesis(kernel), any_input(kernel));
        let unused = hypothesis(kernel);
        let resting = step(kernel, &claim("x"), &assumed, Some(&unused))
            .unwrap()
            .ok()
            .unwrap();
        assert!(resting.rests_on(&assumed) && !resting.is_by_induction());
        for lemma in [assumed, Rc::new(resting)] {
            assert!(matches!(
                conclusion(kernel, &lemma, Some(&input)),
                Some(Err(Gap::Hypothesis))
            ));
        }
    });
}

#[test]
fn only_its_own_claim_discharges_a_hypothesis() {
    let fixture = recursion([1, 1], None);
    let foreign = fixture.with_kernel(hypothesis);
    fixture.with_kernel(|kernel| {
        let assumed = hypothesis(kernel);
        for (claim, discharged) in [(claim("y"), &assumed), (claim("x"), &foreign)] {
            assert!(matches!(
                step(kernel, &claim, &assumed, Some(discharged)),
                Some(Err(Gap::Hypothesis))
            ));
        }
    });
}

#[test]
fn a_hypothesis_must_allow_what_the_functions_do() {
    recursion([1, 1], Some(&Stop::by_call("abort"))).with_kernel(|kernel| {
        let assumed = hypothesis(kernel);
        let gap = step(kernel, &claim("x"), &assumed, Some(&assumed))
            .unwrap()
            .err();
        assert!(matches!(gap, Some(Gap::Effects(effects)) if effects.aborts));
    });
}

#[test]
fn the_lemma_and_the_input_of_another_pair_are_not_used() {
    let (foreign, input) = recursion([1, 1], None).with_kernel(|it| (lemma(it), any_input(it)));
    recursion([1, 2], None)
        .with_kernel(|kernel| assert!(conclusion(kernel, &foreign, Some(&input)).is_none()));
    recursion([1, 1], None).with_kernel(|kernel| {
        for input in [None, Some(&input)] {
            assert!(matches!(
                conclusion(kernel, &lemma(kernel), input),
                Some(Err(Gap::Vacuous))
            ));
        }
    });
}

#[test]
fn a_reference_that_may_be_undefined_needs_a_real_run() {
    recursion([1, 1], Some(&Stop::Undefined(Fault::DivisionByZero))).with_kernel(|kernel| {
        let lemma = lemma(kernel);
        assert!(matches!(
            conclusion(kernel, &lemma, Some(&any_input(kernel))),
            Some(Err(Gap::Vacuous))
        ));
        let defined = inlined(kernel, |attempt, goal| {
            goal.find_input(&Limits::unrolling(8, 1)).unwrap();
            attempt.input().unwrap()
        });
        assert!(matches!(
            conclusion(kernel, &lemma, Some(&defined)),
            Some(Ok(_))
        ));
    });
}

#[test]
fn a_fault_that_a_lemma_gets_through_is_known_to_its_user() {
    let recovers = |stop: Option<&Stop>| {
        recursion([1, 1], stop).with_kernel(|kernel| {
            let done = kernel.attempt(None, &[lemma(kernel)], &turn(), |attempt| {
                for_every_call(attempt.goal().unwrap()).map(|_| attempt.recovers())
            });
            done.unwrap()
        })
    };
    assert_eq!(
        recovers(Some(&Stop::Undefined(Fault::Overflow))),
        Some(true)
    );
    assert_eq!(recovers(None), Some(false));
}
