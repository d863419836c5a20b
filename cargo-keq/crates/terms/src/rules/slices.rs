//! Shifts, rotations and extensions as concatenations of slices.

use keq_ir::Op;

use super::sum::SHORT;
use super::{Rule, is_type_width};
use crate::bits::{mask, signed};
use crate::store::{Kind, Operands, Store, Term};

impl Store {
    /// The bit that `term` repeats, if it is one bit sign-extended.
    pub fn as_fill(&self, term: Term) -> Option<Term> {
        let [bit] = self.as_op(term, Op::SignExtend(self.width(term)))?;
        (self.width(bit) == 1).then_some(bit)
    }

    /// The bit that `term` zero-extends.
    pub fn as_extended_bit(&self, term: Term) -> Option<Term> {
        let [top, bit] = self.as_op(term, Op::Concat)?;
        (self.as_constant(top) == Some(0) && self.width(bit) == 1).then_some(bit)
    }

    /// The term that `term` is a slice of, and where it starts; any term is a slice of itself.
    pub fn as_slice(&self, term: Term) -> (Term, u32) {
        match self.op(term) {
            Some(Op::Extract { low, .. }) => (self.operands(term)[0], low),
            _ => (term, 0),
        }
    }

    /// The width of the first of these pieces if it repeats the sign of the second, else 0.
    pub fn sign_copies(&self, pieces: &[Term]) -> u32 {
        let (fill, flipped) = self.strip_not(pieces[0]);
        let (bit, flipped_bit) = self.strip_not(self.as_fill(fill).unwrap_or(fill));
        let (next, flipped_next) = self.strip_not(pieces[1]);
        let (base, low) = self.as_slice(next);
        let is_sign =
            self.width(bit) == 1 && self.as_slice(bit) == (base, low + self.width(next) - 1);
        if is_sign && (flipped != flipped_bit) == flipped_next {
            self.width(pieces[0])
        } else {
            0
        }
    }

    /// The pieces of `term`, lowest first.
    pub(super) fn pieces(&mut self, term: Term) -> Operands {
        let (inner, flipped) = self.strip_not(term);
        if self.op(inner) != Some(Op::Concat) {
            return Operands::from_slice(&[term]);
        }
        let pieces = Operands::from_slice(self.operands(inner));
        pieces
            .into_iter()
            .rev()
            .map(|piece| self.not_if(flipped, piece))
            .collect()
    }

    /// The concatenation of `parts`, lowest first.
    pub fn join(&mut self, parts: &[Term]) -> Term {
        let mut pieces = Operands::new();
        for &part in parts {
            for piece in self.pieces(part) {
                pieces.push(piece);
                while let [.., low, high] = pieces[..]
                    && let Some(merged) = self.nested(|store| store.merge(low, high))
                {
                    pieces.truncate(pieces.len() - 2);
                    pieces.extend(merged);
                    // A constant that was only trimmed has nothing more to give.
                    if matches!(pieces[..], [.., top] if self.as_constant(top).is_some()) {
                        break;
                    }
                }
            }
        }
        if let [only] = pieces[..] {
            return only;
        }
        let width = pieces.iter().map(|&piece| self.width(piece)).sum();
        let flipped = self.strip_not(pieces[0]).1 && !self.has_constant(&pieces);
        let pieces: Operands = pieces
            .into_iter()
            .rev()
            .map(|piece| self.not_if(flipped, piece))
            .collect();
        let joined = self.intern(Kind::Op(Op::Concat), &pieces, width);
        if flipped {
            self.fired(Rule::JoinComplements);
        }
        self.not_if(flipped, joined)
    }

    pub(super) fn has_constant(&self, terms: &[Term]) -> bool {
        terms.iter().any(|&term| self.as_constant(term).is_some())
    }

