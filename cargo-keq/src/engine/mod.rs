//! What a worker does with a pair or a single function: opens the programs, checks, and replays.

mod footprint;
mod foreign;
mod namesakes;
mod native;
mod paired;
mod recall;
mod shared;
mod shelves;

use std::path::PathBuf;
use std::time::Duration;

use keq_cache::Cache;
use keq_claim::{Cause, Options, Pair, Role, Subject};
use keq_explain::Verdict;
use keq_front_rust::Route;
use keq_ir::Span;
use keq_search::Verification;
use serde::{Deserialize, Serialize};

pub use self::footprint::Footprint;
use self::foreign::{ForeignCode, Loaded};
use self::native::{Native, Replayers};
use self::recall::Recent;
pub use self::shared::SharedTypes;
use crate::inspection::Extras;
use crate::outcome::Outcome;
use crate::pool::Clock;
use crate::prove::types::BrokenType;
use crate::source::{Programs, Source, Unopened};

/// Two functions to compare.
#[derive(Clone, Serialize, Deserialize)]
pub struct Task {
    pub reference: Source,
    pub candidate: Source,
    pub options: Options,
    pub broken_types: Vec<BrokenType>,
    pub extras: Extras,
    /// `target/keq`.
    pub directory: PathBuf,
}

/// A task, and the way to read its Rust if it has any.
#[derive(Serialize, Deserialize)]
pub struct Job {
    pub task: Task,
    pub route: Route,
    /// Whether the other route is tried if this one refuses. All jobs of a run agree on it.
    pub may_hand_over: bool,
    pub turn: Turn,
    pub cache: Option<Cache>,
    pub wants_footprint: bool,
}

/// A job's place among those of its pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Turn {
    /// The pair has one profile.
    Only,
    /// The first of two profiles.
    First,
    /// The second, in which the code may be the same.
    Second,
    /// No proof is tried: the sides are only run natively.
    Native,
}

/// One function whose own obligations are to be decided.
#[derive(Serialize, Deserialize)]
pub struct Audit {
    pub source: Source,
    pub route: Route,
    pub options: Options,
    /// `target/keq`.
    pub directory: PathBuf,
}

/// What came of an [`Audit`].
#[derive(Serialize, Deserialize)]
pub struct Audited {
    pub verification: Verification,
    /// Where the function is defined.
    pub span: Option<Span>,
}

/// What a worker is asked.
#[derive(Serialize, Deserialize)]
pub enum Work {
    Pair(Box<Job>),
    Audit(Box<Audit>),
}

/// What it answers. The supervisor knows which to expect.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Answer {
    Pair(Box<Outcome>),
    Audit(Result<Audited, Box<Outcome>>),
}

/// Keeps the programs that earlier jobs opened, and their native builds.
#[derive(Default)]
pub struct Engine {
    programs: Programs,
    replayers: Replayers,
    recent: Recent,
    shelves: shelves::Shelves,
}

impl Engine {
    pub fn run(&mut self, work: &Work, clock: &Clock) -> Answer {
        match work {
            Work::Pair(job) => {
                Answer::Pair(self.check(job, clock).map_or_else(|early| early, Box::new))
            }
            Work::Audit(audit) => Answer::Audit(self.audit(audit, clock)),
        }
    }

    fn audit(&mut self, audit: &Audit, clock: &Clock) -> Result<Audited, Box<Outcome>> {
        let Audit {
            source,
            route,
            options,
            directory,
        } = audit;
        let opened = self.programs.open(source, (*route, false), clock);
        let mut opened = opened.map_err(|why| unopened(why, Role::Candidate))?;
        let statics = self.programs.statics(source, *route);
        opened.side.globals.extend_from_slice(statics);
        let foreign = ForeignCode::new(&[(source, &opened)], directory, clock);
        let loaded = Loaded::new(source, &opened, &foreign);
        let mut native = Native {
            reference: &loaded,
            candidate: &loaded,
            replayers: &mut self.replayers,
            directory,
            clock,
            is_wanted: true,
            spent: Duration::ZERO,
            runs: 0,
            optimised: Vec::new(),
        };
        let (verified, elapsed) =
            clock.running(|| keq_search::verify(loaded.subject(), options, &mut native));
        let verified = verified.map_err(|error| Outcome::unchecked(Verdict::Error(error)))?;
        Ok(Audited {
            verification: Verification {
                elapsed,
                ..verified
            },
            span: opened.side.span.clone(),
        })
    }

