//! Rewrites what a goal says of single bytes as look-ups in tables of truth values.
//!
//! Masks, case folding and the decoding of UTF-8 are not linear, but each class of bytes is a few ranges.

use keq_budget::{Cost, charge};
use keq_ir::{Op, mask};
use keq_terms::model::Model;
use keq_terms::store::{Kind, Store, Term};
use rustc_hash::FxHashMap;

const BYTE_BITS: u32 = 8;
/// A comparison is moved down through so many choices and pieces.
const DEEPEST: u32 = 24;

#[derive(Default)]
pub(crate) struct Classes {
    /// Each is equal to its key.
    images: FxHashMap<Term, Term>,
    /// The one byte that each term is a function of.
    sources: FxHashMap<Term, Option<Term>>,
    ranges: FxHashMap<(Term, u128, u128), Term>,
}

impl Classes {
    /// An equal goal.
    pub fn rewrite(&mut self, store: &mut Store, goal: &[Term]) -> Vec<Term> {
        for term in store.cone_within(goal, |it| !self.images.contains_key(&it)) {
            if self.images.contains_key(&term) {
                continue;
            }
            let operands = Vec::from_iter(store.operands(term).iter().map(|it| self.images[it]));
            let rebuilt = match operands == store.operands(term) {
                true => term,
                false => store.rebuild(term, &operands),
            };
            let image = self
                .tabulated(store, rebuilt)
                .or_else(|| self.comparison(store, rebuilt));
            self.images.insert(term, image.unwrap_or(rebuilt));
        }
        store.conjuncts_in_order(&Vec::from_iter(goal.iter().map(|it| self.images[it])))
    }

    fn source(&mut self, store: &Store, root: Term) -> Option<Term> {
        for term in store.cone_within(&[root], |it| !self.sources.contains_key(&it)) {
            if self.sources.contains_key(&term) {
                continue;
            }
            let operands = store
                .operands(term)
                .iter()
                .filter(|&&it| store.as_constant(it).is_none());
            let mut sources = operands.map(|it| self.sources[it]);
            let shared = sources
                .next()
                .flatten()
                .filter(|&first| sources.all(|it| it == Some(first)));
            let is_byte =
                (2..=BYTE_BITS).contains(&store.width(term)) && store.as_constant(term).is_none();
            let source = shared
                .filter(|_| !store.is_leaf(term))
                .or(is_byte.then_some(term));
            self.sources.insert(term, source);
        }
        self.sources[&root]
    }

    /// The same truth value as one look-up, if it depends on only a byte.
    fn tabulated(&mut self, store: &mut Store, root: Term) -> Option<Term> {
        let source = (store.width(root) == 1).then(|| self.source(store, root))??;
        let (cone, any) = (
            store.cone_within(&[root], |it| it != source),
            Model::zeros(),
        );
        let (count, mut columns) = (
            1 << store.width(source),
            FxHashMap::<Term, Vec<u128>>::default(),
        );
        charge(Cost::CONSTANT, cone.len() * count);
        for term in cone {
            let value = |byte: usize| {
                let operands = store
                    .operands(term)
                    .iter()
                    .map(|it| (columns[it][byte], store.width(*it)));
                any.evaluate_node(
                    store,
                    store.node(term),
                    &operands.collect::<smallvec::SmallVec<[_; 4]>>(),
                )
            };
            let column = (0..count).map(|it| {
                if term == source {
                    it as u128
                } else {
                    value(it)
                }
            });
            let column = column.collect();
            columns.insert(term, column);
        }
        let table = store.table(&columns[&root], 1);
        Some(store.lookup(table, source))
    }

    /// The same comparison with a constant, of the bytes that a number is put together from.
    fn comparison(&mut self, store: &mut Store, term: Term) -> Option<Term> {
        let (op @ (Op::Equal | Op::UnsignedLess), &[a, b]) =
            (store.op(term)?, store.operands(term))
        else {
            return None;
        };
        let (number, low, high) = match (op, store.as_constant(a), store.as_constant(b)) {
            (Op::Equal, Some(value), _) => (b, value, value),
            (Op::Equal, _, Some(value)) => (a, value, value),
            (_, Some(below), _) => (b, below.checked_add(1)?, mask(store.width(b))),
            (_, _, Some(above)) => (a, 0, above.checked_sub(1)?),
            _ => return None,
        };
        (store.width(number) <= 32 && low <= high)
            .then(|| self.is_within(store, number, (low, high), DEEPEST))
    }