    /// One piece, perhaps under what is left of a constant, that stands for `high ++ low`.
    fn merge(&mut self, low: Term, high: Term) -> Option<Operands> {
        let (low_width, high_width) = (self.width(low), self.width(high));
        let width = low_width + high_width;
        let one = |term: Term| Some(Operands::from_slice(&[term]));
        if let (Some(low), Some(high)) = (self.as_constant(low), self.as_constant(high)) {
            self.fired(Rule::JoinAlike);
            return one(self.constant(high << low_width | low, width));
        }
        let (repeated, flipped) = self.repeated_bit(low);
        if self.width(repeated) == 1 && self.repeated_bit(high) == (repeated, flipped) {
            self.fired(Rule::JoinAlike);
            let fill = self.sign_extend(repeated, width);
            return one(self.not_if(flipped, fill));
        }
        let (inner, flipped) = self.strip_not(high);
        if let (base, start) = self.as_slice(inner)
            && start >= low_width
            && self.is_slice_of(low, flipped, base, start - low_width)
        {
            self.fired(Rule::JoinSlices);
            let slice = self.extract(base, start - low_width, width);
            return one(self.not_if(flipped, slice));
        }
        let (inner, flipped) = self.strip_not(low);
        let (base, start) = self.as_slice(inner);
        let missing = self.width(base) - start - low_width;
        // Only a constant is split, and only to complete the term whose known top bits it holds.
        let taken = if self.as_constant(high).is_some() {
            missing
        } else {
            high_width
        };
        if (1..=missing.min(high_width)).contains(&taken) {
            let part = self.extract(high, 0, taken);
            if self.is_slice_of(part, flipped, base, start + low_width) {
                self.fired(Rule::JoinSlices);
                let slice = self.extract(base, start, low_width + taken);
                let mut merged = Operands::from_slice(&[self.not_if(flipped, slice)]);
                if taken < high_width {
                    merged.push(self.extract(high, taken, high_width - taken));
                }
                return Some(merged);
            }
        }
        let [condition, low_a, low_b] = self.as_op(low, Op::Select)?;
        let [other, high_a, high_b] = self.as_op(high, Op::Select)?;
        if condition != other {
            return None;
        }
        let (a, b) = (self.join(&[low_a, high_a]), self.join(&[low_b, high_b]));
        self.fired(Rule::JoinSelects);
        one(self.select(condition, a, b))
    }

    /// The bit that a fill repeats, or else the term itself, and whether it is complemented.
    fn repeated_bit(&self, term: Term) -> (Term, bool) {
        let (inner, flipped) = self.strip_not(term);
        (self.as_fill(inner).unwrap_or(inner), flipped)
    }

    /// Whether `term`, complemented if `flipped`, is the slice of `base` that starts at `low`.
    fn is_slice_of(&mut self, term: Term, flipped: bool, base: Term, low: u32) -> bool {
        let width = self.width(term);
        let (inner, complemented) = self.strip_not(term);
        if self.as_slice(inner) == (base, low) {
            return complemented == flipped;
        }
        if let Some(bits) = self.as_constant(term) {
            let (facts, bits) = (self.facts(base), if flipped { !bits } else { bits });
            return facts.known() >> low & mask(width) == mask(width)
                && (facts.ones >> low ^ bits) & mask(width) == 0;
        }
        // A slice that was rewritten has been built before, so it need not be built to compare.
        let key = (Op::Extract { low, width }, Operands::from_slice(&[base]));
        let slice = self.rewriter.results.get(&key).copied();
        slice.is_some_and(|slice| self.strip_not(slice) == (inner, complemented != flipped))
    }

    /// A term whose low bits are `term >> shift`. Its top bits undo a shift left, where they can.
    pub(super) fn unshift(&mut self, term: Term, shift: u32) -> Term {
        let width = self.width(term);
        let top = self.operands(term)[0];
        let rest = self.extract(term, shift, width - shift);
        if self.sign_copies(self.operands(term)) > 0 {
            return self.sign_extend(rest, width);
        }
        let (inner, flipped) = self.strip_not(top);
        let (base, low) = self.as_slice(inner);
        let end = low + self.width(top);
        let restored = match shift.min(self.width(base) - end) {
            0 => rest,
            lost => {
                let lost = self.extract(base, end, lost);
                let pieces = [rest, self.not_if(flipped, lost)];
                self.join(&pieces)
            }
        };
        self.zero_extend(restored, width)
    }

    pub(super) fn rewrite_shift(&mut self, op: Op, a: Term, amount: Term) -> Option<Term> {
        let width = self.width(a);
        if op == Op::SignedShiftRight && self.facts(a).signed_min >= 0 {
            self.fired(Rule::ShiftNonNegative);
            return Some(self.apply(Op::UnsignedShiftRight, &[a, amount]));
        }
        let amount = self.as_constant(amount)?;
        let amount = match op {
            Op::RotateLeft => amount % u128::from(width),
            Op::SignedShiftRight => amount.min((width - 1).into()),
            _ => amount.min(width.into()),
        } as u32;
        let kept = width - amount;
        let result = match op {
            _ if amount == 0 => a,
            _ if kept == 0 => self.constant(0, width),
            Op::ShiftLeft => {
                let pieces = [self.constant(0, amount), self.extract(a, 0, kept)];
                self.join(&pieces)
            }
            Op::RotateLeft => {
                let pieces = [self.extract(a, kept, amount), self.extract(a, 0, kept)];
                self.join(&pieces)
            }
            _ => {
                let high = self.extract(a, amount, kept);
                let extend = if op == Op::SignedShiftRight {
                    Op::SignExtend
                } else {
                    Op::ZeroExtend
                };
                self.apply(extend(width), &[high])
            }
        };
        self.by(Rule::ShiftByConstant, result)
    }

