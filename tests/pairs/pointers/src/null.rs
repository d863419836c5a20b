use std::ffi::{c_char, CStr};
use std::ptr::NonNull;

#[keq::equivalent_to("legacy.c", len(rest = 1))]
pub unsafe fn minutes(seconds: u32, rest: *mut u32) -> u32 {
    if let Some(rest) = rest.as_mut() {
        *rest = seconds % 60;
    }
    seconds / 60
}

#[keq::equivalent_to("legacy.c", "minutes", len(rest = 1))]
#[keq::equivalent_to("legacy.c", "minutes", len(rest = 1), requires = !rest.is_null())]
#[keq::equivalent_to("legacy.c", "minutes", len(rest = 1), c_requires = "*rest < 5")]
pub unsafe fn minutes_untested(seconds: u32, rest: *mut u32) -> u32 {
    *rest = seconds % 60;
    seconds / 60
}

#[keq::equivalent_to("legacy.c", "minutes", len(rest = 1))]
pub unsafe fn minutes_not_null(seconds: u32, rest: NonNull<u32>) -> u32 {
    rest.write(seconds % 60);
    seconds / 60
}

#[keq::equivalent_to("legacy.c", "minutes", len(rest = 1))]
pub unsafe fn minutes_unwrapped(seconds: u32, rest: Option<NonNull<u32>>) -> u32 {
    rest.unwrap().write(seconds % 60);
    seconds / 60
}

#[keq::equivalent_to("legacy.c", len(a = 1, b = 1))]
pub unsafe fn either(a: *const u32, b: *const u32) -> u32 {
    *a.as_ref().or(b.as_ref()).unwrap_or(&7)
}

#[keq::equivalent_to("legacy.c", "either", len(a = 1, b = 1))]
pub unsafe fn either_or_zero(a: *const u32, b: *const u32) -> u32 {
    *a.as_ref().or(b.as_ref()).unwrap_or(&0)
}

#[keq::equivalent_to("legacy.c", nul_terminated(s))]
pub unsafe fn length_or_zero(s: *const c_char) -> usize {
    if s.is_null() {
        0
    } else {
        CStr::from_ptr(s).count_bytes()
    }
}

#[keq::equivalent_to("legacy.c", "length_or_zero", nul_terminated(s))]
pub unsafe fn length_untested(s: *const c_char) -> usize {
    CStr::from_ptr(s).count_bytes()
}

#[keq::equivalent_to("legacy.c", len(p = *n, n = 1))]
pub unsafe fn counted(p: *const u8, n: *const u8) -> u8 {
    if *n == 0 {
        0
    } else {
        *p
    }
}

#[keq::equivalent_to("legacy.c", len(p = n))]
pub unsafe fn promised(p: *const u8, n: usize) -> u8 {
    *std::slice::from_raw_parts(p, n).first().unwrap_or(&0)
}

/// Only where `p` is null does the C go past `q`.
#[keq::equivalent_to("legacy.c", len(p = 1, q = 1))]
pub unsafe fn fallback(p: *const u8, q: *const u8) -> u8 {
    let _ = q;
    p.as_ref().map_or(0, |p| *p)
}

#[keq::equivalent_to("legacy.c", len(p = 1))]
#[keq::equivalent_to("legacy.c", len(p = 1), requires = p.is_aligned())]
pub unsafe fn load(p: *const u32) -> u32 {
    *p
}

#[keq::equivalent_to("legacy.c", len(p = 4), c_args = (p,))]
pub unsafe fn load_aligned(p: *const u8) -> u32 {
    *p.cast()
}

#[keq::equivalent_to("legacy.c", len(bonus = 1))]
pub unsafe fn share_of(bonus: *const i32, sum: i32, n: i32) -> i32 {
    let share = sum / n;
    bonus.as_ref().map_or(0, |bonus| share & bonus)
}

/// Null is not why C divides by zero.
#[keq::equivalent_to("legacy.c", "share_of", len(bonus = 1))]
pub unsafe fn share_if_any(bonus: *const i32, sum: i32, n: i32) -> i32 {
    bonus.as_ref().map_or(0, |bonus| (sum / n) & bonus)
}

#[keq::equivalent_to("legacy.c")]
#[keq::equivalent_to("legacy.c", c_requires = "level != NULL")]
#[keq::equivalent_to("legacy.c", "known_level_if")]
#[no_mangle]
pub extern "C" fn level_if(level: &u32, is_wanted: i32) -> u32 {
    level * u32::from(is_wanted != 0)
}

#[keq::equivalent_to("legacy.c")]
#[no_mangle]
pub extern "C" fn untyped_word(word: &u32) -> u32 {
    *word
}

#[keq::equivalent_to("legacy.c")]
#[no_mangle]
pub extern "C" fn is_word(word: &u32) -> i32 {
    (*word as u8 != 0).into()
}

#[repr(C)]
pub struct Limited<'a> {
    limit: &'a u32,
    value: u32,
}

#[keq::equivalent_to("legacy.c")]
#[no_mangle]
pub extern "C" fn capped(limited: &Limited) -> u32 {
    limited.value.min(*limited.limit)
}
