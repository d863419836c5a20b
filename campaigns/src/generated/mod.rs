//! Verdicts on generated pairs, against native runs that share no code with the prover.
//!
//! A case is one random program in C and in Rust. In most cases one side is a mutant.

mod looping;
mod mutation;
mod program;
mod spelling;
mod straight;
mod truth;

use std::fs;

use serde_json::Value;

use self::spelling::C_PRELUDE;
use self::truth::Trials;
use crate::tool::{Tool, Truth, write_manifest};
use crate::{Outcome, Plan, Result, Tally};

/// So many pairs are compiled together.
const BATCH: usize = 250;

/// A text in each language.
struct Sides {
    c: String,
    rust: String,
}

struct Case {
    seed: u64,
    /// How one side was changed, if one was.
    mutation: Option<&'static str>,
    functions: Sides,
    /// Calls of them, with the driver's `number`, `buffer` and `length`.
    calls: Sides,
    trials: Trials,
}

/// Pairs with 16 bits of input, of which runs on every input give the whole truth.
pub fn small(plan: &Plan, tool: &Tool) -> Result<Tally> {
    run("small", straight::case, plan, tool)
}

/// Loops over a buffer of any length, whose mutants may lie dormant until an input that we know.
pub fn loops(plan: &Plan, tool: &Tool) -> Result<Tally> {
    run("loops", looping::case, plan, tool)
}

fn run(name: &str, case: fn(u64) -> Case, plan: &Plan, tool: &Tool) -> Result<Tally> {
    let mut tally = Tally::new(name, plan);
    let folder = plan.subdirectory(name)?;
    write_manifest(&folder, name, "")?;
    for seeds in Vec::from_iter(plan.seeds()).chunks(BATCH) {
        let cases = Vec::from_iter(seeds.iter().copied().map(case));
        let c = String::from_iter(cases.iter().map(|case| case.functions.c.as_str()));
        fs::write(folder.join("cases.c"), format!("{C_PRELUDE}{c}"))?;
        let attribute = "#[keq::equivalent_to(\"cases.c\")]\n";
        let pairs = cases.iter().map(|case| [attribute, &case.functions.rust]);
        let rust = String::from_iter(pairs.flatten());
        let lints = "#![allow(warnings, arithmetic_overflow, unconditional_panic)]\n";
        fs::write(folder.join("src/lib.rs"), format!("{lints}{rust}"))?;

        let pairs = tool.prove(plan, &folder, &[])??;
        let agreements = truth::agreements(&folder, &cases)?;
        if [pairs.len(), agreements.len()] != [cases.len(); 2] {
            return Err("a case is missing from the verdicts or from the native runs".into());
        }
        for ((case, pair), agrees) in cases.iter().zip(&pairs).zip(agreements) {
            let c = format!("{C_PRELUDE}{}", case.functions.c);
            let files = [
                ("case.c", &*c),
                ("case.rs", &case.functions.rust),
                ("report.json", &format!("{pair:#}")),
            ];
            tally.record(case.seed, case.judge(pair, agrees), &files)?;
        }
    }
    Ok(tally)
}

impl Case {
    /// `agrees` says that no native run showed a difference.
    fn judge(&self, pair: &Value, agrees: bool) -> Outcome {
        let truth = match agrees {
            false => Truth::Differs,
            true if self.mutation.is_some() && self.trials != Trials::All => Truth::MayDiffer,
            true => Truth::Agrees,
        };
        truth.judge(pair, self.mutation.unwrap_or("no mutant"))
    }
}
