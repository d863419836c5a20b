//! Which instances of the definitions a query is given. Any choice is sound.

use std::cell::RefCell;
use std::rc::Rc;

use keq_ir::{Op, POINTER_BITS};
use keq_solver::Answer;
use keq_terms::{FunctionSymbol, Model, Term};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::World;
use crate::quantified::Every;

/// How often a query is asked again with the instances that its model breaks.
const MOST_REFINEMENTS: usize = 10;
/// What instances of instances read leads to no more of them.
const LAST_GENERATION: u32 = 2;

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
    seen: FxHashSet<Term>,
}

impl Calls {
    fn add(&mut self, world: &World, roots: &[Term], generation: u32) {
        let leaves = world.terms.leaves(roots).into_iter();
        (self.all).extend(
            leaves
                .filter(|&it| self.seen.insert(it))
                .map(|it| (it, generation)),
        );
    }
}

impl World<'_> {
    /// What `solve` says of the assertions, once no instance is found that its model breaks.
    pub(crate) fn with_instances(
        &self,
        assertions: &[Term],
        solve: impl Fn(&[Term]) -> Answer,
    ) -> Answer {
        let mut answer = solve(assertions);
        if !matches!(answer, Answer::Satisfiable(_)) || !self.mentions_quantifiers(assertions) {
            return answer;
        }
        let (mut calls, mut instances) = (Calls::default(), Vec::new());
        calls.add(self, assertions, 0);
        for _ in 0..MOST_REFINEMENTS {
            let Answer::Satisfiable(model) = &answer else {
                break;
            };
            let broken = self.broken_instances(model, &mut calls);
            if broken.is_empty() {
                break;
            }
            instances.extend(broken);
            answer = solve(&[&instances, assertions].concat());
        }
        answer
    }

    /// With any of them come those at the edges, which the next model would be likely to break.
    fn broken_instances(&self, model: &Model, calls: &mut Calls) -> Vec<Term> {
        let (terms, mut edges, mut defined) = (self.terms, Vec::new(), Vec::new());
        let is_broken = |&it: &Term| model.value(terms, it) == 0;
        let mut next = 0;
        while let Some(&(call, generation)) = calls.all.get(next) {
            next += 1;
            let is_young = || generation <= LAST_GENERATION;
            let Some(applied) = is_young().then(|| self.applied(call)).flatten() else {
                continue;
            };
            let points = applied.every.iter().flat_map(|it| &it.points);
            let own = Vec::from_iter(
                points
                    .map(|&it| applied.at(self, it))
                    .chain([applied.ground]),
            );
            // A fold is unfolded once, and the far points only bound a loop.
            let step = if applied.every.is_some() {
                1
            } else {
                LAST_GENERATION
            };
            calls.add(self, &own[..own.len().min(2)], generation + step);
            calls.add(self, &[applied.ground], generation + step);
            edges.extend(
                own.into_iter()
                    .filter(|it| generation == 0 || is_broken(it)),
            );
            defined.push(applied);
        }
        let mut broken = Vec::new();
        for (call, generation) in calls.all.clone() {
            let (function, arguments) = (terms.callee(call), terms.structure(call).1);
            for applied in defined.iter().filter(|_| generation <= LAST_GENERATION) {
                let Some(every) = &applied.every else {
                    continue;
                };
                for pattern in applied
                    .patterns
                    .iter()
                    .filter(|it| Some(it.function) == function)
                {
                    let index = pattern.index(self, arguments[pattern.position]);
                    if model.value(terms, index) >= model.value(terms, every.end) {
                        continue;
                    }
                    let instance = applied.at(self, index);
                    if is_broken(&instance) {
                        calls.add(self, &[instance], generation + 1);
                        broken.push(instance);
                    }
                }
            }
        }
        if !broken.is_empty() || edges.iter().any(is_broken) {
            broken.extend(edges);
        }
        broken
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
            patterns: Vec::from_iter(every.iter().flat_map(|it| self.patterns(it.trigger))),
            every,
            instances: RefCell::default(),
        });
        (self.quantified.borrow_mut().applied).insert(call, applied.clone());
        Some(applied)
    }

    fn patterns(&self, trigger: Term) -> Vec<Pattern> {
        let (terms, mut all) = (self.terms, Vec::new());
        for call in terms.leaves(&[trigger]) {
            for (position, argument) in terms.structure(call).1.into_iter().enumerate() {
                let Some((start, step)) = self.progression(argument, self.bound_index()) else {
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
