//! Finds and proves the lemmas that a proof can rest on, callees first.

use std::rc::Rc;

use keq_budget::{Budget, Work};
use keq_claim::inputs::Harness;
use keq_claim::lemma::{Claim, Effects};
use keq_claim::{Both, Cause, Context, Obligation, Pair, Purpose, Role, Setup, Turn};
use keq_explain::{Replay, Verdict};
use keq_explore::{Limits, Overseer};
use keq_ir::{Execution, Fault, FunctionId, Image};
use keq_kernel::{Attempt, Gap, Goal, Kernel, Lemma};
use keq_solver::Session;
use keq_terms::Term;
use rustc_hash::FxHashMap;

use crate::lemma::graph::{CallGraph, plain_name};
use crate::lemma::guess::Evidence;
use crate::lemma::survey::{Callee, Survey};
use crate::prover::Prover;
use crate::schedule::short_turn;

/// A survey sees one more level of calls in each round.
const MOST_ROUNDS: usize = 16;
const SURVEYED_ITERATIONS: u32 = 2;
/// A function whose name the other side does not have is tried against so many such functions.
const MOST_STRANGERS: usize = 3;
/// Two functions get no further claims after this many have failed.
const MOST_FAILURES: usize = 3;
/// Functions that make no more calls than this are inlined if their lemmas do not give a proof.
const LIGHT_WEIGHT: u64 = 4;

pub(crate) struct Composer<'c> {
    pub pair: &'c Pair<'c>,
    pub terms: &'c Session,
    kernel: &'c Kernel<'c>,
    pub graphs: &'c Both<CallGraph>,
    pub budget: Budget,
    /// Some proof may have failed only for lack of budget.
    pub was_hurried: bool,
    /// Those that are proven, and the hypotheses of the proofs in hand.
    lemmas: Vec<Rc<Lemma>>,
    /// The functions of the proofs in hand, and the facts with which each should start over.
    open: Vec<(Both<FunctionId>, Option<Vec<Term>>)>,
    /// Further functions whose tail calls stay calls.
    pub kept: Vec<Both<FunctionId>>,
    /// With whether the budget ran out.
    failed: Vec<(Claim, bool)>,
    /// How each lemma was proven, by its number.
    pub accounts: FxHashMap<usize, Account>,
}

/// What `-v` and a trace show of a lemma's proof.
pub(crate) struct Account {
    pub details: Vec<String>,
    pub obligations: Vec<Obligation>,
}

/// For proofs whose counterexamples are of no use.
pub(super) struct NoReplay;

impl Replay for NoReplay {
    fn run(&mut self, _: Role, _: &Image, _: Option<Fault>) -> Result<Execution, String> {
        Err("it is not the user's pair".into())
    }
}

fn has_a_tree(lemma: &Lemma) -> bool {
    lemma.summary().claim.shape.tree.is_some()
}

impl<'c> Composer<'c> {
    pub fn new(
        pair: &'c Pair<'c>,
        terms: &'c Session,
        kernel: &'c Kernel<'c>,
        graphs: &'c Both<CallGraph>,
    ) -> Self {
        Self {
            pair,
            terms,
            kernel,
            graphs,
            budget: Budget::new(Work::ZERO),
            was_hurried: false,
            lemmas: Vec::new(),
            open: Vec::new(),
            kept: Vec::new(),
            failed: Vec::new(),
            accounts: FxHashMap::default(),
        }
    }

    /// Keeps the lemmas, and gives those that were late another chance.
    pub fn resume(&mut self, budget: Budget) {
        (self.budget, self.was_hurried) = (budget, false);
        self.failed.retain(|&(_, was_late)| !was_late);
    }

    /// One in so many parts of the work that is left.
    fn turn(&self, parts: u32) -> Turn {
        let hypotheses = self
            .lemmas
            .iter()
            .filter(|it| it.is_hypothesis() || has_a_tree(it));
        Turn {
            recursive: (hypotheses.map(|it| it.summary().claim.functions))
                .chain(self.kept.iter().copied())
                .collect(),
            ..short_turn(&self.pair.options, self.budget.share(parts))
        }
    }

    /// Does `work` on a goal in which `overseer` makes up what calls do, so that nothing is proven.
    pub fn explore<T>(
        &mut self,
        purpose: Purpose,
        overseer: &dyn Overseer,
        parts: u32,
        work: impl FnOnce(&mut Self, &Goal) -> Option<T>,
    ) -> Option<T> {
        let turn = &self.turn(parts);
        let setup = Setup {
            purpose,
            overseer: Some(overseer),
            ..Setup::inlined(self.pair, self.terms, turn)
        };
        let done = setup.run(|context| work(self, &Goal::whole(context).ok()?));
        self.note_end(turn, done.ok()?)
    }

    /// Does `work` on the claim, or else on the pair, with these lemmas in place of calls.
    pub fn attempt<T>(
        &mut self,
        claim: Option<&Claim>,
        lemmas: &[Rc<Lemma>],
        parts: u32,
        work: impl FnOnce(&mut Self, &Attempt) -> Option<T>,
    ) -> Option<T> {
        let (kernel, turn) = (self.kernel, &self.turn(parts));
        let done = kernel.attempt(claim, lemmas, turn, |attempt| work(self, attempt));
        self.note_end(turn, done.ok()?)
    }

