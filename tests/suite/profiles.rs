//! A proof holds in `dev` and in `release`, unless one profile is named.

use std::process::Command;

use serde_json::json;

use crate::support::{Package, Run, SIGN_RS, shared_target};

const C: &str = "
#include <stdlib.h>
unsigned spend(unsigned funds, unsigned price) { if (price > funds) abort(); return funds - price; }
unsigned level(void) { return LEVEL; }";

const RUST: &str = r#"
#[keq::equivalent_to("legacy.c")]
pub fn spend(funds: u32, price: u32) -> u32 { funds - price }
#[keq::equivalent_to("legacy.c")]
pub fn level() -> u32 { let unused = 0; if cfg!(debug_assertions) { 1 } else { 2 } }
"#;

fn package(name: &str) -> Package {
    let flags = "[package.metadata.keq.profile.dev]\nc_flags = ['-DLEVEL=1']";
    let package = Package::with_manifest(name, flags, RUST);
    let shared = "metadata.keq.profile.release.c_flags = ['-DLEVEL=2']";
    package.write("Cargo.toml", package.read("Cargo.toml") + shared);
    package.write("legacy.c", C);
    package
}

#[test]
fn a_verdict_names_its_profiles_and_each_has_its_own_flags() {
    let package = package("two-profiles");
    for is_cached in [false, true] {
        let run = package.json(&["--cache-dir=cache"]);
        let pairs = (run.finds(&["spend: not-equivalent abort", "level: equivalent"])).pairs();
        let found = &pairs[0]["counterexample"];
        assert!(found["profile"] == "release" && found["replayed"] == true);
        assert_eq!(pairs[1]["profiles"], json!(["dev", "release"]));
        assert!((pairs.iter()).all(|it| it["frontend"] == "mir" && it["cached"] == is_cached));
        assert_eq!(run.stderr.matches("unused variable").count(), 1);
    }
    let further = package.read("Cargo.toml") + "\nmetadata.keq.profile.dist.c_flags = []\n";
    package.write("Cargo.toml", &further);
    (package.keq(&[]).exits(2)).complains("cargo has no profile `dist`");
    package.write(
        "Cargo.toml",
        further + "[profile.dist]\ninherits = 'release'",
    );
    let pairs = package.json(&["--profile=dev"]).exits(0).pairs();
    assert_eq!(pairs[0]["profiles"], json!(["dev"]));
    (package.keq(&["-v"]).prints("= profile: release")).prints("in `release`: read as LLVM IR");
}

#[test]
fn a_difference_in_release_is_a_test_for_release() {
    let package = package("release-test");
    package.keq(&["--emit-tests"]).complains("Added");
    for (profile, status) in [("dev", 0), ("release", 101)] {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["test", "--offline", "--tests", "--profile", profile]);
        cargo.env("CARGO_TARGET_DIR", shared_target().join("keq/cargo"));
        Run::of(cargo.current_dir(&package.root)).exits(status);
    }
}

#[test]
fn code_that_only_release_rejects_is_shown() {
    let broken = "#[cfg(not(debug_assertions))] compile_error!(\"not for release\");";
    let package = Package::new("broken-release", &format!("{SIGN_RS}{broken}"));
    package.keq(&[]).exits(2).complains("not for release");
    package.keq(&["--profile=dev"]).exits(0);
}

#[test]
fn loose_rust_has_both_profiles_too() {
    let folder = Package::empty("loose-profiles");
    folder.write("a.c", C.replace("LEVEL", "1"));
    folder.write(
        "a.rs",
        "pub fn spend(funds: u32, price: u32) -> u32 { funds - price }
         pub fn get(a: &[u8; 4], i: usize) -> u8 { a[if cfg!(debug_assertions) { i % 4 } else { i }] }",
    );
    for (command, wanted) in [
        (&["compare", "a.c:spend", "a.rs"][..], "profile: release"),
        (&["verify", "a.rs:get"], "in `release`"),
    ] {
        folder.keq(command).exits(1).prints(wanted);
        folder.keq(&[command, &["--profile=dev"]].concat()).exits(0);
    }
}

#[test]
fn the_same_code_is_proven_once_unless_its_proof_needed_debug_assertions() {
    let package = Package::new(
        "proven-once",
        r#"#[keq::equivalent_to("legacy.c")]
        pub fn up(x: i32) -> i32 { x.wrapping_add(1) }
        #[keq::equivalent_to("legacy.c", "up")]
        pub fn checked(x: i32) -> i32 { if x == i32::MAX { std::process::abort() } x.wrapping_add(1) }"#,
    );
    package.write("legacy.c", "int up(int x) { return x + 1; }");
    let run = package.json(&["--frontend=mir", "--no-remedies", "-v"]);
    let pairs = run
        .finds(&["up: equivalent", "checked: not-equivalent panic"])
        .pairs();
    assert!(pairs[0]["details"].to_string().contains("the same code"));
    assert_eq!(pairs[1]["counterexample"]["profile"], "release");
}

#[test]
fn each_crate_has_its_own_overflow_checks() {
    let library = r#"
        #[keq::equivalent_to("legacy.c", "add")]
        pub fn there(a: u32, b: u32) -> u32 { unchecked::add(a, b) }
        #[keq::equivalent_to("legacy.c", "add")]
        pub fn here(a: u32, b: u32) -> u32 { a + b }"#;
    let more = "unchecked = { path = 'unchecked' }\n\
                [profile.dev.package.unchecked]\noverflow-checks = false";
    let package = Package::with_manifest("mixed-checks", more, library);
    package.write(
        "legacy.c",
        "unsigned add(unsigned a, unsigned b) { return a + b; }",
    );
    package.write(
        "unchecked/Cargo.toml",
        "[package]\nname = 'unchecked'\nedition = '2024'",
    );
    package.write(
        "unchecked/src/lib.rs",
        "pub fn add(a: u32, b: u32) -> u32 { a + b }",
    );
    for route in ["--frontend=mir", "--frontend=llvm"] {
        let run = package.json(&["--profile=dev", route]);
        run.finds(&["there: equivalent", "here: not-equivalent panic"]);
    }
}
