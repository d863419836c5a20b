//! Total assignments, and the evaluator.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use keq_budget::{Cost, charge};
use keq_ir::Op;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::background::Background;
use crate::bits::mask;
use crate::store::{FunctionSymbol, Kind, Node, Store, Term};
use crate::terms::Terms;

/// A function and the values of its arguments: one input.
pub type Point = (FunctionSymbol, SmallVec<[u128; 1]>);

/// A value for every variable, and for every function at all arguments.
#[derive(Debug)]
pub struct Model {
    points: Arc<FxHashMap<Point, u128>>,
    /// Gives the inputs that `points` leaves out.
    background: Background,
    cache: RefCell<FxHashMap<Term, u128>>,
    /// An integer was too large to compute, so that some values are wrong.
    is_inexact: Cell<bool>,
}

impl Clone for Model {
    fn clone(&self) -> Self {
        Self {
            points: self.points.clone(),
            background: self.background,
            cache: RefCell::default(),
            is_inexact: Cell::new(false),
        }
    }
}

impl Model {
    pub fn new(background: Background) -> Self {
        Self {
            points: Arc::default(),
            background,
            cache: RefCell::default(),
            is_inexact: Cell::new(false),
        }
    }

    /// The one in which every input is zero.
    pub fn zeros() -> Self {
        Self::new(Background::Uniform(0))
    }

    /// This model, changed at some inputs.
    pub fn with(&self, changes: impl IntoIterator<Item = (Point, u128)>) -> Self {
        let mut changed = self.clone();
        Arc::make_mut(&mut changed.points).extend(changes);
        charge(Cost::INPUT, changed.points.len());
        changed
    }

    /// This model, changed so that these leaves, oldest first, have these values.
    pub fn with_leaves(&self, store: &Store, values: &[(Term, u128)]) -> Self {
        let mut changed = self.clone();
        charge(Cost::INPUT, self.points.len() + values.len());
        for &(leaf, value) in values {
            let point = changed.point(store, leaf);
            Arc::make_mut(&mut changed.points).insert(point, value);
        }
        // Two leaves may have read one input, so cached values may be stale.
        changed.clone()
    }

    /// The bits of `term`.
    pub fn value(&self, terms: &Terms, term: Term) -> u128 {
        self.evaluate(&terms.store.borrow(), term)
    }

    /// The bits of each of `roots`.
    pub fn values(&self, terms: &Terms, roots: &[Term]) -> Vec<u128> {
        roots.iter().map(|&root| self.value(terms, root)).collect()
    }

    pub fn input(&self, store: &Store, point: &Point) -> u128 {
        self.points
            .get(point)
            .copied()
            .unwrap_or_else(|| self.background.input(store, point))
    }

    /// The input that a leaf reads in this model.
    pub fn point(&self, store: &Store, leaf: Term) -> Point {
        let Kind::Call(function) = store.node(leaf).kind else {
            unreachable!("only leaves read inputs");
        };
        (
            function,
            store
                .operands(leaf)
                .iter()
                .map(|&argument| self.evaluate(store, argument))
                .collect(),
        )
    }

    pub fn satisfies(&self, store: &Store, assertions: &[Term]) -> bool {
        assertions
            .iter()
            .all(|&assertion| self.evaluate(store, assertion) == 1)
            && !self.is_inexact()
    }

    pub fn is_inexact(&self) -> bool {
        self.is_inexact.get()
    }

    /// Drops the cached values, if there are more than `limit`.
    pub fn trim_cache(&self, limit: usize) {
        if self.cache.borrow().len() > limit {
            self.cache.take();
        }
    }

    pub fn evaluate(&self, store: &Store, root: Term) -> u128 {
        charge(Cost::CONSTANT, 1);
        let mut cache = self.cache.borrow_mut();
        let known = |cache: &FxHashMap<Term, u128>, term: Term| {
            store
                .as_constant(term)
                .or_else(|| cache.get(&term).copied())
        };
        let mut pending = SmallVec::<[Term; 16]>::new();
        let mut values = SmallVec::<[(u128, u32); 8]>::new();
        loop {
            let Some(&term) = pending.last() else {
                match known(&cache, root) {
                    Some(value) => return value,
                    None => pending.push(root),
                }
                continue;
            };
            let node = store.node(term);
            let is_conjunction = node.kind == Kind::Op(Op::And);
            values.clear();
            for &operand in &node.operands {
                match known(&cache, operand) {
                    // A failed path condition costs nothing more as it grows.
                    Some(0) if is_conjunction => values = SmallVec::from_elem((0, node.width), 2),
                    Some(value) => values.push((value, store.width(operand))),
                    None => pending.push(operand),
                }
                if values.len() == node.operands.len() || pending.last() != Some(&term) {
                    break;
                }
            }
            if values.len() == node.operands.len() {
                pending.pop();
                charge(Cost::EVALUATION, 1);
                cache.insert(term, self.evaluate_node(store, node, &values));
            }
        }
    }

    /// The value of `node`, given the value and width of each operand.
    pub fn evaluate_node(&self, store: &Store, node: &Node, operands: &[(u128, u32)]) -> u128 {
        let values = operands.iter().map(|&(value, _)| value);
        match &node.kind {
            Kind::Constant(bits) => *bits,
            Kind::Call(function) => self.input(store, &(*function, values.collect())),
            Kind::Lookup(table) => store.table_data(*table).get(operands[0].0),
            Kind::Sum(weights) => {
                let products = values
                    .zip(weights.iter())
                    .map(|(value, &weight)| value.wrapping_mul(weight));
                products.fold(weights[operands.len()], u128::wrapping_add) & mask(node.width)
            }
            Kind::Op(Op::Concat) => operands
                .iter()
                .fold(0, |high, &(low, width)| high << width | low),
            Kind::Op(Op::Mul) => values.fold(1, u128::wrapping_mul) & mask(node.width),
            Kind::Op(Op::Integer(op)) => {
                op.evaluate(&store.integers, operands).unwrap_or_else(|| {
                    self.is_inexact.set(true);
                    0
                })
            }
            Kind::Op(op) => op.evaluate(operands),
        }
    }
}
