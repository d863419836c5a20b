//! What a verdict says of how the signatures were bound.

use crate::support::Package;

fn package() -> Package {
    Package::at("tests/pairs/binding")
}

#[test]
fn a_length_field_is_named_and_shown_as_c_has_it() {
    (package().keq(&["--no-remedies", "lengths::depth"]))
        .exits(1)
        .prints("the reference's `len` is the length of `s.items`")
        .prints("the reference's `cap` is the capacity of `s.items`")
        .prints("s in C = { items: [uninitialised], cap: 1, len: 0 }");
}

#[test]
fn a_field_that_is_left_over_is_named() {
    (package().keq(&["lengths::wheel_next"]))
        .exits(2)
        .prints("no field matches `mask`")
        .prints("c_fields(mask = …)");
}

#[test]
fn an_abi_fault_says_what_each_side_has() {
    let run = package().keq(&["abi::cost_reordered", "abi::digit_narrow"]);
    run.exits(1)
        .prints("has `e.kind` at byte 0")
        .prints("has `result` as `long`, of 64 bits")
        .prints("has `result` as `i32`, of 32 bits");
    assert!(!run.timeless().contains("confirmed by"));
}

#[test]
fn a_loose_function_is_exported_too() {
    let folder = Package::empty("loose-export");
    folder.write("old.c", "long sign(int x) { return -(x < 0); }");
    let port = "pub extern \"C\" fn sign(x: i32) -> i32 { x >> 31 }";
    folder.write("private.rs", port);
    folder.write("exported.rs", format!("#[no_mangle] {port}"));
    (folder.json(&["compare", "old.c:sign", "private.rs"])).finds(&["sign: equivalent"]);
    (folder.json(&["compare", "old.c:sign", "exported.rs"])).finds(&["sign: not-equivalent abi"]);
}
