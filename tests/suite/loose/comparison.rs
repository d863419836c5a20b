//! `cargo keq compare`.

use std::process::Command;
use std::thread;

use serde_json::json;

use super::{assert_mentions, compare, files, table};
use crate::support::{Package, Run, SIGN_C};

#[test]
fn c_is_compared_with_c() {
    table(
        &files(),
        "old.c:sign new.c                                   => equivalent
         old.c:sign new.c:sign_wrong                        => not-equivalent result
         old.c:half new.c                                   => equivalent
         old.c:half new.c:half_wrong                        => not-equivalent result
         old.c:shifted new.c                                => equivalent
         old.c:shifted new.c:shifted_wrong                  => not-equivalent result
         old.c:sum new.c --len a=n                          => equivalent
         old.c:sum new.c:sum_wrong --len a=n                => not-equivalent result
         old.c:spaces new.c --nul-terminated s              => equivalent
         old.c:greet new.c                                  => equivalent
         old.c:greet new.c:greet_wrong                      => not-equivalent calls
         old.c:add new.c:add_wrong                          => equivalent
         new.c:add_wrong old.c:add                          => not-equivalent rust-undefined
         old.c:add new.c:add_wrong --c-ub deny              => not-equivalent c-undefined
         old.c:add new.c:add_wrong --c-ub deny --c-flags -fwrapv => equivalent
         old.c:add new.c:add_wrong --c-ub exclude           => equivalent
         old.c:sign new.c:sign_wrong --c-requires '-1 >= x' => equivalent
         old.c:scale new.c --c-args 'value, factor, 1' --returns '(unsigned)result' => equivalent",
    );
    let both_overflow = compare(&files(), "old.c:add new.c", "equivalent");
    assert_mentions(&both_overflow["notes"], "the reference is undefined");
}

#[test]
fn a_pointer_without_a_length_is_no_hidden_bound() {
    table(
        &files(),
        "old.c:sum new.c:sum_wrong     => not-equivalent result
         old.c:trace new.c:trace_wrong => not-equivalent result
         old.c:field new.c:field_wrong => not-equivalent result
         old.c:mark new.c              => inconclusive unsupported
         old.c:mark new.c:mark_wrong   => not-equivalent memory",
    );
    for (arguments, assumption) in [
        ("old.c:sum new.c", "every amount from there on is covered"),
        ("old.c:trace new.c", "`m` points to 9 elements"),
        (
            "old.c:mark new.c --disjoint node,before",
            "`node` points to one element",
        ),
    ] {
        assert_mentions(
            &compare(&files(), arguments, "equivalent")["assumptions"],
            assumption,
        );
    }
    let stops_early = compare(&files(), "old.c:has_zero new.c", "error");
    assert_mentions(&stops_early["help"], "--len a=");
}

#[test]
fn an_access_beyond_a_guessed_edge_does_not_agree() {
    for (function, wanted) in [
        ("walk", "--len a="),
        ("trailer", "--len h="),
        ("declared", "--len a="),
        ("second", "--nul-terminated s"),
        ("prefix", "before the place that `s` points to"),
        ("indexed", "before the place that `a` points to"),
        ("container", "before the place that `p` points to"),
        ("unget", "before the place that `t.at` points to"),
    ] {
        let arguments = format!("edges.c:{function} edges.c:{function}_wrong");
        assert_mentions(
            &compare(&files(), &arguments, "inconclusive unsupported"),
            wanted,
        );
    }
    table(
        &files(),
        "edges.c:walk edges.c:walk_wrong --len a=2                 => not-equivalent result
         edges.c:declared edges.c:declared_wrong --len a=4         => inconclusive extent
         edges.c:indexed edges.c:indexed_wrong --requires 'i >= 0' => equivalent",
    );
}

#[test]
fn a_namesake_of_a_library_function_is_not_taken_for_it() {
    table(
        &files(),
        "namesakes.c:complains namesakes.c                 => equivalent
         namesakes.c:complains namesakes.c:complains_wrong => not-equivalent result
         namesakes.c:gives_up namesakes.c:gives_up_wrong   => equivalent
         namesakes.c:logs namesakes.c:logs_wrong           => inconclusive unsupported
         namesakes.c:rounds namesakes.c:rounds_wrong       => inconclusive unsupported
         namesakes.c:divides namesakes.c:divides_wrong     => inconclusive unsupported
         namesakes.c:connects namesakes.c:connects_wrong   => not-equivalent result",
    );
}

#[test]
fn a_pointer_in_a_global_or_a_field_may_be_null() {
    table(
        &files(),
        "edges.c:lazy edges.c:lazy_wrong     => not-equivalent result
         edges.c:absent edges.c:absent_wrong => not-equivalent result
         edges.c:absent edges.c:absent_wrong --requires 't->at' => equivalent
         edges.c:total edges.c               => equivalent
         edges.c:total edges.c:total_wrong   => not-equivalent result",
    );
}

