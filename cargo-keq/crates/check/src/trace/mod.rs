//! The journal of the questions that a verdict rests on.
//!
//! Trusted code asks through [`Context::prove`], or files what it has asked. What belongs to a
//! guess that came to nothing is rewound. The journal builds no terms and asks nothing itself, so
//! a trace cannot change a verdict, and while it is off nothing is put into words.

mod facets;
mod text;
mod wording;

use std::cell::RefCell;
use std::sync::Arc;

use keq_explore::Path;
use keq_ir::{Claim, Span};
use keq_terms::{Answer, Effort, Method, Reading, Term};

pub(crate) use self::text::is_closed;
use crate::both::Both;
use crate::context::Context;
use crate::inputs::Case;
use crate::{Cause, Decider, Failure, ObligationKind, ObligationOutcome, Reason, Verdict};

/// What an obligation is known by.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Heading {
    pub kind: ObligationKind,
    pub span: Option<Span>,
    pub description: String,
}

/// Hypotheses and a goal.
#[derive(Clone)]
pub(crate) struct Query {
    pub hypotheses: Vec<Term>,
    pub goal: Goal,
}

#[derive(Clone)]
pub(crate) enum Goal {
    /// None of these holds.
    Never(Vec<Term>),
    /// As numbers, whatever their types.
    Equal(Vec<Both<(Term, Reading)>>),
    /// Some input makes this hold.
    Possible(Term),
    /// With hypotheses of its own, after the query's.
    Stated(Arc<Claim>),
}

/// One question, and its answer.
#[derive(Clone)]
pub(crate) struct Entry {
    pub heading: Heading,
    /// The pinned lengths.
    pub case: Vec<String>,
    /// None where exploring or running the code was all that it took.
    pub query: Option<Query>,
    pub outcome: ObligationOutcome,
    /// Set for an unknown outcome too, if the question had a model.
    pub decider: Option<Decider>,
}

#[derive(Default)]
pub(crate) struct Journal {
    is_on: bool,
    /// Those of the attempt in hand.
    pending: RefCell<Vec<Entry>>,
    kept: RefCell<Vec<Entry>>,
    /// Readable variables for those of invariants.
    aliases: RefCell<Vec<(Term, Term)>>,
}

/// A moment to rewind a journal to.
#[derive(Clone, Copy)]
pub(crate) struct Mark(usize);

impl Heading {
    pub fn new(kind: ObligationKind, span: Option<Span>, description: impl Into<String>) -> Self {
        Self {
            kind,
            span,
            description: description.into(),
        }
    }
}

impl Query {
    pub fn never(hypotheses: &[Term], violation: Term) -> Self {
        Self {
            hypotheses: hypotheses.to_vec(),
            goal: Goal::Never(vec![violation]),
        }
    }

    /// That no input which meets `hypotheses` takes the path.
    pub fn untaken(hypotheses: &[Term], path: &Path) -> Self {
        match &path.breach {
            Some(breach) => Self::never(&[hypotheses, &[breach.before]].concat(), breach.violation),
            None => Self::never(hypotheses, path.condition),
        }
    }
}

impl Entry {
    /// `answer` is to whether the goal can be false. A model is no failure until it is confirmed.
    pub fn new(heading: Heading, query: Query, answer: &Answer, decider: Option<Decider>) -> Self {
        let outcome = match answer {
            Answer::Unsatisfiable => ObligationOutcome::Verified,
            Answer::Satisfiable(_) => ObligationOutcome::Unknown("it can be false".into()),
            Answer::Unknown(why) => ObligationOutcome::Unknown(why.clone()),
        };
        Self {
            query: Some(query),
            ..Self::unasked(heading, outcome, decider)
        }
    }

    pub fn unasked(heading: Heading, outcome: ObligationOutcome, decider: Option<Decider>) -> Self {
        Self {
            heading,
            case: Vec::new(),
            query: None,
            outcome,
            decider,
        }
    }
}

impl Journal {
    pub fn new(is_on: bool) -> Self {
        Self {
            is_on,
            ..Self::default()
        }
    }

    pub fn is_on(&self) -> bool {
        self.is_on
    }

    pub fn file(&self, entry: impl FnOnce() -> Entry) {
        if self.is_on {
            let entry = entry();
            let is_of_every_case = matches!(
                entry.heading.kind,
                ObligationKind::Domain | ObligationKind::Input
            );
            match is_of_every_case {
                true => self.kept.borrow_mut().push(entry),
                false => self.pending.borrow_mut().push(entry),
            }
        }
    }

    pub fn alias(&self, aliases: &[(Term, Term)]) {
        if self.is_on {
            self.aliases.borrow_mut().extend(aliases);
        }
    }

    pub fn mark(&self) -> Mark {
        Mark(self.pending.borrow().len())
    }

    /// Takes out what has been filed since the mark.
    pub fn rewind(&self, Mark(length): Mark) -> Vec<Entry> {
        let mut pending = self.pending.borrow_mut();
        let length = length.min(pending.len());
        pending.split_off(length)
    }

    /// Ends an attempt at the case, which replaces the earlier ones. A proof replaces those at
    /// parts of the case too.
    pub fn commit(&self, case: &Case, is_proven: bool) {
        let (case, mut kept) = (&case.description, self.kept.borrow_mut());
        kept.retain(|entry| {
            use ObligationKind as Kind;
            let is_replaced = entry.case == *case || is_proven && entry.case.starts_with(case);
            match entry.heading.kind {
                Kind::Domain | Kind::Input | Kind::Option => true,
                // A split is in use until what it splits is proven in one piece.
                Kind::Lengths => !(is_proven && is_replaced && entry.case != *case),
                _ => !is_replaced,
            }
        });
        kept.extend(self.pending.take().into_iter().map(|entry| Entry {
            case: case.clone(),
            ..entry
        }));
    }

