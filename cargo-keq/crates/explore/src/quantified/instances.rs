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
const MOST_REFINEMENTS: usize = 30;
const BRIEF_REFINEMENTS: usize = 3;
const NEAR_REFINEMENTS: usize = 2;
/// What instances of instances read leads to no more of them.
const LAST_GENERATION: u32 = 2;
const LONGEST_UNFOLDING: u128 = 8;

/// How far from the query an instance may be.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    Direct,
    /// As near as any that is broken, since a proof seldom needs the others.
    Nearest,
    All,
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
        let (terms, mut defined, mut broken) = (self.terms, Vec::new(), Vec::new());
        let is_broken = |it: Term| model.value(terms, it) == 0;
        let mut next = 0;
        while let Some(&(call, generation)) = calls.all.get(next) {
            next += 1;
            let is_young = generation <= LAST_GENERATION;
            let Some(applied) = is_young.then(|| self.applied(call)).flatten() else {
                continue;
            };
            let points = applied.every.iter().flat_map(|it| &it.points);
            let points = points.take(if reach == Reach::All { usize::MAX } else { 2 });
            let edges = [applied.ground]
                .into_iter()
                .chain(points.map(|&it| applied.at(self, it)));
            let edges = Vec::from_iter(edges);
            // A fold is unfolded down to the query's own call of it, or else once.
            let step = match &applied.every {
                Some(_) => 1,
                None if self.follows_another(model, call, calls) => 0,
                None => LAST_GENERATION,
            };
            calls.add(
                self,
                &edges[..edges.len().min(2)],
                (generation + step).max(1),
            );
            let wrong = edges.into_iter().enumerate().filter(|it| is_broken(it.1));
            broken.extend(wrong.map(|(at, it)| {
                (
                    generation.saturating_sub(1) + u32::from(at > 2),
                    generation,
                    it,
                )
            }));
            defined.push(applied);
        }
        for &(call, generation) in calls.all.iter().filter(|it| it.1 <= LAST_GENERATION) {
            let (function, arguments) = (terms.callee(call), terms.structure(call).1);
            for (applied, every) in defined
                .iter()
                .filter_map(|it| Some((it, it.every.as_ref()?)))
            {
                let rank = generation.saturating_sub(1) + u32::from(every.points.is_empty());
                if rank > 0 && reach == Reach::Direct {
                    continue;
                }
                for pattern in applied
                    .patterns
                    .iter()
                    .filter(|it| Some(it.function) == function)
                {
                    let index = pattern.index(self, arguments[pattern.position]);
                    let is_within = model.value(terms, index) < model.value(terms, every.end);
                    let instance = is_within.then(|| applied.at(self, index));
                    broken.extend(
                        instance
                            .filter(|&it| is_broken(it))
                            .map(|it| (rank, generation, it)),
                    );
                }
            }
        }
        let farthest = match reach {
            Reach::Direct => 0,
            Reach::Nearest => broken.iter().map(|it| it.0).min().unwrap_or(0),
            Reach::All => u32::MAX,
        };
        if broken.is_empty() && reach == Reach::Nearest {
            return self.broken_instances(model, calls, Reach::All);
        }
        broken.retain(|it| it.0 <= farthest);
        (broken.iter()).for_each(|it| calls.add(self, &[it.2], it.1.max(1) + 1));
        let broken = Vec::from_iter(broken.into_iter().map(|it| it.2));
        broken
    }

    /// Whether the query itself asks for the fold's value a few rounds earlier.
    fn follows_another(&self, model: &Model, call: Term, calls: &Calls) -> bool {
        let terms = self.terms;
        let is_fixed = |call| {
            (terms.structure(call).1.last()).is_some_and(|&it| terms.as_constant(it).is_some())
        };
        let rounds = |call| {
            terms
                .structure(call)
                .1
                .last()
                .map(|&it| model.value(terms, it))
        };
        let own = calls
            .all
            .iter()
            .filter(|it| it.1 == 0 && terms.callee(it.0) == terms.callee(call) && !is_fixed(it.0));
        own.filter_map(|it| rounds(call)?.checked_sub(rounds(it.0)?))
            .any(|it| (2..=LONGEST_UNFOLDING).contains(&it))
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
