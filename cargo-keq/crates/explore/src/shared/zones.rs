//! How a witness lays out the shared memory: each block lies about the middle of a zone of its own.

use keq_ir::{Op, POINTER_BITS};
use keq_terms::Term;
use rustc_hash::FxHashSet;

use super::Aim;
use crate::{State, World};

/// The low bits of an address, which say where in its zone it is.
pub const BITS: u32 = 24;
/// The middle of the first zone.
pub const MIDDLE: u64 = 1 << (BITS - 1);
/// The first zone of a caller's blocks. No number that programs commonly hold is in it, or after it.
pub const FIRST: u64 = 0x5a3c_9000;
/// So many zones are for those, so many for the programs' own objects, and so many for what a run makes.
const COUNT: u64 = 1 << 12;

/// The address of a program's own object of this number.
pub(super) fn own(number: u64) -> u64 {
    (FIRST + COUNT + number) << BITS | MIDDLE
}

/// That of the block of this number among those that a run leaves.
pub fn fresh(number: u64) -> u64 {
    own(COUNT + number)
}

/// The number of such a block.
pub fn number_of_fresh(address: u64) -> Option<u64> {
    (address >> BITS).checked_sub(FIRST + 2 * COUNT)
}

/// Whether the number is in a zone.
pub fn holds(number: u64) -> bool {
    (FIRST..FIRST + 3 * COUNT).contains(&(number >> BITS))
}

/// Whether that zone is a caller's.
pub fn is_callers(number: u64) -> bool {
    (FIRST..FIRST + COUNT).contains(&(number >> BITS))
}

impl State {
    /// For an [`Aim::Tree`]: the pointer, on the inputs on which each input that it may be has a zone of
    /// its own. With constant addresses, no read depends on whether two are equal.
    pub(super) fn pinned(&mut self, world: &World, pointer: Term) -> Term {
        let terms = world.terms;
        if world.aim() != Some(Aim::Tree) {
            return pointer;
        }
        let (mut pending, mut seen, mut pins) = (vec![pointer], FxHashSet::default(), Vec::new());
        while let Some(term) = pending.pop() {
            match terms.structure(term) {
                _ if !seen.insert(term) || terms.width(term) != POINTER_BITS => {}
                _ if terms.callee(term).is_some() => {
                    let all = &mut world.sharing().witness.borrow_mut().pins;
                    let next = all.len() as u64 % COUNT;
                    pins.push((
                        term,
                        *all.entry(term)
                            .or_insert(world.word((FIRST + next) << BITS | MIDDLE)),
                    ));
                }
                (Some(Op::Select), arms) => pending.extend(&arms[1..]),
                (None, only) if only.len() == 1 => pending.extend(only),
                _ => {}
            }
        }
        let is_placed = |&(input, place)| terms.or(terms.equal(input, place), world.is_zero(input));
        let pinned = terms.substitute(&[pointer], &pins)[0];
        let holds = terms.and(
            terms.all(pins.iter().map(is_placed)),
            terms.equal(pointer, pinned),
        );
        self.condition = self.condition.require(terms, holds);
        pinned
    }
}

impl World<'_> {
    /// How many zones were asked about before this one first was.
    pub fn block_name(&self, zone: u64) -> usize {
        self.known_block_name(zone).unwrap_or_else(|| {
            let names = &mut self.sharing().witness.borrow_mut().names;
            names.push(zone);
            names.len() - 1
        })
    }

    /// The same, if it has been.
    pub fn known_block_name(&self, zone: u64) -> Option<usize> {
        self.sharing()
            .witness
            .borrow()
            .names
            .iter()
            .position(|&it| it == zone)
    }

    /// For another model.
    pub fn forget_block_names(&self) {
        self.sharing().witness.borrow_mut().names.clear();
    }
}
