//! Which instances of the definitions a query is given. Any choice is sound.

use std::cell::RefCell;
use std::rc::Rc;

use keq_ir::{Op, POINTER_BITS};
use keq_solver::{Answer, Effort};
use keq_terms::{FunctionSymbol, Model, Term};
use rustc_hash::FxHashMap;

use crate::World;
use crate::quantified::{Every, Summarised};

/// How often a query is asked again with the instances that its model breaks.
const MOST_REFINEMENTS: usize = 14;
const BRIEF_REFINEMENTS: usize = 3;
const NEAR_REFINEMENTS: usize = 2;
/// What instances of instances read leads to no more of them.
const LAST_GENERATION: u32 = 2;
const LONGEST_UNFOLDING: u128 = 4;
/// A loop's last round and its first come before its other [points](Every::points).
const NEAR_POINTS: usize = 2;

/// How far from the query an instance may be.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    Direct,
    /// As near as any that is broken, since a proof seldom needs the others.
    Nearest,
    All,
}

struct Instance {
    fact: Term,
    /// That of the call that it is for.
    generation: u32,
    distance: u32,
}

impl Instance {
    fn new(fact: Term, generation: u32, is_unlikely: bool) -> Self {
        let distance = generation.saturating_sub(1) + u32::from(is_unlikely);
        Self {
            fact,
            generation,
            distance,
        }
    }
}

/// A definition, for the arguments of one call.
pub(super) struct Applied {
    ground: Term,
    every: Option<Every>,
    patterns: Vec<Pattern>,
    instances: RefCell<FxHashMap<Term, Term>>,
}

/// A call whose argument at `position` is about `start + step * index`.
#[derive(PartialEq, Eq)]
struct Pattern {
    function: FunctionSymbol,
    position: usize,
    start: Term,
    step: i32,
}

/// The calls that a query makes, each with how many instances lie between the query and it.
#[derive(Default)]
struct Calls {
    all: Vec<(Term, u32)>,
    seen: FxHashMap<Term, u32>,
}

impl Calls {
    fn add(&mut self, world: &World, roots: &[Term], generation: u32) {
        for call in world.terms.leaves(roots) {
            let least = self.seen.entry(call).or_insert(u32::MAX);
            if generation < *least {
                *least = generation;
                self.all.push((call, generation));
            }
        }
    }
}

