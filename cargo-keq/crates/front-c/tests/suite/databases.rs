//! Files take their meaning from the commands of a compilation database.

use keq_front_c::Request;
use serde_json::json;

use crate::harness::{Project, call};

const FILES: [(&str, &str); 14] = [
    (
        "c/low.h",
        "#ifdef WIDE\n#define BITS 16\n#else\n#define BITS 8\n#endif\n\
         static inline int bits(void) { return BITS; }\n",
    ),
    (
        "c/low.c",
        "#include \"low.h\"\nint low(void) { return bits(); }\n",
    ),
    (
        "c/other.c",
        "#include \"low.h\"\nint other(void) { return 0; }\n",
    ),
    ("c/sets.c", "#define WIDE\n#include \"low.h\"\n"),
    ("c/never.c", "#if 0\n#include \"low.h\"\n#endif\n"),
    ("c/pasted.c", "#define TEXT(x) #x\n#include TEXT(low.h)\n"),
    ("unity.c", "#define WIDE\n#include \"c/low.c\"\n"),
    ("pch/wide.h", "#define WIDE\n"),
    ("pch/wide.h.gch", "another compiler's"),
    ("flags.rsp", "-O2\r\n@more.rsp\r\n"),
    ("more.rsp", "\"-DWIDE\""),
    ("loop.rsp", "@loop.rsp"),
    ("defines.specs", "*cpp:\n+ %{!r:-DWIDE}"),
    ("pie.specs", "*cc1_options:\n+ %{!r:%{!fpie:-fPIE}}"),
];

/// What `file:function` returns when each of the `commands`, which end in their files, is an entry.
fn result(project: &Project, name: &str, commands: &[&str], flags: &[&str]) -> Result<i64, String> {
    let directory = project.directory.path();
    let entries = commands.iter().map(|command| {
        json!({"directory": directory, "file": command.rsplit(' ').next(), "command": command})
    });
    let database = json!(Vec::from_iter(entries)).to_string();
    std::fs::write(directory.join("commands.json"), database).unwrap();
    let (file, function) = name.split_once(':').unwrap();
    let compiled = project.compile(Request {
        compile_commands: Some("commands.json".into()),
        ..project.request(file, function, flags)
    });
    let compiled = compiled.map_err(|it| {
        format!(
            "{it}; {}",
            it.help(keq_ir::Spelling::Attribute).unwrap_or_default()
        )
    })?;
    Ok(call(&compiled, &[]).unwrap())
}

#[track_caller]
fn fails(result: Result<i64, String>, part: &str) {
    let message = result.expect_err(part);
    assert!(message.contains(part), "{message}");
}

#[test]
fn what_build_systems_write_is_read() {
    let project = Project::new(&FILES);
    let host = format!("{}-unknown-linux-gnu", std::env::consts::ARCH);
    for command in [
        "CCACHE_DIR=/x ccache /usr/bin/gcc-12 @flags.rsp",
        &format!("{host}-gcc -D WIDE --target={host} -target {host} -std=gnu23"),
        "cc -Wp,-MD,low.d,-DWIDE -Wp,-U_FORTIFY_SOURCE,-D_FORTIFY_SOURCE=3 -specs=pie.specs",
        "cc -Wp,-DWIDE -UWIDE",
        "cc -Xpreprocessor -DWIDE -fhardened -fanalyzer -frandom-seed=low.o -B /usr/bin",
        "cc -Winvalid-pch -include pch/wide.h",
        "cc -include-pch pch/wide.h.pch",
        "cc -Xclang -include-pch -Xclang pch/wide.h.pch -Xclang -include -Xclang pch/wide.h",
        "cc -Ibuilt -include wide.h -fpch-preprocess",
    ] {
        let commands = [
            "cc -x c-header -o built/wide.h.gch -c pch/wide.h",
            &format!("{command} -o low.o -c c/low.c"),
        ];
        let found = result(&project, "c/low.c:low", &commands, &[]);
        assert_eq!(found, Ok(16), "{command}");
    }
}

