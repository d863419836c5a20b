//! What depends on how the C is optimised is not taken from its unoptimised form.

#[keq::equivalent_to("c/optimiser.c")]
#[keq::equivalent_to("c/optimiser.c", requires = by < 32)]
pub fn shifted(x: u32, by: u32) -> u32 {
    x.checked_shl(by).unwrap_or(0)
}

#[keq::equivalent_to("c/optimiser.c")]
#[keq::equivalent_to("c/optimiser.c", c_flags = ["-O2"])]
pub fn is_known() -> i32 {
    0
}

#[keq::equivalent_to("c/optimiser.c", c_flags = ["-O2"])]
pub fn doubled(x: u32) -> u32 {
    x << 1
}

#[keq::equivalent_to("c/optimiser.c", "doubled", c_flags = ["-O2"])]
pub fn rotated(x: u32) -> u32 {
    x.rotate_left(1)
}

#[keq::equivalent_to("c/optimiser.c")]
#[keq::equivalent_to("c/optimiser.c", c_flags = ["-O2"])]
pub fn room() -> u64 {
    u64::MAX
}

#[keq::equivalent_to("c/optimiser.c", ignores(errno))]
#[keq::equivalent_to("c/optimiser.c", ignores(errno), c_flags = ["-fno-math-errno"])]
pub fn root_fails(x: f64) -> bool {
    x < 0.0
}
