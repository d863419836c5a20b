//! Inputs to try before any search: a pool kept between queries, and fresh ones made for a goal.

use fastrand::Rng;
use keq_budget::{Cost, charge};
use keq_terms::background::{Background, float_bits, interesting_integer};
use keq_terms::bits::mask;
use keq_terms::facts::Facts;
use keq_terms::model::Model;
use keq_terms::store::{FunctionSymbol, Kind, Reading, Store, Term};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::context::Context;

const SEEDED_MODELS: u64 = 16;
const LEARNED_MODELS: usize = 16;
/// A model in the pool forgets its values once it holds this many.
const CACHED_VALUES: usize = 1 << 18;
/// A search with known functions ends after so many terms are evaluated, or models found.
const KNOWN_EVALUATIONS: usize = 1 << 20;
const KNOWN_MODELS: usize = 4;

/// Models whose values are cached from one query to the next.
pub(super) struct Pool {
    seeded: Vec<Model>,
    /// The most recently useful last.
    learned: Vec<Model>,
}

impl Pool {
    pub fn new() -> Self {
        let seeded = (0..SEEDED_MODELS).map(|index| Model::new(Background::nth(index)));
        Self {
            seeded: seeded.collect(),
            learned: Vec::new(),
        }
    }

    pub fn find(&mut self, store: &Store, assertions: &[Term]) -> Option<Model> {
        let satisfies = |model: &Model| {
            model.trim_cache(CACHED_VALUES);
            model.satisfies(store, assertions)
        };
        if let Some(position) = self.learned.iter().rposition(satisfies) {
            self.learned[position..].rotate_left(1);
            return self.learned.last().cloned();
        }
        self.seeded.iter().find(|model| satisfies(model)).cloned()
    }

    pub fn learn(&mut self, model: Model) {
        if self.learned.len() == LEARNED_MODELS {
            self.learned.remove(0);
        }
        self.learned.push(model);
    }

    /// The model that satisfies the longest run of the oldest conjuncts.
    pub fn closest(&self, store: &Store, conjuncts: &[Term]) -> &Model {
        let satisfied = |model: &&Model| {
            conjuncts
                .iter()
                .take_while(|&&conjunct| model.evaluate(store, conjunct) == 1)
                .count()
        };
        self.seeded
            .iter()
            .chain(&self.learned)
            .max_by_key(satisfied)
            .expect("the pool is not empty")
    }
}

/// A cone laid out for evaluation on many models.
pub(super) struct Tape {
    /// Operands first.
    pub terms: Vec<Term>,
    /// The positions of the operands of each term in turn.
    operands: Vec<usize>,
    roots: Vec<usize>,
}

impl Tape {
    pub fn new(store: &Store, roots: &[Term]) -> Self {
        let terms = store.cone(roots);
        let positions: FxHashMap<Term, usize> = terms.iter().copied().zip(0..).collect();
        let operands = terms
            .iter()
            .flat_map(|&term| store.operands(term))
            .map(|operand| positions[operand])
            .collect();
        Self {
            operands,
            roots: roots.iter().map(|root| positions[root]).collect(),
            terms,
        }
    }

    /// The value and width of each term.
    pub fn run(&self, store: &Store, model: &Model) -> Vec<(u128, u32)> {
        self.run_with(store, |term, operands| {
            model.evaluate_node(store, store.node(term), operands)
        })
    }

    /// The same, where `value` gives a term's from those of its operands.
    fn run_with(
        &self,
        store: &Store,
        mut value: impl FnMut(Term, &[(u128, u32)]) -> u128,
    ) -> Vec<(u128, u32)> {
        charge(Cost::SAMPLE, self.terms.len());
        let mut values = Vec::with_capacity(self.terms.len());
        let mut positions = self.operands.iter();
        for &term in &self.terms {
            let node = store.node(term);
            let operands: SmallVec<[_; 8]> = positions
                .by_ref()
                .take(node.operands.len())
                .map(|&at| values[at])
                .collect();
            values.push((value(term, &operands), node.width));
        }
        values
    }

    /// How many roots are false in `model`.
    pub fn failures(&self, store: &Store, model: &Model) -> usize {
        let values = self.run(store, model);
        self.roots
            .iter()
            .filter(|&&root| values[root].0 == 0)
            .count()
    }
}