impl World<'_> {
    /// What `solve` says of the assertions, once no instance is found that its model breaks.
    pub(crate) fn with_instances(
        &self,
        assertions: &[Term],
        effort: Effort,
        solve: impl Fn(&[Term]) -> Answer,
    ) -> Answer {
        let mut answer = solve(assertions);
        if !matches!(answer, Answer::Satisfiable(_)) || !self.mentions_quantifiers(assertions) {
            return answer;
        }
        let (mut calls, mut instances) = (Calls::default(), Vec::new());
        calls.add(self, assertions, 0);
        let most = if matches!(effort, Effort::Within(_)) {
            MOST_REFINEMENTS
        } else {
            BRIEF_REFINEMENTS
        };
        for refinements in 0.. {
            let Answer::Satisfiable(model) = &answer else {
                break;
            };
            let broken = self.broken_instances(
                model,
                &mut calls,
                if refinements < NEAR_REFINEMENTS {
                    Reach::Nearest
                } else {
                    Reach::All
                },
            );
            if broken.is_empty() {
                break;
            } else if refinements == most {
                return Answer::Unknown("no model was found that meets every quantifier".into());
            }
            instances.extend(broken);
            instances.sort_unstable();
            instances.dedup();
            answer = solve(&[&instances, assertions].concat());
        }
        answer
    }

    /// The same for a branch, which it is harmless to follow: only the nearest instances are tried, once.
    pub(crate) fn with_few_instances(
        &self,
        assertions: &[Term],
        solve: impl Fn(&[Term]) -> Answer,
    ) -> Answer {
        let answer = solve(assertions);
        let (Answer::Satisfiable(model), true) = (&answer, self.mentions_quantifiers(assertions))
        else {
            return answer;
        };
        let mut calls = Calls::default();
        calls.add(self, assertions, 0);
        match self.broken_instances(model, &mut calls, Reach::Direct) {
            broken if broken.is_empty() => answer,
            broken => solve(&[&broken, assertions].concat()),
        }
    }

    fn broken_instances(&self, model: &Model, calls: &mut Calls, reach: Reach) -> Vec<Term> {
        let (defined, mut all) = self.edge_instances(model, calls, reach);
        all.extend(self.read_instances(model, calls, &defined, reach));
        all.retain(|it| model.value(self.terms, it.fact) == 0);
        let farthest = match (reach, all.iter().map(|it| it.distance).min()) {
            (Reach::Direct, _) => 0,
            (Reach::Nearest, Some(nearest)) => nearest,
            (Reach::Nearest, None) => return self.broken_instances(model, calls, Reach::All),
            (Reach::All, _) => u32::MAX,
        };
        all.retain(|it| it.distance <= farthest);
        (all.iter()).for_each(|it| calls.add(self, &[it.fact], it.generation.max(1) + 1));
        all.into_iter().map(|it| it.fact).collect()
    }

    /// The definitions that the calls lead to, and what each says of its first and last rounds.
    fn edge_instances(
        &self,
        model: &Model,
        calls: &mut Calls,
        reach: Reach,
    ) -> (Vec<Rc<Applied>>, Vec<Instance>) {
        let (mut defined, mut all, mut next) = (Vec::new(), Vec::new(), 0);
        while let Some(&(call, generation)) = calls.all.get(next) {
            next += 1;
            let Some(applied) = (generation <= LAST_GENERATION)
                .then(|| self.applied(call))
                .flatten()
            else {
                continue;
            };
            let mut facts = vec![applied.ground];
            if let Some(every) = &applied.every {
                let points = every.points.iter().take(if reach == Reach::All {
                    usize::MAX
                } else {
                    NEAR_POINTS
                });
                facts.extend(points.map(|&it| applied.at(self, it)));
                calls.add(self, &facts[..facts.len().min(2)], generation + 1);
                defined.push(applied);
            } else if generation == 0 || self.is_worth_unfolding(model, call, calls) {
                calls.add(self, &facts, 1);
            } else {
                continue;
            }
            all.extend(
                facts
                    .into_iter()
                    .enumerate()
                    .map(|(at, fact)| Instance::new(fact, generation, at > NEAR_POINTS)),
            );
        }
        (defined, all)
    }

    /// What the definitions say where they read what the calls do.
    fn read_instances(
        &self,
        model: &Model,
        calls: &Calls,
        defined: &[Rc<Applied>],
        reach: Reach,
    ) -> Vec<Instance> {
        let (terms, mut all) = (self.terms, Vec::new());
        let last = if reach == Reach::Direct {
            1
        } else {
            LAST_GENERATION
        };
        for applied in defined {
            // What is assumed of an input, such as UTF-8, seldom decides a branch.
            let is_assumed = |it: &Every| it.points.is_empty();
            let Some(every) = applied
                .every
                .as_ref()
                .filter(|it| reach != Reach::Direct || !is_assumed(it))
            else {
                continue;
            };
            for pattern in &applied.patterns {
                let reads = calls
                    .all
                    .iter()
                    .filter(|it| it.1 <= last && terms.callee(it.0) == Some(pattern.function));
                for &(call, generation) in reads {
                    let index = pattern.index(self, terms.structure(call).1[pattern.position]);
                    if model.value(terms, index) < model.value(terms, every.end) {
                        all.push(Instance::new(
                            applied.at(self, index),
                            generation,
                            is_assumed(every),
                        ));
                    }
                }
            }
        }
        all
    }

    /// Whether the call of a fold is near its start, or a few rounds after one that the query makes itself.
    fn is_worth_unfolding(&self, model: &Model, call: Term, calls: &Calls) -> bool {
        let terms = self.terms;
        let rounds = |call| {
            *terms
                .structure(call)
                .1
                .last()
                .expect("a fold takes its rounds last")
        };
        if model.value(terms, rounds(call)) <= 1 {
            return true;
        }
        let own = calls
            .all
            .iter()
            .filter(|it| it.1 == 0 && terms.callee(it.0) == terms.callee(call));
        let others = own
            .map(|it| rounds(it.0))
            .filter(|&it| terms.as_constant(it).is_none());
        let mut distances = others.filter_map(|it| {
            model
                .value(terms, rounds(call))
                .checked_sub(model.value(terms, it))
        });
        distances.any(|it| (1..=LONGEST_UNFOLDING).contains(&it))
    }

    /// Each earlier loop under `roots` that reads what the loop of `rounds` does, as the number of
    /// rounds after which this one would be where that one ended.
    pub(crate) fn meeting_points(&self, rounds: Term, roots: &[Term]) -> Vec<Term> {
        let (terms, mut all) = (self.terms, Vec::new());
        let of = |roots: &[Term]| {
            Vec::from_iter(
                terms
                    .leaves(roots)
                    .into_iter()
                    .filter_map(|it| self.applied(it)),
            )
        };
        let (Some(own), others) = (of(&[rounds]).pop(), of(roots)) else {
            return all;
        };
        for other in others.iter().rev().filter(|it| !Rc::ptr_eq(it, &own)) {
            let Some(every) = other.every.as_ref().filter(|it| !it.points.is_empty()) else {
                continue;
            };
            let mut pairs = own
                .patterns
                .iter()
                .flat_map(|it| other.patterns.iter().map(move |theirs| (it, theirs)));
            if let Some((own, theirs)) = pairs.find(|it| it.0.function == it.1.function) {
                let moved = terms.mul(every.end, self.word(i64::from(theirs.step).cast_unsigned()));
                all.push(own.index(self, terms.add(theirs.start, moved)));
            }
        }
        all
    }

    fn applied(&self, call: Term) -> Option<Rc<Applied>> {
        if let Some(known) = self.quantified.borrow().applied.get(&call) {
            return Some(known.clone());
        }
        let (terms, definition) = (self.terms, self.definition(call)?);
        let parameters = definition.parameters.iter().copied();
        let mut bindings = Vec::from_iter(parameters.zip(terms.structure(call).1));
        bindings.retain(|(parameter, argument)| parameter != argument);
        let apply = |term| terms.substitute(&[term], &bindings)[0];
        let every = definition.every.as_ref().map(|it| Every {
            end: apply(it.end),
            fact: apply(it.fact),
            trigger: apply(it.trigger),
            points: terms.substitute(&it.points, &bindings),
        });
        let applied = Rc::new(Applied {
            ground: apply(definition.ground),
            patterns: Vec::from_iter(
                every
                    .iter()
                    .flat_map(|it| self.patterns(&[it.trigger], self.bound_index())),
            ),
            every,
            instances: RefCell::default(),
        });
        (self.quantified.borrow_mut().applied).insert(call, applied.clone());
        Some(applied)
    }

    fn patterns(&self, triggers: &[Term], index: Term) -> Vec<Pattern> {
        let (terms, mut all) = (self.terms, Vec::new());
        for call in terms.leaves(triggers) {
            for (position, argument) in terms.structure(call).1.into_iter().enumerate() {
                let Some((start, step)) = self.progression(argument, index) else {
                    continue;
                };
                let function = terms.callee(call).expect("a leaf is a call");
                let pattern = Pattern {
                    function,
                    position,
                    start,
                    step,
                };
                if !all.contains(&pattern) {
                    all.push(pattern);
                }
            }
        }
        all
    }

    /// A guess at what the word is where `index` is zero, and at the constant by which it moves with that.
    pub(crate) fn progression(&self, word: Term, index: Term) -> Option<(Term, i32)> {
        let terms = self.terms;
        if terms.width(word) != POINTER_BITS {
            return None;
        }
        let at = |value| terms.substitute(&[word], &[(index, self.word(value))])[0];
        let (start, model) = (at(0), Model::zeros());
        let [first, second, third] = [start, at(1), at(2)].map(|it| model.value(terms, it) as i32);
        let step = second.wrapping_sub(first);
        (step != 0 && step == third.wrapping_sub(second)).then_some((start, step))
    }
}

