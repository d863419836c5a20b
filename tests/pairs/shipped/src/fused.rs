//! Whether `a * b + c` rounds once follows the flags and the function's processor.

#[keq::equivalent_to("c/fused.c", "scale", c_flags = ["-O2", "-march=x86-64-v3"])]
#[keq::equivalent_to("c/fused.c", "scale", c_flags = ["-mfma", "-ffp-contract=off"])]
#[keq::equivalent_to("c/fused.c", "scale", c_flags = ["-O2", "-ffp-contract=fast"])]
pub fn rounds_once(x: f64, gain: f64, bias: f64) -> f64 {
    x.mul_add(gain, bias)
}

#[keq::equivalent_to("c/fused.c", "scale", c_flags = ["-O2", "-march=x86-64-v3"])]
#[keq::equivalent_to("c/fused.c", "scale", c_flags = ["-mfma", "-ffp-contract=off"])]
#[keq::equivalent_to("c/fused.c", "scale", c_flags = ["-O2", "-ffp-contract=fast"])]
#[keq::equivalent_to("c/fused.c", "in_steps", c_flags = ["-O2", "-mfma"])]
#[keq::equivalent_to("c/fused.c", "in_steps", c_flags = ["-O2", "-mfma", "-ffp-contract=fast"])]
pub fn rounds_twice(x: f64, gain: f64, bias: f64) -> f64 {
    x * gain + bias
}

#[keq::equivalent_to("c/fused.c", c_flags = ["-mfma"])]
pub fn lower(x: f64, gain: f64, top: f64) -> f64 {
    (-x).mul_add(gain, top)
}

#[keq::equivalent_to("c/fused.c", c_flags = ["-mfma", "-ffp-contract=fast"])]
pub fn sum(a: f64, b: f64) -> f64 {
    a + b
}

#[keq::equivalent_to("c/targets.c", "plain")]
#[keq::equivalent_to("c/targets.c", "fast")]
#[keq::equivalent_to("c/targets.c", "inlines")]
pub fn by_attribute(x: f32, gain: f32, bias: f32) -> f32 {
    x * gain + bias
}
