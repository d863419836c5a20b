//! Shared references that may lead into each other's blocks, and nodes that depend on the next.

use std::cell::Cell;

pub struct Item {
    next: Option<Box<Item>>,
    id: i32,
}

pub struct Items {
    first: Option<Box<Item>>,
}

#[keq::equivalent_to("c/sharing.c", "has_item")]
pub fn has_no_item(all: &Items, _wanted: &Item) -> bool {
    let mut rest = &all.first;
    while let Some(item) = rest {
        rest = &item.next;
    }
    false
}

#[keq::equivalent_to("c/sharing.c", "start_alike")]
pub fn never_start_alike(_a: &Items, _b: &Items) -> bool {
    false
}

#[keq::equivalent_to("c/sharing.c", "start_alike", disjoint(a, b))]
pub fn start_apart(a: &Items, b: &Items) -> bool {
    std::ptr::eq(a, b)
}

#[keq::equivalent_to("c/sharing.c")]
pub fn are_equal(a: &Items, b: &Items) -> bool {
    let (mut x, mut y) = (a.first.as_deref(), b.first.as_deref());
    while let (Some(one), Some(other)) = (x, y) {
        if one.id != other.id {
            return false;
        }
        (x, y) = (one.next.as_deref(), other.next.as_deref());
    }
    x.is_none() && y.is_none()
}

pub struct Counter {
    value: Box<Cell<i32>>,
}

extern "C" {
    fn tick();
}

#[keq::equivalent_to("c/sharing.c", "set_both")]
pub fn set_both_as_if_apart(a: &Counter, b: &Counter) -> i32 {
    a.value.set(1);
    b.value.set(2);
    1
}

#[keq::equivalent_to("c/sharing.c", "set_both", disjoint(a, b))]
pub fn set_both_apart(a: &Counter, b: &Counter) -> i32 {
    set_both_as_if_apart(a, b)
}

#[keq::equivalent_to("c/sharing.c", "before_tick")]
pub fn after_tick(c: &Counter) -> i32 {
    unsafe { tick() };
    c.value.get()
}

#[keq::represents("c/sharing.c", "struct part", c_fields(has_more = self.next.is_some() as i32))]
pub struct Part {
    next: Option<Box<Part>>,
}

pub struct Parts {
    first: Option<Box<Part>>,
}

#[keq::equivalent_to("c/sharing.c", timeout = 1)]
pub fn pad_long(all: &mut Parts) {
    let (mut end, mut count) = (&mut all.first, 0_u64);
    while let Some(part) = end {
        (end, count) = (&mut part.next, count.wrapping_add(1));
    }
    if count == 777 {
        *end = Some(Box::new(Part { next: None }));
    }
}

/// C returns 0 if both are one number.
#[keq::equivalent_to("c/sharing.c")]
pub fn peek_past(_: &i32, seen: &i32) -> i32 {
    *seen
}

/// Each side has its own block, so their addresses have nothing in common.
#[keq::equivalent_to("c/sharing.c", timeout = 2)]
pub fn where_ids(all: &Vec<i32>) -> usize {
    if all.is_empty() { 0 } else { all.as_ptr() as usize }
}

#[keq::equivalent_to("c/sharing.c", timeout = 2)]
pub fn where_second(all: &Items) -> usize {
    let second = all.first.as_ref().and_then(|it| it.next.as_deref());
    second.map_or(0, |it| std::ptr::from_ref(it) as usize)
}

/// `seen` may be among the bytes, and then shows a write that C undoes.
#[keq::equivalent_to("c/sharing.c", timeout = 1)]
pub fn peek_late(bytes: &[u8], _seen: &u8) -> usize {
    bytes.iter().position(|&it| it == 0).unwrap_or(bytes.len())
}
