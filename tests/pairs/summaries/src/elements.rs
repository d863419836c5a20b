//! Facts about every element.

use std::ffi::CStr;

#[keq::equivalent_to("c/elements.c", requires = route.iter().all(|&it| usize::from(it) < costs.len()))]
pub fn cost_at(route: &[u8], costs: &[u32], at: usize) -> u32 {
    let cost = route.get(at).and_then(|&it| costs.get(usize::from(it)));
    cost.map_or(0, |&it| it)
}

#[keq::equivalent_to(
    "c/elements.c",
    "cost_at",
    requires = route.iter().take(100).all(|&it| usize::from(it) < costs.len()),
    timeout = 1
)]
pub fn cost_at_checked_in_part(route: &[u8], costs: &[u32], at: usize) -> u32 {
    cost_at(route, costs, at)
}

#[keq::equivalent_to("c/elements.c", requires = s.len() >= 16 && s.bytes().all(|b| b.is_ascii_digit()))]
pub fn first_digit(s: &str) -> i32 {
    (s.as_bytes()[0] & 15).into()
}

#[keq::represents("c/elements.c", "struct levels", invariant = self.at.iter().all(|&it| it <= 100))]
pub struct Levels {
    at: Box<[u8]>,
}

impl Levels {
    #[keq::equivalent_to("c/elements.c", "levels_set")]
    pub fn set(&mut self, index: usize, level: u8) {
        if index < self.at.len() && level <= 100 {
            self.at[index] = level;
        }
    }

    #[keq::equivalent_to("c/elements.c", "levels_set_late", timeout = 1)]
    pub fn set_late(&mut self, index: usize, level: u8) {
        if index < self.at.len() && (level <= 100 || index == 150) {
            self.at[index] = level;
        }
    }

    #[keq::equivalent_to("c/elements.c", "levels_room")]
    pub fn room(&self, index: usize) -> i32 {
        self.at.get(index).map_or(0, |&it| (100 - it).into())
    }
}

#[keq::represents("c/elements.c", "struct words", invariant = self.words.iter().all(|it| !it.is_empty()))]
pub struct Words<'a> {
    words: &'a [&'a CStr],
}

/// The invariant reads strings that are made only once the length is known.
#[keq::equivalent_to("c/elements.c", "words_count")]
pub fn no_words(_words: &Words) -> usize {
    0
}

#[keq::equivalent_to("c/elements.c", "is_same")]
pub fn never_the_same(_p: &i32, _q: &i32, _r: &i32, _s: &i32, _a: bool, _b: bool) -> i32 {
    0
}

#[keq::equivalent_to("c/elements.c", timeout = 1)]
pub fn last_without_key(all: &mut [&u32], _key: &u32) -> u32 {
    all.get(29..).and_then(<[_]>::last).map_or(0, |it| **it)
}

fn pop_at_bottom(stack: &mut Vec<u32>, depth: u32) -> u32 {
    if depth > 0 {
        return pop_at_bottom(stack, depth - 1).wrapping_mul(31) ^ depth;
    }
    stack.pop();
    1
}

/// C's popped element is still initialised after a lemma, so reading it is no match for a panic.
#[keq::equivalent_to("c/elements.c", timeout = 1)]
pub fn peek_popped(stack: &mut Vec<u32>, depth: u32) -> u32 {
    if depth > 1000 {
        return 0;
    }
    let (before, hash) = (stack.len(), pop_at_bottom(stack, depth));
    assert!(hash != 2443487534 || stack.len() == before);
    hash
}