    fn check(&mut self, job: &Job, clock: &Clock) -> Result<Outcome, Box<Outcome>> {
        let Job { task, route, .. } = job;
        let mut open = |source, role| {
            let opened = self
                .programs
                .open(source, (*route, job.may_hand_over), clock);
            opened.map_err(|why| Box::new(unopened(why, role)))
        };
        let mut candidate = open(&task.candidate, Role::Candidate)?;
        let mut reference = open(&task.reference, Role::Reference)?;
        if let Some(error) = shared::broken(&candidate.side, &task.broken_types) {
            return Err(Box::new(error));
        }
        let (programs, a, b) = (&mut self.programs, &task.reference, &task.candidate);
        (programs.share_errno((a, &mut reference), (b, &candidate)))
            .map_err(|why| unopened(why, Role::Reference))?;
        (programs.share_errno((b, &mut candidate), (a, &reference)))
            .map_err(|why| unopened(why, Role::Candidate))?;
        let group = task.candidate.rust().and_then(|it| it.paired.as_deref());
        let shelf = self.shelves.of(
            [&reference.program, &candidate.program],
            group,
            &task.options,
        );
        let sides = [(&task.reference, &reference), (&task.candidate, &candidate)];
        let foreign = ForeignCode::new(&sides, &task.directory, clock);
        let [reference, candidate] =
            sides.map(|(source, opened)| Loaded::new(source, opened, &foreign));

        let paired = (self.programs.paired(&task.candidate))
            .map_err(|why| unopened(why, Role::Candidate))?;
        let rust = task.candidate.rust().or(task.reference.rust());
        let namesakes = rust.map(|pair| namesakes::Namesakes {
            pair,
            directory: &task.directory,
            clock,
            has_read_others: false.into(),
        });
        let programs = [(&reference, &candidate), (&candidate, &reference)]
            .map(|(own, other)| own.with_pairs(other, &paired, namesakes.as_ref()));
        let pair = Pair {
            reference: Subject {
                program: &programs[0],
                ..reference.subject()
            },
            candidate: Subject {
                program: &programs[1],
                ..candidate.subject()
            },
            options: task.options.clone(),
        };
        let mut native = Native {
            reference: &reference,
            candidate: &candidate,
            replayers: &mut self.replayers,
            directory: &task.directory,
            clock,
            is_wanted: task.options.conjectures.is_empty(),
            spent: Duration::ZERO,
            runs: 0,
            optimised: Vec::new(),
        };
        let written = task.extras.write_miter(&pair);
        let (mut finding, cached) = self
            .recent
            .decide(job, (&pair, &*shelf), &mut native, clock);
        let timings = task.extras.timings(&finding, native.spent);
        finding.notes.extend(written.into_iter().chain(timings));
        let linking = |symbol| format!("Rust's call to `{symbol}` reaches the pair's C definition");
        let borrowed = [&reference, &candidate]
            .into_iter()
            .flat_map(Loaded::borrowed);
        finding.assumptions.extend(borrowed.map(linking));
        Ok(Outcome {
            // Only now, since it reads code that the proof may not have.
            footprint: job.wants_footprint.then(|| Footprint::of(&pair, job.turn)),
            cached,
            // A native run may fail by the machine's fault.
            repeats: match &finding.verdict {
                _ if namesakes
                    .as_ref()
                    .is_some_and(|it| it.has_read_others.get()) =>
                {
                    false
                }
                Verdict::Equivalent(_) => true,
                Verdict::NotEquivalent(found) if found.replayed => true,
                _ => native.runs == 0,
            },
            faulty_type: shared::blame(&mut finding, &pair, &task.candidate),
            shared: SharedTypes::of(&pair),
            reference: pair.reference.side.span.clone(),
            candidate: pair.candidate.side.span.clone(),
            ..Outcome::of(finding)
        })
    }
}

fn unopened(why: Unopened, role: Role) -> Outcome {
    let error = match why {
        Unopened::Mistake(problem) => {
            return Outcome {
                repeats: true,
                ..Outcome::error(problem, Vec::new())
            };
        }
        Unopened::Unreadable(error) => error,
    };
    let side = match role {
        Role::Reference => "the reference",
        Role::Candidate => "the candidate",
    };
    let headline = format!("{side} cannot be read: {error}");
    let mut outcome = Outcome::undecided(Cause::Unsupported, headline, Vec::new());
    if let Verdict::Inconclusive(obstacle) = &mut outcome.finding.verdict {
        obstacle.role = Some(role);
    }
    outcome
}