/// See [`Solver::sample`](super::Solver::sample).
pub(super) fn with_known_functions(
    store: &Store,
    assertions: &[Term],
    start: &Model,
    known: impl Fn(FunctionSymbol, &[(u128, u32)]) -> Option<u128>,
) -> Vec<Model> {
    let (tape, mut rng) = (Tape::new(store, assertions), Rng::with_seed(0));
    let attempt = |_| {
        let (kept, mut leaves) = (rng.u8(..4), Vec::new());
        let values = tape.run_with(store, |term, operands| {
            let node = store.node(term);
            let Kind::Call(function) = node.kind else {
                return start.evaluate_node(store, node, operands);
            };
            let value = known(function, operands).unwrap_or_else(|| {
                let reading = store.symbol(function).reading;
                // Memory does not say what it holds.
                let may_be_float = reading == Reading::Float || !operands.is_empty() && rng.bool();
                match node.width {
                    _ if rng.u8(..4) < kept || reading == Reading::Integer => {
                        start.evaluate_node(store, node, operands)
                    }
                    // Functions that differ in the last place do so where all digits are in use.
                    32 | 64 if may_be_float => {
                        let scale = 4f64.powi(rng.i32(0..5));
                        float_bits((rng.f64() - 0.25) * scale, node.width)
                    }
                    width => interesting_integer(&mut rng, width),
                }
            });
            leaves.push((term, value));
            value
        });
        let holds = tape.roots.iter().all(|&root| values[root].0 == 1);
        (holds.then(|| start.with_leaves(store, &leaves)))
            .filter(|model| model.satisfies(store, assertions))
    };
    let attempts = 0..KNOWN_EVALUATIONS / (tape.terms.len() + 1);
    attempts.filter_map(attempt).take(KNOWN_MODELS).collect()
}

/// Makes models that respect the bounds that a goal puts on its leaves.
pub(super) struct Sampler {
    pub rng: Rng,
    leaves: Vec<(Term, Facts)>,
    /// The constants in the goal, at which its comparisons change.
    constants: Vec<u128>,
}

impl Sampler {
    pub fn new(store: &Store, cone: &[Term], context: &Context, seed: u64) -> Self {
        let leaves = cone.iter().filter(|&&term| store.is_leaf(term));
        Self {
            rng: Rng::with_seed(seed),
            leaves: leaves
                .map(|&leaf| (leaf, context.of(store, leaf)))
                .collect(),
            constants: cone
                .iter()
                .filter_map(|&term| store.as_constant(term))
                .collect(),
        }
    }

    /// `model` with each leaf that is out of its bounds moved to their lower end.
    pub fn clamp(&self, store: &Store, model: &Model) -> Model {
        let outside = self.leaves.iter().filter(|(leaf, facts)| {
            !facts.contains(model.evaluate(store, *leaf), store.width(*leaf))
        });
        let lowest =
            |&(leaf, facts): &(Term, Facts)| (leaf, facts.as_arc().0 & mask(store.width(leaf)));
        model.with_leaves(store, &outside.map(lowest).collect::<Vec<_>>())
    }

    pub fn value(&mut self, facts: &Facts, width: u32) -> u128 {
        let value = match self.rng.choice(&self.constants) {
            Some(constant) if self.rng.u8(..3) == 0 => {
                constant.wrapping_add_signed(self.rng.i128(-1..=1)) & mask(width)
            }
            _ => interesting_integer(&mut self.rng, width),
        };
        if facts.contains(value, width) {
            return value;
        }
        let (start, span) = facts.as_arc();
        let offset = [0, span, self.rng.u128(..=span), self.rng.u128(..=span)][self.rng.usize(..4)];
        (start.wrapping_add(offset) & !facts.zeros | facts.ones) & mask(width)
    }

    pub fn model(&mut self, store: &Store) -> Model {
        let model = Model::new(Background::nth(self.rng.u64(SEEDED_MODELS..)));
        let chosen = self.rng.usize(..=2 * self.leaves.len());
        let mut changes = Vec::new();
        for position in 0..self.leaves.len() {
            let (leaf, facts) = self.leaves[position];
            let is_bounded = facts != *store.facts(leaf);
            if position == chosen
                || (is_bounded && !facts.contains(model.evaluate(store, leaf), store.width(leaf)))
            {
                changes.push((leaf, self.value(&facts, store.width(leaf))));
            }
        }
        model.with_leaves(store, &changes)
    }

    /// Looks for a model of all of `tape`'s roots among fresh ones and small changes to the best
    /// so far, and otherwise gives that best one as the error.
    pub fn search(
        &mut self,
        store: &Store,
        tape: &Tape,
        start: &Model,
        tries: usize,
    ) -> Result<Model, Model> {
        let mut best = (tape.failures(store, start), start.clone());
        for attempt in 0..tries {
            let candidate = match self.rng.choice(&self.leaves).copied() {
                _ if best.0 == 0 => break,
                _ if attempt == 0 => self.clamp(store, start),
                Some((leaf, facts)) if attempt % 2 == 0 => best
                    .1
                    .with_leaves(store, &[(leaf, self.value(&facts, store.width(leaf)))]),
                _ => self.model(store),
            };
            let failures = tape.failures(store, &candidate);
            if failures <= best.0 {
                best = (failures, candidate);
            }
        }
        if best.0 == 0 { Ok(best.1) } else { Err(best.1) }
    }
}
