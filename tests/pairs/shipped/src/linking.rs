//! What other code can reach, and declarations of one function that do not fit each other.

#![allow(clashing_extern_declarations)]

use std::ffi::c_char;

extern "C" {
    fn notify();
}

pub static mut CLOSED: i32 = 0;

#[keq::equivalent_to("c/linking.c", globals(closed = CLOSED))]
pub unsafe fn poll_closed() -> i32 {
    CLOSED = 0;
    notify();
    0
}

pub static mut RETURNED: i32 = 0;

#[keq::equivalent_to("c/linking.c", globals(returned = RETURNED))]
pub unsafe fn poll_returned() -> i32 {
    RETURNED = 0;
    notify();
    0
}

pub static mut STORED: i32 = 0;

#[keq::equivalent_to("c/linking.c", globals(stored = STORED))]
pub unsafe fn poll_stored() -> i32 {
    STORED = 0;
    notify();
    0
}

pub static mut LISTED: i32 = 0;

#[keq::equivalent_to("c/linking.c", globals(listed = LISTED))]
pub unsafe fn poll_listed() -> i32 {
    LISTED = 0;
    notify();
    0
}

pub static mut PASSED: i32 = 0;

#[keq::equivalent_to("c/linking.c", globals(passed = PASSED))]
pub unsafe fn poll_passed() -> i32 {
    PASSED = 0;
    notify();
    0
}

pub static mut CALLED_BACK: i32 = 0;

#[keq::equivalent_to("c/linking.c", globals(called_back = CALLED_BACK))]
pub unsafe fn poll_called_back() -> i32 {
    CALLED_BACK = 0;
    notify();
    0
}

#[repr(C)]
pub struct Big([i64; 3]);

#[repr(C)]
pub enum Kind {
    A,
    B,
}

#[keq::equivalent_to("c/linking.c", "reports")]
pub unsafe fn reports(x: f64) {
    extern "C" {
        fn report(format: *const c_char, ...);
    }
    report(c"%f".as_ptr(), x)
}

#[keq::equivalent_to("c/linking.c", "reports")]
pub unsafe fn reports_otherwise(x: f64) {
    extern "C" {
        fn report(format: *const c_char, x: f64);
    }
    report(c"%f".as_ptr(), x)
}

#[keq::equivalent_to("c/linking.c", "takes")]
pub unsafe fn takes(x: i64) {
    extern "C" {
        fn take(x: i64);
    }
    take(x)
}

#[keq::equivalent_to("c/linking.c", "takes")]
pub unsafe fn takes_otherwise(x: i64) {
    extern "win64" {
        fn take(x: i64);
    }
    take(x)
}

#[keq::equivalent_to("c/linking.c", "passes")]
pub unsafe fn passes(x: i64) {
    extern "C" {
        fn by_value(big: Big);
    }
    by_value(Big([x; 3]))
}

#[keq::equivalent_to("c/linking.c", "passes")]
pub unsafe fn passes_otherwise(x: i64) {
    extern "C" {
        fn by_value(big: &Big);
    }
    by_value(&Big([x; 3]))
}

#[keq::equivalent_to("c/linking.c", "odd")]
pub unsafe fn odd() -> i32 {
    extern "C" {
        fn status() -> i32;
    }
    status() & 1
}

#[keq::equivalent_to("c/linking.c", "odd")]
pub unsafe fn odd_otherwise() -> i32 {
    extern "C" {
        fn status() -> bool;
    }
    status().into()
}

#[keq::equivalent_to("c/linking.c", "flagged")]
pub unsafe fn flagged() -> i32 {
    extern "C" {
        fn flag() -> bool;
    }
    flag().into()
}

#[keq::equivalent_to("c/linking.c", "sort")]
pub unsafe fn sort() -> i32 {
    extern "C" {
        fn kind() -> i32;
    }
    kind() as i32
}

#[keq::equivalent_to("c/linking.c", "sort")]
pub unsafe fn sort_otherwise() -> i32 {
    extern "C" {
        fn kind() -> Kind;
    }
    kind() as i32
}

#[keq::equivalent_to("c/linking.c")]
pub unsafe fn count() -> u32 {
    extern "C" {
        static mut own: u32;
    }
    own = own.wrapping_add(1);
    own.wrapping_sub(1)
}
