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
    let compiled = compiled.map_err(|it| format!("{it}; {}", it.help().unwrap_or_default()))?;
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
