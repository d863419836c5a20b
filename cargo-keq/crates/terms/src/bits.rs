//! Arithmetic on the low `width` bits of a `u128`.

/// The low `width` bits set; `width` may be 0.
pub fn mask(width: u32) -> u128 {
    u128::MAX.checked_shr(128 - width).unwrap_or(0)
}

pub fn sign_bit(width: u32) -> u128 {
    1 << (width - 1)
}

/// The value of `bits` in two's complement.
pub fn signed(bits: u128, width: u32) -> i128 {
    (bits << (128 - width)).cast_signed() >> (128 - width)
}

/// The two's complement of `value`.
pub fn wrap(value: i128, width: u32) -> u128 {
    value.cast_unsigned() & mask(width)
}

pub fn signed_min(width: u32) -> i128 {
    i128::MIN >> (128 - width)
}

pub fn signed_max(width: u32) -> i128 {
    i128::MAX >> (128 - width)
}

/// How many bits it takes to write `value`.
pub fn length(value: u128) -> u32 {
    128 - value.leading_zeros()
}

/// The inverse of an odd number modulo 2^128.
pub fn inverse(odd: u128) -> u128 {
    // Each step of Newton's iteration doubles the number of correct bits, from three.
    (0..6).fold(odd, |x, _| {
        x.wrapping_mul(2u128.wrapping_sub(odd.wrapping_mul(x)))
    })
}

/// The maximal runs of equal bits, lowest first, as `(low, width, set)`.
pub fn runs(bits: u128, width: u32) -> impl Iterator<Item = (u32, u32, bool)> {
    let mut low = 0;
    std::iter::from_fn(move || {
        (low < width).then(|| {
            let rest = bits >> low;
            let set = rest & 1 == 1;
            let run = if set {
                rest.trailing_ones()
            } else {
                rest.trailing_zeros()
            };
            let start = low;
            low = width.min(low + run);
            (start, low - start, set)
        })
    })
}
