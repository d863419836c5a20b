//! Types with `represents`: when they are closed, their errors, and what is proposed for them.

use serde_json::{Value, json};

use crate::support::{Package, Run};

const HEADER: &str = "struct gauge { unsigned level; };
static inline unsigned gauge_peek(const struct gauge *g) { return g->level; }
";
const GAUGE: &str = "#include \"gauge.h\"
static void put(struct gauge *g, unsigned level) { g->level = level; }
#define gauge_set lib_gauge_set
void gauge_set(struct gauge *g, unsigned level) { put(g, level); }
void gauge_feed(struct gauge *g, const unsigned char *p, unsigned long n) { if (n) put(g, p[0]); }
int unrelated(int x) { return x; }
";
const READ: &str = "#include \"gauge.h\"
unsigned gauge_read(const struct gauge *g) { return g->level; }
";
const LIBRARY: &str = r#"
#[keq::represents("gauge.h", "struct gauge")]
pub struct Gauge { #[keq(c = "level")] value: u32 }
impl Gauge {
    #[keq::equivalent_to("gauge.c", "gauge_set", requires = level != 7)]
    pub fn set(&mut self, level: u32) { self.value = level }
    #[keq::equivalent_to("./gauge.c", "gauge_feed")]
    pub fn feed(&mut self, p: &[u8]) { if let Some(&it) = p.first() { self.value = it.into() } }
    #[keq::equivalent_to("read.c", "gauge_read")]
    pub fn read(&self) -> u32 { self.value }
}
"#;

fn package(name: &str) -> Package {
    let package = Package::new(name, LIBRARY);
    for (file, text) in [("gauge.h", HEADER), ("gauge.c", GAUGE), ("read.c", READ)] {
        package.write(file, text);
    }
    package
}

fn the_type(run: &Run) -> Value {
    let report: Value = serde_json::from_str(&run.stdout).expect(&run.stderr);
    report["types"][0].clone()
}

#[track_caller]
fn lacks(run: &Run, missing: &[&str]) {
    let own = the_type(run);
    assert_eq!(own["missing"], json!(missing));
    assert_eq!(own["closed"], missing.is_empty());
}

const DEV: &str = "--profile=dev";

#[test]
fn only_whole_proofs_with_the_type_close_it() {
    let package = package("closed");
    let run = package.json(&["--html=page"]);
    lacks(run.exits(0), &[]);
    let provisos = json!([
        "`gauge_peek`: it is `static` in a header, and not proven",
        "`lib_gauge_set`: only inputs that meet `requires`: level != 7"
    ]);
    assert_eq!(the_type(&run)["provisos"], provisos);
    let sentence = "every sequence of calls of its 3 functions agrees, with provisos";
    assert!(package.read("page/index.html").contains(sentence));
    (package.keq(&["coverage", DEV]))
        .prints(&format!("closed Gauge vs gauge.h:struct gauge: {sentence}"));
    lacks(&package.json(&["set", "feed", DEV]), &["gauge_read"]);

    let bounded = LIBRARY.replace("_feed\"", "_feed\", requires = p.len() < 9");
    let apart = bounded.replace(
        "read(&self) -> u32 { self.value }",
        "read(g: &u32) -> u32 { *g }",
    );
    package.write("src/lib.rs", apart);
    (package.keq(&[DEV]).exits(0))
        .prints("it lacks a whole proof of `gauge_feed`, `gauge_read`")
        .prints("3 pairs: 2 equivalent, 1 bounded; 0 of 1 type closed");
}

#[test]
fn the_baseline_keeps_a_type_closed_and_its_options_as_they_are() {
    let (package, baseline) = (package("closed-gate"), "--baseline=baseline.json");
    package.keq(&[DEV, baseline, "--update-baseline"]).exits(0);
    let merged = || {
        for shard in ["1", "2"] {
            let run = package.json(&[DEV, baseline, &format!("--shard={shard}/2")]);
            assert_eq!(the_type(run.exits(0))["closed"], false);
            package.write(&format!("{shard}.json"), run.stdout);
        }
        package.json(&["merge", "1.json", "2.json"])
    };
    lacks(merged().exits(0), &[]);

    let further = "struct panel { struct gauge *left; };\nvoid reset(struct panel *p) { p->left->level = 0; }";
    package.write("read.c", format!("{READ}{further}"));
    lacks(merged().exits(1), &["reset"]);
    (package.keq(&[DEV, baseline]).exits(1))
        .prints("`Gauge` was closed, and now it lacks a whole proof of `reset`");
    package.keq(&[DEV, baseline, "--update-baseline"]).exits(0);
    package.keq(&[DEV, baseline]).exits(0);

    let skipping = LIBRARY.replace("value: u32 }", "value: u32, #[keq(skip)] _cache: () }");
    package.write("src/lib.rs", skipping);
    (package.keq(&[DEV, baseline]).exits(1)).prints(
        "represents `struct gauge` with `_cache: skip; value: c = level`, and did with `value: c = level`",
    );
}

#[test]
fn a_cached_proof_rests_on_its_types_and_not_on_their_places() {
    let package = package("closed-cache");
    let run = |library: String| {
        package.write("src/lib.rs", library);
        let run = package.json(&[DEV, "--cache-dir=cache", "--no-remedies", "Gauge::set"]);
        let pair = &run.pairs()[0];
        (pair["verdict"].clone(), pair["cached"].clone())
    };
    let library = LIBRARY.replace("gauge\")]", "gauge\", invariant = self.value != BAD)]");
    let with = |before: &str, bad: u32| format!("{before}const BAD: u32 = {bad};{library}");
    assert_eq!(run(with("", 7)), (json!("equivalent"), json!(false)));
    let earlier = crate::support::SIGN_RS;
    assert_eq!(run(with(earlier, 7)), (json!("equivalent"), json!(true)));
    assert_eq!(run(with("", 8)), (json!("not-equivalent"), json!(false)));
}

#[test]
fn a_mistake_in_a_types_c_is_told_once() {
    let package = package("closed-mistakes");
    for (wrong, message) in [
        ("guage\"", "gauge.h does not define the type `struct guage`"),
        (
            "gauge\", c_invariant = \"self->depth\"",
            "the option \"self->depth\" for `struct gauge` does not compile",
        ),
    ] {
        let library = LIBRARY.replace("struct gauge\"", &format!("struct {wrong}"));
        package.write("src/lib.rs", library);
        let run = package.keq(&[DEV]);
        run.exits(2).prints("3 pairs: 3 errors");
        assert_eq!(run.stdout.matches(message).count(), 1, "{}", run.stdout);
    }
}

#[test]
fn a_leak_is_confirmed_by_a_native_run() {
    let run = Package::at("tests/pairs/represents").json(&[DEV, "Note::drop"]);
    let found = &run.exits(1).pairs()[0]["counterexample"];
    assert_eq!(found["difference"]["reference"], "not freed");
    assert_eq!(found["replayed"], true);
}

const PARSER_C: &str = "#include <stdlib.h>
struct json { unsigned char *text; size_t fill, room; int depth; };
struct json *json_create(void) { return calloc(1, sizeof(struct json)); }
void json_free(struct json *j) { free(j->text); free(j); }
size_t json_length(const struct json *j) { return j->fill; }
int json_peek(const struct json *j, unsigned char *next) {
    if (!j->fill) return 1;
    *next = j->text[0];
    return 0;
}
long json_last(const struct json *j) { return j->fill ? (long)j->fill - 1 : -1; }
struct other { float depth; };
size_t other_length(const struct other *o) { return 0; }
";

/// The lines that start with `+` are those that `suggest` is to add.
const PARSER_RS: &str = r#"#[derive(Default)]
+#[keq::represents("legacy.c", "struct json", drop = "json_free")]
pub struct Parser {
+    #[keq(c = "text", len = "fill", cap = "room")]
    input: Vec<u8>,
    pub depth: i32,
}
impl Parser {
+    #[keq::equivalent_to("legacy.c", "json_create")]
    pub fn new() -> Self { Self::default() }
+    #[keq::equivalent_to("legacy.c", "json_length")]
    pub fn len(&self) -> usize { self.input.len() }
+    #[keq::equivalent_to("legacy.c", "json_peek", out(next), returns = |r| r.map_or(1, |_| 0))]
    pub fn peek(&self) -> Option<u8> { self.input.first().copied() }
+    #[keq::equivalent_to("legacy.c", "json_last", returns = |r| r.map_or(-1, |v| v as i64))]
    pub fn last(&self) -> Option<usize> { self.input.len().checked_sub(1) }
}
"#;

#[test]
fn a_type_gets_its_attributes_from_suggest_or_from_its_one_error() {
    let library = |has: fn(&str) -> bool| {
        let lines = PARSER_RS
            .lines()
            .filter(|it| !it.starts_with('+') || has(it));
        String::from_iter(lines.flat_map(|it| [it.trim_start_matches('+'), "\n"]))
    };
    let package = Package::new("closed-suggested", &library(|_| false));
    package.write("legacy.c", PARSER_C);
    for said in ["5 attributes added, 0 left out", "0 attributes added"] {
        package.keq(&["suggest", "--write", DEV]).prints(said);
        assert_eq!(package.read("src/lib.rs"), library(|_| true));
    }
    lacks(package.json(&[DEV]).exits(0), &[]);

    package.write("src/lib.rs", library(|it| it.contains("equivalent_to")));
    let run = package.keq(&[DEV]);
    (run.exits(2).prints("4 pairs: 4 errors"))
        .prints(r#"#[keq(c = "text", len = "fill", cap = "room")] on `input`"#);
    assert_eq!(run.stdout.matches("error:").count(), 1, "{}", run.stdout);

    package.write("src/lib.rs", library(|_| true));
    let loose = [
        "compare",
        "src/lib.rs:Parser::last",
        "src/lib.rs:Parser::last",
    ];
    package.keq(&loose).exits(0);
}
