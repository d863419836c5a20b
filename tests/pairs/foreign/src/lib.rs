//! Rust that calls C and keeps tables in `static mut`s, as a mechanical translation does.

#![allow(clippy::missing_safety_doc, static_mut_refs)]

use std::ffi::{c_char, c_int, c_uint, c_ushort, c_void, CStr};

extern "C" {
    fn __ctype_b_loc() -> *mut *const c_ushort;
    fn __errno_location() -> *mut c_int;
    fn abs(n: c_int) -> c_int;
    fn exit(status: c_int) -> !;
    fn free(pointer: *mut c_void);
    fn log(x: f64) -> f64;
    fn malloc(size: usize) -> *mut c_void;
    fn rand() -> c_int;
    fn sqrt(x: f64) -> f64;
    fn strcmp(a: *const c_char, b: *const c_char) -> c_int;
    fn strncmp(a: *const c_char, b: *const c_char, n: usize) -> c_int;

    fn counted() -> c_uint;
    fn div(row: c_int, column: c_int);
    fn logarithm(x: f64) -> f64;
    fn notify(code: c_int);
    fn scramble(n: c_uint) -> c_uint;
}

#[keq::equivalent_to("legacy.c", requires = s.count_bytes() <= 4)]
pub unsafe fn is_yes(s: &CStr) -> bool {
    strcmp(s.as_ptr(), c"yes".as_ptr()) == 0
}

#[keq::equivalent_to("legacy.c", "is_yes", requires = s.count_bytes() <= 4)]
pub unsafe fn starts_with_yes(s: &CStr) -> bool {
    strncmp(s.as_ptr(), c"yes".as_ptr(), 3) == 0
}

#[keq::equivalent_to("legacy.c")]
pub unsafe fn is_letter(c: u8) -> bool {
    *(*__ctype_b_loc()).offset(c.into()) & 1024 != 0
}

#[keq::equivalent_to("legacy.c")]
pub unsafe fn boxed(n: c_uint) -> c_uint {
    let p = malloc(4).cast::<c_uint>();
    *p = n;
    let next = (*p).wrapping_add(1);
    free(p.cast());
    next
}

#[keq::equivalent_to("legacy.c", "boxed")]
pub unsafe fn freed_early(n: c_uint) -> c_uint {
    let p = malloc(4).cast::<c_uint>();
    *p = n;
    free(p.cast());
    (*p).wrapping_add(1)
}

#[keq::equivalent_to("legacy.c")]
pub unsafe fn checked(n: c_int) -> c_int {
    if n < 0 {
        exit(1);
    }
    n
}

#[keq::equivalent_to("legacy.c")]
pub unsafe fn scramble_twice(n: c_uint) -> c_uint {
    scramble(n.wrapping_mul(31) ^ n >> 3)
}

#[keq::equivalent_to("legacy.c", "scramble_twice")]
pub unsafe fn scramble_once(n: c_uint) -> c_uint {
    scramble(n)
}

#[keq::equivalent_to("legacy.c", "counted")]
pub unsafe fn shared_state() -> c_uint {
    counted()
}

#[keq::equivalent_to("legacy.c", "checked", requires = n >= 0)]
pub unsafe fn hidden_state(n: c_int) -> c_int {
    n + (rand() & 0)
}

#[keq::equivalent_to("legacy.c")]
pub unsafe fn report(code: c_int) {
    notify(code);
}

/// This `div` gives nothing, so it is not the C library's.
#[keq::equivalent_to("legacy.c", "report")]
pub unsafe fn report_and_draw(code: c_int) {
    notify(code);
    div(code, 3);
}

#[keq::equivalent_to(i32::wrapping_abs, requires = n != i32::MIN)]
pub unsafe fn without_c(n: c_int) -> c_int {
    abs(n)
}

unsafe fn zero_on_error(compute: impl Fn() -> f64) -> f64 {
    *__errno_location() = 0;
    let result = compute();
    match *__errno_location() {
        0 => result,
        _ => 0.0,
    }
}

