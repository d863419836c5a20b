//! Sums over arrays.

#[keq::equivalent_to("c/sums.c", requires = a.len() == b.len(), c_args = (a, b, a.len()))]
pub fn dot(a: &[u16], b: &[u16]) -> u32 {
    a.iter().zip(b).fold(0, |acc, (&x, &y)| {
        acc.wrapping_add(u32::from(x) * u32::from(y))
    })
}

#[keq::equivalent_to("c/sums.c")]
pub fn poly_eval(coefficients: &[u32], x: u32) -> u32 {
    coefficients
        .iter()
        .rev()
        .fold(0, |y, &c| y.wrapping_mul(x).wrapping_add(c))
}

#[keq::equivalent_to("c/sums.c")]
pub fn line_luma(line: &[u8]) -> u64 {
    let mut sum = 0u16;
    for &y in line {
        sum += u16::from(y.clamp(16, 235) - 16);
    }
    sum.into()
}

#[keq::equivalent_to("c/sums.c")]
pub fn parity_byte(data: &[u8]) -> u8 {
    data.iter().fold(0, |parity, byte| parity ^ byte)
}
