//! Symbolic values: bits, with provenance and initialisation beside them.

use keq_ir::{POINTER_BITS, mask};
use keq_terms::Term;
use smallvec::{SmallVec, smallvec};

use crate::{ObjectId, World};

/// What a register, or a run of bytes, holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    /// The number; with provenance, the offset into the object. Meaningless where uninitialised.
    pub bits: Term,
    /// The object that it points into.
    pub provenance: Provenance,
    /// The mask of uninitialised bits, unless it is evidently zero.
    pub uninitialised: Option<Term>,
}

/// Which object a value points into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Provenance {
    /// It is a plain number.
    None,
    /// This one.
    Object(ObjectId),
    /// It depends on the inputs: see [`World::targets`].
    Choice(usize),
}

/// Objects, or `None` for a plain number, under conditions of which exactly one holds.
pub type Targets = SmallVec<[(Term, Option<ObjectId>); 2]>;

impl Value {
    /// An initialised number.
    pub fn number(bits: Term) -> Self {
        Self {
            bits,
            provenance: Provenance::None,
            uninitialised: None,
        }
    }

    /// A pointer `offset` bytes into `object`.
    pub fn pointer(object: ObjectId, offset: Term) -> Self {
        Self {
            bits: offset,
            provenance: Provenance::Object(object),
            uninitialised: None,
        }
    }

    /// Whether it is initialised and has no provenance.
    pub fn is_plain(&self) -> bool {
        self.provenance == Provenance::None && self.uninitialised.is_none()
    }
}

