//! C is proven as build scripts compile it.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::{Package, Run, manifest};

const LOW_C: &str = "\
#include \"config.h\"
#ifdef WIDE
unsigned low(unsigned x) { return x & MASK << 8; }
#else
unsigned low(unsigned x) { return x & MASK; }
#endif
";

const LIBRARY: &str = r#"
#[keq::equivalent_to("c/low.c", "low")] pub fn narrow(x: u32) -> u32 { x & 0xff }
#[keq::equivalent_to("c/low.c", "low")] pub fn wide(x: u32) -> u32 { x & 0xff00 }
"#;

const WIDE: [&str; 2] = ["narrow: not-equivalent result", "wide: equivalent"];
const NARROW: [&str; 2] = ["narrow: equivalent", "wide: not-equivalent result"];
const ERRORS: [&str; 2] = ["narrow: error", "wide: error"];

const DEV: [&str; 3] = ["--profile=dev", "--no-remedies", "--format=json"];

/// A script that writes `config.h` to `out`, and then runs `body`.
fn script(body: &str) -> String {
    format!(
        r##"fn main() {{
            let out = std::env::var("OUT_DIR").unwrap();
            std::fs::write(format!("{{out}}/config.h"), "#define MASK 0xffu").unwrap();
            {body}
        }}"##
    )
}

fn shell(line: &str) -> String {
    let command = format!("std::process::Command::new(\"sh\").args([\"-ec\", {line:?}])");
    script(&format!("assert!({command}.status().unwrap().success());"))
}

fn package(name: &str, more: &str) -> Package {
    let package = Package::with_manifest(name, more, LIBRARY);
    package.write("c/low.c", LOW_C);
    package
}

#[test]
fn the_cc_crate_gives_the_flags_of_each_profile_and_of_the_environment() {
    let package = package("script-cc", "[build-dependencies]\ncc = \"1\"");
    let build = |more: &str| {
        let line =
            format!("cc::Build::new().file(\"c/low.c\").include(out){more}.compile(\"low\");");
        package.write("build.rs", script(&line));
    };
    build(".define(\"WIDE\", None)");
    package.json(&[]).finds(&WIDE);
    let listed = package.keq(&DEV).pairs()[1]["statement"].to_string();
    assert!(listed.contains("-I{out:script-cc} -DWIDE"), "{listed}");

    build(".define(&std::env::var(\"PROFILE\").unwrap().replace(\"release\", \"WIDE\"), None)");
    package.keq(&DEV).finds(&NARROW);
    package.json(&["--release"]).finds(&WIDE);

    Run::of(package.command(&DEV).env("CFLAGS", "-DWIDE")).finds(&WIDE);
    package.write("my tools/compile", "#!/bin/sh\nexec clang \"$@\"\n");
    let compiler = package.root.join("my tools/compile");
    fs::set_permissions(&compiler, fs::Permissions::from_mode(0o755)).unwrap();
    Run::of(package.command(&DEV).env("CC", compiler)).finds(&NARROW);
    Run::of(package.command(&DEV).env("CC", "/usr/bin/env clang -DWIDE")).finds(&WIDE);
}

#[test]
fn only_what_the_last_script_compiles_counts() {
    let package = package("script-own", "");
    let run = |line: &str| {
        package.write("build.rs", shell(line));
        package.keq(&DEV)
    };
    let compile = "cc -I\"$OUT_DIR\" -c c/low.c -o \"$OUT_DIR/low.o\"";
    run(&format!(
        "{compile} -DWIDE -fno-such-flag 2>&- || {compile}"
    ))
    .finds(&NARROW);
    run(&format!("{compile}; {compile} -DWIDE"))
        .finds(&ERRORS)
        .prints("the build scripts disagree on what c/low.c means");

    // As `make` does, it leaves alone what an earlier run has compiled.
    let once = format!("[ -e \"$OUT_DIR/low.o\" ] || {compile} -DWIDE");
    run(&once).finds(&WIDE);
    run(&format!("{once}; true")).finds(&WIDE);
    run("true")
        .finds(&ERRORS)
        .prints("'config.h' file not found");

    let copy = "cp c/low.c \"$OUT_DIR\"; cd \"$OUT_DIR\"";
    run(&format!("{copy}; cc -DWIDE -c low.c")).finds(&WIDE);
    run(&format!("{copy}; echo >>low.c; cc -DWIDE -c low.c"))
        .finds(&ERRORS)
        .prints("it compiles a changed copy");
}

#[test]
fn a_compiler_that_is_not_seen_is_an_error() {
    let package = package("script-unseen", "");
    let line = "PATH=${PATH#*keq-compilers/*:}; cc -I\"$OUT_DIR\" -c c/low.c -o \"$OUT_DIR/x.o\"; \
                ar rc \"$OUT_DIR/liblow.a\" \"$OUT_DIR/x.o\"; \
                echo \"cargo:rustc-link-search=native=$OUT_DIR\"";
    package.write("build.rs", shell(line));
    (package.keq(&DEV).finds(&ERRORS))
        .prints("cannot tell how the build script of `script-unseen` compiles c/low.c");
}

