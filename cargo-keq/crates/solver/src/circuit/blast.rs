//! Turns a region of the graph into a circuit, and decides it.
//!
//! A term at the region's edge, and the result of float arithmetic, may take any value that its
//! facts allow. That only adds behaviours, so "unsatisfiable" holds of the terms too, while a
//! model may be spurious.

use keq_budget::{Cost, charge};
use keq_ir::Op;
use keq_terms::bits::{mask, wrap};
use keq_terms::facts::Facts;
use keq_terms::smt::overlapping_calls;
use keq_terms::store::{Kind, Node, Store, TableData, Term};
use rustc_hash::{FxHashMap, FxHashSet};

use super::tables::Bases;
use super::words::{Word, complement, constant, resized, sign, sign_extended};
use super::{Circuit, Limits, Outcome, Wire};

/// The part of the graph to look at.
pub(crate) struct Region<'a> {
    /// Terms whose operands are not looked at.
    pub edge: &'a FxHashSet<Term>,
    /// Facts that the assertions imply, beyond the store's.
    pub implied: &'a FxHashMap<Term, Facts>,
}

pub(crate) enum Blasted {
    /// The value of each leaf in the region, oldest first. The caller must check it.
    Satisfiable(Vec<(Term, u128)>),
    Unsatisfiable,
    TooLarge,
    TooHard,
}

struct Blaster<'a> {
    store: &'a Store,
    circuit: Circuit,
    words: FxHashMap<Term, Word>,
    bases: Bases,
    /// The results of float operators, so that equal operands give equal results.
    floats: FxHashMap<(Op, Word), Word>,
    roots: Vec<Wire>,
}

pub(crate) fn blast(
    store: &Store,
    assertions: &[Term],
    region: &Region<'_>,
    limits: Limits,
) -> Blasted {
    let mut blaster = Blaster {
        store,
        circuit: Circuit::new(),
        words: FxHashMap::default(),
        bases: Bases::default(),
        floats: FxHashMap::default(),
        roots: Vec::new(),
    };
    let mut leaves = Vec::new();
    for term in store.cone_within(assertions, |term| !region.edge.contains(&term)) {
        let (node, facts) = (store.node(term), store.facts(term));
        let at_edge = region.edge.contains(&term);
        if store.is_leaf(term) && (!at_edge || node.operands.is_empty()) {
            leaves.push(term);
        }
        let word = match at_edge || store.is_leaf(term) {
            true => blaster.any_value(region.implied.get(&term).unwrap_or(facts), node.width),
            false => with_known_bits(blaster.word(node), facts),
        };
        charge(Cost::BIT, word.len() * (1 + node.operands.len()));
        blaster.words.insert(term, word);
        if limits.is_full_at(blaster.circuit.gates.len()) {
            return Blasted::TooLarge;
        }
    }
    for (a, b) in overlapping_calls(store, &leaves) {
        blaster.relate_calls(a, b);
        if limits.is_full_at(blaster.circuit.gates.len()) {
            return Blasted::TooLarge;
        }
    }
    let Blaster {
        mut circuit,
        words,
        mut roots,
        ..
    } = blaster;
    for assertion in assertions {
        roots.extend(circuit.differences(&words[assertion], &[Wire::FALSE]));
    }
    match circuit.decide(&roots, limits) {
        Outcome::Unsatisfiable => Blasted::Unsatisfiable,
        Outcome::TooLarge => Blasted::TooLarge,
        Outcome::Unknown => Blasted::TooHard,
        Outcome::Satisfiable(inputs) => {
            let is_set =
                |wire: &Wire| (!wire.is_constant() && inputs[wire.gate()]) != wire.is_inverted();
            let value = |leaf: Term| {
                words[&leaf]
                    .iter()
                    .rev()
                    .fold(0, |high, wire| high << 1 | u128::from(is_set(wire)))
            };
            Blasted::Satisfiable(leaves.into_iter().map(|leaf| (leaf, value(leaf))).collect())
        }
    }
}

