//! Cargo's flags and the manifest's settings decide what is proven.

use std::fs;

use crate::support::{Package, Run, SIGN_C, SIGN_RS, WRONG_RS, manifest, shared_target, text};

const TWICE_C: &str = "int twice(int x) { return x + x; }";

#[test]
fn filters_choose_pairs_and_each_attribute_is_one() {
    let twice = r#"
        #[keq::equivalent_to("legacy.c", "sign")]
        #[keq::equivalent_to(wrong)]
        pub fn both(x: i32) -> i32 { x.signum() }
    "#;
    let package = Package::new("filters", &[SIGN_RS, WRONG_RS, twice].concat());
    package.json(&["ig"]).exits(0).finds(&["sign: equivalent"]);
    package
        .json(&["both", "sign", "--no-cache"])
        .exits(1)
        .finds(&[
            "sign: equivalent",
            "both: equivalent",
            "both: not-equivalent result",
        ]);
}

#[test]
fn features_add_and_remove_pairs() {
    let library = format!("#[cfg(feature = \"a\")]{SIGN_RS}#[cfg(feature = \"b\")]{WRONG_RS}");
    let features = "[features]\ndefault = [\"a\"]\na = []\nb = []";
    let package = Package::with_manifest("features", features, &library);
    let (sign, wrong) = ("sign: equivalent", "wrong: not-equivalent result");
    package.json(&[]).finds(&[sign]);
    package.json(&["--all-features"]).finds(&[sign, wrong]);
    let only_b = ["--no-default-features", "--features", "b"];
    package.json(&only_b).finds(&[wrong]);
}

#[test]
fn rust_is_taken_as_the_profile_builds_it() {
    let library = r#"#[keq::equivalent_to("next.c")]
        pub fn next(x: u32) -> u32 { if cfg!(test) { 0 } else { x + 1 } }"#;
    let profile = "[profile.test]\noverflow-checks = false";
    let package = Package::with_manifest("profiles", profile, library);
    package.write("next.c", "unsigned next(unsigned x) { return x + 1; }");
    package.json(&[]).finds(&["next: not-equivalent panic"]);
    for profile in ["--release", "--profile=test"] {
        package.json(&[profile]).finds(&["next: equivalent"]);
    }
}

#[test]
fn a_binary_and_its_library_are_both_proven() {
    let package = Package::new("binary", SIGN_RS);
    let main = "fn main() { println!(\"{}\", wrong(binary::sign(3))); }";
    package.write("src/main.rs", [WRONG_RS, main].concat());
    let run = package.json(&[]);
    run.finds(&["sign: equivalent", "wrong: not-equivalent result"]);
    assert_eq!(run.pairs()[1]["counterexample"]["replayed"], true);
}

#[test]
fn workspace_members_are_chosen_as_cargo_does_and_share_settings() {
    let twice =
        r#"#[keq::equivalent_to("twice.c", c_ub = "deny")] pub fn twice(x: i32) -> i32 { x << 1 }"#;
    let workspace = Package::empty("workspace");
    workspace.write(
        "Cargo.toml",
        "[workspace]\nresolver = \"3\"\nmembers = [\"base\", \"top\"]\n\
         default-members = [\"top\"]\n[workspace.metadata.keq]\nc_flags = [\"-fwrapv\"]",
    );
    let own_flags = "member-base = { path = \"../base\" }\n\
                     [package.metadata.keq]\nc_flags = [\"-fno-wrapv\"]";
    for (member, more) in [("base", ""), ("top", own_flags)] {
        let name = format!("member-{member}");
        workspace.write(&format!("{member}/Cargo.toml"), manifest(&name, more));
        workspace.write(&format!("{member}/src/lib.rs"), twice);
        workspace.write(&format!("{member}/twice.c"), TWICE_C);
    }

    let (base, top) = ("twice: equivalent", "twice: not-equivalent c-undefined");
    workspace.json(&[]).finds(&[top]);
    workspace.json(&["-p", "member-base"]).finds(&[base]);
    let but_top = ["--workspace", "--exclude", "member-top"];
    workspace.json(&but_top).finds(&[base]);
    let by_path = ["--manifest-path", "base/Cargo.toml"];
    workspace.json(&by_path).finds(&[base]);

    let all = workspace.json(&["--workspace"]);
    let pairs = all.finds(&[base, top]).pairs();
    assert_eq!(pairs[1]["package"], "member-top");
    assert_eq!(pairs[1]["location"]["file"], "top/src/lib.rs");
}

