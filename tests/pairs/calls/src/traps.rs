//! Callees that agree on a lemma's inputs, and calls that pass others. The callees are recursive,
//! so that lemmas are tried first.

unsafe fn blend(to: *mut u32, from: *const u32, n: u32) {
    if n > 0 {
        unsafe {
            blend(to, from, n / 2);
            *to = (*to).wrapping_add(*from) ^ *from;
        }
    }
}

#[keq::equivalent_to("c/traps.c")]
pub fn blend_apart(mut x: u32, n: u32) -> u32 {
    let copy = x;
    unsafe { blend(&raw mut x, &raw const copy, n) };
    x
}

#[keq::equivalent_to("c/traps.c")]
pub fn blend_itself(mut x: u32, n: u32) -> u32 {
    let both = &raw mut x;
    unsafe { blend(both, both, n) };
    x
}

fn past(bytes: &[u8], k: u32) -> u32 {
    match k {
        0 => bytes[bytes.len()].into(),
        _ => past(bytes, k / 2).wrapping_mul(3).wrapping_add(1),
    }
}

#[keq::equivalent_to("c/traps.c")]
pub fn past_the_front(bytes: &[u8], k: u32) -> u32 {
    match bytes {
        [] => 0,
        [front @ .., _] => past(front, k),
    }
}

fn peek(word: &u32, n: u32) -> u32 {
    match n {
        0 => *word,
        _ => peek(word, n / 2).wrapping_mul(3).wrapping_add(1),
    }
}

#[keq::equivalent_to("c/traps.c")]
pub fn peek_at_nothing(n: u32) -> u32 {
    peek(&mut 0, n)
}

#[keq::equivalent_to("c/traps.c")]
pub fn peek_around_a_write(word: &mut u32, n: u32) -> u32 {
    let before = peek(word, n);
    *word = word.wrapping_add(1);
    before.wrapping_add(peek(word, n))
}

#[keq::equivalent_to("c/traps.c", "peek_around_a_write")]
pub fn peek_before_a_write(word: &mut u32, n: u32) -> u32 {
    let before = peek(word, n);
    *word = word.wrapping_add(1);
    before.wrapping_mul(2)
}

static mut TICKS: u32 = 0;

fn tick(n: u32) -> u32 {
    match n {
        0 => unsafe { TICKS },
        _ => tick(n / 2).wrapping_mul(3).wrapping_add(1),
    }
}

#[keq::equivalent_to("c/traps.c", "tick_twice", globals(ticks = TICKS))]
pub fn tick_once(n: u32) -> u32 {
    let before = tick(n);
    unsafe { TICKS = TICKS.wrapping_add(1) };
    before.wrapping_mul(2)
}

fn place(word: &u32, n: u32) -> u32 {
    match n {
        0 => (word as *const u32 as usize & 4) as u32,
        _ => place(word, n / 2).wrapping_mul(3).wrapping_add(1),
    }
}

#[keq::equivalent_to("c/traps.c")]
pub fn place_of_first(first: &mut u32, second: &mut u32, n: u32) -> u32 {
    (*first, *second) = (0, 0);
    place(first, n)
}

/// The same bytes at another address.
#[keq::equivalent_to("c/traps.c", "place_of_first")]
pub fn place_of_second(first: &mut u32, second: &mut u32, n: u32) -> u32 {
    (*first, *second) = (0, 0);
    place(second, n)
}

fn halve(n: u32) -> u32 {
    match n {
        0 | 9 => 0,
        _ => halve(n / 2).wrapping_mul(3).wrapping_add(1),
    }
}

#[keq::equivalent_to("c/traps.c")]
pub fn halve_each(count: u8) -> u32 {
    (0..count.into()).fold(0, |sum, n| sum.wrapping_add(halve(n)))
}

unsafe extern "C" {
    fn show(cell: *mut u32);
}

fn same(p: *mut u32, n: u32) -> *mut u32 {
    let found = if n > 0 { same(p, n / 2) } else { p };
    if n == 9 { p } else { found }
}

#[keq::equivalent_to("c/traps.c", "show_one")]
pub fn show_two(cell: &mut u32, n: u8) {
    let cell = &raw mut *cell;
    let found = same(cell, n.into());
    unsafe {
        *cell = 2;
        show(found);
        *cell = 0;
    }
}
