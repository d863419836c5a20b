//! Clauses whose literals may bound linear forms, and the search for values that satisfy them.

use std::collections::BTreeMap;

use keq_budget::{Budget, Cost, charge};
use rustc_hash::FxHashMap;

use super::clauses::{Clauses, Lit};
use super::number::{Number, Parts};
use super::simplex::{Bound, Failure, Side, Simplex, Variable};

/// The search starts over after so many conflicts, with what it has learnt.
const RESTART: usize = 100;

#[derive(Default)]
pub(super) struct Formula {
    pub clauses: Clauses,
    simplex: Simplex,
    /// The bounds that each literal implies, by its index.
    effects: Vec<Vec<(Variable, Side, i128)>>,
    /// How many literals of the trail have had their effects.
    followed: usize,
    /// That and the simplex's mark, before each decision.
    levels: Vec<(usize, usize)>,
    /// The variables that are integers in their own right.
    unknowns: Vec<Variable>,
    /// The variable that each form of several parts is.
    forms: FxHashMap<Parts, Variable>,
    /// That a variable is at most a number.
    atoms: BTreeMap<(Variable, i128), Lit>,
    /// The same, by the literal's variable.
    meanings: FxHashMap<usize, (Lit, Variable, i128)>,
    conjunctions: FxHashMap<[Lit; 2], Lit>,
    /// The atoms that were asked for, until someone takes them.
    pub mentioned: Vec<Lit>,
}

impl Formula {
    pub fn new() -> Self {
        Self {
            clauses: Clauses::new(),
            effects: vec![Vec::new(); 2],
            ..Self::default()
        }
    }

    /// A new literal.
    pub fn truth(&mut self) -> Lit {
        charge(Cost::FORM, 1);
        self.effects.extend([Vec::new(), Vec::new()]);
        self.clauses.literal()
    }

    /// A new integer.
    pub fn unknown(&mut self, min: i128, max: i128) -> Number {
        let variable = self.simplex.unknown(self.for_good([min, max]));
        self.unknowns.push(variable);
        Number {
            parts: vec![(variable, 1)],
            constant: 0,
            min,
            max,
        }
    }

    fn for_good(&self, bounds: [i128; 2]) -> [Bound; 2] {
        let reason = Lit::TRUE;
        bounds.map(|value| Bound { value, reason })
    }

    pub fn clause(&mut self, literals: impl IntoIterator<Item = Lit>) {
        self.clauses.add(literals);
    }

    pub fn constant(&self, holds: bool) -> Lit {
        if holds { Lit::TRUE } else { !Lit::TRUE }
    }

    pub fn and(&mut self, a: Lit, b: Lit) -> Lit {
        if a == Lit::TRUE || b == !Lit::TRUE || a == b {
            return b;
        } else if b == Lit::TRUE || a == !Lit::TRUE {
            return a;
        } else if let Some(&known) = self.conjunctions.get(&[a, b]) {
            return known;
        }
        let both = self.truth();
        self.conjunctions.insert([a, b], both);
        self.clause([!both, a]);
        self.clause([!both, b]);
        self.clause([both, !a, !b]);
        both
    }

    pub fn choose(&mut self, condition: Lit, set: Lit, clear: Lit) -> Lit {
        let chosen = self.truth();
        for (when, arm) in [(condition, set), (!condition, clear)] {
            self.clause([!when, !arm, chosen]);
            self.clause([!when, arm, !chosen]);
        }
        chosen
    }

    /// `number <= most` as a bound on one variable, or else whether it holds.
    fn bound(
        &mut self,
        number: &Number,
        most: i128,
    ) -> Option<Result<(Variable, Side, i128), bool>> {
        let Some(&(_, first)) = number.parts.first() else {
            return Some(Err(number.constant <= most));
        };
        let content = number.content(0);
        let most = (most - number.constant).div_euclid(content);
        let scale = content as i64 * first.signum();
        let parts = Parts::from_iter(
            number
                .parts
                .iter()
                .map(|&(it, factor)| (it, factor / scale)),
        );
        let variable = match (&parts[..], self.forms.get(&parts)) {
            (&[(only, _)], _) | (_, Some(&only)) => only,
            _ => {
                let unbounded = self.for_good([i128::MIN, i128::MAX]);
                let variable = self.simplex.define(&parts, unbounded)?;
                *self.forms.entry(parts).or_insert(variable)
            }
        };
        Some(Ok(match first > 0 {
            true => (variable, Side::Upper, most),
            false => (variable, Side::Lower, -most),
        }))
    }

    /// `None` on overflow, as for the others.
    pub fn at_most(&mut self, number: &Number, most: i128) -> Option<Lit> {
        Some(match self.bound(number, most)? {
            Err(holds) => self.constant(holds),
            Ok((variable, Side::Upper, most)) => self.atom(variable, most),
            Ok((variable, Side::Lower, least)) => !self.atom(variable, least - 1),
        })
    }

