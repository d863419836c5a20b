//! Runs one campaign, and prints its tally. The status is 1 after a disagreement, and 2 if the
//! campaign could not run.

use std::process::ExitCode;

use clap::Parser;
use keq_campaigns::{
    Plan, Result, Tally, Tool, csmith, fuzz, generated, mutants, operators, pointers, rust,
    sequences, shapes,
};

/// Hunts for wrong answers in `cargo keq`
#[derive(Parser)]
enum Campaign {
    /// Verdicts on mutants of the proven pairs, against native runs
    Mutants {
        #[command(flatten)]
        plan: Plan,
        #[command(flatten)]
        options: mutants::Mutants,
    },
    /// Verdicts on mutants of Rust that works on data, against native sequences of calls
    Sequences {
        #[command(flatten)]
        plan: Plan,
        #[command(flatten)]
        options: sequences::Sequences,
    },
    /// Verdicts on generated pairs with 16 bits of input, against runs on every input
    Small {
        #[command(flatten)]
        plan: Plan,
        #[command(flatten)]
        tool: Tool,
    },
    /// Verdicts on generated loops over buffers, against runs that know where a mutant wakes
    Loops {
        #[command(flatten)]
        plan: Plan,
        #[command(flatten)]
        tool: Tool,
    },
    /// Verdicts on Rust whose items have namesakes in modules, traits and crates, against native runs
    Shapes {
        #[command(flatten)]
        plan: Plan,
        #[command(flatten)]
        tool: Tool,
    },
    /// Verdicts on functions of raw pointers, against calls with null, overlapping and larger buffers
    Pointers {
        #[command(flatten)]
        plan: Plan,
        #[command(flatten)]
        tool: Tool,
    },
    /// Csmith's C programs, against native runs
    Csmith(csmith::Options),
    /// Generated Rust functions, by both routes, against native runs
    Rust(Plan),
    /// Operators, casts, intrinsics and libc models on boundary values, against native runs
    Operators(Plan),
    /// Damaged text for one of our parsers, which must neither panic nor hang
    Fuzz(fuzz::Options),
}

impl Campaign {
    fn run(self) -> Result<Tally> {
        match self {
            Self::Mutants { plan, options } => mutants::run(&plan, &options),
            Self::Sequences { plan, options } => sequences::run(&plan, &options),
            Self::Small { plan, tool } => generated::small(&plan, &tool),
            Self::Loops { plan, tool } => generated::loops(&plan, &tool),
            Self::Shapes { plan, tool } => shapes::run(&plan, &tool),
            Self::Pointers { plan, tool } => pointers::run(&plan, &tool),
            Self::Csmith(options) => csmith::run(&options),
            Self::Rust(plan) => rust::run(&plan),
            Self::Operators(plan) => operators::run(&plan),
            Self::Fuzz(options) => fuzz::run(&options),
        }
    }
}

fn main() -> ExitCode {
    if let Some(status) = keq_front_rust::serve_as_rustc_wrapper() {
        return status;
    }
    match Campaign::parse().run() {
        Ok(tally) => {
            println!("{tally}");
            ExitCode::from(u8::from(!tally.is_clean()))
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}
