//! Mathematical integers, held against arithmetic on big numbers.

use fastrand::Rng;
use keq_budget::{Budget, Work};
use keq_ir::IntegerOp::{
    self, Add, Div, Equal, Less, Mod, Mul, Named, Negate, Select, Sub, ToBits,
};
use keq_ir::{HANDLE_BITS, MOST_INTEGER_BITS, mask, signed};
use keq_terms::background::interesting_integer;
use keq_terms::{Reading, Term};
use num_bigint::BigInt;

use super::programs::seeds;
use super::solving::patiently;
use crate::{Answer, Effort, Session, Solver};

fn apply<const N: usize>(terms: &Session, op: IntegerOp, operands: [Term; N]) -> Term {
    terms.apply(op.into(), &operands)
}

fn literal(terms: &Session, value: impl Into<BigInt>) -> Term {
    let handle = terms.integers().handle(value.into()).unwrap();
    apply(terms, Named, [terms.constant(handle, HANDLE_BITS)])
}

fn variable(terms: &Session, name: &str) -> Term {
    apply(
        terms,
        Named,
        [terms.variable(name, HANDLE_BITS, Reading::Integer)],
    )
}

/// The remainder of `mod`, from that of truncating division.
fn remainder(a: &BigInt, b: &BigInt) -> BigInt {
    if *b == BigInt::ZERO {
        return a.clone();
    }
    let size = BigInt::from(b.magnitude().clone());
    (a % &size + &size) % size
}

/// A random computation, with the value that each of its terms has on one input.
struct Computation {
    terms: Session,
    rng: Rng,
    /// They hold on that input alone.
    pins: Vec<Term>,
    values: Vec<(Term, BigInt)>,
}

impl Computation {
    /// Its inputs are bit-vectors, integers with bounds, or integers without, as the seed has it.
    fn random(seed: u64) -> Self {
        let mut computation = Self {
            terms: Session::default(),
            rng: Rng::with_seed(seed),
            pins: Vec::new(),
            values: Vec::new(),
        };
        for name in ["x", "y"] {
            computation.add_input(name, seed % 3);
        }
        for _ in 0..computation.rng.usize(1..4) {
            computation.add_step();
        }
        computation
    }

    fn add_input(&mut self, name: &str, kind: u64) {
        let (terms, rng) = (&self.terms, &mut self.rng);
        let (width, is_signed) = ([8, 32, 64, 128][rng.usize(..4)], rng.bool());
        let bits = interesting_integer(rng, width);
        let mut value = if is_signed {
            signed(bits, width).into()
        } else {
            BigInt::from(bits)
        };
        let term = match kind {
            0 => {
                let input = terms.variable(name, width, Reading::Unsigned);
                self.pins
                    .push(terms.equal(input, terms.constant(bits, width)));
                apply(terms, IntegerOp::from_bits(is_signed), [input])
            }
            1 => {
                let input = variable(terms, name);
                self.pins.extend([
                    apply(terms, Less, [literal(terms, &value - 1), input]),
                    terms.not(apply(terms, Less, [literal(terms, value.clone()), input])),
                    terms.equal(
                        apply(terms, ToBits(width), [input]),
                        terms.constant(bits, width),
                    ),
                ]);
                input
            }
            _ => {
                let input = variable(terms, name);
                value <<= rng.u32(..200);
                self.pins
                    .push(terms.equal(input, literal(terms, value.clone())));
                input
            }
        };
        self.values.push((term, value));
    }

    fn operand(&mut self) -> (Term, BigInt) {
        let value = match self.rng.u8(..12) {
            0 | 1 => BigInt::from(self.rng.i8(-4..=4)),
            2 => BigInt::from(self.rng.i8(-1..=1)) << self.rng.u32(..140),
            _ => return self.rng.choice(&self.values).unwrap().clone(),
        };
        (literal(&self.terms, value.clone()), value)
    }

    fn add_step(&mut self) {
        let [(x, a), (y, b)] = [self.operand(), self.operand()];
        let terms = &self.terms;
        let choose = |op, holds| {
            let chosen = apply(
                terms,
                Select,
                [apply(terms, op, [x, y]), literal(terms, 7), y],
            );
            (chosen, if holds { 7.into() } else { b.clone() })
        };
        self.values.push(match self.rng.u8(..10) {
            0 => (apply(terms, Negate, [x]), -&a),
            1 => (apply(terms, Add, [x, y]), &a + &b),
            2 => (apply(terms, Sub, [x, y]), &a - &b),
            3 => (apply(terms, Mul, [x, y]), &a * &b),
            4 | 5 => (apply(terms, Mod, [x, y]), remainder(&a, &b)),
            6 | 7 => {
                let quotient = (&a - remainder(&a, &b)).checked_div(&b);
                (apply(terms, Div, [x, y]), quotient.unwrap_or_default())
            }
            8 => choose(Less, a < b),
            _ => choose(Equal, a == b),
        });
    }
}

