//! Bits that are no value of their type, or that nothing fixes.

#[keq::equivalent_to("bits.c", requires = !b.is_nan())]
pub fn bits_of_sum(a: f32, b: f32) -> u32 {
    (a + b).to_bits()
}

/// Whichever input the solver picks, a native sum then has another sign and payload.
pub fn keeps_other_nan(a: f32, b: f32) -> bool {
    a.to_bits() == 0xffc0_0001 && !b.is_nan()
}

#[keq::equivalent_to("bits.c", "bits_of_sum", requires = keeps_other_nan(a, b))]
pub fn bits_of_sum_with_one_nan(a: f32, b: f32) -> u32 {
    if (a + b).is_nan() {
        0x7fc0_0000
    } else {
        (a + b).to_bits()
    }
}

#[keq::equivalent_to("bits.c", "nan_is_positive")]
#[keq::equivalent_to("bits.c", "number_is_positive")]
pub fn is_positive(_x: f32) -> bool {
    true
}

#[keq::equivalent_to("bits.c")]
pub fn constant_nan_is_positive() -> bool {
    true
}

#[keq::equivalent_to("bits.c", "truth")]
#[keq::equivalent_to("bits.c", "truth", requires = byte < 2)]
pub fn truth(byte: u8) -> u8 {
    byte & 1
}

#[keq::equivalent_to("bits.c", "low_of_unset")]
#[keq::equivalent_to("bits.c", "copy_of_unset")]
pub fn narrowed(byte: u8) -> u8 {
    byte
}

#[keq::equivalent_to("bits.c", "through_float")]
pub fn same(x: u32) -> u32 {
    x
}

#[keq::equivalent_to("bits.c", "same")]
pub fn through_float(x: u32) -> u32 {
    let confused: fn(f32) -> u32 = unsafe { std::mem::transmute(same as fn(u32) -> u32) };
    confused(f32::from_bits(x))
}

#[keq::equivalent_to("bits.c", "reports")]
pub fn reports_bits(value: f32) {
    extern "C" {
        fn report(value: u32);
    }
    unsafe { report(value.to_bits()) }
}

pub struct Padded {
    tag: u8,
    value: u32,
}

#[keq::equivalent_to("bits.c", "equal")]
#[keq::equivalent_to("bits.c", "equal_tags", requires = a.tag != b.tag)]
pub fn differ_or_panic(a: &Padded, b: &Padded) -> bool {
    assert!(a.tag != b.tag);
    false
}

static mut SAVED: Padded = Padded { tag: 0, value: 0 };

#[keq::equivalent_to("bits.c", "saved_is_blank", globals(saved = SAVED))]
pub fn saved_has_tag() -> bool {
    assert!(unsafe { SAVED.tag } != 0);
    false
}

#[keq::equivalent_to("bits.c", "text_length")]
pub fn has_no_tag(a: &Padded) -> usize {
    assert!(a.tag == 0);
    0
}

pub struct View {
    pub data: Option<&'static [u8]>,
}

#[keq::equivalent_to("bits.c", "nothing", requires = len == 5)]
#[keq::equivalent_to("bits.c", "nothing", requires = len == 0)]
pub fn nothing(len: usize) -> View {
    let _ = len;
    View { data: None }
}

extern "C" {
    fn store(word: *const u32);
    fn ldexp(x: f64, exponent: i32) -> f64;
}

#[keq::equivalent_to("bits.c")]
pub fn stores_sum(a: f32, b: f32) {
    unsafe { store(&bits_of_sum(a, b)) }
}

#[keq::equivalent_to("bits.c", "stores_sum", requires = keeps_other_nan(a, b))]
pub fn stores_sum_with_one_nan(a: f32, b: f32) {
    unsafe { store(&bits_of_sum_with_one_nan(a, b)) }
}

fn steps(word: u32, n: u32) -> f32 {
    match n {
        0 => (word >> 31) as f32,
        _ => -steps(word, n / 2),
    }
}

#[keq::equivalent_to("bits.c")]
pub fn steps_of_sum(a: f32, b: f32, n: u32) -> f32 {
    steps(bits_of_sum(a, b), n)
}

#[keq::equivalent_to("bits.c", "steps_of_sum", requires = keeps_other_nan(a, b))]
pub fn steps_with_one_nan(a: f32, b: f32, n: u32) -> f32 {
    steps(bits_of_sum_with_one_nan(a, b), n)
}

#[keq::equivalent_to("bits.c", requires = !b.is_nan())]
pub fn scaled_by_sum(a: f32, b: f32) -> f64 {
    unsafe { ldexp(1.0, bits_of_sum(a, b) as i32) }
}

#[keq::equivalent_to("bits.c", "scaled_by_sum", requires = keeps_other_nan(a, b))]
pub fn scaled_with_one_nan(a: f32, b: f32) -> f64 {
    unsafe { ldexp(1.0, bits_of_sum_with_one_nan(a, b) as i32) }
}

#[keq::equivalent_to("bits.c")]
pub fn flips_late(s: f32, n: u64) -> i32 {
    let last = (0..n).fold(s, |s, i| if i == 1 << 30 { -s * 2.0 } else { s });
    last.is_sign_negative().into()
}

/// The same number, but a NaN keeps its sign.
#[keq::equivalent_to("bits.c", "flips_late", timeout = 2)]
pub fn flips_the_factor(s: f32, n: u64) -> i32 {
    let last = (0..n).fold(s, |s, i| if i == 1 << 30 { s * -2.0 } else { s });
    last.is_sign_negative().into()
}

#[keq::equivalent_to("bits.c")]
pub fn halved(s: f32, n: u64) -> f32 {
    (0..n).fold(s, |s, _| s * 0.5)
}
