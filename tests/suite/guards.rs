//! Edits that keep every pair proven, and yet must not pass the baseline.

use crate::support::{Package, Run, SIGN_RS, manifest, text};

const JUDGED: [&str; 3] = ["--baseline", "baseline.json", "--cache-dir=cache"];

fn record(package: &Package) {
    let updated = [&JUDGED[..], &["--update-baseline"]].concat();
    package.keq(&updated).exits(0);
}

/// Each failing pair, as `name kind`.
fn failures(run: &Run) -> Vec<String> {
    let pairs = run.pairs().into_iter();
    let failing = pairs.filter(|it| it["baseline"]["passes"] == false);
    let lines =
        failing.map(|it| format!("{} {}", text(&it["name"]), text(&it["baseline"]["kind"])));
    lines.collect()
}

/// With each of `edits`, a file's name, a text and its replacement, made for one run.
fn after(package: &Package, edits: &[[&str; 3]], flags: &[&str]) -> Run {
    let originals = Vec::from_iter(edits.iter().map(|[file, ..]| (file, package.read(file))));
    for [file, from, to] in edits {
        let old = package.read(file);
        assert!(old.contains(from), "{file} has no {from:?}");
        package.write(file, old.replace(from, to));
    }
    let run = package.json(&[&JUDGED, flags].concat());
    (originals.iter()).for_each(|(file, text)| package.write(file, text));
    run
}

#[test]
fn a_reference_may_move_but_not_change() {
    let (c, rust) = ("legacy.c", "src/lib.rs");
    let package = Package::new(
        "edited-reference",
        r#"#[keq::equivalent_to("legacy.c", requires = n < 999)]
        pub fn blocks(n: u32) -> u32 { n >> 4 }
        fn model(n: u32) -> u32 { n % 8 }
        #[keq::equivalent_to(model)]
        pub fn rest(n: u32) -> u32 { n & 7 }"#,
    );
    package.write("size.h", "static const unsigned SIZES[] = {16};");
    package.write(
        c,
        "#include <assert.h>\n#include \"size.h\"\nvoid complain(int line);
        static unsigned size(void) { return SIZES[0]; }
        unsigned unrelated(void) { return 1; }
        unsigned blocks(unsigned n) {
            assert(n < 5000);
            if (n > 2000) complain(__LINE__);
            return n / size();
        }",
    );
    record(&package);
    let harmless = [
        [c, "#include <", "/* Sizes. */\n\n#include <"],
        [c, "size()", "block_size()"],
        [c, "size(void)", "block_size(void)"],
        [c, "return 1;", "return 2;"],
        [rust, "fn model", "\n\n// The model.\nfn model"],
    ];
    after(&package, &harmless, &[]).exits(0);
    let matching = [
        ["size.h", "16", "32"],
        [rust, ">> 4", ">> 5"],
        [rust, "% 8", "% 4"],
        [rust, "& 7", "& 3"],
    ];
    assert_eq!(
        failures(after(&package, &matching, &[]).exits(1)),
        ["blocks other-reference", "rest other-reference"]
    );

    // As after an upgrade of clang.
    let mut baseline: serde_json::Value =
        serde_json::from_str(&package.read("baseline.json")).unwrap();
    baseline["pairs"][0]["code"]["digests"]["dev"][0] = "another".into();
    baseline["pairs"][0]["code"]["digests"]["dev"][1] = "one".into();
    package.write("baseline.json", baseline.to_string());
    after(&package, &[], &[]).exits(0);
    after(&package, &matching[..2], &[]).exits(1);
}

#[test]
fn a_function_that_was_proven_cannot_be_left_behind() {
    let rust = "src/lib.rs";
    let package = Package::new(
        "bypassed",
        r#"pub mod port;
        pub fn sign(x: i32) -> i32 { x }
        #[keq::equivalent_to("legacy.c", "sign")] pub fn one(x: i32) -> i32 { port::sign(x) }
        #[keq::equivalent_to("legacy.c", "sign")] pub fn two(x: i32) -> i32 { port::sign(x + 0) }
        #[keq::equivalent_to("legacy.c", "sign")] pub fn three(x: i32) -> i32 { port::Sign::of(x) }"#,
    );
    let generic = "pub fn of<T: Into<i32>>(x: T) -> i32 {\n x.into().clamp(-1, 1) }";
    let port = format!(
        "pub fn sign(x: i32) -> i32 {{ x.signum() }}\npub struct Sign;\nimpl Sign {{ {generic} }}"
    );
    package.write("src/port.rs", port);
    record(&package);
    let one = [rust, "port::sign(x)", "x.signum()"];
    let two = [rust, "port::sign(x + 0)", "x.signum()"];
    let three = [rust, "port::Sign::of(x)", "x.signum()"];
    // Another proof still reaches it, within the run or outside; or it is gone.
    after(&package, &[one], &[]).exits(0);
    after(&package, &[one], &["one"]).exits(0);
    after(&package, &[three, ["src/port.rs", generic, ""]], &[]).exits(0);

    let run = after(&package, &[one, two, three], &[]);
    let wanted = ["one bypassed", "two bypassed", "three bypassed"];
    assert_eq!(failures(run.exits(1).prints("`port::Sign::of`")), wanted);
    package.write("report.json", &run.stdout);
    let merged = package.json(&[&["merge", "report.json"][..], &JUDGED].concat());
    assert_eq!(failures(merged.exits(1)), wanted);
}