#[test]
fn the_solver_and_the_evaluator_give_the_true_value_and_no_other() {
    for seed in seeds(240) {
        let Computation {
            terms,
            pins,
            values,
            ..
        } = Computation::random(seed);
        let (result, value) = values.last().unwrap().clone();
        let context = format!("seed {seed}: {} is {value}", terms.display(result, 300));
        let is_right = terms.equal(result, literal(&terms, value.clone()));
        let solve = |claim| Solver::new(&terms).solve(&[&pins[..], &[claim]].concat(), patiently());
        let wrong = solve(terms.not(is_right));
        assert!(matches!(wrong, Answer::Unsatisfiable), "{context}");
        let Answer::Satisfiable(model) = solve(is_right) else {
            panic!("{context}");
        };
        let low_bits = remainder(&value, &(BigInt::from(mask(64)) + 1));
        let evaluated = model.value(&terms, apply(&terms, ToBits(64), [result]));
        assert_eq!(BigInt::from(evaluated), low_bits, "{context}");
    }
}

#[test]
fn no_width_bounds_a_variable() {
    let terms = Session::default();
    let (x, mut solver) = (variable(&terms, "x"), Solver::new(&terms));
    let successor = apply(&terms, Add, [x, literal(&terms, 1)]);
    let wraps = terms.not(apply(&terms, Less, [x, successor]));
    let negative_square = apply(
        &terms,
        Less,
        [apply(&terms, Mul, [x, x]), literal(&terms, 0)],
    );
    for absurd in [wraps, negative_square] {
        assert!(matches!(
            solver.solve(&[absurd], patiently()),
            Answer::Unsatisfiable
        ));
    }
    let bound: BigInt = BigInt::from(-1) << 200;
    let beyond = apply(&terms, Less, [x, literal(&terms, bound.clone())]);
    assert_eq!(terms.display(beyond, 99), format!("x < {bound}"));
    let Answer::Satisfiable(model) = solver.solve(&[beyond], patiently()) else {
        panic!("there are integers below any bound");
    };
    let Effort::Within(budget) = patiently() else {
        unreachable!()
    };
    let handle = solver.shrink(&[beyond], &model, budget).value(&terms, x);
    assert_eq!(terms.integers().value(handle), Some(bound - 1));
}

#[test]
fn products_are_decided_or_given_up_within_the_budget() {
    let terms = Session::default();
    let [x, y, z] = ["x", "y", "z"].map(|name| variable(&terms, name));
    let op = |op, a, b| apply(&terms, op, [a, b]);
    let positive = [x, y, z].map(|it| op(Less, literal(&terms, 0), it));
    let solve = |claim, seconds| {
        let effort = Effort::Within(Budget::new(Work::seconds(seconds)));
        Solver::new(&terms).solve(&[&positive[..], &[claim]].concat(), effort)
    };
    let differs = |by| terms.not(op(Equal, op(Div, op(Div, x, y), z), op(Div, x, by)));
    assert!(matches!(
        solve(differs(op(Mul, y, z)), 60),
        Answer::Unsatisfiable
    ));
    assert!(matches!(
        solve(differs(op(Add, y, z)), 60),
        Answer::Satisfiable(_)
    ));
    // Z3's own limit does not stop its default solver on this.
    let [a, b, c] = [x, y, z].map(|it| op(Mul, op(Mul, it, it), it));
    assert!(matches!(
        solve(op(Equal, op(Add, a, b), c), 1),
        Answer::Unknown(_)
    ));
}

#[test]
fn the_bits_of_a_handle_decide_nothing() {
    let terms = Session::default();
    let x = variable(&terms, "x");
    let is_huge = apply(&terms, Less, [literal(&terms, mask(128)), x]);
    let answer = Solver::new(&terms).solve(&[is_huge, terms.extract(x, 0, 1)], patiently());
    assert!(matches!(answer, Answer::Unknown(_)));
}

#[test]
fn a_value_too_large_to_compute_satisfies_nothing() {
    let terms = Session::default();
    let x = variable(&terms, "x");
    let squarings = 0..=MOST_INTEGER_BITS.ilog2();
    let power = squarings.fold(x, |base, _| apply(&terms, Mul, [base, base]));
    let claims = [
        apply(&terms, Less, [literal(&terms, 1), x]),
        terms.equal(power, literal(&terms, 0)),
    ];
    let answer = Solver::new(&terms).solve(&claims, Effort::Samples);
    assert!(matches!(answer, Answer::Unknown(_)));
}

#[test]
fn only_the_tightest_bounds_are_shown() {
    let terms = Session::default();
    let x = variable(&terms, "x");
    let below = |bound: i32| apply(&terms, Less, [x, literal(&terms, bound)]);
    let shown = |conjuncts: [Term; 3]| terms.display(terms.all(conjuncts), 99);
    assert_eq!(
        shown([below(9), terms.not(below(0)), below(5)]),
        "x >= 0 && x < 5"
    );
    assert_eq!(
        shown([terms.not(below(-3)), terms.not(below(0)), below(1)]),
        "x == 0"
    );
}
