//! `[[package.metadata.keq.port]]`.

use serde_json::Value;

use crate::support::{Package, Run, manifest, text};

const SHARED_H: &str = "static inline unsigned low_bit(unsigned x) { return x & 1; }\n";

const FIRST_C: &str = r#"
#include "shared.h"
struct counter { unsigned hits; unsigned spare; };
unsigned Twice(unsigned x);
static unsigned step(unsigned x) { return x + 1; }
unsigned quadruple(unsigned x) { return Twice(Twice(x)) + low_bit(0); }
unsigned off_by_one(unsigned x) { return step(x); }
unsigned old_name(unsigned n) { return 100 / n; }
void counter_hit(struct counter *c) { c->hits++; }
void counter_free(struct counter *c) { (void)c; }
"#;

const SECOND_C: &str = r#"
#include "shared.h"
static unsigned step(unsigned x) { return x + 2; }
unsigned Twice(unsigned x) { return 2 * x; }
unsigned not_ported(unsigned x) { return step(x) + low_bit(x); }
unsigned doubled(unsigned x) { return x; }
unsigned generic(unsigned x) { return x; }
unsigned made(unsigned x) { return x; }
unsigned mistyped(unsigned x) { return x; }
"#;

/// In the oldest edition, with private modules and functions.
const LIBRARY: &str = r#"#![forbid(unsafe_code)]
mod inner;
pub struct Counter { count: u32 }
impl Counter {
    fn counter_hit(&mut self) { self.count = self.count.wrapping_add(1) }
}
#[cfg(any())]
fn quadruple(_: u32) -> u32 { 0 }
fn quadruple(x: u32) -> u32 { inner::twice(inner::twice(x)) }
fn off_by_one(x: u32) -> u32 { x.wrapping_add(1 + (x == 7) as u32) }
fn step(x: u32) -> u32 { x.wrapping_add(1) }
fn doubled(x: u32) -> u32 { x }
fn generic<T>(x: T) -> T { x }
macro_rules! make { ($name:ident) => { fn $name(x: u32) -> u32 { x } } }
make!(made);
fn mistyped(x: u32) -> u32 { x }
"#;

const INNER: &str = r#"//! A module of its own.
#[inline]
pub fn twice(x: u32) -> u32 { x.wrapping_mul(2) }
fn LowBit(x: u32) -> u32 { x % 2 }
fn new_name(n: u32) -> u32 { if n == 0 { 0 } else { 100 / n } }
fn doubled(x: u32) -> u32 { x }
"#;

const PORT: &str = r#"some-port = { path = "port" }

[[package.metadata.keq.port]]
crate = "some-port"
c_files = ["c/*.c"]

[package.metadata.keq.port.functions]
old_name = { rust = "inner::new_name", options = "requires = n > 0" }
counter_free = { replaced = "Drop" }
mistyped = { options = "requires = x.is_empty()" }
gone = { rust = "absent" }

[package.metadata.keq.port.types]
"struct counter" = { options = "c_ignores(spare)", fields = { count = 'c = "hits"' } }
"#;

fn with_c(package: &Package) {
    package.write("c/shared.h", SHARED_H);
    package.write("c/first.c", FIRST_C);
    package.write("c/second.c", SECOND_C);
    // So many that they are preprocessed together.
    for name in ["third", "fourth"] {
        package.write(&format!("c/{name}.c"), format!("const int {name} = 1;\n"));
    }
}

fn document(run: &Run) -> Value {
    serde_json::from_str(&run.stdout).unwrap()
}

