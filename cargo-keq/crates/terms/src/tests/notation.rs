//! Terms written in prefix notation, such as `(+ x (* y 3))`.
//!
//! At a width of `w` bits, `x`, `y`, `z` and `u` have `w` bits, `s` is signed, `h` and `k` have
//! `w / 2` bits, and `c`, `d` and `p` have one. A number has the width of the operand beside it,
//! or else `w`; `W`, `H`, `MAX` and `SIGN` are numbers. `zext` and `sext` extend to `w` bits, `low`
//! and `high` take halves, and `table` looks up a square.

use std::iter::Peekable;

use keq_ir::Op;
use keq_terms::{Reading, Term, Terms};

enum Item {
    Term(Term),
    Number(u128),
}

pub fn parse(terms: &Terms, text: &str, width: u32) -> Term {
    let spaced = text.replace('(', " ( ").replace(')', " ) ");
    match item(terms, &mut spaced.split_whitespace().peekable(), width) {
        Item::Term(term) => term,
        Item::Number(bits) => terms.constant(bits, width),
    }
}

fn item<'a>(
    terms: &Terms,
    words: &mut Peekable<impl Iterator<Item = &'a str>>,
    width: u32,
) -> Item {
    let word = words.next().expect("an operand");
    Item::Term(match word {
        "(" => {
            let (name, mut items) = (words.next().expect("an operator"), Vec::new());
            while words.next_if_eq(&")").is_none() {
                items.push(item(terms, words, width));
            }
            application(terms, name, &items, width)
        }
        "x" | "y" | "z" | "u" => terms.variable(word, width, Reading::Unsigned),
        "s" => terms.variable(word, width, Reading::Signed),
        "h" | "k" => terms.variable(word, width / 2, Reading::Unsigned),
        "c" | "d" | "p" => terms.variable(word, 1, Reading::Bool),
        "true" | "false" => terms.truth(word == "true"),
        "W" => return Item::Number(width.into()),
        "H" => return Item::Number((width / 2).into()),
        "MAX" => return Item::Number(u128::MAX),
        "SIGN" => return Item::Number(1 << (width - 1)),
        _ => {
            let hex = word
                .strip_prefix("0x")
                .map(|digits| i128::from_str_radix(digits, 16));
            return Item::Number(
                hex.unwrap_or_else(|| word.parse())
                    .expect("a number")
                    .cast_unsigned(),
            );
        }
    })
}

fn application(terms: &Terms, name: &str, items: &[Item], width: u32) -> Term {
    let beside = items
        .iter()
        .skip(usize::from(name == "?"))
        .find_map(|item| match item {
            Item::Term(term) => Some(terms.width(*term)),
            Item::Number(_) => None,
        });
    let term = |item: &Item| match *item {
        Item::Term(term) => term,
        Item::Number(bits) => terms.constant(bits, beside.unwrap_or(width)),
    };
    let operands: Vec<Term> = items.iter().map(term).collect();
    let half = terms.width(operands[0]) / 2;
    let op = match name {
        "+" => Op::Add,
        "-" => Op::Sub,
        "*" => Op::Mul,
        "/" => Op::UnsignedDiv,
        "%" => Op::UnsignedRem,
        "/s" => Op::SignedDiv,
        "%s" => Op::SignedRem,
        "&" => Op::And,
        "|" => Op::Or,
        "^" => Op::Xor,
        "!" => Op::Not,
        "<<" => Op::ShiftLeft,
        ">>" => Op::UnsignedShiftRight,
        ">>s" => Op::SignedShiftRight,
        "rotl" => Op::RotateLeft,
        "==" => Op::Equal,
        "<" => Op::UnsignedLess,
        "<s" => Op::SignedLess,
        "+!" => Op::UnsignedAddOverflows,
        "*!" => Op::UnsignedMulOverflows,
        "+s!" => Op::SignedAddOverflows,
        "-s!" => Op::SignedSubOverflows,
        "*s!" => Op::SignedMulOverflows,
        "*f" => Op::FloatMul,
        "/f" => Op::FloatDiv,
        "<f" => Op::FloatLess,
        "single" => Op::FloatToFloat(32),
        "double" => Op::FloatToFloat(64),
        "signed_float" => Op::SignedToFloat(width),
        "count" => Op::CountOnes,
        "swap" => Op::SwapBytes,
        "reverse" => Op::ReverseBits,
        "zext" => Op::ZeroExtend(width),
        "sext" => Op::SignExtend(width),
        "low" => Op::Extract {
            low: 0,
            width: half,
        },
        "high" => Op::Extract {
            low: half,
            width: half,
        },
        "++" => Op::Concat,
        "?" => Op::Select,
        "table" => {
            let squares: Vec<u128> = (0..24).map(|index| index * index).collect();
            return terms.lookup(terms.table(&squares, width), operands[0]);
        }
        _ => return terms.call(terms.function(name, width), &operands),
    };
    match operands[..] {
        [first, _, _, ..] if op != Op::Select => operands[1..]
            .iter()
            .fold(first, |a, &b| terms.apply(op, &[a, b])),
        _ => terms.apply(op, &operands),
    }
}
