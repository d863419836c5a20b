//! Holds `Op::evaluate` against Rust's own integers and floats, and against plain arithmetic.

use keq_ir::{Op, Rounding, mask, signed};

fn samples(width: u32) -> Vec<u128> {
    let mut random = fastrand::Rng::with_seed(width.into());
    let (top, bits) = (1u128 << (width - 1), u128::from(width));
    let edges = [
        0,
        1,
        2,
        bits - 1,
        bits,
        bits + 1,
        top - 1,
        top,
        top + 1,
        !1,
        !0,
    ];
    let others = (0..12).map(|_| random.u128(..) >> random.u32(..128));
    let all = edges.into_iter().chain(others);
    all.map(|value| value & mask(width)).collect()
}

fn pairs(width: u32) -> Vec<(u128, u128)> {
    let all = samples(width);
    all.iter()
        .flat_map(|&a| all.iter().map(move |&b| (a, b)))
        .collect()
}

macro_rules! agree_with_native {
    ($($unsigned:ty, $signed:ty);*) => {$(
        let width = <$unsigned>::BITS;
        for (a, b) in pairs(width) {
            let (x, y) = (a as $unsigned, b as $unsigned);
            let (s, t) = (x.cast_signed(), y.cast_signed());
            let amount = u32::try_from(b).unwrap_or(u32::MAX);
            let by_zero = if s < 0 { 1 } else { -1 };
            let binary: [(Op, $unsigned); 18] = [
                (Op::Add, x.wrapping_add(y)),
                (Op::Sub, x.wrapping_sub(y)),
                (Op::Mul, x.wrapping_mul(y)),
                (Op::UnsignedDiv, x.checked_div(y).unwrap_or(!0)),
                (Op::UnsignedRem, x.checked_rem(y).unwrap_or(x)),
                (Op::SignedDiv, if t == 0 { by_zero } else { s.wrapping_div(t) }.cast_unsigned()),
                (Op::SignedRem, if t == 0 { s } else { s.wrapping_rem(t) }.cast_unsigned()),
                (Op::ShiftLeft, x.unbounded_shl(amount)),
                (Op::UnsignedShiftRight, x.unbounded_shr(amount)),
                (Op::SignedShiftRight, s.unbounded_shr(amount).cast_unsigned()),
                (Op::RotateLeft, x.rotate_left(b as u32)),
                (Op::UnsignedLess, (x < y).into()),
                (Op::SignedLess, (s < t).into()),
                (Op::UnsignedAddOverflows, x.overflowing_add(y).1.into()),
                (Op::SignedAddOverflows, s.overflowing_add(t).1.into()),
                (Op::SignedSubOverflows, s.overflowing_sub(t).1.into()),
                (Op::UnsignedMulOverflows, x.overflowing_mul(y).1.into()),
                (Op::SignedMulOverflows, s.overflowing_mul(t).1.into()),
            ];
            for (op, expected) in binary {
                let found = op.evaluate(&[(a, width), (b, width)]);
                assert_eq!(found, expected.into(), "{op:?} of {a} and {b} at {width} bits");
            }
            let unary: [(Op, u128); 10] = [
                (Op::Not, (!x).into()),
                (Op::CountOnes, x.count_ones().into()),
                (Op::LeadingZeros, x.leading_zeros().into()),
                (Op::TrailingZeros, x.trailing_zeros().into()),
                (Op::SwapBytes, x.swap_bytes().into()),
                (Op::ReverseBits, x.reverse_bits().into()),
                (Op::SignExtend(128), i128::from(s).cast_unsigned()),
                (Op::SignedToFloat(32), (s as f32).to_bits().into()),
                (Op::UnsignedToFloat(32), (x as f32).to_bits().into()),
                (Op::SignedToFloat(64), (s as f64).to_bits().into()),
            ];
            for (op, expected) in unary {
                assert_eq!(op.evaluate(&[(a, width)]), expected, "{op:?} of {a} at {width} bits");
            }
        }
        for float in [f64::NAN, f64::INFINITY, -1e300, -128.9, -0.9, 127.9, 255.5, 2147483648.0, 1e30] {
            let operand = [(float.to_bits().into(), 64)];
            let expected = (float as $signed).cast_unsigned();
            assert_eq!(Op::FloatToSigned(width).evaluate(&operand), expected.into());
            assert_eq!(Op::FloatToUnsigned(width).evaluate(&operand), (float as $unsigned).into());
        }
    )*};
}

