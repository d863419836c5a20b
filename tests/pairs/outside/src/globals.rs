//! First values, `extern` statics, and the `static` of a header.

extern "C" {
    fn run_hooks();
    static mut opened: u32;
    static primes: [u8; 4];
}

pub struct Limits {
    pub high: u32,
    pub low: u8,
}

static mut SEED: u32 = 12345;
static mut UNSEEDED: u32 = 0;
static mut LIMITS: Limits = Limits { high: 9, low: 1 };
static mut SWAPPED: Limits = Limits { high: 1, low: 9 };
static mut GAIN: u32 = 1;
static mut EPOCH: u32 = 0;

#[keq::equivalent_to("c/globals.c", globals(seed = SEED))]
pub unsafe fn roll() -> u32 {
    SEED = SEED.wrapping_mul(5).wrapping_add(1);
    SEED
}

#[keq::equivalent_to("c/globals.c", "roll", globals(seed = UNSEEDED))]
pub unsafe fn roll_unseeded() -> u32 {
    UNSEEDED = UNSEEDED.wrapping_mul(5).wrapping_add(1);
    UNSEEDED
}

#[keq::equivalent_to("c/globals.c", globals(limits = LIMITS))]
pub unsafe fn span() -> u32 {
    LIMITS.high.wrapping_sub(LIMITS.low.into())
}

#[keq::equivalent_to("c/globals.c", "span", globals(limits = SWAPPED))]
pub unsafe fn swapped_span() -> u32 {
    SWAPPED.high.wrapping_sub(SWAPPED.low.into())
}

#[keq::equivalent_to("c/globals.c")]
#[keq::equivalent_to("c/globals.c", globals(opened = opened))]
pub unsafe fn open_one() -> u32 {
    opened = opened.wrapping_add(1);
    opened
}

#[keq::equivalent_to("c/globals.c", "open_one")]
pub unsafe fn open_none() -> u32 {
    opened.wrapping_add(1)
}

#[keq::equivalent_to("c/globals.c")]
pub unsafe fn open_and_tell() {
    opened = opened.wrapping_add(1);
    run_hooks();
}

#[keq::equivalent_to("c/globals.c", "open_and_tell")]
pub unsafe fn tell_and_open() {
    run_hooks();
    opened = opened.wrapping_add(1);
}

#[keq::equivalent_to("c/globals.c")]
pub unsafe fn prime(n: u32) -> u8 {
    primes[n as usize % 4]
}

#[keq::equivalent_to("c/globals.c", "prime")]
pub unsafe fn next_prime(n: u32) -> u8 {
    primes[(n as usize + 1) % 4]
}

#[keq::equivalent_to("c/gain.h", globals(gain = GAIN))]
pub unsafe fn amplify(sample: u32) -> u32 {
    sample.wrapping_mul(GAIN)
}

/// A file has its own copy of the variable, and shows all that writes it.
#[keq::equivalent_to("c/gain.h", "amplify")]
#[keq::equivalent_to("c/globals.c", "amplify_here")]
pub fn unamplified(sample: u32) -> u32 {
    sample
}

#[keq::equivalent_to("c/globals.c", globals(epoch = EPOCH))]
pub unsafe fn year() -> u32 {
    EPOCH
}
