//! What cannot be set up says why, and gives status 2.

use crate::support::{Package, Run, SIGN_RS, WRONG_RS};

#[test]
fn each_pair_that_cannot_be_set_up_says_why_and_stops_no_other() {
    let faulty = r#"
        #[keq::equivalent_to("absent.c", "sign")]
        pub fn no_file(x: i32) -> i32 { x }
        #[keq::equivalent_to("legacy.c", "sing")]
        pub fn no_function(x: i32) -> i32 { x }
        #[keq::equivalent_to("broken.c", "f")]
        pub fn no_compile(x: i32) -> i32 { x }
        #[keq::equivalent_to("legacy.c", "sign")]
        pub fn no_binding(x: i32, y: i32) -> i32 { x ^ y }
        #[keq::equivalent_to("legacy.c", "sign", c_package = "absent-sys")]
        pub fn no_package(x: i32) -> i32 { x }
        #[keq::equivalent_to("legacy.c", "sign", c_requires = "y > 0")]
        pub fn no_parameter(x: i32) -> i32 { x }
        #[keq::equivalent_to("legacy.c", "sign")]
        #[test]
        fn removed() {}
    "#;
    let package = Package::new("setup-errors", &[faulty, SIGN_RS, WRONG_RS].concat());
    package.write("broken.c", "int f(int x) {\n    return x + oops;\n}\n");
    let run = package.json(&[]);
    run.exits(2).finds(&[
        "no_file: error",
        "no_function: error",
        "no_compile: error",
        "no_binding: error",
        "no_package: error",
        "no_parameter: error",
        "sign: equivalent",
        "wrong: not-equivalent result",
        "removed: error",
    ]);

    let explanations: [&[&str]; 6] = [
        &["absent.c"],
        &["`sing`", "`sign`"],
        &["broken.c:2", "oops"],
        &["int sign(int", "y: i32", "c_args"],
        &["absent-sys"],
        &["c_requires", "'y'"],
    ];
    for (pair, texts) in run.pairs().iter().zip(explanations) {
        let said = format!("{} {} {}", pair["message"], pair["labels"], pair["help"]);
        for text in texts {
            assert!(said.contains(text), "{text:?} is missing from {said}");
        }
    }
}

#[test]
fn a_missing_clang_is_named_and_only_c_needs_it() {
    let in_rust = "#[keq::equivalent_to(sign)] pub fn again(x: i32) -> i32 { x.clamp(-1, 1) }";
    let package = Package::new("no-clang", &[SIGN_RS, in_rust].concat());
    let without = |arguments| Run::of(package.command(arguments).env("KEQ_CLANG", "/no/clang"));
    without(&[])
        .exits(2)
        .complains("/no/clang")
        .complains("KEQ_CLANG");
    without(&["doctor"]).exits(2).prints("missing clang");
    without(&["list"]).exits(0).prints("sign vs legacy.c:sign");
    without(&["again"]).exits(0);
}

#[test]
fn doctor_finds_all_that_the_tests_need() {
    let run = Package::empty("doctor").keq(&["doctor"]);
    for part in ["cargo", "rustc", "Z3", "clang", "sanitizers", "libLLVM"] {
        run.exits(0).prints(&format!("ok {part} "));
    }
}

#[test]
fn no_pairs_is_no_success_unless_allowed() {
    let package = Package::new("no-pairs", "pub fn plain() {}");
    for command in [&[][..], &["list"], &["build"]] {
        package.keq(command).exits(2).complains("no pairs found");
    }
    package.json(&["--allow-empty"]).exits(0).finds(&[]);

    package.write("src/lib.rs", SIGN_RS);
    let run = package.keq(&["cosine"]);
    run.exits(2).complains("no pair's name contains `cosine`");
}

#[test]
fn rust_that_does_not_compile_shows_the_compilers_message() {
    let package = Package::new("bad-rust", &SIGN_RS.replace("x.signum()", "nothing"));
    package
        .keq(&[])
        .exits(2)
        .complains("cannot find value `nothing`");
}

#[test]
fn a_mistake_in_the_metadata_is_named() {
    for (name, line, named) in [
        ("unknown-key", "c_flag = []", "`c_flag`"),
        ("wrong-type", "c_flags = \"-O2\"", "c_flags"),
        ("wrong-value", "c_ub = \"ignore\"", "exclude"),
    ] {
        let more = format!("[package.metadata.keq]\n{line}");
        let run = Package::with_manifest(name, &more, SIGN_RS).keq(&[]);
        run.exits(2).complains("metadata.keq").complains(named);
    }
}

#[test]
fn a_wrong_command_line_is_refused() {
    let folder = Package::empty("command-line");
    for (arguments, named) in [
        (&["--frobnicate"][..], "--frobnicate"),
        (&["--timeout", "0"], "--timeout"),
        (&["--format", "xml"], "xml"),
        (&["build", "--config", "a=1"], "--config"),
        (&["-j", "0"], "other than 0"),
        (
            &["--manifest-path", "absent/Cargo.toml"],
            "absent/Cargo.toml",
        ),
    ] {
        folder.keq(arguments).exits(2).complains(named);
    }
}
