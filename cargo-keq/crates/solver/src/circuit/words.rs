//! Arithmetic on words of wires, lowest bit first.

use keq_terms::bits::{mask, signed};

use super::{Circuit, Wire};

pub(super) type Word = Vec<Wire>;

pub(super) fn constant(bits: u128, width: u32) -> Word {
    (0..width)
        .map(|bit| Wire::constant(bits >> bit & 1 == 1))
        .collect()
}

pub(super) fn complement(word: &[Wire]) -> Word {
    word.iter().map(|&wire| !wire).collect()
}

/// `word` cut or padded with zeros to `width`.
pub(super) fn resized(word: &[Wire], width: usize) -> Word {
    word.iter()
        .copied()
        .chain(std::iter::repeat(Wire::FALSE))
        .take(width)
        .collect()
}

pub(super) fn sign(word: &[Wire]) -> Wire {
    word[word.len() - 1]
}

pub(super) fn sign_extended(word: &[Wire], width: usize) -> Word {
    word.iter()
        .copied()
        .chain(std::iter::repeat(sign(word)))
        .take(width)
        .collect()
}

/// The length of `word` without the constant zeros on top.
pub(super) fn significant(word: &[Wire]) -> usize {
    word.iter()
        .rposition(|&wire| wire != Wire::FALSE)
        .map_or(0, |top| top + 1)
}

impl Circuit {
    pub(super) fn zip(
        &mut self,
        a: &[Wire],
        b: &[Wire],
        gate: fn(&mut Self, Wire, Wire) -> Wire,
    ) -> Word {
        a.iter().zip(b).map(|(&a, &b)| gate(self, a, b)).collect()
    }

    pub(super) fn choose_word(&mut self, condition: Wire, a: &[Wire], b: &[Wire]) -> Word {
        a.iter()
            .zip(b)
            .map(|(&a, &b)| self.choose(condition, a, b))
            .collect()
    }

    /// The sum and the carry out of it.
    pub(super) fn add(&mut self, a: &[Wire], b: &[Wire], mut carry: Wire) -> (Word, Wire) {
        let full_adder = |(&a, &b): (&Wire, &Wire)| {
            let half = self.xor(a, b);
            let sum = self.xor(half, carry);
            carry = self.majority([a, b, carry]);
            sum
        };
        (a.iter().zip(b).map(full_adder).collect(), carry)
    }

    /// The difference, and whether `a >= b`.
    pub(super) fn subtract(&mut self, a: &[Wire], b: &[Wire]) -> (Word, Wire) {
        self.add(a, &complement(b), Wire::TRUE)
    }

    pub(super) fn less(&mut self, a: &[Wire], b: &[Wire]) -> Wire {
        !a.iter()
            .zip(b)
            .fold(Wire::TRUE, |carry, (&a, &b)| self.majority([a, !b, carry]))
    }

    pub(super) fn signed_less(&mut self, a: &[Wire], b: &[Wire]) -> Wire {
        let top = a.len() - 1;
        let below = self.less(&a[..top], &b[..top]);
        self.majority([a[top], !b[top], below])
    }

    pub(super) fn equal(&mut self, a: &[Wire], b: &[Wire]) -> Wire {
        let differences = match b.iter().all(|wire| wire.is_constant()) {
            true => self.zip(a, b, Self::xor),
            false => self.differences(a, b),
        };
        !self.any(&differences)
    }

    pub(super) fn negate_if(&mut self, condition: Wire, word: &[Wire]) -> Word {
        let flipped: Word = word.iter().map(|&wire| self.xor(wire, condition)).collect();
        self.add(&flipped, &resized(&[], word.len()), condition).0
    }

    /// `offset` plus each word times its weight.
    pub(super) fn weighted_sum(
        &mut self,
        parts: &[(&[Wire], u128)],
        offset: u128,
        width: u32,
    ) -> Word {
        let mut rows = Vec::new();
        for &(word, weight) in parts {
            // Signed digits, so that a run of ones in a weight costs two rows.
            let (mut rest, mut shift) = (signed(weight & mask(width), width), 0);
            while rest != 0 && shift < word.len() {
                if rest & 1 == 1 {
                    let is_negative = rest & 2 == 2 && shift + 1 < word.len();
                    rows.push((is_negative, shift, word));
                    rest = rest.wrapping_add(if is_negative { 1 } else { -1 });
                }
                (rest, shift) = (rest >> 1, shift + 1);
            }
        }
        // In an order that does not depend on the width, a narrow sum shares the gates of a wide one.
        rows.sort_unstable();
        let mut total = constant(0, width);
        for (is_negative, shift, word) in rows {
            let (high, row) = (&total[shift..], &word[..word.len() - shift]);
            let (high, _) = if is_negative {
                self.subtract(high, row)
            } else {
                self.add(high, row, Wire::FALSE)
            };
            total.splice(shift.., high);
        }
        self.add(&total, &constant(offset, width), Wire::FALSE).0
    }

