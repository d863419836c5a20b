//! Finds and proves the lemmas that a proof can rest on, callees first.
//!
//! Which lemmas are tried is guesswork. Trusted is only that a lemma is kept once its proof is done,
//! and that nothing which rests on a hypothesis outlives the proof in which that was assumed.

use std::rc::Rc;

use keq_budget::{Budget, Work};
use keq_explore::{Limits, Overseer, Reliances};
use keq_ir::{FunctionId, Side};
use keq_terms::{Term, Terms};

use crate::both::Both;
use crate::context::{Context, Purpose};
use crate::inputs::Harness;
use crate::lemma::claim::Claim;
use crate::lemma::graph::{CallGraph, plain_name};
use crate::lemma::guess::Evidence;
use crate::lemma::stand_in::{Effects, Lemma};
use crate::lemma::survey::{Callee, Survey};
use crate::lemma::trial::Trial;
use crate::lemma::view::View;
use crate::lemma::{NoReplay, stretch};
use crate::{Cause, Finding, Options, Pair, Role, Subject, Verdict};

/// A survey sees one more level of calls in each round.
const MOST_ROUNDS: usize = 16;
const SURVEYED_ITERATIONS: u32 = 2;
/// A function whose name the other side does not have is tried against so many such functions.
const MOST_STRANGERS: usize = 3;
/// Two functions get no further claims after this many have failed.
const MOST_FAILURES: usize = 3;
/// Functions that make no more calls than this are inlined if their lemmas do not give a proof.
const LIGHT_WEIGHT: u64 = 4;

pub(super) struct Composer<'c> {
    pub pair: &'c Pair<'c>,
    pub terms: &'c Terms,
    pub graphs: &'c Both<CallGraph>,
    pub budget: Budget,
    /// Some proof may have failed only for lack of budget.
    pub was_hurried: bool,
    /// Those that are proven, and the hypotheses of the proofs in hand.
    lemmas: Vec<Rc<Lemma>>,
    /// The functions of the proofs in hand, and the facts with which each should start over.
    open: Vec<(Both<FunctionId>, Option<Vec<Term>>)>,
    /// With whether the budget ran out.
    failed: Vec<(Claim, bool)>,
    numbered: usize,
}

/// How a proof's context is to be set up.
#[derive(Clone, Copy)]
pub(super) struct Goal<'g> {
    /// Without one, the goal is the user's pair.
    pub claim: Option<&'g Claim>,
    pub purpose: Purpose<'g>,
    /// It gets one in so many parts of the work that is left.
    pub parts: u32,
}

impl<'g> Goal<'g> {
    pub fn trial(claim: Option<&'g Claim>, parts: u32) -> Self {
        Self {
            claim,
            purpose: Purpose::Trial(claim),
            parts,
        }
    }
}

impl<'c> Composer<'c> {
    pub fn new(pair: &'c Pair<'c>, terms: &'c Terms, graphs: &'c Both<CallGraph>) -> Self {
        Self {
            pair,
            terms,
            graphs,
            budget: Budget::new(Work::ZERO),
            was_hurried: false,
            lemmas: Vec::new(),
            open: Vec::new(),
            failed: Vec::new(),
            numbered: 0,
        }
    }

    /// Keeps the lemmas, and gives those that were late another chance.
    pub fn resume(&mut self, budget: Budget) {
        (self.budget, self.was_hurried) = (budget, false);
        self.failed.retain(|&(_, was_late)| !was_late);
    }

    /// Does `work` in a new context for the goal.
    pub fn in_context<T>(
        &mut self,
        goal: Goal,
        overseer: Option<&dyn Overseer>,
        work: impl FnOnce(&mut Self, &Context, &Harness) -> Option<T>,
    ) -> Option<T> {
        let subjects = Both::new(self.pair.reference, self.pair.candidate);
        let hypotheses = self.lemmas.iter().filter(|one| one.is_hypothesis());
        let kept: Vec<_> = hypotheses.map(|one| one.claim.functions).collect();
        let views = Both::from_fn(|role| {
            let kept = kept.iter().map(|functions| functions[role]).collect();
            View::new(
                subjects[role].program,
                kept,
                goal.claim.map(|one| one.entry(role)),
            )
        });
        let own_sides: Option<Both<Side>> = (goal.claim)
            .map(|claim| Both::from_fn(|role| claim.side(role, &subjects[role].side.language)));
        let given = &self.pair.options;
        let own_options = Options {
            on_undefined: given.on_undefined,
            debug_assertions: given.debug_assertions,
            ignores: given.ignores.clone(),
            is_turned: given.is_turned,
            unwind: given.unwind,
            trace: given.trace,
            ..Options::default()
        };
        let subjects = Both::from_fn(|role| Subject {
            side: own_sides
                .as_ref()
                .map_or(subjects[role].side, |own| &own[role]),
            program: &views[role],
        });
        let options = if goal.claim.is_some() {
            &own_options
        } else {
            given
        };
        let budget = self.budget.share(goal.parts);
        let mut context = Context::new(self.terms, subjects, options, goal.purpose, budget).ok()?;
        context.world.overseer = overseer;
        context.world.stretch = stretch(given, budget);
        let done =
            (context.whole_case().ok()).and_then(|(_, harness)| work(self, &context, &harness));
        self.was_hurried |= done.is_none() && context.world.is_spent();
        done
    }

