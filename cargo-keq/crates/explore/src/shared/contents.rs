//! Reading a state of the shared memory through the writes that made it.

use std::collections::BTreeSet;

use keq_ir::Op;
use keq_solver::Effort;
use keq_terms::Term;
use rustc_hash::FxHashMap;

use super::Aim;
use super::applications::Operator;
use crate::contents::bits_in;
use crate::{Object, ProgramId, World};

/// A read looks through so many writes for the one that it depends on.
const MOST_SKIPPED: usize = 200;
/// Two states are compared byte by byte if they differ by at most so many writes.
const MOST_COMPARED: usize = 80;

/// What an [`Aim::Witness`] keeps.
#[derive(Default)]
pub(super) struct Witness {
    /// What each block held as it was published, by the state that came of that.
    pub blocks: FxHashMap<Term, Object>,
    reads: FxHashMap<(Term, Term, u64), Term>,
    /// The reads of the first state: the address, and the value.
    first_reads: Vec<(Term, Term)>,
    /// Where each input that is followed as a pointer leads.
    pub pins: FxHashMap<Term, Term>,
    /// The zones that have been shown.
    pub names: Vec<u64>,
}

/// Where some bytes evidently come from.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    Value(Term),
    /// This state has them too.
    State(Term),
    /// It has them unless the first holds; then they are the second.
    Either(Term, Term, Term),
}

