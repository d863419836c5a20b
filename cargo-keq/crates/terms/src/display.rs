//! Terms in source-like notation. It is for people: extensions are implicit, as in C.

use keq_ir::Op;

use crate::background::float_value;
use crate::bits::{mask, signed, wrap};
use crate::bounds::{Bounds, bound};
use crate::facts::Facts;
use crate::store::{Kind, Reading, Store, Term};

/// Operands nested more deeply than this are left out.
const MAX_DEPTH: u32 = 24;

/// How tightly an operator binds, loosest first, as in Rust.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    Choice,
    Or,
    And,
    Comparison,
    Bitwise,
    Shift,
    Sum,
    Product,
    Tight,
}

struct Text(String, Binding);

impl Text {
    /// The text as an operand of an operator that binds like `outer`.
    fn under(self, outer: Binding) -> String {
        let is_unclear =
            matches!(outer, Binding::Bitwise | Binding::Shift) && self.1 < Binding::Tight;
        if self.1 <= outer && self.1 < Binding::Tight || is_unclear {
            format!("({})", self.0)
        } else {
            self.0
        }
    }

    fn joined(mut parts: Vec<Self>, operator: &str, binding: Binding) -> Self {
        if parts.len() == 1 {
            return parts.remove(0);
        }
        let parts: Vec<String> = parts.into_iter().map(|part| part.under(binding)).collect();
        Self(parts.join(&format!(" {operator} ")), binding)
    }
}

pub(crate) fn render(
    store: &Store,
    term: Term,
    reading: Option<Reading>,
    max_chars: usize,
) -> String {
    let mut printer = Printer {
        store,
        fuel: max_chars,
        depth: 0,
    };
    let text = printer
        .text(term, reading.unwrap_or_else(|| printer.reading(term)))
        .0;
    if text.chars().count() <= max_chars {
        return text;
    }
    text.chars()
        .take(max_chars.saturating_sub(1))
        .chain(['…'])
        .take(max_chars)
        .collect()
}

fn number(bits: u128, width: u32, reading: Reading) -> Text {
    let text = match reading {
        Reading::Bool if bits <= 1 => (bits == 1).to_string(),
        Reading::Signed => signed(bits, width).to_string(),
        Reading::Float if width == 32 => format!("{:?}", float_value(bits, width) as f32),
        Reading::Float if width == 64 => format!("{:?}", float_value(bits, width)),
        _ if bits > 0xffff && !bits.is_multiple_of(100) => format!("{bits:#x}"),
        _ => bits.to_string(),
    };
    Text(text, Binding::Tight)
}

/// Which of two adjacent bounds a programmer would rather have written.
fn roundness(value: i128) -> (bool, bool, bool) {
    (value == 0, value % 10 == 0, value % 2 == 0)
}

struct Printer<'a> {
    store: &'a Store,
    /// How many more terms may be printed; a shared term is printed at each use.
    fuel: usize,
    depth: u32,
}

