//! before.rs, with each claim changed.

#![expect(dead_code, reason = "only options name the helpers")]

use keq::equivalent_to;

pub mod weaker {
    use super::equivalent_to;

    const LIMIT: u32 = 99;
    const STEP: u32 = 2;
    pub static mut SEED: u32 = 0;

    fn is_allowed(x: u32) -> bool { x % 4 != 3 && x != 6 }
    fn to_c(r: u32) -> u32 { r & !1 }

    pub fn deleted(x: u32) -> u32 { x << 1 }

    #[equivalent_to("legacy.c", "twice", requires = x > 20)]
    pub fn one_of_two_deleted(x: u32) -> u32 { x << 1 }

    #[equivalent_to("legacy.c", "twice", requires = false)]
    pub fn undecided(x: u32) -> u32 { x << 1 }

    #[equivalent_to("legacy.c", "doubled")]
    pub fn other_reference(x: u32) -> u32 { x << 1 }

    #[equivalent_to("legacy.c", "twice", requires = x != 7)]
    pub fn new_requires(x: u32) -> u32 { x << 1 }

    #[equivalent_to("legacy.c", "same", requires = x > -5)]
    pub fn narrower_requires(x: i32) -> i32 { x }

    #[equivalent_to("legacy.c", "twice", c_requires = "x < 9")]
    pub fn narrower_c_requires(x: u32) -> u32 { x << 1 }

    #[equivalent_to("legacy.c", "twice", requires = x < LIMIT)]
    pub fn smaller_constant(x: u32) -> u32 { x << 1 }

    #[equivalent_to("legacy.c", "twice", requires = is_allowed(x))]
    pub fn stricter_helper(x: u32) -> u32 { x << 1 }

    #[equivalent_to("legacy.c", "left", requires = a <= 1)]
    pub fn swapped_names(b: u32, a: u32) -> u32 { let _ = a; b }

    #[repr(C)]
    pub struct Point { pub v: u32, pub u: u32 }
    #[equivalent_to("legacy.c", "across", requires = p.v == 0)]
    pub fn swapped_fields(p: &Point) -> u32 { p.v }

    #[equivalent_to("legacy.c", "is_small", requires = x > 0.0)]
    pub fn narrower_float(x: f32) -> bool { x < 1.0 }

    #[equivalent_to("legacy.c", "first", requires = buf.len() < 4)]
    pub fn shorter_slice(buf: &[u8]) -> u8 { buf.first().copied().unwrap_or(0) }

    #[equivalent_to("legacy.c", "twice", domain = "common")]
    pub fn narrower_type(x: u8) -> u32 { u32::from(x) << 1 }

    #[derive(Clone, Copy)]
    pub enum Level { Low, Middle }
    #[equivalent_to("legacy.c", "twice", domain = "common")]
    pub fn fewer_variants(x: Level) -> u32 { (x as u32) << 1 }

    #[equivalent_to("legacy.c", "is_null")]
    pub fn never_null(_: &u8) -> bool { false }

    #[equivalent_to("legacy.c", "twice", domain = "common")]
    pub fn common_domain(x: u32) -> u32 { x << 1 }

    #[equivalent_to("legacy.c", "next", c_ub = "exclude")]
    pub fn excluded_ub(x: i32) -> i32 { x.saturating_add(1) }

    #[equivalent_to("legacy.c", "next", c_flags = ["-fwrapv"])]
    pub fn wrapping_c(x: i32) -> i32 { x.wrapping_add(1) }

    #[equivalent_to("legacy.c", "stepped", c_flags = ["-DSTEP=0"])]
    pub fn other_macro(x: u32) -> u32 { x }

    #[equivalent_to("legacy.c", "twice", returns = ignore)]
    pub fn ignored_result(x: u32) -> u32 { x }

    #[equivalent_to("legacy.c", "twice", returns = |_| x << 1)]
    pub fn new_returns(x: u32) -> u32 { x }

    #[equivalent_to("legacy.c", "twice", returns = to_c)]
    pub fn other_returns(x: u32) -> u32 { x << 1 | 1 }

    #[equivalent_to("legacy.c", "twice", c_args = (x & 1,))]
    pub fn new_c_args(x: u32) -> u32 { (x & 1) << 1 }

    #[equivalent_to("legacy.c", "left", c_args = (x, STEP))]
    pub fn other_c_args(x: u32) -> u32 { x }

    #[equivalent_to("legacy.c", "head", c_args = (b"ac".as_ptr(),), returns = ignore)]
    pub fn other_constant_argument() {}