#[test]
fn what_is_not_understood_is_refused_until_it_is_dropped() {
    let project = Project::new(&FILES);
    for (command, flag) in [
        ("cc -fplugin=own.so", "-fplugin=own.so"),
        ("cc -mllvm -own", "-mllvm -own"),
        ("cc @absent.rsp", "@absent.rsp"),
        ("cc @loop.rsp", "@loop.rsp"),
        ("cc -O2 $CFLAGS", "$CFLAGS"),
        ("cc -specs=defines.specs", "-specs=defines.specs"),
        ("cc -include-pch absent.pch", "-include-pch absent.pch"),
        ("cc -fno-signed-bitfields", "-fno-signed-bitfields"),
        ("cc -fsanitize=integer -fsanitize-trap", "-fsanitize-trap"),
        ("arm-none-eabi-gcc", "--target=arm-none-eabi"),
        ("cl.exe /DWIDE", "cl.exe"),
        ("g++", "-xc++"),
    ] {
        let command = format!("{command} -c c/low.c");
        let with = |flags| result(&project, "c/low.c:low", &[&command], flags);
        fails(with(&[]), &format!("`{flag}` is not supported"));
        let dropping = [&*format!("!{flag}")];
        let dropped = result(&project, "c/low.c:low", &[&command], &dropping);
        assert_eq!(dropped, Ok(8), "{command}");
    }
}

#[test]
fn a_file_without_a_usable_entry_has_no_flags_only_if_it_asks() {
    let project = Project::new(&FILES);
    for (name, command) in [
        ("c/low.c:low", "cc -c c/other.c"),
        ("c/low.c:low", "cc -E c/low.c"),
        ("c/low.c:low", "cc -c /builds/project/c/low.c"),
        ("c/low.h:bits", "cc -c c/never.c"),
    ] {
        let with = |flags| result(&project, name, &[command], flags);
        fails(with(&["-DWIDE"]), "has no command that compiles c/low.");
        assert_eq!(with(&["!*", "-DWIDE"]), Ok(16));
    }
}

#[test]
fn a_file_that_includes_a_header_through_a_macro_has_a_say() {
    let project = Project::new(&FILES);
    let with = |commands: &[&str]| result(&project, "c/low.h:bits", commands, &[]);
    assert_eq!(with(&["cc -c c/low.c", "cc -c c/pasted.c"]), Ok(8));
    fails(
        with(&["cc -c c/low.c", "cc -DWIDE -c c/pasted.c"]),
        "disagree",
    );
}

#[test]
fn an_included_file_means_what_it_does_where_it_is_included() {
    let project = Project::new(&FILES);
    for (name, commands) in [
        ("c/low.c:low", &["cc -c unity.c"][..]),
        ("c/low.h:bits", &["cc -c c/sets.c"]),
        ("c/low.h:bits", &["cc -DWIDE -c c/pasted.c"]),
        ("c/low.h:bits", &["cc -c c/never.c", "cc -DWIDE -c c/low.c"]),
        (
            "c/low.h:bits",
            &["cc -c c/sets.c", "cc -DWIDE -Ic -c c/low.c"],
        ),
        (
            "c/low.c:low",
            &[
                "cc -DWIDE -c c/low.c",
                "cc -DWIDE -Dlow_EXPORTS -fPIC -c c/low.c",
            ],
        ),
    ] {
        assert_eq!(
            result(&project, name, commands, &[]),
            Ok(16),
            "{commands:?}"
        );
    }
}

#[test]
fn commands_that_disagree_are_an_error_until_one_is_chosen() {
    let project = Project::new(&FILES);
    for (name, commands) in [
        ("c/low.c:low", ["cc -c c/low.c", "cc -DWIDE -c c/low.c"]),
        ("c/low.h:bits", ["cc -c c/low.c", "cc -DWIDE -c c/other.c"]),
        ("c/low.h:bits", ["cc -c c/low.c", "cc -c c/sets.c"]),
        (
            "c/low.c:low",
            ["cc -c c/low.c", "cc -fno-signed-char -c c/low.c"],
        ),
    ] {
        fails(
            result(&project, name, &commands, &[]),
            "disagree on what c/low.",
        );
        let chosen = result(&project, name, &commands, &["-DWIDE=", "!-fno-signed-*"]);
        assert_eq!(chosen, Ok(16), "{commands:?}");
    }
}

