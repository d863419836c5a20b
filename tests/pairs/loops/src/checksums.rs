//! Checksums and hashes.

use core::ffi::CStr;

#[keq::equivalent_to("c/checksums.c")]
pub fn fnv1a(buf: &[u8]) -> u32 {
    buf.iter().fold(0x811c_9dc5, |hash, &byte| {
        (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
    })
}

#[keq::equivalent_to("c/checksums.c")]
pub fn djb2(name: &CStr) -> u32 {
    let mut hash = 5381u32;
    for &byte in name.to_bytes() {
        hash = hash.wrapping_mul(33).wrapping_add(byte.into());
    }
    hash
}

#[keq::equivalent_to("c/checksums.c")]
pub fn fletcher16(data: &[u8]) -> u16 {
    let (mut lo, mut hi) = (0u16, 0u16);
    for &byte in data {
        lo = (lo + u16::from(byte)) % 255;
        hi = (hi + lo) % 255;
    }
    (hi << 8) | lo
}

#[keq::equivalent_to("c/checksums.c")]
pub fn crc32_update(crc: u32, data: &[u8]) -> u32 {
    let mut crc = !crc;
    for &byte in data {
        crc ^= u32::from(byte);
        for _ in 0..8 {
            let mask = (crc & 1).wrapping_neg();
            crc = (crc >> 1) ^ (0xedb8_8320 & mask);
        }
    }
    !crc
}

#[keq::equivalent_to("c/checksums.c")]
pub fn ones_sum(data: &[u8]) -> u16 {
    let mut words = data.chunks_exact(2);
    let mut sum = 0u32;
    for word in &mut words {
        sum = sum.wrapping_add(u16::from_be_bytes([word[0], word[1]]).into());
    }
    if let [last] = words.remainder() {
        sum = sum.wrapping_add(u32::from(*last) << 8);
    }
    while sum > 0xffff {
        sum = (sum & 0xffff) + (sum >> 16);
    }
    !(sum as u16)
}

#[keq::equivalent_to("c/checksums.c", "ones_sum")]
pub fn ones_sum_whole_words(data: &[u8]) -> u16 {
    let mut sum = data
        .chunks_exact(2)
        .map(|word| u32::from(u16::from_be_bytes([word[0], word[1]])))
        .fold(0, u32::wrapping_add);
    while sum > 0xffff {
        sum = (sum & 0xffff) + (sum >> 16);
    }
    !(sum as u16)
}

#[keq::equivalent_to("c/checksums.c")]
pub fn stir_hash(data: &[u8]) -> u32 {
    let mut hash = 0x5a5a_u32;
    for &byte in data {
        hash = hash.rotate_left(7) ^ u32::from(byte);
    }
    hash
}

#[keq::equivalent_to("c/checksums.c")]
pub fn weighted_sum(buf: &[u8]) -> u32 {
    let mut sum = 0u32;
    for (i, &byte) in buf.iter().enumerate() {
        let weight = (i + 1) as u32;
        sum = sum.wrapping_add(weight.wrapping_mul(byte.into()));
    }
    sum
}
