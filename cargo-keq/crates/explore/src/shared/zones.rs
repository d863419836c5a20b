//! How a witness lays out the shared memory: each block lies about the middle of a zone of its own.

use crate::World;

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
