//! The methods that decide a goal, from cheap to dear.
//!
//! A goal is a list of conjuncts, of which the last is most likely the claim and the others its
//! premises. Each step decides it, or replaces it by goals of which one holds on exactly the inputs
//! on which it did.

use std::collections::VecDeque;
use std::ops::ControlFlow::{self, Break, Continue};

use keq_budget::{Budget, Work};
use keq_ir::Op;
use keq_terms::model::Model;
use keq_terms::smt::is_float;
use keq_terms::store::{Kind, Store, Term};
use rustc_hash::{FxHashMap, FxHashSet};

use super::context::{Context, simplify, without_loose_bounds};
use super::integers::{self, Translation};
use super::samples::{Sampler, Tape};
use super::statistics::Method;
use super::sweep::{Reach, Swept, sweep};
use super::z3::{Limit, Z3};
use super::{Effort, ExternalSolver, Reply, cut, linear, slice, split};
use crate::circuit::{Blasted, Limits, MAX_GATES, Region, Sweeping, blast};

const BRIEF_LINEAR: Work = Work::milliseconds(15);
const BRIEF_GATES: usize = 40_000;
const BRIEF_CONFLICTS: u32 = 500;
pub(super) const BRIEF_RESOURCES: u32 = 300_000;
/// How many of the youngest terms of a large goal a brief attempt looks at.
const BRIEF_REGION: usize = 40;
/// About how many terms a search among samples evaluates.
const BRIEF_EVALUATIONS: usize = 500;
const EVALUATIONS: usize = 50_000;
/// The conflicts of SAT that the first round allows for a whole goal, and for one merge.
const CONFLICTS: u32 = 3000;
const SWEEP_CONFLICTS: u32 = 1000;
/// How much of its own units Z3 may spend on integer arithmetic in the first round.
const INTEGER_RESOURCES: u32 = 200_000;
/// And in a brief attempt, on a goal of at most this many terms whose circuit would be dear.
const BRIEF_INTEGER_RESOURCES: u32 = 20_000;
const SMALL_ARITHMETIC: usize = 80;
/// The most terms in a goal that is split before dear methods are tried on the whole.
const SMALL_GOAL: usize = 400;
/// Into how many cases a goal may be split in all.
const MAX_CASES: usize = 4096;
/// A goal is split by positions only while it may be split into this many more.
const POSITION_CASES: usize = 64;
/// Each round may cost this many times more than the last.
const GROWTH: u32 = 5;

/// A model, or `None` if there is none, and the method that showed it.
pub(super) type Decision = (Option<Model>, Method);
pub(super) type Step<T = ()> = ControlFlow<Decision, T>;

/// The goals for which no model was found, with the method that showed there is none.
pub(super) type Attempts = FxHashMap<Vec<Term>, Option<Method>>;

struct Goal {
    conjuncts: Vec<Term>,
    round: u32,
    /// Into how many cases it may still be split.
    cases: usize,
}

pub(super) struct Ladder<'a> {
    pub store: &'a mut Store,
    /// Gives the inputs that a method leaves open. The more of the goal it satisfies, the better.
    pub base: Model,
    pub attempts: &'a mut Attempts,
    pub classes: &'a mut linear::Classes,
    pub budget: Budget,
    pub may_sweep: bool,
    pub z3: &'a Z3,
    pub external: Option<&'a ExternalSolver>,
}

