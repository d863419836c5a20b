use std::ffi::{c_char, CStr};

use keq::equivalent_to;

extern "C" {
    fn isdigit(c: i32) -> i32;
    fn a64l(text: *const c_char) -> i64;
}

#[equivalent_to("text.c", requires = text.count_bytes() <= 4)]
pub fn has_x(text: &CStr) -> bool {
    text.to_bytes().iter().any(|&c| c | 32 == b'x')
}

#[equivalent_to("text.c", "has_x", requires = text.count_bytes() <= 4)]
pub fn has_small_x(text: &CStr) -> bool {
    text.to_bytes().contains(&b'x')
}

/// `a64l` has no model, and no effect that a refutation could rest on. `close` has one.
#[equivalent_to("text.c")]
pub fn decodes() -> bool {
    true
}

#[equivalent_to("text.c", "decodes")]
pub fn decodes_by_the_library() -> bool {
    unsafe { a64l(c"1".as_ptr()) == 3 }
}

#[equivalent_to("text.c")]
pub fn finish(_fd: i32) {}

/// glibc gives 2048, and an optimiser 1.
#[equivalent_to("text.c")]
pub fn digit(c: u8) -> i32 {
    unsafe { isdigit(c.into()) }
}

#[equivalent_to("text.c")]
pub fn is_digit(c: u8) -> bool {
    unsafe { isdigit(c.into()) != 0 }
}

#[equivalent_to("text.c", requires = by == 0 || by == 4)]
#[equivalent_to("text.c", requires = by <= 4)]
pub fn slide(p: &mut [u8; 8], by: u8) {
    p.copy_within(0..4, by.into())
}

#[repr(C)]
pub struct Entry {
    key: u8,
    value: u8,
}

/// Short inputs may tie in `qsort`, and long ones differ.
#[equivalent_to("text.c")]
pub fn least_key(entries: &[Entry]) -> u32 {
    match entries {
        _ if entries.len() > 5 => entries.iter().fold(0, |all, one| all ^ one.key).into(),
        [first, second, ..] => first.key.min(second.key).into(),
        _ => 0,
    }
}
