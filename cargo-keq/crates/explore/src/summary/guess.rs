//! Guessing a loop's state after any number of rounds, from the rounds that were explored.

use keq_ir::{POINTER_BITS, mask, signed};
use keq_solver::Answer;
use keq_terms::{Model, Reading, Term};

use crate::quantified::Carried;
use crate::summary::maps::Map;
use crate::summary::slots::{Changes, Part, Slot};
use crate::summary::{Arrival, Known, Summaries, forms};
use crate::{ObjectId, Provenance, State, World};

const MOST_RECURRENCES: usize = 40;

/// A term of the state that the loop changes.
struct Recurrence {
    slot: Slot,
    part: Part,
    first: Term,
    /// Stands for it while it has no form.
    variable: Term,
    /// Over the round's number.
    form: Option<Term>,
    /// If it is taken for a counter.
    step: Option<u128>,
}

pub(super) struct Guess<'g, 'w> {
    known: Known<'g, 'w>,
    entry: &'g State,
    round: Term,
    summaries: Summaries,
    is_first: bool,
    recurrences: Vec<Recurrence>,
    /// The objects that are written, if only with what they held.
    written: Vec<ObjectId>,
    maps: Vec<Map>,
    /// Bounds on the folds, over the round's number.
    facts: Vec<Term>,
}

impl<'g, 'w> Guess<'g, 'w> {
    pub fn new(known: Known<'g, 'w>, entry: &'g State, round: Term, summaries: Summaries) -> Self {
        Self {
            known,
            entry,
            round,
            summaries,
            is_first: true,
            recurrences: Vec::new(),
            written: Vec::new(),
            maps: Vec::new(),
            facts: Vec::new(),
        }
    }

    fn world(&self) -> &'g World<'w> {
        self.known.0
    }

    fn at(&self, term: Term, rounds: Term) -> Term {
        self.world()
            .terms
            .substitute(&[term], &[(self.round, rounds)])[0]
    }

    /// The state after so many rounds.
    pub fn after(&self, rounds: Term) -> Option<State> {
        let (world, mut state) = (self.world(), self.entry.clone());
        for slot in self.slots() {
            let own = self.recurrences.iter().filter(|it| it.slot == slot);
            let parts = own.map(|it| (it.part, self.at(it.form.unwrap_or(it.variable), rounds)));
            let value =
                Part::assemble(world, slot.read(world, self.entry)?, &Vec::from_iter(parts));
            slot.write(world, &mut state, value)?;
        }
        for &id in &self.written {
            let map = self
                .maps
                .iter()
                .find(|it| it.object == id && world.as_word(rounds) != Some(0));
            (state.memory.get_mut(world, id)?).update(world, world.terms.truth(true), |contents| {
                map.into_iter()
                    .for_each(|it| it.apply(world, contents, self.round, rounds));
            });
        }
        Some(state)
    }

    fn slots(&self) -> Vec<Slot> {
        let mut all = Vec::new();
        for Recurrence { slot, .. } in &self.recurrences {
            all.extend((!all.contains(slot)).then_some(*slot));
        }
        all
    }

    /// The forms of the numbers that are no counters.
    pub fn values(&self) -> Vec<Term> {
        let is_number = |it: &&Recurrence| {
            it.step.is_none()
                && it.part == Part::Bits
                && matches!(it.slot, Slot::Variable(_) | Slot::Cell { .. })
        };
        self.recurrences
            .iter()
            .filter(is_number)
            .filter_map(|it| it.form)
            .collect()
    }

    pub fn nexts(&self, arrivals: &[Arrival]) -> Vec<Term> {
        self.recurrences
            .iter()
            .filter_map(|it| self.next(it, arrivals))
            .collect()
    }

    /// One bit: what is guessed of the folds after so many rounds.
    pub fn invariant(&self, rounds: Term) -> Term {
        self.at(self.world().terms.all(self.facts.iter().copied()), rounds)
    }

    /// After so many rounds a counter has left every object.
    pub fn most_rounds(&self) -> u64 {
        let size = |it: &Recurrence| {
            Some(signed(it.step?, self.world().terms.width(it.first)).unsigned_abs() as u64)
        };
        let longest = self.recurrences.iter().filter_map(size).max().unwrap_or(1);
        (1_u64 << 63).div_ceil(longest.max(1)).min(u64::MAX >> 1)
    }

    /// What the recurrence's term is once the round is over.
    fn next(&self, own: &Recurrence, arrivals: &[Arrival]) -> Option<Term> {
        let (world, (last, others)) = (self.world(), arrivals.split_last()?);
        let read = |it: &Arrival| Some(own.part.of(world, own.slot.read(world, &it.state)?));
        (others.iter()).try_fold(read(last)?, |rest, it| {
            Some(world.terms.select(it.when, read(it)?, rest))
        })
    }

