//! A machine that is short of something gives a clear result, and status 0 only for a proof.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::thread;

use crate::support::{Package, Run, SIGN_C};

/// `compare` on a new folder's `a.c` and this file, with a target directory of its own.
fn compare(folder: &Package, other: &str) -> Command {
    folder.write("a.c", SIGN_C);
    let mut command = folder.command(&["compare", "a.c:sign", other]);
    command.env_remove("CARGO_TARGET_DIR");
    command
}

/// Runs as after `ulimit` with these arguments.
fn limited(folder: &Package, limit: &str, arguments: &str) -> Run {
    let script = format!("ulimit -c 0; ulimit {limit}; exec \"$0\" keq --no-cache {arguments}");
    let mut shell = Command::new("bash");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_cargo-keq")]);
    Run::of(
        shell
            .current_dir(&folder.root)
            .env_remove("CARGO_TARGET_DIR"),
    )
}

#[test]
fn under_a_memory_cap_a_small_proof_succeeds_and_a_large_one_says_why_not() {
    let folder = Package::empty("memory-cap");
    folder.write("a.c", SIGN_C);
    limited(&folder, "-v 1000000", "compare a.c:sign a.c:sign").exits(0);

    // The 10,000 values are different, and take 30 KB each.
    let start = format!("fn f() {{ let x = {};", "9".repeat(75_000));
    folder.write("a.frml", start + &"x = x + 1;".repeat(10_000) + "}");
    let run = limited(&folder, "-v 350000", "compare a.frml:f a.frml:f");
    run.exits(2)
        .prints("the system gave its worker process no more memory");
}

#[test]
fn a_file_that_cannot_be_written_whole_is_an_error() {
    let folder = Package::empty("file-cap");
    folder.write("a.c", SIGN_C);
    let run = limited(&folder, "-f 1", "compare a.c:sign a.c:sign");
    run.exits(2).prints("File too large");
    // What was left behind does no harm.
    Run::of(&mut compare(&folder, "a.c:sign")).exits(0);
}

#[test]
fn a_read_only_target_is_an_error() {
    const CAP_DAC_OVERRIDE: libc::c_ulong = 1;
    let package = Package::new("read-only", crate::support::SIGN_RS);
    let target = package.root.join("target");
    fs::create_dir(&target).unwrap();
    fs::set_permissions(&target, Permissions::from_mode(0o555)).unwrap();
    for mut command in [package.command(&[]), compare(&package, "a.c:sign")] {
        // Root heeds permissions without this capability. Others lack it, and cannot drop it.
        // SAFETY: `prctl` takes no pointer here, and may be called between `fork` and `exec`.
        unsafe {
            command.pre_exec(|| {
                libc::prctl(libc::PR_CAPBSET_DROP, CAP_DAC_OVERRIDE);
                Ok(())
            })
        };
        let run = Run::of(command.env_remove("CARGO_TARGET_DIR"));
        let said = format!("{}{}", run.exits(2).stdout, run.stderr);
        assert!(
            said.contains("Permission denied") && said.contains("target"),
            "{said}"
        );
    }
}

#[test]
fn a_compiler_that_is_killed_is_named() {
    let folder = Package::empty("killed-compilers");
    folder.write("a.rs", "pub fn sign(x: i32) -> i32 { x.signum() }");
    for (variable, name) in [("KEQ_CLANG", "clang"), ("RUSTC", "rustc")] {
        // Another test's child could hold a file that we wrote open, and keep it from being run.
        let script = format!(
            "#!/bin/sh\ncase \"$*\" in *--version*|*--print*) exec {name} \"$@\";; esac\nkill -9 $$"
        );
        folder.write("script", script);
        let mut install = Command::new("install");
        Run::of(install.args(["script", name]).current_dir(&folder.root)).exits(0);
        let run = Run::of(compare(&folder, "a.rs:sign").env(variable, folder.root.join(name)));
        run.exits(2)
            .prints(&format!("{name} was ended by signal: 9"));
    }
}

#[test]
fn two_runs_at_once_each_judge_their_own_build() {
    let library = r#"#[keq::equivalent_to("legacy.c")]
        pub fn sign(x: i32) -> i32 { if cfg!(feature = "wrong") { x } else { x.signum() } }"#;
    let package = Package::with_manifest("at-once", "[features]\nwrong = []", library);
    thread::scope(|scope| {
        for (features, status) in [("", 0), ("wrong", 1), ("", 0)] {
            let arguments = ["--no-remedies", "--cache-dir=cache", "--features", features];
            let package = &package;
            scope.spawn(move || _ = package.keq(&arguments).exits(status));
        }
    });
}
