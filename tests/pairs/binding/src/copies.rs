//! What C writes through a pointer, Rust cannot write through a copy.

use keq::equivalent_to;

#[equivalent_to("c/copies.c")]
#[equivalent_to("c/copies.c", "sort_and_span")]
#[equivalent_to("c/copies.c", "sort_and_span", c_args = (v,))]
#[equivalent_to("c/copies.c", "sort_and_span", c_args = (&v,))]
pub fn least(v: [i32; 2]) -> i32 {
    v[0].min(v[1])
}

#[derive(Clone, Copy)]
pub struct Tally {
    pub kind: u8,
    pub hits: u32,
    pub flags: u8,
}

#[equivalent_to("c/copies.c", c_args = (&t,))]
#[equivalent_to("c/copies.c", "hit", c_args = (&t,))]
pub fn next_hit(t: Tally) -> u32 {
    t.hits.wrapping_add(1)
}

#[equivalent_to("c/copies.c", c_args = (&n,))]
#[equivalent_to("c/copies.c", "take", c_args = (&n,))]
pub fn peek(n: u32) -> u32 {
    n.wrapping_add(1)
}

/// Its caller has given it up.
#[derive(Clone)]
pub struct Spent {
    pub kind: u8,
    pub hits: u32,
    pub flags: u8,
}

impl Spent {
    #[equivalent_to("c/copies.c", "hit", c_args = (&self,))]
    pub fn finish(self) -> u32 {
        self.hits.wrapping_add(1)
    }

    #[equivalent_to("c/copies.c", "hit", c_args = (&self,))]
    pub fn finish_early(self) -> u32 {
        self.hits
    }
}
