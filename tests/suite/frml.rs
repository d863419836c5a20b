//! Frml, verified by itself and compared with each language.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::support::{Package, SIGN_C, text, verdict};

const SPECIFICATIONS: &str = "\
fn sign(x: Int) -> Int {
  if x > 0 { return 1; }
  if x < 0 { return -1; }
  return 0;
}
fn quotient(a: Int, b: Int) -> Int { return a / b; }
fn middle(a: Int, b: Int) -> Int { return (a + b) / 2; }
fn cube(a: Int, b: Int, c: Int) -> Int { return c * (b * a); }
";

fn specifications(folder: &str) -> Package {
    let package = Package::empty(folder);
    package.write("spec.frml", SPECIFICATIONS);
    package
}

/// The one pair of `compare` with these arguments, which must have this verdict.
#[track_caller]
fn compare(package: &Package, arguments: &str, expected: &str) -> Value {
    let arguments = Vec::from_iter(["compare"].into_iter().chain(arguments.split(' ')));
    let run = package.json(&arguments);
    let pair = run.pairs().remove(0);
    assert_eq!(verdict(&pair), expected, "{pair:#}");
    run.exits(i32::from(expected != "equivalent"));
    pair
}

fn input<'p>(pair: &'p Value, name: &str) -> &'p str {
    text(&pair["counterexample"]["inputs"][name])
}

#[test]
fn the_trace_in_the_manual_comes_out_exactly() {
    let page = Package::at("").read("docs/frml.md");
    let block = |start: &str| {
        page.split_once(start)
            .unwrap()
            .1
            .split_once("```")
            .unwrap()
            .0
    };
    let package = Package::empty("frml-trace");
    package.write("main.frml", block("```frml\n"));
    let run = package.keq(&["verify", "main.frml", "--trace"]);
    assert_eq!(
        run.exits(0).stdout,
        block("$ cargo keq verify main.frml --trace\n")
    );
}

#[test]
fn each_obligation_is_judged_on_its_own_path() {
    let program = "\
fn guarded(a: Int, b: Int) -> Int {
  assert b == 0 || a % b >= 0;
  if b == 0 { return 0; }
  return a / b;
}
fn unguarded(a: Int, b: Int) -> Int { return a / (b - 7); }
fn not_assumed(x: Int) { assert x != 5; assert x != 5; }
fn scoped(p: Bool) {
  let x: Int = 1;
  let y: Int = 1;
  if p { let x: Int = 2; y = x; }
  assert x == 1;
  assert y == 1;
}
fn unbounded(x: Int) {
  assert x + 1 > x && x * x >= 0;
  assert x < 1606938044258990275541962092341162602522202993782792835301376;
}
";
    let package = Package::empty("frml-verify");
    package.write("a.frml", program);
    let run = package.json(&["verify", "a.frml"]);
    let report: Value = serde_json::from_str(&run.exits(1).stdout).unwrap();
    let mut found = Vec::new();
    for function in report["functions"].as_array().unwrap() {
        for one in function["obligations"].as_array().unwrap() {
            let inputs = one["inputs"].as_object().into_iter().flatten();
            let inputs = BTreeMap::from_iter(inputs.map(|(name, value)| (name, text(value))));
            let [name, kind, outcome] =
                [&function["name"], &one["kind"], &one["outcome"]].map(text);
            found.push(format!("{name} {kind} {outcome} {inputs:?}").replace('"', ""));
        }
    }
    let expected = [
        "guarded assert verified {}",
        "guarded division verified {}",
        "guarded division verified {}",
        "unguarded division failed {a: 0, b: 7}",
        "not_assumed assert failed {x: 5}",
        "not_assumed assert failed {x: 5}",
        "scoped assert verified {}",
        "scoped assert failed {p: true}",
        "unbounded assert verified {}",
        "unbounded assert failed {x: 1606938044258990275541962092341162602522202993782792835301376}",
    ];
    assert_eq!(found, expected);
}

#[test]
fn errors_show_their_line_and_column() {
    let package = Package::empty("frml-errors");
    let mistakes = [
        ("let x: Int = ;", "2:16", "expected an expression"),
        ("let x: Int = p;", "2:16", "expected `Int`, found `Bool`"),
        (
            "if p { let y: Int = 1; } return y;",
            "2:35",
            "unknown variable `y`",
        ),
        ("if p { return 1; }", "1:4", "a path without `return`"),
    ];
    for (body, place, words) in mistakes {
        let program = format!("fn f(p: Bool) -> Int {{\n  {body}\n}}\n");
        package.write("bad.frml", program);
        let run = package.keq(&["verify", "bad.frml"]);
        run.exits(2)
            .complains(&format!("bad.frml:{place}"))
            .complains(words);
    }
}

