//! Requests that cannot be answered.

use keq_front_c::{Clang, Request};

use crate::harness::{Project, call, run};

const SOURCE: &str = "int checksum(int n) { static int calls; return n + calls++; }
int other(void) { static int calls; return calls++; }
int third(void) { return 3; }
int elsewhere(int);
int counter;
#define TWICE(x) (2 * (x))
";

#[test]
fn each_failure_names_its_cause_and_spares_the_other_requests() {
    let project = Project::new(&[
        ("legacy.c", SOURCE),
        ("broken.c", "int f(void) { return x; }"),
    ]);
    let named = |function| project.request("legacy.c", function, &[]);
    let flagged = |flags| project.request("legacy.c", "checksum", flags);
    let requiring = |text: &str| Request {
        requires: Some(text.to_owned()),
        ..named("checksum")
    };
    let binding = |name: &str| Request {
        globals: vec![name.to_owned()],
        ..named("third")
    };
    let with_source = |name: &str| Request {
        sources: vec![name.into()],
        ..named("third")
    };
    let by_whole_path = Request {
        file: project.directory.path().join("legacy.c"),
        ..named("absent")
    };
    let cases = [
        (by_whole_path, "no function `absent` in legacy.c"),
        (
            project.request("legcy.c", "f", &[]),
            "no such C file: legcy.c; did you mean `legacy.c`?",
        ),
        (
            project.request("broken.c", "f", &[]),
            "broken.c does not compile\nbroken.c:1:22: error",
        ),
        (with_source("broken.c"), "broken.c does not compile"),
        (
            named("check_sum"),
            "no function `check_sum` in legacy.c; did you mean `checksum`?",
        ),
        (
            named("elsewhere"),
            "`elsewhere` is declared in legacy.c, but",
        ),
        (named("TWICE"), "`TWICE` in legacy.c is a macro"),
        (named("f(); int g"), "`f(); int g` is not a C identifier"),
        (requiring("m > 0"), "undeclared identifier 'm'"),
        (requiring("n = 0"), "cannot assign"),
        (requiring("is_valid(n)"), "is_valid"),
        (requiring("1) || (n"), "a `)` closes nothing"),
        (requiring("n /* > 0"), "comment"),
        (
            binding("countr"),
            "no global or `static` variable `countr` in legacy.c; did you mean `counter`?",
        ),
        (
            binding("calls"),
            "`calls` is a `static` variable of several functions",
        ),
        (
            flagged(&["-ffast-math"]),
            "`-ffast-math` is not supported: it changes floating-point",
        ),
        (flagged(&["-m32"]), "`-m32` is not supported"),
        (
            flagged(&["-Xclang", "-O3"]),
            "`-Xclang -O3` is not supported",
        ),
        (flagged(&["-x", "c++"]), "`-x c++` is not supported"),
        (flagged(&["-I"]), "its value is missing"),
    ];
    let (mut requests, expected): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    requests.push(requiring("TWICE(n) > ')'"));
    let mut answers = project.compile_all(&requests);
    let good = answers.pop().unwrap().unwrap();
    for (answer, expected) in answers.into_iter().zip(expected) {
        let error = answer.expect_err(expected);
        let message = format!(
            "{error}; {}",
            error.help(keq_ir::Spelling::Attribute).unwrap_or_default()
        );
        assert!(message.contains(expected), "{message}");
    }
    let (program, precondition) = (good.unit.open().unwrap(), good.side.precondition.as_ref());
    let holds = [20, 21].map(|n| run(&program, precondition.unwrap(), &[n]));
    assert_eq!(holds, [Ok(0), Ok(1)]);
    assert_eq!(call(&good, &[5]), Ok(5));
}

#[test]
fn a_missing_clang_says_how_to_get_one() {
    let error = Clang::at("no-such-clang".as_ref()).unwrap_err();
    assert!(
        error
            .help(keq_ir::Spelling::Attribute)
            .unwrap()
            .contains("apt-get install clang")
    );
}