    /// Whether the first round, which the `arrivals` have made, clears a constant or raises a flag.
    pub fn has_flag(&self, arrivals: &[Arrival]) -> bool {
        let terms = self.world().terms;
        self.recurrences.iter().any(|it| {
            let next = self.next(it, arrivals).and_then(|it| terms.as_constant(it));
            match terms.as_constant(it.first).zip(next) {
                Some((1.., 0)) => it.part == Part::Bits,
                Some((0, 1)) => terms.width(it.first) <= 8,
                _ => false,
            }
        })
    }

    /// A flag that the first round sets looks like a counter. Says whether there was one.
    pub fn drop_false_counters(&mut self, arrivals: &[Arrival]) -> bool {
        let stands = |next| !self.world().terms.leaves(&[next]).contains(&self.round);
        let is_false = |it: &Recurrence| {
            it.step.is_some_and(|it| it != 0) && self.next(it, arrivals).is_some_and(stands)
        };
        self.drop_counters(Vec::from_iter(self.recurrences.iter().map(is_false)))
    }

    fn drop_counters(&mut self, wrong: Vec<bool>) -> bool {
        if !wrong.contains(&true) {
            return false;
        }
        for (own, is_wrong) in self.recurrences.iter_mut().zip(wrong) {
            own.step.take_if(|_| is_wrong);
            own.form = own.step.and(own.form);
        }
        (self.maps, self.facts) = Default::default();
        true
    }

    /// Learns from a round that started in its state. Says whether it has changed; `None` if it gives up.
    pub fn revise(&mut self, arrivals: &[Arrival]) -> Option<bool> {
        let before = (self.recurrences.len(), self.written.len());
        let mut buffers = Vec::new();
        for Arrival { state, .. } in arrivals {
            buffers.extend(self.notice(state)?);
        }
        if std::mem::take(&mut self.is_first) {
            self.find_counters(arrivals)?;
            return Some(true);
        }
        if before != (self.recurrences.len(), self.written.len()) {
            self.maps.clear();
            let solved = self.recurrences.iter_mut().filter(|it| it.step.is_none());
            solved.for_each(|it| it.form = None);
            return Some(true);
        }
        if self.recurrences.iter().any(|it| it.form.is_none()) {
            return self.solve(arrivals).map(|()| true);
        }
        buffers.retain(|&id| self.maps.iter().all(|it| it.object != id));
        let (world, mut has_changed) = (self.world(), false);
        for id in buffers {
            let [Arrival { state, .. }] = arrivals else {
                return None;
            };
            let [before, after] =
                [self.entry, state].map(|it| it.memory.get(world, id).ok().flatten());
            self.maps.push(Map::new(
                world,
                id,
                [&before?.contents, &after?.contents],
                self.round,
            )?);
            has_changed = true;
        }
        Some(has_changed)
    }

    /// Adds what is seen to change for the first time, and gives the buffers that change.
    fn notice(&mut self, arrival: &State) -> Option<Vec<ObjectId>> {
        let (world, terms) = (self.world(), self.world().terms);
        let changes = Changes::between(world, self.entry, arrival, &self.slots())?;
        let cells = changes.slots.iter().filter_map(|it| match it {
            Slot::Cell { object, .. } => Some(object),
            _ => None,
        });
        for &id in cells.chain(&changes.buffers) {
            self.written
                .extend((!self.written.contains(&id)).then_some(id));
        }
        for slot in changes.slots {
            let (first, now) = (slot.read(world, self.entry)?, slot.read(world, arrival)?);
            for part in Part::between(world, self.entry, first, now)? {
                if self
                    .recurrences
                    .iter()
                    .all(|it| (it.slot, it.part) != (slot, part))
                {
                    let name =
                        format!("#carried {} {}", self.round.index(), self.recurrences.len());
                    let first = part.of(world, first);
                    let variable = terms.variable(&name, terms.width(first), Reading::Unsigned);
                    self.recurrences.push(Recurrence {
                        slot,
                        part,
                        first,
                        variable,
                        form: None,
                        step: None,
                    });
                }
            }
        }
        (self.recurrences.len() <= MOST_RECURRENCES && self.entry.calls.is_same(&arrival.calls))
            .then_some(changes.buffers)
    }

