//! Terms as text that users store. Every later release reads it with the same meaning, so the
//! names here never change, and the text does not depend on the normal forms.
//!
//! ```text
//! 16:64                        a constant and its width
//! |n|:32   (|buf|:8 0:64)      a variable, and a call of an uninterpreted function
//! (extract 0 8 |n|:32)         an operator, its numbers, and its operands
//! @1 = (not |c|:1); (or @1 …)  a term that is used more than once
//! ```

use keq_ir::{MAX_BITS, Op, Rounding};
use rustc_hash::FxHashMap;

use crate::bits::mask;
use crate::store::{Kind, Reading, Store, Term};
use crate::terms::Terms;

const TABLE: &str = "table";

/// The operators that take no numbers.
const PLAIN: [(&str, Op); 43] = [
    ("add", Op::Add),
    ("sub", Op::Sub),
    ("mul", Op::Mul),
    ("udiv", Op::UnsignedDiv),
    ("sdiv", Op::SignedDiv),
    ("urem", Op::UnsignedRem),
    ("srem", Op::SignedRem),
    ("and", Op::And),
    ("or", Op::Or),
    ("xor", Op::Xor),
    ("not", Op::Not),
    ("shl", Op::ShiftLeft),
    ("lshr", Op::UnsignedShiftRight),
    ("ashr", Op::SignedShiftRight),
    ("rotl", Op::RotateLeft),
    ("eq", Op::Equal),
    ("ult", Op::UnsignedLess),
    ("slt", Op::SignedLess),
    ("uadd-overflows", Op::UnsignedAddOverflows),
    ("sadd-overflows", Op::SignedAddOverflows),
    ("ssub-overflows", Op::SignedSubOverflows),
    ("umul-overflows", Op::UnsignedMulOverflows),
    ("smul-overflows", Op::SignedMulOverflows),
    ("count-ones", Op::CountOnes),
    ("leading-zeros", Op::LeadingZeros),
    ("trailing-zeros", Op::TrailingZeros),
    ("swap-bytes", Op::SwapBytes),
    ("reverse-bits", Op::ReverseBits),
    ("concat", Op::Concat),
    ("if", Op::Select),
    ("fadd", Op::FloatAdd),
    ("fsub", Op::FloatSub),
    ("fmul", Op::FloatMul),
    ("fdiv", Op::FloatDiv),
    ("fma", Op::FloatMulAdd),
    ("fsqrt", Op::FloatSqrt),
    ("floor", Op::FloatRound(Rounding::Down)),
    ("ceil", Op::FloatRound(Rounding::Up)),
    ("trunc", Op::FloatRound(Rounding::TowardZero)),
    ("round", Op::FloatRound(Rounding::NearestAway)),
    ("rint", Op::FloatRound(Rounding::NearestEven)),
    ("feq", Op::FloatEqual),
    ("flt", Op::FloatLess),
];