    /// Every entry, with the one that explains a verdict other than a proof.
    pub fn close(&self, verdict: &Verdict) -> Vec<Entry> {
        let mut entries = [self.kept.take(), self.pending.take()].concat();
        let is_open = |entry: &Entry| entry.outcome != ObligationOutcome::Verified;
        match verdict {
            _ if !self.is_on => {}
            Verdict::NotEquivalent(found) => {
                let kind = ObligationKind::from(found.reason);
                let index = entries.iter().rposition(|entry| {
                    is_open(entry) && entry.decider.is_some() && entry.heading.kind == kind
                });
                let mut failed = index.map(|index| entries.remove(index)).unwrap_or_else(|| {
                    let span = found.candidate.span.clone();
                    let heading = Heading::new(kind, span, facets::agreement(found.reason));
                    let outcome = ObligationOutcome::Verified;
                    Entry::unasked(heading, outcome, Some(Decider::Evaluation))
                });
                failed.outcome = ObligationOutcome::Failed(Failure {
                    inputs: found.inputs.clone(),
                    replayed: found.replayed,
                });
                // A counterexample rests on none of the questions that it left open.
                entries.retain(|entry| !is_open(entry) && entry.heading != failed.heading);
                entries.push(failed);
            }
            Verdict::Inconclusive(obstacle) => {
                let why = ObligationOutcome::Unknown(obstacle.headline.clone());
                for entry in entries.iter_mut().filter(|entry| is_open(entry)) {
                    entry.outcome = why.clone();
                }
                if !entries.iter().any(is_open) {
                    let span = obstacle.places.first().map(|(span, _)| span.clone());
                    entries.push(Entry::unasked(Heading::of(obstacle.cause, span), why, None));
                }
            }
            Verdict::Equivalent(_) | Verdict::Error(_) => {}
        }
        entries
    }
}

impl Heading {
    /// The obligation that an obstacle with this cause leaves open.
    pub fn of(cause: Cause, span: Option<Span>) -> Self {
        let (kind, description) = match cause {
            Cause::Loop | Cause::Timeout => {
                (ObligationKind::Loop, "every path is followed to its end")
            }
            Cause::Unsupported => (ObligationKind::Unsupported, "all that happens is modelled"),
            Cause::Extent => (
                ObligationKind::Input,
                "the inputs hold all memory that is touched",
            ),
            Cause::Vacuous => (ObligationKind::Input, "some input is left"),
        };
        Self::new(kind, span, description)
    }
}

impl From<Reason> for ObligationKind {
    fn from(reason: Reason) -> Self {
        match reason {
            Reason::Domain | Reason::Abi => Self::Domain,
            Reason::Result => Self::Result,
            Reason::Memory => Self::Memory,
            Reason::Calls => Self::Calls,
            Reason::Panic
            | Reason::Abort
            | Reason::ReferenceUndefined
            | Reason::CandidateUndefined
            | Reason::Termination => Self::Ending,
        }
    }
}

impl Context<'_> {
    /// Whether the assertions can hold together, and what decided that.
    pub fn ask(&self, assertions: &[Term], effort: Effort) -> (Answer, Option<Decider>) {
        let world = &self.world;
        if assertions
            .iter()
            .any(|&assertion| world.is_false(assertion))
        {
            return (Answer::Unsatisfiable, Some(Decider::NormalForm));
        }
        (world.solve(assertions, effort), self.last_decider())
    }

    fn last_decider(&self) -> Option<Decider> {
        Some(match self.world.solver().statistics().last()? {
            Method::NormalForm => Decider::NormalForm,
            Method::Samples | Method::Bounds => Decider::Evaluation,
            Method::Sweeping => Decider::Sweeping,
            _ => Decider::Solver,
        })
    }

    /// Asks whether `violation` can hold with the hypotheses, and files the question.
    pub fn prove(
        &self,
        hypotheses: &[Term],
        violation: Term,
        effort: Effort,
        heading: impl FnOnce() -> Heading,
    ) -> Answer {
        let (answer, decider) = self.ask(&[hypotheses, &[violation]].concat(), effort);
        let query = || Query::never(hypotheses, violation);
        (self.journal).file(|| Entry::new(heading(), query(), &answer, decider));
        answer
    }

    /// [`Self::prove`], for a question that is of use only if the violation is impossible.
    pub fn try_to_prove(
        &self,
        hypotheses: &[Term],
        violation: Term,
        effort: Effort,
        heading: impl FnOnce() -> Heading,
    ) -> Answer {
        let mark = self.journal.mark();
        let answer = self.prove(hypotheses, violation, effort, heading);
        if !matches!(answer, Answer::Unsatisfiable) {
            self.journal.rewind(mark);
        }
        answer
    }

    /// Asks whether some input meets both conditions, and files the question if one does.
    pub fn find_input(&self, certain: Term, condition: Term) -> Answer {
        let effort = Effort::Within(self.world.budget());
        let (answer, decider) = self.ask(&[certain, condition], effort);
        if matches!(answer, Answer::Satisfiable(_)) {
            self.journal.file(|| {
                let heading = Heading::of(Cause::Vacuous, self.sides.candidate.span.clone());
                Entry {
                    query: Some(Query {
                        hypotheses: vec![certain],
                        goal: Goal::Possible(condition),
                    }),
                    ..Entry::unasked(heading, ObligationOutcome::Verified, decider)
                }
            });
        }
        answer
    }
}