    fn atom(&mut self, variable: Variable, most: i128) -> Lit {
        let [min, max] = [Side::Lower, Side::Upper].map(|it| self.simplex.bound(variable, it));
        if max.value <= most || most < min.value {
            return self.constant(max.value <= most);
        } else if let Some(&known) = self.atoms.get(&(variable, most)) {
            self.mentioned.push(known);
            return known;
        }
        let atom = self.truth();
        self.effects[atom.index()].push((variable, Side::Upper, most));
        self.effects[(!atom).index()].push((variable, Side::Lower, most + 1));
        let tighter = self
            .atoms
            .range((variable, i128::MIN)..(variable, most))
            .next_back();
        let looser = self
            .atoms
            .range((variable, most)..(variable, i128::MAX))
            .next();
        let [tighter, looser] = [tighter, looser].map(|it| it.map(|it| *it.1));
        tighter.into_iter().for_each(|it| self.clause([!it, atom]));
        looser.into_iter().for_each(|it| self.clause([!atom, it]));
        self.atoms.insert((variable, most), atom);
        self.meanings
            .insert(atom.variable(), (atom, variable, most));
        self.mentioned.push(atom);
        atom
    }

    pub fn is_between(&mut self, number: &Number, min: i128, max: i128) -> Option<Lit> {
        let (is_below, is_at_most) = (self.at_most(number, min - 1)?, self.at_most(number, max)?);
        Some(self.and(!is_below, is_at_most))
    }

    pub fn equal(&mut self, a: &Number, b: &Number) -> Option<Lit> {
        self.is_between(&a.minus(b)?, 0, 0)
    }

    /// Where `condition` holds, `low <= high`. It comes before any search.
    pub fn order(&mut self, condition: Lit, low: &Number, high: &Number) -> Option<()> {
        match self.bound(&low.minus(high)?, 0)? {
            Ok(effect) => self.effects[condition.index()].push(effect),
            Err(holds) => self.clause([!condition, self.constant(holds)]),
        }
        Some(())
    }

    /// Where `condition` holds, `a == b`. It comes before any search.
    pub fn equate(&mut self, condition: Lit, a: &Number, b: &Number) -> Option<()> {
        self.order(condition, a, b)?;
        self.order(condition, b, a)
    }

    /// Whether the clauses can hold with rational values, as far as `wanted` names literals that have none.
    /// `None` if that was not decided.
    pub fn solve(
        &mut self,
        budget: Budget,
        mut wanted: impl FnMut(&Clauses, &mut Vec<Lit>),
    ) -> Option<bool> {
        let (mut conflicts, mut open) = (0, Vec::new());
        while !self.clauses.is_refuted {
            if budget.is_spent() {
                return None;
            }
            let conflict = match self.clauses.propagate().map(|()| self.follow()) {
                Ok(Err(Failure::Overflow)) => return None,
                Ok(Err(Failure::Conflict(reasons))) => reasons.into_iter().map(|it| !it).collect(),
                Err(clause) => clause,
                Ok(Ok(())) => {
                    open.retain(|&it| self.clauses.value(it).is_none());
                    if open.is_empty() {
                        wanted(&self.clauses, &mut open);
                        open.sort_by(|&a, &b| {
                            self.clauses
                                .activity(a)
                                .total_cmp(&self.clauses.activity(b))
                        });
                    }
                    let Some(next) = open.pop() else {
                        return Some(true);
                    };
                    self.levels.push((self.followed, self.simplex.mark()));
                    self.clauses.decide(self.as_it_stands(next));
                    continue;
                }
            };
            self.clauses.learn(&conflict);
            open.clear();
            conflicts += 1;
            self.backtrack(if conflicts % RESTART == 0 {
                0
            } else {
                self.clauses.level()
            });
        }
        Some(false)
    }

    /// The literal, or its negation if it is an atom that the values do not meet.
    fn as_it_stands(&self, literal: Lit) -> Lit {
        match self.meanings.get(&literal.variable()) {
            Some(&(atom, variable, most)) if self.simplex.value(variable).0 <= most => atom,
            Some(&(atom, ..)) => !atom,
            None => literal,
        }
    }

    fn follow(&mut self) -> Result<(), Failure> {
        for &reason in &self.clauses.trail[self.followed..] {
            for &(variable, side, value) in &self.effects[reason.index()] {
                self.simplex
                    .assert(variable, side, Bound { value, reason })?;
            }
            self.followed += 1;
        }
        self.simplex.check()
    }

    /// Keeps only so many decisions. With none, more may be added.
    pub fn backtrack(&mut self, level: usize) {
        self.clauses.backtrack(level);
        if let Some((followed, mark)) = self.levels.drain(level..).next() {
            self.followed = followed;
            self.simplex.rewind(mark);
        }
    }

    /// Mentions an atom that separates some value from the integers on either side. Says whether there is one.
    pub fn branch(&mut self) -> bool {
        let mut values = (self.unknowns.iter()).map(|&it| (it, self.simplex.value(it)));
        let fraction = values.rfind(|it| !it.1.1);
        (fraction.map(|(variable, (below, _))| self.atom(variable, below))).is_some()
    }

    /// In the latest solution, if it has only integers.
    pub fn value(&self, number: &Number) -> i128 {
        let part =
            |&(it, factor): &(Variable, i64)| self.simplex.value(it).0.wrapping_mul(factor.into());
        (number.parts.iter().map(part)).fold(number.constant, i128::wrapping_add)
    }
}
