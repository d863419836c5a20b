//! One program's own obligations, and the traces of pairs.
//!
//! In the files under `tests/obligations/`, `//~ KIND OUTCOME TEXT` gives the worst outcome of that
//! kind on its line, and what its input or its reason must mention. The labels are model-labelled.
//! An obligation without one must be verified, or be a loop that is unknown.

use serde_json::Value;

use crate::support::{Package, SIGN_C, text};

fn fixtures() -> Package {
    Package::at("tests/obligations")
}

/// The kind, the outcome, and the input or the reason.
fn summary(obligation: &Value) -> String {
    let inputs = obligation["inputs"].as_object().into_iter().flatten();
    let inputs: String = inputs
        .map(|(name, value)| format!("{name} = {}, ", text(value)))
        .collect();
    let [kind, outcome, why] = ["kind", "outcome", "why"].map(|key| text(&obligation[key]));
    format!("{kind} {} {inputs}{why}", outcome.to_uppercase())
}

#[track_caller]
fn verify_as_labelled(file: &str, flags: &[&str], status: i32) {
    let run = fixtures().json(&[&["verify", file], flags].concat());
    let report: Value = serde_json::from_str(&run.exits(status).stdout).unwrap();
    let functions = report["functions"].as_array().unwrap();
    let all = functions.iter().map(|one| &one["obligations"]);
    let all: Vec<_> = all.flat_map(|own| own.as_array().unwrap()).collect();
    for (line, number) in fixtures().read(file).lines().zip(1..) {
        let own = all.iter().filter(|one| one["location"]["line"] == number);
        let own: Vec<_> = own.map(|one| summary(one)).collect();
        let label = line.split_once("//~ ").map_or("", |(_, label)| label);
        let mut words = label.splitn(3, ' ');
        let start = words.by_ref().take(2).collect::<Vec<_>>().join(" ");
        let mention = words.next().unwrap_or_default();
        let is_labelled = |one: &String| !label.is_empty() && one.starts_with(&start);
        let is_expected = |one: &String| {
            is_labelled(one) || one.contains(" VERIFIED ") || one.starts_with("loop UNKNOWN")
        };
        let is_met = own.iter().any(|it| is_labelled(it) && it.contains(mention));
        assert!(
            (is_met || label.is_empty()) && own.iter().all(is_expected),
            "{file}:{number}: {line}\nhas {own:#?}"
        );
    }
}

#[test]
fn each_kind_verifies_in_c_and_fails_when_just_missed() {
    verify_as_labelled("scalar.c", &[], 1);
}

#[test]
fn each_kind_verifies_in_rust_and_fails_when_just_missed() {
    verify_as_labelled("checked.rs", &[], 1);
}

#[test]
fn loops_are_decided_for_every_length() {
    verify_as_labelled("loops.c", &["--len", "a=n"], 1);
}

#[test]
fn what_is_not_known_is_never_verified() {
    verify_as_labelled("limits.c", &["--unwind", "8", "--timeout", "30"], 1);
}

#[test]
fn a_precondition_that_no_input_meets_verifies_nothing() {
    let flags = ["verify", "scalar.c:dead", "--requires", "x > 1 && x < 1"];
    let run = fixtures().keq(&flags);
    run.exits(3).prints("no input was found that meets");
    assert!(!run.stdout.contains("VERIFIED"), "{}", run.stdout);
}

#[test]
fn an_argument_may_be_on_the_heap() {
    let package = Package::new("frees-argument", "");
    let c = "#include <stdlib.h>\n#include <string.h>\nstruct t { char *p; };
        size_t take(struct t *t) { size_t n = strlen(t->p); free(t->p); return n; }";
    package.write("take.c", c);
    let run = package.keq(&["verify", "take.c", "--timeout", "3"]);
    run.exits(3).prints("freeing or resizing an argument");
}

const TRACED_C: &str = "
void report(int);
void fill(unsigned *out, unsigned long n) {
    for (unsigned long i = 0; i < n; i++) out[i] = 7, report(0);
    report(1);
}
int echo(int x) { return x; }
unsigned halves(unsigned n) { return n < 2 ? n : halves(n / 2) ^ halves(n / 3); }
";

const TRACED_RS: &str = r#"
unsafe extern "C" { safe fn report(code: i32); }

#[keq::equivalent_to("legacy.c")]
pub fn fill(out: &mut [u32]) {
    for element in out { *element = 7; report(0) }
    report(1);
}

#[keq::equivalent_to("legacy.c", "sign")]
pub fn wrong(x: i32) -> i32 { if x >= 0 { 1 } else { -1 } }

#[keq::equivalent_to("legacy.c")]
pub fn echo(x: u32) -> u32 { x }

#[keq::equivalent_to("legacy.c")]
pub fn halves(n: u32) -> u32 { if n < 2 { n } else { halves(n / 3) ^ halves(n / 2) } }
"#;

#[test]
fn a_pair_traces_the_obligations_that_its_verdict_rests_on() {
    let package = Package::new("traced", TRACED_RS);
    package.write("legacy.c", [SIGN_C, TRACED_C].concat());
    let flags = ["--trace", "--cache-dir", "proofs"];
    let run = package.json(&flags);
    run.finds(&[
        "fill: equivalent",
        "wrong: not-equivalent result",
        "echo: not-equivalent domain",
        "halves: equivalent",
    ]);
    let traces = run.pairs().into_iter().map(|pair| {
        let all = pair["obligations"].as_array().unwrap().iter();
        all.map(summary).collect::<Vec<_>>()
    });
    let [fill, wrong, echo, halves] = &traces.collect::<Vec<_>>()[..] else {
        unreachable!("there are four pairs")
    };
    for kind in ["domain", "invariant", "memory", "calls", "input"] {
        assert!(fill.contains(&format!("{kind} VERIFIED ")), "{fill:#?}");
    }
    // The attempts that came before the proofs are no part of them.
    let mut proven = fill.iter().chain(halves);
    assert!(proven.all(|one| one.ends_with(" VERIFIED ")), "{fill:#?}");
    assert_eq!(wrong.last().unwrap(), "result FAILED x = 0, ");
    assert_eq!(echo, &["domain FAILED x = -1, "]);
    let results = halves.iter().filter(|one| one.starts_with("result"));
    assert!(results.count() >= 2, "{halves:#?}");
    run.prints(r#""decided_by": "normal form""#);

    let again = package.keq(&[&flags[..], &["wrong"]].concat());
    again.prints("fn wrong\n--- domain:");
    again.prints("    prove: (= 0 1)\n    => FAILED\n    counterexample: x = 0\n    by: cache\n");
}