impl World<'_> {
    /// A 64-bit constant.
    pub fn word(&self, value: u64) -> Term {
        self.terms.constant(value.into(), POINTER_BITS)
    }

    /// The value of a 64-bit constant.
    pub fn as_word(&self, term: Term) -> Option<u64> {
        self.terms
            .as_constant(term)
            .and_then(|bits| bits.try_into().ok())
    }

    /// Whether the one-bit `term` is evidently clear.
    pub fn is_false(&self, term: Term) -> bool {
        self.terms.as_constant(term) == Some(0)
    }

    /// Whether the one-bit `term` is evidently set.
    pub fn is_true(&self, term: Term) -> bool {
        self.terms.as_constant(term) == Some(1)
    }

    /// One bit: `term` is zero.
    pub fn is_zero(&self, term: Term) -> Term {
        self.terms
            .equal(term, self.terms.constant(0, self.terms.width(term)))
    }

    /// One bit: `premise` implies `conclusion`.
    pub fn implies(&self, premise: Term, conclusion: Term) -> Term {
        self.terms.or(self.terms.not(premise), conclusion)
    }

    /// `width` uninitialised bits.
    pub fn uninitialised(&self, width: u32) -> Value {
        let terms = self.terms;
        self.partly_initialised(terms.constant(0, width), terms.constant(mask(width), width))
    }

    /// A number of which the bits in `uninitialised` are just that.
    pub fn partly_initialised(&self, bits: Term, uninitialised: Term) -> Value {
        let uninitialised =
            (self.terms.as_constant(uninitialised) != Some(0)).then_some(uninitialised);
        Value {
            bits,
            provenance: Provenance::None,
            uninitialised,
        }
    }

    /// The value wherever `known` holds, without the choices that this evidently decides.
    pub fn decided(&self, value: Value, known: Term) -> Value {
        let [bits, gaps] = [value.bits, self.gaps(value)].map(|it| self.terms.decided(it, known));
        Value {
            provenance: value.provenance,
            ..self.partly_initialised(bits, gaps)
        }
    }

    /// The mask of the uninitialised bits of `value`.
    pub fn gaps(&self, value: Value) -> Term {
        value
            .uninitialised
            .unwrap_or_else(|| self.terms.constant(0, self.terms.width(value.bits)))
    }

    /// One bit: all of `value` is initialised.
    pub fn is_initialised(&self, value: Value) -> Term {
        value
            .uninitialised
            .map_or_else(|| self.terms.truth(true), |gaps| self.is_zero(gaps))
    }

    /// Whether no bit of `value` is ever initialised.
    pub fn is_blank(&self, value: Value) -> bool {
        value
            .uninitialised
            .is_some_and(|gaps| self.terms.as_constant(gaps) == Some(mask(self.terms.width(gaps))))
    }

    /// The size of a value that is whole bytes.
    pub fn size_of(&self, value: Value) -> u64 {
        u64::from(self.terms.width(value.bits) / 8)
    }

    /// What a provenance can be, and when.
    pub fn targets(&self, provenance: Provenance) -> Targets {
        match provenance {
            Provenance::None => smallvec![(self.terms.truth(true), None)],
            Provenance::Object(object) => smallvec![(self.terms.truth(true), Some(object))],
            Provenance::Choice(index) => self.choices.borrow().get(index).clone(),
        }
    }

    /// The provenance that has these targets.
    pub fn provenance(&self, mut targets: Targets) -> Provenance {
        targets.retain(|(guard, _)| !self.is_false(*guard));
        targets.sort_by_key(|&(_, object)| object);
        match targets[..] {
            [] | [(_, None)] => Provenance::None,
            [(_, Some(object))] => Provenance::Object(object),
            _ => Provenance::Choice(self.choices.borrow_mut().intern(targets)),
        }
    }

    /// `if_set` where `condition` holds, else `if_clear`.
    pub fn select(&self, condition: Term, if_set: Value, if_clear: Value) -> Value {
        let terms = self.terms;
        if if_set == if_clear || self.is_true(condition) {
            return if_set;
        }
        if self.is_false(condition) {
            return if_clear;
        }
        let uninitialised = (if_set.uninitialised.is_some() || if_clear.uninitialised.is_some())
            .then(|| terms.select(condition, self.gaps(if_set), self.gaps(if_clear)));
        // Uninitialised bits are never observed, so they may as well be the other value's.
        if self.is_blank(if_set) {
            return Value {
                uninitialised,
                ..if_clear
            };
        }
        if self.is_blank(if_clear) {
            return Value {
                uninitialised,
                ..if_set
            };
        }
        Value {
            bits: terms.select(condition, if_set.bits, if_clear.bits),
            provenance: self.select_provenance(condition, if_set.provenance, if_clear.provenance),
            uninitialised,
        }
    }

    pub(crate) fn select_provenance(
        &self,
        condition: Term,
        if_set: Provenance,
        if_clear: Provenance,
    ) -> Provenance {
        if if_set == if_clear {
            return if_set;
        }
        let (set, clear) = (self.targets(if_set), self.targets(if_clear));
        let guard = |targets: &Targets, object| {
            let found = targets.iter().find(|(_, candidate)| *candidate == object);
            found.map_or_else(|| self.terms.truth(false), |&(guard, _)| guard)
        };
        let mut merged = Targets::new();
        for &(_, object) in set.iter().chain(&clear) {
            if merged.iter().all(|&(_, seen)| seen != object) {
                let either =
                    self.terms
                        .select(condition, guard(&set, object), guard(&clear, object));
                merged.push((either, object));
            }
        }
        self.provenance(merged)
    }

    /// `width` bits of `value` from bit `low`. A part of a pointer is a part of its address.
    pub fn part(&self, value: Value, low: u32, width: u32) -> Value {
        if width == self.terms.width(value.bits) {
            return value;
        }
        let bits = self.terms.extract(self.address(value), low, width);
        match value.uninitialised {
            None => Value::number(bits),
            Some(gaps) => self.partly_initialised(bits, self.terms.extract(gaps, low, width)),
        }
    }

    /// `high` above `low`.
    pub fn join(&self, high: Value, low: Value) -> Value {
        let bits = self.terms.concat(self.address(high), self.address(low));
        if high.uninitialised.is_none() && low.uninitialised.is_none() {
            return Value::number(bits);
        }
        self.partly_initialised(bits, self.terms.concat(self.gaps(high), self.gaps(low)))
    }
}
