// Prints for each pair whether its sides agree on all trials. The functions and `PAIRS` are appended.

use std::panic::{catch_unwind, set_hook};

/// How many buffers are tried at each length.
const FILLS: u32 = 40;

type Call = fn(u32, *mut u32, usize) -> i64;

enum Trials {
    All,
    Around { position: u32, number: u32 },
}

unsafe extern "C" {
    safe fn catch_traps();
    safe fn attempt(pair: i32, number: u32, buffer: *mut u32, length: usize, result: &mut i64) -> bool;
}

/// No element is larger than a word.
fn elements<'a, T>(buffer: *mut u32, length: usize) -> &'a mut [T] {
    unsafe { std::slice::from_raw_parts_mut(buffer.cast(), length) }
}

/// A panic agrees with undefined C, and with nothing else.
fn agree(pair: i32, rust: Call, number: u32, words: &[u32]) -> bool {
    let (mut for_c, mut for_rust, mut result) = (words.to_vec(), words.to_vec(), 0);
    let is_defined = attempt(pair, number, for_c.as_mut_ptr(), words.len(), &mut result);
    let buffer = for_rust.as_mut_ptr();
    match catch_unwind(|| rust(number, buffer, words.len())) {
        Ok(own) => is_defined && own == result && for_c == for_rust,
        Err(_) => !is_defined,
    }
}

fn main() {
    catch_traps();
    set_hook(Box::new(|_| {}));
    let mut state = 1u64;
    let mut random = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
        (state >> 32) as u32
    };
    for (pair, (rust, trials)) in (0..).zip(PAIRS) {
        let agrees = match *trials {
            Trials::All => (0..=0xffff).all(|number| agree(pair, *rust, number, &[])),
            Trials::Around { position, number } => (0..FILLS).all(|fill| {
                let number = if fill % 4 == 0 { random() } else { number };
                let mask = [!0, !0, 0x0f0f_0f0f][fill as usize % 3];
                (0..5).chain(position..position + 3).all(|length| {
                    let words = Vec::from_iter((0..length).map(|_| random() & mask));
                    agree(pair, *rust, number, &words)
                })
            }),
        };
        println!("{agrees}");
    }
}
