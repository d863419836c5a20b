//! Which ways of stopping agree.

use std::process;

extern "C" {
    fn _exit(status: i32) -> !;
    fn fatal(code: i32) -> !;
}

#[keq::equivalent_to("c/endings.c")]
#[keq::equivalent_to("c/endings.c", "exits_at_once")]
#[keq::equivalent_to("c/endings.c", "aborts")]
#[keq::equivalent_to("c/endings.c", "complains")]
#[keq::equivalent_to("c/endings.c", "complains", ignores(stderr))]
pub fn exits(x: i32) -> i32 {
    if x > 9 {
        process::exit(x);
    }
    x
}

/// The parent sees only the low byte.
#[keq::equivalent_to("c/endings.c", "exits")]
pub fn exits_with_low_byte(x: i32) -> i32 {
    if x > 9 {
        process::exit(x & 255);
    }
    x
}

#[keq::equivalent_to("c/endings.c", "exits")]
#[keq::equivalent_to("c/endings.c", "exits", ignores(exit_status))]
#[keq::equivalent_to("c/endings.c", "complains", ignores(stderr))]
pub fn exits_with_seven_bits(x: i32) -> i32 {
    if x > 9 {
        process::exit(x & 127);
    }
    x
}

#[keq::equivalent_to("c/endings.c")]
pub unsafe fn exits_at_once(x: i32) -> i32 {
    if x > 9 {
        _exit(x);
    }
    x
}

#[keq::equivalent_to("c/endings.c", "exits")]
#[keq::equivalent_to("c/endings.c", "exits", ignores(exit_status))]
#[keq::equivalent_to("c/endings.c", "gives_up")]
#[keq::equivalent_to("c/endings.c", "explains")]
pub fn panics(x: i32) -> i32 {
    assert!(x <= 9);
    x
}

#[keq::equivalent_to("c/endings.c")]
pub unsafe fn gives_up(x: i32) -> i32 {
    if x > 9 {
        fatal(3);
    }
    x
}

#[keq::equivalent_to("c/endings.c", "gives_up")]
pub unsafe fn gives_up_otherwise(x: i32) -> i32 {
    if x > 9 {
        fatal(4);
    }
    x
}

fn walk(n: u32) -> u32 {
    if n == 0 {
        process::exit(2);
    }
    walk(n / 2) ^ walk(n / 3)
}

#[keq::equivalent_to("c/endings.c")]
pub fn walks(n: u32) -> u32 {
    walk(n)
}

/// That a lemma's functions stop alike does not make their exit a panic.
#[keq::equivalent_to("c/endings.c", "walks")]
pub fn walks_and_panics(n: u32) -> u32 {
    if n == 0 {
        panic!();
    }
    walk(n)
}
