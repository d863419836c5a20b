//! Where memory lies, as other code can tell.

use core::ffi::{c_char, c_void};

extern "C" {
    static mut name: [u8; 2];
    static default_mode: u32;
    fn take(memory: *const c_void);
    fn last_name() -> *const c_char;
    fn printf(format: *const c_char, ...) -> i32;
}

#[repr(C, align(16))]
struct Block([u8; 32]);

#[keq::equivalent_to("c/placed.c")]
#[keq::equivalent_to("c/placed.c", "take_words")]
pub unsafe fn take_block() {
    let block = Block([0; 32]);
    take((&raw const block).cast());
}

/// That clang aligns C's plain array to 16 bytes is no promise.
#[keq::equivalent_to("c/placed.c")]
#[keq::equivalent_to("c/placed.c", "take_block")]
#[keq::equivalent_to("c/placed.c", "take_words")]
pub unsafe fn take_bytes() {
    let block = [0_u8; 32];
    take(block.as_ptr().cast());
}

#[keq::equivalent_to("c/placed.c", "take_plain_table")]
#[keq::equivalent_to("c/placed.c")]
pub unsafe fn take_table() {
    static TABLE: [u8; 32] = [0; 32];
    take(TABLE.as_ptr().cast());
}

#[keq::equivalent_to("c/placed.c")]
pub unsafe fn show_name() {
    let text = last_name();
    name[0] = b'a';
    printf(c"%d %s".as_ptr(), 1, text);
    name[0] = 0;
}

/// `text` may lead into `name`.
#[keq::equivalent_to("c/placed.c", "show_name")]
pub unsafe fn show_unset_name() {
    printf(c"%d %s".as_ptr(), 1, last_name());
    name[0] = 0;
}

#[keq::equivalent_to("c/placed.c")]
#[no_mangle]
pub unsafe extern "C" fn own_mode() -> &'static u32 {
    &default_mode
}

/// The C that stays may compare the result with `&default_mode`.
#[keq::equivalent_to("c/placed.c")]
#[no_mangle]
pub extern "C" fn copied_mode() -> &'static u32 {
    &3
}

/// Only their addresses tell C's two markers apart.
#[keq::equivalent_to("c/placed.c")]
pub fn marker(_was_used: i32) -> &'static u32 {
    &0
}

#[keq::equivalent_to("c/placed.c")]
pub fn initial() -> &'static u32 {
    &7
}

#[keq::equivalent_to("c/placed.c")]
pub fn usual() -> &'static u32 {
    &9
}

static mut ARENA: [u8; 32] = [0; 32];

#[keq::equivalent_to("c/placed.c", "allot_plain", globals(plain_arena = ARENA))]
#[keq::equivalent_to("c/placed.c", globals(arena = ARENA))]
pub fn allot() -> *mut u8 {
    (&raw mut ARENA).cast()
}
