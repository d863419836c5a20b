//! What every step of checking one pair works with.

use std::cell::Cell;

use keq_budget::Budget;
use keq_explore::{Contents, Exhausted, Memory, Object, ObjectId, Tenant, World};
use keq_ir::{Effect, Side, Span};
use keq_terms::{Answer, Term, Terms};

use crate::bind::{Binding, signature_error};
use crate::both::Both;
use crate::lemma::Claim;
use crate::trace::Journal;
use crate::verify::Sites;
use crate::{Cause, Obstacle, Options, Role, SetupError, Subject, Verdict};

const NARROW: &str = "narrow the inputs with `requires`, or pair smaller functions";

/// A step's result, or the verdict that ends the check early.
pub(crate) type Checked<T = ()> = Result<T, Verdict>;

pub(crate) struct Context<'c> {
    pub world: World<'c>,
    pub sides: Both<&'c Side>,
    pub binding: Binding,
    pub options: &'c Options,
    pub purpose: Purpose<'c>,
    pub journal: Journal,
    /// Some outcomes were compared before any path had assigned `errno`.
    pub has_skipped_errno: Cell<bool>,
    /// See [`Finding::needs_debug_assertions`](crate::Finding).
    pub has_excused_a_panic: Cell<bool>,
}

/// Which of a check's answers are of use.
#[derive(Clone, Copy)]
pub(crate) enum Purpose<'c> {
    /// Any.
    Verdict,
    /// Only a proof: of this lemma, or of the pair with lemmas in place of calls.
    Trial(Option<&'c Claim>),
    /// Only whether the candidate goes wrong, and where. The reference does nothing.
    Safety(&'c Sites<'c>),
}

impl<'c> Context<'c> {
    pub fn new(
        terms: &'c Terms,
        subjects: Both<Subject<'c>>,
        options: &'c Options,
        purpose: Purpose<'c>,
        budget: Budget,
    ) -> Result<Self, SetupError> {
        let sides = subjects.map(|subject| subject.side);
        let tenants = Role::BOTH.map(|role| Tenant {
            program: subjects[role].program,
            realm: &sides[role].language,
        });
        let mut world = World::new(terms, tenants.into(), budget);
        world.ignored = &options.ignores;
        Ok(Self {
            has_skipped_errno: Cell::new(false),
            binding: Binding::new(sides, options)?,
            world,
            sides,
            options,
            purpose,
            journal: Journal::new(options.trace.is_some()),
            has_excused_a_panic: Cell::new(false),
        })
    }
}

impl Context<'_> {
    /// Whether there is only the candidate, and its own obligations.
    pub fn is_alone(&self) -> bool {
        matches!(self.purpose, Purpose::Safety(_))
    }

    /// Whether `errno` counts, going by the paths so far.
    pub fn compares_errno(&self) -> bool {
        let is_wanted = !self.options.ignores.contains(&Effect::Errno) && !self.is_alone();
        let is_assigned = self.world.is_errno_assigned();
        self.has_skipped_errno
            .update(|has| has || is_wanted && !is_assigned);
        is_wanted && is_assigned
    }

    /// Does `work` in one of `parts` equal parts of what is left of the budget.
    pub fn within<T>(&self, parts: u32, work: impl FnOnce() -> T) -> T {
        self.world.within(self.world.share(parts), work)
    }

    /// An object that the checker made. One that has died reads as uninitialised.
    pub fn object(&self, memory: &Memory, id: ObjectId) -> Object {
        let world = &self.world;
        memory
            .get(world, id)
            .ok()
            .flatten()
            .unwrap_or_else(|| Object::new(world, world.word(0), Contents::uninitialised()))
    }

    /// Whether the solver shows that `condition` never holds.
    pub fn is_impossible(&self, condition: Term) -> bool {
        matches!(self.world.decide(&[condition]), Answer::Unsatisfiable)
    }

    /// What messages call a side: its language, unless the other side has the same.
    pub fn title(&self, role: Role) -> &str {
        match role {
            _ if self.sides.reference.language != self.sides.candidate.language => {
                &self.sides[role].language
            }
            Role::Reference => "the reference",
            Role::Candidate => "the candidate",
        }
    }

    pub fn setup_error(&self, headline: String, help: &str) -> Verdict {
        Verdict::Error(signature_error(self.sides, headline, help))
    }

    pub fn unsupported(&self, role: Role, what: &str, span: Option<Span>) -> Verdict {
        Verdict::Inconclusive(Obstacle {
            cause: Cause::Unsupported,
            headline: format!("{} reaches {what}, which keq does not support", self.title(role)),
            role: Some(role),
            places: span.into_iter().map(|span| (span, "reached here".into())).collect(),
            help: vec!["this is a limit of keq, not a fault in the code; `requires` can leave out the inputs that get there".into()],
        })
    }

    pub fn timed_out(&self, question: &str) -> Verdict {
        Verdict::Inconclusive(self.ran_out(&format!("decide {question}")))
    }

    /// The budget did not suffice for this aim. The figure is the user's, of which this check may have had a part.
    pub fn ran_out(&self, aim: &str) -> Obstacle {
        let seconds = self.options.timeout.as_secs();
        Obstacle {
            cause: Cause::Timeout,
            headline: format!("{seconds} s of work were not enough to {aim}"),
            role: None,
            places: Vec::new(),
            help: vec![
                "allow more with `--timeout`, or with `timeout` in the attribute".into(),
                NARROW.into(),
            ],
        }
    }

    pub fn exhausted(&self, exhausted: Exhausted) -> Verdict {
        match exhausted {
            Exhausted::Budget(span) => Verdict::Inconclusive(Obstacle {
                places: Vec::from_iter(span.map(|span| (span, "the work ran out here".into()))),
                ..self.ran_out("explore every path")
            }),
            Exhausted::Paths(most) => {
                let headline = format!("there are more than {most} paths that cannot be merged");
                obstacle(Cause::Timeout, headline, NARROW)
            }
        }
    }
}

/// An `inconclusive` that belongs to neither side's code.
pub(crate) fn obstacle(cause: Cause, headline: impl Into<String>, help: &str) -> Verdict {
    let help = vec![help.to_owned()];
    Verdict::Inconclusive(Obstacle {
        cause,
        headline: headline.into(),
        role: None,
        places: Vec::new(),
        help,
    })
}
