//! Compilers that are not as expected. `scripts/test-toolchains` tries the real releases.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use keq_front_c::Clang;

use crate::support::{Package, Run, SIGN_C};

const PORTS: &str = "\
pub fn sign(x: i32) -> i32 { (x >> 31) | i32::from(x != 0) }
pub fn wrong(x: i32) -> i32 { (x >> 31) | i32::from(x != 1) }
";

/// Compares `legacy.c` with each of [`PORTS`], where rustc is this shell script.
fn falls_back_with(name: &str, script: &str, cause: &str) {
    let package = Package::empty(name);
    package.write("legacy.c", SIGN_C);
    package.write("port.rs", PORTS);
    package.write("later-rustc", format!("#!/bin/sh\n{script}\n"));
    let rustc = package.root.join("later-rustc");
    fs::set_permissions(&rustc, Permissions::from_mode(0o755)).unwrap();
    let compare = |port: &str, frontend: &str| {
        let port = format!("port.rs:{port}");
        let mut command = package.command(&["compare", "legacy.c:sign", &port, frontend]);
        let target = package.root.join("target");
        Run::of(command.env("RUSTC", &rustc).env("CARGO_TARGET_DIR", target))
    };
    compare("sign", "--frontend=mir").exits(3).prints(cause);
    compare("sign", "--frontend=auto")
        .exits(0)
        .prints("(LLVM IR");
    compare("wrong", "--frontend=auto")
        .exits(1)
        .prints("(LLVM IR");
}

#[test]
fn mir_with_an_unknown_operator_falls_back() {
    let script = "rustc \"$@\" || exit\n\
        find \"$CARGO_TARGET_DIR\" -name '*.mir' -exec sed -i 's/= BitOr(/= BitMerge(/' {} +";
    falls_back_with("later-mir", script, "the operator `BitMerge`");
}

#[test]
fn a_compiler_that_has_lost_a_flag_for_mir_falls_back() {
    let script = "case \"$*\" in *-Zverbose-internals*) exec rustc -Zwithdrawn \"$@\";; esac\n\
        exec rustc \"$@\"";
    falls_back_with("later-flags", script, "withdrawn");
}

#[test]
fn c_is_compared_with_c_where_there_is_no_rust() {
    let package = Package::empty("no-rust");
    package.write("a.c", SIGN_C);
    package.write("same.c", "int sign(int x) { return (x > 0) - (x < 0); }");
    package.write("other.c", "int sign(int x) { return (x >= 0) - (x < 0); }");
    for (other, status) in [("same.c", 0), ("other.c", 1)] {
        let mut command = package.command(&["compare", "a.c:sign", other]);
        command.env("KEQ_CLANG", Clang::find().unwrap().path);
        command.env("RUSTC", "no-rustc").env("CARGO", "no-cargo");
        Run::of(&mut command).exits(status);
    }
}