    pub(super) fn multiply(&mut self, a: &[Wire], b: &[Wire]) -> Word {
        let (a, b) = (a.max(b), a.min(b));
        let mut total = resized(&[], a.len());
        for (shift, &bit) in b.iter().enumerate().filter(|&(_, &bit)| bit != Wire::FALSE) {
            let row: Word = a[..a.len() - shift]
                .iter()
                .map(|&wire| self.and(wire, bit))
                .collect();
            let (high, _) = self.add(&total[shift..], &row, Wire::FALSE);
            total.splice(shift.., high);
        }
        total
    }

    /// The unsigned quotient and remainder, by long division.
    pub(super) fn divide(&mut self, a: &[Wire], b: &[Wire]) -> (Word, Word) {
        let (mut quotient, mut remainder) = (Word::new(), Word::new());
        for &bit in a.iter().rev() {
            remainder.insert(0, bit);
            let (difference, reaches) = self.subtract(&remainder, &resized(b, remainder.len()));
            let too_long = self.any(b.get(remainder.len()..).unwrap_or_default());
            let fits = self.and(reaches, !too_long);
            remainder = self.choose_word(fits, &difference, &remainder);
            // A remainder is less than the divisor, unless that is zero.
            remainder.truncate(significant(&remainder).min(significant(b)));
            quotient.push(fits);
        }
        quotient.reverse();
        let divides = self.any(b);
        (
            quotient,
            self.choose_word(divides, &resized(&remainder, a.len()), a),
        )
    }

    pub(super) fn signed_divide(&mut self, a: &[Wire], b: &[Wire]) -> (Word, Word) {
        let (a_size, b_size) = (self.negate_if(sign(a), a), self.negate_if(sign(b), b));
        let (quotient, remainder) = self.divide(&a_size, &b_size);
        let is_negative = self.xor(sign(a), sign(b));
        (
            self.negate_if(is_negative, &quotient),
            self.negate_if(sign(a), &remainder),
        )
    }

    /// `word` shifted towards its start, with `fill` coming in.
    pub(super) fn shift_down(&mut self, word: &[Wire], amount: &[Wire], fill: Wire) -> Word {
        let stages = amount
            .len()
            .min(word.len().next_power_of_two().ilog2() as usize);
        let mut word = word.to_vec();
        for (stage, &bit) in amount[..stages].iter().enumerate() {
            let moved: Word = (0..word.len())
                .map(|to| *word.get(to + (1 << stage)).unwrap_or(&fill))
                .collect();
            word = self.choose_word(bit, &moved, &word);
        }
        let too_far = self.any(&amount[stages..]);
        self.choose_word(too_far, &vec![fill; word.len()], &word)
    }

    pub(super) fn rotate_left(&mut self, word: &[Wire], amount: &[Wire]) -> Word {
        let (mut word, mut distance) = (word.to_vec(), 1 % word.len());
        for &bit in amount {
            let mut moved = word.clone();
            moved.rotate_right(distance);
            word = self.choose_word(bit, &moved, &word);
            distance = distance * 2 % word.len();
        }
        word
    }

    /// The number of set wires, by adding halves, at the width that it needs.
    pub(super) fn count_ones(&mut self, word: &[Wire]) -> Word {
        if word.len() == 1 {
            return word.to_vec();
        }
        let (low, high) = word.split_at(word.len() / 2);
        let (low, high) = (self.count_ones(low), self.count_ones(high));
        let (mut sum, carry) = self.add(&resized(&low, high.len()), &high, Wire::FALSE);
        sum.push(carry);
        sum
    }

    pub(super) fn trailing_zeros(&mut self, word: &[Wire], width: u32) -> Word {
        let positions = (0..width).zip(word).rev();
        positions.fold(constant(width.into(), width), |count, (position, &wire)| {
            self.choose_word(wire, &constant(position.into(), width), &count)
        })
    }

    /// Whether two floats are ordered (neither is a NaN), and whether both are zero.
    pub(super) fn classify_floats(&mut self, a: &[Wire], b: &[Wire]) -> (Wire, Wire) {
        let size = a.len() - 1;
        let infinity = if a.len() == 32 {
            constant(0xff << 23, 31)
        } else {
            constant(0x7ff << 52, 63)
        };
        let nans = [
            self.less(&infinity, &a[..size]),
            self.less(&infinity, &b[..size]),
        ];
        (
            !self.any(&nans),
            !self.any(&[&a[..size], &b[..size]].concat()),
        )
    }

    /// IEEE `<`.
    pub(super) fn float_less(&mut self, a: &[Wire], b: &[Wire]) -> Wire {
        let (ordered, both_zero) = self.classify_floats(a, b);
        // Complementing the magnitude of a negative float makes the order that of signed integers.
        let [a, b] = [a, b].map(|word| {
            let magnitude = word[..word.len() - 1]
                .iter()
                .map(|&wire| self.xor(wire, sign(word)));
            magnitude.chain([sign(word)]).collect::<Word>()
        });
        let less = self.signed_less(&a, &b);
        !self.any(&[!ordered, both_zero, !less])
    }
}
