//! Each float operator as Z3 has it, held against the processor where rounding is hardest.

use fastrand::Rng;
use keq_ir::Op;
use keq_terms::Reading;
use keq_terms::bits::mask;
use rustc_hash::{FxHashMap, FxHashSet};

use super::methods::{limit, limits};
use super::programs::{float_operators, seeds};
use crate::Reply;
use crate::Session;
use crate::circuit::{Blasted, Region, blast};

/// So many bits, in a few runs. Such numbers give ties, and miss them by a single bit.
fn runs(rng: &mut Rng, width: u32) -> u128 {
    let start = match rng.u8(..8) {
        0 => rng.u128(..),
        _ => 0,
    };
    let flip = |bits: u128, _| {
        let at = rng.u32(..=width);
        bits ^ if rng.bool() {
            mask(at)
        } else {
            mask(at) ^ mask(at) >> 1
        }
    };
    (0..4).fold(start, flip) & mask(width)
}

/// A float near 1, near a limit of its own format or of a single's, or beyond.
fn float(rng: &mut Rng, width: u32) -> u128 {
    let (digits, bias) = if width == 32 { (23, 127) } else { (52, 1023) };
    let exponent: i32 = match rng.u8(..12) {
        0 => rng.i32(-2..3) - bias,
        1 => rng.i32(-2..3) + bias,
        2 => rng.i32(-digits..3) - bias / 2,
        3 => rng.i32(-152..-124),
        4 => [7, 8, 31, 32, 63, 64, 127, 128][rng.usize(..8)] - rng.i32(0..2),
        5..8 => rng.i32(-digits - 3..digits + 3),
        _ => rng.i32(-2..3),
    };
    let field = (exponent + bias).clamp(0, 2 * bias + 1) as u128;
    let fraction = if rng.u8(..8) == 0 {
        0
    } else {
        runs(rng, digits as u32)
    };
    u128::from(rng.bool()) << (width - 1) | field << digits | fraction
}

fn assert_agrees(op: Op, values: &[(u128, u32)]) {
    let terms = Session::new(keq_terms::Terms::without_rewriting());
    let (mut variables, mut pins) = (Vec::new(), Vec::new());
    for &(bits, width) in values {
        variables.push(terms.variable(&format!("x{}", pins.len()), width, Reading::Float));
        pins.push(terms.equal(variables[pins.len()], terms.constant(bits, width)));
    }
    let result = terms.apply(op, &variables);
    let expected = terms.constant(op.evaluate(values), terms.width(result));
    let expected = terms.equal(result, expected);
    let [right, wrong] = [expected, terms.not(expected)].map(|last| [&pins[..], &[last]].concat());
    let store = terms.store.borrow();
    let region = Region {
        edge: &FxHashSet::default(),
        implied: &FxHashMap::default(),
    };
    assert!(
        matches!(
            terms.z3.solve(&store, &right, limit()),
            Reply::Satisfiable(_)
        ) && matches!(
            terms.z3.solve(&store, &wrong, limit()),
            Reply::Unsatisfiable
        ) && matches!(
            blast(&store, &right, &region, limits()),
            Blasted::Satisfiable(_)
        ),
        "{op:?} of {values:x?}"
    );
}

#[test]
fn float_encodings_agree_with_the_processor() {
    let mut rng = Rng::with_seed(0);
    for (op, widths) in float_operators() {
        for _ in seeds(12) {
            let mut operand = |&width: &u32| match op {
                // The rewriter narrows an integer to any width.
                Op::SignedToFloat(_) | Op::UnsignedToFloat(_) => {
                    let width = if rng.bool() {
                        width
                    } else {
                        rng.u32(1..=width)
                    };
                    (runs(&mut rng, width), width)
                }
                _ => (float(&mut rng, width), width),
            };
            assert_agrees(op, &Vec::from_iter(widths.iter().map(&mut operand)));
        }
    }
}

/// The addends lie beside a tie, or cancel the product or the error of rounding it.
#[test]
fn a_fused_sum_is_rounded_once() {
    let single = |bits: [u128; 3]| assert_agrees(Op::FloatMulAdd, &bits.map(|it| (it, 32)));
    for addend in 0x3e78_620f..=0x3e78_6213 {
        single([0x3fff_c000, 0x3ff1_8000, addend]);
    }
    let mut rng = Rng::with_seed(0);
    for width in [32, 64] {
        for _ in seeds(16) {
            let [a, b] = [(); 2].map(|()| (float(&mut rng, width), width));
            let opposite = (Op::FloatMul.evaluate(&[a, b]) ^ 1 << (width - 1), width);
            let error = Op::FloatMulAdd.evaluate(&[a, b, opposite]);
            for addend in [opposite.0, error, error ^ 1, error ^ 1 << (width - 1)] {
                assert_agrees(Op::FloatMulAdd, &[a, b, (addend, width)]);
            }
        }
    }
}