    fn note_end<T>(&mut self, turn: &Turn, done: Option<T>) -> Option<T> {
        self.was_hurried |= done.is_none() && turn.budget.is_spent();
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
        let all = self.explore(Purpose::Trial(claim), &survey, 1, |composer, goal| {
            composer.survey(&survey, goal.context(), goal.harness())
        })?;
        let is_heavy = |lemma: &Rc<Lemma>| {
            let weight = |role: Role| graphs[role].weight(lemma.summary().claim.functions[role]);
            lemma.summary().effects.diverges
                || Role::BOTH.iter().any(|&role| weight(role) > LIGHT_WEIGHT)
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
            let is_covered = |role: Role, id| {
                chosen
                    .iter()
                    .any(|one| one.summary().claim.functions[role] == id)
            };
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
        let (graphs, vectors) = (self.graphs, super::vectors::kinds(self.pair));
        let is_stranger =
            |role: Role, callee: &Callee| !graphs[role.other()].has_name(&plain_name(&callee.name));
        let mut chosen: Vec<Rc<Lemma>> = Vec::new();
        for reference in &callees.reference {
            let is_likely = |candidate: &&Callee| {
                let is_taken = chosen
                    .iter()
                    .any(|one| one.summary().claim.functions.candidate == candidate.id);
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
                            vectors: &vectors,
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
            .filter(|one| one.summary().claim.functions == functions && !has_a_tree(one));
        if let Some(lemma) = known
            .clone()
            .find(|one| evidence.covers(&one.summary().claim.shape, &one.summary().claim.facts))
        {
            return Some(lemma.clone());
        }
        if let Some((_, retry)) = self.open.iter_mut().find(|(open, _)| *open == functions) {
            let claim = &known.rfind(|one| one.is_hypothesis())?.summary().claim;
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
            let lemma = self.attempt_lemma(claim.clone());
            self.failed
                .extend(lemma.is_none().then_some((claim, self.was_hurried)));
            self.was_hurried |= was_hurried;
            if lemma.is_some() {
                return lemma;
            }
        }
        None
    }

    pub fn attempt_lemma(&mut self, claim: Claim) -> Option<Rc<Lemma>> {
        self.open.push((claim.functions, None));
        let lemma = self.establish(claim);
        self.open.pop();
        lemma
    }

    /// The lemmas, and the hypotheses, that have a tree.
    pub fn about_trees(&self) -> Vec<Rc<Lemma>> {
        self.lemmas
            .iter()
            .filter(|it| has_a_tree(it))
            .cloned()
            .collect()
    }

    /// Recursive functions are proven on the hypothesis that their inner calls agree. It starts with
    /// the fewest effects, and gains those that the proof shows until it has them all.
    fn establish(&mut self, mut claim: Claim) -> Option<Rc<Lemma>> {
        let is_recursive = |role: Role| self.graphs[role].is_recursive(claim.functions[role]);
        let is_by_induction =
            claim.shape.tree.is_some() || Role::BOTH.into_iter().all(is_recursive);
        let mut assumed = Effects::none(claim.shape.units().count());
        loop {
            let assume = || Rc::new(self.kernel.assume(claim.clone(), assumed.clone()));
            let hypothesis = is_by_induction.then(assume);
            self.lemmas.extend(hypothesis.clone());
            let choices = match claim.shape.tree {
                Some(_) => Some(vec![self.about_trees()]),
                None => self.choose(Some(&claim)),
            };
            let retry = (self.open.last_mut()?.1.take()).filter(|it| it.len() < claim.facts.len());
            let choices = choices.filter(|_| retry.is_none()).unwrap_or_default();
            let proven =
                (choices.iter()).find_map(|used| self.prove(&claim, used, hypothesis.as_deref()));
            if let Some(hypothesis) = &hypothesis {
                self.lemmas.retain(|lemma| !lemma.rests_on(hypothesis));
            }
            match (retry, proven) {
                (Some(facts), _) => claim.facts = facts,
                (None, Some(Err(effects))) => assumed = effects,
                (None, proven) => {
                    self.lemmas.push(Rc::new(proven?.ok()?));
                    return self.lemmas.last().cloned();
                }
            }
        }
    }

    /// The lemma, or the effects that its hypothesis has to allow.
    fn prove(
        &mut self,
        claim: &Claim,
        used: &[Rc<Lemma>],
        hypothesis: Option<&Lemma>,
    ) -> Option<Result<Lemma, Effects>> {
        self.attempt(Some(claim), used, 2, |composer, attempt| {
            let (context, native) = (attempt.context(), &mut NoReplay);
            let mut prover = Prover::new(context, native);
            let theorem = prover.prove(attempt.goal());
            let theorem = theorem
                .map_err(|verdict| composer.note_haste(&verdict))
                .ok()?;
            let lemma = match attempt.establish(&theorem, hypothesis) {
                Err(Gap::Effects(effects)) => return Some(Err(effects)),
                lemma => lemma.ok()?,
            };
            let account = Account {
                details: prover.details().to_vec(),
                obligations: keq_explain::trace(context, None),
            };
            composer.accounts.insert(lemma.summary().number, account);
            Some(Ok(lemma))
        })
    }

    pub fn note_haste(&mut self, verdict: &Verdict) {
        self.was_hurried |= matches!(verdict, Verdict::Inconclusive(found) if matches!(found.cause, Cause::Timeout | Cause::Loop));
    }
}
