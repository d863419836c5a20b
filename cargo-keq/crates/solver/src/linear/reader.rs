//! Reads each term as a literal or a linear form, or says less of it.

use std::ops::RangeInclusive;

use keq_ir::Op;
use keq_terms::bits::signed;
use keq_terms::store::{Kind, Store, Term};
use rustc_hash::FxHashMap;

use super::clauses::Lit;
use super::formula::Formula;
use super::number::{Number, Parts};
use crate::context::Context;

/// Wider terms are not read.
const WIDEST: u32 = 64;
/// A quotient with no more values than this is told by cases, which keeps coefficients small.
const MOST_CASES: i128 = 5;
/// Beyond this divisor, only the cases in which it is near zero are told, until a solution is in another.
const LARGEST_DIVISOR: i128 = 1 << 20;

/// A dividend's parts and constant, a divisor, and which of quotient and remainder.
type Division = (Parts, i128, i128, Op);

/// A quotient or a remainder that is told by cases.
#[derive(Clone)]
pub(super) struct Cases {
    op: Op,
    dividend: Number,
    divisor: i128,
    result: Number,
}

pub(super) struct Reader<'a> {
    pub store: &'a Store,
    pub context: &'a Context,
    pub formula: Formula,
    /// The terms of one bit.
    pub truths: FxHashMap<Term, Lit>,
    /// The others, as unsigned numbers.
    pub numbers: FxHashMap<Term, Number>,
    /// Each with the atoms that say what it is.
    pub divisions: FxHashMap<Division, (Number, Vec<Lit>, Vec<Cases>)>,
    /// The atoms that say what each term is, given its operands.
    pub atoms: FxHashMap<Term, Vec<Lit>>,
    /// Those that the term in hand is made of, and those of each term before it.
    pub cases: (Vec<Cases>, FxHashMap<Term, Vec<Cases>>),
}

