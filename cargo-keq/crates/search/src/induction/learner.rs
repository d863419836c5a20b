//! Finding one loop's invariant.
//!
//! It starts as the entry itself. Each arrival back at the head shows what else changes, and guesses
//! are made about that. Guesses that an arrival or the entry breaks are dropped, until those that
//! are left keep each other true.

use keq_budget::{Budget, Work};
use keq_claim::inputs::Harness;
use keq_claim::invariant::{
    Buffer, Fold, Hold, House, Invariant, Position, Probe, Related, Scope, Slot, TypeInvariant,
};
use keq_claim::{Context, Role};
use keq_explore::{Object, Provenance, Value, World};
use keq_solver::{Answer, Effort};
use keq_terms::{Model, Term};

use crate::induction::alignment::Plan;
use crate::induction::hints::Hint;

/// Each question gets at most one in this many parts of the remaining time.
const SHORTEST_QUESTION: Work = Work::seconds(1);
pub(super) const QUESTION_PARTS: u32 = 6;
pub(super) const MOST_ALIGNED_BITS: u32 = 4;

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

impl Changing {
    pub fn is_of_a_house(&self) -> bool {
        matches!(self.slot, Slot::Size(..) | Slot::Life(..))
    }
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
    /// The entry before anything was folded or housed.
    pub(super) start: Position,
    pub(super) folds: Vec<Fold>,
    pub(super) houses: Vec<House>,
    pub(super) changing: Vec<Changing>,
    pub(super) buffers: Vec<Buffer>,
    /// For some of the buffers: itself, and what may take its place.
    pub(super) prefixes: Vec<Vec<Related>>,
    pub(super) probes: Vec<Probe>,
    pub(super) guesses: Vec<Guess>,
    /// `None` until the loop is seen to change a sequence.
    pub(super) types: Option<Vec<TypeInvariant>>,
    /// Every fact that was ever guessed, so that none comes back.
    pub(super) tried: rustc_hash::FxHashSet<Term>,
    pub(super) rounds: u32,
}

impl<'l, 'w> Learner<'l, 'w> {
    pub(super) fn new(
        context: &'l Context<'w>,
        harness: &'l Harness,
        hints: &'l [Hint],
        scope: Scope,
        entry: Position,
        plan: Plan,
    ) -> Self {
        Self {
            context,
            harness,
            hints,
            scope,
            start: entry.clone(),
            entry,
            plan,
            folds: Vec::new(),
            houses: Vec::new(),
            changing: Vec::new(),
            buffers: Vec::new(),
            prefixes: Vec::new(),
            probes: Vec::new(),
            guesses: vec![Guess {
                fact: context.world.is_zero(scope.counter),
                equation: None,
            }],
            types: None,
            tried: rustc_hash::FxHashSet::default(),
            rounds: 0,
        }
    }

    /// The sides that run the loop.
    pub(super) fn moving(&self) -> impl Iterator<Item = Role> + use<> {
        let ratio = self.plan.ratio;
        (Role::BOTH.into_iter()).filter(move |&role| ratio[role] > 0)
    }

    /// The counter at the entry, and at an arrival.
    pub(super) fn counters(&self) -> [Term; 2] {
        let (terms, counter) = (self.world().terms, self.scope.counter);
        let constant = |value| terms.constant(value, terms.width(counter));
        [constant(0), terms.add(counter, constant(1))]
    }

    pub(super) fn world(&self) -> &'l World<'w> {
        &self.context.world
    }