    /// Takes each word that the first round surely moves by a small constant for a counter.
    fn find_counters(&mut self, arrivals: &[Arrival]) -> Option<()> {
        let (world, terms) = (self.world(), self.world().terms);
        let known = self.known.and(terms.any(arrivals.iter().map(|it| it.when)));
        let answer = std::cell::LazyCell::new(|| known.ask(terms.truth(true)));
        for index in 0..self.recurrences.len() {
            let own = &self.recurrences[index];
            let width = terms.width(own.first);
            if own.part != Part::Bits || width < 16 {
                continue;
            }
            let is_pointer = own.slot.read(world, self.entry)?.provenance != Provenance::None;
            let moved = terms.sub(self.next(own, arrivals)?, own.first);
            let step = terms.as_constant(moved).or_else(|| {
                let Answer::Satisfiable(model) = &*answer else {
                    return None;
                };
                let step = model.value(terms, moved);
                let is_likely = signed(step, width).unsigned_abs() <= 16
                    && terms.size_at_most(&[moved], if is_pointer { 2000 } else { 200 });
                (is_likely && known.proves(terms.equal(moved, terms.constant(step, width))))
                    .then_some(step)
            });
            let own = &mut self.recurrences[index];
            own.step = step.filter(|&it| signed(it, width).unsigned_abs() < 1 << 16);
            own.form = own
                .step
                .map(|it| forms::counter(world, own.first, it, self.round));
        }
        Some(())
    }

    /// Gives each recurrence a form, those that depend on no other first.
    fn solve(&mut self, arrivals: &[Arrival]) -> Option<()> {
        let (world, terms) = (self.world(), self.world().terms);
        let mut open = Vec::new();
        for own in self.recurrences.iter().filter(|it| it.form.is_none()) {
            open.push(Carried {
                variable: own.variable,
                first: own.first,
                next: self.next(own, arrivals)?,
            });
        }
        let seen = open
            .iter()
            .map(|it| it.next)
            .chain(arrivals.iter().map(|it| it.when));
        let reads = terms.leaves(&Vec::from_iter(seen));
        let indices = terms.leaves(&Vec::from_iter(
            reads.iter().flat_map(|&it| terms.structure(it).1),
        ));
        // Nothing could be said of the elements at a position that is a fold.
        let is_index = |it: &Carried| indices.contains(&it.variable);
        while !open.is_empty() {
            let group = open
                .iter()
                .map(|it| dependencies(world, *it, &open))
                .min_by_key(Vec::len)?;
            let closed = match group[..] {
                [only] => forms::latest(world, only, self.round),
                _ => None,
            };
            let forms = match closed {
                Some(form) => vec![form],
                None if self.summaries == Summaries::Folds && !group.iter().any(is_index) => {
                    self.fold(&group)
                }
                None => return None,
            };
            let solved = Vec::from_iter(group.iter().map(|it| it.variable).zip(forms));
            open.retain(|it| solved.iter().all(|done| done.0 != it.variable));
            open.iter_mut()
                .for_each(|it| it.next = terms.substitute(&[it.next], &solved)[0]);
            for (variable, form) in solved {
                self.recurrences
                    .iter_mut()
                    .find(|it| it.variable == variable)?
                    .form = Some(form);
            }
        }
        Some(())
    }

    /// The values as functions of the round. Most wide ones are counts, or sums of narrow numbers.
    fn fold(&mut self, group: &[Carried]) -> Vec<Term> {
        let (world, terms) = (self.world(), self.world().terms);
        let forms = world.fold(self.round, group);
        for (own, &form) in group
            .iter()
            .zip(&forms)
            .filter(|it| terms.width(it.0.first) == POINTER_BITS)
        {
            let most = terms.range(terms.sub(own.next, own.variable)).1;
            let most = if most == mask(POINTER_BITS) {
                1
            } else {
                most.min(2)
            };
            let reach = terms.mul(self.round, terms.constant(most, POINTER_BITS));
            self.facts
                .push(terms.less_or_equal(terms.sub(form, own.first), reach));
        }
        forms
    }

    /// In the model the loop goes on after `rounds`. Drops what is wrong there, and says whether anything was.
    pub fn weaken(&mut self, arrivals: &[Arrival], rounds: Term, model: &Model) -> bool {
        let (world, terms) = (self.world(), self.world().terms);
        let later = terms.add(rounds, world.word(1));
        let value = |term, rounds| model.value(terms, self.at(term, rounds));
        let is_wrong = |it: &Recurrence| {
            let terms = it.step.and(it.form).zip(self.next(it, arrivals));
            terms.is_some_and(|(form, next)| value(form, later) != value(next, rounds))
        };
        let wrong = Vec::from_iter(self.recurrences.iter().map(is_wrong));
        let kept = Vec::from_iter(
            self.facts
                .iter()
                .copied()
                .filter(|&it| value(it, later) == 1),
        );
        self.drop_counters(wrong) || std::mem::replace(&mut self.facts, kept) != self.facts
    }
}

/// The value, and all among the `open` ones that it depends on.
fn dependencies(world: &World, value: Carried, open: &[Carried]) -> Vec<Carried> {
    let mut group = vec![value];
    loop {
        let read = world
            .terms
            .leaves(&Vec::from_iter(group.iter().map(|it| it.next)));
        let is_new = |it: &&Carried| {
            read.contains(&it.variable) && group.iter().all(|own| own.variable != it.variable)
        };
        match open.iter().find(is_new) {
            Some(&new) => group.push(new),
            None => return group,
        }
    }
}
