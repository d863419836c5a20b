//! Polynomials over the integers, with rounding division by constants in normal form.

use std::collections::BTreeMap;

use keq_budget::{Cost, charge};
use keq_terms::smt::numeral;
use num_bigint::{BigInt, Sign};
use num_integer::Integer;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The most monomials in a polynomial.
pub(super) const MAX_MONOMIALS: usize = 400;
/// How many products are related to their factors and to one another, each counted twice.
const MAX_MULTIPLES: usize = 24;

/// Atoms in ascending order, multiplied.
type Monomial = SmallVec<[usize; 2]>;

/// A non-zero coefficient for each monomial.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Polynomial(BTreeMap<Monomial, BigInt>);

impl Polynomial {
    fn add(&mut self, monomial: Monomial, coefficient: BigInt) {
        charge(Cost::MONOMIAL, 1);
        let sum = self.0.remove(&monomial).unwrap_or_default() + coefficient;
        if sum.sign() != Sign::NoSign {
            self.0.insert(monomial, sum);
        }
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn as_constant(&self) -> Option<BigInt> {
        self.0
            .keys()
            .all(Monomial::is_empty)
            .then(|| self.0.values().sum())
    }

    /// The greatest number that divides every coefficient; 0 if there is none.
    pub fn content(&self) -> BigInt {
        self.0.values().fold(BigInt::ZERO, |divisor, coefficient| {
            divisor.gcd(coefficient)
        })
    }
}

/// A polynomial with inclusive bounds on its value.
#[derive(Clone, Debug)]
pub(super) struct Value {
    pub polynomial: Polynomial,
    pub min: BigInt,
    pub max: BigInt,
}

impl Value {
    pub fn constant(value: impl Into<BigInt>) -> Self {
        let (value, mut polynomial) = (value.into(), Polynomial::default());
        polynomial.add(Monomial::new(), value.clone());
        Self {
            polynomial,
            min: value.clone(),
            max: value,
        }
    }

    /// `self + other * factor`.
    pub fn plus(mut self, other: &Self, factor: impl Into<BigInt>) -> Self {
        let factor = factor.into();
        for (monomial, coefficient) in &other.polynomial.0 {
            self.polynomial.add(monomial.clone(), coefficient * &factor);
        }
        let (first, last) = (&other.min * &factor, &other.max * &factor);
        self.min += (&first).min(&last);
        self.max += first.max(last);
        self.polynomial.as_constant().map_or(self, Self::constant)
    }

    pub fn offset(self, by: impl Into<BigInt>) -> Self {
        self.plus(&Self::constant(by), 1)
    }

    fn times(&self, other: &Self) -> Self {
        let mut polynomial = Polynomial::default();
        for (a, a_coefficient) in &self.polynomial.0 {
            for (b, b_coefficient) in &other.polynomial.0 {
                let mut monomial: Monomial = a.iter().chain(b).copied().collect();
                monomial.sort_unstable();
                polynomial.add(monomial, a_coefficient * b_coefficient);
            }
        }
        let mut corners = [
            &self.min * &other.min,
            &self.min * &other.max,
            &self.max * &other.min,
            &self.max * &other.max,
        ];
        corners.sort();
        let [min, _, _, max] = corners;
        Self {
            polynomial,
            min,
            max,
        }
    }

    /// The same value, known to lie between these bounds too.
    pub fn within(mut self, min: impl Into<BigInt>, max: impl Into<BigInt>) -> Self {
        self.min = self.min.max(min.into());
        self.max = self.max.min(max.into());
        self
    }
}

struct Atom {
    min: BigInt,
    max: BigInt,
    /// The dividend and divisor, if the atom is a quotient rounded down.
    quotient: Option<(Polynomial, BigInt)>,
}

/// The atoms of some polynomials, and SMT-LIB text that declares and constrains them.
#[derive(Default)]
pub(super) struct Algebra {
    atoms: Vec<Atom>,
    quotients: FxHashMap<(Polynomial, BigInt), Value>,
    /// The atom that stands for each product in the text, which thus stays linear.
    products: FxHashMap<Monomial, usize>,
    /// The first few products of unknowns, each as a factor, the other factor and the result.
    multiples: Vec<[Value; 3]>,
    pub script: String,
    /// How many monomials have been divided.
    pub work: usize,
}

impl Algebra {
    /// A new unknown between these bounds.
    pub fn atom(&mut self, min: BigInt, max: BigInt) -> Value {
        let index = self.atoms.len();
        let (low, high) = (numeral(&min), numeral(&max));
        self.script +=
            &format!("(declare-const a{index} Int) (assert (<= {low} a{index} {high}))\n");
        self.atoms.push(Atom {
            min,
            max,
            quotient: None,
        });
        self.atom_value(index)
    }

