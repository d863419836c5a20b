//! An external function may set `errno`.

extern "C" {
    fn may_fail();
}

#[keq::equivalent_to("errno.c", "fails_after_call")]
#[keq::equivalent_to("errno.c", "fails_before_call")]
pub fn once(x: i32) -> i32 {
    unsafe { may_fail() };
    x
}

#[keq::equivalent_to("errno.c", "fails_in_some_round", timeout = 5)]
#[keq::equivalent_to("errno.c", "keeps_errno_over_rounds", ignores(errno))]
pub fn in_rounds(x: i32) -> i32 {
    for _ in 0..x {
        unsafe { may_fail() };
    }
    x
}