#[test]
fn frml_is_compared_with_frml_on_all_integers() {
    let package = specifications("frml-frml");
    package.write(
        "new.frml",
        "fn middle(a: Int, b: Int) -> Int { return a + (b - a) / 2; }
         fn sign(x: Int) -> Int {
           if x == 0 || x == -1000000000000000000000000000000000000000000 { return 0; }
           if x > 0 { return 1; } else { return -1; }
         }",
    );
    compare(&package, "spec.frml:middle new.frml:middle", "equivalent");
    let pair = compare(
        &package,
        "spec.frml:sign new.frml:sign",
        "not-equivalent result",
    );
    assert_eq!(input(&pair, "x"), format!("-1{}", "0".repeat(42)));
}

#[test]
fn sign_meets_the_c_one_on_their_common_domain_only() {
    let package = specifications("frml-sign");
    package.write("sign.c", SIGN_C);
    for sides in ["spec.frml:sign sign.c:sign", "sign.c:sign spec.frml:sign"] {
        compare(&package, &format!("{sides} --domain common"), "equivalent");
        let pair = compare(&package, sides, "not-equivalent domain");
        assert!(
            ["2147483648", "-2147483649"].contains(&input(&pair, "x")),
            "{pair:#}"
        );
    }
    compare(
        &package,
        "sign.c:sign spec.frml:sign --requires -9<x&&x<9",
        "equivalent",
    );
}

#[test]
fn c_must_round_and_widen_as_the_integers_do() {
    let package = specifications("frml-c");
    package.write(
        "a.c",
        "int truncated(int a, int b) { return a / b; }
         int corrected(int a, int b) { return a % b >= 0 ? a / b : a / b - (b > 0 ? 1 : -1); }
         long cube(long a, long b, long c) { return a * b * c; }
         unsigned middle(unsigned a, unsigned b) { return (a + b) / 2; }",
    );
    let check = |sides: &str, expected| {
        compare(
            &package,
            &format!("{sides} --domain common --c-ub exclude"),
            expected,
        )
    };
    check("a.c:corrected spec.frml:quotient", "equivalent");
    check("a.c:cube spec.frml:cube", "equivalent");
    let pair = check("a.c:truncated spec.frml:quotient", "not-equivalent result");
    assert!(input(&pair, "a").starts_with('-'), "{pair:#}");
    let pair = check("spec.frml:middle a.c:middle", "not-equivalent result");
    assert_eq!(pair["counterexample"]["reference"], "2147483648");
    assert_eq!(pair["counterexample"]["interpreted"], "Frml");
}

#[test]
fn frml_is_compared_with_rust_either_way_round() {
    let package = specifications("frml-rust");
    package.write(
        "a.rs",
        "fn middle(a: i64, b: i64) -> i64 { (a >> 1) + (b >> 1) + (a & b & 1) }
         fn halves(a: i64, b: i64) -> i64 { (a >> 1) + (b >> 1) }",
    );
    let check =
        |sides: &str, expected| compare(&package, &format!("{sides} --domain common"), expected);
    check("spec.frml:middle a.rs:middle", "equivalent");
    check("a.rs:middle spec.frml:middle", "equivalent");
    for sides in [
        "spec.frml:middle a.rs:halves",
        "a.rs:halves spec.frml:middle",
    ] {
        let pair = check(sides, "not-equivalent result");
        assert_eq!([input(&pair, "a"), input(&pair, "b")], ["1", "1"]);
    }
}

#[test]
fn the_guide_quotes_the_real_front_end() {
    let repository = Package::at("");
    let read = |file| repository.read(&format!("cargo-keq/crates/front-frml/src/{file}"));
    let source = read("entries.rs") + &read("lower/expression.rs");
    let page = repository.read("docs/adding-a-language.md");
    for block in page.split("```rust\n").skip(1) {
        for line in block.lines().take_while(|&line| line != "```") {
            assert!(source.contains(line), "the front end lacks `{line}`");
        }
    }
}