    fn atom_value(&self, index: usize) -> Value {
        let polynomial = Polynomial(BTreeMap::from([(Monomial::from_slice(&[index]), 1.into())]));
        Value {
            polynomial,
            min: self.atoms[index].min.clone(),
            max: self.atoms[index].max.clone(),
        }
    }

    /// `polynomial` with the bounds that those of its atoms give.
    fn bounded(&self, polynomial: &Polynomial) -> Value {
        polynomial
            .0
            .iter()
            .fold(Value::constant(0), |sum, (monomial, coefficient)| {
                let product = monomial.iter().fold(Value::constant(1), |product, &atom| {
                    product.times(&self.atom_value(atom))
                });
                sum.plus(&product, coefficient.clone())
            })
    }

    pub fn text(&mut self, value: &Value) -> String {
        let mut text = "(+ 0 0".to_owned();
        for (monomial, coefficient) in &value.polynomial.0 {
            let coefficient = numeral(coefficient);
            text += &match monomial[..] {
                [] => format!(" {coefficient}"),
                [atom] => format!(" (* {coefficient} a{atom})"),
                _ => format!(" (* {coefficient} a{})", self.product_atom(monomial)),
            };
        }
        text + ")"
    }

    fn product_atom(&mut self, monomial: &Monomial) -> usize {
        if !self.products.contains_key(monomial) {
            let product = self.bounded(&Polynomial(BTreeMap::from([(monomial.clone(), 1.into())])));
            self.products.insert(monomial.clone(), self.atoms.len());
            self.atom(product.min, product.max);
        }
        self.products[monomial]
    }

    /// `None` if it would be too large.
    pub fn product(&mut self, a: &Value, b: &Value) -> Option<Value> {
        let bits = |value: &Value| value.min.bits().max(value.max.bits());
        if a.polynomial.len() * b.polynomial.len() > MAX_MONOMIALS || bits(a) + bits(b) > 512 {
            return None;
        }
        let product = a.times(b);
        if a.min < a.max && b.min < b.max && self.multiples.len() < MAX_MULTIPLES {
            self.multiples.extend(
                [[a, b, &product], [b, a, &product]].map(|values| values.map(Value::clone)),
            );
        }
        Some(product)
    }

    /// The script, with the linear facts that tell apart near multiples of one factor. They are
    /// enough to show that a quotient is unique.
    pub fn finish(mut self) -> String {
        let multiples = std::mem::take(&mut self.multiples);
        for (position, [factor, count, product]) in multiples.iter().enumerate() {
            self.relate(factor, count, product);
            for [_, other_count, other] in multiples[..position]
                .iter()
                .filter(|[other, ..]| other.polynomial == factor.polynomial)
            {
                self.relate(
                    factor,
                    &count.clone().plus(other_count, -1),
                    &product.clone().plus(other, -1),
                );
            }
        }
        self.script
    }

    /// States what is linear in `factor * count == product`.
    fn relate(&mut self, factor: &Value, count: &Value, product: &Value) {
        let [f, n, p] = [factor, count, product].map(|value| self.text(value));
        self.assert(&format!(
            "(let ((f {f}) (n {n}) (p {p})) (and \
             (=> (= n 0) (= p 0)) (=> (= n 1) (= p f)) (=> (= n (- 1)) (= p (- f))) \
             (=> (> n 1) (ite (< f 0) (<= p (* 2 f)) (>= p (* 2 f)))) \
             (=> (< n (- 1)) (ite (< f 0) (>= p (* (- 2) f)) (<= p (* (- 2) f))))))"
        ));
    }

