//! References against values, and against pointers to pointers.

use std::ffi::CStr;

pub struct Span {
    pub kind: i8,
    pub from: i64,
    pub to: i64,
}

#[keq::equivalent_to("c/borrowed.c")]
pub fn clamp_from(s: &Span) -> i64 {
    s.from.max(0)
}

#[keq::equivalent_to("c/borrowed.c", "clamp_from")]
pub fn clamp_to(s: &Span) -> i64 {
    s.to.max(0)
}

#[keq::equivalent_to("c/borrowed.c", "clamp_from")]
pub fn clamp_in_place(s: &mut Span) -> i64 {
    s.from = s.from.max(0);
    s.from
}

pub enum Side {
    Left,
    Right,
}

#[keq::equivalent_to("c/borrowed.c")]
pub fn is_left(s: &Side) -> bool {
    matches!(s, Side::Left)
}

#[keq::equivalent_to("c/borrowed.c", "is_left")]
pub fn is_right(s: &Side) -> bool {
    matches!(s, Side::Right)
}

#[keq::equivalent_to("c/borrowed.c", requires = argv.len() <= 3)]
pub fn has_flag(argv: &[&CStr]) -> bool {
    argv.get(1)
        .is_some_and(|it| it.to_bytes().first() == Some(&b'-'))
}

#[keq::equivalent_to("c/borrowed.c", "has_flag")]
pub fn has_flag_first(argv: &[&CStr]) -> bool {
    argv.first()
        .is_some_and(|it| it.to_bytes().first() == Some(&b'-'))
}

#[keq::equivalent_to("c/borrowed.c", requires = names.len() <= 3)]
pub fn swap_ends(names: &mut [&CStr]) {
    if let [first, .., last] = names {
        std::mem::swap(first, last);
    }
}

#[keq::equivalent_to("c/borrowed.c", "swap_ends")]
pub fn swap_first_two(names: &mut [&CStr]) {
    if let [first, second, ..] = names {
        std::mem::swap(first, second);
    }
}

#[keq::equivalent_to("c/borrowed.c")]
pub fn skip_dash(cursor: &mut &str) -> bool {
    cursor
        .strip_prefix('-')
        .map(|rest| *cursor = rest)
        .is_some()
}

#[keq::equivalent_to("c/borrowed.c", "skip_dash")]
pub fn see_dash(cursor: &mut &str) -> bool {
    cursor.starts_with('-')
}
