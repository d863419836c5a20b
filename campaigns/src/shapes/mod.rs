//! Verdicts on Rust that is organised as people organise it, against native runs.
//!
//! A case uses one of several items that look alike, each with a key of its own. It is paired with
//! a C function for each key, so whichever item is read in place of the right one, a verdict shows it.

mod case;

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use self::case::Case;
use crate::differential::output;
use crate::tool::{Tool, Truth, text, write_manifest};
use crate::{Plan, Result, Tally};

/// So many cases are compiled together.
const BATCH: usize = 100;

/// The name by which the package knows each, and that of its crate.
const DEPENDENCIES: [(&str, &str); 3] = [("parts", "parts"), ("old", "steps"), ("new", "steps")];

/// Cases whose functions, types, constants and destructors have namesakes.
pub fn run(plan: &Plan, tool: &Tool) -> Result<Tally> {
    let mut tally = Tally::new("shapes", plan);
    let folder = plan.subdirectory("shapes")?;
    for seeds in Vec::from_iter(plan.seeds()).chunks(BATCH) {
        let cases = Vec::from_iter(seeds.iter().copied().map(Case::new));
        write_package(&folder, &cases)?;
        let mut pairs = tool.prove(plan, &folder, &[])??.into_iter();
        for (case, true_key) in cases.iter().zip(keys(&folder, &cases)?) {
            for &key in &case.keys {
                let name = format!("case_{}", case.seed);
                let pair = pairs.next().filter(|pair| text(&pair["name"]) == name);
                let pair = pair.ok_or("a case is missing from the verdicts")?;
                let truth = if key == true_key {
                    Truth::Agrees
                } else {
                    Truth::Differs
                };
                let [parts, old, new] = &case.dependencies;
                let files = [
                    ("case.c", &*c_function(case, key)),
                    ("case.rs", &format!("{}{}", case.items, case.function)),
                    ("parts.rs", parts),
                    ("old.rs", old),
                    ("new.rs", new),
                    ("report.json", &format!("{pair:#}")),
                ];
                tally.record(case.seed, truth.judge(&pair, case.shape), &files)?;
                tally.note(case.seed, format!("read as {}", text(&pair["frontend"])));
            }
        }
    }
    Ok(tally)
}

fn c_function(case: &Case, key: u32) -> String {
    let seed = case.seed;
    format!("unsigned case_{seed}_{key}(unsigned x) {{ return x ^ {key}; }}\n")
}

fn write_package(folder: &Path, cases: &[Case]) -> Result<()> {
    let mut dependencies = String::new();
    for (at, (alias, name)) in DEPENDENCIES.into_iter().enumerate() {
        let path = format!("../shapes-{alias}");
        writeln!(
            dependencies,
            "{alias} = {{ path = {path:?}, package = {name:?} }}"
        )?;
        let manifest = format!(
            "[package]\nname = {name:?}\nversion = \"{at}.0.0\"\nedition = \"2024\"\n[workspace]\n"
        );
        let source = String::from_iter(cases.iter().map(|case| &*case.dependencies[at]));
        fs::create_dir_all(folder.join(&path).join("src"))?;
        fs::write(folder.join(&path).join("Cargo.toml"), manifest)?;
        fs::write(folder.join(&path).join("src/lib.rs"), source)?;
    }
    write_manifest(folder, "shapes", &dependencies)?;
    let (mut c, mut rust) = (String::new(), String::new());
    for case in cases {
        rust += &case.items;
        for &key in &case.keys {
            c += &c_function(case, key);
            let seed = case.seed;
            writeln!(
                rust,
                "#[keq::equivalent_to(\"cases.c\", \"case_{seed}_{key}\")]"
            )?;
        }
        rust += &case.function;
    }
    fs::write(folder.join("cases.c"), c)?;
    Ok(fs::write(folder.join("src/lib.rs"), rust)?)
}

/// The key of each case, as a native run finds it.
fn keys(folder: &Path, cases: &[Case]) -> Result<Vec<u32>> {
    let rustc = || {
        let mut rustc = Command::new(keq_front_rust::rustc());
        rustc
            .args(["--edition=2024", "--cap-lints=allow"])
            .current_dir(folder);
        rustc
    };
    let mut program = rustc();
    for (alias, name) in DEPENDENCIES {
        let library = format!("lib{alias}.rlib");
        output(
            rustc()
                .args(["--crate-type=lib", "--crate-name", name, "-o", &library])
                .arg(format!("-Cmetadata={alias}"))
                .arg(format!("../shapes-{alias}/src/lib.rs")),
        )?;
        program.arg(format!("--extern={alias}={library}"));
    }
    let (mut source, mut calls) = (String::new(), String::new());
    for case in cases {
        write!(source, "{}{}", case.items, case.function)?;
        writeln!(calls, "println!(\"{{}}\", case_{}(0));", case.seed)?;
    }
    fs::write(
        folder.join("truth.rs"),
        format!("{source}fn main() {{\n{calls}}}\n"),
    )?;
    output(program.arg("truth.rs"))?;
    let printed = output(&mut Command::new(folder.join("truth")))?;
    let keys = printed
        .lines()
        .map(str::parse)
        .collect::<std::result::Result<Vec<u32>, _>>()?;
    match cases
        .iter()
        .zip(&keys)
        .all(|(case, key)| case.keys.contains(key))
    {
        true if keys.len() == cases.len() => Ok(keys),
        _ => Err("a case computes with none of its keys".into()),
    }
}