fn with_known_bits(mut word: Word, facts: &Facts) -> Word {
    for (bit, wire) in word
        .iter_mut()
        .enumerate()
        .filter(|(bit, _)| facts.known() >> bit & 1 == 1)
    {
        *wire = Wire::constant(facts.ones >> bit & 1 == 1);
    }
    word
}

impl Blaster<'_> {
    fn any_value(&mut self, facts: &Facts, width: u32) -> Word {
        let word = with_known_bits((0..width).map(|_| self.circuit.input()).collect(), facts);
        let [min, max, signed_min, signed_max] = [
            facts.min,
            facts.max,
            wrap(facts.signed_min, width),
            wrap(facts.signed_max, width),
        ]
        .map(|bits| constant(bits, width));
        if *facts != Facts::unknown(width) {
            let outside = [
                self.circuit.less(&word, &min),
                self.circuit.less(&max, &word),
                self.circuit.signed_less(&word, &signed_min),
                self.circuit.signed_less(&signed_max, &word),
            ];
            self.roots.extend(complement(&outside));
        }
        word
    }

    /// Calls of one function with equal arguments are equal.
    fn relate_calls(&mut self, a: Term, b: Term) {
        let mut reasons = vec![self.circuit.equal(&self.words[&a], &self.words[&b])];
        for (x, y) in self.store.operands(a).iter().zip(self.store.operands(b)) {
            let (x, y) = (&self.words[x], &self.words[y]);
            let width = x.len().max(y.len());
            reasons.push(!self.circuit.equal(&resized(x, width), &resized(y, width)));
        }
        self.roots.push(self.circuit.any(&reasons));
    }

    fn word(&mut self, node: &Node) -> Word {
        let operands: Vec<&[Wire]> = node
            .operands
            .iter()
            .map(|operand| &self.words[operand][..])
            .collect();
        match &node.kind {
            Kind::Constant(bits) => constant(*bits, node.width),
            Kind::Call(_) => unreachable!("a leaf is an input"),
            Kind::Lookup(table) => self.bases.lookup(
                &mut self.circuit,
                self.store.table_data(*table),
                operands[0],
            ),
            Kind::Sum(weights) => {
                let parts: Vec<_> = operands
                    .iter()
                    .copied()
                    .zip(weights.iter().copied())
                    .collect();
                self.circuit
                    .weighted_sum(&parts, weights[operands.len()], node.width)
            }
            // A constant shifted by a variable is a table, and often a linear one.
            Kind::Op(Op::UnsignedShiftRight)
                if self.store.as_constant(node.operands[0]).is_some() =>
            {
                let bits = self.store.facts(node.operands[0]).min;
                let values = (0..node.width).map(|amount| bits >> amount).collect();
                self.bases.lookup(
                    &mut self.circuit,
                    &TableData {
                        values,
                        width: node.width,
                    },
                    operands[1],
                )
            }
            Kind::Op(op) => {
                operator(&mut self.circuit, *op, &operands, node.width).unwrap_or_else(|| {
                    let fresh = || (0..node.width).map(|_| self.circuit.input()).collect();
                    self.floats
                        .entry((*op, operands.concat()))
                        .or_insert_with(fresh)
                        .clone()
                })
            }
        }
    }
}