impl Reader<'_> {
    /// Its operands must have been read.
    pub fn read(&mut self, term: Term) {
        let (width, facts) = (self.store.width(term), self.context.of(self.store, term));
        if width == 1 {
            let truth = self.truth(term).unwrap_or_else(|| self.formula.truth());
            self.truths.insert(term, truth);
        } else if width <= WIDEST {
            let (min, max) = (facts.min as i128, facts.max as i128);
            let number = self.number(term, width, (min, max)).unwrap_or_else(|| {
                let unknown = self.formula.unknown(min, max);
                self.constrain(term, &unknown);
                unknown
            });
            let number = self.confine(number, min, max);
            self.numbers.insert(term, number);
        }
        self.atoms
            .insert(term, std::mem::take(&mut self.formula.mentioned));
        let own = std::mem::take(&mut self.cases.0);
        self.cases
            .1
            .extend((!own.is_empty()).then_some((term, own)));
    }

    /// Tells each case that the solution is in and gets wrong, for these terms. Says whether there is one.
    pub fn tell_missing_cases(&mut self, terms: &[Term]) -> bool {
        let all = terms.iter().filter_map(|it| self.cases.1.get(it)).flatten();
        let wrong = all.filter_map(|it| {
            let [dividend, result] = [&it.dividend, &it.result].map(|it| self.formula.value(it));
            let (case, rest) = (
                dividend.div_euclid(it.divisor),
                dividend.rem_euclid(it.divisor),
            );
            (result != if it.op == Op::UnsignedDiv { case } else { rest }).then_some((it, case))
        });
        let mut has_added = false;
        for (cases, case) in Vec::from_iter(wrong) {
            has_added |= cases.tell_late(&mut self.formula, case).is_some();
        }
        has_added
    }

    /// The bounds spare cases later on, so a solution that left them would be of no use.
    fn confine(&mut self, number: Number, min: i128, max: i128) -> Number {
        let always = Lit::TRUE;
        if number.min < min {
            self.formula.order(always, &Number::constant(min), &number);
        }
        if max < number.max {
            self.formula.order(always, &number, &Number::constant(max));
        }
        number.within(min, max)
    }

    pub fn unsigned(&mut self, term: Term) -> Option<Number> {
        if let (None, Some(&truth)) = (self.numbers.get(&term), self.truths.get(&term)) {
            let bit = self.select(truth, &Number::constant(1), &Number::constant(0), (0, 1))?;
            self.numbers.insert(term, bit);
        }
        self.numbers.get(&term).cloned()
    }

    fn signed(&mut self, term: Term) -> Option<Number> {
        let (number, facts) = (self.unsigned(term)?, self.context.of(self.store, term));
        let half = 1 << (self.store.width(term) - 1);
        let wrapped = self
            .remainder(&number.offset(half)?, 2 * half)?
            .offset(-half)?;
        Some(self.confine(wrapped, facts.signed_min, facts.signed_max))
    }

    fn truth(&mut self, term: Term) -> Option<Lit> {
        let node = self.store.node(term);
        let (operands, formula) = (&node.operands[..], &mut self.formula);
        let truths =
            Option::<Vec<_>>::from_iter(operands.iter().map(|it| self.truths.get(it).copied()));
        let op = match node.kind {
            Kind::Constant(bit) => return Some(formula.constant(bit == 1)),
            Kind::Op(op) => op,
            Kind::Lookup(table) => {
                return self.is_among(operands[0], &self.store.table_data(table).values);
            }
            _ => return None,
        };
        Some(match (op, truths.as_deref(), operands) {
            (Op::Not, Some(&[a]), _) => !a,
            (Op::And, Some(&[a, b]), _) => formula.and(a, b),
            (Op::Or, Some(&[a, b]), _) => !formula.and(!a, !b),
            (Op::Xor, Some(&[a, b]), _) => formula.choose(a, !b, b),
            (Op::Select, Some(&[condition, a, b]), _) => formula.choose(condition, a, b),
            (Op::Extract { .. }, ..) => {
                let bit = self.number(term, 1, (0, 1))?;
                !self.formula.at_most(&bit, 0)?
            }
            (_, _, &[a, b]) => self.predicate(op, a, b)?,
            _ => return None,
        })
    }

    /// Whether the table of truth values has a one at the index.
    fn is_among(&mut self, index: Term, table: &[u128]) -> Option<Lit> {
        let (index, mut start, mut is_outside) = (self.unsigned(index)?, 0, Lit::TRUE);
        for run in table.chunk_by(|a, b| a == b) {
            let end = start + run.len() as i128;
            if run[0] == 1 {
                let is_inside = self.formula.is_between(&index, start, end - 1)?;
                is_outside = self.formula.and(is_outside, !is_inside);
            }
            start = end;
        }
        Some(!is_outside)
    }

    fn predicate(&mut self, op: Op, a: Term, b: Term) -> Option<Lit> {
        let is_signed = matches!(
            op,
            Op::SignedLess
                | Op::SignedAddOverflows
                | Op::SignedSubOverflows
                | Op::SignedMulOverflows
        );
        let read = if is_signed {
            Self::signed
        } else {
            Self::unsigned
        };
        let (left, right) = (read(self, a)?, read(self, b)?);
        let exact = match op {
            Op::Equal => return self.formula.equal(&left, &right),
            Op::UnsignedLess | Op::SignedLess => {
                return self.formula.at_most(&left.minus(&right)?, -1);
            }
            Op::UnsignedAddOverflows | Op::SignedAddOverflows => left.plus(1, &right)?,
            Op::SignedSubOverflows => left.minus(&right)?,
            Op::UnsignedMulOverflows | Op::SignedMulOverflows => product(&left, &right)?,
            _ => return None,
        };
        let count = 1_i128 << self.store.width(a);
        let min = if is_signed { -count / 2 } else { 0 };
        Some(!self.formula.is_between(&exact, min, min + count - 1)?)
    }

    fn number(&mut self, term: Term, width: u32, bounds: (i128, i128)) -> Option<Number> {
        let (store, node) = (self.store, self.store.node(term));
        let operands = &node.operands[..];
        let congruent = match (&node.kind, operands) {
            (&Kind::Constant(bits), _) => Number::constant(bits as i128),
            (Kind::Sum(weights), _) => {
                let start = Number::constant(signed(weights[operands.len()], width));
                (operands.iter().zip(weights.iter())).try_fold(start, |sum, (&part, &weight)| {
                    sum.plus(signed(weight, width), &self.unsigned(part)?)
                })?
            }
            (Kind::Op(Op::Add), &[a, b]) => self.unsigned(a)?.plus(1, &self.unsigned(b)?)?,
            (Kind::Op(Op::Sub), &[a, b]) => self.unsigned(a)?.minus(&self.unsigned(b)?)?,
            (Kind::Op(Op::Not), &[a]) => Number::constant(-1).minus(&self.unsigned(a)?)?,
            (Kind::Op(Op::ZeroExtend(_)), &[a]) => self.unsigned(a)?,
            (Kind::Op(Op::SignExtend(_)), &[a]) => self.signed(a)?,
            (&Kind::Op(Op::Extract { low, .. }), &[a]) => {
                let whole = self.unsigned(a)?;
                self.quotient(&whole, 1 << low)?
            }
            (Kind::Op(Op::Concat), _) => {
                let (high, rest) = match store.sign_copies(operands) {
                    0 => (self.unsigned(operands[0])?, &operands[1..]),
                    _ => (self.signed(operands[1])?, &operands[2..]),
                };
                rest.iter().try_fold(high, |high, &low| {
                    self.unsigned(low)?.plus(1 << store.width(low), &high)
                })?
            }
            (Kind::Op(Op::Select), &[condition, a, b]) => {
                let (a, b) = (self.unsigned(a)?, self.unsigned(b)?);
                self.select(self.truths[&condition], &a, &b, bounds)?
            }
            (&Kind::Op(op @ (Op::UnsignedDiv | Op::UnsignedRem)), &[a, b]) => {
                let (a, divisor) = (
                    self.unsigned(a)?,
                    store.as_constant(b).filter(|&it| it > 0)?,
                );
                match op {
                    Op::UnsignedDiv => self.quotient(&a, divisor as i128)?,
                    _ => self.remainder(&a, divisor as i128)?,
                }
            }
            _ => return None,
        };
        self.remainder(&congruent, 1 << width)
    }

    /// What is linear of an operator that is not.
    fn constrain(&mut self, term: Term, result: &Number) -> Option<()> {
        let (Some(op), &[a, b]) = (self.store.op(term), self.store.operands(term)) else {
            return None;
        };
        let (a, b, always) = (self.unsigned(a)?, self.unsigned(b)?, Lit::TRUE);
        let formula = &mut self.formula;
        match op {
            Op::And | Op::Or | Op::Xor => {
                // Each operand is often a mask of all bits or none.
                let neutral = if op == Op::And {
                    keq_ir::mask(self.store.width(term)) as i128
                } else {
                    0
                };
                for (own, other) in [(&a, &b), (&b, &a)] {
                    let is_neutral = formula.is_between(own, neutral, neutral)?;
                    formula.equate(is_neutral, result, other)?;
                    match op {
                        Op::And => formula.order(always, result, own)?,
                        Op::Or => formula.order(always, own, result)?,
                        _ => {}
                    }
                }
                if op == Op::Xor {
                    let are_equal = formula.equal(&a, &b)?;
                    formula.order(are_equal, result, &Number::constant(0))?;
                    formula.order(!are_equal, &Number::constant(1), result)?;
                }
                Some(())
            }
            Op::UnsignedShiftRight => formula.order(always, result, &a),
            Op::UnsignedRem => self.bound_remainder(always, [&a, &b], result),
            _ => None,
        }
    }

    /// Where `condition` holds, `result` is the remainder of `a` by `b`.
    fn bound_remainder(
        &mut self,
        condition: Lit,
        [a, b]: [&Number; 2],
        result: &Number,
    ) -> Option<()> {
        let (formula, rest) = (&mut self.formula, a.minus(b)?);
        let (is_zero, is_below) = (formula.at_most(b, 0)?, formula.at_most(&rest, -1)?);
        let is_near = formula.at_most(&rest.minus(b)?, -1)?;
        let cases = [!is_zero, is_below, formula.and(!is_below, is_near)];
        let [divides, stays, wraps_once] = cases.map(|it| formula.and(condition, it));
        formula.order(condition, result, a)?;
        formula.order(divides, &result.offset(1)?, b)?;
        formula.equate(stays, result, a)?;
        formula.equate(wraps_once, result, &rest)
    }

    /// A mask that is one less than a power of two, or than its double, takes a remainder.
    pub fn read_masks(&mut self, cone: &[Term]) -> Option<()> {
        let store = self.store;
        let with = |op| {
            cone.iter()
                .filter(move |&&it| store.op(it) == Some(op) && store.width(it) > 1)
        };
        let masks = Vec::from_iter(with(Op::And).flat_map(|&it| match *store.operands(it) {
            [a, b] => vec![[it, a, b], [it, b, a]],
            _ => Vec::new(),
        }));
        // Each number, with a condition on which it is a power of two, or zero.
        let mut powers = Vec::new();
        for &count in with(Op::CountOnes) {
            let [count, power] = [count, store.operands(count)[0]].map(|it| self.unsigned(it));
            powers.push((self.formula.at_most(&count?, 1)?, power?));
        }
        for parts in &masks {
            let [result, power, less] = parts.map(|it| self.numbers.get(&it).cloned());
            let is_one_less = |it: Term| matches!(&store.node(it).kind, Kind::Sum(weights) if weights[..] == [1, keq_ir::mask(store.width(it))]);
            if is_one_less(parts[2]) {
                let power = power?;
                let is_next = self.formula.equal(&less?.offset(1)?, &power)?;
                let is_apart = self.formula.at_most(&result?, 0)?;
                powers.push((self.formula.and(is_next, is_apart), power));
            }
        }
        for (parts, (is_power, power)) in masks
            .iter()
            .flat_map(|it| powers.iter().map(move |power| (it, power)))
        {
            let [result, a, mask] = parts.map(|it| self.numbers.get(&it).cloned());
            let (result, a, modulus) = (result?, a?, mask?.offset(1)?);
            for factor in [1, 2] {
                let is_it = self
                    .formula
                    .is_between(&modulus.plus(-factor, power)?, 0, 0)?;
                let condition = self.formula.and(*is_power, is_it);
                self.bound_remainder(condition, [&a, &modulus], &result)?;
            }
        }
        Some(())
    }

    fn select(
        &mut self,
        condition: Lit,
        a: &Number,
        b: &Number,
        (min, max): (i128, i128),
    ) -> Option<Number> {
        if condition.variable() == Lit::TRUE.variable() {
            return Some(if condition == Lit::TRUE { a } else { b }.clone());
        }
        // A common factor is kept in sight, since the simplex knows nothing of divisibility.
        let common = [a, b].iter().fold(0, |common, it| {
            it.content(num_integer::gcd(common, it.constant))
        });
        let common = if (1..=LARGEST_DIVISOR).contains(&common) {
            common
        } else {
            1
        };
        let (a, b) = (a.shrunk(common), b.shrunk(common));
        let either = Number {
            min: a.min.min(b.min),
            max: a.max.max(b.max),
            ..Number::constant(0)
        };
        let either = either.within(min / common, max / common);
        let chosen = self.formula.unknown(either.min, either.max);
        self.formula.equate(condition, &chosen, &a)?;
        self.formula.equate(!condition, &chosen, &b)?;
        Number::constant(0).plus(common, &chosen)
    }

    /// Rounded down, by a positive divisor.
    fn quotient(&mut self, number: &Number, divisor: i128) -> Option<Number> {
        let common = number.content(divisor);
        let (number, divisor) = (number.shrunk(common), divisor / common);
        let (min, max) = (
            number.min.div_euclid(divisor),
            number.max.div_euclid(divisor),
        );
        if divisor == 1 {
            return Some(number);
        } else if min == max {
            return Some(Number::constant(min));
        }
        self.once(&number, divisor, Op::UnsignedDiv, |own| {
            let (always, formula) = (Lit::TRUE, &mut own.formula);
            let quotient = formula.unknown(min, max);
            let Some(cases) = cases(min, max, divisor) else {
                let whole = Number::constant(0).plus(divisor, &quotient)?;
                formula.order(always, &whole, &number)?;
                formula.order(always, &number, &whole.offset(divisor - 1)?)?;
                return Some(quotient);
            };
            for case in cases {
                let is_less = formula.at_most(&number, case * divisor - 1)?;
                formula.order(is_less, &quotient, &Number::constant(case - 1))?;
                formula.order(!is_less, &Number::constant(case), &quotient)?;
            }
            own.note_cases(Op::UnsignedDiv, &number, divisor, &quotient);
            Some(quotient)
        })
    }

    /// Not negative, by a positive divisor.
    fn remainder(&mut self, whole: &Number, modulus: i128) -> Option<Number> {
        let (min, max) = (whole.min.div_euclid(modulus), whole.max.div_euclid(modulus));
        if min == max {
            return whole.offset(-min * modulus);
        }
        let common = whole.content(modulus);
        let (number, divisor) = (whole.shrunk(common), modulus / common);
        let reduced = self.once(&number, divisor, Op::UnsignedRem, |own| {
            let Some(cases) = cases(min, max, divisor) else {
                return number.plus(-divisor, &own.quotient(&number, divisor)?);
            };
            let remainder = own.formula.unknown(0, divisor - 1);
            for start in cases.map(|case| case * divisor) {
                let is_case = own
                    .formula
                    .is_between(&number, start, start + divisor - 1)?;
                own.formula
                    .equate(is_case, &remainder, &number.offset(-start)?)?;
            }
            own.note_cases(Op::UnsignedRem, &number, divisor, &remainder);
            Some(remainder)
        })?;
        Number::constant(whole.constant.rem_euclid(common))
            .plus(common, &reduced.within(0, divisor - 1))
    }

    fn note_cases(&mut self, op: Op, dividend: &Number, divisor: i128, result: &Number) {
        let (dividend, result) = (dividend.clone(), result.clone());
        self.cases.0.push(Cases {
            op,
            dividend,
            divisor,
            result,
        });
    }

    fn once(
        &mut self,
        number: &Number,
        divisor: i128,
        op: Op,
        make: impl FnOnce(&mut Self) -> Option<Number>,
    ) -> Option<Number> {
        let key = (number.parts.clone(), number.constant, divisor, op);
        if let Some((known, atoms, cases)) = self.divisions.get(&key) {
            self.cases.0.extend_from_slice(cases);
            self.formula.mentioned.extend(atoms);
            return Some(known.clone());
        }
        let (earlier, told) = (self.formula.mentioned.len(), self.cases.0.len());
        let made = make(self)?;
        self.divisions.insert(
            key,
            (
                made.clone(),
                self.formula.mentioned[earlier..].to_vec(),
                self.cases.0[told..].to_vec(),
            ),
        );
        Some(made)
    }
}

impl Cases {
    /// Says what the result is where the quotient is `case`, once a search has begun.
    fn tell_late(&self, formula: &mut Formula, case: i128) -> Option<()> {
        let start = case.checked_mul(self.divisor)?;
        let is_case = formula.is_between(&self.dividend, start, start + self.divisor - 1)?;
        let result = match self.op {
            Op::UnsignedDiv => Number::constant(case),
            _ => self.dividend.offset(-start)?,
        };
        // A literal that is new has not had its effects yet.
        let is_told = formula.truth();
        formula.equate(is_told, &self.result, &result)?;
        formula.clause([!is_case, is_told]);
        Some(())
    }
}

/// Which of a quotient's values are told one by one, if any.
fn cases(min: i128, max: i128, divisor: i128) -> Option<RangeInclusive<i128>> {
    match max - min < MOST_CASES {
        true => Some(min..=max),
        false => (divisor > LARGEST_DIVISOR).then(|| min.max(-1)..=max.min(1)),
    }
}

fn product(a: &Number, b: &Number) -> Option<Number> {
    let (factor, other) = [(a, b), (b, a)]
        .into_iter()
        .find(|it| it.0.parts.is_empty())?;
    Number::constant(0).plus(factor.constant, other)
}
