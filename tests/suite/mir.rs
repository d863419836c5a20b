//! What the MIR route must follow by itself, where falling back would hide that it cannot.

use crate::support::{Package, text};
use crate::verdicts::compare;

const MIR: &[&str] = &["--frontend", "mir"];

fn verdicts(package: &Package) -> Vec<String> {
    let pairs = package.json(MIR).pairs().into_iter();
    pairs.map(|pair| text(&pair["verdict"]).into()).collect()
}

#[test]
fn the_ways_to_a_panic() {
    compare("tests/pairs/undefined", MIR);
}

#[test]
fn a_thread_local_elsewhere_in_the_crate() {
    let library = r#"
        thread_local!(static CALLS: std::cell::Cell<u32> = const { std::cell::Cell::new(0) });
        pub fn count() { CALLS.set(CALLS.get() + 1) }

        #[keq::equivalent_to("legacy.c")]
        pub fn sign(x: i32) -> i32 { x.signum() }
    "#;
    let package = Package::new("thread_local", library);
    assert_eq!(verdicts(&package), ["equivalent"]);
}

#[test]
fn a_dependency_with_the_crate_s_own_names() {
    let library = r#"
        #[inline(never)]
        pub fn step(x: i32) -> i32 { x | 1 }

        #[keq::equivalent_to("legacy.c", "sign")]
        pub fn right(x: i32) -> i32 { inner::run(x) }

        #[keq::equivalent_to("legacy.c", "sign")]
        pub fn wrong(x: i32) -> i32 { inner::run(step(x)) }
    "#;
    let dependency = "
        mod namesake { #[inline(never)] pub fn step(x: i32) -> i32 { x.signum() } }
        pub mod other { #[inline(never)] pub fn step(x: i32) -> i32 { x } }
        pub fn run(x: i32) -> i32 { other::step(namesake::step(x)) }
    ";
    let package = Package::with_manifest("namesake", "inner = { path = \"inner\" }\n", library);
    let manifest = "[package]\nname = \"inner\"\nedition = \"2021\"\n";
    package.write("inner/Cargo.toml", manifest);
    package.write("inner/src/lib.rs", dependency);
    assert_eq!(verdicts(&package), ["equivalent", "not-equivalent"]);
}
