//! A length and a capacity bind by their names.

use keq::equivalent_to;

pub struct Wheel {
    pub slots: Vec<u8>,
    pub at: usize,
}

#[equivalent_to("c/lengths.c")]
pub fn wheel_next(w: &Wheel) -> usize {
    w.at.wrapping_add(1) & w.slots.len()
}

pub struct Spokes<'a>(pub &'a [u8], pub usize);

#[equivalent_to("c/lengths.c", "wheel_next")]
pub fn wheel_next_by_position(w: &Spokes) -> usize {
    w.1.wrapping_add(1) & w.0.len()
}

pub struct Masked {
    pub slots: Vec<u8>,
    pub mask: usize,
    pub at: usize,
}

#[equivalent_to("c/lengths.c", "wheel_next")]
pub fn wheel_next_with_mask(w: &Masked) -> usize {
    w.at.wrapping_add(1) & w.mask
}

pub struct Stack {
    pub items: Vec<i32>,
}

#[equivalent_to("c/lengths.c")]
#[equivalent_to("c/lengths.c", "room")]
pub fn depth(s: &Stack) -> usize {
    s.items.len()
}

/// Each side may have any capacity.
#[equivalent_to("c/lengths.c")]
#[equivalent_to("c/lengths.c", "depth")]
pub fn room(items: &Vec<i32>) -> usize {
    items.capacity() - items.len()
}

/// C's block may be larger than the slice.
#[equivalent_to("c/lengths.c", "room")]
pub fn room_of_box(_: &Box<[i32]>) -> usize {
    0
}

/// What lies after the last element is not compared.
#[equivalent_to("c/lengths.c")]
pub fn push_if_room(_: &mut Stack) {}

pub struct Entry<'a> {
    pub values: &'a [u8],
    pub key: &'a [u8],
}

#[equivalent_to("c/lengths.c")]
#[equivalent_to("c/lengths.c", "rows")]
pub fn key_length(e: &Entry) -> usize {
    e.key.len()
}

#[equivalent_to("c/lengths.c", "key_length")]
pub fn value_count(e: &Entry) -> usize {
    e.values.len()
}

#[equivalent_to("c/lengths.c")]
pub fn pool_size(p: &Stack) -> usize {
    p.items.len()
}

pub struct Line {
    pub bytes: Box<[u8]>,
    pub used: usize,
}

#[equivalent_to("c/lengths.c")]
pub fn is_full(l: &Line) -> bool {
    l.used == l.bytes.len()
}

#[equivalent_to("c/lengths.c", "is_full")]
pub fn is_overfull(l: &Line) -> bool {
    l.used >= l.bytes.len()
}

#[equivalent_to("c/lengths.c")]
pub fn is_option(t: &str) -> bool {
    matches!(t.as_bytes(), [b'-', _, ..])
}

#[equivalent_to("c/lengths.c", "is_option")]
pub fn is_dashed(t: &str) -> bool {
    matches!(t.as_bytes(), [b'-', ..])
}

/// Right only if C's `start` is the length, and its `end` this `start`.
#[equivalent_to("c/lengths.c")]
pub fn left(bytes: &[u8], start: usize) -> usize {
    start.wrapping_sub(bytes.len())
}

#[equivalent_to("c/lengths.c")]
pub fn width(bytes: &[u8]) -> usize {
    bytes.len()
}

#[repr(C)]
pub struct Backwards {
    pub end: u32,
    pub start: u32,
}

/// Right by position, and wrong by name.
#[equivalent_to("c/lengths.c")]
pub fn range_start(r: &Backwards) -> u32 {
    r.end
}

#[repr(C)]
pub struct Renamed {
    pub from: u32,
    pub to: u32,
}

#[equivalent_to("c/lengths.c", "range_start")]
pub fn range_from(r: &Renamed) -> u32 {
    r.from
}

#[equivalent_to("c/lengths.c")]
#[equivalent_to("c/lengths.c", "size_in_bytes")]
#[equivalent_to("c/lengths.c", "size_in_bytes", c_args = (data, size_of_val(data)))]
pub fn word_count(data: &[u32]) -> usize {
    data.len()
}
