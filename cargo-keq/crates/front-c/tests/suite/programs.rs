//! Signatures, globals, linking, and files as people write them.

use keq_front_c::Request;
use keq_ir::{Definition, GlobalPlace, Mutability, Program, TypeKind};

use crate::harness::{Project, call, run};

#[test]
fn every_kind_of_definition_can_be_called() {
    let header = "\u{feff}static inline int in_header(int x) { return x + 1; }\r\n";
    let source = "#include \"h.h\"
        static int hidden(int x) { return x + 2; }
        inline int c99(int x) { return x + 3; }
        old(x) short x; { return x + 4; }
        int abs(int x) { return x + 5; }
        #define prefixed lib_prefixed
        int prefixed(int x) { return x + 6; }
        int shadowed(int x) { return x + 7; }
        #define shadowed(x) 0
        int labelled(int) __asm__(\"other\");
        int labelled(int x) { return x + 8; }
        typedef struct { const int value; } boxed;
        boxed by_value(boxed b) { return (boxed){b.value + 9}; }
        int main(int x, char **v) { return x + 10; }";
    let project = Project::new(&[("h.h", header), ("a.c", source)]);
    let names = "hidden c99 old abs prefixed shadowed labelled by_value main".split(' ');
    let requests: Vec<_> = [project.request("h.h", "in_header", &[])]
        .into_iter()
        .chain(names.map(|name| project.request("a.c", name, &[])))
        .collect();
    for (expected, compiled) in (101..).zip(project.compile_all(&requests)) {
        assert_eq!(call(&compiled.unwrap(), &[100, 0]), Ok(expected));
    }
}

#[test]
fn code_cannot_tell_that_it_is_checked() {
    let source = "int f(void) {
        #if __has_feature(undefined_behavior_sanitizer) || defined __OPTIMIZE__
            return -1;
        #endif
            return __has_feature(c_static_assert);
        }";
    let project = Project::new(&[("a.c", source)]);
    let requests = ["-std=c89", "-std=c11"].map(|flag| project.request("a.c", "f", &[flag]));
    for (expected, compiled) in (0..).zip(project.compile_all(&requests)) {
        assert_eq!(call(&compiled.unwrap(), &[]), Ok(expected));
    }
}

#[test]
fn types_have_their_names_and_layouts() {
    let source = "typedef enum { LOW = -1, HIGH = 5 } level;
        struct node { char tag; struct node *next; unsigned bits : 3, more : 7; struct { short x[2][3]; }; };
        int f(const struct node *const n, level l, int (*g)(char *, ...), float m[][2], _Bool b) { return 0; }";
    let project = Project::new(&[("a.c", source)]);
    let request = Request {
        requires: Some("n->x[1][2] > l && g && m[0][1] > b".to_owned()),
        ..project.request("a.c", "f", &[])
    };
    let side = project.compile(request).unwrap().side;
    assert_eq!(
        side.signature,
        "int f(const struct node *const n, level l, int (*g)(char *, ...), float (*m)[2], _Bool b)"
    );
    assert_eq!(side.span.unwrap().line, 3);
    let kinds: Vec<&TypeKind> = side.parameters.iter().map(|one| &one.ty.kind).collect();
    let values = vec![("LOW".to_owned(), -1), ("HIGH".to_owned(), 5)];
    assert_eq!(
        kinds[1],
        &TypeKind::Enum {
            signed: true,
            values
        }
    );
    // Nothing says what a variadic callback is passed.
    assert!(matches!(kinds[2], TypeKind::Opaque(_)));
    assert_eq!(kinds[4], &TypeKind::Bool);
    let TypeKind::Pointer(pointer) = kinds[0] else {
        panic!("{:?}", kinds[0]);
    };
    let TypeKind::Struct { fields, .. } = &pointer.target.kind else {
        panic!("{pointer:?}");
    };
    assert_eq!(
        (pointer.writable, pointer.target.size, pointer.target.align),
        (false, 32, 8)
    );
    let layout: Vec<_> = (fields.iter())
        .map(|field| {
            (
                &*field.name,
                field.bit_offset,
                field.bit_width,
                &*field.ty.name,
            )
        })
        .collect();
    assert_eq!(
        layout,
        [
            ("tag", 0, None, "char"),
            ("next", 64, None, "struct node *"),
            ("bits", 128, Some(3), "unsigned int"),
            ("more", 131, Some(7), "unsigned int"),
            ("x", 144, None, "short [2][3]"),
        ]
    );
}

