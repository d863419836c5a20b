//! What the checker answers. Its texts are plain: no colour, no escaping, no final full stop.

use std::time::Duration;

use keq_budget::Work;
use keq_claim::{Decider, Obligation, Obstacle, Reason, Refusal, SetupError};
use keq_ir::Span;
use serde::{Deserialize, Serialize};

use crate::Stated;

/// A verdict and all that belongs beside it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    /// The answer.
    pub verdict: Verdict,
    /// What the answer takes for granted.
    pub assumptions: Vec<String>,
    /// For a proof: what it states.
    pub stated: Option<Box<Stated>>,
    /// Whether a panic may have agreed only by [`Options::debug_assertions`](keq_claim::Options).
    pub needs_debug_assertions: bool,
    /// What the user should know although it does not change the answer.
    pub notes: Vec<Note>,
    /// How the answer was reached, a line each, for `-v`.
    pub details: Vec<String>,
    /// The paths of both sides, when asked for: one entry for each case of the inputs.
    pub graphs: Vec<Graphs>,
    /// The obligations that the verdict rests on, when a trace is asked for.
    pub obligations: Vec<Obligation>,
    /// The callees whose proofs stood in for their calls, each before its callers.
    pub lemmas: Vec<ProvenCallee>,
    /// The time spent exploring and proving, for a caller with a clock to fill in.
    pub elapsed: Duration,
    /// The work of exploring and proving, which is the same on every run.
    pub work: Work,
    /// The solver's part of that.
    pub solving: Work,
}

impl Finding {
    /// A verdict that nothing was explored for.
    pub fn bare(verdict: Verdict) -> Self {
        Self {
            verdict,
            assumptions: Vec::new(),
            stated: None,
            needs_debug_assertions: false,
            notes: Vec::new(),
            details: Vec::new(),
            graphs: Vec::new(),
            obligations: Vec::new(),
            lemmas: Vec::new(),
            elapsed: Duration::ZERO,
            work: Work::ZERO,
            solving: Work::ZERO,
        }
    }

    /// Says of every decided obligation that an earlier run decided it.
    pub fn mark_cached(&mut self) {
        for obligation in &mut self.obligations {
            obligation.decided_by = obligation.decided_by.and(Some(Decider::Cache));
        }
    }
}

/// Two functions that were proven equivalent on the way to a proof about their callers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProvenCallee {
    /// The reference's function.
    pub reference: String,
    /// The candidate's function.
    pub candidate: String,
    /// What was assumed of the arguments, and shown to hold at each call.
    pub condition: Option<String>,
    /// Whether they are recursive, and were proven by induction on the depth of their calls.
    pub by_induction: bool,
}

impl std::fmt::Display for ProvenCallee {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "`{}` ≡ `{}`", self.reference, self.candidate)?;
        if let Some(condition) = &self.condition {
            write!(f, " where {condition}")?;
        }
        if self.by_induction {
            f.write_str(", by induction on the depth of calls")?;
        }
        Ok(())
    }
}

/// Whether a pair is equivalent.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Verdict {
    /// Proven for every input of the domain.
    Equivalent(Proven),
    /// An input tells the sides apart.
    NotEquivalent(Box<Counterexample>),
    /// Neither was shown.
    Inconclusive(Obstacle),
    /// The pair cannot be set up.
    Error(SetupError),
}

impl From<Refusal> for Verdict {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Inconclusive(obstacle) => Self::Inconclusive(obstacle),
            Refusal::Error(error) => Self::Error(error),
        }
    }
}

/// A proof, and how far it reaches.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Proven {
    /// The kernel's.
    pub proof: keq_kernel::Proof,
    /// How many pairs of paths were compared.
    pub path_pairs: usize,
    /// The limits that its options put on lengths, such as `buf.len() <= 16`.
    pub bounds: Vec<String>,
    /// A place on each line of the reference function that no compared input runs.
    pub unreached: Vec<Span>,
    /// Where the reference's functions that it runs through are defined, lemmas apart.
    pub entered: Vec<Span>,
    /// Those of its assumptions that leave out calls or effects, or are about other code.
    pub provisos: Vec<String>,
}

/// An input on which the sides differ.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Counterexample {
    /// How they differ.
    pub reason: Reason,
    /// A sentence that says so: "the results differ".
    pub headline: String,
    /// Each input's source name and value.
    pub inputs: Vec<(String, String)>,
    /// What the reference does.
    pub reference: SideOutcome,
    /// What the candidate does.
    pub candidate: SideOutcome,
    /// The first place in a buffer, struct or list of calls where they differ.
    pub difference: Option<Difference>,
    /// Whether native runs showed it. Otherwise the interpreter did.
    pub replayed: bool,
    /// The run as data, unless there was none or it is too large.
    pub example: Option<keq_ir::example::Example>,
    /// The candidate's comparisons with which, were one off by one, the sides would agree here.
    pub off_by_one: Vec<Span>,
    /// What to try next.
    pub help: Vec<String>,
}

/// What one side does on a counterexample.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SideOutcome {
    /// In brief, for reports that programs read: `0`, `state = [1, 2]`, `panics: …`.
    pub value: String,
    /// As a verb phrase: "returns 0".
    pub phrase: String,
    /// Set if it is undefined.
    pub fault: Option<keq_ir::Fault>,
    /// Where it returns or stops.
    pub span: Option<Span>,
    /// The lines that it runs, each where it is first reached.
    pub lines: Vec<Span>,
}

/// The first differing part of two compound values.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Difference {
    /// `state[3]`.
    pub place: String,
    /// The reference's value there.
    pub reference: String,
    /// The candidate's value there.
    pub candidate: String,
}

/// A remark on a verdict.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    /// The remark, without its place.
    pub text: String,
    /// Its place.
    pub span: Option<Span>,
}

/// Both path graphs, and how the checker paired their paths.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Graphs {
    /// The case of the inputs, such as `buf.len() == 3`, when they were split.
    pub case: Option<String>,
    /// The reference's paths.
    pub reference: SideGraph,
    /// The candidate's paths.
    pub candidate: SideGraph,
    /// One for each pair of paths that the checker looked at.
    pub pairings: Vec<Pairing>,
}

/// One side's paths.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SideGraph {
    /// `C`.
    pub language: String,
    /// The function's name.
    pub name: String,
    /// Node 1 is the entry, so the path at index `i` ends in node `i + 2`.
    pub paths: Vec<PathLine>,
}

/// One path, in source names and operators.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PathLine {
    /// `x > 0`.
    pub condition: String,
    /// `returns 1`.
    pub outcome: String,
    /// Whether it stands for several paths that were merged.
    pub merged: bool,
}

/// What came of one pair of paths.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pairing {
    /// An index into the reference's paths.
    pub reference: usize,
    /// An index into the candidate's paths.
    pub candidate: usize,
    /// What the checker found.
    pub result: PairingResult,
}

/// What the checker found for one pair of paths.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum PairingResult {
    /// No input reaches both.
    Vacuous,
    /// They agree: `1 == 1`.
    Agree(String),
    /// They differ: `(x = 0): 0 vs 1`.
    Differ(String),
    /// It was not decided, for this reason.
    Undecided(String),
}