#[test]
fn metadata_sets_options_for_every_pair() {
    let library = r#"
        #[keq::equivalent_to("twice.c")]
        pub fn twice(x: i32) -> i32 { x.saturating_mul(2) }
        #[keq::equivalent_to("caller.c")]
        pub fn caller(x: u32) -> u32 { u32::from(x > 0) }
    "#;
    let package = Package::new("metadata", library);
    package.write("twice.c", TWICE_C);
    package.write(
        "caller.c",
        "int sign(int); int caller(int x) { return sign(x); }",
    );
    package.json(&[]).finds(&[
        "twice: not-equivalent result",
        "caller: not-equivalent domain",
    ]);

    let settings = "[package.metadata.keq]\n\
                    c_ub = \"exclude\"\ndomain = \"common\"\nc_sources = [\"legacy.c\"]\n";
    package.write("Cargo.toml", package.read("Cargo.toml") + settings);
    let proven = ["twice: equivalent", "caller: equivalent"];
    package.json(&[]).exits(0).finds(&proven);
}

#[test]
fn compile_commands_supply_a_files_flags() {
    let library = r#"#[keq::equivalent_to("c/size.c")] pub fn size() -> i32 { 64 }"#;
    let settings = "[package.metadata.keq]\ncompile_commands = \"build/compile_commands.json\"";
    let package = Package::with_manifest("compile-commands", settings, library);
    package.write("c/size.c", "int size(void) { return SIZE; }");
    for (size, verdict) in [
        (64, "size: equivalent"),
        (32, "size: not-equivalent result"),
    ] {
        let commands = serde_json::json!([{
            "directory": package.root.join("build"),
            "file": "../c/size.c",
            "command": format!("cc -O2 -DSIZE={size} -c ../c/size.c -o size.o"),
        }]);
        package.write("build/compile_commands.json", commands.to_string());
        package.json(&[]).finds(&[verdict]);
    }
}

#[test]
fn c_can_come_from_a_dependency_that_is_never_built() {
    let library = r#"
        #[keq::equivalent_to("c/legacy.c", c_package = "old-sys")]
        pub fn sign(x: i32) -> i32 { x.signum() }
        #[keq::equivalent_to("shim.c", "sign", c_flags = ["-I{pkg:old-sys}/c"])]
        pub fn wrong(x: i32) -> i32 { x }
    "#;
    let dependency = "[target.'cfg(any())'.dependencies]\nold-sys = { path = \"old-sys\" }";
    let package = Package::with_manifest("c-package", dependency, library);
    fs::remove_file(package.root.join("legacy.c")).unwrap();
    package.write("shim.c", "#include <legacy.c>");
    package.write("old-sys/Cargo.toml", manifest("old-sys", ""));
    package.write("old-sys/src/lib.rs", "compile_error!(\"built\");");
    package.write("old-sys/c/legacy.c", SIGN_C);
    let verdicts = ["sign: equivalent", "wrong: not-equivalent result"];
    package.json(&[]).finds(&verdicts);
}

#[test]
fn an_edit_to_either_side_or_to_a_header_is_seen() {
    let library = r#"#[keq::equivalent_to("size.c")] pub fn size() -> i32 { 1 }"#;
    let package = Package::new("edits", library);
    package.write(
        "size.c",
        "#include \"size.h\"\nint size(void) { return SIZE; }",
    );
    package.write("size.h", "#define SIZE 1");
    package.keq(&[]).exits(0);
    package.write("size.h", "#define SIZE 2");
    package.keq(&[]).exits(1);
    package.write("src/lib.rs", library.replace('1', "2"));
    package.keq(&[]).exits(0);
    package.write("size.c", "int size(void) { return 3; }");
    let pairs = package.json(&[]).exits(1).pairs();
    assert_eq!(pairs[0]["counterexample"]["reference"], "3");
    assert_eq!(pairs[0]["counterexample"]["candidate"], "2");
}

