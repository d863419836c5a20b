//! Short runs of the campaigns that judge the command's verdicts.

use keq_campaigns::mutants::{self, Mutants};
use keq_campaigns::sequences::{self, Sequences};
use keq_campaigns::{Plan, Tally, Tool, generated, pointers, shapes};

use crate::support::{Package, SIGN_RS, text};

fn plan(count: u64) -> Plan {
    Plan {
        seed: 1,
        count,
        directory: concat!(env!("CARGO_TARGET_TMPDIR"), "/verdict-campaigns").into(),
    }
}

fn tool() -> Tool {
    Tool {
        executable: Some(env!("CARGO_BIN_EXE_cargo-keq").into()),
        timeout: 5,
        flags: Vec::new(),
    }
}

#[track_caller]
fn assert_mostly_agrees(tally: &Tally, count: u64) {
    assert!(
        tally.is_clean() && tally.agreed() * 10 >= count * 9,
        "{tally}"
    );
}

#[test]
fn verdicts_on_small_pairs_are_those_of_exhaustive_runs() {
    assert_mostly_agrees(&generated::small(&plan(30), &tool()).unwrap(), 30);
}

#[test]
fn no_loop_with_a_dormant_mutant_is_proven() {
    let hasty = Tool {
        timeout: 1,
        ..tool()
    };
    let tally = generated::loops(&plan(6), &hasty).unwrap();
    assert!(tally.is_clean() && tally.agreed() >= 2, "{tally}");
}

#[test]
fn no_item_is_taken_for_its_namesake() {
    // Each shape once, by the route that must tell them apart from their names.
    let flags = vec!["--profile=dev".to_owned()];
    let tally = shapes::run(&plan(16), &Tool { flags, ..tool() }).unwrap();
    assert_mostly_agrees(&tally, tally.judged().max(32));
}

#[test]
fn no_proof_fails_a_caller_with_null_overlapping_or_larger_buffers() {
    assert_mostly_agrees(&pointers::run(&plan(15), &tool()).unwrap(), 15);
}

#[test]
fn no_mutant_that_native_runs_tell_apart_is_proven() {
    let options = Mutants {
        packages: vec!["tests/pairs/basics".to_owned()],
        inputs: 10,
        tool: tool(),
    };
    // The rounds from here on edit the surroundings, and then each side.
    let plan = Plan {
        seed: 3,
        ..plan(10)
    };
    let tally = mutants::run(&plan, &options).unwrap();
    assert_mostly_agrees(&tally, 10);
    assert!(tally.to_string().contains("from the cache"), "{tally}");
}

#[test]
fn no_mutant_that_a_sequence_of_calls_tells_apart_is_proven() {
    let flags = vec!["--profile=dev".to_owned()];
    let options = Sequences {
        packages: vec!["tests/pairs/represents".to_owned()],
        edits: 60,
        tool: Tool { flags, ..tool() },
    };
    let tally = sequences::run(&plan(1), &options).unwrap();
    assert_mostly_agrees(&tally, tally.judged().max(5));
    let summary = tally.to_string();
    assert!(summary.contains("refuted: told apart natively"), "{tally}");
}

#[test]
fn a_cross_check_says_how_many_inputs_it_ran() {
    let run = Package::new("cross-checked", SIGN_RS).json(&["--cross-check", "4"]);
    let pairs = run.finds(&["sign: equivalent"]).pairs();
    let note = text(&pairs[0]["notes"][0]);
    assert_eq!(note, "the sides agreed when run on 4 inputs");
}

#[test]
fn a_cross_check_runs_inputs_that_reach_libm() {
    let rust = r#"#[keq::equivalent_to("legacy.c")] pub fn wave(x: f64) -> f64 { x.sin() }"#;
    let package = Package::new("cross-checked-libm", rust);
    let c = "#include <math.h>\ndouble wave(double x) { return sin(x); }";
    package.write("legacy.c", c);
    let run = package.json(&["--cross-check", "4"]);
    let pairs = run.finds(&["wave: equivalent"]).pairs();
    let note = text(&pairs[0]["notes"][0]);
    assert_eq!(note, "the sides agreed when run on 4 inputs");
}

#[test]
fn a_cross_check_leaves_out_a_result_that_is_not_set() {
    let rust = r#"#[keq::equivalent_to("legacy.c", c_ub = "exclude")]
        pub fn unset(x: i32) -> i32 { x }"#;
    let package = Package::new("cross-checked-unset", rust);
    let c = "#include <stdlib.h>\nint unset(int x) { return x & 1 ? *(int *)malloc(4) : x; }";
    package.write("legacy.c", c);
    let run = package.json(&["--cross-check", "20"]);
    run.finds(&["unset: equivalent"]).prints("it passed over");
}