impl Summarised {
    /// The rounds in which it may have made this read of an input, each with how far a round moves that.
    pub fn rounds_at(&self, world: &World, read: Term) -> Vec<(Term, i32)> {
        let (function, arguments) = (world.terms.callee(read), world.terms.structure(read).1);
        let patterns = world.patterns(&self.reads, self.round).into_iter();
        let own =
            patterns.filter(|it| Some(it.function) == function && world.definition(read).is_none());
        own.map(|it| (it.index(world, arguments[it.position]), it.step))
            .collect()
    }
}

impl Applied {
    fn at(&self, world: &World, index: Term) -> Term {
        let (terms, every) = (
            world.terms,
            self.every.as_ref().expect("it has a quantifier"),
        );
        *self.instances.borrow_mut().entry(index).or_insert_with(|| {
            let fact = terms.substitute(&[every.fact], &[(world.bound_index(), index)])[0];
            world.implies(terms.less(index, every.end), fact)
        })
    }
}

impl Pattern {
    /// The one at which it has this argument.
    fn index(&self, world: &World, argument: Term) -> Term {
        let terms = world.terms;
        let distance = match self.step > 0 {
            true => terms.sub(argument, self.start),
            false => terms.sub(self.start, argument),
        };
        terms.apply(
            Op::UnsignedDiv,
            &[distance, world.word(self.step.unsigned_abs().into())],
        )
    }
}
