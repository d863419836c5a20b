//! What the MIR route must follow by itself, where falling back would hide that it cannot.

use crate::support::{Package, manifest, text};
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

/// rustc's debug info gives no members for `Node<[u8; 2]>`, which it meets inside `Node<u8>`.
#[test]
fn a_type_that_holds_another_instance_of_itself() {
    let library = r#"
        pub struct Node<T> { pub value: T, pub next: std::marker::PhantomData<Link<T>> }
        pub struct Link<T>(T, Node<[u8; 2]>);
        #[repr(C)]
        pub struct Both(Node<u8>, Node<[u8; 2]>);

        #[inline(never)]
        fn pass(both: Both) -> Both { both }
        fn same(x: u8) -> u8 { x }
        #[keq::equivalent_to(same)]
        pub fn moved(x: u8) -> u8 {
            let both = pass(unsafe { std::mem::transmute([0, 0, x]) });
            unsafe { std::mem::transmute::<Both, [u8; 3]>(both)[2] }
        }

        fn with_a_zero() -> Both { unsafe { std::mem::transmute([1u8, 0, 1]) } }
        #[keq::equivalent_to(with_a_zero)]
        pub fn ones() -> Both { unsafe { std::mem::transmute([1u8; 3]) } }
    "#;
    let verdicts = verdicts(&Package::new("hollow_types", library));
    assert_eq!(verdicts[0], "equivalent");
    assert_ne!(verdicts[1], "equivalent");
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

#[test]
fn a_result_is_labelled_where_it_is_chosen() {
    let library = r#"
#[keq::equivalent_to("legacy.c", "sign")]
pub fn early(x: i32) -> i32 {
    if x == 5 {
        return 7;
    }
    x.signum()
}
#[keq::equivalent_to("legacy.c", "sign")]
pub fn constant(_: i32) -> i32 {
    7
}
"#;
    let package = Package::new("labels", library);
    // rustc's LLVM IR has no place for a constant that is only returned.
    for (route, constant) in [
        ("mir", "    7"),
        ("llvm", "pub fn constant(_: i32) -> i32 {"),
    ] {
        let run = package.keq(&["--frontend", route, "--no-remedies"]);
        let lines = Vec::from_iter(run.exits(1).stdout.lines());
        let labels = lines
            .windows(2)
            .filter(|it| it[1].ends_with("Rust returns 7"));
        let labelled = Vec::from_iter(labels.filter_map(|it| Some(it[0].split_once("| ")?.1)));
        assert_eq!(labelled, ["        return 7;", constant], "{route}");
    }
}

/// Each near miss would be proven if its declaration's name were taken at face value.
#[test]
fn a_declaration_leads_to_its_symbol() {
    let library = r#"
        unsafe extern "C" {
            safe fn sign(x: i32) -> i32;
            safe fn exported(x: i32) -> i32;
            #[link_name = "floor"]
            safe fn ceil(x: f64) -> f64;
        }

        #[keq::equivalent_to("legacy.c", "sign")]
        pub fn plain(x: i32) -> i32 { sign(x) }

        #[keq::equivalent_to("legacy.c", "sign")]
        pub fn ported(x: i32) -> i32 { exported(x) }

        #[keq::equivalent_to("legacy.c", "sign")]
        pub fn not_the_wrapper(x: i32) -> i32 { inner::ffi::wrapped(x) }
        pub fn wrapper(x: i32) -> i32 { inner::wrapped(x) }

        #[keq::equivalent_to("legacy.c")]
        pub fn up(x: f64) -> f64 { ceil(x) }
    "#;
    let dependency = r#"
        #[unsafe(no_mangle)]
        pub extern "C" fn exported(x: i32) -> i32 { x.min(1) }
        pub mod ffi { unsafe extern "C" { pub safe fn wrapped(x: i32) -> i32; } }
        pub fn wrapped(x: i32) -> i32 { x.signum() }
    "#;
    let reference = "
        #include <math.h>
        int sign(int x) { return (x > 0) - (x < 0); }
        int exported(int x) { return sign(x); }
        int wrapped(int x) { return x; }
        double up(double x) { return ceil(x); }
    ";
    let package = Package::with_manifest("declared", "inner.path = 'inner'\n", library);
    package.write("legacy.c", reference);
    package.write("inner/Cargo.toml", manifest("inner", ""));
    package.write("inner/src/lib.rs", dependency);
    let refused = "inconclusive";
    assert_eq!(
        verdicts(&package),
        ["equivalent", refused, "not-equivalent", refused]
    );
    package.json(&[]).finds(&[
        "plain: equivalent",
        "ported: not-equivalent result",
        "not_the_wrapper: not-equivalent result",
        "up: not-equivalent result",
    ]);
}

#[test]
fn a_binary_s_table_does_not_fix_its_library_s_variable() {
    let library = "
        pub static mut STEP: i32 = 1;
        #[inline(never)]
        pub fn step() -> i32 { unsafe { STEP } }
    ";
    let binary = r#"
        static mut STEP: i32 = 1;
        #[keq::equivalent_to("legacy.c")]
        fn sign(x: i32) -> i32 { if x > 0 { twins::step() } else { x.signum() } }
        fn main() { std::process::exit(sign(unsafe { STEP })) }
    "#;
    let package = Package::new("twins", library);
    package.write("src/main.rs", binary);
    assert_ne!(verdicts(&package)[0], "equivalent");
}

#[test]
fn a_crate_with_a_name_from_the_sysroot_is_read_as_it_is_written() {
    let library = r#"
        #[keq::equivalent_to("legacy.c", "half")]
        pub fn panics(x: u32) -> u32 { assert!(x % 2 == 0); x / 2 }
        #[keq::equivalent_to("legacy.c", "half")]
        pub fn goes_on(x: u32) -> u32 { if x % 2 == 1 { own::panicking::report() } x / 2 }"#;
    let more = "own = { path = 'core', package = 'core' }";
    let package = Package::with_manifest("namesake-crate", more, library);
    let half =
        "#include <stdlib.h>\nunsigned half(unsigned x) { if (x % 2) abort(); return x / 2; }";
    package.write("legacy.c", half);
    package.write(
        "core/Cargo.toml",
        "[package]\nname = 'core'\nedition = '2024'",
    );
    package.write(
        "core/src/lib.rs",
        "pub mod panicking { pub fn report() {} }",
    );
    (package.json(&[])).finds(&["panics: equivalent", "goes_on: not-equivalent abort"]);
}

#[test]
fn a_namesake_of_a_modelled_routine_is_read_as_written() {
    let library = r#"fn has_zero(bytes: &[u8; 2]) -> bool { bytes[0] == 0 || bytes[1] == 0 }
        #[keq::equivalent_to(has_zero)]
        pub fn theirs(bytes: &[u8; 2]) -> bool { own::slice::memchr::memchr(0, bytes).is_some() }"#;
    let more = "own = { path = 'core', package = 'core' }";
    let package = Package::with_manifest("namesake-routine", more, library);
    package.write(
        "core/Cargo.toml",
        "[package]\nname = 'core'\nedition = '2024'",
    );
    package.write(
        "core/src/lib.rs",
        "pub mod slice { pub mod memchr { pub fn memchr(_: u8, _: &[u8]) -> Option<usize> { None } } }",
    );
    (package.json(&["--frontend=llvm", "--profile=dev"])).finds(&["theirs: not-equivalent result"]);
}
