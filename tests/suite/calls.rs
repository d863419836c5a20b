//! Reports say which callees a proof rests on.

use serde_json::json;

use crate::support::Package;

#[test]
fn a_proof_lists_its_lemmas_callees_first() {
    let package = Package::at("tests/pairs/calls");
    let pairs = package.json(&["towers::small_top"]).pairs();
    let lemmas = pairs[0]["rests_on"].as_array().unwrap();
    let names: Vec<_> = lemmas.iter().map(|it| it["reference"].clone()).collect();
    assert_eq!(names.first(), Some(&json!("small0")));
    assert_eq!(names.last(), Some(&json!("small18")));
    assert_eq!(lemmas[0]["condition"], "x < 1000");
}

#[test]
fn recursion_rests_on_induction_and_a_refutation_on_nothing() {
    let package = Package::at("tests/pairs/calls");
    let pairs = package.json(&["recursion::power"]).pairs();
    let lemma = json!({
        "reference": "power",
        "candidate": "recursion::power",
        "condition": null,
        "by_induction": true,
    });
    assert_eq!(pairs[0]["rests_on"], json!([lemma]));
    assert_eq!(pairs[1]["rests_on"], json!([]));
}

#[test]
fn a_composed_proof_gives_an_input_on_which_both_sides_fail() {
    let folder = Package::empty("composed-note");
    folder.write(
        "a.c",
        "int grow(int n) { return n < 2 ? 1 : grow(n - 1) * n + grow(0); }",
    );
    folder.write(
        "a.rs",
        "fn grow(n: i32) -> i32 { if n < 2 { 1 } else { grow(n - 1) * n + grow(0) } }",
    );
    let run = folder.keq(&["compare", "a.c:grow", "a.rs"]);
    run.exits(0)
        .prints("for n = 20, C is undefined: integer overflow; it is taken to go on");
    let run = folder.keq(&[
        "compare",
        "a.c:grow",
        "a.rs",
        "--c-ub=deny",
        "-v",
        "--profile=dev",
    ]);
    run.exits(0)
        .prints("by induction on the depth")
        .prints("for n = 20, C is undefined: integer overflow; Rust panics");
}
