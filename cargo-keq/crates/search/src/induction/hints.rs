//! The relations that a user suggests with `hint`. They join the guesses, and are checked like them.
//!
//! A hint is an expression with C's operators over numbers and names such as `c.i`, `rust.sum`,
//! `buf.len()` and `k`, the number of rounds so far. It is computed in 64 unsigned bits.

use keq_claim::Role;
use keq_claim::bind::resize;
use keq_claim::invariant::Slot;
use keq_ir::{Op, POINTER_BITS};
use keq_terms::Term;

use crate::induction::learner::Learner;

/// From the loosest to the tightest. Within a level, a longer spelling comes before its prefix.
const LEVELS: [&[&str]; 9] = [
    &["||"],
    &["&&"],
    &["==", "!=", "<=", ">=", "<", ">"],
    &["|"],
    &["^"],
    &["&"],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];
const MOST_TOKENS: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Hint {
    Number(u64),
    Name(String),
    Binary(&'static str, Box<[Hint; 2]>),
}

impl Hint {
    /// The error says what is wrong, as a sentence.
    pub fn parse(text: &str) -> Result<Self, String> {
        let tokens = tokens(text)?;
        let mut rest = &tokens[..];
        let hint = Self::level(&mut rest, 0)?;
        rest.first().map_or(Ok(hint), |token| {
            Err(format!("`{token}` is not expected there"))
        })
    }

    fn level(tokens: &mut &[&str], level: usize) -> Result<Self, String> {
        let Some(operators) = LEVELS.get(level) else {
            return Self::atom(tokens);
        };
        let mut left = Self::level(tokens, level + 1)?;
        while let Some(operator) = operators
            .iter()
            .find(|operator| tokens.first() == Some(operator))
        {
            *tokens = &tokens[1..];
            left = Self::Binary(operator, Box::new([left, Self::level(tokens, level + 1)?]));
        }
        Ok(left)
    }

    fn atom(tokens: &mut &[&str]) -> Result<Self, String> {
        let token = *tokens.split_off_first().ok_or("it ends too early")?;
        if token == "(" {
            let inner = Self::level(tokens, 0)?;
            return (tokens.split_off_first() == Some(&")"))
                .then_some(inner)
                .ok_or_else(|| "a `)` is missing".into());
        }
        match token.chars().next() {
            Some('0'..='9') => {
                let digits = token.replace('_', "");
                let number = digits
                    .strip_prefix("0x")
                    .map_or_else(|| digits.parse(), |hex| u64::from_str_radix(hex, 16));
                number
                    .map(Self::Number)
                    .map_err(|_| format!("`{token}` is not a 64-bit number"))
            }
            Some(first) if is_in_name(first) => Ok(Self::Name(token.into())),
            _ => Err(format!("`{token}` is not expected there")),
        }
    }
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || "_.[]".contains(character)
}

fn tokens(text: &str) -> Result<Vec<&str>, String> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let name = rest
            .find(|character| !is_in_name(character))
            .unwrap_or(rest.len());
        let symbols = LEVELS
            .iter()
            .copied()
            .flatten()
            .chain(&["(", ")"])
            .filter(|symbol| rest.starts_with(**symbol));
        let length = match name {
            0 => symbols
                .map(|symbol| symbol.len())
                .max()
                .ok_or_else(|| format!("`{first}` is no operator"))?,
            _ if rest[name..].starts_with("()") => name + 2,
            _ => name,
        };
        tokens.push(&rest[..length]);
        rest = rest[length..].trim_start();
    }
    if tokens.len() > MOST_TOKENS {
        Err(format!("it has more than {MOST_TOKENS} parts"))
    } else {
        Ok(tokens)
    }
}

impl Learner<'_, '_> {
    /// Adds the hints whose names all mean something at this loop.
    pub(super) fn guess_hinted(&mut self) {
        for hint in self.hints {
            if let Some(value) = self.hinted(hint) {
                self.add(self.world().terms.not(self.world().is_zero(value)), None);
            }
        }
    }

    fn hinted(&self, hint: &Hint) -> Option<Term> {
        let (world, terms) = (self.world(), self.world().terms);
        let (operator, [left, right]) = match hint {
            Hint::Number(number) => return Some(world.word(*number)),
            Hint::Name(name) => {
                return self
                    .named(name)
                    .map(|term| resize(terms, term, POINTER_BITS, false));
            }
            Hint::Binary(operator, operands) => (
                *operator,
                [self.hinted(&operands[0])?, self.hinted(&operands[1])?],
            ),
        };
        let is_set = |term| terms.not(world.is_zero(term));
        let arithmetic = [
            ("|", Op::Or),
            ("^", Op::Xor),
            ("&", Op::And),
            ("<<", Op::ShiftLeft),
            (">>", Op::UnsignedShiftRight),
            ("+", Op::Add),
            ("-", Op::Sub),
            ("*", Op::Mul),
            ("/", Op::UnsignedDiv),
            ("%", Op::UnsignedRem),
        ];
        let truth = match operator {
            "||" => terms.or(is_set(left), is_set(right)),
            "&&" => terms.and(is_set(left), is_set(right)),
            "==" => terms.equal(left, right),
            "!=" => terms.not(terms.equal(left, right)),
            "<" => terms.less(left, right),
            ">" => terms.less(right, left),
            "<=" => terms.less_or_equal(left, right),
            ">=" => terms.less_or_equal(right, left),
            _ => {
                return arithmetic
                    .iter()
                    .find(|(spelling, _)| *spelling == operator)
                    .map(|&(_, op)| terms.apply(op, &[left, right]));
            }
        };
        Some(terms.zero_extend(truth, POINTER_BITS))
    }

    fn named(&self, name: &str) -> Option<Term> {
        let world = self.world();
        let is_it = |slot| self.source_name(slot).is_some_and(|own| own == name);
        let changing = self
            .changing
            .iter()
            .find(|changing| !changing.is_anything && is_it(changing.slot))
            .map(|changing| changing.variable);
        let unchanged = Role::BOTH.into_iter().find_map(|role| {
            let variables = self.entry.state(role)?.variables(world);
            (0..variables.len())
                .find(|&index| is_it(Slot::Variable(role, index)))
                .map(|index| variables[index].value.bits)
        });
        let length = self
            .harness
            .open_lengths(world)
            .find(|length| length.name == name)
            .map(|length| length.term);
        changing
            .or(unchanged)
            .or(length)
            .or((name == "k").then_some(self.scope.counter))
    }
}

#[cfg(test)]
mod tests {
    use super::Hint;

    #[test]
    fn operators_bind_as_in_rust() {
        let parse = |text| Hint::parse(text).unwrap();
        assert_eq!(
            parse("c.x & 1 == rust.y + 2 * buf.len()"),
            parse("(c.x & 1) == (rust.y + (2 * buf.len()))")
        );
        assert_eq!(parse("a - b - 0x10 << 1"), parse("((a - b) - 16) << 1"));
        assert_ne!(parse("a - b - c"), parse("a - (b - c)"));
    }

    #[test]
    fn mistakes_are_named() {
        for (text, why) in [
            ("a +", "it ends too early"),
            ("(a", "a `)` is missing"),
            ("a b", "`b` is not expected there"),
            ("a = b", "`=` is no operator"),
            ("9x", "`9x` is not a 64-bit number"),
        ] {
            assert_eq!(Hint::parse(text).unwrap_err(), why);
        }
    }
}
