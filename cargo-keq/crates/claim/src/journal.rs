//! The journal of the questions that a verdict rests on.
//!
//! Trusted code asks through [`Context::prove`](crate::Context::prove), or files what it has asked. What belongs to a
//! guess that came to nothing is rewound. The journal builds no terms and asks nothing itself, so
//! a trace cannot change a verdict, and while it is off nothing is put into words.

use std::cell::RefCell;
use std::sync::Arc;

use keq_explore::Path;
use keq_ir::{Claim, Span};
use keq_solver::Answer;
use keq_terms::{Reading, Term};

use crate::both::Both;
use crate::{Cause, Decider, ObligationKind, ObligationOutcome, Reason};

/// What an obligation is known by.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Heading {
    pub kind: ObligationKind,
    pub span: Option<Span>,
    pub description: String,
}

/// Hypotheses and a goal.
#[derive(Clone)]
pub struct Query {
    pub hypotheses: Vec<Term>,
    pub goal: Conclusion,
}

#[derive(Clone)]
pub enum Conclusion {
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
pub struct Entry {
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
pub struct Journal {
    is_on: bool,
    /// Those of the attempt in hand.
    pending: RefCell<Vec<Entry>>,
    kept: RefCell<Vec<Entry>>,
    /// Readable variables for those of invariants.
    aliases: RefCell<Vec<(Term, Term)>>,
}

/// A moment to rewind a journal to.
#[derive(Clone, Copy)]
pub struct Mark(usize);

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
    pub fn terms(&self) -> Vec<Term> {
        let mut terms = self.hypotheses.clone();
        match &self.goal {
            Conclusion::Never(violations) => terms.extend(violations),
            Conclusion::Equal(pairs) => {
                terms.extend(
                    pairs
                        .iter()
                        .flat_map(|pair| [pair.reference.0, pair.candidate.0]),
                );
            }
            Conclusion::Possible(condition) => terms.push(*condition),
            Conclusion::Stated(_) => {}
        }
        terms
    }

    pub fn never(hypotheses: &[Term], violation: Term) -> Self {
        Self {
            hypotheses: hypotheses.to_vec(),
            goal: Conclusion::Never(vec![violation]),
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

    pub fn aliases(&self) -> std::cell::Ref<'_, Vec<(Term, Term)>> {
        self.aliases.borrow()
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

    /// Ends an attempt at the case of this description, which replaces the earlier ones. A proof replaces those at
    /// parts of the case too.
    pub fn commit(&self, case: &[String], is_proven: bool) {
        let mut kept = self.kept.borrow_mut();
        kept.retain(|entry| {
            use ObligationKind as Kind;
            let is_replaced = entry.case == case || is_proven && entry.case.starts_with(case);
            match entry.heading.kind {
                Kind::Domain | Kind::Input | Kind::Option => true,
                // A split is in use until what it splits is proven in one piece.
                Kind::Lengths => !(is_proven && is_replaced && entry.case != case),
                _ => !is_replaced,
            }
        });
        kept.extend(self.pending.take().into_iter().map(|entry| Entry {
            case: case.to_vec(),
            ..entry
        }));
    }

    /// Takes out every entry.
    pub fn close(&self) -> Vec<Entry> {
        [self.kept.take(), self.pending.take()].concat()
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
            Reason::Memory | Reason::Invariant => Self::Memory,
            Reason::Calls => Self::Calls,
            Reason::Panic
            | Reason::Abort
            | Reason::ReferenceUndefined
            | Reason::CandidateUndefined
            | Reason::Termination => Self::Ending,
        }
    }
}
