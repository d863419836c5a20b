//! A verdict is reused for as long as the code that it rests on is the same, and no longer.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Stdio;

use crate::support::{Package, Run, SIGN_RS, WRONG_RS, manifest, text, verdict};

const CACHE: [&str; 2] = ["--cache-dir", "proof cache"];

const LEGACY_C: &str = r#"
#include "limit.h"
#ifndef STEP
#define STEP 1
#endif
static const unsigned char SQUARES[4] = {0, 1, 4, 9};
static unsigned half(unsigned x) { return x / 2; }
unsigned quarter(unsigned x) { return half(half(x)); }
unsigned limit(void) { return LIMIT; }
unsigned next(unsigned x) { return x + STEP; }
unsigned square(unsigned x) { return SQUARES[x & 3]; }
unsigned twice(unsigned x) { return x * 2; }
unsigned letter(unsigned x) { return "abcd"[x & 3]; }
"#;

const LIBRARY: &str = r#"
const SQUARES: [u32; 4] = [0, 1, 4, 9];
fn half(x: u32) -> u32 { x >> 1 }
#[keq::equivalent_to("legacy.c")]
pub fn quarter(x: u32) -> u32 { half(half(x)) }
#[keq::equivalent_to("legacy.c")]
pub fn limit() -> u32 { 7 }
#[keq::equivalent_to("legacy.c", requires = x < u32::MAX)]
pub fn next(x: u32) -> u32 { x + 1 }
#[keq::equivalent_to("legacy.c")]
pub fn square(x: u32) -> u32 { SQUARES[x as usize % 4] }
#[keq::equivalent_to("legacy.c")]
pub fn twice(x: u32) -> u32 { helper::twice(x) }
#[keq::equivalent_to("legacy.c", returns = |r| u32::from(r))]
pub fn letter(x: u32) -> u8 { Some(x).map(|x| b"abcd"[x as usize % 4]).unwrap() }
"#;

const MORE_MANIFEST: &str = r#"helper = { path = "helper", package = "cache-helper" }
[package.metadata.keq]
c_flags = ["-Inear", "-Ifar"]
"#;

/// The pairs that the run proved afresh, each as `name: verdict reason`.
fn fresh(run: &Run) -> Vec<String> {
    let pairs = run.pairs().into_iter().filter(|it| it["cached"] == false);
    let line = |pair: serde_json::Value| format!("{}: {}", text(&pair["name"]), verdict(&pair));
    pairs.map(line).collect()
}

fn edit(package: &Package, file: &str, from: &str, to: &str) {
    let old = package.read(file);
    assert!(old.contains(from), "{file} has no {from:?}");
    package.write(file, old.replacen(from, to, 1));
}

fn entries(package: &Package) -> Vec<PathBuf> {
    let folders = package.root.join(CACHE[1]).join("proofs").read_dir();
    let files = folders
        .unwrap()
        .flat_map(|it| it.unwrap().path().read_dir().unwrap());
    files.map(|file| file.unwrap().path()).collect()
}

