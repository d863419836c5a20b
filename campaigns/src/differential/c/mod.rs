//! Cases in C. The judge is a build with AddressSanitizer and UndefinedBehaviorSanitizer.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use keq_front_c::{Clang, Compiler, Request};

use super::{Case, Judge, output};
use crate::{Plan, Result, Tally};

const PRELUDE: &str = include_str!("prelude.h");
const DRIVER: &str = include_str!("driver.c");

/// Every check for what `docs/c.md` lists as undefined.
const SANITIZERS: &str = "address,signed-integer-overflow,shift,integer-divide-by-zero,\
    float-cast-overflow,array-bounds,null,alignment,builtin,unreachable,vla-bound";
const HANDLERS: [&str; 12] = [
    "add_overflow_abort",
    "sub_overflow_abort",
    "mul_overflow_abort",
    "negate_overflow_abort",
    "divrem_overflow_abort",
    "shift_out_of_bounds_abort",
    "float_cast_overflow_abort",
    "out_of_bounds_abort",
    "type_mismatch_v1_abort",
    "invalid_builtin_abort",
    "vla_bound_not_positive_abort",
    "builtin_unreachable",
];

/// Judges `cases`, which may use `prelude`.
pub fn judge(prelude: &str, cases: &[Case], plan: &Plan, tally: &mut Tally) -> Result<()> {
    let scratch = tempfile::tempdir_in(plan.subdirectory("builds")?)?;
    let directory = scratch.path();
    let prelude = [PRELUDE, prelude].concat();
    // Each case counts its lines from 1, as it does when it is kept.
    let sources = cases
        .iter()
        .map(|case| format!("#line 1\n{}\n", case.source));
    fs::write(
        directory.join("cases.c"),
        prelude.clone() + &String::from_iter(sources),
    )?;

    let sysroot = output(Command::new(keq_front_rust::rustc()).arg("--print=sysroot"))?;
    let compiler = Compiler::new(Clang::find()?, Some(sysroot.trim().as_ref()), directory)?;
    let requests = Vec::from_iter(cases.iter().map(|case| Request {
        directory: directory.to_owned(),
        file: "cases.c".into(),
        function: case.function(),
        ..Request::default()
    }));
    let compiled = compiler.compile(&requests, 1).into_iter();
    let compiled = compiled.collect::<std::result::Result<Vec<_>, _>>()?;
    let Some(unit) = compiled.first().map(|first| &first.unit) else {
        return Ok(());
    };
    let (program, executable) = (unit.open()?, build(&unit.clang, cases, directory)?);

    for (index, (case, compiled)) in cases.iter().zip(&compiled).enumerate() {
        let judge = Judge::new(case, &executable, index, tally)?;
        let outcome = judge.hear(&program, &compiled.side.call.entry, tally);
        let files = [("case.c", case.source.as_str()), ("prelude.h", &prelude)];
        tally.record(case.seed, outcome, &files)?;
    }
    Ok(())
}

fn build(clang: &Path, cases: &[Case], directory: &Path) -> Result<PathBuf> {
    fs::write(directory.join("driver.c"), DRIVER)?;
    let functions = Vec::from_iter(cases.iter().map(Case::function));
    let handlers = HANDLERS.map(|check| format!("HANDLER({check})"));
    let mut command = Command::new(clang);
    command
        .current_dir(directory)
        .args(["driver.c", "-o", "native", "-w", "-lm", "-ffp-contract=off"])
        // The sanitizer would not check the alignment of a volatile access.
        .arg("-Dvolatile=")
        .arg(format!("-DCASES={}", functions.join(",")))
        .arg(format!("-DHANDLERS={}", handlers.join(" ")))
        .arg(format!("-fsanitize={SANITIZERS}"))
        .args(["-fno-sanitize-recover=all", "-fsanitize-coverage=trace-pc"])
        .args(HANDLERS.map(|check| format!("-Wl,--wrap=__ubsan_handle_{check}")))
        // A signed 128-bit product is checked by a function that libgcc lacks.
        .args(["--rtlib=compiler-rt", "--unwindlib=libgcc"]);
    output(&mut command)?;
    Ok(directory.join("native"))
}
