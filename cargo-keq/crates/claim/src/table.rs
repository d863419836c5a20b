//! The outcome table: what it means when one input takes these two paths.

use keq_explore::{End, Memory, Origin, Path};
use keq_ir::{Effect, Fault, Stop};
use keq_terms::Term;

use crate::both::Both;
use crate::compare::{Comparer, Comparison};
use crate::context::{Context, Purpose};
use crate::inputs::Harness;
use crate::run::{Kind, Outcome};
use crate::{Reason, Role};

/// What follows if some input takes both paths.
pub enum Ruling {
    /// The user left such inputs out.
    Excluded,
    /// The reference is undefined and the candidate does not return, which agrees.
    BothFail,
    /// The sides differ.
    Differ(Reason),
    /// It depends on these.
    Compare(Comparison),
    /// This side was not followed to its end.
    Open(Role),
}

impl Context<'_> {
    pub fn look_up(
        &self,
        harness: &Harness,
        outcomes: Both<&Outcome>,
        is_concrete: bool,
    ) -> Ruling {
        use Kind::{Aborts, AtCut, CutOff, Diverges, OutOfMemory, Returns, Undefined, Unsupported};
        if let Purpose::Safety(sites) = self.purpose {
            return match sites.is_news(&outcomes.candidate.paths[0]) {
                true => Ruling::Differ(Reason::Panic),
                false => Ruling::Excluded,
            };
        }
        let is_turned = self.options.is_turned;
        // A lemma's stand-in makes both sides undefined where its reference is, and abort alike.
        let is_lemma = matches!(self.purpose, Purpose::Trial(Some(_)));
        let entry = match (outcomes.reference.kind, outcomes.candidate.kind) {
            (Undefined, _) if self.options.excludes_undefined() || self.world.aim().is_some() => {
                Ruling::Excluded
            }
            (OutOfMemory, _) => Ruling::Excluded,
            (Unsupported | CutOff | AtCut, _) => Ruling::Open(Role::Reference),
            (_, Unsupported | CutOff | AtCut) => Ruling::Open(Role::Candidate),
            (Returns, OutOfMemory) => self.out_of_memory(outcomes.reference),
            (_, OutOfMemory) => Ruling::Excluded,
            (Undefined, Aborts) if is_turned => Ruling::Differ(Reason::ReferenceUndefined),
            (Undefined, Aborts) => self.success(outcomes.candidate).unwrap_or(Ruling::BothFail),
            (Aborts, Undefined) if is_turned && !is_lemma => Ruling::BothFail,
            (Undefined, Undefined) => Ruling::BothFail,
            (Undefined, Returns | Diverges) => Ruling::Differ(Reason::ReferenceUndefined),
            (Returns | Aborts | Diverges, Undefined) => Ruling::Differ(Reason::CandidateUndefined),
            (Returns, Aborts) => Ruling::Differ(Reason::Panic),
            (Aborts, Returns) => Ruling::Differ(Reason::Abort),
            (Returns | Aborts, Diverges) | (Diverges, Returns | Aborts) => {
                Ruling::Differ(Reason::Termination)
            }
            (Returns, Returns) | (Aborts, Aborts) | (Diverges, Diverges) => {
                let nothing = Memory::default();
                let memory = outcomes.map(|outcome| outcome.memory().unwrap_or(&nothing));
                let mut comparer = Comparer {
                    context: self,
                    harness,
                    memory,
                    is_concrete,
                    found: Comparison::default(),
                };
                let [first, second] = Role::BOTH.map(|role| outcomes[role].condition);
                comparer.found.walk.premise =
                    (!is_concrete).then(|| self.world.terms.and(first, second));
                match outcomes.reference.kind {
                    Aborts => comparer.compare_stops(outcomes.map(Outcome::calls)),
                    _ => comparer.compare_calls(outcomes.map(Outcome::calls)),
                }
                if outcomes.reference.kind == Returns {
                    comparer.compare_results();
                    comparer.compare_outputs();
                    comparer.compare_memory();
                }
                (comparer.found.doubts).extend(self.doubts_of_unwinding(outcomes));
                Ruling::Compare(comparer.found)
            }
        };
        match (entry, self.use_of_padding(outcomes.reference)) {
            (Ruling::Excluded | Ruling::BothFail, Some(when)) => {
                let why =
                    "uses uninitialised bytes that may be an input's padding or spare capacity";
                Ruling::Compare(Comparison {
                    doubts: vec![(when, format!("{} {why}", self.title(Role::Reference)))],
                    ..Comparison::default()
                })
            }
            (entry, _) => entry,
        }
    }

    /// A failing allocation is left out. But one that the reference has nothing like may be a slip.
    fn out_of_memory(&self, reference: &Outcome) -> Ruling {
        let (world, terms) = (&self.world, self.world.terms);
        let objects = reference.memory().into_iter().flat_map(Memory::iter);
        let is_new = |id| matches!(world.origin(id), Origin::Allocated { .. });
        let allocates = terms.any(objects.filter(|it| is_new(it.0)).map(|it| it.1.is_live));
        let [reference, candidate] = Role::BOTH.map(|role| self.title(role));
        let why = format!(
            "{candidate} may ask for more memory than there can be where {reference} keeps no new memory"
        );
        Ruling::Compare(Comparison {
            doubts: vec![(terms.not(allocates), why)],
            ..Comparison::default()
        })
    }

    /// The ruling against an undefined reference, if the outcome may exit with the status of success.
    fn success(&self, outcome: &Outcome) -> Option<Ruling> {
        let (world, terms) = (&self.world, self.world.terms);
        let is_compared = !self.options.ignores.contains(&Effect::ExitStatus);
        let succeeds = world.is_zero(
            outcome
                .calls()
                .exit
                .as_ref()
                .filter(|_| is_compared)?
                .status,
        );
        if world.is_true(succeeds) {
            return Some(Ruling::Differ(Reason::ReferenceUndefined));
        }
        let answer = world.solve(&[outcome.condition, succeeds], keq_solver::Effort::Brief);
        let [reference, candidate] = Role::BOTH.map(|role| self.title(role));
        let why = format!("{candidate} may exit with the status 0 where {reference} is undefined");
        (!matches!(answer, keq_solver::Answer::Unsatisfiable)).then(|| {
            Ruling::Compare(Comparison {
                doubts: vec![(terms.truth(true), why)],
                ..Comparison::default()
            })
        })
    }

    /// When the reference's fault may be that it uses padding, as `memcmp` of two structs does.
    /// Such bytes hold some value in a real call, so that fault excuses nothing.
    pub fn use_of_padding(&self, reference: &Outcome) -> Option<Term> {
        if !self.world.may_have_read_padding(Role::Reference.program()) {
            return None;
        }
        let is_use = |path: &&Path| {
            matches!(
                path.end,
                End::Stopped(Stop::Undefined(Fault::Uninitialised))
            )
        };
        let conditions = reference
            .paths
            .iter()
            .filter(is_use)
            .map(|path| path.condition);
        conditions.reduce(|first, second| self.world.terms.or(first, second))
    }
}
