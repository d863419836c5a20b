//! Ports that keep C's signature, and pass the user data on themselves.

use std::ffi::{c_char, c_int, c_void};

type Visit = Option<unsafe extern "C" fn(*const c_char, usize, *mut c_void) -> c_int>;

#[keq::equivalent_to("c/exported.c", len(text = 2))]
#[no_mangle]
pub unsafe extern "C" fn visit_both(visit: Visit, user: *mut c_void, text: *const c_char) -> c_int {
    visit.map_or(-1, |visit| visit(text, 1, user))
}

#[keq::equivalent_to("c/exported.c", "visit_both", len(text = 2))]
pub unsafe fn visit_second(visit: Visit, user: *mut c_void, text: *const c_char) -> c_int {
    visit.map_or(-1, |visit| visit(text.wrapping_add(1), 1, user))
}

#[keq::equivalent_to("c/exported.c", "relay")]
pub fn relay_other(note: extern "C" fn(c_int, *mut c_void), _a: *mut c_void, b: *mut c_void) {
    note(1, b);
}

#[keq::equivalent_to("c/exported.c")]
#[no_mangle]
pub extern "C" fn relay_wide(note: extern "C" fn(c_int)) {
    note(1);
}

/// C's callers may pass null.
#[keq::equivalent_to("c/exported.c")]
#[no_mangle]
pub unsafe extern "C" fn ping_if_set(ping: unsafe extern "C" fn(*mut c_void), user: *mut c_void) {
    ping(user);
}

#[keq::equivalent_to("c/exported.c")]
#[no_mangle]
pub unsafe extern "C" fn ping_always(ping: unsafe extern "C" fn(*mut c_void), user: *mut c_void) {
    ping(user);
}

#[repr(C)]
pub struct Hooks {
    ping: extern "C" fn(c_int),
}

#[keq::equivalent_to("c/exported.c")]
#[no_mangle]
pub extern "C" fn ping_hook(hooks: &Hooks) {
    (hooks.ping)(1);
}
