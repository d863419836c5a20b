//! Routines of the standard library that have plain models, at every length. Each near miss shows
//! only past the routine's chunks.

use std::ffi::CStr;

fn start<T>(all: &[T]) -> &[T] {
    &all[..all.len().min(64)]
}

fn index(found: Option<usize>) -> i64 {
    found.map_or(-1, |at| at as i64)
}

#[keq::equivalent_to("standard.c")]
pub fn first_colon(text: &str) -> i64 {
    index(text.find(':'))
}

#[keq::equivalent_to("standard.c", "first_colon")]
pub fn first_near_colon(text: &str) -> i64 {
    index(text.find(':').filter(|&at| at < 64))
}

#[keq::equivalent_to("standard.c")]
pub fn last_colon(text: &str) -> i64 {
    index(text.rfind(':'))
}

#[keq::equivalent_to("standard.c", "last_colon")]
pub fn last_near_colon(text: &str) -> i64 {
    index(text.rfind(':').filter(|&at| at < 64))
}

#[keq::equivalent_to("standard.c")]
pub fn has_byte(bytes: &[u8], wanted: u8) -> bool {
    bytes.contains(&wanted)
}

#[keq::equivalent_to("standard.c")]
pub fn has_number(v: &[i32], wanted: i32) -> bool {
    v.contains(&wanted)
}

#[keq::equivalent_to("standard.c", "has_number")]
pub fn starts_with_number(v: &[i32], wanted: i32) -> bool {
    start(v).contains(&wanted)
}

#[keq::equivalent_to("standard.c", requires = text.len() <= 4 && part.len() <= 2)]
pub fn has_text(text: &str, part: &str) -> bool {
    text.contains(part)
}

#[keq::equivalent_to("standard.c", "has_text")]
pub fn has_short_text(text: &str, part: &str) -> bool {
    part.len() <= 32 && text.contains(part)
}

#[keq::equivalent_to("standard.c")]
pub fn is_ascii(bytes: &[u8]) -> bool {
    bytes.is_ascii()
}

#[keq::equivalent_to("standard.c", "is_ascii")]
pub fn starts_as_ascii(bytes: &[u8]) -> bool {
    start(bytes).is_ascii()
}

#[keq::equivalent_to("standard.c")]
pub fn is_sorted(v: &[f64]) -> bool {
    v.is_sorted()
}

#[keq::equivalent_to("standard.c", "is_sorted")]
pub fn starts_sorted(v: &[f64]) -> bool {
    start(v).is_sorted()
}

#[keq::equivalent_to("standard.c")]
pub fn same_word(a: &[u8], b: &[u8]) -> bool {
    a.eq_ignore_ascii_case(b)
}

#[keq::equivalent_to("standard.c", "same_word")]
pub fn same_start(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len() && start(a).eq_ignore_ascii_case(start(b))
}

#[keq::equivalent_to("standard.c")]
pub fn characters(text: &str) -> usize {
    text.chars().count()
}

#[keq::equivalent_to("standard.c", "characters")]
pub fn few_characters(text: &str) -> usize {
    usize::from(text.chars().count() as u8)
}

#[keq::equivalent_to("standard.c")]
pub fn is_c_string(bytes: &[u8]) -> bool {
    CStr::from_bytes_with_nul(bytes).is_ok()
}

#[keq::equivalent_to("standard.c")]
pub fn first_to_last(v: &mut [u16]) {
    v.rotate_left(v.len().min(1));
}

#[keq::equivalent_to("standard.c", "first_to_last")]
pub fn first_to_last_nearby(v: &mut [u16]) {
    let count = v.len().min(64);
    v[..count].rotate_left(count.min(1));
}

#[keq::equivalent_to("standard.c")]
pub fn exchange(a: &mut [u32], b: &mut [u32]) {
    if a.len() == b.len() {
        a.swap_with_slice(b);
    }
}

#[keq::equivalent_to("standard.c")]
pub fn sort(v: &mut [i32]) {
    v.sort();
}

#[keq::equivalent_to("standard.c", "sort")]
pub fn sort_blocks(v: &mut [i32]) {
    v.chunks_mut(32).for_each(<[i32]>::sort_unstable);
}