    pub fn assert(&mut self, formula: &str) {
        self.script += &format!("(assert {formula})\n");
    }

    /// `value / divisor`, rounded down, for a positive divisor.
    pub fn floor(&mut self, value: &Value, divisor: &BigInt) -> Value {
        let (min, max) = (value.min.div_floor(divisor), value.max.div_floor(divisor));
        if min >= max {
            return Value::constant(min);
        }
        self.work += value.polynomial.len();
        // Whole multiples of the divisor come out, leaving each coefficient as near zero as it can be.
        let (mut whole, mut rest) = (Polynomial::default(), Polynomial::default());
        for (monomial, coefficient) in &value.polynomial.0 {
            let bias = if monomial.is_empty() {
                BigInt::ZERO
            } else {
                (divisor - 1) / 2
            };
            let multiple = (coefficient + bias).div_floor(divisor);
            rest.add(monomial.clone(), coefficient - &multiple * divisor);
            whole.add(monomial.clone(), multiple);
        }
        let fraction = self.reduced_floor(rest, divisor);
        self.bounded(&whole).plus(&fraction, 1).within(min, max)
    }

    /// Like [`Self::floor`], where no coefficient holds a whole multiple of the divisor.
    fn reduced_floor(&mut self, mut dividend: Polynomial, divisor: &BigInt) -> Value {
        let varying = dividend
            .0
            .iter()
            .filter(|(monomial, _)| !monomial.is_empty());
        let common = varying.fold(divisor.clone(), |common, (_, coefficient)| {
            common.gcd(coefficient)
        });
        dividend
            .0
            .values_mut()
            .for_each(|coefficient| *coefficient = coefficient.div_floor(&common));
        dividend
            .0
            .retain(|_, coefficient| coefficient.sign() != Sign::NoSign);
        let key = (dividend, divisor / common);
        if let Some(known) = self.quotients.get(&key) {
            return known.clone();
        }
        let (dividend, divisor) = (self.bounded(&key.0), &key.1);
        let (min, max) = (
            dividend.min.div_floor(divisor),
            dividend.max.div_floor(divisor),
        );
        let result = if min >= max {
            Value::constant(min)
        } else if let Some((atom, inner, inner_divisor)) = self.sole_inner_quotient(&key.0) {
            // floor((p + floor(q / e)) / d) = floor((p * e + q) / (e * d))
            let others = self.bounded(&dividend.plus(&self.atom_value(atom), -1).polynomial);
            let merged = self.bounded(&inner).plus(&others, inner_divisor.clone());
            self.floor(&merged, &(inner_divisor * divisor))
                .within(min, max)
        } else {
            let quotient = self.atom(min, max);
            self.atoms.last_mut().expect("it was just made").quotient = Some(key.clone());
            let remainder = self.text(&dividend.plus(&quotient, -divisor));
            self.assert(&format!("(<= 0 {remainder} {})", divisor - 1));
            quotient
        };
        self.quotients.insert(key, result.clone());
        result
    }

    /// The one quotient that `polynomial` adds with a coefficient of 1, with its dividend and
    /// divisor. Divisors are kept small enough that merging quotients ends soon.
    fn sole_inner_quotient(&self, polynomial: &Polynomial) -> Option<(usize, Polynomial, BigInt)> {
        let mut quotients =
            polynomial
                .0
                .iter()
                .filter_map(|(monomial, coefficient)| match monomial[..] {
                    [atom] if *coefficient == 1.into() => {
                        Some((atom, self.atoms[atom].quotient.as_ref()?))
                    }
                    _ => None,
                });
        let (atom, (dividend, divisor)) = quotients.next()?;
        (quotients.next().is_none() && divisor.bits() <= 128)
            .then(|| (atom, dividend.clone(), divisor.clone()))
    }

    /// `value` modulo a positive number.
    pub fn modulo(&mut self, value: &Value, modulus: &BigInt) -> Value {
        let quotient = self.floor(value, modulus);
        value
            .clone()
            .plus(&quotient, -modulus)
            .within(0, modulus - 1)
    }
}
