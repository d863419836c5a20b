//! Input that is too large or too deep is refused by name, and what is just within a limit works.

use std::fs::File;

use crate::support::Package;

/// `struct s{levels}`, in which each level has these fields of the level below.
fn nested_structs(levels: usize, fields: &str) -> String {
    let level = |at| format!("struct s{} {{ struct s{at} {fields}; }};\n", at + 1);
    "struct s0 { int a; };\n".to_owned() + &String::from_iter((0..levels).map(level))
}

#[test]
fn a_c_type_may_be_deep_but_not_without_end() {
    let folder = Package::empty("deep-types");
    let compare = |levels, fields| {
        let function = format!("int f(struct s{levels} x) {{ return 0; }}");
        folder.write("a.c", nested_structs(levels, fields) + &function);
        folder.keq(&["compare", "a.c:f", "a.c:f"])
    };
    compare(95, "a").exits(0);
    for (levels, fields) in [(1000, "a"), (20, "a, b")] {
        let run = compare(levels, fields);
        run.exits(2)
            .prints("a type of over 20000 parts or 100 levels");
    }
}

#[test]
fn a_loose_rust_file_may_be_deep_but_not_without_end() {
    let folder = Package::empty("deep-rust");
    let verify = |open: &str, close: &str, depth| {
        let (open, close) = (open.repeat(depth), close.repeat(depth));
        folder.write("a.rs", format!("fn f(x: u8) -> u8 {{\n{open}x{close} }}"));
        // The name is looked up after the file is parsed, and before it is compiled.
        let run = folder.keq(&["verify", "a.rs:absent"]);
        run.exits(2);
        run.stdout + &run.stderr
    };
    for (open, close, within, refusal) in [
        (
            "(",
            ")",
            1000,
            "a.rs:2:1024: brackets are nested more than 1024 deep",
        ),
        ("!", "", 9000, "more than 10000 operators"),
        ("x ^ ", "", 9000, "more than 10000 operators"),
    ] {
        let (taken, refused) = (verify(open, close, within), verify(open, close, 50_000));
        assert!(taken.contains("no function `absent`"), "{taken}");
        assert!(refused.contains(refusal), "{refused}");
    }
}

#[test]
fn a_file_that_is_too_large_is_not_read() {
    let folder = Package::empty("large-files");
    folder.write("small.c", "int f(void) { return 0; }");
    for (file, command, limit) in [
        ("a.c", "verify a.c", 64),
        ("b.c", "compare small.c:f small.c:f --c-sources b.c", 64),
        ("a.rs", "verify a.rs", 64),
        ("a.frml", "verify a.frml", 64),
        ("a.json", "merge a.json", 512),
        ("b.json", "verify small.c --compile-commands b.json", 512),
    ] {
        // It has no blocks on the disk.
        let sparse = File::create(folder.root.join(file)).unwrap();
        sparse.set_len(1 << 30).unwrap();
        let run = folder.keq(&Vec::from_iter(command.split(' ')));
        let said = format!("{}{}", run.exits(2).stdout, run.stderr);
        assert!(
            said.contains(file) && said.contains(&format!("limit of {limit} MiB")),
            "{said}"
        );
        sparse.set_len(0).unwrap();
    }
}
