use std::ffi::{c_char, CStr};

#[keq::equivalent_to("legacy.c", len(a = 1, b = 1))]
pub unsafe fn swap(a: *mut u32, b: *mut u32) {
    (*a, *b) = (*b, *a);
}

#[keq::equivalent_to("legacy.c", "swap", len(a = 1, b = 1))]
#[keq::equivalent_to("legacy.c", "swap", len(a = 1, b = 1), disjoint(a, b))]
#[keq::equivalent_to("legacy.c", "swap", len(a = 1, b = 1), requires = a != b)]
#[keq::equivalent_to("legacy.c", "swap_apart", len(a = 1, b = 1))]
pub unsafe fn swap_by_xor(a: *mut u32, b: *mut u32) {
    *a ^= *b;
    *b ^= *a;
    *a ^= *b;
}

#[keq::equivalent_to("legacy.c", len(out = n, input = n))]
pub unsafe fn add_one(out: *mut u8, input: *const u8, n: usize) {
    for i in 0..n {
        *out.add(i) = (*input.add(i)).wrapping_add(1);
    }
}

#[keq::equivalent_to("legacy.c", "add_one", len(out = n, input = n), requires = n <= 4)]
pub unsafe fn add_one_backwards(out: *mut u8, input: *const u8, n: usize) {
    for i in (0..n).rev() {
        *out.add(i) = (*input.add(i)).wrapping_add(1);
    }
}

#[keq::equivalent_to("legacy.c", len(a = 1, b = 1))]
pub fn is_same(a: *const u8, b: *const u8) -> i32 {
    (a == b).into()
}

#[keq::equivalent_to("legacy.c", "is_same", len(a = 1, b = 1))]
pub fn is_same_if_null(a: *const u8, b: *const u8) -> i32 {
    (a.is_null() && b.is_null()).into()
}

/// Nothing is read after the write, so an overlap needs no proof of its own.
#[keq::equivalent_to("legacy.c", nul_terminated(s), len(length = 1))]
pub unsafe fn measure(s: *const c_char, length: *mut usize) {
    *length = CStr::from_ptr(s).count_bytes();
}

#[keq::equivalent_to("legacy.c", "measure", nul_terminated(s), len(length = 1))]
pub unsafe fn measure_after_clearing(s: *const c_char, length: *mut usize) {
    *length = 0;
    *length = CStr::from_ptr(s).count_bytes();
}

/// An overlap makes `memcpy` undefined.
#[keq::equivalent_to("legacy.c", len(to = n, from = n))]
pub unsafe fn copy(to: *mut u8, from: *const u8, n: usize) {
    if n > 0 {
        from.copy_to_nonoverlapping(to, n);
    }
}

#[keq::equivalent_to("legacy.c", len(low = 1, whole = 1))]
pub unsafe fn halves(low: *mut u16, whole: *mut u32) {
    *low = 1;
    *whole = 2;
}

#[keq::equivalent_to("legacy.c", "halves", len(low = 1, whole = 1))]
pub unsafe fn halves_reordered(low: *mut u16, whole: *mut u32) {
    *whole = 2;
    *low = 1;
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Point {
    pub x: i32,
    pub y: i32,
}

#[keq::equivalent_to("legacy.c", len(out = 1, input = 1))]
pub unsafe fn transpose(out: *mut Point, input: *const Point) {
    (*out).x = (*input).y;
    (*out).y = (*input).x;
}

#[keq::equivalent_to("legacy.c", "transpose", len(out = 1, input = 1))]
pub unsafe fn transpose_at_once(out: *mut Point, input: *const Point) {
    let Point { x, y } = *input;
    *out = Point { x: y, y: x };
}

#[keq::equivalent_to("legacy.c", len(first = 1, second = 1, third = 1))]
pub unsafe fn chained(first: *mut u8, second: *const u8, third: *mut u8) -> u8 {
    let before = *second;
    *first = before.wrapping_add(1);
    if *second == before {
        return 0;
    }
    *third = 9;
    *first
}

/// It differs only where all three are one.
#[keq::equivalent_to("legacy.c", "chained", len(first = 1, second = 1, third = 1))]
pub unsafe fn chained_from_a_register(first: *mut u8, second: *const u8, third: *mut u8) -> u8 {
    let before = *second;
    *first = before.wrapping_add(1);
    if *second == before {
        return 0;
    }
    *third = 9;
    before.wrapping_add(1)
}