#[test]
fn each_change_of_meaning_misses_for_the_pairs_that_reach_it() {
    let package = Package::with_manifest("cache-changes", MORE_MANIFEST, LIBRARY);
    package.write("legacy.c", LEGACY_C);
    package.write("far/limit.h", "#define LIMIT 7\n");
    package.write("helper/Cargo.toml", manifest("cache-helper", ""));
    let twice = "pub fn twice(x: u32) -> u32 { x << 1 }";
    package.write("helper/src/lib.rs", twice);
    let proven = || fresh(&package.json(&CACHE));
    assert_eq!(proven().len(), 6);
    assert_eq!(proven(), [""; 0]);

    // Everything moves and is numbered anew.
    let first = "#[keq::equivalent_to(\"legacy.c\")]\npub fn first() -> u8 { b\"new\"[0] }\n";
    edit(&package, "src/lib.rs", "\n", &format!("// More.\n{first}"));
    let first = "unsigned char first(void) { return \"new\"[0]; }\n";
    edit(&package, "legacy.c", "\n", &format!("// More.\n{first}"));
    assert_eq!(proven(), ["first: equivalent"]);

    // The C side: a callee, a header, a flag, a table and a string.
    edit(&package, "legacy.c", "x / 2", "x / 3");
    package.write("far/limit.h", "#define LIMIT 8\n");
    edit(
        &package,
        "Cargo.toml",
        "\"-Ifar\"",
        "\"-Ifar\", \"-DSTEP=2\"",
    );
    edit(&package, "legacy.c", "4, 9", "4, 8");
    edit(&package, "legacy.c", "abcd", "abce");
    let refuted = |names: &[&str]| {
        Vec::from_iter(
            names
                .iter()
                .map(|it| format!("{it}: not-equivalent result")),
        )
    };
    let changed = ["quarter", "limit", "next", "square", "letter"];
    assert_eq!(proven(), refuted(&changed));

    // A new header hides the old one, and no file that was read has changed.
    package.write("near/limit.h", "#define LIMIT (3 + 4)\n#define NEAR\n");
    package.json(&[CACHE[0], CACHE[1], "limit"]).exits(0);
    package.write("near/limit.h", "#define LIMIT 9\n");
    assert_eq!(proven(), refuted(&["limit"]));

    // The earlier proofs are still there.
    fs::remove_file(package.root.join("near/limit.h")).unwrap();
    package.write("far/limit.h", "#define LIMIT 7\n");
    edit(&package, "Cargo.toml", ", \"-DSTEP=2\"", "");
    package.write("legacy.c", format!("{first}{LEGACY_C}"));
    assert_eq!(fresh(package.json(&CACHE).exits(0)), [""; 0]);

    // The Rust side: a callee, an option, a table and a dependency.
    edit(&package, "src/lib.rs", "x >> 1", "x >> 2");
    edit(&package, "src/lib.rs", "x < u32::MAX", "x <= u32::MAX");
    edit(&package, "src/lib.rs", "4, 9", "4, 8");
    edit(&package, "helper/src/lib.rs", "<< 1", "<< 2");
    let mut wanted = refuted(&["quarter", "square", "twice"]);
    wanted.insert(1, "next: not-equivalent panic".to_owned());
    assert_eq!(proven(), wanted);
}

#[test]
fn a_new_pair_costs_the_others_no_proof_on_the_llvm_route_either() {
    let package = Package::new("cache-llvm", SIGN_RS);
    let arguments = [CACHE[0], CACHE[1], "--frontend=llvm"];
    package.json(&arguments).exits(0);
    package.write("src/lib.rs", format!("mod new {{ {SIGN_RS} }} {SIGN_RS}"));
    assert_eq!(fresh(&package.json(&arguments)), ["new::sign: equivalent"]);
}

#[test]
fn an_option_or_a_profile_that_changes_the_claim_misses() {
    let library = r#"
        #[keq::equivalent_to("next.c", "up", c_ub = "exclude")]
        pub fn signed(x: i32) -> i32 { x.wrapping_add(1) }
        #[keq::equivalent_to("next.c")]
        pub fn next(x: u32) -> u32 { x + 1 }"#;
    let profile = "[profile.dev.package.cache-options]\noverflow-checks = false\n";
    let package = Package::with_manifest("cache-options", profile, library);
    let c = "int up(int x) { return x + 1; } unsigned next(unsigned x) { return x + 1; }";
    package.write("next.c", c);
    package.json(&CACHE).exits(0);
    edit(&package, "src/lib.rs", "exclude", "deny");
    edit(&package, "Cargo.toml", "false", "true");
    let wanted = [
        "signed: not-equivalent c-undefined",
        "next: not-equivalent panic",
    ];
    assert_eq!(fresh(&package.json(&CACHE)), wanted);
}

#[test]
fn a_kept_counterexample_points_at_the_lines_of_today() {
    let package = Package::new("cache-moved", WRONG_RS);
    package.json(&CACHE).exits(1);
    edit(&package, "src/lib.rs", "\n", "\n\n\n");
    edit(&package, "legacy.c", "\n", "\n\n");
    let [mut kept, mut found] = [&CACHE[..], &["--no-cache"]].map(|it| package.json(it).pairs());
    assert_eq!(kept[0]["cached"], true);
    for pair in [&mut kept[0], &mut found[0]] {
        pair["cached"].take();
        pair["seconds"].take();
    }
    assert_eq!(kept, found);
}