#[test]
fn a_header_is_read_in_the_file_that_defines_or_completes_it() {
    let project = Project::new(&[
        (
            "one.h",
            "int f(void);\n#ifdef BODY\nint f(void) { return BODY; }\n#endif\n",
        ),
        ("body.c", "#define BODY 7\n#include \"one.h\"\n"),
        ("user.c", "#include \"one.h\"\n"),
        (
            "generic.h",
            "static int size(void) { return sizeof(item); }\n",
        ),
        ("chars.c", "typedef char item;\n#include \"generic.h\"\n"),
        (
            "too.c",
            "typedef long item;\n#include \"generic.h\"\nint after;\n",
        ),
        ("longs.c", "typedef long item;\n#include \"generic.h\"\n"),
    ]);
    let of = |name, commands| result(&project, name, commands, &[]);
    assert_eq!(of("one.h:f", &["cc -c user.c", "cc -c body.c"]), Ok(7));
    assert_eq!(of("generic.h:size", &["cc -c longs.c"]), Ok(8));
    let alike = of("generic.h:size", &["cc -c longs.c", "cc -c too.c"]);
    assert_eq!(alike, Ok(8));
    let both = of("generic.h:size", &["cc -c chars.c", "cc -c longs.c"]);
    fails(both, "takes its meaning from the file that includes it");
}

#[test]
fn a_files_name_is_as_the_build_spells_it() {
    let project = Project::new(&[
        (
            "c/a.c",
            "#include <b.h>\nint own(void) { return sizeof __FILE__ - 1; }\n",
        ),
        (
            "inc/b.h",
            "static int header(void) { return sizeof __FILE__ - 1; }\n",
        ),
    ]);
    let alone = project.compile(project.request("c/a.c", "own", &["-Iinc"]));
    assert_eq!(call(&alone.unwrap(), &[]), Ok("c/a.c".len() as i64));
    for (name, command, path) in [
        ("c/a.c:own", "cc -Iinc -c inc/../c/a.c", "inc/../c/a.c"),
        (
            "c/a.c:own",
            "cc -Iinc -ffile-prefix-map=c/=src/x/ -c c/a.c",
            "src/x/a.c",
        ),
        ("c/a.c:header", "cc -Ic/../inc -c c/a.c", "c/../inc/b.h"),
        ("inc/b.h:header", "cc -Iinc -c c/a.c", "inc/b.h"),
    ] {
        let found = result(&project, name, &[command], &[]);
        assert_eq!(found, Ok(path.len() as i64), "{command}");
    }
}

#[test]
fn a_constant_without_an_initialiser_is_what_its_includers_make_it() {
    let project = Project::new(&[
        (
            "k.h",
            "static const int k;\nstatic const int zero = 0;\nstatic int hook(void);\n\
             static int get(void) { return k; }\nstatic int none(void) { return zero; }\n",
        ),
        ("plain.c", "#include \"k.h\"\n"),
        ("five.c", "#include \"k.h\"\nstatic const int k = 5;\n"),
        ("too.c", "#include \"k.h\"\nstatic const int k = 2 + 3;\n"),
        (
            "hook.h",
            "static int hook(void);\nstatic int run(void) { return hook(); }\n",
        ),
        (
            "one.c",
            "#include \"hook.h\"\nstatic int hook(void) { return 1; }\n",
        ),
        (
            "two.c",
            "#include \"hook.h\"\nstatic int hook(void) { return 2; }\n",
        ),
        (
            "sized.h",
            "#ifndef T\n#define T int\n#endif\nstatic int size(void) { return sizeof(T); }\n",
        ),
        (
            "char.c",
            "typedef char item;\n#define T item\n#include \"sized.h\"\n",
        ),
        (
            "long.c",
            "typedef long item;\n#define T item\n#include \"sized.h\"\n",
        ),
    ]);
    let of = |name, commands: &[&str]| result(&project, name, commands, &[]);
    assert_eq!(of("k.h:get", &["cc -c plain.c"]), Ok(0));
    assert_eq!(of("k.h:get", &["cc -c five.c", "cc -c too.c"]), Ok(5));
    let both = ["cc -c five.c", "cc -c plain.c"];
    fails(of("k.h:get", &both), "five.c and plain.c disagree on `k`");
    assert_eq!(of("k.h:none", &both), Ok(0));
    let alone = |name| result(&project, name, &[], &["!*"]);
    fails(alone("k.h:get"), "the constant `k` has no initialiser");
    assert_eq!(alone("k.h:none"), Ok(0));

    assert_eq!(of("hook.h:run", &["cc -c two.c"]), Ok(2));
    fails(
        of("hook.h:run", &["cc -c one.c", "cc -c two.c"]),
        "disagree on `hook`",
    );
    assert_eq!(of("sized.h:size", &["cc -c long.c"]), Ok(8));
    fails(
        of("sized.h:size", &["cc -c char.c", "cc -c long.c"]),
        "disagree on `size`",
    );
}

