//! Propagating clauses, and learning from conflicts.
//!
//! The decisions are its caller's. A SAT solver would give every literal a value, and most compare
//! numbers on branches that are not taken.

use std::ops::Not;

use keq_budget::{Cost, charge};

/// What a conflict adds to the activity of its variables grows by this each time.
const RECENCY: f64 = 1.05;
const MOST_ACTIVITY: f64 = 1e100;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Lit(u32);

impl Lit {
    pub const TRUE: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn variable(self) -> usize {
        self.index() / 2
    }
}

impl Not for Lit {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

#[derive(Clone, Copy, Default)]
struct Variable {
    level: usize,
    /// The clause that implied it, which starts with it.
    reason: Option<usize>,
    activity: f64,
    is_marked: bool,
}

#[derive(Default)]
pub(super) struct Clauses {
    /// The first two literals of each are watched.
    all: Vec<Vec<Lit>>,
    watchers: Vec<Vec<usize>>,
    values: Vec<Option<bool>>,
    variables: Vec<Variable>,
    pub trail: Vec<Lit>,
    /// The length of the trail before each decision.
    decisions: Vec<usize>,
    propagated: usize,
    bump: f64,
    pub is_refuted: bool,
}

impl Clauses {
    pub fn new() -> Self {
        let mut clauses = Self {
            bump: 1.0,
            ..Self::default()
        };
        let always = clauses.literal();
        clauses.assign(always, None);
        clauses
    }

    /// A new one.
    pub fn literal(&mut self) -> Lit {
        self.variables.push(Variable::default());
        self.values.extend([None; 2]);
        self.watchers.extend([Vec::new(), Vec::new()]);
        Lit(self.values.len() as u32 - 2)
    }

    pub fn value(&self, literal: Lit) -> Option<bool> {
        self.values[literal.index()]
    }

    pub fn activity(&self, literal: Lit) -> f64 {
        self.variables[literal.variable()].activity
    }

    pub fn level(&self) -> usize {
        self.decisions.len()
    }

    /// Nothing may have been decided.
    pub fn add(&mut self, literals: impl IntoIterator<Item = Lit>) {
        let mut open = Vec::new();
        for literal in literals {
            match self.value(literal) {
                Some(true) => return,
                None if !open.contains(&literal) => open.push(literal),
                _ => {}
            }
        }
        match open[..] {
            [] => self.is_refuted = true,
            [only] => self.assign(only, None),
            _ => _ = self.attach(open),
        }
    }

    fn attach(&mut self, clause: Vec<Lit>) -> usize {
        (clause[..2].iter()).for_each(|it| self.watchers[it.index()].push(self.all.len()));
        self.all.push(clause);
        self.all.len() - 1
    }

    fn assign(&mut self, literal: Lit, reason: Option<usize>) {
        (
            self.values[literal.index()],
            self.values[(!literal).index()],
        ) = (Some(true), Some(false));
        let variable = &mut self.variables[literal.variable()];
        (variable.level, variable.reason) = (self.decisions.len(), reason);
        self.trail.push(literal);
    }

    pub fn decide(&mut self, literal: Lit) {
        self.decisions.push(self.trail.len());
        self.assign(literal, None);
    }

    /// Keeps only so many decisions.
    pub fn backtrack(&mut self, level: usize) {
        let Some(length) = self.decisions.drain(level..).next() else {
            return;
        };
        for literal in self.trail.drain(length..) {
            (
                self.values[literal.index()],
                self.values[(!literal).index()],
            ) = (None, None);
        }
        self.propagated = length;
    }

    /// Assigns what follows, or gives a clause that is false.
    pub fn propagate(&mut self) -> Result<(), Vec<Lit>> {
        while let Some(falsified) = self.trail.get(self.propagated).map(|&it| !it) {
            self.propagated += 1;
            let mut position = 0;
            charge(Cost::WATCH, 1 + self.watchers[falsified.index()].len());
            while let Some(&index) = self.watchers[falsified.index()].get(position) {
                let (clause, values) = (&mut self.all[index], &self.values);
                if clause[0] == falsified {
                    clause.swap(0, 1);
                }
                let (first, is_open) = (clause[0], |it: &Lit| values[it.index()] != Some(false));
                position += 1;
                if values[first.index()] == Some(true) {
                    continue;
                } else if let Some(other) = clause[2..].iter().position(is_open) {
                    clause.swap(1, other + 2);
                    self.watchers[clause[1].index()].push(index);
                    position -= 1;
                    self.watchers[falsified.index()].swap_remove(position);
                } else if is_open(&first) {
                    self.assign(first, Some(index));
                } else {
                    return Err(clause.clone());
                }
            }
        }
        Ok(())
    }

    /// Resolves a false clause up to its first unique implication point, and goes back to where that implies something.
    pub fn learn(&mut self, conflict: &[Lit]) {
        let levels = conflict
            .iter()
            .map(|it| self.variables[it.variable()].level);
        let level = levels.max().unwrap_or(0);
        if level == 0 {
            self.is_refuted = true;
            return;
        }
        let (mut learnt, mut open, mut position) = (vec![Lit::TRUE], 0, self.trail.len());
        let mut others = conflict;
        loop {
            charge(Cost::WATCH, others.len());
            for &literal in others {
                let variable = &mut self.variables[literal.variable()];
                if variable.level > 0 && !std::mem::replace(&mut variable.is_marked, true) {
                    variable.activity += self.bump;
                    match variable.level == level {
                        true => open += 1,
                        false => learnt.push(literal),
                    }
                }
            }
            let is_marked = |it: &Lit| self.variables[it.variable()].is_marked;
            position = self.trail[..position]
                .iter()
                .rposition(is_marked)
                .expect("one is open");
            let latest = &mut self.variables[self.trail[position].variable()];
            (latest.is_marked, open) = (false, open - 1);
            match latest.reason.filter(|_| open > 0) {
                Some(reason) => others = &self.all[reason][1..],
                None => break,
            }
        }
        learnt[0] = !self.trail[position];
        (learnt.iter()).for_each(|it| self.variables[it.variable()].is_marked = false);
        learnt[1..].sort_by_key(|it| std::cmp::Reverse(self.variables[it.variable()].level));
        self.backtrack(
            learnt
                .get(1)
                .map_or(0, |it| self.variables[it.variable()].level),
        );
        let implied = learnt[0];
        let reason = (learnt.len() > 1).then(|| self.attach(learnt));
        self.assign(implied, reason);
        self.bump *= RECENCY;
        if self.bump > MOST_ACTIVITY {
            (self.variables.iter_mut()).for_each(|it| it.activity /= MOST_ACTIVITY);
            self.bump /= MOST_ACTIVITY;
        }
    }
}
