//! Linear forms over the integers, with bounds.

use num_integer::Integer;

use super::simplex::Variable;

/// Nothing is made with a larger coefficient or bound, so that sums of these cannot overflow.
const LARGEST_COEFFICIENT: i128 = 1 << 33;
const LARGEST: i128 = 1 << 100;

/// Multiples of variables, in their order and none of them zero.
pub(super) type Parts = Vec<(Variable, i64)>;

#[derive(Clone)]
pub(super) struct Number {
    pub parts: Parts,
    pub constant: i128,
    /// Bounds that hold on each input that satisfies the goal.
    pub min: i128,
    pub max: i128,
}

impl Number {
    pub fn constant(value: i128) -> Self {
        Self {
            parts: Vec::new(),
            constant: value,
            min: value,
            max: value,
        }
    }

    /// `self + factor * other`, unless that is too large.
    pub fn plus(&self, factor: i128, other: &Self) -> Option<Self> {
        let add = |own: i128, theirs: i128, most: i128| {
            let sum = own.checked_add(theirs.checked_mul(factor)?)?;
            (-most..=most).contains(&sum).then_some(sum)
        };
        let mut parts = self.parts.clone();
        for &(variable, theirs) in &other.parts {
            let at = parts.binary_search_by_key(&variable, |it| it.0);
            let at = at.unwrap_or_else(|at| {
                parts.insert(at, (variable, 0));
                at
            });
            parts[at].1 = add(parts[at].1.into(), theirs.into(), LARGEST_COEFFICIENT)? as i64;
        }
        parts.retain(|it| it.1 != 0);
        let (low, high) = match factor < 0 {
            true => (other.max, other.min),
            false => (other.min, other.max),
        };
        Some(Self {
            parts,
            constant: add(self.constant, other.constant, LARGEST)?,
            min: add(self.min, low, LARGEST)?,
            max: add(self.max, high, LARGEST)?,
        })
    }

    pub fn minus(&self, other: &Self) -> Option<Self> {
        self.plus(-1, other)
    }

    pub fn offset(&self, step: i128) -> Option<Self> {
        self.plus(1, &Self::constant(step))
    }

    /// With these bounds too, unless they leave no value.
    pub fn within(mut self, min: i128, max: i128) -> Self {
        let (min, max) = (self.min.max(min), self.max.min(max));
        if min <= max {
            (self.min, self.max) = (min, max);
        }
        self
    }

    /// The greatest common divisor of `start` and the coefficients.
    pub fn content(&self, start: i128) -> i128 {
        (self.parts.iter()).fold(start, |common, it| common.gcd(&it.1.into()))
    }

    /// The quotient, rounded down, by a positive divisor of the coefficients.
    pub fn shrunk(&self, divisor: i128) -> Self {
        let divide = |&(variable, factor): &(Variable, i64)| {
            (variable, (i128::from(factor) / divisor) as i64)
        };
        Self {
            parts: self.parts.iter().map(divide).collect(),
            constant: self.constant.div_euclid(divisor),
            min: self.min.div_euclid(divisor),
            max: self.max.div_euclid(divisor),
        }
    }
}
