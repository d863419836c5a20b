//! Differences that short inputs do not show, and loops that never end.

use std::ffi::CStr;

#[keq::equivalent_to("legacy.c", "count")]
pub fn count_in_a_byte(data: &[u8], wanted: u8) -> usize {
    let mut found = 0u8;
    for &byte in data {
        found = found.wrapping_add(u8::from(byte == wanted));
    }
    found.into()
}

#[keq::equivalent_to("legacy.c", "total")]
pub fn total_in_16_bits(data: &[u8]) -> u32 {
    let mut sum = 0u16;
    for &byte in data {
        sum += u16::from(byte);
    }
    sum.into()
}

#[keq::equivalent_to("legacy.c", "too_many_commas")]
pub fn limit_off_by_one(text: &CStr) -> bool {
    let mut commas = 0;
    for &byte in text.to_bytes() {
        commas += i32::from(byte == b',');
        if commas >= 200 {
            return true;
        }
    }
    false
}

#[keq::equivalent_to(
    "legacy.c",
    "whiten",
    requires = data.len() % 16 == 0 && (3..=7).contains(&key.len())
)]
pub fn whiten_by_a_byte_index(data: &mut [u8], key: &[u8]) {
    for (i, byte) in data.iter_mut().enumerate() {
        *byte ^= key[usize::from(i as u8) % key.len()];
    }
}

#[keq::equivalent_to("legacy.c", "stir")]
pub fn stir_by_a_byte(mut seed: u32, rounds: u32) -> u32 {
    for i in 0..rounds {
        seed = seed.wrapping_mul(33).wrapping_add(i & 0xff);
    }
    seed
}

/// C's index wraps at 256 while its hash goes on changing.
#[keq::equivalent_to("legacy.c")]
pub fn short_hash(data: &[u8]) -> u32 {
    let mut hash = 5381u32;
    for &byte in data {
        hash = hash.wrapping_mul(33).wrapping_add(byte.into());
    }
    hash
}

/// Both sides stall on a zero. The LLVM route does not see the cycle, and uses up its work.
#[keq::equivalent_to("legacy.c", requires = links.len() <= 3, timeout = 2)]
pub fn hops(links: &[u8]) -> u32 {
    let (mut at, mut count) = (0, 0u32);
    while at < links.len() {
        at += usize::from(links[at]);
        count = count.wrapping_add(1);
    }
    count
}

#[keq::equivalent_to("legacy.c", "hops", requires = links.len() <= 3)]
pub fn hops_without_stalling(links: &[u8]) -> u32 {
    let (mut at, mut count) = (0, 0u32);
    while at < links.len() {
        at += usize::from(links[at].max(1));
        count = count.wrapping_add(1);
    }
    count
}

/// The state repeats but for the count, and the count ends the loop.
#[keq::equivalent_to("legacy.c", "hops", requires = links.len() <= 3)]
pub fn hops_with_a_limit(links: &[u8]) -> u32 {
    let (mut at, mut count) = (0, 0u32);
    while at < links.len() && count < 20 {
        at += usize::from(links[at]);
        count = count.wrapping_add(1);
    }
    count
}

/// Only the solver finds the one trailer that matters.
#[keq::equivalent_to("legacy.c", "has_magic_trailer")]
pub fn no_magic_trailer(_data: &[u8]) -> bool {
    false
}