#[test]
fn a_dependency_is_paired_by_name_and_each_mistake_is_its_own() {
    let package = Package::with_manifest("whole", PORT, "");
    with_c(&package);
    package.write("port/Cargo.toml", "[package]\nname = 'some-port'\n");
    package.write("port/src/lib.rs", LIBRARY);
    package.write("port/src/inner.rs", INNER);
    let flags = ["--profile=dev", "--cache-dir=cache", "-j1"];

    let run = package.json(&flags);
    run.exits(2).finds(&[
        "some_port::absent: error",
        "some_port::generic: error",
        "some_port::made: error",
        "some_port::inner::twice: equivalent",
        "some_port::inner::LowBit: equivalent",
        "some_port::inner::new_name: equivalent",
        "some_port::inner::doubled: error",
        "some_port::Counter::counter_hit: equivalent",
        "some_port::quadruple: equivalent",
        "some_port::off_by_one: not-equivalent result",
        "some_port::step: error",
        "some_port::mistyped: error",
    ]);
    let pairs = run.pairs();
    let named = |name: &str| pairs.iter().find(|it| text(&it["name"]).ends_with(name));
    for (name, message) in [
        ("absent", "no file of `c_files` defines `gone`"),
        ("generic", "as in `with(T = …)`"),
        ("made", "a macro or a build script makes `made`"),
        ("doubled", "may be `inner::doubled` or `doubled`; say which"),
        ("step", "c/first.c and c/second.c each define `step`"),
        ("mistyped", "no method named `is_empty`"),
    ] {
        let said = text(&named(name).unwrap()["message"]);
        assert!(said.contains(message), "{said}");
    }
    let refuted = &named("off_by_one").unwrap()["counterexample"];
    assert_eq!(refuted["replayed"], true);
    assert_eq!(package.read("port/src/lib.rs"), LIBRARY);

    let settled = "\"c/first.c:step\" = { rust = \"step\" }\n\
                   \"c/second.c:step\" = { replaced = \"a constant\" }\n\
                   doubled = { rust = \"crate::doubled\" }\n\
                   generic = { options = \"with(T = u32)\" }\n\
                   made = { replaced = \"a macro\" }\n";
    let start =
        PORT.find("mistyped").unwrap()..PORT.find("\n[package.metadata.keq.port.t").unwrap();
    let port = PORT.replace(&PORT[start], settled);
    package.write("Cargo.toml", manifest("whole", &port) + "[workspace]\n");
    let coverage = document(package.json(&[&["coverage"], &flags[..]].concat()).exits(0));
    let figures = ["total", "proven", "failing", "unpaired", "replaced"].map(|it| &coverage[it]);
    assert_eq!(figures, [12, 9, 1, 2, 3]);

    // A filter changes the entries in the C, and no verdict that is kept.
    let again = package.json(&[&["quadruple", "twice"], &flags[..]].concat());
    let pairs = again.exits(0).pairs();
    assert!(pairs.len() == 2 && pairs.iter().all(|it| it["cached"] == true));

    // The same command sees an edit to a callee, on either side.
    let quadruple = |status| {
        package
            .json(&[&["quadruple"], &flags[..]].concat())
            .exits(status)
            .pairs()
    };
    quadruple(0);
    package.write("c/second.c", SECOND_C.replace("2 * x", "3 * x"));
    quadruple(1);
    package.write("port/src/inner.rs", INNER.replace("mul(2)", "mul(3)"));
    quadruple(0);
}

#[test]
fn init_makes_a_port_of_the_package_and_the_baseline_guards_it() {
    let library = "fn twice(x: u32) -> u32 { x.wrapping_mul(2) }\n\
                   #[keq::equivalent_to(\"c/second.c\")]\npub fn doubled(x: u32) -> u32 { x }\n\
                   pub fn quadruple(x: u32) -> u32 { twice(twice(x)) }\n";
    let package = Package::new("own-port", library);
    with_c(&package);
    let init = package.keq(&["init", "--port"]);
    (init.exits(0)).prints("`c_files = [\"*.c\", \"c/*.c\"]` in [[package.metadata.keq.port]]");
    (package.keq(&["init", "--port"]).exits(0)).prints("already set up");

    let flags = ["--baseline=baseline.json", "--cache-dir=cache"];
    let update = package.json(&[&flags[..], &["--update-baseline"]].concat());
    update.exits(0).finds(&[
        "doubled: equivalent",
        "own_port::twice: equivalent",
        "own_port::quadruple: equivalent",
    ]);
    let baseline = package.read("baseline.json");
    assert!(!baseline.contains("third.c") && !baseline.contains(package.root.to_str().unwrap()));
    let shards =
        ["--shard=1/2", "--shard=2/2"].map(|it| package.json(&[&flags[..], &[it]].concat()));
    assert_eq!(
        shards
            .map(|it| it.exits(0).pairs().len())
            .iter()
            .sum::<usize>(),
        3
    );

    package.write("c/first.c", FIRST_C.replace("quadruple", "fourfold"));
    (package.keq(&flags).exits(1)).prints("`own_port::quadruple` is no longer paired");
}

