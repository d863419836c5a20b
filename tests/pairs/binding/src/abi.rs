//! An exported function is called by C that was compiled for the reference.

use std::ffi::c_char;

use keq::equivalent_to;

pub struct Reordered {
    pub kind: u8,
    pub size: u32,
    pub flags: u8,
}

#[repr(C)]
pub struct Entry {
    pub kind: u8,
    pub size: u32,
    pub flags: u8,
}

#[repr(C)]
pub struct ShortEntry {
    pub kind: u8,
    pub size: u32,
}

#[repr(C)]
pub struct Table<'a, E> {
    pub first: &'a E,
}

#[repr(C)]
pub struct Pair {
    pub low: u32,
    pub high: u32,
}

#[repr(C, packed)]
pub struct PackedPair {
    pub low: u32,
    pub high: u32,
}

#[repr(C)]
pub struct Point {
    pub x: f32,
    pub y: f32,
}

#[repr(C)]
pub union Number {
    pub bits: u32,
}

#[repr(C)]
pub enum Colour {
    Red,
    Green,
}

#[repr(u8)]
pub enum SmallColour {
    Red,
    Green,
}

macro_rules! exported {
    ($($c:literal: fn $name:ident $parameters:tt -> $result:ty $body:block)*) => {$(
        #[equivalent_to("c/abi.c", $c)]
        #[no_mangle]
        #[allow(improper_ctypes_definitions)]
        pub extern "C" fn $name $parameters -> $result $body
    )*};
}

exported! {
    "cost": fn cost(e: &Entry) -> u32 { e.size }
    "cost": fn cost_reordered(e: &Reordered) -> u32 { e.size }
    "cost": fn cost_without_flags(e: &ShortEntry) -> u32 { e.size }
    "cost_by_value": fn cost_by_value(e: Entry) -> u32 { e.size }
    "cost_by_value": fn cost_by_value_reordered(e: Reordered) -> u32 { e.size }
    "first_cost": fn first_cost(t: &Table<Entry>) -> u32 { t.first.size }
    "first_cost": fn first_cost_reordered(t: &Table<Reordered>) -> u32 { t.first.size }
    "high": fn high(p: &PackedPair) -> u32 { p.high }
    "high": fn high_aligned(p: &Pair) -> u32 { p.high }
    "across": fn across(p: Point) -> f32 { p.x }
    "ignore": fn ignore_in_other_register(_n: Number) -> i32 { 0 }
    "digit": fn digit(c: i32) -> i64 { -i64::from(c != 48) }
    "digit": fn digit_narrow(c: i32) -> i32 { -i32::from(c != 48) }
    "is_zero": fn is_zero_as_bool(c: i32) -> bool { c == 0 }
    "low_bits": fn low_bits(c: c_char) -> u32 { (c as u8).into() }
    "low_bits": fn low_bits_of_other_sign(c: OtherChar) -> u32 { (c as u8).into() }
    "is_red": fn is_red(c: Colour) -> i32 { matches!(c, Colour::Red).into() }
    "is_red": fn is_red_small(c: SmallColour) -> i32 { matches!(c, SmallColour::Red).into() }
    "has_bytes": fn has_bytes_in_slice(bytes: &[u8]) -> i32 { (!bytes.is_empty()).into() }
    "is_blank": fn is_blank_str(text: &str) -> i32 { text.is_empty().into() }
    "head": fn head(words: &[u32; 2]) -> u32 { words[0] }
    "head": fn head_by_value(words: [u32; 2]) -> u32 { words[0] }
    "level": fn level(n: u32) -> u32 { n }
    "same": fn same_unpromoted(x: f32) -> f32 { x }
    "cost_or_zero": fn cost_or_zero(e: Option<&Entry>) -> u32 { e.map_or(0, |e| e.size) }
    "cost_if": fn cost_if(e: &Entry, wanted: i32) -> u32 { if wanted != 0 { e.size } else { 0 } }
    "cost_or_zero": fn cost_never_null(e: &Entry) -> u32 { e.size }
}

#[cfg(target_arch = "x86_64")]
pub type OtherChar = u8;
#[cfg(not(target_arch = "x86_64"))]
pub type OtherChar = i8;

#[equivalent_to("c/abi.c", c_requires = "n >= 0", requires = n < 1 << 31)]
#[equivalent_to("c/abi.c")]
#[unsafe(export_name = "halve")]
pub extern "C" fn half(n: u32) -> u32 {
    n >> 1
}

#[cfg_attr(all(), unsafe(no_mangle))]
#[equivalent_to("c/abi.c", "is_zero")]
pub fn is_zero_in_rust_convention(c: i32) -> i32 {
    (c == 0).into()
}

/// Only Rust can call it.
#[cfg_attr(any(), no_mangle)]
#[equivalent_to("c/abi.c", "digit")]
pub extern "C" fn digit_private(c: i32) -> i32 {
    -i32::from(c != 48)
}

/// C's callers link with it, and still pass a seed.
#[equivalent_to("c/abi.c", c_args = (value, 0))]
#[no_mangle]
pub extern "C" fn mix(value: u32) -> u32 {
    value
}

#[equivalent_to("c/abi.c", "scramble", c_args = (value, 0))]
#[no_mangle]
pub extern "C-unwind" fn scramble_without_seed(value: u32) -> u32 {
    value
}
