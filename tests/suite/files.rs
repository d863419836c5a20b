//! Files as people save and name them, and the files and streams that we write.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use crate::support::{Package, Run, SIGN_C, SIGN_RS, WRONG_RS, manifest};

#[test]
fn line_endings_and_encodings_change_nothing_in_the_report() {
    let rust = [SIGN_RS, WRONG_RS].concat();
    let c = format!("/* cafe */\n{SIGN_C}");
    let package = Package::new("encodings", &rust);
    package.write("legacy.c", &c);
    let clean = package.keq(&[]).exits(1).prints("return 0;").timeless();

    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    package.write("src/lib.rs", windows(&rust));
    let latin1 = [b"/* caf\xe9 */\n", SIGN_C.as_bytes()].concat();
    for saved in [windows(&c).into_bytes(), latin1] {
        package.write("legacy.c", saved);
        assert_eq!(package.keq(&[]).timeless(), clean);
    }
}

#[test]
fn a_shown_line_may_hold_tabs_latin1_and_escape_codes() {
    let package = Package::new("odd-line", WRONG_RS);
    let c = b"\t/* \xe9\x1b[31m */\tint sign(int x) { return (x > 0) - (x < 0); }";
    package.write("legacy.c", c);
    let run = package.keq(&["--color", "always"]);
    run.exits(1).prints("return (x > 0) - (x < 0);");
    assert!(!run.stdout.contains("\x1b[31m */"));
}

#[test]
fn paths_may_hold_spaces_accents_and_quotes() {
    let package = Package::empty("mes données, l'été");
    let library = [SIGN_RS, WRONG_RS].concat();
    package.write("Cargo.toml", manifest("odd-paths", "[workspace]"));
    package.write(
        "src/lib.rs",
        library.replace("legacy.c", "vieux code/signé.c"),
    );
    package.write("vieux code/signé.c", SIGN_C);

    // With a target directory of its own, this also shows where we write.
    let mut command = package.command(&["--format", "json"]);
    let run = Run::of(command.env_remove("CARGO_TARGET_DIR"));
    run.finds(&["sign: equivalent", "wrong: not-equivalent result"]);
    let wrong = &run.pairs()[1];
    assert_eq!(wrong["counterexample"]["replayed"], true);
    assert_eq!(wrong["reference"]["location"]["file"], "vieux code/signé.c");

    let written = [
        "Cargo.lock",
        "Cargo.toml",
        "src/lib.rs",
        "target/keq",
        "vieux code/signé.c",
    ];
    assert_eq!(files(&package.root, Path::new("")), written);
}

/// The paths under `folder`, with `target/keq` as one. Cargo marks any target directory as its own.
fn files(root: &Path, folder: &Path) -> Vec<String> {
    let mut found = Vec::new();
    for entry in fs::read_dir(root.join(folder)).unwrap() {
        let path = folder.join(entry.unwrap().file_name());
        match path.to_str().unwrap() {
            "target/CACHEDIR.TAG" | "target/.rustc_info.json" => {}
            name if name == "target/keq" || root.join(name).is_file() => found.push(name.into()),
            _ => found.extend(files(root, &path)),
        }
    }
    found.sort();
    found
}

#[test]
fn colour_is_for_those_who_ask() {
    let package = Package::new("colour", WRONG_RS);
    let coloured = |arguments, variables: &[&str]| {
        let mut command = package.command(arguments);
        let run = Run::of(command.envs(variables.iter().map(|name| (name, "1"))));
        run.exits(1).stdout.contains('\x1b')
    };
    assert!(!coloured(&[], &[]));
    assert!(coloured(&["--color", "always"], &[]));
    assert!(coloured(&[], &["CLICOLOR_FORCE"]));
    assert!(!coloured(&[], &["CLICOLOR_FORCE", "NO_COLOR"]));
    assert!(!coloured(&["--color", "always", "--format", "json"], &[]));
}

#[test]
fn a_closed_pipe_keeps_the_status_and_a_full_disk_is_an_error() {
    let package = Package::new("streams", &[SIGN_RS, WRONG_RS].concat());
    let (reader, writer) = io::pipe().unwrap();
    drop(reader);
    let run = Run::of(package.command(&["-q"]).stdout(writer));
    assert_eq!(run.exits(1).stderr, "");

    let full = File::options().write(true).open("/dev/full").unwrap();
    let run = Run::of(package.command(&["sign"]).stdout(full));
    run.exits(2).complains("cannot write the results");
}

