//! Buffers of which each round writes the next stretch. They are guesses.

use keq_terms::Term;

use crate::summary::forms::counter;
use crate::{Contents, ObjectId, World};

/// In bytes.
const LONGEST_STRETCH: u32 = 128;

pub(super) struct Map {
    pub object: ObjectId,
    /// Where the first round's stretch starts.
    start: Term,
    /// How many bytes further the next one does.
    step: i32,
    /// The size of the pieces that it is written in.
    unit: u64,
    /// The bytes after one round from the entry's.
    written: Contents,
}

impl Map {
    /// The round of number `round` has made `written` of `before`.
    pub fn new(
        world: &World,
        object: ObjectId,
        [before, written]: [&Contents; 2],
        round: Term,
    ) -> Option<Self> {
        let stores = written
            .stores_over(world, before)
            .filter(|_| !written.may_hold_pointers())?;
        let (mut start, step) = world.progression(stores.first()?.0, round)?;
        let mut unit = 1 << step.trailing_zeros().min(3);
        for &(offset, size) in &stores {
            let (own, _) = world.progression(offset, round).filter(|it| it.1 == step)?;
            let distance = world.as_word(world.terms.sub(own, start))?;
            start = if distance.cast_signed() < 0 {
                own
            } else {
                start
            };
            unit = unit.min(1 << (size | distance).trailing_zeros());
        }
        // A stretch that is a whole element keeps the edges of its fields.
        if let (Some(at), Some((stride, _))) = (world.as_word(start), before.element_pieces(world))
        {
            let fits = |it: &(Term, u64)| {
                world
                    .progression(it.0, round)
                    .and_then(|it| world.as_word(it.0))
                    .is_some_and(|own| own / stride == at / stride)
            };
            if stride == step.unsigned_abs().into() && stores.iter().all(fits) {
                (start, unit) = (
                    world.word(at - at % stride),
                    unit.min(1 << (at % stride).trailing_zeros().min(3)),
                );
            }
        }
        let written = written.clone();
        (step.unsigned_abs() <= LONGEST_STRETCH).then_some(Self {
            object,
            start,
            step,
            unit,
            written,
        })
    }

    /// Writes the stretches of so many rounds.
    pub fn apply(&self, world: &World, contents: &mut Contents, round: Term, rounds: Term) {
        let (terms, size) = (world.terms, u64::from(self.step.unsigned_abs()));
        let stretch = |round| {
            counter(
                world,
                self.start,
                i128::from(self.step).cast_unsigned(),
                round,
            )
        };
        let last = terms.sub(rounds, world.word(1));
        let (lowest, writer) = match self.step > 0 {
            true => (self.start, world.element_index()),
            false => (stretch(last), terms.sub(last, world.element_index())),
        };
        let mut element = Contents::uninitialised();
        for at in (0..size).step_by(self.unit as usize) {
            let offset = terms.add(stretch(round), world.word(at));
            let value = self.written.read(world, offset, self.unit, u64::MAX >> 1);
            let parts = terms.substitute(&[value.bits, world.gaps(value)], &[(round, writer)]);
            element.write_at(world, at, world.partly_initialised(parts[0], parts[1]));
        }
        let length = counter(world, world.word(0), size.into(), rounds);
        contents.copy(
            world,
            lowest,
            &Contents::elements(size, element),
            world.word(0),
            length,
        );
    }
}
