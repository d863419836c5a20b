//! Wrong pairs, each of which asks something else of a native run. All must be replayed.

use std::ffi::CStr;

extern "C" {
    fn set_gain(channel: i32, gain: f32, offset: f64);
    fn read_sensor(two_bytes: *mut u8) -> i32;
}

static mut TICKS: u32 = 0;

#[keq::equivalent_to("c/legacy.c")]
pub fn half(x: u8) -> u8 {
    x.div_ceil(2)
}

#[keq::equivalent_to("c/legacy.c", "checked")]
#[keq::equivalent_to("c/legacy.c", "gives_up")]
#[keq::equivalent_to("c/legacy.c", "chatty")]
#[keq::equivalent_to("c/legacy.c", "past_table")]
#[keq::equivalent_to("c/legacy.c", "past_heap")]
#[keq::equivalent_to("c/legacy.c", "out_of_scope")]
#[keq::equivalent_to("c/legacy.c", "adds_unset")]
#[keq::equivalent_to("c/legacy.c", "frees_stack")]
#[keq::equivalent_to("c/legacy.c", "writes_literal")]
#[keq::equivalent_to("c/legacy.c", "unreachable")]
pub fn identity(x: u8) -> u8 {
    x
}

#[keq::equivalent_to("c/legacy.c")]
pub fn leading_zeros(x: u32) -> i32 {
    x.leading_zeros() as i32
}

#[keq::equivalent_to("c/legacy.c")]
pub fn mute(channel: i32) {
    unsafe { set_gain(channel, 0.0, 2.5) }
}

#[keq::equivalent_to("c/legacy.c")]
pub fn sensor() -> u8 {
    let mut bytes = [0; 2];
    unsafe { read_sensor(bytes.as_mut_ptr()) };
    bytes[0]
}

#[keq::equivalent_to("c/legacy.c", "tick", globals(external_ticks = TICKS))]
#[keq::equivalent_to("c/legacy.c", "next_id", globals(id = TICKS))]
pub fn count() -> u32 {
    unsafe {
        TICKS = TICKS.saturating_add(1);
        TICKS
    }
}

#[keq::equivalent_to("c/legacy.c")]
pub fn answer(yes: bool) -> &'static CStr {
    if yes {
        c"yes"
    } else {
        c"No"
    }
}

#[keq::equivalent_to("c/legacy.c")]
pub fn boxed(x: u32) -> Box<u32> {
    Box::new(x.max(1))
}

fn repeated(x: u8) -> Vec<u8> {
    vec![x; 2]
}

#[keq::equivalent_to(repeated)]
pub fn repeated_wrong(x: u8) -> Vec<u8> {
    vec![x, x | 1]
}

#[keq::equivalent_to("c/legacy.c", "same")]
pub fn formats_its_panic(x: u8) -> u8 {
    assert_ne!(x, 7);
    x
}

#[keq::equivalent_to("c/legacy.c", "same")]
pub fn exits(x: u8) -> u8 {
    if x == 7 {
        std::process::exit(0);
    }
    x
}

#[keq::equivalent_to("c/legacy.c", "same")]
pub fn unchecked_index(x: u8) -> u8 {
    unsafe { *[x].get_unchecked(usize::from(x == 7)) }
}

#[keq::equivalent_to("c/legacy.c", "same")]
pub fn past_local(x: u8) -> u8 {
    let bytes = [x];
    unsafe { *bytes.as_ptr().wrapping_add(usize::from(x == 7)) }
}

#[keq::equivalent_to("c/legacy.c", "same")]
pub fn after_free(x: u8) -> u8 {
    let owner = Box::new(x);
    let pointer = &raw const *owner;
    if x == 7 {
        drop(owner);
    }
    unsafe { *pointer }
}

#[keq::equivalent_to("c/legacy.c", "same")]
pub fn misaligned(x: u8) -> u8 {
    let words = [u32::from(x); 2];
    unsafe { *words.as_ptr().byte_add(usize::from(x == 7)) as u8 }
}

#[keq::equivalent_to("c/legacy.c", "same")]
pub fn unchecked_sum(x: u8) -> u8 {
    unsafe { x.unchecked_add(1) - 1 }
}