#[test]
fn another_build_fails() {
    let dependency = "limits = { path = 'limits', package = 'guarded-limits' }";
    let package = Package::with_manifest("other-build", dependency, SIGN_RS);
    let limits = manifest("guarded-limits", "[features]\nsmall = []");
    package.write("limits/Cargo.toml", limits);
    package.write("limits/src/lib.rs", "");
    package.write("build.rs", "fn main() { print!(\"\"); }");
    record(&package);
    let edits = [
        [
            "Cargo.toml",
            "path = 'limits'",
            "features = ['small'], path = 'limits'",
        ],
        ["build.rs", "\"\"", "\"cargo::rustc-cfg=slow\""],
        [
            "Cargo.toml",
            "[workspace]",
            "[workspace]\nmetadata.keq.profile.release.c_flags = ['-DA']",
        ],
    ];
    (after(&package, &edits, &[]).exits(1))
        .prints("with the feature `small` of `guarded_limits`")
        .prints("with `--cfg=slow`")
        .prints("with `-DA`");
    (after(&package, &[], &["--profile=dev"]).exits(1))
        .prints("no longer proven in the profile `release`");
}

#[test]
fn an_undecided_pair_is_run_natively() {
    let package = Package::new(
        "undecided-and-run",
        r#"#[keq::equivalent_to("legacy.c")]
        pub fn sign(x: i32) -> i32 { unsafe { std::arch::asm!("nop") }; x.signum() }"#,
    );
    record(&package);
    (after(&package, &[], &[]).exits(0))
        .finds(&["sign: inconclusive unsupported"])
        .prints("the sides agreed when run on");
    let wrong = ["src/lib.rs", "x.signum()", "x.signum().max(0)"];
    (after(&package, &[wrong], &[]).exits(1)).finds(&["sign: not-equivalent result"]);
}

#[test]
fn a_null_or_overlapping_call_stays_covered() {
    let rust = "src/lib.rs";
    let package = Package::new(
        "arranged",
        r#"#[keq::equivalent_to("legacy.c", len(a = 1, b = 1), requires = true)]
        pub unsafe fn both(a: *const u8, b: *const u8) -> bool { !a.is_null() && !b.is_null() }"#,
    );
    let c = "_Bool both(const unsigned char *a, const unsigned char *b) { return a && b; }";
    package.write("legacy.c", c);
    record(&package);
    after(&package, &[[rust, "= true", "= 1 < 2"]], &[]).exits(0);
    for (edit, lost) in [
        ([rust, "= true", "= !b.is_null()"], "`b` is null"),
        (["legacy.c", "*a", "*restrict a"], "`a` and `b` overlap"),
    ] {
        after(&package, &[edit], &[]).exits(1).prints(lost);
    }
}

/// The release before version 3 wrote the baseline and the shards of this package.
#[test]
fn an_earlier_releases_baseline_passes_and_guards() {
    let (sample, rust) = (Package::at("tests/gate/released"), "src/lib.rs");
    let features = "[features]\ndefault = ['a']\na = []";
    let package = Package::with_manifest("released", features, &sample.read("lib.rs"));
    let shards = ["shard-1.json", "shard-2.json"];
    for file in ["legacy.c", "build.rs", "baseline.json"]
        .iter()
        .chain(&shards)
    {
        package.write(file, sample.read(file));
    }
    let merge = [&["merge"][..], &shards, &JUDGED].concat();
    package.keq(&merge).exits(0);

    // Raw pointers may overlap now. The other two were never compared.
    let unsaid = "from = 2), disjoint(to, from), ignores(errno, exit_status)";
    package.write(rust, sample.read("lib.rs").replace("from = 2)", unsaid));
    (after(&package, &[], &[]).exits(0)).complains("can be tightened for 7 pairs");
    let weaker = [
        [
            rust,
            "c\")]\npub fn noted",
            "c\", ignores(stdout))]\npub fn noted",
        ],
        [rust, "len(p = n)", "len(p = n), requires = n < 9"],
        [rust, "] < 128", "] < 127"],
        [
            rust,
            "c\")]\npub fn doubled",
            "c\", c_flags = [\"-DA\"])]\npub fn doubled",
        ],
    ];
    assert_eq!(
        failures(after(&package, &weaker, &[]).exits(1)),
        [
            "noted new-assumption",
            "first_raw narrower",
            "first narrower",
            "doubled other-flags"
        ]
    );

    record(&package);
    let run = after(&package, &[], &[]);
    assert!(!run.exits(0).stderr.contains("tightened"));
    (package.keq(&merge).exits(1)).prints("no longer proven in the profile `release`");
}
