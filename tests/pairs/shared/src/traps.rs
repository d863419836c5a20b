//! Wrong ports that do nearly the steps of their C.

use std::cell::Cell;
use std::ffi::{c_char, c_void};

#[allow(clashing_extern_declarations)]
extern "C" {
    fn emit(p: *mut c_void, byte: c_char);
    fn weigh(p: *mut c_void) -> u32;
    fn hook();
    fn malloc(size: usize) -> *mut i32;
}

/// The stores are equal on one path, which says nothing of the other.
#[keq::equivalent_to("traps.c")]
pub unsafe fn store(p: *mut u32, v: u32) {
    if v != 0 {
        *p = 0
    } else {
        *p = v
    }
}

#[keq::equivalent_to("traps.c")]
pub unsafe fn emit_byte(p: *mut u8) {
    emit(p.cast(), *p as c_char)
}

#[keq::equivalent_to("traps.c")]
pub unsafe fn store_weight(p: *mut f32) {
    *p = f32::from_bits(weigh(p.cast()))
}

/// C's is defined elsewhere.
#[allow(non_upper_case_globals)]
pub static mut verbose: i32 = 0;

#[keq::equivalent_to("traps.c")]
pub unsafe fn store_verbose(p: *mut i32) {
    *p = verbose;
}

#[repr(C)]
pub struct Packet {
    n: i32,
    data: [c_char; 4],
}

/// C's array may run on.
#[keq::equivalent_to("traps.c")]
pub unsafe fn byte_at(p: *mut Packet, i: usize) -> c_char {
    (*p).data[i]
}

#[keq::equivalent_to("traps.c")]
#[no_mangle]
pub unsafe extern "C" fn copy_out(out: &mut i32, p: *const i32) -> i32 {
    *out = *p;
    0
}

#[keq::equivalent_to("traps.c")]
pub unsafe fn clear_and_get(cell: &Cell<i32>, p: *mut i32) -> i32 {
    let before = cell.get();
    *p = 0;
    before
}

pub struct Mixed {
    pub a: c_char,
    pub n: i64,
    pub b: c_char,
}

#[keq::equivalent_to("traps.c")]
pub unsafe fn after_hook(p: *mut Mixed) -> i64 {
    let n = (*p).n;
    hook();
    n
}

#[keq::equivalent_to("traps.c")]
pub unsafe fn boxed(p: *mut i32) -> *mut i32 {
    let block = malloc(8);
    *block = *p;
    block
}

#[keq::equivalent_to("traps.c")]
pub unsafe fn signal_done(p: *mut i32, flag: *mut i32) {
    flag.write_volatile(1);
    *p = 1;
}

#[repr(C)]
pub struct Wire {
    length: u32,
}

#[keq::equivalent_to("traps.c")]
pub unsafe fn wire_length(p: *const *const Wire) -> u32 {
    (**p).length
}

#[keq::equivalent_to("traps.c")]
pub unsafe fn consume(a: &i32, p: *mut i32) {
    *p = *a;
}