/// `None` for float arithmetic and mathematical integers.
fn operator(circuit: &mut Circuit, op: Op, operands: &[&[Wire]], width: u32) -> Option<Word> {
    let (a, size) = (operands[0], width as usize);
    let b = *operands.get(1).unwrap_or(&a);
    let reversed = |word: &[Wire]| word.iter().rev().copied().collect::<Word>();
    let exceeds_signed = |circuit: &mut Circuit, exact: Word| {
        let (low, high) = exact.split_at(a.len());
        let differences = circuit.zip(high, &vec![sign(low); high.len()], Circuit::xor);
        vec![circuit.any(&differences)]
    };
    let widened = |extra: usize| [a, b].map(|word| sign_extended(word, word.len() + extra));
    Some(match op {
        Op::Add => circuit.add(a, b, Wire::FALSE).0,
        Op::Sub => circuit.weighted_sum(&[(a, 1), (b, mask(width))], 0, width),
        Op::Mul => operands[1..].iter().fold(a.to_vec(), |product, factor| {
            circuit.multiply(&product, factor)
        }),
        Op::UnsignedDiv => circuit.divide(a, b).0,
        Op::UnsignedRem => circuit.divide(a, b).1,
        Op::SignedDiv => circuit.signed_divide(a, b).0,
        Op::SignedRem => circuit.signed_divide(a, b).1,
        Op::And => circuit.zip(a, b, Circuit::and),
        Op::Or => circuit.zip(a, b, Circuit::or),
        Op::Xor => circuit.zip(a, b, Circuit::xor),
        Op::Not => complement(a),
        Op::ShiftLeft => reversed(&circuit.shift_down(&reversed(a), b, Wire::FALSE)),
        Op::UnsignedShiftRight => circuit.shift_down(a, b, Wire::FALSE),
        Op::SignedShiftRight => circuit.shift_down(a, b, sign(a)),
        Op::RotateLeft => circuit.rotate_left(a, b),
        Op::Equal => vec![circuit.equal(a, b)],
        Op::UnsignedLess => vec![circuit.less(a, b)],
        Op::SignedLess => vec![circuit.signed_less(a, b)],
        Op::UnsignedAddOverflows => vec![circuit.add(a, b, Wire::FALSE).1],
        Op::SignedAddOverflows | Op::SignedSubOverflows => {
            let [a, b] = widened(1);
            let exact = if op == Op::SignedAddOverflows {
                circuit.add(&a, &b, Wire::FALSE)
            } else {
                circuit.subtract(&a, &b)
            };
            exceeds_signed(circuit, exact.0)
        }
        Op::UnsignedMulOverflows => {
            let exact = circuit.multiply(&resized(a, 2 * a.len()), &resized(b, 2 * a.len()));
            vec![circuit.any(&exact[a.len()..])]
        }
        Op::SignedMulOverflows => {
            let [a, b] = widened(a.len());
            let exact = circuit.multiply(&a, &b);
            exceeds_signed(circuit, exact)
        }
        Op::CountOnes => resized(&circuit.count_ones(a), size),
        Op::LeadingZeros => circuit.trailing_zeros(&reversed(a), width),
        Op::TrailingZeros => circuit.trailing_zeros(a, width),
        Op::SwapBytes => a.rchunks(8).flatten().copied().collect(),
        Op::ReverseBits => reversed(a),
        Op::ZeroExtend(_) => resized(a, size),
        Op::SignExtend(_) => sign_extended(a, size),
        Op::Extract { low, .. } => resized(&a[low as usize..], size),
        Op::Concat => operands.iter().rev().copied().flatten().copied().collect(),
        Op::Select => circuit.choose_word(a[0], b, operands[2]),
        Op::FloatLess => vec![circuit.float_less(a, b)],
        Op::FloatEqual => {
            let (ordered, both_zero) = circuit.classify_floats(a, b);
            let same = circuit.equal(a, b);
            let equal = circuit.or(same, both_zero);
            vec![circuit.and(ordered, equal)]
        }
        Op::FloatAdd
        | Op::FloatSub
        | Op::FloatMul
        | Op::FloatDiv
        | Op::FloatMulAdd
        | Op::FloatSqrt
        | Op::FloatRound(_)
        | Op::FloatToFloat(_)
        | Op::SignedToFloat(_)
        | Op::UnsignedToFloat(_)
        | Op::FloatToSigned(_)
        | Op::FloatToUnsigned(_)
        | Op::Integer(_) => return None,
    })
}
