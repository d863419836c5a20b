//! Selects and table look-ups.

use keq_ir::Op;

use super::Rule;
use crate::bits::mask;
use crate::store::{Kind, Operands, Store, Table, Term};

/// The most leaves in a tree of selects that an operator is applied to one by one.
const MAX_CHOICES: u8 = 32;

impl Store {
    /// The condition and the two values of a term that chooses between constants.
    pub fn as_choice(&self, term: Term) -> Option<(Term, u128, u128)> {
        if let Some([condition, a, b]) = self.as_op(term, Op::Select) {
            return Some((condition, self.as_constant(a)?, self.as_constant(b)?));
        }
        let (inner, flipped) = self.strip_not(term);
        let all = mask(self.width(term));
        let (condition, set, clear) = match self.as_fill(inner) {
            Some(bit) => (bit, all, 0),
            None if self.op(inner) == Some(Op::Concat) => {
                self.pieces_as_choice(self.operands(inner))?
            }
            None => return None,
        };
        Some(if flipped {
            (condition, set ^ all, clear ^ all)
        } else {
            (condition, set, clear)
        })
    }

    /// Constants and copies of one bit, concatenated.
    fn pieces_as_choice(&self, pieces: &[Term]) -> Option<(Term, u128, u128)> {
        let (mut condition, mut set, mut clear) = (None, 0u128, 0u128);
        for &piece in pieces {
            let width = self.width(piece);
            let (when_set, when_clear) = match self.as_constant(piece) {
                Some(bits) => (bits, bits),
                None => {
                    let (inner, flipped) = self.strip_not(piece);
                    let bit = self.as_fill(inner).unwrap_or(inner);
                    if self.width(bit) != 1 || *condition.get_or_insert(bit) != bit {
                        return None;
                    }
                    if flipped {
                        (0, mask(width))
                    } else {
                        (mask(width), 0)
                    }
                }
            };
            (set, clear) = (set << width | when_set, clear << width | when_clear);
        }
        Some((condition?, set, clear))
    }

    pub fn as_select(&mut self, term: Term) -> Option<(Term, Term, Term)> {
        if let Some([condition, a, b]) = self.as_op(term, Op::Select) {
            return Some((condition, a, b));
        }
        let ((condition, set, clear), width) = (self.as_choice(term)?, self.width(term));
        Some((
            condition,
            self.constant(set, width),
            self.constant(clear, width),
        ))
    }

    fn as_few_choices(&mut self, term: Term) -> Option<(Term, Term, Term)> {
        let is_few = self.shape(term).choices <= MAX_CHOICES || self.as_choice(term).is_some();
        is_few.then(|| self.as_select(term))?
    }

    pub(super) fn lift_choices(&mut self, op: Op, operands: &[Term]) -> Option<Term> {
        let mut varying =
            (0..operands.len()).filter(|&index| self.as_constant(operands[index]).is_none());
        let (position, None) = (varying.next()?, varying.next()) else {
            return None;
        };
        // `rewrite_select` builds fills and extended bits with these, which must not undo it.
        let builds_choices = matches!(op, Op::Not | Op::Concat | Op::Extract { .. });
        if op == Op::Select || (builds_choices && self.op(operands[position]) != Some(Op::Select)) {
            return None;
        }
        let (condition, a, b) = self.as_few_choices(operands[position])?;
        let mut operands = Operands::from_slice(operands);
        let [a, b] = [a, b].map(|arm| {
            operands[position] = arm;
            self.apply(op, &operands)
        });
        self.fired(Rule::LiftChoices);
        Some(self.select(condition, a, b))
    }

    pub(super) fn rewrite_select(&mut self, condition: Term, a: Term, b: Term) -> Option<Term> {
        match self.as_constant(condition) {
            Some(0) => return self.by(Rule::SelectDecided, b),
            Some(_) => return self.by(Rule::SelectDecided, a),
            None if a == b => return self.by(Rule::SelectDecided, a),
            None => {}
        }
        if let Some([opposite]) = self.as_op(condition, Op::Not) {
            self.fired(Rule::SelectNot);
            return Some(self.select(opposite, b, a));
        }
        if self.width(a) == 1 {
            return self.select_bit(condition, a, b);
        }
        self.select_extension(condition, a, b)
            .or_else(|| self.select_nested(condition, true, a, b))
            .or_else(|| self.select_nested(condition, false, b, a))
    }

