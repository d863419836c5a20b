//! A proof says which lengths its options limit, and which lines of the C it never runs.

use serde_json::{Value, json};

use crate::support::{Package, text};

const C: &str = "static unsigned twice(unsigned x) { return x + x; }
static unsigned never(unsigned x) { return x; }
unsigned first(const unsigned char *p, unsigned long n) {
    if (n > 70000)
        return never(7);
    return n ? twice(p[0]) : 0;
}
unsigned tiny(const unsigned char *p, unsigned char n) { return n ? p[0] : 0; }
unsigned clip(unsigned x) {
    if (x * 3ul > 1000)
        return 0;
    return twice(x);
}
";

fn package(name: &str, pairs: &[(&str, &str)]) -> Package {
    let mut library = "const FEW: usize = 4;
        #[keq::equivalent_to(\"legacy.c\", requires = x < 9)] pub fn clip(x: u32) -> u32 { x * 2 }"
        .to_owned();
    for (index, (function, option)) in pairs.iter().enumerate() {
        let factor = if *function == "first" { 2 } else { 1 };
        library += &format!(
            "\n#[keq::equivalent_to(\"legacy.c\", \"{function}\", {option})]
            pub fn p{index}(p: &[u8]) -> u32 {{ p.first().map_or(0, |&it| u32::from(it) * {factor}) }}"
        );
    }
    let package = Package::new(name, &library);
    package.write("legacy.c", C);
    package
}

#[test]
fn a_bound_is_found_by_what_the_options_mean() {
    let cases = [
        ("first", "requires = p.len() <= FEW", Some(4)),
        ("first", "requires = p.len() >> 16 == 0", Some(65535)),
        ("first", "c_requires = \"n == 2 || n == 8\"", Some(8)),
        ("first", "requires = p.len() <= 65536", None),
        ("first", "requires = p.len() == 4", None),
        ("tiny", "requires = !p.is_empty()", None),
        ("tiny", "requires = p.len() < 255", Some(254)),
    ];
    let package = package("bounds", &cases.map(|(name, option, _)| (name, option)));
    for _ in ["fresh", "cached"] {
        let pairs = package.json(&["--cache-dir=cache"]).exits(0).pairs();
        assert!(pairs[0]["bounded"] == false && pairs[0]["unreached"] == json!([11]));
        for (pair, (function, option, most)) in pairs[1..].iter().zip(cases) {
            let bounds = Vec::from_iter(most.map(|most| format!("p.len() <= {most}")));
            assert_eq!(pair["bounds"], json!(bounds), "{option}");
            assert_eq!(pair["bounded"], most.is_some());
            let unreached = Vec::from_iter((function == "first").then_some(5));
            assert_eq!(pair["unreached"], json!(unreached), "{option}");
        }
    }
    for format in ["human", "markdown", "junit"] {
        (package.keq(&["--cache-dir=cache", "--format", format]))
            .prints("proven only for p.len()")
            .prints("no compared input runs line 5");
    }
    for format in ["human", "markdown", "sarif"] {
        (package.keq(&["--cache-dir=cache", "--format", format]))
            .prints("8 pairs: 4 equivalent, 4 bounded");
    }
}

#[test]
fn coverage_credits_what_a_proof_runs_through_and_counts_bounds_apart() {
    let package = package("credits", &[("first", "requires = p.len() <= FEW")]);
    let run = package.json(&["coverage"]);
    let report: Value = serde_json::from_str(&run.exits(0).stdout).unwrap();
    let functions = report["functions"].as_array().unwrap().iter();
    let mut states = Vec::from_iter(functions.map(|it| [text(&it["name"]), text(&it["status"])]));
    states.sort_unstable();
    let wanted = [
        ["clip", "proven"],
        ["first", "bounded"],
        ["never", "unpaired"],
        ["tiny", "unpaired"],
        ["twice", "proven"],
    ];
    assert_eq!(states, wanted);
    (package.keq(&["coverage", "--fail-under=50"]).exits(1))
        .prints("2 proven (40%, 1 through a caller), 1 bounded");
}
