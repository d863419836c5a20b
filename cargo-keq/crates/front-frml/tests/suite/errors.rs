//! What is refused, where, and in which words.

use keq_front_frml::parse;

use crate::lowered;

/// Each `@` marks where the error must be, and the words after it are part of its message.
const MISTAKES: [(&str, &str); 30] = [
    ("@let x = 1;", "expected `fn`, found `let`"),
    (
        "fn f() {\n  let x: Int = 3@\n  assert x > 0;\n}",
        "expected `;`, found `assert`",
    ),
    (
        "fn f() { let x: Int = @; }",
        "expected an expression, found `;`",
    ),
    (
        "fn f() { assert true;@\n",
        "expected a statement or `}`, found the end",
    ),
    ("fn f(x: @Real) {}", "expected the type `Int` or `Bool`"),
    ("fn f() { let @if = 1; }", "expected a variable's name"),
    ("fn f() { assert 1 @& 2; }", "unexpected character `&`"),
    (
        "fn f() { let x = @0x10; }",
        "`0x10` is not a decimal number",
    ),
    ("fn f() {} @/* open", "no `*/`"),
    (
        "fn f() {\n\tassert @1 + 2;\n}",
        "expected `Bool`, found `Int`",
    ),
    (
        "fn f(b: Bool) { let x: Int = 1 + @b; }",
        "expected `Int`, found `Bool`",
    ),
    (
        "fn f(b: Bool) { assert b == @1; }",
        "expected `Bool`, found `Int`",
    ),
    (
        "fn f(x: Int) { assert @0 < x < 9; }",
        "expected `Int`, found `Bool`",
    ),
    (
        "fn f(x: Int) { x = @true; }",
        "expected `Int`, found `Bool`",
    ),
    ("fn f(x: Int) { if @x {} }", "expected `Bool`"),
    (
        "fn f(b: Bool) { if b { let y = 1; } assert @y > 0; }",
        "unknown variable `y`",
    ),
    (
        "fn f(b: Bool) { if b { let y = 1; } else { @y = 2; } }",
        "unknown variable `y`",
    ),
    ("fn f() { let y = @y; }", "unknown variable `y`"),
    (
        "fn @f(b: Bool) -> Int { if b { return 1; } }",
        "a path without `return`",
    ),
    (
        "fn @f(b: Bool) -> Int { if b { return 1; } else if !b { return 2; } }",
        "a path without `return`",
    ),
    ("fn f() -> Int { @return; }", "must return `Int`"),
    ("fn f() { return @1; }", "no result type"),
    ("fn f(x: Int, @x: Bool) {}", "already a parameter `x`"),
    ("fn f() {} fn @f() {}", "already a function `f`"),
    ("fn f() -> Int { return @g(1); }", "calls (`g`)"),
    ("fn f() { @g(); }", "calls (`g`)"),
    (
        "fn f(x: Int) { @while x > 0 { x = x - 1; } }",
        "loops (`while`)",
    ),
    (
        "fn f(x: Int) -> Int @requires x > 0 { return x; }",
        "contracts (`requires`)",
    ),
    (
        "fn f() { assert @forall i: Int :: i == i; }",
        "quantifiers (`forall`)",
    ),
    ("fn f(x: Int) { assert x@[0] > 0; }", "arrays (`[`)"),
];

#[test]
fn each_mistake_is_named_at_its_place() {
    for (marked, words) in MISTAKES {
        let (before, after) = marked.split_once('@').unwrap();
        let error = parse("a.frml", &[before, after].concat()).unwrap_err();
        let (line, start) = before.split('\n').enumerate().last().unwrap();
        let place = format!("a.frml:{}:{}", line + 1, start.len() + 1);
        assert_eq!(error.span.to_string(), place, "{marked}: {error}");
        assert!(error.message.contains(words), "{marked}: {error}");
    }
}

#[test]
fn the_words_of_higher_levels_are_still_names() {
    let text = "fn f(exists: Bool, loop: Int) { loop = 1; assert exists or loop > 0; }";
    assert_eq!(lowered(text).parameters.len(), 2);
}

#[test]
fn a_precondition_is_a_truth_about_the_parameters() {
    let module = parse("a.frml", "fn f(x: Int) { let y = x; }").unwrap();
    let error = |name, requires| module.lower(name, Some(requires)).unwrap_err().to_string();
    assert!(error("f", "x").starts_with("--requires:1:1: mismatched types"));
    assert!(error("f", "x > y").starts_with("--requires:1:5: unknown variable"));
    assert!(error("f", "x > 0 x").starts_with("--requires:1:7: expected an operator"));
    assert!(error("g", "true").ends_with("there is no function `g`"));
}

#[test]
fn how_a_file_was_saved_changes_nothing() {
    let clean = "fn f(x: Int) { // caf\n assert 1 / x > 0; /* a\nb */\n}\n";
    let saved =
        b"\xef\xbb\xbffn f(x: Int) { // caf\xe9\r\n\tassert 1 / x > 0; /* \xe0\r\nb */\r\n}\r\n";
    let code = |text: &str| format!("{:?}", lowered(text));
    assert_eq!(code(&String::from_utf8_lossy(saved)), code(clean));
    assert_eq!(code(&clean.replace('\n', "\r")), code(clean));
}

#[test]
fn depth_is_read_up_to_a_limit_and_refused_beyond_it() {
    let shapes = [
        ("assert ", "(", "b", ")", ";"),
        ("assert ", "!", "b", "", ";"),
        ("assert ", "b ==> ", "b", "", ";"),
        ("x = ", "", "x", " / x", ";"),
        ("", "{", "", "}", ""),
        ("", "if b {", "x = 1;", "}", ""),
        ("", "if b { x = 1; } else ", "{}", "", ""),
    ];
    for (start, open, core, close, end) in shapes {
        let text = |depth: usize| {
            let (open, close) = (open.repeat(depth), close.repeat(depth));
            format!("fn f(b: Bool, x: Int) {{ {start}{open}{core}{close}{end} }}")
        };
        lowered(&text(250)).validate().unwrap();
        let error = parse("a.frml", &text(5000)).unwrap_err();
        assert!(error.message.contains("nested more than 256"), "{error}");
    }
}

#[test]
fn length_is_read_up_to_a_limit_and_refused_beyond_it() {
    let steps = "if x > 0 { x = x + x; } if x == 1 { return; } assert x > 1;\n".repeat(3000);
    lowered(&format!("fn f(x: Int) {{ {steps} }}"))
        .validate()
        .unwrap();
    let message = |text: String| parse("a.frml", &text).unwrap_err().message;
    assert!(message(" ".repeat(2 << 20)).contains("too large"));
    let digits = "9".repeat(100_000);
    assert!(message(format!("fn f() {{ let x = {digits}; }}")).contains("digits"));
}
