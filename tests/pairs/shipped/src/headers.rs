//! The system's headers, as they are when the C is optimised.

extern "C" {
    fn putchar(c: i32) -> i32;
}

#[keq::equivalent_to("c/headers.c", c_flags = ["-O2"])]
pub fn emit(c: i32) -> i32 {
    unsafe { putchar(c) }
}

#[keq::equivalent_to("c/headers.c", "emit", c_flags = ["-O2"])]
pub fn emit_another(c: i32) -> i32 {
    unsafe { putchar(c ^ 1) }
}

#[keq::equivalent_to("c/headers.c", c_flags = ["-O2"])]
pub fn fold(c: u8) -> u8 {
    c.to_ascii_lowercase()
}

#[keq::equivalent_to("c/headers.c", "fold", c_flags = ["-O2"])]
pub fn fold_all(c: u8) -> u8 {
    c | 32
}

#[keq::equivalent_to("c/headers.c", c_flags = ["-O2"])]
pub fn first_two(from: &[u8; 4], n: u32) -> i32 {
    from[..(n as usize & 3).min(2)].iter().map(|&it| i32::from(it)).sum()
}

#[keq::equivalent_to("c/headers.c", "first_two", c_flags = ["-O2"])]
pub fn first_three(from: &[u8; 4], n: u32) -> i32 {
    from[..n as usize & 3].iter().map(|&it| i32::from(it)).sum()
}

#[keq::equivalent_to("c/headers.c")]
pub fn name_length() -> u32 {
    "c/headers.c".len() as u32
}

#[keq::equivalent_to("c/headers.c", "name_length")]
pub fn base_name_length() -> u32 {
    "headers.c".len() as u32
}

#[keq::equivalent_to("c/vectors.c")]
pub fn doubled(x: i32) -> i32 {
    x.wrapping_mul(2)
}

#[keq::equivalent_to("c/vectors.c", "doubled")]
pub fn doubled_to_the_limit(x: i32) -> i32 {
    x.saturating_mul(2)
}