    /// The sets of lemmas to try the goal with. `None` if too much would have to be inlined.
    pub fn choose(&mut self, claim: Option<&Claim>) -> Option<Vec<Vec<Rc<Lemma>>>> {
        let graphs = self.graphs;
        let recursive = Both::from_fn(|role| graphs[role].recursive_subjects());
        let survey = Survey::new(if claim.is_none() {
            recursive
        } else {
            Both::default()
        });
        let all = self.in_context(
            Goal::trial(claim, 1),
            Some(&survey),
            |composer, context, harness| composer.survey(&survey, context, harness),
        )?;
        let is_heavy = |lemma: &Rc<Lemma>| {
            let weight = |role: Role| graphs[role].weight(lemma.claim.functions[role]);
            lemma.effects.diverges || Role::BOTH.iter().any(|&role| weight(role) > LIGHT_WEIGHT)
        };
        let heavy: Vec<_> = all
            .iter()
            .filter(|&lemma| is_heavy(lemma))
            .cloned()
            .collect();
        Some(if heavy.len() == all.len() {
            vec![all]
        } else {
            vec![all, heavy]
        })
    }

    fn survey(
        &mut self,
        survey: &Survey,
        context: &Context,
        harness: &Harness,
    ) -> Option<Vec<Rc<Lemma>>> {
        let limits = Limits::unrolling(context.options.unwind, SURVEYED_ITERATIONS);
        for _ in 0..MOST_ROUNDS {
            // What the user's options call is not to be noted.
            survey.take();
            for role in Role::BOTH {
                keq_explore::explore(&context.world, context.start(harness, role).ok()?, &limits)
                    .ok()?;
            }
            let callees = survey.take()?;
            let chosen = self.pair_up(context, harness, &callees);
            let is_covered =
                |role: Role, id| chosen.iter().any(|one| one.claim.functions[role] == id);
            let all =
                Role::BOTH.map(|role| callees[role].iter().map(move |callee| (role, callee.id)));
            let entered = all
                .into_iter()
                .flatten()
                .filter(|&(role, id)| !is_covered(role, id));
            let must_restart = self.open.last().is_some_and(|(_, facts)| facts.is_some());
            if !survey.enter(entered.collect()) || must_restart {
                return Some(chosen);
            }
        }
        None
    }

    /// At most one lemma for each function. A name only suggests a partner.
    fn pair_up(
        &mut self,
        context: &Context,
        harness: &Harness,
        callees: &Both<Vec<Callee>>,
    ) -> Vec<Rc<Lemma>> {
        let graphs = self.graphs;
        let is_stranger =
            |role: Role, callee: &Callee| !graphs[role.other()].has_name(&plain_name(&callee.name));
        let mut chosen: Vec<Rc<Lemma>> = Vec::new();
        for reference in &callees.reference {
            let is_likely = |candidate: &&Callee| {
                let is_taken = chosen
                    .iter()
                    .any(|one| one.claim.functions.candidate == candidate.id);
                let are_strangers = is_stranger(Role::Reference, reference)
                    && is_stranger(Role::Candidate, candidate);
                let functions = Both::new(reference.id, candidate.id);
                let is_open = self.open.iter().any(|(open, _)| *open == functions);
                !is_taken
                    && (is_open
                        || are_strangers
                        || Role::BOTH
                            .iter()
                            .all(|&role| graphs[role].is_recursive(functions[role]))
                        || plain_name(&reference.name) == plain_name(&candidate.name))
            };
            let mut likely: Vec<_> = callees.candidate.iter().filter(is_likely).collect();
            likely.sort_by_key(|candidate| {
                (
                    plain_name(&candidate.name) != plain_name(&reference.name),
                    candidate
                        .parameters
                        .len()
                        .abs_diff(reference.parameters.len()),
                )
            });
            chosen.extend(
                likely
                    .into_iter()
                    .take(MOST_STRANGERS)
                    .find_map(|candidate| {
                        self.lemma_for(Evidence {
                            world: &context.world,
                            harness,
                            graphs,
                            callees: Both::new(reference, candidate),
                        })
                    }),
            );
        }
        chosen
    }