#[test]
fn a_c_files_path_may_hold_a_double_quote() {
    let library = WRONG_RS.replace("legacy.c", r#"a \"b\"/legacy.c"#);
    let package = Package::new("quoted-path", &library);
    package.write("a \"b\"/legacy.c", SIGN_C);
    let run = package.keq(&[]);
    run.exits(1)
        .prints("return 0;")
        .prints("confirmed by running");
}

/// Parameters that a caller promotes, implicit `int`, calls before any declaration, and trigraphs.
const OLD_C: &str = "??=define LOW 255
static count = 3;
narrow(c, s, f) char c; short s; float f; ??< return (c & LOW) + s + (f > 1); ??>
float half(f) float f; { return f / 2; }
early(x) { register y = x & LOW; return later(y) + abs(-y) + (half(2.0) == 1); }
later(restrict) { return restrict ??' count; }
";

const OLD_RS: &str = r#"
#[keq::equivalent_to("OLD.C", c_flags = ["-std=c89"])]
pub fn narrow(c: u8, s: i16, f: f32) -> i32 { i32::from(c) + i32::from(s) + i32::from(f > 1.0) }
#[keq::equivalent_to("OLD.C", "narrow", c_flags = ["-std=c89"])]
pub fn unsigned(c: u8, s: i16, f: f32) -> i32 { narrow(c, 0, f) + i32::from(s as u16) }
#[keq::equivalent_to("OLD.C", c_flags = ["-std=c89"])]
pub fn half(f: f32) -> f32 { f / 2.0 }
#[keq::equivalent_to("OLD.C", c_flags = ["-trigraphs", "-Drestrict=r"])]
pub fn early(x: i32) -> i32 { (x & 255 ^ 3) + (x & 255) + 1 }
"#;

#[test]
fn c_from_before_the_standard_is_read_through_links() {
    let package = Package::new("old-c", "");
    let link = |to, name| symlink(to, package.root.join(name)).unwrap();
    package.write("vieux é/real.c", OLD_C);
    package.write("vieux é/lib.rs", OLD_RS);
    fs::remove_file(package.root.join("src/lib.rs")).unwrap();
    link("../vieux é/lib.rs", "src/lib.rs");
    link("vieux é", "folder");
    link("folder/real.c", "OLD.C");
    link(".", "itself");
    let run = package.json(&["--no-remedies", "--manifest-path", "itself/Cargo.toml"]);
    run.finds(&[
        "narrow: equivalent",
        "unsigned: not-equivalent result",
        "half: equivalent",
        "early: equivalent",
    ]);
    assert_eq!(run.pairs()[1]["counterexample"]["replayed"], true);
    let run = package.keq(&["verify", "OLD.C", "--c-flags=-std=c89"]);
    run.exits(0).prints("4 verified");
}

#[test]
fn each_standard_of_c_is_read_as_it_is_named() {
    let folder = Package::empty("standards");
    let c = "#ifndef __STDC_VERSION__
        int year(void) { int inline = 1989; return inline; }
        #elif __STDC_VERSION__ == 199901
        int year(void) { for (_Bool once = 1;;) return (struct { int y; }){ .y = 1998 }.y + once; }
        #elif __STDC_VERSION__ <= 201710
        int year(void) { return _Generic(1L, long: __STDC_VERSION__ / 100, default: 0); }
        #else
        [[nodiscard]] int year(void) { unsigned _BitInt(3) wraps = 0b1111; return 2'016 + wraps; }
        #endif
        int wanted(void) { return YEAR; }";
    folder.write("a.c", c);
    for (standard, year) in [
        ("c89", 1989),
        ("c99", 1999),
        ("c11", 2011),
        ("c17", 2017),
        ("c2x", 2023),
    ] {
        let flags = format!("--c-flags=-std={standard} -DYEAR={year}");
        folder
            .keq(&["compare", "a.c:year", "a.c:wanted", &flags])
            .exits(0);
    }
}

#[test]
fn a_path_that_goes_up_from_a_link_names_the_file_that_the_system_finds() {
    let folder = Package::empty("up-from-a-link");
    let rust = |body| format!("pub fn sign(x: i32) -> i32 {{ {body} }}");
    folder.write("a.c", SIGN_C);
    folder.write("port.rs", rust("x.signum()"));
    folder.write("far/port.rs", rust("x"));
    folder.write("far/inner/mod.rs", "#[path = \"../port.rs\"] pub mod port;");
    folder.write("root.rs", "mod link;");
    symlink("far/inner", folder.root.join("link")).unwrap();
    let compare = |port| folder.keq(&["compare", "a.c:sign", port]);
    compare("link/../port.rs:sign").exits(1);
    compare("link/mod.rs:sign").exits(1);
    folder.write("far/inner/next.rs", "pub fn next(x: u8) -> u8 { x + 1 }");
    folder.keq(&["verify", "link/next.rs"]).exits(1);
    compare("root.rs:sign")
        .exits(2)
        .prints("goes up from the link");
}

#[test]
fn what_is_no_file_is_called_what_it_is() {
    let folder = Package::empty("no-files");
    folder.write("folder.c/a.c", SIGN_C);
    symlink("gone.rs", folder.root.join("dangling.rs")).unwrap();
    symlink("loop.frml", folder.root.join("loop.frml")).unwrap();
    Run::of(Command::new("mkfifo").arg(folder.root.join("pipe.c"))).exits(0);
    for (arguments, message) in [
        ("folder.c", "folder.c: it is a folder"),
        ("dangling.rs", "dangling.rs: it is a link to gone.rs"),
        ("loop.frml", "Too many levels of symbolic links"),
        ("pipe.c", "pipe.c: it is a pipe"),
        ("folder.c/a.c --c-sources pipe.c", "pipe.c: it is a pipe"),
    ] {
        let run = folder.keq(&Vec::from_iter(
            ["verify"].into_iter().chain(arguments.split(' ')),
        ));
        let said = format!("{}{}", run.exits(2).stdout, run.stderr);
        assert!(said.contains(message), "{said}");
    }
}
