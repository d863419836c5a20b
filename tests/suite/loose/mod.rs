//! `cargo keq compare` and `cargo keq verify`, mostly on the files in tests/loose/.

mod comparison;
mod verification;

use serde_json::Value;

use crate::support::{Package, text, verdict};

fn files() -> Package {
    Package::at("tests/loose")
}

/// Runs `compare` with these arguments, split as a shell would, and returns the pair's entry.
#[track_caller]
fn compare(folder: &Package, arguments: &str, wanted: &str) -> Value {
    let words = shlex::split(&format!("compare {arguments}")).unwrap();
    let run = folder.json(&Vec::from_iter(words.iter().map(String::as_str)));
    let pair = run.pairs().remove(0);
    assert_eq!(verdict(&pair), wanted, "for {arguments}: {pair:#}");
    let kinds = ["equivalent", "not-equivalent", "error", "inconclusive"];
    let status = kinds.iter().position(|kind| pair["verdict"] == *kind);
    run.exits(status.unwrap() as i32);
    pair
}

/// Each line is some arguments, `=>` and a verdict. A native run must show each wrong value.
#[track_caller]
fn table(folder: &Package, lines: &str) {
    for line in lines.trim().lines() {
        let (arguments, wanted) = line.rsplit_once("=>").unwrap();
        let pair = compare(folder, arguments, wanted.trim());
        if ["result", "memory", "calls"].contains(&text(&pair["reason"])) {
            assert_eq!(pair["counterexample"]["replayed"], true, "{pair:#}");
        }
    }
}

#[track_caller]
fn assert_mentions(value: &Value, wanted: &str) {
    assert!(
        value.to_string().contains(wanted),
        "no {wanted:?} in {value:#}"
    );
}
