//! Whether two functions agree, by running both natively.
//!
//! It shares no code with the prover: not the inputs, the entries, the runs or the comparison.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use super::Case;
use crate::Result;
use crate::differential::output;

const C_DRIVER: &str = include_str!("driver.c");
const RUST_DRIVER: &str = include_str!("driver.rs");
const CHECKS: &str = "signed-integer-overflow,integer-divide-by-zero,shift";

/// The inputs to run a case on. The driver has the same type, and is given its `Debug` form.
#[derive(Debug, PartialEq, Eq)]
pub enum Trials {
    /// Each number of 16 bits.
    All,
    /// Random buffers that are short or end near `position`, mostly with this number.
    Around { position: u32, number: u32 },
}

/// For each case, whether it agrees on all its trials. `folder` holds the C in `cases.c`.
pub fn agreements(folder: &Path, cases: &[Case]) -> Result<Vec<bool>> {
    let (mut arms, mut rust, mut table) = (String::new(), String::new(), String::new());
    for (index, case) in cases.iter().enumerate() {
        writeln!(arms, "case {index}: return {};", case.calls.c)?;
        let (call, trials) = (&case.calls.rust, &case.trials);
        writeln!(
            table,
            "(|number, buffer, length| {call}, Trials::{trials:?}),"
        )?;
        rust += &case.functions.rust;
    }
    let head = "static int64_t call(int pair, uint32_t number, void *buffer, size_t length)";
    let c = format!("{C_DRIVER}{head} {{ switch (pair) {{\n{arms}}} return 0; }}\n");
    fs::write(folder.join("truth.c"), c)?;
    let rust = format!("{RUST_DRIVER}{rust}const PAIRS: &[(Call, Trials)] = &[\n{table}];\n");
    fs::write(folder.join("truth.rs"), rust)?;

    output(
        Command::new(keq_front_c::Clang::find()?.path)
            .args(["-w", "-fPIC", "-c", "truth.c"])
            .args(["-fsanitize", "-fsanitize-trap"].map(|flag| format!("{flag}={CHECKS}")))
            .current_dir(folder),
    )?;
    output(
        Command::new(keq_front_rust::rustc())
            .args(["--edition=2024", "--cap-lints=allow"])
            .args(["-Clink-arg=truth.o", "truth.rs"])
            .current_dir(folder),
    )?;
    let printed = output(&mut Command::new(folder.join("truth")))?;
    Ok(printed.lines().map(|line| line == "true").collect())
}
