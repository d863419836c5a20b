//! One pair for each way in which a report can look. Where it can, only one input refutes it.

#[keq::equivalent_to("legacy.c", "sign")]
pub fn proven(x: i32) -> i32 {
    x.signum()
}

#[keq::equivalent_to("legacy.c", "negate")]
pub fn proven_with_note(x: i32) -> i32 {
    -x
}

#[keq::equivalent_to("legacy.c", "next", requires = x < 255)]
pub fn proven_with_assumption(x: u8) -> u8 {
    x + 1
}

#[keq::equivalent_to("legacy.c", "sign")]
pub fn result(x: i32) -> i32 {
    if x >= 0 {
        return 1;
    }
    -1
}

#[keq::equivalent_to(proven)]
pub fn rust_reference(x: i32) -> i32 {
    result(x)
}

#[keq::equivalent_to("legacy.c", "fill", requires = *out == [0; 4])]
pub fn memory(out: &mut [u8; 4], seed: u8) {
    let plus = |step| seed.wrapping_add(step);
    let third = if seed == 254 { 255 } else { plus(2) };
    *out = [seed, plus(1), third, plus(3)];
}

#[keq::equivalent_to("legacy.c", "sign")]
pub fn domain(x: u32) -> i32 {
    i32::from(x > 0)
}

#[keq::equivalent_to("legacy.c", "next")]
pub fn panic(x: u8) -> u8 {
    x + 1
}

#[keq::equivalent_to("legacy.c", "half")]
pub fn abort(x: u8) -> u8 {
    x / 2
}

#[keq::equivalent_to("legacy.c", "negate", c_ub = "deny")]
pub fn c_undefined(x: i32) -> i32 {
    x.wrapping_neg()
}

#[keq::equivalent_to("legacy.c", "fence")]
pub fn unsupported(x: i32) -> i32 {
    x
}

#[keq::equivalent_to("legacy.c", "next", requires = x > 9 && x < 3)]
pub fn vacuous(x: u8) -> u8 {
    x
}

#[keq::equivalent_to("legacy.c", "sing")]
pub fn misspelt(x: i32) -> i32 {
    x
}

#[keq::equivalent_to("legacy.c", "sign")]
pub fn unbound(x: i32, y: i32) -> i32 {
    x ^ y
}
