//! Work is counted: a verdict and its count repeat, and an undecided pair is paid for once.

use serde_json::Value;

use crate::support::{Package, Run, text, verdict};

const LEGACY_C: &str = r#"
typedef unsigned long u64;
static unsigned up(unsigned x) { return x + 77; }
static unsigned down(unsigned x) { return x ^ 1000; }
unsigned either(unsigned x) { return (x & 1 ? up : down)(x); }
unsigned lower(unsigned x) { return down(x); }
unsigned lehmer(unsigned x) { return (u64)x * 16807 % 2147483647; }
int by_25(unsigned x) { return x * 0xc28f5c29u <= 0x0a3d70a3u; }
u64 count(const unsigned char *p, u64 n) { u64 r = 0; while (n--) r += *p++ == 9; return r; }
int settles(u64 n) { while (n > 1) n = n & 1 ? 3 * n + 1 : n / 2; return 1; }
"#;

/// These call through pointers, and need Z3, induction and a search.
const VARIED_RS: &str = r#"
fn up(x: u32) -> u32 { x.wrapping_add(77) }
fn down(x: u32) -> u32 { x ^ 1000 }
#[keq::equivalent_to("legacy.c")]
pub fn lower(x: u32) -> u32 { down(x) }
#[keq::equivalent_to("legacy.c", "lehmer")]
pub fn folded(x: u32) -> u32 { let y = u64::from(x) * 16807; (((y >> 31) + (y & 0x7fff_ffff)) % 0x7fff_ffff) as u32 }
#[keq::equivalent_to("legacy.c", "either")]
pub fn late_either(x: u32) -> u32 { [down as fn(u32) -> u32, up][x as usize & 1](x) }
#[keq::equivalent_to("legacy.c", "by_25")]
pub fn late_by_25(x: u32) -> i32 { (x % 25 == 0).into() }
#[keq::equivalent_to("legacy.c", "count")]
pub fn late_count(p: &[u8]) -> usize { p.iter().filter(|&&it| it == 9).count() }
#[keq::equivalent_to("legacy.c", "count")]
pub fn late_miscount(p: &[u8]) -> usize { p.iter().take(300).filter(|&&it| it == 9).count() }
"#;

const SETTLES_RS: &str = r#"
#[keq::equivalent_to("legacy.c")]
pub fn settles(_n: u64) -> i32 { 1 }
"#;

const SCRAMBLED_RS: &str = r#"
#[keq::equivalent_to("legacy.c", "count")]
pub fn scrambled(p: &[u8]) -> usize {
    let mut code = 0x55;
    for &byte in p { code = ((code ^ 0x55) + usize::from(byte == 9)) ^ 0x55; }
    code ^ 0x55
}
"#;

fn package(name: &str, library: &str) -> Package {
    let package = Package::new(name, library);
    package.write("legacy.c", LEGACY_C);
    package
}

#[test]
fn a_pair_takes_the_same_work_whatever_its_worker_did_before() {
    let package = package("budget-repeats", VARIED_RS);
    let late = |run: Run| -> Vec<(String, u64)> {
        let pairs = run.pairs().into_iter();
        let late = pairs.filter(|pair| text(&pair["name"]).starts_with("late"));
        (late.map(|pair| (verdict(&pair), pair["work"].as_u64().unwrap()))).collect()
    };
    let first = late(package.json(&["--no-cache", "--no-remedies", "-j1"]));
    let verdicts = Vec::from_iter(first.iter().map(|(verdict, _)| verdict));
    let proven = "equivalent";
    assert_eq!(verdicts, [proven, proven, proven, "not-equivalent result"]);
    assert!(first.iter().all(|&(_, work)| work > 0));
    // The last run takes its counts from the cache.
    for _ in 0..2 {
        let again = package.json(&["late", "--cache-dir=cache", "--no-remedies", "-j4"]);
        assert_eq!(late(again), first);
    }
}

#[test]
fn a_failed_induction_names_what_it_could_not_relate() {
    package("budget-unrelated", SCRAMBLED_RS)
        .keq(&["--no-cache", "--no-remedies", "--timeout", "1"])
        .prints("at the loops of C at legacy.c:")
        .prints("`c.r` could not be related to `rust.code`");
}

#[test]
fn an_undecided_pair_is_kept_for_the_same_budget_and_code() {
    let package = package("budget-kept", SETTLES_RS);
    let run = |timeout| -> Value {
        let flags = ["--cache-dir=cache", "--no-remedies", "--timeout", timeout];
        package.json(&flags).pairs().remove(0)
    };
    let (first, again) = (run("1"), run("1"));
    assert_eq!(verdict(&first), "inconclusive timeout");
    assert!(text(&first["message"]).starts_with("1 s of work were not enough"));
    assert!(text(&first["help"][0]).contains("`--timeout`"));
    let work = first["work"].as_u64().unwrap();
    assert!((1_000_000_000..2_000_000_000).contains(&work), "{work}");
    assert_eq!([&first["cached"], &again["cached"]], [false, true]);
    for field in ["verdict", "reason", "message", "help", "work"] {
        assert_eq!(again[field], first[field]);
    }
    assert_eq!(run("2")["cached"], false);
    package.write("legacy.c", LEGACY_C.replace("3 * n + 1", "n - 1"));
    assert_eq!(run("1")["cached"], false);
}

#[test]
fn a_loop_that_outlasts_unwind_is_no_timeout() {
    let package = package("budget-loop", &SETTLES_RS.replace(")]", ", unwind = 4)]"));
    let run = package.json(&["--no-remedies", "--profile=dev"]);
    run.finds(&["settles: inconclusive loop"])
        .prints("`unwind`");
}