impl World<'_> {
    /// So many bytes of the state, on the inputs that take `path`.
    pub(crate) fn read_shared(
        &self,
        (program, path): (ProgramId, Option<Term>),
        state: Term,
        address: Term,
        length: u64,
    ) -> Term {
        if self.aim() != Some(Aim::Proof) {
            return self.read_whole(state, address, length);
        }
        let load = |state| {
            self.application(
                program,
                path,
                Operator::Load,
                &[state, address],
                bits_in(length),
            )
        };
        match self.source(state, address, length, &mut FxHashMap::default()) {
            Source::Value(value) => value,
            Source::State(state) => load(state),
            Source::Either(when, value, state) => self.terms.select(when, value, load(state)),
        }
    }

    /// How far `address` evidently is after `start`.
    fn distance(&self, address: Term, start: Term) -> Option<i64> {
        (self.as_word(self.terms.sub(address, start))).map(u64::cast_signed)
    }

    fn source(
        &self,
        state: Term,
        address: Term,
        length: u64,
        seen: &mut FxHashMap<Term, Source>,
    ) -> Source {
        let (terms, here) = (self.terms, Source::State(state));
        if let Some(&known) = seen.get(&state) {
            return known;
        } else if seen.len() > MOST_SKIPPED {
            return here;
        }
        seen.insert(state, here);
        let source = match (terms.structure(state), self.application_of(state)) {
            ((Some(Op::Select), arms), _) => {
                let [set, clear] =
                    [arms[1], arms[2]].map(|it| self.source(it, address, length, seen));
                self.either(arms[0], set, clear).unwrap_or(here)
            }
            (_, Some(write)) => {
                let size = match write.operator {
                    Operator::Store => Some(u64::from(terms.width(write.operands[2]) / 8)),
                    Operator::Copy | Operator::Fill => self.as_word(write.operands[2]),
                    _ => None,
                };
                let place =
                    size.and_then(|size| Some((self.distance(address, write.operands[1])?, size)));
                match place.map(|(at, size)| (i128::from(at), i128::from(size), i128::from(length)))
                {
                    Some((at, size, own)) if size < 1 << 62 && (at >= size || at + own <= 0) => {
                        self.source(write.operands[0], address, length, seen)
                    }
                    Some((at @ 0.., size, own))
                        if at + own <= size && write.operator == Operator::Store =>
                    {
                        Source::Value(terms.extract(
                            write.operands[2],
                            at as u32 * 8,
                            bits_in(length),
                        ))
                    }
                    _ => here,
                }
            }
            _ => here,
        };
        seen.insert(state, source);
        source
    }

    /// `None` if they would be read from two states.
    fn either(&self, condition: Term, set: Source, clear: Source) -> Option<Source> {
        let terms = self.terms;
        let parts = |source| match source {
            Source::Value(value) => (terms.truth(true), Some(value), None),
            Source::State(state) => (terms.truth(false), None, Some(state)),
            Source::Either(when, value, state) => (when, Some(value), Some(state)),
        };
        let (set, clear) = (parts(set), parts(clear));
        let value = match (set.1, clear.1) {
            (Some(a), Some(b)) => Some(terms.select(condition, a, b)),
            (a, b) => a.or(b),
        };
        if set.2.zip(clear.2).is_some_and(|(a, b)| a != b) {
            return None;
        }
        Some(match (value, set.2.or(clear.2)) {
            (Some(value), Some(state)) => {
                Source::Either(terms.select(condition, set.0, clear.0), value, state)
            }
            (Some(value), None) => Source::Value(value),
            (None, state) => Source::State(state?),
        })
    }

    /// The states that this one is made of by one write or choice.
    fn earlier_states(&self, state: Term) -> Vec<Term> {
        match (self.terms.structure(state), self.application_of(state)) {
            ((Some(Op::Select), arms), _) => arms[1..].to_vec(),
            (_, Some(it))
                if matches!(
                    it.operator,
                    Operator::Store | Operator::Copy | Operator::Fill
                ) =>
            {
                vec![it.operands[0]]
            }
            _ => Vec::new(),
        }
    }

    /// Whether two states are shown to hold the same bytes where the hypotheses hold.
    pub fn have_same_contents(
        &self,
        hypotheses: &[Term],
        a: Term,
        b: Term,
        effort: Effort,
    ) -> bool {
        if a == b || self.have_same_arms(hypotheses, a, b) {
            return true;
        }
        // A state is younger than its parts, so this stops at what the two have in common.
        let (mut pending, mut opened) = (BTreeSet::from([a, b]), BTreeSet::new());
        while pending.len() > 1 {
            let youngest = pending.pop_last().expect("there are several");
            pending.extend(self.earlier_states(youngest));
            opened.insert(youngest);
            if opened.len() > MOST_COMPARED {
                return false;
            }
        }
        let address = self.first_state("#any address");
        let mut seen = FxHashMap::default();
        let [a, b] = [a, b].map(|state| self.byte(state, address, &opened, &mut seen));
        let (terms, mut claim) = (self.terms, vec![self.terms.not(self.terms.equal(a, b))]);
        // One side may copy a struct as bytes, and the other field by field.
        let writes = || opened.iter().filter_map(|&it| self.application_of(it));
        let has_copy = writes().any(|it| it.operator == Operator::Copy);
        for store in writes().filter(|it| has_copy && it.operator == Operator::Store) {
            let value = store.operands[2];
            let Some(load) = self
                .application_of(value)
                .filter(|it| it.operator == Operator::Load)
            else {
                continue;
            };
            claim.extend((0..terms.width(value) / 8).map(|at| {
                let address = terms.add(load.operands[1], self.word(at.into()));
                let byte = self.byte(load.operands[0], address, &opened, &mut seen);
                terms.equal(terms.extract(value, at * 8, 8), byte)
            }));
        }
        self.rules_out(hypotheses, terms.all(claim), effort)
    }

    /// One byte of a state, by way of the `opened` writes.
    fn byte(
        &self,
        state: Term,
        address: Term,
        opened: &BTreeSet<Term>,
        seen: &mut FxHashMap<(Term, Term), Term>,
    ) -> Term {
        let terms = self.terms;
        if let Some(&known) = seen.get(&(state, address)) {
            return known;
        }
        let is_open = opened.contains(&state) && seen.len() < MOST_COMPARED * MOST_COMPARED;
        let earlier = Some(self.earlier_states(state)).filter(|_| is_open);
        let mut byte = |state, address| self.byte(state, address, opened, seen);
        let value = match (earlier.as_deref(), self.application_of(state)) {
            (Some(&[set, clear]), _) => terms.select(
                terms.structure(state).1[0],
                byte(set, address),
                byte(clear, address),
            ),
            (Some(&[under]), Some(write)) => {
                let (under, operands) = (byte(under, address), &write.operands);
                let distance = terms.sub(address, operands[1]);
                let within =
                    |written| terms.select(terms.less(distance, operands[2]), written, under);
                match write.operator {
                    Operator::Fill => within(operands[3]),
                    Operator::Copy => within(byte(operands[3], terms.add(operands[4], distance))),
                    _ => (0..terms.width(operands[2]) / 8).fold(under, |rest, at| {
                        let stored = terms.extract(operands[2], at * 8, 8);
                        terms.select(terms.equal(distance, self.word(at.into())), stored, rest)
                    }),
                }
            }
            _ => terms.call(
                terms.function(&format!("#byte of {state:?}"), 8),
                &[address],
            ),
        };
        seen.insert((state, address), value);
        value
    }

    /// For an [`Aim::Witness`]: so many bytes, where only a write of just those changes them, or one
    /// that evidently holds some.
    pub fn read_whole(&self, state: Term, address: Term, length: u64) -> Term {
        let (terms, witness, width) = (self.terms, &self.sharing().witness, bits_in(length));
        if let Some(&known) = witness.borrow().reads.get(&(state, address, length)) {
            return known;
        }
        if let (Some(Op::Select), arms) = terms.structure(address) {
            let [set, clear] = [arms[1], arms[2]].map(|it| self.read_whole(state, it, length));
            let value = terms.select(arms[0], set, clear);
            (witness.borrow_mut().reads).insert((state, address, length), value);
            return value;
        }
        let read = |state| self.read_whole(state, address, length);
        let within = |start, size, inside: &dyn Fn(Term) -> Term, under| {
            let distance = terms.sub(address, start);
            let is_inside = terms.less(distance, size);
            match terms.as_constant(is_inside) {
                Some(0) => read(under),
                Some(_) => inside(distance),
                None => terms.select(is_inside, inside(distance), read(under)),
            }
        };
        let definition = self.application_of(state);
        let write = definition
            .as_ref()
            .map(|it| (&it.operator, &it.operands[..]));
        let value = match (terms.structure(state), write) {
            ((Some(Op::Select), arms), _) => terms.select(arms[0], read(arms[1]), read(arms[2])),
            (_, Some((Operator::Store, &[under, start, value]))) => {
                let size = i64::from(terms.width(value) / 8);
                match self.distance(address, start) {
                    Some(at) if at >= size || at.saturating_add_unsigned(length) <= 0 => {
                        read(under)
                    }
                    Some(at @ 0..) if at + length.cast_signed() <= size => {
                        terms.extract(value, at as u32 * 8, width)
                    }
                    Some(_) => {
                        let byte =
                            |at| self.read_whole(state, terms.add(address, self.word(at)), 1);
                        (1..length).fold(byte(0), |low, at| terms.concat(byte(at), low))
                    }
                    None if terms.width(value) == width => {
                        terms.select(terms.equal(address, start), value, read(under))
                    }
                    None => read(under),
                }
            }
            (_, Some((Operator::Copy, &[under, start, size, source, from]))) => {
                let copied = |distance| self.read_whole(source, terms.add(from, distance), length);
                within(start, size, &copied, under)
            }
            (_, Some((Operator::Fill, &[under, start, size, byte]))) => within(
                start,
                size,
                &|_| (1..length).fold(byte, |low, _| terms.concat(byte, low)),
                under,
            ),
            (_, Some((Operator::Begun, &[under, start, _]))) => {
                let object = witness.borrow().blocks[&state].clone();
                within(
                    start,
                    object.size,
                    &|at| object.read(self, at, length).bits,
                    under,
                )
            }
            // An external function is taken to leave the memory alone.
            (_, Some((Operator::Call(_), &[under, ..]))) => read(under),
            _ => {
                let value = terms.call(
                    terms.function(&format!("#first {length} bytes"), width),
                    &[address],
                );
                witness.borrow_mut().first_reads.push((address, value));
                value
            }
        };
        witness
            .borrow_mut()
            .reads
            .insert((state, address, length), value);
        value
    }

    /// For an [`Aim::Witness`]: each address at which the first state has been read, with the value.
    pub fn first_reads(&self) -> Vec<(Term, Term)> {
        self.sharing().witness.borrow().first_reads.clone()
    }
}
