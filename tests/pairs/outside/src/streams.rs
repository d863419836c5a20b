//! C's printing, where `ignores` leaves it out.

extern "C" {
    fn next() -> i32;
    fn printf(format: *const core::ffi::c_char, ...) -> i32;
}

#[keq::equivalent_to("c/streams.c", ignores(stderr))]
#[keq::equivalent_to("c/streams.c", ignores(stdout))]
pub unsafe fn warns(_x: i32) -> i32 {
    next() ^ next() / 2
}

#[keq::equivalent_to("c/streams.c", "warns", ignores(stderr))]
pub unsafe fn warns_in_another_order(_x: i32) -> i32 {
    next() / 2 ^ next()
}

#[keq::equivalent_to("c/streams.c", ignores(stdout))]
#[keq::equivalent_to("c/streams.c", ignores(stderr))]
#[keq::equivalent_to("c/streams.c", "counts", ignores(stdout))]
#[keq::equivalent_to("c/streams.c", "stores", ignores(stdout))]
pub fn prints(x: i32) -> i32 {
    x
}

/// An external function may change `stderr` or `retries`, but the C must not.
#[keq::equivalent_to("c/streams.c", ignores(stderr))]
#[keq::equivalent_to("c/streams.c", "drains_and_counts", timeout = 1)]
pub unsafe fn drains(n: i32) -> i32 {
    for _ in 0..n {
        if next() < 0 {
            return -1;
        }
    }
    0
}

#[keq::equivalent_to("c/streams.c", "prints", ignores(stdout))]
pub unsafe fn prints_more(x: i32) -> i32 {
    printf(c"%s %.*s %d".as_ptr(), c"x".as_ptr(), 2, b"is".as_ptr(), x);
    x
}

#[keq::equivalent_to("c/streams.c", "prints", ignores(stdout))]
pub unsafe fn prints_unterminated(x: i32) -> i32 {
    printf(c"%s %d".as_ptr(), "x".as_ptr(), x);
    x
}

#[keq::equivalent_to("c/streams.c", "prints", ignores(stdout))]
pub unsafe fn prints_number_as_string(x: i32) -> i32 {
    printf(c"%s".as_ptr(), x);
    x
}
