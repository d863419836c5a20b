//! Verdicts on functions of raw pointers, against a native caller that passes what real ones do:
//! null, buffers that overlap, and more memory than it says. It calls the Rust in both profiles.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use fastrand::Rng;

use crate::differential::output;
use crate::tool::{Tool, Truth, write_manifest};
use crate::{Plan, Result, Tally};

const STEPS: &str = include_str!("steps.txt");
const CALLER: &str = include_str!("caller.c");
const C_PRELUDE: &str = "#include <stdint.h>\n#include <stdlib.h>\n#include <string.h>\n";
const C_TYPES: &str = "typedef uint32_t function(uint32_t *, const uint32_t *, size_t, uint32_t *);
struct pair { function *c, *rust; };\n";
const RUST_PRELUDE: &str = "#![no_std]
unsafe extern \"C\" { safe fn panicked() -> !; }
#[panic_handler] fn panic(_: &core::panic::PanicInfo) -> ! { panicked() }
#[unsafe(no_mangle)] extern \"C\" fn rust_eh_personality() {}\n";
const PARAMETERS: &str = "a: *mut u32, b: *const u32, n: usize, out: *mut u32";
/// The caller tries every length up to this one's.
const OPTIONS: &str = "len(a = n, b = n, out = 1), requires = n <= 3";
/// So many pairs are compiled together.
const BATCH: usize = 100;

struct Case {
    seed: u64,
    /// The kind of call that shows a step to be wrong, if one is.
    flaw: Option<&'static str>,
    c: String,
    rust: String,
}

/// Functions of up to three steps, of which one is ported wrongly in two cases of three.
pub fn run(plan: &Plan, tool: &Tool) -> Result<Tally> {
    let mut tally = Tally::new("pointers", plan);
    let folder = plan.subdirectory("pointers")?;
    write_manifest(&folder, "pointers", "")?;
    for seeds in Vec::from_iter(plan.seeds()).chunks(BATCH) {
        let cases = Vec::from_iter(seeds.iter().copied().map(Case::new));
        let c = String::from_iter(cases.iter().map(|case| &*case.c));
        fs::write(folder.join("cases.c"), format!("{C_PRELUDE}{c}"))?;
        let rust = String::from_iter(cases.iter().map(Case::annotated));
        fs::write(folder.join("src/lib.rs"), rust)?;

        let pairs = tool.prove(plan, &folder, &[])??;
        let agreements = agreements(&folder, &cases)?;
        if pairs.len() != cases.len() {
            return Err("a case is missing from the verdicts".into());
        }
        for ((case, pair), agrees) in cases.iter().zip(&pairs).zip(agreements) {
            let truth = match (agrees, case.flaw) {
                (false, _) => Truth::Differs,
                (true, None) => Truth::Agrees,
                (true, Some(_)) => Truth::MayDiffer,
            };
            let files = [
                ("case.c", &*format!("{C_PRELUDE}{}", case.c)),
                ("case.rs", &case.annotated()),
                ("report.json", &format!("{pair:#}")),
            ];
            let outcome = truth.judge(pair, case.flaw.unwrap_or("a right port"));
            tally.record(case.seed, outcome, &files)?;
        }
    }
    Ok(tally)
}

impl Case {
    /// Seeds take the steps in turn for the one that may be wrong, so that a short run has each.
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let all = Vec::from_iter(STEPS.split("\n= ").skip(1).map(str::trim_end));
        let mut steps = vec![(all[(seed % all.len() as u64) as usize], random.u8(..3) > 0)];
        for _ in 0..random.u8(..3) {
            let step = random.choice(&all).filter(|step| !step.contains("!\n"));
            steps.extend(step.map(|step| (*step, false)));
        }
        random.shuffle(&mut steps);
        let (mut c, mut rust, mut flaw) = (String::new(), String::new(), None);
        for (step, is_wrong) in steps {
            let lines = Vec::from_iter(step.lines());
            let mut port = lines[2];
            if let Some((kind, wrong)) = lines[random.usize(3..lines.len())].split_once(": ")
                && (is_wrong || lines[0].ends_with('!'))
            {
                flaw = Some(kind);
                port = if is_wrong { wrong } else { port };
            }
            let number = random.u32(1..100).to_string();
            c += &format!("    {}\n", lines[1].replace("$K", &number));
            rust += &format!("    {}\n", port.replace("$K", &number));
        }
        let parameters = "uint32_t *a, const uint32_t *b, size_t n, uint32_t *out";
        Self {
            seed,
            flaw,
            c: format!(
                "uint32_t case_{seed}({parameters})\n{{\n    uint32_t sum = 0;\n{c}    return sum;\n}}\n"
            ),
            rust: format!(
                "pub unsafe fn case_{seed}({PARAMETERS}) -> u32 {{\n    let mut sum = 0_u32;\n{rust}    sum\n}}\n"
            ),
        }
    }

    fn annotated(&self) -> String {
        format!(
            "#[keq::equivalent_to(\"cases.c\", {OPTIONS})]\n{}",
            self.rust
        )
    }
}

/// For each case, whether it agrees on every call in both profiles. `folder` holds `cases.c`.
fn agreements(folder: &Path, cases: &[Case]) -> Result<Vec<bool>> {
    let (mut c, mut table) = (format!("#include \"cases.c\"\n{C_TYPES}"), String::new());
    let mut rust = RUST_PRELUDE.to_owned();
    for case in cases {
        let seed = case.seed;
        writeln!(c, "function port_{seed};")?;
        writeln!(table, "{{case_{seed}, port_{seed}}},")?;
        writeln!(
            rust,
            "{}#[unsafe(no_mangle)] unsafe extern \"C\" fn port_{seed}({PARAMETERS}) -> u32 {{ case_{seed}(a, b, n, out) }}",
            case.rust
        )?;
    }
    write!(
        c,
        "static const struct pair PAIRS[] = {{\n{table}}};\n{CALLER}"
    )?;
    fs::write(folder.join("truth.c"), c)?;
    fs::write(folder.join("truth.rs"), rust)?;

    let mut agreements = vec![true; cases.len()];
    for level in ["-Copt-level=0", "-Copt-level=3"] {
        output(
            Command::new(keq_front_rust::rustc())
                .args([
                    "--edition=2024",
                    "--cap-lints=allow",
                    "--crate-type=staticlib",
                ])
                .args(["-Cpanic=abort", level, "truth.rs"])
                .current_dir(folder),
        )?;
        output(
            Command::new(keq_front_c::Clang::find()?.path)
                .args(["-w", "truth.c", "libtruth.a", "-o", "truth"])
                .current_dir(folder),
        )?;
        let printed = output(&mut Command::new(folder.join("truth")))?;
        if printed.lines().count() != cases.len() {
            return Err("a case is missing from the native runs".into());
        }
        for (agrees, line) in agreements.iter_mut().zip(printed.lines()) {
            *agrees &= line == "true";
        }
    }
    Ok(agreements)
}
