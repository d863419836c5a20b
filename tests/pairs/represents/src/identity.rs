//! Each of these is proven only if it gets the invariant.

use std::cell::Cell;

#[keq::represents("c/identity.h", "range", invariant = self.low <= self.high)]
#[derive(Clone, Copy)]
pub struct Range {
    pub low: i32,
    pub high: i32,
}

#[keq::equivalent_to("c/identity.c", "range_is_ordered")]
#[keq::equivalent_to("c/identity.c", "bounds_are_ordered")]
pub fn is_ordered(_: &Range) -> bool {
    true
}

#[keq::equivalent_to("c/identity.c", "range_is_ordered")]
pub fn cell_is_ordered(_: &Cell<Range>) -> bool {
    true
}

pub mod namesake {
    pub struct Range {
        pub low: i32,
        pub high: i32,
    }

    #[keq::equivalent_to("c/identity.c", "range_is_ordered")]
    pub fn is_ordered(_: &Range) -> bool {
        true
    }
}

#[keq::represents("c/identity.h", "dial_t", c_invariant = "self->low <= self->high")]
pub struct Dial {
    pub low: i32,
    pub high: i32,
}

#[keq::equivalent_to("c/identity.c")]
#[keq::equivalent_to("c/namesake.c")]
pub fn dial_is_ordered(_: &Dial) -> bool {
    true
}