#[test]
fn a_mistake_in_a_port_is_named() {
    let package = Package::new("bad-port", "pub struct Other;");
    with_c(&package);
    package.write("broken.c", "int f(void) { return }");
    for (port, message) in [
        ("", "`c_files` must name the C"),
        ("c_file = []", "unknown key `c_file`; the keys are `crate`,"),
        ("c_files = ['d/*.c']", "`d/*.c` matches no file"),
        ("c_files = ['[']", "`[` is no pattern"),
        ("c_files = ['broken.c']", "expected expression"),
        (
            "c_files = ['c/*.c']\ncrate = 'none'",
            "no dependency named `none`",
        ),
        (
            "c_files = ['c/*.c']\nfunctions.f.name = 'g'",
            "in `functions.f`, unknown key `name`",
        ),
        (
            "c_files = ['c/*.c']\ntypes.counter.rust = 'Other'",
            "uses a type `counter`",
        ),
    ] {
        let more = format!("[[package.metadata.keq.port]]\n{port}");
        package.write("Cargo.toml", manifest("bad-port", &more) + "[workspace]\n");
        (package.keq(&["list", "--profile=dev"]).exits(2)).complains(message);
    }
}

#[test]
fn a_global_is_the_other_sides_only_if_no_third_could_be() {
    let rust = |module: &str, file: &str, name: &str| {
        format!(
            "pub mod {module} {{ static mut {name}: u32 = 0;
                #[keq::equivalent_to(\"{file}\", \"{module}\")]
                pub unsafe fn f(p: *mut u32) {{ unsafe {{ *p = {name}; {name} = 1 }} }} }}\n"
        )
    };
    let c = |function: &str, name: &str| {
        format!("void {function}(unsigned *p) {{ *p = {name}; {name} = 1; }}\n")
    };
    let library = [
        rust("alone", "a.c", "ONLY"),
        // Two in Rust, and one in C.
        rust("first", "a.c", "SPLIT"),
        rust("second", "a.c", "SPLIT"),
        // Each module has that of its file.
        rust("a", "a.c", "OWN"),
        rust("b", "b.c", "OWN"),
        // One in Rust, and another in a file that this pair does not have.
        rust("joined", "a.c", "TWICE"),
    ];
    let package = Package::new("namesakes", &library.concat());
    let a = [
        ("alone", "only"),
        ("first", "split"),
        ("second", "split"),
        ("a", "own"),
        ("joined", "twice"),
    ];
    let a = a.map(|(function, name)| c(function, name)).concat();
    package.write(
        "a.c",
        "static unsigned only, split, own, twice;\n".to_owned() + &a,
    );
    package.write(
        "b.c",
        "static unsigned own, twice;\n".to_owned() + &c("b", "own") + &c("other", "twice"),
    );
    package.json(&["--profile=dev", "--timeout=2"]).finds(&[
        "alone::f: equivalent",
        "first::f: inconclusive unsupported",
        "second::f: inconclusive unsupported",
        "a::f: equivalent",
        "b::f: equivalent",
        "joined::f: inconclusive unsupported",
    ]);
}