    fn select_bit(&mut self, condition: Term, a: Term, b: Term) -> Option<Term> {
        let given = |arm: Term, holds: bool| match self.strip_not(arm) {
            (inner, flipped) if inner == condition => Some(holds != flipped),
            _ => self.as_constant(arm).map(|bit| bit == 1),
        };
        let result = match (given(a, true), given(b, false)) {
            (Some(true), _) => self.or(condition, b),
            (_, Some(false)) => self.and(condition, a),
            (Some(false), _) => {
                let opposite = self.not(condition);
                self.and(opposite, b)
            }
            (_, Some(true)) => {
                let opposite = self.not(condition);
                self.or(opposite, a)
            }
            _ if self.strip_not(a).0 == self.strip_not(b).0 => self.xor(condition, b),
            _ => return None,
        };
        self.by(Rule::SelectBit, result)
    }

    fn select_extension(&mut self, condition: Term, a: Term, b: Term) -> Option<Term> {
        let (set, clear, width) = (self.as_constant(a)?, self.as_constant(b)?, self.width(a));
        let extend = match (set.min(clear), set.max(clear)) {
            (0, 1) => Op::ZeroExtend,
            (0, bits) if bits == mask(width) => Op::SignExtend,
            _ => return None,
        };
        let bit = self.not_if(set == 0, condition);
        self.fired(Rule::SelectExtension);
        Some(self.apply(extend(width), &[bit]))
    }

    /// `condition == holds ? arm : other`, where `arm` is a select.
    fn select_nested(
        &mut self,
        condition: Term,
        holds: bool,
        arm: Term,
        other: Term,
    ) -> Option<Term> {
        let (inner, x, y) = self.as_select(arm)?;
        if inner != condition && x != other && y != other {
            return None;
        }
        self.fired(Rule::SelectNested);
        let taken = self.not_if(!holds, condition);
        if inner == condition {
            return Some(self.select(taken, if holds { x } else { y }, other));
        }
        let inner = self.not_if(x == other, inner);
        let both = self.and(taken, inner);
        Some(self.select(both, if x == other { y } else { x }, other))
    }

    pub fn lookup(&mut self, table: Table, index: Term) -> Term {
        let data = self.table_data(table);
        let width = data.width;
        if let Some(index) = self.as_constant(index) {
            return self.constant(data.get(index), width);
        }
        self.nested(|store| store.rewrite_lookup(table, index))
            .unwrap_or_else(|| self.intern(Kind::Lookup(table), &[index], width))
    }

    fn rewrite_lookup(&mut self, table: Table, index: Term) -> Option<Term> {
        if let Some((condition, a, b)) = self.as_few_choices(index) {
            let (a, b) = (self.lookup(table, a), self.lookup(table, b));
            self.fired(Rule::LiftChoices);
            return Some(self.select(condition, a, b));
        }
        let (inner, start, stride) = self.as_progression(index);
        let data = self.table_data(table);
        let reachable = self.facts(inner).max.saturating_add(1);
        if inner == index && reachable >= data.values.len() as u128 {
            return None;
        }
        let clamp = |count: u128| usize::try_from(count).unwrap_or(usize::MAX);
        let entries = data.values.iter().skip(clamp(start)).step_by(clamp(stride));
        let values: Vec<u128> = entries.take(clamp(reachable)).copied().collect();
        let table = self.table(&values, data.width);
        self.fired(Rule::LookupIndex);
        Some(self.lookup(table, inner))
    }

    /// A class of characters, such as the digits, is mostly a range.
    pub(super) fn lookup_run(&mut self, table: Table, index: Term, bit: u32) -> Option<Term> {
        let (values, width) = (&self.table_data(table).values, self.width(index));
        let is_set = |value: &u128| value >> bit & 1 == 1;
        let start = values.iter().position(is_set)?;
        let length = values[start..].iter().take_while(|it| is_set(it)).count();
        let (rest, end) = (&values[start + length..], (start + length) as u128);
        if rest.iter().any(is_set) || end > mask(width) {
            return None;
        }
        let offset = self.with_constant(Op::Sub, index, start as u128);
        self.fired(Rule::LookupRun);
        Some(self.with_constant(Op::UnsignedLess, offset, length as u128))
    }

    /// `index` as `start + stride * inner` over the integers, with a positive stride.
    fn as_progression(&mut self, index: Term) -> (Term, u128, u128) {
        let width = self.width(index);
        if self.op(index) == Some(Op::Concat) {
            let pieces = self.operands(index);
            let (top, lowest) = (pieces[0], pieces[pieces.len() - 1]);
            if self.as_constant(top) == Some(0) {
                return (self.extract(index, 0, width - self.width(top)), 0, 1);
            }
            if let Some(start) = self.as_constant(lowest) {
                let shift = self.width(lowest);
                return (self.extract(index, shift, width - shift), start, 1 << shift);
            }
        }
        if matches!(self.node(index).kind, Kind::Sum(_))
            && let Some((terms, start @ 0..)) = self.exact_sum(index)
            && let [(inner, stride @ 1..)] = terms[..]
        {
            return (inner, start.cast_unsigned(), stride.cast_unsigned());
        }
        (index, 0, 1)
    }
}
