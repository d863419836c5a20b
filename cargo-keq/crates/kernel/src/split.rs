//! Splitting a goal by its lengths.
//!
//! The values of a length are found by the solver, range by range, until it shows that no other is
//! left. So the cases cover the goal, unless a ceiling has left out the longer ones.

use keq_claim::inputs::{Case, Harness};
use keq_claim::{Checked, Duty};
use keq_solver::{Answer, Effort};
use keq_terms::Term;

use crate::goal::{Goal, Theorem};

/// How to split a goal.
#[derive(Clone, Copy)]
pub struct Splitting {
    /// No length of a case exceeds it.
    pub ceiling: u64,
    /// Whether longer ones are left out. If not, they must be impossible.
    pub is_cut_short: bool,
    /// With more cases than this there is no split.
    pub most_cases: usize,
    /// Whether only the first open length is pinned.
    pub is_shallow: bool,
    /// Each question gets one in so many parts of the work that is left.
    pub parts: u32,
}

/// Parts of a goal, those with the shortest lengths first.
pub struct Split<'s, 'w> {
    goal: &'s Goal<'s, 'w>,
    how: Splitting,
    /// Each with the sum of its lengths.
    cases: Vec<(u64, Case)>,
}

impl<'w> Goal<'_, 'w> {
    /// `None` if there are too many cases, or the solver cannot say which.
    pub fn split(&self, how: Splitting) -> Checked<Option<Split<'_, 'w>>> {
        let (journal, cases) = (&self.context().journal, Vec::new());
        let (mark, mut split) = (
            journal.mark(),
            Split {
                goal: self,
                how,
                cases,
            },
        );
        let is_split = split.add(self.case(), self.harness(), 0)?;
        if !is_split || how.is_cut_short {
            journal.rewind(mark);
        }
        split.cases.sort_by_key(|&(total, _)| total);
        Ok(is_split.then_some(split))
    }
}

impl<'s, 'w> Split<'s, 'w> {
    /// Which inputs each part holds.
    pub fn cases(&self) -> impl ExactSizeIterator<Item = &Case> {
        self.cases.iter().map(|(_, case)| case)
    }

    /// The goal of each case, made when it is asked for.
    pub fn goals(&self) -> impl Iterator<Item = Checked<Goal<'s, 'w>>> {
        self.cases().map(|case| self.goal.part(case.clone()))
    }

    /// The whole goal's theorem, from one for each case in turn.
    pub fn join(&self, theorems: &[Theorem]) -> Option<Theorem> {
        let mut pairs = theorems.iter().zip(self.cases());
        let is_covered = !self.how.is_cut_short
            && theorems.len() == self.cases.len()
            && pairs.all(|(theorem, case)| self.goal.accepts(theorem, case));
        let compares_errno = theorems.iter().all(|it| it.compares_errno);
        match theorems {
            _ if !is_covered => None,
            // No case has vouched for the domains.
            [] if !self.goal.harness().is_partial => self.goal.compared(compares_errno),
            _ => Some(self.goal.theorem(compares_errno)),
        }
    }

    /// Adds the parts of `case`, and says whether that is all of them.
    fn add(&mut self, case: &Case, harness: &Harness, total: u64) -> Checked<bool> {
        let context = self.goal.context();
        let open = Vec::from_iter(harness.open_lengths(&context.world));
        let Some(length) = open.first() else {
            self.cases.push((total, case.clone()));
            return Ok(true);
        };
        // Each further length makes all the inputs anew, and its questions may need no solver.
        let is_affordable = !context.world.is_spent();
        let values = is_affordable.then(|| self.values(harness.assumed, length.term));
        let Some(values) = values.flatten() else {
            return Ok(false);
        };
        let is_last = self.how.is_shallow || open.len() == 1 && !harness.is_partial;
        for value in values {
            let (part, total) = (context.narrow(case, harness, length, value), total + value);
            if is_last {
                self.cases.push((total, part));
            } else if !self.add(&part, &context.harness(&part)?, total)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Every value up to the ceiling that the length can have.
    fn values(&self, assumed: Term, length: Term) -> Option<Vec<u64>> {
        let (context, how) = (self.goal.context(), self.how);
        let (world, terms) = (&context.world, context.world.terms);
        let solve = |condition| {
            let effort = Effort::Within(world.share(how.parts));
            context.try_to_prove(&[assumed], condition, effort, || {
                context.heading(Duty::Cases)
            })
        };
        let is_within = |low, high: u64| {
            terms.less_or_equal(terms.sub(length, world.word(low)), world.word(high - low))
        };
        let is_longer = terms.not(is_within(0, how.ceiling));
        if !how.is_cut_short && !matches!(solve(is_longer), Answer::Unsatisfiable) {
            return None;
        }
        let (mut values, mut pending) = (Vec::new(), vec![(0, how.ceiling)]);
        while let Some((low, high)) = pending.pop() {
            match solve(is_within(low, high)) {
                Answer::Unsatisfiable => {}
                Answer::Satisfiable(model) if self.cases.len() + values.len() < how.most_cases => {
                    let value = model.value(terms, length) as u64;
                    values.push(value);
                    pending.extend((value > low).then(|| (low, value - 1)));
                    pending.extend((value < high).then(|| (value + 1, high)));
                }
                Answer::Satisfiable(_) | Answer::Unknown(_) => return None,
            }
        }
        values.sort_unstable();
        Some(values)
    }
}
