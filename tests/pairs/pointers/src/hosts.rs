//! A raw pointer may lead into a global, and an external function may have it from before the call.

#![allow(clippy::missing_safety_doc, static_mut_refs)]

extern "C" {
    fn notify();
    static mut failures: u32;
}

static mut TOTAL: u32 = 0;
static mut SLOTS: [u32; 4] = [0; 4];

#[keq::equivalent_to("hosts.c", len(p = 1), globals(total = TOTAL))]
pub unsafe fn add_twice(p: *const u32) {
    TOTAL = TOTAL.wrapping_add(*p);
    TOTAL = TOTAL.wrapping_add(*p);
}

#[keq::equivalent_to("hosts.c", "add_twice", len(p = 1), globals(total = TOTAL))]
#[keq::equivalent_to("hosts.c", "add_twice", len(p = 1), globals(total = TOTAL), disjoint(p))]
#[keq::equivalent_to("hosts.c", "hide_twice", len(p = 1), globals(hidden = TOTAL))]
#[keq::equivalent_to("hosts.c", "show_twice", len(p = 1), globals(shown = TOTAL))]
pub unsafe fn add_double(p: *const u32) {
    TOTAL = TOTAL.wrapping_add((*p).wrapping_mul(2));
}

/// The aliasing rules keep a `u16` out of a `u32`.
#[keq::equivalent_to("hosts.c", len(p = 1), globals(total = TOTAL))]
pub unsafe fn add_halves(p: *const u16) {
    TOTAL = TOTAL.wrapping_add(u32::from(*p) * 2);
}

#[keq::equivalent_to("hosts.c", len(p = n), globals(total = TOTAL))]
pub unsafe fn add_all(p: *const u32, n: usize) {
    for i in 0..n {
        TOTAL = TOTAL.wrapping_add(*p.add(i));
    }
}

#[keq::equivalent_to("hosts.c", len(p = 1), globals(slots = SLOTS))]
pub unsafe fn rotate_in(p: *const u32) {
    SLOTS[3] = SLOTS[2];
    SLOTS[2] = *p;
}

#[keq::equivalent_to("hosts.c", "rotate_in", len(p = 1), globals(slots = SLOTS))]
pub unsafe fn rotate_in_read_first(p: *const u32) {
    (SLOTS[3], SLOTS[2]) = (SLOTS[2], *p);
}

#[keq::equivalent_to("hosts.c", len(code = 1))]
pub unsafe fn fail(code: *mut u32) -> u32 {
    *code = 1;
    failures = failures.wrapping_add(1);
    failures
}

#[keq::equivalent_to("hosts.c", "fail", len(code = 1))]
pub unsafe fn fail_count_first(code: *mut u32) -> u32 {
    failures = failures.wrapping_add(1);
    *code = 1;
    failures
}

#[keq::equivalent_to("hosts.c", len(p = 1))]
pub unsafe fn take(p: *mut u32) -> u32 {
    let was = *p;
    notify();
    was
}

#[keq::equivalent_to("hosts.c", "take", len(p = 1))]
#[keq::equivalent_to("hosts.c", "take", len(p = 1), disjoint(p))]
#[keq::equivalent_to("hosts.c", "peek", len(p = 1))]
pub unsafe fn take_later(p: *mut u32) -> u32 {
    notify();
    *p
}

#[keq::equivalent_to("hosts.c", "finish", len(p = 1))]
pub unsafe fn finish_later(p: *mut u32) {
    notify();
    *p = 1;
}

#[repr(C)]
pub struct Lamp {
    is_on: bool,
    level: u8,
}

#[keq::equivalent_to("hosts.c", len(lamp = 1))]
pub unsafe fn brightness(lamp: *mut Lamp) -> u8 {
    notify();
    (*lamp).level * u8::from((*lamp).is_on)
}

#[keq::equivalent_to("hosts.c", "brightness", len(lamp = 1))]
pub unsafe fn brightness_before(lamp: *mut Lamp) -> u8 {
    let is_on = (*lamp).is_on;
    notify();
    (*lamp).level * u8::from(is_on)
}

static mut SCRATCH: [u8; 8] = [0; 8];

#[keq::equivalent_to("hosts.c", len(p = 1), globals(scratch = SCRATCH))]
pub unsafe fn load_and_clear(p: *const u32) -> u32 {
    SCRATCH[0] = 0;
    p.read_unaligned()
}

#[keq::equivalent_to("hosts.c", len(_other = 1))]
#[keq::equivalent_to("hosts.c", len(_other = 1), disjoint(_other))]
pub fn clear_other(head: &mut u32, _other: *const u32) -> i32 {
    *head = 0;
    0
}