#[test]
fn a_file_that_includes_one_with_a_command_must_agree_with_that() {
    let more = [
        (
            "c/mode.c",
            "#include <assert.h>\nstatic int mode = 1;\nint get(void) { return mode; }\n\
             int checked(void) { int x = 3; assert(x); return x; }\n",
        ),
        (
            "t/test.c",
            "#include \"../c/mode.c\"\nvoid set(void) { mode = 2; }\n",
        ),
        ("all.h", "#include \"c/low.c\"\n"),
        ("far.c", "#include \"all.h\"\n"),
    ];
    let project = Project::new(&[&FILES[..], &more].concat());
    let of = |name, commands: [&str; 2]| result(&project, name, &commands, &[]);
    assert_eq!(
        of("c/low.c:low", ["cc -DWIDE -c c/low.c", "cc -c unity.c"]),
        Ok(16)
    );
    for other in ["cc -c unity.c", "cc -DWIDE -c far.c"] {
        fails(
            of("c/low.c:low", ["cc -c c/low.c", other]),
            "disagree on `bits`",
        );
    }
    let tested = ["cc -c c/mode.c", "cc -DTEST -c t/test.c"];
    assert_eq!(of("c/mode.c:checked", tested), Ok(3));
    fails(of("c/mode.c:get", tested), "disagree on `mode`");
}

#[test]
fn a_header_takes_the_flags_and_macros_of_an_includer_in_cpp() {
    let more = [
        (
            "user.cpp",
            "#include <cstddef>\nextern \"C\" {\n#include \"c/low.h\"\n}\n",
        ),
        (
            "sets.cc",
            "#ifdef __cplusplus\n#define WIDE\n#endif\n#include \"c/low.h\"\n",
        ),
        ("packs.cc", "#pragma pack(1)\n#include \"c/low.h\"\n"),
    ];
    let project = Project::new(&[&FILES[..], &more].concat());
    let of = |commands: &[&str]| result(&project, "c/low.h:bits", commands, &[]);
    assert_eq!(of(&["g++ -std=c++17 -fno-rtti -DWIDE -c user.cpp"]), Ok(16));
    assert_eq!(of(&["c++ -c sets.cc"]), Ok(16));
    assert_eq!(of(&["cc -c c/low.c", "c++ -c user.cpp"]), Ok(8));
    fails(of(&["cc -c c/low.c", "c++ -DWIDE -c user.cpp"]), "disagree");
    fails(of(&["cc -c c/low.c", "c++ -c sets.cc"]), "disagree");
    fails(of(&["c++ -c packs.cc"]), "has `#pragma pack(1)` before");
}

#[test]
fn the_projects_files_see_the_macros_of_the_builds_compiler() {
    let project = Project::new(&[
        (
            "inc/which.h",
            "#pragma once\n#include <stdlib.h>\n#if defined __clang__\n#define WHICH 1\n\
             #elif __GNUC__ > 4 && __GNUC_PREREQ(5, 0)\n#define WHICH 2\n#endif\n\
             static int name(void) { return sizeof __FILE__ - 1 + \"__GNUC__\"[1]; }\n",
        ),
        (
            "a.c",
            "#include \"which.h\"\nint which(void) { return WHICH; }\n",
        ),
        (
            "b.c",
            "#ifndef __clang__\nint outer(void) { int inner(void) { return 0; } }\n#endif\n\
             int three(void) { return 3; }\n",
        ),
    ]);
    let of = |name, commands: &[&str]| result(&project, name, commands, &[]);
    let [gcc, clang] = ["gcc -Iinc -c a.c", "clang -Iinc -c a.c"];
    assert_eq!(of("a.c:which", &[gcc]), Ok(2));
    assert_eq!(
        of("a.c:which", &["ccache /nowhere/gcc-9 -Iinc -c a.c"]),
        Ok(2)
    );
    assert_eq!(of("a.c:which", &[clang]), Ok(1));
    fails(of("a.c:which", &[gcc, clang]), "disagree");
    let expected = "inc/which.h".len() as i64 + i64::from(b'_');
    assert_eq!(of("a.c:name", &[gcc]), Ok(expected));
    assert_eq!(of("inc/which.h:name", &[gcc]), Ok(expected));
    assert_eq!(of("b.c:three", &["gcc -c b.c"]), Ok(3));
}