    /// One bit: it has moved by a number with so many low zeros.
    pub(super) fn is_multiple(&self, own: &Changing, zeros: u32) -> Term {
        let terms = self.world().terms;
        (self.world()).is_zero(terms.extract(terms.sub(own.variable, own.first.bits), 0, zeros))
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
        // A pointer that is seen to move by whole elements reads them whole.
        for own in self
            .changing
            .iter()
            .filter(|it| !it.is_anything && it.first.provenance != Provenance::None)
        {
            let moved = terms.sub(own.variable, own.first.bits);
            let is_kept = |&zeros: &u32| {
                self.guesses
                    .iter()
                    .any(|it| it.fact == self.is_multiple(own, zeros))
            };
            let zeros = (1..=MOST_ALIGNED_BITS).rfind(is_kept);
            if let Some(zeros) = zeros.filter(|_| definitions.iter().all(|it| it.0 != own.variable))
            {
                let whole = terms.and(moved, self.world().word(u64::MAX << zeros));
                let aligned = (own.variable, terms.add(own.first.bits, whole));
                definitions
                    .iter_mut()
                    .for_each(|it| it.1 = terms.substitute(&[it.1], &[aligned])[0]);
                definitions.push(aligned);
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
        let buffer = |buffer: &Buffer| match *buffer {
            Buffer::Related(it) => Buffer::Related(Related {
                start: resolve(it.start),
                length: resolve(it.length),
                ..it
            }),
            ref other => other.clone(),
        };
        Invariant {
            folds: self.folds.clone(),
            houses: self.houses.clone(),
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
            types: self.types.clone().unwrap_or_default(),
        }
    }

    /// Makes the invariant cover the arrival, and says whether that changed it.
    pub(super) fn learn(&mut self, arrival: &Position, model: Option<Model>) -> bool {
        let terms = self.world().terms;
        let Some(folds) = self.revised_folds(arrival) else {
            return false;
        };
        if let Some(folds) = folds {
            return self.restart(folds, self.houses.clone());
        }
        let Some((arrival, _)) =
            &arrival.settled(self.context, self.harness, &self.folds, &self.houses)
        else {
            return false;
        };
        if let Some(house) = self.new_house(arrival) {
            return self.restart(self.folds.clone(), [&self.houses[..], &[house]].concat());
        }
        self.rounds += 1;
        let known = self.changing.len();
        let Some(has_grown) = self.notice_changes(arrival) else {
            return false;
        };
        let kept = self.guesses.len();
        self.guess_from_entry(known, arrival);
        // The others may hold only with the help of these.
        if self.rounds == 2 && model.is_some() && self.guess_delayed(arrival) {
            return true;
        }
        let mut guesses = std::mem::take(&mut self.guesses);
        let before: Vec<_> = guesses[..kept].to_vec();
        self.drop_broken(&mut guesses, arrival, self.counters()[1], model);
        let has_changed = has_grown || guesses != before;
        self.guesses = guesses;
        if self.rounds == 1 {
            self.ask_for_another_round(arrival);
        }
        // The arrival was reached without these, and says nothing about them.
        self.guess_at_entry(|learner| learner.guess_pieces(known));
        let used = terms.leaves(
            &self
                .guesses
                .iter()
                .map(|guess| guess.fact)
                .collect::<Vec<_>>(),
        );
        self.probes.retain(|probe| used.contains(&probe.variable));
        self.guess_types();
        has_changed || self.give_up_a_type(arrival) || self.give_up_a_buffer(arrival)
    }

    fn is_kept(&self, own: &TypeInvariant, position: &Position) -> bool {
        (own.holds(self.context, position)).is_some_and(|it| self.is_certain(position, it))
    }

    /// Only a type's invariant says anything of the elements that a loop has written.
    fn guess_types(&mut self) {
        let is_shared = |it: &Buffer| matches!(it, Buffer::Related(_) | Buffer::Records(_));
        let has_quantifier = self.harness.universal != self.world().terms.truth(true);
        if self.types.is_none() && has_quantifier && self.buffers.iter().any(is_shared) {
            let mut all = TypeInvariant::all(self.harness);
            all.retain(|it| self.plan.ratio[it.role] > 0 && self.is_kept(it, &self.entry));
            self.types = Some(all);
        }
    }

    fn give_up_a_type(&mut self, arrival: &Position) -> bool {
        let Some(mut all) = self.types.take() else {
            return false;
        };
        let before = all.len();
        all.retain(|it| self.is_kept(it, arrival));
        self.types.insert(all).len() < before
    }

    /// What is known so far speaks of blocks under their old identities. Says whether it could start over.
    pub(super) fn restart(&mut self, folds: Vec<Fold>, houses: Vec<House>) -> bool {
        let (context, harness, start) = (self.context, self.harness, self.start.clone());
        let Some((entry, _)) = start.settled(context, harness, &folds, &houses) else {
            return false;
        };
        *self = Self {
            entry,
            folds,
            houses,
            ..Self::new(context, harness, self.hints, self.scope, start, self.plan)
        };
        true
    }

    /// Adds the guesses about the slots from `known` on that hold at the entry.
    pub(super) fn guess_from_entry(&mut self, known: usize, arrival: &Position) {
        self.guess_at_entry(|learner| learner.guess(known, arrival));
    }

    fn guess_at_entry(&mut self, guess: impl FnOnce(&mut Self)) {
        let kept = self.guesses.len();
        guess(self);
        let mut new = self.guesses.split_off(kept);
        self.drop_broken(&mut new, &self.entry, self.counters()[0], None);
        self.guesses.extend(new);
    }

    /// What the invariant's variables are in the position.
    pub(super) fn bindings(&self, position: &Position, counter: Term) -> Option<Vec<(Term, Term)>> {
        let (world, terms) = (self.world(), self.world().terms);
        let numbers = || {
            self.changing
                .iter()
                .filter(|changing| !changing.is_anything)
        };
        let values = position.values(world, numbers().map(|changing| changing.slot))?;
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
        Some(bindings)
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
        let Some(bindings) = self.bindings(position, counter) else {
            return guesses.clear();
        };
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
        let (mut next, mut asked) = (0, None);
        // A model meets the quantifiers only at the elements that it was asked about.
        let is_quantified = world.mentions_quantifiers(&[position.condition]);
        let is_ground = |it| {
            let is_variable = |leaf| terms.structure(leaf).1.is_empty();
            !is_quantified || terms.leaves(&[it]).into_iter().all(is_variable)
        };
        loop {
            if world.is_spent() {
                return guesses.clear();
            }
            if let Some(model) = model.take() {
                let is_judged = |it| Some(it) == asked || is_ground(it);
                open.retain(|&(_, it)| model.value(terms, it) == 1 || !is_judged(it));
            }
            let Some(&(guess, instance)) = open.get(next) else {
                break;
            };
            let rest = open[next..].iter().map(|it| it.1);
            let rest = terms.all(rest.filter(|&it| is_ground(it)));
            asked = None;
            if let Answer::Satisfiable(found) = solve(rest, Effort::Samples) {
                model = Some(found);
                continue;
            }
            let budget = match guess.equation {
                None if is_ground(instance) => world.share(QUESTION_PARTS * 4),
                _ => question_budget(world, QUESTION_PARTS),
            };
            match solve(instance, Effort::Within(budget)) {
                Answer::Unsatisfiable => next += 1,
                Answer::Satisfiable(found) => (model, asked) = (Some(found), Some(instance)),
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
