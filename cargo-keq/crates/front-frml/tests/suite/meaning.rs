//! What programs compute, in the interpreter.

use fastrand::Rng;
use keq_ir::{Bytes, Ending, Fault, Image, ImageObject, Integers, Step, Stop, interpret};
use num_bigint::{BigInt, Sign};

use crate::seeds;

/// Runs the body of a function from the integers `a` and `b` to an integer.
fn run(body: &str, a: impl Into<BigInt>, b: impl Into<BigInt>) -> Result<BigInt, Stop> {
    let text = format!("fn f(a: Int, b: Int) -> Int {{ {body} }}");
    let module = keq_front_frml::parse("a.frml", &text).unwrap();
    let (side, program) = module.lower("f", None).unwrap();
    let integers = Integers::default();
    let object = |value: BigInt| ImageObject {
        bytes: Bytes::plain(integers.handle(value).unwrap().to_le_bytes().into()),
        address_residue: 0,
        global: None,
    };
    let image = Image {
        objects: [a.into(), b.into(), 0.into()].map(object).into(),
        steps: vec![Step {
            entry: side.call.entry,
            arguments: vec![0, 1],
            result: 2,
        }],
        integers: integers.clone(),
        ..Image::default()
    };
    let execution = interpret(&program, &image, 100_000);
    if let Ending::Stopped(stop, _) = execution.ending {
        return Err(stop);
    }
    let handle = u128::from_le_bytes(execution.objects[2].values[..].try_into().unwrap());
    Ok(integers.value(handle).unwrap())
}

/// Small, near a power of two, or random, and of up to 600 bits.
fn integer(rng: &mut Rng) -> BigInt {
    let bytes: Vec<u8> = (0..rng.usize(..75)).map(|_| rng.u8(..)).collect();
    match rng.u8(..3) {
        0 => rng.i8(-4..=4).into(),
        1 => (BigInt::from(rng.i8(-1..=1)) << rng.u32(124..130)) + rng.i8(-1..=1),
        _ => BigInt::from_signed_bytes_le(&bytes),
    }
}

#[test]
fn operators_and_literals_are_those_of_the_integers() {
    for seed in seeds(100) {
        let mut rng = Rng::with_seed(seed);
        let (a, b) = (integer(&mut rng), integer(&mut rng));
        let run = |body: String| run(&body, a.clone(), b.clone());
        let value = |expression: &str| run(format!("return {expression};"));
        assert_eq!(value(&format!("{a}")), Ok(a.clone()));
        assert_eq!(value("a + b * -a - b"), Ok(&a - &b * &a - &b));
        let truths = [
            ("<", a < b),
            ("<=", a <= b),
            (">", a > b),
            (">=", a >= b),
            ("==", a == b),
            ("!=", a != b),
        ];
        for (operator, holds) in truths {
            let chosen = run(format!("if a {operator} {b} {{ return 1; }} return 0;"));
            assert_eq!(chosen, Ok(u8::from(holds).into()), "{a} {operator} {b}");
        }
        match (value("a / b"), value("a % b")) {
            (Ok(quotient), Ok(remainder)) => {
                assert_eq!(quotient * &b + &remainder, a);
                assert!(remainder.sign() != Sign::Minus && remainder.magnitude() < b.magnitude());
            }
            stops => {
                let undefined = Err(Stop::Undefined(Fault::DivisionByZero));
                assert_eq!((b, stops), (BigInt::ZERO, (undefined.clone(), undefined)));
            }
        }
    }
}

#[test]
fn statements_and_precedence_are_as_documented() {
    let holds = |condition: &str| format!("if {condition} {{ return 1; }} return 0;");
    let cases = [
        ("return a - 2 - 3 + -7 / 2 * 2;".into(), -6),
        ("let c = a; a = 1; return c + a;".into(), 8),
        (
            "if true { let a = a + 1; a = a * 2; b = a; } return a + b;".into(),
            23,
        ),
        (
            "if a < 0 { return 1; } else if a < 9 { return 2; } else { return 3; }".into(),
            2,
        ),
        ("return 1; assert false;".into(), 1),
        (holds("b != 0 && a / b > 1"), 0),
        (holds("b == 0 or a % b > 1"), 1),
        (holds("b != 0 ==> true and a / b > 1"), 1),
        (holds("true || true && false"), 1),
        (holds("false => false => false"), 1),
        (holds("not a > 9 and !false"), 1),
        (holds("a > 0 == b > 0"), 0),
    ];
    for (body, expected) in cases {
        assert_eq!(run(&body, 7, 0), Ok(expected.into()), "{body}");
    }
    let failed = run("assert a < b; return 0;", 7, 0);
    assert_eq!(
        failed,
        Err(Stop::abort(
            keq_ir::Hazard::Assert,
            "fails `assert (a < b)`"
        ))
    );
    let unguarded = run(&holds("b == 0 && a / b > 1"), 7, 0);
    assert_eq!(unguarded, Err(Stop::Undefined(Fault::DivisionByZero)));
}

#[test]
fn a_run_gives_up_on_an_integer_that_would_fill_the_memory() {
    let squarings = "a = a * a; ".repeat(40) + "return a;";
    assert!(matches!(run(&squarings, 2, 0), Err(Stop::Unsupported(_))));
}
