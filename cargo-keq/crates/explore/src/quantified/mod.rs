//! Functions whose meaning needs a quantifier, while every term stays ground.
//!
//! Each is an uninterpreted function of all the variables that its definition mentions, so a
//! substitution treats it rightly. A definition holds on every input, whatever the path. So a query
//! may be given any of its instances, and "unsatisfiable" stays true. A model may be spurious.

mod instances;

use std::rc::Rc;

use keq_ir::POINTER_BITS;
use keq_terms::{FunctionSymbol, Reading, Term};
use rustc_hash::FxHashMap;

use self::instances::Applied;
use crate::World;

/// What is known of a function, in terms of its `parameters`.
struct Definition {
    parameters: Vec<Term>,
    /// True.
    ground: Term,
    every: Option<Every>,
}

/// `fact` is true for each [`World::bound_index`] below `end`.
#[derive(Clone)]
struct Every {
    end: Term,
    fact: Term,
    /// An index is of interest where this reads what a query reads.
    trigger: Term,
    /// And so are these.
    points: Vec<Term>,
}

#[derive(Default)]
pub(crate) struct Quantified {
    definitions: FxHashMap<FunctionSymbol, Rc<Definition>>,
    applied: FxHashMap<Term, Rc<Applied>>,
    summarised: Vec<Summarised>,
}

/// A loop whose rounds were skipped.
#[derive(Clone, PartialEq, Eq)]
pub struct Summarised {
    /// The variable of these terms.
    pub(crate) round: Term,
    /// How many were skipped.
    pub rounds: Term,
    /// Its numbers that are no counters.
    pub(crate) values: Vec<Term>,
    /// What a round looks at.
    pub(crate) reads: Vec<Term>,
}

impl Summarised {
    /// Its numbers that are no counters, after so many rounds.
    pub fn after(&self, world: &World, rounds: Term) -> Vec<Term> {
        world
            .terms
            .substitute(&self.values, &[(self.round, rounds)])
    }
}

/// A value that a loop carries: `first` at the start, and `next` after a round that began with `variable`.
#[derive(Clone, Copy)]
pub(crate) struct Carried {
    pub variable: Term,
    pub first: Term,
    pub next: Term,
}

