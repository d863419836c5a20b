//! Loops of many shapes, each against an idiomatic translation.

use core::ffi::CStr;

#[keq::equivalent_to("c/shapes.c", requires = dst.len() == src.len(), c_args = (dst, src, src.len()))]
pub fn copy_words(dst: &mut [u32], src: &[u32]) {
    dst.copy_from_slice(src);
}

#[keq::equivalent_to("c/shapes.c")]
pub fn set_all(cells: &mut [u16], value: u16) {
    cells.fill(value);
}

#[keq::equivalent_to("c/shapes.c")]
pub fn text_length(text: &CStr) -> usize {
    text.to_bytes().len()
}

#[keq::equivalent_to("c/shapes.c", requires = a.len() == b.len(), c_args = (a, b, a.len()))]
pub fn same_bytes(a: &[u8], b: &[u8]) -> bool {
    a == b
}

#[keq::equivalent_to("c/shapes.c", requires = acc.len() == input.len(), c_args = (acc, input, acc.len()))]
pub fn add_into(acc: &mut [i16], input: &[i16]) {
    for (total, &sample) in acc.iter_mut().zip(input) {
        *total = total.wrapping_add(sample);
    }
}

fn step(hash: u32, byte: u8) -> u32 {
    (hash ^ u32::from(byte)).wrapping_mul(31)
}

#[keq::equivalent_to("c/shapes.c")]
pub fn by_sixteen(data: &[u8]) -> u32 {
    data.iter().fold(7, |hash, &byte| step(hash, byte))
}

#[keq::equivalent_to("c/shapes.c")]
pub fn byte_by_byte(data: &[u8]) -> u32 {
    let mut hash = 7;
    let mut chunks = data.chunks_exact(4);
    for chunk in &mut chunks {
        hash = step(step(step(step(hash, chunk[0]), chunk[1]), chunk[2]), chunk[3]);
    }
    for &byte in chunks.remainder() {
        hash = step(hash, byte);
    }
    hash
}

#[keq::equivalent_to("c/shapes.c")]
pub fn switch_tail(data: &[u8]) -> u32 {
    let mut hash = 0u32;
    let mut words = data.chunks_exact(4);
    for word in &mut words {
        let word = u32::from_le_bytes(word.try_into().unwrap());
        hash = (hash ^ word).wrapping_mul(5).wrapping_add(1);
    }
    let mut tail = 0;
    for (index, &byte) in words.remainder().iter().enumerate() {
        tail |= u32::from(byte) << (8 * index);
    }
    hash ^ tail
}

#[keq::equivalent_to("c/shapes.c")]
pub fn squeeze(data: &mut [u8], unwanted: u8) -> usize {
    let mut kept = 0;
    for index in 0..data.len() {
        if data[index] != unwanted {
            data[kept] = data[index];
            kept += 1;
        }
    }
    kept
}

#[keq::equivalent_to("c/shapes.c", returns = |r| r.map_or(-1, |i| i as i64))]
pub fn last_index(data: &[u8], wanted: u8) -> Option<usize> {
    data.iter().rposition(|&byte| byte == wanted)
}

#[keq::equivalent_to("c/shapes.c")]
pub fn ascending(values: &[i32]) -> bool {
    values.windows(2).all(|pair| pair[0] <= pair[1])
}

#[keq::equivalent_to("c/shapes.c")]
pub fn smallest_at(values: &[u32]) -> usize {
    let (mut at, mut smallest) = (0, u32::MAX);
    for (index, &value) in values.iter().enumerate() {
        if value < smallest {
            (at, smallest) = (index, value);
        }
    }
    at
}

#[keq::equivalent_to("c/shapes.c")]
pub fn histogram(data: &[u8], counts: &mut [u32; 256]) {
    for &byte in data {
        counts[usize::from(byte)] = counts[usize::from(byte)].wrapping_add(1);
    }
}

#[keq::equivalent_to("c/shapes.c", requires = out.len() == 2 * data.len(), c_args = (out, data, data.len()))]
pub fn to_hex(out: &mut [u8], data: &[u8]) {
    const DIGITS: &[u8; 16] = b"0123456789abcdef";
    for (pair, &byte) in out.chunks_exact_mut(2).zip(data) {
        pair[0] = DIGITS[usize::from(byte >> 4)];
        pair[1] = DIGITS[usize::from(byte & 15)];
    }
}

#[keq::equivalent_to("c/shapes.c")]
pub fn count_words(text: &CStr) -> u32 {
    let (mut words, mut after_space) = (0u32, true);
    for &byte in text.to_bytes() {
        if after_space && byte != b' ' {
            words = words.wrapping_add(1);
        }
        after_space = byte == b' ';
    }
    words
}

#[keq::equivalent_to("c/shapes.c")]
pub fn sort_small(values: &mut [i32]) {
    for end in 1..values.len() {
        let mut at = end;
        while at > 0 && values[at - 1] > values[at] {
            values.swap(at - 1, at);
            at -= 1;
        }
    }
}

#[keq::equivalent_to("c/shapes.c")]
pub fn fibonacci(n: u32) -> u64 {
    (0..n).fold((0u64, 1u64), |(a, b), _| (b, a.wrapping_add(b))).0
}

#[keq::equivalent_to("c/shapes.c")]
pub fn collatz_steps(mut x: u64) -> u32 {
    let mut steps = 0u32;
    while x >= 2 {
        x = if x % 2 == 0 { x / 2 } else { x.wrapping_mul(3).wrapping_add(1) };
        steps = steps.wrapping_add(1);
    }
    steps
}

extern "C" {
    fn put_byte(byte: u8);
}

#[keq::equivalent_to("c/shapes.c")]
pub fn send_all(data: &[u8]) {
    for &byte in data {
        unsafe { put_byte(byte) }
    }
}

pub struct Sample {
    pub is_valid: u8,
    pub weight: i32,
}

#[keq::equivalent_to("c/shapes.c")]
pub fn valid_weight(samples: &[Sample]) -> i64 {
    let valid = samples.iter().filter(|sample| sample.is_valid != 0);
    valid.fold(0i64, |total, sample| total.wrapping_add(sample.weight.into()))
}

#[keq::equivalent_to("c/shapes.c", requires = !key.is_empty())]
pub fn xor_with_key(data: &mut [u8], key: &[u8]) {
    let mut at = 0;
    for byte in data {
        *byte ^= key[at];
        at = if at + 1 < key.len() { at + 1 } else { 0 };
    }
}

#[keq::equivalent_to("c/shapes.c")]
pub fn trimmed_length(mut text: &[u8]) -> usize {
    while let [b' ', rest @ ..] = text {
        text = rest;
    }
    while let [rest @ .., b' '] = text {
        text = rest;
    }
    text.len()
}

#[keq::equivalent_to("c/shapes.c")]
pub fn fixed_rounds(mut x: u32) -> u32 {
    for _ in 0..100_000 {
        x = x.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
    }
    x
}

/// C carries the code from one iteration to the next, and no guess relates it to the index.
#[keq::equivalent_to("c/shapes.c", hint = "c.code == c.i ^ (c.i >> 1)")]
pub fn gray_walk(n: u32) -> u32 {
    (0..n).fold(0, |seen: u32, i| seen.wrapping_add(i ^ (i >> 1)))
}