impl Ladder<'_> {
    /// The methods that `effort` allows, for a goal without mathematical integers.
    pub fn bit_vectors(&mut self, goal: &[Term], effort: Effort) -> Step {
        let goal = &simplify(self.store, goal);
        self.brief(goal)?;
        match effort {
            Effort::Within(_) => self.climb(goal),
            Effort::Samples | Effort::Brief => self.brief_floats(goal),
        }
    }

    /// Methods whose cost is small.
    pub fn brief(&mut self, goal: &[Term]) -> Step {
        let method = match self.attempts.get(goal) {
            Some(&method) => method,
            None => match self.brief_methods(goal) {
                Continue(()) => None,
                Break((None, method)) => Some(method),
                satisfied => return satisfied,
            },
        };
        self.attempts.insert(goal.to_vec(), method);
        method.map_or(Continue(()), |method| Break((None, method)))
    }

    /// Looks for a contradiction among the conjuncts on a few inputs: around a disjunction, or the
    /// one that the best sample fails. A loop that tests each element meets it for every length.
    fn locally(&mut self, goal: &[Term]) -> Step {
        let store = &mut *self.store;
        let failed = (goal.iter()).position(|&it| self.base.evaluate(store, it) == 0);
        let disjunction = (goal.iter()).rposition(|&it| split::arms_of(store, it).is_some());
        let base = self.base.clone();
        for index in [disjunction, failed].into_iter().flatten() {
            let Some(cases) = split::local_arms(self.store, goal, index) else {
                continue;
            };
            let rule_out = |dearest: Method, case: &Vec<Term>| match self.brief(case) {
                Break((None, method)) => Some(dearest.max(method)),
                _ => None,
            };
            if let Some(method) = cases.iter().try_fold(Method::NormalForm, rule_out) {
                return Break((None, method));
            }
            self.base = base.clone();
        }
        Continue(())
    }

    fn brief_methods(&mut self, goal: &[Term]) -> Step {
        let context = self.context(goal)?;
        let goal = &without_loose_bounds(self.store, goal);
        self.search(goal, &context, BRIEF_EVALUATIONS)?;
        let region = Region {
            edge: &FxHashSet::default(),
            implied: &context.facts,
        };
        if integers::refutes(self.store, goal, &region) {
            return Break((None, Method::Integers));
        }
        let turn = self.budget.at_most(BRIEF_LINEAR);
        self.linear(goal, &context, turn)?;
        if turn.is_spent() && self.reads_elements(goal) {
            return Continue(());
        }
        if self.store.size_at_most(goal, SMALL_ARITHMETIC) && integers::scales(self.store, goal) {
            let limit = Limit {
                resources: BRIEF_INTEGER_RESOURCES,
                budget: self.budget,
            };
            self.integers(goal, &context, limit)?;
        }
        if self.store.size_at_most(goal, SMALL_GOAL) {
            self.locally(goal)?;
        }
        let limits = self.limits(BRIEF_GATES, BRIEF_CONFLICTS);
        if let Some((claim, premises)) = goal.split_last() {
            let near = [
                slice::confined_to(self.store, premises, &[*claim]),
                vec![*claim],
            ]
            .concat();
            if 2 * near.len() <= goal.len()
                && let Break((None, method)) = self.whole_circuit(&near, &context, limits)
            {
                return Break((None, method));
            }
        }
        if !self.whole_circuit(goal, &context, limits)? {
            let youngest = &goal[goal.len().saturating_sub(1)..];
            let edge = cut::edge(self.store, youngest, 0, BRIEF_REGION);
            let region = Region {
                edge: &edge,
                implied: &context.facts,
            };
            if let Blasted::Unsatisfiable = blast(self.store, youngest, &region, limits) {
                return Break((None, Method::Bits));
            }
        }
        Continue(())
    }

    /// What [`Self::brief`] leaves to Z3, as it knows nothing of float arithmetic.
    pub fn brief_floats(&mut self, goal: &[Term]) -> Step {
        if self.store.size_at_most(goal, BRIEF_REGION) && self.has_floats(goal) {
            let limit = Limit {
                resources: BRIEF_RESOURCES,
                budget: self.budget,
            };
            self.reply(goal, self.z3.solve(self.store, goal, limit), Method::Z3)?;
        }
        Continue(())
    }

    /// Every method, in rounds of growing cost, until the budget is spent.
    pub fn climb(&mut self, goal: &[Term]) -> Step {
        let mut open = VecDeque::from([Goal {
            conjuncts: goal.to_vec(),
            round: 0,
            cases: MAX_CASES,
        }]);
        let mut dearest = Method::NormalForm;
        while let Some(goal) = open.pop_front() {
            if self.budget.is_spent() {
                return Continue(());
            }
            // A question that ran out of work is asked again, and then goes on with its next case.
            let key = goal.conjuncts.clone();
            let known = self.attempts.get(&key).copied().flatten();
            let step = known.map_or_else(|| self.round(goal), |method| Break((None, method)));
            match step {
                Continue(goals) => open.extend(goals),
                Break((None, method)) => {
                    self.attempts.insert(key, Some(method));
                    dearest = dearest.max(method);
                }
                Break(satisfied) => return Break(satisfied),
            }
        }
        Break((None, dearest))
    }

    fn round(
        &mut self,
        Goal {
            conjuncts,
            round,
            cases,
        }: Goal,
    ) -> Step<Vec<Goal>> {
        let scale = GROWTH.saturating_pow(round);
        let budget = self.budget;
        let within = move |milliseconds| budget.at_most(Work::milliseconds(milliseconds) * scale);
        let z3_limit = |milliseconds: u64| Limit {
            resources: u32::MAX,
            budget: within(milliseconds),
        };
        let sweeping = self.sweeping(Sweeping::Quick);
        let limits = |gates: usize, conflicts: u32| Limits {
            gates,
            sweeping,
            conflicts: conflicts.saturating_mul(scale),
            budget: within(2000),
        };

        let into_goals = |split: Vec<Vec<Term>>| {
            let cases = cases / split.len().max(2);
            split
                .into_iter()
                .map(|conjuncts| Goal {
                    conjuncts,
                    round,
                    cases,
                })
                .collect()
        };

        let conjuncts = self.store.conjuncts_in_order(&conjuncts);
        let mut goal = simplify(self.store, &conjuncts);
        let is_case = cases < MAX_CASES;
        self.brief(&goal)?;
        let mut context = self.context(&goal)?;
        if !is_case
            && (linear::suits(self.store, &goal)
                || linear::is_too_large(self.store, &goal) && self.reads_elements(&goal))
            && let Some(arms) = split::arms(self.store, &goal, cases)
        {
            return Continue(into_goals(arms));
        }
        if let Some(positions) = split::positions(self.store, &goal, cases / POSITION_CASES) {
            return Continue(into_goals(positions));
        }
        if round == 0 && self.reads_elements(&goal) && linear::suits(self.store, &goal) {
            self.linear(&goal, &context, within(500))?;
            self.whole_circuit(&goal, &context, self.limits(BRIEF_GATES, BRIEF_CONFLICTS))?;
        }
        self.linear(&goal, &context, within(2000))?;
        self.search(&goal, &context, EVALUATIONS.saturating_mul(scale as usize))?;
        self.satisfy_premises(&goal, &context);
        let whole = Limits {
            sweeping: self.sweeping(Sweeping::Thorough),
            budget,
            ..limits(BRIEF_GATES, CONFLICTS)
        };
        // Sums that are associated differently have few equal gates, so there words go first.
        let mut fitted = None;
        if self.is_mostly_bitwise(&goal) {
            fitted = Some(self.whole_circuit(&goal, &context, whole)?);
        }
        if round == 0 {
            let changed = self.sweep(
                &mut goal,
                &mut context,
                Reach::Spellings,
                limits(BRIEF_GATES, SWEEP_CONFLICTS),
            )?;
            fitted = fitted.filter(|_| !changed);
        }
        // Each arm of a small claim mostly needs few of the premises, and little of the others' work.
        if !is_case
            && self.store.size_at_most(&goal, SMALL_GOAL)
            && let Some(arms) = split::arms(self.store, &goal, cases)
        {
            return Continue(into_goals(arms));
        }
        let resources = INTEGER_RESOURCES.saturating_mul(scale);
        self.integers(
            &goal,
            &context,
            Limit {
                resources,
                ..z3_limit(1000)
            },
        )?;
        let fitted = match fitted {
            Some(fitted) => fitted,
            None => self.whole_circuit(&goal, &context, whole)?,
        };
        let has_floats = self.has_floats(&goal);
        if has_floats {
            self.reply(
                &goal,
                self.z3.solve(self.store, &goal, z3_limit(1000)),
                Method::Z3,
            )?;
        }
        let changed = self.sweep(
            &mut goal,
            &mut context,
            Reach::Everything,
            limits(BRIEF_GATES, SWEEP_CONFLICTS),
        )?;
        if changed {
            self.brief(&goal)?;
        }
        let values = split::values(self.store, &goal, &context, cases);
        if let Some(split) = values.or_else(|| split::arms(self.store, &goal, cases)) {
            return Continue(into_goals(split));
        }
        let gates = MAX_GATES.min((4 * BRIEF_GATES).saturating_mul(scale as usize));
        if changed || !fitted {
            self.whole_circuit(&goal, &context, limits(gates, CONFLICTS))?;
        }
        if let Some(solver) = self.external {
            let reply = solver.solve(self.store, &goal, within(500));
            self.reply(&goal, reply, Method::External)?;
        }
        // On plain bit-vectors Z3 is rarely the faster, so it gets a late and small share.
        if !has_floats && round >= 2 && self.store.size_at_most(&goal, BRIEF_GATES / 10) {
            self.reply(
                &goal,
                self.z3.solve(self.store, &goal, z3_limit(30)),
                Method::Z3,
            )?;
        }
        Continue(vec![Goal {
            conjuncts: goal,
            round: round + 1,
            cases,
        }])
    }

    /// Continues with whether it changed the goal.
    fn sweep(
        &mut self,
        goal: &mut Vec<Term>,
        context: &mut Context,
        reach: Reach,
        limits: Limits,
    ) -> Step<bool> {
        if !self.may_sweep {
            return Continue(false);
        }
        match sweep(self.store, goal, &self.base, reach, limits) {
            Swept::Satisfiable(model) => Break((Some(model), Method::Sweeping)),
            Swept::Goal { merges: 0, .. } => Continue(false),
            Swept::Goal { conjuncts, .. } => {
                *goal = simplify(self.store, &conjuncts);
                *context = self.context(goal).map_break(|_| (None, Method::Sweeping))?;
                Continue(true)
            }
        }
    }

    fn sweeping(&self, wanted: Sweeping) -> Sweeping {
        if self.may_sweep {
            wanted
        } else {
            Sweeping::Off
        }
    }

    fn limits(&self, gates: usize, conflicts: u32) -> Limits {
        Limits {
            gates,
            sweeping: self.sweeping(Sweeping::Quick),
            conflicts,
            budget: self.budget,
        }
    }

    /// Whether the goal is large, and has next to no arithmetic.
    fn is_mostly_bitwise(&self, goal: &[Term]) -> bool {
        let cone = self.store.cone(goal);
        let carries = |&&term: &&Term| {
            let node = self.store.node(term);
            node.operands.len() > 1
                && matches!(
                    node.kind,
                    Kind::Sum(_) | Kind::Op(Op::Add | Op::Sub | Op::Mul)
                )
        };
        cone.len() > SMALL_GOAL && 40 * cone.iter().filter(carries).count() < cone.len()
    }

    /// Whether it reads at wide indices, which a brief look at its circuit hardly ever orders.
    fn reads_elements(&self, goal: &[Term]) -> bool {
        let is_read = |&term: &Term| linear::is_wide_call(self.store, term);
        self.store.cone(goal).iter().any(is_read)
    }

    fn has_floats(&self, goal: &[Term]) -> bool {
        self.store
            .cone(goal)
            .iter()
            .any(|&term| is_float(self.store, term))
    }

    pub fn context(&self, goal: &[Term]) -> Step<Context> {
        Context::propagated(self.store, goal).map_or(Break((None, Method::Bounds)), Continue)
    }

    fn search(&mut self, goal: &[Term], context: &Context, evaluations: usize) -> Step {
        let tape = Tape::new(self.store, goal);
        let tries = (evaluations.min(50 * EVALUATIONS) / (tape.terms.len() + 20))
            .clamp(1, evaluations / 500);
        let mut sampler = Sampler::new(self.store, &tape.terms, context, evaluations as u64);
        match sampler.search(self.store, &tape, &self.base, tries) {
            Ok(model) => return Break((Some(model), Method::Samples)),
            Err(closest) => self.base = closest,
        }
        Continue(())
    }

    /// Makes the base satisfy all but the last conjunct, if that is easy, so that sweeping can
    /// assume them.
    fn satisfy_premises(&mut self, goal: &[Term], context: &Context) {
        let premises = &goal[..goal.len().saturating_sub(1)];
        if !self.base.satisfies(self.store, premises)
            && let Break((Some(model), _)) =
                self.whole_circuit(premises, context, self.limits(BRIEF_GATES, BRIEF_CONFLICTS))
        {
            self.base = model;
        }
    }

    /// Continues with whether the circuit was small enough to try.
    fn whole_circuit(&self, goal: &[Term], context: &Context, limits: Limits) -> Step<bool> {
        let region = Region {
            edge: &FxHashSet::default(),
            implied: &context.facts,
        };
        let reply = match blast(self.store, goal, &region, limits) {
            Blasted::Satisfiable(values) => Reply::Satisfiable(values),
            Blasted::Unsatisfiable => Reply::Unsatisfiable,
            Blasted::TooHard => Reply::Unknown,
            Blasted::TooLarge => return Continue(false),
        };
        self.reply(goal, reply, Method::Bits)?;
        Continue(true)
    }

    fn linear(&mut self, goal: &[Term], context: &Context, budget: Budget) -> Step {
        let is_byte =
            |&it: &Term| self.store.width(it) == 8 && linear::is_wide_call(self.store, it);
        let reads_bytes = self.store.size_at_most(goal, linear::MOST_TERMS)
            && self.store.leaves(goal).iter().any(is_byte);
        let (own, own_context);
        let (read, context) = if reads_bytes {
            own = self.classes.rewrite(self.store, goal);
            own_context = self.context(&own)?;
            (&own[..], &own_context)
        } else {
            (goal, context)
        };
        if !linear::suits(self.store, read) {
            return Continue(());
        }
        let reply = linear::solve(self.store, read, context, &self.base, budget);
        self.reply(goal, reply, Method::Linear)
    }

    pub fn integers(&self, goal: &[Term], context: &Context, limit: Limit) -> Step {
        let region = Region {
            edge: &FxHashSet::default(),
            implied: &context.facts,
        };
        let reply = match integers::translate(self.store, goal, &region) {
            Some(Translation::Unsatisfiable) => Reply::Unsatisfiable,
            Some(Translation::Script { text, leaves }) => {
                self.z3.solve_integers(self.store, text, &leaves, limit)
            }
            None => Reply::Unknown,
        };
        self.reply(goal, reply, Method::Integers)
    }

    /// Accepts a model only if the evaluator does.
    pub fn reply(&self, goal: &[Term], reply: Reply, method: Method) -> Step {
        match reply {
            Reply::Unsatisfiable => Break((None, method)),
            Reply::Unknown => Continue(()),
            Reply::Satisfiable(values) => {
                let model = self.base.with_leaves(self.store, &values);
                if model.satisfies(self.store, goal) {
                    Break((Some(model), method))
                } else {
                    Continue(())
                }
            }
        }
    }
}
