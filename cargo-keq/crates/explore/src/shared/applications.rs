//! Unknown functions whose values are variables, so that no query sees what they are applied to.
//!
//! Equal operands give one variable. So do operands that are shown to equal those of the other
//! program's application on the path in hand, and then all that follows meets again in normal form.

use std::rc::Rc;
use std::sync::Arc;

use keq_budget::{Cost, charge};
use keq_ir::Op;
use keq_solver::Effort;
use keq_terms::background::Background;
use keq_terms::{Model, Reading, Term};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Aim;
use crate::{ProgramId, World};

/// So many of the other program's applications are tried for one that has no equal.
const MOST_TRIES: usize = 3;
/// After so many tries in a row that failed, the programs have gone different ways.
const MOST_FAILURES: u32 = 40;
const SAMPLES: u64 = 3;
/// A comparison of two trees of choices takes at most so many steps.
const MOST_PAIRS: usize = 4000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Operator {
    /// Of a state and an address.
    Load,
    /// Of a state, an address and a value.
    Store,
    /// Of a state, a destination, a length, the source's state and the source.
    Copy,
    /// Of a state, a destination, a length and a byte.
    Fill,
    /// Of a state and an address: how far the next zero is.
    Length,
    /// Of a state and a key: what uninitialised bits hold.
    Garbage,
    /// Of an epoch and a size: where the next block lies.
    Address,
    /// Of a state and an address: the state with what a new block there holds.
    Begun,
    /// Of an epoch and an address.
    With,
    /// Of an address: what the end of its block adds to an epoch.
    Without,
    /// Of a state, an epoch, a trace and the arguments: all three afterwards.
    Call(Arc<str>),
    /// Of such a call.
    Result(usize),
    Stops,
    Epoch,
    Float(Op),
    /// Of the pointers among these bytes: where a constant lies. Some are told apart by a name.
    Constant(Rc<[u8]>, Vec<u64>, String),
    /// A truth value that is branched on. It is its own value.
    Branch,
}

impl Operator {
    fn takes_state(&self, position: usize) -> bool {
        use Operator::{Begun, Call, Copy, Fill, Garbage, Length, Load, Store};
        let is_of_state = matches!(
            self,
            Load | Store | Copy | Fill | Length | Garbage | Begun | Call(_)
        );
        is_of_state && position == 0 || *self == Copy && position == 3
    }
}

#[derive(PartialEq, Eq, Hash)]
pub(super) struct Application {
    pub operator: Operator,
    pub operands: SmallVec<[Term; 4]>,
    width: u32,
}

#[derive(Default)]
pub(super) struct Applications {
    values: FxHashMap<Rc<Application>, Term>,
    definitions: FxHashMap<Term, Rc<Application>>,
    /// Those that each program has made in this stretch of the runs, in order.
    recent: [Vec<(Rc<Application>, Term)>; 2],
    met: [FxHashSet<Term>; 2],
    failures: u32,
    samples: Vec<Model>,
}

impl Applications {
    fn note(&mut self, program: ProgramId, application: Rc<Application>, value: Term) {
        if self.met[program.0].insert(value) {
            self.recent[program.0].push((application, value));
        }
    }
}

