//! Objects that have ended, and addresses that may be shared.

use std::alloc::{alloc, dealloc, Layout};

#[keq::equivalent_to("lifetimes.c", "previous_round")]
#[keq::equivalent_to("lifetimes.c", "this_round")]
pub fn rounds(x: i32) -> i32 {
    x
}

#[keq::equivalent_to("lifetimes.c")]
pub fn previous_round_in_table(x: i32, _at: u16) -> i32 {
    x
}

#[keq::equivalent_to("lifetimes.c", "same")]
pub fn previous_round(x: i32) -> i32 {
    let (mut previous, mut seen) = (std::ptr::null::<i32>(), 0);
    for _ in 0..2 {
        let local = x;
        if !previous.is_null() {
            seen = unsafe { *previous };
        }
        previous = &local;
    }
    seen
}

#[keq::equivalent_to("lifetimes.c", "array_in_each_round")]
pub fn count(rounds: u32) -> u32 {
    rounds
}

#[keq::equivalent_to("lifetimes.c", "literal_after_block")]
#[keq::equivalent_to("lifetimes.c", "literal_in_step")]
#[keq::equivalent_to("lifetimes.c", "array_after_block")]
#[keq::equivalent_to("lifetimes.c", "bypassed")]
pub fn unmarked(x: i32) -> i32 {
    x
}

#[keq::equivalent_to("lifetimes.c", "reuses_address")]
#[keq::equivalent_to("lifetimes.c", "shares_address")]
#[keq::equivalent_to("lifetimes.c", "literals_overlap")]
#[keq::equivalent_to("lifetimes.c", "literals_differ")]
pub fn never() -> bool {
    false
}

#[keq::equivalent_to("lifetimes.c", "same", requires = x == 8)]
#[keq::equivalent_to("lifetimes.c", "same", requires = x == 4)]
pub fn frees_with_alignment(x: i32) -> i32 {
    unsafe {
        let memory = alloc(Layout::new::<u64>());
        dealloc(memory, Layout::from_size_align_unchecked(8, x as usize));
    }
    x
}

#[keq::equivalent_to("lifetimes.c", "same")]
pub fn drops_words_as_bytes(x: i32) -> i32 {
    drop(unsafe { Box::from_raw(Box::into_raw(Box::new(x)).cast::<[u8; 4]>()) });
    x
}

#[keq::equivalent_to("lifetimes.c", "same", requires = x == 0)]
#[keq::equivalent_to("lifetimes.c", "same", requires = x == 1)]
pub fn measures_from(x: i32) -> i32 {
    let (first, second) = ([0u8; 4], [1u8; 4]);
    let origin = if x == 0 { &first } else { &second };
    let _distance = unsafe { first[1..].as_ptr().offset_from(origin.as_ptr()) };
    x
}

#[keq::equivalent_to("lifetimes.c", "lie_close")]
pub fn never_close(_is_large: i32) -> i32 {
    0
}

#[keq::equivalent_to("lifetimes.c", "reads_successor", c_ub = "exclude")]
#[keq::equivalent_to("lifetimes.c", "frees_successor", c_ub = "exclude")]
#[keq::equivalent_to("lifetimes.c", "reads_without_successor", c_ub = "exclude")]
pub fn unchanged(x: i32) -> i32 {
    x
}
