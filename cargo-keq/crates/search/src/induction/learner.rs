//! Finding one loop's invariant.
//!
//! It starts as the entry itself. Each arrival back at the head shows what else changes, and guesses
//! are made about that. Guesses that an arrival or the entry breaks are dropped, until those that
//! are left keep each other true.

use keq_budget::{Budget, Work};
use keq_claim::Context;
use keq_claim::inputs::Harness;
use keq_claim::invariant::{Buffer, Hold, Invariant, Position, Probe, Scope, Slot};
use keq_explore::{Object, Value, World};
use keq_solver::{Answer, Effort};
use keq_terms::{Model, Term};

use crate::induction::advisor::Search;
use crate::induction::alignment::Plan;
use crate::induction::hints::Hint;

/// Each question gets at most one in this many parts of the remaining time.
const SHORTEST_QUESTION: Work = Work::seconds(1);
pub(super) const QUESTION_PARTS: u32 = 6;

/// A slot that the loop changes.
#[derive(Clone)]
pub(super) struct Changing {
    pub slot: Slot,
    pub variable: Term,
    pub first: Value,
    /// What it changed by when it was first seen to, if that was a constant.
    pub step: Option<u128>,
    /// Its provenance or its gaps change too.
    pub is_anything: bool,
}

/// Something that may hold whenever the head is reached.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Guess {
    pub fact: Term,
    /// Set if the fact says that this variable equals that term.
    pub equation: Option<(Term, Term)>,
}

pub(crate) struct Learner<'l, 'w> {
    pub(super) context: &'l Context<'w>,
    pub(super) harness: &'l Harness,
    pub(super) hints: &'l [Hint],
    pub(super) scope: Scope,
    pub(super) entry: Position,
    pub(super) plan: Plan,
    pub(super) changing: Vec<Changing>,
    pub(super) buffers: Vec<Buffer>,
    pub(super) probes: Vec<Probe>,
    pub(super) guesses: Vec<Guess>,
    /// Every fact that was ever guessed, so that none comes back.
    pub(super) tried: rustc_hash::FxHashSet<Term>,
    pub(super) rounds: u32,
}

impl<'l, 'w> Learner<'l, 'w> {
    pub(super) fn new(search: &Search<'l, 'w>, scope: Scope, entry: &Position, plan: Plan) -> Self {
        Self {
            context: search.context,
            harness: search.harness,
            hints: search.hints,
            scope,
            entry: entry.clone(),
            plan,
            changing: Vec::new(),
            buffers: Vec::new(),
            probes: Vec::new(),
            guesses: vec![Guess {
                fact: search.context.world.is_zero(scope.counter),
                equation: None,
            }],
            tried: rustc_hash::FxHashSet::default(),
            rounds: 0,
        }
    }

    pub(super) fn world(&self) -> &'l World<'w> {
        &self.context.world
    }

    /// Each variable that an equation defines, as a term over the others.
    pub(super) fn definitions(&self) -> Vec<(Term, Term)> {
        let terms = self.world().terms;
        let mut definitions: Vec<(Term, Term)> = Vec::new();
        for (variable, term) in self.guesses.iter().filter_map(|guess| guess.equation) {
            if definitions.iter().any(|&(defined, _)| defined == variable) {
                continue;
            }
            let term = terms.substitute(&[term], &definitions)[0];
            if !terms.leaves(&[term]).contains(&variable) {
                definitions.iter_mut().for_each(|(_, earlier)| {
                    *earlier = terms.substitute(&[*earlier], &[(variable, term)])[0]
                });
                definitions.push((variable, term));
            }
        }
        definitions
    }

    pub(super) fn invariant(&self) -> Invariant {
        let terms = self.world().terms;
        let definitions = self.definitions();
        let resolve = |term| terms.substitute(&[term], &definitions)[0];
        let hold = |changing: &Changing| match definitions
            .iter()
            .find(|(variable, _)| *variable == changing.variable)
        {
            _ if changing.is_anything => Hold::Anything,
            Some(&(_, term)) => Hold::Defined(term),
            None => Hold::Free,
        };
        let facts: Vec<_> = self.guesses.iter().map(|guess| guess.fact).collect();
        let mut facts = terms.substitute(&facts, &definitions);
        facts.retain(|&fact| !self.world().is_true(fact));
        let buffer = |buffer: &Buffer| match buffer.clone() {
            Buffer::Patched {
                role,
                object,
                source,
                start,
                length,
            } => Buffer::Patched {
                role,
                object,
                source,
                start: resolve(start),
                length: resolve(length),
            },
            other => other,
        };
        Invariant {
            slots: self
                .changing
                .iter()
                .map(|changing| (changing.slot, hold(changing)))
                .collect(),
            buffers: self.buffers.iter().map(buffer).collect(),
            probes: self
                .probes
                .iter()
                .map(|&probe| Probe {
                    offset: resolve(probe.offset),
                    ..probe
                })
                .collect(),
            facts,
        }
    }

