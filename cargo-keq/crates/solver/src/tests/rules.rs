//! Every rule fires, and Z3 finds the result equal to the term as it was written.

use keq_budget::{Budget, Work};
use keq_terms::rules::Rule;

use super::notation::parse;
use crate::Reply;
use crate::Session;
use crate::z3::Limit;

const BIT: &[u32] = &[1];
const ALL: &[u32] = &[1, 8, 32, 64, 128];
const WORDS: &[u32] = &[8, 32, 64, 128];
/// Widths whose halves are the widths of types.
const DOUBLES: &[u32] = &[16, 32, 64, 128];
/// Z3 cannot compare multipliers or dividers that are much wider.
const SMALL: &[u32] = &[6, 8];

/// The widths and the terms at which `rule` must fire. A new rule does not compile without some.
fn examples(rule: Rule) -> (&'static [u32], &'static [&'static str]) {
    match rule {
        Rule::KnownValue => (
            WORDS,
            &[
                "(< (% x 16) 16)",
                "(+! (zext h) (zext k))",
                "(== (| x 1) 4)",
            ],
        ),
        Rule::SumCollect => (WORDS, &["(- (+ x y 3) x)", "(+ x x y x)"]),
        Rule::SumComplement => (WORDS, &["(- -1 x)", "(+ (! x) 1)"]),
        Rule::SumShift => (
            WORDS,
            &["(+ (* x 4) 3)", "(- (<< x 2) x)", "(+ (<< (sext h) 2) y)"],
        ),
        Rule::SumChoice => (
            WORDS,
            &["(+ (? c 7 2) x)", "(- (+ x (zext c) (zext c) (zext c)) x)"],
        ),
        Rule::SumWiden => (WORDS, &["(+ (zext (+ (>> h 2) 1)) x)"]),
        Rule::SumPieces => (WORDS, &["(+ (zext (++ h c)) x)"]),
        Rule::ArithmeticOnBit => (BIT, &["(+ x y)", "(- x y)", "(* x y)"]),
        Rule::ProductCollect => (&[4, 5], &["(* (* x 3) (* y z))"]),
        Rule::ProductChoice => (SMALL, &["(* x (zext c))", "(* (? c 3 5) x)"]),
        Rule::DivideByPowerOfTwo => (WORDS, &["(/ x 8)", "(% x 8)", "(% x 1)"]),
        Rule::DivideSmall => (SMALL, &["(/ (zext h) (| y 16))", "(% (zext h) 17)"]),
        Rule::DivideExactly => (
            &[12, 16],
            &["(/ (+ (* (zext h) 12) 6) 6)", "(% (* (zext h) 12) 3)"],
        ),
        Rule::DivideNarrow => (&[8, 16], &["(/ (zext h) 7)", "(% (zext h) (zext (| k 1)))"]),
        Rule::DivideNonNegative => (SMALL, &["(/s (zext h) (zext k))", "(%s (>> x 1) (>> y 1))"]),
        Rule::DivideByOne => (ALL, &["(/s x 1)", "(%s x 1)"]),
        Rule::ShiftByConstant => (
            ALL,
            &[
                "(<< x 3)",
                "(>> x H)",
                "(>>s x 3)",
                "(>>s x W)",
                "(<< x W)",
                "(rotl x 131)",
            ],
        ),
        Rule::ShiftNonNegative => (WORDS, &["(>>s (zext h) y)"]),
        Rule::Reverse => (WORDS, &["(swap x)", "(reverse x)"]),
        Rule::Extend => (WORDS, &["(zext h)", "(sext h)", "(sext (! h))"]),
        Rule::ExtractExtract => (WORDS, &["(high (high x))"]),
        Rule::ExtractConcat => (WORDS, &["(high (rotl x 3))", "(low (sext c))"]),
        Rule::ExtractNot => (WORDS, &["(high (! x))"]),
        Rule::ExtractSelect => (WORDS, &["(high (? c (++ h k) 77))"]),
        Rule::ExtractScaled => (WORDS, &["(>> (+ (* x 4) 9) 2)", "(>> (* (- x y) 4) 3)"]),
        Rule::Truncate => (
            DOUBLES,
            &["(low (- (zext h) (sext k)))", "(low (^ (sext h) (zext k)))"],
        ),
        Rule::JoinSlices => (
            DOUBLES,
            &[
                "(++ (high x) (low x))",
                "(zext (low (count x)))",
                "(++ (high (- (zext h) 1)) (low (- (zext h) 1)))",
            ],
        ),
        Rule::JoinAlike => (WORDS, &["(>> (zext h) 1)", "(>>s (sext h) 1)"]),
        Rule::JoinSelects => (WORDS, &["(++ (? c h k) (? c k h))"]),
        Rule::JoinComplements => (WORDS, &["(rotl (! x) 3)", "(++ h (! k))"]),
        Rule::NotNot => (ALL, &["(! (! x))"]),
        Rule::NotConcat => (WORDS, &["(! (zext h))"]),
        Rule::BitwiseCollect => (
            WORDS,
            &[
                "(^ (| (& x y) (& (! x) z)) (^ z (& x (^ y z))))",
                "(^ (| x y) (& x y))",
                "(& (^ x 90) 85)",
            ],
        ),
        Rule::BitwiseMask => (WORDS, &["(& x 60)", "(| x 6)"]),
        Rule::BitwiseDisjoint => (
            WORDS,
            &["(| (<< x 3) (>> y (- W 3)))", "(^ (<< x H) (zext h))"],
        ),
        Rule::BitwiseNarrow => (
            DOUBLES,
            &["(^ (zext h) (zext k))", "(& (! (zext c)) (zext d))"],
        ),
        Rule::BitwiseChoice => (
            WORDS,
            &["(& x (sext c))", "(^ x (? c y 0))", "(| x (? c 0 y))"],
        ),
        Rule::DeMorgan => (ALL, &["(| (^ x y) (^ z u))"]),
        Rule::AndTrue => (BIT, &["(& c true)"]),
        Rule::AndRepeated => (BIT, &["(& c d p c)"]),
        Rule::AndContradiction => (BIT, &["(& c d p (! c))"]),
        Rule::AndAbsorb => (BIT, &["(& c (! (& c d)))", "(& c p (! (& (! c) d)))"]),
        Rule::OrFactor => (BIT, &["(| (& p c) (& p (! c)))", "(| (& p c d) (& x p))"]),
        Rule::SelectDecided => (ALL, &["(? true x y)", "(? false x y)", "(? c x x)"]),
        Rule::SelectNot => (ALL, &["(? (! c) x y)"]),
        Rule::SelectNested => (
            WORDS,
            &[
                "(? c (? c x y) z)",
                "(? c z (? c x y))",
                "(? c (? d x y) y)",
                "(? c x (? d x y))",
            ],
        ),
        Rule::SelectBit => (
            BIT,
            &[
                "(? c true d)",
                "(? c false d)",
                "(? c d true)",
                "(? c d c)",
                "(? c (! d) d)",
            ],
        ),
        Rule::SelectExtension => (
            WORDS,
            &["(? c 1 0)", "(? c 0 1)", "(? c -1 0)", "(? c 0 -1)"],
        ),
        Rule::LiftChoices => (
            WORDS,
            &[
                "(== (? c 3 (? d 4 5)) 4)",
                "(count (sext c))",
                "(table (? c 3 99))",
            ],
        ),
        Rule::LookupRun => (
            &[16, 32],
            &["(& (table x) 512)", "(& (table (zext h)) 256)"],
        ),
        Rule::LookupIndex => (
            WORDS,
            &[
                "(table (zext h))",
                "(table (+ (* (>> h 2) 3) 2))",
                "(table (| (<< x 2) 1))",
            ],
        ),
        Rule::CompareSame => (ALL, &["(== x x)", "(< x x)", "(<s x x)"]),
        Rule::CompareBits => (BIT, &["(== x y)", "(< x y)", "(<s x y)"]),
        Rule::EqualCancel => (
            WORDS,
            &[
                "(== (+ x z) (+ y z))",
                "(== (+ (* x 3) 1) 8)",
                "(== (+ x 1) (+ y 3))",
            ],
        ),
        Rule::EqualMixed => (
            &[8, 16, 32],
            &[
                "(== (+ (^ x y) (<< (& x y) 1)) (+ x y))",
                "(== (+ (& x y) (& (! x) z)) (^ z (& x (^ y z))))",
                "(== (- (| (! x) y) (& x y)) (- -1 x))",
            ],
        ),
        Rule::EqualGuarded => (
            &[8, 16],
            &[
                "(== (? c (+ x y) (+ x z)) (+ x (? c y z)))",
                "(== (? d (+ (? c (+ x 5) x) y) (? c (+ x 5) x)) (+ (? d y 0) (* (zext c) 5) x))",
            ],
        ),
        Rule::EqualUnderXor => (WORDS, &["(== (^ x 5) (^ y 5))", "(== (^ x y) (^ z x))"]),
        Rule::EqualBitwise => (
            WORDS,
            &[
                "(== (^ x y) 0)",
                "(== (^ x 6) 3)",
                "(== (! x) 3)",
                "(== (| x y) 0)",
                "(== (& x y) -1)",
            ],
        ),
        Rule::EqualPieces => (WORDS, &["(== (++ h k) 77)"]),
        Rule::EqualSelect => (WORDS, &["(== (? c 3 x) 5)"]),
        Rule::CompareNarrow => (
            WORDS,
            &[
                "(== (zext h) (zext k))",
                "(< (zext h) 5)",
                "(<s (sext h) (zext k))",
                "(== (sext h) -2)",
            ],
        ),
        Rule::LessConstantFirst => (WORDS, &["(< 5 x)", "(<s -5 x)"]),
        Rule::LessAtEdge => (WORDS, &["(< x 1)", "(< x MAX)"]),
        Rule::LessSign => (WORDS, &["(<s x 0)", "(< x SIGN)"]),
        Rule::LessNonNegative => (WORDS, &["(<s (>> x 1) (zext h))"]),
        Rule::LessByOffset => (
            WORDS,
            &["(< (zext h) (+ (zext h) 2))", "(< (+ (zext h) 2) (zext h))"],
        ),
        Rule::OverflowByConstant => (
            &[8, 16],
            &[
                "(+! x 5)",
                "(*! x 5)",
                "(+s! x -5)",
                "(-s! x SIGN)",
                "(-s! x 5)",
                "(*s! x 5)",
            ],
        ),
        Rule::FloatOfInteger => (
            &[32, 64],
            &["(signed_float (zext h))", "(signed_float (sext h))"],
        ),
        Rule::FloatDivideByPowerOfTwo => (&[32], &["(/f x 0x41000000)"]),
        // Z3 cannot follow these with two variables; `float_rules_keep_values` does.
        Rule::FloatNarrow => (
            &[64],
            &[
                "(single (*f (double h) 0x4008000000000000))",
                "(<f (double h) (double k))",
            ],
        ),
        Rule::OverflowByDivision => (&[4, 6], &["(< (/ MAX y) x)", "(== (/ (* x y) y) x)"]),
    }
}

#[test]
fn every_rule_fires_and_is_valid() {
    let mut faults = Vec::new();
    for &rule in Rule::ALL {
        let (widths, texts) = examples(rule);
        assert!(
            !widths.is_empty() && !texts.is_empty(),
            "{rule:?} has no example"
        );
        for (&width, text) in widths
            .iter()
            .flat_map(|width| texts.iter().map(move |text| (width, text)))
        {
            let terms = Session::default();
            let rewritten = parse(&terms, text, width);
            terms.store.borrow_mut().rewriter.enabled = false;
            let differ = terms.not(terms.equal(rewritten, parse(&terms, text, width)));
            let store = terms.store.borrow();
            let limit = Limit {
                resources: u32::MAX,
                budget: Budget::new(Work::seconds(60)),
            };
            if !store.rewriter.has_fired(rule) {
                faults.push(format!("{rule:?} does not fire on {text} at {width} bits"));
            } else if !matches!(
                terms.z3.solve(&store, &[differ], limit),
                Reply::Unsatisfiable
            ) {
                faults.push(format!("{rule:?} is not proved on {text} at {width} bits"));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