type Conversion = (&'static str, fn(u32) -> Op);

/// The operators whose one number is the width of their result.
const CONVERSIONS: [Conversion; 7] = [
    ("zext", Op::ZeroExtend),
    ("sext", Op::SignExtend),
    ("float-to-float", Op::FloatToFloat),
    ("signed-to-float", Op::SignedToFloat),
    ("unsigned-to-float", Op::UnsignedToFloat),
    ("float-to-signed", Op::FloatToSigned),
    ("float-to-unsigned", Op::FloatToUnsigned),
];

fn spell(op: Op, width: u32) -> Option<String> {
    if let Op::Extract { low, width } = op {
        return Some(format!("extract {low} {width}"));
    }
    let plain = PLAIN.iter().find(|&&(_, own)| own == op);
    let conversion = CONVERSIONS.iter().find(|(_, make)| make(width) == op);
    (plain.map(|(name, _)| (*name).to_owned()))
        .or_else(|| conversion.map(|(name, _)| format!("{name} {width}")))
}

fn operator(name: &str, numbers: &[u128]) -> Option<Op> {
    let small = |&number: &u128| u32::try_from(number).ok();
    match numbers {
        [] => Some(PLAIN.iter().find(|(own, _)| *own == name)?.1),
        [width] => Some(CONVERSIONS.iter().find(|(own, _)| *own == name)?.1(small(
            width,
        )?)),
        [low, width] if name == "extract" => Some(Op::Extract {
            low: small(low)?,
            width: small(width)?,
        }),
        _ => None,
    }
}

fn write(store: &Store, root: Term) -> Option<String> {
    let cone = store.cone(&[root]);
    let mut uses = FxHashMap::<Term, usize>::default();
    for &operand in cone.iter().flat_map(|&term| store.operands(term)) {
        *uses.entry(operand).or_default() += 1;
    }
    let (mut texts, mut statements) = (FxHashMap::<Term, String>::default(), Vec::new());
    for term in cone {
        let node = store.node(term);
        let operands = Vec::from_iter(node.operands.iter().map(|operand| &*texts[operand]));
        let list = |head: &str| format!("({head} {})", operands.join(" "));
        let width = node.width;
        let mut text = match &node.kind {
            Kind::Constant(bits) => format!("{bits}:{width}"),
            Kind::Call(function) => {
                let name = Some(&store.symbol(*function).name).filter(|it| !it.contains('|'))?;
                let head = format!("|{name}|:{width}");
                if operands.is_empty() {
                    head
                } else {
                    list(&head)
                }
            }
            Kind::Lookup(table) => {
                let values = store.table_data(*table).values.iter();
                let values = String::from_iter(values.map(|value| format!(" {value}")));
                list(&format!("{TABLE} {width}{values}"))
            }
            Kind::Sum(weights) => {
                let products =
                    operands
                        .iter()
                        .zip(&**weights)
                        .map(|(text, &weight)| match weight {
                            1 => format!(" {text}"),
                            _ => format!(" (mul {weight}:{width} {text})"),
                        });
                let constant = weights[operands.len()];
                format!("(add{} {constant}:{width})", String::from_iter(products))
            }
            Kind::Op(op) => list(&spell(*op, width)?),
        };
        if !operands.is_empty() && uses.get(&term) > Some(&1) {
            let label = format!("@{}", statements.len() + 1);
            statements.push(format!("{label} = {text}"));
            text = label;
        }
        // Keeping these would take memory by the square of the depth.
        for operand in node.operands.iter().filter(|it| uses[it] == 1) {
            texts.remove(operand);
        }
        texts.insert(term, text);
    }
    statements.push(texts.remove(&root)?);
    Some(statements.join("; "))
}

/// Splits `text` at white space, and around the punctuation that is not within a name.
fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let mut is_in_name = false;
        let ends = |one: char| {
            is_in_name ^= one == '|';
            !is_in_name && (one.is_whitespace() || "();".contains(one))
        };
        let (token, after) = rest.split_at(rest.find(ends).map_or(rest.len(), |end| end.max(1)));
        rest = after;
        Some(token).filter(|token| !token.is_empty())
    })
}

/// `what:width`.
fn sized(token: &str) -> Option<(&str, u32)> {
    let (what, width) = token.rsplit_once(':')?;
    let width = width.parse().ok()?;
    (1..=MAX_BITS).contains(&width).then_some((what, width))
}

/// `|name|:width`.
fn symbol(token: &str) -> Option<(&str, u32)> {
    let (name, width) = sized(token)?;
    Some((name.strip_prefix('|')?.strip_suffix('|')?, width))
}

/// An opened parenthesis, and what has followed it.
#[derive(Default)]
struct List<'t> {
    head: &'t str,
    numbers: Vec<u128>,
    operands: Vec<Term>,
}

impl Terms {
    /// `term` as text to store; `None` if the text has no way to say it.
    pub fn to_text(&self, term: Term) -> Option<String> {
        write(&self.store.borrow(), term)
    }

