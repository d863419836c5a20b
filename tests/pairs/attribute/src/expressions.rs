use core::sync::atomic::{AtomicU32, Ordering};

#[keq::equivalent_to("legacy.c", "pointed", c_args = (&n))]
pub fn borrowed(n: u8) -> u32 {
    n.into()
}

#[keq::equivalent_to("legacy.c", "ends", c_args = (bytes.as_ptr()))]
#[keq::equivalent_to("legacy.c", "ends", c_args = (&bytes[1..]))]
pub fn borrowed_array(bytes: [u8; 5]) -> u32 {
    u32::from(bytes[0]) + u32::from(bytes[3])
}

#[keq::equivalent_to("legacy.c", "pointed", c_args = (None))]
#[keq::equivalent_to("legacy.c", "pointed", c_args = (b"a"))]
pub fn null() -> u32 {
    256
}

#[keq::equivalent_to("legacy.c", "mask", c_args = (n, 0xffff_ffff_0000_0000, -(1 << 40)))]
#[keq::equivalent_to("legacy.c", "mask", c_args = (n, -1, 0))]
pub fn literals(n: u64) -> u64 {
    (n >> 32 << 32).wrapping_sub(1 << 40)
}

#[keq::equivalent_to("legacy.c", "all_ones", returns = |()| 0xffff_ffff_ffff_ffff)]
#[keq::equivalent_to("legacy.c", "all_ones", returns = |()| -1)]
pub fn nothing() {}

#[keq::equivalent_to(
    "legacy.c",
    requires = out.map_or(true, |old| *old != n),
    returns = |stored| i32::from(stored) - 1,
)]
pub fn store(out: Option<&mut u8>, n: u8) -> bool {
    out.is_some_and(|out| core::mem::replace(out, n) != n)
}

#[keq::equivalent_to("legacy.c", returns = |()| byte)]
pub fn clear(byte: &mut u8) {
    *byte = 0;
}

#[keq::equivalent_to("legacy.c", "sum", returns = u32::from)]
pub fn mapped_by_a_path(a: u8, b: u8) -> u16 {
    u16::from(a) + u16::from(b)
}

static TICKS: AtomicU32 = AtomicU32::new(0);

#[keq::equivalent_to("legacy.c", globals(ticks = TICKS))]
pub fn tick() -> u32 {
    TICKS.fetch_add(1, Ordering::Relaxed)
}

/// Counts its drops, which a `requires` must not add to.
pub struct Noisy(u8);

impl Drop for Noisy {
    fn drop(&mut self) {
        tick();
    }
}

#[keq::equivalent_to(
    "legacy.c",
    "tick",
    globals(ticks = TICKS),
    requires = value.0 > 1,
    c_args = (),
    returns = ignore
)]
pub fn drops_once(value: Noisy) -> u8 {
    value.0
}
