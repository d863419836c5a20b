//! Searching, ordering and moving the elements of slices.

use std::ptr::{copy, copy_nonoverlapping};

#[unsafe(export_name = "__keq_model_memchr")]
pub fn memchr(wanted: u8, bytes: &[u8]) -> Option<usize> {
    let mut at = 0;
    while at < bytes.len() {
        if bytes[at] == wanted {
            return Some(at);
        }
        at += 1;
    }
    None
}

#[unsafe(export_name = "__keq_model_memrchr")]
pub fn memrchr(wanted: u8, bytes: &[u8]) -> Option<usize> {
    let mut at = bytes.len();
    while at > 0 {
        at -= 1;
        if bytes[at] == wanted {
            return Some(at);
        }
    }
    None
}

#[unsafe(export_name = "__keq_model_is_ascii")]
pub fn is_ascii(bytes: &[u8]) -> bool {
    let mut at = 0;
    while at < bytes.len() {
        if bytes[at] >= 0x80 {
            return false;
        }
        at += 1;
    }
    true
}

#[unsafe(export_name = "__keq_model_eq_ignore_ascii_case")]
pub fn eq_ignore_ascii_case(left: &[u8], right: &[u8]) -> bool {
    if left.len() != right.len() {
        return false;
    }
    let mut at = 0;
    while at < left.len() {
        if left[at].to_ascii_lowercase() != right[at].to_ascii_lowercase() {
            return false;
        }
        at += 1;
    }
    true
}

/// Exchanges the first `front` of `size` bytes with the rest.
unsafe fn rotate(start: *mut u8, size: usize, front: usize) {
    if front == 0 || front == size {
        return;
    }
    let held = crate::__keq_model_scratch(front);
    unsafe {
        copy_nonoverlapping(start, held, front);
        copy(start.add(front), start, size - front);
        copy_nonoverlapping(held, start.add(size - front), front);
    }
}

/// A module of models for each type. Its comparisons have no effects, so their order cannot be seen.
macro_rules! for_numbers {
    ($($module:ident: $ty:ident),*) => {$(
        pub mod $module {
            #[unsafe(export_name = concat!("__keq_model_contains_", stringify!($ty)))]
            pub fn contains(wanted: &$ty, elements: &[$ty]) -> bool {
                let (wanted, mut at) = (*wanted, 0);
                while at < elements.len() {
                    if elements[at] == wanted {
                        return true;
                    }
                    at += 1;
                }
                false
            }

            #[unsafe(export_name = concat!("__keq_model_is_sorted_", stringify!($ty)))]
            pub fn is_sorted(elements: &[$ty]) -> bool {
                let mut at = 1;
                while at < elements.len() {
                    if !(elements[at - 1] <= elements[at]) {
                        return false;
                    }
                    at += 1;
                }
                true
            }

            /// Floats have no `sort`. Of the other types, equal elements cannot be told apart.
            #[unsafe(export_name = concat!("__keq_model_sort_", stringify!($ty)))]
            pub fn sort(elements: &mut [$ty]) {
                let mut next = 1;
                while next < elements.len() {
                    let (held, mut at) = (elements[next], next);
                    while at > 0 && elements[at - 1] > held {
                        elements[at] = elements[at - 1];
                        at -= 1;
                    }
                    elements[at] = held;
                    next += 1;
                }
            }

            #[track_caller]
            #[unsafe(export_name = concat!("__keq_model_swap_with_slice_", stringify!($ty)))]
            pub fn swap_with_slice(left: &mut [$ty], right: &mut [$ty]) {
                if left.len() != right.len() {
                    panic!("destination and source slices have different lengths");
                }
                let mut at = 0;
                while at < left.len() {
                    (left[at], right[at]) = (right[at], left[at]);
                    at += 1;
                }
            }

            #[unsafe(export_name = concat!("__keq_model_rotate_left_", stringify!($ty)))]
            pub fn rotate_left(elements: &mut [$ty], by: usize) {
                if by > elements.len() {
                    panic!("assertion failed: mid <= self.len()");
                }
                const EACH: usize = size_of::<$ty>();
                let size = elements.len() * EACH;
                unsafe { super::rotate(elements as *mut [$ty] as *mut _, size, by * EACH) }
            }

            #[unsafe(export_name = concat!("__keq_model_rotate_right_", stringify!($ty)))]
            pub fn rotate_right(elements: &mut [$ty], by: usize) {
                if by > elements.len() {
                    panic!("assertion failed: k <= self.len()");
                }
                rotate_left(elements, elements.len() - by);
            }
        }
    )*};
}

for_numbers!(
    of_u8: u8, of_u16: u16, of_u32: u32, of_u64: u64, of_u128: u128, of_usize: usize,
    of_i8: i8, of_i16: i16, of_i32: i32, of_i64: i64, of_i128: i128, of_isize: isize,
    of_f32: f32, of_f64: f64, of_char: char
);
