//! What the checker is given.

use std::time::Duration;

use keq_budget::Work;
use keq_ir::{Effect, OnUndefined, Program, Side};
use keq_solver::{ExternalSolver, Session};
use keq_terms::Terms;
use serde::{Deserialize, Serialize};

/// Two functions that are claimed to be equivalent.
pub struct Pair<'a> {
    /// The side that defines the right behaviour, usually C.
    pub reference: Subject<'a>,
    /// The side that must match it, usually Rust.
    pub candidate: Subject<'a>,
    /// What the user asked for.
    pub options: Options,
}

/// A function and the program that it is part of.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// Its signature and entries.
    pub side: &'a Side,
    /// Its code.
    pub program: &'a dyn Program,
}

/// Which side of a pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Role {
    /// [`Pair::reference`].
    Reference,
    /// [`Pair::candidate`].
    Candidate,
}

/// The options that belong to neither language.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Options {
    /// `domain = "common"`.
    pub common_domain: bool,
    /// `c_ub`.
    pub on_undefined: Option<OnUndefined>,
    /// The candidate is built with debug assertions, so it may panic where the reference's
    /// arithmetic is undefined.
    pub debug_assertions: bool,
    /// `ignores`.
    pub ignores: Vec<Effect>,
    /// For each `disjoint`, the names of the candidate's parameters.
    pub disjoint: Vec<Vec<String>>,
    /// `returns = ignore`.
    pub ignore_result: bool,
    /// The reference must free all that its one argument owns.
    pub is_destructor: bool,
    /// The user's reference is [`Pair::candidate`], because only its types can give the inputs.
    /// Where one side aborts and the other is undefined, the table is read the user's way round.
    pub is_turned: bool,
    /// The most iterations of one loop that are unrolled.
    pub unwind: u32,
    /// Buys the work of exploring and proving. Replay does not count.
    pub timeout: Duration,
    /// The part of that work which this check gets, if others have the rest.
    pub allowance: Option<Work>,
    /// `with`: which instance of generic code the candidate is.
    pub instance: Option<String>,
    /// `hint`: relations that the user expects to hold at the heads of loops. They are only guesses.
    pub hints: Vec<String>,
    /// On how many inputs a pair that is not refuted is also run natively.
    pub cross_checks: u32,
    /// The most elements behind the candidate's pointers of these names, as `requires` could say it.
    pub longest: Vec<(String, u64)>,
    /// Further invariants of the candidate's types, which are only being tried.
    pub conjectures: Vec<keq_ir::Conjecture>,
    /// The candidate's pointer parameters whose reach was inferred, and not stated by the user.
    pub guessed: Vec<String>,
    /// Whether to fill in the graphs of the paths.
    pub graph: bool,
    /// Whether to fill in the obligations, and how fully.
    pub trace: Option<crate::Detail>,
    /// How messages name these options.
    pub spelling: keq_ir::Spelling,
    /// Whether the candidate stops by panicking, as far as messages go.
    pub has_panics: bool,
    /// How the user writes a length that the checker calls `p.len()`, where that differs.
    pub written_lengths: Vec<(String, String)>,
    /// The techniques to do without. That can cost a verdict, and never changes one.
    pub without: Vec<Technique>,
    /// A second solver, which reviews a proof and is asked what ours leaves open.
    pub solver: Option<ExternalSolver>,
}

/// A way to spare the solver work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Technique {
    /// Rewriting terms as they are built.
    NormalForms,
    /// Merging inner terms that are proved equal.
    Sweeping,
}

impl Options {
    /// The work that a check may do.
    pub fn work(&self) -> Work {
        self.allowance.unwrap_or(self.timeout.into())
    }

    /// `c_ub = "exclude"`.
    pub fn excludes_undefined(&self) -> bool {
        self.on_undefined == Some(OnUndefined::Exclude)
    }

    /// An empty store that uses the other techniques.
    pub fn terms(&self) -> Session {
        let terms = match self.without.contains(&Technique::NormalForms) {
            true => Terms::without_rewriting(),
            false => Terms::new(),
        };
        let terms = Session::new(terms).with_external(self.solver.clone());
        match self.without.contains(&Technique::Sweeping) {
            true => terms.without_sweeping(),
            false => terms,
        }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            common_domain: false,
            on_undefined: None,
            debug_assertions: false,
            ignores: Vec::new(),
            disjoint: Vec::new(),
            ignore_result: false,
            is_destructor: false,
            is_turned: false,
            unwind: 1024,
            timeout: Duration::from_secs(60),
            allowance: None,
            instance: None,
            hints: Vec::new(),
            cross_checks: 0,
            longest: Vec::new(),
            conjectures: Vec::new(),
            guessed: Vec::new(),
            graph: false,
            trace: None,
            spelling: keq_ir::Spelling::Attribute,
            has_panics: true,
            written_lengths: Vec::new(),
            without: Vec::new(),
            solver: None,
        }
    }
}
