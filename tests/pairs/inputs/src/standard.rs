//! `NonZero` and `MaybeUninit`.

use std::mem::MaybeUninit;
use std::num::{NonZeroI8, NonZeroU32};

#[keq::equivalent_to("shapes.c", c_requires = "parts != 0")]
#[keq::equivalent_to("shapes.c")]
pub fn share(total: u32, parts: NonZeroU32) -> u32 {
    total / parts
}

#[keq::equivalent_to("shapes.c", domain = "common")]
#[keq::equivalent_to("shapes.c", "is_below_but_minus_one", domain = "common")]
pub fn is_below(step: NonZeroI8) -> bool {
    step.get() <= 0
}

#[keq::equivalent_to("shapes.c")]
pub fn next_id(id: Option<NonZeroU32>) -> Option<NonZeroU32> {
    id?.checked_add(1)
}

#[keq::equivalent_to("shapes.c", "next_id")]
pub fn next_id_saturating(id: Option<NonZeroU32>) -> Option<NonZeroU32> {
    Some(id?.saturating_add(1))
}

#[repr(C)]
pub struct Halves {
    pub low: u8,
    pub high: u32,
}

#[keq::equivalent_to("shapes.c")]
#[keq::equivalent_to("shapes.c", "split_and_clear")]
#[keq::equivalent_to("shapes.c", "split_if_changed")]
pub fn split(value: u32, out: &mut MaybeUninit<Halves>) -> bool {
    if value != 0 {
        let (low, high) = (value as u8, value >> 8);
        out.write(Halves { low, high });
    }
    value != 0
}

#[keq::equivalent_to("shapes.c")]
#[keq::equivalent_to("shapes.c", "number_all_but_last")]
pub fn number_all(out: &mut [MaybeUninit<u16>]) {
    for (index, slot) in out.iter_mut().enumerate() {
        slot.write(index as u16);
    }
}
