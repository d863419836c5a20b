//! Obligations: what a proof has to show, and what came of each.

use std::fmt;

use keq_ir::{Hazard, Span};
use serde::{Deserialize, Serialize};

/// How much of the terms a trace keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Detail {
    /// Large terms are shortened, and of an obligation's questions only the first few are kept.
    Brief,
    /// Everything.
    Full,
}

/// One thing that has to be shown.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Obligation {
    /// The function that it is about.
    pub function: String,
    /// What it is about.
    pub kind: ObligationKind,
    /// Its place in the source.
    pub span: Option<Span>,
    /// What it says, in words.
    pub description: String,
    /// What came of it.
    pub outcome: ObligationOutcome,
    /// The questions that it took, one for each path, iteration or case. Empty without a trace.
    pub questions: Vec<Sequent>,
    /// How many more there were, which a brief trace leaves out.
    pub more_questions: usize,
    /// The dearest method that one of them needed. `None` if it is undecided.
    pub decided_by: Option<Decider>,
}

/// Whether the hypotheses imply the goal. The terms are S-expressions.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sequent {
    /// The case of the inputs, such as `buf.len() == 3`, when they were split.
    pub case: Option<String>,
    /// The facts of the path.
    pub hypotheses: Vec<String>,
    /// What must follow from them.
    pub goal: String,
}

/// What an [`Obligation`] is about. It displays as it serialises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ObligationKind {
    /// Each side's types hold the other's values.
    Domain,
    /// The results are equal.
    Result,
    /// Argument memory and globals end up equal.
    Memory,
    /// The calls to external functions are equal.
    Calls,
    /// Both sides return, or both stop, or neither ends.
    Ending,
    /// A relation holds at the head of a loop.
    Invariant,
    /// A loop in which one side runs alone ends.
    Progress,
    /// A loop or recursion was followed far enough.
    Loop,
    /// Nothing is reached that is not modelled.
    Unsupported,
    /// The cases cover every length.
    Lengths,
    /// One of the user's expressions always gives a value.
    Option,
    /// A call is among the inputs of the lemma that stands in for it, or the stand-in may leave
    /// out a way of ending.
    Lemma,
    /// Some input is left, so the proof is about something.
    Input,
    /// One program does not go wrong in this way.
    #[serde(untagged)]
    Own(Hazard),
}

/// What came of an [`Obligation`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ObligationOutcome {
    /// It holds for every input.
    Verified,
    /// It does not hold.
    Failed(Failure),
    /// It was not decided, for this reason.
    Unknown(String),
}

/// An input on which an [`Obligation`] does not hold.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    /// Each input's source name and value.
    pub inputs: Vec<(String, String)>,
    /// Whether a native run showed it. Otherwise the interpreter did.
    pub replayed: bool,
}

/// What decided an [`Obligation`], the cheapest first. It displays as it serialises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decider {
    /// As it was stated, it mentions no input.
    Constants,
    /// Exploring left no path on which it could fail.
    Exploration,
    /// Building its terms rewrote it to `true`.
    #[serde(rename = "normal form")]
    NormalForm,
    /// Evaluating it on some inputs, or on the bounds of all.
    Evaluation,
    /// Merging inner terms that were proven equal.
    Sweeping,
    /// A SAT or SMT solver, or integer arithmetic.
    Solver,
    /// An earlier run decided it.
    Cache,
}

impl ObligationOutcome {
    /// Of two outcomes, the one with more stands for both.
    pub fn severity(&self) -> u8 {
        match self {
            Self::Verified => 0,
            Self::Unknown(_) => 1,
            Self::Failed(_) => 2,
        }
    }
}

impl fmt::Display for ObligationKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Decider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