impl World<'_> {
    /// Says that both programs are about to run on from the same place.
    pub fn begin_stretch(&self) {
        let mut all = self.sharing().applications.borrow_mut();
        (all.recent, all.met, all.failures) = Default::default();
        self.solver().forget_logic();
    }

    pub(super) fn application_of(&self, term: Term) -> Option<Rc<Application>> {
        let all = self.sharing().applications.borrow();
        all.definitions.get(&term).cloned()
    }

    /// Its value, on the inputs that take `path`; without one, on all.
    pub(super) fn application(
        &self,
        program: ProgramId,
        path: Option<Term>,
        operator: Operator,
        operands: &[Term],
        width: u32,
    ) -> Term {
        charge(Cost::TERM, 1);
        let own = Rc::new(Application {
            operator,
            operands: operands.into(),
            width,
        });
        let all = &self.sharing().applications;
        let known = all.borrow().values.get(&own).copied();
        let is_theirs = known.is_some_and(|it| all.borrow().met[1 - program.0].contains(&it));
        let equal = (!is_theirs).then(|| self.find_equal(program, path, &own));
        let value = equal.flatten().or(known).unwrap_or_else(|| {
            let name = format!("#applied {}", self.fresh_number());
            let value = self.terms.variable(&name, width, Reading::Unsigned);
            all.borrow_mut().values.insert(own.clone(), value);
            all.borrow_mut().definitions.insert(value, own.clone());
            value
        });
        // Its own operands may give that value only on this path.
        let definition = all.borrow().definitions[&value].clone();
        all.borrow_mut().note(program, definition, value);
        value
    }

    /// A truth value that equals `condition` on the path, and whether the other program branches on it.
    pub(super) fn branch(&self, program: ProgramId, path: Term, condition: Term) -> (Term, bool) {
        let (terms, all) = (self.terms, &self.sharing().applications);
        let of = |condition| {
            Rc::new(Application {
                operator: Operator::Branch,
                operands: [condition][..].into(),
                width: 1,
            })
        };
        let theirs = Some(condition).filter(|it| all.borrow().met[1 - program.0].contains(it));
        let theirs = theirs.or_else(|| self.find_equal(program, Some(path), &of(condition)));
        let value = theirs.unwrap_or(condition);
        for value in [value, terms.not(value)] {
            all.borrow_mut().note(program, of(value), value);
        }
        (
            value,
            theirs.is_some()
                || all.borrow().recent[1 - program.0].is_empty() && program == super::LEADER,
        )
    }

    fn find_equal(
        &self,
        program: ProgramId,
        path: Option<Term>,
        own: &Application,
    ) -> Option<Term> {
        let (sharing, terms) = (self.sharing(), self.terms);
        let all = sharing.applications.borrow();
        if sharing.aim != Aim::Proof || all.failures > MOST_FAILURES || self.is_spent() {
            return None;
        }
        charge(Cost::VISIT, all.recent[1 - program.0].len());
        let widths =
            |it: &Application| Vec::from_iter(it.operands.iter().map(|&it| terms.width(it)));
        let is_alike = |(it, _): &&(Rc<Application>, Term)| {
            (&it.operator, it.width) == (&own.operator, own.width) && widths(it) == widths(own)
        };
        let alike = all.recent[1 - program.0].iter().filter(is_alike);
        let mut others = Vec::from_iter(
            alike.map(|(it, value)| (all.met[program.0].contains(value), it.clone(), *value)),
        );
        drop(all);
        let differing = |other: &Application| {
            let pairs = own
                .operands
                .iter()
                .copied()
                .zip(other.operands.iter().copied());
            Vec::from_iter(pairs.enumerate().filter(|(_, (a, b))| a != b))
        };
        // A value that is stored in the same place may be the same only on this path.
        let is_in_place = |other: &Application| {
            own.operator == Operator::Store && own.operands[..2] == other.operands[..2]
        };
        others.retain(|(_, other, _)| {
            let is_block = matches!(
                own.operator,
                Operator::Address | Operator::With | Operator::Without
            );
            let may_be_equal =
                |(at, (a, b))| own.operator.takes_state(at) || is_block || self.look_equal(a, b);
            is_in_place(other) || differing(other).into_iter().all(may_be_equal)
        });
        if own.operator == Operator::Branch {
            let inputs = terms.leaves(&own.operands);
            others.retain(|it| (terms.leaves(&it.1.operands).iter()).any(|it| inputs.contains(it)));
        }
        others.sort_by_cached_key(|(is_met, other, _)| (*is_met, differing(other).len()));
        let known = path.and(sharing.known.get());
        let hypotheses = Vec::from_iter(known.into_iter().chain(path));
        for (_, other, value) in others.into_iter().take(MOST_TRIES) {
            let is_equal = |(at, (a, b))| match own.operator.takes_state(at) {
                true => self.have_same_contents(&hypotheses, a, b, Effort::Brief),
                false => self.are_equal(&hypotheses, a, b, Effort::Brief),
            };
            let is_equal = differing(&other).into_iter().rev().all(is_equal);
            let failures = &mut sharing.applications.borrow_mut().failures;
            if is_equal {
                *failures = 0;
                return Some(value);
            }
            *failures += 1;
        }
        None
    }

    /// Whether they are equal on a few small inputs, which makes it worth asking the solver.
    pub fn look_equal(&self, a: Term, b: Term) -> bool {
        let samples = &mut self.sharing().applications.borrow_mut().samples;
        if samples.is_empty() {
            samples.extend((0..SAMPLES).map(|seed| Model::new(Background::Small(seed))));
        }
        a == b || (samples.iter()).all(|it| it.value(self.terms, a) == it.value(self.terms, b))
    }

    /// Whether they are shown to be equal where the hypotheses hold.
    pub fn are_equal(&self, hypotheses: &[Term], a: Term, b: Term, effort: Effort) -> bool {
        a == b
            || self.have_same_arms(hypotheses, a, b)
            || self.rules_out(hypotheses, self.terms.not(self.terms.equal(a, b)), effort)
    }

    /// Whether they are trees of choices that come to one term, by logic alone.
    pub(super) fn have_same_arms(&self, hypotheses: &[Term], a: Term, b: Term) -> bool {
        let differ = self
            .terms
            .not(self.same_arms(a, b, &mut FxHashMap::default()));
        let all = [hypotheses, &[differ]].concat();
        !self.is_true(differ) && self.solver().refutes_by_logic(&all, self.budget())
    }

    fn same_arms(&self, a: Term, b: Term, seen: &mut FxHashMap<(Term, Term), Term>) -> Term {
        let (terms, (old, young)) = (self.terms, (a.min(b), a.max(b)));
        if a == b || seen.len() > MOST_PAIRS {
            return terms.truth(a == b);
        } else if let Some(&known) = seen.get(&(old, young)) {
            return known;
        }
        let choice = [(young, old), (old, young)]
            .into_iter()
            .find_map(|(tree, other)| {
                let (op, arms) = terms.structure(tree);
                (op == Some(Op::Select)).then_some((arms, other))
            });
        let same = choice.map_or(terms.truth(false), |(arms, other)| {
            let [set, clear] = [arms[1], arms[2]].map(|arm| self.same_arms(arm, other, seen));
            terms.select(arms[0], set, clear)
        });
        seen.insert((old, young), same);
        same
    }
}