#[test]
fn a_pointer_to_any_amount_of_memory_may_be_null() {
    let folder = Package::empty("loose-null");
    folder.write(
        "a.c",
        "unsigned tested(const unsigned *a, unsigned char i) { return a ? a[i] : 0; }
         unsigned untested(const unsigned *a, unsigned char i) { return a[i]; }",
    );
    table(
        &folder,
        "a.c:tested a.c:untested              => not-equivalent rust-undefined
         a.c:tested a.c:untested --requires a => equivalent
         a.c:untested a.c:tested              => equivalent",
    );
}

#[test]
fn an_enum_holds_any_number() {
    let arguments = "edges.c:both_flags edges.c:both_flags_wrong";
    compare(&files(), arguments, "not-equivalent result");
    let narrowed = format!("{arguments} --requires mode[0]<3");
    compare(&files(), &narrowed, "equivalent");
}

#[test]
fn a_null_field_is_shown_and_assumed_as_such() {
    let pair = compare(
        &files(),
        "edges.c:absent edges.c:absent_wrong",
        "not-equivalent result",
    );
    assert_mentions(&pair["counterexample"]["inputs"], "at: null");
    assert_mentions(&pair["assumptions"], "aligned, unless it is null");
}

#[test]
fn data_after_a_header_is_no_padding() {
    table(
        &files(),
        "edges.c:payload edges.c               => equivalent
         edges.c:payload edges.c:payload_wrong => not-equivalent result
         edges.c:flagged edges.c:flagged_wrong => not-equivalent result
         edges.c:queued edges.c:queued_wrong   => not-equivalent memory
         edges.c:behind edges.c:behind_wrong   => not-equivalent memory",
    );
}

#[test]
fn an_invariant_does_not_take_a_spoilt_field_for_set() {
    table(
        &files(),
        "edges.c:reads_spoilt edges.c:leaves_spoilt --len t=n => not-equivalent c-undefined",
    );
}

#[test]
fn a_pointer_is_followed_if_either_side_follows_it() {
    table(
        &files(),
        "edges.c:unused_length edges.c:nothing       => equivalent
         edges.c:nothing edges.c:unused_length       => not-equivalent rust-undefined
         edges.c:nothing edges.c:unused_length --requires t => equivalent
         edges.c:unused_length_wrong edges.c:nothing => not-equivalent result",
    );
}

#[test]
fn a_parameter_and_a_global_of_one_name_are_two_inputs() {
    let arguments = "edges.c:hidden edges.c:hidden_wrong --globals level=level";
    compare(&files(), arguments, "not-equivalent result");
}

#[test]
fn the_constant_poison_is_not_zero() {
    table(
        &files(),
        "written.ll:zero written.ll:zero_masked                        => not-equivalent rust-undefined
         written.ll:zero written.ll:zero_frozen                        => inconclusive unsupported
         written.ll:zero written.ll:zero_frozen --requires 'x != 7'    => equivalent
         written.ll:zero written.ll:zero_lane --requires 'x == 0'      => equivalent
         written.ll:zero written.ll:zero_lane --requires 'x == 1'      => not-equivalent rust-undefined
         written.ll:zero written.ll:zero_inserted                      => inconclusive unsupported
         written.ll:zero written.ll:zero_inserted --requires 'x == 1'  => equivalent",
    );
}

#[test]
fn globals_of_one_name_are_bound() {
    let bound = compare(&files(), "old.c:tick new.c", "equivalent");
    assert_mentions(&bound["assumptions"], "`ticks` is equal on both sides");
    for (function, place) in [("tick_wrong", "ticks"), ("tick_stray", "only_here")] {
        let arguments = format!("old.c:tick new.c:{function}");
        let pair = compare(&files(), &arguments, "not-equivalent memory");
        assert_eq!(pair["counterexample"]["difference"]["place"], place);
    }
}

