//! `init`, `suggest`, `coverage` and `completions`.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Package, Run, manifest, repository, text};

fn document(run: &Run) -> Value {
    serde_json::from_str(&run.stdout).unwrap()
}

#[test]
fn init_sets_a_workspace_up_once() {
    let workspace = Package::empty("init");
    let root = "\u{feff}# Ours.\r\n[workspace]\r\nmembers = [ 'a', 'b' ]   # both\r\n";
    workspace.write("Cargo.toml", root);
    for name in ["a", "b"] {
        let manifest = format!("[package]\nname = '{name}'\nedition = '2024'\n");
        workspace.write(&format!("{name}/Cargo.toml"), manifest);
        workspace.write(&format!("{name}/src/lib.rs"), "");
    }
    workspace.write("a/out dir/compile_commands.json", "[]");
    workspace.write("b/c/include/lib/lib.h", "");
    let manifests = || ["", "a/", "b/"].map(|it| workspace.read(&format!("{it}Cargo.toml")));

    workspace
        .keq(&["init"])
        .exits(0)
        .prints("cargo keq suggest");
    let once = manifests();
    let shared = once[0].strip_prefix(root).unwrap();
    assert!(shared.starts_with("\r\n[workspace.dependencies]\r\nkeq = { path = \""));
    assert!(shared.ends_with("/keq-runtime\" }\r\n"));
    assert!(once[1].contains("compile_commands = \"out dir/compile_commands.json\"\n"));
    assert!(once[2].contains("c_flags = [\"-Ic/include\"]\n"));
    assert!(once[2].ends_with("[dependencies]\nkeq = { workspace = true }\n"));
    workspace.keq(&["list", "--allow-empty"]).exits(0);

    workspace.keq(&["init"]).exits(0).prints("already set up");
    let wrong = workspace.keq(&["init", "--path", "a"]);
    wrong.exits(2).complains("it is not in a");
    let missing = workspace.keq(&["init", "--compile-commands", "none.json"]);
    missing.exits(2).complains("none.json");
    assert_eq!(manifests(), once);

    let url = format!("file://{}", repository().display());
    workspace
        .keq(&["init", "--git", &url, "--tag", "v1"])
        .exits(0);
    let from_git = format!("keq = {{ git = \"{url}\", tag = \"v1\" }}\r\n");
    assert!(manifests()[0].ends_with(&from_git));
    assert_eq!(manifests()[1..], once[1..]);
}

const MAIN_C: &str = r#"
#include <stdlib.h>
#include "shared.h"
struct point { unsigned x, y; };
unsigned zl_top(unsigned x) { return zl_middle(x) + 1; }
unsigned zl_point_sum(const struct point *p) { return p->x + p->y; }
int isZero(int x) { return !x; }
int head(int n, const int *items) { return n ? items[0] : 0; }
int tail(const int *items, size_t count) { return count ? items[count - 1] : 0; }
int is_empty(const char *s) { return !*s; }
int find(int x) { return -1; }
int other(int n, const int *items) { return 0; }
int any(int x) { return x; }
int crowded(int x) { return x; }
int wrong(int x) { return x; }
int stuck(int x) { __asm__("nop"); return x; }
"#;

/// The lines that start with `+` are those that `suggest` is to add.
const LIBRARY: &str = r#"+#[keq::equivalent_to("c/it's main.c", "zl_top", c_sources = ["c/util.c"])]
pub fn top(x: u32) -> u32 { (x << 1).wrapping_add(1) }
pub struct Point { x: u32, y: u32 }
impl Point {
	/// Wraps.
	#[inline(always)]
+	#[keq::equivalent_to("c/it's main.c", "zl_point_sum")]
	pub fn sum(&self) -> u32 { self.x.wrapping_add(self.y) }
}
mod private {
+    #[keq::equivalent_to("c/it's main.c", "isZero")]
    fn is_zero(x: i32) -> bool { x == 0 }
}
+#[keq::equivalent_to("c/it's main.c")]
pub fn head(items: &[i32]) -> i32 { items.first().copied().unwrap_or(0) }
+#[keq::equivalent_to("c/it's main.c", len(items = count))]
#[unsafe(no_mangle)] pub unsafe extern "C"
fn tail(items: *const i32, count: usize) -> i32 {
    if count > 0 { unsafe { *items.add(count - 1) } } else { 0 }
}
+#[keq::equivalent_to("c/it's main.c", nul_terminated(s))]
pub unsafe fn is_empty(s: *const i8) -> bool { unsafe { *s == 0 } }
pub fn find(_x: i32) -> Option<usize> { None }
pub fn other(_items: &[f32]) -> i32 { 0 }
pub fn any<T>(x: T) -> T { x }
pub mod line { pub fn crowded(x: i32) -> i32 { x } }
#[cfg(any())]
pub fn zl_middle(x: u32) -> u32 { x }
unsafe extern "C" { pub fn zl_leaf(x: u32) -> u32; }
+#[keq::equivalent_to("c/it's main.c")]
pub fn wrong(x: i32) -> i32 { !x }
+#[keq::equivalent_to("c/it's main.c")]
pub fn stuck(x: i32) -> i32 { x }"#;

