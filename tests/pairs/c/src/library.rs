use std::ffi::CStr;

use keq::equivalent_to;

#[equivalent_to("c/library.c")]
pub fn precedes(a: &[u8; 2], b: &[u8; 2]) -> bool {
    a < b
}

#[equivalent_to("c/library.c", "precedes")]
pub fn precedes_or_equals(a: &[u8; 2], b: &[u8; 2]) -> bool {
    a <= b
}

/// `memcmp` promises only a sign.
#[equivalent_to("c/library.c")]
pub fn order(a: &[u8; 2], b: &[u8; 2]) -> i32 {
    a.cmp(b) as i32
}

#[equivalent_to("c/library.c", requires = text.count_bytes() <= 4)]
pub fn after_colon(text: &CStr) -> i64 {
    let bytes = text.to_bytes();
    let colon = bytes.iter().position(|&byte| byte == b':');
    colon.map_or(-1, |at| (bytes.len() - at - 1) as i64)
}

#[equivalent_to("c/library.c", "after_colon", requires = text.count_bytes() <= 4)]
pub fn after_last_colon(text: &CStr) -> i64 {
    let mut bytes = text.to_bytes().iter().rev();
    bytes
        .position(|&byte| byte == b':')
        .map_or(-1, |count| count as i64)
}

#[equivalent_to("c/library.c", requires = text.count_bytes() <= 2)]
pub fn leading_number(text: &CStr) -> i32 {
    let digit = |byte: u8| i32::from(byte - b'0');
    match *text.to_bytes() {
        [a @ b'0'..=b'9', b @ b'0'..=b'9'] => digit(a) * 10 + digit(b),
        [a @ b'0'..=b'9', ..] | [b' ' | b'\t'..=b'\r' | b'+', a @ b'0'..=b'9'] => digit(a),
        [b'-', a @ b'0'..=b'9'] => -digit(a),
        _ => 0,
    }
}

#[equivalent_to("c/library.c", "leading_number", requires = text.count_bytes() <= 2)]
pub fn leading_number_without_vertical_tab(text: &CStr) -> i32 {
    match text.to_bytes() {
        [0x0b, ..] => 0,
        _ => leading_number(text),
    }
}

#[equivalent_to("c/library.c")]
pub fn median(a: u8, b: u8, c: u8) -> u8 {
    a.min(b).max(a.max(b).min(c))
}

#[equivalent_to("c/library.c", "median")]
pub fn median_of_sorted_ends(a: u8, b: u8, c: u8) -> u8 {
    a.max(b.min(c))
}

#[equivalent_to("c/library.c")]
pub fn to_wire(value: u32) -> u32 {
    value.to_be()
}

#[equivalent_to("c/library.c", "to_wire")]
pub fn to_wire_by_halves(value: u32) -> u32 {
    value.rotate_left(16)
}

#[equivalent_to("c/library.c")]
#[equivalent_to("c/library.c", "has_no_root_or_had_none")]
pub fn has_no_root(x: f64) -> bool {
    x < 0.0
}

#[equivalent_to("c/library.c", "has_no_root")]
pub fn has_no_root_by_sign(x: f64) -> bool {
    x.is_sign_negative()
}

#[equivalent_to("c/library.c")]
pub fn wave(x: f64) -> f64 {
    x.sin().abs()
}

#[equivalent_to("c/library.c", "wave")]
pub fn wave_signed(x: f64) -> f64 {
    x.sin()
}

#[equivalent_to("c/library.c", requires = x != 3)]
#[equivalent_to("c/library.c")]
pub fn guarded(x: i32) -> i32 {
    x
}
