//! Intrusive lists, and loops.

use std::ffi::c_char;
use std::mem::offset_of;

#[repr(C)]
pub struct Link {
    next: *mut Link,
    prev: *mut Link,
}

#[repr(C)]
pub struct Job {
    cost: u32,
    link: Link,
}

extern "C" {
    fn free(block: *mut Link);
}

#[keq::equivalent_to("links.c")]
pub unsafe fn detach(it: *mut Link) {
    (*(*it).prev).next = (*it).next;
    (*(*it).next).prev = (*it).prev;
}

#[keq::equivalent_to("links.c", "detach")]
pub unsafe fn detach_by_half(it: *mut Link) {
    (*(*it).prev).next = (*it).next;
}

#[keq::equivalent_to("links.c")]
pub unsafe fn total(head: *mut Link) -> u32 {
    let (mut sum, mut it) = (0u32, (*head).next);
    while it != head {
        let job = it.byte_sub(offset_of!(Job, link)).cast::<Job>();
        sum = sum.wrapping_add((*job).cost);
        it = (*it).next;
    }
    sum
}

#[keq::equivalent_to("links.c", "total")]
pub unsafe fn total_of_last(head: *mut Link) -> u32 {
    let (mut sum, mut it) = (0u32, (*head).next);
    while it != head {
        sum = (*it.byte_sub(offset_of!(Job, link)).cast::<Job>()).cost;
        it = (*it).next;
    }
    sum
}

#[keq::equivalent_to("links.c")]
pub unsafe fn release(mut it: *mut Link) {
    while !it.is_null() {
        let next = (*it).next;
        free(it);
        it = next;
    }
}

#[keq::equivalent_to("links.c", "release")]
pub unsafe fn release_too_soon(mut it: *mut Link) {
    while !it.is_null() {
        free(it);
        it = (*it).next;
    }
}

#[keq::equivalent_to("links.c")]
pub unsafe fn has_next(it: *const Link) -> bool {
    !it.is_null() && !(*it).next.is_null()
}

#[keq::equivalent_to("links.c", "has_next")]
pub unsafe fn has_next_before_the_check(it: *const Link) -> bool {
    let next = (*it).next;
    !it.is_null() && !next.is_null()
}

#[keq::equivalent_to("links.c")]
pub fn is_alone(it: &Link) -> bool {
    std::ptr::eq(it.next, it)
}

/// Only a ring of one tells.
#[keq::equivalent_to("links.c", "is_alone")]
pub fn is_never_alone(it: &Link) -> bool {
    it.next.is_null() && std::ptr::eq(it.next, it)
}

macro_rules! words {
    ($name:ident, $step:literal) => {
        #[keq::equivalent_to("links.c", "words")]
        pub unsafe fn $name(mut text: *const c_char) -> u32 {
            let mut count = 0u32;
            let mut current_block = 1u64;
            loop {
                match current_block {
                    1 => {
                        if *text == 32 {
                            text = text.offset(1);
                        } else if *text == 0 {
                            return count;
                        } else {
                            count = count.wrapping_add($step);
                            current_block = 2;
                        }
                    }
                    _ => {
                        text = text.offset(1);
                        if *text == 0 || *text == 32 {
                            current_block = 1;
                        }
                    }
                }
            }
        }
    };
}

words!(words, 1);
words!(words_twice, 2);
