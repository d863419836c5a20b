//! The examples give the verdicts that they claim.

use std::collections::BTreeSet;

use crate::support::{Package, text};

#[test]
fn sign() {
    let run = Package::at("examples/sign").json(&[]);
    let pairs = run.exits(1).pairs();
    run.finds(&[
        "sign_wrong: not-equivalent result",
        "sign: equivalent",
        "sign_reordered: equivalent",
        "echo: not-equivalent domain",
    ]);
    let counterexample = &pairs[0]["counterexample"];
    assert_eq!(counterexample["inputs"], serde_json::json!({"x": "0"}));
    assert_eq!(counterexample["reference"], "0");
    assert_eq!(counterexample["candidate"], "1");
    assert_eq!(counterexample["replayed"], true);
}

#[test]
fn sha256() {
    let run = Package::at("examples/sha256").json(&["--frontend", "mir"]);
    run.exits(0)
        .finds(&["compress: equivalent", "compress_all: equivalent"]);
}

#[test]
fn ledger_proves_every_c_function() {
    let package = Package::at("examples/ledger");
    let pairs = package.json(&[]).exits(0).pairs();
    let proven = pairs
        .iter()
        .map(|pair| text(&pair["reference"]["function"]));

    let c = package.read("c/ledger.c");
    let lines: Vec<_> = c.lines().collect();
    let signatures = lines.windows(2).filter(|it| it[1] == "{").map(|it| it[0]);
    let defined = signatures.filter_map(|it| it.split('(').next()?.split(' ').next_back());
    let defined: BTreeSet<_> = defined.collect();
    assert_eq!(proven.collect::<BTreeSet<_>>(), defined);
    assert_eq!(defined.len(), 25);
}

#[test]
fn timers_binds_without_an_adapter() {
    // The others take a second or more each.
    let quick = [
        "Timers::drop",
        "Timers::new",
        "Timers::name",
        "Timers::take_stats",
        "Timers::get",
        "Timers::remaining",
        "Timers::set_period",
        "Timers::poll",
        "Timers::count",
        "Timers::find",
    ];
    let run = Package::at("examples/timers").json(&[&["--profile=dev"], &quick[..]].concat());
    let pairs = run.exits(0).pairs();
    assert_eq!(pairs.len(), quick.len());
    assert!(pairs.iter().all(|pair| pair["bounded"] == false));
}
