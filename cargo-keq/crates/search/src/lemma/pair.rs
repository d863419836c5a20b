//! The user's pair, with lemmas in place of its calls.

use std::rc::Rc;

use keq_claim::{Obligation, ObligationKind, Purpose, Trial};
use keq_explain::{Finding, Note, Replay, Verdict};
use keq_explore::Limits;
use keq_ir::{Fault, Span};
use keq_kernel::{Input, Lemma};

use crate::lemma::composer::{Composer, NoReplay};
use crate::lemma::survey::Survey;
use crate::prover::Prover;
use crate::testing::find_shared_failures;

/// How far loops and recursion are followed to find an input on which the reference is defined.
const WITNESS_DEPTHS: [u32; 2] = [2, 70];

impl Composer<'_> {
    /// Proves the user's pair with lemmas. Where inlining is hopeless, `replay` gets to run the
    /// inputs that the abstraction suggests.
    pub fn compose(&mut self, replay: Option<&mut (dyn Replay + '_)>) -> Option<Finding> {
        let mut choices = self.choose(None).unwrap_or_default();
        choices.retain(|lemmas| !lemmas.is_empty());
        if let Some(proven) = choices.iter().find_map(|lemmas| self.prove_pair(lemmas)) {
            return Some(proven);
        }
        let (replay, options) = (replay?, &self.pair.options);
        let summaries = choices
            .first()
            .map(|all| all.iter().map(|it| it.summary()).collect());
        let (trial, unknown) = (
            summaries.map(|all| Trial::new(all, None, options)),
            Survey::default(),
        );
        let mut overseers = trial.iter().map(|trial| trial as _).chain([&unknown as _]);
        overseers.find_map(|overseer| {
            self.explore(Purpose::Verdict, overseer, 4, |_, goal| {
                let mut prover = Prover::new(goal.context(), replay);
                let is_real =
                    |it: &Verdict| matches!(it, Verdict::NotEquivalent(found) if found.replayed);
                let verdict = prover.prove(Ok(goal)).err().filter(is_real)?;
                Some(Finding {
                    notes: Vec::new(),
                    graphs: Vec::new(),
                    ..prover.finding(Some(goal), verdict)
                })
            })
        })
    }

    pub(super) fn prove_pair(&mut self, lemmas: &[Rc<Lemma>]) -> Option<Finding> {
        let (mut finding, undefined, recovers) =
            self.attempt(None, lemmas, 1, |composer, attempt| {
                let native = &mut NoReplay;
                let mut prover = Prover::new(attempt.context(), native);
                let theorem = prover.prove(attempt.goal());
                let theorem = theorem
                    .map_err(|verdict| composer.note_haste(&verdict))
                    .ok()?;
                let undefined = attempt.undefined(&theorem).cloned();
                let (input, shown) = composer.real_input(undefined.is_some())?;
                let verdict = prover.conclude(attempt, &theorem, Some(&input));
                let mut finding = prover.finding(attempt.goal().ok(), verdict);
                let is_input = |one: &Obligation| one.kind == ObligationKind::Input;
                finding.obligations.retain(|one| !is_input(one));
                (finding.obligations).extend(shown.into_iter().filter(is_input));
                Some((finding, undefined, attempt.recovers()))
            })?;
        let all = keq_explain::closure(lemmas);
        finding.notes = match undefined.filter(|_| !self.pair.options.excludes_undefined()) {
            Some(own) => {
                let deepest = all
                    .iter()
                    .find_map(|it| it.summary().effects.undefined.clone());
                self.shared_failures(deepest.unwrap_or(own))
            }
            None if recovers => self.real_failures(),
            None => Vec::new(),
        };
        for summary in all.iter().rev().map(|lemma| lemma.summary()) {
            let (account, name) = (
                &self.accounts[&summary.number],
                &summary.claim.names.candidate,
            );
            let details = account
                .details
                .iter()
                .map(|line| format!("in `{name}`: {line}"));
            finding.details.splice(..0, details);
            finding.obligations.splice(..0, account.obligations.clone());
        }
        let listed = all
            .iter()
            .map(|it| keq_explain::proven_callee(it, self.terms));
        finding.lemmas = listed.collect();
        Some(finding)
    }

    /// An input of the real functions, with the obligations that show it.
    fn real_input(&mut self, may_be_undefined: bool) -> Option<(Input, Vec<Obligation>)> {
        self.attempt(None, &[], 1, |_, attempt| {
            let (context, goal) = (attempt.context(), attempt.goal().ok()?);
            let is_defined = |depth| {
                let limits = Limits::unrolling(context.options.unwind, depth);
                matches!(goal.find_input(&limits), Ok(Some(true)))
            };
            if may_be_undefined && !WITNESS_DEPTHS.into_iter().any(is_defined) {
                return None;
            }
            Some((attempt.input()?, keq_explain::trace(context, None)))
        })
    }

    fn real_failures(&mut self) -> Vec<Note> {
        let found = self.attempt(None, &[], 1, |_, attempt| {
            Some(find_shared_failures(
                attempt.context(),
                attempt.goal().ok()?,
            ))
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