#[test]
fn what_lies_outside_two_c_functions_is_compared() {
    let folder = Package::empty("loose-outside");
    let both = "#include <errno.h>\n#include <math.h>\n#include <stdio.h>\n#include <stdlib.h>
        struct text { char *bytes; int used; }; void hook(void), note(long); unsigned busy; const char *name = \"a\";
        int named(void) { hook(); return name != 0; }
        void report(int x) { fprintf(stderr, \"%d\", x); hook(); fflush(stderr); }\n";
    let old = "unsigned limit = 10; void send_word(unsigned *);
        int over(unsigned n) { return n > limit; }
        void work(void) { busy = 1; hook(); busy = 0; }
        void put(struct text *t) { t->bytes[0] = 1; t->used = 1; }
        void get(struct text *t, float *out) { *out = 0; *out = t->bytes[0]; }
        unsigned sent(unsigned x) { send_word(&x); return x; }
        void quit(int x) { if (x) { fputs(\"bye\", stderr); exit(1); } }
        double root(double x) { return sqrt(x); }
        void wave(double x) { if (sin(x) > 2) note(1); note(2); }";
    let new = "unsigned limit = 20; void send_word(const unsigned *);
        int over(unsigned n) { return n > limit; }
        void work(void) { hook(); busy = 0; }
        void put(struct text *t) { t->bytes[0] = 1; t->used = 1; }
        void get(struct text *t, float *out) { *out = t->bytes[0]; }
        unsigned sent(unsigned x) { unsigned y = x; send_word(&y); return x; }
        void quit(int x) { if (x) exit(2); }
        double root(double x) { int old = errno; x = sqrt(x); errno = old; return x; }
        void wave(double x) { note(2); }";
    folder.write("a.c", format!("{both}{old}"));
    folder.write("b.c", format!("{both}{new}"));
    table(
        &folder,
        "a.c:over b.c                                => not-equivalent memory
         a.c:named b.c                               => equivalent
         a.c:report b.c                              => equivalent
         a.c:work b.c                                => not-equivalent calls
         a.c:put b.c                                 => equivalent
         a.c:get b.c --c-ub exclude                  => inconclusive unsupported
         a.c:get b.c --disjoint out --c-ub exclude   => equivalent
         a.c:sent b.c                                => equivalent
         a.c:quit b.c --ignores stderr               => not-equivalent abort
         a.c:quit b.c --ignores exit_status          => not-equivalent calls
         a.c:quit b.c --ignores stderr,exit_status   => equivalent
         a.c:root b.c                                => not-equivalent memory
         a.c:root b.c --ignores errno                => equivalent
         a.c:wave b.c                                => inconclusive unsupported",
    );
}

#[test]
fn rust_is_compared_with_c_and_with_rust() {
    table(
        &files(),
        "old.c:add port.rs                                   => equivalent
         old.c:sign port.rs:sign_wrong                       => not-equivalent result
         port.rs:sums::sum old.c:sum                         => equivalent
         port.rs:add old.c --release --c-flags=-fwrapv       => equivalent
         port.rs:sign sums.rs                                => equivalent
         sums.rs:sign port.rs:sign_wrong                     => not-equivalent result
         old.c:sign port.rs:Sign::wrong --c-args self.0 --requires 'self.0 != 0' => equivalent",
    );
}

#[test]
fn a_result_is_labelled_inside_its_function_on_the_llvm_route() {
    let folder = Package::empty("loose-label");
    folder.write("a.c", "int step(int x) { return x < 10 ? 1 : 2; }");
    folder.write(
        "a.rs",
        "fn step(x: i32) -> i32 {\n if x <= 10 {\n return 1;\n }\n 2\n}",
    );
    let run = folder.keq(&["compare", "a.c:step", "a.rs", "--frontend=llvm"]);
    let is_at = |line| run.stdout.contains(&format!("--> a.rs:{line}:"));
    run.exits(1).prints("Rust returns 1");
    assert!((2..=6).any(is_at), "{}", run.stdout);
}

#[test]
fn a_rust_reference_stays_the_reference() {
    let pair = compare(
        &files(),
        "port.rs:sign_wrong old.c:sign",
        "not-equivalent result",
    );
    assert_eq!(pair["reference"]["location"]["file"], "port.rs");
    assert_eq!(
        pair["sides"],
        json!({"reference": "Rust", "candidate": "C"})
    );
    let found = &pair["counterexample"];
    assert_eq!([&found["reference"], &found["candidate"]], ["1", "0"]);
    // The other way round, undefined C agrees with a panic.
    compare(
        &files(),
        "port.rs:add old.c",
        "not-equivalent rust-undefined",
    );
}

#[test]
fn poison_counts_only_where_it_is_used() {
    table(
        &files(),
        "written.ll:next written.ll:next_speculated => equivalent
         written.ll:next written.ll:next_poison     => not-equivalent rust-undefined
         written.ll:next written.ll:next_poison --requires 'x < 9' => equivalent
         written.ll:sign written.ll:sign_wrong      => not-equivalent result
         written.ll:sign port.rs                    => equivalent
         sums.rs:sign written.ll:sign_wrong         => not-equivalent result",
    );
}

#[test]
fn compiled_modules_are_compared_with_c() {
    let folder = Package::empty("modules");
    folder.write("old.c", files().read("old.c"));
    for (flags, output) in [(["-O1", "-S"], "fast.ll"), (["-g", "-c"], "debug.bc")] {
        let mut clang = Command::new(keq_front_c::Clang::find().unwrap().path);
        clang.args(flags).args(["-emit-llvm", "-o", output]);
        Run::of(
            clang
                .arg(files().root.join("new.c"))
                .current_dir(&folder.root),
        )
        .exits(0);
    }
    table(
        &folder,
        "old.c:tick fast.ll                          => equivalent
         old.c:sum fast.ll --len a=n                 => equivalent
         debug.bc:shifted old.c                      => equivalent
         old.c:shifted debug.bc:shifted_wrong        => not-equivalent result
         fast.ll:sum fast.ll:sum_wrong --len arg0=arg1 => not-equivalent result",
    );
}

#[test]
fn files_are_read_as_people_save_them_by_two_runs_at_once() {
    let folder = Package::empty("loose-saved");
    let saved = |text: &str, comment: &[u8]| {
        [
            "\u{feff}".as_bytes(),
            comment,
            text.replace('\n', "\r\n").as_bytes(),
        ]
        .concat()
    };
    folder.write("v1: old/a b.c", saved(SIGN_C, b"/* caf\xe9 */\r\n"));
    let library =
        "#[keq::equivalent_to(\"x.c\")]\npub fn sign(x: i32) -> i32 { x.signum() } // end";
    folder.write("new one.rs", saved(library, b"// caf\xe9\r\n"));
    folder.write(
        "new one.ll",
        saved(&files().read("written.ll"), b"; caf\xe9\r\n"),
    );
    thread::scope(|scope| {
        for new in ["new one.rs", "new one.rs", "new one.ll"] {
            let arguments = format!("'v1: old/a b.c:sign' '{new}'");
            let folder = &folder;
            scope.spawn(move || compare(folder, &arguments, "equivalent"));
        }
    });
    assert_eq!(folder.root.read_dir().unwrap().count(), 3);
}

#[test]
fn bad_input_is_named() {
    let folder = Package::empty("loose-mistakes");
    folder.write(
        "a.c",
        format!("{SIGN_C}int first(int *p, ...) {{ return *p; }}"),
    );
    folder.write("a.rs", "fn sign(x: i32) -> i32 { x }\nfn any<T>(x: T) {}");
    folder.write("syntax.c", "int sign(int x) {\n return x +; }");
    folder.write("syntax.rs", "fn sign(x: i32) -> i32 {\n x + }");
    folder.write("syntax.ll", "\ndefine i32 @sign(i32 %x) { ret }");
    folder.write("type.rs", "fn sign(x: i32) -> i32 { true }");
    let command = r#"[{"directory": ".", "file": "a.c", "command": "cc\u00a0-DX\u00a0a.c"}]"#;
    folder.write("one-word.json", command);
    for (arguments, message) in [
        ("a.c --compile-commands one-word.json", "badly quoted"),
        ("absent.c", "no such file: absent.c"),
        ("a.c:sing", "no function `sing` in a.c"),
        ("a.rs:sing", "no function `sing` in a.rs"),
        ("a.rs:any", "a generic function"),
        ("a.c:first", "variable number of arguments"),
        ("syntax.c", "syntax.c:2:12"),
        ("syntax.rs", "syntax.rs:2:6"),
        ("syntax.ll", "syntax.ll:2:32"),
        ("type.rs", "type.rs does not compile"),
        ("a.rs --requires 'y > 0'", "an option does not compile"),
        ("a.c --len x=1", "`x` is not a pointer"),
        ("a.c --returns 'result; }'", "must be one expression"),
    ] {
        let pair = compare(&folder, &format!("a.c:sign {arguments}"), "error");
        assert_mentions(&pair["message"], message);
    }
    for (arguments, message) in [
        (["compare", "a.c:sign", "a.py:sign"], "unknown kind of file"),
        (["compare", "a.c", "a.rs"], "no function is named"),
        (["verify", "a.rs", "--c-flags=-DX"], "needs a C file"),
        (["verify", "a.c", "--len=q=1"], "no function has all"),
    ] {
        folder.keq(&arguments).exits(2).complains(message);
    }
}

#[test]
fn text_is_laid_out_as_it_says_whichever_compiler_wrote_it() {
    let folder = Package::empty("loose-layout");
    for (file, wide) in [("old.ll", ""), ("new.ll", "-i128:128")] {
        let module = format!(
            "target datalayout = \"e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64{wide}-f80:128-n8:16:32:64-S128\"
             target triple = \"x86_64-unknown-linux-gnu\"
             define i64 @offset() {{
               %field = getelementptr {{i64, i128}}, ptr null, i32 0, i32 1
               %offset = ptrtoint ptr %field to i64
               ret i64 %offset
             }}"
        );
        folder.write(file, module);
    }
    folder.write("eight.c", "long offset(void) { return 8; }");
    compare(&folder, "eight.c:offset old.ll", "equivalent");
    compare(&folder, "eight.c:offset new.ll", "not-equivalent result");
}