#[test]
fn native_widths_agree_with_rust() {
    agree_with_native!(u8, i8; u16, i16; u32, i32; u64, i64; u128, i128);
}

#[test]
fn narrow_widths_agree_with_exact_arithmetic() {
    for width in 1..=63 {
        let wrap = |exact: i128| exact.cast_unsigned() & mask(width);
        let overflows = |exact: i128| u128::from(signed(wrap(exact), width) != exact);
        for (a, b) in pairs(width) {
            let at = |op: Op| op.evaluate(&[(a, width), (b, width)]);
            let (s, t) = (signed(a, width), signed(b, width));
            assert_eq!(at(Op::Mul), wrap(s * t));
            assert_eq!(at(Op::SignedAddOverflows), overflows(s + t));
            assert_eq!(at(Op::SignedSubOverflows), overflows(s - t));
            assert_eq!(at(Op::SignedMulOverflows), overflows(s * t));
            assert_eq!(at(Op::UnsignedAddOverflows), (a + b) >> width);
            assert_eq!(at(Op::UnsignedMulOverflows) == 1, (a * b) >> width != 0);
            if t != 0 {
                assert_eq!(at(Op::SignedDiv), wrap(s / t));
                assert_eq!(at(Op::SignedRem), wrap(s % t));
            }
        }
    }
}

#[test]
fn bits_move_to_the_right_place_at_every_width() {
    for width in 1..=128 {
        let bits = u128::from(width);
        let build = |bit: &dyn Fn(u128) -> u128| (0..bits).map(|i| (bit(i) & 1) << i).sum::<u128>();
        for (a, b) in pairs(width).into_iter().step_by(7) {
            let at = |op: Op| op.evaluate(&[(a, width), (b, width)]);
            let rotated = build(&|i| a >> ((i + bits - b % bits) % bits));
            assert_eq!(at(Op::RotateLeft), rotated);
            let shifted = build(&|i| a >> i.saturating_add(b).min(bits - 1));
            assert_eq!(at(Op::SignedShiftRight), shifted);
            let reversed = Op::ReverseBits.evaluate(&[(a, width)]);
            assert_eq!(reversed, build(&|i| a >> (bits - 1 - i)));
            assert_eq!(
                Op::LeadingZeros.evaluate(&[(a, width)]),
                Op::TrailingZeros.evaluate(&[(reversed, width)])
            );
        }
    }
}

#[test]
fn single_floats_round_once_and_nans_are_canonical() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let [x, y, z] = [(); 3].map(|()| f32::from_bits(random.u32(..)));
        for (op, count, expected) in [
            (Op::FloatAdd, 2, x + y),
            (Op::FloatSub, 2, x - y),
            (Op::FloatMul, 2, x * y),
            (Op::FloatDiv, 2, x / y),
            (Op::FloatMulAdd, 3, x.mul_add(y, z)),
            (Op::FloatSqrt, 1, x.sqrt()),
            (Op::FloatRound(Rounding::Down), 1, x.floor()),
            (Op::FloatRound(Rounding::NearestAway), 1, x.round()),
        ] {
            let operands = [x, y, z].map(|float| (float.to_bits().into(), 32));
            let bits = if expected.is_nan() {
                0x7fc0_0000
            } else {
                expected.to_bits()
            };
            assert_eq!(op.evaluate(&operands[..count]), bits.into(), "{op:?}");
        }
    }
}

#[test]
fn ill_typed_operands_have_no_width() {
    assert_eq!(Op::Concat.result_width(&[64, 64]), Some(128));
    assert_eq!(Op::Equal.result_width(&[7, 7]), Some(1));
    assert_eq!(Op::ZeroExtend(8).result_width(&[8]), Some(8));
    for (op, widths) in [
        (Op::Concat, &[64, 65][..]),
        (Op::Add, &[8, 16]),
        (Op::Add, &[8]),
        (Op::Not, &[0]),
        (Op::SwapBytes, &[12]),
        (Op::ZeroExtend(7), &[8]),
        (Op::SignExtend(129), &[8]),
        (Op::Extract { low: 4, width: 5 }, &[8]),
        (Op::Extract { low: 4, width: 0 }, &[8]),
        (Op::Select, &[8, 8, 8]),
        (Op::FloatAdd, &[16, 16]),
        (Op::FloatToSigned(0), &[32]),
    ] {
        assert_eq!(op.result_width(widths), None, "{op:?} of {widths:?}");
    }
}
