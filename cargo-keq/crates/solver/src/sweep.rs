//! Merges inner terms that are equal, from the leaves up.
//!
//! Samples only suggest which terms are equal. Each merge is proved, from nothing but the
//! *premises*: small conjuncts of the goal, which stay in it as they are. So the swept goal holds
//! on exactly the same inputs. After a merge, the terms above are rebuilt in normal form, and
//! mostly meet by themselves.

use std::hash::{Hash, Hasher};

use keq_ir::Op;
use keq_terms::bits::mask;
use keq_terms::model::Model;
use keq_terms::store::{Operands, Store, Term};
use rustc_hash::{FxHashMap, FxHasher};

use super::context::Context;
use super::samples::{Sampler, Tape};
use super::{cut, integers, slice};
use crate::circuit::{Blasted, Limits, Region, blast};

/// About how many terms are evaluated on samples, within these bounds on their number.
const EVALUATIONS: usize = 50_000;
const MIN_SAMPLES: usize = 24;
const MAX_SAMPLES: usize = 128;
/// The most terms in one premise, and in all of them.
const PREMISE_SIZE: usize = 100;
const PREMISES_SIZE: usize = 2000;
/// How many earlier terms with the same samples are looked at, and how many are tried.
const CANDIDATES_SEEN: usize = 32;
const CANDIDATES_TRIED: usize = 2;
const MAX_REFUTATIONS: usize = 256;
/// Once a merge is missed, those above it mostly are too. A search for spellings then ends.
const MAX_MISSES: usize = 4;
/// The most terms in a region of exclusive ors.
const LINEAR_REGION: usize = 2000;
/// The regions tried in turn, as how many private and shared terms they open.
const REGIONS: [(usize, usize); 3] = [(600, 0), (600, 8), (1500, 1500)];

/// Which merges a sweep looks for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    /// Words that are two spellings of one function of shared terms.
    Spellings,
    /// Also truth values, constants, and what holds only by the premises.
    Everything,
}

pub(super) enum Swept {
    Satisfiable(Model),
    Goal { conjuncts: Vec<Term>, merges: usize },
}

/// How a term behaves on the samples.
#[derive(Clone)]
struct Signature {
    /// Hashes of its values, and of their complements.
    hashes: [FxHasher; 2],
    /// Its value, if that was always the same.
    constant: Option<u128>,
}

struct Sweeper<'a> {
    store: &'a mut Store,
    goal: &'a [Term],
    premises: Vec<Term>,
    context: Context,
    base: Model,
    limits: Limits,
    reach: Reach,
    /// Models of the premises that told candidates apart.
    refutations: Vec<Model>,
    /// How many proofs have failed since the last merge.
    misses: usize,
    found: Option<Model>,
}

/// `base` should satisfy most of `goal`; the conjuncts that it satisfies may become premises.
pub(super) fn sweep(
    store: &mut Store,
    goal: &[Term],
    base: &Model,
    reach: Reach,
    limits: Limits,
) -> Swept {
    let mut premises = Vec::new();
    for &conjunct in goal {
        if base.evaluate(store, conjunct) == 1 && store.size_at_most(&[conjunct], PREMISE_SIZE) {
            premises.push(conjunct);
        }
    }
    while !store.size_at_most(&premises, PREMISES_SIZE) {
        premises.truncate(premises.len() / 2);
    }
    let context = Context::propagated(store, &premises).unwrap_or_default();
    let sweeper = Sweeper {
        store,
        goal,
        premises,
        context,
        base: base.clone(),
        limits,
        reach,
        refutations: Vec::new(),
        misses: 0,
        found: None,
    };
    sweeper.run()
}