    /// Reads what [`Self::to_text`] wrote. `replace` may give, for a variable's name and width, a
    /// term of that width to stand in for it. The error is the token that makes no sense.
    pub fn parse_text<'t>(
        &self,
        text: &'t str,
        mut replace: impl FnMut(&str, u32) -> Option<Term>,
    ) -> Result<Term, &'t str> {
        let mut labelled = FxHashMap::default();
        let (mut label, mut whole, mut open) = (None, None, Vec::<List>::new());
        let mut tokens = tokens(text).peekable();
        while let Some(token) = tokens.next() {
            let term = if token == ";" && open.is_empty() {
                let (label, term) = label.take().zip(whole.take()).ok_or(token)?;
                labelled.insert(label, term);
                continue;
            } else if whole.is_some() {
                return Err(token);
            } else if open.is_empty() && label.is_none() && tokens.next_if_eq(&"=").is_some() {
                label = Some(token);
                continue;
            } else if token == "(" {
                let head = tokens.next().ok_or(token)?;
                open.push(List {
                    head,
                    ..List::default()
                });
                continue;
            } else if token == ")" {
                let list = open.pop().ok_or(token)?;
                self.close(&list).ok_or(list.head)?
            } else if let (Ok(number), Some(list)) = (token.parse(), open.last_mut()) {
                list.numbers.push(number);
                continue;
            } else if let Some((name, width)) = symbol(token) {
                (replace(name, width).filter(|&term| self.width(term) == width))
                    .unwrap_or_else(|| self.variable(name, width, Reading::Unsigned))
            } else if let Some((digits, width)) = sized(token) {
                let bits = digits.parse().ok().filter(|&bits| bits <= mask(width));
                self.constant(bits.ok_or(token)?, width)
            } else {
                *labelled.get(token).ok_or(token)?
            };
            match open.last_mut() {
                Some(list) => list.operands.push(term),
                None => whole = Some(term),
            }
        }
        whole.filter(|_| label.is_none()).ok_or("the end")
    }

    fn close(&self, list: &List) -> Option<Term> {
        let (numbers, operands) = (&list.numbers[..], &list.operands[..]);
        if let (Some((name, width)), [], [_, ..]) = (symbol(list.head), numbers, operands) {
            return Some(self.call(self.function(name, width), operands));
        }
        if let (TABLE, [width, values @ ..], &[index]) = (list.head, numbers, operands) {
            let width = u32::try_from(*width).ok()?;
            let is_table = (1..=MAX_BITS).contains(&width) && !values.is_empty();
            return is_table.then(|| self.lookup(self.table(values, width), index));
        }
        let op = operator(list.head, numbers)?;
        let apply = |operands: &[Term]| {
            let widths = Vec::from_iter(operands.iter().map(|&operand| self.width(operand)));
            op.result_width(&widths).map(|_| self.apply(op, operands))
        };
        match (op, operands) {
            (Op::Add | Op::Mul | Op::Concat, [first, rest @ ..]) => {
                rest.iter().try_fold(*first, |a, &b| apply(&[a, b]))
            }
            _ => apply(operands),
        }
    }

    /// The name of the variable or function that `leaf` reads, and its arguments.
    pub fn as_leaf(&self, leaf: Term) -> Option<(String, Vec<Term>)> {
        let store = self.store.borrow();
        let Kind::Call(function) = store.node(leaf).kind else {
            return None;
        };
        Some((
            store.symbol(function).name.clone(),
            store.operands(leaf).to_vec(),
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::{CONVERSIONS, PLAIN};
    use crate::{Reading, Terms};

    #[test]
    fn every_operator_is_read_as_it_was_written() {
        let terms = Terms::without_rewriting();
        let [c, a, b, d] = [("c", 1), ("a (x);", 32), ("b", 32), ("d", 32)]
            .map(|(name, width)| terms.variable(name, width, Reading::Unsigned));
        let conversions = CONVERSIONS.iter().map(|(_, make)| make(64));
        for op in PLAIN.iter().map(|&(_, op)| op).chain(conversions) {
            let fits = |operands: &&[_]| {
                let widths = Vec::from_iter(operands.iter().map(|&it| terms.width(it)));
                op.result_width(&widths).is_some()
            };
            let choices: [&[_]; 4] = [&[a], &[a, b], &[a, b, d], &[c, a, b]];
            let term = terms.apply(op, choices.into_iter().find(fits).unwrap());
            let text = terms.to_text(term).unwrap();
            assert_eq!(terms.parse_text(&text, |_, _| None), Ok(term), "{text}");
        }
    }

    #[test]
    fn sums_tables_calls_and_shared_terms_are_kept() {
        let terms = Terms::new();
        let i = terms.variable("i", 8, Reading::Unsigned);
        let byte = terms.call(terms.function("buf", 8), &[i]);
        let looked_up = terms.lookup(terms.table(&[7, 0, 255, 31, 2], 8), byte);
        let sum = terms.sub(
            terms.mul(looked_up, i),
            terms.add(byte, terms.constant(3, 8)),
        );
        let term = terms.concat(terms.extract(i, 2, 3), sum);
        let text = terms.to_text(term).unwrap();
        assert!(text.starts_with("@1 = (|buf|:8 |i|:8); "), "{text}");
        assert_eq!(terms.parse_text(&text, |_, _| None), Ok(term), "{text}");
    }

    #[test]
    fn damaged_text_is_refused_with_the_token() {
        for (text, token) in [
            ("", "the end"),
            ("(not 1:1", "the end"),
            ("1:1)", ")"),
            ("1:1 1:1", "1:1"),
            ("2:1", "2:1"),
            ("1:0", "1:0"),
            ("|x|:129", "|x|:129"),
            ("|x:1", "|x:1"),
            ("(and 1:1 1:2)", "and"),
            ("(add)", "add"),
            ("(nand 1:1 1:1)", "nand"),
            ("(extract 4 8 |x|:8)", "extract"),
            ("(table 0 1 |x|:8)", "table"),
            ("(not @1)", "@1"),
            ("@1 = 1:1", "the end"),
        ] {
            assert_eq!(
                Terms::new().parse_text(text, |_, _| None),
                Err(token),
                "{text}"
            );
        }
    }
}
