//! Clauses whose literals may bound linear forms: SAT proposes, and the simplex checks.

use std::collections::BTreeMap;

use batsat::{Lit, SolverInterface, SolverOpts, Theory, TheoryArg, lbool};
use keq_budget::{Budget, Cost, charge};
use rustc_hash::FxHashMap;

use super::number::{Number, Parts};
use super::simplex::{Bound, Failure, Side, Simplex, Variable};

/// Stops the search once the budget is spent.
struct Meter(Budget);

impl batsat::Callbacks for Meter {
    fn stop(&self) -> bool {
        self.0.is_spent()
    }
}

#[derive(Default)]
struct Arithmetic {
    simplex: Simplex,
    /// The bounds that each literal implies, by its index.
    effects: Vec<Vec<(Variable, Side, i128)>>,
    /// How many literals of the assignment have been seen.
    seen: usize,
    /// That and the simplex's mark, at each decision.
    levels: Vec<(usize, usize)>,
    /// The tableau is then no longer right, and finds no more conflicts.
    has_overflowed: bool,
}

impl Arithmetic {
    fn follow(&mut self, assignment: &[Lit]) -> Result<(), Failure> {
        charge(Cost::ASSIGNMENT, assignment.len() - self.seen);
        for &reason in &assignment[self.seen..] {
            for &(variable, side, value) in &self.effects[reason.idx() as usize] {
                self.simplex
                    .assert(variable, side, Bound { value, reason })?;
            }
            self.seen += 1;
        }
        self.simplex.check()
    }
}

impl Theory for Arithmetic {
    fn final_check(&mut self, search: &mut TheoryArg) {
        self.partial_check(search);
    }

    fn partial_check(&mut self, search: &mut TheoryArg) {
        if self.has_overflowed {
            return;
        }
        match self.follow(search.model()) {
            Ok(()) => {}
            Err(Failure::Overflow) => self.has_overflowed = true,
            Err(Failure::Conflict(reasons)) => {
                search.raise_conflict(&Vec::from_iter(reasons.into_iter().map(|it| !it)), false);
            }
        }
    }

    fn create_level(&mut self) {
        self.levels.push((self.seen, self.simplex.mark()));
    }

    fn pop_levels(&mut self, count: usize) {
        let kept = self.levels.len() - count;
        if let Some((seen, mark)) = self.levels.drain(kept..).next() {
            self.seen = seen;
            self.simplex.rewind(mark);
        }
    }

    fn n_levels(&self) -> usize {
        self.levels.len()
    }

    fn explain_propagation(&mut self, _: Lit) -> &[Lit] {
        unreachable!("it propagates nothing")
    }
}

pub(super) struct Formula {
    sat: batsat::Solver<Meter>,
    arithmetic: Arithmetic,
    pub always: Lit,
    /// The variables that are integers in their own right.
    unknowns: Vec<Variable>,
    /// The variable that each form of several parts is.
    forms: FxHashMap<Parts, Variable>,
    /// That a variable is at most a number.
    atoms: BTreeMap<(Variable, i128), Lit>,
    conjunctions: FxHashMap<[Lit; 2], Lit>,
}

impl Formula {
    pub fn new(budget: Budget) -> Self {
        let mut formula = Self {
            sat: batsat::Solver::new(SolverOpts::default(), Meter(budget)),
            arithmetic: Arithmetic::default(),
            always: Lit::UNDEF,
            unknowns: Vec::new(),
            forms: FxHashMap::default(),
            atoms: BTreeMap::new(),
            conjunctions: FxHashMap::default(),
        };
        formula.always = formula.truth();
        formula.clause([formula.always]);
        formula
    }

    /// A new literal.
    pub fn truth(&mut self) -> Lit {
        charge(Cost::CLAUSES, 1);
        self.arithmetic.effects.extend([Vec::new(), Vec::new()]);
        Lit::new(self.sat.new_var_default(), true)
    }

    /// A new integer.
    pub fn unknown(&mut self, min: i128, max: i128) -> Number {
        let variable = self.arithmetic.simplex.unknown(self.for_good([min, max]));
        self.unknowns.push(variable);
        Number {
            parts: vec![(variable, 1)],
            constant: 0,
            min,
            max,
        }
    }

    fn for_good(&self, bounds: [i128; 2]) -> [Bound; 2] {
        let reason = self.always;
        bounds.map(|value| Bound { value, reason })
    }

    pub fn clause(&mut self, literals: impl IntoIterator<Item = Lit>) {
        self.sat.add_clause_reuse(&mut Vec::from_iter(literals));
    }

    pub fn constant(&self, holds: bool) -> Lit {
        if holds { self.always } else { !self.always }
    }

    pub fn and(&mut self, a: Lit, b: Lit) -> Lit {
        if a == self.always || b == !self.always || a == b {
            return b;
        } else if b == self.always || a == !self.always {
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
                let variable = self.arithmetic.simplex.define(&parts, unbounded)?;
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
        let [min, max] =
            [Side::Lower, Side::Upper].map(|it| self.arithmetic.simplex.bound(variable, it));
        if max.value <= most || most < min.value {
            return self.constant(max.value <= most);
        } else if let Some(&known) = self.atoms.get(&(variable, most)) {
            return known;
        }
        let atom = self.truth();
        self.arithmetic.effects[atom.idx() as usize].push((variable, Side::Upper, most));
        self.arithmetic.effects[(!atom).idx() as usize].push((variable, Side::Lower, most + 1));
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
            Ok(effect) => self.arithmetic.effects[condition.idx() as usize].push(effect),
            Err(holds) => self.clause([!condition, self.constant(holds)]),
        }
        Some(())
    }

    /// Where `condition` holds, `a == b`. It comes before any search.
    pub fn equate(&mut self, condition: Lit, a: &Number, b: &Number) -> Option<()> {
        self.order(condition, a, b)?;
        self.order(condition, b, a)
    }

    /// Whether the clauses can hold with rational values. `None` if that was not decided.
    pub fn solve(&mut self) -> Option<bool> {
        let answer = self.sat.solve_limited_th(&mut self.arithmetic, &[]);
        let is_found = answer == lbool::TRUE && !self.arithmetic.has_overflowed;
        (is_found || answer == lbool::FALSE).then_some(is_found)
    }

    /// Makes the search choose a side of some value that is no integer. Says whether there is one.
    pub fn branch(&mut self) -> bool {
        let values = (self.unknowns.iter()).map(|&it| (it, self.arithmetic.simplex.value(it)));
        let fraction = values.filter(|it| !it.1.1).next_back();
        (fraction.map(|(variable, (below, _))| self.atom(variable, below))).is_some()
    }

    /// In the latest solution, of a literal that it had.
    pub fn holds(&self, literal: Lit) -> bool {
        self.sat.value_lit(literal) == lbool::TRUE
    }

    /// In the latest solution, if it has only integers.
    pub fn value(&self, number: &Number) -> i128 {
        let part = |&(it, factor): &(Variable, i64)| {
            self.arithmetic
                .simplex
                .value(it)
                .0
                .wrapping_mul(factor.into())
        };
        (number.parts.iter().map(part)).fold(number.constant, i128::wrapping_add)
    }
}
