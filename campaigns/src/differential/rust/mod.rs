//! Cases in Rust, read by both routes in both profiles. The judge is a build by plain rustc.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use keq_front_rust::{LooseFile, Profile, Route, rustc};
use keq_ir::Clauses;

use super::{Case, Judge, output};
use crate::{Outcome, Plan, Result, Tally};

const PRELUDE: &str = include_str!("prelude.rs");
const DRIVER: &str = include_str!("driver.rs");
const EDITION: &str = "2024";

/// Judges `cases`, which may use `prelude`. A case is unsupported if in some profile both routes
/// refuse it, since `--frontend auto` takes either.
pub fn judge(prelude: &str, cases: &[Case], plan: &Plan, tally: &mut Tally) -> Result<()> {
    if cases.is_empty() {
        return Ok(());
    }
    let scratch = tempfile::tempdir_in(plan.subdirectory("builds")?)?;
    let prelude = [PRELUDE, prelude].concat();
    let sources = cases.iter().map(|case| case.source.as_str());
    let file = scratch.path().join("cases.rs");
    fs::write(&file, prelude.clone() + &String::from_iter(sources))?;

    let dev = in_profile(&file, cases, false, tally)?;
    let release = in_profile(&file, cases, true, tally)?;
    for (case, outcomes) in cases.iter().zip(dev.into_iter().zip(release)) {
        let outcome = match outcomes {
            (Outcome::Agrees(_), other) | (_, other @ Outcome::Disagrees(_)) | (other, _) => other,
        };
        let text = prelude.clone() + &case.source;
        tally.record(case.seed, outcome, &[("case.rs", &text)])?;
    }
    Ok(())
}

fn in_profile(
    file: &Path,
    cases: &[Case],
    is_release: bool,
    tally: &mut Tally,
) -> Result<Vec<Outcome>> {
    let name = if is_release { "release" } else { "dev" };
    let directory = file.with_file_name(name);
    let executable = build(file, cases, is_release)?;
    let judges = (cases.iter().enumerate())
        .map(|(index, case)| Judge::new(case, &executable, index, tally))
        .collect::<Result<Vec<_>>>()?;

    let (loose, clauses) = (LooseFile::read(file)?, Clauses::default());
    let wanted = (loose.functions.iter()).filter(|function| function.name.starts_with("case_"));
    let wanted = Vec::from_iter(wanted.map(|function| (function, &clauses)));
    let profile = Profile {
        edition: EDITION,
        is_release,
        features: Vec::new(),
    };
    fs::create_dir(&directory)?;
    let pairs = loose.compile(&wanted, &profile, &directory)?;
    let pairs = Vec::from_iter(pairs.into_iter().flatten());

    let mut by_route = |route| -> Result<Vec<Outcome>> {
        let build = pairs[0].krate.build(route)?;
        let program = build.open(false, || ())?;
        let hear = |judge: &Judge| {
            let function = judge.case.function();
            let pair = pairs.iter().find(|pair| pair.name == function);
            let side = build.sides(pair.ok_or("a case has no entry")?)?.candidate;
            let outcome = judge.hear(program.as_ref(), &side.call.entry, tally);
            if let Outcome::Unsupported(what) = &outcome {
                // Its start says what kind of thing it is; the rest is names.
                let kind = what.split('`').next().unwrap_or(what).trim_end();
                tally.note(
                    judge.case.seed,
                    format!("the {route:?} route refuses {kind}"),
                );
            }
            Ok(match outcome {
                Outcome::Disagrees(how) => Outcome::Disagrees(format!("{name}, {route:?}: {how}")),
                other => other,
            })
        };
        judges.iter().map(hear).collect()
    };
    let both = by_route(Route::Mir)?
        .into_iter()
        .zip(by_route(Route::Llvm)?);
    Ok(Vec::from_iter(both.map(|outcomes| match outcomes {
        (wrong @ Outcome::Disagrees(_), _) | (_, wrong @ Outcome::Disagrees(_)) => wrong,
        (Outcome::Agrees(_), Outcome::Agrees(_)) => Outcome::Agrees("by both routes".to_owned()),
        (Outcome::Agrees(_), _) => Outcome::Agrees("as MIR only".to_owned()),
        (_, Outcome::Agrees(_)) => Outcome::Agrees("as LLVM IR only".to_owned()),
        (_, llvm) => llvm,
    })))
}

/// Both profiles keep the standard library's checks of preconditions, which judge what is undefined.
fn build(file: &Path, cases: &[Case], is_release: bool) -> Result<PathBuf> {
    let functions = String::from_iter(
        cases
            .iter()
            .map(|case| format!("cases::{},", case.function())),
    );
    let table = format!("const CASES: &[fn(u128, u128, u128) -> u128] = &[{functions}];\n");
    let (driver, executable) = (
        file.with_file_name("driver.rs"),
        file.with_file_name("native"),
    );
    fs::write(&driver, [DRIVER, &table].concat())?;
    let mut command = Command::new(rustc());
    command
        .args([
            "--edition",
            EDITION,
            "-Cdebug-assertions=yes",
            "-Ccodegen-units=1",
        ])
        .arg(format!("-Coverflow-checks={}", !is_release))
        .arg(driver)
        .arg("-o")
        .arg(&executable);
    output(&mut command)?;
    Ok(executable)
}
