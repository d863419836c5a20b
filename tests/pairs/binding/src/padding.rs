//! The padding of a `#[repr(C)]` struct is the caller's memory too.

use keq::equivalent_to;

#[repr(C)]
#[derive(PartialEq)]
pub struct Key {
    pub kind: u8,
    pub id: u32,
}

#[equivalent_to("c/padding.c")]
#[equivalent_to("c/padding.c", "init")]
pub fn set(k: &mut Key, id: u32) {
    *k = Key { kind: 1, id };
}

#[equivalent_to("c/padding.c")]
#[equivalent_to("c/padding.c", "set")]
pub fn init(k: &mut Key, id: u32) {
    unsafe { std::ptr::write_bytes(k, 0, 1) };
    k.kind = 1;
    k.id = id;
}

pub struct PlainKey {
    pub kind: u8,
    pub id: u32,
}

#[equivalent_to("c/padding.c", "init")]
pub fn init_plain(k: &mut PlainKey, id: u32) {
    *k = PlainKey { kind: 1, id };
}

#[equivalent_to("c/padding.c")]
pub fn copy(to: &mut Key, from: &Key) {
    unsafe { std::ptr::copy_nonoverlapping(from, to, 1) }
}

#[equivalent_to("c/padding.c", "copy")]
pub fn copy_fields(to: &mut Key, from: &Key) {
    (to.kind, to.id) = (from.kind, from.id);
}

#[equivalent_to("c/padding.c")]
pub fn clear_first(keys: &mut [Key]) {
    if let [first, ..] = keys {
        unsafe { std::ptr::write_bytes(first, 0, 1) }
    }
}

#[equivalent_to("c/padding.c", "clear_first")]
pub fn clear_first_fields(keys: &mut [Key]) {
    if let [first, ..] = keys {
        (first.kind, first.id) = (0, 0);
    }
}

#[equivalent_to("c/padding.c")]
pub fn repeat_first(keys: &mut [Key], i: usize) {
    if i < keys.len() {
        (keys[0].kind, keys[0].id) = (keys[i].kind, keys[i].id);
    }
}

#[equivalent_to("c/padding.c")]
pub fn is_same(a: &Key, b: &Key) -> bool {
    a == b
}

#[equivalent_to("c/padding.c")]
#[equivalent_to("c/padding.c", "touch")]
pub fn rename_watch(w: &mut Key) {
    w.id = 7;
}

/// It clears `dirty`, of which it knows nothing.
#[equivalent_to("c/padding.c", "rename_watch")]
pub fn rename_watch_anew(w: &mut Key) {
    let kind = w.kind;
    init(w, 7);
    w.kind = kind;
}
