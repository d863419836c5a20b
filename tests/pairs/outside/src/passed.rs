//! Memory that an external function is given must allow all that C's does.

use std::ffi::{c_char, c_void, CStr};
use std::process;

extern "C" {
    fn show(text: *const c_char);
    fn update(value: *const u32);
    fn adopt(value: *mut u32);
    fn tick();
    fn err(level: i32, text: *const c_char);
    fn fmemopen(bytes: *mut u8, size: usize, mode: *const c_char) -> *mut c_void;
    fn fclose(file: *mut c_void) -> i32;
}

#[keq::equivalent_to("c/passed.c")]
pub unsafe fn greet(name: &CStr) {
    show(name.as_ptr());
}

#[keq::equivalent_to("c/passed.c", "greet")]
pub unsafe fn greet_unterminated(name: &str) {
    show(name.as_ptr().cast());
}

#[keq::equivalent_to("c/passed.c")]
pub fn same_name(name: &str) -> *const u8 {
    name.as_ptr()
}

#[keq::equivalent_to("c/passed.c")]
pub unsafe fn update_zero() {
    let mut value = 0;
    update(&raw mut value);
}

#[keq::equivalent_to("c/passed.c", "update_zero")]
pub unsafe fn update_constant() {
    update(&0);
}

#[keq::equivalent_to("c/passed.c")]
pub unsafe fn give_away(x: u32) {
    adopt(Box::into_raw(Box::new(x)));
    process::exit(1)
}

#[keq::equivalent_to("c/passed.c", "give_away")]
pub unsafe fn give_away_local(mut x: u32) {
    adopt(&raw mut x);
    process::exit(1)
}

#[keq::equivalent_to("c/passed.c")]
pub unsafe fn complain(x: i32) -> i32 {
    if x < 0 {
        err(1, c"negative".as_ptr());
    }
    x.max(-2)
}

#[keq::equivalent_to("c/passed.c", "ratio")]
pub fn ratio_or_fail(a: u32, b: u32) -> u32 {
    a.checked_div(b).unwrap_or_else(|| process::exit(1))
}

#[keq::equivalent_to("c/passed.c", "ratio")]
pub fn ratio_or_succeed(a: u32, b: u32) -> u32 {
    a.checked_div(b).unwrap_or_else(|| process::exit(0))
}

#[keq::equivalent_to("c/passed.c", nul_terminated(text))]
pub unsafe fn first_of(text: *mut c_char) -> i32 {
    let first = text.replace(0);
    *text = first;
    first.into()
}

#[keq::equivalent_to("c/passed.c")]
#[keq::equivalent_to("c/passed.c", "boxed_pair")]
pub fn boxed(x: u32) -> Box<u32> {
    Box::new(x)
}

#[keq::equivalent_to("c/passed.c")]
pub unsafe fn buffered(bytes: &mut [u8; 4]) -> u8 {
    let bytes = bytes.as_mut_ptr();
    let file = fmemopen(bytes, 4, c"w".as_ptr());
    *bytes = 0;
    fclose(file);
    0
}

static mut DESCRIPTOR: usize = 0;

#[keq::equivalent_to("c/passed.c", globals(descriptor = DESCRIPTOR))]
pub unsafe fn transfer(status: &mut u32) -> u32 {
    *status = 0;
    DESCRIPTOR = &raw mut *status as usize | 1;
    tick();
    0
}

#[repr(C)]
pub struct Extent {
    first: u64,
    last: u64,
}

#[export_name = "window"]
static mut WINDOW: Extent = Extent { first: 0, last: 0 };

#[keq::equivalent_to("c/passed.c", globals(window = WINDOW), domain = "common")]
pub unsafe fn open_window() {
    WINDOW = Extent { first: 1, last: 2 };
}

extern "C" {
    fn send_words(words: *const u32);
}

#[keq::equivalent_to("c/passed.c")]
pub unsafe fn send_words_of(x: u32) {
    send_words(&x);
}

#[keq::equivalent_to("c/passed.c", "send_words_of")]
pub unsafe fn send_bytes_as_words(x: u32) {
    send_words(x.to_ne_bytes().as_ptr().cast());
}
