//! Pairs that differ in ways that a prover could overlook, and some right ones beside them.

/// Inputs that could be mistaken for one another.
pub mod names {
    use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

    #[keq::equivalent_to("legacy.c", "differing_bits")]
    pub fn unnamed_parameters(_: u32, _: u32) -> u32 {
        0
    }

    #[keq::equivalent_to("legacy.c", "levels_match", c_sources = ["other.c"])]
    pub fn statics_of_two_files() -> i32 {
        1
    }

    #[keq::equivalent_to("legacy.c", "always")]
    pub fn statics_of_two_blocks() -> bool {
        let first = {
            static VALUE: AtomicU32 = AtomicU32::new(1);
            VALUE.load(Relaxed)
        };
        let second = {
            static VALUE: AtomicU32 = AtomicU32::new(2);
            VALUE.load(Relaxed)
        };
        first == second
    }

    pub mod left {
        pub static mut VALUE: u32 = 0;
    }

    pub mod right {
        pub static mut VALUE: u32 = 0;
    }

    #[keq::equivalent_to("legacy.c", globals(left = left::VALUE, right = right::VALUE))]
    pub fn differing_globals() -> u32 {
        unsafe { left::VALUE ^ right::VALUE }
    }

    #[keq::equivalent_to("legacy.c", "differing_globals", globals(left = left::VALUE, right = right::VALUE))]
    pub fn statics_of_two_modules() -> u32 {
        0
    }
}

/// Inputs that could be left out.
pub mod inputs {
    pub struct Item<'a> {
        pub value: &'a u32,
        pub on: u8,
    }

    /// Elements with pointers do not exist until the length is known, yet the preconditions read one.
    #[keq::equivalent_to("legacy.c", "no_items", requires = items.len() <= 1 && (items.is_empty() || items[0].on == 1))]
    #[keq::equivalent_to(
        "legacy.c",
        "no_items",
        c_requires = "n == 0 || (n == 1 && items[0].on)"
    )]
    pub fn count_items(items: &[Item]) -> usize {
        items.len()
    }

    #[keq::equivalent_to("legacy.c")]
    pub fn is_null(data: Option<&[u8]>) -> bool {
        data.is_none()
    }

    #[keq::equivalent_to("legacy.c", "is_null")]
    pub fn is_null_or_empty(data: Option<&[u8]>) -> bool {
        data.is_none_or(<[u8]>::is_empty)
    }

    #[keq::equivalent_to("legacy.c", "starts_with_nul")]
    #[keq::equivalent_to("legacy.c", "starts_with_nul", c_args = (_text, _text.len()))]
    pub fn never_starts_with_nul(_text: &str) -> bool {
        false
    }

    #[keq::equivalent_to("legacy.c", "address_bit")]
    pub fn aligned_to_eight(_: &u32) -> u32 {
        0
    }

    #[keq::equivalent_to("legacy.c", "lies_before")]
    pub fn in_order_of_parameters(_: &u8, _: &u8) -> bool {
        true
    }
}

/// Effects that could go uncompared.
pub mod effects {
    pub struct Flags {
        pub mode: u8,
        pub rest: u8,
    }

    #[keq::equivalent_to("legacy.c", domain = "common")]
    pub fn set_mode(flags: &mut Flags) {
        flags.mode = 1;
    }

    #[keq::equivalent_to("legacy.c", "set_mode", domain = "common")]
    pub fn set_mode_beyond_its_bits(flags: &mut Flags) {
        flags.mode = 9;
    }

    pub struct View<'a> {
        pub data: &'a [u8],
    }

    #[keq::equivalent_to("legacy.c")]
    pub fn drop_last(view: &mut View) {
        if let [rest @ .., _] = view.data {
            view.data = rest;
        }
    }

    #[keq::equivalent_to("legacy.c", "drop_last")]
    pub fn drop_first(view: &mut View) {
        if let [_, rest @ ..] = view.data {
            view.data = rest;
        }
    }

    #[keq::equivalent_to("legacy.c", "overwrite_nul")]
    pub fn keep_nul(_: &mut str) {}

    fn put(to: &mut [u8; 2], from: &u8) {
        to[0] = 1;
        to[1] = *from;
    }

    /// The two `put`s agree only on memory that does not overlap.
    #[keq::equivalent_to("legacy.c", "put_own")]
    pub fn put_copy(bytes: &mut [u8; 2]) {
        let first = bytes[0];
        put(bytes, &first);
    }
}

