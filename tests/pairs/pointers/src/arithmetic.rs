#[keq::equivalent_to("legacy.c")]
pub fn mix(hash: i32, key: i32) -> i32 {
    hash * 31 + key
}

#[keq::equivalent_to("legacy.c", "mix")]
#[keq::equivalent_to("legacy.c", "mix", c_ub = "deny")]
#[keq::equivalent_to("legacy.c", "mix", c_ub = "exclude")]
pub fn mix_checked(hash: i32, key: i32) -> i32 {
    hash.checked_mul(31).unwrap().checked_add(key).unwrap()
}

#[keq::equivalent_to("legacy.c", "mix")]
#[keq::equivalent_to("legacy.c", "mix", c_ub = "deny")]
pub fn mix_wrapping(hash: i32, key: i32) -> i32 {
    hash.wrapping_mul(31).wrapping_add(key)
}

#[keq::equivalent_to("legacy.c", "mix")]
pub fn mix_saturating(hash: i32, key: i32) -> i32 {
    hash.wrapping_mul(31).saturating_add(key)
}

#[keq::equivalent_to("legacy.c", "mix")]
pub fn mix_exiting(hash: i32, key: i32) -> i32 {
    let (sum, overflows) = hash.wrapping_mul(31).overflowing_add(key);
    if overflows && cfg!(debug_assertions) {
        std::process::exit(0);
    }
    sum
}

#[keq::equivalent_to("legacy.c")]
pub fn bit(n: u32) -> u32 {
    1 << n
}

#[keq::equivalent_to("legacy.c", "bit")]
pub fn bit_or_zero(n: u32) -> u32 {
    1u32.checked_shl(n).unwrap_or(0)
}

#[keq::equivalent_to("legacy.c")]
pub fn top(byte: u8) -> i32 {
    i32::from(byte) << 24
}

#[keq::equivalent_to("legacy.c")]
pub fn quotient(a: i32, b: i32) -> i32 {
    if b == 0 {
        0
    } else {
        a / b
    }
}

#[keq::equivalent_to("legacy.c", "quotient")]
pub fn quotient_wrapping(a: i32, b: i32) -> i32 {
    if b == 0 {
        0
    } else {
        a.wrapping_div(b)
    }
}

/// A compiler folds this shift away, so no processor masks its amount.
#[keq::equivalent_to("legacy.c")]
pub fn too_far(x: u32) -> u32 {
    x
}

#[keq::equivalent_to("legacy.c")]
pub fn word_at(words: &[u32; 2], at: u8) -> u32 {
    unsafe {
        words
            .as_ptr()
            .byte_add(usize::from(at % 4))
            .read_unaligned()
    }
}

#[keq::equivalent_to("legacy.c", "word_at")]
pub fn word_at_aligned(words: &[u32; 2], at: u8) -> u32 {
    unsafe { *words.as_ptr().byte_add(usize::from(at % 4)) }
}

#[keq::equivalent_to("legacy.c")]
pub fn total(values: &[i32]) -> i32 {
    let mut sum = 0;
    for value in values {
        sum += value;
    }
    sum
}

#[keq::equivalent_to("legacy.c", "total")]
pub fn total_checked(values: &[i32]) -> i32 {
    let mut sum = 0i32;
    for &value in values {
        sum = sum.checked_add(value).unwrap();
    }
    sum
}

#[keq::equivalent_to("legacy.c")]
pub fn triangle(n: u32) -> i32 {
    if n == 0 {
        0
    } else {
        triangle(n - 1) + n as i32
    }
}
