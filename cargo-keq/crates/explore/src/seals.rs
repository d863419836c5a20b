//! Memory of the caller's that a run may point to, and must not touch.

use std::ops::Range;
use std::sync::Arc;

use keq_ir::{Op, Stop, Type};
use keq_terms::Term;

use crate::explorer::{Explorer, Step};
use crate::{End, ObjectId, ProgramId, State, World};

/// Why an object, or a part of it, is out of a run's reach.
#[derive(Clone, PartialEq, Eq)]
pub enum Seal {
    /// It stands for all that lies beyond what is unfolded of a linked structure. A path that goes
    /// there is cut off.
    Frontier,
    /// Besides, it is the first block of a whole value, which has this type in this program. Once
    /// it counts as written, all the others are gone, and it may be freed.
    Stub(ProgramId, Arc<Type>),
    /// It is a part of a block that another object stands for too.
    Window,
    /// A path that touches these bytes of any element is refused.
    Field {
        /// Within an element.
        bytes: Range<u64>,
        /// The size of one.
        stride: u64,
        /// Only a write is.
        may_read: bool,
        /// What the refusal calls it.
        what: Arc<str>,
    },
}

impl Seal {
    /// One for a field, until it is known [what it is in](Seal::within).
    pub fn field(bytes: Range<u64>, what: Arc<str>) -> Self {
        let stride = bytes.end;
        Self::Field {
            bytes,
            stride,
            may_read: false,
            what,
        }
    }

    /// The same field of each element of this size.
    pub fn within(mut self, size: u64) -> Self {
        if let Self::Field { bytes, stride, .. } = &mut self {
            let start = bytes.start % size.max(1);
            (*bytes, *stride) = (start..start + (bytes.end - bytes.start), size.max(1));
        }
        self
    }
}

impl World<'_> {
    /// Puts the object, or a part of it, out of reach.
    pub fn seal(&self, object: ObjectId, seal: Seal) {
        let mut objects = self.objects.borrow_mut();
        let seals = objects.seals.entry(object).or_default();
        if !seals.contains(&seal) {
            seals.push(seal);
        }
    }

    /// Whether any of it is.
    pub fn is_sealed(&self, object: ObjectId) -> bool {
        self.objects.borrow().seals.contains_key(&object)
    }

    /// Whether each of its seals is a [`Seal::Field`], so that all of it is there.
    pub(crate) fn has_only_sealed_fields(&self, object: ObjectId) -> bool {
        let objects = self.objects.borrow();
        let mut seals = objects.seals.get(&object).into_iter().flatten();
        seals.all(|it| matches!(it, Seal::Field { .. }))
    }

    /// Whether it has a [`Seal::Frontier`].
    pub fn is_frontier(&self, object: ObjectId) -> bool {
        (self.objects.borrow().seals.get(&object)).is_some_and(|it| it.contains(&Seal::Frontier))
    }

    /// The type of a [`Seal::Stub`].
    pub fn stub_type(&self, object: ObjectId, program: ProgramId) -> Option<Arc<Type>> {
        let objects = self.objects.borrow();
        (objects.seals.get(&object)?.iter()).find_map(|seal| match seal {
            Seal::Stub(own, ty) if *own == program => Some(ty.clone()),
            _ => None,
        })
    }

    /// Whether it has a [`Seal::Window`].
    pub fn is_window(&self, object: ObjectId) -> bool {
        (self.objects.borrow().seals.get(&object)).is_some_and(|it| it.contains(&Seal::Window))
    }

    /// How many paths have been cut off at a frontier.
    pub fn frontier_visits(&self) -> usize {
        self.objects.borrow().frontier_visits
    }
}

impl Explorer<'_, '_> {
    /// Ends the paths on which an access, or without one the end of the object, breaks a seal.
    pub(crate) fn respect_seals(
        &mut self,
        state: &mut State,
        (guard, id): (Term, ObjectId),
        access: Option<(Term, Term)>,
        is_read: bool,
    ) -> Step {
        let (world, terms) = (self.world, self.world.terms);
        let seals = world.objects.borrow().seals.get(&id).cloned();
        for seal in seals.into_iter().flatten() {
            let (bytes, stride, what) = match seal {
                Seal::Stub(..) | Seal::Window => continue,
                Seal::Field { may_read: true, .. } if is_read => continue,
                Seal::Frontier => {
                    let mut is_spared = terms.not(guard);
                    if let (None, Ok(Some(own))) = (access, state.memory.get(world, id)) {
                        is_spared = terms.or(is_spared, own.is_written);
                    }
                    world.objects.borrow_mut().frontier_visits +=
                        usize::from(!world.is_true(is_spared));
                    self.require_or_end(state, is_spared, || End::CutOff(None))?;
                    continue;
                }
                Seal::Field {
                    bytes,
                    stride,
                    what,
                    ..
                } => (bytes, stride, what),
            };
            let touches = access.map_or(terms.truth(true), |(offset, length)| {
                let within = terms.apply(Op::UnsignedRem, &[offset, world.word(stride)]);
                let is_past = terms.less_or_equal(world.word(bytes.end), within);
                let [own, next] = [0, stride].map(|more| world.word(bytes.start + more));
                let start = terms.select(is_past, next, own);
                terms.or(
                    terms.less_or_equal(start, within),
                    terms.less(terms.sub(start, within), length),
                )
            });
            let is_apart = terms.not(terms.and(guard, touches));
            self.require_or_end(state, is_apart, || End::Stopped(Stop::Unsupported(what)))?;
        }
        Ok(())
    }
}
