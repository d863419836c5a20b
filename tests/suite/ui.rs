//! What each format prints for the package in tests/ui.

use expect_test::expect_file;
use serde_json::{Value, json};

use crate::support::{Package, Run, repository};
use crate::verdicts;

const PATH: &str = "tests/ui";

fn snapshot(name: &str, text: &str) {
    let root = repository().to_str().unwrap();
    let file = repository().join(PATH).join("snapshots").join(name);
    expect_file![file].assert_eq(&text.replace(root, "$REPOSITORY"));
}

fn run(arguments: &[&str]) -> Run {
    Package::at(PATH).keq(arguments)
}

#[test]
fn verdicts_are_fixed_apart_from_the_snapshots() {
    verdicts::compare(PATH, &[]);
}

#[test]
fn human() {
    snapshot("human.txt", &run(&[]).exits(2).timeless());
}

#[test]
fn quiet() {
    let run = run(&["-q", "proven"]);
    let tally = "3 pairs: 3 equivalent (partial run: filter `proven` left out 11)\n";
    assert_eq!(run.exits(0).stdout, tally);
    assert_eq!(run.stderr, "");
}

#[test]
fn graph() {
    snapshot(
        "graph.txt",
        &run(&["--graph", "result"]).exits(1).timeless(),
    );
}

#[test]
fn list() {
    snapshot("list.txt", &run(&["list"]).exits(0).stdout);
    let one = run(&["list", "--format", "json", "result"]);
    snapshot("list.json", &one.exits(0).stdout);
}

#[test]
fn json() {
    let pairs = ["proven_with_note", "memory", "unsupported", "misspelt"];
    let run = Package::at(PATH).json(&[&pairs[..], &["--graph"]].concat());
    let mut document: Value = serde_json::from_str(&run.exits(2).stdout).unwrap();
    for pair in document["pairs"].as_array_mut().unwrap() {
        assert!(pair["seconds"].is_f64());
        pair["seconds"] = 0.0.into();
        // These change with the compilers.
        assert!(pair["work"].is_u64());
        pair["work"] = 0.into();
        if let Some(Value::Object(digests)) = pair.pointer_mut("/statement/code/digests") {
            digests.values_mut().for_each(|all| *all = json!(["0"]));
        }
    }
    snapshot("report.json", &format!("{document:#}\n"));
}

#[test]
fn the_worst_verdict_gives_the_status() {
    run(&["proven", "vacuous"]).exits(3);
    run(&["proven", "vacuous", "result"]).exits(1);
    run(&["proven", "vacuous", "result", "unbound"]).exits(2);
}
