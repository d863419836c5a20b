//! `cargo keq verify`.

use serde_json::Value;

use super::{files, table};
use crate::support::{Package, Run, text};

/// Each function of a run of `verify`, with its outcome.
fn outcomes(run: &Run) -> String {
    let document: Value = serde_json::from_str(&run.stdout).unwrap();
    let functions = document["functions"].as_array().unwrap().iter();
    let lines = functions.map(|one| format!("{} {}", text(&one["name"]), text(&one["outcome"])));
    Vec::from_iter(lines).join(", ")
}

#[test]
fn a_whole_file_is_verified_in_source_order() {
    assert_eq!(
        outcomes(files().json(&["verify", "legacy.c"]).exits(1)),
        "mean failed, checksum verified, last failed, is_empty verified, push failed, \
         report verified, bit failed"
    );
    let contracts =
        ["count > 0", "stack->depth < 8", "index < 32"].map(|it| format!("--requires={it}"));
    let arguments = [
        "verify",
        "legacy.c",
        &contracts[0],
        &contracts[1],
        &contracts[2],
    ];
    files()
        .keq(&arguments)
        .exits(0)
        .prints("7 functions: 7 verified\nVERIFIED\n");
    let one = files().keq(&["verify", "legacy.c:mean"]);
    one.exits(1)
        .prints("FAILED legacy.c:8:62: division")
        .prints("count = 0");
    assert_eq!(
        outcomes(
            files()
                .json(&["verify", "port.rs", "--frontend=mir"])
                .exits(1)
        ),
        "sign verified, add failed, drafts::Sign::wrong verified, drafts::sign_wrong verified, \
         main unknown"
    );
    files()
        .keq(&["verify", "written.ll:next_speculated"])
        .exits(0);
}

#[test]
fn the_library_may_use_all_of_a_buffer() {
    let run = Package::at("tests/obligations").json(&["verify", "buffers.c"]);
    assert_eq!(
        outcomes(run.exits(1)),
        "line verified, long_line failed, records verified, more_records failed, wrapping failed, \
         fill verified, overfill failed, put verified, leak failed, scan unknown, \
         word verified, odd_word failed"
    );
    let stored = Package::empty("verified");
    stored.write("report.json", &run.stdout);
    let shown = stored.keq(&["merge", "report.json"]);
    shown
        .exits(1)
        .prints("FAILED buffers.c:6:42: bounds")
        .prints("12 functions");
}

#[test]
fn a_function_that_cannot_be_called_leaves_the_others() {
    let run = Package::at("tests/obligations").json(&["verify", "uncallable.rs"]);
    assert_eq!(
        outcomes(run.exits(1)),
        "Guard::drop unknown, Other::drop unknown, tenth failed"
    );
    run.prints("a destructor")
        .prints("a call to it does not compile");
}

#[test]
fn functions_that_macros_make_are_verified_and_compared() {
    let run = files().json(&["verify", "made.rs"]);
    assert_eq!(
        outcomes(run.exits(1)),
        "written verified, half verified, tenth failed, Wide::from verified, Wide::from failed, \
         Wide::get verified, hidden::one unknown, pinned verified"
    );
    table(
        &files(),
        "old.c:sign made.rs:written                  => equivalent
         old.c:sign made.rs:written --features wrong => not-equivalent result
         made.rs:half made.rs:tenth --requires 'x > 0' => not-equivalent result",
    );
}
