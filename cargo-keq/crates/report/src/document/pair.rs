//! A pair, and what became of it.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Graphs, Judgement, Label, Location, Obligation, Remedy, Source, Unknown, Upheld};

/// Two functions that are said to be equivalent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Claim {
    /// The candidate's name: an annotated function's path inside its crate.
    pub name: String,
    /// The candidate's package. A loose file has none.
    pub package: Option<String>,
    /// Where the attribute is, or without one the candidate.
    pub location: Option<Location>,
    /// What the candidate is compared with.
    pub reference: Reference,
}

impl Claim {
    /// `sign vs legacy.c:sign`.
    pub fn title(&self) -> String {
        format!("{} vs {}", self.name, self.reference)
    }
}

/// The function that a candidate is compared with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Reference {
    /// As the user names it. A reference in the candidate's crate has none.
    pub file: Option<String>,
    /// As the user names it.
    pub function: String,
    /// Where it is defined.
    #[serde(default)]
    pub location: Option<Location>,
    /// Fields of later releases.
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl std::fmt::Display for Reference {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.file {
            Some(file) => write!(f, "{file}:{}", self.function),
            None => f.write_str(&self.function),
        }
    }
}

/// One thing for each side of a pair.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Sides<T> {
    /// The reference's.
    pub reference: T,
    /// The candidate's.
    pub candidate: T,
}

/// A claim, and what became of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Pair {
    /// The two functions.
    #[serde(flatten)]
    pub claim: Claim,
    /// Whether they are equivalent.
    pub verdict: Verdict,
    /// How they differ, why that was not decided, or what broke off the attempt.
    pub reason: Option<String>,
    /// How Rust was read: `mir` or `llvm`, in the first profile.
    pub frontend: Option<String>,
    /// The profiles in which the verdict was reached, if a side is Rust.
    #[serde(default)]
    pub profiles: Vec<String>,
    /// Why the pair is not proven.
    pub message: Option<String>,
    /// The type that an error is about, which other pairs may share.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub faulty_type: Option<String>,
    /// The places that the message is about. The first matters most.
    pub labels: Vec<Label>,
    /// An input that tells the sides apart.
    pub counterexample: Option<Counterexample>,
    /// Whether it is proven only for short inputs, because an option limits a length.
    #[serde(default)]
    pub bounded: bool,
    /// Those limits, such as `buf.len() <= 16`.
    #[serde(default)]
    pub bounds: Vec<String>,
    /// For a proof: the lines of the reference function that no compared input runs.
    #[serde(default)]
    pub unreached: Vec<u32>,
    /// What it does towards closing types.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub upholds: Option<Upheld>,
    /// What the verdict takes for granted.
    pub assumptions: Vec<String>,
    /// The callees whose proofs stood in for their calls, each before its callers.
    pub rests_on: Vec<Lemma>,
    /// What else to know.
    pub notes: Vec<String>,
    /// What to try.
    pub help: Vec<String>,
    /// Whether an earlier run's verdict was used.
    pub cached: bool,
    /// The time spent exploring and proving, without compiling or replaying.
    pub seconds: f64,
    /// The work that the verdict took, which is the same on every run. A second of `timeout` buys 10^9.
    #[serde(default)]
    pub work: u64,
    /// What the sentences call the sides: their languages, if those differ.
    #[serde(default = "roles")]
    pub sides: Sides<String>,
    /// Each side's function, and then the others that the counterexample runs.
    #[serde(default)]
    pub sources: Sides<Vec<Source>>,
    /// What a baseline records of the pair, as docs/ci.md describes it.
    #[serde(default)]
    pub statement: Option<Value>,
    /// What the baseline makes of the pair, if that needs saying.
    #[serde(default)]
    pub baseline: Option<Judgement>,
    /// The options that were tried on a failure.
    #[serde(default)]
    pub remedies: Vec<Remedy>,
    /// With `--graph`: the lines that it prints.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub graph: Option<Vec<String>>,
    /// With `--graph` or `--html`: the paths, for each case of the inputs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<Graphs>,
    /// With `--trace`: the steps of the proof.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub obligations: Option<Vec<Obligation>>,
    /// With `-v`: how the verdict was reached.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub details: Option<Vec<String>>,
    /// Fields of later releases.
    #[serde(flatten)]
    pub unknown: Unknown,
}

