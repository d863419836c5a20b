//! Whether bounds on linear forms can hold together over the rationals.
//!
//! This is the general simplex of Dutertre and de Moura (CAV 2006), with Bland's rule. Bounds are
//! integers, so each variable outside the basis is one, and a row needs only one denominator.

use keq_budget::{Cost, charge};
use num_integer::Integer;

use super::clauses::Lit;

pub(super) type Variable = usize;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Lower,
    Upper,
}

#[derive(Clone, Copy)]
pub(super) struct Bound {
    pub value: i128,
    /// It holds because this does.
    pub reason: Lit,
}

pub(super) enum Failure {
    /// The reasons of some bounds that cannot all hold.
    Conflict(Vec<Lit>),
    Overflow,
}

#[derive(Clone, Copy)]
enum Place {
    Row(usize),
    Column(usize),
}

/// `denominator * variable` is the sum of the columns' multiples, which is now `total`.
struct Row {
    variable: Variable,
    denominator: i64,
    coefficients: Vec<i64>,
    total: i128,
}

#[derive(Default)]
pub(super) struct Simplex {
    rows: Vec<Row>,
    /// Each column's variable, and its value.
    columns: Vec<(Variable, i128)>,
    places: Vec<Place>,
    bounds: Vec<[Bound; 2]>,
    /// The bounds that were replaced, in order.
    trail: Vec<(Variable, Side, Bound)>,
    /// No other variable is outside its bounds. Some occur twice.
    suspects: Vec<Variable>,
}

impl Row {
    /// Adds `factor` times the other row's variable.
    fn add(&mut self, factor: i64, other: &Self) -> Option<()> {
        charge(Cost::ENTRY, self.coefficients.len());
        let scale = other.denominator;
        for (own, &theirs) in self.coefficients.iter_mut().zip(&other.coefficients) {
            *own = (own.checked_mul(scale)?).checked_add(theirs.checked_mul(factor)?)?;
        }
        self.denominator = self.denominator.checked_mul(scale)?;
        if self.denominator > 1 {
            let all = self.coefficients.iter().filter(|&&it| it != 0);
            let common = all.fold(self.denominator, |common, it| common.gcd(it));
            self.denominator /= common;
            self.coefficients.iter_mut().for_each(|it| *it /= common);
        }
        Some(())
    }

    /// The same without denominators, given the other's few entries and how far its variable has moved.
    fn add_whole(&mut self, factor: i64, entries: &[(usize, i64)], step: i128) -> Option<()> {
        charge(Cost::ENTRY, 2 + entries.len());
        for &(at, theirs) in entries {
            self.coefficients[at] =
                self.coefficients[at].checked_add(theirs.checked_mul(factor)?)?;
        }
        self.total = self.total.checked_add(step.checked_mul(factor.into())?)?;
        Some(())
    }

    fn evaluate(&mut self, columns: &[(Variable, i128)]) -> Option<()> {
        let mut parts = self
            .coefficients
            .iter()
            .zip(columns)
            .filter(|it| *it.0 != 0);
        self.total = parts.try_fold(0_i128, |total, (&factor, &(_, value))| {
            total.checked_add(value.checked_mul(factor.into())?)
        })?;
        Some(())
    }
}

impl Simplex {
    /// A new variable between these bounds.
    pub fn unknown(&mut self, bounds: [Bound; 2]) -> Variable {
        let variable = self.places.len();
        self.places.push(Place::Column(self.columns.len()));
        let value = bounds[0].value.max(0).min(bounds[1].value);
        self.columns.push((variable, value));
        (self.rows.iter_mut()).for_each(|row| row.coefficients.push(0));
        self.bounds.push(bounds);
        variable
    }

    /// A new variable that is this sum of multiples, which lies between these bounds. `None` on overflow.
    pub fn define(&mut self, parts: &[(Variable, i64)], bounds: [Bound; 2]) -> Option<Variable> {
        let variable = self.places.len();
        let mut row = Row {
            variable,
            denominator: 1,
            coefficients: vec![0; self.columns.len()],
            total: 0,
        };
        for &(part, factor) in parts {
            let factor = factor.checked_mul(row.denominator)?;
            match self.places[part] {
                Place::Row(index) => row.add(factor, &self.rows[index])?,
                Place::Column(at) => {
                    row.coefficients[at] = row.coefficients[at].checked_add(factor)?
                }
            }
        }
        row.evaluate(&self.columns)?;
        self.places.push(Place::Row(self.rows.len()));
        self.rows.push(row);
        self.bounds.push(bounds);
        self.suspects.push(variable);
        Some(variable)
    }

    pub fn bound(&self, variable: Variable, side: Side) -> Bound {
        self.bounds[variable][side as usize]
    }

    /// The variable's value rounded down, and whether that is exact.
    pub fn value(&self, variable: Variable) -> (i128, bool) {
        match self.places[variable] {
            Place::Column(at) => (self.columns[at].1, true),
            Place::Row(index) if self.rows[index].denominator == 1 => {
                (self.rows[index].total, true)
            }
            Place::Row(index) => {
                let row = &self.rows[index];
                let (whole, rest) = row.total.div_mod_floor(&row.denominator.into());
                (whole, rest == 0)
            }
        }
    }