#[test]
fn a_dependencys_script_counts_as_it_runs_for_the_target() {
    let library = LIBRARY.replace("\"low\")", "\"low\", c_package = \"low-sys\")");
    let more = "low-sys = { path = \"low-sys\", features = [\"wide\"] }\n\
                [build-dependencies]\nlow-sys = { path = \"low-sys\" }";
    let package = Package::with_manifest("script-sys", more, &library);
    package.write("build.rs", "fn main() {}");
    package.write(
        "low-sys/Cargo.toml",
        manifest("low-sys", "[features]\nwide = []"),
    );
    package.write("low-sys/src/lib.rs", "");
    package.write("low-sys/c/low.c", LOW_C);
    let line = "cc ${CARGO_FEATURE_WIDE+-DWIDE} -I\"$OUT_DIR\" -c c/low.c -o \"$OUT_DIR/low.o\"";
    package.write("low-sys/build.rs", shell(line));
    package.keq(&DEV).finds(&WIDE);
}

#[test]
fn c_that_is_linked_without_a_command_of_its_own_is_an_error() {
    let package = package("script-untraced", "");
    package.write("c/config.h", "#define MASK 0xffu");
    let run = |line: &str, folder: &str| {
        let link = format!("echo cargo:rustc-link-search={folder}; echo cargo:rustc-link-lib=low");
        package.write("build.rs", shell(&format!("{line}; {link}")));
        package.keq(&DEV)
    };
    let archive = |source: &str| format!("cc -DWIDE -c {source} -o x.o; ar rc liblow.a x.o");
    let generated =
        |text: &str| format!("{text} >$OUT_DIR/all.c; cd $OUT_DIR; {}", archive("all.c"));
    run(
        &generated("echo 'int other(void) { return 0; }'"),
        "$OUT_DIR",
    )
    .finds(&NARROW);
    run(&generated("cat c/low.c"), "$OUT_DIR")
        .finds(&ERRORS)
        .prints("from a generated or unknown source");

    // As `make` does in the source tree, after a plain `cargo build`.
    let mut built = std::process::Command::new("sh");
    built
        .args(["-ec", &archive("low.c")])
        .current_dir(package.root.join("c"));
    assert!(built.status().unwrap().success());
    run("true", "c")
        .finds(&ERRORS)
        .prints("command was not seen");
}

#[test]
fn the_script_of_a_member_that_is_not_linked_counts() {
    let package = package("script-sibling", "");
    let members = package.read("Cargo.toml") + "members = [\"low-sys\"]\n";
    package.write("Cargo.toml", members);
    package.write("low-sys/Cargo.toml", manifest("low-sibling", ""));
    package.write("low-sys/src/lib.rs", "");
    let compile = "std::process::Command::new(\"cc\").args([\"-DWIDE\", \"-c\", \"../c/low.c\"])\
                   .args([\"-I\", &out, \"-o\", &format!(\"{out}/low.o\")]).status().unwrap();";
    package.write("low-sys/build.rs", script(compile));
    package.keq(&DEV).finds(&WIDE);
    package.write("low-sys/build.rs", script(&format!("{compile} panic!();")));
    (package.keq(&DEV).finds(&ERRORS)).prints("the build script of `low-sibling` compiles low.c");
}

#[test]
fn a_script_that_compiles_cpp_gives_a_header_its_flags() {
    let package = Package::new("script-cpp", &LIBRARY.replace("low.c", "low.h"));
    package.write("c/low.h", LOW_C);
    package.write("c/user.cpp", "#include \"low.h\"\n");
    let line = "c++ -DWIDE -I\"$OUT_DIR\" -c c/user.cpp -o \"$OUT_DIR/user.o\"";
    package.write("build.rs", shell(line));
    package.keq(&DEV).finds(&WIDE);
}

#[test]
fn shims_that_were_moved_with_the_target_directory_are_not_used() {
    let package = Package::empty("script-moved");
    let own = "[package]\nname = \"script-moved\"\nedition = \"2024\"\n[workspace]\n";
    package.write("Cargo.toml", own);
    package.write("src/lib.rs", "");
    // Running a shim that names another folder would never end.
    let line = "shim=$(command -v cc); grep -qF \"${shim%/cc}\" \"$shim\"; cc --version";
    let run = |target: &str| {
        package.write("build.rs", shell(&format!("{line} # {target}")));
        let mut command = package.command(&DEV);
        Run::of(command.env("CARGO_TARGET_DIR", package.root.join(target))).complains("Finished");
    };
    run("first");
    fs::rename(package.root.join("first"), package.root.join("second")).unwrap();
    run("second");
}