fn roles() -> Sides<String> {
    Sides {
        reference: "the reference".into(),
        candidate: "the candidate".into(),
    }
}

impl Pair {
    /// A pair of which only the verdict is known.
    pub fn new(claim: Claim, verdict: Verdict) -> Self {
        Self {
            claim,
            verdict,
            reason: None,
            frontend: None,
            profiles: Vec::new(),
            message: None,
            faulty_type: None,
            labels: Vec::new(),
            counterexample: None,
            bounded: false,
            bounds: Vec::new(),
            unreached: Vec::new(),
            upholds: None,
            assumptions: Vec::new(),
            rests_on: Vec::new(),
            notes: Vec::new(),
            help: Vec::new(),
            cached: false,
            seconds: 0.0,
            work: 0,
            sides: roles(),
            sources: Sides::default(),
            statement: None,
            baseline: None,
            remedies: Vec::new(),
            graph: None,
            paths: Vec::new(),
            obligations: None,
            details: None,
            unknown: Unknown::new(),
        }
    }
}

/// Whether a pair is equivalent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// Proven for every input of the domain.
    Equivalent,
    /// An input tells the sides apart.
    NotEquivalent,
    /// Neither was shown.
    Inconclusive,
    /// The pair cannot be set up.
    Error,
}

impl Verdict {
    /// Its name for programs.
    pub fn name(self) -> &'static str {
        match self {
            Self::NotEquivalent => "not-equivalent",
            other => other.words(),
        }
    }

    /// Its name in a sentence.
    pub fn words(self) -> &'static str {
        match self {
            Self::Equivalent => "equivalent",
            Self::NotEquivalent => "not equivalent",
            Self::Inconclusive => "inconclusive",
            Self::Error => "error",
        }
    }
}

/// An input on which the sides differ.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Counterexample {
    /// Each input's name, and its value as a string.
    pub inputs: Map<String, Value>,
    /// The profile in which they differ, if a side is Rust.
    #[serde(default)]
    pub profile: Option<String>,
    /// What the reference does.
    pub reference: String,
    /// What the candidate does.
    pub candidate: String,
    /// The first place in a buffer, struct or list of calls where they differ.
    pub difference: Option<Difference>,
    /// Whether running the functions confirmed it: natively, in each language that is compiled.
    pub replayed: bool,
    /// A side's language, if that has no compiler and so was run by the interpreter.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interpreted: Option<String>,
    /// The lines that each side runs on it, in the order in which each is first reached.
    #[serde(default)]
    pub lines: Sides<Vec<Location>>,
    /// The places that may be at fault, each with the reason to think so.
    #[serde(default)]
    pub suspects: Vec<Label>,
    /// Fields of later releases.
    #[serde(flatten)]
    pub unknown: Unknown,
}

/// The first differing part of two compound values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Difference {
    /// Such as `state[3]`.
    pub place: String,
    /// The reference's value there.
    pub reference: String,
    /// The candidate's value there.
    pub candidate: String,
    /// Fields of later releases.
    #[serde(flatten)]
    pub unknown: Unknown,
}

/// Two functions that were proven equivalent on the way to a proof about their callers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Lemma {
    /// The reference's function.
    pub reference: String,
    /// The candidate's function.
    pub candidate: String,
    /// What was assumed of the arguments, and shown to hold at each call.
    pub condition: Option<String>,
    /// Whether they are recursive, and were proven by induction on the depth of their calls.
    pub by_induction: bool,
    /// Fields of later releases.
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl std::fmt::Display for Lemma {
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
