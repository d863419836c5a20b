//! What a callback is passed, and what it writes there.

use std::cmp::Ordering;
use std::ffi::CStr;

#[keq::equivalent_to("c/arguments.c")]
pub fn put_u16(v: u16, mut sink: impl FnMut(&[u8])) {
    sink(&v.to_be_bytes());
}

#[keq::equivalent_to("c/arguments.c", "put_u16")]
pub fn put_u16_reversed(v: u16, sink: &mut dyn FnMut(&[u8])) {
    sink(&v.to_le_bytes());
}

#[keq::equivalent_to("c/arguments.c", "put_u16")]
pub fn put_u16_padded(v: u16, sink: &mut dyn FnMut(&[u8])) {
    sink(&[(v >> 8) as u8, v as u8, 0]);
}

#[keq::equivalent_to("c/arguments.c")]
pub fn name(on: bool, say: fn(&str)) {
    say(if on { "on" } else { "off" });
}

#[keq::equivalent_to("c/arguments.c", "name")]
pub fn name_with_nul(on: bool, say: &dyn Fn(&CStr)) {
    say(if on { c"on" } else { c"off" });
}

#[keq::equivalent_to("c/arguments.c", "name")]
pub fn name_cut_short(on: bool, say: fn(&str)) {
    say(if on { "on" } else { "of" });
}

#[keq::equivalent_to("c/arguments.c")]
pub fn adjust(slot: &mut i32, edit: impl FnOnce(&mut i32)) -> i32 {
    edit(slot);
    *slot
}

#[keq::equivalent_to("c/arguments.c", "adjust")]
pub fn adjust_a_copy(slot: &mut i32, edit: impl FnOnce(&mut i32)) -> i32 {
    let mut copy = *slot;
    edit(&mut copy);
    copy
}

#[keq::equivalent_to("c/arguments.c", "adjust")]
pub fn adjust_read_early(slot: &mut i32, edit: impl FnOnce(&i32)) -> i32 {
    let early = *slot;
    edit(slot);
    early
}

#[keq::equivalent_to("c/arguments.c")]
pub fn fetch(get: &mut dyn FnMut(&mut [u8]) -> bool) -> i32 {
    let mut bytes = [0; 2];
    if get(&mut bytes) {
        u16::from_be_bytes(bytes).into()
    } else {
        -1
    }
}

#[keq::equivalent_to("c/arguments.c", "fetch")]
pub fn fetch_reversed(get: &mut dyn FnMut(&mut [u8]) -> bool) -> i32 {
    let mut bytes = [0; 2];
    if get(&mut bytes) {
        u16::from_le_bytes(bytes).into()
    } else {
        -1
    }
}

pub struct Point {
    pub tag: u8,
    pub x: i32,
    pub y: i16,
}

#[keq::equivalent_to("c/arguments.c", "move")]
pub fn moved(x: i32, edit: &dyn Fn(&mut Point)) -> i32 {
    let mut point = Point { tag: 1, x, y: 3 };
    edit(&mut point);
    point.y.into()
}

#[keq::equivalent_to("c/arguments.c", "move")]
pub fn moved_untagged(x: i32, edit: &dyn Fn(&mut Point)) -> i32 {
    let mut point = Point { tag: 0, x, y: 3 };
    edit(&mut point);
    point.y.into()
}

#[keq::equivalent_to("c/arguments.c", "move")]
pub fn moved_unread(x: i32, edit: &dyn Fn(&mut Point)) -> i32 {
    edit(&mut Point { tag: 1, x, y: 3 });
    3
}

#[keq::equivalent_to("c/arguments.c", with(T = i32))]
pub fn order<T, F: Fn(&T, &T) -> Ordering>(a: &mut T, b: &mut T, compare: F) {
    if compare(a, b) == Ordering::Greater {
        std::mem::swap(a, b);
    }
}

#[keq::equivalent_to("c/arguments.c", "order")]
pub fn order_unstable(a: &mut i32, b: &mut i32, compare: &dyn Fn(&i32, &i32) -> Ordering) {
    if compare(a, b).is_ge() {
        std::mem::swap(a, b);
    }
}

pub enum Event {
    Open,
    Close,
}

#[keq::equivalent_to("c/arguments.c")]
pub fn notify(opens: bool, on: &dyn Fn(Event)) {
    on(if opens { Event::Open } else { Event::Close });
}

