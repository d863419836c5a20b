//! Headers before a pointer, aliasing, and a struct of another layout.

use std::ffi::c_char;
use std::ptr;

#[repr(C)]
struct Header {
    used: usize,
    room: usize,
}

extern "C" {
    fn malloc(size: usize) -> *mut Header;
    fn realloc(block: *mut Header, size: usize) -> *mut Header;
}

macro_rules! text {
    ($new:ident, $grow:ident, $end:literal, $spare:literal) => {
        #[keq::equivalent_to("blocks.c", "text_new", requires = n < 1 << 40)]
        pub unsafe fn $new(from: *const c_char, n: usize) -> *mut c_char {
            let it = malloc(size_of::<Header>() + n + 1);
            ((*it).room, (*it).used) = (n, n);
            let text = it.add(1).cast::<c_char>();
            ptr::copy_nonoverlapping(from, text, n);
            *text.add(n) = $end;
            text
        }

        #[keq::equivalent_to("blocks.c", "text_grow")]
        pub unsafe fn $grow(text: *mut c_char, room: usize) -> *mut c_char {
            let it = text.cast::<Header>().sub(1);
            if room <= (*it).room {
                return text;
            }
            let it = realloc(it, room.wrapping_add(size_of::<Header>() + 1));
            (*it).room = room.wrapping_add($spare);
            it.add(1).cast()
        }
    };
}

text!(text_new, text_grow, 0, 0);
text!(text_new_unended, text_grow_boasting, 32, 1);

#[keq::equivalent_to("blocks.c")]
pub unsafe fn exchange(a: *mut i32, b: *mut i32) -> i32 {
    (*a, *b) = (1, 2);
    *a
}

#[keq::equivalent_to("blocks.c", "exchange")]
pub unsafe fn exchange_apart(a: *mut i32, b: *mut i32) -> i32 {
    (*a, *b) = (1, 2);
    1
}

pub struct Meter {
    unit: c_char,
    level: i64,
    is_on: c_char,
}

#[keq::equivalent_to("blocks.c")]
pub unsafe fn raise_to(it: &mut Meter, level: *const i64) {
    (it.level, it.is_on) = (*level, 1);
}

#[keq::equivalent_to("blocks.c", "raise_to")]
pub unsafe fn raise_the_unit(it: &mut Meter, level: *const i64) {
    (it.level, it.unit) = (*level, 1);
}