/// Rust's runtime has a `sqrt` of its own, which sets no `errno`.
#[keq::equivalent_to("errno.c", requires = x >= 0.0)]
#[keq::equivalent_to("errno.c")]
pub unsafe fn root_or_zero(x: f64) -> f64 {
    zero_on_error(|| sqrt(x))
}

#[keq::equivalent_to("errno.c")]
#[keq::equivalent_to("legacy.c", "logarithm")]
pub unsafe fn logarithm_or_zero(x: f64) -> f64 {
    zero_on_error(|| log(x))
}

#[keq::equivalent_to("legacy.c", "logarithm")]
pub fn logarithm_by_method(x: f64) -> f64 {
    x.ln()
}

#[keq::equivalent_to("legacy.c", "logarithm")]
pub unsafe fn logarithm_by_method_or_zero(x: f64) -> f64 {
    zero_on_error(|| x.ln())
}

#[keq::equivalent_to("legacy.c", "logarithm")]
pub unsafe fn borrowed_logarithm(x: f64) -> f64 {
    logarithm(x)
}

#[keq::equivalent_to("legacy.c", "logarithm")]
pub unsafe fn borrowed_logarithm_or_zero(x: f64) -> f64 {
    zero_on_error(|| logarithm(x))
}

static mut DAYS: [u8; 4] = [31, 28, 31, 30];
static mut LEAP_DAYS: [u8; 4] = [31, 28, 31, 30];
static mut LENT_DAYS: [u8; 4] = [31, 28, 31, 30];
pub static mut PUBLIC_DAYS: [u8; 4] = [31, 28, 31, 30];

#[keq::equivalent_to("legacy.c")]
pub unsafe fn days_in(month: c_uint) -> u8 {
    DAYS[month as usize % DAYS.len()]
}

#[keq::equivalent_to("legacy.c", "days_in")]
pub unsafe fn days_by_pointer(month: c_uint) -> u8 {
    *DAYS.as_mut_ptr().offset(month as isize % 4)
}

#[keq::equivalent_to("legacy.c", "days_in")]
pub unsafe fn days_written_elsewhere(month: c_uint) -> u8 {
    LEAP_DAYS[month as usize % 4]
}

pub unsafe fn leap<T>() {
    LEAP_DAYS[1] = 29;
}

#[keq::equivalent_to("legacy.c", "days_in")]
pub unsafe fn days_lent_out(month: c_uint) -> u8 {
    LENT_DAYS[month as usize % 4]
}

pub unsafe fn lend() -> &'static mut [u8] {
    &mut LENT_DAYS
}

#[keq::equivalent_to("legacy.c", "days_in")]
pub unsafe fn days_public(month: c_uint) -> u8 {
    PUBLIC_DAYS[month as usize % 4]
}

/// Each module's table has the name of C's constant, and its address gets out.
macro_rules! listed_days {
    ($module:ident, $table:ident, $lent:expr, $function:literal) => {
        pub mod $module {
            static mut $table: [u8; 4] = [31, 28, 31, 30];

            pub unsafe fn lend() -> *const u8 {
                $lent
            }

            #[keq::equivalent_to("legacy.c", $function)]
            pub unsafe fn days(month: core::ffi::c_uint) -> u8 {
                $table[month as usize % 4]
            }
        }
    };
}

listed_days!(shared, DAYS_A, DAYS_A.as_ptr(), "days_a_in");
listed_days!(writable, DAYS_B, DAYS_B.as_mut_ptr(), "days_b_in");
listed_days!(raw, DAYS_C, (&raw const DAYS_C).cast(), "days_c_in");
listed_days!(unnamed, DAYS_D, DAYS_D.as_ptr(), "days_in");

pub mod cells {
    use core::cell::Cell;

    static mut DAYS_E: [Cell<u8>; 4] = [Cell::new(31), Cell::new(28), Cell::new(31), Cell::new(30)];

    pub unsafe fn lend() -> &'static [Cell<u8>] {
        &DAYS_E
    }

    #[keq::equivalent_to("legacy.c", "days_e_in")]
    pub unsafe fn days(month: core::ffi::c_uint) -> u8 {
        DAYS_E[month as usize % 4].get()
    }
}