#[test]
fn suggestions_are_written_once_and_coverage_counts_them() {
    let package = Package::empty("porting");
    let lines = || LIBRARY.lines();
    let saved = |lines: Vec<&str>| format!("\u{feff}{}", lines.join("\r\n"));
    let before = saved(lines().filter(|it| !it.starts_with('+')).collect());
    let after = saved(lines().map(|it| it.trim_start_matches('+')).collect());
    package.write("Cargo.toml", manifest("porting", "[workspace]"));
    package.write("src/lib.rs", &before);
    package.write("c/it's main.c", MAIN_C);
    package.write(
        "c/shared.h",
        "unsigned zl_middle(unsigned);\nstatic inline unsigned zl_leaf(unsigned x) { return x; }\n",
    );
    package.write(
        "c/util.c",
        b"#include \"shared.h\" /* \xe9 */\r\nunsigned zl_middle(unsigned x) { return 2 * zl_leaf(x); }",
    );
    package.write("target/built.c", "not C");

    let proposed = document(package.json(&["suggest"]).exits(0));
    assert_eq!(package.read("src/lib.rs"), before);
    let left_out = proposed["left_out"].as_array().unwrap().iter();
    let left_out = left_out.map(|it| format!("{}: {}", text(&it["name"]), text(&it["reason"])));
    assert_eq!(
        Vec::from_iter(left_out),
        [
            "find: the results do not bind: `Option<usize>` does not bind to `int`",
            "other: the parameters do not bind: for `_items`, `f32` does not bind to `const int`",
            "line::crowded: other code is before it on its line; add this by hand",
            "any: it is generic; annotate it by hand, and name each type but a closure's in `with`",
        ]
    );
    for said in ["8 attributes added", "0 attributes added"] {
        package.keq(&["suggest", "--write"]).exits(0).prints(said);
        assert_eq!(package.read("src/lib.rs"), after);
    }

    let coverage = document(package.json(&["coverage", "--fail-under", "57.2"]).exits(1));
    let counts = [
        "total",
        "proven",
        "failing",
        "undecided",
        "unpaired",
        "percent",
    ];
    assert_eq!(
        json!(counts.map(|key| &coverage[key])),
        json!([14, 8, 1, 1, 4, 57.1])
    );
    let functions = coverage["functions"].as_array().unwrap();
    let names = Vec::from_iter(functions.iter().map(|it| text(&it["name"])));
    assert_eq!(names[..2], ["zl_leaf", "zl_middle"]);
    assert_eq!(names.last(), Some(&"zl_top"));
    assert_eq!(functions[0]["file"], "c/shared.h");

    let part = package.keq(&["coverage", "c/util.c", "--fail-under", "0"]);
    part.exits(0)
        .prints("unpaired   zl_middle  needs zl_leaf")
        .prints("2 C functions: 0 proven");
    package.write("c/broken.c", "int f(");
    let broken = package.keq(&["coverage", "c/util.c", "c/broken.c"]);
    broken
        .exits(2)
        .prints("1 file not read")
        .complains("broken.c");
    package
        .keq(&["coverage", "none.c"])
        .exits(2)
        .complains("none.c");
}

/// Each prints what completes its argument, with our script in `./script`.
const SHELLS: [(&str, &str); 3] = [
    (
        "bash",
        r#"_cargo() { COMPREPLY=(cargos-own); }; complete -F _cargo cargo
        source ./script; source ./script
        read -ra COMP_WORDS <<<"$LINE"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        [[ $(complete -p cargo) =~ -F\ ([^ ]+) ]]
        "${BASH_REMATCH[1]}" cargo "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}""#,
    ),
    (
        "fish",
        "set fish_complete_path; complete -c cargo -n __fish_use_subcommand -a bcargos-own
        source ./script; complete -C $LINE",
    ),
    (
        "zsh",
        r#"zmodload zsh/zpty; zpty shell zsh -fi
        zpty -w shell 'autoload -U compinit; compinit -uD; source ./script; cargo() { echo $@ END$? }'
        zpty -w shell "$LINE"$'\t'; zpty -w shell exit; zpty -r shell line '*END0*'; echo $line"#,
    ),
];

