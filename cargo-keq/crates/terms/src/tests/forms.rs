//! What callers rely on: spellings that meet, facts, and display.

use keq_ir::Op;

use super::notation::parse;
use crate::{Reading, Terms};

#[test]
fn spellings_meet() {
    let pairs = [
        ("(- (+ x (* y 4)) x)", "(<< y 2)"),
        ("(== (+ x (<< y 2) 8) (+ 8 (* 4 y) x))", "true"),
        ("(/ (* (zext h) 12) 12)", "(zext h)"),
        ("(>> (- (+ x (* (zext h) 4) 4) x) 2)", "(+ (zext h) 1)"),
        ("(| (<< x 7) (>> x 25))", "(rotl x 7)"),
        ("(^ (& x y) (& (! x) z))", "(^ z (& x (^ y z)))"),
        ("(^ (& x y) (& x z) (& y z))", "(| (& x y) (& z (| x y)))"),
        ("(rotl (! x) 5)", "(! (rotl x 5))"),
        ("(swap (swap (+ x y)))", "(+ x y)"),
        (
            "(++ (high (* (zext h) (zext k))) (low (* (zext h) (zext k))))",
            "(* (zext h) (zext k))",
        ),
        ("(low (^ (+ (zext h) (zext k)) 90))", "(^ (+ h k) 90)"),
        ("(? c (^ x 7) x)", "(^ x (& 7 (- 0 (zext c))))"),
        ("(? c (^ x 7) x)", "(^ x (* (zext c) 7))"),
        ("(== (zext (< x y)) 0)", "(! (< x y))"),
        ("(| (& p c) (& p (! c)))", "p"),
        ("(< (zext h) 65536)", "true"),
    ];
    for (a, b) in pairs {
        let terms = Terms::new();
        assert_eq!(parse(&terms, a, 32), parse(&terms, b, 32), "{a} and {b}");
    }
}

#[test]
fn near_misses_stay_apart() {
    let pairs = [
        ("(>> (* x 4) 2)", "x"),
        ("(/ (* x 12) 12)", "x"),
        ("(zext (+ h 1))", "(+ (zext h) 1)"),
        ("(| (<< x 7) (>> x 24))", "(rotl x 7)"),
        ("(< x (+ x 1))", "true"),
        ("(/s s 2)", "(>>s s 1)"),
    ];
    for (a, b) in pairs {
        let terms = Terms::new();
        assert_ne!(parse(&terms, a, 32), parse(&terms, b, 32), "{a} and {b}");
    }
}

#[test]
fn ranges_and_residues_see_through_sums_and_selects() {
    let terms = Terms::new();
    let offset = parse(&terms, "(+ (* (% x 10) 24) (? c 4 12))", 64);
    assert_eq!(terms.range(offset), (4, 228));
    assert_eq!(terms.residue(offset), (3, 4));
}

#[test]
fn display_reads_like_source() {
    let cases = [
        ("(<s 0 s)", "s > 0"),
        ("(& (! (<s 0 s)) (! (<s s 0)))", "s == 0"),
        ("(& (! (<s 0 s)) (<s s 0))", "s < 0"),
        (
            "(& (! (< x 16)) (< x 64) (! (== x 20)) c)",
            "x >= 16 && x < 64 && x != 20 && c",
        ),
        ("(| (< x y) (! c))", "!c || x < y"),
        ("(- (+ x 1) (* y 3))", "x + 1 - 3 * y"),
        ("(? (== s -1) x (buf 3))", "s == -1 ? x : buf[3]"),
        ("(& (>> x 4) 255)", "(x >> 4) & 0xff"),
        ("(count (^ x y))", "count_ones(x ^ y)"),
    ];
    for (text, shown) in cases {
        let terms = Terms::new();
        assert_eq!(terms.display(parse(&terms, text, 32), 80), shown);
    }
    let terms = Terms::new();
    assert_eq!(
        terms.display_as(parse(&terms, "-1", 32), Reading::Signed, 80),
        "-1"
    );
    assert_eq!(terms.display(parse(&terms, "(+ x y z u)", 32), 6), "x + y…");
}

#[test]
fn deep_terms_need_no_deep_stack() {
    let terms = Terms::new();
    let [x, y] = ["x", "y"].map(|name| terms.variable(name, 32, Reading::Unsigned));
    let mut deep = terms.zero_extend(terms.extract(x, 0, 8), 32);
    let (mut path, mut expected) = (terms.truth(true), 3u32);
    for step in 0..30_000 {
        let mixed = terms.apply(Op::CountOnes, &[terms.xor(deep, y)]);
        deep = terms.add(mixed, terms.constant(step.into(), 32));
        path = terms.and(path, terms.less(y, terms.xor(deep, x)));
        expected = (expected ^ 5).count_ones() + step;
    }
    assert_eq!(terms.leaves(&[path]), [x, y]);
    assert_eq!(terms.display(path, 40).chars().count(), 40);
    let values = [(x, terms.constant(3, 32)), (y, terms.constant(5, 32))];
    assert_eq!(
        terms.as_constant(terms.substitute(&[deep], &values)[0]),
        Some(expected.into())
    );
    assert_eq!(
        super::programs::model(&terms, &[x, y], &[3, 5]).value(&terms, deep),
        expected.into()
    );
}
