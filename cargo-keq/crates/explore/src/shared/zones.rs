//! How a witness lays out the shared memory: each block lies about the middle of a zone of its own.

/// The low bits of an address, which say where in its zone it is.
pub const BITS: u32 = 24;
/// The middle of the first zone.
pub const MIDDLE: u64 = 1 << (BITS - 1);
/// The first zone that is no caller's. No number that programs commonly hold is in such a one.
pub const FIRST_OWN: u64 = 0x5b00_0000;
/// The first that is.
pub const FIRST: u64 = 0x5a00_0000;

/// The address of a program's own block of this number.
pub(super) fn own(number: u64) -> u64 {
    (FIRST_OWN + number) << BITS | MIDDLE
}
