//! `--emit`, `--without` and `--solver`.

mod solver;

use std::fs;

use serde_json::Value;
use z3::{SatResult, Solver};

use crate::support::{Package, text, verdict};

const C: &str = "
#include <stddef.h>
unsigned mix(unsigned x, unsigned y, unsigned z) { return (x & y) | (~x & z); }
unsigned rounds(unsigned x, unsigned y, unsigned z) {
    for (int i = 0; i < 30; i++)
        x = mix(x, y, z) * 0x9e3779b1 ^ x >> 3;
    return x;
}
unsigned char parity(const unsigned char *p, size_t n) {
    unsigned char all = 0;
    while (n--) all ^= *p++;
    return all;
}
int same(int x) { return x; }
void cap(unsigned char *p) { for (int i = 0; i < 2; i++) if (p[i] > 9) p[i] = 9; }
";

const RUST: &str = r#"
#[keq::equivalent_to("legacy.c")]
pub fn mix(x: u32, y: u32, z: u32) -> u32 { z ^ (x & (y ^ z)) }
#[keq::equivalent_to("legacy.c", "mix")]
pub fn near_miss(x: u32, y: u32, z: u32) -> u32 { mix(x, y, z) ^ u32::from(y ^ z == 0x6b8f21d4) }

pub mod bytes {
    #[keq::equivalent_to("legacy.c", requires = data.len() <= 4)]
    #[keq::equivalent_to("legacy.c")]
    pub fn parity(data: &[u8]) -> u8 { data.iter().fold(0, |all, byte| all ^ byte) }
    #[keq::equivalent_to("legacy.c", "parity", requires = data.len() <= 5)]
    #[keq::equivalent_to("legacy.c", "parity")]
    pub fn up_to_four(data: &[u8]) -> u8 { parity(&data[..data.len().min(4)]) }
}

#[keq::equivalent_to("legacy.c", "same")]
pub fn wider(x: i64) -> i64 { x }
#[keq::equivalent_to("legacy.c")]
pub fn cap(p: &mut [u8; 2]) { *p = p.map(|it| it.min(9)) }
"#;

/// Its rounds meet only by sweeping.
const ROUNDS: &str = r#"
#[keq::equivalent_to("legacy.c")]
pub fn rounds(mut x: u32, y: u32, z: u32) -> u32 {
    for _ in 0..30 {
        x = (x & y).wrapping_add(!x & z).wrapping_mul(0x9e3779b1) ^ x >> 3;
    }
    x
}
"#;

const VERDICTS: [&str; 8] = [
    "mix: equivalent",
    "near_miss: not-equivalent result",
    "bytes::parity: equivalent",
    "bytes::parity: equivalent",
    "bytes::up_to_four: not-equivalent result",
    "bytes::up_to_four: not-equivalent result",
    "wider: not-equivalent domain",
    "cap: equivalent",
];

/// The rest of the pair's note that begins with `start`.
fn note<'a>(pair: &'a Value, start: &str) -> Option<&'a str> {
    let mut notes = pair["notes"].as_array()?.iter();
    notes.find_map(|note| text(note).strip_prefix(start))
}

fn package(name: &str, library: &str) -> Package {
    let package = Package::new(name, library);
    package.write("legacy.c", C);
    package
}

#[test]
fn a_miter_is_unsatisfiable_exactly_if_its_pair_is_equivalent() {
    let run = package("miters", RUST).json(&["--emit", "smt2,timings"]);
    let pairs = run.finds(&VERDICTS).pairs();
    let mut files = Vec::new();
    for pair in &pairs {
        assert!(note(pair, "timings: explore ").is_some(), "{pair}");
        let Some(path) = note(pair, "the SMT-LIB miter is in ") else {
            let why = note(pair, "there is no SMT-LIB miter: a loop");
            files.push(why.map_or("", |_| "unbounded"));
            continue;
        };
        let solver = Solver::new();
        solver.from_string(fs::read_to_string(path).unwrap());
        let wanted = match verdict(pair).as_str() {
            "equivalent" => SatResult::Unsat,
            _ => SatResult::Sat,
        };
        assert_eq!(solver.check(), wanted, "{path}");
        files.push(path.split_once("target/keq/smt2/miters/").unwrap().1);
    }
    let wanted = [
        "mix.smt2",
        "near_miss.smt2",
        "bytes.parity.smt2",
        "unbounded",
        "bytes.up_to_four.smt2",
        "unbounded",
        "wider.smt2",
        "cap.smt2",
    ];
    assert_eq!(files, wanted);
}

#[test]
fn no_verdict_changes_without_a_technique() {
    let package = package("techniques", &[RUST, ROUNDS].concat());
    let wanted = [&VERDICTS[..], &["rounds: equivalent"]].concat();
    let details = |pairs: &[Value]| pairs[VERDICTS.len()]["details"].to_string();
    let with_all = package.json(&["-v"]).finds(&wanted).pairs();
    assert!(details(&with_all).contains("by sweeping"));

    for technique in ["normal-forms", "sweeping"] {
        let run = package.json(&["-v", "--timeout", "1", "--without", technique]);
        let pairs = run.pairs();
        assert_eq!(pairs.len(), wanted.len());
        for (pair, full) in pairs.iter().zip(&with_all) {
            let is_same = verdict(pair) == verdict(full);
            assert!(is_same || pair["verdict"] == "inconclusive", "{pair}");
        }
        assert_ne!(details(&pairs), details(&with_all));
        assert!(technique != "sweeping" || !details(&pairs).contains("by sweeping"));
    }
}
