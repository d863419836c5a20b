use keq::equivalent_to;

extern "C" {
    fn ldexp(x: f64, n: i32) -> f64;
}

/// Rust's runtime has a `cbrt` of its own. Its `fmod` is exact, as any is.
#[equivalent_to("math.c")]
pub fn cube_root(x: f64) -> f64 {
    x.cbrt()
}

#[equivalent_to("math.c")]
pub fn remainder_of(x: f64, y: f64) -> f64 {
    x % y
}

#[equivalent_to("math.c")]
#[equivalent_to("math.c", c_flags = ["-O2"])]
pub fn power(x: f64, y: f64) -> f64 {
    x.powf(y)
}

#[equivalent_to("math.c")]
pub fn gamma_curve(x: f64) -> f64 {
    x.powf(2.4)
}

/// Each optimiser makes `exp2` of it.
#[equivalent_to("math.c")]
#[equivalent_to("math.c", c_flags = ["-O2"])]
pub fn octal(x: f64) -> f64 {
    8f64.powf(x)
}

#[equivalent_to("math.c")]
pub fn decibels(x: f64) -> f64 {
    10f64.powf(x / 20.0)
}

/// `power` is proven by itself, but here its base is a constant.
#[equivalent_to("math.c")]
pub fn octal_by_power(x: f64) -> f64 {
    power(8.0, x)
}

#[equivalent_to("math.c")]
pub fn square(x: f64) -> f64 {
    x.powf(2.0)
}

#[equivalent_to("math.c")]
pub fn binary(n: i32) -> f64 {
    2f64.powf(n.into())
}

#[equivalent_to("math.c")]
pub fn square_of_single(x: f32) -> f64 {
    f64::from(x).powf(2.0)
}

#[equivalent_to("math.c")]
pub fn kibi() -> f64 {
    2f64.powf(10.0)
}

/// The optimiser computes the logarithm in double precision.
#[equivalent_to("math.c")]
pub fn folded(x: f32) -> f32 {
    x * 0.75f32.log10()
}

#[equivalent_to("math.c", requires = b == 1.0)]
#[equivalent_to("math.c", requires = b == 1.0, c_flags = ["-fno-builtin"])]
#[equivalent_to("math.c", requires = b == 1.0 && !a.is_nan(), c_flags = ["-fno-builtin"])]
pub fn lower(a: f64, b: f64) -> f64 {
    a.min(b)
}

#[equivalent_to("math.c")]
#[equivalent_to("math.c", requires = x != 0.0)]
pub fn rectified(x: f64) -> f64 {
    x.max(0.0)
}

/// The first constant is the product. One float differs, for which the fused sum is just above a tie.
#[equivalent_to("math.c", requires = bias.to_bits() >> 16 == 0x3e78)]
pub fn over_limit(bias: f32) -> bool {
    f64::from(bias) + 3.7697525024414062 > 4.012314103543758
}

#[equivalent_to("math.c", "over_limit", requires = bias.to_bits() >> 16 == 0x3e78)]
pub fn over_the_tie(bias: f32) -> bool {
    f64::from(bias) + 3.7697525024414062 > 4.012314081192017
}

#[equivalent_to("math.c")]
pub fn twice(x: f64) -> f64 {
    x * 2.0
}

#[equivalent_to("math.c", "twice")]
pub fn square_for_twice(x: f64) -> f64 {
    x * x
}

#[equivalent_to("math.c")]
pub fn scaled(x: f64, n: i32) -> f64 {
    unsafe { ldexp(x, n) }
}

/// Of two NaNs, the first is passed on.
#[equivalent_to("math.c")]
#[equivalent_to("math.c", requires = !b.is_nan())]
pub fn bits_of_sum(a: f32, b: f32) -> u32 {
    (b + a).to_bits()
}

#[equivalent_to("math.c")]
pub fn bits_of_square(a: f32) -> u32 {
    (a + a * a).to_bits()
}

#[equivalent_to("math.c")]
pub fn reflected(a: f64, b: f64) -> f64 {
    a + (a * a + b * b).sqrt().copysign(a)
}

#[equivalent_to("math.c")]
pub fn raised(x: f64, n: u32) -> f64 {
    match n {
        0 => 1.0,
        _ => x * raised(x, n - 1),
    }
}