    fn lemma_for(&mut self, evidence: Evidence) -> Option<Rc<Lemma>> {
        let functions = evidence.callees.map(|callee| callee.id);
        let mut known = self
            .lemmas
            .iter()
            .filter(|one| one.claim.functions == functions);
        if let Some(lemma) = known
            .clone()
            .find(|one| evidence.covers(&one.claim.shape, &one.claim.facts))
        {
            return Some(lemma.clone());
        }
        if let Some((_, retry)) = self.open.iter_mut().find(|(open, _)| *open == functions) {
            let claim = &known.rfind(|one| one.is_hypothesis())?.claim;
            if evidence.covers(&claim.shape, &[]) {
                *retry = Some(evidence.that_hold(&claim.shape, claim.facts.clone()));
            }
            return None;
        }
        for claim in evidence.claims() {
            let failed = (self.failed.iter().map(|(failed, _)| failed))
                .filter(|one| one.functions == functions);
            if failed.clone().count() >= MOST_FAILURES || failed.clone().any(|one| *one == claim) {
                continue;
            }
            let was_hurried = std::mem::take(&mut self.was_hurried);
            self.open.push((functions, None));
            let lemma = self.establish(claim.clone());
            self.open.pop();
            self.failed
                .extend(lemma.is_none().then_some((claim, self.was_hurried)));
            self.was_hurried |= was_hurried;
            if lemma.is_some() {
                return lemma;
            }
        }
        None
    }

    /// Recursive functions are proven on the hypothesis that their inner calls agree. It starts with
    /// the fewest effects, and gains those that the proof shows until it has them all.
    fn establish(&mut self, mut claim: Claim) -> Option<Rc<Lemma>> {
        let is_recursive = |role: Role| self.graphs[role].is_recursive(claim.functions[role]);
        let is_by_induction = Role::BOTH.into_iter().all(is_recursive);
        let mut assumed = Effects {
            diverges: true,
            ..Effects::none(claim.shape.units().count())
        };
        loop {
            self.numbered += 1;
            let number = self.numbered;
            if is_by_induction {
                self.lemmas.push(Rc::new(Lemma {
                    number,
                    claim: claim.clone(),
                    effects: assumed.clone(),
                    used: Vec::new(),
                    hypotheses: vec![number],
                    is_by_induction,
                    reliances: Reliances::default(),
                    details: Vec::new(),
                    obligations: Vec::new(),
                }));
            }
            let choices = self.choose(Some(&claim));
            let retry = self
                .open
                .last_mut()?
                .1
                .take()
                .filter(|facts| facts.len() < claim.facts.len());
            let choices = choices.filter(|_| retry.is_none()).unwrap_or_default();
            let proven = choices
                .into_iter()
                .find_map(|used| Some((self.prove(&claim, &used)?, used)));
            self.lemmas
                .retain(|lemma| !lemma.hypotheses.contains(&number));
            if let Some(facts) = retry {
                claim.facts = facts;
                continue;
            }
            let ((effects, reliances, finding), used) = proven?;
            let mut hypotheses: Vec<_> =
                used.iter().flat_map(|one| one.hypotheses.clone()).collect();
            let is_by_induction = hypotheses.contains(&number);
            if is_by_induction && assumed.and(&effects) != assumed {
                assumed = assumed.and(&effects);
                continue;
            }
            hypotheses.retain(|&other| other != number);
            self.lemmas.push(Rc::new(Lemma {
                number,
                claim,
                effects: if is_by_induction { assumed } else { effects },
                used,
                hypotheses,
                is_by_induction,
                reliances,
                details: finding.details,
                obligations: finding.obligations,
            }));
            return self.lemmas.last().cloned();
        }
    }

    fn prove(
        &mut self,
        claim: &Claim,
        used: &[Rc<Lemma>],
    ) -> Option<(Effects, Reliances, Finding)> {
        let trial = Trial::new(used, Some(claim), &self.pair.options);
        self.in_context(
            Goal::trial(Some(claim), 2),
            Some(&trial),
            |composer, context, harness| {
                trial.begin(harness);
                let mut finding = context.conclude(&mut NoReplay);
                composer.note_haste(&finding.verdict);
                // The last line only counts terms and queries.
                finding.details.pop();
                let is_proven = matches!(finding.verdict, Verdict::Equivalent(_));
                let effects = is_proven.then(|| trial.effects(context, harness))??;
                finding.obligations.extend(context.trace(&finding.verdict));
                Some((effects, context.world.reliances(), finding))
            },
        )
    }

    pub fn note_haste(&mut self, verdict: &Verdict) {
        self.was_hurried |= matches!(verdict, Verdict::Inconclusive(found) if matches!(found.cause, Cause::Timeout | Cause::Loop));
    }
}
