//! `errno` is compared once either side assigns it anything but 0.

extern "C" {
    fn __errno_location() -> *mut i32;
    fn probe() -> i32;
}

fn set_errno(code: i32) {
    unsafe { __errno_location().write(code) }
}

#[keq::equivalent_to("c/errno.c")]
pub fn digit(c: i32) -> i32 {
    if !(48..=57).contains(&c) {
        set_errno(22);
        return -1;
    }
    c - 48
}

#[keq::equivalent_to("c/errno.c", "digit")]
#[keq::equivalent_to("c/errno.c", "digit", ignores(errno))]
pub fn silent_digit(c: i32) -> i32 {
    if !(48..=57).contains(&c) {
        return -1;
    }
    c - 48
}

#[keq::equivalent_to("c/errno.c")]
pub fn clears(x: i32) -> i32 {
    x
}

#[keq::equivalent_to("c/errno.c", "clears")]
#[keq::equivalent_to("c/errno.c", "clears_or_fails")]
pub fn only_fails(x: i32) -> i32 {
    if x < 0 {
        set_errno(33);
    }
    x
}

#[keq::equivalent_to("c/errno.c")]
pub unsafe fn probes(x: i32) -> i32 {
    if x >= 0 {
        return probe();
    }
    set_errno(22);
    -1
}

#[keq::equivalent_to("c/errno.c")]
pub unsafe fn keeps() -> i32 {
    let (saved, result) = (*__errno_location(), probe());
    set_errno(saved);
    result
}

#[keq::equivalent_to("c/errno.c", "keeps")]
pub unsafe fn loses() -> i32 {
    probe()
}

#[keq::equivalent_to("c/errno.c")]
pub fn count(bytes: &[u8]) -> usize {
    let mut found = 0usize;
    for (i, &byte) in bytes.iter().enumerate() {
        if byte == 0 && i > 100_000 {
            set_errno(7);
        }
        found = found.wrapping_add(usize::from(byte == 0));
    }
    found
}

#[keq::equivalent_to("c/errno.c", "count", timeout = 1)]
pub fn silent_count(bytes: &[u8]) -> usize {
    let mut found = 0usize;
    for &byte in bytes {
        found = found.wrapping_add(usize::from(byte == 0));
    }
    found
}

#[keq::equivalent_to("c/errno.c")]
pub fn copies_code(code: i32) {
    set_errno(code);
}

#[keq::equivalent_to("c/errno.c", "copies_code")]
#[keq::equivalent_to("c/errno.c", "fills_code")]
pub fn drops_code(_code: i32) {}