#[test]
fn each_shell_completes_commands_flags_and_values() {
    let folder = Package::empty("completions");
    for (shell, program) in SHELLS {
        let script = folder.keq(&["completions", shell]);
        folder.write("script", &script.exits(0).stdout);
        let complete = |line| {
            let mut command = Command::new(shell);
            command.args(["-c", program]).env("LINE", line);
            Run::of(command.env("HOME", &folder.root).current_dir(&folder.root))
        };
        complete("cargo keq cove").prints("coverage");
        complete("cargo keq coverage --fail-u").prints("--fail-under");
        complete("cargo keq --frontend ll").prints("llvm");
        complete("cargo keq completions fi").prints("fish");
        if shell != "zsh" {
            complete("cargo b").prints("cargos-own");
        }
    }
}

const LENGTHS_C: &str = r#"
#include <string.h>
struct state { int mode, extra; };
void elsewhere(struct state *);
int reset(struct state *s) { s->mode = s->extra = 0; return 0; }
int init(struct state *s) { s->mode = 0; *((char *)s + s->extra) = 0; return 0; }
int clear(struct state *s) { memset(s, 0, s->extra); return 0; }
int hand_on(struct state *s) { elsewhere(s); return 0; }
int both(int *out) { out[0] = out[1] = 0; return 0; }
int sum(const int *p, int n) { int s = 0; for (int i = 0; i < n; i++) s ^= p[i]; return s; }
int walk(const int *p, int n) { int s = 0; while (n--) s ^= *p++; return s; }
int wipe(int *p, int n) { memset(p, 0, n * sizeof *p); return 0; }
int search(const int *p, int n) {
    int low = 0, high = n;
    while (low < high) { int mid = low + (high - low) / 2; if (p[mid]) low = mid + 1; else high = mid; }
    return low;
}
int wipe_bytes(int *p, int n) { memset(p, 0, n); return 0; }
int pairs(const int *p, int n) { int s = 0; for (int i = 0; i < n; i++) s ^= p[2 * i]; return s; }
int twice(int *p, int n) { while (n--) { *p++ = 0; *p++ = 1; } return 0; }
int scale(int *p, int n) { return *p *= n; }
"#;

#[test]
fn a_length_is_suggested_only_if_the_c_bears_it_out() {
    let functions = |names: &str, parameters: &str| {
        let one = |name| format!("pub fn {name}({parameters}) -> i32 {{ 0 }}\n");
        String::from_iter(names.split(' ').map(one))
    };
    let library = [
        "#![allow(unused)]\n#[repr(C)] pub struct State { mode: i32, extra: i32 }\n".to_owned(),
        functions("reset init clear hand_on", "s: *mut State"),
        functions("both", "out: *mut i32"),
        functions("sum walk search pairs", "p: *const i32, n: i32"),
        functions("wipe wipe_bytes twice scale", "p: *mut i32, n: i32"),
    ];
    let package = Package::new("lengths", &library.concat());
    package.write("legacy.c", LENGTHS_C);
    let proposed = document(package.json(&["suggest"]).exits(0));
    let names = |list: &str, key: &str, part: &str| {
        let entries = proposed[list].as_array().unwrap().iter();
        let fitting = entries.filter(|it| text(&it[key]).contains(part));
        Vec::from_iter(fitting.map(|it| text(&it["name"]))).join(" ")
    };
    assert_eq!(
        names("suggestions", "attribute", "len("),
        "reset sum walk search wipe"
    );
    assert_eq!(
        names("left_out", "reason", "the C does not show"),
        "init clear hand_on both pairs wipe_bytes twice scale"
    );
}

const BUFFERS_C: &str = r#"
#include <stddef.h>
size_t strip(const char *text, size_t n, char *out) {
    char *end = out;
    for (; n; n--, text++) if (*text != ' ') *end++ = *text;
    return end - out;
}
void ramp(unsigned *dst, unsigned n) { for (unsigned i = 0; i < n; i++) dst[i] = i; }
void initial(char *dst, unsigned char c) { dst[0] = 'a' + (c & 7); dst[1] = 0; }
void twice(const char *s, size_t n, char *dst) { for (size_t i = 0; i < 2 * n; i++) dst[i] = s[i / 2]; }
"#;

#[test]
fn a_buffer_is_suggested_with_the_size_that_the_c_shows() {
    let library = "
        pub fn strip(text: &[u8]) -> Vec<u8> { text.iter().copied().filter(|&it| it != b' ').collect() }
        pub fn ramp(n: u32) -> Vec<u32> { (0..n).collect() }
        pub fn initial(c: u8) -> String { char::from(b'a' + (c & 7)).into() }
        pub fn twice(s: &[u8]) -> Vec<u8> { s.iter().flat_map(|&it| [it; 2]).collect() }
    ";
    let package = Package::new("buffers", library);
    package.write("legacy.c", BUFFERS_C);
    (package.keq(&["suggest"]).exits(0))
        .prints("out(out[text.len()]), returns = |r| r.len())")
        .prints("out(dst[n as usize]))")
        .prints("out(dst[2]))")
        .prints("left out twice");
}