#[test]
fn a_damaged_entry_or_one_of_another_build_is_a_miss() {
    let package = Package::new("cache-damaged", &format!("{SIGN_RS}{WRONG_RS}"));
    let both = ["sign: equivalent", "wrong: not-equivalent result"];
    let in_dev = [CACHE[0], CACHE[1], "--profile=dev"];
    assert_eq!(fresh(&package.json(&in_dev)), both);
    let [one, other] = &entries(&package)[..] else {
        panic!("each pair has one entry");
    };

    let [first, second] = [one, other].map(|file| fs::read_to_string(file).unwrap());
    let forged = |entry: &str| entry.replace("\"assumptions\":[]", "\"assumptions\":[\"x\"]");
    for contents in [
        [second.clone(), first.clone()],
        [first[..first.len() / 2].to_owned(), String::new()],
        [forged(&first), forged(&second)],
    ] {
        for (file, contents) in [one, other].into_iter().zip(contents) {
            fs::write(file, contents).unwrap();
        }
        package.write("proof cache/durations.json", [0xff, 0]);
        assert_eq!(fresh(&package.json(&in_dev)), both);
    }
    assert_eq!(fresh(&package.json(&in_dev)), [""; 0]);

    let mut tool = fs::read(env!("CARGO_BIN_EXE_cargo-keq")).unwrap();
    tool.push(0);
    package.write("other-build", tool);
    // A copy made by another process is open for writing in none of ours, which would stop it.
    let mut copy = std::process::Command::new("install");
    copy.args(["other-build", "cargo-keq"]);
    Run::of(copy.current_dir(&package.root)).exits(0);
    let arguments = [&in_dev[..], &["--format=json", "sign"]].concat();
    let mut other_build = package.command_of(&package.root.join("cargo-keq"), &arguments);
    assert_eq!(fresh(&Run::of(&mut other_build)), both[..1]);
}

#[test]
fn checkouts_share_a_cache_even_at_the_same_moment() {
    let packages = ["cache-here", "cache-there"].map(|folder| {
        let package = Package::new(folder, SIGN_RS);
        package.write("Cargo.toml", manifest("cache-shared", "[workspace]"));
        edit(&package, "src/lib.rs", "\n", &"\n".repeat(folder.len()));
        package
    });
    let cache = packages[0].root.join(CACHE[1]);
    let cache = cache.to_str().unwrap();
    // Cargo takes two checkouts in one target directory for one package.
    let command = |at: usize| {
        let mut command =
            packages[at].command(&["--format=json", "--profile=dev", "--cache-dir", cache]);
        command.envs((at == 1).then(|| ("CARGO_TARGET_DIR", packages[at].root.join("target"))));
        command
    };
    let runs = [0, 1, 0, 1].map(|at| {
        let mut command = command(at);
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command.spawn().unwrap()
    });
    for run in runs {
        Run::from(run.wait_with_output().unwrap()).finds(&["sign: equivalent"]);
    }
    assert_eq!(entries(&packages[0]).len(), 1);
    for at in [0, 1] {
        assert_eq!(fresh(&Run::of(&mut command(at))), [""; 0]);
    }
}

#[test]
fn a_cache_that_cannot_be_written_costs_only_a_warning() {
    let package = Package::new("cache-unwritable", SIGN_RS);
    (package.json(&["--cache-dir", "legacy.c"]))
        .finds(&["sign: equivalent"])
        .complains("warning: cannot keep proofs in");
}

#[test]
fn c_is_compiled_once_for_all_its_pairs_and_not_again_until_it_changes() {
    let library = format!("{SIGN_RS} mod a {{ {SIGN_RS} }} mod b {{ {SIGN_RS} }}");
    let package = Package::new("cache-clang", &library);
    let clang = keq_front_c::Clang::find().unwrap().path;
    let log = "echo \"$*\" >> \"$(dirname \"$0\")/commands.log\"";
    let script = format!("#!/bin/sh\n{log}\nexec '{}' \"$@\"\n", clang.display());
    package.write("clang", script);
    let wrapper = package.root.join("clang");
    fs::set_permissions(&wrapper, Permissions::from_mode(0o755)).unwrap();
    let compilations = || {
        package.write("commands.log", "");
        Run::of(package.command(&[]).env("KEQ_CLANG", &wrapper)).exits(0);
        let log = package.read("commands.log");
        let lines = log.lines().filter(|line| !line.contains(" -E "));
        lines.filter(|line| line.contains("/legacy-")).count()
    };
    compilations();
    assert_eq!(compilations(), 0);
    edit(&package, "legacy.c", "x > 0", "0 < x");
    // Once for its types, and once with the entries that they call for.
    assert_eq!(compilations(), 2);
}
