//! From a failure to its fix: emitted tests, and remedies.

use std::process::Command;

use crate::support::{Package, Run, shared_target, text};

/// The outcome of each test of a plain `cargo test`, in which no clang can be found.
fn cargo_test(package: &Package) -> Vec<String> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["test", "--offline", "--tests", "--no-fail-fast"]);
    cargo.env("CARGO_TARGET_DIR", shared_target());
    let run = Run::of(cargo.env("KEQ_CLANG", "none").current_dir(&package.root));
    assert!(
        !run.stderr.contains("keq_counterexamples.rs:"),
        "{}",
        run.stderr
    );
    let lines = run
        .stdout
        .lines()
        .filter(|it| it.starts_with("test keq_") || it.contains("::keq_"));
    let outcomes = lines.filter_map(|line| Some(line.split_once(" ... ")?.1.to_owned()));
    outcomes.collect()
}

#[test]
fn emitted_tests_fail_until_the_port_is_fixed() {
    const TESTS: &str = "tests/keq_counterexamples.rs";
    let (fixture, package) = (
        Package::at("tests/regressions"),
        Package::new("emitted", ""),
    );
    let library = fixture.read("src/lib.rs").replace('\n', "\r\n");
    package.write("src/lib.rs", &library);
    package.write(TESTS, "#![allow(unused)]\n// Mine.");
    for file in ["legacy.c", "src/main.rs"] {
        package.write(file, fixture.read(file));
    }

    let run = package.keq(&["--emit-tests", "--no-remedies"]);
    run.exits(1)
        .complains("no test for `untestable::narrow`: a `domain` fault")
        .complains("no test for `untestable::twice`: the reference is undefined")
        .complains("no test for `untestable::note`: the outcome depends on the external function")
        .complains("no test for `untestable::spin`: a test cannot tell whether a call ends");
    // A stub finds the struct on the stack.
    let report = run.stdout.split("`callbacks::announce` is not").nth(1);
    let report = report.unwrap().split("\nerror[").next().unwrap();
    assert!(
        report.contains("confirmed by running both compiled"),
        "{report}"
    );
    assert_eq!(run.stderr.matches("no test").count(), 4, "{}", run.stderr);
    assert_eq!(cargo_test(&package), ["FAILED"; 23]);

    let files = ["src/lib.rs", "src/main.rs", TESTS];
    let written = files.map(|file| package.read(file));
    let mut new_lines = written[0].split_inclusive('\n');
    assert!((library.split_inclusive('\n')).all(|old| new_lines.any(|new| new == old)));
    assert!(!written[0].replace("\r\n", "").contains('\n'));
    assert!(written[2].starts_with("#![allow(unused)]\n// Mine.\n"));
    assert!(written[2].contains(r#"("<script>]]>\"'\\\n*/{}")"#));

    let again = package.keq(&["--emit-tests", "--no-remedies", "sign", "bump"]);
    assert_eq!(again.exits(1).stderr.matches("Kept test").count(), 2);
    assert_eq!(files.map(|file| package.read(file)), written);

    for (file, text) in files.iter().zip(written) {
        package.write(file, text.replace("BUG: bool = true", "BUG: bool = false"));
    }
    assert_eq!(cargo_test(&package), ["ok"; 23]);
}

const REMEDIES_C: &str = r#"
int twice(int x) { return x + x; }
int quotient(int a, int b) { return a / b; }
unsigned last(const unsigned char *bytes, unsigned long n) { return n ? bytes[n - 1] : 0; }
unsigned sum(const unsigned char *bytes, unsigned long n) {
    unsigned total = 0;
    for (unsigned long i = 0; i < n; i++) total += bytes[i];
    return total;
}
"#;

const REMEDIES_RS: &str = r#"
#[keq::equivalent_to("legacy.c", "twice", OPTIONS_0 c_flags = ["-DA"])]
pub fn wrapping(x: i32) -> i32 { x.wrapping_mul(2) }

#[keq::equivalent_to("legacy.c", "twice", OPTIONS_1)]
pub fn wide(x: i64) -> i32 { (x as i32).wrapping_mul(2) }

#[keq::equivalent_to("legacy.c", "sum", OPTIONS_2 unwind = 20, requires = bytes.len() != 1 || bytes[0] > 0)]
pub fn even_first(bytes: &[u8]) -> u32 {
    let mut total = 0u32;
    let (even, odd) = (bytes.iter().step_by(2), bytes.iter().skip(1).step_by(2));
    for &byte in even.chain(odd) { total = total.wrapping_add(byte.into()); }
    total
}

#[keq::equivalent_to("legacy.c", "twice")]
pub fn saturating(x: i32) -> i32 { x.saturating_mul(2) }

#[keq::equivalent_to("legacy.c", requires = a >= 0)]
pub fn quotient(a: i32, b: i32) -> i32 { a.checked_div(b).unwrap_or(0) }

#[keq::equivalent_to("legacy.c")]
pub fn last(bytes: &[u8]) -> u32 { bytes.iter().take(6).last().map_or(0, |&it| it.into()) }
"#;

/// The library, with each of `options` in the place of what follows its marker, if it repeats that.
fn with_options(options: &[&str]) -> String {
    let lines = REMEDIES_RS.lines().map(|line| {
        let Some((start, rest)) = line.split_once("OPTIONS_") else {
            return format!("{line}\n");
        };
        let (index, own) = rest.split_at(1);
        match options.get(index.parse::<usize>().unwrap()) {
            Some(option) => format!("{start}{option})]\n"),
            None => format!("{start}{own}\n"),
        }
    });
    lines.collect()
}

#[test]
fn a_remedy_that_is_said_to_prove_does_so_when_it_is_pasted() {
    let strict = "[package.metadata.keq]\nc_ub = 'deny'";
    let package = Package::with_manifest("remedies", strict, &with_options(&[]));
    package.write("legacy.c", REMEDIES_C);
    let run = package.json(&["--timeout", "3"]);
    let pairs = run.exits(1).pairs();
    let remedies = Vec::from_iter(pairs.iter().map(|pair| &pair["remedies"][0]));
    let options = Vec::from_iter(remedies.iter().map(|it| text(&it["option"])));
    assert_eq!(
        options[..2],
        [
            r#"c_flags = ["-DA", "-fwrapv"]"#,
            r#"c_flags = ["-fwrapv"], domain = "common""#,
        ]
    );
    assert!(
        options[2].starts_with("requires = bytes.len() <= ")
            && options[2].ends_with(" && (bytes.len() != 1 || bytes[0] > 0)"),
        "{}",
        run.stdout
    );
    assert!(
        remedies[..3].iter().all(|it| it["proves"] == true),
        "{}",
        run.stdout
    );
    assert!(pairs.iter().all(|pair| pair["verdict"] != "equivalent"));
    assert_eq!(remedies[3]["proves"], false);
    assert_eq!(remedies[3]["reason"], "result");
    // No bound is offered where it would hide a difference.
    assert!(remedies[4].is_null() && remedies[5].is_null());

    package.write("src/lib.rs", with_options(&options[..3]));
    let pasted = package.keq(&["wrapping", "wide", "even_first", "saturating"]);
    pasted
        .prints("2 equivalent, 1 bounded")
        .prints(r#"with `c_flags = ["-fwrapv"]`, the pair is still not equivalent"#);
}

const RING_C: &str = r#"
#include <stdlib.h>
struct ring { unsigned char *slots; unsigned long len, at; };
struct ring *ring_new(unsigned char bits) {
    struct ring *r = malloc(sizeof *r);
    *r = (struct ring){ calloc(1ul << (bits & 7), 1), 1ul << (bits & 7), 0 };
    return r;
}
void ring_put(struct ring *r, unsigned char x) { r->slots[r->at] = x; r->at = (r->at + 1) & (r->len - 1); }
unsigned char ring_next(const struct ring *r) { return r->slots[r->at]; }
"#;

const RING: &str = r#"
#[keq::represents("legacy.c", "struct ring")]
pub struct Ring { slots: Box<[u8]>, at: usize }
impl Ring {
    #[keq::equivalent_to("legacy.c", "ring_new")]
    pub fn new(bits: u8) -> Self { Self { slots: vec![0; 1 << (bits & 7)].into(), at: 0 } }
    #[keq::equivalent_to("legacy.c", "ring_put")]
    pub fn put(&mut self, x: u8) {
        self.slots[self.at] = x;
        self.at = if self.at + 1 == self.slots.len() { 0 } else { self.at + 1 };
    }
    #[keq::equivalent_to("legacy.c", "ring_next")]
    pub fn next(&self) -> u8 { self.slots.get(self.at).map_or(0, |&it| it) }
}
"#;

#[test]
fn a_missing_invariant_is_inferred_unless_it_would_hide_a_fault() {
    let package = Package::new("inferred", RING);
    package.write("legacy.c", RING_C);
    let remedies = |arguments: &[&str]| {
        let pairs = package
            .json(&[&["--profile=dev"], arguments].concat())
            .exits(1)
            .pairs();
        Vec::from_iter(pairs.iter().map(|pair| pair["remedies"][0].clone()))
    };
    let option = "invariant = self.at < self.slots.len() && self.slots.len().is_power_of_two()";
    let found = remedies(&[]);
    assert!(found[0].is_null(), "{found:?}");
    for remedy in &found[1..] {
        assert_eq!([&remedy["option"], &remedy["on"]], [option, "Ring"]);
    }
    // Without `put`, `at` would seem to stay zero.
    assert!(remedies(&["new", "next"]).iter().all(|it| it.is_null()));

    let pasted = RING.replace("ring\")", &format!("ring\", {option})"));
    package.write("src/lib.rs", pasted);
    package
        .keq(&["--profile=dev"])
        .exits(0)
        .prints("closed Ring");

    package.write(
        "src/lib.rs",
        RING.replace("self.at + 1 ==", "self.at + 1 == 5 || self.at + 1 =="),
    );
    assert!(remedies(&[]).iter().all(|it| it.is_null()));
}
