//! The proof's build is the user's build, and leaves no trace in it.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::time::SystemTime;

use crate::support::{Package, Run, SIGN_RS, manifest};

/// `sign` is right only where `cfg(right)` is set.
const SIGN_IF_RIGHT: &str = r#"
#![allow(unexpected_cfgs)]
#[keq::equivalent_to("legacy.c")]
pub fn sign(x: i32) -> i32 { if cfg!(right) { x.signum() } else { 0 } }
"#;

/// Installs `script` as the package's rustc wrapper. It logs each command to `commands.log`.
fn wrap_rustc(package: &Package, script: &str) {
    let log = "echo \"$*\" >> \"$(dirname \"$0\")/commands.log\"";
    package.write("wrapper.sh", format!("#!/bin/sh\n{log}\n{script}\n"));
    let executable = Permissions::from_mode(0o755);
    fs::set_permissions(package.root.join("wrapper.sh"), executable).unwrap();
    package.write(".cargo/config.toml", "build.rustc-wrapper = './wrapper.sh'");
}

#[test]
fn the_users_rustc_wrapper_takes_part_in_every_compilation() {
    let package = Package::new("wrapped", SIGN_IF_RIGHT);
    let script = "case \"$*\" in *wrapped*) exec \"$@\" --cfg right;; *) exec \"$@\";; esac";
    wrap_rustc(&package, script);
    let run = package.json(&["--frontend", "both"]);
    run.finds(&["sign: equivalent"]);
}

#[test]
fn a_second_run_compiles_nothing() {
    let package = Package::new("unchanged", SIGN_RS);
    wrap_rustc(&package, "exec \"$@\"");
    let compilations = || {
        package.keq(&[]).exits(0);
        package.read("commands.log").matches("unchanged").count()
    };
    let first = compilations();
    assert!(first > 0);
    assert_eq!(compilations(), first);
}

#[test]
fn rustflags_apply() {
    let package = Package::new("flagged", SIGN_IF_RIGHT);
    // Under `--target` the flags leave the macro alone, which the tests then still share.
    let configuration = "build.target = 'host-tuple'\nbuild.rustflags = ['--cfg', 'right']";
    package.write(".cargo/config.toml", configuration);
    package.json(&[]).finds(&["sign: equivalent"]);
}

#[test]
fn a_build_script_sees_a_stable_compiler_and_its_output_counts() {
    let library = r#"
        #![allow(unexpected_cfgs)]
        #[keq::equivalent_to("legacy.c")]
        pub fn sign(x: i32) -> i32 {
            if cfg!(nightly) { return 0 }
            include!(concat!(env!("OUT_DIR"), "/", env!("BODY")))
        }"#;
    let script = r##"
        use std::{env, fs, process::Command};
        fn main() {
            let out = env::var("OUT_DIR").unwrap();
            fs::write(format!("{out}/body.rs"), "x.signum()").unwrap();
            fs::write(format!("{out}/probe.rs"), "#![feature(never_type)]").unwrap();
            println!("cargo::rustc-env=BODY=body.rs");
            let probe = Command::new(env::var("RUSTC_WRAPPER").unwrap())
                .args([&env::var("RUSTC").unwrap(), "--crate-type=lib", "probe.rs"])
                .current_dir(out)
                .output();
            let errors = String::from_utf8(probe.unwrap().stderr).unwrap();
            if !errors.contains("E0554") || option_env!("RUSTC_BOOTSTRAP").is_some() {
                println!("cargo::rustc-cfg=nightly");
            }
        }"##;
    let package = Package::new("probing", library);
    package.write("build.rs", script);
    package.json(&[]).finds(&["sign: equivalent"]);
}

#[test]
fn an_edit_to_a_dependency_is_seen_by_both_routes() {
    let library = r#"#[keq::equivalent_to("legacy.c")]
        pub fn sign(x: i32) -> i32 { inner::sign(x) }"#;
    let package = Package::with_manifest("outer", "inner.path = 'inner'", library);
    package.write("inner/Cargo.toml", manifest("inner", ""));
    for (body, verdict) in [
        ("x.signum()", "sign: equivalent"),
        ("x.min(1)", "sign: not-equivalent result"),
    ] {
        let source = format!("pub fn sign(x: i32) -> i32 {{ {body} }}");
        package.write("inner/src/lib.rs", source);
        package.json(&["--frontend", "both"]).finds(&[verdict]);
    }
}

#[test]
fn a_source_that_an_older_file_has_replaced_is_seen() {
    let package = Package::new("restored", SIGN_IF_RIGHT);
    for (library, verdict) in [
        (SIGN_RS, "sign: equivalent"),
        (SIGN_IF_RIGHT, "sign: not-equivalent result"),
    ] {
        package.write("src/lib.rs", library);
        let file = File::open(package.root.join("src/lib.rs")).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
        package.json(&[]).finds(&[verdict]);
    }
}

