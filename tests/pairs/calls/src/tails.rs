//! Recursion against loops.

#[keq::equivalent_to("c/tails.c")]
pub fn climb(mut a: u64, mut b: u64, n: u32) -> u64 {
    for _ in 0..n {
        (a, b) = (b, a.wrapping_add(b));
    }
    a
}

/// What assigning the parameters one after the other would give.
#[keq::equivalent_to("c/tails.c", "climb")]
pub fn climb_in_sequence(mut a: u64, mut b: u64, n: u32) -> u64 {
    for _ in 0..n {
        a = b;
        b = a.wrapping_add(b);
    }
    a
}

#[keq::equivalent_to("c/tails.c")]
pub fn digit_sum(mut n: u32) -> u32 {
    let mut sum = 0u32;
    while n > 0 {
        sum = sum.wrapping_add(n % 10);
        n /= 10;
    }
    sum
}

#[keq::equivalent_to("c/tails.c")]
pub fn factorial(mut n: u64) -> u64 {
    let mut product = 1u64;
    while n > 1 {
        product = product.wrapping_mul(n);
        n -= 1;
    }
    product
}

#[keq::equivalent_to("c/tails.c")]
pub fn total(words: &[u32]) -> u32 {
    words.iter().fold(0, |sum, &word| sum.wrapping_add(word))
}

#[keq::equivalent_to("c/tails.c", "total")]
pub fn total_from_one(words: &[u32]) -> u32 {
    words.iter().fold(1, |sum, &word| sum.wrapping_add(word))
}

#[keq::equivalent_to("c/tails.c")]
pub fn alternate(n: u32) -> u32 {
    (1..=n).fold(0, |sum, term| sum.wrapping_sub(term))
}

#[keq::equivalent_to("c/tails.c")]
pub fn hash(bytes: &[u8], h: u32) -> u32 {
    match bytes {
        [] => h,
        [first, rest @ ..] => hash(rest, h.wrapping_mul(31).wrapping_add((*first).into())),
    }
}

#[keq::equivalent_to("c/tails.c", requires = n > 0)]
pub fn forgetful(n: u32) -> u32 {
    u32::from(n > 0)
}

#[keq::equivalent_to("c/tails.c")]
pub fn total_of_half_set(x: u32) -> u32 {
    x
}