#[keq::equivalent_to("c/arguments.c", "notify")]
pub fn notify_open(_opens: bool, on: &dyn Fn(Event)) {
    on(Event::Open);
}

pub struct Entry {
    pub key: std::ffi::CString,
    pub value: i32,
}

#[keq::equivalent_to("c/arguments.c")]
pub fn show(a: &mut Entry, b: &mut Entry, visit: impl Fn(&Entry)) {
    visit(if a.value != 0 { a } else { b });
}

#[keq::equivalent_to("c/arguments.c", "show")]
pub fn show_first(a: &mut Entry, b: &mut Entry, visit: impl Fn(&Entry)) {
    visit(if a.value == b.value { a } else { b });
}

#[keq::equivalent_to("c/arguments.c")]
pub fn by_value(visit: fn(Point)) {
    visit(Point { tag: 1, x: 2, y: 3 });
}

#[keq::equivalent_to("c/arguments.c", "both_one")]
pub fn both_apart(a: &mut i32, edit: fn(&mut i32, &mut i32)) -> i32 {
    edit(&mut a.clone(), a);
    0
}

#[keq::equivalent_to("c/arguments.c", "unset")]
pub fn set(look: fn(&i32)) {
    look(&1);
}

#[keq::equivalent_to("c/arguments.c")]
pub fn nothing(sink: fn(Option<&[u8]>)) {
    sink(None);
}

#[keq::equivalent_to("c/arguments.c", "nothing")]
pub fn no_bytes(sink: fn(&[u8])) {
    sink(&[]);
}

#[keq::equivalent_to("c/arguments.c", "nothing")]
pub fn some_nothing(sink: fn(Option<&[u8]>)) {
    sink(Some(&[]));
}

static mut SEEN: i32 = 0;

#[keq::equivalent_to("c/arguments.c", globals(seen = SEEN))]
pub fn show_seen(look: fn(&i32)) {
    look(unsafe { &*std::ptr::addr_of!(SEEN) });
}

#[keq::equivalent_to("c/arguments.c", "show_seen", globals(seen = SEEN))]
pub fn show_a_copy(look: fn(&i32)) {
    look(&{ unsafe { SEEN } });
}

#[keq::equivalent_to("c/arguments.c")]
pub fn each(items: &mut [i32], edit: impl FnMut(&mut i32)) {
    items.iter_mut().for_each(edit);
}

#[keq::equivalent_to("c/arguments.c", "each")]
pub fn each_backwards(items: &mut [i32], edit: impl FnMut(&mut i32)) {
    items.iter_mut().rev().for_each(edit);
}

#[keq::equivalent_to("c/arguments.c", "by_value")]
pub fn by_value_mixed_up(visit: fn(Point)) {
    visit(Point { tag: 1, x: 3, y: 2 });
}

#[keq::equivalent_to("c/arguments.c", "by_value")]
pub fn by_reference(visit: &dyn Fn(&Point)) {
    visit(&Point { tag: 1, x: 2, y: 3 });
}

pub struct Id {
    pub age: u32,
    pub slot: u32,
}

#[keq::equivalent_to("c/arguments.c")]
pub fn fire(slot: u32, mut on: impl FnMut(Id, u32)) {
    on(Id { age: 1, slot }, 2);
}

#[keq::equivalent_to("c/arguments.c", "fire")]
pub fn fire_in_order(slot: u32, on: &mut dyn FnMut(Id, u32)) {
    on(Id { age: slot, slot: 1 }, 2);
}

#[keq::equivalent_to("c/arguments.c")]
pub fn show_id(slot: u32, on: fn(Id)) {
    on(Id { age: 1, slot });
}

#[keq::equivalent_to("c/arguments.c", "show_id")]
pub fn show_older_id(slot: u32, on: fn(Id)) {
    on(Id { age: 2, slot });
}

pub struct Large {
    pub a: i64,
    pub b: i64,
    pub c: i64,
}

#[keq::equivalent_to("c/arguments.c")]
pub fn post(a: i64, on: fn(Large)) {
    on(Large { a, b: 2, c: 3 });
}

#[keq::equivalent_to("c/arguments.c", "post")]
pub fn post_short(a: i64, on: fn(Large)) {
    on(Large { a, b: 2, c: 0 });
}

#[keq::equivalent_to("c/arguments.c")]
pub fn post_entry(e: &Entry, on: fn(Entry)) {
    on(Entry {
        key: e.key.clone(),
        value: e.value,
    });
}