#[test]
fn code_that_looks_for_the_prover_is_refused() {
    let library = r#"#[keq::equivalent_to("legacy.c")]
        pub fn sign(x: i32) -> i32 { option_env!("KEQ_EXPANSION").map_or(0, |_| x.signum()) }"#;
    let run = Package::new("observing", library).keq(&[]);
    run.exits(2).prints("the crate reads `KEQ_EXPANSION`");
    let library = library.replace("KEQ_EXPANSION", "RUSTC_BOOTSTRAP");
    let run = Package::new("observing_flags", &library).keq(&[]);
    run.exits(2).prints("the crate reads `RUSTC_BOOTSTRAP`");
}

#[test]
fn an_option_that_does_not_compile_is_shown_as_rustc_shows_it() {
    for (name, option, message) in [
        (
            "mistyped",
            "requires = v.len()",
            "expected `bool`, found `usize`",
        ),
        (
            "consuming",
            "requires = v.into_iter().count() < 3",
            "use of moved value",
        ),
        (
            "wrapping",
            "returns = |b| if b { 0xffff_ffff } else { 0 }",
            "error: literal out of range for `i32`",
        ),
    ] {
        let library = format!(
            "#[keq::equivalent_to(\"legacy.c\", {option})]\n\
             pub fn sign(v: Vec<u8>) -> bool {{ v.is_empty() }}"
        );
        let run = Package::new(name, &library).keq(&[]);
        run.exits(2).complains(message).complains("src/lib.rs:1:");
    }
}

#[test]
fn a_crate_with_its_own_panic_handler_is_replayed() {
    let library = r#"#![no_std]
        #[panic_handler]
        fn panic(_: &core::panic::PanicInfo) -> ! { loop {} }
        #[keq::equivalent_to("legacy.c")]
        pub fn sign(x: i32) -> i32 { x }"#;
    let more = "[lib]\ncrate-type = ['staticlib']\n\
                [profile.dev]\npanic = 'abort'\n[profile.release]\npanic = 'abort'";
    let run = Package::with_manifest("firmware", more, library).json(&[]);
    run.finds(&["sign: not-equivalent result"]);
    assert_eq!(run.pairs()[0]["counterexample"]["replayed"], true);
}

#[test]
fn a_panic_is_no_abort_under_the_crates_own_handler() {
    let library = r#"#![no_std]
        #[panic_handler]
        fn panic(_: &core::panic::PanicInfo) -> ! { loop {} }
        #[keq::equivalent_to("legacy.c")]
        pub fn check(x: i32) { assert!(x != 7) }
        #[keq::equivalent_to("legacy.c", "check", requires = x != 7)]
        pub fn never_fails(x: i32) { assert!(x != 7) }"#;
    let more = "[profile.dev]\npanic = 'abort'\n[profile.release]\npanic = 'abort'";
    let package = Package::with_manifest("handled", more, library);
    let c = "#include <stdlib.h>\nvoid check(int x) { if (x == 7) abort(); }";
    package.write("legacy.c", c);
    let run = package.json(&[]);
    run.finds(&["check: inconclusive unsupported", "never_fails: equivalent"])
        .prints("its own panic handler");
}

#[test]
fn nothing_is_proven_of_the_heap_under_another_allocator() {
    let library = r#"use std::alloc::{GlobalAlloc, Layout, System};
        unsafe extern "C" { fn account(size: usize); }
        struct Accounted;
        unsafe impl GlobalAlloc for Accounted {
            unsafe fn alloc(&self, it: Layout) -> *mut u8 { account(it.size()); System.alloc(it) }
            unsafe fn dealloc(&self, at: *mut u8, it: Layout) { System.dealloc(at, it) }
        }
        #[global_allocator]
        static ALLOCATOR: Accounted = Accounted;
        #[keq::equivalent_to("legacy.c", "sign")]
        pub fn boxed(x: i32) -> i32 { Box::new(x).signum() }
        #[keq::equivalent_to("legacy.c", "sign")]
        pub fn plain(x: i32) -> i32 { x.signum() }"#;
    let run = Package::new("accounted", library).json(&[]);
    run.finds(&["boxed: inconclusive unsupported", "plain: equivalent"])
        .prints("`#[global_allocator]`");
}

#[test]
fn the_users_own_variables_are_not_written_to_disk() {
    let package = Package::new("private", SIGN_RS);
    Run::of(package.command(&["list"]).env("TEST_MARKER", "mine")).exits(0);
    let records = crate::support::shared_target().join("keq/cargo/debug/deps");
    let records = fs::read_dir(records)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let record = records.filter(|path| {
        let name = path.file_name().unwrap().to_string_lossy();
        name.starts_with("libprivate-") && name.ends_with(".json")
    });
    let text = String::from_iter(record.map(|path| fs::read_to_string(path).unwrap()));
    assert!(text.contains("CARGO_PKG_NAME") && !text.contains("TEST_MARKER"));
}
