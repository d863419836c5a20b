//! The attribute's options, as flags.

use std::num::NonZeroU32;
use std::path::PathBuf;

use clap::Args;
use keq_claim::Options;
use keq_ir::Clauses;
use keq_ir::{Effect, OnUndefined};
use serde::Deserialize;
use serde::de::IntoDeserializer;

use super::operand::Operand;
use crate::cli::Keq;

/// Names, each with the text after its `=`.
type Assignments = Vec<(String, String)>;

#[derive(Args)]
pub struct Comparison {
    /// The reference, such as `old.c:f`
    #[arg(value_name = "A[:FUNCTION]", value_parser = Operand::parse)]
    pub reference: Operand,
    /// The candidate, such as `new.rs:g`; either function's name defaults to the other's
    #[arg(value_name = "B[:FUNCTION]", value_parser = Operand::parse)]
    pub candidate: Operand,
    #[command(flatten)]
    pub shared: Shared,
    #[command(flatten)]
    pub pairing: Pairing,
}

#[derive(Args)]
pub struct Verifying {
    /// The file, and one function in it; without one, all that it defines
    #[arg(value_name = "FILE[:FUNCTION]", value_parser = Operand::parse)]
    pub operand: Operand,
    #[command(flatten)]
    pub shared: Shared,
}

/// What can be said of one function.
#[derive(Args)]
#[command(next_help_heading = "As in the attribute")]
pub struct Shared {
    /// Leave out the inputs on which this is false; over the Rust parameters, or else B's
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    pub requires: Vec<String>,
    /// The same over the C parameters, or else A's
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    pub c_requires: Vec<String>,
    /// How many elements a pointer points to
    #[arg(long, value_name = "P=EXPR", value_parser = assignments)]
    len: Vec<Assignments>,
    /// A pointer points to a C string
    #[arg(long, value_name = "P", value_delimiter = ',')]
    nul_terminated: Vec<String>,
    /// Flags for the C compiler, split as a shell would
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true, value_parser = words)]
    c_flags: Vec<Vec<String>>,
    /// Further C files that define what the function calls
    #[arg(long, value_name = "FILE")]
    pub c_sources: Vec<PathBuf>,
    /// A compile_commands.json that has each C file's flags
    #[arg(long, value_name = "FILE")]
    pub compile_commands: Option<PathBuf>,
    /// The edition of the Rust files
    #[arg(long, value_name = "YEAR", default_value = "2021")]
    #[arg(value_parser = ["2018", "2021", "2024"])]
    pub edition: String,
    /// The most iterations of a loop to unroll [default: 1024]
    #[arg(long, value_name = "N")]
    unwind: Option<NonZeroU32>,
    /// A relation between loop variables for induction to try
    #[arg(long, value_name = "RELATION", allow_hyphen_values = true)]
    hint: Vec<String>,
}

/// What can be said only of two.
#[derive(Args)]
#[command(next_help_heading = "As in the attribute")]
pub struct Pairing {
    /// Compare only on values that both sides' parameter types hold
    #[arg(long, value_parser = ["common"])]
    pub domain: Option<String>,
    /// The arguments of C, or else of A, as expressions over the other side's parameters
    #[arg(long, value_name = "EXPRS", allow_hyphen_values = true)]
    pub c_args: Option<String>,
    /// Turns the result into that of C, or else of A; or `ignore`
    #[arg(long, value_name = "MAP", allow_hyphen_values = true)]
    pub returns: Option<String>,
    /// Binds a global of C, or else of A, to one of the other side
    #[arg(long, value_name = "NAME=NAME", value_parser = assignments)]
    pub globals: Vec<Assignments>,
    /// These pointer parameters never overlap; to the memory of a single one, nothing else leads
    #[arg(long, value_name = "NAME,NAME", value_parser = names)]
    pub disjoint: Vec<Names>,
    /// Where C, or else A, is undefined: leave those inputs out, or let no arithmetic go on
    #[arg(long, value_parser = ["exclude", "deny"])]
    c_ub: Option<String>,
    /// Leaves out some of `errno`, `stdout`, `stderr` and `exit_status`
    #[arg(long, value_name = "EFFECTS", value_delimiter = ',', value_parser = effect)]
    pub ignores: Vec<Effect>,
}

impl Pairing {
    pub fn on_undefined(&self) -> Option<OnUndefined> {
        self.c_ub.as_deref().map(|choice| match choice {
            "exclude" => OnUndefined::Exclude,
            _ => OnUndefined::Deny,
        })
    }
}

type Names = Vec<String>;

fn names(text: &str) -> Result<Names, &'static str> {
    let names = Vec::from_iter(text.split(',').map(|name| name.trim().to_owned()));
    (!names.contains(&String::new()))
        .then_some(names)
        .ok_or("expected names, as in `to,from`")
}

fn effect(text: &str) -> Result<Effect, serde::de::value::Error> {
    Effect::deserialize(text.trim().into_deserializer())
}

fn words(text: &str) -> Result<Vec<String>, &'static str> {
    shlex::split(text).ok_or("a quote is not closed")
}

/// Reads `p = n, q = min(n, 4)`.
fn assignments(text: &str) -> Result<Assignments, &'static str> {
    const FORM: &str = "expected a name, `=` and a value, as in `p=n`";
    let is_name = |text: &str| {
        let is_part = |one: char| one.is_alphanumeric() || "_:#$.".contains(one);
        !text.is_empty() && text.chars().all(is_part)
    };
    let mut all = Assignments::new();
    for piece in text.split(',') {
        let start = piece.split_once('=');
        match start.filter(|(name, value)| is_name(name.trim()) && !value.starts_with('=')) {
            Some((name, value)) => all.push((name.trim().to_owned(), value.trim().to_owned())),
            None => all.last_mut().ok_or(FORM)?.1 += &format!(",{piece}"),
        }
    }
    let is_whole = all.iter().all(|(_, value)| !value.is_empty());
    is_whole.then_some(all).ok_or(FORM)
}

/// The condition that all of these hold. Every language spells it alike.
pub fn conjunction<'a>(conditions: impl IntoIterator<Item = &'a String>) -> Option<String> {
    match Vec::from_iter(conditions)[..] {
        [] => None,
        [only] => Some(only.clone()),
        ref several => {
            let grouped = several.iter().map(|one| format!("({one})"));
            Some(Vec::from_iter(grouped).join(" && "))
        }
    }
}

impl Shared {
    pub fn c_flags(&self) -> Vec<String> {
        self.c_flags.concat()
    }

    /// The clauses that say how far pointers reach.
    pub fn extents(&self) -> Clauses {
        let strings = self
            .nul_terminated
            .iter()
            .map(|name| name.trim().to_owned());
        Clauses {
            lengths: self.len.concat(),
            nul_terminated: strings.collect(),
            ..Clauses::default()
        }
    }

    pub fn options(&self, keq: &Keq) -> Options {
        let default = keq.options();
        Options {
            unwind: self.unwind.map_or(default.unwind, NonZeroU32::get),
            hints: self.hint.clone(),
            spelling: keq_ir::Spelling::Flags,
            ..default
        }
    }
}

#[test]
fn a_comma_starts_an_assignment_only_before_a_name() {
    let read = assignments("p = n, q=min(n, m == 4)").unwrap();
    let expected = [("p", "n"), ("q", "min(n, m == 4)")];
    assert_eq!(
        read,
        expected.map(|(name, value)| (name.into(), value.into()))
    );
    assert!(assignments("p").is_err() && assignments("p=").is_err());
}
