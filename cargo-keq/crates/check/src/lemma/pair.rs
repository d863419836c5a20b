//! The user's pair, with lemmas in place of its calls.

use std::rc::Rc;

use keq_explore::Limits;
use keq_ir::{Fault, Span};
use keq_terms::Answer;

use crate::context::{Context, Purpose};
use crate::inputs::Harness;
use crate::lemma::composer::{Composer, Goal};
use crate::lemma::stand_in::Lemma;
use crate::lemma::survey::Survey;
use crate::lemma::trial::Trial;
use crate::lemma::{NoReplay, report};
use crate::run::Kind;
use crate::{Finding, Note, Obligation, ObligationKind, Replay, Role, Verdict};

/// How far loops and recursion are followed to find an input on which the reference is defined.
const WITNESS_DEPTHS: [u32; 2] = [2, 70];

impl Composer<'_> {
    /// Proves the user's pair with lemmas. Where inlining is hopeless, `replay` gets to run the
    /// inputs that the abstraction suggests.
    pub(super) fn compose(
        &mut self,
        mut replay: Option<&mut (dyn Replay + '_)>,
    ) -> Option<Finding> {
        let mut choices = self.choose(None).unwrap_or_default();
        choices.retain(|lemmas| !lemmas.is_empty());
        if let Some(proven) = choices.iter().find_map(|lemmas| self.prove_pair(lemmas)) {
            return Some(proven);
        }
        let options = &self.pair.options;
        let trial = choices
            .first()
            .map(|lemmas| Trial::new(lemmas, None, options));
        let unknown = Survey::default();
        let overseers = trial.iter().map(|trial| trial as _).chain([&unknown as _]);
        let goal = Goal {
            purpose: Purpose::Verdict,
            ..Goal::trial(None, 4)
        };
        overseers.into_iter().find_map(|overseer| {
            let replay = replay.as_deref_mut()?;
            let finding = self.in_context(goal, Some(overseer), |_, context, _| {
                Some(context.conclude(replay))
            })?;
            let is_real =
                matches!(&finding.verdict, Verdict::NotEquivalent(found) if found.replayed);
            is_real.then(|| Finding {
                notes: Vec::new(),
                graphs: Vec::new(),
                ..finding
            })
        })
    }

    fn prove_pair(&mut self, lemmas: &[Rc<Lemma>]) -> Option<Finding> {
        let excludes = self.pair.options.excludes_undefined();
        let trial = Trial::new(lemmas, None, &self.pair.options);
        let all = report::closure(lemmas);
        let (mut finding, undefined, recovers) = self.in_context(
            Goal::trial(None, 1),
            Some(&trial),
            |composer, context, harness| {
                trial.begin(harness);
                all.iter()
                    .for_each(|lemma| context.world.rely_on(&lemma.reliances));
                let finding = context.conclude(&mut NoReplay);
                composer.note_haste(&finding.verdict);
                matches!(finding.verdict, Verdict::Equivalent(_)).then(|| {
                    let recovers = trial.recovers(&context.world);
                    (finding, trial.undefined(context, harness), recovers)
                })
            },
        )?;
        // An abstract input on which the reference is defined need not be a real one.
        let input = self.in_context(Goal::trial(None, 1), None, |_, context, harness| {
            let has_input = match undefined {
                Some(_) => has_defined_input(context, harness),
                None => matches!(
                    context.find_input(harness.certain, context.world.terms.truth(true)),
                    Answer::Satisfiable(_)
                ),
            };
            has_input.then(|| context.trace(&finding.verdict))
        })?;
        let is_input = |one: &Obligation| one.kind == ObligationKind::Input;
        finding.obligations.retain(|one| !is_input(one));
        finding
            .obligations
            .extend(input.into_iter().filter(is_input));
        finding.notes.clear();
        if let Some(own) = undefined.filter(|_| !excludes) {
            let deepest = all.iter().find_map(|lemma| lemma.effects.undefined.clone());
            finding.notes = self.shared_failures(deepest.unwrap_or(own));
        } else if recovers {
            finding.notes = self.real_failures();
        }
        let details = all.iter().flat_map(|lemma| {
            let name = &lemma.claim.names.candidate;
            (lemma.details.iter()).map(move |line| format!("in `{name}`: {line}"))
        });
        finding.details.splice(..0, details);
        let obligations = all.iter().flat_map(|lemma| lemma.obligations.clone());
        finding.obligations.splice(..0, obligations);
        finding.lemmas = all.iter().map(|lemma| lemma.report(self.terms)).collect();
        Some(finding)
    }

    fn real_failures(&mut self) -> Vec<Note> {
        let found = self.in_context(Goal::trial(None, 1), None, |_, context, _| {
            Some(context.find_shared_failures())
        });
        found.unwrap_or_default()
    }

    /// Notes on the real runs in which both sides fail, or else on the abstract one that does so.
    fn shared_failures(&mut self, (fault, span): (Fault, Option<Span>)) -> Vec<Note> {
        Some(self.real_failures()).filter(|notes| !notes.is_empty()).unwrap_or_else(|| {
            let text = format!(
                "the reference may be undefined ({fault}), though no such input was found; wherever it is, the candidate fails too, which counts as agreeing"
            );
            vec![Note { text, span }]
        })
    }
}

fn has_defined_input(context: &Context, harness: &Harness) -> bool {
    WITNESS_DEPTHS.into_iter().any(|depth| {
        let (role, limits) = (
            Role::Reference,
            Limits::unrolling(context.options.unwind, depth),
        );
        let start = context.start(harness, role);
        let outcomes = start.and_then(|start| context.outcomes(harness, role, start, &limits));
        outcomes.unwrap_or_default().iter().any(|outcome| {
            matches!(outcome.kind, Kind::Returns | Kind::Aborts | Kind::Diverges)
                && matches!(
                    context.find_input(harness.certain, outcome.condition),
                    Answer::Satisfiable(_)
                )
        })
    })
}