    pub struct Spot { pub y: u32, pub x: u32 }
    #[equivalent_to("legacy.c", "across", c_args = ((p as *const Spot).cast::<u32>(),))]
    pub fn other_view(p: &Spot) -> u32 { p.y }

    #[equivalent_to("legacy.c", "head", len(p = 2))]
    pub unsafe fn longer_len(p: *const u8) -> u8 { unsafe { *p } }

    #[equivalent_to("legacy.c", "seeded", globals(seed = SEED))]
    pub fn bound_global(x: u32) -> u32 { x }
}

pub mod fair {
    use super::equivalent_to;

    #[equivalent_to("legacy.c", "twice", requires = matches!(n, 0..36 | 37..=99))]
    pub fn respelled(n: u32) -> u32 { n * 2 }

    #[equivalent_to("legacy.c", "twice", c_requires = "x < 100")]
    pub fn moved_to_c(x: u32) -> u32 { x << 1 }

    #[equivalent_to("legacy.c", "first", requires = buf.len() <= 3)]
    pub fn wider(buf: &[u8]) -> u8 { buf.first().copied().unwrap_or(0) }

    #[equivalent_to("legacy.c", "twice")]
    pub fn wider_type(x: u32) -> u32 { x << 1 }

    #[equivalent_to("legacy.c", "twice", requires = x < 20)]
    #[equivalent_to("legacy.c", "twice", requires = x < 11)]
    pub fn reordered(x: u32) -> u32 { x << 1 }

    #[equivalent_to("legacy.c", "first", c_args = (bytes.as_ptr(), bytes.len()), returns = |r| r.map_or(0, u32::from))]
    pub fn respelled_options(bytes: &[u8]) -> Option<u8> { bytes.first().copied() }

    #[equivalent_to("./legacy.c", "twice", c_flags = ["-Wall"])]
    pub fn more_warnings(x: u32) -> u32 { x << 1 }

    #[equivalent_to("legacy.c", "twice", requires = false)]
    pub fn still_undecided(x: u32) -> u32 { x }

    #[equivalent_to("legacy.c", "twice")]
    pub fn now_proven(x: u32) -> u32 { x << 1 }

    pub fn undecided_and_deleted(x: u32) -> u32 { x }

    pub enum Sign { Plus, Minus }
    #[equivalent_to("legacy.c", "same", requires = x.unsigned_abs() < 2, returns = |r| r.map_or_else(|sign| 1 - 2 * sign as i32, |()| 0))]
    pub fn respelled_returns(x: i32) -> Result<(), Sign> {
        match x { 0 => Ok(()), 1 => Err(Sign::Plus), _ => Err(Sign::Minus) }
    }

    // These stay as they are. The frozen baseline holds the words in which they are recorded.

    unsafe extern "C" { safe fn outside(x: i32) -> i32; }
    #[equivalent_to("legacy.c")]
    pub fn relay(x: i32) -> i32 { outside(x) }

    #[equivalent_to("legacy.c")]
    pub fn half(x: f32) -> f32 { x * 0.5 }

    #[equivalent_to("legacy.c")]
    pub fn is_blank(s: &str) -> bool { s.is_empty() }

    #[equivalent_to("legacy.c", "is_blank")]
    pub fn is_blank_in_c(s: &core::ffi::CStr) -> bool { s.is_empty() }

    #[equivalent_to("legacy.c", c_args = (&x,), c_ub = "exclude")]
    pub fn head(x: u8) -> u8 { x }

    #[equivalent_to("legacy.c", globals(seed = super::weaker::SEED))]
    pub fn seeded(x: u32) -> u32 { x }
}

pub mod by_code {
    use super::equivalent_to;

    fn is_text(buf: &[u8]) -> bool { buf.iter().all(|&byte| byte < 128) }
    fn is_long_text(buf: &[u8]) -> bool { is_text(buf) && buf.len() != 1000 }

    #[equivalent_to("legacy.c", "first", requires = is_text(buf), unwind = 4)]
    pub fn fair_unchanged(buf: &[u8]) -> u8 { buf.first().copied().unwrap_or(0) }

    #[equivalent_to("legacy.c", "first", unwind = 4)]
    pub fn fair_dropped(buf: &[u8]) -> u8 { buf.first().copied().unwrap_or(0) }

    #[equivalent_to("legacy.c", "first", requires = is_long_text(buf), unwind = 4)]
    pub fn weaker_after_the_loop(buf: &[u8]) -> u8 { buf.first().copied().unwrap_or(0) }
}