    pub(super) fn reverse(&mut self, a: Term, unit: u32) -> Option<Term> {
        let units = (0..self.width(a) / unit).rev();
        let pieces: Operands = units
            .map(|index| self.extract(a, index * unit, unit))
            .collect();
        self.fired(Rule::Reverse);
        Some(self.join(&pieces))
    }

    pub(super) fn rewrite_extension(&mut self, op: Op, a: Term, width: u32) -> Option<Term> {
        let from = self.width(a);
        if from == width {
            return Some(a);
        }
        let top = match op {
            Op::ZeroExtend(_) => self.constant(0, width - from),
            _ if from == 1 => {
                let [bit] = self.as_op(a, Op::Not)?;
                let fill = self.sign_extend(bit, width);
                return Some(self.not(fill));
            }
            _ => {
                let sign = self.extract(a, from - 1, 1);
                self.sign_extend(sign, width - from)
            }
        };
        self.fired(Rule::Extend);
        Some(self.join(&[a, top]))
    }

    pub(super) fn rewrite_extract(&mut self, a: Term, low: u32, width: u32) -> Option<Term> {
        if width == self.width(a) {
            return Some(a);
        }
        if let Some(bit) = self.as_fill(a) {
            self.fired(Rule::ExtractConcat);
            return Some(self.sign_extend(bit, width));
        }
        let node = self.node(a).clone();
        match (&node.kind, &node.operands[..]) {
            (&Kind::Op(Op::Extract { low: start, .. }), &[base]) => {
                self.fired(Rule::ExtractExtract);
                Some(self.extract(base, start + low, width))
            }
            (Kind::Op(Op::Not), &[inner]) => {
                let slice = self.extract(inner, low, width);
                self.fired(Rule::ExtractNot);
                Some(self.not(slice))
            }
            (Kind::Op(Op::Concat), pieces) => Some(self.extract_pieces(pieces, low, width)),
            (Kind::Op(Op::Select), &[condition, x, y]) if self.shape(a).pieced => {
                let (x, y) = (self.extract(x, low, width), self.extract(y, low, width));
                self.fired(Rule::ExtractSelect);
                Some(self.select(condition, x, y))
            }
            _ if low == 0 && is_type_width(width) && self.shape(a).promoted => {
                self.truncate(a, width)
            }
            (&Kind::Lookup(table), &[index]) if width == 1 => self.lookup_run(table, index, low),
            (Kind::Sum(_), _) if low > 0 => self.extract_scaled(a, low, width),
            _ => None,
        }
    }

    fn extract_pieces(&mut self, highest_first: &[Term], low: u32, width: u32) -> Term {
        let (mut slices, mut start) = (Operands::new(), 0);
        for &piece in highest_first.iter().rev() {
            let end = start + self.width(piece);
            let (from, to) = (start.max(low), end.min(low + width));
            if from < to {
                slices.push(self.extract(piece, from - start, to - from));
            }
            start = end;
        }
        self.fired(Rule::ExtractConcat);
        self.join(&slices)
    }

    fn extract_scaled(&mut self, sum: Term, low: u32, width: u32) -> Option<Term> {
        let expansion = self.expand(sum);
        let shift = expansion
            .terms
            .iter()
            .map(|(_, weight)| weight.trailing_zeros())
            .min()?;
        if shift == 0 || shift > low || expansion.terms.len() > SHORT {
            return None;
        }
        let whole = self.width(sum);
        let divide = |value: u128| (signed(value, whole) >> shift).cast_unsigned();
        let parts: Vec<_> = expansion
            .terms
            .iter()
            .map(|&(term, weight)| (term, divide(weight)))
            .collect();
        let quotient = self.sum(&parts, divide(expansion.constant), whole);
        self.fired(Rule::ExtractScaled);
        Some(self.extract(quotient, low - shift, width))
    }

    fn truncate(&mut self, a: Term, width: u32) -> Option<Term> {
        let node = self.node(a).clone();
        let kept = match node.kind {
            Kind::Sum(_) | Kind::Op(Op::And | Op::Or | Op::Xor | Op::Mul) => 0,
            Kind::Op(Op::Select) => 1,
            _ => return None,
        };
        let mut operands = node.operands;
        for operand in &mut operands[kept..] {
            *operand = self.extract(*operand, 0, width);
        }
        self.fired(Rule::Truncate);
        Some(self.rebuild(a, &operands))
    }
}