    /// Makes the invariant cover the arrival, and says whether that changed it.
    pub(super) fn learn(&mut self, arrival: &Position, model: Option<Model>) -> bool {
        let terms = self.world().terms;
        self.rounds += 1;
        let known = self.changing.len();
        let Some(has_grown) = self.notice_changes(arrival) else {
            return false;
        };
        let kept = self.guesses.len();
        self.guess_from_entry(known, arrival);
        let mut guesses = std::mem::take(&mut self.guesses);
        let before: Vec<_> = guesses[..kept].to_vec();
        let next = terms.add(
            self.scope.counter,
            terms.constant(1, terms.width(self.scope.counter)),
        );
        self.drop_broken(&mut guesses, arrival, next, model);
        let has_changed = has_grown || guesses != before;
        self.guesses = guesses;
        let used = terms.leaves(
            &self
                .guesses
                .iter()
                .map(|guess| guess.fact)
                .collect::<Vec<_>>(),
        );
        self.probes.retain(|probe| used.contains(&probe.variable));
        has_changed || self.give_up_a_buffer(arrival)
    }

    /// Adds the guesses about the slots from `known` on that hold at the entry.
    pub(super) fn guess_from_entry(&mut self, known: usize, arrival: &Position) {
        let terms = self.world().terms;
        let kept = self.guesses.len();
        self.guess(known, arrival);
        let mut new = self.guesses.split_off(kept);
        self.drop_broken(
            &mut new,
            &self.entry,
            terms.constant(0, terms.width(self.scope.counter)),
            None,
        );
        self.guesses.extend(new);
    }

    /// Keeps the guesses that hold in the position.
    fn drop_broken(
        &self,
        guesses: &mut Vec<Guess>,
        position: &Position,
        counter: Term,
        model: Option<Model>,
    ) {
        let (world, terms) = (self.world(), self.world().terms);
        let numbers = || {
            self.changing
                .iter()
                .filter(|changing| !changing.is_anything)
        };
        let Some(values) = position.values(world, numbers().map(|changing| changing.slot)) else {
            return guesses.clear();
        };
        let mut bindings: Vec<_> = numbers()
            .zip(values)
            .map(|(changing, value)| (changing.variable, value.bits))
            .collect();
        bindings.push((self.scope.counter, counter));
        for probe in &self.probes {
            let offset = terms.substitute(&[probe.offset], &bindings)[0];
            let read = |object: Object| {
                object.contents.read(
                    world,
                    offset,
                    u64::from(terms.width(probe.variable) / 8),
                    u64::MAX >> 1,
                )
            };
            bindings.extend(
                position
                    .object(world, probe.role, probe.object)
                    .map(|object| (probe.variable, world.address(read(object)))),
            );
        }
        let instances = terms.substitute(
            &guesses.iter().map(|guess| guess.fact).collect::<Vec<_>>(),
            &bindings,
        );
        let mut open: Vec<_> = guesses
            .iter()
            .copied()
            .zip(instances)
            .filter(|&(_, instance)| !world.is_false(instance))
            .collect();
        let solve = |goal, effort| world.solve(&[position.condition, terms.not(goal)], effort);
        let mut model = model;
        let mut next = 0;
        loop {
            if world.is_spent() {
                return guesses.clear();
            }
            if let Some(model) = model.take() {
                open.retain(|&(_, instance)| model.value(terms, instance) == 1);
            }
            let Some(&(guess, instance)) = open.get(next) else {
                break;
            };
            let rest = terms.all(open[next..].iter().map(|&(_, instance)| instance));
            if let Answer::Satisfiable(found) = solve(rest, Effort::Samples) {
                model = Some(found);
                continue;
            }
            let budget = match guess.equation {
                Some(_) => question_budget(world, QUESTION_PARTS),
                None => world.share(QUESTION_PARTS * 4),
            };
            match solve(instance, Effort::Within(budget)) {
                Answer::Unsatisfiable => next += 1,
                Answer::Satisfiable(found) => model = Some(found),
                Answer::Unknown(_) => drop(open.remove(next)),
            }
        }
        *guesses = open.into_iter().map(|(guess, _)| guess).collect();
    }
}

/// One question's budget: one of `parts` equal parts of what is left, unless that is so
/// little that a true claim would be given up for no better reason.
pub(super) fn question_budget(world: &World, parts: u32) -> Budget {
    world
        .share(parts)
        .max(Budget::new(SHORTEST_QUESTION))
        .min(world.budget())
}