/// Calls to functions that neither side defines.
pub mod calls {
    use std::cell::Cell;

    extern "C" {
        fn fatal(code: i32) -> !;
        fn fill(out: *mut u32);
    }

    #[keq::equivalent_to("legacy.c")]
    pub fn checked(x: i32) -> i32 {
        if x < 0 {
            unsafe { fatal(1) }
        }
        x
    }

    #[keq::equivalent_to("legacy.c", "checked")]
    pub fn checked_with_other_code(x: i32) -> i32 {
        if x < 0 {
            unsafe { fatal(2) }
        }
        x
    }

    /// A call that never returns is defined, so its inputs stay in.
    #[keq::equivalent_to("legacy.c", "checked", c_ub = "exclude")]
    pub fn unchecked(x: i32) -> i32 {
        x
    }

    #[keq::equivalent_to("legacy.c", "first_filled")]
    pub fn second_filled() -> u32 {
        let (mut first, mut second) = (0, 0);
        unsafe {
            fill(&mut first);
            fill(&mut second);
        }
        second
    }

    #[keq::equivalent_to("legacy.c")]
    pub fn before_filling(cell: &Cell<u32>) -> u32 {
        let before = cell.get();
        unsafe { fill(cell.as_ptr()) };
        before
    }

    #[keq::equivalent_to("legacy.c", "before_filling")]
    pub fn after_filling(cell: &Cell<u32>) -> u32 {
        unsafe { fill(cell.as_ptr()) };
        cell.get()
    }

    #[repr(C)]
    pub struct Point {
        pub x: u32,
        pub y: u32,
    }

    #[keq::equivalent_to("legacy.c", "fill_x")]
    pub fn fill_y(point: &mut Point) {
        unsafe { fill(&mut point.y) }
    }
}

/// C's elements are narrower, which is a `domain` fault; there are too many to check one by one.
#[keq::equivalent_to("legacy.c")]
pub fn wipe(cells: &mut [u32; 5000]) {
    unsafe { core::ptr::write_bytes(cells.as_mut_ptr(), 0, 5000) }
}

/// Debug information gives a tag in as few bytes as it needs.
pub mod tags {
    #[repr(i32)]
    pub enum Reading {
        Below(u8) = -1,
        Above(u8) = 200,
    }

    pub fn amount(reading: Reading) -> u8 {
        let (Reading::Below(amount) | Reading::Above(amount)) = reading;
        amount
    }

    #[keq::equivalent_to(amount)]
    pub fn amount_by_cases(reading: Reading) -> u8 {
        match reading {
            Reading::Below(amount) => amount,
            Reading::Above(amount) => amount,
        }
    }

    #[keq::equivalent_to(amount)]
    pub fn inverted_below(reading: Reading) -> u8 {
        match reading {
            Reading::Below(amount) => !amount,
            Reading::Above(amount) => amount,
        }
    }
}

/// To read even a byte of a struct, the pointer must be aligned for all of it.
pub mod headers {
    #[repr(C)]
    pub struct Header {
        pub kind: u8,
        pub flags: u8,
        pub length: u32,
    }

    pub fn flags(bytes: &[u8; 8]) -> u8 {
        bytes[1]
    }

    #[keq::equivalent_to(flags)]
    pub fn flags_of_a_copy(bytes: &[u8; 8]) -> u8 {
        unsafe { bytes.as_ptr().cast::<Header>().read_unaligned().flags }
    }

    #[keq::equivalent_to(flags)]
    pub fn flags_in_place(bytes: &[u8; 8]) -> u8 {
        unsafe { (*bytes.as_ptr().cast::<Header>()).flags }
    }
}
