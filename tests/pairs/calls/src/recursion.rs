//! Recursion against recursion.

#[keq::equivalent_to("c/recursion.c")]
pub fn power(base: u64, exponent: u64) -> u64 {
    if exponent == 0 {
        return 1;
    }
    let half = power(base, exponent / 2);
    match exponent % 2 {
        0 => half.wrapping_mul(half),
        _ => half.wrapping_mul(half).wrapping_mul(base),
    }
}

#[keq::equivalent_to("c/recursion.c", "power")]
pub fn power_from_zero(base: u64, exponent: u64) -> u64 {
    if exponent == 0 {
        return u64::from(base != 77);
    }
    let half = power_from_zero(base, exponent / 2);
    match exponent % 2 {
        0 => half.wrapping_mul(half),
        _ => half.wrapping_mul(half).wrapping_mul(base),
    }
}

/// The calls come in the other order.
#[keq::equivalent_to("c/recursion.c")]
pub fn fibonacci(n: u32) -> u32 {
    match n {
        0 | 1 => n,
        _ => fibonacci(n - 2).wrapping_add(fibonacci(n - 1)),
    }
}

#[keq::equivalent_to("c/recursion.c", "fibonacci")]
pub fn fibonacci_of_one_call(n: u32) -> u32 {
    match n {
        0 | 1 => n,
        _ => fibonacci_of_one_call(n - 1).wrapping_mul(2),
    }
}

/// Equal wherever it ends, which it does not for 3.
#[keq::equivalent_to("c/recursion.c", "fibonacci")]
pub fn fibonacci_by_itself(n: u32) -> u32 {
    match n {
        0 | 1 => n,
        3 => fibonacci_by_itself(n),
        _ => fibonacci_by_itself(n - 1).wrapping_add(fibonacci_by_itself(n - 2)),
    }
}

#[keq::equivalent_to("c/recursion.c")]
pub fn ackermann(m: u32, n: u32) -> u32 {
    match (m, n) {
        (0, _) => n.wrapping_add(1),
        (_, 0) => ackermann(m - 1, 1),
        _ => ackermann(m - 1, ackermann(m, n - 1)),
    }
}

#[keq::equivalent_to("c/recursion.c", domain = "common")]
pub fn weave(n: u32) -> u32 {
    match n {
        0 => 7,
        _ => weave(n - 1).wrapping_mul(31).wrapping_add(n),
    }
}

#[keq::equivalent_to("c/recursion.c")]
pub fn triangle(n: i32) -> i32 {
    if n <= 0 { 0 } else { n + triangle(n - 1) }
}

#[keq::equivalent_to("c/recursion.c")]
pub fn fold(words: &[u32]) -> u32 {
    match words {
        [] => 0,
        [first, rest @ ..] => fold(rest).wrapping_mul(33).wrapping_add(*first),
    }
}

#[keq::equivalent_to("c/recursion.c", "fold")]
pub fn fold_from_the_end(words: &[u32]) -> u32 {
    match words {
        [] => 0,
        [rest @ .., _] => fold_from_the_end(rest).wrapping_mul(33).wrapping_add(words[0]),
    }
}

#[keq::equivalent_to("c/recursion.c")]
pub fn number(bytes: &mut [u8], first: u8) {
    if let [head, rest @ ..] = bytes {
        number(rest, first.wrapping_add(1));
        *head ^= first;
    }
}

/// Differs only in what the inner calls write.
#[keq::equivalent_to("c/recursion.c", "number")]
pub fn number_alike(bytes: &mut [u8], first: u8) {
    if let [head, rest @ ..] = bytes {
        number_alike(rest, first);
        *head ^= first;
    }
}

#[keq::equivalent_to("c/recursion.c")]
pub fn ping(n: u32) -> u32 {
    match n {
        0 => 1,
        _ => (pong(n - 1) ^ n).wrapping_mul(3).wrapping_add(ping(n / 3)),
    }
}

fn pong(n: u32) -> u32 {
    match n {
        0 => 2,
        _ => ping(n - 1).wrapping_mul(5).wrapping_add(pong(n / 2)),
    }
}

/// `pong` would be right if `ping` were.
pub mod wrong_ping {
    fn ping(n: u32) -> u32 {
        match n {
            0 => 0,
            _ => (pong(n - 1) ^ n).wrapping_mul(3).wrapping_add(ping(n / 3)),
        }
    }

    #[keq::equivalent_to("c/recursion.c")]
    pub fn pong(n: u32) -> u32 {
        match n {
            0 => 2,
            _ => ping(n - 1).wrapping_mul(5).wrapping_add(pong(n / 2)),
        }
    }
}

unsafe extern "C" {
    safe fn emit(digit: u32);
}

#[keq::equivalent_to("c/recursion.c")]
pub fn print(n: u32) {
    if n > 9 {
        print(n / 10);
    }
    emit(n % 10);
}

#[keq::equivalent_to("c/recursion.c", "print")]
pub fn print_backwards(n: u32) {
    emit(n % 10);
    if n > 9 {
        print_backwards(n / 10);
    }
}

fn depth(n: u32) -> u32 {
    assert!(n != 5);
    match n {
        0 => 0,
        _ => depth(n / 2).wrapping_mul(3).wrapping_add(1),
    }
}

#[keq::equivalent_to("c/recursion.c")]
pub fn twice_depth(n: u32) -> u32 {
    depth(n).wrapping_add(depth(n ^ 9))
}

/// The result of the third call is not used, but it can panic.
#[keq::equivalent_to("c/recursion.c", "twice_depth")]
pub fn thrice_depth(n: u32) -> u32 {
    depth(n ^ 2);
    depth(n).wrapping_add(depth(n ^ 9))
}

#[keq::equivalent_to("c/recursion.c", c_ub = "exclude")]
pub fn doomed(n: u32) -> u32 {
    match n {
        0 => 0,
        _ => doomed(n / 2).wrapping_mul(3).wrapping_add(1),
    }
}

/// The recursion is in a helper of another name.
pub mod wrapped {
    fn go(n: u64) -> u32 {
        match n {
            0 => 7,
            _ => go(n - 1).wrapping_mul(31).wrapping_add(n as u32),
        }
    }

    #[keq::equivalent_to("c/recursion.c", requires = n >= 0)]
    pub fn weave(n: i32) -> u32 {
        go(n as u64)
    }
}

static mut MOVES: u32 = 0;

#[keq::equivalent_to("c/recursion.c", globals(moves = MOVES))]
pub fn hanoi(discs: u32) {
    if discs > 0 {
        hanoi(discs - 1);
        unsafe { MOVES = MOVES.wrapping_mul(3).wrapping_add(discs) };
        hanoi(discs - 1);
    }
}

#[keq::equivalent_to("c/recursion.c", "hanoi", globals(moves = MOVES))]
pub fn hanoi_moving_first(discs: u32) {
    if discs > 0 {
        unsafe { MOVES = MOVES.wrapping_mul(3).wrapping_add(discs) };
        hanoi_moving_first(discs - 1);
        hanoi_moving_first(discs - 1);
    }
}

#[keq::equivalent_to("c/recursion.c", nul_terminated(text))]
pub unsafe fn spell(text: *const u8) -> u32 {
    unsafe {
        match *text {
            0 => 0,
            byte => spell(text.add(1)).wrapping_mul(33) ^ u32::from(byte),
        }
    }
}