    /// The side on which the variable is outside its bounds.
    fn breach(&self, variable: Variable) -> Option<Side> {
        let ((value, is_exact), [lower, upper]) = (self.value(variable), self.bounds[variable]);
        if value < lower.value {
            return Some(Side::Lower);
        }
        (value > upper.value || value == upper.value && !is_exact).then_some(Side::Upper)
    }

    pub fn mark(&self) -> usize {
        self.trail.len()
    }

    /// Takes back the bounds since the mark.
    pub fn rewind(&mut self, mark: usize) {
        for (variable, side, bound) in self.trail.drain(mark..).rev() {
            self.bounds[variable][side as usize] = bound;
        }
    }

    pub fn assert(&mut self, variable: Variable, side: Side, bound: Bound) -> Result<(), Failure> {
        let mut bounds = self.bounds[variable];
        let earlier = std::mem::replace(&mut bounds[side as usize], bound);
        let is_tighter = match side {
            Side::Lower => bound.value > earlier.value,
            Side::Upper => bound.value < earlier.value,
        };
        if !is_tighter {
            return Ok(());
        } else if bounds[0].value > bounds[1].value {
            return Err(Failure::Conflict(bounds.map(|it| it.reason).into()));
        }
        self.trail.push((variable, side, earlier));
        self.bounds[variable] = bounds;
        if self.breach(variable).is_some() {
            self.suspects.push(variable);
            if let Place::Column(at) = self.places[variable] {
                self.shift(at, bound.value).ok_or(Failure::Overflow)?;
            }
        }
        Ok(())
    }

    fn shift(&mut self, column: usize, value: i128) -> Option<()> {
        charge(Cost::ENTRY, self.rows.len());
        let step = value.checked_sub(std::mem::replace(&mut self.columns[column].1, value))?;
        for row in self
            .rows
            .iter_mut()
            .filter(|it| it.coefficients[column] != 0)
        {
            let change = step.checked_mul(row.coefficients[column].into())?;
            row.total = row.total.checked_add(change)?;
            self.suspects.push(row.variable);
        }
        Some(())
    }

    /// Moves every variable within its bounds.
    pub fn check(&mut self) -> Result<(), Failure> {
        loop {
            charge(Cost::ENTRY, 4 * self.suspects.len());
            let mut suspects = std::mem::take(&mut self.suspects);
            suspects.retain(|&it| self.breach(it).is_some());
            suspects.sort_unstable();
            suspects.dedup();
            self.suspects = suspects;
            let Some(&variable) = self.suspects.first() else {
                return Ok(());
            };
            let (Place::Row(index), Some(side)) = (self.places[variable], self.breach(variable))
            else {
                unreachable!("a column's variable is within its bounds")
            };
            // For each column: the bound that it would have to move towards.
            let limits = (self.rows[index].coefficients.iter().enumerate())
                .filter(|it| *it.1 != 0)
                .map(|(at, &factor)| {
                    let must_rise = (factor > 0) == (side == Side::Lower);
                    (at, self.bounds[self.columns[at].0][usize::from(must_rise)])
                });
            let free = (limits.clone()).filter(|(at, limit)| limit.value != self.columns[*at].1);
            let broken = self.bound(variable, side);
            let Some((column, _)) = free.min_by_key(|it| self.columns[it.0].0) else {
                let reasons = limits.map(|it| it.1).chain([broken]).map(|it| it.reason);
                return Err(Failure::Conflict(reasons.collect()));
            };
            (self.pivot(index, column, broken.value)).ok_or(Failure::Overflow)?;
        }
    }

    /// Exchanges the row's variable for the column's, and gives it this value.
    fn pivot(&mut self, index: usize, column: usize, value: i128) -> Option<()> {
        let mut solved = self.rows.swap_remove(index);
        let factor = std::mem::replace(&mut solved.coefficients[column], -solved.denominator);
        for own in &mut solved.coefficients {
            *own = own.checked_mul(-factor.signum())?;
        }
        solved.denominator = factor.checked_abs()?;
        let leaving = std::mem::replace(&mut solved.variable, self.columns[column].0);
        let (_, before) = std::mem::replace(&mut self.columns[column], (leaving, value));
        self.places[leaving] = Place::Column(column);
        solved.evaluate(&self.columns)?;
        charge(Cost::ENTRY, self.rows.len() + 2 * self.columns.len());
        let entries = solved.coefficients.iter().copied().enumerate();
        let entries = Vec::from_iter(entries.filter(|it| it.1 != 0));
        for row in &mut self.rows {
            let factor = std::mem::take(&mut row.coefficients[column]);
            if factor == 0 {
                continue;
            } else if (row.denominator, solved.denominator) == (1, 1) {
                row.add_whole(factor, &entries, solved.total.checked_sub(before)?)?;
            } else {
                row.add(factor, &solved)?;
                row.evaluate(&self.columns)?;
            }
            self.suspects.push(row.variable);
        }
        self.suspects.push(solved.variable);
        self.places[solved.variable] = Place::Row(index);
        self.rows.push(solved);
        let last = self.rows.len() - 1;
        self.rows.swap(index, last);
        Some(())
    }
}