#[test]
fn a_static_is_constant_only_if_nothing_can_write_it() {
    let source = "#include <string.h>
        void sink(const void *);
        extern int declared;
        extern const int declared_const;
        int exported = 1;
        const int exported_const = 1;
        static int read = 1, walked[4], copied[2], bound = 1;
        static char text[] = \"ab\", found[] = \"ab\";
        static int written, filled[2], leaked, returned, stored, listed, as_number, through_local, by_helper;
        static int *const list[] = {&listed};
        static int inner = 1, in_exported, in_copied;
        static struct { int *value; void (*act)(int *); } holder = {&inner}, *outer = &holder, original = {&in_copied};
        int *const exported_list[] = {&in_exported};
        static int total(const int *p, const int *end) { int t = 0; while (end - p > 0) t += *p++; return t; }
        static void set(int *p) { *p = 1; }
        static void never_called(void) { written = 1; }
        int *address(void) { return &returned; }
        int f(int **out) {
            static int local = 1, count;
            int pair[2], *p = &through_local, **q = &p;
            memcpy(pair, copied, sizeof pair);
            memcpy(filled, pair, sizeof pair);
            sink(&leaked), set(&by_helper), *out = &stored, **q = 1, *strchr(found, 'a') = 0;
            *(int *)((long)&as_number + 0) = *list[0] = count++;
            { __typeof__(original) copy = original; *copy.value = *outer->value; }
            return read + total(walked, walked + 4) + strlen(text) + local + bound + declared + declared_const;
        }";
    let project = Project::new(&[("a.c", source)]);
    let request = Request {
        globals: ["bound", "count", "declared"].map(str::to_owned).to_vec(),
        ..project.request("a.c", "f", &[])
    };
    let compiled = project.compile(request).unwrap();
    let places: Vec<_> = (compiled.side.globals.iter())
        .map(|global| match &global.place {
            GlobalPlace::Named(name) => (name.as_str(), global.ty.name.as_str()),
            GlobalPlace::Entry(_) => panic!("{global:?}"),
        })
        .collect();
    assert_eq!(
        places,
        [("bound", "int"), ("f.count", "int"), ("declared", "int")]
    );
    let program = compiled.unit.open().unwrap();
    let expect = |names: &str, expected: Mutability| {
        for name in names.split_whitespace() {
            let global = program.global(program.find_global(name).unwrap()).unwrap();
            assert_eq!(global.mutability, expected, "{name}");
        }
    };
    expect(
        "exported_const read walked copied text f.local inner holder outer",
        Mutability::Constant,
    );
    expect(
        "declared declared_const exported bound found written filled leaked returned stored listed \
         as_number through_local by_helper f.count in_exported in_copied",
        Mutability::Mutable,
    );
}

#[test]
fn sources_are_linked_and_their_statics_kept_apart() {
    let first = "static int own(void) { return 1; } static const int k = 10;
        __attribute__((weak)) int replaced(void) { return 0; }
        int second(void), absent(void), tolower(int);
        int f(int x) { return x ? absent() : own() + *(volatile int *)&k + second() + replaced() + tolower(0); }";
    let second = "static int own(void) { return 100; } static const int k = 1000;
        int second(void) { return own() + *(volatile int *)&k; }
        int replaced(void) { return 10000; }
        int tolower(int c) { return 100000; }";
    let project = Project::new(&[("a.c", first), ("b.c", second)]);
    let request = Request {
        sources: vec!["b.c".into(), "./a.c".into()],
        ..project.request("a.c", "f", &[])
    };
    let compiled = project.compile(request).unwrap();
    let program = compiled.unit.open().unwrap();
    assert_eq!(run(&program, &compiled.side.call, &[0]), Ok(111_111));
    let definition = |name| program.function(program.find_function(name).unwrap());
    assert!(matches!(definition("absent"), Ok(Definition::External(_))));
    for unmentioned in ["strcmp", "memset", "floor", "abort"] {
        assert!(matches!(definition(unmentioned), Ok(Definition::Body(_))));
    }
}

#[test]
fn a_compilation_database_gives_each_file_its_flags() {
    let source = "#include <limits.h>\n#include \"config.h\"
        #ifdef __OPTIMIZE__
        int f(void) { return BASE + EXTRA + sizeof NAME + CHAR_MIN; }
        #endif";
    let database = r#"[{"directory": "..", "file": "src/a.c",
        "command": "ccache gcc -Iinc -DEXTRA=1 '-DNAME=\"a b\"' -O2 -Wall -Werror -MD -MF a.d -o a.o -c src/a.c"}]"#;
    let project = Project::new(&[
        ("src/a.c", source),
        ("inc/config.h", "#define BASE 1000"),
        ("build/compile_commands.json", database),
    ]);
    let request = Request {
        compile_commands: Some("build/compile_commands.json".into()),
        ..project.request(
            "src/a.c",
            "f",
            &["-UEXTRA", "-DEXTRA=20", "-funsigned-char"],
        )
    };
    assert_eq!(call(&project.compile(request).unwrap(), &[]), Ok(1024));
    assert!(!project.directory.path().join("a.d").exists());
}