#[test]
fn build_builds_only_what_is_proven() {
    let library = format!("{SIGN_RS}#[cfg(feature = \"wrong\")]{WRONG_RS}");
    let package = Package::with_manifest("gated", "[features]\nwrong = []", &library);
    let built = shared_target().join("debug/libgated.rlib");
    if built.exists() {
        fs::remove_file(&built).unwrap();
    }
    package.keq(&["build", "--features", "wrong"]).exits(1);
    assert!(!built.exists());
    package.keq(&["build", "--lib"]).exits(0);
    assert!(built.exists());
}

#[test]
fn build_proves_what_its_examples_are_built_with() {
    let library = SIGN_RS.replace("x.signum()", "x.signum() * dual::FACTOR");
    let more =
        "dual.path = 'dual'\n[dev-dependencies]\ndual = { path = 'dual', features = ['twice'] }";
    let package = Package::with_manifest("exemplary", more, &library);
    package.write(
        "dual/Cargo.toml",
        manifest("dual", "[features]\ntwice = []"),
    );
    let factor = "pub const FACTOR: i32 = if cfg!(feature = \"twice\") { 2 } else { 1 };";
    package.write("dual/src/lib.rs", factor);
    package.write("examples/one.rs", format!("{WRONG_RS} fn main() {{}}"));
    package.json(&["-j", "-1"]).finds(&["sign: equivalent"]);
    for targets in ["--example=one", "--all-targets"] {
        let refuted = [
            "sign: not-equivalent result",
            "wrong: not-equivalent result",
        ];
        package.json(&["build", targets]).exits(1).finds(&refuted);
    }
}

#[test]
fn the_report_names_the_route_and_verbose_says_why_it_left_mir() {
    let growing = r#"
        #[keq::equivalent_to("legacy.c", "sign")]
        pub fn grown(x: i32) -> i32 {
            let mut text = String::from(" a ");
            text.push(' ');
            x.signum() * text.trim().len() as i32
        }
    "#;
    let package = Package::new("routes", &[SIGN_RS, growing].concat());
    let routes = |arguments: &[&str]| -> Vec<String> {
        let pairs = package.json(arguments).exits(0).pairs();
        pairs
            .iter()
            .map(|it| text(&it["frontend"]).into())
            .collect()
    };
    assert_eq!(routes(&[]), ["mir", "llvm"]);
    assert_eq!(routes(&["--frontend", "llvm"]), ["llvm", "llvm"]);
    package.keq(&["-v"]).prints("MIR could not be followed: ");
    let only_mir = package.json(&["--frontend", "mir"]);
    only_mir
        .exits(3)
        .finds(&["sign: equivalent", "grown: inconclusive unsupported"]);
}

#[test]
fn only_a_terminal_gets_a_progress_bar() {
    let package = Package::new("progress", SIGN_RS);
    let piped = package.keq(&[]);
    assert!(!piped.exits(0).stderr.contains("0/1"));
    let mut terminal = std::process::Command::new("script");
    terminal.args([
        "-qec",
        "stty cols 80; \"$TOOL\" keq --no-cache",
        "/dev/null",
    ]);
    terminal.current_dir(&package.root).envs([
        ("TOOL", env!("CARGO_BIN_EXE_cargo-keq").into()),
        ("TERM", "xterm".into()),
        ("CARGO_NET_OFFLINE", "true".into()),
        ("CARGO_TARGET_DIR", shared_target()),
    ]);
    Run::of(terminal.env_remove("NO_COLOR"))
        .exits(0)
        .prints("] 0/1: sign");
}
