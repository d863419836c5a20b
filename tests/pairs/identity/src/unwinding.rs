//! Destructors that run after a panic, where the C aborts at once.

extern "C" {
    fn lock();
    fn unlock();
}

struct Lock;

impl Lock {
    fn take() -> Self { unsafe { lock() }; Self }
}

impl Drop for Lock {
    fn drop(&mut self) { unsafe { unlock() } }
}

#[inline(never)]
fn check(x: u32) { assert!(x != 7) }

#[keq::equivalent_to("unwinding.c", "locked")]
pub fn aborts_under_a_guard(x: u32) -> u32 {
    let _lock = Lock::take();
    if x == 7 { std::process::abort() }
    x
}

#[keq::equivalent_to("unwinding.c", "locked")]
pub fn panics_under_a_guard(x: u32) -> u32 {
    let _lock = Lock::take();
    assert!(x != 7);
    x
}

#[keq::equivalent_to("unwinding.c", "locked")]
pub fn callee_panics_under_a_boxed_guard(x: u32) -> u32 {
    let _lock = Box::new(Lock::take());
    check(x);
    x
}

#[keq::equivalent_to("unwinding.c", "locked")]
pub fn panics_too_often_under_a_guard(x: u32) -> u32 {
    let _lock = Lock::take();
    assert!(x != 7 && x != 8);
    x
}

#[keq::equivalent_to("unwinding.c", "checked")]
pub fn panics_and_only_frees(x: u32) -> u32 {
    let (words, text) = (vec![x], String::from("held"));
    check(words[0]);
    drop(text);
    words[0]
}