impl Printer<'_> {
    /// The reading of the variable or operator that `term` seems to take its type from.
    fn reading(&self, mut term: Term) -> Reading {
        if self.store.width(term) == 1 {
            return Reading::Bool;
        }
        for _ in 0..MAX_DEPTH {
            let node = self.store.node(term);
            let operands = match node.kind {
                Kind::Call(function) => return self.store.symbol(function).reading,
                Kind::Op(Op::SignedDiv | Op::SignedRem | Op::FloatToSigned(_)) => {
                    return Reading::Signed;
                }
                Kind::Op(Op::FloatToUnsigned(_)) | Kind::Lookup(_) => break,
                _ if crate::smt::is_float(self.store, term) => return Reading::Float,
                Kind::Op(Op::Select) => &node.operands[1..],
                _ => &node.operands[..],
            };
            match operands
                .iter()
                .find(|&&operand| self.store.as_constant(operand).is_none())
            {
                Some(&operand) if self.store.width(operand) > 1 => term = operand,
                _ => break,
            }
        }
        Reading::Unsigned
    }

    fn text(&mut self, term: Term, reading: Reading) -> Text {
        if self.fuel == 0 || self.depth == MAX_DEPTH {
            return Text("…".to_owned(), Binding::Tight);
        }
        self.fuel -= 1;
        self.depth += 1;
        let text = match self.store.width(term) {
            1 if self.store.as_constant(term).is_none() => self.junction(term, false),
            _ => self.value(term, reading),
        };
        self.depth -= 1;
        text
    }

    fn natural(&mut self, term: Term) -> Text {
        self.text(term, self.reading(term))
    }

    fn infix(
        &mut self,
        operands: &[Term],
        reading: Reading,
        operator: &str,
        binding: Binding,
    ) -> Text {
        Text::joined(
            operands
                .iter()
                .map(|&operand| self.text(operand, reading))
                .collect(),
            operator,
            binding,
        )
    }

    fn list(&mut self, operands: &[Term]) -> String {
        operands
            .iter()
            .map(|&operand| self.natural(operand).0)
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// A truth value or its negation, as a conjunction or disjunction with bounds merged.
    fn junction(&mut self, term: Term, negated: bool) -> Text {
        let store = self.store;
        let (inner, flipped) = store.strip_not(term);
        if store.op(inner) == Some(Op::And) && flipped != negated {
            let conjuncts = store.conjuncts(&[inner]);
            let parts = conjuncts
                .iter()
                .map(|&conjunct| self.literal(conjunct, true))
                .collect();
            return Text::joined(parts, "||", Binding::Or);
        }
        let conjuncts = match store.op(inner) {
            Some(Op::And) => store.conjuncts(&[inner]),
            _ => return self.literal(term, negated),
        };
        let mut bounded = Vec::<(Term, Bounds)>::new();
        let mut order = Vec::new();
        for conjunct in conjuncts {
            let Some((subject, bound)) = bound(store, conjunct) else {
                order.push(Err(conjunct));
                continue;
            };
            let position = bounded
                .iter()
                .position(|(known, _)| *known == subject)
                .unwrap_or_else(|| {
                    let width = store.width(subject);
                    order.push(Ok(bounded.len()));
                    bounded.push((subject, Bounds::new(Facts::unknown(width), width)));
                    bounded.len() - 1
                });
            bounded[position].1.add(bound);
        }
        let mut parts = Vec::new();
        for item in order {
            match item {
                Ok(position) => {
                    parts.extend(self.bounds(bounded[position].0, &mut bounded[position].1))
                }
                Err(conjunct) => parts.push(self.literal(conjunct, false)),
            }
        }
        Text::joined(parts, "&&", Binding::And)
    }

    fn bounds(&mut self, subject: Term, bounds: &mut Bounds) -> Vec<Text> {
        let (width, reading) = (self.store.width(subject), self.reading(subject));
        let (stated, any) = (bounds.facts, Facts::unknown(width));
        if !bounds.settle() {
            return vec![number(0, 1, Reading::Bool)];
        }
        let is_signed = match (
            (stated.min, stated.max) != (0, any.max),
            stated.signed_min != any.signed_min || stated.signed_max != any.signed_max,
        ) {
            (false, true) => {
                reading == Reading::Signed || stated.signed_min < 0 && stated.signed_max >= 0
            }
            (true, false) => false,
            _ => reading == Reading::Signed,
        };
        let name = self.natural(subject).under(Binding::Comparison);
        let compare = |operator: &str, bits: u128, is_signed: bool| {
            let reading = if is_signed {
                Reading::Signed
            } else {
                Reading::Unsigned
            };
            Text(
                format!(
                    "{name} {operator} {}",
                    number(bits & mask(width), width, reading).0
                ),
                Binding::Comparison,
            )
        };
        let facts = bounds.facts.tightened(width);
        if facts.min == facts.max {
            return vec![compare("==", facts.min, reading == Reading::Signed)];
        }
        let mut parts = Vec::new();
        let mut range = |min: u128, max: u128, (least, most): (u128, u128), is_signed: bool| {
            let value = |bits: u128| {
                if is_signed {
                    signed(bits & mask(width), width)
                } else {
                    bits.cast_signed()
                }
            };
            let ends = [
                (min, least, min.wrapping_sub(1), ">=", ">"),
                (max, most, max.wrapping_add(1), "<=", "<"),
            ];
            for (end, limit, beyond, inclusive, strict) in ends {
                if end != limit && roundness(value(end)) > roundness(value(beyond)) {
                    parts.push(compare(inclusive, end, is_signed));
                } else if end != limit {
                    parts.push(compare(strict, beyond, is_signed));
                }
            }
        };
        let signed_limits = (wrap(any.signed_min, width), wrap(any.signed_max, width));
        let one_range_tells_all = facts.known() >> (width - 1) == 1;
        let stated = if one_range_tells_all { facts } else { stated };
        if is_signed || !one_range_tells_all {
            range(
                wrap(stated.signed_min, width),
                wrap(stated.signed_max, width),
                signed_limits,
                true,
            );
        }
        if !is_signed || !one_range_tells_all {
            range(stated.min, stated.max, (0, any.max), false);
        }
        let inside = bounds
            .excluded
            .iter()
            .filter(|&&bits| !stated.meet(&Facts::exactly(bits, width)).is_empty());
        parts.extend(inside.map(|&bits| compare("!=", bits, reading == Reading::Signed)));
        parts
    }

    /// One conjunct or its negation.
    fn literal(&mut self, term: Term, negated: bool) -> Text {
        let store = self.store;
        let (atom, flipped) = store.strip_not(term);
        let negated = negated != flipped;
        if self.fuel == 0 || self.depth == MAX_DEPTH {
            return Text("…".to_owned(), Binding::Tight);
        }
        if let Some((subject, bound)) = crate::bounds::bound_if(store, atom, negated) {
            let mut bounds =
                Bounds::new(Facts::unknown(store.width(subject)), store.width(subject));
            bounds.add(bound);
            return Text::joined(self.bounds(subject, &mut bounds), "&&", Binding::And);
        }
        let operands = store.operands(atom);
        let (reading, operator) = match (store.op(atom), negated) {
            (Some(Op::And), _) => {
                self.depth += 1;
                let text = self.junction(atom, negated);
                self.depth -= 1;
                return text;
            }
            (Some(Op::Equal), false) | (Some(Op::Xor), true) => (self.reading(operands[0]), "=="),
            (Some(Op::Equal), true) | (Some(Op::Xor), false) => (self.reading(operands[0]), "!="),
            (Some(Op::UnsignedLess), _) => (Reading::Unsigned, if negated { ">=" } else { "<" }),
            (Some(Op::SignedLess), _) => (Reading::Signed, if negated { ">=" } else { "<" }),
            (Some(Op::FloatEqual), _) => (Reading::Float, if negated { "!=" } else { "==" }),
            (Some(Op::FloatLess), false) => (Reading::Float, "<"),
            (_, false) => return self.value(atom, Reading::Bool),
            (_, true) => {
                return Text(
                    format!("!{}", self.text(atom, Reading::Bool).under(Binding::Tight)),
                    Binding::Tight,
                );
            }
        };
        self.infix(operands, reading, operator, Binding::Comparison)
    }

    fn value(&mut self, term: Term, reading: Reading) -> Text {
        let store = self.store;
        let (node, width) = (store.node(term), store.width(term));
        let operands = &node.operands[..];
        if let Some((condition, set, clear)) = store.as_choice(term) {
            let [set, clear] = [set, clear].map(|bits| number(bits, width, reading).0);
            let condition = self.natural(condition).under(Binding::Choice);
            return Text(format!("{condition} ? {set} : {clear}"), Binding::Choice);
        }
        let op = match &node.kind {
            Kind::Constant(bits) => return number(*bits, width, reading),
            Kind::Sum(weights) => return self.sum(operands, weights, width, reading),
            Kind::Lookup(_) => {
                return Text(format!("table[{}]", self.list(operands)), Binding::Tight);
            }
            Kind::Call(function) => {
                let name = &store.symbol(*function).name;
                let text = match operands.len() {
                    0 => name.clone(),
                    1 => format!("{name}[{}]", self.list(operands)),
                    _ => format!("{name}({})", self.list(operands)),
                };
                return Text(text, Binding::Tight);
            }
            Kind::Op(op) => *op,
        };
        let (reading, operator, binding) = match op {
            Op::Add => (reading, "+", Binding::Sum),
            Op::Sub => (reading, "-", Binding::Sum),
            Op::Mul => (reading, "*", Binding::Product),
            Op::UnsignedDiv => (Reading::Unsigned, "/", Binding::Product),
            Op::UnsignedRem => (Reading::Unsigned, "%", Binding::Product),
            Op::SignedDiv => (Reading::Signed, "/", Binding::Product),
            Op::SignedRem => (Reading::Signed, "%", Binding::Product),
            Op::FloatAdd => (Reading::Float, "+", Binding::Sum),
            Op::FloatSub => (Reading::Float, "-", Binding::Sum),
            Op::FloatMul => (Reading::Float, "*", Binding::Product),
            Op::FloatDiv => (Reading::Float, "/", Binding::Product),
            Op::And => (Reading::Unsigned, "&", Binding::Bitwise),
            Op::Or => (Reading::Unsigned, "|", Binding::Bitwise),
            Op::Xor => (Reading::Unsigned, "^", Binding::Bitwise),
            Op::ShiftLeft => (reading, "<<", Binding::Shift),
            Op::UnsignedShiftRight | Op::SignedShiftRight => (reading, ">>", Binding::Shift),
            Op::ZeroExtend(_) | Op::SignExtend(_) => return self.natural(operands[0]),
            Op::Not => {
                return Text(
                    format!("!{}", self.text(operands[0], reading).under(Binding::Tight)),
                    Binding::Tight,
                );
            }
            Op::Extract { low, .. } => return self.slice(operands[0], low, width),
            Op::Concat => return self.pieces(operands),
            Op::Select => {
                let condition = self.natural(operands[0]).under(Binding::Choice);
                let set = self.text(operands[1], reading).under(Binding::Choice);
                return Text(
                    format!(
                        "{condition} ? {set} : {}",
                        self.text(operands[2], reading).0
                    ),
                    Binding::Choice,
                );
            }
            _ => {
                return Text(
                    format!("{}({})", function_name(op), self.list(operands)),
                    Binding::Tight,
                );
            }
        };
        self.infix(operands, reading, operator, binding)
    }

    fn sum(&mut self, operands: &[Term], weights: &[u128], width: u32, reading: Reading) -> Text {
        let mut parts = Vec::new();
        for (position, &weight) in weights
            .iter()
            .enumerate()
            .filter(|&(_, &weight)| weight != 0)
        {
            let weight = signed(weight, width);
            let size = number(weight.unsigned_abs(), width, Reading::Unsigned).0;
            let text = match operands.get(position) {
                None => size,
                Some(&term)
                    if weight == 1
                        && matches!(self.store.node(term).kind, Kind::Sum(_))
                        && position == 0 =>
                {
                    self.text(term, reading).0
                }
                Some(&term) if weight.unsigned_abs() == 1 => {
                    self.text(term, reading).under(Binding::Sum)
                }
                Some(&term) => format!(
                    "{size} * {}",
                    self.text(term, reading).under(Binding::Product)
                ),
            };
            parts.push((weight < 0, text));
        }
        parts.sort_by_key(|&(is_negative, _)| is_negative);
        let binding = if matches!(parts[..], [(false, _)]) {
            Binding::Product
        } else {
            Binding::Sum
        };
        let mut text = String::new();
        for (is_negative, part) in parts {
            text += match (text.is_empty(), is_negative) {
                (true, false) => "",
                (true, true) => "-",
                (false, false) => " + ",
                (false, true) => " - ",
            };
            text += &part;
        }
        Text(text, binding)
    }

    fn slice(&mut self, base: Term, low: u32, width: u32) -> Text {
        let mut text = self.natural(base);
        if low > 0 {
            text = Text(
                format!("{} >> {low}", text.under(Binding::Shift)),
                Binding::Shift,
            );
        }
        if low + width < self.store.width(base) {
            text = Text(
                format!("{} & {:#x}", text.under(Binding::Bitwise), mask(width)),
                Binding::Bitwise,
            );
        }
        text
    }

    fn pieces(&mut self, pieces: &[Term]) -> Text {
        let store = self.store;
        let pieces = if store.sign_copies(pieces) > 0 {
            &pieces[1..]
        } else {
            pieces
        };
        let mut shift: u32 = pieces.iter().map(|&piece| store.width(piece)).sum();
        let (mut parts, mut constant) = (Vec::new(), 0);
        for (position, &piece) in pieces.iter().enumerate() {
            shift -= store.width(piece);
            if let Some(bits) = store.as_constant(piece) {
                constant |= bits << shift;
                continue;
            }
            // Shifting left drops the top bits by itself.
            let (base, low) = store.as_slice(piece);
            let is_shifted_whole =
                position == 0 && low == 0 && store.width(base) == store.width(piece) + shift;
            let text = self.natural(if is_shifted_whole { base } else { piece });
            parts.push(match shift {
                0 => text,
                _ => Text(
                    format!("{} << {shift}", text.under(Binding::Shift)),
                    Binding::Shift,
                ),
            });
        }
        if constant != 0 {
            parts.push(number(constant, 128, Reading::Unsigned));
        }
        Text::joined(parts, "|", Binding::Bitwise)
    }
}

/// `CountOnes` as `count_ones`, and `FloatToSigned(32)` as `float_to_signed_32`.
fn function_name(op: Op) -> String {
    let mut name = String::new();
    for letter in format!("{op:?}").chars().filter(|&letter| letter != ')') {
        if (letter.is_ascii_uppercase() || letter == '(')
            && !name.is_empty()
            && !name.ends_with('_')
        {
            name.push('_');
        }
        name.extend(Some(letter.to_ascii_lowercase()).filter(|&letter| letter != '('));
    }
    name
}