impl World<'_> {
    /// The variable that a quantifier binds. It is free in no term outside a definition.
    pub fn bound_index(&self) -> Term {
        (self.terms).variable("#each", POINTER_BITS, Reading::Unsigned)
    }

    /// Whether a value of the terms in a model may be other than its definition says.
    pub fn mentions_quantifiers(&self, roots: &[Term]) -> bool {
        let is_any = !self.quantified.borrow().definitions.is_empty();
        is_any && (self.terms.leaves(roots).iter()).any(|&it| self.definition(it).is_some())
    }

    /// How often rounds have been skipped so far.
    pub fn summarised_loops(&self) -> usize {
        self.quantified.borrow().summarised.len()
    }

    pub(crate) fn note_summary(&self, summarised: Summarised) {
        self.quantified.borrow_mut().summarised.push(summarised);
    }

    /// The loops whose numbers of rounds occur under `roots`.
    pub fn summarised_under(&self, roots: &[Term]) -> Vec<Summarised> {
        let (leaves, mut all) = (self.terms.leaves(roots), Vec::new());
        for own in &self.quantified.borrow().summarised {
            let is_there = self
                .terms
                .leaves(&[own.rounds])
                .iter()
                .all(|it| leaves.contains(it));
            all.extend((is_there && !all.contains(own)).then(|| own.clone()));
        }
        all
    }

    fn definition(&self, call: Term) -> Option<Rc<Definition>> {
        let function = self.terms.callee(call)?;
        self.quantified.borrow().definitions.get(&function).cloned()
    }

    /// The variables under `roots`, but for the `bound` ones.
    fn free_variables(&self, roots: &[Term], bound: &[Term]) -> Vec<Term> {
        let mut all = self.terms.leaves(roots);
        all.retain(|it| self.terms.structure(*it).1.is_empty() && !bound.contains(it));
        all
    }

    /// A function is named by what defines it, so equal definitions meet and no others do.
    fn named_after(&self, kind: &str, defining: &[Term], width: u32) -> FunctionSymbol {
        let numbers = Vec::from_iter(defining.iter().map(|it| it.index()));
        self.terms.function(&format!("#{kind}{numbers:?}"), width)
    }

    fn define(&self, function: FunctionSymbol, definition: Definition) {
        let definitions = &mut self.quantified.borrow_mut().definitions;
        definitions.entry(function).or_insert(definition.into());
    }

    /// One bit, only to be assumed: `fact` holds for each [`World::bound_index`] below `end`. It is
    /// used at the indices at which `trigger` reads what a query reads.
    pub fn for_all(&self, end: Term, fact: Term, trigger: Term) -> Term {
        let terms = self.terms;
        let parameters = self.free_variables(&[end, fact], &[self.bound_index()]);
        let function = self.named_after("fails", &[end, fact], 1);
        let holds = terms.not(terms.call(function, &parameters));
        let every = Every {
            end: terms.select(holds, end, self.word(0)),
            fact,
            trigger,
            points: Vec::new(),
        };
        let (ground, every) = (terms.truth(true), Some(every));
        self.define(
            function,
            Definition {
                parameters,
                ground,
                every,
            },
        );
        holds
    }

    /// The least `index` for which `goes_on` is false, or else `most`.
    pub(crate) fn first_failure(&self, index: Term, goes_on: Term, most: u64) -> Term {
        let (terms, each) = (self.terms, self.bound_index());
        let fact = terms.substitute(&[goes_on], &[(index, each)])[0];
        let parameters = self.free_variables(&[fact], &[each]);
        let (width, most) = (most.ilog2() + 1, self.word(most));
        let function = self.named_after("first", &[fact, most], width);
        let end = terms.zero_extend(terms.call(function, &parameters), POINTER_BITS);
        let at_end = terms.substitute(&[fact], &[(each, end)])[0];
        let ground = terms.and(
            terms.less_or_equal(end, most),
            self.implies(at_end, terms.equal(end, most)),
        );
        let (trigger, points) = (
            fact,
            [
                &[terms.sub(end, self.word(1))],
                &[0, 1, 2, 3].map(|it| self.word(it))[..],
            ]
            .concat(),
        );
        let every = Some(Every {
            end,
            fact,
            trigger,
            points,
        });
        self.define(
            function,
            Definition {
                parameters,
                ground,
                every,
            },
        );
        end
    }

    /// What each of the values, which may depend on each other, is after `round` rounds.
    pub(crate) fn fold(&self, round: Term, values: &[Carried]) -> Vec<Term> {
        let (terms, each) = (self.terms, self.bound_index());
        let mut renaming = Vec::from_iter(values.iter().enumerate().map(|(number, it)| {
            let (name, width) = (format!("#so far {number}"), terms.width(it.variable));
            (it.variable, terms.variable(&name, width, Reading::Unsigned))
        }));
        renaming.push((round, each));
        let bound = Vec::from_iter(renaming.iter().map(|it| it.1));
        let nexts = terms.substitute(&Vec::from_iter(values.iter().map(|it| it.next)), &renaming);
        let defining = Vec::from_iter(values.iter().map(|it| it.first).chain(nexts.clone()));
        let free = self.free_variables(&defining, &bound);
        let functions = Vec::from_iter(values.iter().enumerate().map(|(number, it)| {
            self.named_after(&format!("fold {number}"), &defining, terms.width(it.first))
        }));
        let after = |rounds| {
            let arguments = [&free[..], &[rounds]].concat();
            Vec::from_iter(functions.iter().map(|&it| terms.call(it, &arguments)))
        };
        let earlier = terms.sub(each, self.word(1));
        let before = bound
            .iter()
            .copied()
            .zip([after(earlier), vec![earlier]].concat());
        let nexts = terms.substitute(&nexts, &Vec::from_iter(before));
        for (number, now) in after(each).into_iter().enumerate() {
            let value = terms.select(self.is_zero(each), values[number].first, nexts[number]);
            let definition = Definition {
                parameters: [&free[..], &[each]].concat(),
                ground: terms.equal(now, value),
                every: None,
            };
            self.define(functions[number], definition);
        }
        after(round)
    }
}
