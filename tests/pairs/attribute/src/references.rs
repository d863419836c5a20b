//! Rust references whose signatures are not the candidate's.

pub mod old {
    pub static mut TOTAL: u8 = 0;

    /// # Safety
    /// `bytes` has `count` elements.
    pub unsafe extern "C" fn last(bytes: *const u8, count: usize) -> i32 {
        match count {
            0 => -1,
            _ => unsafe { i32::from(*bytes.add(count - 1)) },
        }
    }

    pub fn half(n: u64) -> u64 {
        n / 2
    }

    pub fn add(n: u8) {
        unsafe { TOTAL = TOTAL.wrapping_add(n) }
    }
}

#[keq::equivalent_to(old::last, returns = |last| last.map_or(-1, i32::from))]
pub fn last(bytes: &[u8]) -> Option<u8> {
    bytes.last().copied()
}

#[keq::equivalent_to(old::last, returns = |first| first.map_or(-1, i32::from))]
pub fn first(bytes: &[u8]) -> Option<u8> {
    bytes.first().copied()
}

#[keq::equivalent_to(old::half, domain = "common")]
#[keq::equivalent_to(old::half)]
pub fn half(n: u8) -> u8 {
    n >> 1
}

#[keq::equivalent_to(u8::max)]
pub fn larger(a: u8, b: u8) -> u8 {
    if a > b { a } else { b }
}

static mut TOTAL: u8 = 0;

#[keq::equivalent_to(old::add, globals(old::TOTAL = TOTAL), requires = TOTAL < 9 && n < 9)]
#[keq::equivalent_to(old::add, globals(old::TOTAL = TOTAL))]
pub fn add(n: u8) {
    unsafe { TOTAL += n }
}