impl Sweeper<'_> {
    fn run(mut self) -> Swept {
        let tape = Tape::new(self.store, self.goal);
        let signatures = self.signatures(&tape);
        let mut images = FxHashMap::<Term, Term>::default();
        // What each rebuilt term was merged into, or itself.
        let mut settled = FxHashMap::<Term, Term>::default();
        let mut classes = FxHashMap::<u64, Vec<Term>>::default();
        let mut merges = 0;
        for (&term, signature) in tape.terms.iter().zip(signatures) {
            let operands: Operands = self
                .store
                .operands(term)
                .iter()
                .map(|operand| images[operand])
                .collect();
            let rebuilt = self.store.rebuild(term, &operands);
            let image = *settled.entry(rebuilt).or_insert_with(|| {
                let merged = self.find_equal(rebuilt, &signature, &classes);
                merges += usize::from(merged.is_some());
                if merged.is_none() && self.store.as_constant(rebuilt).is_none() {
                    classes
                        .entry(signature.hashes[0].finish())
                        .or_default()
                        .push(rebuilt);
                }
                merged.unwrap_or(rebuilt)
            });
            images.insert(term, image);
            if let Some(model) = self.found.take() {
                return Swept::Satisfiable(model);
            }
        }
        let mut conjuncts = self.premises;
        conjuncts.extend(self.goal.iter().map(|conjunct| images[conjunct]));
        Swept::Goal {
            conjuncts: self.store.conjuncts_in_order(&conjuncts),
            merges,
        }
    }

    fn signatures(&mut self, tape: &Tape) -> Vec<Signature> {
        let store = &*self.store;
        let mut sampler = Sampler::new(
            store,
            &tape.terms,
            &self.context,
            self.limits.conflicts.into(),
        );
        let (premises, constrained) = (
            Tape::new(store, &self.premises),
            store.leaves(&self.premises),
        );
        let mut signatures = Vec::new();
        let mut last = self.base.clone();
        for _ in 0..(EVALUATIONS / (tape.terms.len() + 1)).clamp(MIN_SAMPLES, MAX_SAMPLES) {
            let fresh = sampler.model(store);
            last = if premises.failures(store, &fresh) == 0 {
                fresh
            } else {
                // Walk from the last model of the premises towards the fresh one, a leaf at a time.
                let kept: Vec<_> = constrained
                    .iter()
                    .map(|&leaf| (leaf, last.evaluate(store, leaf)))
                    .collect();
                let mut model = fresh.with_leaves(store, &kept);
                for leaf in (0..8).filter_map(|_| sampler.rng.choice(&constrained).copied()) {
                    let moved = model.with_leaves(store, &[(leaf, fresh.evaluate(store, leaf))]);
                    if premises.failures(store, &moved) == 0 {
                        model = moved;
                    }
                }
                model
            };
            for (position, (value, width)) in tape.run(store, &last).into_iter().enumerate() {
                if position == signatures.len() {
                    signatures.push(Signature {
                        hashes: Default::default(),
                        constant: Some(value),
                    });
                }
                let signature = &mut signatures[position];
                value.hash(&mut signature.hashes[0]);
                (value ^ mask(width)).hash(&mut signature.hashes[1]);
                signature.constant = signature.constant.filter(|&constant| constant == value);
            }
            if self.limits.budget.is_spent() {
                break;
            }
        }
        signatures
    }

    /// A constant or an earlier term, perhaps resized or complemented, that is proved equal.
    fn find_equal(
        &mut self,
        term: Term,
        signature: &Signature,
        classes: &FxHashMap<u64, Vec<Term>>,
    ) -> Option<Term> {
        let width = self.store.width(term);
        let is_settled =
            self.store.operands(term).is_empty() || matches!(self.store.op(term), Some(Op::Not));
        let is_word = width > 1 && signature.constant.is_none();
        if is_settled
            || (self.reach == Reach::Spellings && (!is_word || self.misses >= MAX_MISSES))
            || self.limits.budget.is_spent()
        {
            return None;
        }
        if let Some(bits) = signature.constant {
            let constant = self.store.constant(bits, width);
            if self.agree(term, constant, false) {
                return self.prove(term, constant).then_some(constant);
            }
        }
        let mut tried = 0;
        for (hash, flipped) in signature.hashes.iter().zip([false, true]) {
            for &other in classes
                .get(&hash.finish())
                .into_iter()
                .flatten()
                .take(CANDIDATES_SEEN)
            {
                if tried == CANDIDATES_TRIED || !self.agree(term, other, flipped) {
                    continue;
                }
                let resized = match self.store.width(other) < width {
                    true => self.store.zero_extend(other, width),
                    false => self.store.extract(other, 0, width),
                };
                let candidate = self.store.not_if(flipped, resized);
                if candidate == term {
                    return None;
                }
                if self.prove(term, candidate) {
                    self.misses = 0;
                    return Some(candidate);
                }
                self.misses += 1;
                tried += 1;
            }
        }
        None
    }

    /// Whether no refutation so far tells `term` from `other` or its complement.
    fn agree(&self, term: Term, other: Term, flipped: bool) -> bool {
        let flip = if flipped {
            mask(self.store.width(term))
        } else {
            0
        };
        self.refutations.iter().rev().all(|model| {
            model.evaluate(self.store, term) ^ flip == model.evaluate(self.store, other)
        })
    }

    /// Whether the sides are the same exclusive or, however far down that shows.
    fn cancels(&self, differ: Term, sides: &[Term]) -> bool {
        cut::linear_edge(self.store, sides, LINEAR_REGION).is_some_and(|edge| {
            let region = Region {
                edge: &edge,
                implied: &self.context.facts,
            };
            let blasted = blast(self.store, &[differ], &region, self.limits);
            matches!(blasted, Blasted::Unsatisfiable)
        })
    }

    fn prove(&mut self, a: Term, b: Term) -> bool {
        let equal = self.store.equal(a, b);
        if let Some(bit) = self.store.as_constant(equal) {
            return bit == 1;
        }
        let differ = self.store.not(equal);
        let store = &*self.store;
        let sides = store.as_op(equal, Op::Equal).unwrap_or([a, b]);
        // Against a constant, nothing is shared; a few terms often do.
        let against_constant = sides.iter().any(|&side| store.as_constant(side).is_some());
        let is_local = self.reach == Reach::Spellings;
        for (attempt, (private, shared)) in REGIONS
            .into_iter()
            .take(if is_local { 2 } else { 3 })
            .enumerate()
        {
            let private = if against_constant {
                shared + 2
            } else {
                private
            };
            let edge = cut::edge(store, &sides, private, shared);
            let mut assertions = vec![differ];
            let is_whole = edge.is_empty() && attempt + 1 == REGIONS.len();
            if is_whole {
                assertions.extend(&self.premises);
            } else if !is_local && attempt > 0 {
                assertions.extend(slice::confined_to(store, &self.premises, &sides));
            }
            let region = Region {
                edge: &edge,
                implied: &self.context.facts,
            };
            if integers::refutes(store, &[differ], &region) {
                return true;
            }
            match blast(store, &assertions, &region, self.limits) {
                Blasted::Unsatisfiable => return true,
                Blasted::TooLarge | Blasted::TooHard => return false,
                Blasted::Satisfiable(_) if attempt == 0 && self.cancels(differ, &sides) => {
                    return true;
                }
                Blasted::Satisfiable(_) if !edge.is_empty() => {}
                Blasted::Satisfiable(values) => {
                    let model = self.base.with_leaves(store, &values);
                    if !is_local && !is_whole && !model.satisfies(store, &self.premises) {
                        continue;
                    }
                    if model.satisfies(store, self.goal) {
                        self.found = Some(model);
                    } else if self.refutations.len() < MAX_REFUTATIONS {
                        self.refutations.push(model);
                    }
                    return false;
                }
            }
        }
        false
    }
}