    /// One bit: `low <= number <= high`.
    fn is_within(
        &mut self,
        store: &mut Store,
        number: Term,
        (low, high): (u128, u128),
        depth: u32,
    ) -> Term {
        let (facts, width) = (*store.facts(number), store.width(number));
        if high < low.max(facts.min) || facts.max < low || low <= facts.min && facts.max <= high {
            return store.truth(low <= facts.min && facts.max <= high);
        } else if let Some(&known) = self.ranges.get(&(number, low, high)) {
            return known;
        }
        let is_whole = depth == 0 || self.source(store, number).is_some();
        let parts = (!is_whole).then(|| parts(store, number)).flatten();
        let mut within =
            |store: &mut Store, part, range| self.is_within(store, part, range, depth - 1);
        let found = match parts {
            Some(Parts::Choice(condition, arms)) => {
                let [set, clear] = arms.map(|it| within(store, it, (low, high)));
                store.select(condition, set, clear)
            }
            Some(Parts::Offset(part, offset)) => {
                let [low, high] = [low, high].map(|it| it.wrapping_sub(offset) & mask(width));
                let wraps = high < low;
                let found = within(
                    store,
                    part,
                    if wraps {
                        (high + 1, low - 1)
                    } else {
                        (low, high)
                    },
                );
                store.not_if(wraps, found)
            }
            Some(Parts::Pieces([top, rest])) => {
                let (bits, all) = (store.width(rest), mask(store.width(rest)));
                let ([first, last], [from, to]) =
                    ([low >> bits, high >> bits], [low & all, high & all]);
                let ranges = match first == last {
                    true => vec![[(first, first), (from, to)]],
                    false => vec![
                        [(first, first), (from, all)],
                        [(first + 1, last - 1), (0, all)],
                        [(last, last), (0, to)],
                    ],
                };
                ranges
                    .into_iter()
                    .fold(store.truth(false), |found, [upper, lower]| {
                        let [upper, lower] =
                            [within(store, top, upper), within(store, rest, lower)];
                        let both = store.and(upper, lower);
                        store.or(found, both)
                    })
            }
            None => {
                let [low, high] = [low, high].map(|it| store.constant(it, width));
                let [below, above] =
                    [[number, low], [high, number]].map(|it| store.apply(Op::UnsignedLess, &it));
                let outside = store.or(below, above);
                let found = store.not(outside);
                self.tabulated(store, found).unwrap_or(found)
            }
        };
        self.ranges.insert((number, low, high), found);
        found
    }
}

/// How a number is put together.
enum Parts {
    Choice(Term, [Term; 2]),
    /// The high bits, and the low ones.
    Pieces([Term; 2]),
    /// A number plus a constant.
    Offset(Term, u128),
}

fn parts(store: &mut Store, number: Term) -> Option<Parts> {
    let (node, width) = (store.node(number).clone(), store.width(number));
    Some(match (&node.kind, &node.operands[..]) {
        (Kind::Op(Op::Select), &[condition, set, clear]) => Parts::Choice(condition, [set, clear]),
        (Kind::Op(Op::Concat), &[top, ..]) => {
            Parts::Pieces([top, store.extract(number, 0, width - store.width(top))])
        }
        (Kind::Sum(weights), &[part]) if weights[0] == 1 && store.width(part) == width => {
            Parts::Offset(part, weights[1])
        }
        (&Kind::Op(Op::Extract { low, .. }), &[whole]) => {
            let [condition, set, clear] = store.as_op(whole, Op::Select)?;
            Parts::Choice(
                condition,
                [set, clear].map(|it| store.extract(it, low, width)),
            )
        }
        (Kind::Op(Op::Xor), &[a, b]) => {
            let (whole, flips) = [(a, b), (b, a)]
                .into_iter()
                .find_map(|it| Some((it.0, store.as_constant(it.1)?)))?;
            match parts(store, whole)? {
                Parts::Choice(condition, arms) => Parts::Choice(
                    condition,
                    arms.map(|it| store.with_constant(Op::Xor, it, flips)),
                ),
                Parts::Pieces([top, rest]) => {
                    let pieces = [(top, flips >> store.width(rest)), (rest, flips)];
                    Parts::Pieces(pieces.map(|(it, flips)| store.with_constant(Op::Xor, it, flips)))
                }
                Parts::Offset(..) => return None,
            }
        }
        _ => return None,
    })
}
