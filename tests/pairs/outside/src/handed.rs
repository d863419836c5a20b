//! A `static` is in reach of external functions once the C library has had it, or code that uses it.

use core::ffi::c_char;

extern "C" {
    fn run_hooks();
}

static mut PHASE: u32 = 0;
static mut SETTING: [c_char; 4] = [0; 4];
static mut LINE: [c_char; 4] = [0; 4];

#[keq::equivalent_to("c/handed.c", globals(phase = PHASE))]
pub unsafe fn in_phase() {
    PHASE = 1;
    run_hooks();
    PHASE = 0;
}

#[keq::equivalent_to("c/handed.c", "in_phase", globals(phase = PHASE))]
pub unsafe fn out_of_phase() {
    run_hooks();
    PHASE = 0;
}

#[keq::equivalent_to("c/handed.c", "with_setting", globals(setting = SETTING))]
pub unsafe fn without_setting() {
    run_hooks();
    SETTING[0] = 0;
}

#[keq::equivalent_to("c/handed.c", "first_of_line", globals(line = LINE))]
pub unsafe fn cleared_line() -> i32 {
    LINE[0] = 0;
    run_hooks();
    0
}
